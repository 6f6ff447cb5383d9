//! Which locals may still be read, by backward data flow. A `long` or `double` is named by its first slot.
//!
//! What a handler reads is live throughout the blocks that it covers.

use smallvec::SmallVec;

use super::{Block, Blocks};
use crate::{Bci, Code, FormatError, Instruction, Result};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SlotSet(SmallVec<[u32; 2]>);

impl SlotSet {
    fn empty(slots: u16) -> Self {
        SlotSet(SmallVec::from_elem(0, usize::from(slots).div_ceil(32)))
    }

    pub fn contains(&self, slot: u16) -> bool {
        self.0.get(usize::from(slot / 32)).is_some_and(|word| word >> (slot % 32) & 1 != 0)
    }

    pub fn iter(&self) -> impl Iterator<Item = u16> {
        (0..self.0.len() * 32).map(|slot| slot as u16).filter(|&slot| self.contains(slot))
    }

    fn insert(&mut self, slot: u16) {
        self.0[usize::from(slot / 32)] |= 1 << (slot % 32);
    }

    fn add_all(&mut self, other: &SlotSet) {
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word |= other);
    }

    fn remove_all(&mut self, other: &SlotSet) {
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word &= !other);
    }
}

/// What a straight run of instructions does to the locals.
#[derive(Clone, Debug)]
struct Accesses {
    read_first: SlotSet,
    written: SlotSet,
}

impl Accesses {
    fn scan(code: &Code, mut bci: Bci, end: Bci) -> Result<Self> {
        let (mut read_first, mut written) = (SlotSet::empty(code.max_locals), SlotSet::empty(code.max_locals));
        while bci < end {
            let (instruction, next) = code.decode(bci)?;
            if let Instruction::Load(_, slot) | Instruction::Store(_, slot) | Instruction::Increment(slot, _) =
                instruction
            {
                if slot >= code.max_locals {
                    return Err(FormatError::Bytecode { bci, why: "Illegal local variable" });
                }
                if !matches!(instruction, Instruction::Store(..)) && !written.contains(slot) {
                    read_first.insert(slot);
                }
                if !matches!(instruction, Instruction::Load(..)) {
                    written.insert(slot);
                }
            }
            bci = next;
        }
        Ok(Accesses { read_first, written })
    }
}

#[derive(Clone, Debug)]
pub struct Liveness {
    entries: Vec<SlotSet>,
    accesses: Vec<Accesses>,
}

impl Liveness {
    pub fn new(code: &Code, blocks: &Blocks) -> Result<Self> {
        let ranges = (0..blocks.count()).map(|index| blocks.range(Block(index as u16)));
        let accesses = ranges.map(|range| Accesses::scan(code, range.start, range.end)).collect::<Result<_>>()?;
        let mut liveness = Liveness { entries: vec![SlotSet::empty(code.max_locals); blocks.count()], accesses };
        loop {
            // Only a loop header is read before it is computed, so only a change there needs another pass.
            let mut header_changed = false;
            for &block in blocks.reverse_postorder().iter().rev() {
                let live = liveness.live_before(&liveness.accesses[block.index()], code, blocks, block);
                header_changed |= blocks.is_loop_header(block) && live != liveness.entries[block.index()];
                liveness.entries[block.index()] = live;
            }
            if !header_changed {
                return Ok(liveness);
            }
        }
    }

    /// What is live before `tail`, the last instructions of `block`.
    fn live_before(&self, tail: &Accesses, code: &Code, blocks: &Blocks, block: Block) -> SlotSet {
        let mut live = SlotSet::empty(code.max_locals);
        blocks.successors(block).iter().for_each(|&next| live.add_all(self.at_entry(next)));
        live.remove_all(&tail.written);
        live.add_all(&tail.read_first);
        blocks.handlers(block).iter().for_each(|catch| live.add_all(self.at_entry(catch.target)));
        live
    }

    pub fn at_entry(&self, block: Block) -> &SlotSet {
        &self.entries[block.index()]
    }

    /// The locals that a block stores to or increments.
    pub fn written_in(&self, block: Block) -> &SlotSet {
        &self.accesses[block.index()].written
    }

    /// What is live just before the instruction at `bci` runs.
    pub fn before(&self, code: &Code, blocks: &Blocks, bci: Bci) -> Result<SlotSet> {
        let block = blocks.containing(bci);
        Ok(self.live_before(&Accesses::scan(code, bci, blocks.range(block).end)?, code, blocks, block))
    }
}
