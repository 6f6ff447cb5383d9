//! A loop's body prepared for pipelining, and the ways to divide it into stages.
//!
//! A division gives each instruction a time, such that starting an iteration every `interval` keeps all dependences.
//! Slots play no part here: the kernel is scheduled as any block is, and its length says how good the division was.

use super::addresses::{self, Addresses, Mode, SAFE_REACH, operation};
use super::edges::{self, Edge, Wait, is_guard};
use super::values::wait_for;
use crate::operation::{Function, Instruction};
use basalt_isa::Kind;
use basalt_lir::{Access, Alias, Op, Variable};
use rustc_hash::FxHashMap;

pub const MAX_STAGES: i32 = 4;

/// A recurrence that is still growing after this many sweeps is taken not to fit the interval.
const MAX_SWEEPS: usize = 6;

/// A parameter that one instruction steps by a constant.
#[derive(Clone, Copy)]
pub struct Pointer {
    pub next: Variable,
    pub stride: i32,
    pub stepped_by: usize,
}

pub struct Body {
    /// Without the terminator.
    pub instructions: Vec<Instruction>,
    /// For each parameter, the variable that is its next value. An instruction defines it, for no other parameter.
    pub next_of: FxHashMap<Variable, Variable>,
    /// For each such variable, the value that its parameter starts with.
    pub initial: FxHashMap<Variable, Variable>,
    pub definers: FxHashMap<Variable, usize>,
    pub pointers: Vec<Pointer>,
    /// For an access that can go through any iteration's value of a pointer, the index of the pointer.
    pub floating: Vec<Option<usize>>,
    /// For each instruction, its access once the loop is known to be running.
    pub steady_accesses: Vec<Access>,
    edges: Vec<Edge>,
}

#[derive(Clone)]
pub struct Division {
    /// The instructions in the order that they take in the kernel, each with its stage.
    pub order: Vec<(usize, i32)>,
    pub stages: i32,
}

impl Body {
    /// `parameters` has the initial and the next value of each.
    pub fn new(function: &mut Function, mut instructions: Vec<Instruction>, parameters: &[[Variable; 3]]) -> Body {
        let defined =
            instructions.iter().enumerate().flat_map(|(index, it)| it.defined_variables().map(move |it| (it, index)));
        let mut definers: FxHashMap<Variable, usize> = defined.collect();
        let (mut next_of, mut initial) = (FxHashMap::default(), FxHashMap::default());
        for &[parameter, first, mut next] in parameters {
            if !definers.contains_key(&next) || initial.contains_key(&next) {
                let copy = function.add_variable_like(parameter);
                definers.insert(copy, instructions.len());
                instructions.push(Instruction::new(Op::Copy, &[copy.into()], &[next.into()]));
                next = copy;
            }
            next_of.insert(parameter, next);
            initial.insert(next, first);
        }
        let steps = |&[parameter, ..]: &[Variable; 3]| {
            let stepped_by = definers[&next_of[&parameter]];
            let (next, stride) = addresses::increment(&instructions[stepped_by])?;
            let is_own = next == next_of[&parameter] && instructions[stepped_by].uses[0].variable == parameter;
            is_own.then_some(Pointer { next, stride, stepped_by })
        };
        let pointers = parameters.iter().filter_map(steps).collect();
        let (floating, steady_accesses, edges) = Default::default();
        let mut body = Body { instructions, next_of, initial, definers, pointers, floating, steady_accesses, edges };
        body.floating = body.instructions.iter().map(|it| body.floats_on(it)).collect();
        body.find_edges(function);
        body
    }

    /// The variable that an instruction defines for this one to be its value, and how many iterations earlier.
    pub fn source_of(&self, variable: Variable) -> Option<(Variable, i32)> {
        let own = self.definers.contains_key(&variable).then_some((variable, 0));
        own.or_else(|| self.next_of.get(&variable).map(|&next| (next, 1)))
    }

    fn pointer_in(&self, variable: Variable) -> Option<usize> {
        let (next, _) = self.source_of(variable)?;
        self.pointers.iter().position(|it| it.next == next)
    }

    fn floats_on(&self, instruction: &Instruction) -> Option<usize> {
        let Mode::Offset(offset) = addresses::mode(instruction)? else { return None };
        let pointer = self.pointer_in(instruction.uses[0].variable)?;
        let operation = operation(instruction)?;
        let fields = operation.opcode.form(operation.when.is_some(), false)?.operands().iter();
        let range =
            fields.filter_map(|it| if let Kind::Immediate(range) = it.kind { Some(range) } else { None }).next()?;
        let stride = self.pointers[pointer].stride;
        let fits = |steps: i32| range.fits(offset.wrapping_add(stride.wrapping_mul(steps)));
        (-MAX_STAGES..=MAX_STAGES).all(fits).then_some(pointer)
    }

