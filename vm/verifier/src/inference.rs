//! Verification by type inference (JVMS 4.10.2), for class files without stack maps: data flow to a fixed point.
//!
//! A subroutine is analyzed once for all its callers. Each state records which locals the subroutines in progress have
//! written; after `ret`, the other locals have the types that they had at the `jsr` (JVMS 4.10.2.5).

use std::collections::{BTreeMap, BTreeSet};

use basalt_classfile::{Bci, Handler, Instruction, InvokeKind};

use crate::error::{Result, invalid, require};
use crate::frame::Frame;
use crate::rules::Rules;
use crate::types::Type;

#[derive(Clone)]
struct Subroutine {
    entry: Bci,
    written: BTreeSet<usize>,
}

#[derive(Clone)]
struct State {
    frame: Frame,
    /// Those in progress on every path to here, the outermost first.
    subroutines: Vec<Subroutine>,
}

impl State {
    fn size(&self) -> usize {
        self.frame.slot_count() + self.subroutines.iter().map(|each| 1 + each.written.len()).sum::<usize>()
    }
}

struct Inference<'i, 'r, 'a, 'h> {
    rules: &'i mut Rules<'r, 'a, 'h>,
    /// With the frame in `rules`, the state at the current instruction.
    subroutines: Vec<Subroutine>,
    handlers: Vec<(Handler, Type)>,
    /// The offsets at which states are kept: where paths meet, and at each `jsr` and `ret`.
    joins: BTreeSet<Bci>,
    states: BTreeMap<Bci, State>,
    pending: BTreeSet<Bci>,
    /// By subroutine: the `jsr` instructions that call it, and the one `ret` that leaves it.
    callers: BTreeMap<Bci, BTreeSet<Bci>>,
    exits: BTreeMap<Bci, Bci>,
}

pub(crate) fn run(rules: &mut Rules) -> Result<()> {
    let handlers = rules.handlers()?;
    let mut joins: BTreeSet<_> = rules.body.branches.iter().map(|(target, _)| *target).collect();
    joins.extend(handlers.iter().map(|(handler, _)| handler.target));
    let is_subroutine_edge =
        |instruction: &Instruction| matches!(instruction, Instruction::Jsr(_) | Instruction::Ret(_));
    joins.extend(
        rules.body.code.instructions().flatten().filter(|(_, each)| is_subroutine_edge(each)).map(|(bci, _)| bci),
    );

    let (subroutines, states, pending, callers, exits) = Default::default();
    let mut inference = Inference { rules, subroutines, handlers, joins, states, pending, callers, exits };
    inference.flow(0, inference.state())?;
    while let Some(start) = inference.pending.pop_first() {
        inference.run_block(start)?;
    }
    Ok(())
}

impl Inference<'_, '_, '_, '_> {
    fn state(&self) -> State {
        State { frame: self.rules.frame.clone(), subroutines: self.subroutines.clone() }
    }

    fn run_block(&mut self, mut bci: Bci) -> Result<()> {
        State { frame: self.rules.frame, subroutines: self.subroutines } = self.states[&bci].clone();
        loop {
            self.rules.bci = bci;
            let (instruction, next) = self.rules.body.code.decode(bci)?;
            self.flow_to_handlers()?;
            match instruction {
                Instruction::Jsr(entry) => return self.call_subroutine(entry),
                Instruction::Ret(slot) => return self.leave_subroutine(slot),
                _ => self.apply(instruction)?,
            }
            let mut targets = Vec::new();
            instruction.for_each_target(|target| targets.push(target));
            for target in targets {
                self.flow(target, self.state())?;
            }
            if !instruction.falls_through() {
                return Ok(());
            }
            if next == self.rules.body.end() || self.joins.contains(&next) {
                return self.flow(next, self.state());
            }
            bci = next;
        }
    }

    fn apply(&mut self, instruction: Instruction) -> Result<()> {
        let written: Vec<usize> = match instruction {
            Instruction::Store(kind, slot) => {
                self.rules.apply(instruction)?;
                (slot.into()..).take(kind.words()).collect()
            }
            Instruction::Invoke(InvokeKind::Special, _) => {
                let before = self.rules.frame.clone();
                self.rules.apply(instruction)?;
                // A constructor may throw after it has initialized its object in part.
                self.flow_to_handlers()?;
                (0..before.locals.len()).filter(|&slot| before.local(slot) != self.rules.frame.local(slot)).collect()
            }
            _ => return self.rules.apply(instruction),
        };
        self.rules.budget.spend(self.subroutines.len() * written.len())?;
        self.subroutines.iter_mut().for_each(|subroutine| subroutine.written.extend(&written));
        Ok(())
    }

