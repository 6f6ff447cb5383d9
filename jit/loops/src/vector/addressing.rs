//! Decides how each access gets its vectors: through which pointer, and whether straight from memory.

use super::plan::{Element, Plan};
use crate::linear::Linear;
use crate::nest::Nest;
use basalt_graph::{Block, Op, Type, VECTOR_BYTES, Value};
use std::cmp::Reverse;

/// The furthest that a stencil's tap can lag behind another, in bytes, and be cut out of its vectors.
const MAX_LAG: i32 = 7;

/// Each realigned pointer needs one of the few registers that can hold a byte count.
const MAX_REALIGNED: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Alignment {
    Aligned,
    Unaligned,
    /// Loads aligned vectors and joins them, with this count. Unlike an unaligned load, that leaves room for a store.
    Realigned(Value),
}

/// Accesses a whole number of vectors apart share a pointer, which is at the last vector of the last of them.
pub struct Pointer {
    leader: usize,
    /// From the leader's first element, in bytes.
    offset: i32,
    pub step: i32,
    pub alignment: Alignment,
}

/// The vectors of an access in one vector iteration.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Window {
    pub pointer: usize,
    pub offset: i32,
}

pub struct Addressing {
    pub pointers: Vec<Pointer>,
    /// For each access, its window and how many bytes it lags behind that.
    pub windows: Vec<(Window, i32)>,
    /// How many iterations before the first the head starts, so that the anchor is aligned.
    pub skipped: Linear,
    /// The pointers in the head.
    pub first: Vec<Value>,
}

impl Addressing {
    pub fn new(nest: &mut Nest<'_>, block: Block, plan: &Plan) -> Addressing {
        let dense = (0..plan.elements.len()).filter(|&index| plan.elements[index].stride == 1);
        let preference = |&index: &usize| {
            let element = &plan.elements[index];
            (element.store.is_none(), Reverse(element.bytes()), foremost_tap(plan, index).1)
        };
        let anchor = dense.min_by_key(preference);
        let skipped = anchor.map_or(Linear::default(), |anchor| misalignment(nest, block, &plan.elements[anchor]));
        let mut addressing = Addressing { pointers: Vec::new(), windows: Vec::new(), skipped, first: Vec::new() };
        (0..plan.elements.len()).for_each(|index| addressing.add_window(plan, index, anchor));
        for (window, _) in &mut addressing.windows {
            window.offset -= addressing.pointers[window.pointer].offset;
        }
        for index in 0..addressing.pointers.len() {
            let start = addressing.start(nest, block, plan, index);
            addressing.first.push(start);
        }
        addressing
    }

    fn add_window(&mut self, plan: &Plan, index: usize, anchor: Option<usize>) {
        let (index, lag) = foremost_tap(plan, index);
        let element = &plan.elements[index];
        let step = plan.lanes() * element.stride * i32::from(element.bytes());
        let near = |(at, pointer): (usize, &Pointer)| Some((at, vectors_apart(plan, pointer.leader, index)?));
        let (pointer, offset) = self.pointers.iter().enumerate().find_map(near).unwrap_or_else(|| {
            let is_aligned = anchor.is_some_and(|anchor| vectors_apart(plan, anchor, index).is_some());
            let alignment = if is_aligned { Alignment::Aligned } else { Alignment::Unaligned };
            self.pointers.push(Pointer { leader: index, offset: 0, step, alignment });
            (self.pointers.len() - 1, 0)
        });
        self.pointers[pointer].offset = offset + step - VECTOR_BYTES;
        self.windows.push((Window { pointer, offset }, lag));
    }

    fn start(&mut self, nest: &mut Nest<'_>, block: Block, plan: &Plan, index: usize) -> Value {
        let (pointer, element) = (&self.pointers[index], &plan.elements[self.pointers[index].leader]);
        let shift = pointer.offset / i32::from(element.bytes()) - plan.channel_of(element);
        let first = element.first.plus_times(&self.skipped, -element.stride).offset(shift);
        let address = nest.element_address(block, element.array, element.storage, &first);
        if !self.should_realign(plan, index) {
            return address;
        }
        // The vector that holds the last byte, which has nothing of the next iteration if the address is aligned.
        let to_last_byte = nest.graph.int(VECTOR_BYTES - 1);
        let address = nest.emit(block, Op::Add, Type::Address, &[address, to_last_byte]);
        let bits = nest.emit(block, Op::Bitcast, Type::Int, &[address]);
        self.pointers[index].alignment = Alignment::Realigned(nest.emit_with(block, Op::Xor, bits, -1));
        address
    }

    /// It pays where memory is the limit. It reads ahead, which is harmless if the array is stored to only in step.
    fn should_realign(&self, plan: &Plan, pointer: usize) -> bool {
        let accesses = || plan.elements.iter().zip(&self.windows);
        let is_realigned = |other: &&Pointer| matches!(other.alignment, Alignment::Realigned(_));
        let allows = |(element, &(window, lag)): (&Element, &(Window, i32))| match element.store {
            Some(_) => self.pointers[window.pointer].alignment == Alignment::Aligned,
            None => window.pointer != pointer || lag == 0,
        };
        self.pointers[pointer].alignment == Alignment::Unaligned
            && plan.is_memory_bound()
            && !plan.is_carried
            && self.pointers.iter().filter(is_realigned).count() < MAX_REALIGNED
            && accesses().any(|access| access.0.store.is_some())
            && accesses().all(allows)
    }
}

/// The load that is furthest ahead of this access and near enough to stand in for it, and by how many bytes it is ahead.
fn foremost_tap(plan: &Plan, index: usize) -> (usize, i32) {
    let element = &plan.elements[index];
    let related = || plan.elements.iter().enumerate().filter_map(|(at, other)| Some((at, element.distance_to(other)?)));
    if element.stride > 1 || related().any(|(at, _)| plan.elements[at].store.is_some()) {
        return (index, 0);
    }
    let ahead = related().map(|(at, distance)| (at, distance * i32::from(element.bytes())));
    // Counting from the foremost of all keeps a tap from leaning on one that itself lags.
    let foremost = ahead.clone().map(|tap| tap.1).fold(0, i32::max);
    let run = |bytes: i32| (foremost - bytes) / (MAX_LAG + 1);
    ahead.filter(|tap| run(tap.1) == run(0)).max_by_key(|tap| tap.1).unwrap_or((index, 0))
}

/// The offset in bytes from the vectors of one access to those of another, if that is a few whole vectors.
fn vectors_apart(plan: &Plan, from: usize, to: usize) -> Option<i32> {
    let (from, to) = (&plan.elements[from], &plan.elements[to]);
    let distance = from.distance_to(to)? - plan.channel_of(to) + plan.channel_of(from);
    Some(distance * i32::from(to.bytes()))
        .filter(|offset| offset % VECTOR_BYTES == 0 && offset.abs() <= 2 * VECTOR_BYTES)
}

/// How many elements an access starts after the last aligned address.
fn misalignment(nest: &mut Nest<'_>, block: Block, element: &Element) -> Linear {
    let address = nest.element_address(block, element.array, element.storage, &element.first);
    let bits = nest.emit(block, Op::Bitcast, Type::Int, &[address]);
    let bytes = nest.emit_with(block, Op::And, bits, VECTOR_BYTES - 1);
    Linear::term(nest.emit_with(block, Op::Ushr, bytes, element.storage.log2_bytes() as i32))
}
