//! The operand stack at translation time, and the words emitted so far.
//!
//! Loading a local or a constant emits nothing: the stack only notes where the value can be found. Such a value is
//! *absent* from its own slot until something needs it there, and each word records which slots were absent, so that
//! the collector can pass over them.

use basalt_classfile::{Bci, StackOp};
use basalt_layout::Kind;

use super::super::translation::Origin;
use super::super::word::{Op, Word};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operand {
    /// In a local, in its own slot, or in one deeper in the stack.
    Slot(u16),
    /// Sign-extended, if it is a `long`.
    Constant(i32),
    /// The second slot of a `long` or `double`, which holds nothing.
    Filler,
}

/// An operand that has been popped, with the slot that it would have had.
#[derive(Clone, Copy)]
pub(super) struct Popped {
    pub operand: Operand,
    pub home: u16,
}

impl Popped {
    /// The value, if it is a constant that fits in a field of a word.
    pub fn small(self) -> Option<i16> {
        if let Operand::Constant(value) = self.operand { value.try_into().ok() } else { None }
    }
}

pub(super) struct Emitter {
    pub words: Vec<Word>,
    pub origins: Vec<Origin>,
    /// The bytecode that is being translated.
    pub bci: Bci,
    stack: Vec<Operand>,
    base: u16,
    /// Popping leaves these bits alone, so they describe the stack as the current bytecode found it.
    absent: u16,
}

impl Emitter {
    pub fn new(max_locals: u16, max_stack: u16, instructions: usize) -> Emitter {
        let expected_words = instructions + 2;
        Emitter {
            words: Vec::with_capacity(expected_words),
            origins: Vec::with_capacity(expected_words),
            bci: 0,
            stack: Vec::with_capacity(usize::from(max_stack) + 1),
            base: max_locals,
            absent: 0,
        }
    }

    #[inline]
    pub fn emit(&mut self, word: Word) {
        self.words.push(word);
        self.origins.push(Origin { bci: self.bci as u16, absent: self.absent });
    }

    #[inline]
    pub fn depth(&self) -> u16 {
        self.stack.len() as u16
    }

    /// The slot that the next push gets.
    #[inline]
    pub fn top(&self) -> u16 {
        self.base + self.depth()
    }

    /// Starts a block, where every operand is in its own slot.
    pub fn reset(&mut self, depth: u16) {
        self.stack.clear();
        self.stack.extend((self.base..self.base + depth).map(Operand::Slot));
        self.absent = 0;
    }

    pub fn push(&mut self, operand: Operand, kind: Kind) {
        self.push_slot(operand);
        if kind.words() == 2 {
            self.push_slot(Operand::Filler);
        }
    }

    /// Pushes a value that is already in its own slot.
    pub fn push_present(&mut self, kind: Kind) {
        self.push(Operand::Slot(self.top()), kind);
    }

    #[inline]
    fn push_slot(&mut self, operand: Operand) {
        let position = self.stack.len();
        self.stack.push(operand);
        self.set(position, operand);
    }

    #[inline]
    fn set(&mut self, position: usize, operand: Operand) {
        self.stack[position] = operand;
        match 1u16.checked_shl(position as u32) {
            Some(bit) if operand == self.own_slot(position) => self.absent &= !bit,
            Some(bit) => self.absent |= bit,
            None => self.materialize(position),
        }
    }

    #[inline]
    fn own_slot(&self, position: usize) -> Operand {
        Operand::Slot(self.base + position as u16)
    }

    #[inline]
    pub fn pop(&mut self, kind: Kind) -> Popped {
        let position = self.stack.len() - kind.words();
        let operand = self.stack[position];
        self.stack.truncate(position);
        Popped { operand, home: self.top() }
    }

    pub fn discard(&mut self, slots: usize) {
        self.stack.truncate(self.stack.len() - slots);
    }

    /// A slot that holds a popped operand.
    #[inline]
    pub fn slot_of(&mut self, popped: Popped) -> u16 {
        if let Operand::Slot(slot) = popped.operand {
            return slot;
        }
        self.copy(popped.home, popped.operand);
        popped.home
    }

