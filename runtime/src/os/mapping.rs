//! Files mapped into memory for Java's buffers.

use std::io;
use std::ops::Range;
use std::os::fd::RawFd;

use super::call::check;

pub fn page_bytes() -> usize {
    // SAFETY: the call takes only an integer.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// Unmapped when dropped.
#[derive(Debug)]
pub struct Mapping(Range<usize>);

impl Mapping {
    /// `protection` and `flags` are those of `mmap`, and `offset` is a multiple of [`page_bytes`].
    pub fn new(descriptor: RawFd, offset: i64, length: usize, protection: i32, flags: i32) -> io::Result<Mapping> {
        let flags = flags & !libc::MAP_FIXED;
        // SAFETY: without `MAP_FIXED` the kernel picks addresses that nothing else uses.
        let start = unsafe { libc::mmap(std::ptr::null_mut(), length, protection, flags, descriptor, offset) };
        let start = check(start.expose_provenance().cast_signed())?.cast_unsigned();
        Ok(Mapping(start..start + length))
    }

    pub fn address(&self) -> usize {
        self.0.start
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the range is this mapping, which gives out no references.
        unsafe { libc::munmap(pointer(self.0.start), self.0.len()) };
    }
}

fn pointer(address: usize) -> *mut libc::c_void {
    std::ptr::with_exposed_provenance_mut(address)
}

/// Writes changed pages to their file.
pub fn sync(address: usize, length: usize) -> io::Result<()> {
    // SAFETY: the call changes no memory, and fails on a range that is not mapped.
    check(unsafe { libc::msync(pointer(address), length, libc::MS_SYNC) }).map(drop)
}

pub fn prefetch(address: usize, length: usize) -> io::Result<()> {
    // SAFETY: the advice changes no memory.
    check(unsafe { libc::madvise(pointer(address), length, libc::MADV_WILLNEED) }).map(drop)
}

/// # Safety
/// The range lies in a [`Mapping`]: private changes to it are lost.
pub unsafe fn evict(address: usize, length: usize) -> io::Result<()> {
    // SAFETY: no Rust value lives in a `Mapping`.
    check(unsafe { libc::madvise(pointer(address), length, libc::MADV_DONTNEED) }).map(drop)
}

pub fn is_resident(address: usize, length: usize) -> io::Result<bool> {
    let mut pages = vec![0; length.div_ceil(page_bytes())];
    // SAFETY: the kernel writes one byte for each page of the range.
    check(unsafe { libc::mincore(pointer(address), length, pages.as_mut_ptr()) })?;
    Ok(pages.iter().all(|page| page & 1 != 0))
}
