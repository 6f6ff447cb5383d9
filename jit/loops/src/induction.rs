//! Finds the `Int` values of a loop that change by the same amount in every iteration.

use crate::linear::Linear;
use crate::nest::{BACK, ENTRY, Nest, Shape};
use basalt_graph::{Block, Op, Type, Value};
use rustc_hash::FxHashMap;

/// How many additions may lie between a phi and its next value. An unrolled loop has one for each copy.
const MAX_INCREMENTS: usize = 32;

/// In iteration `k`, counting from 0, the value is `first + k * step`. Both are invariant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recurrence {
    pub first: Linear,
    pub step: Linear,
}

impl Recurrence {
    fn plus_times(&self, other: &Recurrence, factor: i32) -> Recurrence {
        Recurrence {
            first: self.first.plus_times(&other.first, factor),
            step: self.step.plus_times(&other.step, factor),
        }
    }

    pub fn is_invariant(&self) -> bool {
        self.step.as_constant() == Some(0)
    }

    /// Whether the two always differ by the same constant.
    pub fn is_parallel_to(&self, other: &Recurrence) -> bool {
        self.step == other.step && self.first.terms == other.first.terms
    }
}

impl Nest<'_> {
    /// Computes what a recurrence is in the last of `count` iterations.
    pub fn last_value(&mut self, block: Block, recurrence: &Recurrence, count: &Linear) -> Value {
        let travel = self.product(block, &count.offset(-1), &recurrence.step);
        self.sum(block, &recurrence.first.plus(&travel))
    }
}

pub struct Induction {
    recurrences: FxHashMap<Value, Recurrence>,
}

impl Induction {
    /// Products of invariants go into the preheader, from which `tidy` drops those that nothing comes to use.
    pub fn new(nest: &mut Nest<'_>, shape: &Shape) -> Induction {
        let mut induction = Induction { recurrences: FxHashMap::default() };
        for &phi in &nest.graph[shape.header].phis {
            if nest.graph[phi].ty == Type::Int
                && let Some(step) = step_of(nest, shape, phi)
            {
                let first = Linear::of(nest.graph, nest.graph[phi].args[ENTRY]);
                induction.recurrences.insert(phi, Recurrence { first, step });
            }
        }
        for block in nest.own_blocks(shape) {
            for index in 0..nest.graph[block].nodes.len() {
                let value = nest.graph[block].nodes[index];
                if let Some(derived) = induction.derive(nest, shape, value) {
                    induction.recurrences.insert(value, derived);
                }
            }
        }
        induction
    }

    /// An invariant `Int` has a step of zero.
    pub fn get(&self, nest: &Nest<'_>, shape: &Shape, value: Value) -> Option<Recurrence> {
        if nest.graph[value].ty == Type::Int && nest.is_invariant(shape, value) {
            return Some(Recurrence { first: Linear::of(nest.graph, value), step: Linear::default() });
        }
        self.recurrences.get(&value).cloned()
    }

    /// The index of the element that a load or store of an array touches, if it recurs.
    pub fn element(&self, nest: &Nest<'_>, shape: &Shape, value: Value) -> Option<Recurrence> {
        let (access, index) = match (nest.graph[value].op, &nest.graph[value].args[..]) {
            (Op::Load(access), &[_, index]) | (Op::Store(access), &[_, index, _]) => (access, Some(index)),
            (Op::Load(access) | Op::Store(access), _) => (access, None),
            _ => return None,
        };
        let scale = access.storage.log2_bytes();
        let skipped = access.offset.wrapping_sub(basalt_layout::object::ELEMENTS_OFFSET as i32) >> scale;
        let Recurrence { first, step } = match index {
            Some(index) if u32::from(access.scale) == scale => self.get(nest, shape, index)?,
            Some(_) => return None,
            None => Recurrence { first: Linear::default(), step: Linear::default() },
        };
        Some(Recurrence { first: first.offset(skipped), step })
    }

    fn derive(&self, nest: &mut Nest<'_>, shape: &Shape, value: Value) -> Option<Recurrence> {
        let node = &nest.graph[value];
        if node.ty != Type::Int || !matches!(node.op, Op::Add | Op::Sub | Op::Neg | Op::Mul | Op::Shl) {
            return None;
        }
        let left = self.get(nest, shape, node.args[0])?;
        let right = match node.op {
            Op::Neg => Recurrence { first: Linear::from(-1), step: Linear::default() },
            _ => self.get(nest, shape, node.args[1])?,
        };
        let (varying, factor) = match node.op {
            Op::Add => return Some(left.plus_times(&right, 1)),
            Op::Sub => return Some(left.plus_times(&right, -1)),
            Op::Shl if right.is_invariant() => match right.first.as_constant() {
                Some(count) => (left, Linear::from(1i32.wrapping_shl(count as u32))),
                None => (left, nest.combine(shape.preheader, Op::Shl, &Linear::from(1), &right.first)),
            },
            Op::Mul | Op::Neg if right.is_invariant() => (left, right.first),
            Op::Mul if left.is_invariant() => (right, left.first),
            _ => return None,
        };
        let [first, step] = [varying.first, varying.step].map(|part| nest.product(shape.preheader, &part, &factor));
        Some(Recurrence { first, step })
    }
}

/// What a header's phi gains in each iteration, if that is invariant.
fn step_of(nest: &Nest<'_>, shape: &Shape, phi: Value) -> Option<Linear> {
    let (mut value, mut step) = (nest.graph[phi].args[BACK], Linear::default());
    for _ in 0..MAX_INCREMENTS {
        if value == phi {
            return Some(step);
        }
        let (rest, addend, sign) = match (nest.graph[value].op, &nest.graph[value].args[..]) {
            (Op::Add, &[left, right]) if nest.is_invariant(shape, right) => (left, right, 1),
            (Op::Add, &[left, right]) if nest.is_invariant(shape, left) => (right, left, 1),
            (Op::Sub, &[left, right]) if nest.is_invariant(shape, right) => (left, right, -1),
            _ => return None,
        };
        (value, step) = (rest, step.plus_times(&Linear::of(nest.graph, addend), sign));
    }
    None
}
