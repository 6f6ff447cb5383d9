//! Takes the polls out of innermost loops, and makes the counted ones count down.
//!
//! A loop may go without a poll if it is short. That is proved from ranges, or else speculated, at the cost of a guard
//! that an outer loop can often hoist. A counted loop that has been seen to run long is cut into strips instead.

use crate::copy::Renaming;
use crate::count::{Test, TripCount};
use crate::entry::Entry;
use crate::induction::Induction;
use crate::linear::Linear;
use crate::nest::{BACK, ENTRY, Nest, Shape, with_loops};
use crate::streams::separate_streams;
use crate::vector::VECTOR_SCOPE;
use basalt_graph::{Condition, Context, Graph, Node, Op, Type, Value};
use basalt_layout::site::Reason;

/// The most packets, by estimate, that the loops between two polls may take together.
const PACKET_BUDGET: usize = 90_000;

/// Each loop gets at least this share of the budget, since few of a large method's loops lie on one path.
const MAX_SHARES: usize = 8;

/// Profiles are samples, so a bound is speculated only this far above the expected number of iterations.
const MARGIN: f32 = 8.0;

/// The same for each level of a nest, where a failure costs less.
const MIN_NEST_MARGIN: f32 = 3.0;

pub fn remove_polls(graph: &mut Graph, context: &mut Context<'_>) {
    with_loops(graph, |nest, mut shapes| {
        shapes.retain(|shape| shape.height == 0 && nest.poll(shape).is_some() && !nest.calls_out(shape));
        for (index, shape) in shapes.iter().enumerate() {
            let most = nest.most_trips(shape, estimate_packets(nest, shape));
            let induction = Induction::new(nest, shape);
            let mut entry = Entry::new(nest, shape, context);
            let Some(mut trips) = TripCount::new(nest, shape, &induction, &mut entry) else {
                if bound_by_range_check(nest, shape, &induction, &mut entry, most).is_some() {
                    nest.graph[shape.header].nodes.remove(0);
                }
                continue;
            };
            if let Some(scope) = u8::try_from(index + 1).ok().filter(|&scope| scope != VECTOR_SCOPE) {
                separate_streams(nest, shape, &induction, &mut entry, &mut trips, scope);
            }
            nest.run_without_poll(&mut shape.clone(), &mut entry, trips, most);
        }
    });
}

/// Does the same for a counted loop around innermost loops that have lost their polls, if the whole nest is short.
pub fn remove_outer_polls(graph: &mut Graph, context: &mut Context<'_>) {
    with_loops(graph, |nest, shapes| {
        for shape in shapes.iter().filter(|shape| shape.height == 1 && nest.is_hot(shape)).collect::<Vec<_>>() {
            let stops = nest.body(shape).filter(|&value| nest.graph[value].op.can_collect());
            if nest.poll(shape).is_some_and(|poll| stops.eq([poll])) {
                let inner = shapes.iter().filter(|inner| nest.cfg.loops[inner.id].parent == Some(shape.id));
                bound_nest(nest, shape, &inner.collect::<Vec<_>>(), context);
            }
        }
    });
}

/// Shares the room between the expected length of the nest and the budget equally between its two levels.
fn bound_nest(nest: &mut Nest<'_>, shape: &Shape, inner: &[&Shape], context: &Context<'_>) -> Option<()> {
    let induction = Induction::new(nest, shape);
    let test = Test::of_latch(nest, shape, &induction)?;
    let distance = test.limit.minus(&test.varying.first).as_constant();
    let outer_trips = distance.map_or(shape.trips, |distance| shape.trips.min(distance.unsigned_abs() as f32 + 2.0));
    let (mut fixed, mut open) = (estimate_packets(nest, shape) as f32, Vec::new());
    for &inner in inner {
        let (count, packets) = (nest.graph[nest.counter(inner)?].args[ENTRY], estimate_packets(nest, inner) as f32);
        match nest.graph.fact(count).range(Type::Int).max as f32 {
            most if most <= MARGIN * MARGIN * inner.trips => fixed += most.max(0.0) * packets,
            _ if nest.is_invariant(shape, count) => open.push((Linear::of(nest.graph, count), inner.trips, packets)),
            _ => return None,
        }
    }
    let budget = nest.most_trips(shape, 1) as f32;
    let expected: f32 = open.iter().map(|(_, trips, packets)| trips * packets).sum();
    let margin = (budget / outer_trips / (fixed + expected)).sqrt();
    let most = budget / (fixed + margin * expected);
    if margin < MIN_NEST_MARGIN {
        return None;
    }
    let mut entry = Entry::new(nest, shape, context);
    let trap = Some(entry.trap(Reason::LongLoop)?);
    let mut trips = TripCount::new(nest, shape, &induction, &mut entry)?;
    trips.limit(nest, &mut entry, most as i32, trap)?;
    for (count, trips, _) in open {
        // Signed, since a count is anything where its loop is skipped. Where it is not, it is known to be small.
        entry.require(nest, (&count, Condition::Le, &((trips * margin) as i32).into()), trap)?;
    }
    nest.count_down(shape, &trips.count);
    nest.graph[shape.header].nodes.remove(0);
    Some(())
}

