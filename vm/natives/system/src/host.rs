//! One VM's view of the system: what it may reach, and what it holds. All of that is released with the VM.

use std::any::Any;
use std::io::{self, Read, Write};
use std::os::fd::RawFd;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use basalt_core::{Error, Result, Thread, Vm, exception};
use basalt_runtime::os::mapping::Mapping;
use basalt_runtime::os::signal::ThreadId;
use basalt_runtime::os::{self, descriptor, file};
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::permissions::{Access, LastLink, Permissions, require};

/// What stands in for the process's standard streams, where anything does.
#[derive(Default)]
pub struct Streams {
    pub input: Option<Mutex<Box<dyn Read + Send>>>,
    pub output: Option<Mutex<Box<dyn Write + Send>>>,
    pub error: Option<Mutex<Box<dyn Write + Send>>>,
}

#[derive(Default)]
pub struct Host {
    settings: OnceLock<(Permissions, Streams)>,
    descriptors: Mutex<FxHashSet<RawFd>>,
    pub(crate) mappings: Mutex<FxHashMap<usize, Mapping>>,
    handles: Mutex<Handles>,
    /// The threads that are in a system call that may wait.
    waiting: Mutex<Vec<ThreadId>>,
}

/// Rust values that Java names by a `long`, such as directory and compression streams.
#[derive(Default)]
struct Handles {
    values: FxHashMap<i64, Arc<dyn Any + Send + Sync>>,
    last: i64,
}

impl Host {
    /// Takes effect only before the VM boots. Without it the guest may reach nothing.
    pub fn configure(vm: &Vm, permissions: Permissions, streams: Streams) {
        vm.extension::<Host>().settings.get_or_init(|| (permissions, streams));
    }

    /// Ends the waits of a halted VM's threads, and tells whether there were any. A thread that was just about to wait
    /// misses the signal, so repeat this until there are none.
    pub fn wake_threads(vm: &Vm) -> bool {
        let waiting = vm.extension::<Host>().waiting.lock();
        // The only failure is for a thread that has ended, and the lock keeps these from ending.
        waiting.iter().for_each(|thread| drop(thread.interrupt()));
        !waiting.is_empty()
    }

