//! The loop vectorizer. It takes counted innermost loops whose checks have all been hoisted.
//!
//! The scalar loop stays, for short runs and for arrays that overlap. The vector version is a masked head that ends
//! where the first store is aligned, a loop over whole vectors, and a masked tail. It stores only the loop's own
//! elements, and loads at most the heap's readable margin beyond them.

mod addressing;
mod body;
mod channels;
mod cost;
mod dependences;
mod expression;
mod lanes;
mod memory;
mod plan;
mod reduction;
mod skeleton;

use crate::count::{Test, TripCount};
use crate::entry::Entry;
use crate::induction::Induction;
use crate::nest::{Nest, Shape, repeat_probability, with_loops};
use basalt_graph::{Condition, Context, Graph, Op, Type, Value, source_position};
use cost::Cost;
pub use memory::VECTOR_SCOPE;
use plan::Plan;
use std::fmt::Write;

/// Why a loop stays scalar.
type Refusal = &'static str;

/// How likely the vector version is said to be, and how long the scalar one. A profile has only the mean length, and
/// with these the scalar version stays warm enough to be pipelined.
const LIKELY_VECTOR: f32 = 0.7;
const SCALAR_TRIPS: f32 = 10.0;

pub fn vectorize(graph: &mut Graph, context: &mut Context<'_>) {
    if !context.options.use_hvx {
        return;
    }
    with_loops(graph, |nest, mut shapes| {
        shapes.retain(|shape| shape.height == 0 && nest.is_hot(shape) && nest.poll(shape).is_some());
        shapes.retain(|shape| {
            screen(nest, shape).inspect_err(|why| report(nest.graph, nest.poll(shape), context, Err(why))).is_ok()
        });
        nest.close(&mut shapes);
        for shape in &mut shapes {
            let source = nest.poll(shape);
            let outcome = vectorize_loop(nest, shape, context);
            report(nest.graph, source, context, outcome);
        }
    });
}

/// The quick checks, which turn most loops away.
fn screen(nest: &Nest<'_>, shape: &Shape) -> Result<(), Refusal> {
    if nest.calls_out(shape) {
        return Err("it calls or allocates");
    }
    if shape.exits.len() != 1 || shape.latch_exit().is_none() {
        return Err("it can leave early");
    }
    nest.body(shape).try_for_each(|value| match (nest.graph[value].op, nest.graph[value].ty) {
        (Op::Guard(_), _) => Err("a check could not be moved out of it"),
        (_, Type::Double) => Err("it computes in floating point"),
        _ => Ok(()),
    })
}

/// Gives the number of lanes.
fn vectorize_loop(nest: &mut Nest<'_>, shape: &mut Shape, context: &Context<'_>) -> Result<i32, Refusal> {
    let induction = Induction::new(nest, shape);
    Test::of_latch(nest, shape, &induction).ok_or("it is not counted")?;
    let plan = Plan::new(nest, shape, &induction)?;
    let Cost { packets, fewest_trips: fewest } = Cost::of(nest, &plan);
    if shape.trips < fewest as f32 {
        return Err("it has been seen to run too few iterations");
    }
    let mut entry = Entry::new(nest, shape, context);
    let trips = TripCount::new(nest, shape, &induction, &mut entry).ok_or("its counter may overflow")?;

    let count = nest.sum(shape.preheader, &trips.count);
    let mut applies = nest.emit_with(shape.preheader, Op::Compare(Condition::Ge), count, fewest);
    for test in dependences::overlap_tests(nest, shape.preheader, &plan, &trips.count) {
        applies = nest.emit(shape.preheader, Op::And, Type::Bool, &[applies, test]);
    }
    set_expected_trips(nest.graph, shape, SCALAR_TRIPS);
    let most = nest.most_trips(shape, packets).saturating_mul(plan.lanes());
    nest.version(shape, applies, LIKELY_VECTOR);
    entry.block = shape.preheader;
    let counter = nest.run_without_poll(shape, &mut entry, trips, most.min(plan.most_trips().unwrap_or(i32::MAX)));

    // Strips start elsewhere than the whole loop does.
    let induction = Induction::new(nest, shape);
    let plan = Plan::new(nest, shape, &induction).expect("only its counter and its entry have changed");
    skeleton::replace_loop(nest, shape, &induction, &plan, counter);
    Ok(plan.lanes())
}

fn set_expected_trips(graph: &mut Graph, shape: &Shape, trips: f32) {
    let repeats = repeat_probability(trips);
    for edge in &mut graph[shape.latch].successors {
        edge.probability = if edge.to == shape.header { repeats } else { 1.0 - repeats };
    }
}

fn report(graph: &Graph, poll: Option<Value>, context: &mut Context<'_>, outcome: Result<i32, Refusal>) {
    let Some(state) = poll.and_then(|poll| graph[poll].state).filter(|_| context.options.print_vectorization) else {
        return;
    };
    let verdict = match outcome {
        Ok(lanes) => format!("vectorized, {lanes} lanes"),
        Err(why) => format!("not vectorized: {why}"),
    };
    _ = writeln!(context.report, "loop at {}: {verdict}", source_position(context.vm, &graph[state]));
}
