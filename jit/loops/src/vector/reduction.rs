//! Values that a loop folds its elements into: sums, minima, maxima and bitwise folds. Each lane keeps a partial result.

use super::Refusal;
use super::body::Reader;
use super::expression::{Expressions, Id, Kind, Terms};
use super::lanes::{Emitter, Parts, Product};
use crate::linear::Linear;
use crate::nest::{BACK, ENTRY, Nest};
use basalt_graph::{Lane, Op, Range, Type, VECTOR_BYTES, Value, VectorOp};
use basalt_layout::Storage;

const NOT_A_REDUCTION: Refusal = "an iteration depends on an earlier one";

/// Below this, adding up the lanes after every strip would cost too much.
const MIN_STRIP: i64 = 4096;

pub struct Reduction {
    pub phi: Value,
    /// `Add`, `Min`, `Max`, `And`, `Or` or `Xor`.
    op: VectorOp,
    /// What each iteration contributes.
    operand: Id,
    /// For a `long` sum, how many contributions are sure to fit an `int`.
    pub most_trips: Option<i32>,
}

/// The partial results: a vector and, for a sum, also a pair. Either may be absent.
pub type Partial = [Option<Value>; 2];

impl Reduction {
    pub fn of(nest: &Nest<'_>, reader: &mut Reader<'_, '_>, phi: Value) -> Result<Reduction, Refusal> {
        let graph = &*nest.graph;
        let next = graph[phi].args[BACK];
        if graph[phi].ty == Type::Long
            && let (Op::Add, &[a, b]) = (graph[next].op, &graph[next].args[..])
            && let Some(&addend) = [[a, b], [b, a]].iter().find(|order| order[0] == phi).map(|order| &order[1])
            && graph[addend].op == Op::Convert
        {
            let operand = reader.read(graph[addend].args[0])?;
            let Range { min, max } = reader.expressions[operand].range;
            let most = i64::from(i32::MAX) / max.max(-min).max(1);
            if most < MIN_STRIP
                || reader.expressions[operand].is_carried
                || graph[graph[addend].args[0]].ty != Type::Int
            {
                return Err("it sums wide values in a long");
            }
            return Ok(Reduction { phi, op: VectorOp::Add, operand, most_trips: Some(most as i32) });
        }
        let (next, mut op) = (reader.read(next)?, None);
        let operand = contribution(&mut reader.expressions, next, phi, &mut op)?;
        let (op, operand) = op.zip(operand).ok_or(NOT_A_REDUCTION)?;
        Ok(Reduction { phi, op, operand, most_trips: None })
    }
}

/// What `id` combines with the phi, if anything, and by which operation.
fn contribution(all: &mut Expressions, id: Id, phi: Value, fold: &mut Option<VectorOp>) -> Result<Option<Id>, Refusal> {
    let kind = all[id].kind.clone();
    let op = match kind {
        Kind::Carried(carried) if carried == phi => return Ok(None),
        Kind::Sum(..) | Kind::Select(..) => VectorOp::Add,
        Kind::Wrapping(op @ (VectorOp::And | VectorOp::Or | VectorOp::Xor), ..) => op,
        Kind::Exact(op @ (VectorOp::Min | VectorOp::Max), ..) => op,
        _ => return Err(NOT_A_REDUCTION),
    };
    if *fold.get_or_insert(op) != op {
        return Err(NOT_A_REDUCTION);
    }
    let (carried, free): (Vec<Id>, Vec<Id>) = kind.operands().into_iter().partition(|&id| all[id].is_carried);
    let whole = Range::of(Type::Int);
    Ok(Some(match (kind, &carried[..]) {
        (Kind::Select(condition, ..), &[a, b]) if free == [condition] => {
            let (a, b) = (contribution(all, a, phi, fold)?, contribution(all, b, phi, fold)?);
            let [a, b] = [a, b].map(|side| side.unwrap_or_else(|| all.constant(0)));
            all.select(condition, a, b)
        }
        (Kind::Sum(terms, offset), &[inner]) if terms.contains(&(inner, 1)) => {
            let inner = contribution(all, inner, phi, fold)?;
            let terms: Terms =
                terms.into_iter().filter(|term| !all[term.0].is_carried).chain(inner.map(|id| (id, 1))).collect();
            match (&terms[..], offset.as_constant()) {
                (&[(only, 1)], Some(0)) => only,
                ([], Some(constant)) => all.constant(constant),
                _ => all.add(Kind::Sum(terms, offset), whole, 2),
            }
        }
        (Kind::Wrapping(..) | Kind::Exact(..), &[inner]) => match contribution(all, inner, phi, fold)? {
            None => free[0],
            Some(other) if matches!(op, VectorOp::Min | VectorOp::Max) => all.extreme(op, free[0], other),
            Some(other) => all.wrapping(op, free[0], other, whole),
        },
        _ => return Err(NOT_A_REDUCTION),
    }))
}

