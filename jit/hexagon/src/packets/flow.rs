//! The control flow of a routine, and which registers are live where.

use crate::machine::{Block, Label, Routine, Target, Terminator};
use basalt_isa::Registers;
use basalt_layout::call::{FRAME_POINTER, STACK_POINTER, THREAD_REGISTER};
use smallvec::{SmallVec, smallvec};

/// Signal handlers and the runtime read these at any time.
pub const ALWAYS_LIVE: Registers = Registers::generals(1 << STACK_POINTER | 1 << FRAME_POINTER | 1 << THREAD_REGISTER);

impl Block {
    /// Landing pads included.
    pub(super) fn successors(&self) -> SmallVec<[Label; 4]> {
        let mut all = match self.terminator {
            Terminator::Jump(next) => smallvec![next],
            Terminator::Branch { taken, not_taken, .. } => smallvec![taken, not_taken],
            Terminator::Table(ref targets) => SmallVec::from_slice(targets),
            Terminator::EndLoop { start, exit, .. } => smallvec![start, exit],
            Terminator::Leave => SmallVec::new(),
        };
        all.extend(self.ops.iter().filter_map(|op| op.landing));
        all
    }
}

impl Routine {
    /// Each jump table, under the label that [`Target::TableOf`] names it by.
    pub(super) fn tables(&self) -> Vec<(Label, Vec<Label>)> {
        let table = |(index, block): (usize, &Block)| match &block.terminator {
            Terminator::Table(targets) => Some((Label(index as u32), targets.clone())),
            _ => None,
        };
        self.blocks.iter().enumerate().filter_map(table).collect()
    }
}

pub struct Flow {
    /// The reachable blocks, in reverse postorder.
    pub order: Vec<Label>,
    /// Each block's place in `order`.
    pub rank: Vec<u32>,
    pub predecessors: Vec<u32>,
    /// Entered by its address or by a back edge, so that no code can be put on the way in.
    pub pinned: Vec<bool>,
    /// The entry, and the starts of hardware loops.
    pub addressed: Vec<bool>,
}

impl Flow {
    pub fn of(routine: &Routine) -> Flow {
        let count = routine.blocks.len();
        let (mut order, mut predecessors, mut pinned) = (Vec::new(), vec![0; count], vec![false; count]);
        let mut open = vec![false; count];
        let mut stack = vec![(Label(0), routine.blocks[0].successors())];
        (predecessors[0], pinned[0], open[0]) = (1, true, true);
        while let Some((label, successors)) = stack.last_mut() {
            let Some(next) = successors.pop() else {
                open[label.index()] = false;
                order.push(*label);
                stack.pop();
                continue;
            };
            predecessors[next.index()] += 1;
            pinned[next.index()] |= open[next.index()];
            if predecessors[next.index()] == 1 {
                open[next.index()] = true;
                stack.push((next, routine.blocks[next.index()].successors()));
            }
        }
        order.reverse();
        let (mut rank, mut addressed) = (vec![u32::MAX; count], vec![false; count]);
        addressed[0] = true;
        for (position, label) in order.iter().enumerate() {
            rank[label.index()] = position as u32;
            let block = &routine.blocks[label.index()];
            for op in &block.ops {
                if let (Target::Block(target), _) | (_, Some(target)) = (op.target, op.landing) {
                    pinned[target.index()] = true;
                    addressed[target.index()] |= op.landing.is_none();
                }
            }
            if let Terminator::Table(targets) = &block.terminator {
                targets.iter().for_each(|target| pinned[target.index()] = true);
            }
        }
        Flow { order, rank, predecessors, pinned, addressed }
    }

    /// Whether the block is entered along one ordinary edge and no other way.
    pub fn has_one_entrance(&self, label: Label) -> bool {
        self.predecessors[label.index()] == 1 && !self.pinned[label.index()]
    }
}

/// The registers that each block needs. The answers stay true through every later change to the routine.
pub fn live_on_entry(routine: &Routine, flow: &Flow) -> Vec<Registers> {
    let summarize = |label: &Label| {
        let block = &routine.blocks[label.index()];
        let (mut read, mut killed) = (ALWAYS_LIVE, Registers::NONE);
        // A landing pad may need what the operations after its call overwrite, so those kill nothing.
        let first_call = block.ops.iter().position(|op| op.landing.is_some()).unwrap_or(usize::MAX);
        for (index, op) in block.ops.iter().enumerate() {
            read |= (op.instruction.reads() | op.reads) - killed;
            if op.instruction.condition.is_none() && index <= first_call {
                killed |= op.instruction.writes() | op.clobbers;
            }
        }
        if let Terminator::Branch { condition, .. } = block.terminator {
            read |= Registers::predicate(condition.predicate) - killed;
        }
        if let Terminator::EndLoop { depth, .. } = block.terminator {
            read |= Registers::of_loop(depth) - killed;
        }
        (*label, read, killed, block.successors())
    };
    let summaries: Vec<_> = flow.order.iter().rev().map(summarize).collect();
    let mut live = vec![Registers::NONE; routine.blocks.len()];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (label, read, killed, successors) in &summaries {
            let after = successors.iter().fold(Registers::NONE, |all, next| all | live[next.index()]);
            let before = *read | (after - *killed);
            changed |= std::mem::replace(&mut live[label.index()], before) != before;
        }
    }
    live
}
