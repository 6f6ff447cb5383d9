//! The compiler's graph: SSA over a control-flow graph, with frame states.
//!
//! The graph is always reducible, has no two edges between the same blocks, and keeps no use lists: a pass calls
//! [`Graph::replace`] as it goes, and [`Graph::tidy`] when it is done.
#![forbid(unsafe_code)]

mod access;
mod cfg;
mod condition;
mod context;
mod edit;
mod fact;
mod graph;
mod op;
mod print;
mod state;
mod table;
mod tidy;
mod vector;
mod verify;

pub use access::{Access, Place, Stream};
pub use cfg::{Cfg, Loop, LoopId};
pub use condition::Condition;
pub use context::Context;
pub use fact::{Fact, Range, Referent};
pub use graph::{Args, Block, Body, Cases, Edge, Graph, Node, Switch, Value};
pub use op::{Effect, Op, Type};
pub use print::{class_name, method_name, source_position};
pub use state::{FrameState, State, VirtualState};
pub use table::{Entity, Table};
pub use vector::{Lane, VECTOR_BYTES, VectorAccess, VectorOp};
pub use verify::verify;
