//! Waiting for descriptors to become ready. Timeouts are in milliseconds, and a negative one never expires.

use std::io;
use std::os::fd::RawFd;
use std::path::Path;

pub use libc::{epoll_event as EpollEvent, inotify_event as WatchEvent, pollfd as PollEntry};

use super::call::{c_path, call, check};

/// Fills in `revents`, and counts the entries that have any.
pub fn poll(entries: &mut [PollEntry], timeout: i32) -> io::Result<i32> {
    // SAFETY: the kernel reads and writes `entries.len()` entries.
    check(unsafe { libc::poll(entries.as_mut_ptr(), entries.len() as libc::nfds_t, timeout) })
}

/// The events that occurred, or zero after the timeout.
pub fn poll_one(descriptor: RawFd, events: i16, timeout: i32) -> io::Result<i16> {
    let mut entries = [PollEntry { fd: descriptor, events, revents: 0 }];
    poll(&mut entries, timeout).map(|_| entries[0].revents)
}

pub fn create_epoll() -> io::Result<RawFd> {
    call!(epoll_create1(libc::EPOLL_CLOEXEC))
}

/// An event's data is the descriptor that it concerns.
pub fn control_epoll(epoll: RawFd, operation: i32, descriptor: RawFd, events: u32) -> io::Result<()> {
    call!(epoll_ctl(epoll, operation, descriptor, &mut EpollEvent { events, u64: descriptor as u64 })).map(drop)
}

pub fn wait_epoll(epoll: RawFd, events: &mut [EpollEvent], timeout: i32) -> io::Result<i32> {
    // SAFETY: the kernel writes at most `events.len()` events.
    check(unsafe { libc::epoll_wait(epoll, events.as_mut_ptr(), events.len() as i32, timeout) })
}

/// An `eventfd`.
pub fn create_counter() -> io::Result<RawFd> {
    call!(eventfd(0u32, libc::EFD_CLOEXEC))
}

/// An `inotify` instance, from which [`WatchEvent`]s are read.
pub fn create_watcher() -> io::Result<RawFd> {
    call!(inotify_init1(libc::IN_CLOEXEC))
}

pub fn add_watch(watcher: RawFd, path: &Path, mask: u32) -> io::Result<i32> {
    call!(inotify_add_watch(watcher, &*c_path(path)?, mask))
}

pub fn remove_watch(watcher: RawFd, watch: i32) -> io::Result<()> {
    call!(inotify_rm_watch(watcher, watch)).map(drop)
}
