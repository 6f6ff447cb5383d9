//! Schedules the traces, and joins them up with copies of what was scheduled across their ends.
//!
//! Three things rest on one fact: running the steps of a trace's first packets, and then entering at the next packet,
//! is the same as entering at the top. A side entrance gets the steps that were scheduled above it. A trace takes in
//! the first packet of its successor if it has room. A loop takes in its own, which overlaps its iterations.

use super::bundle::Bundle;
use super::flow::Flow;
use super::layout::COLD;
use super::peephole;
use super::schedule::{Schedule, schedule};
use super::trace::{self, Step, Trace, live_before};
use crate::machine::{Label, Routine, Target};
use basalt_isa::Registers;
use basalt_jit_interface::Options;

/// A trace that runs less often for each entry of the routine is not worth copying code for.
const WARM: f32 = 0.2;
/// The most steps of a trace that ends in a return or a dispatch that are copied into each of its predecessors.
const MAX_TAIL: usize = 20;
/// The most packets that are moved from the top of a loop to its bottom, and the most steps that the loop may have.
const MAX_ROTATIONS: usize = 3;
const MAX_ROTATED: usize = 64;
/// How many steps may be scheduled again in the hope of saving one packet for each entry of the routine.
const STEPS_PER_PACKET_SAVED: f32 = 24.0;
/// The least share of a packet that pays for a copy.
const LEAST_GAIN: f32 = 0.2;

/// Packets that stay together, entered at `label` and at `entrances`.
pub struct Fragment {
    pub label: Label,
    pub bundles: Vec<Bundle>,
    /// Each with the index of the bundle that it leads to.
    pub entrances: Vec<(usize, Label)>,
    pub next: Option<Label>,
    pub frequency: f32,
    /// How much of the flow at its top reaches its last packet and goes on to `next`, and how much leaves by its last exit.
    pub shares: [f32; 2],
    /// Orders fragments as the routine's blocks follow each other.
    pub rank: u32,
}

/// What can take the place of a jump to a label.
#[derive(Clone, Default)]
enum Way {
    #[default]
    Unknown,
    /// The label itself leads to this copy.
    Detour(Trace),
    /// The first packet of the fragment with this index.
    Opening(Trace, usize),
}

struct Packer<'a> {
    fragments: Vec<Fragment>,
    ways: Vec<Way>,
    tails: Vec<Option<Trace>>,
    live: &'a [Registers],
    packs: bool,
    duplicates: bool,
}

pub fn schedule_traces(routine: &Routine, flow: &Flow, live: &[Registers], options: &Options) -> Vec<Fragment> {
    let mut traces = trace::form_traces(routine, flow, live);
    let (packs, duplicates) = (options.enables("pack"), options.enables("duplicate"));
    let tails = if duplicates { short_tails(&traces, live.len()) } else { Vec::new() };
    let ways = vec![Way::Unknown; live.len()];
    let mut packer = Packer { fragments: Vec::new(), ways, tails, live, packs, duplicates };
    // The hottest go first, so that a colder trace can take in the copies that its way into a hotter one needs.
    traces.sort_by(|a, b| b.1.frequency.total_cmp(&a.1.frequency));
    for (head, trace) in traces {
        packer.pack_trace(head, trace, flow.rank[head.index()], !flow.addressed[head.index()]);
    }
    for label in (0..packer.ways.len() as u32).map(Label) {
        if let Way::Detour(mut detour) = std::mem::take(&mut packer.ways[label.index()]) {
            let schedule = schedule(&mut detour, packs);
            let rank = flow.rank.get(label.index()).copied().unwrap_or(u32::MAX);
            packer.add_fragment(label, &detour, schedule, rank);
        }
    }
    packer.fragments
}

