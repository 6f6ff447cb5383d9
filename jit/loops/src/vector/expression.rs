//! What one iteration computes, as expressions that know how narrow their lanes can be.
//!
//! Java computes in `int`, but the low bytes of a sum or product depend only on the low bytes of its operands, and
//! any other operation can use lanes just wide enough for its operands' ranges.

use crate::linear::Linear;
use basalt_graph::{Condition, Lane, Range, Table, Type, Value, VectorOp};
use smallvec::SmallVec;

basalt_graph::entity!(Id "e");

pub type Terms = SmallVec<[(Id, i32); 4]>;

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Invariant(Linear),
    /// The number of the iteration, from zero.
    Iteration,
    /// The access with this index.
    Load(usize),
    /// The value of a header's phi that is no induction variable.
    Carried(Value),
    /// Multiples of expressions, plus an invariant.
    Sum(Terms, Linear),
    /// `Mul`, `And`, `Or` or `Xor`, or `Shl` by an expression.
    Wrapping(VectorOp, Id, Id),
    /// The low bytes, extended.
    Cast(Id, Lane),
    /// An operation that needs all of its operands, which fit the lane. The count of `Shr` need not.
    Exact(VectorOp, Lane, SmallVec<[Id; 2]>),
    /// Clamped to a lane half as wide as its own.
    Saturated(Id, Lane),
    Select(Id, Id, Id),
    /// This and the next two are conditions.
    Compare(Condition, Id, Id),
    Not(Id),
    /// `And` or `Or`.
    Logic(VectorOp, Id, Id),
}

#[derive(Clone, Debug)]
pub struct Expression {
    pub kind: Kind,
    pub range: Range,
    /// The narrowest lanes in which its low bytes can be computed without packing wider ones.
    pub floor: u8,
    /// Whether it depends on a [`Kind::Carried`].
    pub is_carried: bool,
    /// Whether it depends on the iteration's number, or on a comparison of invariants.
    pub is_positional: bool,
}

pub struct Expressions {
    all: Table<Id, Expression>,
    /// The width of the narrowest element in the loop; no lane is narrower.
    pub narrowest: u8,
}

impl std::ops::Index<Id> for Expressions {
    type Output = Expression;

    fn index(&self, id: Id) -> &Expression {
        &self.all[id]
    }
}

impl Kind {
    pub fn operands(&self) -> SmallVec<[Id; 4]> {
        match *self {
            Kind::Invariant(_) | Kind::Iteration | Kind::Load(_) | Kind::Carried(_) => SmallVec::new(),
            Kind::Sum(ref terms, _) => terms.iter().map(|term| term.0).collect(),
            Kind::Exact(_, _, ref operands) => operands[..].into(),
            Kind::Cast(a, _) | Kind::Saturated(a, _) | Kind::Not(a) => [a][..].into(),
            Kind::Wrapping(_, a, b) | Kind::Compare(_, a, b) | Kind::Logic(_, a, b) => [a, b][..].into(),
            Kind::Select(condition, a, b) => [condition, a, b][..].into(),
        }
    }
}

/// The narrowest lane of at least `bytes` that holds a range.
pub fn lane_for(range: Range, bytes: u8) -> Lane {
    let narrow = [1, 2].into_iter().flat_map(|bytes| [Lane::signed(bytes), Lane::unsigned(bytes)]);
    narrow.filter(|lane| lane.bytes >= bytes).find(|lane| lane.range().contains(range)).unwrap_or(Lane::signed(4))
}

impl Expressions {
    pub fn new(narrowest: u8) -> Expressions {
        Expressions { all: Table::default(), narrowest }
    }

    /// The narrowest lane in which an expression is whole, and needs no packing.
    pub fn home(&self, id: Id) -> Lane {
        lane_for(self[id].range, self[id].floor)
    }

    /// The same for two expressions.
    pub fn common_lane(&self, a: Id, b: Id) -> Lane {
        lane_for(self[a].range.union(self[b].range), self[a].floor.max(self[b].floor))
    }

    pub fn constant_of(&self, id: Id) -> Option<i32> {
        if let Kind::Invariant(value) = &self[id].kind { value.as_constant() } else { None }
    }

    /// Adds an expression whose floor is at least `floor`, and that of its operands unless it packs them.
    pub fn add(&mut self, kind: Kind, range: Range, floor: u8) -> Id {
        let operands = kind.operands();
        let inherited = operands.iter().filter(|_| !matches!(kind, Kind::Saturated(..))).map(|&id| self[id].floor);
        let floor = inherited.fold(floor.max(self.narrowest), u8::max);
        let is_carried = matches!(kind, Kind::Carried(_)) || operands.iter().any(|&id| self[id].is_carried);
        let is_fixed =
            matches!(kind, Kind::Compare(..)) && operands.iter().all(|&id| matches!(self[id].kind, Kind::Invariant(_)));
        let is_positional = is_fixed || kind == Kind::Iteration || operands.iter().any(|&id| self[id].is_positional);
        self.all.push(Expression { kind, range, floor, is_carried, is_positional })
    }

