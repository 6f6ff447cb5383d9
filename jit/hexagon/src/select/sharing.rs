//! Values that the graph does not place: constants, and what selection itself derives from a value.
//!
//! Each is computed ahead of the loops around its use, or else once in a stretch of code without calls or merges.
//! Under pressure the allocator recomputes a constant instead of keeping it.

use super::Selector;
use crate::abi::THREAD;
use basalt_graph::{Block, Cfg, Graph, LoopId, Op, Table, Type, Value};
use basalt_isa::Opcode;
use basalt_lir::{Access, Alias, Content, Operand};
use rustc_hash::FxHashMap;

/// Jump tables and the root slots of objects: what compiled code never writes.
pub const ROOTS: Alias = Alias(Alias::FIRST_FREE);
/// The first alias class that a place of the graph can have.
pub const FIRST_PLACE_ALIAS: u32 = Alias::FIRST_FREE + 1;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key {
    Word(i32),
    Pair(i64),
    /// An object, or null.
    Reference(Value),
    /// A pointer plus a number of bytes.
    Offset(Value, i32),
    /// A pointer plus a scaled index.
    Scaled(Value, Value, u8),
    Reciprocal(Value),
    /// The address of a jump table.
    Table(u16),
}

#[derive(Clone, Copy)]
struct Entry {
    operand: Operand,
    block: Block,
    /// `None` if it is ahead of a loop.
    epoch: Option<u32>,
}

#[derive(Clone, Copy, Default)]
struct LoopFacts {
    /// How often it calls a method.
    call_frequency: f32,
    can_collect: bool,
}

pub struct Sharing {
    entries: FxHashMap<Key, Entry>,
    loops: Table<LoopId, LoopFacts>,
    epoch_count: u32,
}

impl Sharing {
    pub fn new(graph: &Graph, cfg: &Cfg, frequencies: &Table<Block, f32>) -> Sharing {
        let mut loops = Table::filled(cfg.loops.len(), LoopFacts::default());
        for &block in cfg.order.iter().filter(|&&block| cfg.loop_of(block).is_some()) {
            let calls = graph[block].values().filter(|&value| matches!(graph[value].op, Op::Call(_))).count();
            let can_collect = graph[block].values().any(|value| graph[value].op.can_collect());
            for id in std::iter::successors(cfg.loop_of(block), |&id| cfg.loops[id].parent) {
                loops[id].call_frequency += calls as f32 * frequencies[block];
                loops[id].can_collect |= can_collect;
            }
        }
        Sharing { entries: FxHashMap::default(), loops, epoch_count: 0 }
    }
}

