//! Gives each spilled variable a stack slot.
//!
//! In SSA form it is enough to visit the definitions in order and take a slot that no live variable has. A parameter
//! and its arguments try to share one, which saves the copy on the edge.

use super::assign::Allocator;
use crate::sets::{VariableSet, empty_set};
use crate::{Block, Place, Variable};

/// Marks a slot that is still named by its variable.
const SYMBOLIC: u32 = 1 << 31;

/// Until the area is this large, a slot that a family of variables shares is kept for that family.
const GENEROUS_BYTES: u32 = 512;

pub(super) fn slot_of(variable: Variable) -> Place {
    Place::Slot(SYMBOLIC | variable.0)
}

pub(super) fn variable_of(place: Place) -> Option<Variable> {
    match place {
        Place::Slot(name) if name & SYMBOLIC != 0 => Some(Variable(name & !SYMBOLIC)),
        _ => None,
    }
}

/// A step of the forward pass.
#[derive(Clone, Copy)]
pub(super) enum Event {
    Enter(Block),
    Define(Variable),
    Retire(Variable),
}

#[derive(Default)]
pub(super) struct SpillArea {
    pub bytes: u32,
    /// The free half of an 8-byte unit.
    spare_word: Option<u32>,
    /// The size, index and offset of each temporary slot.
    temporaries: Vec<(u32, usize, u32)>,
}

impl SpillArea {
    fn grow(&mut self, bytes: u32) -> u32 {
        if bytes == 4
            && let Some(offset) = self.spare_word.take()
        {
            return offset;
        }
        let offset = self.bytes;
        self.bytes += bytes.max(8);
        if bytes == 4 {
            self.spare_word = Some(offset + 4);
        }
        offset
    }

    /// A slot for use within one group of moves.
    pub fn temporary(&mut self, bytes: u32, index: usize) -> Place {
        let known = self.temporaries.iter().find(|it| (it.0, it.1) == (bytes, index)).map(|it| it.2);
        Place::Slot(known.unwrap_or_else(|| {
            let offset = self.grow(bytes);
            self.temporaries.push((bytes, index, offset));
            offset
        }))
    }
}

struct Slot {
    offset: u32,
    bytes: u32,
    /// The variable that has it, and the block in which that was last so.
    tenant: (Variable, Block),
    is_kept_for_family: bool,
}

/// The variables that edges connect, as a union-find forest.
struct Families(Vec<u32>);

impl Families {
    fn root(&mut self, variable: Variable) -> usize {
        let mut index = variable.index();
        while self.0[index] as usize != index {
            self.0[index] = self.0[self.0[index] as usize];
            index = self.0[index] as usize;
        }
        index
    }
}

impl<T: Clone> Allocator<'_, T> {
    /// Returns the offset of each variable that has a slot.
    pub fn assign_slots(&mut self) -> Vec<u32> {
        let count = self.function.variable_count();
        let mut spilled = empty_set(count);
        for variable in (0..count as u32).map(Variable).filter(|it| self.status[it.index()].has_slot) {
            spilled.add(variable);
        }
        if spilled.variables().next().is_none() {
            return Vec::new();
        }
        let (mut families, mut has_relatives) = (Families((0..count as u32).collect()), vec![false; count]);
        for edge in self.flow.order.iter().flat_map(|&block| &self.function[block].successors) {
            for (&argument, &parameter) in edge.arguments.iter().zip(&self.function[edge.target].parameters) {
                if spilled.has(argument) && spilled.has(parameter) {
                    let (child, root) = (families.root(argument), families.root(parameter));
                    families.0[child] = root as u32;
                    has_relatives[root] = true;
                }
            }
        }

        let mut slots: Vec<Slot> = Vec::new();
        let (mut slot_indices, mut family_slots) = (vec![usize::MAX; count], vec![usize::MAX; count]);
        let (mut block, mut live) = (Block::ENTRY, empty_set(count));
        for &event in &self.events {
            match event {
                Event::Enter(entered) => {
                    block = entered;
                    live.copy_from_slice(self.liveness.at_entry(block));
                    live.keep_common(&spilled);
                    // The block's own parameters have no slot yet.
                    for variable in live.variables() {
                        if let Some(slot) = slots.get_mut(slot_indices[variable.index()]) {
                            slot.tenant = (variable, block);
                        }
                    }
                }
                Event::Define(variable) if spilled.has(variable) => {
                    let bytes = self.machine.slot_bytes(self.function.class(variable));
                    let (family, is_generous) = (families.root(variable), self.area.bytes < GENEROUS_BYTES);
                    let is_free = |slot: &Slot| slot.tenant.0 == Variable::NONE || slot.tenant.1 != block;
                    let is_open =
                        |it: &Slot| is_free(it) && it.bytes == bytes && !(is_generous && it.is_kept_for_family);
                    let index = if slots.get(family_slots[family]).is_some_and(is_free) {
                        family_slots[family]
                    } else {
                        slots.iter().position(is_open).unwrap_or_else(|| {
                            let offset = self.area.grow(bytes);
                            slots.push(Slot { offset, bytes, tenant: (variable, block), is_kept_for_family: false });
                            slots.len() - 1
                        })
                    };
                    slots[index].tenant = (variable, block);
                    slot_indices[variable.index()] = index;
                    if has_relatives[family] && family_slots[family] == usize::MAX {
                        family_slots[family] = index;
                        slots[index].is_kept_for_family = true;
                    }
                }
                Event::Retire(variable) => {
                    if let Some(slot) = slots.get_mut(slot_indices[variable.index()])
                        && slot.tenant.0 == variable
                    {
                        slot.tenant.0 = Variable::NONE;
                    }
                }
                Event::Define(_) => {}
            }
        }
        slot_indices.iter().map(|&index| slots.get(index).map_or(0, |slot| slot.offset)).collect()
    }
}
