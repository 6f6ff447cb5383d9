//! The way into a loop: what is known there, and guards that are added there.
//!
//! Such a guard resumes the interpreter at the header, before the first iteration. Its trap names the header, so after
//! one failure the loop is compiled without that kind of speculation and throws where Java says.

use crate::copy::Renaming;
use crate::linear::Linear;
use crate::nest::{ENTRY, Nest, Shape};
use basalt_graph::{Block, Condition, Context, Graph, Node, Op, Range, State, Type, Value};
use basalt_layout::site::{Reason, Trap};

/// How many dominators are searched for conditions, which keeps the cost for each loop bounded.
const MAX_DOMINATORS: usize = 32;

/// A comparison that holds on entry.
#[derive(Clone, Copy)]
pub struct Relation {
    pub condition: Condition,
    pub left: Value,
    pub right: Value,
    /// The guard that tests it and nothing else, and its block.
    guard: Option<(Value, Block)>,
}

pub struct Entry {
    pub block: Block,
    pub relations: Vec<Relation>,
    /// Absent once the loop has lost its poll.
    state: Option<State>,
    /// The speculations that have not failed for this loop.
    traps: Vec<Trap>,
}

impl Entry {
    pub fn new(nest: &mut Nest<'_>, shape: &Shape, context: &Context<'_>) -> Entry {
        let mut entry = Entry { block: shape.preheader, relations: Vec::new(), state: None, traps: Vec::new() };
        if let Some(state) = nest.poll(shape).and_then(|poll| nest.graph[poll].state) {
            let first = Renaming::of_phis(nest.graph, shape.header, &nest.inputs(shape, ENTRY));
            entry.state = Some(first.state(nest.graph, state));
            let (method, bci) = (nest.graph[state].method, nest.graph[state].bci);
            let reasons = [Reason::Hoisted, Reason::HoistedEarly, Reason::LoopLimit, Reason::LongLoop, Reason::Overlap];
            entry.traps = reasons.map(|reason| Trap { reason, method, bci }).into();
            entry.traps.retain(|&trap| context.may_speculate(trap));
        }
        let mut block = shape.preheader;
        for _ in 0..MAX_DOMINATORS {
            entry.learn_from(nest.graph, block);
            if block == Graph::ENTRY {
                break;
            }
            block = nest.cfg.immediate_dominator(block);
        }
        entry
    }

    fn learn_from(&mut self, graph: &Graph, block: Block) {
        for &value in &graph[block].nodes {
            if let Op::Guard(_) = graph[value].op {
                self.learn(graph, graph[value].args[0], true, Some((value, block)));
            }
        }
        if let [from] = graph[block].predecessors[..]
            && let Node { op: Op::Branch, args, .. } = &graph[graph[from].exit]
        {
            self.learn(graph, args[0], graph[from].successors[0].to == block, None);
        }
    }

    fn learn(&mut self, graph: &Graph, test: Value, holds: bool, guard: Option<(Value, Block)>) {
        match (graph[test].op, &graph[test].args[..], holds) {
            (Op::Not, &[inner], _) => self.learn(graph, inner, !holds, guard),
            (Op::And, both, true) | (Op::Or, both, false) => {
                both.iter().for_each(|&part| self.learn(graph, part, holds, None));
            }
            (Op::Compare(condition), &[left, right], _) if matches!(graph[left].ty, Type::Int | Type::Reference) => {
                let condition = if holds { condition } else { condition.negated(false) };
                self.relations.push(Relation { condition, left, right, guard });
                self.relations.push(Relation { condition: condition.swapped(), left: right, right: left, guard });
            }
            _ => {}
        }
    }

    /// The trap for a speculation, if it may be made.
    pub fn trap(&self, reason: Reason) -> Option<Trap> {
        self.traps.iter().copied().find(|trap| trap.reason == reason)
    }

    pub fn guard(&mut self, nest: &mut Nest<'_>, test: Value, trap: Trap) {
        let state = self.state.expect("there are no traps without a state");
        let guard = nest.append(self.block, Node::new(Op::Guard(trap), Type::Void, &[test]).with_state(state));
        self.learn(nest.graph, test, true, Some((guard, self.block)));
    }

    /// Makes sure of a relation, by a guard if need be. Fails if that would need a trap and there is none.
    pub fn require(
        &mut self,
        nest: &mut Nest<'_>,
        (left, condition, right): (&Linear, Condition, &Linear),
        trap: Option<Trap>,
    ) -> Option<()> {
        if !self.holds(nest.graph, left, condition, right) {
            let trap = trap.filter(|_| left.as_constant().and(right.as_constant()).is_none())?;
            let (left, right) = (nest.sum(self.block, left), nest.sum(self.block, right));
            let test = nest.compare(self.block, condition, left, right);
            self.guard(nest, test, trap);
        }
        Some(())
    }

