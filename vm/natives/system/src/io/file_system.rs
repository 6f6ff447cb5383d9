//! `java.io.UnixFileSystem`, which serves `java.io.File`. Most of its methods answer a failure with false or zero.

use std::io;
use std::path::{Component, Path, PathBuf};

use basalt_core::{Local, Natives, Result, Thread};
use basalt_runtime::os::file::{self, CURRENT_DIRECTORY, Directory, Status, Timestamp};

use crate::arguments::{FilePath, Text};
use crate::host::{blocking, blocking_io};
use crate::objects::Objects;
use crate::permissions::LastLink;
use crate::{Access, Host};

// Constants of `java.io.FileSystem`. Its access bits are those of `access(2)`.
const EXISTS: i32 = 1;
const REGULAR: i32 = 2;
const DIRECTORY: i32 = 4;
const SPACE_TOTAL: i32 = 0;
const SPACE_FREE: i32 = 1;

const USUAL_LONGEST_NAME: i64 = 255;

pub fn register(natives: &mut Natives) {
    natives
        .class("java/io/UnixFileSystem")
        .no_op("initIDs")
        .method("canonicalize0", |thread: &mut Thread, _: Local, Text(path)| {
            let canonical = blocking_io(thread, |host| canonicalize(host, Path::new(&path)))?;
            thread.new_string(&canonical.to_string_lossy())
        })
        .method("getBooleanAttributes0", |thread: &mut Thread, _: Local, FilePath(path)| {
            Ok(status(thread, &path).map_or(0, |status| match status.file_type() {
                libc::S_IFREG => EXISTS | REGULAR,
                libc::S_IFDIR => EXISTS | DIRECTORY,
                _ => EXISTS,
            }))
        })
        .method("checkAccess0", |thread: &mut Thread, _: Local, FilePath(path), mode: i32| {
            Ok(blocking(thread, |host| check_access(host, &path, mode)).is_ok())
        })
        .method("getLastModifiedTime0", |thread: &mut Thread, _: Local, FilePath(path)| {
            let millis = |time: Timestamp| time.seconds.wrapping_mul(1000) + i64::from(time.nanoseconds / 1_000_000);
            Ok(status(thread, &path).map_or(0, |status| millis(status.modified)))
        })
        .method("getLength0", |thread: &mut Thread, _: Local, FilePath(path)| {
            Ok(status(thread, &path).map_or(0, |status| status.size as i64))
        })
        .method("setPermission0", set_permission)
        .method("setReadOnly0", |thread: &mut Thread, this, path| {
            set_permission(thread, this, path, libc::W_OK, false, false)
        })
        .method("setLastModifiedTime0", |thread: &mut Thread, _: Local, FilePath(path), millis: i64| {
            let time = Timestamp { seconds: millis / 1000, nanoseconds: (millis % 1000) as u32 * 1_000_000 };
            change(thread, &path, || file::set_times_at(CURRENT_DIRECTORY, Some(&path), [None, Some(time)], 0))
        })
        .method("createDirectory0", |thread: &mut Thread, _: Local, FilePath(path)| {
            change(thread, &path, || file::create_directory(&path, 0o777))
        })
        .method("createFileExclusively0", create_exclusively)
        .method("delete0", |thread: &mut Thread, _: Local, FilePath(path)| {
            let remove = |host: &Host, flags| file::remove_at(CURRENT_DIRECTORY, entry(host, &path)?, flags);
            Ok(blocking(thread, |host| remove(host, 0).or_else(|_| remove(host, libc::AT_REMOVEDIR))).is_ok())
        })
        .method("rename0", |thread: &mut Thread, _: Local, FilePath(from), FilePath(to)| {
            let here = CURRENT_DIRECTORY;
            Ok(blocking(thread, |host| file::rename_at(here, entry(host, &from)?, here, entry(host, &to)?)).is_ok())
        })
        .method("list0", list)
        .method("getSpace0", |thread: &mut Thread, _: Local, FilePath(path), kind: i32| {
            Ok(blocking(thread, |host| file::space(host.allow(&path, Access::Inspect)?)).map_or(0, |space| {
                let blocks = match kind {
                    SPACE_TOTAL => space.total,
                    SPACE_FREE => space.free,
                    _ => space.usable,
                };
                (blocks * space.block_bytes) as i64
            }))
        })
        .method("getNameMax0", |thread: &mut Thread, _: Local, path: Option<Local>| {
            let path = PathBuf::from(path.map(|path| thread.read_string(thread.get(path))).unwrap_or_default());
            let space = blocking(thread, |host| file::space(host.allow(&path, Access::Inspect)?));
            Ok(space.map_or(USUAL_LONGEST_NAME, |space| space.longest_name as i64))
        });
}

