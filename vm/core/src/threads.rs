//! The lives of Java threads, from `Thread.start` to the end of the VM (JLS 12.8).
//!
//! A `java.lang.Thread` is alive while its `eetop` is not zero; that number is its key here.

use std::sync::{Arc, OnceLock};

use basalt_runtime::RemoteThread;
use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashMap;

use crate::interpreter::Stack;
use crate::{Error, Global, Local, Ref, Result, Thread, Value, exception};

/// The values of `threadStatus`, which are combinations of JVMTI's state bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThreadStatus {
    Runnable = 0x5,
    Sleeping = 0xe1,
    Waiting = 0x191,
    TimedWaiting = 0x1a1,
    Parked = 0x291,
    TimedParked = 0x2a1,
    Blocked = 0x401,
    Terminated = 0x2,
}

struct Alive {
    object: Arc<Global>,
    is_daemon: bool,
    /// Absent until the new thread has attached itself.
    remote: Option<RemoteThread>,
}

#[derive(Default)]
struct Table {
    alive: FxHashMap<i64, Alive>,
    started: i64,
    peak: usize,
}

#[derive(Default)]
pub struct Threads {
    table: Mutex<Table>,
    changed: Condvar,
    exit_status: OnceLock<i32>,
}

impl Threads {
    /// The runtime's thread behind a `java.lang.Thread`, if that is alive.
    pub fn remote(&self, thread: &Thread, object: Ref) -> Option<RemoteThread> {
        let key = object.get_volatile(thread.known().thread_key);
        self.table.lock().alive.get(&key)?.remote.clone()
    }

    /// Every `java.lang.Thread` that is alive, oldest first.
    pub fn all(&self, thread: &Thread) -> Vec<Local> {
        let table = self.table.lock();
        let mut alive: Vec<_> = table.alive.iter().collect();
        alive.sort_unstable_by_key(|&(key, _)| key);
        alive.into_iter().map(|(_, alive)| thread.local(alive.object.get(thread))).collect()
    }

    /// How many threads have ever been alive.
    pub fn started(&self) -> i64 {
        self.table.lock().started
    }

    /// The most threads that were alive at once, since the start or [`reset_peak`](Self::reset_peak).
    pub fn peak(&self) -> usize {
        self.table.lock().peak
    }

    pub fn reset_peak(&self) {
        let mut table = self.table.lock();
        table.peak = table.alive.len();
    }

    /// `Runtime.halt`. Every thread unwinds at its next poll, past all handlers, and the caller does by this error.
    pub fn halt(&self, status: i32) -> Error {
        self.exit_status.get_or_init(|| status);
        let table = self.table.lock();
        table.alive.values().filter_map(|alive| alive.remote.as_ref()).for_each(RemoteThread::request_attention);
        self.changed.notify_all();
        Error::halted()
    }

    /// Set once the VM has been halted.
    pub fn exit_status(&self) -> Option<i32> {
        self.exit_status.get().copied()
    }

    /// Waits for that. The caller is not attached, or is blocked.
    pub fn wait_for_halt(&self) -> i32 {
        *self.exit_status.wait()
    }

    #[inline]
    pub fn check_not_halted(&self) -> Result<()> {
        self.exit_status.get().map_or(Ok(()), |_| Err(Error::halted()))
    }

    fn add(&self, alive: Alive) -> i64 {
        let mut table = self.table.lock();
        table.started += 1;
        let key = table.started;
        table.alive.insert(key, alive);
        table.peak = table.peak.max(table.alive.len());
        key
    }

    fn remove(&self, key: i64) {
        self.table.lock().alive.remove(&key);
        self.changed.notify_all();
    }

    fn wait_until(&self, thread: &mut Thread, condition: impl Fn(&Table) -> bool) {
        thread.blocking(|| {
            self.changed
                .wait_while(&mut self.table.lock(), |table| !condition(table) && self.exit_status.get().is_none())
        });
    }
}

fn no_thread(why: &dyn std::fmt::Display) -> Error {
    Error::new(exception::OUT_OF_MEMORY, format!("unable to create native thread: {why}"))
}

impl Thread {
    /// The current `java.lang.Thread`, or the carrier of a virtual one.
    pub fn java_thread(&self) -> Local {
        self.local(self.current_thread().expect("a thread that runs Java code has an object"))
    }

    fn set_status(&self, object: Ref, status: ThreadStatus) {
        if let Some(holder) = object.get_ref(self.known().thread_holder) {
            holder.set_volatile(self.known().holder_status, status as i32);
        }
    }

    /// Shows `status` to other threads while `work` runs.
    pub fn with_status<R>(&mut self, status: ThreadStatus, work: impl FnOnce(&mut Thread) -> R) -> R {
        let show = |thread: &Thread, status| thread.current_thread().map(|object| thread.set_status(object, status));
        show(self, status);
        let result = work(self);
        show(self, ThreadStatus::Runnable);
        result
    }

