//! Threads that are attached to a runtime.
//!
//! A thread is either running, when it may touch the heap and must poll, or blocked, when a collection may go ahead
//! without it. Running covers both Java code and the VM.

mod packets;
mod parking;
mod safepoint;

pub(crate) use packets::start_packet_ticker;
pub use safepoint::Stopped;
pub(crate) use safepoint::Threads;

use crate::code::Exits;
use crate::os::memory::pointer;
use crate::{Ref, RootVisitor, Runtime};
use basalt_layout::object::{CARD_SHIFT, DIRTY_CARD};
use basalt_layout::thread::{MAX_FRAME_BYTES, ThreadHeader};
use std::cell::{Cell, UnsafeCell};
use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

/// Stack below the limit: for two compiled frames, and for Rust code that collects or raises the overflow.
const STACK_RESERVE: usize = 2 * MAX_FRAME_BYTES as usize + (64 << 10);

/// Shows the collector the references that the VM keeps for a thread, given that thread's context. It is called on
/// any thread, while the one it describes is stopped or collecting.
pub type VisitFrames = unsafe fn(context: *mut (), visitor: &mut dyn RootVisitor);

thread_local! {
    /// The attachment in which the calling thread last set a context, for the handler of faults.
    static LATEST: Cell<*const Shared> = const { Cell::new(std::ptr::null()) };
}

/// The part of a thread that others can see. Compiled code holds its address.
#[repr(C)]
pub(crate) struct Shared {
    pub header: ThreadHeader,
    cards: usize,
    stack_limit: usize,
    running: AtomicBool,
    attention: AtomicBool,
    pub parker: parking::Parker,
    packets: packets::Counter,
    kernel_id: crate::os::signal::ThreadId,
    /// The remaining fields belong to the thread while it runs, and to whoever stopped the world while it does not.
    context: Cell<*mut ()>,
    visit_frames: Cell<Option<VisitFrames>>,
    handles: UnsafeCell<Vec<u32>>,
    pub exits: UnsafeCell<Exits>,
    pub hash_state: Cell<u32>,
    /// The object whose monitor the thread is waiting to enter, or waiting on.
    pub awaited: Cell<Option<Local>>,
}

// SAFETY: the cells are handed between the owner and the stopper of the world by the safepoint protocol.
unsafe impl Sync for Shared {}
// SAFETY: the context is only passed back to the VM, under the same protocol.
unsafe impl Send for Shared {}

impl Shared {
    /// # Safety
    /// The world is stopped.
    pub unsafe fn visit_roots(&self, runtime: &Runtime, visitor: &mut dyn RootVisitor) {
        // SAFETY: the thread is not using its cells, and `set_context` vouches for the callback.
        unsafe {
            visitor.visit(&mut *self.header.current_thread.as_ptr());
            (*self.handles.get()).iter_mut().for_each(|slot| visitor.visit(slot));
            if let Some(cache) = runtime.code_cache() {
                (*self.exits.get()).visit_roots(cache, visitor);
            }
            if let Some(visit_frames) = self.visit_frames.get() {
                visit_frames(self.context.get(), visitor);
            }
        }
    }

    fn request_poll(&self) {
        self.header.poll_limit.store(u32::MAX, SeqCst);
    }
}

/// The calling thread's attachment to a runtime, and the token that references borrow. Dropping it detaches.
pub struct Thread {
    pub(crate) shared: Arc<Shared>,
    runtime: Arc<Runtime>,
    not_send: PhantomData<*const ()>,
}

/// A non-null reference that survives collections, until the handles are released past it.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Local(NonZeroU32);

impl Local {
    /// A number that stands for the handle, never zero.
    pub fn to_bits(self) -> u32 {
        self.0.get()
    }

    pub fn from_bits(bits: u32) -> Option<Local> {
        NonZeroU32::new(bits).map(Local)
    }
}

/// A height of the stack of [`Local`] handles.
#[derive(Clone, Copy, Debug)]
pub struct HandleMark(u32);

