//! Assembly text, as LLVM's assembler reads it.
//!
//! A branch target prints as a distance from the label `1`, which a listing for the assembler puts at every packet.

use crate::{Class, Field, Instruction, Kind, Packet};
use std::fmt::{Display, Formatter, Result, Write};

impl Display for Instruction {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        let form = self.form();
        let syntax = form.syntax.as_bytes();
        let predicate = self.condition.map_or(0, |condition| condition.predicate);
        let negation = if self.condition.is_some_and(|condition| condition.negated) { "!" } else { "" };
        let new = if self.new_predicate || self.class() == Class::CompoundJump { ".new" } else { "" };
        let mut at = 0;
        while at < syntax.len() {
            if let Some((field, end)) = Field::scan(syntax, at) {
                let index = form.position(field.letter).expect("the form was parsed from this syntax");
                print_operand(out, field.kind, self.operands[index], self.needs_extender())?;
                at = end;
                continue;
            }
            match syntax[at] {
                b'?' => write!(out, "{negation}p{predicate}{new}")?,
                b'$' => write!(out, "p{predicate}")?,
                b'%' => out.write_str(negation)?,
                b'@' if self.has_hint() => out.write_str(if self.likely { ":t" } else { ":nt" })?,
                b'@' => {}
                other => out.write_char(other.into())?,
            }
            at += 1;
        }
        Ok(())
    }
}

fn print_operand(out: &mut Formatter<'_>, kind: Kind, value: i32, extended: bool) -> Result {
    match kind {
        Kind::Register | Kind::CompactRegister | Kind::LowRegister | Kind::NewRegister => write!(out, "r{value}"),
        Kind::Pair => write!(out, "r{}:{value}", value + 1),
        Kind::Predicate => write!(out, "p{value}"),
        Kind::Mask => write!(out, "q{value}"),
        Kind::Control => write!(out, "c{value}"),
        Kind::ControlPair => write!(out, "c{}:{value}", value + 1),
        Kind::Vector | Kind::NewVector => write!(out, "v{value}"),
        Kind::VectorPair => write!(out, "v{}:{value}", value + 1),
        Kind::Immediate(immediate) => match (immediate.relative, extended && immediate.extendable) {
            (true, true) => write!(out, "##1b{value:+}"),
            (true, false) => write!(out, "1b{value:+}"),
            (false, true) => write!(out, "##{value}"),
            (false, false) => write!(out, "#{value}"),
        },
    }
}

impl Display for Packet {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        for (index, instruction) in self.instructions.iter().enumerate() {
            write!(out, "{}{instruction}", if index == 0 { "{ " } else { "; " })?;
        }
        out.write_str(" }")?;
        let from_first_store = self.instructions.iter().skip_while(|it| !it.class().stores());
        if from_first_store.skip(1).any(|it| it.class().loads()) {
            out.write_str(":mem_noshuf")?;
        }
        out.write_str(match self.ends_loop {
            [false, false] => "",
            [true, false] => ":endloop0",
            [false, true] => ":endloop1",
            [true, true] => ":endloop01",
        })
    }
}
