//! Emits the vector operations for expressions, each at the width that its user asks for.
//!
//! One value for all the iterations of a vector iteration takes as many vectors, its *parts*, as its lanes are wider
//! than the narrowest. Widening part `n` gives parts `2n` and `2n + 1`.

use super::addressing::Addressing;
use super::expression::{Id, Kind, lane_for};
use super::plan::Plan;
use crate::linear::Linear;
use crate::nest::Nest;
use basalt_graph::{Block, Condition, Lane, Op, Range, Type, Value, VectorOp};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub type Parts = SmallVec<[Value; 4]>;

/// What has been emitted into a block.
type Operations = FxHashMap<(Op, Parts), Value>;

pub struct Emitter<'a, 'g> {
    pub nest: &'a mut Nest<'g>,
    pub plan: &'a Plan,
    pub addressing: &'a Addressing,
    /// Where invariants go. It dominates every body.
    preheader: Block,
    scalars: Vec<(Linear, Value)>,
    invariants: Operations,
    /// Where the present body goes. The fields below describe that body.
    pub block: Block,
    /// The mask of the narrowest lanes that count, in the order of memory, unless all do.
    pub active: Option<Value>,
    pub loads: FxHashMap<usize, Parts>,
    /// The number of the iteration in the first lane.
    pub iteration: Value,
    computed: FxHashMap<(Id, u8), Parts>,
    operations: Operations,
}

/// Two factors that are whole in lanes of the same width. If `mixed`, only the right one is signed.
pub struct Product {
    pub left: Parts,
    pub right: Parts,
    pub lane: Lane,
    pub mixed: bool,
}

impl<'a, 'g> Emitter<'a, 'g> {
    pub fn new(nest: &'a mut Nest<'g>, plan: &'a Plan, addressing: &'a Addressing, preheader: Block) -> Self {
        let (scalars, invariants, loads, computed, operations) = Default::default();
        let (block, active, iteration) = (preheader, None, Value::DEAD);
        Emitter {
            nest,
            plan,
            addressing,
            preheader,
            scalars,
            invariants,
            block,
            active,
            loads,
            iteration,
            computed,
            operations,
        }
    }

    /// Starts a body.
    pub fn enter(&mut self, block: Block) {
        (self.block, self.active) = (block, None);
        self.computed.clear();
        self.operations.clear();
    }

    pub fn op(&mut self, op: VectorOp, lane: Lane, args: &[Value]) -> Value {
        use VectorOp::*;
        let ty = match op {
            FirstWord => Type::Int,
            Equal | Greater | Prefix { .. } => Type::Mask,
            Widen | AddWide | MulWide { .. } | Interleave | Join => Type::VectorPair,
            And | Or | Xor | Not => self.nest.graph[args[0]].ty,
            _ => Type::Vector,
        };
        self.emit_once(Op::Vector(op, lane), ty, args)
    }

    pub fn emit_once(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        *self.operations.entry((op, args.into())).or_insert_with(|| self.nest.emit(self.block, op, ty, args))
    }

    /// Applies an operation part by part.
    pub fn each(&mut self, op: VectorOp, lane: Lane, args: &[&Parts]) -> Parts {
        let of_part = |part: usize| args.iter().map(|arg| arg[part]).collect::<Parts>();
        (0..args[0].len()).map(|part| self.op(op, lane, &of_part(part))).collect()
    }

    pub fn part_count(&self, bytes: u8) -> usize {
        (bytes / self.plan.expressions.narrowest).into()
    }

    /// Emits invariants.
    pub fn ahead<T>(&mut self, emit: impl FnOnce(&mut Self) -> T) -> T {
        let body = std::mem::replace(&mut self.block, self.preheader);
        std::mem::swap(&mut self.operations, &mut self.invariants);
        let result = emit(self);
        std::mem::swap(&mut self.operations, &mut self.invariants);
        self.block = body;
        result
    }

    fn scalar(&mut self, value: &Linear) -> Value {
        self.scalars.iter().find(|known| known.0 == *value).map(|known| known.1).unwrap_or_else(|| {
            let scalar = self.nest.sum(self.preheader, value);
            self.scalars.push((value.clone(), scalar));
            scalar
        })
    }

