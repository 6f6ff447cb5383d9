//! Traces: likely paths through the routine, each of which is scheduled as one piece.

use super::flow::Flow;
use crate::machine::{Block, Label, Op, Routine, Target, Terminator};
use basalt_isa::{Condition, Instruction, Opcode, Registers};

/// An edge continues a trace only if it carries this share of the flow out of its source and into its target.
const LEAST_SHARE: f32 = 0.3;

/// An operation of a trace, where side exits are conditional jumps.
#[derive(Clone, Copy)]
pub struct Step {
    pub op: Op,
    /// Those of the instruction, which is changed only by [`Step::rewrite`].
    pub reads: Registers,
    pub writes: Registers,
    pub live_at_exit: Registers,
    pub exit_probability: f32,
    /// Set when its trace is scheduled, like `live_after`, which counts both paths of an exit.
    pub live_before: Registers,
    pub live_after: Registers,
}

/// A side entrance.
#[derive(Clone, Copy)]
pub struct Join {
    /// The index of the step that it leads to.
    pub position: usize,
    pub label: Label,
    pub frequency: f32,
}

#[derive(Clone)]
pub struct Trace {
    pub steps: Vec<Step>,
    pub joins: Vec<Join>,
    pub ends_loop: Option<usize>,
    /// Where control goes after the last step, and after the hardware loop that it ends.
    pub next: Option<Label>,
    pub live_at_end: Registers,
    pub frequency: f32,
}

/// What is live before some steps, given what is live after them.
pub fn live_before<'a>(steps: impl DoubleEndedIterator<Item = &'a Step>, after: Registers) -> Registers {
    steps.rev().fold(after, |after, step| step.live_given(after | step.live_at_exit))
}

impl Trace {
    /// Other steps with the same end.
    pub fn continued_by(&self, steps: Vec<Step>) -> Trace {
        Trace { steps, joins: Vec::new(), ..*self }
    }

    /// Where it goes when it does not exit, if that is always the same.
    pub fn successor(&self) -> Option<Label> {
        self.next.filter(|_| self.ends_loop.is_none())
    }

    pub fn append(&mut self, rest: &Trace) {
        self.steps.extend(&rest.steps);
        (self.ends_loop, self.next, self.live_at_end) = (rest.ends_loop, rest.next, rest.live_at_end);
    }

    /// How much of the flow that enters at the top gets to the end.
    pub fn share_at_end(&self) -> f32 {
        self.steps.iter().map(|step| 1.0 - step.exit_probability).product()
    }

    pub fn frequency_at_end(&self) -> f32 {
        self.frequency * self.share_at_end()
    }

    /// Makes `head` the successor if the last step is a likely jump there, and says whether it is the successor.
    pub fn aim_at(&mut self, head: Label, live: &[Registers]) -> bool {
        let is_entered_at_end = self.joins.last().is_some_and(|it| it.position == self.steps.len());
        if let (Some(exit), Some(step)) = (self.successor(), self.steps.last_mut())
            && step.op.target == Target::Block(head)
            && step.exit_probability >= 0.5
            && !is_entered_at_end
        {
            let condition = !step.op.instruction.condition.expect("an exit has a condition");
            *step = Step::exit(condition, exit, live, 1.0 - step.exit_probability);
            (self.next, self.live_at_end) = (Some(head), live[head.index()]);
        }
        self.successor() == Some(head)
    }

    pub fn remove_steps(&mut self, is_removed: impl Fn(usize) -> bool) {
        let (mut joins, mut kept) = (self.joins.iter_mut().peekable(), 0);
        for index in 0..=self.steps.len() {
            while let Some(join) = joins.next_if(|it| it.position == index) {
                join.position = kept;
            }
            if index < self.steps.len() && !is_removed(index) {
                self.steps[kept] = self.steps[index];
                kept += 1;
            }
        }
        self.steps.truncate(kept);
    }

