//! The stack frame: its layout, where in a method it exists, and the moves to and from its slots.
//!
//! From the stack pointer up it holds the stack arguments of calls and then the spill area. It is built on the edges
//! into the part of the method that needs it. Outside that part a cold call gets a frame just for itself.

use crate::abi::{FP, SCRATCH, SP, VECTOR_BYTES, VECTOR_SCRATCH};
use crate::machine::Op;
use crate::operation::{Function, Instruction};
use basalt_isa::Instruction as Encoded;
use basalt_isa::Opcode::{self, *};
use basalt_lir::{self as lir, Access, Alias, Block, Class, Flow, Place};

/// A call that runs less often than this, for each entry of the method, does not give the rest a frame.
const COLD_CALL_FREQUENCY: f32 = 0.1;

pub struct Frame {
    pub bytes: u32,
    /// Where the spill area starts, from the stack pointer.
    pub spill_start: u32,
    exists_in: Vec<bool>,
}

impl Frame {
    pub fn new(function: &Function, flow: &Flow, argument_bytes: u32, spill_bytes: u32) -> Frame {
        let mut exists_in = vec![false; function.blocks.len()];
        let mut pending: Vec<Block> =
            flow.order.iter().copied().filter(|&block| needs_frame(function, block)).collect();
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut exists_in[block.index()], true) {
                pending.extend(function[block].successors.iter().map(|edge| edge.target));
            }
        }
        Frame { bytes: argument_bytes + spill_bytes, spill_start: argument_bytes, exists_in }
    }

    pub fn exists_in(&self, block: Block) -> bool {
        self.exists_in[block.index()]
    }

    /// Whether a block starts by building the frame. If only some predecessors have one, the others build it.
    pub fn is_built_by(&self, block: Block, flow: &Flow) -> bool {
        self.exists_in(block) && !flow.predecessors(block).iter().any(|&it| self.exists_in(it))
    }

    pub fn build(&self) -> Op {
        Op { access: Access::Store(Alias::STACK), ..op(AllocFrame, &[self.bytes as i32]) }
    }

    pub fn release(opcode: Opcode) -> Op {
        Op { access: Access::Load(Alias::STACK), ..op(opcode, &[]) }
    }

    pub fn emit_move(&self, class: Class, to: Place, from: Place, ops: &mut Vec<Op>) {
        let offset = |slot: u32| (self.spill_start + slot) as i32;
        match (to, from) {
            _ if to == from => {}
            (Place::Register(to), Place::Register(from)) => {
                ops.push(copy(class, to.number().into(), from.number().into()))
            }
            (Place::Register(to), Place::Slot(from)) => load(class, to.number().into(), offset(from), ops),
            (Place::Slot(to), Place::Register(from)) => store(class, offset(to), from.number().into(), ops),
            (Place::Slot(to), Place::Slot(from)) => {
                let (unit, scratch, step) = match class {
                    Class::Word | Class::Pair | Class::Predicate => (Class::Word, SCRATCH, 4),
                    Class::Vector | Class::VectorPair | Class::Mask => (Class::Vector, VECTOR_SCRATCH, VECTOR_BYTES),
                };
                for distance in (0..u32::from(class.units())).map(|it| it * step) {
                    load(unit, scratch.into(), offset(from + distance), ops);
                    store(unit, offset(to + distance), scratch.into(), ops);
                }
            }
        }
    }
}

fn needs_frame(function: &Function, block: Block) -> bool {
    let body = &function[block];
    let needs = |instruction: &Instruction| match instruction.op {
        lir::Op::Move { to, from, .. } => matches!(to, Place::Slot(_)) || matches!(from, Place::Slot(_)),
        _ if instruction.clobbers.is_some() => body.frequency >= COLD_CALL_FREQUENCY,
        _ => instruction.access != Access::None && (instruction.uses.contains(&SP) || instruction.uses.contains(&FP)),
    };
    let can_land = body.instructions.last().is_some_and(|it| it.clobbers.is_some());
    can_land || body.instructions.iter().any(needs)
}

pub fn op(opcode: Opcode, operands: &[i32]) -> Op {
    Encoded::new(opcode, operands).into()
}

fn copy(class: Class, to: i32, from: i32) -> Op {
    match class {
        Class::Word => op(Move, &[to, from]),
        Class::Pair => op(Combine, &[to, from + 1, from]),
        Class::Predicate => op(PredicateOr, &[to, from, from]),
        Class::Vector => op(VMove, &[to, from]),
        Class::VectorPair => op(VCombine, &[to, from + 1, from]),
        Class::Mask => op(MaskOr, &[to, from, from]),
    }
}

const STACK: i32 = SP.register.number() as i32;
const WORD: i32 = SCRATCH as i32;
const VECTOR: i32 = VECTOR_SCRATCH as i32;

/// Vector slots are not aligned, and are not addressed from the stack pointer as [`Alias::STACK`] promises.
fn load(class: Class, register: i32, offset: i32, ops: &mut Vec<Op>) {
    let scalar = |opcode| Op { access: Access::SafeLoad(Alias::STACK), ..op(opcode, &[register, STACK, offset]) };
    match class {
        Class::Word => ops.push(scalar(LoadWord)),
        Class::Pair => ops.push(scalar(LoadPair)),
        Class::Predicate => {
            load(Class::Word, WORD, offset, ops);
            ops.push(op(RegToPredicate, &[register, WORD]));
        }
        Class::Vector | Class::VectorPair => {
            ops.push(op(AddImm, &[WORD, STACK, offset]));
            let unit =
                |unit| Op { access: Access::Load(Alias::ANY), ..op(VLoadUnaligned, &[register + unit, WORD, unit]) };
            ops.extend((0..class.units().into()).map(unit));
        }
        Class::Mask => {
            load(Class::Vector, VECTOR, offset, ops);
            ops.extend([op(MoveImm, &[WORD, -1]), op(VectorToMask, &[register, VECTOR, WORD])]);
        }
    }
}

fn store(class: Class, offset: i32, register: i32, ops: &mut Vec<Op>) {
    let scalar = |opcode| Op { access: Access::Store(Alias::STACK), ..op(opcode, &[STACK, offset, register]) };
    match class {
        Class::Word => ops.push(scalar(StoreWord)),
        Class::Pair => ops.push(scalar(StorePair)),
        Class::Predicate => {
            ops.push(op(PredicateToReg, &[WORD, register]));
            store(Class::Word, offset, WORD, ops);
        }
        Class::Vector | Class::VectorPair => {
            ops.push(op(AddImm, &[WORD, STACK, offset]));
            let unit =
                |unit| Op { access: Access::Store(Alias::ANY), ..op(VStoreUnaligned, &[WORD, unit, register + unit]) };
            ops.extend((0..class.units().into()).map(unit));
        }
        Class::Mask => {
            ops.extend([op(MoveImm, &[WORD, -1]), op(MaskToVector, &[VECTOR, register, WORD])]);
            store(Class::Vector, offset, VECTOR, ops);
        }
    }
}
