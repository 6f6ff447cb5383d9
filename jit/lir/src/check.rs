//! Checks a register allocation, sharing no logic with the allocator.
//!
//! It runs the allocated function symbolically, tracking which variables each register and each word of the spill
//! area holds, until that is known for all paths. Every use, site and map is held against it.

use crate::{Allocation, Block, Class, Constraint, Content, Flow, Function, Instruction, Machine, Op, Operand, Part};
use crate::{Place, Register, Site, Variable};
use smallvec::{SmallVec, smallvec};
use std::fmt::Display;
use std::ops::Range;

/// One unit of a variable; for a vector in a slot, the same in each of its words.
type Piece = (Variable, u8);

/// The pieces in each register, and then in each word of the spill area.
type Holdings = Vec<SmallVec<[Piece; 1]>>;

pub fn check_allocation<T: Display>(
    function: &Function<T>,
    machine: &Machine,
    allocation: &Allocation,
) -> Result<(), String> {
    let flow = Flow::new(function);
    let mut entries: Vec<Option<Holdings>> = vec![None; function.blocks.len()];
    entries[Block::ENTRY.index()] = Some(vec![SmallVec::new(); Register::COUNT + allocation.spill_bytes as usize / 4]);
    let mut is_stale = vec![false; function.blocks.len()];
    is_stale[Block::ENTRY.index()] = true;
    while is_stale.contains(&true) {
        for &block in &flow.order {
            let is_due = std::mem::take(&mut is_stale[block.index()]);
            let Some(held) = entries[block.index()].as_ref().filter(|_| is_due).cloned() else { continue };
            let mut run = Run { function, machine, held };
            for instruction in &function[block].instructions {
                run.step(instruction).map_err(|why| format!("{block}: {instruction}: {why}"))?;
            }
            for edge in &function[block].successors {
                let arriving = run.after_edge(&edge.arguments, &function[edge.target].parameters);
                is_stale[edge.target.index()] |= meet(&mut entries[edge.target.index()], arriving);
            }
        }
    }
    Ok(())
}

/// Keeps what holds on every path, and returns whether that changed anything.
fn meet(known: &mut Option<Holdings>, arriving: Holdings) -> bool {
    let Some(known) = known else {
        *known = Some(arriving);
        return true;
    };
    let mut changed = false;
    for (known, arriving) in known.iter_mut().zip(&arriving) {
        let count = known.len();
        known.retain(|piece| arriving.contains(piece));
        changed |= known.len() != count;
    }
    changed
}

struct Run<'a, T> {
    function: &'a Function<T>,
    machine: &'a Machine,
    held: Holdings,
}

