//! The forward pass: gives each operand of a block a register. Slots are still named by their variables.
//!
//! A live variable is in at most one register. If it is in none, it is in its slot or can be rematerialized.

use super::moves::{Source, Transfer};
use super::slots::{Event, SpillArea, slot_of};
use super::usage::{Loop, Usage};
use crate::sets::{BlockSets, VariableSet, empty_set};
use crate::{Block, Class, Constraint, Content, Flow, Function, Instruction, Liveness, Machine, Op, Operand, Part};
use crate::{Place, Register, RegisterSet, SiteId, Variable};
use std::ops::Range;

/// What changes about a variable as the pass goes on.
#[derive(Clone, Copy, Default)]
pub(super) struct Status {
    pub register: Option<Register>,
    /// The register it should return to, or that its future definition should take.
    pub home: Option<Register>,
    /// The position of its last use in the current block.
    last_use: u32,
    pub has_slot: bool,
    pub is_stored_at_definition: bool,
    /// How often the stores at its evictions run.
    pub store_frequency: f32,
}

/// A reference or derived pointer that is live at a safepoint.
pub(super) struct Root {
    pub site: SiteId,
    pub variable: Variable,
    pub register: Option<Register>,
    pub is_in_slot: bool,
}

pub(super) struct Allocator<'a, T> {
    pub function: &'a mut Function<T>,
    pub machine: &'a Machine,
    pub flow: &'a Flow,
    pub liveness: &'a Liveness,
    pub usage: Usage<T>,
    pub status: Vec<Status>,

    // The picture at the current instruction.
    pub holders: [Variable; Register::COUNT],
    pub occupied: RegisterSet,
    pub in_slot: Vec<u64>,
    /// The registers that the instruction reads, which no move before it may overwrite.
    pub locked: RegisterSet,
    /// The registers freed lately and before that. Reusing one would keep the scheduler from reordering.
    pub recent: [RegisterSet; 2],
    /// Where the search for a free register goes on, in each bank.
    pub cursors: [u8; 4],
    pub loops: Vec<Loop>,
    pub position: u32,
    pub frequency: f32,
    live_at_exit: Vec<u64>,
    pub output: Vec<Instruction<T>>,

    // The record that is resolved afterwards.
    pub snapshots: Vec<(Variable, Register)>,
    pub entry_registers: Vec<Range<usize>>,
    pub exit_registers: Vec<Range<usize>>,
    pub entry_slots: BlockSets,
    pub exit_slots: BlockSets,
    pub events: Vec<Event>,
    pub roots: Vec<Root>,
    pub area: SpillArea,
}

/// How many instructions pass before a freed register stops counting as recent.
const RECENT_SPAN: u32 = 8;

impl<'a, T: Clone> Allocator<'a, T> {
    pub fn new(
        function: &'a mut Function<T>,
        machine: &'a Machine,
        flow: &'a Flow,
        liveness: &'a Liveness,
        usage: Usage<T>,
    ) -> Self {
        let (block_count, variable_count) = (function.blocks.len(), function.variable_count());
        Allocator {
            function,
            machine,
            flow,
            liveness,
            usage,
            status: vec![Status::default(); variable_count],
            holders: [Variable::NONE; Register::COUNT],
            occupied: RegisterSet::default(),
            in_slot: empty_set(variable_count),
            locked: RegisterSet::default(),
            recent: Default::default(),
            cursors: [0; 4],
            loops: Vec::new(),
            position: 0,
            frequency: 1.0,
            live_at_exit: empty_set(variable_count),
            output: Vec::new(),
            snapshots: Vec::with_capacity(16 * block_count),
            entry_registers: vec![0..0; block_count],
            exit_registers: vec![0..0; block_count],
            entry_slots: BlockSets::new(block_count, variable_count),
            exit_slots: BlockSets::new(block_count, variable_count),
            events: Vec::with_capacity(2 * variable_count + block_count),
            roots: Vec::new(),
            area: SpillArea::default(),
        }
    }

