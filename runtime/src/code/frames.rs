//! Walking compiled frames.
//!
//! A thread's stack holds segments of compiled frames, each running from an entry stub to an exit into Rust. The
//! thread lists its exits, and the frame pointers lead from each of them back to the entry stub.

use super::{Code, CodeCache, EncodedSite};
use crate::os::memory::pointer;
use crate::{RootVisitor, Stopped, Thread};
use basalt_layout::MethodId;
use basalt_layout::call::{FRAME_POINTER, RETURN_ADDRESS, STACK_ARGUMENTS_OFFSET, STACK_POINTER};
use basalt_layout::site::Location;
use basalt_layout::thread::ExitFrame;

/// What a thread knows about its compiled frames.
#[derive(Default)]
pub(crate) struct Exits {
    /// Oldest first.
    frames: Vec<*mut ExitFrame>,
    /// The frame pointer of each invalidated frame, with the return address that was taken from it; innermost last.
    redirected: Vec<(u32, u32)>,
    /// An exception is on its way out through the newest entry stub.
    unwound: bool,
}

/// A frame of compiled code that is waiting at a site.
#[derive(Clone, Copy)]
pub struct CompiledFrame<'a> {
    pub code: &'a Code,
    /// Returning to it leads to deoptimization.
    pub is_invalidated: bool,
    return_address: u32,
    return_address_slot: *mut u32,
    frame_pointer: u32,
    /// Of the segment; its registers are this frame's only if it is the innermost.
    exit: *mut ExitFrame,
}

fn register(exit: *mut ExitFrame, number: u8) -> *mut u32 {
    const { assert!(std::mem::offset_of!(ExitFrame, registers) == 0) };
    exit.cast::<u32>().wrapping_add(number.into())
}

impl<'a> CompiledFrame<'a> {
    pub fn site(&self) -> EncodedSite<'a> {
        self.code.sites.find(self.return_address - self.code.start).expect("compiled code calls out only at sites")
    }

    fn address(&self, location: Location) -> *mut u32 {
        match location {
            Location::Register(number) => register(self.exit, number),
            Location::Frame(offset) => pointer(self.frame_pointer.wrapping_add_signed(offset)),
        }
    }

    /// The value of one or two words at a location that the frame's site names.
    pub fn read(&self, location: Location, words: usize) -> u64 {
        // SAFETY: the site's locations lie in the frame or in its exit frame.
        let word = |index| u64::from(unsafe { *self.address(location).add(index) });
        if words == 2 { word(1) << 32 | word(0) } else { word(0) }
    }

    fn visit_roots(&self, visitor: &mut dyn RootVisitor) {
        visitor.keep_class(self.code.holder);
        let (derived, references) = self.site().pointers();
        // SAFETY: the site's locations lie in the frame or in its exit frame, and the thread is stopped.
        unsafe {
            // A derived pointer is an offset for as long as its object may move.
            let rebase = |by: fn(u32, u32) -> u32| {
                for derived in &derived {
                    *self.address(derived.pointer) = by(*self.address(derived.pointer), *self.address(derived.base));
                }
            };
            rebase(u32::wrapping_sub);
            references.for_each(|location| visitor.visit(&mut *self.address(location)));
            rebase(u32::wrapping_add);
        }
    }
}

impl Exits {
    /// The frame with this frame pointer, unless the return address leads into the entry stub.
    fn frame<'a>(
        &self,
        cache: &'a CodeCache,
        exit: *mut ExitFrame,
        frame_pointer: u32,
        return_address_slot: *mut u32,
    ) -> Option<CompiledFrame<'a>> {
        // SAFETY: the slot is part of a live frame.
        let mut return_address = unsafe { *return_address_slot };
        let is_invalidated = return_address == cache.return_to_invalid();
        if is_invalidated {
            let index = self.redirected.binary_search_by(|&(other, _)| frame_pointer.cmp(&other));
            return_address = self.redirected[index.expect("every redirection is recorded")].1;
        }
        let code = cache.find(return_address)?;
        Some(CompiledFrame { code, is_invalidated, return_address, return_address_slot, frame_pointer, exit })
    }

    fn innermost<'a>(&self, cache: &'a CodeCache, exit: *mut ExitFrame) -> Option<CompiledFrame<'a>> {
        // SAFETY: a listed exit frame is live.
        self.frame(cache, exit, unsafe { *register(exit, FRAME_POINTER) }, register(exit, RETURN_ADDRESS))
    }

    fn segment<'a>(&self, cache: &'a CodeCache, exit: *mut ExitFrame) -> impl Iterator<Item = CompiledFrame<'a>> {
        std::iter::successors(self.innermost(cache, exit), move |callee| {
            // SAFETY: a compiled frame starts with its caller's frame pointer and the return address.
            self.frame(cache, exit, unsafe { *pointer(callee.frame_pointer) }, pointer(callee.frame_pointer + 4))
        })
    }

    fn all<'a>(&self, cache: &'a CodeCache) -> impl Iterator<Item = CompiledFrame<'a>> {
        self.frames.iter().flat_map(move |&exit| self.segment(cache, exit))
    }

    pub fn visit_roots(&self, cache: &CodeCache, visitor: &mut dyn RootVisitor) {
        self.all(cache).for_each(|frame| frame.visit_roots(visitor));
    }
}

