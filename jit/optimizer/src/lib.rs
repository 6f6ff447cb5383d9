//! Canonicalization, escape analysis and lowering of the graph. Each pass takes a tidy graph and leaves one.
#![forbid(unsafe_code)]

pub mod canonicalize;
pub mod control;
pub mod escape;
pub mod lower;
mod memory;
pub mod stress;
