//! A running VM: attaching threads to it, stopping it, and taking it down.

use std::any::Any;
use std::os::fd::OwnedFd;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use basalt_core::Thread;
use basalt_natives_system::Host;
use basalt_runtime::os;
use basalt_tiering::Driver;
use parking_lot::{Condvar, Mutex};

use crate::error::Failure;
use crate::{Builder, Env, Error, Result};

/// Room for the host's frames above the point where a thread attaches.
const HOST_STACK_BYTES: usize = 32 << 10;

const RETRY_INTERVAL: Duration = Duration::from_millis(1);
const WAKING_ATTEMPTS: u32 = 100;

/// A Java virtual machine. A process may have several, which share nothing.
///
/// Dropping it stops its threads, without running shutdown hooks, and frees its memory and descriptors.
pub struct Vm {
    core: Arc<basalt_core::Vm>,
    attached: AtomicU32,
    /// The jars that are on the class path under the names of these descriptors.
    _memory_files: Vec<OwnedFd>,
}

pub(crate) fn native_stack_bytes(java_stack_bytes: usize) -> usize {
    java_stack_bytes + basalt_runtime::Thread::MIN_STACK_BYTES + HOST_STACK_BYTES
}

pub(crate) fn driver(vm: &basalt_core::Vm) -> Option<&Driver> {
    (vm.tiering()? as &dyn Any).downcast_ref()
}

impl Vm {
    /// Starts to configure a VM.
    pub fn builder() -> Builder {
        Builder::default()
    }

    pub(crate) fn new(core: Arc<basalt_core::Vm>, memory_files: Vec<OwnedFd>) -> Vm {
        Vm { core, attached: AtomicU32::new(0), _memory_files: memory_files }
    }

    /// Makes the calling thread a Java thread until the result is dropped.
    pub fn attach(&self) -> Result<Env<'_>> {
        self.attach_as(&format!("Host-{}", self.attached.fetch_add(1, Ordering::Relaxed)), false)
    }

    /// Like [`attach`](Self::attach), with a name for the thread. [`Env::shut_down`] does not wait for a daemon.
    pub fn attach_as(&self, name: &str, is_daemon: bool) -> Result<Env<'_>> {
        Ending::of(&self.core).map_or(Ok(()), Err)?;
        let mut thread = self.attach_native_thread()?;
        thread
            .become_java_thread(name, None, is_daemon)
            .map_err(|error| Failure::Java(error).into_error(&mut thread))?;
        Ok(Env::attached(thread))
    }

    /// For the JNI layer: a running thread that has no `java.lang.Thread` yet.
    #[doc(hidden)]
    pub fn attach_native_thread(&self) -> Result<Box<Thread>> {
        let (left, least) = (os::stack::remaining_bytes()?, native_stack_bytes(0));
        if left < least {
            return Err(Error::Start(format!("the thread has {left} bytes of stack left, but {least} are needed")));
        }
        Ok(Thread::attach(&self.core, left.min(native_stack_bytes(self.core.options.stack_bytes)) - HOST_STACK_BYTES))
    }

    /// A handle with which any thread can stop the guest.
    pub fn interrupter(&self) -> Interrupter {
        Interrupter(Arc::downgrade(&self.core))
    }
}

impl Drop for Vm {
    fn drop(&mut self) {
        interrupt(&self.core);
        if let Some(driver) = driver(&self.core) {
            driver.stop();
        }
        // Each of the guest's threads holds a count until it has ended.
        while Arc::strong_count(&self.core) > 1 {
            // A thread that was only just starting has missed the earlier request.
            drop(halt(&self.core, 0));
            std::thread::sleep(RETRY_INTERVAL);
        }
    }
}

/// For the JNI layer too: what [`Env::shut_down`] does.
#[doc(hidden)]
pub fn shut_down(thread: &mut Thread) -> basalt_core::Result<()> {
    thread.shut_down()?;
    crate::reports::write(thread);
    drop(halt(thread.vm(), 0));
    Ok(())
}

/// Makes every thread unwind, and gives the error by which the calling one does.
pub(crate) fn halt(vm: &basalt_core::Vm, status: i32) -> basalt_core::Error {
    let error = vm.threads.halt(status);
    vm.runtime.abandon_monitors();
    // The attempts are limited because a stream of the host's may never return.
    for _ in (0..WAKING_ATTEMPTS).take_while(|_| Host::wake_threads(vm)) {
        std::thread::sleep(RETRY_INTERVAL);
    }
    error
}

pub(crate) fn interrupt(vm: &basalt_core::Vm) {
    if vm.threads.exit_status().is_none() {
        vm.extension::<Ending>().is_interrupted.store(true, Ordering::SeqCst);
        drop(halt(vm, 0));
    }
}

/// Stops a guest from outside, whatever it is doing. It does not keep the VM alive.
#[derive(Clone, Debug)]
pub struct Interrupter(Weak<basalt_core::Vm>);

impl Interrupter {
    /// Unwinds every thread at its next safepoint, past all handlers. Calls in progress, and all later ones, give
    /// [`Error::Interrupted`]: Java's data may be half updated, so the VM is good only for dropping.
    pub fn interrupt(&self) {
        if let Some(vm) = self.0.upgrade() {
            interrupt(&vm);
        }
    }

    /// Interrupts the guest after `delay`, unless the result has been dropped by then.
    pub fn after(&self, delay: Duration) -> Result<Deadline> {
        let (interrupter, deadline) = (self.clone(), Deadline(Arc::default()));
        let shared = deadline.0.clone();
        std::thread::Builder::new().spawn(move || {
            let mut is_cancelled = shared.0.lock();
            if shared.1.wait_while_for(&mut is_cancelled, |is_cancelled| !*is_cancelled, delay).timed_out() {
                interrupter.interrupt();
            }
        })?;
        Ok(deadline)
    }
}

/// An interruption that is yet to come. Dropping it calls that off.
#[derive(Debug)]
#[must_use]
pub struct Deadline(Arc<(Mutex<bool>, Condvar)>);

impl Drop for Deadline {
    fn drop(&mut self) {
        *self.0.0.lock() = true;
        self.0.1.notify_one();
    }
}

#[derive(Default)]
pub(crate) struct Ending {
    is_interrupted: AtomicBool,
}

impl Ending {
    /// Why the VM runs nothing more, if it has ended.
    #[inline]
    pub fn of(vm: &basalt_core::Vm) -> Option<Error> {
        let status = vm.threads.exit_status()?;
        let is_interrupted = vm.extension::<Ending>().is_interrupted.load(Ordering::SeqCst);
        Some(if is_interrupted { Error::Interrupted } else { Error::Exited(status) })
    }
}
