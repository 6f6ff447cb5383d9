//! Finishes an allocation: places the stores, names the slots, fills in the sites and makes the edges agree.

use super::assign::{Allocator, Root};
use super::moves::{Source, Transfer};
use super::slots::{slot_of, variable_of};
use crate::sets::VariableSet;
use crate::{Block, Content, Edge, Instruction, Op, Place, Register, RegisterSet, Variable};

/// The offset of each variable's slot.
struct Offsets(Vec<u32>);

impl Offsets {
    fn slot(&self, variable: Variable) -> Place {
        Place::Slot(self.0[variable.index()])
    }

    fn resolve(&self, place: Place) -> Place {
        variable_of(place).map_or(place, |variable| self.slot(variable))
    }
}

impl<T: Clone> Allocator<'_, T> {
    /// Returns the size of the spill area.
    pub fn resolve(mut self) -> u32 {
        let flow = self.flow;
        let offsets = Offsets(self.assign_slots());
        if !offsets.0.is_empty() {
            self.choose_stores();
            for &block in &flow.order {
                self.place_stores(block, &offsets);
            }
        }
        self.fill_sites(&offsets);
        for &block in &flow.order {
            if let Some(target) = self.merge_after(block) {
                self.connect(block, target, &offsets);
            }
        }
        self.area.bytes
    }

    /// The successor of a block, if it did not simply continue from that block's registers.
    fn merge_after(&self, block: Block) -> Option<Block> {
        match &self.function[block].successors[..] {
            [Edge { target, arguments }] if self.flow.predecessors(*target).len() > 1 || !arguments.is_empty() => {
                Some(*target)
            }
            _ => None,
        }
    }

    fn choose_stores(&mut self) {
        for &block in &self.flow.order {
            let Some(target) = self.merge_after(block) else { continue };
            for variable in self.entry_slots[target].variables().filter(|&it| !self.exit_slots[block].has(it)) {
                self.status[variable.index()].store_frequency += self.function[block].frequency;
            }
        }
        for (status, facts) in self.status.iter_mut().zip(&self.usage.variables) {
            status.is_stored_at_definition |=
                status.has_slot && status.store_frequency > 0.9 * facts.definition_frequency;
        }
        // The edges store a parameter that starts out in its slot, which is therefore as good as stored.
        for &block in &self.flow.order {
            for &parameter in self.function[block].parameters.iter().filter(|&&it| self.entry_slots[block].has(it)) {
                self.status[parameter.index()].is_stored_at_definition = true;
            }
        }
    }

    fn place_stores(&mut self, block: Block, offsets: &Offsets) {
        let instructions = std::mem::take(&mut self.function[block].instructions);
        self.output = Vec::with_capacity(instructions.len() + 4);
        for index in 0..self.function[block].parameters.len() {
            let parameter = self.function[block].parameters[index];
            if let Some(register) = self.register_at_entry(block, parameter) {
                self.store_if_due(parameter, register, offsets);
            }
        }
        for mut instruction in instructions {
            if let Op::Move { to, from, .. } = &mut instruction.op {
                if variable_of(*to).is_some_and(|it| self.status[it.index()].is_stored_at_definition) {
                    continue;
                }
                (*to, *from) = (offsets.resolve(*to), offsets.resolve(*from));
            }
            let defs = instruction.defs.clone();
            self.output.push(instruction);
            for def in defs.iter().filter(|it| it.is_variable()) {
                self.store_if_due(def.variable, def.register, offsets);
            }
        }
        self.function[block].instructions = std::mem::take(&mut self.output);
    }

    fn store_if_due(&mut self, variable: Variable, register: Register, offsets: &Offsets) {
        if self.status[variable.index()].is_stored_at_definition {
            self.emit_move(self.function.class(variable), offsets.slot(variable), Place::Register(register));
        }
    }

    fn register_at_entry(&self, block: Block, variable: Variable) -> Option<Register> {
        let held = &self.snapshots[self.entry_registers[block.index()].clone()];
        held.iter().find(|it| it.0 == variable).map(|it| it.1)
    }

    fn fill_sites(&mut self, offsets: &Offsets) {
        for place in self.function.sites.iter_mut().flat_map(|site| &mut site.places) {
            *place = offsets.resolve(*place);
        }
        for &Root { site, variable, register, is_in_slot } in &self.roots {
            let is_in_slot = is_in_slot || self.status[variable.index()].is_stored_at_definition;
            let places = register.map(Place::Register).into_iter().chain(is_in_slot.then(|| offsets.slot(variable)));
            let content = self.function.content(variable);
            let site = &mut self.function[site];
            if let Content::Derived(base) = content {
                let index = site.values.iter().position(|&it| it == base).expect("a safepoint uses every base");
                let base = site.places[index];
                site.derived.extend(places.map(|place| (place, base)));
            } else {
                site.references.extend(places);
            }
        }
    }

    /// Adds the moves that take the variables from where `block` leaves them to where `target` expects them.
    fn connect(&mut self, block: Block, target: Block, offsets: &Offsets) {
        let (parameters, arguments) =
            (&self.function[target].parameters, &self.function[block].successors[0].arguments);
        let argument_for = |variable| parameters.iter().position(|&it| it == variable).map(|index| arguments[index]);
        let is_stored =
            |it: Variable| self.exit_slots[block].has(it) || self.status[it.index()].is_stored_at_definition;
        let mut transfers = Vec::new();
        let mut busy = RegisterSet::default();
        let mut add = |variable: Variable, to: Place| {
            let class = self.function.class(variable);
            let from = match self.source_given(variable, self.register_at_exit(block, variable)) {
                Source::Place(place) => Source::Place(offsets.resolve(place)),
                recipe => recipe,
            };
            for place in [Source::Place(to), from] {
                if let Source::Place(Place::Register(register)) = place {
                    busy.insert(register, class);
                }
            }
            if from != Source::Place(to) {
                transfers.push(Transfer { class, to, from });
            }
        };
        for &(variable, register) in &self.snapshots[self.entry_registers[target.index()].clone()] {
            add(argument_for(variable).unwrap_or(variable), Place::Register(register));
        }
        for variable in self.entry_slots[target].variables() {
            let (source, slot) = (argument_for(variable).unwrap_or(variable), offsets.resolve(slot_of(variable)));
            if !(is_stored(source) && offsets.slot(source) == slot) {
                add(source, slot);
            }
        }
        if transfers.is_empty() {
            return;
        }
        self.emit_parallel(transfers, busy);
        let moves = std::mem::take(&mut self.output);
        let host = self.branch_that_can_host(block, &moves, offsets).unwrap_or(block);
        let instructions = &mut self.function[host].instructions;
        let terminator = instructions.len() - 1;
        instructions.splice(terminator..terminator, moves);
    }

    /// The block that branches to the empty, likely `block`, if `moves` do no harm on its other way out. Making them
    /// there saves a jump, above all on the way back to a loop's header.
    fn branch_that_can_host(&self, block: Block, moves: &[Instruction<T>], offsets: &Offsets) -> Option<Block> {
        let (&[host], [_]) = (self.flow.predecessors(block), &self.function[block].instructions[..]) else {
            return None;
        };
        let [first, second] = &self.function[host].successors[..] else { return None };
        let other = if first.target == block { second.target } else { first.target };
        let terminator = self.function[host].instructions.last()?;
        if terminator.clobbers.is_some() || self.function[block].frequency <= self.function[other].frequency {
            return None;
        }
        let mut needed = RegisterSet::default();
        for &(variable, register) in &self.snapshots[self.entry_registers[other.index()].clone()] {
            needed.insert(register, self.function.class(variable));
        }
        for operand in terminator.uses.iter().filter(|it| it.is_variable()) {
            needed.insert(operand.register, self.function.class(operand.variable));
        }
        let is_harmless = |instruction: &Instruction<T>| match instruction.op {
            Op::Move { class, to: Place::Register(register), .. } => !needed.overlaps(register, class),
            Op::Move { to: slot, .. } => (self.liveness.at_entry(other).variables())
                .all(|it| !self.status[it.index()].has_slot || offsets.slot(it) != slot),
            _ => !needed.overlaps(instruction.defs[0].register, self.function.class(instruction.defs[0].variable)),
        };
        moves.iter().all(is_harmless).then_some(host)
    }
}
