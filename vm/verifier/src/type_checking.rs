//! Verification by type checking (JVMS 4.10.1): one pass in code order, holding each edge against a declared frame.

use std::rc::Rc;

use basalt_classfile::{Bci, Handler, Instruction, InvokeKind};

use crate::error::{Result, invalid, require, require_format};
use crate::frame::Frame;
use crate::rules::Rules;
use crate::stack_map;
use crate::types::Type;

struct Catcher {
    handler: Handler,
    caught: Type,
    /// What last passed the check, so that a run of instructions with the same locals is checked once.
    accepted: Option<Frame>,
}

pub(crate) fn run(rules: &mut Rules) -> Result<()> {
    let body = rules.body;
    let declared = stack_map::decode(rules)?;
    let catcher = |(handler, caught)| Catcher { handler, caught, accepted: None };
    let mut catchers: Vec<_> = rules.handlers()?.into_iter().map(catcher).collect();
    for variable in body.code.local_variables(&rules.class.pool) {
        rules.bci = variable.start;
        let is_aligned = body.is_boundary(variable.start) && body.is_boundary(variable.end);
        require_format!(is_aligned, "LocalVariableTable points into the middle of an instruction");
    }

    let mut upcoming = declared.iter().peekable();
    let mut branches = body.branches.iter().peekable();
    let mut is_reached = true;
    for decoded in body.code.instructions() {
        let (bci, instruction) = decoded?;
        rules.bci = bci;
        if let Some((_, frame)) = upcoming.next_if(|(start, _)| *start == bci) {
            if is_reached {
                check_edge(rules, &rules.frame.clone(), bci, &declared)?;
            }
            rules.frame = frame.clone();
        } else {
            require!(is_reached, "Expected a stack map frame");
        }

        check_handlers(rules, &mut catchers, &declared, false)?;
        let this_was_uninitialized = rules.frame.this_is_uninitialized;
        rules.apply(instruction)?;
        if matches!(instruction, Instruction::Invoke(InvokeKind::Special, _)) {
            // A constructor may throw after it has initialized its object in part.
            check_handlers(rules, &mut catchers, &declared, this_was_uninitialized)?;
        }
        while let Some(&(target, _)) = branches.next_if(|(_, branch)| *branch == bci) {
            check_edge(rules, &rules.frame.clone(), target, &declared)?;
        }
        is_reached = instruction.falls_through();
    }
    require!(!is_reached, "Control flow falls off the end of the code");
    Ok(())
}

fn check_handlers(
    rules: &mut Rules,
    catchers: &mut [Catcher],
    declared: &[(Bci, Frame)],
    this_was_uninitialized: bool,
) -> Result<()> {
    rules.budget.spend(catchers.len())?;
    let (bci, flag) = (rules.bci, rules.frame.this_is_uninitialized || this_was_uninitialized);
    for catcher in catchers.iter_mut() {
        if !catcher.handler.covers(bci) {
            catcher.accepted = None;
            continue;
        }
        let is_current =
            |seen: &Frame| Rc::ptr_eq(&seen.locals, &rules.frame.locals) && seen.this_is_uninitialized == flag;
        if !catcher.accepted.as_ref().is_some_and(is_current) {
            let thrown = Frame { this_is_uninitialized: flag, ..rules.frame.catching(catcher.caught) };
            check_edge(rules, &thrown, catcher.handler.target, declared)?;
            catcher.accepted = Some(thrown);
        }
    }
    Ok(())
}

/// Checks that `from` is assignable to the frame declared at `target`.
fn check_edge(rules: &mut Rules, from: &Frame, target: Bci, declared: &[(Bci, Frame)]) -> Result<()> {
    let position = declared.binary_search_by_key(&target, |(bci, _)| *bci);
    let to = &declared[position.map_err(|_| invalid!("Expected a stack map frame at target {target}"))?].1;
    let mismatch = |what: String| invalid!("Inconsistent stack map frame at target {target} ({what})");
    if from.stack.len() != to.stack.len() {
        return Err(mismatch(format!("{} operand slots where {} are declared", from.stack.len(), to.stack.len())));
    }
    if from.this_is_uninitialized && !to.this_is_uninitialized {
        return Err(mismatch("this is still uninitialized".into()));
    }
    let locals: &[Type] = if Rc::ptr_eq(&from.locals, &to.locals) { &[] } else { &to.locals };
    rules.budget.spend(locals.len() + to.stack.len())?;
    let locals = locals.iter().enumerate().map(|(slot, &wanted)| ("local", slot, from.local(slot), wanted));
    let stack = to.stack.iter().enumerate().map(|(slot, &wanted)| ("operand", slot, from.stack[slot], wanted));
    for (place, slot, found, wanted) in locals.chain(stack) {
        if !rules.types.is_assignable(found, wanted)? {
            let (found, wanted) = (rules.types.describe(found), rules.types.describe(wanted));
            return Err(mismatch(format!("{place} {slot} holds {found} where {wanted} is declared")));
        }
    }
    Ok(())
}
