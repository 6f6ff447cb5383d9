//! What the interpreter asks of a compiler's driver. Without one, every method is interpreted and none is profiled.

use crate::{ClassRef, Local, LoopFrame, MethodRef, Result, Thread};

/// Arguments and results are in slot form: one `u64` for each JVM slot, a `long` or `double` whole in its first, and
/// anything narrower in the low half, whatever the high half holds.
pub trait Tiering: std::any::Any + Send + Sync {
    /// What the cell of a method without compiled code leads to.
    fn interpreter_entry(&self) -> u32;

    /// A method with bytecode and no compiled code is about to run: for the first time, or because as many calls have
    /// passed as this last asked for. Gives how many more may pass unreported. It may collect and block.
    fn method_called(&self, thread: &mut Thread, method: MethodRef) -> u32;

    /// [`Method::back_edges`](crate::Method::back_edges) has grown, and the running frame is at the loop header `bci`.
    /// Gives a token for [`enter_loop`](Self::enter_loop) if compiled code is to take over; no safepoint comes between
    /// the two. It may collect and block.
    fn loop_ran(&self, thread: &mut Thread, method: MethodRef, bci: u16) -> Option<usize>;

    /// Runs the rest of a frame that the interpreter has dropped. The references in `frame` are not roots.
    fn enter_loop(&self, thread: &mut Thread, token: usize, frame: &LoopFrame) -> Result<u64>;

    /// Calls `entry`, the method's compiled code. The references among the arguments are not roots.
    fn call_compiled(&self, thread: &mut Thread, method: MethodRef, entry: u32, arguments: &[u64]) -> Result<u64>;

    /// A class has joined [`Vm::subtypes`](crate::Vm::subtypes), and has no instance yet. It may collect and block.
    fn class_linked(&self, thread: &mut Thread, class: ClassRef);

    /// A `CallSite` has a new target. It may collect and block.
    fn call_site_changed(&self, thread: &mut Thread, site: Local);
}
