//! Which accesses of a loop may meet, and the vector loads and stores for them.

use super::Refusal;
use super::lanes::{Emitter, Parts};
use super::plan::{Element, Plan, Store};
use crate::linear::Linear;
use crate::nest::Nest;
use basalt_graph::{Block, Condition, Lane, Op, Place, Stream, Type, VECTOR_BYTES, Value, VectorAccess, VectorOp};
use basalt_layout::object::READABLE_MARGIN;

/// Scalar loops number their scopes from 1, and stop short of this.
pub const VECTOR_SCOPE: u8 = u8::MAX;

/// Constants further apart than this are treated like unknown distances.
const MAX_SPREAD: u32 = 1 << 16;

impl Element {
    /// How many elements further on `other` is, if that is a constant.
    pub fn distance_to(&self, other: &Element) -> Option<i32> {
        let distance = other.first.minus(&self.first).as_constant()?;
        (self.array == other.array && self.stride == other.stride && distance.unsigned_abs() < MAX_SPREAD).then_some(distance)
    }

    fn may_meet(&self, other: &Element) -> bool {
        self.storage == other.storage && (self.store.is_some() || other.store.is_some())
    }
}

impl Plan {
    /// Each two accesses that may meet, in the order of the body.
    fn pairs(&self) -> impl Iterator<Item = (&Element, &Element)> {
        let earlier = |(index, later)| self.elements[..index].iter().map(move |earlier| (earlier, later));
        self.elements.iter().enumerate().flat_map(earlier).filter(|(earlier, later)| earlier.may_meet(later))
    }

    /// The stores that fill the gaps of a strided one, itself included, in the order of memory.
    pub fn channels(&self, store: &Element) -> Vec<usize> {
        let is_channel = |&index: &usize| self.elements[index].store.is_some() && store.distance_to(&self.elements[index]).is_some();
        let mut channels: Vec<_> = (0..self.elements.len()).filter(is_channel).collect();
        channels.sort_by_key(|&index| store.distance_to(&self.elements[index]));
        channels
    }
}

/// Checks the distances that are constant. Gives whether a vector iteration may touch what another one writes.
pub fn check_dependences(plan: &Plan) -> Result<bool, Refusal> {
    for element in &plan.elements {
        if plan.lanes() * element.stride * i32::from(element.bytes()) + VECTOR_BYTES > READABLE_MARGIN as i32 {
            return Err("its loads would reach too far past the array");
        }
        if element.store.is_some() && element.stride > 1 {
            let channels: Vec<_> = plan.channels(element).into_iter().map(|index| &plan.elements[index]).collect();
            let is_whole = channels.iter().map(|channel| channels[0].distance_to(channel)).eq((0..element.stride).map(Some));
            if !is_whole || channels.iter().any(|channel| channel.store.is_some_and(|store| store.condition.is_some())) {
                return Err("its stores leave gaps");
            }
        }
    }
    let mut is_carried = false;
    for (earlier, later) in plan.pairs() {
        match earlier.distance_to(later) {
            // The channels of a strided store are written together, at the last one's place in the body.
            Some(distance) if later.stride > 1 => {
                let store = if later.store.is_some() { later } else { earlier };
                let start = &plan.elements[plan.channels(store)[0]];
                let in_frame = |element| start.distance_to(element).is_some_and(|at| (0..store.stride).contains(&at));
                if !in_frame(earlier) || !in_frame(later) || distance == 0 && later.store.is_none() {
                    return Err("an iteration depends on an earlier one");
                }
            }
            Some(distance) if 0 < distance && distance < plan.lanes() => {
                return Err("an iteration depends on an earlier one");
            }
            Some(distance) => is_carried |= distance != 0,
            None => {}
        }
    }
    Ok(is_carried)
}

/// The conditions under which accesses at unknown distances meet in the same iteration or not at all.
pub fn overlap_tests(nest: &mut Nest<'_>, block: Block, plan: &Plan, count: &Linear) -> Vec<Value> {
    // Pairs of the same arrays whose distances differ by constants share a test.
    let mut families: Vec<(&Element, &Element, Linear, i32)> = Vec::new();
    for (a, b) in plan.pairs().filter(|(a, b)| a.distance_to(b).is_none()) {
        let (a, b) = if a.array <= b.array { (a, b) } else { (b, a) };
        let distance = b.first.minus(&a.first);
        let related = families.iter_mut().find(|(x, y, known, _)| {
            let is_near = distance.minus(known).as_constant().is_some_and(|apart| apart.unsigned_abs() < MAX_SPREAD);
            is_near && (x.array, y.array, x.stride, y.stride) == (a.array, b.array, a.stride, b.stride)
        });
        match related {
            Some((_, _, known, spread)) => *spread = distance.minus(known).constant.abs().max(*spread),
            None => families.push((a, b, distance, 0)),
        }
    }
    let test = |(a, b, distance, spread): (&Element, &Element, Linear, i32)| {
        let distinct = (a.array != b.array).then(|| nest.compare(block, Condition::Ne, a.array, b.array));
        if let Some(distinct) = distinct.filter(|_| spread > 0 || a.stride > 1 || b.stride > 1) {
            return distinct;
        }
        // Indices are in range in every iteration, so neither side overflows as an unsigned number.
        let travel = nest.sum(block, &count.times(a.stride.max(b.stride)).offset(spread));
        let distance = nest.sum(block, &distance);
        let apart = nest.emit(block, Op::Abs, Type::Int, &[distance]);
        let is_far = nest.compare(block, Condition::AboveEq, apart, travel);
        let in_step = (spread == 0 && a.stride == 1 && b.stride == 1).then(|| nest.emit_with(block, Op::Compare(Condition::Eq), distance, 0));
        distinct.into_iter().chain(in_step).fold(is_far, |any, test| nest.emit(block, Op::Or, Type::Bool, &[test, any]))
    };
    families.into_iter().map(test).collect()
}

