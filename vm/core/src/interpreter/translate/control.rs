//! Blocks, branches and switches.

use basalt_classfile::{Bci, Condition, FormatError, Instruction, Switch, Unordered};
use basalt_layout::Kind;
use smallvec::SmallVec;

use super::super::translation::Entry;
use super::super::word::{Op, Word};
use super::operands::{Operand, Popped};
use super::{Result, Translator, select};

pub(super) struct Block {
    start: Bci,
    /// How many operands it starts with, once some path has reached it.
    depth: Option<u16>,
    first_word: Option<u32>,
}

/// A jump whose target may not have been emitted yet.
pub(super) struct Fixup {
    /// The word that holds the distance, and the word that it is counted from.
    word: usize,
    from: usize,
    block: usize,
    is_short: bool,
}

/// The comparison that a branch makes.
#[derive(Clone, Copy)]
pub(super) struct Test {
    pub kind: Kind,
    pub unordered: Unordered,
    pub left: Popped,
    pub right: Popped,
}

impl Test {
    pub fn of_words(left: Popped, right: Popped) -> Test {
        Test { kind: Kind::Int, unordered: Unordered::Less, left, right }
    }

    pub fn with_zero(left: Popped) -> Test {
        Test::of_words(left, Popped { operand: Operand::Constant(0), home: left.home + 1 })
    }
}

