//! From Rust into compiled code.

use basalt_core::{Error, LoopFrame, MethodRef, Result, Thread};
use basalt_layout::call::{ARGUMENT_REGISTERS, Argument, ArgumentPlacer, EnterStub};
use smallvec::{SmallVec, smallvec};

use crate::Driver;

const REGISTERS: usize = ARGUMENT_REGISTERS as usize;

/// An argument's place, counted in words through the registers and on into the stack.
pub(crate) fn word_index(argument: Argument) -> usize {
    match argument {
        Argument::Register(register) => register.into(),
        Argument::Stack(offset) => REGISTERS + offset as usize / 4,
    }
}

impl Driver {
    /// # Safety
    /// `entry` is installed, and `words` holds its registers and `stack_bytes` more, with current references.
    #[inline]
    unsafe fn enter(&self, thread: &mut Thread, entry: u32, words: &[u32], stack_bytes: u32) -> Result<u64> {
        let header = std::ptr::from_ref(thread.header()).expose_provenance() as u32;
        // Exits find the thread again through its context.
        std::ptr::from_mut(thread).expose_provenance();
        // SAFETY: the stub has this signature, and the caller vouches for the rest.
        let result = unsafe {
            let stub = std::mem::transmute::<*mut (), EnterStub>(basalt_runtime::os::memory::pointer(self.stubs.enter));
            stub(header, entry, words.as_ptr(), stack_bytes)
        };
        if thread.take_unwound() { Err(Error::PENDING) } else { Ok(result) }
    }

    pub(crate) fn enter_method(
        &self,
        thread: &mut Thread,
        method: MethodRef,
        entry: u32,
        slots: &[u64],
    ) -> Result<u64> {
        if thread.stack_exhausted() {
            return Err(Error::stack_overflow());
        }
        let mut words: SmallVec<[u32; 2 * REGISTERS]> = smallvec![0; (2 * slots.len()).max(REGISTERS)];
        let (mut placer, mut slot) = (ArgumentPlacer::default(), 0);
        for &kind in method.cached_argument_kinds() {
            let index = word_index(placer.place(kind));
            words[index] = slots[slot] as u32;
            if kind.words() == 2 {
                words[index + 1] = (slots[slot] >> 32) as u32;
            }
            slot += kind.words();
        }
        // SAFETY: the interpreter has just read the entry and the arguments.
        unsafe { self.enter(thread, entry, &words, placer.stack_bytes()) }
    }

    pub(crate) fn enter_at_loop(&self, thread: &mut Thread, entry: u32, frame: &LoopFrame) -> Result<u64> {
        let mut words = [0; REGISTERS];
        words[0] = frame.slots.as_ptr().expose_provenance() as u32;
        // SAFETY: no safepoint has passed since the entry was looked up and the frame was copied.
        unsafe { self.enter(thread, entry, &words, 0) }
    }
}
