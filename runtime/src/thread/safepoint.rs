//! Stopping the world.
//!
//! A thread announces that it runs and then looks for a request; the stopper announces its request and then looks for
//! running threads. Both are sequentially consistent, so at least one sees the other, and neither takes a lock
//! otherwise.

use super::{RemoteThread, Shared, Thread};
use crate::monitor;
use crate::os::lost_pages;
use parking_lot::{Condvar, Mutex};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

#[derive(Default)]
pub(crate) struct Threads {
    /// Written only under the registry's lock.
    stop_requested: AtomicBool,
    pub(super) registry: Mutex<Registry>,
    thread_stopped: Condvar,
    world_resumed: Condvar,
}

#[derive(Default)]
pub(super) struct Registry {
    pub attached: Vec<Arc<Shared>>,
    free_lock_words: Vec<u32>,
    ever_attached: u32,
    pub packets_of_detached: u64,
}

/// Proof that no other attached thread is running.
pub struct Stopped<'t> {
    thread: &'t Thread,
    pub(crate) threads: Vec<Arc<Shared>>,
}

impl<'t> Stopped<'t> {
    /// The thread that stopped the others.
    pub fn thread(&self) -> &'t Thread {
        self.thread
    }

    /// Every attached thread, the calling one included.
    pub fn threads(&self) -> impl Iterator<Item = RemoteThread> {
        self.threads.iter().cloned().map(RemoteThread)
    }
}

impl Drop for Stopped<'_> {
    fn drop(&mut self) {
        let threads = &self.thread.runtime.threads;
        let _registry = threads.registry.lock();
        threads.stop_requested.store(false, SeqCst);
        threads.world_resumed.notify_all();
    }
}

/// Makes the thread run again even if the blocking work panics.
struct Blocked<'t>(&'t mut Thread);

impl Drop for Blocked<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.leave_blocked();
    }
}

impl Thread {
    pub(super) fn register(&mut self) {
        let mut registry = self.runtime.threads.registry.lock();
        let fresh = monitor::thin_lock_word(registry.attached.len() as u32 + 1);
        self.header().lock_word.store(registry.free_lock_words.pop().unwrap_or(fresh), Relaxed);
        registry.ever_attached = registry.ever_attached.wrapping_add(1);
        self.shared.hash_state.set(registry.ever_attached.wrapping_mul(0x9e37_79b9) | 1);
        self.start_counting_packets();
        registry.attached.push(self.shared.clone());
        drop(registry);
        self.rearm_poll();
        self.leave_blocked();
    }

    pub(super) fn unregister(&mut self) {
        let packets = self.packets();
        let threads = &self.runtime.threads;
        let mut registry = threads.registry.lock();
        registry.attached.retain(|other| !Arc::ptr_eq(other, &self.shared));
        registry.free_lock_words.push(self.header().lock_word.load(Relaxed));
        registry.packets_of_detached += packets;
        threads.thread_stopped.notify_one();
    }

    #[inline]
    fn rearm_poll(&self) {
        // The host runs no compiled code, and its stack addresses do not fit the word.
        let limit = if cfg!(target_arch = "hexagon") { self.stack_limit() as u32 } else { 0 };
        self.header().poll_limit.store(limit, SeqCst);
    }

    /// Whether [`poll`](Self::poll) has work to do. Every loop that may run long checks this.
    #[inline(always)]
    pub fn poll_requested(&self) -> bool {
        self.header().poll_limit.load(Relaxed) == u32::MAX
    }

    /// Whether the next [`poll`](Self::poll) will return true.
    pub fn attention_requested(&self) -> bool {
        self.shared.attention.load(SeqCst)
    }

    /// Stops here if another thread wants the world stopped. Tells whether attention was requested.
    pub fn poll(&mut self) -> bool {
        lost_pages::uncover();
        self.rearm_poll();
        self.fold_packets();
        if self.runtime.threads.stop_requested.load(SeqCst) {
            self.blocking(|| ());
        }
        self.shared.attention.swap(false, SeqCst)
    }

    /// Runs `work`, which may wait for any time and cannot touch the heap, without holding up collections.
    #[inline]
    pub fn blocking<R>(&mut self, work: impl FnOnce() -> R) -> R {
        // SAFETY: the guard borrows the thread until it has left the blocked state.
        unsafe { self.enter_blocked() };
        let _blocked = Blocked(self);
        work()
    }

    /// Lets collections go ahead, for callers whose blocked region is not a closure.
    ///
    /// # Safety
    /// The next use of the thread, dropping it included, is [`leave_blocked`](Self::leave_blocked).
    #[inline]
    pub unsafe fn enter_blocked(&mut self) {
        if self.poll_requested() {
            lost_pages::uncover();
        }
        self.fold_packets();
        self.shared.running.store(false, SeqCst);
        if self.runtime.threads.stop_requested.load(SeqCst) {
            self.announce_stop();
        }
    }

    #[cold]
    fn announce_stop(&self) {
        let _registry = self.runtime.threads.registry.lock();
        self.runtime.threads.thread_stopped.notify_one();
    }

    #[inline]
    pub fn leave_blocked(&mut self) {
        self.shared.running.store(true, SeqCst);
        if self.runtime.threads.stop_requested.load(SeqCst) {
            self.wait_for_resume(&mut self.runtime.threads.registry.lock());
        }
    }

    #[cold]
    fn wait_for_resume(&self, registry: &mut parking_lot::MutexGuard<Registry>) {
        let threads = &self.runtime.threads;
        self.shared.running.store(false, SeqCst);
        while threads.stop_requested.load(SeqCst) {
            threads.thread_stopped.notify_one();
            threads.world_resumed.wait(registry);
        }
        self.shared.running.store(true, SeqCst);
    }

    /// Stops every other thread until the result is dropped. Others may collect before it is this thread's turn.
    pub fn stop_the_world(&mut self) -> Stopped<'_> {
        let threads = &self.runtime.threads;
        let mut registry = threads.registry.lock();
        self.wait_for_resume(&mut registry);
        threads.stop_requested.store(true, SeqCst);
        let is_other = |other: &&Arc<Shared>| !Arc::ptr_eq(other, &self.shared);
        registry.attached.iter().filter(is_other).for_each(|other| other.request_poll());
        while registry.attached.iter().filter(is_other).any(|other| other.running.load(SeqCst)) {
            threads.thread_stopped.wait(&mut registry);
        }
        Stopped { thread: self, threads: registry.attached.clone() }
    }
}