/// For each label, all that follows it up to a return or a dispatch, if that is little.
fn short_tails(traces: &[(Label, Trace)], label_count: usize) -> Vec<Option<Trace>> {
    let mut tails: Vec<Option<Trace>> = vec![None; label_count];
    // The second round finds those that lead back to the dispatch of an interpreter's loop.
    for (head, trace) in traces.iter().rev().chain(traces.iter().rev()).filter(|it| it.1.ends_loop.is_none()) {
        let starts = trace.joins.iter().map(|it| (it.position, it.label)).rev().chain([(0, *head)]);
        for (start, label) in starts.take_while(|it| trace.steps.len() - it.0 <= MAX_TAIL) {
            let rest = trace.next.map(|next| tails[next.index()].as_ref());
            let length = trace.steps.len() - start + rest.flatten().map_or(0, |it| it.steps.len());
            let is_whole =
                rest.is_none_or(|it| it.is_some()) && trace.steps[start..].iter().all(|it| it.op.site.is_none());
            if is_whole && length <= MAX_TAIL && tails[label.index()].is_none() {
                let mut tail = trace.continued_by(trace.steps[start..].to_vec());
                rest.flatten().inspect(|rest| tail.append(rest));
                tails[label.index()] = Some(tail);
            }
        }
    }
    tails
}

impl Packer<'_> {
    fn new_label(&mut self) -> Label {
        self.ways.push(Way::Unknown);
        Label(self.ways.len() as u32 - 1)
    }

    fn pack_trace(&mut self, head: Label, mut trace: Trace, rank: u32, may_rotate: bool) {
        let is_warm = self.duplicates && trace.frequency_at_end() >= WARM;
        let loops = trace.aim_at(head, self.live);
        if let Some(next) = trace.successor() {
            match (self.tails.get(next.index()), &self.ways[next.index()]) {
                (Some(Some(rest)), _) if is_warm => trace.append(rest),
                (_, Way::Detour(rest)) => trace.append(rest),
                _ => {}
            }
        }
        if self.packs && trace.frequency > COLD {
            peephole::improve(&mut trace);
        }
        let mut best = (schedule(&mut trace, self.packs), trace);
        let mut label = head;
        if loops && is_warm && may_rotate && best.1.steps.len() <= MAX_ROTATED {
            label = self.rotate(head, &mut best);
        } else if is_warm && best.1.steps.len() as f32 <= STEPS_PER_PACKET_SAVED * best.1.frequency_at_end() {
            self.take_opening(&mut best);
        }
        let (schedule, trace) = best;
        if self.duplicates && trace.frequency >= WARM && schedule.bundles.len() > 1 {
            let opening = trace.cut_before(&schedule, 1, 0..trace.steps.len());
            if let (Way::Unknown, true) = (&self.ways[label.index()], schedule.bundles[0].call.is_none()) {
                self.ways[label.index()] = Way::Opening(opening, self.fragments.len());
            }
        }
        self.add_fragment(label, &trace, schedule, rank);
    }

    fn take_opening(&mut self, best: &mut (Schedule, Trace)) {
        let Some(Way::Opening(opening, fragment)) = best.1.successor().map(|next| &self.ways[next.index()]) else {
            return;
        };
        let (mut longer, fragment) = (best.1.clone(), *fragment);
        longer.append(opening);
        let longer_schedule = schedule(&mut longer, self.packs);
        if longer_schedule.cost + longer_schedule.jump_cost + LEAST_GAIN < best.0.cost + longer.share_at_end() {
            let label = self.new_label();
            self.fragments[fragment].entrances.push((1, label));
            longer.next = Some(label);
            *best = (longer_schedule, longer);
        }
    }

    /// Moves packets from the top of a loop to its bottom while that shortens it, and gives the label of its new top.
    fn rotate(&mut self, head: Label, best: &mut (Schedule, Trace)) -> Label {
        let (mut current, mut entry) = (best.clone(), best.1.continued_by(Vec::new()));
        let (mut least_cost, mut best_entry) = (best.0.cost + best.0.jump_cost, None);
        for turns in 1..=MAX_ROTATIONS {
            let (old_schedule, old) = &current;
            let is_opening = |index: usize| old_schedule.placed_in[index] == 0;
            let first_join = old.joins.first().map_or(old.steps.len(), |it| it.position);
            let crosses_join = (first_join..old.steps.len()).any(is_opening);
            if old_schedule.bundles.len() < 2 || old_schedule.bundles[0].call.is_some() || crosses_join {
                break;
            }
            let opening = old.cut_before(old_schedule, 1, 0..old.steps.len());
            let mut rotated = old.clone();
            rotated.remove_steps(is_opening);
            rotated.append(&opening);
            entry.append(&opening);
            let rotated_schedule = schedule(&mut rotated, self.packs);
            let cost =
                rotated_schedule.cost + rotated_schedule.jump_cost + turns as f32 * (1.0 - rotated.share_at_end());
            current = (rotated_schedule, rotated);
            if cost + LEAST_GAIN / 2.0 < least_cost {
                (least_cost, best_entry, *best) = (cost, Some(entry.clone()), current.clone());
            }
        }
        let Some(mut entry) = best_entry else { return head };
        let top = self.new_label();
        (entry.next, best.1.next) = (Some(top), Some(top));
        entry.frequency = best.1.frequency * (1.0 - best.1.share_at_end());
        self.ways[head.index()] = Way::Detour(entry);
        top
    }

    fn add_fragment(&mut self, label: Label, trace: &Trace, mut schedule: Schedule, rank: u32) {
        if let Some(depth) = trace.ends_loop
            && !schedule.bundles.last_mut().is_some_and(|it| it.end_loop(depth))
        {
            let mut last = Bundle::default();
            let marked = last.end_loop(depth);
            assert!(marked, "an empty packet can end a loop");
            schedule.bundles.push(last);
        }
        let mut entrances = Vec::new();
        let (mut above, mut rejoin) = (0, 0);
        for (number, join) in trace.joins.iter().enumerate() {
            let placed_above = schedule.placed_in[above..join.position].iter();
            rejoin = placed_above.fold(rejoin, |last, &bundle| last.max(bundle as usize + 1));
            above = join.position;
            let end = trace.joins[number..].iter().map(|it| it.position).find(|&it| it > above);
            let mut detour = trace.cut_before(&schedule, rejoin, above..end.unwrap_or(trace.steps.len()));
            if rejoin == schedule.bundles.len() {
                detour = trace.continued_by(detour.steps);
            } else if detour.steps.is_empty() {
                entrances.push((rejoin, join.label));
                continue;
            } else {
                detour.next = Some(self.new_label());
                entrances.extend(detour.next.map(|next| (rejoin, next)));
            }
            self.ways[join.label.index()] = Way::Detour(Trace { frequency: join.frequency, ..detour });
        }
        let last_exit = trace.steps.iter().rev().find(|it| it.op.instruction.class().branches());
        let probability = last_exit.map_or(0.0, |it| it.exit_probability.min(0.999));
        let onward = trace.share_at_end().max(1e-3 * probability);
        let shares = [onward, onward / (1.0 - probability) * probability];
        let mut fragment = Fragment {
            shares,
            label,
            bundles: schedule.bundles,
            entrances,
            next: trace.next,
            frequency: trace.frequency,
            rank,
        };
        if fragment.next == Some(label) && trace.ends_loop.is_none() {
            fragment.invert_last_exit();
        }
        self.fragments.push(fragment);
    }
}

