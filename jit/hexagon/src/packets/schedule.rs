//! List scheduling of one trace into packets.
//!
//! Whether an operation reads a `.new` value, is predicated to ride beside a side exit, or fuses with a jump is
//! decided as it is placed. No empty packet is ever made to avoid a stall, as it would cost no less.

use super::bundle::Bundle;
use super::dependences::{self, Dependences, WINDOW, named_by};
use super::trace::{Step, Trace};
use crate::machine::Target;
use basalt_isa::{Class, Instruction, Opcode, Registers};
use smallvec::SmallVec;

/// An exit that takes less of the trace's flow than this does not get its own operations scheduled first.
const WARM_EXIT: f32 = 0.05;
/// Only traces that run this often for each entry of the routine are scheduled in more than one way.
const WORTH_RETRYING: f32 = 0.5;

#[derive(Clone)]
pub struct Schedule {
    pub bundles: Vec<Bundle>,
    /// For each step, the index of its bundle.
    pub placed_in: Vec<u32>,
    /// How many packets run on average when it is entered at the top, and how many more if it has to end in a jump.
    pub cost: f32,
    pub jump_cost: f32,
}

/// `packed` is unset to put each operation in a packet of its own.
pub fn schedule(trace: &mut Trace, packed: bool) -> Schedule {
    trace.update_liveness();
    // Half of all traces are the single call of a failed guard.
    if let [Step { op, .. }] = trace.steps[..] {
        let mut bundle = Bundle::of(op.instruction, op.target);
        bundle.call = op.site.map(|site| (site, op.landing));
        return Schedule { bundles: vec![bundle], placed_in: vec![0], cost: 0.0, jump_cost: 0.0 }.priced(trace);
    }
    let dependences = dependences::find(&trace.steps);
    let run = |priorities: &[u32]| Scheduler::new(trace, &dependences, priorities).run(packed).priced(trace);
    // The order that came in may be a schedule already, made with more freedom before registers were allocated.
    let in_order = run(&(0..trace.steps.len() as u32).rev().collect::<Vec<_>>());
    if !packed || trace.frequency < WORTH_RETRYING || is_tight(trace, &dependences, &in_order) {
        return in_order;
    }
    let by_height = run(&heights(trace, &dependences));
    let cost = |it: &Schedule| (it.cost + 0.5 * it.jump_cost, count_stalls(&dependences, it));
    if cost(&by_height) < cost(&in_order) { by_height } else { in_order }
}

/// Whether no order could need fewer packets, for want of slots or because of one chain of dependences.
fn is_tight(trace: &Trace, dependences: &[Dependences], schedule: &Schedule) -> bool {
    let accesses = trace.steps.iter().filter(|it| it.op.instruction.class().accesses_memory()).count();
    let mut depths = vec![0; dependences.len()];
    for (index, waits) in dependences.iter().enumerate() {
        let after =
            named_by(waits.all, index).map(|(earlier, bit)| depths[earlier] + u32::from(waits.strict & bit != 0));
        depths[index] = after.max().unwrap_or(0);
    }
    let is_early =
        |index: usize| trace.steps[index].exit_probability < WARM_EXIT || schedule.placed_in[index] <= depths[index];
    let least =
        depths.iter().map(|&it| it as usize + 1).chain([accesses.div_ceil(2), trace.steps.len().div_ceil(4)]).max();
    Some(schedule.bundles.len()) <= least && (0..depths.len()).all(is_early)
}

