//! A thread's interpreter stack: slots grow up from one end of a block, and frame records down from the other.
//!
//! A callee's first locals are the slots in which its caller put the arguments, and it leaves its result in the first.

use std::fmt;
use std::mem::MaybeUninit;
use std::ops::ControlFlow;

use basalt_classfile::attribute::SOURCE_FILE;
use basalt_classfile::mutf8;
use basalt_layout::MethodId;

use super::locks::Lock;
use super::word::{Address, Op, Word};
use crate::{Error, Method, MethodRef, Result, Thread};

/// A Java frame, whether interpreted, compiled or native.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    pub method: MethodRef,
    /// Zero in a native method.
    pub bci: u16,
}

impl Frame {
    pub fn source_file(&self) -> Option<&'static [u8]> {
        let class = self.method.class();
        class.pool().utf8(class.attribute(SOURCE_FILE)?.index().ok()?).ok()
    }
}

/// As in a stack trace: `a.B.run(B.java:12)`.
impl fmt::Display for Frame {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let place = match (self.source_file().map(mutf8::to_str), self.method.line_at(self.bci)) {
            _ if self.method.access().is_native() => "Native Method".into(),
            (Some(file), Some(line)) => format!("{file}:{line}"),
            (Some(file), None) => file.into(),
            (None, _) => "Unknown Source".into(),
        };
        write!(formatter, "{}.{}({place})", self.method.class(), mutf8::to_str(self.method.name()))
    }
}

/// The `owner` of a record where Rust called the interpreter.
const ENTRY: u32 = 0;
/// The `owner` of a record where Rust called compiled code. Its `word` is the number of their segment.
const COMPILED: u32 = 1;
/// Set in `word` if the instruction has not yet taken its operands.
const STOPPED: usize = 1;

/// An entry record seems to be making a call, which returns to the second of these.
static EXIT: [u64; 2] = [Word::new(Op::Nop, 0, 0, 0).to_bits(), Word::new(Op::Exit, 0, 0, 0).to_bits()];

#[repr(C)]
pub(super) struct Record {
    /// The invoke instruction that the frame waits at, unless it is `STOPPED`; null until the method has started.
    /// In the running frame, it is stale until the dispatch loop stops.
    pub word: Address,
    pub slots: *mut u64,
    /// The id of the method, unless it is `ENTRY` or `COMPILED`.
    pub owner: u32,
}

/// Where a frame of a method is.
#[derive(Clone, Copy)]
pub(super) enum Position {
    /// Only its arguments are in its slots.
    Unstarted,
    /// At an instruction that has not yet taken its operands.
    Stopped(Address),
    /// Waiting for a callee, which has the arguments.
    Calling(Address),
}

impl Record {
    #[inline]
    pub fn method(&self) -> Option<MethodRef> {
        (self.owner > COMPILED).then(|| Method::of(MethodId(self.owner)))
    }

    fn compiled_segment(&self) -> Option<usize> {
        (self.owner == COMPILED).then(|| self.word.addr())
    }

    pub fn position(&self) -> Position {
        match self.word.addr() {
            0 => Position::Unstarted,
            address if address & STOPPED != 0 => Position::Stopped(self.word.map_addr(|address| address & !STOPPED)),
            _ => Position::Calling(self.word),
        }
    }

    /// The instruction that the frame is at, or null.
    #[inline]
    pub fn current_word(&self) -> Address {
        self.word.map_addr(|address| address & !STOPPED)
    }

    #[inline(always)]
    pub fn stop_at(&mut self, word: Address) {
        self.word = word.map_addr(|address| address | STOPPED);
    }

    pub fn bci(&self, method: MethodRef) -> u16 {
        if self.word.is_null() { 0 } else { method.locate(self.current_word()).1.bci }
    }

    /// The first slot that the frame does not use.
    #[inline]
    fn end(&self) -> *mut u64 {
        match self.method() {
            Some(method) if self.word.is_null() => self.slots.wrapping_add(method.execution().argument_slots),
            Some(method) => self.slots.wrapping_byte_add(method.frame_bytes()),
            None => self.slots,
        }
    }
}

pub(crate) struct Stack {
    /// The innermost record. There is always one.
    pub(super) top: *mut Record,
    /// How many more back edges the dispatch loop may take before it stops.
    pub(super) fuel: i32,
    /// In the order in which they were taken.
    pub(super) locks: Vec<Lock>,
    memory: *mut [MaybeUninit<u64>],
}

impl Stack {
    /// Fails if the system has no room. Pages that no frame reaches are never touched.
    pub fn reserve(bytes: usize) -> Option<Box<[MaybeUninit<u64>]>> {
        const MIN_BYTES: usize = 16 << 10;
        let (mut memory, words) = (Vec::new(), bytes.max(MIN_BYTES) / size_of::<u64>());
        memory.try_reserve_exact(words).ok()?;
        // SAFETY: there is room for that many, and they need no initialization.
        unsafe { memory.set_len(words) };
        Some(memory.into())
    }

