//! Scheduling before register allocation, where only true dependences and register pressure stand in the way.
//!
//! Counted loops become hardware loops, pipelined where that pays, and the instructions of warm blocks are put in the
//! order of their future packets. The packets themselves are made after allocation, by [`crate::packets`].

mod addresses;
mod blocks;
mod counted;
mod edges;
mod flatten;
mod list;
mod overlap;
mod stages;
mod sums;
#[cfg(test)]
mod tests;
mod values;

use crate::operation::Function;
use basalt_jit_interface::Options;

pub fn reorder(function: &mut Function, options: &Options) {
    if options.enables("predicate") {
        flatten::flatten_branches(function);
    }
    if options.enables("regroup") {
        blocks::regroup_blocks(function);
    }
    if options.enables("hardware-loops") {
        counted::convert_loops(function, options.enables("pipeline"));
    }
    if options.enables("schedule") {
        blocks::schedule_blocks(function);
    }
}