impl Schedule {
    fn priced(mut self, trace: &Trace) -> Schedule {
        let (mut remaining, mut last_exit) = (1.0, None);
        for (step, &bundle) in
            trace.steps.iter().zip(&self.placed_in).filter(|it| it.0.op.instruction.class().branches())
        {
            self.cost += remaining * step.exit_probability * (bundle + 1) as f32;
            last_exit = Some(remaining * step.exit_probability).filter(|_| bundle as usize + 1 == self.bundles.len());
            remaining *= 1.0 - step.exit_probability;
        }
        let ends_late = trace.ends_loop.is_some() && last_exit.is_some();
        self.cost += remaining * (self.bundles.len() + usize::from(ends_late)) as f32;
        let jump = Instruction::new(Opcode::Jump, &[0]);
        let has_room = || self.bundles.last().is_some_and(|it| it.clone().add(jump, Target::None, 0));
        if trace.successor().is_some() && trace.frequency > 0.0 && !has_room() {
            // With an exit in the last packet, the less likely way takes the extra jump.
            self.jump_cost = last_exit.map_or(remaining, |share| share.min(remaining));
        }
        self
    }
}

fn count_stalls(dependences: &[Dependences], schedule: &Schedule) -> usize {
    let bundle = |index: usize| schedule.placed_in[index];
    let stalls =
        |&index: &usize| named_by(dependences[index].stalling, index).any(|it| bundle(it.0) + 1 == bundle(index));
    (0..dependences.len()).filter(stalls).count()
}

/// Steps that an earlier warm exit needs come first, and among them those with the longest chain of dependents.
fn heights(trace: &Trace, dependences: &[Dependences]) -> Vec<u32> {
    const PACKET: u32 = 8;
    const URGENCY: u32 = 1 << 20;
    let mut heights = vec![0; dependences.len()];
    let mut urgency = 0;
    for (index, (step, waits)) in trace.steps.iter().zip(dependences).enumerate().rev() {
        if step.exit_probability >= WARM_EXIT {
            urgency = (urgency + URGENCY).min(u32::MAX / 2);
            heights[index] = urgency;
        } else if step.op.instruction.class().branches() && trace.ends_loop.is_some() {
            heights[index] = heights[index].max(PACKET);
        }
        for (earlier, bit) in named_by(waits.all, index) {
            let latency = match () {
                () if waits.stalling & bit != 0 => PACKET + 2,
                () if waits.strict & bit != 0 => PACKET,
                () if waits.exits & bit != 0 => PACKET / 2,
                () => 1,
            };
            heights[earlier] = heights[earlier].max(heights[index] + latency);
        }
    }
    // Of two equally urgent steps, the one with fewer slots to choose from goes first.
    let picky = |step: &Step| u32::from(step.op.instruction.class() != Class::Alu);
    heights.iter().zip(&trace.steps).map(|(height, step)| height + 3 * picky(step)).collect()
}

/// Masks here are over the window: bit `k` is step `base + k`.
struct Scheduler<'a> {
    trace: &'a Trace,
    dependences: &'a [Dependences],
    priorities: &'a [u32],
    /// The first step that is in no finished packet.
    base: usize,
    /// Steps in finished packets.
    finished: u32,
    /// Steps in `bundle`.
    current: u32,
    /// Steps that are not placed and wait for none that is not, and the first step that has not been looked at.
    ready: u32,
    horizon: usize,
    /// Among the steps that were ever ready: those for slots 0 and 1, those for 2 and 3, and those that may need none.
    groups: [u32; 3],
    bundle: Bundle,
    /// For each member of `bundle`, the steps that it performs.
    members: SmallVec<[u32; 4]>,
}

impl<'a> Scheduler<'a> {
    fn new(trace: &'a Trace, dependences: &'a [Dependences], priorities: &'a [u32]) -> Self {
        let (bundle, members) = Default::default();
        Scheduler {
            trace,
            dependences,
            priorities,
            base: 0,
            finished: 0,
            current: 0,
            ready: 0,
            horizon: 0,
            groups: [0; 3],
            bundle,
            members,
        }
    }

