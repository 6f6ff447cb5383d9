//! The code cache. Code is only appended to a chunk, and a chunk is reused once all of its code has been freed.

use super::SiteTable;
use crate::Stopped;
use crate::os::executable::ExecutableMemory;
use crate::os::memory::PAGE_BYTES;
use basalt_layout::{ClassId, MethodId};
use parking_lot::RwLock;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

const CHUNK_BYTES: u32 = PAGE_BYTES;
/// The first code, which is the stubs, goes in the middle, within the 8 MiB that a call reaches from everywhere.
const CHUNKS: u32 = 63;
const ALIGNMENT: u32 = 32;

/// A compiled method.
pub struct Code {
    pub start: u32,
    pub bytes: u32,
    pub frame_bytes: u32,
    pub method: MethodId,
    /// The method's class, which a frame of this code keeps from being unloaded.
    pub holder: ClassId,
    pub sites: SiteTable,
}

#[derive(Default)]
struct Chunk {
    /// In order of address.
    methods: Vec<Arc<Code>>,
    used: u32,
    /// The reservations that are outstanding, or were kept for stubs.
    pins: u32,
}

struct Chunks {
    all: Vec<Chunk>,
    current: usize,
}

pub struct CodeCache {
    memory: ExecutableMemory,
    chunks: RwLock<Chunks>,
    return_to_invalid: AtomicU32,
}

/// Room for one piece of code, whose address is needed to relocate it.
pub struct Reservation<'c> {
    cache: &'c CodeCache,
    start: u32,
    bytes: u32,
}

impl CodeCache {
    /// No method's code may be larger.
    pub const MAX_CODE_BYTES: usize = CHUNK_BYTES as usize;

    pub(crate) fn new() -> io::Result<CodeCache> {
        let chunks = Chunks { all: (0..CHUNKS).map(|_| Chunk::default()).collect(), current: CHUNKS as usize / 2 };
        let memory = ExecutableMemory::new(CHUNKS * CHUNK_BYTES)?;
        Ok(CodeCache { memory, chunks: RwLock::new(chunks), return_to_invalid: AtomicU32::new(0) })
    }

    /// Names the stub of [`ReturnToInvalid`](basalt_layout::foreign::ExitCall::ReturnToInvalid).
    pub fn set_return_to_invalid(&self, stub: u32) {
        self.return_to_invalid.store(stub, Ordering::Relaxed);
    }

    #[inline]
    pub(super) fn return_to_invalid(&self) -> u32 {
        self.return_to_invalid.load(Ordering::Relaxed)
    }

    fn chunk_index(&self, address: u32) -> usize {
        (address.wrapping_sub(self.memory.start()) / CHUNK_BYTES) as usize
    }

    fn chunk_start(&self, index: usize) -> u32 {
        self.memory.start() + index as u32 * CHUNK_BYTES
    }

    /// `None` if the cache is full.
    pub fn reserve(&self, bytes: usize) -> Option<Reservation<'_>> {
        // The extra byte keeps a return address at the very end inside its own method.
        let bytes = u32::try_from(bytes + 1).ok().filter(|&bytes| bytes <= CHUNK_BYTES)?.next_multiple_of(ALIGNMENT);
        let Chunks { all, current } = &mut *self.chunks.write();
        if CHUNK_BYTES - all[*current].used < bytes {
            *current = all.iter().position(|chunk| chunk.used == 0)?;
        }
        let chunk = &mut all[*current];
        let start = self.chunk_start(*current) + chunk.used;
        chunk.used += bytes;
        chunk.pins += 1;
        Some(Reservation { cache: self, start, bytes })
    }

    /// The method that holds an address. It stays installed while it has a frame.
    pub fn find(&self, address: u32) -> Option<&Code> {
        let chunks = self.chunks.read();
        let methods = &chunks.all.get(self.chunk_index(address))?.methods;
        let code = methods[..methods.partition_point(|code| code.start <= address)].last()?;
        // SAFETY: only `free` drops code, with the world stopped, and the caller of that vouches that it is unused.
        (address - code.start < code.bytes).then(|| unsafe { &*Arc::as_ptr(code) })
    }

    /// Frees a method's code.
    ///
    /// # Safety
    /// It has no frame, and no way leads into it any more.
    pub unsafe fn free(&self, _stopped: &Stopped, code: &Code) {
        let index = self.chunk_index(code.start);
        let chunk = &mut self.chunks.write().all[index];
        chunk.methods.retain(|other| other.start != code.start);
        let start = self.chunk_start(index);
        let is_empty = chunk.methods.is_empty() && chunk.pins == 0;
        // SAFETY: the chunk holds no code that could be running.
        if is_empty && unsafe { self.memory.recycle(start..start + CHUNK_BYTES) }.is_ok() {
            chunk.used = 0;
        }
    }
}

impl Reservation<'_> {
    pub fn address(&self) -> u32 {
        self.start
    }

    fn write(&self, code: &[u8]) {
        assert!(code.len() < self.bytes as usize);
        // SAFETY: `reserve` gave this reservation bytes of its own that have never run, and publishing consumes it.
        unsafe { self.cache.memory.write(self.start, code) }
    }

    /// Installs code that is never freed and has no sites.
    pub fn publish_stubs(self, code: &[u8]) {
        self.write(code);
        std::mem::forget(self);
    }

    pub fn publish(
        self,
        code: &[u8],
        frame_bytes: u32,
        method: MethodId,
        holder: ClassId,
        sites: SiteTable,
    ) -> Arc<Code> {
        self.write(code);
        let code = Arc::new(Code { start: self.start, bytes: self.bytes, frame_bytes, method, holder, sites });
        let mut chunks = self.cache.chunks.write();
        let methods = &mut chunks.all[self.cache.chunk_index(self.start)].methods;
        methods.insert(methods.partition_point(|other| other.start < code.start), code.clone());
        code
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        self.cache.chunks.write().all[self.cache.chunk_index(self.start)].pins -= 1;
    }
}
