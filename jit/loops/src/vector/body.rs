//! Reads the body of a loop into expressions. Branches become selections, and stores under them get conditions.

use super::Refusal;
use super::expression::{Expressions, Id, Kind};
use crate::linear::Linear;
use crate::nest::{Nest, Shape};
use basalt_graph::{Block, Lane, Op, Range, Type, Value, VectorOp};
use basalt_layout::Storage;
use rustc_hash::FxHashMap;

pub struct Reader<'a, 'g> {
    nest: &'a Nest<'g>,
    shape: &'a Shape,
    pub expressions: Expressions,
    known: FxHashMap<Value, Id>,
    use_counts: FxHashMap<Value, u32>,
}

/// The lane that holds an element as it is loaded.
pub fn lane_of(storage: Storage) -> Lane {
    Lane { bytes: storage.bytes() as u8, signed: !matches!(storage, Storage::Char | Storage::Boolean) }
}

impl<'a, 'g> Reader<'a, 'g> {
    pub fn new(nest: &'a Nest<'g>, shape: &'a Shape, narrowest: u8) -> Self {
        let mut use_counts = FxHashMap::default();
        let values = shape.blocks.iter().flat_map(|&block| nest.graph[block].values());
        values.flat_map(|value| &nest.graph[value].args).for_each(|&used| *use_counts.entry(used).or_default() += 1);
        Reader { nest, shape, expressions: Expressions::new(narrowest), known: FxHashMap::default(), use_counts }
    }

    pub fn define(&mut self, value: Value, kind: Kind, lane: Lane) {
        let id = self.expressions.add(kind, lane.range(), lane.bytes);
        self.known.insert(value, id);
    }

    pub fn define_counter(&mut self, phi: Value, first: Linear, step: i32) {
        let iteration = self.expressions.add(Kind::Iteration, Range::of(Type::Int), 0);
        let sum = Kind::Sum([(iteration, step)][..].into(), first);
        let range = self.nest.graph.fact(phi).range(Type::Int);
        self.known.insert(phi, self.expressions.add(sum, range, if step.unsigned_abs() == 1 { 1 } else { 2 }));
    }

    pub fn has_read(&self, value: Value) -> bool {
        self.known.contains_key(&value)
    }

    pub fn read(&mut self, value: Value) -> Result<Id, Refusal> {
        if let Some(&id) = self.known.get(&value) {
            return Ok(id);
        }
        let id = self.translate(value)?;
        self.known.insert(value, id);
        Ok(id)
    }

