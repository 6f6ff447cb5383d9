//! Removes `jsr` and `ret` from verified code by giving each call its own copy of the subroutine.
//!
//! Inside a subroutine the kind of a local can depend on the caller, so no one reference map describes it. In the
//! copies every offset has one map, and neither the interpreter nor the compiler needs to know of subroutines.
//! A `jsr` becomes `aconst_null` and a jump, so that the stack keeps its shape; a `ret` becomes a jump.

use std::collections::{BTreeMap, BTreeSet};

use basalt_layout::Kind;

use crate::attribute::LINE_NUMBER_TABLE;
use crate::{Bci, Code, ConstantPool, FormatError, Instruction, Result};

const ACONST_NULL: u8 = 0x01;
const IFEQ: u8 = 0x99;
const IFNULL: u8 = 0xc6;
const LOOKUPSWITCH: u8 = 0xab;
const GOTO_W: u8 = 0xc8;
const MAX_CODE_LENGTH: usize = 0xFFFF;
const TOO_LARGE: FormatError = FormatError::Bytecode { bci: 0, why: "Method is too large with subroutines inlined" };

/// The contents of an equivalent `Code` attribute without subroutines, or `None` if `code` has none.
/// Of the attributes only line numbers are kept.
pub fn inline(code: &Code, pool: &ConstantPool) -> Result<Option<Vec<u8>>> {
    let mut instructions = code.instructions();
    if instructions.find(|found| matches!(found, Ok((_, Instruction::Jsr(_))) | Err(_))).transpose()?.is_none() {
        return Ok(None);
    }
    let copies = vec![Instance::new(code, 0, None)?];
    let mut writer = Writer { code, copies, bytes: Vec::new(), positions: BTreeMap::new(), jumps: Vec::new() };
    let mut index = 0;
    while index < writer.copies.len() {
        writer.write_copy(index)?;
        index += 1;
    }
    writer.finish(pool).map(Some)
}

/// The method's body, or a subroutine as called from one `jsr` in one copy.
struct Instance {
    entry: Bci,
    /// The calling copy, and where it continues.
    caller: Option<(usize, Bci)>,
    /// What can be reached from `entry` without entering a subroutine, less what a caller owns.
    owned: BTreeSet<Bci>,
}

impl Instance {
    fn new(code: &Code, entry: Bci, caller: Option<(&[Instance], usize, Bci)>) -> Result<Self> {
        let owned_by_caller = |bci| caller.is_some_and(|(copies, index, _)| owner(copies, index, bci).is_some());
        let (mut owned, mut pending) = (BTreeSet::new(), vec![entry]);
        while let Some(bci) = pending.pop() {
            if (bci != entry && owned_by_caller(bci)) || !owned.insert(bci) {
                continue;
            }
            match code.decode(bci)? {
                // The call may be the last instruction if the subroutine never returns.
                (Instruction::Jsr(_), next) => pending.extend(((next as usize) < code.bytes.len()).then_some(next)),
                (instruction, next) => {
                    instruction.for_each_target(|target| pending.push(target));
                    pending.extend(instruction.falls_through().then_some(next));
                }
            }
            pending.extend(code.handlers().filter(|handler| handler.covers(bci)).map(|handler| handler.target));
        }
        Ok(Instance { entry, caller: caller.map(|(_, index, next)| (index, next)), owned })
    }
}

/// A copy and its callers, innermost first.
fn call_chain(copies: &[Instance], index: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(index), |&index| copies[index].caller.map(|(caller, _)| caller))
}

/// The copy in which a jump from copy `index` to `bci` lands: a jump may leave a subroutine.
fn owner(copies: &[Instance], index: usize, bci: Bci) -> Option<usize> {
    call_chain(copies, index).find(|&index| copies[index].owned.contains(&bci))
}

/// An instruction of the original code in one copy.
type Label = (usize, Bci);

struct Writer<'a> {
    code: &'a Code<'a>,
    copies: Vec<Instance>,
    bytes: Vec<u8>,
    /// Where each instruction went. Labels sort in the order of writing.
    positions: BTreeMap<Label, usize>,
    /// The position of a four-byte offset, the position that it is relative to, and its target.
    jumps: Vec<(usize, usize, Label)>,
}