    pub fn assign_block(&mut self, block: Block) {
        self.position = self.usage.blocks[block.index()].start;
        self.frequency = self.function[block].frequency;
        self.locked = RegisterSet::default();
        self.enter(block);
        self.entry_registers[block.index()] = self.snapshot();
        self.entry_slots[block].copy_from_slice(&self.in_slot);

        self.liveness.at_exit(self.function, block, &mut self.live_at_exit);
        let instructions = std::mem::take(&mut self.function[block].instructions);
        for (instruction, position) in instructions.iter().zip(self.position..) {
            for variable in instruction.used_variables().chain(self.function.cold_uses(instruction).iter().copied()) {
                self.status[variable.index()].last_use = position;
            }
        }
        self.output = Vec::with_capacity(instructions.len() + 2);
        for mut instruction in instructions {
            self.assign_instruction(&mut instruction);
            self.output.push(instruction);
            self.position += 1;
            if self.position.is_multiple_of(RECENT_SPAN) {
                self.recent = [RegisterSet::default(), self.recent[0]];
            }
        }
        self.function[block].instructions = std::mem::take(&mut self.output);
        self.exit_registers[block.index()] = self.snapshot();
        self.exit_slots[block].copy_from_slice(&self.in_slot);
    }

    fn snapshot(&mut self) -> Range<usize> {
        let start = self.snapshots.len();
        for register in self.occupied.iter() {
            let variable = self.holders[register.index()];
            if self.status[variable.index()].register == Some(register) {
                self.snapshots.push((variable, register));
            }
        }
        start..self.snapshots.len()
    }

    fn assign_instruction(&mut self, instruction: &mut Instruction<T>) {
        self.locked = RegisterSet::default();
        let mut destroyed = instruction.clobbers.copied().unwrap_or_default();
        for def in &instruction.defs {
            if let Constraint::Fixed(register) = def.constraint {
                destroyed.insert(register, self.function.class(def.variable));
            }
        }
        if instruction.uses.iter().any(|it| matches!(it.constraint, Constraint::Fixed(_))) {
            self.load_fixed_uses(instruction, destroyed);
        } else {
            self.load_uses(instruction);
            self.prepare_ties(instruction);
            if destroyed != RegisterSet::default() {
                self.evacuate(instruction, destroyed, destroyed);
            }
        }
        for variable in instruction.used_variables() {
            if !self.survives(variable, instruction) {
                self.retire(variable);
            }
        }
        self.assign_definitions(instruction);
        if let Some(site) = instruction.site {
            self.record_site(site, instruction);
        }
        for variable in instruction.defined_variables() {
            if !self.is_needed_later(variable) {
                self.retire(variable);
            }
        }
    }

    fn is_needed_later(&self, variable: Variable) -> bool {
        self.status[variable.index()].last_use > self.position || self.live_at_exit.has(variable)
    }

    /// Whether a variable is still needed once the instruction has read its uses.
    fn survives(&self, variable: Variable, instruction: &Instruction<T>) -> bool {
        self.is_needed_later(variable) || self.function.cold_uses(instruction).contains(&variable)
    }

    fn load_uses(&mut self, instruction: &mut Instruction<T>) {
        let mut is_complete = true;
        for operand in instruction.uses.iter_mut().filter(|it| it.is_variable()) {
            match self.status[operand.variable.index()].register {
                Some(register) if allowed_by(operand) >> register.number() & 1 != 0 => self.bind(operand, register),
                _ => is_complete = false,
            }
        }
        if is_complete {
            return;
        }
        // Pairs go first, while there are whole ones left to take.
        for units in [2, 1] {
            for operand in instruction.uses.iter_mut().filter(|it| it.is_variable()) {
                let (variable, allowed) = (operand.variable, allowed_by(operand));
                let current = self.status[variable.index()].register;
                match current.filter(|it| allowed >> it.number() & 1 != 0) {
                    Some(register) => self.bind(operand, register),
                    None if self.function.class(variable).units() == units => {
                        let unlocked = !self.locked.bank(self.function.class(variable).bank());
                        let register = self.take_register(variable, allowed & unlocked, None);
                        self.relocate(variable, register);
                        self.bind(operand, register);
                    }
                    None => {}
                }
            }
        }
    }

    fn bind(&mut self, operand: &mut Operand, register: Register) {
        self.locked.insert(register, self.function.class(operand.variable));
        operand.register = register.plus((operand.part == Part::High).into());
    }

