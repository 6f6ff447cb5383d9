//! If-conversion: short arms of a branch become predicated operations.

use super::flow::Flow;
use crate::machine::{Block, Label, Op, Routine, Terminator};
use basalt_isa::{Condition, Registers};

/// Says whether it converted any, in which case `flow` is out of date.
pub fn convert_branches(routine: &mut Routine, flow: &mut Flow, live: &[Registers]) -> bool {
    let mut changed = false;
    for position in (0..flow.order.len()).rev() {
        let label = flow.order[position];
        let Some((ops, join)) = convert(routine, flow, live, &routine.blocks[label.index()]) else { continue };
        flow.predecessors[join.index()] -= 1;
        let block = &mut routine.blocks[label.index()];
        block.ops.extend(ops);
        block.terminator = Terminator::Jump(join);
        changed = true;
    }
    changed
}

/// The operations that replace the block's branch and its arms, and where the arms meet.
fn convert(routine: &Routine, flow: &Flow, live: &[Registers], block: &Block) -> Option<(Vec<Op>, Label)> {
    let Terminator::Branch { condition, taken, not_taken, probability } = block.terminator else { return None };
    let arm = |label: Label| match &routine.blocks[label.index()] {
        Block { ops, terminator: Terminator::Jump(next), .. } if flow.has_one_entrance(label) => (&ops[..], *next),
        _ => (&[][..], label),
    };
    let (mut first, mut second) = (arm(taken), arm(not_taken));
    if first.1 == not_taken {
        second = (&[], not_taken);
    } else if second.1 == taken {
        first = (&[], taken);
    }
    let wasted = first.0.len() as f32 * (1.0 - probability) + second.0.len() as f32 * probability;
    let unpredictability = probability.min(1.0 - probability);
    // The branch takes a slot or two, and its rarer arm costs about two packets more than a predicated one.
    if first.1 != second.1 || wasted > 1.5 + 8.0 * unpredictability {
        return None;
    }
    let mut ops = Vec::with_capacity(first.0.len() + second.0.len());
    for op in first.0 {
        ops.push(predicated(op, condition, live[not_taken.index()])?);
    }
    for op in second.0 {
        ops.push(predicated(op, !condition, live[first.1.index()])?);
    }
    Some((ops, first.1))
}

/// The operation made harmless where the condition fails, on which path `needed` is live.
fn predicated(op: &Op, condition: Condition, needed: Registers) -> Option<Op> {
    let writes = op.instruction.writes();
    if op.instruction.class().branches() || writes.meets(Registers::predicate(condition.predicate)) {
        return None;
    }
    // A load's address may come from an operation that is now predicated.
    if op.is_speculable() && !writes.meets(needed) && !op.instruction.class().loads() {
        return Some(*op);
    }
    op.predicated(condition)
}
