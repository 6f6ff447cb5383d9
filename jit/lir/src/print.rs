//! The text form of functions, for dumps and test failures.

use crate::{Bank, Constraint, Edge, Flow, Function, Instruction, Op, Operand, Part, Place, Register};
use std::fmt::{Display, Formatter, Result};

struct List<'a, T>(&'a [T]);

impl<T: Display> Display for List<'_, T> {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        for (index, item) in self.0.iter().enumerate() {
            write!(out, "{}{item}", if index == 0 { "" } else { ", " })?;
        }
        Ok(())
    }
}

impl Display for Register {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        let prefix = match self.bank() {
            Bank::General => 'r',
            Bank::Predicate => 'p',
            Bank::Vector => 'x',
            Bank::Mask => 'q',
        };
        write!(out, "{prefix}{}", self.number())
    }
}

impl Display for Place {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        match self {
            Place::Register(register) => register.fmt(out),
            Place::Slot(offset) => write!(out, "[{offset}]"),
        }
    }
}

impl Display for Operand {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        if !self.is_variable() {
            return self.register.fmt(out);
        }
        let part = match self.part {
            Part::Whole => "",
            Part::Low => ".low",
            Part::High => ".high",
        };
        write!(out, "{}{part}", self.variable)?;
        match self.constraint {
            Constraint::Fixed(register) => write!(out, "@{register}"),
            // An operand starts out with register zero, which therefore says nothing.
            _ if self.register == Register::general(0) => Ok(()),
            _ => write!(out, ":{}", self.register),
        }
    }
}

impl Display for Edge {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        write!(out, "{}({})", self.target, List(&self.arguments))
    }
}

impl<T: Display> Display for Instruction<T> {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        if !self.defs.is_empty() {
            write!(out, "{} = ", List(&self.defs))?;
        }
        match &self.op {
            Op::EndLoop { depth } => write!(out, "end_loop{depth}"),
            Op::Target(operation) => operation.fmt(out),
            Op::Jump => out.write_str("jump"),
            Op::Branch { when } => write!(out, "branch_if_{when}"),
            Op::Guard { when } => write!(out, "exit_if_{when}"),
            Op::Unreachable => out.write_str("unreachable"),
            Op::Receive => out.write_str("receive"),
            Op::Copy => out.write_str("copy"),
            Op::Split => out.write_str("split"),
            Op::Join => out.write_str("join"),
            Op::Keep => out.write_str("keep"),
            Op::Move { class, to, from } => write!(out, "{to} = move {class:?} {from}"),
        }?;
        if self.uses.is_empty() { Ok(()) } else { write!(out, " {}", List(&self.uses)) }
    }
}

impl<T: Display> Display for Function<T> {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        for block in Flow::new(self).order {
            let body = &self[block];
            writeln!(out, "{block}({}): frequency {}", List(&body.parameters), body.frequency)?;
            for instruction in &body.instructions {
                write!(out, "    {instruction}")?;
                if let Some(site) = instruction.site {
                    write!(out, " {site}({}; {})", List(&self[site].values), List(&self[site].places))?;
                }
                writeln!(out)?;
            }
            if !body.successors.is_empty() {
                writeln!(out, "    -> {}", List(&body.successors))?;
            }
        }
        Ok(())
    }
}
