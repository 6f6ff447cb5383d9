//! Files by name. A relative path starts at the given directory descriptor, which may be [`CURRENT_DIRECTORY`].
//!
//! Flags and modes are Linux's generic ones, which the JDK's x86-64 classes pass through unchanged.

use std::ffi::{CStr, OsStr, OsString};
pub use std::fs::{canonicalize, hard_link, read, read_link};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::os::fd::{FromRawFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
pub use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::ptr::NonNull;

use super::call::{Zeroed, c_path, call, check};

pub const CURRENT_DIRECTORY: RawFd = libc::AT_FDCWD;

/// A time since 1970.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timestamp {
    pub seconds: i64,
    pub nanoseconds: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Status {
    pub mode: u32,
    pub inode: u64,
    pub device: u64,
    pub represented_device: u64,
    pub links: u32,
    pub user: u32,
    pub group: u32,
    pub size: u64,
    pub accessed: Timestamp,
    pub modified: Timestamp,
    pub changed: Timestamp,
    pub created: Option<Timestamp>,
}

impl Status {
    /// One of the `S_IF` constants.
    pub fn file_type(&self) -> u32 {
        self.mode & libc::S_IFMT
    }
}

pub fn status_at(directory: RawFd, path: &Path, flags: i32) -> io::Result<Status> {
    let mut status = libc::statx::zeroed();
    call!(statx(directory, &*c_path(path)?, flags, libc::STATX_BASIC_STATS | libc::STATX_BTIME, &mut status))?;
    let time = |time: libc::statx_timestamp| Timestamp { seconds: time.tv_sec, nanoseconds: time.tv_nsec };
    Ok(Status {
        mode: status.stx_mode.into(),
        inode: status.stx_ino,
        device: libc::makedev(status.stx_dev_major, status.stx_dev_minor),
        represented_device: libc::makedev(status.stx_rdev_major, status.stx_rdev_minor),
        links: status.stx_nlink,
        user: status.stx_uid,
        group: status.stx_gid,
        size: status.stx_size,
        accessed: time(status.stx_atime),
        modified: time(status.stx_mtime),
        changed: time(status.stx_ctime),
        created: (status.stx_mask & libc::STATX_BTIME != 0).then(|| time(status.stx_btime)),
    })
}

pub fn status(path: &Path) -> io::Result<Status> {
    status_at(CURRENT_DIRECTORY, path, 0)
}

pub fn status_of(descriptor: RawFd) -> io::Result<Status> {
    status_at(descriptor, Path::new(""), libc::AT_EMPTY_PATH)
}

/// The descriptor is closed in child processes.
pub fn open_at(directory: RawFd, path: &Path, flags: i32, mode: u32) -> io::Result<RawFd> {
    call!(openat(directory, &*c_path(path)?, flags | libc::O_CLOEXEC, mode))
}

pub fn check_access(path: &Path, mode: i32) -> io::Result<()> {
    call!(access(&*c_path(path)?, mode)).map(drop)
}

pub fn create_directory(path: &Path, mode: u32) -> io::Result<()> {
    call!(mkdir(&*c_path(path)?, mode)).map(drop)
}

pub fn create_node(path: &Path, mode: u32, device: u64) -> io::Result<()> {
    call!(mknod(&*c_path(path)?, mode, device)).map(drop)
}

pub fn remove_at(directory: RawFd, path: &Path, flags: i32) -> io::Result<()> {
    call!(unlinkat(directory, &*c_path(path)?, flags)).map(drop)
}

pub fn rename_at(from_directory: RawFd, from: &Path, to_directory: RawFd, to: &Path) -> io::Result<()> {
    call!(renameat(from_directory, &*c_path(from)?, to_directory, &*c_path(to)?)).map(drop)
}

pub fn set_mode_at(directory: RawFd, path: &Path, mode: u32, flags: i32) -> io::Result<()> {
    call!(fchmodat(directory, &*c_path(path)?, mode, flags)).map(drop)
}

pub fn set_owner_at(directory: RawFd, path: &Path, user: u32, group: u32, flags: i32) -> io::Result<()> {
    call!(fchownat(directory, &*c_path(path)?, user, group, flags)).map(drop)
}

/// Sets the times of access and modification that are given, on `directory` itself if there is no path.
pub fn set_times_at(
    directory: RawFd,
    path: Option<&Path>,
    times: [Option<Timestamp>; 2],
    flags: i32,
) -> io::Result<()> {
    let times = times.map(|time| {
        let mut raw = libc::timespec::zeroed();
        (raw.tv_sec, raw.tv_nsec) = time.map_or((0, libc::UTIME_OMIT), |time| (time.seconds, time.nanoseconds as _));
        raw
    });
    let path = path.map(c_path).transpose()?;
    // SAFETY: both calls read two `timespec` values, and the path is a terminated string.
    check(unsafe {
        match &path {
            Some(path) => libc::utimensat(directory, path.as_ptr(), times.as_ptr(), flags),
            None => libc::futimens(directory, times.as_ptr()),
        }
    })
    .map(drop)
}

/// The size of a file system, in blocks.
#[derive(Clone, Copy, Debug)]
pub struct Space {
    pub block_bytes: u64,
    pub total: u64,
    pub free: u64,
    /// Free for unprivileged users.
    pub usable: u64,
    pub longest_name: u64,
}

pub fn space(path: &Path) -> io::Result<Space> {
    let mut space = libc::statvfs::zeroed();
    call!(statvfs(&*c_path(path)?, &mut space))?;
    let (block_bytes, longest_name) = (space.f_frsize as _, space.f_namemax as _);
    Ok(Space { block_bytes, total: space.f_blocks, free: space.f_bfree, usable: space.f_bavail, longest_name })
}

/// A name under which an open descriptor can be opened again.
pub fn path_of(descriptor: RawFd) -> PathBuf {
    format!("/proc/self/fd/{descriptor}").into()
}

/// A file that lives in memory. Its [`path_of`] links to a name that no other such file has.
pub fn create_in_memory(contents: &[u8]) -> io::Result<OwnedFd> {
    let name = format!("basalt-{:x}", RandomState::new().hash_one(()));
    let descriptor = call!(memfd_create(&*c_path(Path::new(&name))?, libc::MFD_CLOEXEC))?;
    // SAFETY: the descriptor is new, so nothing else owns it.
    let mut file = unsafe { std::fs::File::from_raw_fd(descriptor) };
    file.write_all(contents)?;
    Ok(file.into())
}

/// The names in a directory, without `.` and `..`.
pub struct Directory(NonNull<libc::DIR>);

// SAFETY: a directory stream belongs to no thread, and reading it takes `&mut self`.
unsafe impl Send for Directory {}

impl Directory {
    pub fn open(path: &Path) -> io::Result<Directory> {
        let descriptor = open_at(CURRENT_DIRECTORY, path, libc::O_RDONLY | libc::O_DIRECTORY, 0)?;
        Directory::adopt(descriptor).inspect_err(|_| drop(super::descriptor::close(descriptor)))
    }

    /// On success the stream owns the descriptor.
    pub fn adopt(descriptor: RawFd) -> io::Result<Directory> {
        // SAFETY: the call takes only an integer.
        NonNull::new(unsafe { libc::fdopendir(descriptor) }).map(Directory).ok_or_else(io::Error::last_os_error)
    }
}

impl Iterator for Directory {
    type Item = io::Result<OsString>;

    fn next(&mut self) -> Option<io::Result<OsString>> {
        loop {
            // SAFETY: the stream is open, and an entry's terminated name stays valid until the next `readdir`.
            // Only `errno` tells the end of the stream from a failure, so it is cleared first.
            let name = unsafe {
                *libc::__errno_location() = 0;
                let entry = libc::readdir(self.0.as_ptr());
                (!entry.is_null()).then(|| CStr::from_ptr((&raw const (*entry).d_name).cast()).to_bytes())
            };
            match name {
                Some(b"." | b"..") => {}
                Some(name) => return Some(Ok(OsStr::from_bytes(name).to_owned())),
                None => return Some(io::Error::last_os_error()).filter(|end| end.raw_os_error() != Some(0)).map(Err),
            }
        }
    }
}

impl Drop for Directory {
    fn drop(&mut self) {
        // SAFETY: the stream is open and is not used again.
        unsafe { libc::closedir(self.0.as_ptr()) };
    }
}
