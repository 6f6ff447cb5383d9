//! Register allocation.
//!
//! One forward pass over the blocks keeps a picture of the registers, loads what each instruction needs, and evicts
//! the value whose next use is furthest away. A merge continues from its likeliest predecessor, so that cold paths
//! pay for the moves, and a loop header first makes room for its loop. Afterwards each spilled value is stored
//! either where it was evicted or once at its definition, whichever runs less often.

mod assign;
mod choose;
mod entry;
mod moves;
mod prepare;
mod resolve;
mod slots;
mod usage;

use crate::{Flow, Function, Machine};

/// Bounds the tables that hold a bit for each block and variable.
pub const MAX_TABLE_BITS: u64 = 1 << 25;

/// What the frame needs to know.
#[derive(Clone, Copy, Debug)]
pub struct Allocation {
    /// The size of the spill area, a multiple of 8. Slots are aligned to their size, or to 8 if that is less.
    pub spill_bytes: u32,
}

/// The function has too many blocks and variables to allocate in bounded time and memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooLarge;

/// Gives every operand a register and every site its places, adding blocks on edges and moves where needed.
pub fn allocate<T: Clone>(function: &mut Function<T>, machine: &Machine) -> Result<Allocation, TooLarge> {
    prepare::split_critical_edges(function);
    if function.blocks.len() as u64 * function.variable_count() as u64 > MAX_TABLE_BITS {
        return Err(TooLarge);
    }
    let flow = Flow::new(function);
    let liveness = prepare::liveness_with_bases(function, &flow);
    let usage = usage::Usage::new(function, &flow, &liveness, machine);
    let mut allocator = assign::Allocator::new(function, machine, &flow, &liveness, usage);
    for &block in &flow.order {
        allocator.assign_block(block);
    }
    Ok(Allocation { spill_bytes: allocator.resolve() })
}
