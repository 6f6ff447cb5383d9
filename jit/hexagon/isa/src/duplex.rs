//! Duplexes: two common instructions in one word, which ends its packet and takes slots 1 and 0.

use crate::{Instruction, Opcode::*};

const SP: i32 = 29;
const LR: i32 = 31;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Group {
    Alu,
    Load1,
    Load2,
    Store1,
    Store2,
}

/// Thirteen bits of a duplex.
#[derive(Clone, Copy)]
struct Half {
    group: Group,
    opcode: i32,
    operands: i32,
}

fn register(number: i32) -> Option<i32> {
    (number & !0b10111 == 0).then_some(number & 7 | number >> 4 << 3)
}

fn pair(number: i32) -> Option<i32> {
    Some(register(number)? >> 1)
}

fn unsigned(value: i32, bits: u32, shift: u32) -> Option<i32> {
    (value & !(((1 << bits) - 1) << shift) == 0).then_some(value >> shift)
}

fn signed(value: i32, bits: u32, shift: u32) -> Option<i32> {
    let sign = 1 << (bits - 1);
    Some(unsigned(value.wrapping_add(sign << shift), bits, shift)? ^ sign)
}

impl Half {
    fn of(instruction: &Instruction) -> Option<Half> {
        use Group::*;
        if instruction.condition.is_some() || instruction.new_value || instruction.extended {
            return None;
        }
        let [a, b, c, _] = instruction.operands;
        let unary = || Some(register(b)? << 4 | register(a)?);
        let load = |bits, shift| Some(unsigned(c, bits, shift)? << 8 | unary()?);
        let store = |bits, shift| Some(unsigned(b, bits, shift)? << 8 | register(a)? << 4 | register(c)?);
        let store_bit = |shift| Some(unsigned(c, 1, 0)? << 8 | register(a)? << 4 | unsigned(b, 4, shift)?);
        let (group, opcode, operands) = match instruction.opcode {
            AddImm if b == SP => (Alu, 0x0c00, unsigned(c, 6, 2)? << 4 | register(a)?),
            AddImm if c == 1 => (Alu, 0x1100, unary()?),
            AddImm if c == -1 => (Alu, 0x1300, unary()?),
            AddImm if a == b => (Alu, 0x0000, signed(c, 7, 0)? << 4 | register(a)?),
            Add if a == b => (Alu, 0x1800, register(c)? << 4 | register(a)?),
            MoveImm if b == -1 => (Alu, 0x1a00, register(a)?),
            MoveImm => (Alu, 0x0800, unsigned(b, 6, 0)? << 4 | register(a)?),
            Move => (Alu, 0x1000, unary()?),
            AndImm if c == 1 => (Alu, 0x1200, unary()?),
            AndImm if c == 255 => (Alu, 0x1700, unary()?),
            SignExtendHalf => (Alu, 0x1400, unary()?),
            SignExtendByte => (Alu, 0x1500, unary()?),
            ZeroExtendHalf => (Alu, 0x1600, unary()?),
            CmpEqImm if a == 0 => (Alu, 0x1900, register(b)? << 4 | unsigned(c, 2, 0)?),
            LoadWord if b == SP => (Load2, 0x1c00, unsigned(c, 5, 2)? << 4 | register(a)?),
            LoadWord => (Load1, 0x0000, load(4, 2)?),
            LoadUnsignedByte => (Load1, 0x1000, load(4, 0)?),
            LoadHalf => (Load2, 0x0000, load(3, 1)?),
            LoadUnsignedHalf => (Load2, 0x0800, load(3, 1)?),
            LoadByte => (Load2, 0x1000, load(3, 0)?),
            LoadPair if b == SP => (Load2, 0x1e00, unsigned(c, 5, 3)? << 3 | pair(a)?),
            DeallocFrame => (Load2, 0x1f00, 0),
            DeallocReturn => (Load2, 0x1f40, 0),
            JumpReg if a == LR => (Load2, 0x1fc0, 0),
            StoreWord if a == SP => (Store2, 0x0800, unsigned(b, 5, 2)? << 4 | register(c)?),
            StoreWord => (Store1, 0x0000, store(4, 2)?),
            StoreByte => (Store1, 0x1000, store(4, 0)?),
            StoreHalf => (Store2, 0x0000, store(3, 1)?),
            StorePair if a == SP => (Store2, 0x0a00, signed(b, 6, 3)? << 3 | pair(c)?),
            StoreWordImm => (Store2, 0x1000 | c << 8, store_bit(2)?),
            StoreByteImm => (Store2, 0x1200 | c << 8, store_bit(0)?),
            AllocFrame => (Store2, 0x1c00, unsigned(a, 5, 3)? << 4),
            _ => return None,
        };
        Some(Half { group, opcode, operands })
    }
}

impl Instruction {
    /// Whether some duplex can hold it.
    pub fn has_short_form(&self) -> bool {
        Half::of(self).is_some()
    }

    /// The word that holds this instruction in slot 1 and `low` in slot 0, if there is one.
    pub fn duplex_with(&self, low: &Instruction) -> Option<u32> {
        use Group::*;
        let needs_slot_0 = self.class().branches() || self.opcode == AllocFrame;
        let (high, low) = (Half::of(self).filter(|_| !needs_slot_0)?, Half::of(low)?);
        let class: u32 = match (high.group, low.group) {
            (first, second) if first == second && high.opcode > low.opcode => return None,
            (Load1, Load1) => 0,
            (Load1, Load2) => 1,
            (Load2, Load2) => 2,
            (Alu, Alu) => 3,
            (Alu, Load1) => 4,
            (Alu, Load2) => 5,
            (Alu, Store1) => 6,
            (Alu, Store2) => 7,
            (Load1, Store1) => 8,
            (Load2, Store1) => 9,
            (Store1, Store1) => 10,
            (Store1, Store2) => 11,
            (Load1, Store2) => 12,
            (Load2, Store2) => 13,
            (Store2, Store2) => 14,
            _ => return None,
        };
        let bits = |half: Half| (half.opcode | half.operands) as u32;
        Some(class >> 1 << 29 | bits(high) << 16 | (class & 1) << 13 | bits(low))
    }
}