    fn find_edges(&mut self, function: &Function) {
        let addresses = Addresses::new(&self.instructions);
        let stride = |root| match self.source_of(root) {
            None => Some(0),
            Some(_) => self.pointer_in(root).map(|it| self.pointers[it].stride),
        };
        // A pointer that is used ahead of every guard is inside its array whenever an iteration starts.
        let unguarded = self.instructions.iter().take_while(|it| !is_guard(it));
        let certain = unguarded.filter(|it| operation(it).is_some_and(|it| it.when.is_none()));
        let inside: Vec<_> = certain.filter_map(|it| addresses.touched_by(it)).map(|it| it.0).collect();
        let mut steady = self.instructions.clone();
        for instruction in &mut steady {
            if let (Access::Load(alias), Some((address, _))) = (instruction.access, addresses.touched_by(instruction))
                && let Some(known) = inside.iter().find(|it| it.root == address.root && alias != Alias::ANY)
                && let Some(stride) = stride(address.root).filter(|&it| it != 0)
                && stride.unsigned_abs() <= (SAFE_REACH / MAX_STAGES) as u32
                && address.offset.abs_diff(known.offset) < SAFE_REACH as u32 / 2
            {
                instruction.access = Access::SafeLoad(alias);
            }
        }
        let mut edges = edges::within_iteration(function, &steady, &addresses);
        edges.extend(edges::across_iterations(&steady, &addresses, stride));
        for (to, instruction) in steady.iter().enumerate() {
            let hot = instruction.uses.iter().skip(self.floating[to].iter().len()).filter(|it| it.is_variable());
            for variable in hot.map(|it| it.variable).chain(function.cold_uses(instruction).iter().copied()) {
                let Some((source, distance)) = self.source_of(variable) else { continue };
                let from = self.definers[&source];
                let wait = if distance == 0 { wait_for(&steady[from], source, instruction).0 } else { Wait::Packet };
                edges.push(Edge { from, to, wait, distance });
            }
        }
        edges.sort_by_key(|it| it.to);
        (self.edges, self.steady_accesses) = (edges, steady.iter().map(|it| it.access).collect());
    }

    /// The body as it stands.
    pub fn undivided(&self) -> Division {
        Division { order: (0..self.instructions.len()).map(|index| (index, 0)).collect(), stages: 1 }
    }

    /// Delays `times` as far as the recurrences need at this interval, unless they do not fit it.
    pub fn stretch(&self, times: &[i32], interval: i32) -> Option<Vec<i32>> {
        let mut times = times.to_vec();
        for _ in 0..MAX_SWEEPS {
            let mut changed = false;
            for edge in &self.edges {
                let earliest = times[edge.from] + gap(edge, interval);
                changed |= earliest > times[edge.to];
                times[edge.to] = times[edge.to].max(earliest);
            }
            if !changed {
                self.shorten_lives(&mut times, interval);
                return Some(times);
            }
        }
        None
    }

    /// Moves an instruction up to its readers if that frees at least as many registers as it ties up.
    fn shorten_lives(&self, times: &mut [i32], interval: i32) {
        let end = times.iter().copied().max().unwrap_or(0);
        let mut latest = vec![end; times.len()];
        let others = || self.edges.iter().filter(|edge| edge.from != edge.to);
        for edge in others() {
            latest[edge.from] =
                latest[edge.from].min(if edge.distance > 0 { times[edge.to] - gap(edge, interval) } else { end });
        }
        let mut within = others().rev().filter(|edge| edge.distance == 0).peekable();
        for (index, instruction) in self.instructions.iter().enumerate().rev() {
            let is_varying = |it: &Variable| self.source_of(*it).is_some() && self.pointer_in(*it).is_none();
            let is_store = operation(instruction).is_some_and(|it| it.opcode.class().stores());
            if !instruction.defs.is_empty() && !is_store && instruction.used_variables().filter(is_varying).count() == 0
            {
                times[index] = times[index].max(latest[index]);
            }
            while let Some(edge) = within.next_if(|edge| edge.to == index) {
                latest[edge.from] = latest[edge.from].min(times[index] - gap(edge, interval));
            }
        }
    }

    /// Cuts `times` into stages, of which the first is shortened by `phase`.
    pub fn divide(&self, times: &[i32], interval: i32, phase: i32) -> Division {
        let first_stage = times.iter().map(|time| (time + phase) / interval).min().unwrap_or(0);
        let stage = |index: usize| (times[index] + phase) / interval - first_stage;
        let mut order: Vec<_> = (0..times.len()).map(|index| (index, stage(index))).collect();
        order.sort_by_key(|&(index, stage)| ((times[index] + phase) % interval, -stage));
        Division { stages: 1 + order.iter().map(|it| it.1).max().unwrap_or(0), order }
    }
}

/// How long after its source an edge's target may be, in the source's iteration.
fn gap(edge: &Edge, interval: i32) -> i32 {
    i32::from(edge.wait == Wait::Packet) - edge.distance * interval
}
