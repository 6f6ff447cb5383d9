//! The list through which the collector hands cleared `java.lang.ref.Reference`s to the JDK's handler thread.

use crate::{Ref, RootVisitor, Thread};
use parking_lot::Mutex;
use std::sync::OnceLock;

/// The offsets of the fields of `java.lang.ref.Reference`, which lie within its first 32 words.
#[derive(Clone, Copy, Debug)]
pub struct ReferenceFields {
    pub referent: u32,
    /// Not null once a final reference has been handed over.
    pub next: u32,
    /// Links the pending list.
    pub discovered: u32,
}

#[derive(Default)]
pub(crate) struct References {
    pub(super) fields: OnceLock<ReferenceFields>,
    pub(super) pending: Mutex<u32>,
    waiters: Mutex<Vec<crate::RemoteThread>>,
}

impl References {
    pub fn set_fields(&self, fields: ReferenceFields) {
        assert!(fields.referent < 4 * u32::BITS);
        self.fields.get_or_init(|| fields);
    }

    pub(super) fn visit_pending(&self, visitor: &mut dyn RootVisitor) {
        visitor.visit(&mut self.pending.lock());
    }

    pub(super) fn wake_waiters(&self) {
        self.waiters.lock().drain(..).for_each(|waiter| waiter.0.parker.nudge());
    }
}

impl Thread {
    pub fn has_pending_references(&self) -> bool {
        *self.runtime().heap.references.pending.lock() != 0
    }

    /// Takes the whole list.
    pub fn take_pending_references(&self) -> Option<Ref<'_>> {
        // SAFETY: the head is a root.
        unsafe { self.reference(std::mem::take(&mut self.runtime().heap.references.pending.lock())) }
    }

    /// Waits until there are pending references, or attention is requested.
    pub fn wait_for_pending_references(&mut self) {
        self.runtime().heap.references.waiters.lock().push(self.remote());
        let done = |thread: &Thread| thread.has_pending_references() || thread.attention_requested();
        self.wait_until(None, &|thread| done(thread).then_some(crate::Wakeup::Notified));
    }
}
