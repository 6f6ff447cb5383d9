//! Open files, pipes and terminals. Descriptors are bare numbers because Java's classes own them and decide when to
//! close them. Those made here are closed in child processes.

use std::ffi::CStr;
use std::io::{self, IoSlice, IoSliceMut};
use std::os::fd::RawFd;

use super::call::{Zeroed, call, check, check_code, check_size};

/// How many buffers one vectored read or write may take.
pub const MAX_BUFFERS: i32 = libc::UIO_MAXIOV;

pub fn close(descriptor: RawFd) -> io::Result<()> {
    match call!(close(descriptor)) {
        // Linux has released the descriptor even so.
        Err(error) if error.kind() == io::ErrorKind::Interrupted => Ok(()),
        result => result.map(drop),
    }
}

pub fn duplicate(descriptor: RawFd) -> io::Result<RawFd> {
    call!(fcntl(descriptor, libc::F_DUPFD_CLOEXEC, 0i32))
}

/// Makes `target` another name for `source`, closing what it named. Child processes inherit only standard streams.
pub fn replace(target: RawFd, source: RawFd) -> io::Result<()> {
    call!(dup3(source, target, if target > libc::STDERR_FILENO { libc::O_CLOEXEC } else { 0 })).map(drop)
}

/// Reads at `position`, or else at the descriptor's own offset.
pub fn read(descriptor: RawFd, buffer: &mut [u8], position: Option<i64>) -> io::Result<usize> {
    let (start, length) = (buffer.as_mut_ptr().cast(), buffer.len());
    // SAFETY: the kernel writes at most `length` bytes at `start`.
    check_size(unsafe {
        match position {
            Some(position) => libc::pread(descriptor, start, length, position),
            None => libc::read(descriptor, start, length),
        }
    })
}

pub fn write(descriptor: RawFd, buffer: &[u8], position: Option<i64>) -> io::Result<usize> {
    let (start, length) = (buffer.as_ptr().cast(), buffer.len());
    // SAFETY: the kernel reads at most `length` bytes at `start`.
    check_size(unsafe {
        match position {
            Some(position) => libc::pwrite(descriptor, start, length, position),
            None => libc::write(descriptor, start, length),
        }
    })
}

pub fn read_vectored(descriptor: RawFd, buffers: &mut [IoSliceMut]) -> io::Result<usize> {
    // SAFETY: `IoSliceMut` has the layout of `iovec`, and each describes writable memory.
    check_size(unsafe { libc::readv(descriptor, buffers.as_ptr().cast(), buffers.len() as i32) })
}

pub fn write_vectored(descriptor: RawFd, buffers: &[IoSlice]) -> io::Result<usize> {
    // SAFETY: `IoSlice` has the layout of `iovec`, and each describes readable memory.
    check_size(unsafe { libc::writev(descriptor, buffers.as_ptr().cast(), buffers.len() as i32) })
}

/// `whence` is one of the `SEEK_` constants. Gives the new offset.
pub fn seek(descriptor: RawFd, offset: i64, whence: i32) -> io::Result<i64> {
    call!(lseek(descriptor, offset, whence))
}

pub fn truncate(descriptor: RawFd, length: i64) -> io::Result<()> {
    call!(ftruncate(descriptor, length)).map(drop)
}

pub fn sync(descriptor: RawFd, with_metadata: bool) -> io::Result<()> {
    if with_metadata { call!(fsync(descriptor)) } else { call!(fdatasync(descriptor)) }.map(drop)
}

pub fn advise(descriptor: RawFd, offset: i64, length: i64, advice: i32) -> io::Result<()> {
    check_code(call!(posix_fadvise(descriptor, offset, length, advice))?)
}

pub fn set_mode(descriptor: RawFd, mode: u32) -> io::Result<()> {
    call!(fchmod(descriptor, mode)).map(drop)
}

/// How many bytes wait in a pipe, socket or terminal.
pub fn bytes_waiting(descriptor: RawFd) -> io::Result<i32> {
    let mut count = 0i32;
    call!(ioctl(descriptor, libc::FIONREAD, &mut count)).map(|_| count)
}

