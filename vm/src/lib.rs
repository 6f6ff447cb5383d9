//! A Java virtual machine for Qualcomm Hexagon.
//!
//! Build a [`Vm`], attach a thread to get an [`Env`], and look up methods by their Rust types.
#![warn(missing_docs)]

/// Runs the example in the manual.
#[cfg(doctest)]
#[doc = include_str!("../../docs/embedding.md")]
struct Manual;

mod builder;
mod classes;
mod compiler;
mod env;
mod error;
mod jdk;
mod method;
mod native;
mod objects;
mod options;
mod reports;
mod value;
mod vm;

pub use builder::{Builder, Capability};
pub use env::{ClassName, Env};
pub use error::{Error, Exception, Result};
pub use method::{Constructor, Method, StaticMethod};
pub use native::HostFunction;
pub use objects::JavaPrimitive;
pub use options::{ExecutionMode, MODULE_OPTIONS, OptionError};
pub use reports::Statistics;
pub use value::{JavaValue, Object, Parameters};
pub use vm::{Deadline, Interrupter, Vm, shut_down};