    pub fn new(memory: Box<[MaybeUninit<u64>]>) -> Stack {
        let (words, memory) = (memory.len(), Box::into_raw(memory));
        let slots = memory.cast::<u64>();
        // SAFETY: the last record's worth of the block is aligned, and is the stack's own.
        let top = unsafe {
            let top = slots.add(words).cast::<Record>().sub(1);
            top.write(Record { word: EXIT.as_ptr().cast_mut(), slots, owner: ENTRY });
            top
        };
        Stack { top, fuel: super::run::BACK_EDGES_PER_REPORT, locks: Vec::new(), memory }
    }

    #[inline]
    pub(super) fn top(&mut self) -> &mut Record {
        // SAFETY: `top` always points at a record in the block.
        unsafe { &mut *self.top }
    }

    /// Innermost first.
    pub(super) fn records(&self) -> &[Record] {
        // SAFETY: the records fill the block from `top` to its end.
        unsafe {
            let end = self.memory.cast::<u64>().add(self.memory.len()).cast::<Record>();
            std::slice::from_raw_parts(self.top, end.offset_from_unsigned(self.top))
        }
    }

    /// Whether `bytes` from `slots` on stay clear of the records, with room to spare for the record of a call of
    /// compiled code, which is pushed without a check.
    #[inline(always)]
    pub(super) fn has_room(top: *mut Record, slots: *mut u64, bytes: usize) -> bool {
        const SPARE_RECORDS: usize = 4;
        slots.addr() + bytes <= top.addr() - SPARE_RECORDS * size_of::<Record>()
    }

    /// Pushes the record of a method that has not started, and whose frame takes `bytes` so far.
    #[inline]
    pub(super) fn push(&mut self, method: MethodRef, slots: *mut u64, bytes: usize) -> Result<()> {
        if !Stack::has_room(self.top, slots, bytes) {
            return Err(Error::stack_overflow());
        }
        self.push_record(Record { word: std::ptr::null_mut(), slots, owner: method.id().0 });
        Ok(())
    }

    /// Pushes an entry record, and gives the place for `slots` arguments.
    #[inline]
    pub(super) fn push_entry(&mut self, count: usize) -> Result<*mut u64> {
        let slots = self.top().end();
        if !Stack::has_room(self.top, slots, (1 + count) * size_of::<u64>()) {
            return Err(Error::stack_overflow());
        }
        self.push_record(Record { word: EXIT.as_ptr().cast_mut(), slots, owner: ENTRY });
        Ok(slots)
    }

    #[inline]
    fn push_record(&mut self, record: Record) {
        self.top = self.top.wrapping_sub(1);
        assert!(record.slots.addr() <= self.top.addr());
        // SAFETY: the new record lies above every slot that is in use.
        unsafe { self.top.write(record) };
    }

    #[inline]
    pub(super) fn pop(&mut self) {
        self.top = self.top.wrapping_add(1);
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        // SAFETY: `new` made the block from a box.
        drop(unsafe { Box::from_raw(self.memory) });
    }
}

impl Thread {
    /// Runs `work`, which enters compiled code. Nothing from `slots` on is needed once it has.
    pub(super) fn in_compiled_code<R>(&mut self, slots: *mut u64, work: impl FnOnce(&mut Thread) -> R) -> R {
        let word = std::ptr::without_provenance_mut(self.exit_depth());
        self.stack.push_record(Record { word, slots, owner: COMPILED });
        let result = work(self);
        self.stack.pop();
        result
    }

    /// Shows every Java frame, innermost first, until `visit` breaks.
    pub fn walk_frames(&self, visit: &mut dyn FnMut(Frame) -> ControlFlow<()>) -> ControlFlow<()> {
        let mut end = self.exit_depth();
        for record in self.stack.records() {
            if let Some(method) = record.method() {
                visit(Frame { method, bci: record.bci(method) })?;
            } else if let Some(first) = record.compiled_segment() {
                let mut each = |method, bci| visit(Frame { method: Method::of(method), bci }).is_continue();
                if !(first..end).rev().all(|segment| self.compiled_frames(segment, &mut each)) {
                    return ControlFlow::Break(());
                }
                end = first;
            }
        }
        ControlFlow::Continue(())
    }

    /// The innermost frame that is wanted.
    pub fn find_frame(&self, mut is_wanted: impl FnMut(Frame) -> bool) -> Option<Frame> {
        let mut found = None;
        let _ = self.walk_frames(&mut |frame| {
            found = is_wanted(frame).then_some(frame);
            if found.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        found
    }

    /// Every Java frame, innermost first.
    pub fn frames(&self) -> Vec<Frame> {
        let mut frames = Vec::new();
        self.find_frame(|frame| {
            frames.push(frame);
            false
        });
        frames
    }
}
