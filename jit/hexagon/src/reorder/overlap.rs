//! Software pipelining of a hardware loop that is a single block.
//!
//! With `n` stages the loop becomes `n - 1` blocks that each start an iteration, the kernel, and `n - 1` blocks that
//! each finish one. A count that runs out while the pipeline fills goes straight to the block that finishes the oldest
//! iteration, so every count works and nothing runs that the loop would not have run.
//!
//! A value is named by its variable in the body and by its age: how many iterations have started since its own.

use super::blocks::{LONGEST_RUN, carried_by, is_movable};
use super::counted::{Count, Counted, Uses, set_up};
use super::list::{self, Scheduled};
use super::stages::{Body, Division, MAX_STAGES};
use super::values::Surroundings;
use crate::operation::{Function, Instruction, build};
use basalt_isa::Opcode;
use basalt_lir::{Block, Constraint, Content, Edge, Op, Variable};
use rustc_hash::FxHashMap;

/// The most instructions that a loop may grow to. Each stage adds a copy of the body.
const MAX_SIZE: usize = 480;
/// A loop that runs less often for each entry of the method is left as it is.
const WARM: f32 = 2.0;
/// The share of a loop's packets that each further stage must save.
const LEAST_GAIN: f32 = 0.03;
const MAX_TRIALS: usize = 6;

/// Says whether it has replaced the loop.
pub fn pipeline(function: &mut Function, counted: &Counted, uses: &Uses) -> bool {
    let (header, entry) = (&function[counted.header], &function[counted.preheader]);
    let instructions = &header.instructions[..header.instructions.len() - 1];
    if header.frequency < WARM
        || !(2..LONGEST_RUN).contains(&instructions.len())
        || !instructions.iter().all(is_movable)
    {
        return false;
    }
    let trips = match counted.count {
        Count::Known(count) => count as f32,
        Count::In(_) => (header.frequency / entry.frequency.max(f32::MIN_POSITIVE)).clamp(1.0, 1000.0),
    };
    let edges = (&entry.successors[0].arguments, &header.successors[0].arguments);
    let parameters: Vec<_> = (0..edges.0.len()).map(|it| [header.parameters[it], edges.0[it], edges.1[it]]).collect();
    let body = Body::new(function, instructions.to_vec(), &parameters);
    let Some(division) = choose(function, &body, trips, counted.count) else { return false };
    Builder::new(function, &body, &division).replace(counted, uses, trips);
    true
}

fn choose(function: &mut Function, body: &Body, trips: f32, count: Count) -> Option<Division> {
    let mut attempt = |division: &Division| {
        let mark = function.mark();
        let scheduled = Builder::new(function, body, division).try_kernel();
        function.roll_back(mark);
        scheduled
    };
    let per_iteration = |it: &Scheduled| it.packets as f32 + 0.25 * it.stalls as f32 + 0.6 * it.shortage as f32;
    let flat = attempt(&body.undivided());
    let (length, bound) = (flat.packets as i32, flat.bound.max(1) as i32);
    let flat_times = &flat.packets_of[..body.instructions.len()];
    let mut most_stages = MAX_STAGES.min((MAX_SIZE / body.instructions.len()) as i32);
    if let Count::Known(count) = count {
        most_stages = most_stages.min(count);
    }
    let (mut best, mut least_cost) = (None, trips * per_iteration(&flat));
    let mut tried: Vec<Vec<(usize, i32)>> = Vec::new();
    let mut shortest = 1;
    for wanted in [bound, (length + 1) / 2, bound + 1, (length + 2) / 3, (bound + length) / 2, length - 1] {
        let fits = |interval| Some((interval, body.stretch(flat_times, interval)?));
        let steps = std::iter::successors(Some(wanted.max(shortest)), |it| Some(it + 1 + it / 16));
        let Some((interval, times)) = steps.take_while(|&it| it < length).find_map(fits) else { continue };
        shortest = if interval > wanted { interval } else { shortest };
        let span = 1 + times.iter().max()?;
        for phase in [(-span).rem_euclid(interval), 0] {
            let division = body.divide(&times, interval, phase);
            let mut stages = division.order.clone();
            stages.sort_unstable();
            if !(2..=most_stages).contains(&division.stages) || tried.contains(&stages) || tried.len() == MAX_TRIALS {
                continue;
            }
            tried.push(stages);
            let kernel = attempt(&division);
            let extra = (division.stages - 1) as f32;
            let packets = span.max(length) as f32 + 0.5 * extra + (trips - 1.0) * per_iteration(&kernel);
            let cost = packets * (1.0 + LEAST_GAIN * extra);
            if cost < least_cost {
                (best, least_cost) = (Some(division), cost);
                if kernel.packets as i32 <= bound.max(shortest) && kernel.shortage == 0 {
                    return best;
                }
            }
        }
    }
    best
}

