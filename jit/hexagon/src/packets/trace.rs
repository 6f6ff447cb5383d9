//! Traces: likely paths through the routine, each scheduled as one piece.
//!
//! An operation may be scheduled above a side entrance. The entrance then leads to a copy of such operations, which
//! rejoins the trace further down.

use super::bundle::Bundle;
use super::flow::Flow;
use super::schedule::{Schedule, schedule};
use crate::machine::{Block, Label, Op, Routine, Target, Terminator};
use basalt_isa::{Instruction, Opcode, Registers};

/// An edge continues a trace only if it carries this share of the flow out of its source and into its target.
const LEAST_SHARE: f32 = 0.3;

/// An operation of a trace, where side exits are conditional jumps.
#[derive(Clone, Copy)]
pub struct Step {
    pub op: Op,
    pub live_at_exit: Registers,
    pub exit_probability: f32,
    /// Nothing after this side exit, on either path, reads the predicate that it tests.
    pub last_to_read_predicate: bool,
}

#[derive(Clone)]
pub struct Trace {
    pub steps: Vec<Step>,
    /// The side entrances, each with the index of the step that it leads to.
    pub joins: Vec<(usize, Label)>,
    pub ends_loop: Option<usize>,
    /// Where control goes after the last step.
    pub next: Option<Label>,
    pub frequency: f32,
}

/// Packets that stay together, entered at `label` and at `entrances`.
pub struct Fragment {
    pub label: Label,
    pub bundles: Vec<Bundle>,
    /// Each with the index of the bundle that it leads to.
    pub entrances: Vec<(usize, Label)>,
    pub next: Option<Label>,
    pub frequency: f32,
    /// Orders fragments as the routine's blocks follow each other.
    pub rank: u32,
}

pub fn schedule_traces(routine: &Routine, live: &[Registers], packed: bool) -> Vec<Fragment> {
    let flow = Flow::of(routine);
    let (following, mut heads) = choose_traces(routine, &flow);
    // The hottest go first, so that a colder trace can take in the copies that its way into a hotter one needs.
    heads.sort_by(|a, b| routine.blocks[b.index()].frequency.total_cmp(&routine.blocks[a.index()].frequency));
    let mut packer = Packer { fragments: Vec::new(), detours: vec![None; routine.blocks.len()], packed };
    for head in heads {
        let mut trace = build_trace(routine, &flow, &following, live, head);
        let detour = trace.next.and_then(|next| packer.detours[next.index()].as_ref());
        if let (Some(detour), None) = (detour, trace.ends_loop) {
            trace.steps.extend(&detour.steps);
            (trace.ends_loop, trace.next) = (detour.ends_loop, detour.next);
        }
        packer.pack(head, &trace, flow.rank[head.index()]);
    }
    for label in (0..routine.blocks.len() as u32).map(Label) {
        if let Some(detour) = packer.detours[label.index()].take() {
            packer.pack(label, &detour, flow.rank[label.index()]);
        }
    }
    packer.fragments
}

/// For each block the next in its trace, and the first block of each trace.
fn choose_traces(routine: &Routine, flow: &Flow) -> (Vec<Option<Label>>, Vec<Label>) {
    let mut edges = Vec::with_capacity(2 * flow.order.len());
    for &from in &flow.order {
        let block = &routine.blocks[from.index()];
        let mut consider = |to: Label, share: f32| {
            let weight = block.frequency * share;
            let main_entrance = weight >= LEAST_SHARE * routine.blocks[to.index()].frequency;
            let likely = share >= LEAST_SHARE && (main_entrance || flow.has_one_entrance(to));
            if likely && !flow.pinned[to.index()] {
                edges.push((weight, from, to));
            }
        };
        match block.terminator {
            Terminator::Jump(next) => consider(next, 1.0),
            Terminator::Branch { taken, not_taken, probability, .. } => {
                consider(not_taken, 1.0 - probability);
                consider(taken, probability);
            }
            _ => {}
        }
    }
    edges.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (mut following, mut continues) = (vec![None; routine.blocks.len()], vec![false; routine.blocks.len()]);
    for (_, from, to) in edges {
        if following[from.index()].is_none() && !continues[to.index()] {
            (following[from.index()], continues[to.index()]) = (Some(to), true);
        }
    }
    (following, flow.order.iter().copied().filter(|label| !continues[label.index()]).collect())
}

