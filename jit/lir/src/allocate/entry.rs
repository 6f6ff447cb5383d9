//! Decides where each live variable is at the start of a block. The edges are made to agree afterwards.

use super::assign::Allocator;
use super::choose::Goal;
use super::slots::Event;
use super::usage::{COLD_RATIO, Loop};
use crate::sets::VariableSet;
use crate::{Block, Register, Variable};

/// A variable that is live at a loop's header.
struct Candidate {
    variable: Variable,
    /// How often the loop uses it.
    weight: f32,
    is_parameter: bool,
}

impl<T: Clone> Allocator<'_, T> {
    pub fn enter(&mut self, block: Block) {
        self.events.push(Event::Enter(block));
        while self.loops.last().is_some_and(|it| it.end <= self.position) {
            self.loops.pop();
        }
        let flow = self.flow;
        let earlier = || flow.predecessors(block).iter().copied().filter(|&it| !flow.is_backward(it, block));
        let frequency = |block: &Block| self.function[*block].frequency;
        let Some(likeliest) = earlier().max_by(|a, b| frequency(a).total_cmp(&frequency(b))) else { return };

        let live = self.liveness.at_entry(block);
        self.continue_from(likeliest, block);
        self.in_slot.copy_from_slice(&self.exit_slots[likeliest]);
        self.in_slot.keep_common(live);
        if flow.predecessors(block).len() == 1 && self.function[block].parameters.is_empty() {
            return;
        }

        let parameters = std::mem::take(&mut self.function[block].parameters);
        if flow.last_latch(block).is_none() {
            self.follow_goals(block, &parameters);
        }
        self.inherit_arguments(likeliest, block, &parameters);
        match flow.last_latch(block) {
            Some(latch) => self.arrange_loop(block, latch, &parameters),
            None => self.arrange_merge(block, &parameters),
        }
        for predecessor in earlier() {
            self.in_slot.keep_common(&self.exit_slots[predecessor]);
        }
        for &parameter in parameters.iter().filter(|&&it| live.has(it)) {
            self.events.push(Event::Define(parameter));
            let status = &mut self.status[parameter.index()];
            status.home = status.register;
        }
        for variable in live.variables() {
            if self.status[variable.index()].register.is_none() && !self.has_recipe(variable) {
                self.in_slot.add(variable);
                self.status[variable.index()].has_slot = true;
            }
        }
        self.function[block].parameters = parameters;
    }

    /// Fills the registers as `predecessor` left them, with the variables that `block` needs.
    fn continue_from(&mut self, predecessor: Block, block: Block) {
        let live = self.liveness.at_entry(block);
        let is_current = self.flow.position(predecessor) + 1 == self.flow.position(block);
        let recent = self.recent;
        for register in self.occupied.iter() {
            let variable = self.holders[register.index()];
            if variable != Variable::NONE && !(is_current && live.has(variable)) {
                self.vacate(variable);
            }
        }
        if !is_current {
            self.recent = recent;
            for index in self.exit_registers[predecessor.index()].clone() {
                let (variable, register) = self.snapshots[index];
                if live.has(variable) {
                    self.occupy(variable, register);
                }
            }
        }
    }

    /// Gives a parameter the register that it would otherwise be moved to, such as that of a loop's parameter. The
    /// move is then made only on the paths that change the value.
    fn follow_goals(&mut self, block: Block, parameters: &[Variable]) {
        for &parameter in parameters.iter().filter(|&&it| self.liveness.at_entry(block).has(it)) {
            let class = self.function.class(parameter);
            if let Goal::Register(register) = self.follow_hints(parameter)
                && !self.lives_in_memory(parameter)
                && let Some(free) =
                    self.free_register(parameter, register.mask(class) & !self.endangered(parameter), None)
            {
                self.occupy(parameter, free);
            }
        }
    }

    /// Gives each parameter the register of its argument, where the argument ends there.
    fn inherit_arguments(&mut self, predecessor: Block, block: Block, parameters: &[Variable]) {
        for (index, &parameter) in parameters.iter().enumerate() {
            let argument = self.function[predecessor].successors[0].arguments[index];
            if let Some(register) = self.register_at_exit(predecessor, argument)
                && self.liveness.at_entry(block).has(parameter)
                && self.status[parameter.index()].register.is_none()
                && !self.occupied.overlaps(register, self.function.class(parameter))
            {
                self.occupy(parameter, register);
            }
        }
    }

    pub fn register_at_exit(&self, block: Block, variable: Variable) -> Option<Register> {
        let held = &self.snapshots[self.exit_registers[block.index()].clone()];
        held.iter().find(|it| it.0 == variable).map(|it| it.1)
    }

    fn arrange_merge(&mut self, block: Block, parameters: &[Variable]) {
        // Other paths should not load what is bound for memory anyway.
        for register in self.occupied.iter() {
            let variable = self.holders[register.index()];
            if variable != Variable::NONE
                && !self.usage.wanted.at_entry(block).has(variable)
                && (self.in_slot.has(variable) || self.lives_in_memory(variable) || self.has_recipe(variable))
            {
                self.vacate(variable);
            }
        }
        for &parameter in parameters {
            let needs_register = self.liveness.at_entry(block).has(parameter)
                && self.status[parameter.index()].register.is_none()
                && (self.usage.wanted.at_entry(block).has(parameter) || !self.lives_in_memory(parameter));
            if needs_register && let Some(register) = self.free_register(parameter, u32::MAX, None) {
                self.occupy(parameter, register);
            }
        }
    }

    /// Keeps in registers what the loop uses most, leaving room for its temporaries.
    fn arrange_loop(&mut self, header: Block, latch: Block, parameters: &[Variable]) {
        let start = self.position;
        let end = self.usage.blocks[latch.index()].start + self.function[latch].instructions.len() as u32;
        let (mut excess, mut call_frequency) = ([0i32; 4], 0.0);
        for &block in &self.flow.order[self.flow.position(header)..=self.flow.position(latch)] {
            let (facts, frequency) = (&self.usage.blocks[block.index()], self.function[block].frequency);
            call_frequency += f32::from(facts.full_calls) * frequency;
            if frequency >= self.frequency * COLD_RATIO {
                for (bank, excess) in excess.iter_mut().enumerate() {
                    let available = self.machine.allocatable.0[bank].count_ones() as i32;
                    *excess = (i32::from(facts.pressure[bank]) - available).max(*excess);
                }
            }
        }
        let is_ruled_by_calls = call_frequency >= 0.5 * self.frequency;

        let mut candidates: Vec<Candidate> = (self.liveness.at_entry(header).variables())
            .map(|variable| {
                let discount = if self.has_recipe(variable) { 0.5 } else { 1.0 };
                let weight = discount * self.usage.use_frequency(variable, start, end);
                Candidate { variable, weight, is_parameter: parameters.contains(&variable) }
            })
            .collect();
        // The bits of a float that is not negative are ordered like its value.
        candidates.sort_by_key(|it| (it.is_parameter, it.weight.abs().to_bits()));
        candidates.retain(|&Candidate { variable, weight, is_parameter }| {
            let (class, register) = (self.function.class(variable), self.status[variable.index()].register);
            let is_busy = weight >= 0.25 * self.frequency;
            let stays = if is_ruled_by_calls {
                is_busy && self.usage.wanted.at_entry(header).has(variable)
            } else if is_parameter {
                excess[class.bank() as usize] <= 0 || is_busy
            } else {
                excess[class.bank() as usize] <= 0 && (register.is_some() || weight > self.frequency * COLD_RATIO)
            };
            let is_endangered = register.is_some_and(|it| it.mask(class) & self.endangered(variable) != 0);
            if !stays || is_endangered {
                self.vacate(variable);
            }
            if !stays {
                excess[class.bank() as usize] -= i32::from(class.units());
            }
            stays
        });
        for &Candidate { variable, weight, .. } in candidates.iter().rev() {
            if self.status[variable.index()].register.is_none() {
                let allowed = if weight >= 0.25 * self.frequency { u32::MAX } else { !self.endangered(variable) };
                if let Some(register) = self.free_register(variable, allowed, None) {
                    self.occupy(variable, register);
                }
            }
            let status = &mut self.status[variable.index()];
            status.home = status.register.or(status.home);
        }
        self.loops.push(Loop { start, end, reserved: self.occupied });
    }
}
