//! Loop optimizations on the graph.
//!
//! Each pass takes a tidy graph and leaves one. They are listed in the order in which they are meant to run. Up to
//! [`remove_polls`], every loop header opens with a `Poll`; checks that move ahead of a loop take their state from it.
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
mod reuse;
mod rotate;
mod specialize;
mod streams;
mod unroll;
mod vector;

pub use rotate::rotate;

pub use hoist::hoist;

pub use specialize::specialize;

pub use unroll::unroll_fully;

pub use vector::vectorize;

pub use polls::remove_polls;

pub use promote::promote_stores;

pub use reuse::reuse_elements;

pub use unroll::unroll;

pub use pointers::reduce_strength;

#[cfg(test)]
mod tests;
