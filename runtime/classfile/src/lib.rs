//! Class-file parsing, bytecode decoding and bytecode data flow.
//!
//! Every type is a view over the caller's bytes, decoded when asked for. No input makes this crate panic: bad bytes
//! give a [`FormatError`]. It checks structure only; the rules of JVMS 4.8 to 4.10 are the verifier's.
#![forbid(unsafe_code)]

pub mod access;
pub mod attribute;
mod class;
mod code;
mod decode;
pub mod descriptor;
mod error;
pub mod flow;
mod instruction;
pub mod mutf8;
mod pool;
mod reader;
pub mod subroutines;

pub use access::AccessFlags;
pub use attribute::{Attribute, Attributes};
pub use class::{ClassFile, Member, Members};
pub use code::{Code, Handler, LineNumber, LocalVariable};
pub use descriptor::{FieldType, MethodDescriptor};
pub use error::{FormatError, Result};
pub use instruction::{BinaryOp, Condition, Instruction, InvokeKind, StackOp, Switch, Unordered};
pub use pool::{Constant, ConstantPool, DynamicRef, MemberKind, MemberRef, ReferenceKind};
pub use reader::{Reader, Row, Table};

/// The offset of an instruction in its method's code.
pub type Bci = u32;
