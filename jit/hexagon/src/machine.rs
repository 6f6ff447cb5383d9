//! Code over physical registers, before it is put into packets.
//!
//! The operations of a block take effect one after another. Nothing is live but what some operation reads, so calls
//! and returns list their implied operands. No operation moves across a call, which keeps the maps of sites true.

use basalt_isa::{Condition, Instruction, Registers};
use basalt_jit_interface::Symbol;
use basalt_lir::Access;

/// An index into [`Routine::blocks`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Label(pub u32);

impl Label {
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// An address for an operation's extendable immediate. The immediate's own value is added to it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    None,
    Symbol(Symbol),
    /// Only for an immediate that is relative to the packet, such as the start of a loop.
    Block(Label),
    /// The addresses of the successors of this block, which ends in [`Terminator::Table`], a word each.
    TableOf(Label),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Op {
    /// Uses no `.new` operand, and jumps only to leave the routine or to end a [`Terminator::Table`] block.
    pub instruction: Instruction,
    /// An access that is left as [`Access::None`] counts as ordered.
    pub access: Access,
    pub target: Target,
    /// What a call or a return reads beyond its operands: arguments, results and every register its site mentions.
    pub reads: Registers,
    /// What a call changes: its results and what it destroys.
    pub clobbers: Registers,
    /// Names a call whose return address is wanted.
    pub site: Option<u32>,
    /// Where a call continues if it throws.
    pub landing: Option<Label>,
}

impl From<Instruction> for Op {
    fn from(instruction: Instruction) -> Op {
        let (reads, clobbers) = (Registers::NONE, Registers::NONE);
        Op { instruction, access: Access::None, target: Target::None, reads, clobbers, site: None, landing: None }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Terminator {
    Jump(Label),
    /// `probability` is that of `taken`.
    Branch {
        condition: Condition,
        taken: Label,
        not_taken: Label,
        probability: f32,
    },
    /// The last operation jumps through a register to one of these.
    Table(Vec<Label>),
    /// Ends hardware loop 0 or 1. The operation that sets the loop up has `start` as its target.
    EndLoop {
        depth: usize,
        start: Label,
        exit: Label,
    },
    /// The last operation returns, jumps out of the routine, or is a call that does not return.
    Leave,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub ops: Vec<Op>,
    pub terminator: Terminator,
    /// Expected executions for each entry of the routine.
    pub frequency: f32,
}

/// Entered at its first block. Blocks that it does not reach are dropped.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Routine {
    pub blocks: Vec<Block>,
}
