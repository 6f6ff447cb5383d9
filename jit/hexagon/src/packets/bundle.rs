//! A packet while it is being filled. It is kept legal as far as slots and pairing go; dependences are the caller's.

use crate::machine::{Label, Target};
use basalt_isa::{Instruction, MAX_WORDS, Opcode, Packet, may_share, word_order};
use smallvec::SmallVec;

#[derive(Clone, Debug, Default)]
pub struct Bundle {
    /// In the order they were added, which for branches is the order of priority.
    pub instructions: SmallVec<[Instruction; MAX_WORDS]>,
    pub targets: SmallVec<[Target; MAX_WORDS]>,
    /// For each instruction, those whose words come first.
    after: [u8; MAX_WORDS],
    words: u8,
    has_duplex: bool,
    pub ends_loop: [bool; 2],
    /// The site and landing pad of its call.
    pub call: Option<(u32, Option<Label>)>,
}

impl Bundle {
    pub fn of(instruction: Instruction, target: Target) -> Bundle {
        let mut bundle = Bundle::default();
        let added = bundle.add(instruction, target, 0);
        assert!(added, "{instruction} does not fit in an empty packet");
        bundle
    }

    pub fn is_full(&self) -> bool {
        usize::from(self.words) == MAX_WORDS
    }

    /// Adds the instruction if it fits. `overlapping` has a bit for each member whose access comes before its own.
    pub fn add(&mut self, instruction: Instruction, target: Target, overlapping: u8) -> bool {
        let words = self.words + instruction.words() as u8;
        if usize::from(words) > MAX_WORDS || self.has_duplex {
            return false;
        }
        let (index, class) = (self.instructions.len(), instruction.class());
        let mut after = self.after;
        after[index] = overlapping;
        for (position, other) in self.instructions.iter().enumerate() {
            if may_share(other, &instruction).is_err() {
                return false;
            }
            let other = other.class();
            // Independent accesses put the load first, which spares the hardware a check for forwarding.
            if other.stores() && class.loads() && overlapping >> position & 1 == 0 {
                after[position] |= 1 << index;
            } else if other.loads() && class.stores() || other.branches() && class.branches() {
                after[index] |= 1 << position;
            }
        }
        self.instructions.push(instruction);
        if word_order(&self.instructions, &after).is_none() {
            self.instructions.pop();
            return false;
        }
        self.targets.push(target);
        (self.after, self.words) = (after, words);
        true
    }

    /// Puts an instruction in the place of a member that touches no memory, as the last one added, if it fits.
    pub fn replace(&mut self, index: usize, instruction: Instruction, target: Target) -> bool {
        let mut changed = self.clone();
        changed.remove(index);
        let fits = changed.add(instruction, target, 0);
        if fits {
            *self = changed;
        }
        fits
    }

    pub fn remove(&mut self, index: usize) -> (Instruction, Target) {
        let removed = (self.instructions.remove(index), self.targets.remove(index));
        self.words -= removed.0.words() as u8;
        self.after.copy_within(index + 1.., index);
        self.after[MAX_WORDS - 1] = 0;
        let below = (1 << index) - 1;
        self.after = self.after.map(|mask| mask & below | mask >> 1 & !below);
        removed
    }

    /// Gives a member an extender, if there is a word to spare.
    pub fn extend(&mut self, index: usize) -> bool {
        let spare = !self.is_full();
        if spare {
            self.instructions[index].extended = true;
            self.words += 1;
        }
        spare
    }

    /// Marks the packet as the last of a hardware loop, if it can be.
    pub fn end_loop(&mut self, depth: usize) -> bool {
        let mut marked = self.clone();
        marked.ends_loop[depth] = true;
        while usize::from(marked.words) < depth + 2 && marked.grow() {}
        let legal = !self.ends_loop[1] && !self.ends_loop[depth] && marked.packet().0.check().is_ok();
        if legal {
            *self = marked;
        }
        legal
    }

    /// Puts two members into one word, if any two can be. No member may be added afterwards.
    pub fn form_duplex(&mut self) {
        let count = self.instructions.len();
        let marks = self.ends_loop.iter().rposition(|&ends| ends).map_or(0, |depth| depth + 1);
        let is_short = |&index: &usize| self.instructions[index].has_short_form();
        let short: SmallVec<[usize; MAX_WORDS]> = (0..count).filter(is_short).collect();
        for (high, low) in short.iter().flat_map(|&high| short.iter().map(move |&low| (high, low))) {
            let mut after = self.after;
            after[low] |= (1 << count) - 1 - (1 << low);
            after[high] |= ((1 << count) - 1) & !(1 << low | 1 << high);
            if high != low
                && usize::from(self.words) > marks + 1
                && self.instructions[high].duplex_with(&self.instructions[low]).is_some()
                && word_order(&self.instructions, &after).is_some()
            {
                (self.after, self.words, self.has_duplex) = (after, self.words - 1, true);
                return;
            }
        }
    }

    /// Makes the packet a word longer, if it can be.
    pub fn grow(&mut self) -> bool {
        if self.has_duplex && !self.is_full() {
            (self.words, self.has_duplex) = (self.words + 1, false);
            return true;
        }
        self.add(Instruction::new(Opcode::Nop, &[]), Target::None, 0)
    }

    pub fn bytes(&self) -> u32 {
        4 * u32::from(self.words)
    }

    /// The packet, and the target of each of its instructions.
    pub fn packet(&self) -> (Packet, SmallVec<[Target; MAX_WORDS]>) {
        let order = word_order(&self.instructions, &self.after).expect("each member found a slot when it was added");
        let order = order[..self.instructions.len()].iter().map(|&index| usize::from(index));
        let instructions = order.clone().map(|index| self.instructions[index]).collect();
        (
            Packet { instructions, ends_loop: self.ends_loop, has_duplex: self.has_duplex },
            order.map(|index| self.targets[index]).collect(),
        )
    }
}