    fn translate(&mut self, value: Value) -> Result<Id, Refusal> {
        let (nest, node) = (self.nest, &self.nest.graph[value]);
        let range = if node.ty == Type::Int { nest.graph.fact(value).range(Type::Int) } else { Range::of(Type::Int) };
        match (node.ty, nest.is_invariant(self.shape, value)) {
            (Type::Int, true) => {
                return Ok(self.expressions.add(Kind::Invariant(Linear::of(nest.graph, value)), range, 0));
            }
            // Only ever stored, since no operation on it is accepted.
            (Type::Float, true) => return Ok(self.expressions.add(Kind::Invariant(Linear::term(value)), range, 4)),
            (Type::Int | Type::Bool, _) => {}
            (Type::Float | Type::Double, _) => return Err("it computes in floating point"),
            _ => return Err("it computes with longs or references"),
        }
        if node.op == Op::Phi {
            let merge = nest
                .home(value)
                .filter(|&home| home != self.shape.header)
                .ok_or("an index with a variable step is used as a value")?;
            return self.choose(nest.cfg.immediate_dominator(merge), merge, value)?.ok_or("its branches are tangled");
        }
        if node.args.iter().any(|&arg| nest.graph[arg].ty.is_floating()) {
            return Err("it computes in floating point");
        }
        let args = node.args.iter().map(|&arg| self.read(arg)).collect::<Result<Vec<_>, _>>()?;
        let term = |index: usize, factor: i32| (args[index], factor, self.use_counts[&node.args[index]] == 1);
        let constant = args.get(1).and_then(|&right| self.expressions.constant_of(right));
        let all = &mut self.expressions;
        Ok(match (node.op, &args[..], constant) {
            (Op::And, &[a, b], _) if node.ty == Type::Bool => all.condition(Kind::Logic(VectorOp::And, a, b), 0),
            (Op::Or, &[a, b], _) if node.ty == Type::Bool => all.condition(Kind::Logic(VectorOp::Or, a, b), 0),
            (Op::Not, &[a], _) => all.condition(Kind::Not(a), 0),
            (Op::Compare(condition), &[a, b], _) => all.compare(condition, a, b),
            (Op::Select, &[condition, a, b], _) => all.select(condition, a, b),
            (Op::Add, ..) => all.sum(&[term(0, 1), term(1, 1)], range),
            (Op::Sub, ..) => all.sum(&[term(0, 1), term(1, -1)], range),
            (Op::Neg, ..) => all.sum(&[term(0, -1)], range),
            (Op::Mul, _, Some(factor)) => all.sum(&[term(0, factor)], range),
            (Op::Shl, _, Some(count)) => all.sum(&[term(0, 1i32.wrapping_shl(count as u32))], range),
            (Op::Mul, &[a, b], _) => all.wrapping(VectorOp::Mul, a, b, range),
            (Op::And, &[a, b], _) => all.wrapping(VectorOp::And, a, b, range),
            (Op::Or, &[a, b], _) => all.wrapping(VectorOp::Or, a, b, range),
            (Op::Xor, &[a, b], _) => all.wrapping(VectorOp::Xor, a, b, range),
            (Op::Shl, &[a, b], _) => all.wrapping(VectorOp::Shl, a, b, range),
            (Op::Shr | Op::Ushr, &[a, b], _) => all.shift_right(a, b, node.op == Op::Shr, range),
            (Op::Narrow(to), &[a], _) => all.cast(a, lane_of(to), range),
            (Op::Abs, &[a], _) => all.abs(a, range),
            (Op::Min, &[a, b], _) => all.extreme(VectorOp::Min, a, b),
            (Op::Max, &[a, b], _) => all.extreme(VectorOp::Max, a, b),
            (Op::Div | Op::Rem | Op::MulHigh, ..) => return Err("it divides"),
            _ => return Err("one of its operations has no vector form"),
        })
    }

    /// What a phi of `merge` takes when control passes through `block`, if it can get there.
    fn choose(&mut self, block: Block, merge: Block, phi: Value) -> Result<Option<Id>, Refusal> {
        let graph = &*self.nest.graph;
        let mut ways = [None; 2];
        for (way, to) in ways.iter_mut().zip(graph[block].targets()) {
            if to == merge {
                *way = Some(self.read(graph[phi].args[graph[merge].input_index(block)])?);
            } else if self.nest.cfg.position(to) < self.nest.cfg.position(merge) {
                *way = self.choose(to, merge, phi)?;
            }
        }
        let [Some(then), Some(otherwise)] = ways else { return Ok(ways[0].or(ways[1])) };
        let condition = self.read(graph[graph[block].exit].args[0])?;
        Ok(Some(self.expressions.select(condition, then, otherwise)))
    }

    /// The condition under which a block runs, unless it always does.
    pub fn predicate(&mut self, block: Block) -> Result<Option<Id>, Refusal> {
        let graph = &*self.nest.graph;
        if self.nest.cfg.dominates(block, self.shape.latch) {
            return Ok(None);
        }
        let mut any = None;
        for &from in &graph[block].predecessors {
            let mut along = self.predicate(from)?;
            if let [first, _] = graph[from].successors[..] {
                let test = self.read(graph[graph[from].exit].args[0])?;
                let taken = if first.to == block { test } else { self.expressions.condition(Kind::Not(test), 0) };
                along = self.join(VectorOp::And, along, taken);
            }
            any = self.join(VectorOp::Or, any, along.ok_or("its branches are tangled")?);
        }
        Ok(any)
    }

    fn join(&mut self, op: VectorOp, a: Option<Id>, b: Id) -> Option<Id> {
        Some(a.map_or(b, |a| self.expressions.condition(Kind::Logic(op, a, b), 0)))
    }
}
