//! `Thread`. There are no continuations, so the class library gives each virtual thread a platform thread of its own.
//!
//! The interrupt status is a field of the `Thread` object, which Java sets before it tells the VM.

use std::sync::Arc;
use std::time::Duration;

use basalt_core::{Error, Frame, Local, Natives, Reference, Result, Thread, ThreadStatus, exception};
use basalt_runtime::Wakeup;
use basalt_runtime::os::platform;

use crate::fields::{CachedField, Fields, array_from, elements, new_raw_long};
use crate::stack_trace::{element_class, new_element, visible_frames};

/// The class library keeps the lower numbers for the main thread.
const FIRST_THREAD_ID: i64 = 4;

pub(crate) fn register(natives: &mut Natives) {
    let current = |thread: &mut Thread| Ok(thread.java_thread());
    natives
        .class("java/lang/Thread")
        .no_op("registerNatives")
        .method("currentThread", current)
        .method("currentCarrierThread", current)
        .method("start0", |thread: &mut Thread, this: Local| thread.start_java_thread(this))
        .method("yield0", |thread: &mut Thread| {
            thread.blocking(platform::yield_now);
            Ok(())
        })
        .method("sleepNanos0", sleep)
        .method("holdsLock", |thread: &mut Thread, object: Local| Ok(thread.holds_lock(thread.get(object))))
        .method("interrupt0", |thread: &mut Thread, this: Local| {
            thread.vm().threads.remote(thread, thread.get(this)).inspect(|remote| remote.interrupt());
            Ok(())
        })
        // Only Windows has an event beside the status.
        .no_op("clearInterruptEvent")
        .method("setPriority0", set_priority)
        // The name would only be a hint to the system's tools.
        .method("setNativeName", |_: &mut Thread, _: Local, _: Local| Ok(()))
        // The class library asks once, and then increments the counter through `Unsafe`.
        .method("getNextThreadIdOffset", |thread: &mut Thread| Ok(new_raw_long(thread, FIRST_THREAD_ID)? as i64))
        .method("getThreads", platform_threads)
        .method("getStackTrace0", stack_trace_of)
        .method("dumpThreads", dump_threads);
    register_scoped_values(natives);

    natives.class("jdk/internal/vm/ContinuationSupport").method("isSupported0", |_: &mut Thread| Ok(false));
    // Walking the stack of a virtual thread initializes this class, which starts a thread to serve its instances.
    natives.class("java/lang/VirtualThread").no_op("registerNatives").method(
        "takeVirtualThreadListToUnblock",
        |thread: &mut Thread| -> Result<Option<Local>> {
            thread.with_status(ThreadStatus::Parked, |thread| thread.park(None));
            Ok(None)
        },
    );
}

fn register_scoped_values(natives: &mut Natives) {
    let getter = Arc::new(CachedField::<Reference>::new("java/lang/Thread", "scopedValueCache"));
    let setter = getter.clone();
    natives
        .class("java/lang/Thread")
        .method("scopedValueCache", move |thread: &mut Thread| {
            let field = getter.offset(thread)?;
            Ok(thread.current_thread().and_then(|object| object.get_ref(field)).map(|cache| thread.local(cache)))
        })
        .method("setScopedValueCache", move |thread: &mut Thread, cache: Option<Local>| {
            let field = setter.offset(thread)?;
            thread.get(thread.java_thread()).set_ref(thread, field, cache.map(|cache| thread.get(cache)));
            Ok(())
        })
        // The stack is searched only for bindings that the VM has erased from the thread, and this one erases none.
        .method("findScopedValueBindings", |_: &mut Thread| Ok(None::<Local>))
        .method("ensureMaterializedForStackWalk", |_: &mut Thread, _: Option<Local>| Ok(()));
}

pub(crate) fn interrupt_test(thread: &Thread) -> impl Fn(&basalt_runtime::Thread) -> bool + use<> {
    let (field, threads) = (thread.known().thread_interrupted, &thread.vm().threads);
    // A halt ends waits too, and no handler then sees the exception.
    move |thread| {
        threads.exit_status().is_some() || thread.current_thread().is_some_and(|object| object.get_volatile(field))
    }
}

/// If an interrupt ended the wait, clears the status and throws.
pub(crate) fn finish_wait(thread: &Thread, wakeup: Wakeup, interrupted: fn() -> Error) -> Result<()> {
    if wakeup != Wakeup::Interrupted {
        return Ok(());
    }
    thread.get(thread.java_thread()).set_volatile(thread.known().thread_interrupted, false);
    Err(interrupted())
}

fn sleep(thread: &mut Thread, nanoseconds: i64) -> Result<()> {
    let negative = |_| Error::new(exception::ILLEGAL_ARGUMENT, "nanosecond timeout value out of range");
    let duration = Duration::from_nanos(nanoseconds.try_into().map_err(negative)?);
    let is_interrupted = interrupt_test(thread);
    let wakeup = thread.with_status(ThreadStatus::Sleeping, |thread| thread.sleep(duration, &is_interrupted));
    finish_wait(thread, wakeup, || Error::new(exception::INTERRUPTED, "sleep interrupted"))
}

/// The class library leaves it to the VM to store the priority. As in `java` on Linux, it has no other effect.
fn set_priority(thread: &mut Thread, this: Local, priority: i32) -> Result<()> {
    let holder = thread.get(this).get_ref(thread.known().thread.offset_of("holder")?);
    holder.map_or(Ok(()), |holder| thread.write(thread.local(holder), "priority", priority))
}

fn platform_threads(thread: &mut Thread) -> Result<Local> {
    let is_platform =
        |&object: &Local| thread.class_of(object).name() != b"java/lang/ThreadBuilders$BoundVirtualThread";
    let threads: Vec<_> = thread.vm().threads.all(thread).into_iter().filter(is_platform).map(Some).collect();
    thread.new_object_array(thread.known().thread, &threads)
}

/// The stacks of several threads at one moment; `None` for a thread that is not alive.
fn stacks_of(thread: &mut Thread, objects: &[Local]) -> Vec<Option<Vec<Frame>>> {
    let remote = |&object: &Local| thread.vm().threads.remote(thread, thread.get(object));
    let remotes: Vec<_> = objects.iter().map(remote).collect();
    let stopped = thread.stop_the_world();
    let stack_of = |remote| {
        let frames = visible_frames(Thread::stopped(&remote?, &stopped)?);
        // The handles keep the methods loaded once their frames are gone.
        for frame in &frames {
            stopped.thread().local(frame.method.class().mirror(stopped.thread()));
        }
        Some(frames)
    };
    remotes.into_iter().map(stack_of).collect()
}

fn new_trace(thread: &mut Thread, frames: Option<Vec<Frame>>) -> Result<Option<Local>> {
    let class = element_class(thread)?;
    frames.map(|frames| array_from(thread, class, frames, new_element)).transpose()
}

/// The `StackTraceElement[]` of a `java.lang.Thread`, if that is alive.
pub fn stack_trace_of(thread: &mut Thread, object: Local) -> Result<Option<Local>> {
    let frames = stacks_of(thread, &[object]).pop().flatten();
    new_trace(thread, frames)
}

fn dump_threads(thread: &mut Thread, threads: Local) -> Result<Local> {
    let objects: Vec<_> =
        elements(thread, threads)?.into_iter().collect::<Option<_>>().ok_or_else(Error::null_pointer)?;
    let (stacks, element) = (stacks_of(thread, &objects), element_class(thread)?);
    let trace_class = thread.array_class(element)?;
    array_from(thread, trace_class, stacks, new_trace)
}
