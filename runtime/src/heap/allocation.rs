//! Allocation by a thread: from its own zeroed buffer, or through the heap, which may collect.

use super::{Collection, Heap, OutOfMemory};
use crate::class::{self, Descriptor, MIRROR_BYTES_OFFSET, MIRROR_CLASS_OFFSET, MIRROR_REFERENCES_OFFSET};
use crate::os::memory::pointer;
use crate::{Local, Ref, Thread, copy};
use basalt_layout::ClassId;
use basalt_layout::object::{ALIGNMENT, CLASS_OFFSET, ELEMENTS_OFFSET, FIELDS_OFFSET, LENGTH_OFFSET, array_bytes};
use basalt_layout::thread::MAX_INLINE_ALLOCATION;
use std::sync::atomic::Ordering::Relaxed;

impl Thread {
    #[inline(always)]
    fn bump(&self, bytes: u32) -> Option<u32> {
        let header = self.header();
        let top = header.allocation_top.load(Relaxed);
        (bytes <= header.allocation_limit.load(Relaxed) - top).then(|| {
            header.allocation_top.store(top + bytes, Relaxed);
            top
        })
    }

    /// A zeroed object with its class word set.
    #[inline(always)]
    fn allocate(&mut self, class: ClassId, bytes: u32) -> Result<u32, OutOfMemory> {
        let object = match self.bump(bytes) {
            Some(object) => object,
            None => self.allocate_slowly(class, bytes)?,
        };
        // SAFETY: the memory was just allocated.
        unsafe { *pointer(object + CLASS_OFFSET) = class.0 };
        Ok(object)
    }

    #[cold]
    fn allocate_slowly(&mut self, class: ClassId, bytes: u32) -> Result<u32, OutOfMemory> {
        let holds_references = Descriptor::of(class).form != class::Form::PrimitiveArray;
        self.collect_until(bytes, &|thread| thread.runtime().heap.allocate(thread.header(), bytes, holds_references))
    }

    /// Makes the allocation buffer hold at least this many bytes.
    pub fn refill(&mut self, bytes: u32) -> Result<(), OutOfMemory> {
        self.collect_until(bytes, &|thread| thread.runtime().heap.refill(thread.header(), bytes)).map(drop)
    }

    /// Tries to make the buffer hold this many bytes out of a small reserve, without collecting. It is for work that
    /// has to be done before an `OutOfMemoryError` can be thrown.
    pub fn refill_from_reserve(&self, bytes: u32) -> Result<(), OutOfMemory> {
        let heap = &self.runtime().heap;
        let mut state = heap.state.lock();
        state.spaces.open_reserve(bytes);
        Heap::refill_locked(state, self.header(), bytes).map(drop).ok_or(OutOfMemory)
    }

