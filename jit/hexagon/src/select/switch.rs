//! Switches. Each set of keys gets the cheapest of four strategies: compares in order of likelihood, a jump table,
//! a hashed jump table, or a binary split into two smaller sets.

use super::Selector;
use super::condition::Test;
use super::sharing::{Key, ROOTS};
use crate::operation::Link;
use basalt_graph::{Cases, Condition, Type, Value};
use basalt_isa::Opcode::*;
use basalt_lir::{Access, Block, Edge, Operand};

/// Up to this many runs are compared one by one.
const MAX_COMPARED: usize = 3;
/// A run this likely is tested ahead of the others.
const DOMINANT_SHARE: f32 = 0.6;
/// A jump table may have this many entries for each run.
const MAX_SPARSENESS: i64 = 8;
const HASHED_RUNS: std::ops::RangeInclusive<usize> = 8..=64;
const HASH_ATTEMPTS: u32 = 64;

/// Consecutive keys with one target.
#[derive(Clone, Copy)]
struct Run {
    first: i32,
    last: i32,
    target: Block,
    frequency: f32,
}

#[derive(Clone, Copy)]
struct Dispatch {
    key: Operand,
    /// What the key is known to lie within.
    least: i32,
    greatest: i32,
    default: Block,
}

impl Selector<'_> {
    pub fn switch(&mut self, key: Value, cases: &Cases) {
        let successors = &self.graph[self.block].successors;
        let targets: Vec<Block> = successors.iter().map(|&edge| self.block_along(edge)).collect();
        let mut key_counts = vec![0.0; targets.len()];
        cases.iter().for_each(|&(_, successor)| key_counts[successor as usize] += 1.0);

        let range = self.graph.fact(key).range(Type::Int);
        let mut runs: Vec<Run> = Vec::new();
        for &(key, successor) in cases.iter().filter(|it| it.1 != 0 && (range.min..=range.max).contains(&it.0.into())) {
            let (successor, target) = (successor as usize, targets[successor as usize]);
            let frequency = self.frequency() * successors[successor].probability / key_counts[successor];
            match runs.last_mut() {
                Some(run) if run.target == target && run.last + 1 == key => {
                    (run.last, run.frequency) = (key, run.frequency + frequency)
                }
                _ => runs.push(Run { first: key, last: key, target, frequency }),
            }
        }
        let (key, first) = (self.operand(key), self.current);
        let dispatch = Dispatch { key, least: range.min as i32, greatest: range.max as i32, default: targets[0] };
        self.aside(first, |this| this.dispatch(dispatch, runs));
    }

    /// A block without parameters that leads along an edge.
    fn block_along(&mut self, edge: basalt_graph::Edge) -> Block {
        let onward = self.edge_along(edge);
        if onward.arguments.is_empty() {
            return onward.target;
        }
        let between = self.new_block(self.frequency() * edge.probability);
        self.aside(between, |this| this.jump(onward));
        between
    }

    fn dispatch(&mut self, dispatch: Dispatch, mut runs: Vec<Run>) {
        let likeliest = (0..runs.len()).max_by(|&a, &b| runs[a].frequency.total_cmp(&runs[b].frequency));
        let Some(likeliest) = likeliest else { return self.jump(Edge::to(dispatch.default)) };
        let (first, last) = (runs[0].first, runs[runs.len() - 1].last);
        if runs.len() <= MAX_COMPARED || runs[likeliest].frequency > DOMINANT_SHARE * self.frequency() {
            let run = runs.remove(likeliest);
            let (test, rest) =
                (self.is_within(dispatch, run.first, run.last), (self.frequency() - run.frequency).max(0.0));
            let otherwise = self.new_block(rest);
            self.branch(test, Edge::to(run.target), Edge::to(otherwise));
            self.current = otherwise;
            self.dispatch(dispatch, runs);
        } else if i64::from(last) - i64::from(first) < MAX_SPARSENESS * runs.len() as i64 {
            self.dispatch_by_table(dispatch, &runs);
        } else if let Some((multiplier, bits)) = perfect_hash(&runs) {
            self.dispatch_by_hash(dispatch, &runs, multiplier, bits);
        } else {
            self.dispatch_by_halves(dispatch, runs);
        }
    }

    fn is_within(&mut self, dispatch: Dispatch, first: i32, last: i32) -> Test {
        if first == last {
            self.compare_with(Condition::Eq, dispatch.key, first)
        } else if first <= dispatch.least {
            self.compare_with(Condition::Le, dispatch.key, last)
        } else if last >= dispatch.greatest {
            self.compare_with(Condition::Ge, dispatch.key, first)
        } else {
            let index = self.distance_from(dispatch.key, first);
            self.compare_with(Condition::BelowEq, index, last.wrapping_sub(first))
        }
    }

    fn distance_from(&mut self, key: Operand, first: i32) -> Operand {
        if first == 0 { key } else { emit!(self, AddImm, key, first.wrapping_neg()) }
    }

    fn dispatch_by_table(&mut self, dispatch: Dispatch, runs: &[Run]) {
        // A few more entries are cheaper than a subtraction or a compare.
        let slack = MAX_SPARSENESS as i32;
        let (mut first, mut last) = (runs[0].first, runs[runs.len() - 1].last);
        if (0..slack).contains(&first) {
            first = 0;
        }
        if last.saturating_add(slack) >= dispatch.greatest {
            last = dispatch.greatest;
        }
        let mut entries = vec![dispatch.default; (last - first) as usize + 1];
        for run in runs {
            entries[(run.first - first) as usize..=(run.last - first) as usize].fill(run.target);
        }
        let index = self.distance_from(dispatch.key, first);
        if dispatch.least < first || last < dispatch.greatest {
            let is_listed = self.compare_with(Condition::BelowEq, index, last - first);
            let listed = self.new_block(runs.iter().map(|run| run.frequency).sum());
            self.branch(is_listed, Edge::to(listed), Edge::to(dispatch.default));
            self.current = listed;
        }
        self.jump_through(index, &entries);
    }

    fn dispatch_by_hash(&mut self, dispatch: Dispatch, runs: &[Run], multiplier: i32, bits: u32) {
        let mut entries = vec![dispatch.default; 1 << bits];
        for run in runs {
            let confirm = self.new_block(run.frequency);
            entries[hash(run.first, multiplier, bits)] = confirm;
            self.aside(confirm, |this| {
                let is_key = this.compare_with(Condition::Eq, dispatch.key, run.first);
                this.branch(is_key, Edge::to(run.target), Edge::to(dispatch.default));
            });
        }
        let index = emit!(self, LsrImm, emit!(self, MulImm, dispatch.key, multiplier), 32 - bits as i32);
        self.jump_through(index, &entries);
    }

    fn dispatch_by_halves(&mut self, dispatch: Dispatch, mut lower: Vec<Run>) {
        // Every run has some weight, which bounds the depth.
        let floor = (self.frequency() / lower.len() as f32).max(f32::MIN_POSITIVE);
        let weight = |runs: &[Run]| runs.iter().map(|run| run.frequency + floor).sum::<f32>();
        let (total, mut below) = (weight(&lower), 0.0);
        let in_lower_half = lower.iter().take_while(|run| {
            below += run.frequency + floor;
            below <= total / 2.0
        });
        let upper = lower.split_off(in_lower_half.count().clamp(1, lower.len() - 1));
        let pivot = upper[0].first;
        let [low, high] = [&lower, &upper].map(|runs| self.new_block(self.frequency() * weight(runs) / total));
        let is_lower = self.compare_with(Condition::Lt, dispatch.key, pivot);
        self.branch(is_lower, Edge::to(low), Edge::to(high));
        self.current = low;
        self.dispatch(Dispatch { greatest: pivot - 1, ..dispatch }, lower);
        self.current = high;
        self.dispatch(Dispatch { least: pivot, ..dispatch }, upper);
    }

    fn jump_through(&mut self, index: Operand, entries: &[Block]) {
        let mut targets = entries.to_vec();
        targets.sort_unstable();
        targets.dedup();
        let number = self.output.tables.len() as u16;
        let link = Link::Table(number);
        self.output.tables.push(entries.iter().map(|entry| targets.partition_point(|it| it < entry) as u16).collect());
        let access = Access::Load(ROOTS);
        if self.is_in_hoisting_loop() {
            // This form can be predicated, and so share a packet with the test of the index.
            let table = self.shared(Key::Table(number), &[], &|this| {
                let table = this.make_word(0);
                this.last_operation().link = link;
                table
            });
            self.emit_access(LoadWordIndexed, &[table.into(), index.into(), 2.into()], access);
        } else {
            self.emit_access(LoadWordTable, &[index.into(), 2.into(), 0.into()], access);
            self.last_operation().link = link;
        }
        let address = self.last_result(0);
        self.emit_access(JumpReg, &[address.into()], Access::None);
        self.last_operation().link = link;
        self.output.function[self.current].successors = targets.into_iter().map(Edge::to).collect();
    }
}

fn hash(key: i32, multiplier: i32, bits: u32) -> usize {
    (key.wrapping_mul(multiplier) as u32 >> (32 - bits)) as usize
}

/// A multiplier and a table size, in bits, that give each of some single keys an entry of its own.
fn perfect_hash(runs: &[Run]) -> Option<(i32, u32)> {
    const GOLDEN_RATIO: u32 = 0x9e37_79b9;
    if !HASHED_RUNS.contains(&runs.len()) || runs.iter().any(|run| run.first != run.last) {
        return None;
    }
    let least_bits = runs.len().next_power_of_two().ilog2() + 1;
    let multipliers = |bits| (1..=HASH_ATTEMPTS).map(move |it| (GOLDEN_RATIO.wrapping_pow(it) as i32, bits));
    (least_bits..least_bits + 3).flat_map(multipliers).find(|&(multiplier, bits)| {
        let mut is_taken = vec![false; 1 << bits];
        runs.iter().all(|run| !std::mem::replace(&mut is_taken[hash(run.first, multiplier, bits)], true))
    })
}