    pub fn splat(&mut self, value: &Linear, bytes: u8) -> Parts {
        let width = if matches!(value.as_constant(), Some(0 | -1)) { 4 } else { bytes };
        let scalar = self.scalar(value);
        let splat = self.ahead(|this| this.op(VectorOp::Splat, Lane::signed(width), &[scalar]));
        Parts::from_elem(splat, self.part_count(bytes))
    }

    pub fn split(&mut self, pairs: &Parts) -> Parts {
        let halves = pairs.iter().flat_map(|&pair| [(VectorOp::Even, pair), (VectorOp::Odd, pair)]);
        halves.map(|(half, pair)| self.op(half, Lane::signed(4), &[pair])).collect()
    }

    fn widen(&mut self, parts: &Parts, from: Lane) -> Parts {
        let pairs = self.each(VectorOp::Widen, from, &[parts]);
        self.split(&pairs)
    }

    pub fn pack(&mut self, op: VectorOp, from: Lane, parts: &Parts, shift: Option<i32>) -> Parts {
        let shift = shift.map(|shift| self.nest.graph.int(shift));
        parts.chunks(2).map(|two| self.op(op, from, &two.iter().copied().chain(shift).collect::<Parts>())).collect()
    }

    /// Lanes of all ones where masks hold, and of zeros elsewhere.
    pub fn flags(&mut self, masks: &Parts, bytes: u8) -> Parts {
        let (ones, zeros) = (self.splat(&(-1).into(), bytes), self.splat(&0.into(), bytes));
        self.each(VectorOp::Select, Lane::signed(bytes), &[masks, &ones, &zeros])
    }

    pub fn masks(&mut self, flags: &Parts, bytes: u8) -> Parts {
        let zeros = Parts::from_elem(self.splat(&0.into(), bytes)[0], flags.len());
        self.each(VectorOp::Greater, Lane::signed(bytes), &[&zeros, flags])
    }

    /// The masks of the lanes that count, unless all do.
    pub fn active_masks(&mut self, bytes: u8) -> Option<Parts> {
        let (active, narrowest) = (Parts::from_slice(&[self.active?]), self.plan.expressions.narrowest);
        if bytes == narrowest && narrowest == self.plan.widest() {
            return Some(active);
        }
        let flags = self.flags(&active, narrowest);
        let flags = self.spread(flags, bytes);
        Some(self.masks(&flags, bytes))
    }

    /// The low `bytes` of an expression, or the masks of a condition for lanes of that width.
    pub fn lanes(&mut self, id: Id, bytes: u8) -> Parts {
        if let Some(parts) = self.computed.get(&(id, bytes)) {
            return parts.clone();
        }
        let all = &self.plan.expressions;
        let parts = match all[id].kind {
            Kind::Invariant(ref value) => self.splat(value, bytes),
            Kind::Cast(inner, to) if bytes <= to.bytes => self.lanes(inner, bytes),
            _ if bytes < all[id].floor => self.narrow(id, bytes),
            _ if bytes > all.home(id).bytes => {
                let parts = self.lanes(id, bytes / 2);
                self.widen(&parts, lane_for(all[id].range, bytes / 2))
            }
            _ => self.compute(id, bytes),
        };
        self.computed.insert((id, bytes), parts.clone());
        parts
    }