impl Selector<'_> {
    pub fn begin_epoch(&mut self) {
        self.sharing.epoch_count += 1;
        self.epoch = self.sharing.epoch_count;
        self.predicates.clear();
    }

    /// The outermost loop around this block that is worth computing something ahead of, given what that depends on.
    fn hoisting_loop(&self, dependencies: &[Value]) -> Option<LoopId> {
        let frequency = self.frequency();
        let is_outside = |id, value: Value| self.values[value].block.is_none_or(|it| !self.cfg.loop_contains(id, it));
        std::iter::successors(self.cfg.loop_of(self.block), |&id| self.cfg.loops[id].parent)
            .take_while(|&id| {
                self.sharing.loops[id].call_frequency < 0.25 * frequency
                    && dependencies.iter().all(|&value| is_outside(id, value))
            })
            .filter(|&id| self.frequencies[self.cfg.immediate_dominator(self.cfg.loops[id].header)] < 0.7 * frequency)
            .last()
    }

    pub fn is_in_hoisting_loop(&self) -> bool {
        self.hoisting_loop(&[]).is_some()
    }

    pub fn is_invariant(&self, value: Value) -> bool {
        self.hoisting_loop(&[value]).is_some()
    }

    /// Gives the value that `compute` makes from `dependencies` and from constants.
    pub fn shared(&mut self, key: Key, dependencies: &[Value], compute: &dyn Fn(&mut Self) -> Operand) -> Operand {
        let around = self.hoisting_loop(dependencies);
        let home = around.map_or(self.block, |id| self.cfg.immediate_dominator(self.cfg.loops[id].header));
        if let Some(entry) = self.sharing.entries.get(&key) {
            let is_usable = match entry.epoch {
                None => around.is_some() && entry.block == home,
                Some(epoch) => epoch == self.epoch && self.cfg.dominates(entry.block, self.block),
            };
            if is_usable {
                return entry.operand;
            }
        }
        let operand = if around.is_some() { self.at_end_of(home, compute) } else { compute(self) };
        let epoch = around.is_none().then_some(self.epoch);
        self.sharing.entries.insert(key, Entry { operand, block: home, epoch });
        operand
    }

    /// Like [`shared`](Self::shared), for a pointer into `base`.
    pub fn shared_pointer(&mut self, key: Key, inputs: &[Value], compute: &dyn Fn(&mut Self) -> Operand) -> Operand {
        let base = inputs[0];
        let outlives_collection = self.hoisting_loop(inputs).is_some_and(|id| self.sharing.loops[id].can_collect);
        match self.graph[base].ty {
            Type::Address if outlives_collection => compute(self),
            Type::Reference => self.shared(key, inputs, &|this| {
                let (object, pointer) = (this.operand(base), compute(this));
                this.output.function.set_content(pointer.variable, Content::Derived(object.variable));
                pointer
            }),
            _ => self.shared(key, inputs, compute),
        }
    }

    /// Emits into a block that is already finished, before its terminator.
    fn at_end_of(&mut self, block: Block, compute: &dyn Fn(&mut Self) -> Operand) -> Operand {
        let resume = (self.block, self.current, self.epoch, std::mem::take(&mut self.predicates));
        (self.block, self.current) = (block, self.spans[block].last);
        self.begin_epoch();
        let terminator = self.output.function[self.current].instructions.pop().expect("the block is finished");
        let result = compute(self);
        self.push(terminator);
        (self.block, self.current, self.epoch, self.predicates) = resume;
        result
    }

    pub fn word(&mut self, bits: i32) -> Operand {
        self.shared(Key::Word(bits), &[], &|this| this.make_word(bits))
    }

    pub fn pair(&mut self, bits: i64) -> Operand {
        self.shared(Key::Pair(bits), &[], &|this| this.make_pair(bits))
    }

    pub fn shared_floating(&mut self, value: Value) -> Operand {
        match (self.graph[value].op, self.graph[value].ty) {
            (Op::Thread, _) => THREAD,
            (_, Type::Reference) => self.shared(Key::Reference(value), &[], &|this| this.materialize(value)),
            (Op::Const(bits), Type::Long | Type::Double) => self.pair(bits),
            (Op::Const(bits), _) => self.word(bits as i32),
            (op, _) => panic!("{} has no operand", op.name()),
        }
    }

    /// Computes a node that floats, here.
    pub fn materialize(&mut self, value: Value) -> Operand {
        let ty = self.graph[value].ty;
        let result = match self.graph[value].op {
            Op::Const(bits) if ty.bits() == 64 => self.make_pair(bits),
            Op::Const(bits) => self.make_word(bits as i32),
            Op::Object(object, _) => {
                self.emit_access(Opcode::LoadWordAbsolute, &[(object.0 as i32).into()], Access::SafeLoad(ROOTS));
                self.rematerializable()
            }
            Op::Thread => return THREAD,
            op => panic!("{} has no operand", op.name()),
        };
        if ty == Type::Reference {
            self.output.function.set_content(result.variable, Content::Reference);
        }
        result
    }

    pub fn make_word(&mut self, bits: i32) -> Operand {
        emit!(self, Opcode::MoveImm, bits);
        self.rematerializable()
    }

    fn make_pair(&mut self, bits: i64) -> Operand {
        let (high, low) = ((bits >> 32) as i32, bits as i32);
        if i8::try_from(low).is_ok() {
            emit!(self, Opcode::CombineImms, high, low);
        } else if i8::try_from(high).is_ok() {
            emit!(self, Opcode::CombineImmsWideLow, high, low);
        } else {
            let (low, high) = (self.make_word(low), self.make_word(high));
            return self.join(low, high);
        }
        self.rematerializable()
    }

    fn rematerializable(&mut self) -> Operand {
        self.last_instruction().rematerializable = true;
        self.last_result(0)
    }
}
