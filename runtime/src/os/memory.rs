//! Address space that a 32-bit address can name. Pages are zero at first and cost nothing until they are touched.

use std::io;

/// A multiple of every page size that Hexagon Linux and the hosts use.
pub const PAGE_BYTES: u32 = 256 << 10;

/// The pointer for a 32-bit address.
#[inline(always)]
pub const fn pointer<T>(address: u32) -> *mut T {
    std::ptr::with_exposed_provenance_mut(address as usize)
}

/// Readable and writable memory below 4 GiB, unmapped when dropped.
#[derive(Debug)]
pub struct LowMemory {
    start: u32,
    bytes: u32,
}

impl LowMemory {
    pub fn reserve(bytes: u32) -> io::Result<LowMemory> {
        let bytes = bytes.checked_next_multiple_of(PAGE_BYTES).ok_or(io::ErrorKind::OutOfMemory)?;
        let start = if cfg!(target_pointer_width = "32") { map(0, bytes, 0)? } else { map_below_4_gib(bytes)? };
        Ok(LowMemory { start, bytes })
    }

    pub fn start(&self) -> u32 {
        self.start
    }

    pub fn end(&self) -> u32 {
        self.start + self.bytes
    }

    /// Gives the whole pages of a range back to the system.
    ///
    /// # Safety
    /// Nothing may need what the range holds.
    pub unsafe fn discard(&self, start: u32, end: u32) {
        assert!(self.start <= start && end <= self.end());
        let (start, end) = (start.next_multiple_of(PAGE_BYTES), end - end % PAGE_BYTES);
        if start < end {
            // SAFETY: the range is inside this mapping, and the caller has given up its contents.
            unsafe { libc::madvise(pointer(start), (end - start) as usize, libc::MADV_DONTNEED) };
        }
    }
}

impl Drop for LowMemory {
    fn drop(&mut self) {
        // SAFETY: `reserve` mapped exactly this range, and its users do not outlive the owner.
        unsafe { libc::munmap(pointer(self.start), self.bytes as usize) };
    }
}

fn map(address: u32, bytes: u32, placement: libc::c_int) -> io::Result<u32> {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | placement;
    // SAFETY: no placement used here replaces an existing mapping.
    let start =
        unsafe { libc::mmap(pointer(address), bytes as usize, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
    if start == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(start.expose_provenance() as u32) }
}

/// A 64-bit system has no way to ask for "anywhere below 4 GiB", so this tries one place after another.
fn map_below_4_gib(bytes: u32) -> io::Result<u32> {
    const MARGIN: u32 = 16 << 20;
    let last = (u32::MAX - MARGIN).saturating_sub(bytes);
    for address in (MARGIN..last).step_by(bytes.clamp(PAGE_BYTES, MARGIN) as usize) {
        match map(address, bytes, libc::MAP_FIXED_NOREPLACE) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            outcome => return outcome,
        }
    }
    Err(io::ErrorKind::OutOfMemory.into())
}
