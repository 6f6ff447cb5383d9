//! Locks and identity hashes, which share the lock word (JLS 17.1, 17.2).
//!
//! | low bits | the rest |
//! |---|---|
//! | 00 | zero: neither locked nor hashed |
//! | 01 | thin lock: the owner's number above eight bits that count re-entries |
//! | 10 | the address of a [`Monitor`], which also holds the hash |
//! | 11 | the hash |
//!
//! Running threads change the word only by compare-and-set, so any of them can inflate a lock that another holds.
//! Idle monitors are deflated at each collection.

use crate::os::memory::pointer;
use crate::thread::Shared;
use crate::{Local, Ref, RootVisitor, Stopped, Thread};
use basalt_layout::object::{HASHED_TAG, LOCK_OFFSET, LOCK_TAG_BITS};
use parking_lot::{Condvar, Mutex};
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::Duration;

const TAG_MASK: u32 = (1 << LOCK_TAG_BITS) - 1;
const THIN_TAG: u32 = 0b01;
const INFLATED_TAG: u32 = 0b10;
const REENTRY: u32 = 1 << LOCK_TAG_BITS;
const REENTRY_MASK: u32 = 0xff * REENTRY;

pub(crate) fn thin_lock_word(thread_number: u32) -> u32 {
    thread_number << (LOCK_TAG_BITS + 8) | THIN_TAG
}

/// The thread does not hold the lock: an `IllegalMonitorStateException`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NotOwner;

/// Why a wait or sleep ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wakeup {
    Notified,
    TimedOut,
    Interrupted,
}

#[derive(Default)]
struct Monitor {
    state: Mutex<State>,
    released: Condvar,
    /// Zero until there is one.
    hash: AtomicU32,
    /// The threads that are blocked on the monitor, and keep it from being deflated.
    users: AtomicU32,
}

#[derive(Default)]
struct State {
    /// The owner's thin lock word, or zero.
    owner: u32,
    reentries: u32,
    waiters: VecDeque<Arc<Shared>>,
    /// See [`Runtime::abandon_monitors`](crate::Runtime::abandon_monitors).
    is_abandoned: bool,
}

impl Monitor {
    fn at<'a>(word: u32) -> &'a Monitor {
        // SAFETY: monitors lie in the permanent arena, and are reused but never freed.
        unsafe { &*pointer(word & !TAG_MASK) }
    }

    fn try_enter(&self, me: u32) -> bool {
        let mut state = self.state.lock();
        match state.owner {
            0 => state.owner = me,
            owner if owner == me => state.reentries += 1,
            _ => return false,
        }
        true
    }

    fn enter_blocked(&self, me: u32, reentries: u32) {
        let mut state = self.state.lock();
        self.released.wait_while(&mut state, |state| state.owner != 0 && !state.is_abandoned);
        (state.owner, state.reentries) = (me, reentries);
    }
}

#[derive(Default)]
pub(crate) struct Monitors {
    table: Mutex<Table>,
}

#[derive(Default)]
struct Table {
    /// Each object with its inflated lock word.
    inflated: Vec<(u32, u32)>,
    free: Vec<u32>,
}

impl Monitors {
    /// Must come before a collection moves anything.
    pub fn deflate_idle(&self, _stopped: &Stopped) {
        let Table { inflated, free } = &mut *self.table.lock();
        inflated.retain(|&(object, word)| {
            let monitor = Monitor::at(word);
            let busy = monitor.users.load(SeqCst) != 0 || monitor.state.lock().owner != 0;
            if !busy {
                let hash = monitor.hash.load(Relaxed);
                lock_word(object).store(if hash == 0 { 0 } else { hash << LOCK_TAG_BITS | HASHED_TAG }, Relaxed);
                monitor.state.lock().waiters = VecDeque::new();
                free.push(word);
            }
            busy
        });
    }

    pub fn visit_roots(&self, visitor: &mut dyn RootVisitor) {
        self.table.lock().inflated.iter_mut().for_each(|(object, _)| visitor.visit(object));
    }
}

