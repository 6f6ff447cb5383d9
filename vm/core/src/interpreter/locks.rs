//! The locks of interpreted frames. A frame may release only what it took, and must release it all (JVMS 2.11.10).

use std::cell::Cell;

use basalt_runtime::NotOwner;

use super::stack::Record;
use crate::{Error, Local, Ref, Result, Thread, exception};

pub(super) struct Lock {
    pub frame: *mut Record,
    /// A root.
    pub object: Cell<u32>,
}

impl Thread {
    /// What the innermost frame's method, which is synchronized and has not started, has to lock.
    ///
    /// # Safety
    /// The result is used before any collection.
    #[inline]
    pub(super) unsafe fn method_lock<'t>(&mut self) -> Ref<'t> {
        let method = self.running_method();
        // SAFETY: an instance method has its receiver, which is not null, in its first slot.
        unsafe {
            let object = match method.access().is_static() {
                true => method.class().mirror(self).address(),
                false => self.slot(0).cast::<u32>().read(),
            };
            Ref::from_address(object).unwrap_unchecked()
        }
    }

    /// Fails if it would have to wait.
    #[inline(never)]
    pub(super) fn try_lock_for_frame(&mut self, object: Ref) -> bool {
        let is_taken = self.try_lock(object);
        if is_taken {
            self.stack.locks.push(Lock { frame: self.stack.top, object: object.address().into() });
        }
        is_taken
    }

    pub(super) fn lock_for_frame(&mut self, object: Local) {
        self.enter_monitor(object);
        let lock = Lock { frame: self.stack.top, object: self.get(object).address().into() };
        self.stack.locks.push(lock);
    }

    #[inline]
    fn release(&self, lock: Lock) -> std::result::Result<(), NotOwner> {
        // SAFETY: the address was a root until just now.
        self.unlock(unsafe { self.reference(lock.object.get()) }.ok_or(NotOwner)?)
    }

    /// Does nothing if it fails.
    #[inline(never)]
    pub(super) fn unlock_for_frame(&mut self, object: u32) -> std::result::Result<(), NotOwner> {
        let (frame, locks) = (self.stack.top, &mut self.stack.locks);
        let mut own = locks.iter().enumerate().rev().take_while(|(_, lock)| lock.frame == frame);
        let (position, _) = own.find(|(_, lock)| lock.object.get() == object).ok_or(NotOwner)?;
        // The order of the others matters to on-stack replacement.
        let lock = if position + 1 == locks.len() { locks.swap_remove(position) } else { locks.remove(position) };
        self.release(lock)
    }

    /// Readies the innermost frame to return, unless it holds some lock besides that of a synchronized method.
    #[inline(never)]
    pub(super) fn try_unlock_frame(&mut self) -> bool {
        let (frame, is_synchronized) = (self.stack.top, self.running_method().access().is_synchronized());
        let is_own = |lock: &Lock| lock.frame == frame;
        if self.stack.locks.iter().rev().nth(is_synchronized.into()).is_some_and(is_own) {
            return false;
        }
        self.stack.locks.pop_if(|lock| is_own(lock)).is_none_or(|lock| self.release(lock).is_ok())
    }

    /// Releases all of the innermost frame's locks. It is an error if that is not just a synchronized method's own.
    pub(super) fn unlock_frame(&mut self) -> Result<()> {
        if self.try_unlock_frame() {
            return Ok(());
        }
        let frame = self.stack.top;
        while let Some(lock) = self.stack.locks.pop_if(|lock| lock.frame == frame) {
            self.release(lock)?;
        }
        Err(Error::without_message(exception::ILLEGAL_MONITOR_STATE))
    }
}
