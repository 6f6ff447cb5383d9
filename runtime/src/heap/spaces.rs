//! How the heap is divided, and when it grows.
//!
//! ```text
//! | old → | gap | eden → | survivors | survivors |      not yet in use      |
//! base                                            limit                     base + -Xmx
//! ```
//! Eden is as large as it can be while the gap could still take every young object (after Appel), so it shrinks as the
//! old space fills. Once it would be too small to pay, it takes the gap too, and the next collection is a full one.

use crate::copy::LINE_BYTES;
use std::ops::Range;

/// Spaces start at multiples of this, so no card lies in two.
pub const GRAIN: u32 = 1024;
/// A young collection copies a small object as this many bytes, without a loop, so its targets need that much to spare.
pub const COPY_OVERRUN: u32 = 32;
/// The end of eden, which ordinary allocation leaves alone.
const RESERVE_BYTES: u32 = 16 * GRAIN;
const LARGEST_BUFFER: u32 = 64 << 10;
const SMALLEST_BUFFER: u32 = 1 << 10;
/// Fewer than 1,000 of the smallest objects.
const STRESS_EDEN_BYTES: u32 = 7 * GRAIN;
const STRESS_COLLECTIONS_PER_FULL: u32 = 64;

#[derive(Clone, Copy, Debug, Default)]
pub struct Space {
    pub start: u32,
    pub top: u32,
    pub end: u32,
}

impl Space {
    fn empty(start: u32, end: u32) -> Space {
        Space { start, top: start, end }
    }

    pub fn used(&self) -> u32 {
        self.top - self.start
    }

    #[inline(always)]
    pub fn objects(&self) -> Range<u32> {
        self.start..self.top
    }
}

#[derive(Debug, Default)]
pub struct Spaces {
    /// Its end is the start of eden.
    pub old: Space,
    pub eden: Space,
    /// The objects that have survived one collection.
    pub survivors: Space,
    pub spare: Space,
    pub limit: u32,
    pub stress: bool,
    min_bytes: u32,
    max_bytes: u32,
    smallest_eden: u32,
}

fn round_down(bytes: u32) -> u32 {
    bytes - bytes % GRAIN
}

impl Spaces {
    pub fn new(base: u32, min_bytes: u32, max_bytes: u32) -> Spaces {
        let (old, min_bytes) = (Space::empty(base, base), round_down(min_bytes.min(max_bytes)));
        let mut spaces = Spaces { old, limit: base, min_bytes, max_bytes, ..Default::default() };
        spaces.resize(0);
        spaces
    }

    pub fn size(&self) -> u32 {
        self.limit - self.old.start
    }

    pub fn used(&self) -> u32 {
        self.old.used() + self.young_used()
    }

    fn young_used(&self) -> u32 {
        self.eden.used() + self.survivors.used()
    }

    fn gap(&self) -> u32 {
        self.old.end - self.old.top
    }

    pub fn survivors_start(&self) -> u32 {
        self.survivors.start.min(self.spare.start)
    }

    fn eden_capacity(&self) -> u32 {
        self.survivors_start() - self.eden.start
    }

    pub fn can_collect_young(&self, collections_so_far: u32) -> bool {
        let stress_wants_full = self.stress && collections_so_far.is_multiple_of(STRESS_COLLECTIONS_PER_FULL);
        self.young_used() + COPY_OVERRUN <= self.gap() && !stress_wants_full
    }

    pub fn start_stress(&mut self) {
        self.stress = true;
        self.eden.end = self.eden.top;
    }

    pub fn take_buffer(&mut self, at_least: u32) -> Option<Range<u32>> {
        let room = self.eden.end - self.eden.top;
        let usual = (self.eden_capacity() / 64).clamp(SMALLEST_BUFFER, LARGEST_BUFFER);
        (at_least <= room && room > 0).then(|| {
            let start = self.eden.top;
            self.eden.top += usual.max(at_least).next_multiple_of(LINE_BYTES).min(room);
            start..self.eden.top
        })
    }

    /// Lets the next buffer reach into the reserve, if that is what it takes to hold `bytes`.
    pub fn open_reserve(&mut self, bytes: u32) {
        let wanted = self.eden.top.saturating_add(bytes.next_multiple_of(LINE_BYTES));
        self.eden.end = self.eden.end.max(wanted.min(self.survivors_start()));
    }

    /// Takes old memory for an object that would crowd eden, if that leaves a young collection possible.
    pub fn take_large(&mut self, bytes: u32) -> Option<u32> {
        if bytes <= self.eden_capacity() / 2 {
            return None;
        }
        let spare = self.gap().checked_sub(bytes)?.checked_sub(self.young_used() + COPY_OVERRUN)?;
        self.eden.end = self.eden.end.min(self.eden.top + round_down(spare));
        self.old.top += bytes;
        Some(self.old.top - bytes)
    }

    /// Lays out the heap after a full collection, with room for `need` bytes if `-Xmx` allows.
    pub fn resize(&mut self, need: u32) {
        let live = self.old.used().next_multiple_of(GRAIN);
        // Cost per allocated byte stays level because the free space is in proportion to the live data.
        let wanted = live.saturating_mul(3).saturating_add(need.saturating_mul(3));
        let wanted = round_down(wanted.clamp(self.min_bytes.max(GRAIN).min(self.max_bytes), self.max_bytes));
        if wanted > self.size() || wanted < self.size() / 2 {
            self.limit = self.old.start + wanted;
        }
        let free = self.size() - live;
        let survivor_bytes = if need < free / 3 && free > self.size() / 8 { round_down(free / 12) } else { 0 };
        self.spare = Space::empty(self.limit - survivor_bytes, self.limit);
        self.survivors = Space::empty(self.spare.start - survivor_bytes, self.spare.start);
        self.smallest_eden = (free / 8).max(self.size() / 32);
        self.place_eden(need, true);
    }

    /// Lays out the heap after a young collection.
    pub fn flip(&mut self, need: u32) {
        std::mem::swap(&mut self.survivors, &mut self.spare);
        self.spare.top = self.spare.start;
        self.place_eden(need, false);
    }

    fn place_eden(&mut self, need: u32, must_fit: bool) {
        let end = self.survivors_start();
        let free = end - self.old.top.next_multiple_of(GRAIN);
        let half = round_down(free.saturating_sub(self.survivors.used() + COPY_OVERRUN) / 2);
        let bytes = if half < self.smallest_eden || (must_fit && half.saturating_sub(RESERVE_BYTES) < need) {
            free
        } else {
            half
        };
        self.eden = Space::empty(end - bytes, end - bytes.min(RESERVE_BYTES));
        self.old.end = self.eden.start;
        if self.stress {
            self.eden.end = self.eden.end.min(self.eden.start + STRESS_EDEN_BYTES.max(need).next_multiple_of(GRAIN));
        }
    }
}
