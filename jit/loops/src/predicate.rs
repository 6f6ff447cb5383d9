//! Replaces guards on values that recur, range checks above all, with guards on their extremes ahead of the loop.

use crate::count::{Test, TripCount};
use crate::entry::Entry;
use crate::hoist::hoisted_trap;
use crate::induction::Induction;
use crate::linear::Linear;
use crate::nest::{Nest, Shape};
use basalt_graph::{Block, Condition, Op, Value};
use basalt_layout::site::{Reason, Trap};

/// Two checks ahead of the loop replace one inside, which needs a few iterations to pay.
const MIN_TRIPS: f32 = 2.0;

/// The widest spread of constants, and the longest step, that one family of guards may have.
const MAX_SPREAD: i32 = 1 << 20;

/// Guards whose values differ by a constant, and which share their limit.
struct Family {
    /// That of the member with the least constant.
    test: Test,
    spread: i32,
    trap: Trap,
    members: Vec<(Block, Value)>,
}

pub fn predicate(nest: &mut Nest<'_>, shape: &Shape, entry: &mut Entry) {
    if shape.trips < MIN_TRIPS {
        return;
    }
    let induction = Induction::new(nest, shape);
    let families = find_families(nest, shape, entry, &induction);
    if families.is_empty() {
        return;
    }
    let Some(mut trips) = TripCount::new(nest, shape, &induction, entry) else { return };
    for family in families {
        if check_extremes(nest, entry, &mut trips, &family).is_some() {
            for (block, guard) in family.members {
                nest.graph[block].nodes.retain(|&value| value != guard);
            }
        }
    }
}

fn find_families(nest: &Nest<'_>, shape: &Shape, entry: &Entry, induction: &Induction) -> Vec<Family> {
    let mut families: Vec<Family> = Vec::new();
    for block in nest.own_blocks(shape) {
        let certain = shape.exits.len() == 1 && nest.cfg.dominates(block, shape.latch);
        let Some(trap) = hoisted_trap(nest, shape, entry, block, certain) else { continue };
        for &guard in &nest.graph[block].nodes {
            let Op::Guard(own) = nest.graph[guard].op else { continue };
            let Some(test) = Test::of(nest, shape, induction, nest.graph[guard].args[0], true) else { continue };
            let is_moderate = |constant: i32| (-MAX_SPREAD..MAX_SPREAD).contains(&constant);
            if matches!(test.condition, Condition::Eq | Condition::Ne) || !is_moderate(test.varying.step.constant) {
                continue;
            }
            let trap = if matches!(own.reason, Reason::LongLoop | Reason::Overlap) { own } else { trap };
            let constant = test.varying.first.constant;
            let related = families.iter_mut().find(|family| {
                family.trap == trap
                    && (family.test.condition, &family.test.limit) == (test.condition, &test.limit)
                    && family.test.varying.is_parallel_to(&test.varying)
                    && family.spread < MAX_SPREAD
                    && is_moderate(constant.wrapping_sub(family.test.varying.first.constant))
            });
            let Some(family) = related else {
                families.push(Family { test, spread: 0, trap, members: vec![(block, guard)] });
                continue;
            };
            let beyond = constant.wrapping_sub(family.test.varying.first.constant);
            family.spread = i32::max(family.spread, beyond) - beyond.min(0);
            if beyond < 0 {
                family.test = test;
            }
            family.members.push((block, guard));
        }
    }
    families
}

/// The family's values run from `low` up to `high` over less than half the circle of integers. Unless they wrap around
/// on the way, the test holds for all if it holds for the worse end.
fn check_extremes(nest: &mut Nest<'_>, entry: &mut Entry, trips: &mut TripCount, family: &Family) -> Option<()> {
    use Condition::*;
    let (Test { varying, condition, limit }, trap) = (&family.test, Some(family.trap));
    let repeats = trips.count.offset(-1);
    let travel = nest.product(entry.block, &repeats, &varying.step);
    let room = i32::MAX - family.spread;
    match varying.step.as_constant() {
        Some(step) => trips.limit(nest, entry, room / step.abs(), trap)?,
        None => {
            trips.limit(nest, entry, i32::MAX, trap)?;
            let overflow = nest.combine(entry.block, Op::MulHigh, &repeats, &varying.step);
            entry.require(nest, (&overflow, Eq, &0.into()), trap)?;
            entry.require(nest, (&travel, BelowEq, &room.into()), trap)?;
        }
    }
    let (first, last) = (varying.first.clone(), varying.first.plus(&travel));
    let descends = varying.step.as_constant().is_some_and(|step| step < 0);
    let (low, high) = if descends { (last, first.offset(family.spread)) } else { (first, last.offset(family.spread)) };

    let is_range_check = matches!(condition, Below | BelowEq) && entry.range(nest.graph, limit).min >= 0;
    let is_ascending_from_zero = *condition == Ge && limit.as_constant() == Some(0) && !descends;
    if is_range_check {
        entry.require(nest, (&low, Ge, &Linear::default()), trap)?;
    } else if is_ascending_from_zero {
        entry.require(nest, (&high, Ge, limit), trap)?;
    } else {
        entry.require(nest, (&low, if condition.is_unsigned() { BelowEq } else { Le }, &high), trap)?;
    }
    match condition {
        // In this form, a loop that runs up to the length needs no guard.
        Below if is_range_check && high.constant < 0 => entry.require(nest, (&high.offset(1), BelowEq, limit), trap),
        Lt | Le | Below | BelowEq => entry.require(nest, (&high, *condition, limit), trap),
        _ => entry.require(nest, (&low, *condition, limit), trap),
    }
}
