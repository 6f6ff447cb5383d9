//! The interpreter. A method's first call translates it into register form, which one loop then runs.
//!
//! That loop, in `dispatch`, never collects, blocks or throws: it stops and leaves such work to `run`. Calls between
//! interpreted methods stay inside it, on a stack of their own.

mod dispatch;
mod execution;
mod invoke;
mod link;
mod locks;
mod resume;
mod roots;
mod run;
mod stack;
mod translate;
mod translation;
mod word;

pub(crate) use self::execution::{Execution, Linkage};
pub use self::resume::{Continuation, LoopFrame, ResumedFrame};
pub use self::stack::Frame;
pub(crate) use self::stack::Stack;