    pub fn update_liveness(&mut self) {
        let mut live = self.live_at_end;
        for step in self.steps.iter_mut().rev() {
            step.live_after = live | step.live_at_exit;
            live = step.live_given(step.live_after);
            step.live_before = live;
        }
    }
}

/// Each trace with the label of its first block.
pub fn form_traces(routine: &Routine, flow: &Flow, live: &[Registers]) -> Vec<(Label, Trace)> {
    let (following, heads) = choose_traces(routine, flow);
    heads.into_iter().map(|head| (head, build_trace(routine, flow, &following, live, head))).collect()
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
    let (frequency, live_at_end) = (routine.blocks[head.index()].frequency, Registers::NONE);
    let mut trace = Trace { steps: Vec::new(), joins: Vec::new(), ends_loop: None, next: None, live_at_end, frequency };
    let mut arriving = frequency;
    for label in std::iter::successors(Some(head), |label| following[label.index()]) {
        let Block { ops, terminator, frequency } = &routine.blocks[label.index()];
        if label != head && !flow.has_one_entrance(label) {
            trace.joins.push(Join { position: trace.steps.len(), label, frequency: (frequency - arriving).max(0.0) });
        }
        arriving = *frequency;
        trace.steps.extend(ops.iter().map(|op| Step::new(*op, op.landing.map(|pad| live[pad.index()]), 0.0)));
        trace.next = match *terminator {
            Terminator::Jump(next) => Some(next),
            Terminator::Branch { condition, taken, not_taken, probability } => {
                // The last branch of a trace jumps to its likelier successor, which then needs no second jump.
                if following[label.index()].map_or(probability < 0.5, |next| next == taken) {
                    trace.steps.push(Step::exit(!condition, not_taken, live, 1.0 - probability));
                    arriving *= probability;
                    Some(taken)
                } else {
                    trace.steps.push(Step::exit(condition, taken, live, probability));
                    arriving *= 1.0 - probability;
                    Some(not_taken)
                }
            }
            Terminator::EndLoop { depth, start, exit } => {
                (trace.ends_loop, trace.live_at_end) = (Some(depth), live[start.index()]);
                Some(exit)
            }
            Terminator::Table(_) => {
                trace.steps.last_mut().expect("a jump ends the block").live_at_exit = Registers::ALL;
                None
            }
            Terminator::Leave => None,
        };
    }
    trace.live_at_end |= trace.next.map_or(Registers::NONE, |next| live[next.index()]);
    trace
}

impl Step {
    fn new(mut op: Op, live_at_exit: Option<Registers>, exit_probability: f32) -> Step {
        op.instruction.extended |= matches!(op.target, Target::Symbol(_) | Target::TableOf(_));
        let (live_at_exit, live_before, live_after) =
            (live_at_exit.unwrap_or_default(), Registers::ALL, Registers::ALL);
        Step {
            op,
            reads: op.instruction.reads(),
            writes: op.instruction.writes(),
            live_at_exit,
            exit_probability,
            live_before,
            live_after,
        }
    }

    pub fn rewrite(&mut self, instruction: Instruction) {
        (self.op.instruction, self.reads, self.writes) = (instruction, instruction.reads(), instruction.writes());
    }

    /// Turns the registers that are live after it into those live before it.
    pub fn live_given(&self, after: Registers) -> Registers {
        let always_runs = self.op.instruction.condition.is_none();
        let killed = if always_runs { self.writes | self.op.clobbers } else { Registers::NONE };
        (after - killed) | self.reads | self.op.reads
    }

    fn exit(condition: Condition, target: Label, live: &[Registers], probability: f32) -> Step {
        let jump = Instruction { likely: probability > 0.5, ..Instruction::new(Opcode::Jump, &[0]) };
        let op = Op { target: Target::Block(target), ..jump.when(condition).into() };
        Step::new(op, Some(live[target.index()]), probability)
    }
}
