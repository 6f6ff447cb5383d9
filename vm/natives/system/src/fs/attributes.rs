//! The part of `UnixNativeDispatcher` that reads and changes attributes, and looks up their owners.

use std::io;
use std::os::fd::RawFd;
use std::path::Path;

use basalt_core::{Local, Natives, Result, Thread};
use basalt_runtime::os::file::{self, CURRENT_DIRECTORY, Status, Timestamp};
use basalt_runtime::os::{descriptor, users};
use libc::AT_SYMLINK_NOFOLLOW;

use super::{DISPATCHER, last_link, unix};
use crate::arguments::Address;
use crate::host::{blocking, error_number};
use crate::objects::Objects;
use crate::{Access, Host};

pub fn register(natives: &mut Natives) {
    natives
        .class(DISPATCHER)
        .method("stat0", |thread: &mut Thread, path: Address, attributes: Local| {
            match blocking(thread, |host| file::status(host.allow(path.path(), Access::Inspect)?)) {
                Ok(status) => store(thread, attributes, &status).map(|()| 0),
                Err(error) => Ok(error_number(&error)),
            }
        })
        .method("lstat0", |thread: &mut Thread, path, attributes| {
            status_at(thread, CURRENT_DIRECTORY, path, AT_SYMLINK_NOFOLLOW, attributes)
        })
        .method("fstatat0", status_at)
        .method("fstat0", |thread: &mut Thread, open: i32, attributes: Local| {
            let status = unix(thread, |_| file::status_of(open))?;
            store(thread, attributes, &status)
        })
        .method("statvfs0", space)
        .method("chown0", |thread: &mut Thread, path, user, group| set_owner(thread, path, user, group, 0))
        .method("lchown0", |thread: &mut Thread, path, user, group| {
            set_owner(thread, path, user, group, AT_SYMLINK_NOFOLLOW)
        })
        .method("fchown0", |thread: &mut Thread, open: i32, user: i32, group: i32| {
            let (itself, user, group) = (Path::new(""), user as u32, group as u32);
            unix(thread, |host| file::set_owner_at(host.allow_changes(open)?, itself, user, group, libc::AT_EMPTY_PATH))
        })
        .method("chmod0", |thread: &mut Thread, path, mode| set_mode_at(thread, CURRENT_DIRECTORY, path, mode, 0))
        .method("fchmodat0", set_mode_at)
        .method("fchmod0", |thread: &mut Thread, open: i32, mode: i32| {
            unix(thread, |host| descriptor::set_mode(host.allow_changes(open)?, mode as u32))
        })
        // Linux keeps no mode for a symbolic link.
        .method("fchmodatNoFollowSupported0", |_: &mut Thread| Ok(false))
        .method("futimens0", |thread: &mut Thread, open: i32, accessed: i64, modified: i64| {
            unix(thread, |host| file::set_times_at(host.allow_changes(open)?, None, times(accessed, modified), 0))
        })
        .method("utimensat0", |thread: &mut Thread, directory, path, accessed: i64, modified: i64, flags| {
            let times = times(accessed, modified);
            unix(thread, |host| {
                file::set_times_at(directory, Some(changed(host, directory, path, flags)?), times, flags)
            })
        })
        .method("getpwuid", |thread: &mut Thread, user: i32| name(thread, || users::user_name(user as u32)))
        .method("getgrgid", |thread: &mut Thread, group: i32| name(thread, || users::group_name(group as u32)))
        .method("getpwnam0", |thread: &mut Thread, name: Address| {
            unix(thread, |_| Ok(users::user_named(name.c_string())?.map_or(-1, u32::cast_signed)))
        })
        .method("getgrnam0", |thread: &mut Thread, name: Address| {
            unix(thread, |_| Ok(users::group_named(name.c_string())?.map_or(-1, u32::cast_signed)))
        })
        .method("fgetxattr0", |thread: &mut Thread, open: i32, name: Address, value: Address, length: i32| {
            unix(thread, |_| Ok(descriptor::read_attribute(open, Some(name.c_string()), value.bytes(length))? as i32))
        })
        .method("flistxattr", |thread: &mut Thread, open: i32, names: Address, length: i32| {
            unix(thread, |_| Ok(descriptor::read_attribute(open, None, names.bytes(length))? as i32))
        })
        .method("fsetxattr0", |thread: &mut Thread, open: i32, name: Address, value: Address, length: i32| {
            let (name, value) = (name.c_string(), value.bytes(length));
            unix(thread, |host| descriptor::write_attribute(host.allow_changes(open)?, name, value))
        })
        .method("fremovexattr0", |thread: &mut Thread, open: i32, name: Address| {
            unix(thread, |host| descriptor::remove_attribute(host.allow_changes(open)?, name.c_string()))
        });
}

