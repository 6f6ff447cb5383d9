//! Which accesses of a loop may meet: what can be proved, and the tests for the rest.

use super::Refusal;
use super::plan::{Element, Plan};
use crate::linear::Linear;
use crate::nest::Nest;
use basalt_graph::{Block, Condition, Op, Type, VECTOR_BYTES, Value};
use basalt_layout::object::READABLE_MARGIN;

/// Constants further apart than this are treated like unknown distances.
const MAX_SPREAD: u32 = 1 << 16;

impl Element {
    /// How many elements further on `other` is, if that is a constant.
    pub fn distance_to(&self, other: &Element) -> Option<i32> {
        let distance = other.first.minus(&self.first).as_constant()?;
        (self.array == other.array && self.stride == other.stride && distance.unsigned_abs() < MAX_SPREAD)
            .then_some(distance)
    }

    fn may_meet(&self, other: &Element) -> bool {
        self.storage == other.storage && (self.store.is_some() || other.store.is_some())
    }
}

impl Plan {
    /// Which of the elements that an iteration steps over an access touches, counting from the lowest access.
    pub fn channel_of(&self, element: &Element) -> i32 {
        self.elements.iter().filter_map(|other| other.distance_to(element)).fold(0, i32::max) % element.stride
    }

    /// Each two accesses that may meet, in the order of the body.
    fn pairs(&self) -> impl Iterator<Item = (&Element, &Element)> {
        let earlier = |(index, later)| self.elements[..index].iter().map(move |earlier| (earlier, later));
        self.elements.iter().enumerate().flat_map(earlier).filter(|(earlier, later)| earlier.may_meet(later))
    }

    /// The stores that fill the gaps of a strided one, itself included, in the order of memory.
    pub fn channels(&self, store: &Element) -> Vec<usize> {
        let is_channel =
            |&index: &usize| self.elements[index].store.is_some() && store.distance_to(&self.elements[index]).is_some();
        let mut channels: Vec<_> = (0..self.elements.len()).filter(is_channel).collect();
        channels.sort_by_key(|&index| store.distance_to(&self.elements[index]));
        channels
    }
}

/// Checks the distances that are constant. Gives whether a vector iteration may touch what another one writes.
pub fn check_dependences(plan: &Plan) -> Result<bool, Refusal> {
    for element in &plan.elements {
        if plan.lanes() * element.stride * i32::from(element.bytes()) + 2 * VECTOR_BYTES > READABLE_MARGIN as i32 {
            return Err("its loads would reach too far past the array");
        }
        if element.store.is_some() && element.stride > 1 {
            let channels: Vec<_> = plan.channels(element).into_iter().map(|index| &plan.elements[index]).collect();
            let is_whole =
                channels.iter().map(|channel| channels[0].distance_to(channel)).eq((0..element.stride).map(Some));
            if !is_whole || channels.iter().any(|channel| channel.store.is_some_and(|store| store.condition.is_some()))
            {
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
    // Where arrays have to be distinct, one test is enough.
    let needs_distinct = |&(a, b, _, spread): &(&Element, &Element, Linear, i32)| {
        a.array != b.array && (spread > 0 || a.stride > 1 || b.stride > 1)
    };
    let mut distinct: Vec<_> =
        families.iter().filter(|family| needs_distinct(family)).map(|(a, b, ..)| [a.array, b.array]).collect();
    distinct.sort_unstable();
    distinct.dedup();
    families.retain(|(a, b, ..)| !distinct.contains(&[a.array, b.array]));
    let mut tests: Vec<_> = distinct.into_iter().map(|[a, b]| nest.compare(block, Condition::Ne, a, b)).collect();
    let test = |(a, b, distance, spread): (&Element, &Element, Linear, i32)| {
        let distinct = (a.array != b.array).then(|| nest.compare(block, Condition::Ne, a.array, b.array));
        // Indices are in range in every iteration, so neither side overflows as an unsigned number.
        let travel = nest.sum(block, &count.times(a.stride.max(b.stride)).offset(spread));
        let distance = nest.sum(block, &distance);
        let apart = nest.emit(block, Op::Abs, Type::Int, &[distance]);
        let is_far = nest.compare(block, Condition::AboveEq, apart, travel);
        let in_step = (spread == 0 && a.stride == 1 && b.stride == 1)
            .then(|| nest.emit_with(block, Op::Compare(Condition::Eq), distance, 0));
        distinct.into_iter().chain(in_step).fold(is_far, |any, test| nest.emit(block, Op::Or, Type::Bool, &[test, any]))
    };
    tests.extend(families.into_iter().map(test));
    tests
}
