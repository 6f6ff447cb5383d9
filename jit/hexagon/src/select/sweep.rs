//! Removes the instructions whose results nothing uses.

use crate::operation::{Function, Instruction};
use basalt_lir::{Access, Flow, Op, VariableSet, empty_set};

pub fn remove_unused(function: &mut Function) {
    let mut used = empty_set(function.variable_count());
    // Against the flow, every use comes before its definition.
    for block in Flow::new(function).order.into_iter().rev() {
        for edge in &function[block].successors {
            edge.arguments.iter().for_each(|&argument| _ = used.add(argument));
        }
        let mut instructions = std::mem::take(&mut function[block].instructions);
        let is_needed =
            |it: &Instruction, used: &[u64]| has_effect(it) || it.defined_variables().any(|it| used.has(it));
        for instruction in instructions.iter().rev() {
            if is_needed(instruction, &used) {
                let cold = function.cold_uses(instruction).iter().copied();
                instruction.used_variables().chain(cold).for_each(|variable| _ = used.add(variable));
            }
        }
        instructions.retain(|instruction| is_needed(instruction, &used));
        function[block].instructions = instructions;
    }
}

fn has_effect(instruction: &Instruction) -> bool {
    instruction.defs.is_empty()
        || instruction.clobbers.is_some()
        || matches!(instruction.access, Access::Store(_) | Access::Ordered)
        || matches!(instruction.op, Op::Receive)
}
