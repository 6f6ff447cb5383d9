//! Data flow over bytecode, for the interpreter's reference maps and the compiler's graph builder.
//!
//! The analyses take code without subroutines: see [`crate::subroutines`]. Each keeps one fact per block, and replays
//! part of a block to answer for an instruction. Their results are meaningful for code that would pass verification.

mod blocks;
mod effect;
mod kinds;
mod liveness;

pub use blocks::{Block, Blocks, Catch};
pub use effect::{StackEffect, stack_effect};
pub use kinds::{Frame, Kinds};
pub use liveness::{Liveness, SlotSet};
