//! Hexagon V68 instructions and packets.
//!
//! One table gives each instruction's syntax, encoding and [`Class`]. The encoder, the printer, the packet rules and
//! the scheduler's dependences all derive from it, and the tests hold it against LLVM's assembler.
#![forbid(unsafe_code)]

mod class;
mod duplex;
mod encode;
mod form;
mod fuse;
mod instruction;
mod packet;
mod print;
mod registers;
mod rules;
mod table;

pub use class::Class;
pub use encode::with_extended_value;
pub use form::{Field, Form, Immediate, Kind, MAX_OPERANDS, Role};
pub use instruction::{Condition, Instruction};
pub use packet::{MAX_WORDS, Packet, word_order};
pub use registers::{Registers, control};
pub use rules::{Violation, may_share};
pub use table::Opcode;
