//! Survives an access to a page of a mapped file that is no longer there, as after the file was truncated.
//!
//! The faulting instruction has to finish, so the page is covered with zeros, and the thread is asked to poll. Before
//! it next polls or blocks, and so before anyone can unmap the page, the cover gives way to a page that faults again.

use std::cell::Cell;
use std::ffi::c_int;
use std::os::fd::RawFd;

use super::mapping::page_bytes;

/// More pages than one instruction or packet can touch.
const MOST_COVERED: usize = 4;

thread_local! {
    /// The pages that this thread has covered, newest first, and then zeros.
    static COVERED: Cell<[usize; MOST_COVERED]> = const { Cell::new([0; MOST_COVERED]) };
    static IS_UNREPORTED: Cell<bool> = const { Cell::new(false) };
}

/// # Safety
/// `page` belongs to a mapping of a file, and has lost its contents.
unsafe fn replace(page: usize, flags: c_int, file: RawFd) -> bool {
    let (page, protection) = (std::ptr::with_exposed_provenance_mut(page), libc::PROT_READ | libc::PROT_WRITE);
    // SAFETY: the caller vouches that nothing of value is there.
    unsafe { libc::mmap(page, page_bytes(), protection, flags | libc::MAP_FIXED | libc::MAP_PRIVATE, file, 0) == page }
}

/// Tells whether the access can now be repeated.
///
/// # Safety
/// The calling thread has just faulted at `address`, because that has no backing store.
pub(super) unsafe fn cover(address: usize) -> bool {
    let mut covered = COVERED.get();
    covered.rotate_right(1);
    uncover_page(std::mem::replace(&mut covered[0], address & !(page_bytes() - 1)));
    COVERED.set(covered);
    IS_UNREPORTED.set(true);
    // SAFETY: the caller vouches for the page.
    unsafe { replace(covered[0], libc::MAP_ANONYMOUS, -1) }
}

/// Maps a file there and empties that. It has a size at first, because qemu maps zeros in place of an empty file.
fn uncover_page(page: usize) {
    if page == 0 {
        return;
    }
    // SAFETY: only covered pages get here, and they are still mapped. If a call fails, the zeros stay.
    unsafe {
        let file = libc::memfd_create(c"basalt-lost-page".as_ptr(), libc::MFD_CLOEXEC);
        if libc::ftruncate(file, page_bytes() as libc::off_t) == 0 && replace(page, 0, file) {
            libc::ftruncate(file, 0);
        }
        libc::close(file);
    }
}

pub(crate) fn uncover() {
    COVERED.take().into_iter().for_each(uncover_page);
}

/// Whether the calling thread has touched a lost page since it last asked.
pub fn take_fault() -> bool {
    IS_UNREPORTED.take()
}
