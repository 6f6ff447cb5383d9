//! Schedules the runs of instructions that lie between the calls and other fixed points of warm blocks.

use super::addresses::operation;
use super::edges::is_guard;
use super::values::Surroundings;
use super::{list, sums};
use crate::operation::{Function, Instruction};
use basalt_isa::Class as Unit;
use basalt_lir::{Access, Block, Constraint, Flow, Liveness, MAX_TABLE_BITS, Op, Variable, VariableSet, empty_set};

/// Shorter runs are left to the scheduling after allocation, which sees all of them at once.
const SHORTEST_RUN: usize = 10;
/// A run this long gains more from its registers than it costs to spill for them.
const LONG_RUN: usize = 40;
/// Longer runs are cut, which bounds the cost of comparing their accesses.
pub const LONGEST_RUN: usize = 256;
/// A block is worth scheduling if it runs this often, both for each entry and compared with the hottest block.
const WARM: [f32; 2] = [0.3, 0.002];

/// Whether other instructions may move across it.
pub fn is_movable(instruction: &Instruction) -> bool {
    let is_plain = |it: &basalt_lir::Operand| !matches!(it.constraint, Constraint::Fixed(_));
    let unit = operation(instruction).map(|it| it.opcode.class());
    let is_described = |unit: Unit| unit.accesses_memory() == (instruction.access != Access::None);
    instruction.clobbers.is_none()
        && (instruction.site.is_none() || is_guard(instruction))
        && instruction.access != Access::Ordered
        && !matches!(instruction.op, Op::Receive | Op::Keep)
        && instruction.defs.iter().all(|it| it.is_variable() && is_plain(it))
        && instruction.uses.iter().all(|it| is_plain(it) || !it.is_variable())
        && unit.is_none_or(|it| is_described(it) && !it.branches() && !matches!(it, Unit::Control | Unit::Solo))
}

/// Each parameter of a block that loops to itself, with its next value.
pub fn carried_by(function: &Function, block: Block) -> Vec<(Variable, Variable)> {
    let back = function[block].successors.iter().filter(|edge| edge.target == block);
    back.flat_map(|edge| function[block].parameters.iter().copied().zip(edge.arguments.iter().copied())).collect()
}

fn worthwhile_blocks(function: &Function, flow: &Flow) -> Vec<Block> {
    let hottest = flow.order.iter().map(|&it| function[it].frequency).fold(0.0, f32::max);
    let is_worthwhile = |&block: &Block| {
        let body = &function[block];
        let is_loop = body.successors.iter().any(|edge| edge.target == block);
        body.frequency >= WARM[0].max(WARM[1] * hottest) && (is_loop || body.instructions.len() > SHORTEST_RUN)
    };
    flow.order.iter().copied().filter(is_worthwhile).collect()
}

pub fn regroup_blocks(function: &mut Function) {
    let flow = Flow::new(function);
    let mut uses = vec![0u32; function.variable_count()];
    let mut chosen = worthwhile_blocks(function, &flow);
    let adds = |block: Block| function[block].instructions.iter().filter(|it| sums::is_associative(it)).count();
    chosen.retain(|&block| adds(block) >= 2);
    for &block in flow.order.iter().filter(|_| !chosen.is_empty()) {
        function.uses_in(block).for_each(|it| uses[it.index()] += 1);
    }
    for block in chosen {
        let (carried, all) = (carried_by(function, block), std::mem::take(&mut function[block].instructions));
        for run in all.chunk_by(|first, second| is_movable(first) && is_movable(second)) {
            let regrouped = sums::regroup(function, run.to_vec(), &carried, &|it| uses[it.index()] > 1);
            function[block].instructions.extend(regrouped);
        }
    }
}

pub fn schedule_blocks(function: &mut Function) {
    let flow = Flow::new(function);
    let chosen = worthwhile_blocks(function, &flow);
    if chosen.is_empty() || function.blocks.len() as u64 * function.variable_count() as u64 > MAX_TABLE_BITS {
        return;
    }
    let (liveness, variable_count) = (Liveness::new(function, &flow), function.variable_count());
    let mut live = empty_set(variable_count);
    for block in chosen {
        liveness.at_exit(function, block, &mut live);
        schedule_block(function, block, &mut live);
    }
}

/// `live` starts as what is needed after the block, and knows no variable that scheduling has added.
fn schedule_block(function: &mut Function, block: Block, live: &mut [u64]) {
    let carried = carried_by(function, block);
    let mut rest = std::mem::take(&mut function[block].instructions);
    let ends_loop = rest.last().is_some_and(|it| matches!(it.op, Op::EndLoop { .. }));
    let (mut pieces, mut movable) = (Vec::new(), 0);
    while !rest.is_empty() {
        let piece = rest.split_off(rest.len() - movable.max(1));
        let is_loop = !carried.is_empty() && rest.is_empty() && pieces.len() == 1;
        let escaping = live.to_vec();
        let mut unmentioned = live.to_vec();
        for instruction in piece.iter().rev() {
            instruction.defined_variables().for_each(|it| _ = (live.discard(it), unmentioned.discard(it)));
            function.cold_uses(instruction).iter().for_each(|&it| _ = live.add(it));
            instruction.used_variables().for_each(|it| _ = (live.add(it), unmentioned.discard(it)));
        }
        if movable >= if is_loop { 2 } else { SHORTEST_RUN } {
            // The allocator clears what a loop does not use out of its way.
            let mut bystanders = [0; 4];
            for class in unmentioned.variables().filter(|_| !is_loop).map(|it| function.class(it)) {
                bystanders[class.bank() as usize] += i32::from(class.units());
            }
            // Many of them are only in states or in slots, or will be for other reasons.
            let bystanders = bystanders.map(|count| count.min(if movable > LONG_RUN { 2 } else { 8 }));
            let carried = if is_loop { &carried[..] } else { &[] };
            let escapes = &|it| escaping.has(it);
            let surroundings = Surroundings { carried, escapes, bystanders, ends_loop: ends_loop && pieces.len() == 1 };
            pieces.push(list::schedule(function, piece, &surroundings).instructions);
        } else {
            pieces.push(piece);
        }
        movable = rest.iter().rev().take(LONGEST_RUN).take_while(|it| is_movable(it)).count();
    }
    function[block].instructions = pieces.into_iter().rev().flatten().collect();
}