    pub fn constant(&mut self, value: i32) -> Id {
        self.add(Kind::Invariant(value.into()), Range::new(value.into(), value.into()), 0)
    }

    /// Takes in the terms of the operands that are marked as used nowhere else.
    pub fn sum(&mut self, operands: &[(Id, i32, bool)], range: Range) -> Id {
        let (mut terms, mut offset) = (Terms::new(), Linear::default());
        for &(operand, factor, is_unshared) in operands {
            match &self[operand].kind {
                Kind::Invariant(value) => offset = offset.plus_times(value, factor),
                Kind::Sum(inner, rest) if is_unshared => {
                    terms.extend(inner.iter().map(|&(term, times)| (term, times.wrapping_mul(factor))));
                    offset = offset.plus_times(rest, factor);
                }
                _ => terms.push((operand, factor)),
            }
        }
        let multiplies = terms.iter().any(|term| term.1 != 1 && term.1 != -1);
        self.add(Kind::Sum(terms, offset), range, if multiplies { 2 } else { 1 })
    }

    pub fn wrapping(&mut self, op: VectorOp, a: Id, b: Id, range: Range) -> Id {
        match (op, self.constant_of(b)) {
            (VectorOp::And, Some(0xff)) => self.cast(a, Lane::unsigned(1), range),
            (VectorOp::And, Some(0xffff)) => self.cast(a, Lane::unsigned(2), range),
            (VectorOp::Shl, _) => self.add(Kind::Wrapping(op, a, b), range, self.shift_width(b).max(2)),
            _ => self.add(Kind::Wrapping(op, a, b), range, if op == VectorOp::Mul { 2 } else { 1 }),
        }
    }

    pub fn cast(&mut self, a: Id, to: Lane, range: Range) -> Id {
        self.add(Kind::Cast(a, to), to.range().intersection(range), 0)
    }

    /// The narrowest lane that can be shifted by this count.
    fn shift_width(&self, count: Id) -> u8 {
        let (range, is_scalar) = (self[count].range, matches!(self[count].kind, Kind::Invariant(_)));
        [1, 2].into_iter().find(|&bytes| is_scalar && range.min >= 0 && range.max < 8 * i64::from(bytes)).unwrap_or(4)
    }

    pub fn shift_right(&mut self, a: Id, count: Id, signed: bool, range: Range) -> Id {
        let is_arithmetic = signed || self[a].range.min >= 0;
        if is_arithmetic
            && self.constant_of(count) == Some(1)
            && let Some(([x, y], 1, addend @ (0 | 1))) = self.two_terms(a)
            && let lane @ Lane { bytes: 1 | 2, .. } = self.common_lane(x, y)
        {
            return self.exact(VectorOp::Average { up: addend == 1 }, lane, &[x, y], range);
        }
        let bytes = self.home(a).bytes.max(self.shift_width(count));
        let lane = match self[a].range.min >= 0 || !signed {
            true => Lane::unsigned(if is_arithmetic { bytes } else { 4 }),
            false => Lane::signed(bytes.max(2)),
        };
        self.exact(VectorOp::Shr, lane, &[a, count], range)
    }

    /// Matches `a + sign * b + constant`.
    fn two_terms(&self, id: Id) -> Option<([Id; 2], i32, i32)> {
        let Kind::Sum(terms, offset) = &self[id].kind else { return None };
        match terms[..] {
            [(a, 1), (b, sign @ (1 | -1))] | [(b, sign @ -1), (a, 1)] => Some(([a, b], sign, offset.as_constant()?)),
            _ => None,
        }
    }

    fn exact(&mut self, op: VectorOp, lane: Lane, operands: &[Id], range: Range) -> Id {
        // The result fits the same number of bytes, whatever the graph knows of it.
        let result = Lane { signed: lane.signed && !matches!(op, VectorOp::Abs | VectorOp::AbsDifference), ..lane };
        let range = if lane.bytes == 4 { range } else { result.range().intersection(range) };
        self.add(Kind::Exact(op, lane, operands.into()), range, lane.bytes)
    }

    pub fn abs(&mut self, a: Id, range: Range) -> Id {
        if let Some(([x, y], -1, 0)) = self.two_terms(a) {
            let lane = Some(self.common_lane(x, y)).filter(|&lane| lane != Lane::signed(1)).unwrap_or(Lane::signed(2));
            if lane.bytes < 4 {
                return self.exact(VectorOp::AbsDifference, lane, &[x, y], range);
            }
        }
        if self[a].range.min >= 0 { a } else { self.exact(VectorOp::Abs, self.home(a), &[a], range) }
    }