/// Generous, for a machine that runs up to four nodes in a packet.
fn estimate_packets(nest: &Nest<'_>, shape: &Shape) -> usize {
    let quarters = |node: &Node| match (node.op, node.ty) {
        (Op::Poll | Op::Jump | Op::Compare(_), _) => 0,
        (Op::Leaf(_), _) => 2000,
        (Op::Div | Op::Rem, Type::Long) => 1000,
        (Op::Div | Op::Rem | Op::Sqrt, _) => 160,
        (Op::Mul, Type::Double) | (Op::InstanceOf(..) | Op::IsSubtype, _) => 20,
        _ => 2,
    };
    nest.body(shape).map(|value| quarters(&nest.graph[value])).sum::<usize>().div_ceil(4).max(1)
}

/// A loop that checks a moving index in every iteration cannot run more often than the array is long.
fn bound_by_range_check(
    nest: &mut Nest<'_>,
    shape: &Shape,
    induction: &Induction,
    entry: &mut Entry,
    most: i32,
) -> Option<()> {
    let always_run = shape.blocks.iter().filter(|&&block| nest.cfg.dominates(block, shape.latch));
    let guards = always_run.flat_map(|&block| &nest.graph[block].nodes).map(|&value| &nest.graph[value]);
    let check = guards
        .filter(|node| matches!(node.op, Op::Guard(_)))
        .filter_map(|guard| Test::of(nest, shape, induction, guard.args[0], true))
        .find(|test| test.condition == Condition::Below && test.varying.step.as_constant().is_some())?;
    entry.limit(nest, &check.limit, most, entry.trap(Reason::LongLoop))
}

impl Nest<'_> {
    /// How many iterations of this many packets a loop may run without a poll.
    pub fn most_trips(&self, shape: &Shape, packets: usize) -> i32 {
        let (parent, frequency) = (self.cfg.loops[shape.id].parent, self.frequencies[shape.preheader]);
        // Cold siblings are mostly other versions of the same loop.
        let is_sibling =
            |other: &&basalt_graph::Loop| other.parent == parent && self.frequencies[other.header] * 2.0 >= frequency;
        let shares = self.cfg.loops.values().filter(is_sibling).take(MAX_SHARES).count().max(1);
        (PACKET_BUDGET / shares / packets).max(1) as i32
    }

    /// Makes a counted loop count down, and run at most `most` iterations at a time without its poll. Gives the counter.
    pub fn run_without_poll(&mut self, shape: &mut Shape, entry: &mut Entry, mut trips: TripCount, most: i32) -> Value {
        let trap = entry.trap(Reason::LongLoop).filter(|_| shape.trips * MARGIN <= most as f32);
        let is_short = trips.limit(self, entry, most, trap).is_some();
        let counter = self.count_down(shape, &trips.count);
        let poll = self.graph[shape.header].nodes.remove(0);
        if !is_short {
            self.cut_into_strips(shape, counter, poll, most);
        }
        counter
    }

    /// Wraps the loop in another, which polls on its back edge.
    fn cut_into_strips(&mut self, shape: &mut Shape, counter: Value, poll: Value, most: i32) {
        let (before, outer) = (self.detach_preheader(shape), shape.preheader);
        self.graph.jump(before, outer);
        let phis = self.copy_phis(shape, outer, &self.inputs(shape, ENTRY));
        let position = self.graph[shape.header].phis.iter().position(|&phi| phi == counter).expect("it is a phi");
        let remaining = phis[position];

        let inner = self.graph.split_edge(outer, shape.header);
        let most_value = self.graph.int(most);
        let is_last = self.compare(inner, Condition::Below, remaining, most_value);
        let strip = self.emit(inner, Op::Select, Type::Int, &[is_last, remaining, most_value]);
        self.enter_from(shape, inner, &phis);
        self.graph[counter].args[ENTRY] = strip;

        let exit = shape.latch_exit().expect("the loop is counted");
        let (tail, leave, again) =
            (self.graph.split_edge(shape.latch, exit), self.graph.new_block(), self.graph.new_block());
        let mut next = self.inputs(shape, BACK);
        next[position] = self.emit(tail, Op::Sub, Type::Int, &[remaining, strip]);
        let more = self.emit_with(tail, Op::Compare(Condition::Ne), next[position], 0);
        self.graph.move_exit(tail, leave);
        self.branch(tail, more, (shape.trips / most as f32).clamp(0.01, 0.5), again, leave);
        let poll = Renaming::of_phis(self.graph, shape.header, &next).copy(self.graph, poll);
        self.place(again, poll);
        self.graph.jump(again, outer);
        self.add_inputs(&phis, &next);
        shape.exits.iter_mut().filter(|exit| exit.0 == shape.latch).for_each(|exit| exit.1 = tail);
    }
}
