//! Sorts the array accesses of a counted loop into [`Stream`]s, so that the scheduler can overlap its iterations.
//!
//! What cannot be proved is guarded on entry: that two arrays are not the same, or that two indices are far apart.

use crate::count::TripCount;
use crate::entry::Entry;
use crate::induction::{Induction, Recurrence};
use crate::linear::Linear;
use crate::nest::{Nest, Shape};
use basalt_graph::{Condition, Op, Place, Stream, Value};
use basalt_layout::Storage;
use basalt_layout::site::Reason;

/// Pairs of accesses are compared, so larger loops are left alone.
const MAX_ACCESSES: usize = 48;
const MAX_GUARDS: usize = 10;
const MAX_STEP: i32 = 1 << 10;

/// Below this, iterations hardly overlap in time.
const MIN_TRIPS: f32 = 3.0;

struct Touch {
    node: Value,
    array: Value,
    storage: Storage,
    index: Option<Recurrence>,
    writes: bool,
}

/// How two accesses to arrays of the same type, at least one of them a store, can meet.
enum Meeting {
    Never,
    InOneIteration,
    AnyTime,
    Unless(Separation),
}

#[derive(PartialEq)]
enum Separation {
    Distinct(Value, Value),
    /// The indices, which have this stride, are further apart than either travels.
    Apart(Linear, i32),
}

pub fn separate_streams(
    nest: &mut Nest<'_>,
    shape: &Shape,
    induction: &Induction,
    entry: &mut Entry,
    trips: &mut TripCount,
    scope: u8,
) {
    let touches: Vec<_> = nest.body(shape).filter_map(|node| Touch::of(nest, shape, induction, node)).collect();
    if touches.len() > MAX_ACCESSES || shape.trips < MIN_TRIPS {
        return;
    }
    let mut streams: Vec<_> =
        (0..touches.len()).map(|index| Stream { scope, index: index as u8, carried: false }).collect();
    let mut assured = Vec::new();
    for (later, b) in touches.iter().enumerate() {
        for (earlier, a) in touches[..=later].iter().enumerate() {
            if a.storage != b.storage || !a.writes && !b.writes {
                continue;
            }
            let carried = match a.meets(b) {
                Meeting::Never => continue,
                Meeting::Unless(separation) if assured.contains(&separation) => continue,
                Meeting::Unless(separation) if assured.len() < MAX_GUARDS => {
                    if separation.assure(nest, entry, trips).is_some() {
                        assured.push(separation);
                        continue;
                    }
                    true
                }
                Meeting::InOneIteration => false,
                Meeting::AnyTime | Meeting::Unless(_) => true,
            };
            let (kept, absorbed) = (streams[earlier], streams[later]);
            let joined = Stream { carried: carried || kept.carried || absorbed.carried, ..kept };
            streams.iter_mut().filter(|stream| [kept, absorbed].contains(stream)).for_each(|stream| *stream = joined);
        }
    }
    for (touch, stream) in touches.iter().zip(streams) {
        if let Op::Load(access) | Op::Store(access) = &mut nest.graph[touch.node].op {
            access.place = Place::Stream(touch.storage, stream);
        }
    }
}

impl Touch {
    /// An access that is left out keeps its whole place, and so overlaps every stream.
    fn of(nest: &Nest<'_>, shape: &Shape, induction: &Induction, node: Value) -> Option<Touch> {
        let (Op::Load(access) | Op::Store(access)) = nest.graph[node].op else { return None };
        let (array, storage) = (nest.graph[node].args[0], access.storage);
        let writes = matches!(nest.graph[node].op, Op::Store(_));
        let is_plain = access.place == Place::Elements(storage) && !access.ordered;
        (is_plain && nest.graph[array].ty == basalt_graph::Type::Reference && nest.is_invariant(shape, array))
            .then(|| Touch { node, array, storage, index: induction.element(nest, shape, node), writes })
    }

    fn meets(&self, other: &Touch) -> Meeting {
        if self.array != other.array {
            return Meeting::Unless(Separation::Distinct(self.array.min(other.array), self.array.max(other.array)));
        }
        let (Some(a), Some(b)) = (&self.index, &other.index) else { return Meeting::AnyTime };
        let Some(step) = a.step.as_constant().filter(|step| a.step == b.step && (-MAX_STEP..MAX_STEP).contains(step))
        else {
            return Meeting::AnyTime;
        };
        let distance = b.first.minus(&a.first);
        match (distance.as_constant(), step) {
            (Some(0) | None, 0) => Meeting::AnyTime,
            (Some(0), _) => Meeting::InOneIteration,
            (Some(_), 0) => Meeting::Never,
            (Some(distance), _) if distance.wrapping_rem(step) != 0 => Meeting::Never,
            (Some(_), _) => Meeting::AnyTime,
            (None, _) if distance.terms[0].1 < 0 => Meeting::Unless(Separation::Apart(distance.times(-1), step.abs())),
            (None, _) => Meeting::Unless(Separation::Apart(distance, step.abs())),
        }
    }
}

impl Separation {
    fn assure(&self, nest: &mut Nest<'_>, entry: &mut Entry, trips: &mut TripCount) -> Option<()> {
        let trap = entry.trap(Reason::Overlap);
        match self {
            &Separation::Distinct(a, b) => {
                let trap = trap?;
                let test = nest.compare(entry.block, Condition::Ne, a, b);
                entry.guard(nest, test, trap);
                Some(())
            }
            Separation::Apart(distance, stride) => {
                trips.limit(nest, entry, i32::MAX / stride, trap)?;
                let travel = trips.count.offset(-1).times(*stride).offset(1);
                if *distance == travel {
                    return Some(());
                }
                let distance = nest.sum(entry.block, distance);
                let apart = nest.emit(entry.block, Op::Abs, basalt_graph::Type::Int, &[distance]);
                entry.require(nest, (&Linear::of(nest.graph, apart), Condition::Ge, &travel), trap)
            }
        }
    }
}