    /// `Min` or `Max`.
    pub fn extreme(&mut self, op: VectorOp, a: Id, b: Id) -> Id {
        let (a, b) = if self.constant_of(a).is_some() { (b, a) } else { (a, b) };
        let pick = if op == VectorOp::Min { i64::min } else { i64::max };
        let range = Range::new(pick(self[a].range.min, self[b].range.min), pick(self[a].range.max, self[b].range.max));
        self.saturation(a, b, range).unwrap_or_else(|| self.exact(op, self.common_lane(a, b), &[a, b], range))
    }

    /// Matches an expression that is bounded by constants so that it has just the range of a lane.
    fn saturation(&mut self, mut clamped: Id, bound: Id, range: Range) -> Option<Id> {
        self.constant_of(bound)?;
        if let Some((_, inner, _)) = self.bounded(clamped) {
            clamped = inner;
        }
        let (from, to) = (self.home(clamped), lane_for(range, 1));
        let to = [to, Lane::unsigned(to.bytes)].into_iter().find(|to| {
            let (own, whole) = (self[clamped].range, to.range());
            own.min.max(whole.min) == range.min && own.max.min(whole.max) == range.max && range.min < range.max
        })?;
        if to.bytes < self.narrowest || self[clamped].is_carried {
            return None;
        }
        if let Some(([x, y], sign, 0)) = self.two_terms(clamped)
            && to.bytes < 4
            && [x, y].iter().all(|&id| self[id].floor <= to.bytes && to.range().contains(self[id].range))
        {
            let op = if sign == 1 { VectorOp::AddSaturated } else { VectorOp::SubSaturated };
            return Some(self.exact(op, to, &[x, y], range));
        }
        if from.bytes == 4 && to.bytes == 1 {
            let half = Lane::signed(2);
            clamped = self.add(Kind::Saturated(clamped, half), half.range(), half.bytes);
        } else if from.bytes != 2 * to.bytes || !VectorOp::can_pack(from, to.signed, false) {
            return None;
        }
        Some(self.add(Kind::Saturated(clamped, to), range, to.bytes))
    }

    /// Matches the `Min` or `Max` of an expression and a constant.
    fn bounded(&self, id: Id) -> Option<(VectorOp, Id, i32)> {
        match &self[id].kind {
            Kind::Exact(op @ (VectorOp::Min | VectorOp::Max), _, operands) => {
                Some((*op, operands[0], self.constant_of(operands[1])?))
            }
            _ => None,
        }
    }

    pub fn compare(&mut self, condition: Condition, a: Id, b: Id) -> Id {
        let is_plain = !condition.is_unsigned() || self[a].range.min >= 0 && self[b].range.min >= 0;
        let bytes = if is_plain { self.common_lane(a, b).bytes } else { 4 };
        self.condition(Kind::Compare(condition, a, b), bytes)
    }

    pub fn condition(&mut self, kind: Kind, floor: u8) -> Id {
        self.add(kind, Range::of(Type::Int), floor)
    }

    fn is_same(&self, a: Id, b: Id) -> bool {
        a == b || matches!(self[a].kind, Kind::Invariant(_)) && self[a].kind == self[b].kind
    }

    pub fn select(&mut self, condition: Id, then: Id, otherwise: Id) -> Id {
        if self.is_same(then, otherwise) {
            return then;
        }
        if let Kind::Not(inner) = self[condition].kind {
            return self.select(inner, otherwise, then);
        }
        if let Kind::Compare(relation, left, right) = self[condition].kind {
            // The same choice in each of its four spellings, as `if left > right { first } else { second }`.
            let spellings = [(relation, then, otherwise), (relation.negated(false), otherwise, then)];
            for (relation, first, second) in spellings {
                let (big, small) = match relation {
                    Condition::Gt | Condition::Ge => (left, right),
                    Condition::Lt | Condition::Le => (right, left),
                    _ => break,
                };
                for (op, chosen, other) in [(VectorOp::Max, big, small), (VectorOp::Min, small, big)] {
                    if self.is_same(first, chosen) && self.stands_for(second, other, op, chosen) {
                        return self.extreme(op, second, chosen);
                    }
                }
            }
        }
        self.add(Kind::Select(condition, then, otherwise), self[then].range.union(self[otherwise].range), 0)
    }

    /// Whether `id` is `value`, perhaps bounded on the side away from `bound`, which `op` is about to apply.
    fn stands_for(&self, id: Id, value: Id, op: VectorOp, bound: Id) -> bool {
        let is_opposite = |((inner_op, inner, inner_bound), bound): ((VectorOp, Id, i32), i32)| {
            inner == value
                && inner_op != op
                && (if op == VectorOp::Min { inner_bound <= bound } else { bound <= inner_bound })
        };
        self.is_same(id, value) || self.bounded(id).zip(self.constant_of(bound)).is_some_and(is_opposite)
    }
}