fn build_trace(routine: &Routine, flow: &Flow, following: &[Option<Label>], live: &[Registers], head: Label) -> Trace {
    let frequency = routine.blocks[head.index()].frequency;
    let mut trace = Trace { steps: Vec::new(), joins: Vec::new(), ends_loop: None, next: None, frequency };
    let mut live_at_end = Registers::NONE;
    for label in std::iter::successors(Some(head), |label| following[label.index()]) {
        let Block { ops, terminator, .. } = &routine.blocks[label.index()];
        if label != head && !flow.has_one_entrance(label) {
            trace.joins.push((trace.steps.len(), label));
        }
        trace.steps.extend(ops.iter().map(|op| Step::new(*op, op.landing.map(|pad| live[pad.index()]), 0.0)));
        trace.next = match *terminator {
            Terminator::Jump(next) => Some(next),
            Terminator::Branch { condition, taken, not_taken, probability } => {
                // The last branch of a trace jumps to its likelier successor, which then needs no second jump.
                let inverted = following[label.index()].map_or(probability < 0.5, |next| next == taken);
                let (condition, exit, next, probability) = match inverted {
                    true => (!condition, not_taken, taken, 1.0 - probability),
                    false => (condition, taken, not_taken, probability),
                };
                let jump = Instruction { likely: probability > 0.5, ..Instruction::new(Opcode::Jump, &[0]) };
                let op = Op { target: Target::Block(exit), ..jump.when(condition).into() };
                trace.steps.push(Step::new(op, Some(live[exit.index()]), probability));
                Some(next)
            }
            Terminator::EndLoop { depth, start, exit } => {
                (trace.ends_loop, live_at_end) = (Some(depth), live[start.index()]);
                Some(exit)
            }
            Terminator::Table(_) => {
                trace.steps.last_mut().expect("a jump ends the block").live_at_exit = Registers::ALL;
                None
            }
            Terminator::Leave => None,
        };
    }
    let mut live_after = live_at_end | trace.next.map_or(Registers::NONE, |next| live[next.index()]);
    for step in trace.steps.iter_mut().rev() {
        live_after |= step.live_at_exit;
        step.last_to_read_predicate = !live_after.meets(step.op.instruction.condition_register());
        live_after = step.op.live_before(live_after);
    }
    trace
}

impl Step {
    fn new(mut op: Op, live_at_exit: Option<Registers>, exit_probability: f32) -> Step {
        op.instruction.extended |= matches!(op.target, Target::Symbol(_) | Target::TableOf(_));
        Step { op, live_at_exit: live_at_exit.unwrap_or_default(), exit_probability, last_to_read_predicate: false }
    }
}

struct Packer {
    fragments: Vec<Fragment>,
    /// For each label, the copies that are on the way from it into the middle of a trace.
    detours: Vec<Option<Trace>>,
    packed: bool,
}

impl Packer {
    fn pack(&mut self, label: Label, trace: &Trace, rank: u32) {
        let Schedule { mut bundles, placed_in } = schedule(trace, self.packed);
        let count = bundles.len();
        let end_shared = trace.ends_loop.is_none_or(|depth| bundles.last_mut().is_some_and(|it| it.end_loop(depth)));
        if let (Some(depth), false) = (trace.ends_loop, end_shared) {
            bundles.push(Bundle::default());
            let marked = bundles[count].end_loop(depth);
            assert!(marked, "an empty packet can end a loop");
        }
        let mut entrances = Vec::new();
        let (mut above, mut rejoin) = (0, 0);
        for (number, &(position, join)) in trace.joins.iter().enumerate() {
            rejoin = placed_in[above..position].iter().fold(rejoin, |last, &bundle| last.max(bundle as usize + 1));
            above = position;
            let end = trace.joins[number..].iter().map(|it| it.0).find(|&it| it > position).unwrap_or(placed_in.len());
            let moved = (position..end).filter(|&index| (placed_in[index] as usize) < rejoin);
            let steps: Vec<Step> =
                moved.map(|index| Step { last_to_read_predicate: false, ..trace.steps[index] }).collect();
            let at_end = rejoin == bundles.len();
            if steps.is_empty() && !at_end {
                entrances.push((rejoin, join));
                continue;
            }
            let (ends_loop, next) = if at_end { (trace.ends_loop, trace.next) } else { (None, Some(self.new_label())) };
            entrances.extend(next.filter(|_| !at_end).map(|next| (rejoin, next)));
            self.detours[join.index()] = Some(Trace { steps, joins: Vec::new(), ends_loop, next, frequency: 0.0 });
        }
        self.fragments.push(Fragment { label, bundles, entrances, next: trace.next, frequency: trace.frequency, rank });
    }

    fn new_label(&mut self) -> Label {
        self.detours.push(None);
        Label(self.detours.len() as u32 - 1)
    }
}
