//! The choice of a register for a variable, and of the variable that has to give one up.
//!
//! Sets of candidates are masks of one bank. For a pair, a bit stands for the even register.

use super::assign::Allocator;
use super::usage::Hint;
use crate::sets::VariableSet;
use crate::{Class, Instruction, Op, Register, Variable};

const EVEN_UNITS: u32 = 0x5555_5555;

/// How many hints in a row are followed.
const HINT_DEPTH: usize = 12;

/// The registers at which a value of `class` fits into `units`.
pub(super) fn starts(units: u32, class: Class) -> u32 {
    if class.units() == 2 { units & units >> 1 & EVEN_UNITS } else { units }
}

/// Where a chain of hints leads.
pub(super) enum Goal {
    Register(Register),
    /// To a variable that has no home yet, plus a number of units.
    Homeless(Variable, u8),
}

impl<T: Clone> Allocator<'_, T> {
    /// Finds a register within `allowed`, freeing one if it has to. `defining` is the variable's instruction, if the
    /// register is for its definition.
    pub fn take_register(&mut self, variable: Variable, allowed: u32, defining: Option<&Instruction<T>>) -> Register {
        self.free_register(variable, allowed, defining).unwrap_or_else(|| self.make_room(variable, allowed))
    }

    /// The registers that a variable should stay out of, because calls within its life destroy them.
    pub fn endangered(&self, variable: Variable) -> u32 {
        let facts = &self.usage.variables[variable.index()];
        let matters = facts.partial_call_frequency > 0.2 * facts.definition_frequency.max(facts.full_call_frequency);
        if matters { facts.partial_clobbers } else { 0 }
    }

    pub fn free_register(
        &mut self,
        variable: Variable,
        allowed: u32,
        defining: Option<&Instruction<T>>,
    ) -> Option<Register> {
        let class = self.function.class(variable);
        let bank = class.bank();
        let mut units = self.machine.allocatable.bank(bank) & !self.occupied.bank(bank) & allowed;
        if starts(units, class) == 0 {
            return None;
        }
        let safe = units & !self.endangered(variable);
        if starts(safe, class) != 0 {
            units = safe;
        }
        let fits = |register: &Register| starts(units, class) >> register.number() & 1 != 0;

        let copied = defining.filter(|it| matches!(it.op, Op::Copy | Op::Join)).map(|it| it.uses[0].register);
        let goal = self.follow_hints(variable);
        let home = self.status[variable.index()].home.filter(fits);
        let hinted = if let Goal::Register(register) = goal { Some(register).filter(fits) } else { None };
        let reserved = self.loops.last().map_or(0, |it| it.reserved.bank(bank));
        let is_unreserved = |register: &Register| reserved & register.mask(class) == 0;
        if let Some(register) = home.or(hinted).or(copied.filter(fits).filter(is_unreserved)) {
            return Some(register);
        }

        if starts(units & !reserved, class) != 0 {
            units &= !reserved;
        }
        let Goal::Homeless(last, offset) = goal else { return Some(self.rotate(class, units)) };
        let whole = self.function.class(last);
        if whole != class || offset != 0 {
            if whole.units() <= class.units() || starts(units, whole) == 0 {
                return Some(self.rotate(class, units));
            }
            let pair = self.rotate(whole, units);
            self.status[last.index()].home = Some(pair);
            return Some(pair.plus(offset));
        }
        let register = self.inherit(defining, class, units).unwrap_or_else(|| self.rotate(class, units));
        self.status[last.index()].home = Some(register);
        Some(register)
    }

    pub fn follow_hints(&self, variable: Variable) -> Goal {
        let (mut last, mut offset) = (variable, 0);
        for _ in 0..HINT_DEPTH {
            match self.usage.variables[last.index()].hint {
                Hint::None => break,
                Hint::Register(register) => return Goal::Register(register.plus(offset)),
                Hint::With(next, units) => (last, offset) = (next, offset | units),
            }
            if let Some(home) = self.status[last.index()].home {
                return Goal::Register(home.plus(offset));
            }
        }
        Goal::Homeless(last, offset)
    }

    /// The register of an operand that nothing else reads, whose reuse therefore adds no dependence.
    fn inherit(&self, defining: Option<&Instruction<T>>, class: Class, units: u32) -> Option<Register> {
        let operand = defining?.uses.iter().find(|it| {
            it.is_variable()
                && self.function.class(it.variable) == class
                && self.usage.variables[it.variable.index()].use_count == 1
                && starts(units, class) >> it.register.number() & 1 != 0
        })?;
        Some(operand.register)
    }

    /// Takes the candidates in turn, so that neighbouring instructions get different registers.
    fn rotate(&mut self, class: Class, units: u32) -> Register {
        const SCARCE_PAIRS: u32 = 3;
        let bank = class.bank();
        let mut candidates = starts(units, class);
        let mut narrow = |to: u32| {
            if candidates & to != 0 {
                candidates &= to;
            }
        };
        let whole_pairs = starts(units, Class::Pair);
        if matches!(class, Class::Word | Class::Vector) && whole_pairs.count_ones() <= SCARCE_PAIRS {
            narrow(!(whole_pairs | whole_pairs << 1));
        }
        narrow(starts(!(self.recent[0].bank(bank) | self.recent[1].bank(bank)), class));
        if class != Class::Predicate {
            narrow(self.machine.preferred.bank(bank));
        }
        narrow(u32::MAX << self.cursors[bank as usize]);
        let number = candidates.trailing_zeros() as u8;
        self.cursors[bank as usize] = (number + class.units()) % 32;
        Register::new(bank, number)
    }

    /// Frees the register within `allowed` whose holders are needed last.
    fn make_room(&mut self, variable: Variable, allowed: u32) -> Register {
        let class = self.function.class(variable);
        let mut candidates = starts(self.machine.allocatable.bank(class.bank()) & allowed, class);
        let mut best = None;
        while candidates != 0 {
            let register = Register::new(class.bank(), candidates.trailing_zeros() as u8);
            candidates &= candidates - 1;
            let [low, high] = [0, class.units() - 1].map(|unit| self.holders[register.plus(unit).index()]);
            let cost = self.eviction_cost(low) + if high == low { 0.0 } else { self.eviction_cost(high) };
            if best.is_none_or(|(_, least)| cost < least) {
                best = Some((register, cost));
            }
        }
        let (register, _) = best.expect("an instruction's operands fit into the registers");
        for unit in 0..class.units() {
            let holder = self.holders[register.plus(unit).index()];
            if holder != Variable::NONE {
                self.displace(holder, !register.mask(class));
            }
        }
        register
    }

    fn eviction_cost(&mut self, variable: Variable) -> f32 {
        if variable == Variable::NONE {
            return 0.0;
        }
        let facts = &self.usage.variables[variable.index()];
        let work = if facts.recipe.is_some() {
            0.5
        } else if self.in_slot.has(variable) || facts.definition_frequency < 0.5 * self.frequency {
            1.0
        } else {
            2.0
        };
        work / self.usage.distance(variable, self.position, self.frequency, &self.loops)
    }

    /// Moves a variable to a free register within `allowed`, or else evicts it.
    pub fn displace(&mut self, variable: Variable, allowed: u32) {
        let unlocked = !self.locked.bank(self.function.class(variable).bank());
        match self.free_register(variable, allowed & unlocked, None) {
            Some(register) => self.relocate(variable, register),
            None => self.evict(variable),
        }
    }
}
