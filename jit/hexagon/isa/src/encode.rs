//! Machine words. The caller has made sure that the packet is legal; see [`Packet::check`].

use crate::{Class, Instruction, Kind, MAX_WORDS, Packet};
use smallvec::SmallVec;

/// Bits 15 and 14 of a word say how the packet goes on.
const MORE_FOLLOWS: u32 = 0b01 << 14;
const ENDS_LOOP: u32 = 0b10 << 14;
const LAST: u32 = 0b11 << 14;

/// An extended instruction keeps these bits of its immediate, and the extender holds the rest.
const UNEXTENDED_BITS: u32 = 6;
const EXTENDER_MASK: u32 = 0x0fff_3fff;

/// Spreads the low bits of `value` over the set bits of `mask`.
fn deposit(mut value: u32, mut mask: u32) -> u32 {
    let mut word = 0;
    while mask != 0 {
        let start = mask.trailing_zeros();
        let run = mask & !mask.wrapping_add(1 << start);
        word |= value << start & run;
        value >>= run.count_ones();
        mask ^= run;
    }
    word
}

/// Puts a value into an extender and its instruction, which were encoded with [`Instruction::placeholder`].
pub fn with_extended_value([extender, word]: [u32; 2], value: u32) -> [u32; 2] {
    let high = deposit(value >> UNEXTENDED_BITS, EXTENDER_MASK);
    let low = deposit(value & ((1 << UNEXTENDED_BITS) - 1), extender & EXTENDER_MASK);
    [extender & !EXTENDER_MASK | high, word | low]
}

impl Instruction {
    /// Stands in for an extended operand that is not known yet. It makes the extender a mask of the operand's field.
    pub fn placeholder(&self, operand: usize) -> i32 {
        let mask = self.form().operands()[operand].mask;
        ((mask >> 16 << 14 | mask & 0x3fff) << UNEXTENDED_BITS) as i32
    }

    /// A return on an old predicate is the one conditional branch that has no hint.
    pub(crate) fn has_hint(&self) -> bool {
        self.class() != Class::Return || self.new_predicate
    }

    /// The extender, if any, and the word. `earlier` holds the instructions before this one in its packet.
    fn encode(&self, earlier: &[Instruction]) -> (Option<u32>, u32) {
        let form = self.form();
        let extended = self.needs_extender();
        let (mut extender, mut word) = (None, form.fixed_bits);
        for (field, value) in self.fields() {
            let bits = match field.kind {
                Kind::Immediate(immediate) if extended && immediate.extendable => {
                    extender = Some(deposit(value as u32 >> UNEXTENDED_BITS, EXTENDER_MASK));
                    value & ((1 << UNEXTENDED_BITS) - 1)
                }
                Kind::Immediate(immediate) => value >> immediate.shift,
                Kind::Pair | Kind::ControlPair | Kind::VectorPair => value >> 1,
                Kind::CompactRegister => value & 7 | value >> 4 << 3,
                Kind::NewRegister | Kind::NewVector => self.distance_to_producer(earlier, field.kind),
                _ => value,
            };
            word |= deposit(bits as u32, field.mask);
        }
        if let Some(condition) = self.condition {
            word |= deposit(condition.predicate.into(), form.predicate_mask)
                | deposit(condition.negated.into(), form.negated_mask)
                | deposit(self.new_predicate.into(), form.new_mask)
                | deposit((self.likely || !self.has_hint()).into(), form.hint_mask);
        }
        (extender, word)
    }

    fn distance_to_producer(&self, earlier: &[Instruction], kind: Kind) -> i32 {
        let mut counted = earlier.iter().rev().filter(|it| kind == Kind::NewRegister || it.class().is_vector());
        1 + counted.position(|it| it.feeds(self)).expect("a new value has a producer") as i32
    }
}

impl Packet {
    pub fn encode(&self) -> SmallVec<[u32; MAX_WORDS]> {
        let mut words = SmallVec::<[u32; MAX_WORDS]>::new();
        let whole = self.instructions.len() - 2 * usize::from(self.has_duplex);
        for (index, instruction) in self.instructions[..whole].iter().enumerate() {
            let (extender, word) = instruction.encode(&self.instructions[..index]);
            words.extend(extender);
            words.push(word);
        }
        let last = self.words() - 1;
        for (index, word) in words.iter_mut().enumerate() {
            *word |= match self.ends_loop.get(index) {
                _ if index == last => LAST,
                Some(true) => ENDS_LOOP,
                _ => MORE_FOLLOWS,
            };
        }
        words.extend(self.has_duplex.then(|| self.duplex().expect("the last two make a duplex")));
        words
    }
}