#[inline(always)]
fn lock_word<'a>(object: u32) -> &'a AtomicU32 {
    // SAFETY: every object has an aligned lock word, and the callers use it before the object can move.
    unsafe { AtomicU32::from_ptr(pointer(object + LOCK_OFFSET)) }
}

#[inline(always)]
fn replace(object: Ref, old: u32, new: u32) -> bool {
    lock_word(object.address()).compare_exchange(old, new, SeqCst, SeqCst).is_ok()
}

impl crate::Runtime {
    /// Lets every thread that waits for a lock take it from its owner, so that a halted VM's deadlocked threads can
    /// unwind. It affects only the locks that are contended now.
    pub fn abandon_monitors(&self) {
        for &(_, word) in &self.monitors.table.lock().inflated {
            Monitor::at(word).state.lock().is_abandoned = true;
            Monitor::at(word).released.notify_all();
        }
    }
}

fn is_locked_by(object: Ref, thin_word: u32) -> bool {
    match lock_word(object.address()).load(SeqCst) {
        word if word & TAG_MASK == INFLATED_TAG => Monitor::at(word).state.lock().owner == thin_word,
        word => word & !REENTRY_MASK == thin_word,
    }
}

impl crate::RemoteThread {
    pub fn holds_lock(&self, object: Ref) -> bool {
        is_locked_by(object, self.0.header.lock_word.load(Relaxed))
    }
}

impl Thread {
    #[inline(always)]
    fn me(&self) -> u32 {
        self.header().lock_word.load(Relaxed)
    }

    fn inflate<'a>(&self, object: Ref) -> &'a Monitor {
        let current = || lock_word(object.address()).load(SeqCst);
        if current() & TAG_MASK == INFLATED_TAG {
            return Monitor::at(current());
        }
        let mut table = self.runtime().monitors.table.lock();
        let inflated = table.free.pop().unwrap_or_else(|| match self.runtime().metadata.place(Monitor::default()) {
            Ok(monitor) => std::ptr::from_ref(monitor).expose_provenance() as u32 | INFLATED_TAG,
            Err(_) => std::alloc::handle_alloc_error(std::alloc::Layout::new::<Monitor>()),
        });
        let monitor = Monitor::at(inflated);
        loop {
            let word = current();
            let (owner, reentries, hash) = match word & TAG_MASK {
                INFLATED_TAG => {
                    table.free.push(inflated);
                    return Monitor::at(word);
                }
                THIN_TAG => (word & !REENTRY_MASK, (word & REENTRY_MASK) / REENTRY, 0),
                _ => (0, 0, word >> LOCK_TAG_BITS),
            };
            *monitor.state.lock() = State { owner, reentries, ..State::default() };
            monitor.hash.store(hash, SeqCst);
            if replace(object, word, inflated) {
                table.inflated.push((object.address(), inflated));
                return monitor;
            }
        }
    }

    /// Takes the lock if that needs no waiting.
    #[inline]
    pub fn try_lock(&self, object: Ref) -> bool {
        replace(object, 0, self.me()) || self.try_lock_slowly(object)
    }

    fn try_lock_slowly(&self, object: Ref) -> bool {
        let word = lock_word(object.address()).load(SeqCst);
        let can_count = word & !REENTRY_MASK == self.me() && word & REENTRY_MASK != REENTRY_MASK;
        (can_count && replace(object, word, word + REENTRY)) || self.inflate(object).try_enter(self.me())
    }

    pub fn lock(&mut self, object: Local) {
        if !self.try_lock(self.get(object)) {
            let (monitor, me) = (self.inflate(self.get(object)), self.me());
            monitor.users.fetch_add(1, SeqCst);
            self.shared.awaited.set(Some(object));
            self.blocking(|| monitor.enter_blocked(me, 0));
            self.shared.awaited.set(None);
            monitor.users.fetch_sub(1, SeqCst);
        }
    }

    #[inline]
    pub fn unlock(&self, object: Ref) -> Result<(), NotOwner> {
        if replace(object, self.me(), 0) { Ok(()) } else { self.unlock_slowly(object) }
    }