    /// Computes an expression at a width between its floor and its home.
    fn compute(&mut self, id: Id, bytes: u8) -> Parts {
        let (all, lane) = (&self.plan.expressions, Lane::signed(bytes));
        match all[id].kind {
            Kind::Iteration => self.iterations(bytes),
            Kind::Load(index) => self.loads[&index].clone(),
            Kind::Sum(ref terms, ref offset) => self.sum(terms, offset, bytes),
            Kind::Wrapping(VectorOp::Shl, value, count) => self.shift(VectorOp::Shl, lane, value, count),
            Kind::Wrapping(VectorOp::Mul, ..) if self.product(id, 1, bytes / 2).is_some() => {
                self.sum(&[(id, 1)], &Linear::default(), bytes)
            }
            Kind::Wrapping(op, a, b) | Kind::Logic(op, a, b) => self.apply(op, lane, &[a, b]),
            Kind::Not(a) => self.apply(VectorOp::Not, lane, &[a]),
            Kind::Select(condition, a, b) => self.apply(VectorOp::Select, lane, &[condition, a, b]),
            Kind::Exact(VectorOp::Shr, lane, ref operands) => self.shift(VectorOp::Shr, lane, operands[0], operands[1]),
            Kind::Exact(op, lane, ref operands) => self.apply(op, lane, operands),
            Kind::Saturated(inner, to) => self.saturate(inner, to),
            Kind::Cast(inner, to) => self.extend_in_place(inner, to, bytes),
            Kind::Compare(condition, a, b) => self.compare(condition, a, b, bytes),
            Kind::Invariant(_) | Kind::Carried(_) => panic!("{id:?} is not computed in the loop"),
        }
    }

    fn iterations(&mut self, bytes: u8) -> Parts {
        let narrowest = self.plan.expressions.narrowest;
        let offsets = self.ahead(|this| {
            let mut ramp = Parts::from_elem(this.op(VectorOp::Ramp, Lane::unsigned(1), &[]), 1);
            if narrowest > 1 {
                // The top byte of lane `n` holds `n * narrowest + narrowest - 1`.
                let shift = 8 * (i32::from(narrowest) - 1) + narrowest.ilog2() as i32;
                ramp = this.shift_by(VectorOp::Shr, Lane::unsigned(narrowest), &ramp, &shift.into());
            }
            this.spread(ramp, bytes)
        });
        let first = Parts::from_elem(self.op(VectorOp::Splat, Lane::signed(bytes), &[self.iteration]), offsets.len());
        self.each(VectorOp::Add, Lane::signed(bytes), &[&first, &offsets])
    }

    /// Widens a vector of the narrowest lanes that is in the order of memory.
    fn spread(&mut self, vector: Parts, bytes: u8) -> Parts {
        let narrowest = self.plan.expressions.narrowest;
        let widths = [1, 2].into_iter().filter(|from| (narrowest..bytes).contains(from));
        widths.fold(self.out_of_memory_order(vector, narrowest), |parts, from| self.widen(&parts, Lane::signed(from)))
    }

    fn apply(&mut self, op: VectorOp, lane: Lane, operands: &[Id]) -> Parts {
        let operands: Vec<_> = operands.iter().map(|&id| self.lanes(id, lane.bytes)).collect();
        self.each(op, lane, &operands.iter().collect::<Vec<_>>())
    }

    fn shift(&mut self, op: VectorOp, lane: Lane, value: Id, count: Id) -> Parts {
        let parts = self.lanes(value, lane.bytes);
        match &self.plan.expressions[count].kind {
            Kind::Invariant(count) => self.shift_by(op, lane, &parts, count),
            _ => self.apply(op, lane, &[value, count]),
        }
    }

    fn shift_by(&mut self, op: VectorOp, lane: Lane, parts: &Parts, count: &Linear) -> Parts {
        let counts = Parts::from_elem(self.scalar(count), parts.len());
        self.each(op, lane, &[parts, &counts])
    }

    fn extend_in_place(&mut self, inner: Id, to: Lane, bytes: u8) -> Parts {
        let (parts, lane) = (self.lanes(inner, bytes), Lane::signed(bytes));
        if !to.signed {
            let mask = self.splat(&(to.range().max as i32).into(), bytes);
            return self.each(VectorOp::And, lane, &[&parts, &mask]);
        }
        let spare_bits = Linear::from(8 * i32::from(bytes - to.bytes));
        let raised = self.shift_by(VectorOp::Shl, lane, &parts, &spare_bits);
        self.shift_by(VectorOp::Shr, lane, &raised, &spare_bits)
    }

