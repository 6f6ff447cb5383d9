//! One thread's access to a VM.
//!
//! Whenever the host's own code runs, the thread counts as blocked, so the host can never hold up a collection.

use std::marker::PhantomData;
use std::ptr::NonNull;

use basalt_core::{Class, ClassRef, Local, Thread};

use crate::error::{Failure, Outcome};
use crate::vm::Ending;
use crate::{Exception, JavaValue, Object, Result, Statistics};

/// One thread's access to a [`Vm`](crate::Vm). Dropping the one that `attach` gave detaches the thread.
pub struct Env<'vm> {
    thread: NonNull<Thread>,
    /// Whether the thread is a box of this value's, rather than lent for the call of a native.
    is_owner: bool,
    vm: PhantomData<&'vm mut &'vm ()>,
}

/// Marks the thread as blocked again, even if a panic is unwinding.
struct Entered<'a>(&'a mut Thread);

impl Drop for Entered<'_> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: an `Env` uses its thread only through `enter` and `drop`, which both leave the blocked state first.
        unsafe { self.0.enter_blocked() };
    }
}

impl Env<'_> {
    pub(crate) fn attached(thread: Box<Thread>) -> Self {
        let thread = Box::leak(thread);
        drop(Entered(thread));
        Env { thread: thread.into(), is_owner: true, vm: PhantomData }
    }

    /// Runs the host's code on a thread that is inside the VM.
    #[inline]
    pub(crate) fn lend<R>(thread: &mut Thread, work: impl FnOnce(&mut Env) -> R) -> R {
        drop(Entered(thread));
        work(&mut Env { thread: thread.into(), is_owner: false, vm: PhantomData })
    }

    /// Runs `work` inside the VM, whether or not that has ended.
    #[inline]
    pub(crate) fn inside<R>(&mut self, work: impl FnOnce(&mut Thread) -> R) -> R {
        // SAFETY: the thread is this value's own or lent to it, and `Env` cannot be sent to another thread.
        let thread = unsafe { self.thread.as_mut() };
        thread.leave_blocked();
        Entered(thread).0.scope(work)
    }

    #[inline]
    pub(crate) fn enter<R>(&mut self, work: impl FnOnce(&mut Thread) -> Outcome<R>) -> Result<R> {
        self.inside(|thread| {
            Ending::of(thread.vm()).map_or(Ok(()), Err)?;
            work(thread).map_err(|failure| failure.into_error(thread))
        })
    }

    /// Loads a class, such as `demo/Filter`, through the system class loader, and gives its `Class` object.
    pub fn class(&mut self, name: &str) -> Result<Object> {
        self.enter(|thread| FindClass::find(&name, thread).map(|class| Object::of_class(thread, class)))
    }

    /// Converts a value to another Rust type for the same Java value: a `String` to an [`Object`], say, or back.
    pub fn convert<To: JavaValue>(&mut self, value: impl JavaValue) -> Result<To> {
        self.enter(|thread| value.into_java(thread).and_then(|value| To::from_java(thread, value)))
    }

    /// Every thread's name, state and stack, as `java` prints them on SIGQUIT.
    pub fn thread_dump(&mut self) -> Result<String> {
        self.enter(|thread| Ok(basalt_natives_system::thread_dump(thread)?))
    }

    /// Hands an exception to this thread's `UncaughtExceptionHandler`, which by default prints it.
    pub fn report_uncaught(&mut self, exception: &Exception) -> Result<()> {
        self.enter(|thread| {
            let error = thread.throw(exception.object().local(thread)?);
            thread.report_uncaught(error);
            Ok(())
        })
    }

    /// Ends this thread, waits for all others that are not daemons, and runs the shutdown hooks, as `java` does when
    /// `main` returns. Afterwards this `Env` is good only for [`statistics`](Self::statistics).
    pub fn shut_down(&mut self) -> Result<()> {
        let is_owner = self.is_owner;
        self.enter(|thread| {
            if !is_owner {
                return Err(Failure::mismatch("a native method cannot shut its VM down"));
            }
            Ok(crate::vm::shut_down(thread)?)
        })
    }

    /// The packets that this thread has executed, if the VM counts them: see [`Statistics`].
    pub fn packets(&mut self) -> u64 {
        self.inside(|thread| thread.packets())
    }

    /// What the whole VM has done so far.
    pub fn statistics(&mut self) -> Statistics {
        self.inside(Statistics::of)
    }
}

impl Drop for Env<'_> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: as in `inside`.
        let thread = unsafe { self.thread.as_mut() };
        thread.leave_blocked();
        if self.is_owner {
            if thread.current_thread().is_some() {
                thread.end_java_thread();
            }
            // SAFETY: `attached` leaked this box.
            drop(unsafe { Box::from_raw(self.thread.as_ptr()) });
        }
    }
}

/// A way to name a class: a string such as `"demo/Filter"` or `"demo.Filter"`, or its `Class` as an `&Object`.
pub trait ClassName: FindClass {}

impl ClassName for &str {}
impl ClassName for &Object {}

pub trait FindClass {
    fn find(&self, thread: &mut Thread) -> Outcome<ClassRef>;
}

impl FindClass for &str {
    fn find(&self, thread: &mut Thread) -> Outcome<ClassRef> {
        let descriptor = "()Ljava/lang/ClassLoader;";
        let loader = thread.call_static("java/lang/ClassLoader", "getSystemClassLoader", descriptor, &[])?;
        let arguments = [thread.new_string(&self.replace('/', "."))?.into(), false.into(), loader];
        let descriptor = "(Ljava/lang/String;ZLjava/lang/ClassLoader;)Ljava/lang/Class;";
        let mirror = thread.call_static("java/lang/Class", "forName", descriptor, &arguments)?;
        class_of_mirror(thread, mirror.reference().ok_or_else(basalt_core::Error::null_pointer)?)
    }
}

impl FindClass for &Object {
    fn find(&self, thread: &mut Thread) -> Outcome<ClassRef> {
        class_of_mirror(thread, self.local(thread)?)
    }
}

fn class_of_mirror(thread: &Thread, mirror: Local) -> Outcome<ClassRef> {
    match thread.class_of(mirror) {
        class if class == thread.known().class => Ok(Class::of_mirror(thread.get(mirror))),
        other => Err(Failure::mismatch(format!("expected a java.lang.Class, but got a {other}"))),
    }
}