impl<T> Run<'_, T> {
    fn step(&mut self, instruction: &Instruction<T>) -> Result<(), String> {
        if let Op::Move { class, to, from } = instruction.op {
            self.expect_valid(class, to)?;
            self.expect_valid(class, from)?;
            for unit in 0..class.units() {
                let pieces = self.pieces(class, from, unit);
                let cells = self.cells(class, to, unit);
                self.held[cells].fill(pieces);
            }
            return Ok(());
        }
        for operand in instruction.uses.iter().filter(|it| it.is_variable()) {
            self.expect_constraint(operand, instruction)?;
            let place = Place::Register(operand.register);
            match operand.part {
                Part::Whole => self.expect(operand.variable, place)?,
                half => {
                    let piece = (operand.variable, (half == Part::High).into());
                    ensure(self.held[operand.register.index()].contains(&piece), || {
                        format!("{place} lacks {operand}")
                    })?;
                }
            }
        }
        let mut written = crate::RegisterSet::default();
        for def in instruction.defs.iter().filter(|it| it.is_variable()) {
            let class = self.function.class(def.variable);
            self.expect_constraint(def, instruction)?;
            self.expect_valid(class, Place::Register(def.register))?;
            ensure(!written.overlaps(def.register, class), || format!("{def} overlaps another definition"))?;
            written.insert(def.register, class);
        }
        for register in instruction.clobbers.copied().unwrap_or_default().union(&written).iter() {
            self.held[register.index()].clear();
        }
        if let Some(site) = instruction.site {
            self.inspect(&self.function[site], instruction.is_safepoint())?;
        }
        for def in instruction.defs.iter().filter(|it| it.is_variable()) {
            for unit in 0..self.function.class(def.variable).units() {
                self.held[def.register.plus(unit).index()] = smallvec![(def.variable, unit)];
            }
        }
        Ok(())
    }

    fn expect_constraint(&self, operand: &Operand, instruction: &Instruction<T>) -> Result<(), String> {
        let units = |it: &Operand| {
            let count = if it.part == Part::Whole { self.function.class(it.variable).units() } else { 1 };
            it.register.index()..it.register.index() + usize::from(count)
        };
        let is_met = match operand.constraint {
            Constraint::Any => true,
            Constraint::Fixed(register) => operand.register == register,
            Constraint::Below(limit) => operand.register.number() < limit,
            Constraint::Tied(index) => operand.register == instruction.uses[usize::from(index)].register,
            Constraint::Early => (instruction.uses.iter().filter(|it| it.is_variable()))
                .all(|it| units(it).all(|unit| !units(operand).contains(&unit))),
        };
        ensure(is_met, || format!("{operand} breaks its constraint"))
    }

    fn inspect(&mut self, site: &Site, may_collect: bool) -> Result<(), String> {
        ensure(site.values.len() == site.places.len(), || "the site lacks places".into())?;
        for (&value, &place) in site.values.iter().zip(&site.places) {
            self.expect(value, place)?;
            let is_listed = self.function.content(value) != Content::Reference || site.references.contains(&place);
            ensure(is_listed, || format!("the map lacks {value}"))?;
        }
        let function = self.function;
        let holds =
            |place, test: &dyn Fn(Variable) -> bool| self.pieces(Class::Word, place, 0).iter().any(|it| test(it.0));
        let mut updated = Vec::new();
        for &place in &site.references {
            let is_reference = holds(place, &|it| function.content(it) == Content::Reference);
            ensure(is_reference, || format!("the map lists {place}, which holds no reference"))?;
            updated.push(self.cells(Class::Word, place, 0).start);
        }
        for &(pointer, base) in &site.derived {
            let has_base = |it| matches!(function.content(it), Content::Derived(own) if holds(base, &|it| it == own));
            ensure(holds(pointer, &has_base) && site.references.contains(&base), || format!("{base} is no base"))?;
            updated.push(self.cells(Class::Word, pointer, 0).start);
        }
        updated.sort_unstable();
        ensure(updated.windows(2).all(|pair| pair[0] != pair[1]), || "the map lists a place twice".into())?;
        if may_collect {
            for (cell, pieces) in self.held.iter_mut().enumerate().filter(|(_, pieces)| !pieces.is_empty()) {
                let is_updated = updated.binary_search(&cell).is_ok();
                pieces.retain(|piece| is_updated != (function.content(piece.0) == Content::Bits));
            }
        }
        Ok(())
    }

    fn after_edge(&self, arguments: &[Variable], parameters: &[Variable]) -> Holdings {
        let mut held = self.held.clone();
        for (pieces, before) in held.iter_mut().zip(&self.held).filter(|_| !parameters.is_empty()) {
            pieces.retain(|piece| !parameters.contains(&piece.0));
            for &(variable, unit) in before {
                let receivers = arguments.iter().zip(parameters).filter(|(argument, _)| **argument == variable);
                pieces.extend(receivers.map(|(_, &parameter)| (parameter, unit)));
            }
        }
        held
    }

    fn expect(&self, variable: Variable, place: Place) -> Result<(), String> {
        let class = self.function.class(variable);
        self.expect_valid(class, place)?;
        let is_there = (0..class.units()).all(|unit| self.pieces(class, place, unit).contains(&(variable, unit)));
        ensure(is_there, || format!("{place} lacks {variable}"))
    }

    fn expect_valid(&self, class: Class, place: Place) -> Result<(), String> {
        let is_valid = match place {
            Place::Register(register) => {
                register.bank() == class.bank()
                    && register.number().is_multiple_of(class.units())
                    && register.mask(class) & !self.machine.allocatable.bank(class.bank()) == 0
            }
            Place::Slot(offset) => {
                offset.is_multiple_of(self.machine.slot_bytes(class).min(8))
                    && self.cells(class, place, class.units() - 1).end <= self.held.len()
            }
        };
        ensure(is_valid, || format!("{place} cannot hold a {class:?}"))
    }

    fn cells(&self, class: Class, place: Place, unit: u8) -> Range<usize> {
        let (first, count) = match place {
            Place::Register(register) => (register.index(), 1),
            Place::Slot(offset) => {
                (Register::COUNT + offset as usize / 4, self.machine.slot_bytes(class.unit()) as usize / 4)
            }
        };
        let start = first + usize::from(unit) * count;
        start..start + count
    }

    /// What is whole in one unit of a place.
    fn pieces(&self, class: Class, place: Place, unit: u8) -> SmallVec<[Piece; 1]> {
        let cells = &self.held[self.cells(class, place, unit)];
        cells[0].iter().copied().filter(|piece| cells[1..].iter().all(|cell| cell.contains(piece))).collect()
    }
}

pub(crate) fn ensure(condition: bool, complaint: impl FnOnce() -> String) -> Result<(), String> {
    if condition { Ok(()) } else { Err(complaint()) }
}
