//! The only module that talks to the operating system.

pub mod memory;
pub mod packets;