/// What other threads may do to a thread. It stays valid, and has no effect, after that has detached.
#[derive(Clone)]
pub struct RemoteThread(pub(crate) Arc<Shared>);

impl RemoteThread {
    /// Makes the thread's next [`Thread::poll`] return true, and ends any park, sleep or wait long enough for its
    /// condition to be checked.
    pub fn request_attention(&self) {
        self.0.attention.store(true, SeqCst);
        self.0.request_poll();
        self.interrupt();
    }

    pub fn kernel_id(&self) -> crate::os::signal::ThreadId {
        self.0.kernel_id
    }

    /// The object whose monitor the thread is waiting to enter, or waiting on.
    pub fn awaited_monitor<'t>(&self, stopped: &Stopped<'t>) -> Option<Ref<'t>> {
        let index = self.0.awaited.get()?.0.get() as usize - 1;
        // SAFETY: the world is stopped, and a waiting thread still has the handle, which the collector keeps current.
        unsafe { stopped.thread().reference((&*self.0.handles.get())[index]) }
    }

    /// The pointer given to [`Thread::set_context`].
    pub fn context(&self, _stopped: &Stopped) -> *mut () {
        self.0.context.get()
    }
}

#[inline(always)]
fn stack_pointer() -> usize {
    let marker = std::mem::MaybeUninit::<u8>::uninit();
    marker.as_ptr().addr()
}

impl Thread {
    /// The least stack worth attaching with. Give a thread this much more than Java code may use.
    pub const MIN_STACK_BYTES: usize = STACK_RESERVE + (32 << 10);

    /// Attaches the calling thread, which has `stack_bytes` of stack left, and leaves it running.
    pub fn attach(runtime: &Arc<Runtime>, stack_bytes: usize) -> Thread {
        let shared = Arc::new(Shared {
            header: ThreadHeader::default(),
            cards: runtime.card_table(),
            stack_limit: stack_pointer().saturating_sub(stack_bytes) + STACK_RESERVE,
            running: AtomicBool::new(false),
            attention: AtomicBool::new(false),
            parker: Default::default(),
            packets: Default::default(),
            context: Cell::new(std::ptr::null_mut()),
            visit_frames: Cell::new(None),
            handles: UnsafeCell::new(Vec::with_capacity(64)),
            exits: UnsafeCell::default(),
            hash_state: Cell::new(0),
            awaited: Cell::new(None),
            kernel_id: crate::os::signal::ThreadId::current(),
        });
        let mut thread = Thread { shared, runtime: runtime.clone(), not_send: PhantomData };
        thread.register();
        crate::allocator::reset_cache(true);
        thread
    }

    #[inline(always)]
    pub fn runtime(&self) -> &Arc<Runtime> {
        &self.runtime
    }

    #[inline(always)]
    pub fn header(&self) -> &ThreadHeader {
        &self.shared.header
    }

    pub fn remote(&self) -> RemoteThread {
        RemoteThread(self.shared.clone())
    }

    /// Ties the VM's own state for this thread to it.
    ///
    /// # Safety
    /// `visit_frames(context, _)` is sound whenever this thread is blocked or collecting, until the next call.
    pub unsafe fn set_context(&self, context: *mut (), visit_frames: Option<VisitFrames>) {
        self.shared.context.set(context);
        self.shared.visit_frames.set(visit_frames);
        LATEST.set(Arc::as_ptr(&self.shared));
    }

    /// The context that the calling thread set last, in any runtime, or null.
    pub fn latest_context() -> *mut () {
        // SAFETY: an attachment withdraws itself when it is dropped.
        unsafe { LATEST.get().as_ref() }.map_or(std::ptr::null_mut(), |shared| shared.context.get())
    }

    /// Makes the calling thread poll soon. False if it is not attached, or is blocked and so is not running Java.
    pub(crate) fn request_poll_of_latest() -> bool {
        // SAFETY: an attachment withdraws itself when it is dropped.
        let shared = unsafe { LATEST.get().as_ref() }.filter(|shared| shared.running.load(SeqCst));
        shared.map(Shared::request_poll).is_some()
    }

