//! Trip counts of bottom-tested loops, and the counter that the back end makes a hardware loop of.

use crate::entry::Entry;
use crate::induction::{Induction, Recurrence};
use crate::linear::Linear;
use crate::nest::{BACK, ENTRY, Nest, Shape, repeat_probability};
use basalt_graph::{Block, Condition, Graph, Op, Type, Value};
use basalt_layout::site::{Reason, Trap};

/// A step that is not constant costs a division on entry, which takes this many iterations to repay.
const MIN_TRIPS_TO_DIVIDE: f32 = 16.0;

/// How often a loop's header runs unless a side exit is taken: unsigned, and never zero.
#[derive(Clone)]
pub struct TripCount {
    pub count: Linear,
    pub most: u32,
}

/// A comparison of an `Int` that recurs with one that is invariant.
pub struct Test {
    pub varying: Recurrence,
    pub condition: Condition,
    pub limit: Linear,
}

impl Test {
    /// The test that passes when `value` equals `holds`.
    pub fn of(nest: &Nest<'_>, shape: &Shape, induction: &Induction, value: Value, holds: bool) -> Option<Test> {
        let (condition, left, right) = match (nest.graph[value].op, &nest.graph[value].args[..]) {
            (Op::Not, &[inner]) => return Test::of(nest, shape, induction, inner, !holds),
            (Op::Compare(condition), &[left, right]) => (condition, left, right),
            _ => return None,
        };
        let (left, right) = (induction.get(nest, shape, left)?, induction.get(nest, shape, right)?);
        let condition = if holds { condition } else { condition.negated(false) };
        match (left.is_invariant(), right.is_invariant()) {
            (false, true) => Some(Test { varying: left, condition, limit: right.first }),
            (true, false) => Some(Test { varying: right, condition: condition.swapped(), limit: left.first }),
            _ => None,
        }
    }

    /// The test under which the latch repeats the loop, if it steps towards its limit.
    pub fn of_latch(nest: &Nest<'_>, shape: &Shape, induction: &Induction) -> Option<Test> {
        let latch = &nest.graph[shape.latch];
        if nest.graph[latch.exit].op != Op::Branch || shape.latch_exit().is_none() {
            return None;
        }
        let repeats_if = latch.successors[0].to == shape.header;
        let test = Test::of(nest, shape, induction, nest.graph[latch.exit].args[0], repeats_if)?;
        let Some(step) = test.varying.step.as_constant() else {
            return (test.condition == Condition::Lt && shape.trips >= MIN_TRIPS_TO_DIVIDE).then_some(test);
        };
        let approaches = match test.condition {
            Condition::Lt | Condition::Le => step > 0,
            Condition::Gt | Condition::Ge => step < 0 && step != i32::MIN,
            Condition::Ne => step == 1 || step == -1,
            _ => false,
        };
        approaches.then_some(test)
    }
}

impl TripCount {
    /// Computes it on entry, with guards against overflow where ranges do not rule that out.
    pub fn new(nest: &mut Nest<'_>, shape: &Shape, induction: &Induction, entry: &mut Entry) -> Option<TripCount> {
        if let Some(counter) = nest.counter(shape) {
            let count = Linear::of(nest.graph, nest.graph[counter].args[ENTRY]);
            let most = count.as_constant().map_or(u32::MAX, |count| count as u32);
            return Some(TripCount { count, most });
        }
        let Test { varying, condition, limit } = Test::of_latch(nest, shape, induction)?;
        let Some(step) = varying.step.as_constant() else {
            return TripCount::by_division(nest, entry, &varying, &limit);
        };
        let (stride, inclusive) = (step.abs(), i32::from(matches!(condition, Condition::Le | Condition::Ge)));
        let start = varying.first.offset(-step);
        let trap = entry.trap(Reason::LoopLimit);
        // A rotated loop has passed this test; one that was written bottom-tested nearly always would have.
        entry.require(nest, (&start, condition, &limit), trap)?;
        if condition != Condition::Ne {
            let overshoot = stride - 1 + inclusive;
            let (side, bound) =
                if step > 0 { (Condition::Le, i32::MAX - overshoot) } else { (Condition::Ge, i32::MIN + overshoot) };
            entry.require(nest, (&limit, side, &bound.into()), trap)?;
        }
        let (low, high) = if step > 0 { (&start, &limit) } else { (&limit, &start) };
        let distance = high.minus(low).offset(inclusive);
        let farthest = match distance.as_constant() {
            Some(distance) => distance as u32,
            None if condition == Condition::Ne && !entry.holds(nest.graph, low, Condition::Lt, high) => u32::MAX,
            None => {
                let span = entry.range(nest.graph, high).max - entry.range(nest.graph, low).min + i64::from(inclusive);
                span.clamp(1, u32::MAX.into()) as u32
            }
        };
        let most = farthest.div_ceil(stride as u32);
        let count = match stride {
            1 => distance,
            _ if distance.as_constant().is_some() => Linear::from(most as i32),
            _ if stride.count_ones() == 1 => {
                nest.combine(entry.block, Op::Ushr, &distance.offset(-1), &(stride.ilog2() as i32).into()).offset(1)
            }
            _ => {
                if farthest > i32::MAX as u32 {
                    entry.require(nest, (&distance, Condition::Gt, &0.into()), trap)?;
                }
                nest.combine(entry.block, Op::Div, &distance.offset(-1), &stride.into()).offset(1)
            }
        };
        Some(TripCount { count, most })
    }

