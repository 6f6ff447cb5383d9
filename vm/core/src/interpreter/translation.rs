//! A method in register form, with the maps that lead back to its bytecode.

use std::cell::UnsafeCell;

use basalt_classfile::Bci;

use super::word::{Address, Word};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    Cold,
    /// Also records a profile.
    Warm,
    /// Like `Warm`, with a block for each bytecode, so that a deoptimized frame can enter anywhere.
    Unfolded,
}

/// The bytecode that a word is part of.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub bci: u16,
    /// Bit `n` is set if the operand at depth `n` is not in its slot. Deeper ones always are.
    pub absent: u16,
}

/// The start of a block.
pub(super) struct Entry {
    pub bci: Bci,
    pub word: u32,
}

pub(super) struct Translation {
    words: Box<[UnsafeCell<u64>]>,
    origins: Box<[Origin]>,
    entries: Box<[Entry]>,
}

// SAFETY: a word changes only from `Link` to its linked form, by one aligned 64-bit store, and either is right to run.
unsafe impl Sync for Translation {}

impl Translation {
    pub fn new(words: &[Word], origins: &[Origin], entries: Box<[Entry]>) -> Translation {
        Translation {
            words: words.iter().map(|word| word.to_bits().into()).collect(),
            origins: origins.into(),
            entries,
        }
    }

    #[inline]
    pub fn start(&self) -> Address {
        UnsafeCell::raw_get(self.words.as_ptr())
    }

    /// `None` if the word is not in this translation.
    #[inline]
    pub fn origin(&self, word: Address) -> Option<Origin> {
        self.origins.get(word.addr().wrapping_sub(self.start().addr()) / size_of::<u64>()).copied()
    }

    /// The first word of the block that starts at `bci`.
    pub fn entry(&self, bci: Bci) -> Address {
        let index = self.entries.binary_search_by_key(&bci, |entry| entry.bci).expect("a reachable block starts there");
        self.words[self.entries[index].word as usize].get()
    }
}
