//! A Rust allocator that keeps small freed blocks for the same thread's next allocations.
//!
//! The compiler and the class loader make and drop small vectors all the time, and the C library takes about a hundred
//! packets for each. Only an attached thread keeps blocks, up to a limit, and it gives them back when it detaches.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::null_mut;

const GRAIN: usize = 16;
const CLASSES: usize = 32;
const ALIGNMENT: usize = 8;
const BYTES_PER_THREAD: usize = 128 << 10;

struct Cache {
    /// How many more bytes may be kept.
    room: Cell<usize>,
    /// The first block of each size, whose first word is the next.
    blocks: [Cell<*mut u8>; CLASSES],
}

thread_local! {
    static CACHE: Cache = const { Cache { room: Cell::new(0), blocks: [const { Cell::new(null_mut()) }; CLASSES] } };
}

/// For `#[global_allocator]`, which is the application's choice.
pub struct CachingAllocator;

#[inline(always)]
fn class_of(bytes: usize, alignment: usize) -> Option<usize> {
    let class = bytes.wrapping_sub(1) / GRAIN;
    (class < CLASSES && alignment <= ALIGNMENT).then_some(class)
}

#[inline(always)]
fn layout_of(class: usize) -> Layout {
    // SAFETY: the size is small, and the alignment is a power of two.
    unsafe { Layout::from_size_align_unchecked((class + 1) * GRAIN, ALIGNMENT) }
}

impl Cache {
    #[inline(always)]
    fn take(&self, class: usize) -> Option<*mut u8> {
        let block = self.blocks[class].get();
        (!block.is_null()).then(|| {
            // SAFETY: `dealloc` linked the block, which is this thread's alone.
            self.blocks[class].set(unsafe { *block.cast() });
            self.room.set(self.room.get() + layout_of(class).size());
            block
        })
    }
}

// SAFETY: every block comes from `System`, and goes back there, with the layout of its class if it has one.
unsafe impl GlobalAlloc for CachingAllocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: neither layout is empty.
        unsafe {
            let Some(class) = class_of(layout.size(), layout.align()) else { return System.alloc(layout) };
            CACHE.with(|cache| cache.take(class)).unwrap_or_else(|| System.alloc(layout_of(class)))
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller gives up the block, which `alloc` made with the same class.
        unsafe {
            let Some(class) = class_of(layout.size(), layout.align()) else { return System.dealloc(block, layout) };
            CACHE.with(|cache| match cache.room.get().checked_sub(layout_of(class).size()) {
                Some(room) => {
                    cache.room.set(room);
                    *block.cast() = cache.blocks[class].replace(block);
                }
                None => System.dealloc(block, layout_of(class)),
            });
        }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the layout is the caller's, and a block that is not null has that size.
        unsafe {
            if class_of(layout.size(), layout.align()).is_none() {
                return System.alloc_zeroed(layout);
            }
            let block = self.alloc(layout);
            if !block.is_null() {
                block.write_bytes(0, layout.size());
            }
            block
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: the caller vouches for the block and the new size.
        unsafe {
            match (class_of(layout.size(), layout.align()), class_of(bytes, layout.align())) {
                (None, None) => System.realloc(block, layout, bytes),
                (old, new) if old == new => block,
                _ => {
                    let moved = self.alloc(Layout::from_size_align_unchecked(bytes, layout.align()));
                    if !moved.is_null() {
                        moved.copy_from_nonoverlapping(block, bytes.min(layout.size()));
                        self.dealloc(block, layout);
                    }
                    moved
                }
            }
        }
    }
}

/// Gives back the calling thread's blocks, and decides whether it keeps any from now on.
pub(crate) fn reset_cache(keeps_blocks: bool) {
    CACHE.with(|cache| {
        for class in 0..CLASSES {
            while let Some(block) = cache.take(class) {
                // SAFETY: `System` made the block with this layout.
                unsafe { System.dealloc(block, layout_of(class)) };
            }
        }
        cache.room.set(if keeps_blocks { BYTES_PER_THREAD } else { 0 });
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_keeps_its_contents_as_it_grows_and_is_cleared_when_reused() {
        reset_cache(true);
        let layout = |bytes| Layout::from_size_align(bytes, 4).unwrap();
        // SAFETY: each block is used within its current size.
        unsafe {
            let first = CachingAllocator.alloc(layout(20));
            first.write_bytes(7, 20);
            let grow = |block, [from, to]: [usize; 2]| CachingAllocator.realloc(block, layout(from), to);
            let grown = [[20, 32], [32, 500], [500, 4000], [4000, 9000]].into_iter().fold(first, grow);
            assert_eq!(*grown.cast::<[u8; 20]>(), [7; 20]);
            let reused = CachingAllocator.alloc_zeroed(layout(17));
            assert_eq!((reused, *reused.cast::<[u8; 17]>()), (first, [0; 17]));
            CachingAllocator.dealloc(grown, layout(9000));
            CachingAllocator.dealloc(reused, layout(17));
        }
        reset_cache(false);
    }
}
