//! Facts that hold only below a branch or guard.

use crate::Simplifier;
use basalt_graph::{Block, Condition, Fact, Op, Range, Referent, Table, Type, Value};
use basalt_layout::ClassId;
use rustc_hash::FxHashMap;

/// A lookup gives up after this many lessons about one value that were learned on other paths.
const MAX_SEARCH: usize = 24;
const NO_LESSON: u32 = u32::MAX;

#[derive(Default)]
pub struct Knowledge {
    latest: Table<Value, u32>,
    lessons: Vec<Lesson>,
    relations: FxHashMap<(Value, Value), (Block, Outcomes)>,
}

/// Includes everything that was known of the value in that block before.
struct Lesson {
    block: Block,
    fact: Fact,
    earlier: u32,
}

/// A set of the ways in which two integers can be ordered, signed and unsigned.
#[derive(Clone, Copy, PartialEq)]
struct Outcomes(u8);

impl Outcomes {
    const EQUAL: u8 = 1;
    const LESS: u8 = 2 | 4;
    const GREATER: u8 = 8 | 16;
    const BELOW: u8 = 2 | 8;
    const ABOVE: u8 = 4 | 16;
    const SAME_SIGN: u8 = 1 | 2 | 16;

    fn of(condition: Condition) -> Outcomes {
        Outcomes(match condition {
            Condition::Eq => Self::EQUAL,
            Condition::Ne => Self::LESS | Self::GREATER,
            Condition::Lt => Self::LESS,
            Condition::Le => Self::LESS | Self::EQUAL,
            Condition::Gt => Self::GREATER,
            Condition::Ge => Self::GREATER | Self::EQUAL,
            Condition::Below => Self::BELOW,
            Condition::BelowEq => Self::BELOW | Self::EQUAL,
            Condition::Above => Self::ABOVE,
            Condition::AboveEq => Self::ABOVE | Self::EQUAL,
        })
    }

    fn between(a: Range, b: Range) -> Outcomes {
        let when = |possible: bool, outcomes: u8| if possible { outcomes } else { 0 };
        let signed = when(a.min < b.max, Self::LESS)
            | when(a.max > b.min, Self::GREATER)
            | when(a.min <= b.max && b.min <= a.max, Self::EQUAL);
        let mixed = when(a.min < 0 && b.max >= 0, Self::LESS & Self::ABOVE)
            | when(b.min < 0 && a.max >= 0, Self::GREATER & Self::BELOW);
        Outcomes(signed & (Self::SAME_SIGN | mixed))
    }
}

impl Simplifier<'_, '_> {
    /// What is known of a value at the end of the current block.
    pub fn fact(&self, value: Value) -> Fact {
        let mut next = self.knowledge.latest.get(value).copied().unwrap_or(NO_LESSON);
        for _ in 0..MAX_SEARCH {
            let Some(lesson) = self.knowledge.lessons.get(next as usize) else { break };
            if self.scope.sees(lesson.block) {
                return lesson.fact;
            }
            next = lesson.earlier;
        }
        match self.graph[value].op {
            Op::Object(object, _) => Fact::Referent(Referent::exactly(self.vm().class_of(object))),
            _ => self.graph.fact(value),
        }
    }

    pub fn range(&self, value: Value) -> Range {
        self.fact(value).range(self.graph[value].ty)
    }

    pub fn referent(&self, value: Value) -> Referent {
        self.fact(value).referent()
    }

    /// The outcome of a `Bool`, if it is decided here.
    pub fn truth(&self, condition: Value) -> Option<bool> {
        let range =
            self.graph.as_constant(condition).map_or_else(|| self.range(condition), |bits| Range::new(bits, bits));
        (range.min == range.max).then_some(range.min != 0)
    }

    /// Notes a fact that holds from here on, in this block and those it dominates.
    pub fn learn(&mut self, value: Value, fact: Fact) {
        let before = self.fact(value);
        let fact = before.intersection(fact, self.vm());
        if fact != before && !self.graph.floats(value) {
            let index = self.knowledge.lessons.len() as u32;
            let earlier = std::mem::replace(self.knowledge.latest.grow_to(value, NO_LESSON), index);
            self.knowledge.lessons.push(Lesson { block: self.scope.current(), fact, earlier });
        }
    }

