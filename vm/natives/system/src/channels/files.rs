//! File channels: positioned transfers, locks and mappings.

use std::io;

use basalt_core::{Error, Local, Natives, Result, Thread, exception};
use basalt_runtime::os::descriptor::{self, Lock};
use basalt_runtime::os::file;
use basalt_runtime::os::mapping::{self, Mapping};

use super::{INTERRUPTED, UNSUPPORTED, read_status, register_transfers, status};
use crate::Host;
use crate::arguments::{Address, Descriptor};
use crate::host::{blocking_io, interruptible, io_exception};
use crate::io::streams;
use crate::objects::Objects;

const DISPATCHER: &str = "sun/nio/ch/UnixFileDispatcherImpl";

// Constants of `FileDispatcher` and `UnixFileDispatcherImpl`.
const NO_LOCK: i32 = -1;
const LOCKED: i32 = 0;
const LOCK_INTERRUPTED: i32 = 2;
const MAP_READ_ONLY: i32 = 0;
const MAP_PRIVATE: i32 = 2;

pub fn register(natives: &mut Natives) {
    register_transfers(natives, DISPATCHER, io_exception, io_exception);
    natives
        .class(DISPATCHER)
        .method("pread0", |thread: &mut Thread, Descriptor(open), buffer: Address, length: i32, position: i64| {
            let outcome = interruptible(thread, |_| descriptor::read(open, buffer.bytes(length), Some(position)));
            read_status(outcome, io_exception)
        })
        .method("pwrite0", |thread: &mut Thread, Descriptor(open), buffer: Address, length: i32, position: i64| {
            status(
                interruptible(thread, |_| descriptor::write(open, buffer.bytes(length), Some(position))),
                io_exception,
            )
        })
        .method("force0", |thread: &mut Thread, Descriptor(open), with_metadata: bool| {
            status(interruptible(thread, |_| descriptor::sync(open, with_metadata).map(|()| 0)), io_exception)
        })
        .method("truncate0", |thread: &mut Thread, Descriptor(open), length: i64| {
            status(interruptible(thread, |_| descriptor::truncate(open, length).map(|()| 0)), io_exception)
        })
        .method("seek0", |_: &mut Thread, Descriptor(open), offset: i64| {
            let (offset, whence) = if offset < 0 { (0, libc::SEEK_CUR) } else { (offset, libc::SEEK_SET) };
            descriptor::seek(open, offset, whence).map_err(io_exception)
        })
        .method("size0", |thread: &mut Thread, Descriptor(open)| blocking_io(thread, |_| streams::size(open)))
        .method("available0", |thread: &mut Thread, Descriptor(open)| blocking_io(thread, |_| streams::available(open)))
        .method("isOther0", |thread: &mut Thread, Descriptor(open)| {
            let file_type = blocking_io(thread, |_| file::status_of(open))?.file_type();
            Ok(!matches!(file_type, libc::S_IFREG | libc::S_IFDIR | libc::S_IFLNK))
        })
        .method("lock0", lock)
        .method("release0", |thread: &mut Thread, Descriptor(open), start: i64, length: i64| {
            blocking_io(thread, |_| descriptor::lock(open, Lock::Released, start, lock_length(length), false))
        })
        .method("closeIntFD", |thread: &mut Thread, open: i32| blocking_io(thread, |host| host.close(open)))
        .method("allocationGranularity0", |_: &mut Thread| Ok(mapping::page_bytes() as i64))
        .method("map0", map)
        .method("unmap0", |thread: &mut Thread, address: Address, _length: i64| {
            Host::of(thread).mappings.lock().remove(&address.number());
            Ok(0)
        })
        .method("setDirect0", |thread: &mut Thread, Descriptor(open)| {
            blocking_io(thread, |_| descriptor::set_flag(open, libc::O_DIRECT, true))?;
            blocking_io(thread, |_| Ok(file::space(&file::path_of(open))?.block_bytes as i32))
        });
    // The JDK then transfers through a mapping or a buffer.
    natives
        .class("sun/nio/ch/FileDispatcherImpl")
        .no_op("init0")
        .method("transferTo0", |_: &mut Thread, _: Local, _: i64, _: i64, _: Local, _: bool| Ok(i64::from(UNSUPPORTED)))
        .method("transferFrom0", |_: &mut Thread, _: Local, _: Local, _: i64, _: i64, _: bool| {
            Ok(i64::from(UNSUPPORTED))
        });
    natives.class("sun/nio/ch/FileKey").method("init", |thread: &mut Thread, Descriptor(open), key: Local| {
        let status = blocking_io(thread, |_| file::status_of(open))?;
        thread.array(key).write(0, &[status.device as i64, status.inode as i64]);
        Ok(())
    });
    register_mapped_buffers(natives);
}

fn register_mapped_buffers(natives: &mut Natives) {
    natives
        .class("java/nio/MappedMemoryUtils")
        .no_op("registerNatives")
        .method("isLoaded0", |_: &mut Thread, start: Address, length: i64, _pages: i64| {
            mapping::is_resident(start.number(), length as usize).map_err(io_exception)
        })
        .method("load0", |thread: &mut Thread, start: Address, length: i64| {
            blocking_io(thread, |_| mapping::prefetch(start.number(), length as usize))
        })
        .method("unload0", |_: &mut Thread, start: Address, length: i64| {
            // SAFETY: the JDK passes only pages of a buffer that `map0` mapped.
            unsafe { mapping::evict(start.number(), length as usize) }.map_err(io_exception)
        })
        .method("force0", |thread: &mut Thread, _: Option<Local>, start: Address, length: i64| {
            blocking_io(thread, |_| mapping::sync(start.number(), length as usize))
        });
}

/// Java's largest length means "to the end of the file, however it grows".
fn lock_length(length: i64) -> i64 {
    if length == i64::MAX { 0 } else { length }
}

fn lock(thread: &mut Thread, open: Descriptor, wait: bool, start: i64, length: i64, shared: bool) -> Result<i32> {
    let lock = if shared { Lock::Shared } else { Lock::Exclusive };
    match interruptible(thread, |_| descriptor::lock(open.0, lock, start, lock_length(length), wait)) {
        Err(error) if !wait && matches!(error.raw_os_error(), Some(libc::EAGAIN | libc::EACCES)) => Ok(NO_LOCK),
        outcome => {
            let status = status(outcome.map(|()| 0), io_exception)?;
            Ok(if status == INTERRUPTED { LOCK_INTERRUPTED } else { LOCKED })
        }
    }
}

fn map(thread: &mut Thread, open: Descriptor, mode: i32, offset: i64, length: i64, synchronous: bool) -> Result<i64> {
    let protection = libc::PROT_READ | if mode == MAP_READ_ONLY { 0 } else { libc::PROT_WRITE };
    let flags = match mode {
        MAP_PRIVATE => libc::MAP_PRIVATE,
        _ if synchronous => libc::MAP_SHARED_VALIDATE | libc::MAP_SYNC,
        _ => libc::MAP_SHARED,
    };
    let length = usize::try_from(length).map_err(|_| io::ErrorKind::OutOfMemory);
    let outcome = interruptible(thread, |_| Mapping::new(open.0, offset, length?, protection, flags));
    let mapping = outcome.map_err(|error| match error.kind() {
        // The JDK answers this by collecting unused buffers and trying again.
        io::ErrorKind::OutOfMemory => Error::new(exception::OUT_OF_MEMORY, "Map failed"),
        _ => io_exception(error),
    })?;
    let address = mapping.address();
    Host::of(thread).mappings.lock().insert(address, mapping);
    Ok(address as i64)
}
