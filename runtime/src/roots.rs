//! References held outside the heap, in slots that never move.
//!
//! A slot that is given a young object is remembered, so a young collection costs nothing for the others.

use crate::os::memory::pointer;
use crate::{Metadata, OutOfMemory, Ref, Thread};
use basalt_layout::{ClassId, ObjectId};
use std::num::NonZeroU32;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

/// Is shown the references in a thread's frames during a collection.
pub trait RootVisitor {
    /// Updates a reference, which may be null. A slot must be shown only once.
    fn visit(&mut self, slot: &mut u32);

    /// Keeps a class from being unloaded, because one of its methods is running.
    fn keep_class(&mut self, class: ClassId);
}

/// A slot of a [`Metadata`] arena, valid as long as that is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Root(NonZeroU32);

impl Root {
    /// # Safety
    /// `address` came from [`Root::address`] of a slot that is still valid.
    #[inline(always)]
    pub unsafe fn from_address(address: u32) -> Root {
        // SAFETY: no slot lies at address zero.
        Root(unsafe { NonZeroU32::new_unchecked(address) })
    }

    #[inline(always)]
    pub fn address(self) -> u32 {
        self.0.get()
    }

    pub fn id(self) -> ObjectId {
        ObjectId(self.address())
    }

    #[inline(always)]
    pub(crate) fn slot<'a>(self) -> &'a AtomicU32 {
        // SAFETY: a root is an aligned word of an arena that its user keeps alive.
        unsafe { AtomicU32::from_ptr(pointer(self.address())) }
    }

    #[inline(always)]
    pub fn get(self, thread: &Thread) -> Option<Ref<'_>> {
        // SAFETY: the collector keeps the slot current.
        unsafe { thread.reference(self.slot().load(Ordering::Acquire)) }
    }

    pub fn set(self, thread: &Thread, value: Option<Ref>) {
        let value = Ref::address_of(value);
        let old = self.slot().swap(value, Ordering::SeqCst);
        thread.runtime().heap.root_written(self, old, value);
    }
}

#[derive(Default)]
pub(crate) struct SlotPool {
    /// Every slot, in use or not; a free one holds null.
    pub all: Vec<Root>,
    free: Vec<Root>,
}

impl SlotPool {
    pub fn take(&mut self, arena: &Metadata) -> Result<Root, OutOfMemory> {
        const BATCH: u32 = 16;
        if self.free.is_empty() {
            let start = arena.allocate(4 * BATCH)?;
            for index in 0..BATCH {
                let root = self.adopt(start + 4 * index);
                self.free.push(root);
            }
        }
        self.free.pop().ok_or(OutOfMemory)
    }

    pub fn adopt(&mut self, address: u32) -> Root {
        let root = Root(NonZeroU32::new(address).expect("arenas do not start at zero"));
        self.all.push(root);
        root
    }

    pub fn give_back(&mut self, root: Root) {
        // The owner need not be attached, so a collection may be updating the slot. If its store wins, a free slot
        // keeps one object alive until the slot is used again.
        root.slot().store(0, Ordering::Release);
        self.free.push(root);
    }
}

/// Keeps an object alive until dropped. Any thread of the runtime may use it.
pub struct Global {
    root: Root,
    arena: Arc<Metadata>,
}

impl Global {
    pub fn new(thread: &Thread, object: Ref) -> Global {
        Global::in_arena(thread, object, &thread.runtime().metadata)
    }

    fn in_arena(thread: &Thread, object: Ref, arena: &Arc<Metadata>) -> Global {
        let root = arena.new_root(thread, Some(object));
        // Like any other small Rust allocation, a handle is not allowed to fail.
        let root = root.unwrap_or_else(|_| std::alloc::handle_alloc_error(std::alloc::Layout::new::<u32>()));
        Global { root, arena: arena.clone() }
    }

    #[inline]
    pub fn get<'t>(&self, thread: &'t Thread) -> Ref<'t> {
        debug_assert!(Arc::ptr_eq(&self.arena, &thread.runtime().metadata));
        self.root.get(thread).expect("a global handle is never null")
    }

    pub fn root(&self) -> Root {
        self.root
    }
}

impl Drop for Global {
    fn drop(&mut self) {
        self.arena.free_root(self.root);
    }
}

/// Refers to an object without keeping it alive past a full collection.
pub struct Weak(Global);

impl Weak {
    pub fn new(thread: &Thread, object: Ref) -> Weak {
        Weak(Global::in_arena(thread, object, &thread.runtime().weak_roots))
    }

    #[inline]
    pub fn get<'t>(&self, thread: &'t Thread) -> Option<Ref<'t>> {
        self.0.root.get(thread)
    }

    pub fn is_cleared(&self) -> bool {
        self.0.root.slot().load(Ordering::Acquire) == 0
    }
}
