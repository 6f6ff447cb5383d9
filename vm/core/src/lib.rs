//! Class loading, linking and the interpreter.
//!
//! Metadata is shared as `&'static` references, which stands for "as long as its class is loaded": a class stays
//! loaded while its mirror, its loader or an instance is reachable, or one of its methods is running. No such
//! reference may be kept past the last attached [`Thread`] and the [`Vm`] itself.

mod boot;
mod call;
mod class;
mod error;
pub mod exception;
mod field;
pub mod handles;
pub mod image;
mod interpreter;
mod known;
mod loader;
mod method;
pub mod modules;
mod native;
pub mod profile;
mod reflect;
mod resolve;
mod string;
mod thread;
mod threads;
mod throwable;
mod tiering;
mod value;
mod vm;

pub use basalt_runtime::{Array, Global, Local, Ref, Reference, Root, Weak};
pub use boot::BootError;
pub use class::{Class, ClassRef};
pub use error::{Error, Result};
pub use field::{Field, FieldRef};
pub use interpreter::{Continuation, Frame, LoopFrame, ResumedFrame};
pub use known::Known;
pub use loader::{Definition, Hidden, Loader, LoaderRef};
pub use method::{Annotation, Method, MethodRef};
pub use native::{Argument, Arguments, ClassNatives, IntoNative, Natives, Returned};
pub use resolve::{Call, Constant, Site};
pub use thread::Thread;
pub use threads::{ThreadStatus, Threads};
pub use throwable::Backtrace;
pub use tiering::Tiering;
pub use value::Value;
pub use vm::{Options, Vm};