impl Writer<'_> {
    fn write_copy(&mut self, index: usize) -> Result<()> {
        for bci in self.copies[index].owned.clone() {
            let start = self.bytes.len();
            self.positions.insert((index, bci), start);
            let (instruction, next) = self.code.decode(bci)?;
            match instruction {
                Instruction::Jsr(target) => self.call(index, target, next)?,
                Instruction::Ret(slot) => {
                    let label = self.return_label(index, slot).ok_or(FormatError::Bytecode { bci, why: "Bad ret" })?;
                    self.goto(label);
                }
                Instruction::Goto(target) => self.goto((index, target)),
                Instruction::If(_, target) | Instruction::IfCompare(_, _, target) | Instruction::IfNull(_, target) => {
                    // The opposite test skips a wide jump, which reaches any distance.
                    let opcode = self.code.bytes[bci as usize];
                    let first = if opcode >= IFNULL { IFNULL } else { IFEQ };
                    self.bytes.extend([first + ((opcode - first) ^ 1), 0, 8]);
                    self.goto((index, target));
                }
                Instruction::Switch(switch) => {
                    self.bytes.push(LOOKUPSWITCH);
                    self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
                    self.offset(start, (index, switch.default));
                    self.bytes.extend((switch.cases().len() as u32).to_be_bytes());
                    for (key, target) in switch.cases() {
                        self.bytes.extend(key.to_be_bytes());
                        self.offset(start, (index, target));
                    }
                }
                _ => self.bytes.extend(&self.code.bytes[bci as usize..next as usize]),
            }
            if instruction.falls_through() && !self.copies[index].owned.contains(&next) {
                self.goto((index, next));
            }
            if self.bytes.len() > MAX_CODE_LENGTH {
                return Err(TOO_LARGE);
            }
        }
        Ok(())
    }

    fn call(&mut self, index: usize, entry: Bci, next: Bci) -> Result<()> {
        if call_chain(&self.copies, index).any(|active| active != 0 && self.copies[active].entry == entry) {
            return Err(FormatError::Bytecode { bci: entry, why: "Recursive call to jsr entry" });
        }
        let copy = Instance::new(self.code, entry, Some((&self.copies, index, next)))?;
        self.bytes.push(ACONST_NULL);
        self.goto((self.copies.len(), entry));
        self.copies.push(copy);
        Ok(())
    }

    /// Where `ret slot` goes. It may return from several subroutines at once, to the caller of the one that put its
    /// return address in `slot`.
    fn return_label(&self, index: usize, slot: u16) -> Option<Label> {
        let store = Instruction::Store(Kind::Reference, slot);
        let stores_address = |copy: &&Instance| self.code.decode(copy.entry).is_ok_and(|(first, _)| first == store);
        let subroutines = call_chain(&self.copies, index).filter(|&active| active != 0);
        subroutines.map(|active| &self.copies[active]).find(stores_address).unwrap_or(&self.copies[index]).caller
    }

    fn goto(&mut self, target: Label) {
        self.bytes.push(GOTO_W);
        self.offset(self.bytes.len() - 1, target);
    }

    fn offset(&mut self, from: usize, target: Label) {
        self.jumps.push((self.bytes.len(), from, target));
        self.bytes.extend([0; 4]);
    }

    fn position(&self, (index, bci): Label) -> Result<usize> {
        let position = owner(&self.copies, index, bci).and_then(|index| self.positions.get(&(index, bci)));
        position.copied().ok_or(FormatError::Bytecode { bci, why: "Falling off the end of the code" })
    }

    /// The new exception table. Each original row yields a row per copy, which keeps the order of search.
    fn handler_rows(&self) -> Result<Vec<[usize; 4]>> {
        let mut rows = Vec::new();
        for handler in self.code.handlers().filter(|handler| handler.start < handler.end) {
            for index in 0..self.copies.len() {
                let Some((_, &start)) = self.positions.range((index, handler.start)..(index, handler.end)).next()
                else {
                    continue;
                };
                let end = self.positions.range((index, handler.end)..).next().map_or(self.bytes.len(), |(_, &end)| end);
                rows.push([start, end, self.position((index, handler.target))?, handler.catch_type.into()]);
            }
        }
        Ok(rows)
    }

    fn line_rows(&self, pool: &ConstantPool) -> Vec<[usize; 2]> {
        let lines: BTreeMap<_, _> = self.code.line_numbers(pool).map(|row| (row.start, row.line)).collect();
        let row =
            |(&(_, bci), &position): (&Label, &usize)| Some([position, (*lines.range(..=bci).next_back()?.1).into()]);
        let mut rows: Vec<_> = self.positions.iter().filter_map(row).collect();
        rows.dedup_by_key(|[_, line]| *line);
        rows
    }

    fn finish(mut self, pool: &ConstantPool) -> Result<Vec<u8>> {
        for (at, from, target) in std::mem::take(&mut self.jumps) {
            let offset = self.position(target)? as i32 - from as i32;
            self.bytes[at..at + 4].copy_from_slice(&offset.to_be_bytes());
        }
        let mut output = Vec::new();
        put(&mut output, &[self.code.max_stack.into(), self.code.max_locals.into(), 0, self.bytes.len()])?;
        output.extend(&self.bytes);
        let handlers = self.handler_rows()?;
        put(&mut output, &[handlers.len()])?;
        put(&mut output, handlers.as_flattened())?;
        match self.code.attributes.find(pool, LINE_NUMBER_TABLE) {
            Some(table) => {
                let lines = self.line_rows(pool);
                let length = 2 + 4 * lines.len();
                put(&mut output, &[1, table.name.into(), length >> 16, length & 0xFFFF, lines.len()])?;
                put(&mut output, lines.as_flattened())?;
            }
            None => put(&mut output, &[0])?,
        }
        Ok(output)
    }
}

/// Appends 16-bit values.
fn put(output: &mut Vec<u8>, values: &[usize]) -> Result<()> {
    for &value in values {
        output.extend(u16::try_from(value).map_err(|_| TOO_LARGE)?.to_be_bytes());
    }
    Ok(())
}