    #[inline(always)]
    fn fresh(&self, object: u32) -> Ref<'_> {
        // SAFETY: the callers have just allocated the object, so it is current and not null.
        unsafe { self.reference(object).unwrap_unchecked() }
    }

    /// Allocates without a chance of collecting, if the thread's buffer has room.
    #[inline(always)]
    pub fn try_allocate_instance(&self, class: ClassId) -> Option<Ref<'_>> {
        let object = self.bump(class::instance_bytes(class))?;
        // SAFETY: the memory was just allocated.
        unsafe { *pointer(object + CLASS_OFFSET) = class.0 };
        Some(self.fresh(object))
    }

    /// Likewise for an array. A length that is negative as an `int` never fits.
    #[inline(always)]
    pub fn try_allocate_array(&self, class: ClassId, length: u32) -> Option<Ref<'_>> {
        let log2_bytes = Descriptor::of(class).log2_element_bytes;
        let bytes = (length < MAX_INLINE_ALLOCATION).then(|| ELEMENTS_OFFSET + (length << log2_bytes))?;
        let object = self.bump((bytes + ALIGNMENT - 1) & !(ALIGNMENT - 1))?;
        // SAFETY: the memory was just allocated.
        unsafe {
            *pointer(object + CLASS_OFFSET) = class.0;
            *pointer(object + LENGTH_OFFSET) = length;
        }
        Some(self.fresh(object))
    }

    /// Like [`new_instance`](Self::new_instance), for a caller that stores the address in a root of its own at once.
    #[inline]
    pub fn allocate_instance(&mut self, class: ClassId) -> Result<Ref<'_>, OutOfMemory> {
        debug_assert!(class::element_storage(class).is_none());
        let object = self.allocate(class, class::instance_bytes(class))?;
        Ok(self.fresh(object))
    }

    #[inline]
    pub fn allocate_array(&mut self, class: ClassId, length: u32) -> Result<Ref<'_>, OutOfMemory> {
        let element = class::element_storage(class).expect("the class is an array class");
        let object = self.allocate(class, array_bytes(element, length).ok_or(OutOfMemory)?)?;
        // SAFETY: the array was just allocated.
        unsafe { *pointer(object + LENGTH_OFFSET) = length };
        Ok(self.fresh(object))
    }

    pub fn new_instance(&mut self, class: ClassId) -> Result<Local, OutOfMemory> {
        let object = self.allocate_instance(class)?.address();
        Ok(self.local_at(object))
    }

    pub fn new_array(&mut self, class: ClassId, length: u32) -> Result<Local, OutOfMemory> {
        let object = self.allocate_array(class, length)?.address();
        Ok(self.local_at(object))
    }

    /// An instance of `java.lang.Class`, followed by `static_bytes` of static fields that begin with
    /// `static_references` references. `mirrored` is `None` for a primitive type.
    pub fn new_mirror(
        &mut self,
        class_class: ClassId,
        mirrored: Option<ClassId>,
        static_references: u32,
        static_bytes: u32,
    ) -> Result<Local, OutOfMemory> {
        assert!(
            Descriptor::of(class_class).kind == class::InstanceKind::Mirror && 4 * static_references <= static_bytes
        );
        let bytes = class::instance_bytes(class_class) + static_bytes.next_multiple_of(ALIGNMENT);
        let object = self.allocate(class_class, bytes)?;
        // SAFETY: the mirror was just allocated, and its class leaves room for these words.
        unsafe {
            *pointer(object + MIRROR_CLASS_OFFSET) = mirrored.map_or(0, |class| class.0);
            *pointer(object + MIRROR_BYTES_OFFSET) = bytes;
            *pointer(object + MIRROR_REFERENCES_OFFSET) = static_references;
        }
        Ok(self.local_at(object))
    }

    /// A shallow copy, neither locked nor hashed.
    pub fn clone_object(&mut self, original: Local) -> Result<Local, OutOfMemory> {
        let (class, bytes) = (self.get(original).class(), self.get(original).bytes());
        let clone = self.allocate(class, bytes)?;
        let (target, source) = (clone + FIELDS_OFFSET, self.get(original).address() + FIELDS_OFFSET);
        // SAFETY: both objects have this size. A new object needs no card marks.
        unsafe { copy::conjoint(pointer(target), pointer(source), (bytes - FIELDS_OFFSET) as usize) };
        Ok(self.local_at(clone))
    }

    /// `System.gc()`: collects the whole heap, clears weak references and unloads classes.
    pub fn collect_garbage(&mut self) {
        super::collect(&self.stop_the_world(), Collection::Full, 0);
    }

    /// Repeats `attempt`, after ever more thorough collections that try to make room for `bytes`.
    fn collect_until(&mut self, bytes: u32, attempt: &dyn Fn(&Thread) -> Option<u32>) -> Result<u32, OutOfMemory> {
        if bytes > self.runtime().config.max_heap_bytes {
            return Err(OutOfMemory);
        }
        let epoch = self.runtime().heap.epoch();
        if let Some(address) = attempt(self) {
            return Ok(address);
        }
        let stopped = self.stop_the_world();
        let thread = stopped.thread();
        if thread.runtime().heap.epoch() != epoch
            && let Some(address) = attempt(thread)
        {
            return Ok(address);
        }
        let mut collection = Collection::Young;
        loop {
            let done = super::collect(&stopped, collection, bytes);
            if let Some(address) = attempt(thread) {
                return Ok(address);
            }
            collection = done.more_thorough().ok_or(OutOfMemory)?;
        }
    }
}
