//! From bytes to [`Instruction`]s. Whether a branch lands on the start of an instruction is left to the caller.

use basalt_layout::{Kind, Storage};

use crate::{
    Bci, BinaryOp, Condition, FormatError, Instruction, InvokeKind, Reader, Result, StackOp, Switch, Unordered,
};

// Each table lists its family in the order of the opcodes.
const KINDS: [Kind; 5] = [Kind::Int, Kind::Long, Kind::Float, Kind::Double, Kind::Reference];
const ELEMENTS: [Storage; 8] = {
    use Storage::*;
    [Int, Long, Float, Double, Reference, Byte, Char, Short]
};
const NEW_ARRAY_ELEMENTS: [Storage; 8] = {
    use Storage::*;
    [Boolean, Char, Float, Double, Byte, Short, Int, Long]
};
const STACK_OPS: [StackOp; 9] = {
    use StackOp::*;
    [Pop, Pop2, Dup, DupX1, DupX2, Dup2, Dup2X1, Dup2X2, Swap]
};
const ARITHMETIC: [BinaryOp; 5] = {
    use BinaryOp::*;
    [Add, Subtract, Multiply, Divide, Remainder]
};
const BITWISE: [BinaryOp; 6] = {
    use BinaryOp::*;
    [ShiftLeft, ShiftRight, UnsignedShiftRight, And, Or, Xor]
};
const CONVERSIONS: [[Kind; 3]; 4] = {
    use Kind::*;
    [[Long, Float, Double], [Int, Float, Double], [Int, Long, Double], [Int, Long, Float]]
};
const CONDITIONS: [Condition; 6] = {
    use Condition::*;
    [Equal, NotEqual, Less, GreaterOrEqual, Greater, LessOrEqual]
};

/// The instructions that are one byte long, by opcode. Most are, and a table is far quicker than a chain of ranges.
static WITHOUT_OPERANDS: [Option<Instruction>; 256] = {
    let (mut table, mut opcode) = ([None; 256], 0);
    while opcode < table.len() {
        table[opcode] = without_operands(opcode);
        opcode += 1;
    }
    table
};

const fn without_operands(opcode: usize) -> Option<Instruction<'static>> {
    use Instruction::*;
    Some(match opcode {
        0x00 => Nop,
        0x01 => Null,
        0x02..=0x08 => Int(opcode as i32 - 0x03),
        0x09..=0x0a => Long((opcode - 0x09) as i64),
        0x0b..=0x0d => Float((opcode - 0x0b) as f32),
        0x0e..=0x0f => Double((opcode - 0x0e) as f64),
        0x1a..=0x2d => Load(KINDS[(opcode - 0x1a) / 4], (opcode - 0x1a) as u16 % 4),
        0x2e..=0x35 => ArrayLoad(ELEMENTS[opcode - 0x2e]),
        0x3b..=0x4e => Store(KINDS[(opcode - 0x3b) / 4], (opcode - 0x3b) as u16 % 4),
        0x4f..=0x56 => ArrayStore(ELEMENTS[opcode - 0x4f]),
        0x57..=0x5f => Stack(STACK_OPS[opcode - 0x57]),
        0x60..=0x73 => Binary(ARITHMETIC[(opcode - 0x60) / 4], KINDS[(opcode - 0x60) % 4]),
        0x74..=0x77 => Negate(KINDS[opcode - 0x74]),
        0x78..=0x83 => Binary(BITWISE[(opcode - 0x78) / 2], KINDS[(opcode - 0x78) % 2]),
        0x85..=0x90 => Convert(KINDS[(opcode - 0x85) / 3], CONVERSIONS[(opcode - 0x85) / 3][(opcode - 0x85) % 3]),
        0x91 => Narrow(Storage::Byte),
        0x92 => Narrow(Storage::Char),
        0x93 => Narrow(Storage::Short),
        0x94 => Compare(Kind::Long, Unordered::Less),
        0x95 => Compare(Kind::Float, Unordered::Less),
        0x96 => Compare(Kind::Float, Unordered::Greater),
        0x97 => Compare(Kind::Double, Unordered::Less),
        0x98 => Compare(Kind::Double, Unordered::Greater),
        0xac..=0xb0 => Return(Some(KINDS[opcode - 0xac])),
        0xb1 => Return(None),
        0xbe => ArrayLength,
        0xbf => Throw,
        0xc2 => MonitorEnter,
        0xc3 => MonitorExit,
        _ => return None,
    })
}

#[inline]
pub(crate) fn instruction(code: &[u8], bci: Bci) -> Result<(Instruction<'_>, Bci)> {
    match code.get(bci as usize).map(|&opcode| &WITHOUT_OPERANDS[usize::from(opcode)]) {
        Some(Some(instruction)) => Ok((*instruction, bci + 1)),
        _ => with_operands(code, bci),
    }
}

fn with_operands(code: &[u8], bci: Bci) -> Result<(Instruction<'_>, Bci)> {
    let reader = Reader::new(code.get(bci as usize..).unwrap_or_default());
    let mut decoder = Decoder { reader, bci, code_length: code.len() as Bci };
    match decoder.instruction() {
        Ok(instruction) => Ok((instruction, (code.len() - decoder.reader.rest().len()) as Bci)),
        Err(FormatError::Truncated) => Err(decoder.invalid("Instruction runs past the end of the code")),
        Err(error) => Err(error),
    }
}

