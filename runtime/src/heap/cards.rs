//! The card table, which finds the old objects that may refer to young ones.
//!
//! For an array, a dirty card covers the elements in it. An instance is scanned whole if any card it overlaps is dirty.
//! Only the cards of the old space mean anything, and those of the gap above it are clean.

use basalt_layout::object::{CARD_SHIFT, DIRTY_CARD};
use memmap2::{MmapOptions, MmapRaw};
use std::io;
use std::ops::Range;
use std::ptr::with_exposed_provenance_mut;

pub const CARD_BYTES: u32 = 1 << CARD_SHIFT;

/// Zeroed memory with an entry for every `1 << SHIFT` bytes of the heap, indexed without subtracting the heap's base.
pub struct SideTable<T, const SHIFT: u32> {
    _memory: MmapRaw,
    pub view: View<T, SHIFT>,
}

/// A side table as one word, which hot loops keep in a register.
#[derive(Clone, Copy)]
pub struct View<T, const SHIFT: u32>(usize, std::marker::PhantomData<fn() -> T>);

impl<T, const SHIFT: u32> SideTable<T, SHIFT> {
    /// It starts at a multiple of 64 entries and has 64 to spare, for scans in wider units.
    pub fn new(heap: Range<u32>) -> io::Result<Self> {
        let first = (heap.start >> SHIFT) as usize / 64 * 64;
        let entries = (heap.end >> SHIFT) as usize - first + 64;
        let memory = MmapRaw::from(MmapOptions::new().len(entries * size_of::<T>()).no_reserve_swap().map_anon()?);
        let biased = memory.as_mut_ptr().expose_provenance().wrapping_sub(first * size_of::<T>());
        Ok(SideTable { _memory: memory, view: View(biased, std::marker::PhantomData) })
    }
}

impl<T, const SHIFT: u32> View<T, SHIFT> {
    /// Valid for any address in the heap, and for its end.
    #[inline(always)]
    pub fn entry(self, address: u32) -> *mut T {
        with_exposed_provenance_mut(self.0.wrapping_add((address >> SHIFT) as usize * size_of::<T>()))
    }
}

pub struct Cards {
    states: SideTable<u8, CARD_SHIFT>,
    /// For each card of the old space, the object that covers its first byte.
    first_objects: SideTable<u32, CARD_SHIFT>,
}

impl Cards {
    pub fn new(heap: Range<u32>) -> io::Result<Cards> {
        Ok(Cards { states: SideTable::new(heap.clone())?, first_objects: SideTable::new(heap)? })
    }

    pub fn biased_base(&self) -> usize {
        self.states.view.0
    }

    #[inline(always)]
    pub fn dirty(&self, address: u32) {
        // SAFETY: every heap address has a card.
        unsafe { *self.states.view.entry(address) = DIRTY_CARD }
    }

    fn fill(&self, range: Range<u32>, state: u8) {
        if !range.is_empty() {
            let count = ((range.end - 1) >> CARD_SHIFT) - (range.start >> CARD_SHIFT) + 1;
            // SAFETY: every heap address has a card.
            unsafe { self.states.view.entry(range.start).write_bytes(state, count as usize) }
        }
    }

    pub fn dirty_range(&self, range: Range<u32>) {
        self.fill(range, DIRTY_CARD);
    }

    pub fn clean_range(&self, range: Range<u32>) {
        self.fill(range, 0);
    }

    /// Notes that an old object spans these addresses.
    #[inline(always)]
    pub fn record_object(&self, start: u32, end: u32) {
        let mut card = (start + CARD_BYTES - 1) & !(CARD_BYTES - 1);
        while card < end {
            // SAFETY: every heap address has a card, and the caller owns the object's range.
            unsafe { self.first_objects.view.entry(card).write_volatile(start) };
            card += CARD_BYTES;
        }
    }

    pub fn first_object(&self, card: u32) -> u32 {
        // SAFETY: every heap address has a card.
        unsafe { *self.first_objects.view.entry(card) }
    }

    /// Finds the first run of dirty cards in a range that starts at a card, and cleans it.
    pub fn take_dirty_run(&self, range: Range<u32>) -> Option<Range<u32>> {
        const GROUP_BYTES: u32 = 32 * CARD_BYTES;
        let states = self.states.view;
        let mut start = range.start;
        // SAFETY: every heap address has a card, and the table is aligned and padded for whole groups.
        unsafe {
            while start < range.end && *states.entry(start) == 0 {
                start += CARD_BYTES;
                if start.is_multiple_of(GROUP_BYTES) {
                    let is_clean =
                        |group| (*states.entry(group).cast::<[u64; 4]>()).iter().fold(0, |all, x| all | x) == 0;
                    while start < range.end && is_clean(start) {
                        start += GROUP_BYTES;
                    }
                }
            }
            let mut end = start;
            while end < range.end && *states.entry(end) != 0 {
                *states.entry(end) = 0;
                end += CARD_BYTES;
            }
            (start < end).then(|| start..end.min(range.end))
        }
    }
}