    fn run(mut self, packed: bool) -> Schedule {
        let count = self.trace.steps.len();
        let mut schedule = Schedule {
            bundles: Vec::with_capacity(count / 2 + 1),
            placed_in: vec![0; count],
            cost: 0.0,
            jump_cost: 0.0,
        };
        let mut joins = &self.trace.joins[..];
        while self.base < count {
            // A step passes one side entrance at most, so that it is copied at most once.
            joins = &joins[joins.iter().take_while(|join| join.position <= self.base).count()..];
            let end = joins.get(1).map_or(count, |join| join.position).min(self.base + if packed { WINDOW } else { 1 });
            (self.horizon..end).for_each(|index| self.look_at(index));
            self.horizon = end;
            self.fill(u32::MAX >> (WINDOW - (end - self.base)));
            assert!(self.current != 0, "{:?} fits in no packet", self.trace.steps[self.base].op);
            for (index, _) in named_by(self.current, self.base + WINDOW) {
                schedule.placed_in[index] = schedule.bundles.len() as u32;
            }
            schedule.bundles.push(std::mem::take(&mut self.bundle));
            self.members.clear();
            let finished = self.finished | std::mem::take(&mut self.current);
            self.base += finished.trailing_ones() as usize;
            let slide = |mask: u32| mask.unbounded_shr(finished.trailing_ones());
            (self.finished, self.ready, self.groups) = (slide(finished), slide(self.ready), self.groups.map(slide));
        }
        schedule
    }

    /// One of a step's dependence masks, as a mask over the window.
    #[inline]
    fn in_window(&self, mask: u32, index: usize) -> u32 {
        mask.unbounded_shr((WINDOW - (index - self.base)) as u32)
    }

    /// Notes the step if it is ready.
    fn look_at(&mut self, index: usize) {
        let (bit, placed) = (1 << (index - self.base), self.finished | self.current);
        if (self.in_window(self.dependences[index].all, index) & !placed) | (placed & bit) == 0 {
            self.ready |= bit;
            let instruction = &self.trace.steps[index].op.instruction;
            match instruction.class().slots() {
                _ if instruction.opcode == Opcode::Jump => self.groups[2] |= bit,
                0b1111 => {}
                slots => self.groups[usize::from(slots > 0b11)] |= bit,
            }
        }
    }

    fn fill(&mut self, window: u32) {
        let (mut refused, mut taken) = (0, [0; 2]);
        loop {
            let open = if self.bundle.is_full() { self.groups[2] } else { !0 };
            let candidates = named_by(self.ready & open & !refused, self.base + WINDOW);
            let Some((index, bit)) = candidates.max_by_key(|it| self.priorities[it.0]) else { return };
            refused |= bit;
            let before = self.current;
            if self.in_window(self.dependences[index].strict, index) & self.current == 0 {
                self.place(index);
            } else {
                self.place_new_value_jump(index, window);
            }
            self.ready &= !self.current;
            for (placed, bit) in named_by(self.current ^ before, self.base + WINDOW) {
                let dependents = self.dependences[placed].dependents.unbounded_shl((placed + 1 - self.base) as u32);
                named_by(dependents & window, self.base + WINDOW).for_each(|(later, _)| self.look_at(later));
                (0..2).for_each(|group| taken[group] += u32::from(self.groups[group] & bit != 0));
            }
            // A compare in the upper slots may yet fuse with its jump, but so seldom that the slot counts as gone.
            (0..2).filter(|&group| taken[group] >= 2).for_each(|group| refused |= self.groups[group]);
        }
    }

    /// The members of the bundle that a dependence mask of step `index` names, with their positions.
    fn members_in(&self, mask: u32, index: usize) -> impl Iterator<Item = (usize, &Instruction)> {
        let mask = self.in_window(mask, index);
        self.bundle.instructions.iter().enumerate().filter(move |(position, _)| self.members[*position] & mask != 0)
    }