    fn unlock_slowly(&self, object: Ref) -> Result<(), NotOwner> {
        let word = lock_word(object.address()).load(SeqCst);
        if word & !REENTRY_MASK == self.me() && word & REENTRY_MASK != 0 && replace(object, word, word - REENTRY) {
            return Ok(());
        }
        let monitor = self.inflate(object);
        let mut state = monitor.state.lock();
        if state.owner != self.me() {
            return Err(NotOwner);
        }
        if state.reentries > 0 {
            state.reentries -= 1;
        } else {
            state.owner = 0;
            monitor.released.notify_one();
        }
        Ok(())
    }

    pub fn holds_lock(&self, object: Ref) -> bool {
        is_locked_by(object, self.me())
    }

    /// `Object.wait`. `interrupted` is tested at the start and after each
    /// [`RemoteThread::interrupt`](crate::RemoteThread::interrupt); a notification wins over it, so none is lost.
    pub fn wait(
        &mut self,
        object: Local,
        timeout: Option<Duration>,
        interrupted: &dyn Fn(&Thread) -> bool,
    ) -> Result<Wakeup, NotOwner> {
        let (monitor, me) = (self.inflate(self.get(object)), self.me());
        let mut state = monitor.state.lock();
        if state.owner != me {
            return Err(NotOwner);
        }
        monitor.users.fetch_add(1, SeqCst);
        state.waiters.push_back(self.shared.clone());
        state.owner = 0;
        let reentries = std::mem::take(&mut state.reentries);
        drop(state);
        monitor.released.notify_one();

        self.shared.awaited.set(Some(object));
        let place = |thread: &Thread, state: &State| state.waiters.iter().position(|w| Arc::ptr_eq(w, &thread.shared));
        let wakeup = self.wait_until(timeout, &|thread| {
            let notified = place(thread, &monitor.state.lock()).is_none();
            if notified { Some(Wakeup::Notified) } else { interrupted(thread).then_some(Wakeup::Interrupted) }
        });
        let mut state = monitor.state.lock();
        let unnotified = place(self, &state).and_then(|index| state.waiters.remove(index)).is_some();
        drop(state);

        self.blocking(|| monitor.enter_blocked(me, reentries));
        self.shared.awaited.set(None);
        monitor.users.fetch_sub(1, SeqCst);
        Ok(if unnotified { wakeup } else { Wakeup::Notified })
    }

    pub fn notify(&self, object: Ref) -> Result<(), NotOwner> {
        self.wake_waiters(object, 1)
    }

    pub fn notify_all(&self, object: Ref) -> Result<(), NotOwner> {
        self.wake_waiters(object, usize::MAX)
    }

    fn wake_waiters(&self, object: Ref, most: usize) -> Result<(), NotOwner> {
        if !self.holds_lock(object) {
            return Err(NotOwner);
        }
        let word = lock_word(object.address()).load(SeqCst);
        if word & TAG_MASK == INFLATED_TAG {
            let waiters = &mut Monitor::at(word).state.lock().waiters;
            waiters.drain(..most.min(waiters.len())).for_each(|waiter| waiter.parker.nudge());
        }
        Ok(())
    }

    /// Positive, and the same for an object's whole life.
    pub fn identity_hash(&self, object: Ref) -> i32 {
        let word = lock_word(object.address()).load(SeqCst);
        if word & TAG_MASK == HASHED_TAG {
            return (word >> LOCK_TAG_BITS) as i32;
        }
        let fresh = self.next_hash();
        if replace(object, 0, fresh << LOCK_TAG_BITS | HASHED_TAG) {
            return fresh as i32;
        }
        self.inflate(object).hash.compare_exchange(0, fresh, SeqCst, SeqCst).err().unwrap_or(fresh) as i32
    }

    /// Marsaglia's xorshift, seeded by the order of attachment so that runs repeat.
    fn next_hash(&self) -> u32 {
        let mut state = self.shared.hash_state.get();
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        self.shared.hash_state.set(state);
        (state >> LOCK_TAG_BITS).max(1)
    }
}
