//! The Hexagon back end: selection, scheduling, frames and stubs.
#![forbid(unsafe_code)]

pub mod machine;
pub mod packets;