/// A block of the pipeline.
struct Part {
    block: Block,
    names: FxHashMap<(Variable, i32), Variable>,
    /// The parts that lead here. The first to fill the pipeline has none.
    entrances: Vec<usize>,
    /// Whether an iteration starts here, which makes every earlier value one older.
    starts_iteration: bool,
}

struct Builder<'a> {
    function: &'a mut Function,
    body: &'a Body,
    division: &'a Division,
    parts: Vec<Part>,
    /// The parameters that have no arguments yet, in order: the part, and the value on the way in.
    unresolved: Vec<(usize, Variable, i32)>,
}

impl<'a> Builder<'a> {
    fn new(function: &'a mut Function, body: &'a Body, division: &'a Division) -> Self {
        Builder { function, body, division, parts: Vec::new(), unresolved: Vec::new() }
    }

    fn add_part(&mut self, frequency: f32, starts_iteration: bool) -> usize {
        let block = self.function.add_block(frequency);
        self.parts.push(Part { block, names: FxHashMap::default(), entrances: Vec::new(), starts_iteration });
        self.parts.len() - 1
    }

    fn connect(&mut self, from: usize, to: usize) {
        self.parts[to].entrances.push(from);
        let edge = Edge::to(self.parts[to].block);
        self.function[self.parts[from].block].successors.push(edge);
    }

    fn push(&mut self, part: usize, instruction: Instruction) {
        self.function[self.parts[part].block].instructions.push(instruction);
    }

    /// The variable that holds a value at the end of what has been put into the part.
    fn name(&mut self, part: usize, variable: Variable, age: i32) -> Variable {
        let Some((variable, distance)) = self.body.source_of(variable) else { return variable };
        let (age, here) = (age + distance, &self.parts[part]);
        if let Some(&name) = here.names.get(&(variable, age)) {
            return name;
        }
        let age_before = age - i32::from(here.starts_iteration);
        assert!(age_before >= 0, "{variable} is used before its definition");
        match here.entrances[..] {
            [] => self.body.initial[&variable],
            [from] if from != part => self.name(from, variable, age_before),
            _ => {
                let parameter = self.function.add_variable_like(variable);
                self.function[here.block].parameters.push(parameter);
                self.unresolved.push((part, variable, age_before));
                self.parts[part].names.insert((variable, age), parameter);
                parameter
            }
        }
    }

    fn resolve_parameters(&mut self) {
        let mut done = 0;
        while let Some(&(part, variable, age)) = self.unresolved.get(done) {
            for from in self.parts[part].entrances.clone() {
                let (argument, target) = (self.name(from, variable, age), self.parts[part].block);
                let edges = &mut self.function[self.parts[from].block].successors;
                edges.iter_mut().filter(|it| it.target == target).for_each(|it| it.arguments.push(argument));
            }
            done += 1;
        }
    }

