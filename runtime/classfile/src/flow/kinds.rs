//! The kind of value in each local and stack slot, by forward data flow.
//!
//! A slot has a kind only if it has that kind on every path, so a slot said to hold a reference always does.

use basalt_layout::Kind;
use smallvec::SmallVec;

use super::{Block, Blocks, StackEffect, stack_effect};
use crate::{Bci, Code, ConstantPool, FormatError, Instruction, MethodDescriptor, Result};

/// One entry per word. `None` marks an unusable local, and the second word of a `long` or `double`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    pub locals: SmallVec<[Option<Kind>; 16]>,
    /// The top of the stack is last.
    pub stack: SmallVec<[Option<Kind>; 16]>,
}

impl Frame {
    fn on_entry(code: &Code, descriptor: &MethodDescriptor, is_static: bool) -> Option<Self> {
        let mut frame = Frame { locals: SmallVec::from_elem(None, code.max_locals.into()), stack: SmallVec::new() };
        let receiver = (!is_static).then_some(Kind::Reference);
        let mut slot = 0;
        for kind in receiver.into_iter().chain(descriptor.parameters().map(|parameter| parameter.kind())) {
            frame.store(kind, slot)?;
            slot += kind.words();
        }
        Some(frame)
    }

    fn store(&mut self, kind: Kind, slot: usize) -> Option<()> {
        self.locals.get_mut(slot..slot + kind.words())?.fill(None);
        self.locals[slot] = Some(kind);
        if let Some(before @ Some(Kind::Long | Kind::Double)) = self.locals[..slot].last_mut() {
            *before = None;
        }
        Some(())
    }

    /// Moves past the instruction at `bci`.
    pub fn step(&mut self, instruction: &Instruction, bci: Bci, pool: &ConstantPool) -> Result<()> {
        let invalid = |why| FormatError::Bytecode { bci, why };
        let depth_without = |popped| self.stack.len().checked_sub(popped).ok_or(invalid("Operand stack underflow"));
        match stack_effect(instruction, pool)? {
            StackEffect::Replace { popped, pushed } => {
                self.stack.truncate(depth_without(popped)?);
                if let Some(kind) = pushed {
                    self.stack.extend_from_slice(&[pushed, None][..kind.words()]);
                }
            }
            StackEffect::Shuffle(op) => {
                let (popped, pushed) = op.shuffle();
                let base = depth_without(popped)?;
                let taken: SmallVec<[_; 4]> = self.stack.drain(base..).collect();
                self.stack.extend(pushed.iter().map(|&position| taken[position]));
            }
        }
        match *instruction {
            Instruction::Store(kind, slot) => self.store(kind, slot.into()).ok_or(invalid("Illegal local variable")),
            _ => Ok(()),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Kinds {
    entries: Vec<Option<Frame>>,
}

impl Kinds {
    pub fn new(
        code: &Code,
        pool: &ConstantPool,
        blocks: &Blocks,
        descriptor: &MethodDescriptor,
        is_static: bool,
    ) -> Result<Self> {
        let mut solver = Solver { entries: vec![None; blocks.count()], pending: vec![false; blocks.count()], blocks };
        let entry = Frame::on_entry(code, descriptor, is_static)
            .ok_or(FormatError::Bytecode { bci: 0, why: "Arguments can't fit into locals" })?;
        solver.merge(Block::ENTRY, &entry.locals, &[])?;
        while solver.pending.contains(&true) {
            for &block in blocks.reverse_postorder() {
                if std::mem::take(&mut solver.pending[block.index()]) {
                    solver.run(block, code, pool)?;
                }
            }
        }
        Ok(Kinds { entries: solver.entries })
    }

    /// The frame at the start of a reachable block.
    pub fn at_entry(&self, block: Block) -> Option<&Frame> {
        self.entries[block.index()].as_ref()
    }

    /// The frame just before the instruction at `bci` runs.
    pub fn before(&self, code: &Code, pool: &ConstantPool, blocks: &Blocks, bci: Bci) -> Result<Frame> {
        let block = blocks.containing(bci);
        let mut frame = self.at_entry(block).ok_or(FormatError::Bytecode { bci, why: "Unreachable code" })?.clone();
        let mut position = blocks.range(block).start;
        while position < bci {
            let (instruction, next) = code.decode(position)?;
            frame.step(&instruction, position, pool)?;
            position = next;
        }
        Ok(frame)
    }
}

struct Solver<'a> {
    blocks: &'a Blocks,
    entries: Vec<Option<Frame>>,
    pending: Vec<bool>,
}

impl Solver<'_> {
    fn run(&mut self, block: Block, code: &Code, pool: &ConstantPool) -> Result<()> {
        let Some(mut frame) = self.entries[block.index()].clone() else { return Ok(()) };
        let range = self.blocks.range(block);
        let (mut bci, mut locals_changed) = (range.start, true);
        while bci < range.end {
            if locals_changed {
                for catch in self.blocks.handlers(block) {
                    self.merge(catch.target, &frame.locals, &[Some(Kind::Reference)])?;
                }
            }
            let (instruction, next) = code.decode(bci)?;
            frame.step(&instruction, bci, pool)?;
            if frame.stack.len() > code.max_stack.into() {
                return Err(FormatError::Bytecode { bci, why: "Operand stack overflow" });
            }
            (bci, locals_changed) = (next, matches!(instruction, Instruction::Store(..)));
        }
        self.blocks.successors(block).iter().try_for_each(|&next| self.merge(next, &frame.locals, &frame.stack))
    }

    fn merge(&mut self, block: Block, locals: &[Option<Kind>], stack: &[Option<Kind>]) -> Result<()> {
        let pending = &mut self.pending[block.index()];
        let entry = self.entries[block.index()].get_or_insert_with(|| {
            *pending = true;
            Frame { locals: SmallVec::from_slice(locals), stack: SmallVec::from_slice(stack) }
        });
        if entry.stack.len() != stack.len() {
            let bci = self.blocks.range(block).start;
            return Err(FormatError::Bytecode { bci, why: "Inconsistent stack height" });
        }
        for (known, arriving) in entry.locals.iter_mut().zip(locals).chain(entry.stack.iter_mut().zip(stack)) {
            if known.is_some() && known != arriving {
                (*known, *pending) = (None, true);
            }
        }
        Ok(())
    }
}