struct Decoder<'a> {
    reader: Reader<'a>,
    bci: Bci,
    code_length: Bci,
}

impl<'a> Decoder<'a> {
    fn invalid(&self, why: &'static str) -> FormatError {
        FormatError::Bytecode { bci: self.bci, why }
    }

    fn check_target(&self, target: Bci) -> Result<Bci> {
        if target < self.code_length { Ok(target) } else { Err(self.invalid("Illegal target of jump or branch")) }
    }

    fn target(&mut self) -> Result<Bci> {
        let offset = self.reader.u16()? as i16;
        self.check_target(self.bci.wrapping_add_signed(offset.into()))
    }

    fn wide_target(&mut self) -> Result<Bci> {
        let offset = self.reader.u32()?;
        self.check_target(self.bci.wrapping_add(offset))
    }

    fn byte(&mut self) -> Result<u16> {
        self.reader.u8().map(u16::from)
    }

    #[inline]
    fn instruction(&mut self) -> Result<Instruction<'a>> {
        use Instruction::*;
        let opcode = self.reader.u8()?;
        let from = |first: u8| usize::from(opcode - first);
        Ok(match opcode {
            0x10 => Int((self.reader.u8()? as i8).into()),
            0x11 => Int((self.reader.u16()? as i16).into()),
            0x12 => Constant(self.byte()?),
            0x13 => Constant(self.reader.u16()?),
            0x14 => WideConstant(self.reader.u16()?),
            0x84 => Increment(self.byte()?, (self.reader.u8()? as i8).into()),
            0xa7 => Goto(self.target()?),
            0xa8 => Jsr(self.target()?),
            0xa9 => Ret(self.byte()?),
            0xaa => Switch(self.switch(true)?),
            0xab => Switch(self.switch(false)?),
            0xb2 => GetStatic(self.reader.u16()?),
            0xb3 => PutStatic(self.reader.u16()?),
            0xb4 => GetField(self.reader.u16()?),
            0xb5 => PutField(self.reader.u16()?),
            0xb6 => Invoke(InvokeKind::Virtual, self.reader.u16()?),
            0xb7 => Invoke(InvokeKind::Special, self.reader.u16()?),
            0xb8 => Invoke(InvokeKind::Static, self.reader.u16()?),
            // The two bytes after the index carry nothing that the descriptor does not.
            0xb9 => Invoke(InvokeKind::Interface, (self.reader.u32()? >> 16) as u16),
            0xba => Invoke(InvokeKind::Dynamic, (self.reader.u32()? >> 16) as u16),
            0xbb => New(self.reader.u16()?),
            0xbc => {
                let element = NEW_ARRAY_ELEMENTS.get(usize::from(self.reader.u8()?.wrapping_sub(4)));
                NewArray(*element.ok_or(self.invalid("Illegal primitive array type"))?)
            }
            0xbd => NewReferenceArray(self.reader.u16()?),
            0xc0 => CheckCast(self.reader.u16()?),
            0xc1 => InstanceOf(self.reader.u16()?),
            0xc4 => self.wide()?,
            0xc5 => NewMultiArray(self.reader.u16()?, self.reader.u8()?),
            0xc8 => Goto(self.wide_target()?),
            0xc9 => Jsr(self.wide_target()?),
            // Ranges are tested one by one, so they come last.
            0x15..=0x19 => Load(KINDS[from(0x15)], self.byte()?),
            0x36..=0x3a => Store(KINDS[from(0x36)], self.byte()?),
            0x99..=0x9e => If(CONDITIONS[from(0x99)], self.target()?),
            0x9f..=0xa4 => IfCompare(CONDITIONS[from(0x9f)], Kind::Int, self.target()?),
            0xa5..=0xa6 => IfCompare(CONDITIONS[from(0xa5)], Kind::Reference, self.target()?),
            0xc6..=0xc7 => IfNull(CONDITIONS[from(0xc6)], self.target()?),
            _ => return Err(self.invalid("Bad instruction")),
        })
    }

    fn wide(&mut self) -> Result<Instruction<'a>> {
        let (opcode, slot) = (usize::from(self.reader.u8()?), self.reader.u16()?);
        Ok(match opcode {
            0x15..=0x19 => Instruction::Load(KINDS[opcode - 0x15], slot),
            0x36..=0x3a => Instruction::Store(KINDS[opcode - 0x36], slot),
            0x84 => Instruction::Increment(slot, self.reader.u16()? as i16),
            0xa9 => Instruction::Ret(slot),
            _ => return Err(self.invalid("Bad wide instruction")),
        })
    }

    fn switch(&mut self, is_table: bool) -> Result<Switch<'a>> {
        self.reader.bytes(3 - self.bci as usize % 4)?;
        let default = self.wide_target()?;
        let (low, word_count) = if is_table {
            let (low, high) = (self.reader.u32()? as i32, self.reader.u32()? as i32);
            if low > high {
                return Err(self.invalid("low must be less than or equal to high in tableswitch"));
            }
            (Some(low), high.abs_diff(low).saturating_add(1))
        } else {
            (None, self.reader.u32()?.saturating_mul(2))
        };
        let (words, _) = self.reader.bytes(word_count.saturating_mul(4) as usize)?.as_chunks();
        let switch = Switch { default, low, bci: self.bci, words };
        switch.cases().try_for_each(|(_, target)| self.check_target(target).map(drop))?;
        Ok(switch)
    }
}
