//! The `JNIEnv` of each thread. While C code runs, the thread counts as blocked, so it never holds up a collection.
//!
//! Local references are the thread's own handles. A JNI function releases those that it made for itself, and a
//! deleted one is used again, so that a long loop in C needs no more than it keeps.

use std::cell::{Cell, RefCell};

use basalt_core::{Global, Local, Result, Thread};
use basalt_runtime::HandleMark;

use crate::table::{FUNCTIONS, Table};
use crate::types::{Handle, Reply};

#[repr(C)]
pub struct Env {
    functions: &'static Table,
    /// Null unless the thread is attached, or in a native method.
    thread: Cell<*mut Thread>,
    pub pending: Cell<Option<Global>>,
    /// Deleted local references of the innermost frame.
    deleted: RefCell<Vec<Local>>,
    /// For each frame that `PushLocalFrame` made: where it starts, and what its parent had deleted.
    frames: RefCell<Vec<(HandleMark, Vec<Local>)>>,
}

thread_local! {
    static CURRENT: Env = const {
        Env {
            functions: &FUNCTIONS,
            thread: Cell::new(std::ptr::null_mut()),
            pending: Cell::new(None),
            deleted: RefCell::new(Vec::new()),
            frames: RefCell::new(Vec::new()),
        }
    };
}

impl Env {
    pub fn with<R>(work: impl FnOnce(&Env) -> R) -> R {
        CURRENT.with(work)
    }

    pub fn is_attached(&self) -> bool {
        !self.thread.get().is_null()
    }

    /// Takes over a running thread until [`detach`](Self::detach).
    pub fn attach(&self, thread: Box<Thread>) {
        let thread = Box::leak(thread);
        // SAFETY: the thread's next use is in `enter` or `detach`, which both leave the blocked state first.
        unsafe { thread.enter_blocked() };
        self.thread.set(thread);
    }

    /// Gives the thread back, running. `None` if it is in a native method, as a thread that Java started must be.
    pub fn detach(&self) -> Option<Box<Thread>> {
        if self.enter(|thread| thread.find_frame(|_| true).is_some()) {
            return None;
        }
        self.deleted.take();
        self.frames.take();
        // SAFETY: without Java frames, the thread is the box that `attach` leaked.
        let mut thread = unsafe { Box::from_raw(self.thread.replace(std::ptr::null_mut())) };
        thread.leave_blocked();
        Some(thread)
    }

    /// Runs C code on behalf of Java, with a frame for its local references, and throws what it leaves pending.
    pub fn call_out<R>(&self, thread: &mut Thread, code: impl FnOnce() -> R) -> Result<R> {
        let (deleted, frames) = (self.deleted.take(), self.frames.take());
        // SAFETY: the thread's next use is in `enter` or just below, which both leave the blocked state first.
        unsafe { thread.enter_blocked() };
        let outer = self.thread.replace(thread);
        let result = code();
        self.thread.set(outer);
        thread.leave_blocked();
        self.deleted.replace(deleted);
        self.frames.replace(frames);
        self.pending.take().map_or(Ok(result), |thrown| Err(thread.throw_object(thrown.get(thread))))
    }

    /// Runs `work` inside the VM.
    pub fn enter<R>(&self, work: impl FnOnce(&mut Thread) -> R) -> R {
        // SAFETY: C uses a `JNIEnv` only on its own thread, whose Rust frames further out are waiting for C.
        let thread = unsafe { self.thread.get().as_mut() }.expect("a JNIEnv was used by a thread that is not attached");
        thread.leave_blocked();
        let result = work(thread);
        // SAFETY: as in `attach` and `call_out`.
        unsafe { thread.enter_blocked() };
        result
    }

    /// Runs the body of a JNI function. An error becomes the pending exception.
    pub fn run<R: Reply>(&self, body: impl FnOnce(&mut Thread) -> Result<R>) -> R::Outer {
        self.enter(|thread| {
            let mark = thread.handle_mark();
            let reply = body(thread).map_err(|error| {
                let thrown = thread.catch(error);
                self.pending.set(Some(Global::new(thread, thread.get(thrown))));
            });
            let mut kept = false;
            let make_handle = |object| {
                kept = true;
                self.release_all_but(thread, mark, object)
            };
            let result = reply.map(|reply| reply.finish(make_handle)).unwrap_or_default();
            if !kept {
                thread.release_handles(mark);
            }
            result
        })
    }

    fn release_all_but(&self, thread: &Thread, mark: HandleMark, object: Option<Local>) -> Handle {
        let object = object.map(|object| thread.get(object));
        thread.release_handles(mark);
        object.map_or_else(Handle::default, |object| {
            let reused = self.deleted.borrow_mut().pop().inspect(|&local| thread.rebind(local, object));
            Handle::from_local(reused.unwrap_or_else(|| thread.local(object)))
        })
    }

    pub fn delete_local(&self, thread: &Thread, local: Local) {
        // A handle cannot be null, so it is pointed at something that is always alive.
        thread.rebind(local, thread.known().object.mirror(thread));
        self.deleted.borrow_mut().push(local);
    }

    pub fn push_frame(&self, thread: &Thread) {
        self.frames.borrow_mut().push((thread.handle_mark(), self.deleted.take()));
    }

    pub fn pop_frame(&self, thread: &Thread, result: Handle) -> Handle {
        let Some((mark, deleted)) = self.frames.borrow_mut().pop() else { return result };
        self.deleted.replace(deleted);
        self.release_all_but(thread, mark, result.local(thread))
    }
}
