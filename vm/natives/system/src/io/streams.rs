//! `FileInputStream`, `FileOutputStream`, `RandomAccessFile` and their descriptors.
//!
//! Bytes pass through a buffer outside the heap, because arrays may move while a system call waits.

use std::io;
use std::os::fd::RawFd;
use std::path::Path;

use basalt_core::{Error, Local, Natives, Result, Thread, exception};
use basalt_runtime::os::{self, descriptor, file};
use libc::{SEEK_CUR, SEEK_END, SEEK_SET};

use crate::arguments::{Descriptor, OpenStream, Text};
use crate::host::{blocking, blocking_io, io_exception};
use crate::objects::{Objects, follow};

/// Bounds the memory that one transfer takes.
const BUFFER_BYTES: u32 = 64 << 10;

pub fn register(natives: &mut Natives) {
    natives
        .class("java/io/FileDescriptor")
        .no_op("initIDs")
        // Handles exist only on Windows.
        .method("getHandle", |_: &mut Thread, _: i32| Ok(-1i64))
        .method("getAppend", |_: &mut Thread, stream: i32| Ok(is_appending(stream)))
        .method("close0", close)
        .method("sync0", |thread: &mut Thread, Descriptor(stream)| {
            let outcome = blocking(thread, |_| descriptor::sync(stream, true));
            outcome.map_err(|_| Error::new("java/io/SyncFailedException", "sync failed"))
        });
    natives.class("java/io/FileCleanable").method("cleanupClose0", |thread: &mut Thread, stream: i32, _: i64| {
        blocking_io(thread, |host| host.close(stream))
    });
    natives
        .class("java/io/FileInputStream")
        .no_op("initIDs")
        .method("open0", |thread: &mut Thread, this, Text(name)| open(thread, this, &name, libc::O_RDONLY))
        .method("read0", read_byte)
        .method("readBytes", read_bytes)
        .method("length0", length)
        .method("position0", position)
        .method("skip0", |_: &mut Thread, OpenStream(stream), count: i64| {
            let skip = |start| Ok(descriptor::seek(stream, count, SEEK_CUR)? - start);
            descriptor::seek(stream, 0, SEEK_CUR).and_then(skip).map_err(io_exception)
        })
        .method("available0", |thread: &mut Thread, OpenStream(stream)| {
            blocking_io(thread, |host| if host.is_redirected(stream) { Ok(0) } else { available(stream) })
        })
        .method("isRegularFile0", |thread: &mut Thread, _: Local, Descriptor(stream)| {
            let is_regular = file::status_of(stream).is_ok_and(|status| status.file_type() == libc::S_IFREG);
            Ok(is_regular && !crate::Host::of(thread).is_redirected(stream))
        });
    natives
        .class("java/io/FileOutputStream")
        .no_op("initIDs")
        .method("open0", |thread: &mut Thread, this, Text(name), append: bool| {
            let flags = libc::O_WRONLY | libc::O_CREAT | if append { libc::O_APPEND } else { libc::O_TRUNC };
            open(thread, this, &name, flags)
        })
        .method("write", |thread: &mut Thread, stream, byte, _append: bool| write_byte(thread, stream, byte))
        .method("writeBytes", |thread: &mut Thread, this, array, start, count, _append: bool| {
            write_bytes(thread, this, array, start, count)
        });
    natives
        .class("java/io/RandomAccessFile")
        .no_op("initIDs")
        .method("open0", open_for_random_access)
        .method("read0", read_byte)
        .method("readBytes0", read_bytes)
        .method("write0", write_byte)
        .method("writeBytes0", write_bytes)
        .method("getFilePointer", position)
        .method("length0", length)
        .method("seek0", |_: &mut Thread, OpenStream(stream), position: i64| {
            descriptor::seek(stream, position, SEEK_SET).map(drop).map_err(io_exception)
        })
        .method("setLength0", |thread: &mut Thread, OpenStream(stream), length: i64| {
            blocking_io(thread, |_| {
                descriptor::truncate(stream, length)?;
                descriptor::seek(stream, descriptor::seek(stream, 0, SEEK_CUR)?.min(length), SEEK_SET).map(drop)
            })
        });
}

fn is_appending(stream: RawFd) -> bool {
    descriptor::flags(stream).is_ok_and(|flags| flags & libc::O_APPEND != 0)
}

fn open(thread: &mut Thread, stream: Local, name: &str, flags: i32) -> Result<()> {
    let outcome = blocking(thread, |host| {
        let opened = host.open_at(file::CURRENT_DIRECTORY, Path::new(name), flags, 0o666)?;
        if file::status_of(opened).is_ok_and(|status| status.file_type() == libc::S_IFDIR) {
            return host.close(opened).and(Err(io::Error::from_raw_os_error(libc::EISDIR)));
        }
        Ok(opened)
    });
    let missing = |error| Error::new("java/io/FileNotFoundException", format!("{name} ({})", os::describe(&error)));
    let object = thread.local(follow(thread.get(stream), "fd")?);
    thread.set_field(object, "fd", outcome.map_err(missing)?)?;
    thread.set_field(object, "append", flags & libc::O_APPEND != 0)
}

