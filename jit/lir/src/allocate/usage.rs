//! What the allocator knows in advance about variables and loops. It guides choices; no result's correctness rests
//! on it, except for which variables can be rematerialized.
//!
//! Instructions are numbered in the order of [`Flow`], and a loop is the range from a header to its last latch.

use crate::sets::{VariableSet, empty_set};
use crate::{Bank, Block, Constraint, Flow, Function, Instruction, Liveness, Machine, Op, Part};
use crate::{Register, RegisterSet, Variable};

/// A path that runs less than this often, relative to another, does not influence the other's registers.
pub const COLD_RATIO: f32 = 1.0 / 16.0;

const NO_USE: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Use {
    position: u32,
    frequency: f32,
    next: u32,
}

/// Where a variable had best be, to save a move.
#[derive(Clone, Copy, PartialEq)]
pub enum Hint {
    None,
    Register(Register),
    /// In the register of that variable, plus a number of units.
    With(Variable, u8),
}

#[derive(Clone, Copy)]
pub struct Facts {
    pub hint: Hint,
    hint_frequency: f32,
    /// How often it is live across a call that preserves no register.
    pub full_call_frequency: f32,
    /// How often it is live across other calls, and the registers of its bank that those destroy.
    pub partial_call_frequency: f32,
    pub partial_clobbers: u32,
    pub definition_frequency: f32,
    definition_position: u32,
    pub use_count: u32,
    /// The first use that the allocator has not passed, and the position of the last that it has.
    next_use: u32,
    previous_use: u32,
    has_cold_use: bool,
    /// An index into [`Usage::recipes`].
    pub recipe: Option<u32>,
}

#[derive(Clone, Copy, Default)]
pub struct BlockFacts {
    pub start: u32,
    /// The most units of each bank that are live at once.
    pub pressure: [u16; 4],
    pub full_calls: u16,
}

#[derive(Clone, Copy)]
pub struct Loop {
    pub start: u32,
    pub end: u32,
    /// The registers that hold something at the header.
    pub reserved: RegisterSet,
}

pub struct Usage<T> {
    pub variables: Vec<Facts>,
    pub blocks: Vec<BlockFacts>,
    /// The definitions of the rematerializable variables.
    pub recipes: Vec<Instruction<T>>,
    /// The variables that will probably be needed in a register before the next call that preserves none.
    pub wanted: Liveness,
    uses: Vec<Use>,
}

pub fn is_full_call<T>(instruction: &Instruction<T>, machine: &Machine) -> bool {
    instruction.clobbers.is_some_and(|set| machine.allocatable.bank(Bank::General) & !set.bank(Bank::General) == 0)
}

impl<T: Clone> Usage<T> {
    pub fn new(function: &Function<T>, flow: &Flow, liveness: &Liveness, machine: &Machine) -> Self {
        let blank = Facts {
            hint: Hint::None,
            hint_frequency: 0.0,
            full_call_frequency: 0.0,
            partial_call_frequency: 0.0,
            partial_clobbers: 0,
            definition_frequency: 0.0,
            definition_position: 0,
            use_count: 0,
            next_use: NO_USE,
            previous_use: 0,
            has_cold_use: false,
            recipe: None,
        };
        let is_warm = |from: Block, to: Block| function[to].frequency >= function[from].frequency * COLD_RATIO;
        let mut usage = Usage {
            variables: vec![blank; function.variable_count()],
            blocks: vec![BlockFacts::default(); function.blocks.len()],
            recipes: Vec::new(),
            wanted: Liveness::of_register_uses(function, flow, |it| is_full_call(it, machine), is_warm),
            uses: Vec::with_capacity(2 * function.variable_count()),
        };
        let mut position = 1;
        for &block in &flow.order {
            usage.blocks[block.index()].start = position;
            position += function[block].instructions.len() as u32;
        }
        let mut live = empty_set(function.variable_count());
        for &block in flow.order.iter().rev() {
            liveness.at_exit(function, block, &mut live);
            usage.scan_backward(function, machine, block, &mut live);
        }
        usage
    }

