//! Unrolls counted innermost loops within a size budget: wholly if the count is a small constant, or else in part.

use crate::copy::Renaming;
use crate::count::{Test, TripCount};
use crate::entry::Entry;
use crate::induction::Induction;
use crate::nest::{BACK, ENTRY, Nest, Shape, repeat_probability, with_loops};
use basalt_graph::{Condition, Context, Graph, Op, Value};

/// The most nodes that a loop may turn into when it is unrolled wholly.
const MAX_FULL_SIZE: usize = 128;

/// The most nodes that whole unrolling may add to a method in one run.
const GROWTH_BUDGET: usize = 600;

/// The most operations that the body of a partly unrolled loop may have.
const MAX_PARTIAL_SIZE: usize = 24;

/// The same for a loop that passes values from phi to phi, which costs a move each unless it is unrolled.
const MAX_ROTATING_SIZE: usize = 160;

/// The unrolled loop should still run this often, or the remainder eats the gain.
const MIN_UNROLLED_TRIPS: f32 = 8.0;

pub fn unroll_fully(graph: &mut Graph, context: &mut Context<'_>) {
    with_loops(graph, |nest, mut shapes| {
        let (mut counts, mut growth) = (Vec::new(), 0);
        shapes.retain(|shape| {
            let is_candidate = shape.height == 0 && nest.frequencies[shape.header] >= 1.0 && nest.can_close(shape);
            let Some(count) = is_candidate.then(|| constant_count(nest, shape, context)).flatten() else {
                return false;
            };
            let size = nest.size(shape).saturating_mul(count);
            let fits =
                count == 1 || size <= MAX_FULL_SIZE.min(GROWTH_BUDGET.saturating_sub(growth)) && !nest.calls_out(shape);
            if fits {
                growth += size;
                counts.push(count);
            }
            fits
        });
        nest.close(&mut shapes);
        for (shape, count) in shapes.iter_mut().zip(counts) {
            for _ in 1..count {
                let latch = nest.peel(shape);
                nest.graph.keep_successor(latch, shape.preheader);
            }
            if nest.poll(shape).is_some() {
                nest.graph[shape.header].nodes.remove(0);
            }
            nest.graph.keep_successor(shape.latch, shape.latch_exit().expect("the loop is counted"));
        }
    });
}

fn constant_count(nest: &mut Nest<'_>, shape: &Shape, context: &Context<'_>) -> Option<usize> {
    let induction = Induction::new(nest, shape);
    let test = Test::of_latch(nest, shape, &induction)?;
    test.limit.minus(&test.varying.first).as_constant().and(test.varying.step.as_constant())?;
    let mut entry = Entry::new(nest, shape, context);
    let count = TripCount::new(nest, shape, &induction, &mut entry)?.count.as_constant()?;
    usize::try_from(count).ok().filter(|&count| count > 0)
}

pub fn unroll(graph: &mut Graph, _: &mut Context<'_>) {
    with_loops(graph, |nest, mut shapes| {
        shapes.retain(|shape| unroll_factor(nest, shape) > 1);
        nest.close(&mut shapes);
        for shape in &mut shapes {
            unroll_loop(nest, shape, unroll_factor(nest, shape));
        }
    });
}

/// A power of two.
fn unroll_factor(nest: &Nest<'_>, shape: &Shape) -> usize {
    let graph = &*nest.graph;
    let is_slow = |value: Value| matches!(graph[value].op, Op::Div | Op::Rem | Op::Sqrt);
    let is_candidate = nest.is_plain_block(shape) && nest.is_hot(shape) && !nest.body(shape).any(is_slow);
    let Some(counter) = nest.counter(shape).filter(|_| is_candidate) else { return 1 };
    let back = nest.inputs(shape, BACK);
    let rotates = back.iter().any(|next| graph[shape.header].phis.contains(next));
    // The counter, its test and the branch cost nothing in a hardware loop.
    let size = nest.size(shape) - 3;
    let budget = if rotates { MAX_ROTATING_SIZE } else { MAX_PARTIAL_SIZE };
    let constant = graph.as_constant(graph[counter].args[ENTRY]);
    let suits = |&factor: &usize| {
        let divides = constant.is_some_and(|count| count % factor as i64 == 0);
        size * factor <= budget && shape.trips >= factor as f32 * if divides { 2.0 } else { MIN_UNROLLED_TRIPS }
    };
    [4, 2].into_iter().find(suits).unwrap_or(1)
}

/// Puts an unrolled copy ahead of the loop, which is left with the remainder.
fn unroll_loop(nest: &mut Nest<'_>, shape: &mut Shape, factor: usize) {
    let (header, exit) = (shape.header, shape.exits[0].1);
    let counter = nest.counter(shape).expect("it is counted");
    let count = nest.graph[counter].args[ENTRY];
    let initial = nest.inputs(shape, ENTRY);
    let (before, remainder) = (nest.detach_preheader(shape), shape.preheader);
    let (main, after) = (nest.graph.new_block(), nest.graph.new_block());

    let rounds = nest.emit_with(before, Op::Ushr, count, factor.ilog2() as i32);
    let rest = nest.emit_with(before, Op::And, count, factor as i32 - 1);
    let has_rounds = nest.emit_with(before, Op::Compare(Condition::Ne), rounds, 0);
    nest.branch(before, has_rounds, 0.99, main, remainder);

    let phis = nest.copy_phis(shape, main, &initial);
    let (mut inputs, mut last) = (phis.clone(), Renaming::default());
    for _ in 0..factor {
        last = Renaming::of_phis(nest.graph, header, &inputs);
        for value in nest.graph[header].nodes.clone() {
            let copy = last.copy(nest.graph, value);
            nest.place(main, copy);
        }
        inputs = last.all(&nest.inputs(shape, BACK));
    }
    nest.add_inputs(&phis, &inputs);
    nest.repeat(main, rounds, shape.trips / factor as f32, after);

    let has_rest = nest.emit_with(after, Op::Compare(Condition::Ne), rest, 0);
    nest.branch(after, has_rest, 1.0 - 1.0 / factor as f32, remainder, exit);
    last.feed_exit(nest.graph, exit);
    let merged = nest.copy_phis(shape, remainder, &initial);
    nest.add_inputs(&merged, &inputs);
    nest.enter_from(shape, remainder, &merged);
    nest.graph[counter].args[ENTRY] = rest;
    let repeats = repeat_probability(factor as f32 / 2.0);
    nest.graph[header].successors[0].probability = repeats;
    nest.graph[header].successors[1].probability = 1.0 - repeats;
}
