//! If-conversion inside loops: both arms of a branch run, with their accesses predicated and their results selected.
//!
//! This leaves longer blocks to schedule, and loops of one block, which can be pipelined.

use super::addresses::operation;
use super::blocks::is_movable;
use super::edges::is_guard;
use super::values::stand_in;
use crate::operation::{Function, Instruction, build};
use basalt_isa::{Condition, Opcode};
use basalt_lir::{Access, Block, Class, Constraint, Flow, Op, Operand, Variable};

/// A branch that runs less often for each entry of the method is taken to be in no loop.
const IN_LOOP: f32 = 2.0;

/// How often the rarer arm must run. A likely arm does better in a trace, above all if it has guards, each of which
/// would wait for a further predicate.
const MIXED: f32 = 0.03;
const MIXED_FOR_GUARDS: f32 = 0.25;

/// One way from a branch to its merge.
struct Arm {
    block: Block,
    merge: Block,
    when: bool,
}

pub fn flatten_branches(function: &mut Function) {
    let flow = Flow::new(function);
    for &block in flow.order.iter().rev() {
        if function[block].frequency >= IN_LOOP
            && let Some((predicate, arms)) = find_diamond(function, &flow, block)
        {
            flatten(function, block, predicate, &arms);
        }
    }
}

fn find_diamond(function: &Function, flow: &Flow, block: Block) -> Option<(Operand, [Arm; 2])> {
    let branch = function[block].instructions.last()?;
    let Op::Branch { when } = branch.op else { return None };
    let arm = |index: usize| {
        let block = function[block].successors[index].target;
        let (last, others) = function[block].instructions.split_last()?;
        let is_plain = flow.predecessors(block).len() == 1 && function[block].parameters.is_empty();
        (is_plain && last.op == Op::Jump && others.iter().all(|it| can_be_conditional(function, it))).then(|| Arm {
            block,
            merge: function[block].successors[0].target,
            when: when == (index == 0),
        })
    };
    let arms = [arm(0)?, arm(1)?];
    let merge = arms[0].merge;
    let is_selectable = |it: &Variable| matches!(function.class(*it), Class::Word | Class::Pair);
    let is_private = merge == arms[1].merge && flow.predecessors(merge).len() == 2 && flow.last_latch(merge).is_none();
    let shares = arms.each_ref().map(|it| (function[it.block].frequency / function[block].frequency).min(1.0));
    let sizes = arms.each_ref().map(|it| (function[it.block].instructions.len() - 1) as f32);
    let wasted = sizes[0] * shares[1] + sizes[1] * shares[0] + function[merge].parameters.len() as f32;
    // Beyond its own slots, a branch costs the overlap of what comes before it with what comes after.
    let mixture = shares[0].min(shares[1]);
    let has_guards = arms.iter().any(|it| function[it.block].instructions.iter().any(is_guard));
    let pays = wasted <= 3.0 + 12.0 * mixture && mixture >= if has_guards { MIXED_FOR_GUARDS } else { MIXED };
    (is_private && pays && function[merge].parameters.iter().all(is_selectable)).then_some((branch.uses[0], arms))
}

fn is_predicable(function: &Function, instruction: &Instruction) -> bool {
    let condition = Condition { predicate: 0, negated: false };
    operation(instruction).is_some_and(|it| it.when.is_none())
        && stand_in(function, instruction).is_some_and(|it| it.when(condition).is_encodable())
}

fn can_be_conditional(function: &Function, instruction: &Instruction) -> bool {
    is_movable(instruction) && (instruction.access == Access::None || is_predicable(function, instruction))
}

fn predicate(instruction: &mut Instruction, predicate: Operand, when: bool) {
    if let Op::Target(operation) = &mut instruction.op {
        operation.when = Some(when);
        instruction.uses.push(predicate);
        instruction.rematerializable = false;
    }
}

fn flatten(function: &mut Function, block: Block, test: Operand, arms: &[Arm; 2]) {
    let mut instructions = std::mem::take(&mut function[block].instructions);
    instructions.pop();
    let start = instructions.len();
    for arm in arms {
        let mut own = std::mem::take(&mut function[arm.block].instructions);
        own.pop();
        for mut instruction in own {
            if is_guard(&instruction) {
                instructions.push(narrow_guard(function, &mut instruction, test, arm.when));
            } else if instruction.access != Access::None {
                predicate(&mut instruction, test, arm.when);
            }
            instructions.push(instruction);
        }
    }
    let mut arguments = arms.each_ref().map(|arm| function[arm.block].successors.remove(0).arguments);
    arguments.swap(0, usize::from(!arms[0].when));
    let merge = arms[0].merge;
    for (position, parameter) in std::mem::take(&mut function[merge].parameters).into_iter().enumerate() {
        let choices = [arguments[0][position], arguments[1][position]];
        let is_private = |it: Variable| arguments.iter().flatten().filter(|&&other| other == it).count() == 1;
        let folded = [true, false].into_iter().find_map(|when| {
            let [chosen, other] = if when { choices } else { [choices[1], choices[0]] };
            let mut last = take_if_only_result(function, &mut instructions, start, chosen, is_private(chosen))?;
            predicate(&mut last, test, when);
            last.defs[0].constraint = Constraint::Tied(last.uses.len() as u8);
            last.uses.push(other.into());
            Some(last)
        });
        let mut selection = folded.unwrap_or_else(|| match function.class(parameter) {
            _ if choices[0] == choices[1] => Instruction::new(Op::Copy, &[parameter.into()], &[choices[0].into()]),
            Class::Word => build(function, Opcode::Mux, &[test.into(), choices[0].into(), choices[1].into()]),
            _ => build(function, Opcode::MuxPair, &[test.into(), choices[0].into(), choices[1].into()]),
        });
        selection.defs[0].variable = parameter;
        instructions.push(selection);
    }
    instructions.append(&mut function[merge].instructions);
    function[block].instructions = instructions;
    function[block].successors = std::mem::take(&mut function[merge].successors);
}

/// Removes the computation of `result` from the arms, if it can be predicated and nothing else needs it.
fn take_if_only_result(
    function: &Function,
    instructions: &mut Vec<Instruction>,
    start: usize,
    result: Variable,
    is_private: bool,
) -> Option<Instruction> {
    let arms = &instructions[start..];
    let index = arms.iter().position(|it| it.defs.len() == 1 && it.defs[0] == result.into())?;
    let reads =
        |it: &Instruction| it.used_variables().any(|it| it == result) || function.cold_uses(it).contains(&result);
    (is_private && is_predicable(function, &arms[index]) && !arms.iter().any(reads))
        .then(|| instructions.remove(start + index))
}

/// Makes a guard fire only in its arm, and gives the instruction that computes its new predicate.
fn narrow_guard(function: &mut Function, guard: &mut Instruction, test: Operand, in_arm: bool) -> Instruction {
    let (own, fires_when) = (guard.uses[0].into(), guard.op == Op::Guard { when: true });
    let (opcode, inputs, when) = match (fires_when, in_arm) {
        (true, true) => (Opcode::PredicateAnd, [own, test.into()], true),
        (true, false) => (Opcode::PredicateAndNot, [own, test.into()], true),
        (false, true) => (Opcode::PredicateAndNot, [test.into(), own], true),
        (false, false) => (Opcode::PredicateOr, [own, test.into()], false),
    };
    let both = build(function, opcode, &inputs);
    (guard.op, guard.uses[0]) = (Op::Guard { when }, both.defs[0].variable.into());
    both
}