    fn scan_backward(&mut self, function: &Function<T>, machine: &Machine, block: Block, live: &mut [u64]) {
        let body = &function[block];
        let frequency = body.frequency;
        let mut facts = self.blocks[block.index()];
        let mut position = facts.start + body.instructions.len() as u32;
        let size = |variable| (function.class(variable).bank() as usize, u16::from(function.class(variable).units()));
        let mut units = [0u16; 4];
        for (bank, count) in live.variables().map(size) {
            units[bank] = units[bank].saturating_add(count);
        }
        for edge in &body.successors {
            for (&argument, &parameter) in edge.arguments.iter().zip(&function[edge.target].parameters) {
                self.add_use(argument, position - 1, frequency);
                if argument != parameter {
                    self.offer_hint(argument, Hint::With(parameter, 0), frequency);
                }
            }
        }
        facts.pressure = units;
        for instruction in body.instructions.iter().rev() {
            position -= 1;
            for variable in instruction.defined_variables() {
                if live.discard(variable) {
                    units[size(variable).0] = units[size(variable).0].saturating_sub(size(variable).1);
                }
                self.define(variable, position, frequency);
                if instruction.rematerializable && !self.variables[variable.index()].has_cold_use {
                    self.variables[variable.index()].recipe = Some(self.recipes.len() as u32);
                    self.recipes.push(instruction.clone());
                }
            }
            let mut revive = |variable: Variable, live: &mut [u64]| {
                if live.add(variable) {
                    let (bank, count) = size(variable);
                    units[bank] = units[bank].saturating_add(count);
                    facts.pressure[bank] = facts.pressure[bank].max(units[bank]);
                }
            };
            for &variable in function.cold_uses(instruction) {
                self.variables[variable.index()].has_cold_use = true;
                revive(variable, live);
            }
            if let Some(clobbers) = instruction.clobbers {
                let is_full = is_full_call(instruction, machine);
                facts.full_calls = facts.full_calls.saturating_add(is_full.into());
                for variable in live.variables() {
                    let crossing = &mut self.variables[variable.index()];
                    if is_full {
                        crossing.full_call_frequency += frequency;
                    } else if let destroyed @ 1.. = clobbers.bank(function.class(variable).bank()) {
                        crossing.partial_call_frequency += frequency;
                        crossing.partial_clobbers |= destroyed;
                    }
                }
            }
            self.offer_operand_hints(instruction, live, frequency);
            for variable in instruction.used_variables() {
                self.add_use(variable, position, frequency);
                revive(variable, live);
            }
        }
        for &parameter in &body.parameters {
            self.define(parameter, facts.start, frequency);
        }
        self.blocks[block.index()] = facts;
    }

    /// `live` holds the variables that outlive the instruction.
    fn offer_operand_hints(&mut self, instruction: &Instruction<T>, live: &[u64], frequency: f32) {
        for (index, operand) in instruction.uses.iter().enumerate() {
            if !operand.is_variable() || operand.part != Part::Whole {
                continue;
            }
            let tied = || instruction.defs.iter().find(|def| def.constraint == Constraint::Tied(index as u8));
            let hint = match (operand.constraint, &instruction.op) {
                (Constraint::Fixed(register), _) => Hint::Register(register),
                _ if live.has(operand.variable) => continue,
                (_, Op::Copy | Op::Join | Op::Split) => Hint::With(instruction.defs[0].variable, index as u8),
                _ => match tied() {
                    Some(def) => Hint::With(def.variable, 0),
                    None => continue,
                },
            };
            self.offer_hint(operand.variable, hint, frequency);
        }
    }

    /// An earlier hint replaces a later one, unless it is much colder.
    fn offer_hint(&mut self, variable: Variable, hint: Hint, frequency: f32) {
        let facts = &mut self.variables[variable.index()];
        if frequency >= 0.75 * facts.hint_frequency {
            (facts.hint, facts.hint_frequency) = (hint, frequency);
        }
    }

    fn define(&mut self, variable: Variable, position: u32, frequency: f32) {
        let facts = &mut self.variables[variable.index()];
        (facts.definition_position, facts.definition_frequency) = (position, frequency);
    }

    fn add_use(&mut self, variable: Variable, position: u32, frequency: f32) {
        let facts = &mut self.variables[variable.index()];
        let next = std::mem::replace(&mut facts.next_use, self.uses.len() as u32);
        facts.use_count += 1;
        self.uses.push(Use { position, frequency, next });
    }

    /// The uses at or after `position`, which must not decrease from call to call.
    fn uses_from(&mut self, variable: Variable, position: u32) -> impl Iterator<Item = &Use> {
        let (facts, uses) = (&mut self.variables[variable.index()], &self.uses);
        while let Some(passed) = uses.get(facts.next_use as usize).filter(|it| it.position < position) {
            (facts.previous_use, facts.next_use) = (passed.position, passed.next);
        }
        std::iter::successors(uses.get(facts.next_use as usize), |it| uses.get(it.next as usize))
    }

    /// How often a variable is used between two positions.
    pub fn use_frequency(&mut self, variable: Variable, start: u32, end: u32) -> f32 {
        self.uses_from(variable, start).take_while(|it| it.position < end).map(|it| it.frequency).sum()
    }

    /// Roughly how many instructions run until a variable is next used; unlikely uses count as further away.
    pub fn distance(&mut self, variable: Variable, position: u32, frequency: f32, loops: &[Loop]) -> f32 {
        const LOOKAHEAD: usize = 4;
        const LOOP_EXIT_DISTANCE: u32 = 1000;
        let exits_before = |target: u32| loops.iter().rev().take_while(|it| it.end <= target).count() as u32;
        let mut nearest = f32::MAX;
        for next in self.uses_from(variable, position).take(LOOKAHEAD) {
            let steps = next.position - position + 1 + LOOP_EXIT_DISTANCE * exits_before(next.position);
            nearest = nearest.min(steps as f32 * (frequency / next.frequency).max(1.0));
        }
        let facts = &self.variables[variable.index()];
        let around = loops.iter().rev().find(|it| it.start <= facts.previous_use);
        if let Some(around) = around.filter(|it| facts.definition_position < it.start) {
            let steps = around.end.saturating_sub(position) + facts.previous_use - around.start;
            nearest = nearest.min((steps + LOOP_EXIT_DISTANCE * exits_before(around.end - 1)) as f32);
        }
        nearest
    }
}