/// Allows changing a directory entry, rather than what it links to.
fn entry<'p>(host: &Host, path: &'p Path) -> io::Result<&'p Path> {
    host.allow_at(CURRENT_DIRECTORY, path, Access::Write, LastLink::Keep)
}

fn change(thread: &mut Thread, path: &Path, operation: impl Fn() -> io::Result<()>) -> Result<bool> {
    Ok(blocking(thread, |host| host.allow(path, Access::Write).and_then(|_| operation())).is_ok())
}

fn status(thread: &mut Thread, path: &Path) -> io::Result<Status> {
    blocking(thread, |host| file::status(host.allow(path, Access::Inspect)?))
}

pub fn check_access(host: &Host, path: &Path, mode: i32) -> io::Result<()> {
    let access = match mode {
        libc::F_OK => Access::Inspect,
        _ if mode & libc::W_OK != 0 => Access::Write,
        _ => Access::Read,
    };
    file::check_access(host.allow(path, access)?, mode)
}

fn set_permission(
    thread: &mut Thread,
    _: Local,
    FilePath(path): FilePath,
    access: i32,
    enable: bool,
    owner_only: bool,
) -> Result<bool> {
    let bits = access as u32 * if owner_only { 0o100 } else { 0o111 };
    change(thread, &path, || {
        let others = file::status(&path)?.mode & !bits;
        file::set_mode_at(CURRENT_DIRECTORY, &path, if enable { others | bits } else { others }, 0)
    })
}

fn create_exclusively(thread: &mut Thread, _: Local, Text(path): Text) -> Result<bool> {
    let flags = libc::O_RDWR | libc::O_CREAT | libc::O_EXCL;
    blocking_io(thread, |host| match host.open_at(CURRENT_DIRECTORY, Path::new(&path), flags, 0o666) {
        Ok(created) => host.close(created).map(|()| true),
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists || path == "/" => Ok(false),
        Err(error) => Err(error),
    })
}

fn list(thread: &mut Thread, _: Local, FilePath(path): FilePath) -> Result<Option<Local>> {
    let names = blocking(thread, |host| {
        let entries = Directory::open(host.allow(&path, Access::Read)?)?;
        entries.map(|name| Ok(name?.to_string_lossy().into_owned())).collect::<io::Result<Vec<_>>>()
    });
    names.ok().map(|names| thread.strings(&names)).transpose()
}

/// Resolves the longest part of the path that exists, and takes the rest by its spelling.
fn canonicalize(host: &Host, path: &Path) -> io::Result<PathBuf> {
    let is_absent =
        |error: &io::Error| matches!(error.raw_os_error(), Some(libc::ENOENT | libc::ENOTDIR | libc::EACCES));
    for start in path.ancestors() {
        let mut resolved = match host.allow(start, Access::Inspect).and_then(file::canonicalize) {
            Err(error) if is_absent(&error) || (start == path && error.raw_os_error() == Some(libc::ELOOP)) => continue,
            resolved => resolved?,
        };
        for component in path.components().skip(start.components().count()) {
            match component {
                Component::ParentDir => drop(resolved.pop()),
                _ => resolved.push(component),
            }
        }
        return Ok(resolved);
    }
    Ok(path.to_owned())
}