    fn by_division(nest: &mut Nest<'_>, entry: &mut Entry, varying: &Recurrence, limit: &Linear) -> Option<TripCount> {
        let (trap, zero) = (entry.trap(Reason::LoopLimit), Linear::default());
        let start = varying.first.minus(&varying.step);
        let distance = limit.minus(&start);
        entry.require(nest, (&start, Condition::Lt, limit), trap)?;
        entry.require(nest, (&distance, Condition::Gt, &zero), trap)?;
        entry.require(nest, (&varying.step, Condition::Gt, &zero), trap)?;
        entry.require(nest, (limit, Condition::Le, &Linear::from(i32::MAX).minus(&varying.step)), trap)?;
        let count = nest.combine(entry.block, Op::Div, &distance.offset(-1), &varying.step).offset(1);
        Some(TripCount { count, most: i32::MAX as u32 })
    }

    /// Makes sure that it is at most `most`. Fails if that needs a guard and there is no trap.
    pub fn limit(&mut self, nest: &mut Nest<'_>, entry: &mut Entry, most: i32, trap: Option<Trap>) -> Option<()> {
        if self.most > most as u32 {
            entry.limit(nest, &self.count, most, trap)?;
            self.most = most as u32;
        }
        Some(())
    }
}

/// Whether any loop may count down. The passes that start from such loops need not run otherwise.
pub fn has_counted_loops(graph: &Graph) -> bool {
    graph.has_loops && graph.nodes.values().any(|node| node.op == Op::CountDown)
}

impl Nest<'_> {
    /// The phi that an [`Op::CountDown`] of this loop reads.
    pub fn counter(&self, shape: &Shape) -> Option<Value> {
        let graph: &Graph = self.graph;
        graph[shape.header].phis.iter().copied().find(|&phi| {
            let next = &graph[graph[phi].args[BACK]];
            next.op == Op::CountDown && next.args[0] == phi
        })
    }

    /// Makes the latch of a counted loop count down from `count`, instead of making its own test. Gives the counter.
    pub fn count_down(&mut self, shape: &Shape, count: &Linear) -> Value {
        if let Some(counter) = self.counter(shape) {
            return counter;
        }
        let count = self.sum(shape.preheader, count);
        let (counter, repeats) = self.add_counter(shape.header, shape.latch, count);
        let exit = self.graph[shape.latch].exit;
        self.graph[exit].args[0] = repeats;
        if self.graph[shape.latch].successors[0].to != shape.header {
            self.graph[shape.latch].successors.swap(0, 1);
        }
        counter
    }

    /// Ends a new loop of one block, which is entered with `count` and is expected to run `trips` times.
    pub fn repeat(&mut self, block: Block, count: Value, trips: f32, exit: Block) {
        let (_, repeats) = self.add_counter(block, block, count);
        self.branch(block, repeats, repeat_probability(trips), block, exit);
    }

    fn add_counter(&mut self, header: Block, latch: Block, count: Value) -> (Value, Value) {
        let counter = self.add_phi(header, Type::Int, &[count]);
        let next = self.emit(latch, Op::CountDown, Type::Int, &[counter]);
        self.graph[counter].args.push(next);
        (counter, self.emit_with(latch, Op::Compare(Condition::Ne), next, 0))
    }
}
