//! What the interpreter sees once a method is warm: where its branches go, and the classes of its operands.
//!
//! Threads update the counters without synchronization, so they may lose a count, but a class is recorded only whole.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use basalt_classfile::{Bci, Code, Instruction, InvokeKind};
use basalt_layout::{ClassId, Storage};
use basalt_runtime::os::memory::pointer;

use crate::{Class, ClassRef, Result};

const CLASSES_PER_ROW: usize = 8;

/// The operands of one instruction.
#[repr(C)]
pub struct ClassRow {
    /// Each class with its count, and then zeros.
    entries: [[AtomicU32; 2]; CLASSES_PER_ROW],
    others: AtomicU32,
    nulls: AtomicU32,
}

#[inline(always)]
pub(crate) fn count(counter: &AtomicU32) {
    counter.store(counter.load(Relaxed).saturating_add(1), Relaxed);
}

impl ClassRow {
    #[inline(always)]
    pub(crate) fn record_null(&self) {
        count(&self.nulls);
    }

    #[inline(always)]
    pub(crate) fn record(&self, class: ClassId) {
        let [first, counter] = &self.entries[0];
        if first.load(Relaxed) == class.0 { count(counter) } else { self.record_slowly(class) }
    }

    #[inline(never)]
    fn record_slowly(&self, class: ClassId) {
        let entry = self.entries.iter().find(|[seen, _]| seen.load(Relaxed) == class.0 || seen.load(Relaxed) == 0);
        count(entry.map_or(&self.others, |[seen, counter]| {
            seen.store(class.0, Relaxed);
            counter
        }));
    }

    /// In the order in which they were first seen.
    pub fn classes(&self) -> impl Iterator<Item = (ClassId, u32)> {
        let entries = self.entries.iter().map(|[class, counter]| (ClassId(class.load(Relaxed)), counter.load(Relaxed)));
        entries.filter(|&(class, count)| class.0 != 0 && count != 0)
    }

    /// How many objects had classes for which there was no room.
    pub fn others(&self) -> u32 {
        self.others.load(Relaxed)
    }

    pub fn saw_null(&self) -> bool {
        self.nulls.load(Relaxed) != 0
    }
}

/// Where the counters of one instruction are.
struct Place {
    bci: Bci,
    start: u32,
    words: u32,
    is_class_row: bool,
}

pub struct Profile {
    places: Box<[Place]>,
    /// The address of the counters, which are in the class's arena.
    base: u32,
}

impl Profile {
    pub(crate) fn new(class: ClassRef, code: &Code) -> Result<Profile> {
        let (mut places, mut end) = (Vec::new(), 0);
        for instruction in code.instructions() {
            let (bci, instruction) = instruction?;
            let (words, is_class_row) = match instruction {
                Instruction::If(..) | Instruction::IfCompare(..) | Instruction::IfNull(..) => (2, false),
                Instruction::Switch(switch) => (1 + switch.cases().len() as u32, false),
                Instruction::Invoke(InvokeKind::Virtual | InvokeKind::Interface, _)
                | Instruction::CheckCast(_)
                | Instruction::InstanceOf(_)
                | Instruction::ArrayStore(Storage::Reference) => (size_of::<ClassRow>() as u32 / 4, true),
                _ => continue,
            };
            places.push(Place { bci, start: end, words, is_class_row });
            end += words;
        }
        Ok(Profile { places: places.into(), base: class.arena().allocate(4 * end)? })
    }

    fn place(&self, bci: Bci) -> Option<&Place> {
        self.places.binary_search_by_key(&bci, |place| place.bci).ok().map(|index| &self.places[index])
    }

    /// Of one counter of a profiled instruction: taken and then not taken, or the default and then each case.
    pub(crate) fn address(&self, bci: Bci, counter: usize) -> u32 {
        self.base + 4 * (self.place(bci).expect("the instruction is profiled").start + counter as u32)
    }

    /// For a branch, how often it was taken and then how often it was not. For a switch, the default and then each case.
    pub fn counts(&self, bci: u16) -> Option<Vec<u32>> {
        let place = self.place(bci.into()).filter(|place| !place.is_class_row)?;
        // SAFETY: the arena gave these words to the profile.
        let counters = unsafe {
            std::slice::from_raw_parts(pointer::<AtomicU32>(self.base + 4 * place.start), place.words as usize)
        };
        Some(counters.iter().map(|counter| counter.load(Relaxed)).collect())
    }

    /// The receivers of a call, or the operands of `checkcast`, `instanceof` or `aastore`.
    pub fn classes(&self, bci: u16) -> Option<&ClassRow> {
        self.row(self.place(bci.into())?)
    }

    fn row(&self, place: &Place) -> Option<&ClassRow> {
        // SAFETY: the arena gave the profile the words of a row here.
        place.is_class_row.then(|| unsafe { &*pointer(self.base + 4 * place.start) })
    }

    pub(crate) fn forget_unloaded(&self) {
        for [class, counter] in self.places.iter().filter_map(|place| self.row(place)).flat_map(|row| &row.entries) {
            if class.load(Relaxed) != 0 && Class::of(ClassId(class.load(Relaxed))).arena().is_unloaded() {
                class.store(0, Relaxed);
                counter.store(0, Relaxed);
            }
        }
    }
}
