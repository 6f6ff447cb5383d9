//! Strength reduction in innermost loops where nothing can collect: array accesses go through pointers that advance,
//! and values that recur are computed after a counted loop instead of in it.

use crate::induction::{Induction, Recurrence};
use crate::linear::Linear;
use crate::nest::{ENTRY, Nest, Shape, with_loops};
use basalt_graph::{Access, Block, Context, Graph, Op, Place, Type, Value};
use basalt_layout::Storage;

/// Each pointer takes a register throughout the loop.
const MAX_POINTERS: usize = 12;

/// How many elements apart two accesses through one pointer may be, so that the offset fits an instruction.
const MAX_REACH: i32 = 255;

/// Accesses to one array whose indices differ by constants, or, without a recurrence, that share an offset.
struct Group {
    array: Value,
    /// Those of its last member.
    access: Access,
    index: Option<Recurrence>,
    /// Each with the constant of its index.
    members: Vec<(Value, i32)>,
}

pub fn reduce_strength(graph: &mut Graph, _: &mut Context<'_>) {
    with_loops(graph, |nest, mut shapes| {
        shapes.retain(|shape| shape.height == 0 && nest.body(shape).all(|value| !nest.graph[value].op.can_collect()));
        nest.close(&mut shapes);
        for shape in &shapes {
            let induction = Induction::new(nest, shape);
            compute_final_values(nest, shape, &induction);
            for group in find_groups(nest, shape, &induction).iter().take(MAX_POINTERS) {
                match &group.index {
                    Some(index) => advance_pointer(nest, shape, group, index),
                    None => hoist_offset(nest, shape, group),
                }
            }
        }
    });
}

fn compute_final_values(nest: &mut Nest<'_>, shape: &Shape, induction: &Induction) {
    let (Some(counter), [(_, exit)]) = (nest.counter(shape), &shape.exits[..]) else { return };
    let count = Linear::of(nest.graph, nest.graph[counter].args[ENTRY]);
    for phi in nest.graph[*exit].phis.clone() {
        if let Some(recurrence) = induction.get(nest, shape, nest.graph[phi].args[0]) {
            let last = nest.last_value(*exit, &recurrence, &count);
            nest.graph.replace(phi, last);
        }
    }
}

fn find_groups(nest: &Nest<'_>, shape: &Shape, induction: &Induction) -> Vec<Group> {
    let mut groups: Vec<Group> = Vec::new();
    // A pointer costs something on every entry, which an access that seldom runs does not repay.
    let often = shape.blocks.iter().filter(|&&block| nest.frequencies[block] * 4.0 >= nest.frequencies[shape.header]);
    for &value in often.flat_map(|&block| &nest.graph[block].nodes) {
        let node = &nest.graph[value];
        let ((Op::Load(access), &[array, _]) | (Op::Store(access), &[array, _, _])) = (node.op, &node.args[..]) else {
            continue;
        };
        // A card mark needs the array.
        let marks_card = access.storage == Storage::Reference && matches!(node.op, Op::Store(_));
        let is_element = matches!(access.place.whole(), Place::Elements(_)) && nest.graph[array].ty == Type::Reference;
        if marks_card || access.ordered || !is_element || !nest.is_invariant(shape, array) {
            continue;
        }
        let index = induction.element(nest, shape, value);
        let constant = index.as_ref().map_or(0, |index| index.first.constant);
        let related = groups.iter_mut().find(|group| {
            let is_near = constant.wrapping_sub(group.members[0].1).unsigned_abs() <= MAX_REACH as u32;
            let follows = match (&group.index, &index) {
                (Some(a), Some(b)) => a.is_parallel_to(b) && is_near,
                (a, b) => a == b && group.access.offset == access.offset,
            };
            (group.array, group.access.storage) == (array, access.storage) && follows
        });
        match related {
            Some(group) => {
                group.members.push((value, constant));
                group.index = index;
            }
            None => groups.push(Group { array, access, index, members: vec![(value, constant)] }),
        }
    }
    groups
}

impl Nest<'_> {
    /// The address of an element, computed at the end of `block`.
    pub fn element_address(&mut self, block: Block, array: Value, storage: Storage, index: &Linear) -> Value {
        let bytes = index.times(storage.bytes() as i32).offset(basalt_layout::object::ELEMENTS_OFFSET as i32);
        let mut address = array;
        if !index.terms.is_empty() {
            let variable = self.sum(block, &Linear { constant: 0, ..index.clone() });
            let scaled = self.emit_with(block, Op::Shl, variable, storage.log2_bytes() as i32);
            address = self.emit(block, Op::Add, Type::Address, &[address, scaled]);
        }
        let constant = self.graph.int(bytes.constant);
        self.emit(block, Op::Add, Type::Address, &[address, constant])
    }
}

/// The pointer is at the element of the last access, which can then advance it for free.
fn advance_pointer(nest: &mut Nest<'_>, shape: &Shape, group: &Group, index: &Recurrence) {
    let storage = group.access.storage;
    let mut pointer = nest.element_address(shape.preheader, group.array, storage, &index.first);
    if !index.is_invariant() {
        let stride = nest.sum(shape.preheader, &index.step.times(storage.bytes() as i32));
        pointer = nest.add_phi(shape.header, Type::Address, &[pointer]);
        let next = nest.emit(shape.latch, Op::Add, Type::Address, &[pointer, stride]);
        nest.graph[pointer].args.push(next);
    }
    for &(value, constant) in &group.members {
        let node = &mut nest.graph[value];
        if let Op::Load(access) | Op::Store(access) = &mut node.op {
            access.offset = constant.wrapping_sub(index.first.constant) << storage.log2_bytes();
            access.scale = 0;
        }
        node.args.remove(1);
        node.args[0] = pointer;
    }
}

/// The machine can add an index or an offset to a base, but not both.
fn hoist_offset(nest: &mut Nest<'_>, shape: &Shape, group: &Group) {
    let offset = nest.graph.int(group.access.offset);
    let elements = nest.emit(shape.preheader, Op::Add, Type::Address, &[group.array, offset]);
    for &(value, _) in &group.members {
        let node = &mut nest.graph[value];
        if let Op::Load(access) | Op::Store(access) = &mut node.op {
            access.offset = 0;
        }
        node.args[0] = elements;
    }
}