    pub(crate) fn learn_from_edge(&mut self, from: Block, to: Block) {
        let exit = &self.graph[self.graph[from].exit];
        let index = self.graph[from].targets().position(|target| target == to).expect("the edge exists") as u32;
        match exit.op {
            Op::Branch => self.assume(self.graph.resolve(exit.args[0]), index == 0),
            Op::Switch(cases) if index != 0 => {
                let keys = self.graph[cases].iter().filter(|case| case.1 == index);
                if let Some(range) = keys.map(|case| Range::new(case.0.into(), case.0.into())).reduce(Range::union) {
                    self.learn(self.graph.resolve(exit.args[0]), Fact::Range(range));
                }
            }
            _ => {}
        }
    }

    /// Notes the outcome of a `Bool`, and what follows for its operands.
    pub fn assume(&mut self, condition: Value, holds: bool) {
        self.learn(condition, Fact::Range(Range::new(holds.into(), holds.into())));
        match (self.graph[condition].op, &self.graph[condition].args[..]) {
            (Op::Not, &[inner]) => self.assume(inner, !holds),
            (op @ (Op::And | Op::Or), &[a, b]) if holds == (op == Op::And) => {
                self.assume(a, holds);
                self.assume(b, holds);
            }
            (Op::InstanceOf(class, null_passes), &[object]) if holds => {
                self.learn(
                    object,
                    Fact::Referent(Referent { non_null: !null_passes, ..Referent::tested(self.vm(), class) }),
                );
            }
            (Op::Compare(relation), &[a, b]) if !self.graph[a].ty.is_floating() => {
                self.assume_relation(if holds { relation } else { relation.negated(false) }, a, b);
            }
            _ => {}
        }
    }

    fn assume_relation(&mut self, relation: Condition, a: Value, b: Value) {
        let (pair, ordered) = if a < b { ((a, b), relation) } else { ((b, a), relation.swapped()) };
        let outcomes = Outcomes(self.known_outcomes(pair).0 & Outcomes::of(ordered).0);
        self.knowledge.relations.insert(pair, (self.scope.current(), outcomes));
        match (self.graph[a].ty, self.graph.as_constant(b)) {
            (Type::Reference, Some(_)) if relation == Condition::Ne => {
                self.learn(a, Fact::Referent(Referent::NON_NULL))
            }
            (Type::Reference, None) if relation == Condition::Eq => {
                self.learn(a, self.fact(b));
                self.learn(b, self.fact(a));
            }
            (Type::Int, Some(class)) if self.graph[a].op == Op::ClassOf && relation == Condition::Eq => {
                self.learn(self.graph[a].args[0], Fact::Referent(Referent::exactly(ClassId(class as u32))));
            }
            (Type::Int | Type::Long, _) => {
                self.learn(a, Fact::Range(bounded(self.range(a), relation, self.range(b))));
                self.learn(b, Fact::Range(bounded(self.range(b), relation.swapped(), self.range(a))));
            }
            _ => {}
        }
    }

    fn known_outcomes(&self, pair: (Value, Value)) -> Outcomes {
        let known = self.knowledge.relations.get(&pair).filter(|known| self.scope.sees(known.0));
        known.map_or(Outcomes(u8::MAX), |known| known.1)
    }

    /// Whether a relation between two integers or references is decided here.
    pub fn decide(&self, relation: Condition, a: Value, b: Value) -> Option<bool> {
        if a > b {
            return self.decide(relation.swapped(), b, a);
        }
        let by_range = if a == b { Outcomes(Outcomes::EQUAL) } else { Outcomes::between(self.range(a), self.range(b)) };
        let possible = by_range.0 & self.known_outcomes((a, b)).0;
        let wanted = Outcomes::of(relation).0;
        if possible & !wanted == 0 { Some(true) } else { (possible & wanted == 0).then_some(false) }
    }
}

/// The part of `own` that can stand in `relation` to some value in `other`.
fn bounded(own: Range, relation: Condition, other: Range) -> Range {
    let (min, max) = match relation {
        Condition::Eq => (other.min, other.max),
        Condition::Ne if other.min == other.max && other.min == own.min => (own.min.saturating_add(1), own.max),
        Condition::Ne if other.min == other.max && other.max == own.max => (own.min, own.max.saturating_sub(1)),
        Condition::Lt => (own.min, other.max.saturating_sub(1)),
        Condition::Le => (own.min, other.max),
        Condition::Gt => (other.min.saturating_add(1), own.max),
        Condition::Ge => (other.min, own.max),
        Condition::Below if other.min >= 0 => (0, other.max - 1),
        Condition::BelowEq if other.min >= 0 => (0, other.max),
        Condition::Above if own.min >= 0 => (other.min.max(0).saturating_add(1), own.max),
        _ => return own,
    };
    own.intersection(Range::new(min, max))
}
