//! Translates a method's bytecode, which must be valid, into register form.
//!
//! Blocks are emitted in bytecode order, except that one waits until some path has shown how deep its stack is. At the
//! start of a block every operand is in its own slot, so a frame can enter there from any other translation.

mod control;
mod operands;
mod select;
#[cfg(test)]
mod tests;

use basalt_classfile::{Bci, BinaryOp, Code, Constant, ConstantPool, FieldType, FormatError, Instruction, InvokeKind};
use basalt_classfile::{MethodDescriptor, Unordered};
use basalt_layout::{Kind, Storage};

use self::control::{Block, Fixup, Test};
use self::operands::{Emitter, Operand};
use super::translation::{Form, Translation};
use super::word::{Op, Word};
use crate::profile::Profile;

type Result<T> = std::result::Result<T, FormatError>;

/// Frames have room above the operand stack, for a call's appendix and for `swap`.
pub(super) const SPARE_SLOTS: u32 = 1;

/// What there is to know about a method.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub code: Code<'a>,
    pub pool: &'a ConstantPool<'a>,
    pub is_synchronized: bool,
    /// The type to which results have to be cut down (JVMS 6.5.ireturn).
    pub result: Option<Storage>,
    pub profile: Option<&'a Profile>,
}

pub(super) fn translate(source: Source, form: Form) -> Result<Translation> {
    let Source { code, pool, profile, is_synchronized, result } = source;
    let mut instructions = Vec::with_capacity(code.bytes.len());
    for instruction in code.instructions() {
        instructions.push(instruction?);
    }
    let mut far_branches = false;
    loop {
        let mut translator = Translator {
            is_synchronized,
            result,
            code,
            instructions: &instructions,
            pool,
            profile,
            out: Emitter::new(code.max_locals, code.max_stack, instructions.len()),
            blocks: Vec::new(),
            fixups: Vec::new(),
            rest: &[],
            holds_locks: is_synchronized,
            far_branches,
        };
        translator.find_blocks(form == Form::Unfolded);
        translator.emit_blocks()?;
        if translator.resolve_jumps() {
            let entries = translator.entries();
            return Ok(Translation::new(&translator.out.words, &translator.out.origins, entries));
        }
        far_branches = true;
    }
}

struct Translator<'a> {
    is_synchronized: bool,
    result: Option<Storage>,
    code: Code<'a>,
    pool: &'a ConstantPool<'a>,
    profile: Option<&'a Profile>,
    out: Emitter,
    /// In order of their bytecode indices.
    blocks: Vec<Block>,
    fixups: Vec<Fixup>,
    instructions: &'a [(Bci, Instruction<'a>)],
    /// What remains of the current block, and so can be fused with the current instruction.
    rest: &'a [(Bci, Instruction<'a>)],
    holds_locks: bool,
    /// Whether some conditional branch is too far from its target for a 16-bit jump.
    far_branches: bool,
}

