//! Removes the blocks that only jump, and empties those that would make a hardware loop jump.

use super::flow::Flow;
use crate::machine::{Block, Label, Op, Routine, Target, Terminator};
use basalt_isa::Registers;

/// Longer chains of empty blocks are followed no further, which also ends a cycle of them.
const MAX_HOPS: usize = 8;

pub fn thread_jumps(routine: &mut Routine) {
    let follow = |mut label: Label| {
        for _ in 0..MAX_HOPS {
            match &routine.blocks[label.index()] {
                Block { ops, terminator: Terminator::Jump(next), .. } if ops.is_empty() => label = *next,
                _ => break,
            }
        }
        label
    };
    let ends: Vec<Label> = (0..routine.blocks.len() as u32).map(Label).map(follow).collect();
    for block in &mut routine.blocks {
        for op in &mut block.ops {
            if let Target::Block(start) = &mut op.target {
                *start = ends[start.index()];
            }
        }
        match &mut block.terminator {
            Terminator::Jump(next) => *next = ends[next.index()],
            Terminator::EndLoop { start, exit, .. } => (*start, *exit) = (ends[start.index()], ends[exit.index()]),
            Terminator::Branch { taken, not_taken, .. } => {
                (*taken, *not_taken) = (ends[taken.index()], ends[not_taken.index()]);
                if taken == not_taken {
                    block.terminator = Terminator::Jump(*taken);
                }
            }
            Terminator::Table(_) | Terminator::Leave => {}
        }
    }
}

/// Moves the operations on a hardware loop's back edge into its latch, where the exit does not mind them. Says
/// whether there were any.
pub fn empty_back_edges(routine: &mut Routine, flow: &Flow, live: &[Registers]) -> bool {
    let mut changed = false;
    for latch in &flow.order {
        let Terminator::EndLoop { start, exit, .. } = routine.blocks[latch.index()].terminator else { continue };
        let is_harmless = |op: &Op| op.is_speculable() && !op.instruction.writes().meets(live[exit.index()]);
        let edge = &mut routine.blocks[start.index()];
        if flow.predecessors[start.index()] == 1 && edge.ops.iter().all(is_harmless) {
            let ops = std::mem::take(&mut edge.ops);
            routine.blocks[latch.index()].ops.extend(ops);
            changed = true;
        }
    }
    changed
}