    /// Requires an unsigned bound. A looser bound that a loop guard already puts on the value is tightened instead.
    pub fn limit(&mut self, nest: &mut Nest<'_>, value: &Linear, most: i32, trap: Option<Trap>) -> Option<()> {
        if self.holds(nest.graph, value, Condition::BelowEq, &most.into()) {
            return Some(());
        }
        let graph = &*nest.graph;
        let looser = self.relations.iter_mut().find(|known| {
            matches!(known.condition, Condition::Below | Condition::BelowEq)
                && graph.as_constant(known.right).is_some()
                && known.guard.is_some_and(|(guard, _)| is_loop_guard(graph[guard].op))
                && [Linear::of(graph, known.left)].iter().any(|sum| sum == value || sum.expanded(graph) == *value)
        });
        let Some(known @ &mut Relation { guard: Some((guard, block)), .. }) = looser else {
            return self.require(nest, (value, Condition::BelowEq, &most.into()), trap);
        };
        nest.graph[guard].op = Op::Guard(trap?);
        (known.condition, known.right) = (Condition::BelowEq, nest.graph.int(most));
        nest.graph[guard].args[0] = nest.compare(block, known.condition, known.left, known.right);
        let nodes = &mut nest.graph[block].nodes;
        let position = nodes.iter().position(|&node| node == guard).expect("it has not moved");
        nodes[position..].rotate_right(1);
        Some(())
    }

    pub fn holds(&self, graph: &Graph, left: &Linear, condition: Condition, right: &Linear) -> bool {
        use Condition::*;
        if matches!(condition, Gt | Ge | Above | AboveEq) {
            return self.holds(graph, right, condition.swapped(), left);
        }
        let (low, high) = (self.range(graph, left), self.range(graph, right));
        let signed = low.min >= 0 && high.min >= 0;
        let by_range = match condition {
            Le | BelowEq if left == right => true,
            Lt => low.max < high.min,
            Le => low.max <= high.min,
            Below => signed && low.max < high.min,
            BelowEq => signed && low.max <= high.min,
            Ne => low.max < high.min || high.max < low.min,
            _ => false,
        };
        let implies = |known: Condition| match (known, condition) {
            (Lt, Le | Ne) | (Below, BelowEq | Ne) | (Gt | Above, Ne) => true,
            (Lt, Below | BelowEq) | (Le, BelowEq) => low.min >= 0,
            (Below, Lt | Le) | (BelowEq, Le) => high.min >= 0,
            _ => known == condition,
        };
        by_range
            || self.relations.iter().any(|known| {
                implies(known.condition)
                    && Linear::of(graph, known.left) == *left
                    && Linear::of(graph, known.right) == *right
            })
    }

    /// Bounds of a sum after wrapping.
    pub fn range(&self, graph: &Graph, linear: &Linear) -> Range {
        let whole = Range::of(Type::Int);
        let mut sum = Range::new(linear.constant.into(), linear.constant.into());
        for &(value, factor) in &linear.terms {
            let term = self.narrow(graph, graph.fact(value).range(Type::Int), |known| known == value);
            let [a, b] = [term.min, term.max].map(|bound| bound * i64::from(factor));
            sum = Range::new(sum.min.saturating_add(a.min(b)), sum.max.saturating_add(a.max(b)));
        }
        let range = if whole.contains(sum) { sum } else { whole };
        self.narrow(graph, range, |known| graph[known].ty == Type::Int && Linear::of(graph, known) == *linear)
    }

    /// Narrows a range by the relations whose left side is the value in question.
    fn narrow(&self, graph: &Graph, mut range: Range, is_it: impl Fn(Value) -> bool) -> Range {
        for known in self.relations.iter().filter(|known| is_it(known.left)) {
            let other = graph.fact(known.right).range(Type::Int);
            range = range.intersection(match known.condition {
                Condition::Eq => other,
                Condition::Lt => Range::new(i64::MIN, other.max - 1),
                Condition::Le => Range::new(i64::MIN, other.max),
                Condition::Gt => Range::new(other.min + 1, i64::MAX),
                Condition::Ge => Range::new(other.min, i64::MAX),
                Condition::Below if other.min >= 0 => Range::new(0, other.max - 1),
                Condition::BelowEq if other.min >= 0 => Range::new(0, other.max),
                Condition::Ne if other == Range::new(range.min, range.min) => Range::new(range.min + 1, i64::MAX),
                _ => range,
            });
        }
        range
    }
}

/// Whether it is a guard that these passes made.
fn is_loop_guard(op: Op) -> bool {
    matches!(op, Op::Guard(Trap { reason: Reason::Hoisted | Reason::HoistedEarly | Reason::LoopLimit, .. }))
}
