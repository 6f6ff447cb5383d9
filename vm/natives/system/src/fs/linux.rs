//! The mount table, copying between files, and watching directories.

use std::io;
use std::mem::offset_of;
use std::os::fd::RawFd;

use basalt_core::{Local, Natives, Result, Thread};
use basalt_runtime::os::events::{self, PollEntry, WatchEvent};
use basalt_runtime::os::{self, descriptor, file, socket};

use super::{DISPATCHER, unix};
use crate::arguments::Address;
use crate::channels::UNSUPPORTED;
use crate::host::error_number;
use crate::objects::Objects;
use crate::{Access, Host};

/// A file in the format of `fstab(5)`, and how many of its lines have been read.
struct MountTable {
    lines: Vec<Vec<u8>>,
    read: usize,
}

impl MountTable {
    fn next_line(&mut self) -> Option<&[u8]> {
        self.read += 1;
        self.lines.get(self.read - 1).map(Vec::as_slice)
    }
}

pub fn register(natives: &mut Natives) {
    natives
        .class(DISPATCHER)
        .method("getlinelen", |thread: &mut Thread, table: i64| {
            Ok(Host::of(thread).kept::<MountTable>(table)?.lock().next_line().map_or(-1, |line| line.len() as i32))
        })
        .method("rewind", |thread: &mut Thread, table: i64| {
            Host::of(thread).kept::<MountTable>(table).map(|table| table.lock().read = 0)
        });
    natives
        .class("sun/nio/fs/LinuxNativeDispatcher")
        .no_op("init")
        .method("setmntent0", |thread: &mut Thread, path: Address, _mode: i64| {
            let text = unix(thread, |host| file::read(host.allow(path.path(), Access::Read)?))?;
            let lines = text.split_inclusive(|&byte| byte == b'\n').map(<[u8]>::to_vec).collect();
            Ok(Host::of(thread).keep(MountTable { lines, read: 0 }))
        })
        .method("getmntent0", next_mount)
        .method("endmntent", |thread: &mut Thread, table: i64| {
            Host::of(thread).release(table);
            Ok(())
        })
        .method("posix_fadvise", |_: &mut Thread, open: i32, offset: i64, length: i64, advice: i32| {
            Ok(descriptor::advise(open, offset, length, advice).map_or_else(|error| error_number(&error), |()| 0))
        })
        // The JDK then copies through a buffer.
        .method("directCopy0", |_: &mut Thread, _target: i32, _source: i32, _cancel: i64| Ok(UNSUPPORTED));
    natives.class("sun/nio/fs/UnixFileSystem").method(
        "bufferedCopy0",
        |thread: &mut Thread, target: i32, source: i32, buffer: Address, length: i32, cancel: Address| {
            unix(thread, |_| copy(target, source, buffer.bytes(length), cancel))
        },
    );
    register_watch_service(natives);
}

fn register_watch_service(natives: &mut Natives) {
    natives
        .class("sun/nio/fs/LinuxWatchService")
        .method("eventSize", |_: &mut Thread| Ok(size_of::<WatchEvent>() as i32))
        .method("eventOffsets", |thread: &mut Thread| {
            let (watch, mask) = (offset_of!(WatchEvent, wd), offset_of!(WatchEvent, mask));
            let (cookie, name_length) = (offset_of!(WatchEvent, cookie), offset_of!(WatchEvent, len));
            let name = size_of::<WatchEvent>();
            thread.new_primitive_array(&[watch, mask, cookie, name_length, name].map(|offset| offset as i32))
        })
        .method("inotifyInit", |thread: &mut Thread| unix(thread, |host| Ok(host.adopt(events::create_watcher()?))))
        .method("inotifyAddWatch", |thread: &mut Thread, watcher: i32, path: Address, mask: i32| {
            unix(thread, |host| events::add_watch(watcher, host.allow(path.path(), Access::Read)?, mask as u32))
        })
        .method("inotifyRmWatch", |thread: &mut Thread, watcher: i32, watch: i32| {
            unix(thread, |_| events::remove_watch(watcher, watch))
        })
        .method("configureBlocking", |thread: &mut Thread, open: i32, blocking: bool| {
            unix(thread, |_| descriptor::set_flag(open, libc::O_NONBLOCK, !blocking))
        })
        .method("socketpair", |thread: &mut Thread, result: Local| {
            let ends = unix(thread, |host| Ok(socket::create_pair()?.map(|end| host.adopt(end))))?;
            thread.array(result).write(0, &ends);
            Ok(())
        })
        .method("poll", |thread: &mut Thread, first: i32, second: i32| {
            let mut entries = [first, second].map(|fd| PollEntry { fd, events: libc::POLLIN, revents: 0 });
            unix(thread, |_| events::poll(&mut entries, -1))
        });
}

fn copy(target: RawFd, source: RawFd, buffer: &mut [u8], cancel: Address) -> io::Result<()> {
    while let count @ 1.. = descriptor::read(source, buffer, None)? {
        if cancel.is_set() {
            return Err(io::Error::from_raw_os_error(libc::ECANCELED));
        }
        let mut rest = &buffer[..count];
        while !rest.is_empty() {
            rest = &rest[os::uninterrupted(|| descriptor::write(target, rest, None))?..];
        }
    }
    Ok(())
}

/// Fills in a `UnixMountEntry`, or gives -1 at the end of the table.
fn next_mount(thread: &mut Thread, table: i64, entry: Local, _buffer: i64, _length: i32) -> Result<i32> {
    let table = Host::of(thread).kept::<MountTable>(table)?;
    loop {
        let Some(line) = table.lock().next_line().map(<[u8]>::to_vec) else { return Ok(-1) };
        let columns: Vec<_> = line.split(u8::is_ascii_whitespace).filter(|column| !column.is_empty()).collect();
        if columns.len() >= 4 && !columns[0].starts_with(b"#") {
            for (field, column) in ["name", "dir", "fstype", "opts"].into_iter().zip(columns) {
                let bytes = thread.new_byte_array(&unescape(column))?;
                thread.set_object_field(entry, field, Some(bytes))?;
            }
            return Ok(0);
        }
    }
}

/// Decodes the octal escapes that stand for white space and backslashes.
fn unescape(mut column: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    while let [first, rest @ ..] = column {
        let digits = rest.get(..3).filter(|_| *first == b'\\');
        let escaped = digits.and_then(|digits| u8::from_str_radix(str::from_utf8(digits).ok()?, 8).ok());
        bytes.push(escaped.unwrap_or(*first));
        column = &rest[if escaped.is_some() { 3 } else { 0 }..];
    }
    bytes
}

#[cfg(test)]
mod tests {
    #[test]
    fn mount_points_may_hold_spaces() {
        assert_eq!(super::unescape(br"/media/my\040disk\134\x"), br"/media/my disk\\x");
    }
}
