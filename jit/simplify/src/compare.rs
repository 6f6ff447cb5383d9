//! Rules for conditions and selections.

use crate::Simplifier;
use basalt_graph::{Condition, Op, Range, Type, Value};
use std::cmp::Ordering;

impl Simplifier<'_, '_> {
    pub(crate) fn boolean(&mut self, holds: bool) -> Value {
        self.graph.constant(Type::Bool, holds.into())
    }

    pub(crate) fn fold_compare(&mut self, condition: Condition, a: Value, b: Value) -> Option<Value> {
        let ty = self.graph[a].ty;
        if self.graph.as_constant(a).is_some() || self.graph.floats(a) && !self.graph.floats(b) {
            return Some(self.compare(condition.swapped(), b, a));
        }
        if ty.is_floating() {
            return None;
        }
        if let Some(holds) = self.decide(condition, a, b) {
            return Some(self.boolean(holds));
        }
        if ty == Type::Reference {
            return self.fold_identity(condition, a, b);
        }
        let constant = self.graph.as_constant(b);
        match (self.graph[a].op, &self.graph[a].args[..], constant) {
            (Op::Order(unordered), &[x, y], Some(0)) if !condition.is_unsigned() => {
                let accepts_nan = self.graph[x].ty.is_floating() && condition.accepts(Some(unordered.cmp(&0)));
                let relation = if accepts_nan { condition.negated(false).negated(true) } else { condition };
                Some(self.compare(relation, x, y))
            }
            (Op::Select, &[choice, then, otherwise], Some(_)) => {
                match (self.decide(condition, then, b)?, self.decide(condition, otherwise, b)?) {
                    (true, false) => Some(choice),
                    (false, true) => Some(self.not(choice)),
                    (holds, _) => Some(self.boolean(holds)),
                }
            }
            (Op::Sub | Op::Xor, &[x, y], Some(0)) if matches!(condition, Condition::Eq | Condition::Ne) => {
                Some(self.compare(condition, x, y))
            }
            (Op::Convert, &[x], _) if ty == Type::Long && self.graph[x].ty == Type::Int => {
                Range::of(Type::Int).contains(self.range(b)).then(|| {
                    let y = self.op(Op::Convert, Type::Int, &[b]);
                    self.compare(condition, x, y)
                })
            }
            (Op::And, &[x, y], None) if condition == Condition::Below => self.fold_masked_index([x, y], b),
            _ => None,
        }
    }

    /// `hash & (length - 1)` is below a positive length.
    fn fold_masked_index(&mut self, operands: [Value; 2], length: Value) -> Option<Value> {
        let is_mask = |value| self.split_constant(Op::Add, value) == Some((length, -1));
        operands.into_iter().any(is_mask).then(|| self.compare_with(Condition::Ne, length, 0))
    }

    fn fold_identity(&mut self, condition: Condition, a: Value, b: Value) -> Option<Value> {
        let (left, right) = (self.referent(a), self.referent(b));
        let is_new = |value: Value| matches!(self.graph[value].op, Op::New(_) | Op::NewArray(_));
        let is_older =
            |value: Value| matches!(self.graph[value].op, Op::Object(..) | Op::Parameter(_)) || is_new(value);
        let differ = match (self.graph[a].op, self.graph[b].op) {
            (Op::Object(x, _), Op::Object(y, _)) => x != y,
            (_, Op::Const(_)) if left.non_null => true,
            (Op::Load(_), Op::Object(..)) if self.mirrored_object(a).is_some() => {
                return self.compare_classes(condition, a, b);
            }
            _ if is_new(a) && is_older(b) || is_new(b) && is_older(a) => true,
            _ if left.exact && right.exact && left.class != right.class && (left.non_null || right.non_null) => true,
            _ => return None,
        };
        Some(self.boolean(condition.accepts(Some(if differ { Ordering::Less } else { Ordering::Equal }))))
    }

    pub(crate) fn fold_not(&mut self, condition: Value) -> Option<Value> {
        match (self.graph[condition].op, &self.graph[condition].args[..]) {
            (Op::Not, &[inner]) => Some(inner),
            (Op::Compare(relation), &[a, b]) => {
                Some(self.compare(relation.negated(self.graph[a].ty.is_floating()), a, b))
            }
            (op @ (Op::And | Op::Or), &[a, b]) => {
                let (a, b) = (self.not(a), self.not(b));
                Some(self.binary(if op == Op::And { Op::Or } else { Op::And }, a, b))
            }
            _ => None,
        }
    }

    pub(crate) fn fold_logic(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let (known, other) = [(a, b), (b, a)].into_iter().find_map(|(x, other)| Some((self.truth(x)?, other)))?;
        Some(if known == (op == Op::And) { other } else { self.boolean(known) })
    }

    pub(crate) fn fold_select(&mut self, condition: Value, then: Value, otherwise: Value) -> Option<Value> {
        if let Some(holds) = self.truth(condition).or((then == otherwise).then_some(true)) {
            return Some(if holds { then } else { otherwise });
        }
        match (self.graph[condition].op, &self.graph[condition].args[..]) {
            (Op::Not, &[inner]) => Some(self.select(inner, otherwise, then)),
            (Op::Compare(relation), &[a, b]) if self.graph[a].ty.is_integer() => {
                let takes_less = match relation {
                    Condition::Lt | Condition::Le => true,
                    Condition::Gt | Condition::Ge => false,
                    _ => return None,
                };
                if (then, otherwise) == (a, b) || (then, otherwise) == (b, a) {
                    return Some(self.binary(if takes_less == (then == a) { Op::Min } else { Op::Max }, a, b));
                }
                let (negative, positive) = if takes_less { (then, otherwise) } else { (otherwise, then) };
                let is_abs = self.graph.as_constant(b) == Some(0)
                    && positive == a
                    && self.operands(Op::Neg, negative) == Some([a]);
                is_abs.then(|| self.op(Op::Abs, self.graph[a].ty, &[a]))
            }
            _ => None,
        }
    }
}
