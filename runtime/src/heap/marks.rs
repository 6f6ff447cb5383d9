//! The mark bits of a full collection, from which each object's new address is computed (as in the Compressor).
//!
//! There is a bit for every 8 bytes, and all the bits of a live object are set. The new address is then a block's
//! destination plus a population count, so objects need no forwarding word and move in one pass.

use super::cards::{SideTable, View};
use std::io;
use std::ops::Range;

const BLOCK_SHIFT: u32 = 8;
const BLOCK_BYTES: u32 = 1 << BLOCK_SHIFT;

#[derive(Clone, Copy)]
#[repr(C, align(8))]
struct Block {
    live: u32,
    /// Where the first live byte of the block goes.
    destination: u32,
}

/// All clear between collections.
pub struct Marks(SideTable<Block, BLOCK_SHIFT>);

impl Marks {
    pub fn new(heap: Range<u32>) -> io::Result<Marks> {
        SideTable::new(heap).map(Marks)
    }

    /// # Safety
    /// The world is stopped while the result is used, and every address given to it is in the heap.
    pub unsafe fn bits(&self) -> MarkBits {
        MarkBits(self.0.view)
    }
}

#[derive(Clone, Copy)]
pub struct MarkBits(View<Block, BLOCK_SHIFT>);

#[inline(always)]
fn bit_index(address: u32) -> u32 {
    address / 8 % 32
}

fn blocks(range: Range<u32>) -> impl Iterator<Item = u32> {
    (range.start >> BLOCK_SHIFT..range.end.div_ceil(BLOCK_BYTES)).map(|block| block << BLOCK_SHIFT)
}

impl MarkBits {
    #[inline(always)]
    fn block<'a>(self, address: u32) -> &'a mut Block {
        // SAFETY: the caller of `Marks::bits` vouches for the address, and no two borrows are used together.
        unsafe { &mut *self.0.entry(address) }
    }

    #[inline(always)]
    pub fn is_marked(self, object: u32) -> bool {
        self.block(object).live & 1 << bit_index(object) != 0
    }

    /// Sets an object's first bit.
    #[inline(always)]
    pub fn mark(self, object: u32) {
        self.block(object).live |= 1 << bit_index(object);
    }

    /// Sets all of an object's bits.
    #[inline(always)]
    pub fn mark_extent(self, object: u32, bytes: u32) {
        let last = object + bytes - 8;
        let (mut address, mut bits) = (object, u32::MAX << bit_index(object));
        while address >> BLOCK_SHIFT != last >> BLOCK_SHIFT {
            self.block(address).live |= bits;
            (address, bits) = (address + BLOCK_BYTES, u32::MAX);
        }
        self.block(last).live |= bits & u32::MAX >> (31 - bit_index(last));
    }

    /// Assigns destinations from `next` on to the objects of a space, and gives the address after them.
    pub fn plan(self, space: Range<u32>, mut next: u32) -> u32 {
        for address in blocks(space) {
            let block = self.block(address);
            block.destination = next;
            next += 8 * block.live.count_ones();
        }
        next
    }

    #[inline(always)]
    pub fn destination(self, object: u32) -> u32 {
        let block = *self.block(object);
        block.destination + 8 * (block.live & !(u32::MAX << bit_index(object))).count_ones()
    }

    /// The first live object in a range that does not start inside one.
    #[inline(always)]
    pub fn next_live(self, range: Range<u32>) -> Option<u32> {
        let mut address = range.start;
        while address < range.end {
            let ahead = self.block(address).live >> bit_index(address);
            if ahead != 0 {
                return Some(address + 8 * ahead.trailing_zeros());
            }
            address = (address | (BLOCK_BYTES - 1)) + 1;
        }
        None
    }

    pub fn clear(self, space: Range<u32>) {
        blocks(space).for_each(|address| self.block(address).live = 0);
    }
}
