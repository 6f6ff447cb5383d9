//! Checks that a function is well formed before allocation.

use crate::check::ensure;
use crate::sets::{VariableSet, empty_set};
use crate::{Block, Class, Constraint, Content, Flow, Function, Instruction, Liveness, Op, Operand, Part, Variable};
use std::fmt::Display;

pub fn verify<T: Display>(function: &Function<T>) -> Result<(), String> {
    let flow = Flow::new(function);
    let is_entry_plain = flow.predecessors(Block::ENTRY).is_empty() && function[Block::ENTRY].parameters.is_empty();
    ensure(is_entry_plain, || "the entry has predecessors or parameters".into())?;

    let mut defined = empty_set(function.variable_count());
    let mut is_site_used = vec![false; function.sites.len()];
    for &block in &flow.order {
        let body = &function[block];
        verify_edges(function, block).map_err(|why| format!("{block}: {why}"))?;
        for &parameter in &body.parameters {
            ensure(defined.add(parameter), || format!("{block}: {parameter} is defined twice"))?;
        }
        for (index, instruction) in body.instructions.iter().enumerate() {
            let mut verify_in_place = || {
                for variable in instruction.used_variables().chain(function.cold_uses(instruction).iter().copied()) {
                    ensure(defined.has(variable), || format!("{variable} is not yet defined"))?;
                }
                for variable in instruction.defined_variables() {
                    ensure(defined.add(variable), || format!("{variable} is defined twice"))?;
                }
                if let Some(site) = instruction.site {
                    ensure(!std::mem::replace(&mut is_site_used[site.index()], true), || format!("{site} is shared"))?;
                }
                let is_last = index + 1 == body.instructions.len();
                let is_in_place = match instruction.op {
                    Op::Jump => is_last && body.successors.len() == 1,
                    Op::Branch { .. } | Op::EndLoop { .. } => is_last && body.successors.len() == 2,
                    Op::Unreachable => is_last && body.successors.is_empty(),
                    Op::Target(_) => !is_last || instruction.defined_variables().next().is_none(),
                    Op::Receive => index == 0 && !is_last && flow.predecessors(block).len() <= 1,
                    Op::Guard { .. } | Op::Copy | Op::Split | Op::Join | Op::Keep => !is_last,
                    Op::Move { .. } => false,
                };
                ensure(is_in_place, || "it is out of place".into())?;
                verify_operands(function, instruction)
            };
            verify_in_place().map_err(|why| format!("{block}: {instruction}: {why}"))?;
        }
    }
    // A variable whose definition does not dominate a use is live on some path from the entry.
    match Liveness::new(function, &flow).at_entry(Block::ENTRY).variables().next() {
        Some(variable) => Err(format!("{variable} is not defined on every path to its uses")),
        None => Ok(()),
    }
}

fn verify_edges<T>(function: &Function<T>, block: Block) -> Result<(), String> {
    ensure(!function[block].instructions.is_empty(), || "it has no terminator".into())?;
    for edge in &function[block].successors {
        let parameters = &function[edge.target].parameters;
        let agree = |(&argument, &parameter): (&Variable, &Variable)| {
            let is_bits = |variable| function.content(variable) == Content::Bits;
            function.class(argument) == function.class(parameter) && is_bits(argument) == is_bits(parameter)
        };
        let is_matched = edge.arguments.len() == parameters.len() && edge.arguments.iter().zip(parameters).all(agree);
        ensure(is_matched, || format!("{edge} does not match its parameters"))?;
    }
    Ok(())
}

fn verify_operands<T>(function: &Function<T>, instruction: &Instruction<T>) -> Result<(), String> {
    let class = |operand: &Operand| match operand.part {
        _ if !operand.is_variable() => Class::Word,
        Part::Whole => function.class(operand.variable),
        Part::Low | Part::High => function.class(operand.variable).unit(),
    };
    let is_fixed = |operand: &Operand| matches!(operand.constraint, Constraint::Fixed(_));
    let uses = || instruction.uses.iter().filter(|it| it.is_variable());
    for operand in uses() {
        let is_half_of_pair = function.class(operand.variable).units() == 2 && !is_fixed(operand);
        ensure(operand.part == Part::Whole || is_half_of_pair, || format!("{operand} cannot be halved"))?;
        let is_for_definitions = matches!(operand.constraint, Constraint::Tied(_) | Constraint::Early);
        ensure(!is_for_definitions, || format!("{operand} has a definition's constraint"))?;
    }
    let has_fixed_uses = uses().any(is_fixed);
    ensure(!has_fixed_uses || uses().all(is_fixed), || "only some uses are fixed".into())?;
    for def in instruction.defs.iter().filter(|it| it.is_variable()) {
        let is_sound = match def.constraint {
            Constraint::Tied(index) => (instruction.uses.get(usize::from(index)))
                .is_some_and(|it| it.is_variable() && !has_fixed_uses && class(it) == class(def)),
            Constraint::Fixed(_) => instruction.defs.iter().all(|it| is_fixed(it) || !it.is_variable()),
            Constraint::Any | Constraint::Early => !has_fixed_uses,
            Constraint::Below(_) => false,
        };
        ensure(is_sound && def.part == Part::Whole, || format!("{def} cannot be defined so"))?;
    }
    let are_halves = |low, high, pair| class(pair).units() == 2 && [class(low), class(high)] == [class(pair).unit(); 2];
    let has_right_shape = match (&instruction.op, &instruction.defs[..], &instruction.uses[..]) {
        (Op::Branch { .. }, [], [predicate]) => class(predicate) == Class::Predicate,
        (Op::Guard { .. }, [], [predicate]) => class(predicate) == Class::Predicate && instruction.site.is_some(),
        (Op::Copy, [to], [from]) => class(to) == class(from),
        (Op::Split, [low, high], [pair]) | (Op::Join, [pair], [low, high]) => are_halves(low, high, pair),
        (Op::Receive, defs, []) => defs.iter().all(is_fixed),
        (Op::Jump | Op::EndLoop { .. } | Op::Unreachable, [], []) | (Op::Keep, [], _) => true,
        (Op::Target(_), defs, _) => !instruction.rematerializable || (defs.len() == 1 && uses().next().is_none()),
        _ => false,
    };
    ensure(has_right_shape, || "its operands do not suit it".into())
}
