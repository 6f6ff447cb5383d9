//! How Java methods call each other in compiled code.
//!
//! A caller loads a [`Cell`] into [`CELL_REGISTERS`] and calls the entry. A call preserves only the stack pointer,
//! the frame pointer and [`THREAD_REGISTER`]. The result, or the exception at a landing pad, arrives in register 0,
//! with the high word in register 1.
//!
//! Wherever a compiled method can be inspected (at a [`Site`](crate::site::Site)) it has a frame of fixed size, and
//! the frame pointer addresses the caller's frame pointer, followed by the return address and then the arguments
//! that were passed on the stack.

use crate::Kind;
use std::sync::atomic::AtomicU32;

pub const ARGUMENT_REGISTERS: u8 = 12;
pub const CELL_REGISTERS: [u8; 2] = [14, 15];
pub const THREAD_REGISTER: u8 = 27;
pub const STACK_POINTER: u8 = 29;
pub const FRAME_POINTER: u8 = 30;
pub const RETURN_ADDRESS: u8 = 31;

/// The distance from the frame pointer to the stack arguments, which is also the caller's stack pointer.
pub const STACK_ARGUMENTS_OFFSET: u32 = 8;

/// A way into a method. Each method has one of its own, and dispatch tables hold copies that the VM keeps current.
#[derive(Default)]
#[repr(C, align(8))]
pub struct Cell {
    /// Compiled code, or the stub of [`ExitCall::Interpret`](crate::foreign::ExitCall::Interpret).
    pub entry: AtomicU32,
    /// The [`MethodId`](crate::MethodId), for that stub.
    pub method: AtomicU32,
}

/// Where an argument travels. A 64-bit one takes an even register and the next, or an 8-aligned offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    Register(u8),
    /// Bytes above the caller's stack pointer. Only the callee's prologue reads it, so no map needs to list it.
    Stack(u32),
}

/// Places a method's arguments one by one, the receiver first.
#[derive(Clone, Copy, Debug, Default)]
pub struct ArgumentPlacer {
    words: u32,
}

impl ArgumentPlacer {
    pub fn place(&mut self, kind: Kind) -> Argument {
        let size = kind.words() as u32;
        let word = self.words.next_multiple_of(size);
        self.words = word + size;
        match word.checked_sub(ARGUMENT_REGISTERS.into()) {
            None => Argument::Register(word as u8),
            Some(on_stack) => Argument::Stack(4 * on_stack),
        }
    }

    /// The stack space that the arguments placed so far need, rounded up to keep the stack aligned.
    pub fn stack_bytes(&self) -> u32 {
        (4 * self.words.saturating_sub(ARGUMENT_REGISTERS.into())).next_multiple_of(8)
    }
}

/// The stub by which Rust enters compiled code. `words` holds the [`ARGUMENT_REGISTERS`] and then `stack_bytes` of
/// stack arguments. An exception that reaches this stub returns from it normally, left pending in the thread.
///
/// The stub's own frame is laid out like a method's, and is recognized by the return address in its callee's frame.
pub type EnterStub = unsafe extern "C" fn(thread: u32, entry: u32, words: *const u32, stack_bytes: u32) -> u64;

/// Code compiled for on-stack replacement takes one argument: the address of an array of 64-bit values, one for each
/// local slot, then each operand-stack slot, then each object that the frame has locked. A `long` or `double` is
/// whole in its first slot. The code reads what it needs before its first safepoint, and takes over the locks,
/// including that of a synchronized method, which comes first.
pub const OSR_SLOT_BYTES: u32 = 8;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_arguments_are_aligned_in_registers_and_on_the_stack() {
        let mut placer = ArgumentPlacer::default();
        assert_eq!(placer.place(Kind::Int), Argument::Register(0));
        for pair in 1..6 {
            assert_eq!(placer.place(Kind::Long), Argument::Register(2 * pair));
        }
        assert_eq!(placer.place(Kind::Reference), Argument::Stack(0));
        assert_eq!(placer.place(Kind::Double), Argument::Stack(8));
        assert_eq!(placer.stack_bytes(), 16);
    }
}
