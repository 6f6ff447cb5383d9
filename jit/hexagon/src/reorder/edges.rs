//! The order that accesses and guards must keep, within a run of instructions and between iterations of a loop.

use super::addresses::{Address, Addresses, SAFE_REACH, operation};
use crate::operation::{Function, Instruction};
use crate::packets::may_publish;
use basalt_isa::Class;
use basalt_lir::{Access, Alias, Content, Op, Variable};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    /// The two may share a packet.
    None,
    /// They may if the second can be predicated on the first, which is a guard.
    Guard,
    /// They may if the second can take the first's result as a `.new` value.
    NewValue,
    Packet,
}

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub wait: Wait,
    /// How many iterations after `from` the `to` in question is.
    pub distance: i32,
}

struct Reference {
    index: usize,
    alias: Alias,
    stores: bool,
    /// Whether a store of it and an overlapping access can share a packet.
    is_scalar: bool,
    bytes: Option<(Address, i32)>,
}

pub fn is_guard(instruction: &Instruction) -> bool {
    matches!(instruction.op, Op::Guard { .. })
}

fn references(instructions: &[Instruction], addresses: &Addresses) -> Vec<Reference> {
    let reference = |(index, instruction): (usize, &Instruction)| {
        let (Access::Load(alias) | Access::SafeLoad(alias) | Access::Store(alias)) = instruction.access else {
            return None;
        };
        let is_scalar = matches!(operation(instruction)?.opcode.class(), Class::Load(_) | Class::Store(_));
        let stores = matches!(instruction.access, Access::Store(_));
        Some(Reference { index, alias, stores, is_scalar, bytes: addresses.touched_by(instruction) })
    };
    instructions.iter().enumerate().filter_map(reference).collect()
}

impl Reference {
    fn edge_to(&self, later: &Reference, distance: i32) -> Edge {
        let wait = if self.stores && !(self.is_scalar && later.is_scalar) { Wait::Packet } else { Wait::None };
        Edge { from: self.index, to: later.index, wait, distance }
    }

    /// Their common root, if they have one, and the open range of shifts of `other` at which they overlap.
    fn overlapping_shifts(&self, other: &Reference) -> Option<(Variable, i64, i64)> {
        let ((first, first_bytes), (second, second_bytes)) = self.bytes.zip(other.bytes)?;
        let gap = i64::from(first.offset.wrapping_sub(second.offset));
        (first.root == second.root).then(|| (first.root, gap - i64::from(second_bytes), gap + i64::from(first_bytes)))
    }

    fn publishes(&self, earlier: &Reference) -> bool {
        self.stores && earlier.stores && may_publish(earlier.alias, self.alias)
    }
}

pub fn within_iteration(function: &Function, instructions: &[Instruction], addresses: &Addresses) -> Vec<Edge> {
    let references = references(instructions, addresses);
    let mut edges = Vec::new();
    for (position, later) in references.iter().enumerate() {
        for earlier in references[..position].iter().filter(|earlier| earlier.stores || later.stores) {
            let is_apart = || earlier.overlapping_shifts(later).is_some_and(|(_, low, high)| low >= 0 || high <= 0);
            if earlier.alias.overlaps(later.alias) && !is_apart() {
                edges.push(earlier.edge_to(later, 0));
            } else if later.publishes(earlier) {
                edges.push(Edge { wait: Wait::None, ..earlier.edge_to(later, 0) });
            }
        }
    }
    add_guards(function, instructions, &references, &mut edges);
    edges
}

fn add_guards(function: &Function, instructions: &[Instruction], references: &[Reference], edges: &mut Vec<Edge>) {
    let mut references = references.iter().peekable();
    let (mut last_guard, mut stores) = (None, Vec::new());
    // Pointers that were accessed, with the guard before that. It suffices for any load nearby.
    let mut proven: Vec<(Address, Option<usize>)> = Vec::new();
    for (to, instruction) in instructions.iter().enumerate() {
        if is_guard(instruction) {
            let earlier = stores.drain(..).chain(last_guard.replace(to));
            edges.extend(earlier.map(|from| Edge { from, to, wait: Wait::None, distance: 0 }));
        }
        let Some(reference) = references.next_if(|it| it.index == to) else { continue };
        let mut guard = last_guard.filter(|_| !matches!(instruction.access, Access::SafeLoad(_)));
        let in_object = |(address, _): &(Address, i32)| {
            function.content(address.root) == Content::Reference && (0..SAFE_REACH).contains(&address.offset)
        };
        if let Some((address, _)) = reference.bytes.filter(in_object).filter(|_| reference.alias != Alias::ANY) {
            match proven.iter().find(|it| it.0.root == address.root) {
                Some(&(_, earlier)) if !reference.stores => guard = guard.and(earlier),
                None if operation(instruction).is_some_and(|it| it.when.is_none()) => proven.push((address, guard)),
                _ => {}
            }
        }
        edges.extend(guard.map(|from| Edge { from, to, wait: Wait::Guard, distance: 0 }));
        stores.extend(reference.stores.then_some(to));
    }
}

/// `stride` says how far a pointer moves with each iteration, if that is a constant.
pub fn across_iterations(
    instructions: &[Instruction],
    addresses: &Addresses,
    stride: impl Fn(Variable) -> Option<i32>,
) -> Vec<Edge> {
    let references = references(instructions, addresses);
    let mut edges = Vec::new();
    for earlier in &references {
        for later in references.iter().filter(|later| earlier.stores || later.stores) {
            let shifts = earlier.overlapping_shifts(later);
            let distance = match shifts.and_then(|(root, low, high)| Some((i64::from(stride(root)?), low, high))) {
                _ if later.publishes(earlier) => Some(1),
                _ if !earlier.alias.overlaps_across_iterations(later.alias) => None,
                Some((stride, low, high)) => {
                    (1..=super::stages::MAX_STAGES).find(|&it| (low + 1..high).contains(&(i64::from(it) * stride)))
                }
                None => Some(1),
            };
            edges.extend(distance.map(|distance| earlier.edge_to(later, distance)));
        }
    }
    let mut guards = (0..instructions.len()).filter(|&index| is_guard(&instructions[index]));
    if let Some(first) = guards.next() {
        let last = guards.next_back().unwrap_or(first);
        edges.push(Edge { from: last, to: first, wait: Wait::None, distance: 1 });
        for reference in &references {
            if reference.stores {
                edges.push(Edge { from: reference.index, to: first, wait: Wait::None, distance: 1 });
            }
            if !matches!(instructions[reference.index].access, Access::SafeLoad(_)) {
                edges.push(Edge { from: last, to: reference.index, wait: Wait::Guard, distance: 1 });
            }
        }
    }
    edges
}
