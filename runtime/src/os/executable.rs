//! Memory for machine code: mapped twice, so that no mapping is both writable and executable.

use super::memory::{LowMemory, pointer};
use memmap2::MmapRaw;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::{AsRawFd, FromRawFd};

const EXECUTABLE: libc::c_int = libc::PROT_READ | libc::PROT_EXEC;

pub struct ExecutableMemory {
    executable: LowMemory,
    writable: MmapRaw,
}

impl ExecutableMemory {
    /// Fails where the system forbids generated code.
    pub fn new(bytes: u32) -> io::Result<ExecutableMemory> {
        // SAFETY: the name is a C string.
        let descriptor = unsafe { libc::memfd_create(c"basalt-code".as_ptr(), libc::MFD_CLOEXEC) };
        if descriptor < 0 {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: the descriptor is open and has no other owner.
        let file = unsafe { File::from_raw_fd(descriptor) };
        file.set_len(bytes.into())?;
        let executable = LowMemory::reserve(bytes)?;
        let (start, flags) = (pointer(executable.start()), libc::MAP_SHARED | libc::MAP_FIXED);
        // SAFETY: this replaces only the reservation that was just made.
        if unsafe { libc::mmap(start, bytes as usize, EXECUTABLE, flags, file.as_raw_fd(), 0) } == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        Ok(ExecutableMemory { executable, writable: MmapRaw::map_raw(&file)? })
    }

    /// Where the code runs.
    pub fn start(&self) -> u32 {
        self.executable.start()
    }

    /// Places code at an address, and makes it visible to instruction fetch.
    ///
    /// # Safety
    /// Nothing else writes or runs the range, and nothing has run it since it was mapped or recycled.
    pub unsafe fn write(&self, address: u32, code: &[u8]) {
        let offset = (address - self.start()) as usize;
        assert!(offset + code.len() <= self.writable.len());
        // SAFETY: the range is inside the mapping, and belongs to the caller.
        unsafe {
            let target = self.writable.as_mut_ptr().add(offset);
            target.copy_from_nonoverlapping(code.as_ptr(), code.len());
            #[cfg(target_arch = "hexagon")]
            flush(target.addr(), address as usize, code.len());
        }
    }

    /// Makes an emulator forget its translations of whole pages, which it does not see being rewritten.
    ///
    /// # Safety
    /// No thread is running code in the range.
    pub unsafe fn recycle(&self, pages: Range<u32>) -> io::Result<()> {
        for protection in [libc::PROT_READ, EXECUTABLE] {
            // SAFETY: the caller vouches that nothing needs the pages meanwhile.
            if unsafe { libc::mprotect(pointer(pages.start), pages.len(), protection) } != 0 {
                return Err(io::Error::last_os_error());
            }
        }
        Ok(())
    }
}

/// Linux has no system call for this on Hexagon, where the instructions are unprivileged.
#[cfg(target_arch = "hexagon")]
unsafe fn flush(written: usize, fetched: usize, bytes: usize) {
    use std::arch::asm;
    const LINE: usize = crate::copy::LINE_BYTES as usize;
    let lines = |start: usize| (start / LINE * LINE..start + bytes).step_by(LINE);
    // SAFETY: the caller vouches that both ranges are mapped; the instructions change no data.
    unsafe {
        lines(written).for_each(|line| asm!("dccleaninva({0})", in(reg) line, options(nostack)));
        asm!("syncht", options(nostack));
        lines(fetched).for_each(|line| asm!("icinva({0})", in(reg) line, options(nostack)));
        asm!("isync", options(nostack));
    }
}
