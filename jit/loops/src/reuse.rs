//! Carries an element in registers from the iteration that loads or stores it to a later one that loads it again.
//!
//! The loop must be one block without guards. Then its first iteration makes every load, so the elements for the
//! first few iterations can be loaded ahead: at worst they lie in the heap's readable margin.

use crate::induction::{Induction, Recurrence};
use crate::nest::{Nest, Shape, with_loops};
use crate::promote::may_touch;
use basalt_graph::{Access, Context, Graph, Op, Place, Type, Value};
use basalt_layout::Storage;

/// The most iterations that an element is carried across, and the most registers that a loop gives to that.
const MAX_DISTANCE: i32 = 2;
const MAX_CARRIED: i32 = 8;

const MAX_STEP: u32 = 16;
const MIN_TRIPS: f32 = 6.0;

struct Touch {
    node: Value,
    array: Value,
    access: Access,
    index: Recurrence,
    stored: Option<Value>,
}

pub fn reuse_elements(graph: &mut Graph, _: &mut Context<'_>) {
    with_loops(graph, |nest, shapes| {
        for shape in &shapes {
            if nest.is_plain_block(shape) && shape.trips >= MIN_TRIPS {
                reuse_in(nest, shape);
            }
        }
    });
}

fn reuse_in(nest: &mut Nest<'_>, shape: &Shape) {
    let induction = Induction::new(nest, shape);
    let touches: Vec<_> = nest.body(shape).filter_map(|node| Touch::of(nest, shape, &induction, node)).collect();
    let mut carried = 0;
    for load in touches.iter().filter(|touch| touch.stored.is_none()) {
        let earlier = touches.iter().filter_map(|source| Some((source, load.follows(source)?)));
        let nearest =
            earlier.filter(|found| found.1 > 0).min_by_key(|&(source, distance)| (distance, source.stored.is_none()));
        let Some((source, distance)) = nearest.filter(|found| found.1 <= MAX_DISTANCE.min(MAX_CARRIED - carried))
        else {
            continue;
        };
        // No other store may come between the two.
        let leaves_alone = |store: Value| {
            let other = touches.iter().find(|touch| touch.node == store && touch.is_parallel_to(load));
            let is_between = |other: &Touch| load.follows(other).is_some_and(|since| (0..=distance).contains(&since));
            store == source.node
                || other.is_some_and(|other| {
                    !is_between(other) || other.index == load.index && comes_after(&touches, store, load.node)
                })
        };
        let is_store =
            |&value: &Value| matches!(nest.graph[value].op, op @ Op::Store(_) if may_touch(op, load.access.place));
        if nest.body(shape).filter(is_store).all(leaves_alone) {
            carry(nest, shape, source, load, distance);
            carried += distance;
        }
    }
}

fn comes_after(touches: &[Touch], later: Value, earlier: Value) -> bool {
    touches.iter().skip_while(|touch| touch.node != earlier).any(|touch| touch.node == later)
}

fn carry(nest: &mut Nest<'_>, shape: &Shape, source: &Touch, load: &Touch, distance: i32) {
    let (storage, ty) = (load.access.storage, nest.graph[load.node].ty);
    let mut value = match source.stored {
        Some(stored) if storage.bytes() < 4 => nest.emit(shape.latch, Op::Narrow(storage), Type::Int, &[stored]),
        stored => stored.unwrap_or(source.node),
    };
    for iteration in (0..distance).rev() {
        let index = nest.sum(shape.preheader, &load.index.first.plus_times(&load.index.step, iteration));
        let initial = nest.emit(shape.preheader, Op::Load(Access::element(storage)), ty, &[load.array, index]);
        value = nest.add_phi(shape.header, ty, &[initial, value]);
        nest.graph.set_fact(value, nest.graph.fact(load.node));
    }
    nest.graph.replace(load.node, value);
}

impl Touch {
    fn of(nest: &Nest<'_>, shape: &Shape, induction: &Induction, node: Value) -> Option<Touch> {
        let (Op::Load(access) | Op::Store(access)) = nest.graph[node].op else { return None };
        let (args, index) = (&nest.graph[node].args, induction.element(nest, shape, node)?);
        let stored = matches!(nest.graph[node].op, Op::Store(_)).then(|| args[args.len() - 1]);
        let is_suitable = access.place.whole() == Place::Elements(access.storage)
            && access.storage != Storage::Reference
            && nest.is_invariant(shape, args[0])
            && (1..=MAX_STEP).contains(&index.step.as_constant()?.unsigned_abs());
        is_suitable.then(|| Touch { node, array: args[0], access, index, stored })
    }

    fn is_parallel_to(&self, other: &Touch) -> bool {
        self.array == other.array && self.index.is_parallel_to(&other.index)
    }

    /// How many iterations after `other` it touches the same element, if it ever does.
    fn follows(&self, other: &Touch) -> Option<i32> {
        let (ahead, step) =
            (other.index.first.constant.wrapping_sub(self.index.first.constant), self.index.step.constant);
        (self.is_parallel_to(other) && ahead.wrapping_rem(step) == 0).then(|| ahead.wrapping_div(step))
    }
}