    fn compare(&mut self, condition: Condition, a: Id, b: Id, bytes: u8) -> Parts {
        use Condition::*;
        let all = &self.plan.expressions;
        let signed = !condition.is_unsigned() && Lane::signed(bytes).range().contains(all[a].range.union(all[b].range));
        let (op, operands, negated) = match condition {
            Eq | Ne => (VectorOp::Equal, [a, b], condition == Ne),
            Gt | Above | Le | BelowEq => (VectorOp::Greater, [a, b], matches!(condition, Le | BelowEq)),
            Lt | Below | Ge | AboveEq => (VectorOp::Greater, [b, a], matches!(condition, Ge | AboveEq)),
        };
        let masks = self.apply(op, Lane { bytes, signed }, &operands);
        if negated { self.each(VectorOp::Not, Lane::signed(bytes), &[&masks]) } else { masks }
    }

    /// Matches a shift to the right by a constant of at most `most`, of an expression that is whole in `bytes`.
    fn right_shift(&self, id: Id, bytes: u8, most: i32) -> Option<(Id, i32)> {
        let all = &self.plan.expressions;
        let Kind::Exact(VectorOp::Shr, lane, ref operands) = all[id].kind else { return None };
        let is_arithmetic = lane.signed || all[operands[0]].range.min >= 0;
        let count = all.constant_of(operands[1]).filter(|count| (1..=most).contains(count))?;
        (is_arithmetic && lane.bytes == bytes).then_some((operands[0], count))
    }

    /// The low bytes of an expression that is computed in wider lanes.
    fn narrow(&mut self, id: Id, bytes: u8) -> Parts {
        let (all, from) = (&self.plan.expressions, Lane::signed(2 * bytes));
        if let Some((inner, count)) = self.right_shift(id, 4, 16).filter(|_| bytes == 2) {
            let parts = self.lanes(inner, 4);
            return self.pack(VectorOp::Pack, from, &parts, Some(count));
        }
        if bytes == 1 && self.right_shift(id, 2, 7).is_some() && Lane::unsigned(1).range().contains(all[id].range) {
            return self.saturate(id, Lane::unsigned(1));
        }
        let parts = self.lanes(id, from.bytes);
        self.pack(VectorOp::Pack, from, &parts, None)
    }

    /// Takes in a shift, and the addition that rounds it.
    fn saturate(&mut self, id: Id, to: Lane) -> Parts {
        let (all, bytes) = (&self.plan.expressions, 2 * to.bytes);
        let can_pack = |range: Range, rounds| VectorOp::can_pack(lane_for(range, bytes), to.signed, rounds);
        let shift = self
            .right_shift(id, bytes, 8 * i32::from(to.bytes) - 1)
            .filter(|shift| can_pack(all[shift.0].range, false));
        let (inner, count) = shift.unwrap_or((id, 0));
        let (range, half) = (all[inner].range, (1 << count) / 2);
        let from = lane_for(range, bytes);
        // The sum without its last half must be whole in the same lanes.
        let can_round = count > 0 && can_pack(range, true) && range.min - i64::from(half) >= from.range().min;
        let (parts, rounds) = match &all[inner].kind {
            Kind::Sum(terms, offset) if can_round && offset.as_constant() == Some(half) => {
                (self.sum(terms, &Linear::default(), bytes), true)
            }
            _ => (self.lanes(inner, bytes), false),
        };
        self.pack(VectorOp::PackSaturated { signed: to.signed, rounds }, from, &parts, Some(count))
    }

    /// A term of a sum as the product of two factors that are whole in lanes of `bytes`, if it is one.
    pub fn product(&mut self, term: Id, factor: i32, bytes: u8) -> Option<Product> {
        let all = &self.plan.expressions;
        let fits = |id: Id| all.home(id).bytes <= bytes;
        let constant = Range::new(factor.into(), factor.into());
        let ((left, a), (right, b)) = match all[term].kind {
            _ if fits(term) && lane_for(constant, 1).bytes <= bytes => {
                ((self.lanes(term, bytes), all[term].range), (self.splat(&factor.into(), bytes), constant))
            }
            Kind::Wrapping(VectorOp::Mul, a, b) if factor == 1 && fits(a) && fits(b) => {
                ((self.lanes(a, bytes), all[a].range), (self.lanes(b, bytes), all[b].range))
            }
            _ => return None,
        };
        let lane = lane_for(a.union(b), bytes);
        let (left, right) = if lane.bytes > bytes && a.min < 0 { (right, left) } else { (left, right) };
        Some(Product { left, right, lane: Lane { bytes, ..lane }, mixed: lane.bytes > bytes })
    }