fn open_for_random_access(thread: &mut Thread, stream: Local, Text(name): Text, mode: i32) -> Result<()> {
    // The bits of `mode` are constants of `RandomAccessFile`.
    let meanings = [(2, libc::O_RDWR | libc::O_CREAT), (4, libc::O_SYNC), (8, libc::O_DSYNC)];
    let flags =
        meanings.iter().filter(|(bit, _)| mode & bit != 0).fold(libc::O_RDONLY, |flags, (_, flag)| flags | flag);
    open(thread, stream, &name, flags)
}

fn close(thread: &mut Thread, object: Local) -> Result<()> {
    let stream = crate::objects::get(thread.get(object), "fd")?;
    thread.set_field(object, "fd", -1)?;
    blocking_io(thread, |host| host.close(stream))
}

fn position(_: &mut Thread, OpenStream(stream): OpenStream) -> Result<i64> {
    descriptor::seek(stream, 0, SEEK_CUR).map_err(io_exception)
}

fn length(thread: &mut Thread, OpenStream(stream): OpenStream) -> Result<i64> {
    blocking_io(thread, |_| size(stream))
}

/// The size of a file or block device.
pub fn size(stream: RawFd) -> io::Result<i64> {
    let status = file::status_of(stream)?;
    if status.file_type() != libc::S_IFBLK {
        return Ok(status.size as i64);
    }
    let (position, end) = (descriptor::seek(stream, 0, SEEK_CUR)?, descriptor::seek(stream, 0, SEEK_END)?);
    descriptor::seek(stream, position, SEEK_SET).map(|_| end)
}

/// How many bytes can be read without waiting.
pub fn available(stream: RawFd) -> io::Result<i32> {
    if let libc::S_IFCHR | libc::S_IFIFO | libc::S_IFSOCK = file::status_of(stream)?.file_type()
        && let Ok(count) = descriptor::bytes_waiting(stream)
    {
        return Ok(count);
    }
    Ok((size(stream)? - descriptor::seek(stream, 0, SEEK_CUR)?).clamp(0, i32::MAX.into()) as i32)
}

fn read_byte(thread: &mut Thread, OpenStream(stream): OpenStream) -> Result<i32> {
    let mut byte = [0];
    let count = blocking_io(thread, |host| host.read(stream, &mut byte))?;
    Ok(if count == 0 { -1 } else { byte[0].into() })
}

/// The range of the array, and the descriptor unless the range is empty: then even a closed stream will do.
fn prepare(thread: &Thread, stream: Local, array: Local, start: i32, count: i32) -> Result<(RawFd, u32, u32)> {
    if start < 0 || count < 0 || start as u32 + count as u32 > thread.array::<i8>(array).len() {
        return Err(Error::without_message(exception::INDEX_OUT_OF_BOUNDS));
    }
    let stream = if count == 0 { -1 } else { OpenStream::of(thread, stream)?.0 };
    Ok((stream, start as u32, (start + count) as u32))
}

fn read_bytes(thread: &mut Thread, stream: Local, array: Local, start: i32, count: i32) -> Result<i32> {
    let (stream, start, end) = prepare(thread, stream, array, start, count)?;
    let (mut buffer, mut next) = (vec![0; (end - start).min(BUFFER_BYTES) as usize], start);
    while next < end {
        let part = &mut buffer[..(end - next).min(BUFFER_BYTES) as usize];
        let count = blocking_io(thread, |host| host.read(stream, part))?;
        thread.array(array).write_bytes(next, &part[..count]);
        next += count as u32;
        // Programs count on one read to fill their array from a file, but must not wait for more from a pipe.
        if count < part.len() || (next < end && !available(stream).is_ok_and(|more| more > 0)) {
            break;
        }
    }
    Ok(if next == start && start < end { -1 } else { (next - start) as i32 })
}

fn write_all(thread: &mut Thread, stream: RawFd, mut bytes: &[u8]) -> Result<()> {
    while !bytes.is_empty() {
        bytes = &bytes[blocking_io(thread, |host| host.write(stream, bytes))?..];
    }
    Ok(())
}

fn write_byte(thread: &mut Thread, OpenStream(stream): OpenStream, byte: i32) -> Result<()> {
    write_all(thread, stream, &[byte as u8])
}

fn write_bytes(thread: &mut Thread, stream: Local, array: Local, start: i32, count: i32) -> Result<()> {
    let (stream, start, end) = prepare(thread, stream, array, start, count)?;
    let mut buffer = vec![0; (end - start).min(BUFFER_BYTES) as usize];
    for next in (start..end).step_by(BUFFER_BYTES as usize) {
        let part = &mut buffer[..(end - next).min(BUFFER_BYTES) as usize];
        thread.array(array).read_bytes(next, part);
        write_all(thread, stream, part)?;
    }
    Ok(())
}
