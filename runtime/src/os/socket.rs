//! Sockets, named by descriptors that Java's classes own. Those made here are closed in child processes.

use std::io;
use std::mem::ManuallyDrop;
use std::os::fd::{FromRawFd, IntoRawFd, RawFd};

pub use socket2::{Domain, SockAddr as Address, Socket, Type};

use super::call::{check, check_size};

pub fn create(domain: Domain, kind: Type) -> io::Result<RawFd> {
    Socket::new(domain, kind, None).map(Socket::into_raw_fd)
}

pub fn create_pair() -> io::Result<[RawFd; 2]> {
    Socket::pair(Domain::UNIX, Type::STREAM, None).map(|(one, other)| [one.into_raw_fd(), other.into_raw_fd()])
}

/// Lends a descriptor to `operation` as a [`Socket`].
pub fn with<T>(descriptor: RawFd, operation: impl FnOnce(&Socket) -> io::Result<T>) -> io::Result<T> {
    if descriptor < 0 {
        return Err(io::Error::from_raw_os_error(libc::EBADF));
    }
    // SAFETY: the socket is never dropped, so it does not close the descriptor. A closed one only makes calls fail.
    operation(&ManuallyDrop::new(unsafe { Socket::from_raw_fd(descriptor) }))
}

/// Reads an option as the bytes of its C type, leaving zero any that the kernel does not give.
pub fn option<const BYTES: usize>(descriptor: RawFd, level: i32, name: i32) -> io::Result<[u8; BYTES]> {
    let (mut value, mut length) = ([0; BYTES], BYTES as libc::socklen_t);
    // SAFETY: the kernel writes at most `length` bytes.
    check(unsafe { libc::getsockopt(descriptor, level, name, value.as_mut_ptr().cast(), &mut length) }).map(|_| value)
}

pub fn set_option(descriptor: RawFd, level: i32, name: i32, value: &[u8]) -> io::Result<()> {
    // SAFETY: the kernel reads `value.len()` bytes.
    check(unsafe { libc::setsockopt(descriptor, level, name, value.as_ptr().cast(), value.len() as _) }).map(drop)
}

pub fn int_option(descriptor: RawFd, level: i32, name: i32) -> io::Result<i32> {
    option(descriptor, level, name).map(i32::from_ne_bytes)
}

pub fn set_int_option(descriptor: RawFd, level: i32, name: i32, value: i32) -> io::Result<()> {
    set_option(descriptor, level, name, &value.to_ne_bytes())
}

/// Receives with the `MSG_` `flags`. As much of the sender's `sockaddr` as fits goes to `sender`.
pub fn receive_from(descriptor: RawFd, buffer: &mut [u8], flags: i32, sender: &mut [u8]) -> io::Result<usize> {
    let (mut length, sender) = (sender.len() as libc::socklen_t, sender.as_mut_ptr().cast());
    // SAFETY: the kernel writes within the two slices, and needs neither to be aligned.
    check_size(unsafe {
        libc::recvfrom(descriptor, buffer.as_mut_ptr().cast(), buffer.len(), flags, sender, &mut length)
    })
}

/// Sends to the `sockaddr` in `receiver`.
pub fn send_to(descriptor: RawFd, buffer: &[u8], receiver: &[u8]) -> io::Result<usize> {
    let (length, receiver) = (receiver.len() as libc::socklen_t, receiver.as_ptr().cast());
    // SAFETY: the kernel reads within the two slices, and needs neither to be aligned.
    check_size(unsafe { libc::sendto(descriptor, buffer.as_ptr().cast(), buffer.len(), 0, receiver, length) })
}

/// Dissolves a datagram socket's association with its peer.
pub fn disconnect(descriptor: RawFd) -> io::Result<()> {
    let nobody = libc::sockaddr { sa_family: libc::AF_UNSPEC as _, sa_data: [0; 14] };
    // SAFETY: the kernel reads one `sockaddr`.
    check(unsafe { libc::connect(descriptor, &nobody, size_of_val(&nobody) as _) }).map(drop)
}
