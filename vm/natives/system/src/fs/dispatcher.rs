//! The part of `UnixNativeDispatcher` that opens, lists, creates and removes.

use std::io;
use std::os::fd::RawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use basalt_core::{Local, Natives, Result, Thread};
use basalt_runtime::os::file::{self, CURRENT_DIRECTORY, Directory};
use basalt_runtime::os::{self, descriptor, process};

use super::{DISPATCHER, unix};
use crate::arguments::Address;
use crate::host::{blocking, error_number};
use crate::io::file_system::check_access;
use crate::permissions::{LastLink, require};
use crate::{Access, Host};

// Constants of `UnixNativeDispatcher`.
const SUPPORTS_OPENAT: i32 = 1 << 1;
const SUPPORTS_XATTR: i32 = 1 << 3;
const SUPPORTS_BIRTHTIME: i32 = 1 << 16;

pub fn register(natives: &mut Natives) {
    natives
        .class(DISPATCHER)
        .method("init", |_: &mut Thread| Ok(SUPPORTS_OPENAT | SUPPORTS_XATTR | SUPPORTS_BIRTHTIME))
        .method("strerror", |thread: &mut Thread, number: i32| {
            thread.new_byte_array(os::describe(&io::Error::from_raw_os_error(number)).as_bytes())
        })
        .method("getcwd", |thread: &mut Thread| path_result(thread, |_| process::current_dir()))
        .method("open0", |thread: &mut Thread, path, flags, mode| open_at(thread, CURRENT_DIRECTORY, path, flags, mode))
        .method("openat0", open_at)
        .method("dup", |thread: &mut Thread, open: i32| {
            unix(thread, |host| Ok(host.adopt(descriptor::duplicate(open)?)))
        })
        .method("close0", |thread: &mut Thread, open: i32| unix(thread, |host| host.close(open)))
        .method("read0", |thread: &mut Thread, open: i32, buffer: Address, length: i32| {
            unix(thread, |_| Ok(descriptor::read(open, buffer.bytes(length), None)? as i32))
        })
        .method("write0", |thread: &mut Thread, open: i32, buffer: Address, length: i32| {
            unix(thread, |_| Ok(descriptor::write(open, buffer.bytes(length), None)? as i32))
        })
        .method("access0", |thread: &mut Thread, path: Address, mode: i32| {
            let outcome = blocking(thread, |host| check_access(host, path.path(), mode));
            Ok(outcome.map_or_else(|error| error_number(&error), |()| 0))
        })
        .method("mkdir0", |thread: &mut Thread, path: Address, mode: i32| {
            unix(thread, |host| file::create_directory(entry(host, CURRENT_DIRECTORY, path)?, mode as u32))
        })
        .method("unlink0", |thread: &mut Thread, path| remove_at(thread, CURRENT_DIRECTORY, path, 0))
        .method("rmdir0", |thread: &mut Thread, path| remove_at(thread, CURRENT_DIRECTORY, path, libc::AT_REMOVEDIR))
        .method("unlinkat0", remove_at)
        .method("rename0", |thread: &mut Thread, from, to| {
            rename_at(thread, CURRENT_DIRECTORY, from, CURRENT_DIRECTORY, to)
        })
        .method("renameat0", rename_at)
        .method("mknod0", |thread: &mut Thread, path: Address, mode: i32, device: i64| {
            unconfined(thread, || file::create_node(path.path(), mode as u32, device as u64))
        })
        .method("link0", |thread: &mut Thread, existing: Address, new: Address| {
            unconfined(thread, || file::hard_link(existing.path(), new.path()))
        })
        .method("symlink0", |thread: &mut Thread, target: Address, link: Address| {
            unconfined(thread, || file::symlink(target.path(), link.path()))
        })
        .method("readlink0", |thread: &mut Thread, path: Address| {
            let (here, path) = (CURRENT_DIRECTORY, path.path());
            path_result(thread, |host| file::read_link(host.allow_at(here, path, Access::Inspect, LastLink::Keep)?))
        })
        .method("realpath0", |thread: &mut Thread, path: Address| {
            path_result(thread, |host| file::canonicalize(host.allow(path.path(), Access::Inspect)?))
        })
        .method("opendir0", |thread: &mut Thread, path: Address| {
            unix(thread, |host| Ok(host.keep(Directory::open(host.allow(path.path(), Access::Read)?)?)))
        })
        .method("fdopendir", |thread: &mut Thread, open: i32| {
            unix(thread, |host| Directory::adopt(open).inspect(|_| _ = host.disown(open)).map(|new| host.keep(new)))
        })
        .method("readdir0", next_name)
        .method("closedir", |thread: &mut Thread, directory: i64| {
            Host::of(thread).release(directory);
            Ok(())
        });
}

/// Allows changing a directory entry, rather than what it links to.
fn entry<'call>(host: &Host, directory: RawFd, path: Address) -> io::Result<&'call Path> {
    host.allow_at(directory, path.path(), Access::Write, LastLink::Keep)
}

/// Links and device nodes could lead out of the granted folders, so only a guest with all files may make them.
fn unconfined(thread: &mut Thread, operation: impl Fn() -> io::Result<()>) -> Result<()> {
    unix(thread, |host| require(host.permissions().all_files).and_then(|()| operation()))
}

fn path_result(thread: &mut Thread, calls: impl FnMut(&Host) -> io::Result<PathBuf>) -> Result<Local> {
    let path = unix(thread, calls)?;
    thread.new_byte_array(path.as_os_str().as_bytes())
}

fn open_at(thread: &mut Thread, directory: RawFd, path: Address, flags: i32, mode: i32) -> Result<RawFd> {
    unix(thread, |host| host.open_at(directory, path.path(), flags, mode as u32))
}

fn remove_at(thread: &mut Thread, directory: RawFd, path: Address, flags: i32) -> Result<()> {
    unix(thread, |host| file::remove_at(directory, entry(host, directory, path)?, flags))
}

fn rename_at(thread: &mut Thread, source: RawFd, from: Address, target: RawFd, to: Address) -> Result<()> {
    unix(thread, |host| file::rename_at(source, entry(host, source, from)?, target, entry(host, target, to)?))
}

fn next_name(thread: &mut Thread, directory: i64) -> Result<Option<Local>> {
    let directory = Host::of(thread).kept::<Directory>(directory)?;
    let name = unix(thread, |_| directory.lock().next().transpose())?;
    name.map(|name| thread.new_byte_array(name.as_bytes())).transpose()
}
