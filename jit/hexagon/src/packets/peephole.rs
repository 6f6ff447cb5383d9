//! Small rewrites along a trace, which see across the blocks that selection and allocation had to treat apart.
//!
//! None reaches across a side entrance or a call, and none changes what is live at an exit.

use super::trace::{Step, Trace};
use basalt_isa::{Class, Instruction, Kind, Opcode, Registers, Role};
use std::ops::Range;

/// How many steps apart the two halves of a rewrite may be.
const REACH: usize = 12;

pub fn improve(trace: &mut Trace) {
    let ends = trace.joins.iter().map(|it| it.position).chain([trace.steps.len()]);
    let stretches: Vec<Range<usize>> = ends.scan(0, |start, end| Some(std::mem::replace(start, end)..end)).collect();
    stretches.iter().for_each(|it| forward_moves(&mut trace.steps[it.clone()]));
    trace.update_liveness();
    for stretch in stretches {
        fold_increments(&mut trace.steps[stretch.clone()]);
        rename_predicates(&mut trace.steps[stretch]);
    }
    remove_dead_steps(trace);
}

impl Step {
    fn touches(&self, registers: Registers) -> bool {
        (self.reads | self.writes | self.op.reads).meets(registers) || self.op.instruction.class().is_call()
    }
}

/// Makes the readers of a moved value read its source.
fn forward_moves(steps: &mut [Step]) {
    for index in 0..steps.len() {
        let Instruction { opcode: Opcode::Move, operands: [to, from, ..], condition: None, .. } =
            steps[index].op.instruction
        else {
            continue;
        };
        for step in steps[index + 1..].iter_mut().take(REACH) {
            let mut instruction = step.op.instruction;
            if step.reads.meets(Registers::general(to as u8)) {
                for (field, operand) in instruction.opcode.operands().iter().zip(&mut instruction.operands) {
                    if (field.kind, field.role, *operand) == (Kind::Register, Role::Read, to) {
                        *operand = from;
                    }
                }
                step.rewrite(instruction);
            }
            if instruction.class().is_call() || step.writes.meets(Registers::generals(1 << to | 1 << from)) {
                break;
            }
        }
    }
}

/// Lets the access before a pointer's increment perform it.
fn fold_increments(steps: &mut [Step]) {
    for index in 0..steps.len() {
        let Instruction {
            opcode: Opcode::AddImm, operands: [to, from, step, _], condition: None, extended: false, ..
        } = steps[index].op.instruction
        else {
            continue;
        };
        let pointer = Registers::general(to as u8);
        let mut earlier = steps[..index].iter_mut().rev().take(if to == from { REACH } else { 0 });
        if let Some(access) = earlier.find(|it| it.touches(pointer) || it.live_at_exit.meets(pointer))
            && let Some(stepping) = access.op.instruction.stepping(to, step)
        {
            access.rewrite(stepping);
            steps[index].rewrite(Instruction::new(Opcode::Nop, &[]));
        }
    }
}

/// Gives p0 and p1, in turn, to the compares that can then fuse with their exits, and p2 and p3 to the others.
fn rename_predicates(steps: &mut [Step]) {
    let mut last_used = [0; 4];
    for exit in 0..steps.len() {
        let jump = steps[exit].op.instruction;
        let Some(condition) = jump.condition.filter(|_| jump.opcode == Opcode::Jump) else { continue };
        let old = Registers::predicate(condition.predicate);
        let is_involved = |index: &usize| steps[*index].touches(old) || steps[*index].live_at_exit.meets(old);
        let compare = (exit.saturating_sub(REACH)..exit).rev().find(is_involved);
        let is_private =
            |&it: &usize| steps[it].op.instruction.is_combinable_compare() && !steps[exit].live_after.meets(old);
        let Some(compare) = compare.filter(is_private).filter(|&it| steps[it].writes == old) else {
            last_used[usize::from(condition.predicate)] = exit + 1;
            continue;
        };
        let renamed = |predicate: u8| {
            let mut test = steps[compare].op.instruction;
            test.operands[0] = predicate.into();
            (test, jump.when(basalt_isa::Condition { predicate, ..condition }))
        };
        let (test, first) = renamed(0);
        let fuses = first.compounded_with(&test).is_some();
        let is_free = |predicate: &u8| {
            let new = Registers::predicate(*predicate);
            new == old || steps[compare..=exit].iter().all(|it| !it.touches(new) && !it.live_after.meets(new))
        };
        let latest = last_used.iter().copied().max().filter(|&it| it > 0);
        let drawback = |&predicate: &u8| {
            let used = last_used[usize::from(predicate)];
            (Some(used) == latest, (predicate < 2) != fuses, used)
        };
        let best = (0..4).filter(is_free).min_by_key(drawback).unwrap_or(condition.predicate);
        let (test, jump) = renamed(best);
        steps[compare].rewrite(test);
        steps[exit].rewrite(jump);
        steps[compare..exit]
            .iter_mut()
            .for_each(|it| it.live_after = (it.live_after - old) | Registers::predicate(best));
        last_used[usize::from(best)] = exit + 1;
    }
}

fn remove_dead_steps(trace: &mut Trace) {
    let mut live = trace.live_at_end;
    let mut is_dead = vec![false; trace.steps.len()];
    for (step, is_dead) in trace.steps.iter().zip(&mut is_dead).rev() {
        let instruction = &step.op.instruction;
        let is_idle = instruction.opcode == Opcode::Move && instruction.operands[0] == instruction.operands[1];
        *is_dead = is_idle || instruction.class() == Class::Alu && !step.writes.meets(live | super::flow::ALWAYS_LIVE);
        if !*is_dead {
            live = step.live_given(live | step.live_at_exit);
        }
    }
    trace.remove_steps(|index| is_dead[index]);
}
