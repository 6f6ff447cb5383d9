//! Puts moves that happen at once into an order in which none overwrites what a later one reads.

use super::assign::Allocator;
use super::choose::starts;
use crate::{Class, Place, Register, RegisterSet};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    Place(Place),
    /// An index into the rematerializable definitions.
    Recipe(u32),
}

#[derive(Clone, Copy)]
pub(super) struct Transfer {
    pub class: Class,
    pub to: Place,
    pub from: Source,
}

impl Transfer {
    /// Slots of different sizes never overlap, but a register can be half of a pair.
    fn overwrites_source_of(&self, other: &Transfer) -> bool {
        match (self.to, other.from) {
            (Place::Register(to), Source::Place(Place::Register(from))) => {
                to.bank() == from.bank() && to.mask(self.class) & from.mask(other.class) != 0
            }
            (to, from) => Source::Place(to) == from,
        }
    }
}

impl<T: Clone> Allocator<'_, T> {
    /// The targets must not overlap. Registers outside `busy`, which includes sources and targets, may be destroyed.
    pub fn emit_parallel(&mut self, mut pending: Vec<Transfer>, mut busy: RegisterSet) {
        pending.retain(|it| it.from != Source::Place(it.to));
        let mut temporary_count = 0;
        while !pending.is_empty() {
            let count_before = pending.len();
            let mut index = 0;
            while let Some(&transfer) = pending.get(index) {
                if pending.iter().any(|other| transfer.overwrites_source_of(other)) {
                    index += 1;
                    continue;
                }
                pending.swap_remove(index);
                match (transfer.to, transfer.from) {
                    (Place::Slot(_), Source::Recipe(_)) => self.store_recipe(transfer, &busy, temporary_count),
                    _ => self.emit_transfer(transfer.class, transfer.to, transfer.from),
                }
            }
            if pending.len() == count_before {
                // Only cycles are left. Setting one source aside opens its cycle.
                let blocker = pending.iter().position(|it| pending[0].overwrites_source_of(it));
                let blocker = &mut pending[blocker.expect("a move that cannot be made is blocked by another")];
                let aside = match self.spare_register(blocker.class, &busy) {
                    Some(register) => {
                        busy.insert(register, blocker.class);
                        Place::Register(register)
                    }
                    None => {
                        temporary_count += 1;
                        self.area.temporary(self.machine.slot_bytes(blocker.class), temporary_count - 1)
                    }
                };
                self.emit_transfer(blocker.class, aside, blocker.from);
                blocker.from = Source::Place(aside);
            }
        }
    }

    fn spare_register(&self, class: Class, busy: &RegisterSet) -> Option<Register> {
        let spare = starts(self.machine.allocatable.bank(class.bank()) & !busy.bank(class.bank()), class);
        (spare != 0).then(|| Register::new(class.bank(), spare.trailing_zeros() as u8))
    }

    /// Makes a value in a register, borrowing one if none is spare, and stores it.
    fn store_recipe(&mut self, Transfer { class, to, from }: Transfer, busy: &RegisterSet, temporary: usize) {
        let spare = self.spare_register(class, busy);
        let register = spare.or(self.spare_register(class, &RegisterSet::default()));
        let register = Place::Register(register.expect("the machine has a register of each class that is used"));
        let saved = spare.is_none().then(|| self.area.temporary(self.machine.slot_bytes(class), temporary));
        if let Some(saved) = saved {
            self.emit_move(class, saved, register);
        }
        self.emit_transfer(class, register, from);
        self.emit_move(class, to, register);
        if let Some(saved) = saved {
            self.emit_move(class, register, saved);
        }
    }

    pub fn emit_transfer(&mut self, class: Class, to: Place, from: Source) {
        match (to, from) {
            (_, Source::Place(from)) => self.emit_move(class, to, from),
            (Place::Register(register), Source::Recipe(recipe)) => {
                let mut instruction = self.usage.recipes[recipe as usize].clone();
                instruction.defs[0].register = register;
                self.output.push(instruction);
            }
            (Place::Slot(_), Source::Recipe(_)) => unreachable!("a recipe makes its value in a register"),
        }
    }
}
