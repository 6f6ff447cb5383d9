//! The Hexagon back end: selection, scheduling, frames and stubs.
#![forbid(unsafe_code)]

mod abi;
mod compile;
mod expand;
mod frame;
pub mod machine;
mod operation;
pub mod packets;
mod reorder;
mod select;
mod sites;
mod stubs;

pub use compile::{compile, stubs};
pub use packets::relocate;
#[cfg(test)]
mod tests;