    /// Adds the terms that are as wide as the sum first, and then accumulates the narrow ones onto them.
    fn sum(&mut self, terms: &[(Id, i32)], offset: &Linear, bytes: u8) -> Parts {
        let (all, lane, half) = (&self.plan.expressions, Lane::signed(bytes), bytes / 2);
        let mut terms = terms.to_vec();
        terms.sort_by_key(|term| term.1 == -1);
        let mut total = (offset.as_constant() != Some(0)).then(|| self.splat(offset, bytes));
        let mut narrow: Vec<(VectorOp, Lane, Parts, Parts)> = Vec::new();
        while !terms.is_empty() {
            let (term, factor) = terms.remove(0);
            let adds_wide = |&(other, times): &(Id, i32)| {
                let common = all.common_lane(term, other);
                (factor, times) == (1, 1) && common.bytes == half && common != Lane::signed(1)
            };
            if let Some(partner) = terms.iter().position(adds_wide) {
                let other = terms.remove(partner).0;
                narrow.push((
                    VectorOp::AddWide,
                    all.common_lane(term, other),
                    self.lanes(term, half),
                    self.lanes(other, half),
                ));
                continue;
            }
            // The first term is cheaper to widen than to multiply by one.
            let widens = total.is_none() && factor == 1 && all.home(term).bytes <= half;
            if let Some(Product { left, right, lane, mixed }) = self.product(term, factor, half).filter(|_| !widens) {
                narrow.push((VectorOp::MulWide { mixed }, lane, left, right));
                continue;
            }
            let subtracts = factor == -1;
            let scaled = self.scaled(term, if subtracts { 1 } else { factor }, bytes);
            let start = total.or_else(|| subtracts.then(|| self.splat(&0.into(), bytes)));
            let op = if subtracts { VectorOp::Sub } else { VectorOp::Add };
            total = Some(start.map_or_else(|| scaled.clone(), |start| self.each(op, lane, &[&start, &scaled])));
        }
        if narrow.is_empty() {
            return total.unwrap_or_else(|| self.splat(offset, bytes));
        }
        // Loads that are tied to a pair could not run ahead of the accumulation.
        let loaded = total.take_if(|total| matches!(self.nest.graph[total[0]].op, Op::VectorLoad(_)));
        let mut pairs: Option<Parts> = total.map(|total| total.chunks(2).map(|two| self.join(two)).collect());
        for (op, lane, left, right) in narrow {
            pairs = Some(self.each(op, lane, &[&left, &right].into_iter().chain(&pairs).collect::<Vec<_>>()));
        }
        let sum = self.split(&pairs.unwrap_or_default());
        loaded.into_iter().fold(sum, |sum, loaded| self.each(VectorOp::Add, lane, &[&loaded, &sum]))
    }

    fn join(&mut self, halves: &[Value]) -> Value {
        let [even, odd] = [halves[0], halves[1]].map(|half| &self.nest.graph[half]);
        match (even.op, odd.op) {
            (Op::Vector(VectorOp::Even, _), Op::Vector(VectorOp::Odd, _)) if even.args == odd.args => even.args[0],
            _ => self.op(VectorOp::Join, Lane::signed(4), halves),
        }
    }

    pub fn scaled(&mut self, term: Id, factor: i32, bytes: u8) -> Parts {
        let (parts, lane) = (self.lanes(term, bytes), Lane::signed(bytes));
        match factor {
            1 => parts,
            _ if factor.count_ones() == 1 && factor.trailing_zeros() < 8 * u32::from(bytes) => {
                self.shift_by(VectorOp::Shl, lane, &parts, &(factor.trailing_zeros() as i32).into())
            }
            _ => {
                let factors = self.splat(&factor.into(), bytes);
                self.each(VectorOp::Mul, lane, &[&parts, &factors])
            }
        }
    }
}
