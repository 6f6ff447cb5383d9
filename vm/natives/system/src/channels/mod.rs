//! The natives of `sun.nio.ch`, other than those of sockets, and of mapped buffers.
//!
//! An operation on a channel reports most outcomes as a negative `IOStatus`, and leaves retrying to Java.

mod files;
mod selectors;

use std::io::{self, IoSlice, IoSliceMut};
use std::os::fd::RawFd;

use basalt_core::{Error, Local, Natives, Result, Thread};
use basalt_runtime::os::signal::ThreadId;
use basalt_runtime::os::{descriptor, socket};

use crate::Host;
use crate::arguments::{Address, Descriptor};
use crate::host::{blocking_io, interruptible, io_exception};
use crate::objects::Objects;

// Constants of `sun.nio.ch.IOStatus`.
pub const END_OF_FILE: i32 = -1;
pub const UNAVAILABLE: i32 = -2;
pub const INTERRUPTED: i32 = -3;
pub const UNSUPPORTED: i32 = -4;

/// Turns a failure into the exception that one kind of channel throws.
pub type Failure = fn(io::Error) -> Error;

pub fn register(natives: &mut Natives) {
    files::register(natives);
    selectors::register(natives);
    natives
        .class("sun/nio/ch/IOUtil")
        .no_op("initIDs")
        .method("fdVal", |_: &mut Thread, Descriptor(open)| Ok(open))
        .method("setfdVal", |thread: &mut Thread, object: Local, open: i32| thread.set_field(object, "fd", open))
        .method("iovMax", |_: &mut Thread| Ok(descriptor::MAX_BUFFERS))
        .method("writevMax", |_: &mut Thread| Ok(i64::from(i32::MAX)))
        .method("fdLimit", |_: &mut Thread| {
            Ok(descriptor::limit().map_err(io_exception)?.try_into().unwrap_or(i32::MAX))
        })
        .method("configureBlocking", |_: &mut Thread, Descriptor(open), blocking: bool| {
            descriptor::set_flag(open, libc::O_NONBLOCK, !blocking).map_err(io_exception)
        })
        .method("makePipe", |thread: &mut Thread, blocking: bool| {
            let ends = descriptor::pipe(if blocking { 0 } else { libc::O_NONBLOCK }).map_err(io_exception)?;
            let [source, sink] = ends.map(|end| i64::from(Host::of(thread).adopt(end)));
            Ok(source << 32 | sink)
        })
        .method("write1", |thread: &mut Thread, open: i32, byte: i8| {
            status(interruptible(thread, |_| descriptor::write(open, &[byte as u8], None)), io_exception)
        })
        .method("drain1", |thread: &mut Thread, open: i32| drain(thread, open, &mut [0]))
        .method("drain", |thread: &mut Thread, open: i32| {
            let mut drained = false;
            while drain(thread, open, &mut [0; 128])? > 0 {
                drained = true;
            }
            Ok(drained)
        });
    natives
        .class("sun/nio/ch/NativeThread")
        .no_op("init")
        .method("supportPendingSignals0", |_: &mut Thread| Ok(false))
        .method("current0", |_: &mut Thread| Ok(i64::from(ThreadId::current().0)))
        .method("signal0", |_: &mut Thread, id: i64| ThreadId(id as i32).interrupt().map_err(io_exception));
    natives
        .class("sun/nio/ch/UnixDispatcher")
        .no_op("init")
        .method("close0", |thread: &mut Thread, Descriptor(open)| blocking_io(thread, |host| host.close(open)))
        .method("preClose0", |thread: &mut Thread, Descriptor(open)| blocking_io(thread, |host| pre_close(host, open)));
}

/// Registers the reads and writes that every dispatcher has.
pub fn register_transfers(natives: &mut Natives, class: &'static str, read_failure: Failure, write_failure: Failure) {
    natives
        .class(class)
        .method("read0", move |thread: &mut Thread, Descriptor(open), buffer: Address, length: i32| {
            read_status(interruptible(thread, |host| host.read(open, buffer.bytes(length))), read_failure)
        })
        .method("readv0", move |thread: &mut Thread, Descriptor(open), vector: Address, count: i32| {
            let mut buffers: Vec<_> = vector.buffers(count).map(IoSliceMut::new).collect();
            let outcome = interruptible(thread, |host| match buffers.first_mut() {
                Some(first) if host.is_redirected(open) => host.read(open, first),
                _ => descriptor::read_vectored(open, &mut buffers),
            });
            read_status(outcome, read_failure).map(i64::from)
        })
        .method("write0", move |thread: &mut Thread, Descriptor(open), buffer: Address, length: i32| {
            status(interruptible(thread, |host| host.write(open, buffer.bytes(length))), write_failure)
        })
        .method("writev0", move |thread: &mut Thread, Descriptor(open), vector: Address, count: i32| {
            let buffers: Vec<_> = vector.buffers(count).map(|buffer| IoSlice::new(buffer)).collect();
            let outcome = interruptible(thread, |host| match host.is_redirected(open) {
                true => buffers.iter().map(|buffer| host.write(open, buffer)).sum(),
                false => descriptor::write_vectored(open, &buffers),
            });
            status(outcome, write_failure).map(i64::from)
        });
}

/// The count of bytes, which Linux keeps below 2 GiB, or the `IOStatus` for a call that is to be tried again.
pub fn status(outcome: io::Result<usize>, failure: Failure) -> Result<i32> {
    match outcome {
        Ok(count) => Ok(count as i32),
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(UNAVAILABLE),
        Err(error) if error.kind() == io::ErrorKind::Interrupted => Ok(INTERRUPTED),
        Err(error) => Err(failure(error)),
    }
}

fn read_status(outcome: io::Result<usize>, failure: Failure) -> Result<i32> {
    status(outcome, failure).map(|count| if count == 0 { END_OF_FILE } else { count })
}

fn drain(thread: &mut Thread, open: RawFd, buffer: &mut [u8]) -> Result<i32> {
    let count = status(interruptible(thread, |_| descriptor::read(open, buffer, None)), io_exception)?;
    Ok(if count == UNAVAILABLE { 0 } else { count })
}

/// Makes every later read find the end and every write fail, while other threads may still be about to use the number.
fn pre_close(host: &Host, open: RawFd) -> io::Result<()> {
    let [kept, peer] = socket::create_pair()?;
    descriptor::close(peer).and(host.replace(open, kept)).and(descriptor::close(kept))
}
