//! The part of a thread that compiled code reads and writes.

use std::sync::atomic::AtomicU32;

/// What [`THREAD_REGISTER`](crate::call::THREAD_REGISTER) points at.
#[derive(Default)]
#[repr(C, align(8))]
pub struct ThreadHeader {
    /// The next free byte of the thread's zeroed allocation buffer. One 64-bit load fetches it with the limit.
    pub allocation_top: AtomicU32,
    /// An allocation fits if its end is at most this. Adding [`MAX_INLINE_ALLOCATION`] to it does not wrap.
    pub allocation_limit: AtomicU32,
    /// A poll fires when the stack pointer is below this, unsigned. It is the stack limit, or `u32::MAX` to ask the
    /// thread to stop, so one compare serves as both stack check and safepoint poll.
    pub poll_limit: AtomicU32,
    /// The lock word of an object that this thread has locked once.
    pub lock_word: AtomicU32,
    /// The operands of an [`ExitCall`](crate::foreign::ExitCall); the first also carries its result.
    pub exit_operands: [AtomicU32; 4],
    /// A reference to the current `java.lang.Thread`.
    pub current_thread: AtomicU32,
    /// The state of the generator by which code compiled for stress tests decides when to deoptimize.
    pub stress_seed: AtomicU32,
}

/// Larger objects are allocated by the runtime.
pub const MAX_INLINE_ALLOCATION: u32 = 1 << 20;

/// No compiled frame is larger. The stack limit leaves room for two, since a method without calls need not poll.
pub const MAX_FRAME_BYTES: u32 = 16_000;

/// The registers of compiled code while it is calling Rust.
///
/// The stub of an [`ExitCall`](crate::foreign::ExitCall) builds this on the stack, and afterwards reloads every
/// register from it, the stack and frame pointers included, and jumps to the return address. Rust therefore delivers
/// a result, lands in a handler or returns from a deoptimized frame by editing it.
#[derive(Clone, Debug)]
#[repr(C, align(8))]
pub struct ExitFrame {
    pub registers: [u32; 32],
    /// Predicate, loop and modifier registers, in the stub's own arrangement.
    pub control: [u32; 8],
}

/// The Rust side of an exit; `call` is the [`ExitCall`](crate::foreign::ExitCall) as a number.
pub type ExitHandler = unsafe extern "C" fn(thread: u32, frame: *mut ExitFrame, call: u32);
