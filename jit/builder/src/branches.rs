//! Branches and switches. A way that the profile never saw taken becomes a deoptimization.

use crate::{Builder, Step, Stop};
use basalt_classfile::{Bci, Condition as Relation, Switch};
use basalt_graph::{Condition, Node, Op, Type, Value};
use basalt_jit_interface::{BranchProfile, Constant};
use basalt_layout::object::ELEMENTS_OFFSET;
use basalt_layout::site::Reason;
use basalt_layout::{Kind, Storage};
use rustc_hash::FxHashMap;

/// With fewer executions than this, a way that was not taken may only not have had its turn.
const MATURE_COUNT: u64 = 16;

/// A large method that has been recompiled for this many new ways keeps all of them from then on.
const MAX_SURPRISES: usize = 3;
const LARGE_METHOD_BYTES: usize = 400;

/// What inlining assumes of a loop without a profile, and at most.
const UNKNOWN_TRIPS: f32 = 4.0;
const MAX_TRIPS: f32 = 50.0;

/// Keeps rare ways from being thought impossible.
fn share(count: u64, total: u64, ways: usize) -> f32 {
    (count as f32 + 0.25) / (total as f32 + 0.25 * ways as f32)
}

impl Builder<'_, '_> {
    /// The counts of a method handle's own test take the place of those of the code that all handles share.
    fn branch_profile(&mut self, jumps: Value) -> Option<BranchProfile> {
        match self.counted_test.take() {
            Some((test, profile)) if test == jumps => Some(profile),
            Some((test, profile)) if self.ir.not(test) == jumps => {
                Some(BranchProfile { taken: profile.not_taken, not_taken: profile.taken })
            }
            _ => self.vm.branch_profile(self.here.plan.id, self.here.bci as u16),
        }
    }

    /// `MethodHandleImpl.profileBoolean`, for a constant array that counts the false and the true outcomes.
    pub(crate) fn counted_boolean(&mut self, outcome: Value, counters: Value) -> Step<Option<Value>> {
        let Some(counters) = self.ir.as_object(counters) else { return Ok(None) };
        let [not_taken, taken] =
            [0, 4].map(|offset| match self.vm.read(counters, ELEMENTS_OFFSET + offset, Storage::Int) {
                Constant::Bits(_, count) => count as u32,
                Constant::Object(_) => unreachable!("the counters are an int[]"),
            });
        let test = self.ir.compare_with(Condition::Ne, outcome, 0);
        if taken.min(not_taken) == 0 && u64::from(taken.max(not_taken)) >= MATURE_COUNT {
            // The interpreter counts a failure, so this is not tried again.
            let as_usual = if taken == 0 { self.ir.not(test) } else { test };
            self.guard(as_usual, Reason::Unreached)?;
            return Ok(Some(self.ir.graph.int((taken > 0).into())));
        }
        self.counted_test = Some((test, BranchProfile { taken: taken.max(1), not_taken: not_taken.max(1) }));
        Ok(Some(outcome))
    }

    /// How often the loop that the current block opens has repeated, going by the branches that leave it.
    pub(crate) fn expected_trips(&self) -> f32 {
        let (plan, header) = (&self.here.plan, self.here.block());
        let (mut busiest, mut exits) = (0, 0);
        for block in plan.loop_blocks(header).filter(|&block| plan.route.nest(block).last() == Some(&header)) {
            // A conditional branch is three bytes long, and its first successor is the one that it falls into.
            let &[next, target] = plan.blocks.successors(block) else { continue };
            let Some(profile) = self.vm.branch_profile(plan.id, plan.blocks.range(block).end.saturating_sub(3) as u16)
            else {
                continue;
            };
            let leaving = |to, count| if plan.route.nest(to).contains(&header) { 0 } else { u64::from(count) };
            busiest = busiest.max(u64::from(profile.taken) + u64::from(profile.not_taken));
            exits += leaving(target, profile.taken) + leaving(next, profile.not_taken);
        }
        if busiest == 0 { UNKNOWN_TRIPS } else { (busiest as f32 / exits.max(1) as f32).clamp(1.0, MAX_TRIPS) }
    }