    /// Adds instructions to a part. `oldest` is the age of the oldest iteration that is under way, and `age_of` says
    /// for which iteration, if any, a stage runs here.
    fn fill(&mut self, part: usize, order: &[(usize, i32)], oldest: i32, age_of: impl Fn(i32) -> Option<i32>) {
        let (body, started) = (self.body, i32::from(self.parts[part].starts_iteration));
        let is_kernel = self.parts[part].entrances.contains(&part);
        let stage_of = |index| order.iter().find(|it| it.0 == index).map_or(0, |it| it.1);
        // The age of each pointer's latest value.
        let mut newest: Vec<i32> =
            body.pointers.iter().map(|it| (stage_of(it.stepped_by) + started).min(oldest + 1)).collect();
        for &(index, stage) in order {
            let Some(age) = age_of(stage) else { continue };
            let mut instruction = self.function.duplicate(&body.instructions[index]);
            let mut base = None;
            if let (Some(pointer), Op::Target(operation)) = (body.floating[index], &mut instruction.op) {
                let distance = body.source_of(instruction.uses[0].variable).map_or(0, |it| it.1);
                operation.immediates[0] += (newest[pointer] - age - distance) * body.pointers[pointer].stride;
                base = Some(self.name(part, body.pointers[pointer].next, newest[pointer]));
            }
            for (position, operand) in instruction.uses.iter_mut().enumerate().filter(|it| it.1.is_variable()) {
                operand.variable =
                    base.filter(|_| position == 0).unwrap_or_else(|| self.name(part, operand.variable, age));
            }
            if let Some(site) = instruction.site {
                let values = std::mem::take(&mut self.function[site].values);
                self.function[site].values = values.into_iter().map(|it| self.name(part, it, age)).collect();
            }
            for def in &mut instruction.defs {
                let name = self.function.add_variable_like(def.variable);
                self.parts[part].names.insert((std::mem::replace(&mut def.variable, name), age), name);
            }
            for (newest, _) in newest.iter_mut().zip(&body.pointers).filter(|it| it.1.stepped_by == index) {
                *newest = age;
            }
            instruction.access = if is_kernel { body.steady_accesses[index] } else { instruction.access };
            self.push(part, instruction);
        }
    }

    /// Makes sure that each parameter's next value is made in its register, and so needs no move on the back edge.
    fn separate_parameters(&mut self, block: Block) {
        let instructions = &self.function[block].instructions;
        let ties = instructions.iter().flat_map(|it| it.defs.iter().map(move |def| (it, def)));
        let tied_to = |(instruction, def): (&Instruction, &basalt_lir::Operand)| match def.constraint {
            Constraint::Tied(position) => Some((def.variable, instruction.uses[usize::from(position)].variable)),
            _ => None,
        };
        let sources: FxHashMap<Variable, Variable> = ties.filter_map(tied_to).collect();
        for (position, (parameter, next)) in carried_by(self.function, block).into_iter().enumerate() {
            let first = std::iter::successors(Some(next), |it| sources.get(it).copied()).last().unwrap_or(next);
            if first != parameter && self.function[block].parameters.contains(&first) {
                let copy = self.function.add_variable_like(next);
                self.function[block].instructions.push(Instruction::new(Op::Copy, &[copy.into()], &[next.into()]));
                self.function[block].successors[0].arguments[position] = copy;
            }
        }
    }

    /// Schedules the kernel alone.
    fn try_kernel(mut self) -> Scheduled {
        let first_new = self.function.variable_count();
        let kernel = self.add_part(0.0, true);
        self.connect(kernel, kernel);
        self.fill(kernel, &self.division.order, self.division.stages - 1, Some);
        self.resolve_parameters();
        let block = self.parts[kernel].block;
        self.separate_parameters(block);
        let carried = carried_by(self.function, block);
        let escapes = &|variable: Variable| variable.index() < first_new || carried.iter().any(|it| it.1 == variable);
        let instructions = std::mem::take(&mut self.function[block].instructions);
        let surroundings = Surroundings { carried: &carried, escapes, bystanders: [0; 4], ends_loop: true };
        list::schedule(self.function, instructions, &surroundings)
    }

