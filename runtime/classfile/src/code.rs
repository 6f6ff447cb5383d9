//! The `Code` attribute (JVMS 4.7.3). Its bytes are decoded on demand and are not yet known to be valid bytecode.

use crate::attribute::{self, Attributes};
use crate::{Bci, ConstantPool, FormatError, Instruction, Reader, Result, Row, Table, decode};

#[derive(Clone, Copy, Debug)]
pub struct Code<'a> {
    pub max_stack: u16,
    pub max_locals: u16,
    pub bytes: &'a [u8],
    /// The exception table, with its count.
    handlers: Reader<'a>,
    pub attributes: Attributes<'a>,
}

impl<'a> Code<'a> {
    /// Parses the contents of a `Code` attribute.
    pub fn parse(data: &'a [u8]) -> Result<Self> {
        let mut reader = Reader::new(data);
        let (max_stack, max_locals, length) = (reader.u16()?, reader.u16()?, reader.u32()?);
        if !(1..=0xFFFF).contains(&length) {
            return Err(FormatError::CodeLength(length));
        }
        let bytes = reader.bytes(length as usize)?;
        let handlers = reader;
        reader.table::<Handler>()?;
        let attributes = Attributes::parse(&mut reader)?;
        reader.finish_attribute()?;
        Ok(Code { max_stack, max_locals, bytes, handlers, attributes })
    }

    /// Code without handlers or attributes.
    pub fn new(max_stack: u16, max_locals: u16, bytes: &'a [u8]) -> Self {
        Code { max_stack, max_locals, bytes, handlers: Reader::default(), attributes: Attributes::default() }
    }

    /// Cuts a very large `max_locals` or `max_stack` down to what the instructions and the arguments can need.
    pub fn without_excess_slots(self, argument_slots: u16) -> Self {
        const PLAUSIBLE_SLOTS: u16 = 1024;
        if self.max_locals.max(self.max_stack) <= PLAUSIBLE_SLOTS {
            return self;
        }
        let named = self.instructions().flatten().filter_map(|(_, instruction)| match instruction {
            Instruction::Load(_, slot)
            | Instruction::Store(_, slot)
            | Instruction::Increment(slot, _)
            | Instruction::Ret(slot) => Some(slot.saturating_add(2)),
            _ => None,
        });
        // No instruction adds more than two slots, and a handler starts with one.
        let deepest = u16::try_from(2 * self.bytes.len() + 1).unwrap_or(u16::MAX);
        Code {
            max_locals: self.max_locals.min(named.fold(argument_slots, u16::max)),
            max_stack: self.max_stack.min(deepest),
            ..self
        }
    }

    /// The exception table, in the order in which it is searched.
    pub fn handlers(&self) -> Table<'a, Handler> {
        { self.handlers }.table().unwrap_or_default()
    }

    /// The instruction at `bci`, and the offset after it. Branch targets are absolute and inside the code.
    #[inline]
    pub fn decode(&self, bci: Bci) -> Result<(Instruction<'a>, Bci)> {
        decode::instruction(self.bytes, bci)
    }

    /// Every instruction in order with its offset, ending after the first error.
    pub fn instructions(&self) -> impl Iterator<Item = Result<(Bci, Instruction<'a>)>> + use<'a> {
        let (bytes, mut next) = (self.bytes, 0);
        std::iter::from_fn(move || {
            let bci = std::mem::replace(&mut next, Bci::MAX);
            ((bci as usize) < bytes.len()).then(|| {
                let instruction;
                (instruction, next) = decode::instruction(bytes, bci)?;
                Ok((bci, instruction))
            })
        })
    }

    pub fn line_numbers(&self, pool: &ConstantPool) -> impl Iterator<Item = LineNumber> {
        self.rows(pool, attribute::LINE_NUMBER_TABLE)
    }

    pub fn local_variables(&self, pool: &ConstantPool) -> impl Iterator<Item = LocalVariable> {
        self.rows(pool, attribute::LOCAL_VARIABLE_TABLE)
    }

    /// Debugging tables may be split over several attributes, in any order.
    fn rows<R: Row>(&self, pool: &ConstantPool, name: &[u8]) -> impl Iterator<Item = R> {
        self.attributes.named(pool, name).flat_map(|table| table.table().unwrap_or_default())
    }

    /// The source line of the instruction at `bci`.
    pub fn line_at(&self, pool: &ConstantPool, bci: Bci) -> Option<u16> {
        let exact = self.line_numbers(pool).find(|row| row.start == bci);
        let nearest = || self.line_numbers(pool).filter(|row| row.start < bci).max_by_key(|row| row.start);
        exact.or_else(nearest).map(|row| row.line)
    }
}

/// A row of the exception table. It covers `start..end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handler {
    pub start: Bci,
    pub end: Bci,
    pub target: Bci,
    /// The index of a `Class` entry, or zero to catch everything.
    pub catch_type: u16,
}

impl Handler {
    pub fn covers(&self, bci: Bci) -> bool {
        (self.start..self.end).contains(&bci)
    }
}

impl Row for Handler {
    const BYTES: usize = 8;

    fn from_columns(column: impl Fn(usize) -> u16) -> Self {
        Handler { start: column(0).into(), end: column(1).into(), target: column(2).into(), catch_type: column(3) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineNumber {
    pub start: Bci,
    pub line: u16,
}

impl Row for LineNumber {
    const BYTES: usize = 4;

    fn from_columns(column: impl Fn(usize) -> u16) -> Self {
        LineNumber { start: column(0).into(), line: column(1) }
    }
}

/// A row of `LocalVariableTable` or `LocalVariableTypeTable`. The variable has a value in `start..end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LocalVariable {
    pub start: Bci,
    pub end: Bci,
    pub name: u16,
    pub descriptor: u16,
    pub slot: u16,
}

impl Row for LocalVariable {
    const BYTES: usize = 10;

    fn from_columns(column: impl Fn(usize) -> u16) -> Self {
        let start = Bci::from(column(0));
        let end = start + Bci::from(column(1));
        LocalVariable { start, end, name: column(2), descriptor: column(3), slot: column(4) }
    }
}