pub fn flags(descriptor: RawFd) -> io::Result<i32> {
    call!(fcntl(descriptor, libc::F_GETFL))
}

/// Turns a status flag such as `O_NONBLOCK` on or off.
pub fn set_flag(descriptor: RawFd, flag: i32, on: bool) -> io::Result<()> {
    let others = flags(descriptor)? & !flag;
    call!(fcntl(descriptor, libc::F_SETFL, if on { others | flag } else { others })).map(drop)
}

/// The reading end and the writing end.
pub fn pipe(flags: i32) -> io::Result<[RawFd; 2]> {
    let mut ends = [0; 2];
    // SAFETY: the kernel writes two descriptors.
    check(unsafe { libc::pipe2(ends.as_mut_ptr(), flags | libc::O_CLOEXEC) }).map(|_| ends)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lock {
    Shared,
    Exclusive,
    Released,
}

/// Sets an advisory lock on `length` bytes, or on all from `start` on if `length` is zero.
pub fn lock(descriptor: RawFd, lock: Lock, start: i64, length: i64, wait: bool) -> io::Result<()> {
    let mut request = libc::flock::zeroed();
    request.l_type = match lock {
        Lock::Shared => libc::F_RDLCK,
        Lock::Exclusive => libc::F_WRLCK,
        Lock::Released => libc::F_UNLCK,
    } as i16;
    (request.l_start, request.l_len) = (start, length);
    call!(fcntl(descriptor, if wait { libc::F_SETLKW } else { libc::F_SETLK }, &mut request)).map(drop)
}

pub fn is_terminal(descriptor: RawFd) -> bool {
    call!(isatty(descriptor)).is_ok_and(|answer| answer == 1)
}

/// Turns a terminal's echo on or off, and tells whether it was on.
pub fn set_echo(descriptor: RawFd, on: bool) -> io::Result<bool> {
    let mut settings = libc::termios::zeroed();
    call!(tcgetattr(descriptor, &mut settings))?;
    let was_on = settings.c_lflag & libc::ECHO != 0;
    settings.c_lflag = settings.c_lflag & !libc::ECHO | if on { libc::ECHO } else { 0 };
    call!(tcsetattr(descriptor, libc::TCSANOW, &mut settings)).map(|_| was_on)
}

/// Reads an extended attribute, or the list of their names. An empty buffer asks for the size.
pub fn read_attribute(descriptor: RawFd, name: Option<&CStr>, buffer: &mut [u8]) -> io::Result<usize> {
    // SAFETY: the name is terminated, and the kernel writes at most `buffer.len()` bytes.
    check_size(unsafe {
        match name {
            Some(name) => libc::fgetxattr(descriptor, name.as_ptr(), buffer.as_mut_ptr().cast(), buffer.len()),
            None => libc::flistxattr(descriptor, buffer.as_mut_ptr().cast(), buffer.len()),
        }
    })
}

pub fn write_attribute(descriptor: RawFd, name: &CStr, value: &[u8]) -> io::Result<()> {
    // SAFETY: the name is terminated, and the kernel reads `value.len()` bytes.
    check(unsafe { libc::fsetxattr(descriptor, name.as_ptr(), value.as_ptr().cast(), value.len(), 0) }).map(drop)
}

pub fn remove_attribute(descriptor: RawFd, name: &CStr) -> io::Result<()> {
    call!(fremovexattr(descriptor, name)).map(drop)
}

/// How many descriptors the process may have open.
pub fn limit() -> io::Result<u64> {
    let mut limit = libc::rlimit::zeroed();
    call!(getrlimit(libc::RLIMIT_NOFILE, &mut limit)).map(|_| limit.rlim_cur)
}

/// Raises [`limit`] as far as the system allows, as `java` does when it starts.
pub fn raise_limit() -> io::Result<()> {
    let mut limit = libc::rlimit::zeroed();
    call!(getrlimit(libc::RLIMIT_NOFILE, &mut limit))?;
    limit.rlim_cur = limit.rlim_max;
    call!(setrlimit(libc::RLIMIT_NOFILE, &mut limit)).map(drop)
}
