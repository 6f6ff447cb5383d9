//! The young collection: Cheney's breadth-first copy.
//!
//! An object that survives once goes to the spare survivor space if it fits, and otherwise, like one that survives
//! twice, to the old space. Referents and weak roots count as strong, so the cost depends only on what survives.

use super::cards::{CARD_BYTES, Cards};
use super::scan::{descriptor, for_each_reference, for_each_word, move_object, reference_run, word};
use super::spaces::{COPY_OVERRUN, Space, Spaces};
use crate::class::{Descriptor, Form};
use crate::os::memory::pointer;
use crate::{RootVisitor, Stopped};
use basalt_layout::ClassId;
use basalt_layout::object::CLASS_OFFSET;
use std::ops::Range;

/// Set in the class word of an object that has moved, whose other bits are then the new address.
const FORWARDED: u32 = 1;

/// Fills dead objects under stress, so that a stale reference fails at once.
const POISON: u8 = 0xbd;

#[derive(Clone, Copy)]
struct Copier<'h> {
    cards: &'h Cards,
    young_start: u32,
    /// Young objects from here up are promoted.
    aged_start: u32,
    survivors: Space,
    old_top: u32,
}

impl Copier<'_> {
    /// Where a young object is from now on. It may be a copy already, since a card can show a slot twice.
    #[inline(always)]
    unsafe fn forward(&mut self, object: u32) -> u32 {
        // SAFETY: the caller found the object in a live slot, and the spaces have room for every young object.
        unsafe {
            let class = *word(object + CLASS_OFFSET);
            if class & FORWARDED != 0 {
                return class - FORWARDED;
            }
            let bytes = Descriptor::of(ClassId(class)).object_bytes(object);
            let copy;
            if object < self.aged_start && bytes + COPY_OVERRUN <= self.survivors.end - self.survivors.top {
                copy = self.survivors.top;
                self.survivors.top += bytes;
            } else if self.survivors.objects().contains(&object) {
                return object;
            } else {
                copy = self.old_top;
                self.old_top += bytes;
            }
            if bytes <= COPY_OVERRUN {
                let [first, second, third, fourth]: [u64; COPY_OVERRUN as usize / 8] = *pointer(object);
                let target = pointer::<u64>(copy);
                (*target, *target.add(1), *target.add(2), *target.add(3)) = (first, second, third, fourth);
            } else {
                move_object(copy, object, bytes);
            }
            *word(object + CLASS_OFFSET) = copy + FORWARDED;
            copy
        }
    }

    /// Updates a slot of an object, which has to stay on a dirty card if it is `OLD` and its referent is not.
    #[inline(always)]
    unsafe fn update<const OLD: bool>(&mut self, slot: u32) {
        // SAFETY: the caller vouches that the slot holds a reference.
        unsafe {
            if *word(slot) >= self.young_start {
                let moved = self.forward(*word(slot));
                *word(slot) = moved;
                if OLD && moved >= self.young_start {
                    self.cards.dirty(slot);
                }
            }
        }
    }

    /// Works on a copy of `self`, as does `scan_copies`, so that the fields live in registers.
    #[inline(never)]
    unsafe fn scan_cards(&mut self, run: Range<u32>) {
        let mut copier = *self;
        let mut object = copier.cards.first_object(run.start);
        while object < run.end {
            // SAFETY: the old space is a sequence of objects, and the table names one of them.
            unsafe {
                let descriptor = descriptor(object);
                object += if descriptor.form == Form::ReferenceArray {
                    let elements = reference_run(object, descriptor);
                    let dirty = elements.start.max(run.start)..elements.end.min(run.end);
                    for_each_word!(slot in dirty => copier.update::<true>(slot));
                    descriptor.object_bytes(object)
                } else {
                    let words = descriptor.reference_words;
                    for_each_reference!(slot in object, descriptor, words => copier.update::<true>(slot))
                };
            }
        }
        *self = copier;
    }

    /// Scans the copies in one of the two spaces, from `*next` to its top, which rises meanwhile.
    #[inline(never)]
    unsafe fn scan_copies<const OLD: bool>(&mut self, next: &mut u32) {
        let mut copier = *self;
        let mut object = *next;
        while object < if OLD { copier.old_top } else { copier.survivors.top } {
            // SAFETY: copies lie one after another.
            let bytes = unsafe {
                let descriptor = descriptor(object);
                let words = descriptor.reference_words;
                for_each_reference!(slot in object, descriptor, words => copier.update::<OLD>(slot))
            };
            if OLD {
                copier.cards.record_object(object, object + bytes);
            }
            object += bytes;
        }
        *next = object;
        *self = copier;
    }
}

impl RootVisitor for Copier<'_> {
    fn visit(&mut self, slot: &mut u32) {
        if *slot >= self.young_start {
            // SAFETY: roots hold references.
            *slot = unsafe { self.forward(*slot) };
        }
    }

    fn keep_class(&mut self, _: ClassId) {}
}

pub fn collect(stopped: &Stopped, spaces: &mut Spaces, need: u32) {
    let heap = &stopped.thread().runtime().heap;
    let (old, young_start) = (spaces.old, spaces.eden.start);
    // What survives the first collection was made at start-up, and mostly stays: copying it twice would be a waste.
    let aged_start = if heap.epoch() == 0 { young_start } else { spaces.eden.top };
    let mut copier = Copier { cards: &heap.cards, young_start, aged_start, survivors: spaces.spare, old_top: old.top };

    super::visit_transient_roots(stopped, &mut copier);
    // SAFETY: the world is stopped, remembered slots last until a full collection, and the gap can take everything.
    unsafe {
        heap.remembered_roots.lock().retain(|root| {
            copier.visit(word(root.address()));
            *word(root.address()) >= young_start
        });
        let mut unscanned = old.start;
        while let Some(run) = heap.cards.take_dirty_run(unscanned..old.top) {
            unscanned = run.end.next_multiple_of(CARD_BYTES);
            copier.scan_cards(run);
        }
        let (mut next_old, mut next_survivor) = (old.top, spaces.spare.start);
        while next_old < copier.old_top || next_survivor < copier.survivors.top {
            copier.scan_copies::<false>(&mut next_survivor);
            copier.scan_copies::<true>(&mut next_old);
        }
        if spaces.stress {
            for dead in [spaces.eden, spaces.survivors] {
                pointer::<u8>(dead.start).write_bytes(POISON, dead.used() as usize);
            }
        }
    }

    (spaces.old.top, spaces.spare) = (copier.old_top, copier.survivors);
    spaces.flip(need);
    heap.cards.clean_range(young_start..spaces.eden.start);
}