    /// Gives each tied definition its register: that of its use, or a copy if the use is needed afterwards.
    fn prepare_ties(&mut self, instruction: &mut Instruction<T>) {
        let mut claimed = RegisterSet::default();
        for index in 0..instruction.defs.len() {
            let def = instruction.defs[index];
            let Constraint::Tied(use_index) = def.constraint else { continue };
            let (source, class) = (instruction.uses[usize::from(use_index)], self.function.class(def.variable));
            let mut register = source.register;
            if self.survives(source.variable, instruction) || claimed.overlaps(register, class) {
                register = self.take_register(def.variable, !self.locked.bank(class.bank()), None);
                self.emit_move(class, Place::Register(register), Place::Register(source.register));
                self.locked.insert(register, class);
            }
            claimed.insert(register, class);
            instruction.uses[usize::from(use_index)].register = register;
            instruction.defs[index].register = register;
        }
    }

    fn load_fixed_uses(&mut self, instruction: &Instruction<T>, destroyed: RegisterSet) {
        let mut transfers = Vec::with_capacity(instruction.uses.len());
        let (mut overwritten, mut targets) = (destroyed, destroyed);
        for operand in instruction.uses.iter().filter(|it| it.is_variable()) {
            let (class, from) = (self.function.class(operand.variable), self.source_of(operand.variable));
            targets.insert(operand.register, class);
            if let Source::Place(Place::Register(register)) = from {
                self.locked.insert(register, class);
            }
            if from != Source::Place(Place::Register(operand.register)) {
                overwritten.insert(operand.register, class);
                transfers.push(Transfer { class, to: Place::Register(operand.register), from });
            }
        }
        self.evacuate(instruction, overwritten, targets);
        let mut busy = self.occupied.union(&self.locked);
        for transfer in &transfers {
            if let Place::Register(register) = transfer.to {
                busy.insert(register, transfer.class);
            }
        }
        self.emit_parallel(transfers, busy);
    }

    /// Gets the surviving variables out of `doomed`: into registers outside `forbidden`, or else into their slots.
    fn evacuate(&mut self, instruction: &Instruction<T>, doomed: RegisterSet, forbidden: RegisterSet) {
        for register in self.occupied.intersection(&doomed).iter() {
            let variable = self.holders[register.index()];
            if variable != Variable::NONE && self.survives(variable, instruction) {
                let is_cheap_to_drop = self.in_slot.has(variable) || self.has_recipe(variable);
                if is_cheap_to_drop {
                    self.evict(variable);
                } else {
                    self.displace(variable, !forbidden.bank(register.bank()));
                }
            }
        }
    }

    fn assign_definitions(&mut self, instruction: &mut Instruction<T>) {
        let mut written = RegisterSet::default();
        let splits_in_place =
            matches!(instruction.op, Op::Split) && !self.is_needed_later(instruction.uses[0].variable);
        for (index, def) in instruction.defs.iter_mut().enumerate().filter(|(_, it)| it.is_variable()) {
            if splits_in_place {
                def.register = instruction.uses[0].register.plus(index as u8);
            } else if !matches!(def.constraint, Constraint::Fixed(_) | Constraint::Tied(_)) {
                continue;
            }
            written.insert(def.register, self.function.class(def.variable));
            self.define(def.variable, def.register);
        }
        for index in 0..instruction.defs.len() {
            let def = instruction.defs[index];
            if !def.is_variable() || self.status[def.variable.index()].register.is_some() {
                continue;
            }
            let class = self.function.class(def.variable);
            let mut allowed = !written.bank(class.bank());
            if def.constraint == Constraint::Early || matches!(instruction.op, Op::Split) {
                allowed &= !self.locked.bank(class.bank());
            }
            let register = self.take_register(def.variable, allowed, Some(instruction));
            written.insert(register, class);
            self.locked.insert(register, class);
            instruction.defs[index].register = register;
            self.define(def.variable, register);
        }
    }

    pub fn define(&mut self, variable: Variable, register: Register) {
        self.occupy(variable, register);
        self.status[variable.index()].home = Some(register);
        self.events.push(Event::Define(variable));
        if self.lives_in_memory(variable) {
            self.in_slot.add(variable);
            let status = &mut self.status[variable.index()];
            (status.has_slot, status.is_stored_at_definition) = (true, true);
        }
    }

