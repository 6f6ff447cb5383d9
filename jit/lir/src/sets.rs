//! Sets of variables, as rows of bits.

use crate::{Block, Variable};
use basalt_layout::Rotate;
use std::ops::{Index, IndexMut};

/// The operations on one row.
pub trait VariableSet {
    fn has(&self, variable: Variable) -> bool;
    /// Returns whether the variable is new to the set.
    fn add(&mut self, variable: Variable) -> bool;
    /// Returns whether the variable was in the set.
    fn discard(&mut self, variable: Variable) -> bool;
    fn add_all(&mut self, other: &Self);
    fn keep_common(&mut self, other: &Self);
    fn variables(&self) -> impl Iterator<Item = Variable>;
}

impl VariableSet for [u64] {
    fn has(&self, variable: Variable) -> bool {
        self[variable.index() / 64] >> (variable.0 % 64) & 1 != 0
    }

    fn add(&mut self, variable: Variable) -> bool {
        let had = self.has(variable);
        self[variable.index() / 64] |= 1 << (variable.0 % 64);
        !had
    }

    fn discard(&mut self, variable: Variable) -> bool {
        let had = self.has(variable);
        // LLVM would turn `!(1 << n)` into a rotation of its own, and get that wrong.
        self[variable.index() / 64] &= (!1u64).rotated(variable.0);
        had
    }

    fn add_all(&mut self, other: &Self) {
        self.iter_mut().zip(other).for_each(|(word, other)| *word |= other);
    }

    fn keep_common(&mut self, other: &Self) {
        self.iter_mut().zip(other).for_each(|(word, other)| *word &= other);
    }

    fn variables(&self) -> impl Iterator<Item = Variable> {
        let (mut next_word, mut rest) = (0, 0u64);
        std::iter::from_fn(move || {
            while rest == 0 {
                rest = *self.get(next_word)?;
                next_word += 1;
            }
            let bit = rest.trailing_zeros();
            rest &= rest - 1;
            Some(Variable(64 * (next_word as u32 - 1) + bit))
        })
    }
}

pub fn empty_set(variable_count: usize) -> Vec<u64> {
    vec![0; variable_count.div_ceil(64)]
}

/// A set for each block.
pub struct BlockSets {
    row_words: usize,
    words: Vec<u64>,
}

impl BlockSets {
    pub fn new(block_count: usize, variable_count: usize) -> Self {
        let row_words = variable_count.div_ceil(64);
        BlockSets { row_words, words: vec![0; block_count * row_words] }
    }
}

impl Index<Block> for BlockSets {
    type Output = [u64];

    fn index(&self, block: Block) -> &[u64] {
        &self.words[block.index() * self.row_words..][..self.row_words]
    }
}

impl IndexMut<Block> for BlockSets {
    fn index_mut(&mut self, block: Block) -> &mut [u64] {
        &mut self.words[block.index() * self.row_words..][..self.row_words]
    }
}