impl Emitter<'_, '_> {
    /// Folds one vector iteration into the partial results.
    pub fn fold(&mut self, reduction: &Reduction, partial: Partial) -> Partial {
        let all = &self.plan.expressions;
        if reduction.op == VectorOp::Add {
            let terms = self.terms_of(reduction).0;
            return terms.into_iter().fold(partial, |partial, (term, factor)| self.add_term(term, factor, partial));
        }
        let lane = all.home(reduction.operand);
        let neutral = match reduction.op {
            VectorOp::Min => lane.range().max as i32,
            VectorOp::Max => lane.range().min as i32,
            VectorOp::And => -1,
            _ => 0,
        };
        let parts = self.lanes(reduction.operand, lane.bytes);
        let parts = self.where_active(parts, neutral, lane.bytes);
        [parts.into_iter().chain(partial[0]).reduce(|a, b| self.op(reduction.op, lane, &[b, a])), None]
    }

    /// The terms of a sum's contribution, and its invariant part, which is added after the loop.
    fn terms_of(&self, reduction: &Reduction) -> (Terms, Linear) {
        match &self.plan.expressions[reduction.operand].kind {
            Kind::Sum(terms, offset) if !terms.is_empty() => (terms.clone(), offset.clone()),
            _ => (Terms::from_slice(&[(reduction.operand, 1)]), Linear::default()),
        }
    }

    fn where_active(&mut self, parts: Parts, otherwise: i32, bytes: u8) -> Parts {
        let Some(active) = self.active_masks(bytes) else { return parts };
        let otherwise = self.splat(&otherwise.into(), bytes);
        self.each(VectorOp::Select, Lane::signed(bytes), &[&active, &parts, &otherwise])
    }

    fn add_term(&mut self, term: Id, factor: i32, mut partial: Partial) -> Partial {
        let Some(Product { left, right, lane, mixed }) =
            [1, 2].into_iter().find_map(|bytes| self.product(term, factor, bytes))
        else {
            let parts = self.scaled(term, factor, 4);
            let parts = self.where_active(parts, 0, 4);
            partial[0] =
                parts.into_iter().chain(partial[0]).reduce(|a, b| self.op(VectorOp::Add, Lane::signed(4), &[b, a]));
            return partial;
        };
        let (op, total) = if lane.bytes == 1 { (VectorOp::Dot { mixed }, 0) } else { (VectorOp::MulWide { mixed }, 1) };
        for (left, right) in self.where_active(left, 0, lane.bytes).into_iter().zip(right) {
            let args: Parts = [left, right].into_iter().chain(partial[total]).collect();
            partial[total] = Some(self.op(op, lane, &args));
        }
        partial
    }

    /// The scalar result after `count` iterations.
    pub fn finish(&mut self, reduction: &Reduction, [vector, pair]: Partial, count: &Linear) -> Value {
        let (op, block) = (reduction.op, self.block);
        let lane = if op == VectorOp::Add { Lane::signed(4) } else { self.plan.expressions.home(reduction.operand) };
        let halves = self.split(&pair.into_iter().collect());
        let mut all =
            vector.into_iter().chain(halves).reduce(|a, b| self.op(op, lane, &[a, b])).expect("it has a term");
        for distance in (lane.bytes.ilog2()..VECTOR_BYTES.ilog2()).rev() {
            let distance = self.nest.graph.int(1 << distance);
            let rotated = self.op(VectorOp::Rotate, lane, &[all, distance]);
            all = self.op(op, lane, &[all, rotated]);
        }
        let mut result = self.op(VectorOp::FirstWord, lane, &[all]);
        if lane.bytes < 4 {
            let storage = if lane.bytes == 1 { Storage::Byte } else { Storage::Short };
            result = match lane.signed {
                true => self.nest.emit(block, Op::Narrow(storage), Type::Int, &[result]),
                false => self.nest.emit_with(block, Op::And, result, lane.range().max as i32),
            };
        }
        let scalar_op = match op {
            VectorOp::Min => Op::Min,
            VectorOp::Max => Op::Max,
            VectorOp::And => Op::And,
            VectorOp::Or => Op::Or,
            VectorOp::Xor => Op::Xor,
            _ => {
                let offsets = self.nest.product(block, &self.terms_of(reduction).1, count);
                result = self.nest.sum(block, &Linear::term(result).plus(&offsets));
                Op::Add
            }
        };
        let (initial, ty) = (self.nest.graph[reduction.phi].args[ENTRY], self.nest.graph[reduction.phi].ty);
        if ty == Type::Long {
            result = self.nest.emit(block, Op::Convert, ty, &[result]);
        }
        self.nest.emit(block, scalar_op, ty, &[initial, result])
    }
}