impl Thread {
    #[inline]
    fn exits(&self) -> *mut Exits {
        self.shared.exits.get()
    }

    #[inline]
    fn code_cache(&self) -> &CodeCache {
        self.runtime().code_cache().expect("there is compiled code")
    }

    /// Makes the compiled frames behind an exit visible, until [`pop_exit`](Self::pop_exit).
    ///
    /// # Safety
    /// `exit` is the frame that an exit stub has just built on this thread's stack, and is popped before that returns.
    #[inline]
    pub unsafe fn push_exit(&mut self, exit: *mut ExitFrame) {
        // SAFETY: this thread is running, so the list is its own.
        unsafe { (*self.exits()).frames.push(exit) }
    }

    #[inline]
    pub fn pop_exit(&mut self) {
        // SAFETY: this thread is running, so the list is its own.
        unsafe { (*self.exits()).frames.pop() };
    }

    /// How many segments of compiled frames the stack holds.
    #[inline]
    pub fn exit_depth(&self) -> usize {
        // SAFETY: this thread is running, so the list is its own.
        unsafe { (*self.exits()).frames.len() }
    }

    /// Shows the Java frames of a segment, innermost first, for as long as `each` returns true, and tells whether it
    /// always did. Segment 0 is the oldest.
    pub fn compiled_frames(&self, segment: usize, each: &mut dyn FnMut(MethodId, u16) -> bool) -> bool {
        // SAFETY: this thread is running, so the list is its own.
        let exits = unsafe { &*self.exits() };
        let frames = exits.segment(self.code_cache(), exits.frames[segment]);
        frames.flat_map(|frame| frame.site().positions()).all(|(method, bci)| each(method, bci))
    }

    /// The frame that the newest exit returns to, unless that is the entry stub's.
    pub fn exiting_frame(&self) -> Option<CompiledFrame<'_>> {
        // SAFETY: this thread is running, so the list is its own.
        let exits = unsafe { &*self.exits() };
        exits.innermost(self.code_cache(), *exits.frames.last()?)
    }

    /// Whether the [`exiting_frame`](Self::exiting_frame) is invalidated, without looking it up.
    #[inline]
    pub fn exit_is_invalidated(&self) -> bool {
        // SAFETY: this thread is running, so the list is its own, and a listed exit frame is live.
        let return_address = unsafe { (*self.exits()).frames.last().map(|&exit| *register(exit, RETURN_ADDRESS)) };
        return_address == Some(self.code_cache().return_to_invalid())
    }

    /// Tells whoever called the entry stub that it returns because of an exception.
    pub fn set_unwound(&mut self) {
        // SAFETY: this thread is running, so the flag is its own.
        unsafe { (*self.exits()).unwound = true }
    }

    #[inline]
    pub fn take_unwound(&mut self) -> bool {
        // SAFETY: this thread is running, so the flag is its own.
        unsafe { std::mem::take(&mut (*self.exits()).unwound) }
    }

    /// Removes the [`exiting_frame`](Self::exiting_frame), so that the exit returns as that frame would have.
    pub fn pop_frame(&self, frame: CompiledFrame) {
        // SAFETY: this thread is running, and the frame is the innermost of its exit.
        unsafe {
            if frame.is_invalidated {
                (*self.exits()).redirected.pop();
            }
            *register(frame.exit, RETURN_ADDRESS) = *pointer(frame.frame_pointer + 4);
            *register(frame.exit, FRAME_POINTER) = *pointer(frame.frame_pointer);
            *register(frame.exit, STACK_POINTER) = frame.frame_pointer + STACK_ARGUMENTS_OFFSET;
        }
    }

    /// Makes the exit continue at a landing pad of the [`exiting_frame`](Self::exiting_frame), which is still valid.
    pub fn land(&self, frame: CompiledFrame, offset: u32) {
        assert!(!frame.is_invalidated);
        // SAFETY: this thread is running, and the frame is the innermost of its exit.
        unsafe {
            *register(frame.exit, RETURN_ADDRESS) = frame.code.start + offset;
            *register(frame.exit, STACK_POINTER) = frame.frame_pointer - frame.code.frame_bytes;
        }
    }
}

impl Stopped<'_> {
    /// Shows the code of every compiled frame of every thread. Where `is_invalid` returns true, the frame is not run
    /// again: whatever returns to it arrives at the stub of `ReturnToInvalid`.
    pub fn review_frames(&self, is_invalid: &mut dyn FnMut(&Code) -> bool) {
        let cache = self.thread().code_cache();
        for thread in &self.threads {
            // SAFETY: the thread is stopped, or is the calling one.
            let exits = unsafe { &mut *thread.exits.get() };
            let doomed: Vec<_> =
                exits.all(cache).filter(|frame| is_invalid(frame.code) && !frame.is_invalidated).collect();
            for frame in doomed {
                exits.redirected.push((frame.frame_pointer, frame.return_address));
                // SAFETY: the slot is part of a frame of the stopped thread.
                unsafe { *frame.return_address_slot = cache.return_to_invalid() };
            }
            exits.redirected.sort_unstable_by_key(|&(frame_pointer, _)| std::cmp::Reverse(frame_pointer));
        }
    }
}
