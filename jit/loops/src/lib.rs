//! Loop optimizations on the graph.
//!
//! Each pass takes a tidy graph and leaves one. Up to [`remove_polls`], every loop header opens with a `Poll`; checks
//! that move ahead of a loop take their state from it.
#![forbid(unsafe_code)]

mod copy;
mod count;
mod entry;
mod exits;
mod hoist;
mod induction;
mod linear;
mod nest;
mod pointers;
mod polls;
mod predicate;
mod promote;
mod reassociate;
mod reuse;
mod rotate;
mod specialize;
mod streams;
mod unroll;
mod vector;

pub use count::has_counted_loops;
pub use hoist::hoist;
pub use pointers::reduce_strength;
pub use polls::{remove_outer_polls, remove_polls};
pub use promote::promote_stores;
pub use reassociate::reassociate;
pub use reuse::reuse_elements;
pub use rotate::rotate;
pub use specialize::specialize;
pub use unroll::{unroll, unroll_fully};
pub use vector::vectorize;

#[cfg(test)]
mod tests;
