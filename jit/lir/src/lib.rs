//! The low-level IR: target instructions over variables, and the register allocator that places those variables.
//!
//! Nothing here knows a processor. A [`Function`] is generic over the target's operation, and a [`Machine`] describes
//! the registers. Until allocation a function is in SSA form, with block parameters in place of phis.
#![forbid(unsafe_code)]

mod allocate;
mod check;
mod flow;
mod function;
mod instruction;
mod liveness;
mod print;
mod register;
mod sets;
#[cfg(test)]
mod tests;
mod verify;

pub use allocate::{Allocation, MAX_TABLE_BITS, TooLarge, allocate};
pub use check::check_allocation;
pub use flow::Flow;
pub use function::{Block, Body, Content, Edge, Function, Mark, Site, SiteId, Variable};
pub use instruction::{Access, Alias, Constraint, Instruction, Op, Operand, Part};
pub use liveness::Liveness;
pub use register::{Bank, Class, Machine, Place, Register, RegisterSet};
pub use sets::{VariableSet, empty_set};
pub use verify::verify;
