//! Parking and sleeping. Java keeps the interrupt status in the `Thread` object, so the callers supply its test.

use super::{RemoteThread, Thread};
use crate::Wakeup;
use parking_lot::{Condvar, Mutex};
use std::time::{Duration, Instant};

#[derive(Default)]
pub(crate) struct Parker {
    pending: Mutex<Pending>,
    changed: Condvar,
}

#[derive(Default)]
struct Pending {
    /// The permit of `LockSupport`.
    permit: bool,
    /// Something that a sleep or a wait depends on may have changed.
    nudge: bool,
}

impl Parker {
    fn signal(&self, change: impl FnOnce(&mut Pending)) {
        change(&mut self.pending.lock());
        self.changed.notify_one();
    }

    pub fn nudge(&self) {
        self.signal(|pending| pending.nudge = true);
    }

    /// Consumes a flag, waiting for it if need be. False if the deadline came first.
    fn take(&self, flag: fn(&mut Pending) -> &mut bool, deadline: Option<Instant>) -> bool {
        let mut pending = self.pending.lock();
        while !std::mem::take(flag(&mut pending)) {
            match deadline {
                None => self.changed.wait(&mut pending),
                Some(deadline) if self.changed.wait_until(&mut pending, deadline).timed_out() => return false,
                Some(_) => {}
            }
        }
        true
    }
}

fn deadline_after(timeout: Option<Duration>) -> Option<Instant> {
    timeout.and_then(|timeout| Instant::now().checked_add(timeout))
}

impl RemoteThread {
    pub fn unpark(&self) {
        self.0.parker.signal(|pending| pending.permit = true);
    }

    /// Unparks the thread, and makes a sleep or wait test for interruption again.
    pub fn interrupt(&self) {
        self.0.parker.signal(|pending| *pending = Pending { permit: true, nudge: true });
    }
}

impl Thread {
    /// `Unsafe.park`: consumes the permit, waiting for it at most this long.
    pub fn park(&mut self, timeout: Option<Duration>) {
        let shared = self.shared.clone();
        self.blocking(|| shared.parker.take(|pending| &mut pending.permit, deadline_after(timeout)));
    }

    /// Waits out the time, unless `interrupted` holds at the start or after a [`RemoteThread::interrupt`].
    pub fn sleep(&mut self, duration: Duration, interrupted: &dyn Fn(&Thread) -> bool) -> Wakeup {
        self.wait_until(Some(duration), &|thread| interrupted(thread).then_some(Wakeup::Interrupted))
    }

    /// Waits until `outcome`, which is tested at the start and after each nudge, gives something.
    pub(crate) fn wait_until(
        &mut self,
        timeout: Option<Duration>,
        outcome: &dyn Fn(&Thread) -> Option<Wakeup>,
    ) -> Wakeup {
        let (shared, deadline) = (self.shared.clone(), deadline_after(timeout));
        loop {
            if let Some(wakeup) = outcome(self) {
                return wakeup;
            }
            if !self.blocking(|| shared.parker.take(|pending| &mut pending.nudge, deadline)) {
                return Wakeup::TimedOut;
            }
        }
    }
}
