//! A thread that is attached to a VM. It dereferences to the runtime's thread, for handles, allocation and locks.

use std::alloc::{Layout, handle_alloc_error};
use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use basalt_runtime::{RemoteThread, RootVisitor, Stopped};

use crate::interpreter::Stack;
use crate::{Known, LoaderRef, Local, Result, Vm};

/// Dropping it detaches.
pub struct Thread {
    pub(crate) stack: Stack,
    /// The throwable that [`Error::PENDING`](crate::Error::PENDING) stands for, or null.
    pub(crate) pending: std::cell::Cell<u32>,
    /// The classes whose supertypes this thread is loading, outermost first.
    pub(crate) defining: Vec<(LoaderRef, &'static [u8])>,
    runtime: basalt_runtime::Thread,
    vm: Arc<Vm>,
}

impl Thread {
    /// Attaches the calling thread, which has `stack_bytes` of native stack left. It has no `java.lang.Thread` yet.
    pub fn attach(vm: &Arc<Vm>, stack_bytes: usize) -> Box<Thread> {
        let memory = Stack::reserve(stack_bytes).unwrap_or_else(|| handle_alloc_error(Layout::new::<Thread>()));
        Thread::attach_with(vm, stack_bytes, memory)
    }

    /// `memory` is for the interpreter's stack.
    pub(crate) fn attach_with(vm: &Arc<Vm>, stack_bytes: usize, memory: Box<[MaybeUninit<u64>]>) -> Box<Thread> {
        let mut thread = Box::new(Thread {
            stack: Stack::new(memory),
            pending: Default::default(),
            defining: Vec::new(),
            runtime: basalt_runtime::Thread::attach(&vm.runtime, stack_bytes),
            vm: vm.clone(),
        });
        let context = (&raw mut *thread).cast();
        // SAFETY: the box keeps the thread in place until `drop` withdraws the context, and its frames can be
        // walked wherever it blocks or collects.
        unsafe { thread.runtime.set_context(context, Some(visit_roots)) };
        thread
    }

    /// The thread that compiled code knows as `address`.
    ///
    /// # Safety
    /// That is the calling thread, and the result is dropped before control returns to the compiled code.
    #[inline]
    pub unsafe fn at<'a>(address: u32) -> &'a mut Thread {
        // SAFETY: `attach` made the context this type, and the Rust frames further out are waiting for Java.
        unsafe { &mut *basalt_runtime::Thread::context_at(address).cast() }
    }

    /// Another thread of the same VM, to look at its frames.
    pub fn stopped<'a>(remote: &RemoteThread, stopped: &'a Stopped) -> Option<&'a Thread> {
        // SAFETY: a context is a live thread or null, and no thread runs or detaches while the world is stopped.
        unsafe { remote.context(stopped).cast::<Thread>().as_ref() }
    }

    #[inline(always)]
    pub fn vm(&self) -> &'static Vm {
        // SAFETY: the thread keeps the VM alive, which is what `'static` stands for in this crate.
        unsafe { &*Arc::as_ptr(&self.vm) }
    }

    pub fn shared_vm(&self) -> &Arc<Vm> {
        &self.vm
    }

    #[inline]
    pub fn known(&self) -> &'static Known {
        self.vm().known()
    }

    /// Runs `work`, and releases the handles that it made.
    pub fn scope<R>(&mut self, work: impl FnOnce(&mut Thread) -> R) -> R {
        let mark = self.handle_mark();
        let result = work(self);
        self.release_handles(mark);
        result
    }

    /// Runs `work` while holding the lock of `object`.
    pub fn synchronized<R>(&mut self, object: Local, work: impl FnOnce(&mut Thread) -> Result<R>) -> Result<R> {
        self.enter_monitor(object);
        let result = work(self);
        self.unlock(self.get(object))?;
        result
    }

    /// Takes a lock, and shows the thread as blocked if it has to wait.
    pub fn enter_monitor(&mut self, object: Local) {
        if !self.try_lock(self.get(object)) {
            self.with_status(crate::ThreadStatus::Blocked, |thread| thread.lock(object));
        }
    }
}

/// # Safety
/// `context` is a thread that is not running.
unsafe fn visit_roots(context: *mut (), visitor: &mut dyn RootVisitor) {
    // SAFETY: the caller vouches for the thread, whose roots only the collector touches meanwhile.
    unsafe {
        let thread = &*context.cast::<Thread>();
        visitor.visit(&mut *thread.pending.as_ptr());
        thread.stack.visit_roots(visitor);
    }
}

impl Drop for Thread {
    fn drop(&mut self) {
        // SAFETY: there is no callback to vouch for.
        unsafe { self.runtime.set_context(std::ptr::null_mut(), None) };
    }
}

impl Deref for Thread {
    type Target = basalt_runtime::Thread;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.runtime
    }
}

impl DerefMut for Thread {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.runtime
    }
}