    /// Compares two operands, or one with zero.
    pub(crate) fn branch(&mut self, relation: Relation, kind: Kind, operands: usize, target: Bci) -> Step {
        let condition = match relation {
            Relation::Equal => Condition::Eq,
            Relation::NotEqual => Condition::Ne,
            Relation::Less => Condition::Lt,
            Relation::LessOrEqual => Condition::Le,
            Relation::Greater => Condition::Gt,
            Relation::GreaterOrEqual => Condition::Ge,
        };
        let b = if operands == 2 { self.frame.peek(1) } else { self.ir.graph.constant(kind.into(), 0) };
        let jumps = self.ir.compare(condition, self.frame.peek(operands), b);
        let targets = [target, self.here.next_bci];
        let mut probability = 0.5;
        if self.ir.truth(jumps).is_none()
            && let Some(profile) = self.branch_profile(jumps)
        {
            let total = u64::from(profile.taken) + u64::from(profile.not_taken);
            probability = share(profile.taken.into(), total, 2);
            if profile.taken.min(profile.not_taken) == 0 && self.may_prune(total) {
                let [usual, unseen] = if profile.taken == 0 { [targets[1], targets[0]] } else { targets };
                let as_usual = if profile.taken == 0 { self.ir.not(jumps) } else { jumps };
                if self.here.leaves_loop(self.here.plan.blocks.containing(unseen)) {
                    // Loop optimizations look for the test that ends a loop among its branches.
                    let (stays, leaves) = self.fork(as_usual, share(total, total, 2));
                    self.along(leaves, |this| Err(this.deoptimize(Reason::Unreached)))?;
                    self.resume(stays)?;
                } else {
                    self.guard(as_usual, Reason::Unreached)?;
                }
                self.frame.drop_slots(operands);
                return self.go_to(usual);
            }
        }
        self.frame.drop_slots(operands);
        let (taken, not_taken) = self.fork(jumps, probability);
        self.along(not_taken, |this| this.go_to(targets[1]))?;
        self.resume(taken)?;
        self.go_to(target)
    }

    fn may_prune(&self, executions: u64) -> bool {
        let plan = &self.here.plan;
        let is_restless = || {
            plan.code.bytes.len() > LARGE_METHOD_BYTES
                && self.vm.trap_count(plan.id, Reason::Unreached) >= MAX_SURPRISES
        };
        executions >= MATURE_COUNT && self.may_speculate(Reason::Unreached) && !is_restless()
    }

    pub(crate) fn switch(&mut self, switch: Switch<'_>) -> Step {
        let (key, range) = (self.frame.peek(1), self.ir.range(self.frame.peek(1)));
        if range.min == range.max {
            self.frame.drop_slots(1);
            return self
                .go_to(switch.cases().find(|case| range.min == case.0.into()).map_or(switch.default, |case| case.1));
        }
        let counts = self.vm.switch_profile(self.here.plan.id, self.here.bci as u16).unwrap_or_default();
        let count_of = |case: usize| u64::from(counts.get(case).copied().unwrap_or(0));
        let total = counts.iter().copied().map(u64::from).sum();

        let mut weights: FxHashMap<Bci, u64> = [(switch.default, count_of(switch.cases().len()))].into_iter().collect();
        switch
            .cases()
            .enumerate()
            .for_each(|(index, (_, target))| *weights.entry(target).or_default() += count_of(index));
        let prunes = self.may_prune(total);
        let way_to = |target: Bci| Some(target).filter(|target| !prunes || weights[target] > 0);

        let mut ways = vec![way_to(switch.default)];
        let mut indices: FxHashMap<_, u32> = [(ways[0], 0)].into_iter().collect();
        let possible = switch.cases().filter(|case| (range.min..=range.max).contains(&case.0.into()));
        let cases = possible.filter_map(|(key, target)| {
            let index = *indices.entry(way_to(target)).or_insert_with_key(|&way| {
                ways.push(way);
                ways.len() as u32 - 1
            });
            (index != 0).then_some((key, index))
        });
        let cases = self.ir.graph.switches.push(cases.collect());
        let weight = |way: Option<Bci>| way.map_or(0, |target| weights[&target]);
        let total = ways.iter().copied().map(weight).sum();
        let edges: Vec<_> =
            ways.iter().map(|&way| (self.ir.graph.new_block(), share(weight(way), total, ways.len()))).collect();
        self.ir.graph.terminate(self.ir.block(), Node::new(Op::Switch(cases), Type::Void, &[key]), &edges);
        let paths: Vec<_> = edges.iter().map(|&(block, probability)| self.path_into(block, probability)).collect();
        for (path, way) in paths.into_iter().zip(ways) {
            self.along(Some(path), |this| {
                let target = way.ok_or_else(|| this.deoptimize(Reason::Unreached))?;
                this.frame.drop_slots(1);
                this.go_to(target)
            })?;
        }
        Err(Stop::Ended)
    }
}