    pub fn pop_slot(&mut self, kind: Kind) -> u16 {
        let popped = self.pop(kind);
        self.slot_of(popped)
    }

    /// A slot that holds the operand with `above` slots on top of it.
    pub fn peek_slot(&mut self, above: usize) -> u16 {
        let position = self.stack.len() - 1 - above;
        self.slot_of(Popped { operand: self.stack[position], home: self.base + position as u16 })
    }

    pub fn copy(&mut self, target: u16, source: Operand) {
        match source {
            Operand::Slot(slot) if slot != target => self.emit(Word::new(Op::Move, target, slot, 0)),
            Operand::Constant(value) => self.emit(Word::wide(Op::Constant, target, value as u32)),
            Operand::Slot(_) | Operand::Filler => {}
        }
    }

    fn materialize(&mut self, position: usize) {
        if self.stack[position] != Operand::Filler && self.stack[position] != self.own_slot(position) {
            self.copy(self.base + position as u16, self.stack[position]);
            self.set(position, self.own_slot(position));
        }
    }

    /// Puts the top `slots` operands into their own slots.
    pub fn materialize_top(&mut self, slots: usize) {
        for position in self.stack.len() - slots..self.stack.len() {
            let home = self.base + position as u16;
            match self.stack[position..] {
                [Operand::Slot(first), Operand::Slot(second), ..] if first < self.base && second < self.base => {
                    self.emit(Word::new(Op::MoveTwo, home, first, second));
                    self.set(position, Operand::Slot(home));
                    self.set(position + 1, Operand::Slot(home + 1));
                }
                _ => self.materialize(position),
            }
        }
    }

    pub fn materialize_all(&mut self) {
        self.materialize_top(self.stack.len());
    }

    /// Whether an operand would be lost by storing a value of `kind` in `local`.
    pub fn depends_on(&self, local: u16, kind: Kind) -> bool {
        self.stack.iter().any(|&operand| is_overwritten(operand, local, kind))
    }

    pub fn prepare_store(&mut self, local: u16, kind: Kind) {
        for position in 0..self.stack.len() {
            if is_overwritten(self.stack[position], local, kind) {
                self.materialize(position);
            }
        }
    }

    pub fn shuffle(&mut self, op: StackOp) {
        let (popped, pushed) = op.shuffle();
        match op {
            StackOp::Pop | StackOp::Pop2 => self.discard(popped),
            StackOp::Dup | StackOp::Dup2 => {
                (0..popped).for_each(|_| self.push_slot(self.stack[self.stack.len() - popped]))
            }
            StackOp::Swap => {
                self.insert_copies(2, 1);
                self.discard(1);
            }
            StackOp::DupX1 | StackOp::DupX2 | StackOp::Dup2X1 | StackOp::Dup2X2 => {
                self.insert_copies(popped, pushed.len() - popped);
            }
        }
    }

    /// Lifts the top `lifted` slots by `copies`, and fills the gap with copies of the topmost.
    fn insert_copies(&mut self, lifted: usize, copies: usize) {
        let (end, start) = (self.stack.len(), self.stack.len() - lifted);
        for position in start..end {
            if matches!(self.stack[position], Operand::Slot(slot) if slot >= self.base + start as u16) {
                self.materialize(position);
            }
        }
        self.stack.resize(end + copies, Operand::Filler);
        let lifts = (start..end).rev().map(|from| (from, from + copies));
        for (from, to) in lifts.chain((0..copies).map(|index| (end + index, start + index))) {
            let was_present = self.stack[from] == self.own_slot(from);
            self.set(to, self.stack[from]);
            if was_present {
                self.materialize(to);
            }
        }
    }
}

fn is_overwritten(operand: Operand, local: u16, kind: Kind) -> bool {
    matches!(operand, Operand::Slot(slot) if usize::from(slot.wrapping_sub(local)) < kind.words())
}