    /// Gives an attached thread its `java.lang.Thread`, in `group` or else the main group.
    pub fn become_java_thread(&mut self, name: &str, group: Option<Local>, is_daemon: bool) -> Result<()> {
        self.scope(|thread| {
            let known = thread.known();
            let main_group = thread.vm().reserves.get().and_then(|reserves| reserves.main_group.get(thread));
            let group = group.or(main_group.map(|group| thread.local(group)));
            let (object, name) = (thread.new_instance(known.thread.id())?, thread.new_string(name)?);
            thread.set_current_thread(Some(thread.get(object)));
            let constructor = known.thread.method("<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V")?;
            thread.call(constructor, &[object.into(), group.into(), name.into()])?;
            let object = thread.get(object);
            object.get_ref(known.thread_holder).ok_or_else(Error::null_pointer)?.set(known.holder_daemon, is_daemon);
            let alive = Alive { object: Global::new(thread, object).into(), is_daemon, remote: Some(thread.remote()) };
            object.set_volatile(known.thread_key, thread.vm().threads.add(alive));
            thread.set_status(object, ThreadStatus::Runnable);
            Ok(())
        })
    }

    /// `Thread.start0`. When it returns, the new thread can be interrupted and unparked.
    pub fn start_java_thread(&mut self, object: Local) -> Result<()> {
        let (vm, known) = (self.shared_vm().clone(), self.known());
        let holder = self.get(object).get_ref(known.thread_holder).ok_or_else(Error::null_pointer)?;
        let stack_bytes = match usize::try_from(holder.get(known.holder_stack_size)) {
            Ok(bytes @ 1..) => bytes,
            _ => vm.options.stack_bytes,
        };
        let stack_bytes = stack_bytes.saturating_add(basalt_runtime::Thread::MIN_STACK_BYTES);
        let memory = Stack::reserve(stack_bytes).ok_or_else(|| no_thread(&"no room for its stack"))?;
        let global = Arc::new(Global::new(self, self.get(object)));
        let key =
            vm.threads.add(Alive { object: global.clone(), is_daemon: holder.get(known.holder_daemon), remote: None });
        let spawned = std::thread::Builder::new().stack_size(stack_bytes).spawn(move || {
            let mut thread = Thread::attach_with(&vm, stack_bytes, memory);
            thread.set_current_thread(Some(global.get(&thread)));
            drop(global);
            thread.run_java_thread(key);
        });
        let threads = &self.vm().threads;
        if let Err(why) = spawned {
            threads.remove(key);
            return Err(no_thread(&why));
        }
        threads.wait_until(self, |table| table.alive.get(&key).is_none_or(|alive| alive.remote.is_some()));
        Ok(())
    }

    fn run_java_thread(&mut self, key: i64) {
        let (object, threads) = (self.java_thread(), &self.vm().threads);
        self.set_status(self.get(object), ThreadStatus::Runnable);
        if let Some(alive) = threads.table.lock().alive.get_mut(&key) {
            self.get(object).set_volatile(self.known().thread_key, key);
            alive.remote = Some(self.remote());
        }
        threads.changed.notify_all();
        if let Err(error) = self.call_virtual(object, "run", "()V", &[]) {
            self.report_uncaught(error);
        }
        self.end_java_thread();
    }

    /// Hands an exception to the thread's `UncaughtExceptionHandler`.
    pub fn report_uncaught(&mut self, error: Error) {
        if self.vm().threads.exit_status().is_some() {
            return;
        }
        let arguments: [Value; 2] = [self.java_thread().into(), self.catch(error).into()];
        let dispatch = self.known().thread.method("dispatchUncaughtException", "(Ljava/lang/Throwable;)V");
        if let Err(error) = dispatch.and_then(|dispatch| self.call(dispatch, &arguments))
            && self.vm().threads.exit_status().is_none()
        {
            let thrown = self.catch(error);
            let name = self.current_thread().and_then(|object| object.get_ref(self.known().thread_name));
            let name = name.map(|name| self.read_string(name)).unwrap_or_default();
            let class = self.class_of(thrown);
            eprintln!("\nException: {class} thrown from the UncaughtExceptionHandler in thread \"{name}\"");
        }
    }

    /// Ends the `java.lang.Thread`, which wakes those that joined it. The thread stays attached.
    pub fn end_java_thread(&mut self) {
        let (object, known) = (self.java_thread(), self.known());
        if let Err(error) = known.thread.method("exit", "()V").and_then(|exit| self.call(exit, &[object.into()])) {
            // The thread ends regardless, as it does in `java`.
            self.catch(error);
        }
        self.enter_monitor(object);
        let object = self.get(object);
        let key = object.get(known.thread_key);
        self.set_status(object, ThreadStatus::Terminated);
        object.set_volatile(known.thread_key, 0);
        // This fails only in a halted VM, where a lock can be taken from its owner.
        self.notify_all(object).and_then(|()| self.unlock(object)).ok();
        self.set_current_thread(None);
        self.vm().threads.remove(key);
    }

    /// Ends this `java.lang.Thread`, waits for every other that is not a daemon, and runs the shutdown hooks.
    pub fn shut_down(&mut self) -> Result<()> {
        self.end_java_thread();
        self.vm().threads.wait_until(self, |table| table.alive.values().all(|alive| alive.is_daemon));
        self.vm().threads.check_not_halted()?;
        // Hooks can only have been registered through this class.
        if let Some(shutdown) = self.vm().boot_loader().find(b"java/lang/Shutdown") {
            self.become_java_thread("DestroyJavaVM", None, false)?;
            self.call(shutdown.method("shutdown", "()V")?, &[])?;
        }
        Ok(())
    }
}
