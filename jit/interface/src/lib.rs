//! What the compiler asks of a VM, and what it hands back.
//!
//! Both sides depend on this crate and not on each other, so a VM can be built without a compiler, and the compiler
//! can be tested without a VM.
#![forbid(unsafe_code)]

mod compiler;
mod metadata;
mod profile;
pub mod testing;
mod vm;

pub use basalt_classfile::FieldType;
pub use compiler::*;
pub use metadata::*;
pub use profile::*;
pub use vm::Vm;