    /// Whether nearly every value of the variable has to be stored, because it meets a call.
    pub fn lives_in_memory(&self, variable: Variable) -> bool {
        let facts = &self.usage.variables[variable.index()];
        facts.recipe.is_none() && facts.full_call_frequency > 0.9 * facts.definition_frequency
    }

    fn record_site(&mut self, site: SiteId, instruction: &Instruction<T>) {
        let values = std::mem::take(&mut self.function[site].values);
        let place = |&it: &Variable| self.status[it.index()].register.map_or(slot_of(it), Place::Register);
        self.function[site].places = values.iter().map(place).collect();

        let (function, status, in_slot) = (&*self.function, &self.status, &self.in_slot);
        let mut add_root = |variable: Variable| {
            if function.content(variable) != Content::Bits && !instruction.defined_variables().any(|it| it == variable)
            {
                let register = status[variable.index()].register;
                self.roots.push(Root { site, variable, register, is_in_slot: in_slot.has(variable) });
            }
        };
        if instruction.is_safepoint() {
            in_slot.variables().for_each(&mut add_root);
            let in_registers = self.occupied.iter().map(|it| self.holders[it.index()]);
            in_registers.filter(|&it| !in_slot.has(it)).for_each(add_root);
        } else {
            values.iter().copied().for_each(add_root);
        }
        for &variable in &values {
            if !self.is_needed_later(variable) {
                self.retire(variable);
            }
        }
        self.function[site].values = values;
    }

    pub fn has_recipe(&self, variable: Variable) -> bool {
        self.usage.variables[variable.index()].recipe.is_some()
    }

    fn source_of(&self, variable: Variable) -> Source {
        self.source_given(variable, self.status[variable.index()].register)
    }

    pub fn source_given(&self, variable: Variable, register: Option<Register>) -> Source {
        match (register, self.usage.variables[variable.index()].recipe) {
            (Some(register), _) => Source::Place(Place::Register(register)),
            (None, Some(recipe)) => Source::Recipe(recipe),
            (None, None) => Source::Place(slot_of(variable)),
        }
    }

    pub fn occupy(&mut self, variable: Variable, register: Register) {
        let class = self.function.class(variable);
        self.occupied.insert(register, class);
        self.holders[register.index()] = variable;
        self.holders[register.plus(class.units() - 1).index()] = variable;
        self.status[variable.index()].register = Some(register);
    }

    /// Forgets that a variable is in a register.
    pub fn vacate(&mut self, variable: Variable) {
        if let Some(register) = self.status[variable.index()].register.take() {
            let class = self.function.class(variable);
            self.occupied.remove(register, class);
            self.recent[0].insert(register, class);
            self.holders[register.index()] = Variable::NONE;
            self.holders[register.plus(class.units() - 1).index()] = Variable::NONE;
        }
    }

    fn retire(&mut self, variable: Variable) {
        self.vacate(variable);
        self.in_slot.discard(variable);
        self.events.push(Event::Retire(variable));
    }

    /// Brings a variable from wherever it is into a free register.
    pub fn relocate(&mut self, variable: Variable, register: Register) {
        self.emit_transfer(self.function.class(variable), Place::Register(register), self.source_of(variable));
        self.vacate(variable);
        self.occupy(variable, register);
    }

    /// Frees a variable's register, storing it first if there is no other way to get it back.
    pub fn evict(&mut self, variable: Variable) {
        if !self.has_recipe(variable) && self.in_slot.add(variable) {
            self.emit_transfer(self.function.class(variable), slot_of(variable), self.source_of(variable));
            let status = &mut self.status[variable.index()];
            status.has_slot = true;
            status.store_frequency += self.frequency;
        }
        self.vacate(variable);
    }

    pub fn emit_move(&mut self, class: Class, to: Place, from: Place) {
        self.output.push(Instruction::new(Op::Move { class, to, from }, &[], &[]));
    }
}

fn allowed_by(operand: &Operand) -> u32 {
    if let Constraint::Below(limit) = operand.constraint { (1 << limit) - 1 } else { u32::MAX }
}