impl Fragment {
    /// The label that its last packet jumps to on a condition, after any other branch there.
    pub fn last_exit(&self) -> Option<(usize, Label)> {
        let bundle = self.bundles.last()?;
        let index = bundle.instructions.iter().rposition(|it| it.class().branches())?;
        let Target::Block(label) = bundle.targets[index] else { return None };
        bundle.instructions[index].condition.map(|_| (index, label))
    }

    /// Exchanges the last exit with the way on, if there is such an exit.
    pub fn invert_last_exit(&mut self) {
        let (Some((index, exit)), Some(next)) = (self.last_exit(), self.next) else { return };
        let bundle = self.bundles.last_mut().expect("the exit is in a packet");
        let jump = &mut bundle.instructions[index];
        (jump.condition, jump.likely) = (jump.condition.map(|it| !it), !jump.likely);
        self.shares.reverse();
        (bundle.targets[index], self.next) = (Target::Block(next), Some(exit));
    }
}

impl Trace {
    /// Those of some steps that come before a packet, as a trace that has yet to be told its successor.
    fn cut_before(&self, schedule: &Schedule, bundle: usize, range: std::ops::Range<usize>) -> Trace {
        let is_before = |index: &usize| (schedule.placed_in[*index] as usize) < bundle;
        let steps: Vec<Step> = range.clone().filter(is_before).map(|index| self.steps[index]).collect();
        let rest = range.clone().filter(|index| !is_before(index)).map(|index| &self.steps[index]);
        let beyond = self.steps.get(range.end).map_or(self.live_at_end, |it| it.live_before);
        Trace { ends_loop: None, live_at_end: live_before(rest, beyond), ..self.continued_by(steps) }
    }
}