/// Where the vectors of an access start, in one vector iteration.
#[derive(Clone, Copy)]
pub struct Position {
    pub pointer: Value,
    pub offset: i32,
    pub aligned: bool,
}

impl Emitter<'_, '_> {
    /// Runs the loads and stores, in the order of the body.
    pub fn access_memory(&mut self, positions: &[Position]) {
        let plan = self.plan;
        for (index, element) in plan.elements.iter().enumerate() {
            match element.store {
                None => {
                    let loaded = self.load(element, positions[index]);
                    self.loads.insert(index, loaded);
                }
                Some(_) if element.stride == 1 => self.store(&[index], positions[index]),
                Some(_) => {
                    let channels = plan.channels(element);
                    if channels.iter().all(|&channel| channel <= index) {
                        self.store(&channels, positions[channels[0]]);
                        self.raw_loads.clear();
                    }
                }
            }
        }
    }

    fn vector_access(&self, element: &Element, position: Position, part: usize) -> VectorAccess {
        let stream = Place::Stream(element.storage, Stream { scope: VECTOR_SCOPE, index: 0, carried: false });
        let place = if self.plan.is_carried || self.active.is_some() { stream.whole() } else { stream };
        let offset = position.offset + part as i32 * VECTOR_BYTES;
        VectorAccess { place, offset, aligned: position.aligned }
    }

    fn load(&mut self, element: &Element, start: Position) -> Parts {
        let bytes = element.bytes();
        // The channels of a strided load share their vectors, which start at the first.
        let mut parts = Parts::new();
        for part in 0..self.part_count(bytes) * element.stride as usize {
            let op = Op::VectorLoad(self.vector_access(element, start, part));
            let shared = self.raw_loads.get(&(op, start.pointer)).copied().filter(|_| element.stride > 1);
            let loaded = shared.unwrap_or_else(|| self.nest.emit(self.block, op, Type::Vector, &[start.pointer]));
            self.raw_loads.insert((op, start.pointer), loaded);
            parts.push(loaded);
        }
        let parts = self.separate(parts, element.stride, self.plan.channel_of(element), bytes);
        self.out_of_memory_order(parts, bytes)
    }

    fn store(&mut self, channels: &[usize], position: Position) {
        let elements = &self.plan.elements;
        let (element, bytes) = (&elements[channels[0]], elements[channels[0]].bytes());
        let stores = channels.iter().filter_map(|&channel| elements[channel].store);
        let stored = |store: Store| {
            let parts = self.lanes(store.value, bytes);
            self.in_memory_order(parts, bytes)
        };
        let values: Vec<_> = stores.map(stored).collect();
        let values = self.interleave(&values, bytes);
        let masks = self.store_masks(element);
        for (part, value) in values.into_iter().enumerate() {
            let args: Vec<_> = [position.pointer, value].into_iter().chain(masks.as_ref().map(|masks| masks[part])).collect();
            let op = Op::VectorStore(self.vector_access(element, position, part));
            self.nest.emit(self.block, op, Type::Void, &args);
        }
    }

    fn store_masks(&mut self, element: &Element) -> Option<Parts> {
        let (bytes, condition) = (element.bytes(), element.store?.condition);
        let is_dense = element.stride == 1;
        if condition.is_none() && is_dense && bytes == self.plan.expressions.narrowest {
            return self.active.map(|active| Parts::from_slice(&[active]));
        }
        let width = condition.map_or(bytes, |condition| self.plan.expressions[condition].floor.max(bytes));
        let masks = match (condition.map(|condition| self.lanes(condition, width)), self.active_masks(width)) {
            (Some(chosen), Some(active)) => self.each(VectorOp::And, Lane::signed(width), &[&chosen, &active]),
            (chosen, active) => chosen.or(active)?,
        };
        if is_dense && width == bytes && bytes == self.plan.widest() {
            return Some(masks);
        }
        let mut flags = self.flags(&masks, width);
        for from in [4, 2].into_iter().filter(|&from| bytes < from && from <= width) {
            flags = self.pack(VectorOp::Pack, Lane::signed(from), &flags, None);
        }
        let flags = self.in_memory_order(flags, bytes);
        let flags = self.interleave(&vec![flags; element.stride as usize], bytes);
        Some(self.masks(&flags, bytes))
    }

    /// Rearranges lanes that are narrower than the widest element, so that widening them gives the order of memory.
    pub fn out_of_memory_order(&mut self, parts: Parts, bytes: u8) -> Parts {
        let widths = [1, 2].into_iter().filter(|width| (bytes..self.plan.widest()).contains(width));
        widths.fold(parts, |parts, width| self.each(VectorOp::Shuffle, Lane::signed(width), &[&parts]))
    }

    fn in_memory_order(&mut self, parts: Parts, bytes: u8) -> Parts {
        let widths = [2, 1].into_iter().filter(|width| (bytes..self.plan.widest()).contains(width));
        widths.fold(parts, |parts, width| self.each(VectorOp::Deal, Lane::signed(width), &[&parts]))
    }
}

impl Plan {
    /// Which of the elements that an iteration steps over an access touches, counting from the lowest access.
    pub fn channel_of(&self, element: &Element) -> i32 {
        self.elements.iter().filter_map(|other| other.distance_to(element)).fold(0, i32::max) % element.stride
    }
}
