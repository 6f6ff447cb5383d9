//! Packets, and the order of their words.

use crate::{Class, Instruction};
use smallvec::SmallVec;

pub const MAX_WORDS: usize = 4;
const SLOTS: u8 = 4;
const MAX_BRANCHES: u8 = 2;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Packet {
    /// In the order of their words.
    pub instructions: SmallVec<[Instruction; MAX_WORDS]>,
    /// Whether this is the last packet of the inner hardware loop, and of the outer.
    pub ends_loop: [bool; 2],
    /// Whether the last two instructions share a word.
    pub has_duplex: bool,
}

impl Packet {
    pub fn words(&self) -> usize {
        self.instructions.iter().map(Instruction::words).sum::<usize>() - usize::from(self.has_duplex)
    }

    /// The marks that end loops sit in words that are not the last.
    pub(crate) fn fewest_words(&self) -> usize {
        self.ends_loop.iter().rposition(|&ends| ends).map_or(1, |depth| depth + 2)
    }

    /// The word for the last two instructions.
    pub(crate) fn duplex(&self) -> Option<u32> {
        let [high, low] = self.instructions.last_chunk()?;
        high.duplex_with(low)
    }

    /// Whether every instruction finds a slot below that of the one before it.
    pub(crate) fn fills_slots_in_order(&self) -> bool {
        let allowed = allowed_slots(&self.instructions);
        let highest = |below: u32, slots: &u8| (u32::from(*slots) & ((1 << below) - 1)).checked_ilog2();
        allowed[..self.instructions.len()].iter().try_fold(SLOTS.into(), highest).is_some()
    }
}

/// The slots that each instruction may take in this company.
#[inline]
fn allowed_slots(instructions: &[Instruction]) -> [u8; MAX_WORDS] {
    let mut allowed = [0; MAX_WORDS];
    let (mut bottom_users, mut branches, mut everywhere) = (0, 0, !0);
    for (slots, instruction) in allowed.iter_mut().zip(instructions) {
        let class = instruction.class();
        *slots = if instruction.new_value { 1 } else { class.slots() };
        bottom_users += u8::from(*slots <= 0b11);
        branches += u8::from(class.branches());
        if branches > MAX_BRANCHES || bottom_users > 2 {
            everywhere = 0;
        } else if matches!(class, Class::VectorLoadUnaligned | Class::VectorStoreUnaligned) {
            everywhere &= !0b10;
        }
    }
    // Slot 1 takes an access only when slot 0 is needed too.
    allowed.map(|slots| if slots == 0b11 && bottom_users == 1 { 1 } else { slots & everywhere })
}

/// An order of words that gives each instruction a slot, as indices into `instructions`, of which there are at most
/// [`MAX_WORDS`]. Bit `j` of `after[i]` asks that instruction `i` come after instruction `j`.
pub fn word_order(instructions: &[Instruction], after: &[u8; MAX_WORDS]) -> Option<[u8; MAX_WORDS]> {
    let mut search = Search { allowed: allowed_slots(instructions), after, stranded: [0; SLOTS as usize + 1] };
    for (index, slots) in search.allowed.into_iter().enumerate() {
        search.stranded[slots.trailing_zeros().min(SLOTS.into()) as usize] |= 1 << index;
    }
    (0..SLOTS as usize).rev().for_each(|below| search.stranded[below] |= search.stranded[below + 1]);
    let mut order = [0; MAX_WORDS];
    let has_units = || !instructions.iter().any(|it| it.class().is_vector()) || find_vector_units(instructions, 0);
    (search.place((1 << instructions.len()) - 1, SLOTS.into(), &mut order) && has_units()).then_some(order)
}

struct Search<'a> {
    allowed: [u8; MAX_WORDS],
    after: &'a [u8; MAX_WORDS],
    /// For each slot, the instructions that can take none below it.
    stranded: [u8; SLOTS as usize + 1],
}

impl Search<'_> {
    /// Orders the instructions whose bits are in `left` into the slots below `below`.
    fn place(&self, left: u8, below: u32, order: &mut [u8]) -> bool {
        let mut untried = if left & self.stranded[below as usize] == 0 { left } else { 0 };
        while untried != 0 {
            let index = untried.trailing_zeros() as usize % MAX_WORDS;
            untried &= untried - 1;
            let (slot, rest) = ((self.allowed[index] & ((1 << below) - 1)).ilog2(), left ^ 1 << index);
            if self.after[index] & left == 0
                && rest.count_ones() <= slot
                && (rest == 0 || self.place(rest, slot, &mut order[1..]))
            {
                order[0] = index as u8;
                return true;
            }
        }
        left == 0
    }
}

/// Whether the vector units that are not `busy` suffice.
pub(crate) fn find_vector_units(instructions: &[Instruction], busy: u8) -> bool {
    let Some((first, rest)) = instructions.split_first() else { return true };
    let choices = if first.new_value { &[0] } else { first.class().vector_units() };
    choices.iter().any(|units| units & busy == 0 && find_vector_units(rest, units | busy))
}