fn changed<'call>(host: &Host, directory: RawFd, path: Address, flags: i32) -> io::Result<&'call Path> {
    host.allow_at(directory, path.path(), Access::Write, last_link(flags))
}

fn set_owner(thread: &mut Thread, path: Address, user: i32, group: i32, flags: i32) -> Result<()> {
    let here = CURRENT_DIRECTORY;
    unix(thread, |host| file::set_owner_at(here, changed(host, here, path, flags)?, user as u32, group as u32, flags))
}

fn set_mode_at(thread: &mut Thread, directory: RawFd, path: Address, mode: i32, flags: i32) -> Result<()> {
    unix(thread, |host| file::set_mode_at(directory, changed(host, directory, path, flags)?, mode as u32, flags))
}

/// From nanoseconds since 1970.
fn times(accessed: i64, modified: i64) -> [Option<Timestamp>; 2] {
    const SECOND: i64 = 1_000_000_000;
    [accessed, modified]
        .map(|time| Some(Timestamp { seconds: time.div_euclid(SECOND), nanoseconds: time.rem_euclid(SECOND) as u32 }))
}

fn name(thread: &mut Thread, look_up: impl Fn() -> io::Result<Option<Vec<u8>>>) -> Result<Local> {
    let name = unix(thread, |_| look_up()?.ok_or(io::Error::from_raw_os_error(libc::ENOENT)))?;
    thread.new_byte_array(&name)
}

fn status_at(thread: &mut Thread, directory: RawFd, path: Address, flags: i32, attributes: Local) -> Result<()> {
    let status = unix(thread, |host| {
        file::status_at(directory, host.allow_at(directory, path.path(), Access::Inspect, last_link(flags))?, flags)
    })?;
    store(thread, attributes, &status)
}

/// Fills in a `UnixFileAttributes`.
fn store(thread: &Thread, attributes: Local, status: &Status) -> Result<()> {
    let ints =
        [("st_mode", status.mode), ("st_nlink", status.links), ("st_uid", status.user), ("st_gid", status.group)];
    for (field, value) in ints {
        thread.set_field(attributes, field, value as i32)?;
    }
    for (field, value) in [
        ("st_ino", status.inode),
        ("st_dev", status.device),
        ("st_rdev", status.represented_device),
        ("st_size", status.size),
    ] {
        thread.set_field(attributes, field, value as i64)?;
    }
    for (seconds, nanoseconds, time) in [
        ("st_atime_sec", "st_atime_nsec", status.accessed),
        ("st_mtime_sec", "st_mtime_nsec", status.modified),
        ("st_ctime_sec", "st_ctime_nsec", status.changed),
        ("st_birthtime_sec", "st_birthtime_nsec", status.created.unwrap_or(status.modified)),
    ] {
        thread.set_field(attributes, seconds, time.seconds)?;
        thread.set_field(attributes, nanoseconds, i64::from(time.nanoseconds))?;
    }
    thread.set_field(attributes, "birthtime_available", status.created.is_some())
}

fn space(thread: &mut Thread, path: Address, attributes: Local) -> Result<()> {
    let space = unix(thread, |host| file::space(host.allow(path.path(), Access::Inspect)?))?;
    [("f_frsize", space.block_bytes), ("f_blocks", space.total), ("f_bfree", space.free), ("f_bavail", space.usable)]
        .into_iter()
        .try_for_each(|(field, value)| thread.set_field(attributes, field, value as i64))
}