impl Translator<'_> {
    /// Emits a word with a result, which goes straight to a local if the next bytecode would only store it there.
    fn produce(&mut self, kind: Kind, word: Word) {
        match *self.rest {
            [(_, Instruction::Store(_, local)), ref rest @ ..] if !self.out.depends_on(local, kind) => {
                self.out.emit(word.with_a(local));
                self.rest = rest;
            }
            _ => {
                self.out.emit(word.with_a(self.out.top()));
                self.out.push_present(kind);
            }
        }
    }

    fn unary(&mut self, op: Op, from: Kind, to: Kind) {
        let operand = self.out.pop_slot(from);
        self.produce(to, Word::new(op, 0, operand, 0));
    }

    fn binary(&mut self, op: BinaryOp, kind: Kind) {
        let mut right = self.out.pop(if op.is_shift() { Kind::Int } else { kind });
        let mut left = self.out.pop(kind);
        if select::is_commutative(op) && left.small().is_some() {
            std::mem::swap(&mut left, &mut right);
        }
        let left = self.out.slot_of(left);
        match right.small().and_then(|number| select::binary_small(op, kind, number)) {
            Some((op, number)) => self.produce(kind, Word::new(op, 0, left, 0).with_c(number)),
            None => {
                let right = self.out.slot_of(right);
                self.produce(kind, Word::new(select::binary(op, kind), 0, left, right));
            }
        }
    }

    fn wide_constant(&mut self, kind: Kind, bits: u64) {
        if let Ok(value) = i32::try_from(bits as i64) {
            return self.out.push(Operand::Constant(value), kind);
        }
        self.produce(kind, Word::new(Op::WideConstant, 0, 0, 0));
        self.out.emit(Word::from_bits(bits));
    }

    fn pool_constant(&mut self, index: u16) -> Result<()> {
        match self.pool.get(index)? {
            Constant::Int(value) => self.out.push(Operand::Constant(value), Kind::Int),
            Constant::Float(value) => self.out.push(Operand::Constant(value.to_bits() as i32), Kind::Float),
            Constant::Long(value) => self.wide_constant(Kind::Long, value as u64),
            Constant::Double(value) => self.wide_constant(Kind::Double, value.to_bits()),
            _ => self.produce(self.pool.loadable_kind(index)?, Word::new(Op::Link, 0, 0, 0)),
        }
        Ok(())
    }

    fn field_kind(&self, index: u16) -> Result<Kind> {
        Ok(FieldType::parse(self.pool.descriptor(index)?)?.kind())
    }

    /// Emits an operation whose operands are the top `slots` of the stack, and whose result replaces them.
    fn in_place(&mut self, op: Op, slots: usize, result: Option<Kind>) {
        self.out.materialize_top(slots);
        self.out.discard(slots);
        self.out.emit(Word::new(op, self.out.top(), 0, 0));
        if let Some(kind) = result {
            self.out.push_present(kind);
        }
    }

    fn consume(&mut self, op: Op) {
        let object = self.out.pop_slot(Kind::Reference);
        self.out.emit(Word::new(op, object, 0, 0));
    }

    fn count_class(&mut self, slots_above: usize) {
        if let Some(profile) = self.profile {
            let object = self.out.peek_slot(slots_above);
            self.out.emit(Word::wide(Op::CountClass, object, profile.address(self.out.bci, 0)));
        }
    }

    fn invoke(&mut self, kind: InvokeKind, index: u16) -> Result<()> {
        let descriptor = MethodDescriptor::parse(self.pool.descriptor(index)?)?;
        if matches!(kind, InvokeKind::Virtual | InvokeKind::Interface) {
            self.count_class(descriptor.parameter_words());
        }
        let slots = descriptor.parameter_words() + usize::from(kind.has_receiver());
        self.in_place(Op::Link, slots, descriptor.result().map(FieldType::kind));
        Ok(())
    }

    fn leave(&mut self, result: Option<Kind>) {
        if let Some((op, c)) = self.result.and_then(select::narrow) {
            let value = self.out.pop_slot(Kind::Int);
            self.out.emit(Word::new(op, self.out.top(), value, 0).with_c(c));
            self.out.push_present(Kind::Int);
        }
        if self.holds_locks {
            self.out.emit(Word::new(Op::UnlockFrame, 0, 0, 0));
        }
        let value = result.map(|kind| self.out.pop_slot(kind));
        self.out.emit(value.map_or(Word::new(Op::Return, 0, 0, 0), |value| Word::new(Op::ReturnValue, value, 0, 0)));
    }

    fn compare(&mut self, kind: Kind, unordered: Unordered) {
        let (right, left) = (self.out.pop(kind), self.out.pop(kind));
        if let [(bci, Instruction::If(condition, target)), ref rest @ ..] = *self.rest {
            (self.out.bci, self.rest) = (bci, rest);
            return self.branch(Test { kind, unordered, left, right }, condition, target);
        }
        let (left, right) = (self.out.slot_of(left), self.out.slot_of(right));
        self.produce(Kind::Int, Word::new(select::compare(kind, unordered), 0, left, right));
    }

    fn instruction(&mut self, instruction: &Instruction) -> Result<()> {
        match *instruction {
            Instruction::Nop => {}
            Instruction::Null => self.out.push(Operand::Constant(0), Kind::Reference),
            Instruction::Int(value) => self.out.push(Operand::Constant(value), Kind::Int),
            Instruction::Float(value) => self.out.push(Operand::Constant(value.to_bits() as i32), Kind::Float),
            Instruction::Long(value) => self.wide_constant(Kind::Long, value as u64),
            Instruction::Double(value) => self.wide_constant(Kind::Double, value.to_bits()),
            Instruction::Constant(index) | Instruction::WideConstant(index) => self.pool_constant(index)?,
            Instruction::Load(kind, local) => self.out.push(Operand::Slot(local), kind),
            Instruction::Store(kind, local) => {
                let value = self.out.pop(kind);
                self.out.prepare_store(local, kind);
                self.out.copy(local, value.operand);
            }
            Instruction::Increment(local, step) => {
                self.out.prepare_store(local, Kind::Int);
                self.increment(local, step);
            }
            Instruction::ArrayLoad(element) => {
                let (index, array) = (self.out.pop_slot(Kind::Int), self.out.pop_slot(Kind::Reference));
                self.produce(element.kind(), Word::new(select::array_load(element), 0, array, index));
            }
            Instruction::ArrayStore(element) => {
                if element == Storage::Reference {
                    self.count_class(0);
                }
                let value = self.out.pop_slot(element.kind());
                let (index, array) = (self.out.pop_slot(Kind::Int), self.out.pop_slot(Kind::Reference));
                self.out.emit(Word::new(select::array_store(element), value, array, index));
            }
            Instruction::ArrayLength => self.unary(Op::ArrayLength, Kind::Reference, Kind::Int),
            Instruction::Stack(op) => self.out.shuffle(op),
            Instruction::Binary(op, kind) => self.binary(op, kind),
            Instruction::Negate(kind) => self.unary(select::negate(kind), kind, kind),
            Instruction::Convert(Kind::Long, Kind::Int) => {
                // The low half of a slot that holds a `long` is already the `int`.
                let value = self.out.pop(Kind::Long);
                self.out.push(value.operand, Kind::Int);
            }
            Instruction::Convert(from, to) => self.unary(select::convert(from, to), from, to),
            Instruction::Narrow(storage) => {
                if let Some((op, _)) = select::narrow(storage) {
                    self.unary(op, Kind::Int, Kind::Int);
                }
            }
            Instruction::Compare(kind, unordered) => self.compare(kind, unordered),
            Instruction::If(condition, target) | Instruction::IfNull(condition, target) => {
                let test = Test::with_zero(self.out.pop(Kind::Int));
                self.branch(test, condition, target);
            }
            Instruction::IfCompare(condition, _, target) => {
                let (right, left) = (self.out.pop(Kind::Int), self.out.pop(Kind::Int));
                self.branch(Test::of_words(left, right), condition, target);
            }
            Instruction::Goto(target) => self.goto(target),
            Instruction::Jsr(_) | Instruction::Ret(_) => {
                return Err(FormatError::Bytecode {
                    bci: self.out.bci,
                    why: "A subroutine in a class that cannot have any",
                });
            }
            Instruction::Switch(switch) => self.switch(switch),
            Instruction::Return(result) => self.leave(result),
            Instruction::GetStatic(index) => self.produce(self.field_kind(index)?, Word::new(Op::Link, 0, 0, 0)),
            Instruction::PutStatic(index) => {
                let value = self.out.pop_slot(self.field_kind(index)?);
                self.out.emit(Word::new(Op::Link, value, 0, 0));
            }
            Instruction::GetField(index) => self.unary(Op::Link, Kind::Reference, self.field_kind(index)?),
            Instruction::PutField(index) => {
                let (value, object) = (self.out.pop_slot(self.field_kind(index)?), self.out.pop_slot(Kind::Reference));
                self.out.emit(Word::new(Op::Link, value, object, 0));
            }
            Instruction::Invoke(kind, index) => self.invoke(kind, index)?,
            Instruction::New(_) => self.produce(Kind::Reference, Word::new(Op::Link, 0, 0, 0)),
            Instruction::NewArray(_) | Instruction::NewReferenceArray(_) => {
                self.in_place(Op::Link, 1, Some(Kind::Reference));
            }
            Instruction::NewMultiArray(_, dimensions) => {
                self.in_place(Op::NewMultiArray, dimensions.into(), Some(Kind::Reference));
            }
            Instruction::CheckCast(_) => {
                self.count_class(0);
                let object = self.out.peek_slot(0);
                self.out.emit(Word::new(Op::Link, object, 0, 0));
            }
            Instruction::InstanceOf(_) => {
                self.count_class(0);
                self.in_place(Op::Link, 1, Some(Kind::Int));
            }
            Instruction::Throw => self.consume(Op::Throw),
            Instruction::MonitorEnter => self.consume(Op::MonitorEnter),
            Instruction::MonitorExit => self.consume(Op::MonitorExit),
        }
        Ok(())
    }
}