    fn place(&mut self, index: usize) {
        let step = &self.trace.steps[index];
        let Some(instruction) = self.adapted(index) else { return };
        let bit = 1 << (index - self.base);
        let overlapping = self.members_in(self.dependences[index].overlapping, index);
        let overlapping = overlapping.fold(0, |mask, (position, _)| mask | 1 << position);
        if let Some(partner) = self.place_compound(index, &instruction) {
            self.members.push(partner | bit);
        } else if self.bundle.add(instruction, step.op.target, overlapping) {
            self.members.push(bit);
        } else {
            return;
        }
        self.current |= bit;
        self.bundle.call = self.bundle.call.or(step.op.site.map(|site| (site, step.op.landing)));
    }

    /// The form that the step takes beside what the bundle already holds, if there is one.
    fn adapted(&self, index: usize) -> Option<Instruction> {
        let (waits, op) = (&self.dependences[index], &self.trace.steps[index].op);
        let mut instruction = op.instruction;
        if self.in_window(waits.exits | waits.forwarded, index) & self.current == 0 {
            return Some(instruction);
        }
        for (_, exit) in self.members_in(waits.exits, index) {
            if instruction.condition.is_some() || exit.class() == Class::NewValueJump {
                return None;
            }
            instruction.condition = Some(!exit.condition?);
            instruction.new_predicate = exit.new_predicate || exit.class() == Class::CompoundJump;
        }
        let producers = || self.members_in(waits.forwarded, index).map(|(_, producer)| producer);
        let decides = |producer: &Instruction| producer.writes().meets(op.instruction.condition_register());
        instruction.new_predicate |= producers().any(decides);
        for producer in producers().filter(|producer| !decides(producer)) {
            instruction.new_value = true;
            if !producer.feeds(&instruction) {
                return None;
            }
        }
        instruction.is_encodable().then_some(instruction)
    }

    /// Fuses a jump with its compare, if that is in the bundle, and returns the compare's step.
    fn place_compound(&mut self, index: usize, jump: &Instruction) -> Option<u32> {
        let (position, compare) = self.members_in(self.dependences[index].forwarded, index).next()?;
        let compound = jump.compounded_with(compare)?;
        let fits = self.bundle.replace(position, compound, self.trace.steps[index].op.target);
        fits.then(|| self.members.remove(position))
    }

    /// Places a compare of a value that this packet produces, together with the one jump that wants its result.
    fn place_new_value_jump(&mut self, index: usize, window: u32) -> Option<()> {
        let steps = &self.trace.steps;
        let compare = &steps[index].op.instruction;
        let predicate = Some(steps[index].writes & Registers::PREDICATES).filter(|it| !it.is_empty())?;
        let touches = |step: &Step| (step.reads | step.writes).meets(predicate);
        let end = self.base + window.count_ones() as usize;
        let jump_index = (index + 1..end).find(|&later| touches(&steps[later]))?;
        let between = &steps[index + 1..jump_index];
        let seen_between = between.iter().any(|it| (it.live_at_exit | it.op.reads).meets(predicate));
        let jump = &steps[jump_index];
        let both = 1 << (index - self.base) | 1 << (jump_index - self.base);
        let waits = &self.dependences[jump_index];
        let blocked = self.in_window(waits.all, jump_index) & !(self.finished | self.current | both)
            | self.in_window(waits.strict, jump_index) & self.current;
        if blocked != 0 || seen_between || jump.live_after.meets(predicate) {
            return None;
        }
        let mut producers = self.members_in(self.dependences[index].strict, index);
        let (Some((_, producer)), None) = (producers.next(), producers.next()) else { return None };
        drop(producers);
        let value = producer.forwarded_result() & Registers::GENERAL;
        let fused = jump.op.instruction.new_value_jump_with(compare, value.indices().next()? as u8)?;
        let only_value = producer.writes() & compare.reads() == value;
        if only_value && producer.feeds(&fused) && self.bundle.add(fused, jump.op.target, 0) {
            self.members.push(both);
            self.current |= both;
        }
        Some(())
    }
}