    /// The context of the thread that compiled code knows as `address`.
    ///
    /// # Safety
    /// `address` is that of the calling thread's header.
    #[inline(always)]
    pub unsafe fn context_at(address: u32) -> *mut () {
        // SAFETY: the header is the first field of the shared part.
        unsafe { (*pointer::<Shared>(address)).context.get() }
    }

    /// # Safety
    /// `address` is null or the current address of an object.
    #[inline(always)]
    pub unsafe fn reference(&self, address: u32) -> Option<Ref<'_>> {
        // SAFETY: nothing collects while this thread is borrowed.
        unsafe { Ref::from_address(address) }
    }

    /// The `java.lang.Thread` in the header.
    #[inline]
    pub fn current_thread(&self) -> Option<Ref<'_>> {
        // SAFETY: the slot is a root.
        unsafe { self.reference(self.header().current_thread.load(Relaxed)) }
    }

    pub fn set_current_thread(&self, object: Option<Ref>) {
        self.header().current_thread.store(Ref::address_of(object), Relaxed);
    }

    #[inline]
    pub fn local(&self, object: Ref) -> Local {
        self.local_at(object.address())
    }

    #[inline]
    pub(crate) fn local_at(&self, address: u32) -> Local {
        // SAFETY: this thread is running, and no borrow of the handles outlasts a method.
        let handles = unsafe { &mut *self.shared.handles.get() };
        let handle = Local(NonZeroU32::MIN.saturating_add(handles.len() as u32));
        handles.push(address);
        handle
    }

    /// # Panics
    /// If the handle has been released.
    #[inline]
    pub fn get(&self, handle: Local) -> Ref<'_> {
        // SAFETY: this thread is running, and the collector keeps the handles, which are never null, current.
        unsafe { self.reference((&*self.shared.handles.get())[handle.0.get() as usize - 1]).unwrap_unchecked() }
    }

    /// Makes a handle stand for another object.
    pub fn rebind(&self, handle: Local, object: Ref) {
        // SAFETY: this thread is running, and no borrow of the handles outlasts a method.
        unsafe { (&mut *self.shared.handles.get())[handle.0.get() as usize - 1] = object.address() };
    }

    #[inline]
    pub fn handle_mark(&self) -> HandleMark {
        // SAFETY: this thread is running, and no borrow of the handles outlasts a method.
        HandleMark(unsafe { &*self.shared.handles.get() }.len() as u32)
    }

    /// Releases every handle that was made after the mark.
    #[inline]
    pub fn release_handles(&self, mark: HandleMark) {
        // SAFETY: this thread is running, and no borrow of the handles outlasts a method.
        unsafe { &mut *self.shared.handles.get() }.truncate(mark.0 as usize);
    }

    /// The write barrier, for a reference stored at this heap address or in the instance that starts there.
    #[inline(always)]
    pub fn mark_card(&self, address: u32) {
        debug_assert!(self.runtime.heap.contains(address));
        let card = self.shared.cards.wrapping_add((address >> CARD_SHIFT) as usize);
        // SAFETY: every heap address has a card, and racing stores all write the same value.
        unsafe { std::ptr::with_exposed_provenance_mut::<u8>(card).write_volatile(DIRTY_CARD) }
    }

    /// The write barrier for a range of references.
    #[inline]
    pub fn mark_cards(&self, address: u32, bytes: u32) {
        self.runtime.heap.mark_cards(address, bytes);
    }

    /// Whether the native stack is too deep for another call into Java.
    #[inline]
    pub fn stack_exhausted(&self) -> bool {
        stack_pointer() < self.shared.stack_limit
    }

    /// The lowest stack address that Java frames may use.
    pub fn stack_limit(&self) -> usize {
        self.shared.stack_limit
    }
}

impl Drop for Thread {
    fn drop(&mut self) {
        if LATEST.get() == Arc::as_ptr(&self.shared) {
            LATEST.set(std::ptr::null());
        }
        self.runtime.heap.retire_buffer(&self.shared.header);
        self.unregister();
        crate::allocator::reset_cache(false);
    }
}
