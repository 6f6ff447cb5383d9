//! The contract between compiled code, the interpreter and Rust.
//!
//! Everything here is plain data with the same layout on every host. Objects, class headers and dispatch cells live
//! in the low 4 GiB of the address space, so a 32-bit address names one in both the Hexagon and the host build.
#![forbid(unsafe_code)]

pub mod call;
pub mod class;
pub mod foreign;
mod ids;
mod kind;
pub mod object;
mod rotate;
pub mod site;
pub mod thread;

pub use ids::{ClassId, MethodId, ObjectId};
pub use kind::{Kind, Storage};
pub use rotate::Rotate;