impl Translator<'_> {
    pub(super) fn find_blocks(&mut self, one_per_bytecode: bool) {
        let mut starts = SmallVec::<[Bci; 32]>::from_slice(&[0]);
        starts.extend(self.code.handlers().map(|handler| handler.target));
        for (bci, instruction) in self.instructions {
            instruction.for_each_target(|target| starts.push(target));
            self.holds_locks |= matches!(instruction, Instruction::MonitorEnter);
            if one_per_bytecode {
                starts.push(*bci);
            }
        }
        starts.sort_unstable();
        starts.dedup();
        self.blocks = starts.into_iter().map(|start| Block { start, depth: None, first_word: None }).collect();
        self.reach(0, 0);
        for handler in self.code.handlers() {
            self.reach(handler.target, 1);
        }
    }

    fn reach(&mut self, target: Bci, depth: u16) -> usize {
        let block = self.blocks.partition_point(|block| block.start < target);
        self.blocks[block].depth = Some(depth);
        block
    }

    pub(super) fn emit_blocks(&mut self) -> Result<()> {
        if self.is_synchronized {
            self.out.emit(Word::new(Op::LockMethod, 0, 0, 0));
        }
        let mut seen_fixups = 0;
        for block in 0..self.blocks.len() {
            self.emit_from(block)?;
            // A block that was passed over is emitted as soon as a jump goes back to it.
            while let Some(fixup) = self.fixups.get(seen_fixups) {
                seen_fixups += 1;
                if fixup.block < block {
                    self.emit_from(fixup.block)?;
                }
            }
        }
        Ok(())
    }

    /// Emits a block that is waiting, and those that it falls into.
    fn emit_from(&mut self, mut block: usize) -> Result<()> {
        while let Block { start, depth: Some(depth), first_word: None } = self.blocks[block] {
            self.blocks[block].first_word = Some(self.out.words.len() as u32);
            let end = self.blocks.get(block + 1).map_or(self.code.bytes.len() as Bci, |next| next.start);
            self.out.reset(depth);
            let position = |wanted| self.instructions.partition_point(|&(bci, _)| bci < wanted);
            self.rest = &self.instructions[position(start)..position(end)];
            while let Some((bci, instruction)) = self.rest.split_off_first() {
                self.out.bci = *bci;
                self.instruction(instruction)?;
                if !instruction.falls_through() {
                    return Ok(());
                }
            }
            block += 1;
            let falls_off = FormatError::Bytecode { bci: self.out.bci, why: "Control falls off the end of the code" };
            let is_emitted = self.blocks.get(block).ok_or(falls_off)?.first_word.is_some();
            self.out.materialize_all();
            self.blocks[block].depth = Some(self.out.depth());
            if is_emitted {
                self.jump(end);
            }
        }
        Ok(())
    }

    /// Fills in the distances. Fails if one is too long for its field.
    pub(super) fn resolve_jumps(&mut self) -> bool {
        for fixup in &self.fixups {
            let target = self.blocks[fixup.block].first_word.expect("every block that is reached is emitted");
            let distance = target as i32 - fixup.from as i32;
            let word = &mut self.out.words[fixup.word];
            *word = match (fixup.is_short, i16::try_from(distance)) {
                (false, _) => word.with_immediate(distance as u32),
                (true, Ok(distance)) => word.with_c(distance),
                (true, Err(_)) => return false,
            };
        }
        true
    }

    pub(super) fn entries(&self) -> Box<[Entry]> {
        self.blocks.iter().filter_map(|block| Some(Entry { bci: block.start, word: block.first_word? })).collect()
    }

    fn refer(&mut self, word: usize, from: usize, target: Bci, is_short: bool) {
        let block = self.reach(target, self.out.depth());
        self.fixups.push(Fixup { word, from, block, is_short });
    }

    fn goes_back(&self, target: Bci) -> bool {
        target <= self.out.bci
    }

    /// A back edge is attributed to its target, where the frame may move to other code.
    fn jump(&mut self, target: Bci) {
        let word = self.out.words.len();
        if self.goes_back(target) {
            let bci = std::mem::replace(&mut self.out.bci, target);
            self.out.emit(Word::new(Op::Loop, 0, 0, 0));
            self.out.bci = bci;
        } else {
            self.out.emit(Word::new(Op::Jump, 0, 0, 0));
        }
        self.refer(word, word, target, false);
    }

    pub(super) fn goto(&mut self, target: Bci) {
        self.out.materialize_all();
        self.jump(target);
    }

    /// Fuses an increment with a jump back that follows it, and if it can with the test at the top of the loop.
    pub(super) fn increment(&mut self, local: u16, step: i16) {
        let plain = Word::new(Op::IntAddSmall, local, local, 0).with_c(step);
        let header = match *self.rest {
            [(_, Instruction::Goto(target)), ..] if self.goes_back(target) && self.out.depth() == 0 => {
                let block = self.reach(target, 0);
                self.blocks[block].first_word.filter(|&first| (first as usize) < self.out.words.len())
            }
            _ => None,
        };
        let distance = header.and_then(|header| i16::try_from(i64::from(header) - self.out.words.len() as i64).ok());
        let Some((header, distance)) = header.zip(distance) else { return self.out.emit(plain) };
        let (test, counter) = (self.out.words[header as usize], usize::from(local));
        self.out.emit(if step == 1 && test.is(Op::IfLessOrEqual) && test.b() == counter && test.a() != counter {
            Word::new(Op::StepIfLess, local, test.a() as u16, 0).with_c(distance + 1)
        } else if step == 1 && test.is(Op::IfGreaterOrEqualSmall) && test.a() == counter {
            Word::new(Op::StepIfLessSmall, local, 0, 0).with_b(test.signed_b() as i16).with_c(distance + 1)
        } else {
            Word::new(Op::Step, local, 0, 0).with_b(step).with_c(distance)
        });
    }

    fn count(&mut self, counter: usize) {
        if let Some(profile) = self.profile {
            self.out.emit(Word::wide(Op::Count, 0, profile.address(self.out.bci, counter)));
        }
    }

    fn emit_test(&mut self, test: Test, condition: Condition) -> usize {
        let left = self.out.slot_of(test.left);
        let word = match test.right.small() {
            Some(number) if test.kind == Kind::Int => {
                Word::new(select::branch_small(condition), left, 0, 0).with_b(number)
            }
            _ => match (select::branch(condition, test.kind, test.unordered), self.out.slot_of(test.right)) {
                ((op, false), right) => Word::new(op, left, right, 0),
                ((op, true), right) => Word::new(op, right, left, 0),
            },
        };
        self.out.emit(word);
        self.out.words.len() - 1
    }

    pub(super) fn branch(&mut self, test: Test, condition: Condition, target: Bci) {
        self.out.materialize_all();
        if self.profile.is_none() && !self.far_branches && !self.goes_back(target) {
            let word = self.emit_test(test, condition);
            return self.refer(word, word, target, true);
        }
        let skip = self.emit_test(test, select::negated(condition));
        self.count(0);
        self.jump(target);
        self.out.words[skip] = self.out.words[skip].with_c((self.out.words.len() - skip) as i16);
        self.count(1);
    }

    pub(super) fn switch(&mut self, switch: Switch) {
        let key = self.out.pop_slot(Kind::Int);
        self.out.materialize_all();
        let from = self.out.words.len();
        let op = if switch.low.is_some() { Op::TableSwitch } else { Op::LookupSwitch };
        self.out.emit(Word::wide(op, key, switch.cases().len() as u32));
        let rows = || [(switch.low.unwrap_or(0), switch.default)].into_iter().chain(switch.cases());
        rows().for_each(|(key, _)| self.out.emit(Word::case(key)));
        for (row, (_, target)) in rows().enumerate() {
            let word = from + 1 + row;
            if self.profile.is_none() && !self.goes_back(target) {
                self.refer(word, from, target, false);
            } else {
                self.out.words[word] = self.out.words[word].with_immediate((self.out.words.len() - from) as u32);
                self.count(row);
                self.jump(target);
            }
        }
    }
}
