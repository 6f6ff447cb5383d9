//! Encodes a program whose branches all reach, with its jump tables after the code.

use super::layout::Program;
use crate::machine::{Label, Target};
use basalt_isa::{Instruction, Kind};
use basalt_jit_interface::{MachineCode, Options, Relocation, Symbol};
use std::fmt::Write;

#[derive(Clone, Debug, Default)]
pub struct Assembly {
    pub code: MachineCode,
    /// In order of offset. A call that was copied appears once for each copy, and one that cannot run does not appear.
    pub sites: Vec<CallSite>,
    pub listing: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallSite {
    pub site: u32,
    /// The return address.
    pub offset: u32,
    pub landing: Option<u32>,
}

/// A relocation's format is one of these, or the number of words of its packet that precede the extender of a
/// relative immediate.
const WORD: u8 = 4;
const ABSOLUTE: u8 = 5;

pub fn emit(program: &Program, options: &Options) -> Assembly {
    let (offsets, labels) = program.offsets();
    let code_bytes = offsets[program.lines.len()];
    let table_offset = |name: Label| {
        let earlier = program.tables.iter().take_while(|table| table.0 != name);
        code_bytes + 4 * earlier.map(|table| table.1.len() as u32).sum::<u32>()
    };
    let mut assembly = Assembly::default();
    let MachineCode { bytes, relocations, table_bytes } = &mut assembly.code;
    bytes.reserve(code_bytes as usize);
    for (line, &offset) in program.lines.iter().zip(&offsets) {
        let (mut packet, targets) = line.bundle.packet();
        let mut word = 0;
        for (instruction, &target) in packet.instructions.iter_mut().zip(&targets) {
            let mut refer = |symbol, start: u32| {
                let (operand, relative) = address_operand(instruction);
                let addend = instruction.operands[operand].wrapping_add(start as i32);
                instruction.operands[operand] = instruction.placeholder(operand);
                let format = if relative { word as u8 } else { ABSOLUTE };
                relocations.push(Relocation { offset: offset + 4 * word, symbol, addend, format });
            };
            match target {
                Target::None => {}
                Target::Symbol(symbol) => refer(symbol, 0),
                Target::TableOf(name) => refer(Symbol::Start, table_offset(name)),
                Target::Block(label) => {
                    instruction.operands[address_operand(instruction).0] =
                        labels[label.index()].wrapping_sub(offset) as i32
                }
            }
            word += instruction.words() as u32;
        }
        if options.verify {
            packet.check().unwrap_or_else(|violation| panic!("{violation:?} in {packet}"));
        }
        bytes.extend(packet.encode().iter().flat_map(|word| word.to_le_bytes()));
        if let Some((site, landing)) = line.bundle.call {
            let landing = landing.map(|label| labels[label.index()]);
            assembly.sites.push(CallSite { site, offset: bytes.len() as u32, landing });
        }
        if options.print_graphs.is_some() {
            let mark = match () {
                () if line.starts_fragment => format!("{:.2}>", line.frequency),
                () if line.labels.is_empty() => String::new(),
                () => ">".into(),
            };
            let note = |target: &Target| match *target {
                Target::None => None,
                Target::Block(label) => Some(format!("  -> {:x}", labels[label.index()])),
                Target::Symbol(symbol) => Some(format!("  -> {symbol:?}")),
                Target::TableOf(name) => Some(format!("  -> table at {:x}", table_offset(name))),
            };
            let notes: String = targets.iter().filter_map(note).collect();
            writeln!(assembly.listing, "{mark:>10}{offset:5x}  {packet}{notes}").expect("a string takes any text");
        }
    }
    for label in program.tables.iter().flat_map(|table| &table.1) {
        let addend = labels[label.index()] as i32;
        relocations.push(Relocation { offset: bytes.len() as u32, symbol: Symbol::Start, addend, format: WORD });
        bytes.extend([0; 4]);
        *table_bytes += 4;
    }
    assembly
}

/// The operand that holds an address, and whether that is relative to the packet.
fn address_operand(instruction: &Instruction) -> (usize, bool) {
    let operand = instruction.extendable_operand().expect("only an extendable immediate has a target");
    let relative = matches!(instruction.opcode.operands()[operand].kind, Kind::Immediate(it) if it.relative);
    (operand, relative || instruction.opcode == basalt_isa::Opcode::AddPc)
}

/// Makes code ready to run at `address`, once. [`Symbol::Start`] is that address, and `address_of` is asked about the rest.
pub fn relocate(code: &mut MachineCode, address: u32, address_of: &dyn Fn(Symbol) -> u32) {
    let (words, _) = code.bytes.as_chunks_mut::<4>();
    for &Relocation { offset, symbol, addend, format } in &code.relocations {
        let base = if symbol == Symbol::Start { address } else { address_of(symbol) };
        let mut value = base.wrapping_add_signed(addend);
        let at = offset as usize / 4;
        if format == WORD {
            words[at] = value.to_le_bytes();
            continue;
        }
        if format != ABSOLUTE {
            value = value.wrapping_sub(address + offset - 4 * u32::from(format));
        }
        let patched = basalt_isa::with_extended_value([words[at], words[at + 1]].map(u32::from_le_bytes), value);
        words[at..at + 2].copy_from_slice(&patched.map(u32::to_le_bytes));
    }
}
