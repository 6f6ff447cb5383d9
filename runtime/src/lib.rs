//! Heap, collector, threads, monitors, code cache and the operating system.
//!
//! A [`Runtime`] is one Java heap with everything that has to stop when it is collected. Code touches the heap only
//! through an attached [`Thread`]. A [`Ref`] borrows that thread, and whatever may collect takes it by `&mut`, so a
//! reference that could be stale does not compile; [`Local`], [`Global`] and [`Root`] carry one across.
#![cfg_attr(target_arch = "hexagon", feature(asm_experimental_arch))]

mod allocator;
pub mod atomic;
pub mod class;
pub mod code;
pub mod copy;
mod heap;
mod metadata;
mod monitor;
mod object;
pub mod os;
mod roots;
mod runtime;
mod thread;

pub use allocator::CachingAllocator;
pub use heap::{HeapStatistics, OutOfMemory, ReferenceFields};
pub use metadata::Metadata;
pub use monitor::{NotOwner, Wakeup};
pub use object::{Array, Element, Field, Primitive, Ref, Reference};
pub use roots::{Global, Root, RootVisitor, Weak};
pub use runtime::{Config, Runtime};
pub use thread::{HandleMark, Local, RemoteThread, Stopped, Thread, VisitFrames};