    fn replace(mut self, counted: &Counted, uses: &Uses, trips: f32) {
        let (last, order) = (self.division.stages - 1, &self.division.order);
        let (inside, outside) = (self.function[counted.header].frequency, self.function[counted.preheader].frequency);
        let steps = last as usize;
        let filling: Vec<usize> = (0..steps).map(|_| self.add_part(outside, true)).collect();
        let kernel = self.add_part((inside - last as f32 * outside).max(0.5 * inside), true);
        let draining: Vec<usize> = (0..steps).map(|_| self.add_part(outside, false)).collect();
        filling.iter().for_each(|&part| self.connect(part, part + 1));
        self.connect(kernel, kernel);
        self.connect(kernel, draining[steps - 1]);
        (1..steps).for_each(|step| self.connect(draining[step], draining[step - 1]));
        for (step, &part) in (0..).zip(&filling) {
            self.fill(part, order, step, |stage| (stage <= step).then_some(stage));
            if step + 1 == last {
                self.set_up_kernel(part, counted.count, self.parts[kernel].block);
            }
            match counted.count {
                Count::Known(_) => self.push(part, Instruction::new(Op::Jump, &[], &[])),
                Count::In(count) => self.leave_early(part, count, step + 1, draining[step as usize], trips),
            }
        }
        self.fill(kernel, order, last, Some);
        let mut by_stage = order.clone();
        by_stage.sort_by_key(|it| it.1);
        for (step, &part) in (0..last).zip(&draining).rev() {
            self.fill(part, &by_stage, step, |stage| (stage > step).then_some(step));
        }
        self.define_results(draining[0], counted.header, uses);
        self.resolve_parameters();
        self.separate_parameters(self.parts[kernel].block);
        self.push(kernel, Instruction::new(Op::EndLoop { depth: 0 }, &[], &[]));
        draining.iter().for_each(|&part| self.push(part, Instruction::new(Op::Jump, &[], &[])));
        self.function[counted.preheader].successors[0] = Edge::to(self.parts[filling[0]].block);
    }

    fn set_up_kernel(&mut self, part: usize, count: Count, kernel: Block) {
        let started = self.division.stages - 1;
        let count = match count {
            Count::Known(count) => Count::Known(count - started),
            Count::In(count) => {
                let rest = build(self.function, Opcode::AddImm, &[count.into(), (-started).into()]);
                let count = Count::In(rest.defs[0].variable);
                self.function[self.parts[0].block].instructions.insert(0, rest);
                count
            }
        };
        let setup = set_up(self.function, count, kernel, 0);
        self.push(part, setup);
    }

    /// Ends a part that has started `started` iterations with a branch, for when there are no more.
    fn leave_early(&mut self, part: usize, count: Variable, started: i32, drain: usize, trips: f32) {
        let compare = build(self.function, Opcode::CmpGtuImm, &[count.into(), started.into()]);
        let branch = Instruction::new(Op::Branch { when: true }, &[], &[compare.defs[0].variable.into()]);
        self.push(part, compare);
        self.push(part, branch);
        let frequency = self.function[self.parts[part].block].frequency;
        let aside = self.add_part(frequency * (1.0 / trips).min(0.4), false);
        self.connect(part, aside);
        self.connect(aside, drain);
        self.push(aside, Instruction::new(Op::Jump, &[], &[]));
    }

    /// Gives the variables that are used after the loop their last values, and leaves the old loop empty.
    fn define_results(&mut self, part: usize, header: Block, uses: &Uses) {
        let exit = self.function[header].successors.pop().expect("a loop has an exit");
        let mut inside: FxHashMap<Variable, u32> = FxHashMap::default();
        self.function.uses_in(header).for_each(|it| *inside.entry(it).or_default() += 1);
        let old = &mut self.function[header];
        let (mut variables, instructions) =
            (std::mem::take(&mut old.parameters), std::mem::take(&mut old.instructions));
        old.successors.clear();
        variables.extend(instructions.iter().flat_map(Instruction::defined_variables));
        let is_used = |it: &Variable| uses.count(*it) > inside.get(it).copied().unwrap_or(0);
        let contents: Vec<_> = variables.iter().filter(|it| is_used(it)).map(|&it| self.function.content(it)).collect();
        for variable in variables.into_iter().filter(|it| is_used(it) || contents.contains(&Content::Derived(*it))) {
            let last = self.name(part, variable, 0);
            self.push(part, Instruction::new(Op::Copy, &[variable.into()], &[last.into()]));
        }
        self.function[self.parts[part].block].successors.push(exit);
    }
}