    fn flow_to_handlers(&mut self) -> Result<()> {
        self.rules.budget.spend(1 + self.handlers.len())?;
        for index in 0..self.handlers.len() {
            let (handler, caught) = self.handlers[index];
            if handler.covers(self.rules.bci) {
                let frame = self.rules.frame.catching(caught);
                self.flow(handler.target, State { frame, subroutines: self.subroutines.clone() })?;
            }
        }
        Ok(())
    }

    /// No uninitialized object may enter or leave a subroutine, where some copies of it would be out of sight.
    fn forget_uninitialized(&mut self) {
        self.rules.frame.replace(Type::is_uninitialized, Type::Top);
    }

    fn call_subroutine(&mut self, entry: Bci) -> Result<()> {
        require!(self.subroutines.iter().all(|each| each.entry != entry), "Recursive call to a subroutine");
        self.callers.entry(entry).or_default().insert(self.rules.bci);
        // What the subroutine returns to this caller depends on the caller's state, which may have changed.
        self.pending.extend(self.exits.get(&entry));
        self.forget_uninitialized();
        self.rules.push(Type::ReturnAddress(entry))?;
        self.subroutines.push(Subroutine { entry, written: BTreeSet::new() });
        self.flow(entry, self.state())
    }

    fn leave_subroutine(&mut self, slot: u16) -> Result<()> {
        let Type::ReturnAddress(entry) = self.rules.frame.local(slot.into()) else {
            return Err(invalid!("Local {slot} does not hold a return address"));
        };
        let left = self.subroutines.iter().find(|each| each.entry == entry).cloned();
        let written = left.ok_or_else(|| invalid!("Return from a subroutine that is not in progress"))?.written;
        let exit = *self.exits.entry(entry).or_insert(self.rules.bci);
        require!(exit == self.rules.bci, "Subroutine has more than one ret");
        self.forget_uninitialized();

        for caller in self.callers[&entry].clone() {
            let mut state = self.states[&caller].clone();
            state.frame = Frame { locals: state.frame.locals, ..self.rules.frame.clone() };
            for &slot in &written {
                state.frame.set_local(slot, self.rules.frame.local(slot));
            }
            state.subroutines.iter_mut().for_each(|outer| outer.written.extend(&written));
            self.flow(self.rules.body.code.decode(caller)?.1, state)?;
        }
        Ok(())
    }

    /// Merges `incoming` into the state at `target`, which is analyzed again if that changes it.
    fn flow(&mut self, target: Bci, incoming: State) -> Result<()> {
        require!(target < self.rules.body.end(), "Control flow falls off the end of the code");
        let Some(known) = self.states.get_mut(&target) else {
            self.rules.budget.keep(1 + incoming.size())?;
            self.states.insert(target, incoming);
            self.pending.insert(target);
            return Ok(());
        };
        let size = known.size();
        self.rules.budget.spend(size + incoming.size())?;
        let frame_changed = merge_frames(self.rules, &mut known.frame, &incoming.frame, target)?;
        if merge_subroutines(&mut known.subroutines, &incoming.subroutines) || frame_changed {
            self.rules.budget.keep(known.size().saturating_sub(size))?;
            self.pending.insert(target);
        }
        Ok(())
    }
}

/// Returns whether `known` changed.
fn merge_frames(rules: &mut Rules, known: &mut Frame, incoming: &Frame, target: Bci) -> Result<bool> {
    require!(known.stack.len() == incoming.stack.len(), "Inconsistent stack height at target {target}");
    let mut changed = incoming.this_is_uninitialized && !known.this_is_uninitialized;
    known.this_is_uninitialized |= changed;
    for (slot, &other) in known.stack.iter_mut().zip(&incoming.stack) {
        let merged = rules.types.merge(*slot, other)?;
        require!(merged != Type::Top || *slot == other, "Mismatched stack types at target {target}");
        changed |= std::mem::replace(slot, merged) != merged;
    }
    for slot in 0..known.locals.len() {
        let merged = rules.types.merge(known.local(slot), incoming.local(slot))?;
        changed |= merged != known.local(slot);
        known.set_local(slot, merged);
    }
    Ok(changed)
}

/// Keeps the subroutines that both paths are in, with the locals that either wrote. Returns whether `known` changed.
fn merge_subroutines(known: &mut Vec<Subroutine>, mut incoming: &[Subroutine]) -> bool {
    let mut changed = false;
    known.retain_mut(|subroutine| {
        let position = incoming.iter().position(|other| other.entry == subroutine.entry);
        changed |= position.is_none_or(|position| !incoming[position].written.is_subset(&subroutine.written));
        if let Some(position) = position {
            subroutine.written.extend(&incoming[position].written);
            incoming = &incoming[position + 1..];
        }
        position.is_some()
    });
    changed
}