    pub(crate) fn of(thread: &Thread) -> &'static Host {
        thread.vm().extension()
    }

    pub(crate) fn permissions(&self) -> &Permissions {
        &self.settings.get_or_init(Default::default).0
    }

    fn streams(&self) -> &Streams {
        &self.settings.get_or_init(Default::default).1
    }

    /// Gives the path back if the guest may use it.
    pub(crate) fn allow<'p>(&self, path: &'p Path, access: Access) -> io::Result<&'p Path> {
        self.allow_at(file::CURRENT_DIRECTORY, path, access, LastLink::Follow)
    }

    pub(crate) fn allow_at<'p>(
        &self,
        directory: RawFd,
        path: &'p Path,
        access: Access,
        last_link: LastLink,
    ) -> io::Result<&'p Path> {
        match directory {
            file::CURRENT_DIRECTORY => self.permissions().check(path, access, last_link),
            _ => self.permissions().check(&file::path_of(directory).join(path), access, last_link),
        }
        .map(|()| path)
    }

    /// Attributes can be changed through a descriptor that was opened only for reading.
    pub(crate) fn allow_changes(&self, descriptor: RawFd) -> io::Result<RawFd> {
        self.allow(&file::path_of(descriptor), Access::Write).map(|_| descriptor)
    }

    pub(crate) fn open_at(&self, directory: RawFd, path: &Path, flags: i32, mode: u32) -> io::Result<RawFd> {
        let changes = flags & (libc::O_ACCMODE | libc::O_CREAT | libc::O_TRUNC) != libc::O_RDONLY;
        let path =
            self.allow_at(directory, path, if changes { Access::Write } else { Access::Read }, LastLink::Follow)?;
        file::open_at(directory, path, flags, mode).map(|descriptor| self.adopt(descriptor))
    }

    /// Notes a new descriptor, so that it is closed with the VM.
    pub(crate) fn adopt(&self, descriptor: RawFd) -> RawFd {
        self.descriptors.lock().insert(descriptor);
        descriptor
    }

    /// Tells whether the descriptor was the VM's.
    pub(crate) fn disown(&self, descriptor: RawFd) -> bool {
        self.descriptors.lock().remove(&descriptor)
    }

    pub(crate) fn close(&self, descriptor: RawFd) -> io::Result<()> {
        if self.disown(descriptor) {
            return descriptor::close(descriptor);
        }
        match descriptor {
            _ if !self.permissions().inherited_descriptors => Ok(()),
            ..0 => Ok(()),
            // The number stays taken, or the next file to be opened would become a standard stream.
            0..=2 => {
                let null = file::open_at(file::CURRENT_DIRECTORY, Path::new("/dev/null"), libc::O_RDWR, 0)?;
                descriptor::replace(descriptor, null).and(descriptor::close(null))
            }
            _ => descriptor::close(descriptor),
        }
    }

    /// Makes `target` another name for `source`.
    pub(crate) fn replace(&self, target: RawFd, source: RawFd) -> io::Result<()> {
        require(self.permissions().inherited_descriptors || self.descriptors.lock().contains(&target))?;
        descriptor::replace(target, source)
    }

    pub(crate) fn is_redirected(&self, descriptor: RawFd) -> bool {
        self.sink(descriptor).is_some() || (descriptor == libc::STDIN_FILENO && self.streams().input.is_some())
    }

    fn sink(&self, descriptor: RawFd) -> Option<&Mutex<Box<dyn Write + Send>>> {
        match descriptor {
            libc::STDOUT_FILENO => self.streams().output.as_ref(),
            libc::STDERR_FILENO => self.streams().error.as_ref(),
            _ => None,
        }
    }

    pub(crate) fn read(&self, descriptor: RawFd, buffer: &mut [u8]) -> io::Result<usize> {
        match &self.streams().input {
            Some(input) if descriptor == libc::STDIN_FILENO => input.lock().read(buffer),
            _ => descriptor::read(descriptor, buffer, None),
        }
    }

    pub(crate) fn write(&self, descriptor: RawFd, buffer: &[u8]) -> io::Result<usize> {
        let Some(mut sink) = self.sink(descriptor).map(Mutex::lock) else {
            return descriptor::write(descriptor, buffer, None);
        };
        sink.write_all(buffer).and_then(|()| sink.flush()).map(|()| buffer.len())
    }

    /// Gives a handle for `value`, which is never zero.
    pub(crate) fn keep<T: Send + 'static>(&self, value: T) -> i64 {
        let mut handles = self.handles.lock();
        handles.last += 1;
        let handle = handles.last;
        handles.values.insert(handle, Arc::new(Mutex::new(value)));
        handle
    }

    pub(crate) fn kept<T: Send + 'static>(&self, handle: i64) -> Result<Arc<Mutex<T>>> {
        let value = self.handles.lock().values.get(&handle).cloned().and_then(|value| value.downcast().ok());
        value.ok_or_else(|| Error::new(exception::ILLEGAL_STATE, "native stream is closed"))
    }

    pub(crate) fn release(&self, handle: i64) {
        self.handles.lock().values.remove(&handle);
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        // Nobody is left to hear of a failure.
        self.descriptors.get_mut().drain().for_each(|open| drop(descriptor::close(open)));
    }
}

/// Makes system calls that may wait, while collections go on. A signal ends them with `Interrupted`.
pub(crate) fn interruptible<T>(thread: &mut Thread, calls: impl FnOnce(&Host) -> io::Result<T>) -> io::Result<T> {
    let (host, vm, me) = (Host::of(thread), thread.vm(), ThreadId::current());
    thread.blocking(|| {
        host.waiting.lock().push(me);
        let outcome =
            if vm.threads.exit_status().is_some() { Err(io::Error::other("the VM has ended")) } else { calls(host) };
        host.waiting.lock().retain(|&other| other != me);
        outcome
    })
}

/// Like [`interruptible`], but starts over after a signal.
pub(crate) fn blocking<T>(thread: &mut Thread, mut calls: impl FnMut(&Host) -> io::Result<T>) -> io::Result<T> {
    os::uninterrupted(|| interruptible(thread, &mut calls))
}

/// Like [`blocking`], with an `IOException` for a failure.
pub(crate) fn blocking_io<T>(thread: &mut Thread, calls: impl FnMut(&Host) -> io::Result<T>) -> Result<T> {
    blocking(thread, calls).map_err(io_exception)
}

pub(crate) fn io_exception(error: io::Error) -> Error {
    Error::new(exception::IO, os::describe(&error))
}

/// The `errno` of a failure; one that Rust found by itself counts as `EINVAL`.
pub(crate) fn error_number(error: &io::Error) -> i32 {
    error.raw_os_error().unwrap_or(libc::EINVAL)
}
