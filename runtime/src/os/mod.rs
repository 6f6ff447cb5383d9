//! The only module that talks to the operating system.

mod call;
pub mod descriptor;
pub mod events;
pub(crate) mod executable;
pub mod fault;
pub mod file;
pub mod lost_pages;
pub mod machine;
pub mod mapping;
pub mod memory;
pub mod network;
pub mod packets;
pub mod platform;
pub mod process;
pub mod signal;
pub mod socket;
pub mod stack;
pub mod users;

pub use call::{describe, uninterrupted};
