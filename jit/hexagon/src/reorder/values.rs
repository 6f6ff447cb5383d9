//! A run of instructions as nodes and the values between them, in the form that the list scheduler works on.

use super::addresses::{Addresses, operation};
use super::edges::{self, Wait, is_guard};
use crate::operation::{Function, Instruction, Link};
use basalt_isa::{Class as Unit, Condition, Instruction as Encoded, Opcode};
use basalt_lir::{Class, Constraint, Op, Variable};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Heights count in fractions of a packet, so that lesser concerns can break ties.
pub const PACKET: u32 = 8;

pub struct Value {
    pub variable: Variable,
    pub class: Class,
    pub definer: Option<usize>,
    /// The nodes that have yet to read it.
    pub readers: SmallVec<[usize; 4]>,
    /// Needed after the run.
    pub escapes: bool,
    /// Whether it needs a register, unlike one that comes from outside and that only guards' states mention.
    pub is_held: bool,
    /// The value that took over its register by being tied to it.
    pub heir: Option<usize>,
}

pub struct Node {
    /// What it is to the slots, if anything.
    pub encoded: Option<Encoded>,
    pub inputs: SmallVec<[usize; 4]>,
    pub outputs: SmallVec<[usize; 2]>,
    /// Each output that is tied, with the position of its source in `inputs`.
    pub ties: SmallVec<[(usize, usize); 1]>,
    /// The loop parameters whose registers it should get.
    pub succeeds: SmallVec<[usize; 1]>,
    pub predecessors: SmallVec<[Dependence; 4]>,
    pub successors: SmallVec<[usize; 4]>,
    pub height: u32,
}

#[derive(Clone, Copy)]
pub struct Dependence {
    pub node: usize,
    pub wait: Wait,
    pub stalls: bool,
}

/// What a run of instructions sits in.
pub struct Surroundings<'a> {
    /// If the run is the body of a loop: each parameter, with its next value.
    pub carried: &'a [(Variable, Variable)],
    pub escapes: &'a dyn Fn(Variable) -> bool,
    /// For each bank, the registers that hold variables which the run does not mention.
    pub bystanders: [i32; 4],
    /// Whether a hardware loop ends with it.
    pub ends_loop: bool,
}

/// The instruction that stands for this one where only slots and words matter.
pub fn stand_in(function: &Function, instruction: &Instruction) -> Option<Encoded> {
    let copy = |class| match class {
        Class::Word => Encoded::new(Opcode::Move, &[0, 0]),
        Class::Pair => Encoded::new(Opcode::Combine, &[0, 0, 0]),
        Class::Predicate => Encoded::new(Opcode::PredicateOr, &[0, 0, 0]),
        Class::Vector => Encoded::new(Opcode::VMove, &[0, 0]),
        Class::VectorPair => Encoded::new(Opcode::VCombine, &[0, 0, 0]),
        Class::Mask => Encoded::new(Opcode::MaskOr, &[0, 0, 0]),
    };
    match instruction.op {
        Op::Target(operation) => {
            let (encoded, _) = operation.with_registers(&instruction.defs, &instruction.uses);
            Some(Encoded { extended: matches!(operation.link, Link::Symbol(_) | Link::Table(_)), ..encoded })
        }
        Op::Guard { .. } => Some(Encoded::new(Opcode::Jump, &[0]).when(Condition { predicate: 0, negated: false })),
        Op::Copy | Op::Join => Some(copy(function.class(instruction.defs[0].variable))),
        _ => None,
    }
}

/// How long `consumer` waits for the variable that `producer` defines, and whether the next packet would stall.
pub fn wait_for(producer: &Instruction, variable: Variable, consumer: &Instruction) -> (Wait, bool) {
    let mut positions = (0..consumer.uses.len()).filter(|&index| consumer.uses[index].variable == variable);
    let (Some(position), is_repeated) = (positions.next(), positions.next().is_some()) else {
        return (Wait::None, false);
    };
    let Some(source) = operation(producer) else {
        return (if matches!(producer.op, Op::Split) { Wait::None } else { Wait::Packet }, false);
    };
    let (unit, is_result) = (source.opcode.class(), producer.defs[0].variable == variable);
    let is_early = unit.forwards_predicate();
    let Some(sink) = operation(consumer) else {
        return (if is_guard(consumer) && is_early { Wait::None } else { Wait::Packet }, false);
    };
    let named = sink.opcode.operands().iter().filter(|it| it.role != basalt_isa::Role::Write);
    let named = named.filter(|it| !matches!(it.kind, basalt_isa::Kind::Immediate(_))).count();
    let class = sink.opcode.class();
    let is_data = class.stores() && position + 1 == named && sink.opcode.form(false, true).is_some() && !is_repeated;
    let wait = match () {
        () if sink.when.is_some() && position == named && is_early && !class.is_vector() => Wait::None,
        () if is_data && is_result && source.when.is_none() && !unit.stores() => Wait::NewValue,
        () => Wait::Packet,
    };
    let as_address = class.accesses_memory() && position + usize::from(class.stores()) < named;
    let accumulates = class == Unit::Multiply && consumer.defs[0].constraint == Constraint::Tied(position as u8);
    (wait, is_result && !accumulates && unit.stalls(class, as_address))
}

pub struct Run {
    pub nodes: Vec<Node>,
    pub values: Vec<Value>,
}

impl Run {
    pub fn new(function: &Function, instructions: &[Instruction], surroundings: &Surroundings) -> Run {
        let mut run = Run { nodes: Vec::with_capacity(instructions.len()), values: Vec::new() };
        let mut numbers: FxHashMap<Variable, usize> = FxHashMap::default();
        let mut number = |values: &mut Vec<Value>, variable| {
            *numbers.entry(variable).or_insert_with(|| {
                let (class, escapes) = (function.class(variable), (surroundings.escapes)(variable));
                let readers = SmallVec::new();
                values.push(Value { variable, class, definer: None, readers, escapes, is_held: false, heir: None });
                values.len() - 1
            })
        };
        for (index, instruction) in instructions.iter().enumerate() {
            let (inputs, outputs, ties, succeeds, predecessors, successors) = Default::default();
            let encoded = stand_in(function, instruction);
            run.nodes.push(Node { encoded, inputs, outputs, ties, succeeds, predecessors, successors, height: 0 });
            let cold = function.cold_uses(instruction).iter().map(|&it| (it, false));
            for (variable, is_hot) in instruction.used_variables().map(|it| (it, true)).chain(cold) {
                let input = number(&mut run.values, variable);
                run.values[input].is_held |= is_hot;
                run.add_input(index, input, instructions);
            }
            for def in instruction.defs.iter().filter(|it| it.is_variable()) {
                let output = number(&mut run.values, def.variable);
                (run.values[output].definer, run.values[output].is_held) = (Some(index), true);
                let node = &mut run.nodes[index];
                node.outputs.push(output);
                if let Constraint::Tied(position) = def.constraint {
                    let source = instruction.uses[usize::from(position)].variable;
                    let position = node.inputs.iter().position(|&it| run.values[it].variable == source);
                    node.ties.extend(position.map(|position| (output, position)));
                }
            }
        }
        for &(parameter, next) in surroundings.carried {
            let (parameter, next) = (number(&mut run.values, parameter), number(&mut run.values, next));
            run.values[parameter].is_held = true;
            let root = run.first_of_ties(next);
            if let Some(definer) = run.values[root].definer {
                run.nodes[definer].succeeds.push(parameter);
            }
        }
        for edge in edges::within_iteration(function, instructions, &Addresses::new(instructions)) {
            run.add_dependence(edge.to, Dependence { node: edge.from, wait: edge.wait, stalls: false });
        }
        run.measure_heights(surroundings.ends_loop);
        run
    }

    fn add_input(&mut self, reader: usize, input: usize, instructions: &[Instruction]) {
        let value = &mut self.values[input];
        if value.readers.last() == Some(&reader) {
            return;
        }
        value.readers.push(reader);
        self.nodes[reader].inputs.push(input);
        if let Some(node) = value.definer {
            let (wait, stalls) = wait_for(&instructions[node], value.variable, &instructions[reader]);
            self.add_dependence(reader, Dependence { node, wait, stalls });
        }
    }

    fn add_dependence(&mut self, node: usize, dependence: Dependence) {
        self.nodes[node].predecessors.push(dependence);
        self.nodes[dependence.node].successors.push(node);
    }

    /// The value that first took the register which `value` is in.
    fn first_of_ties(&self, mut value: usize) -> usize {
        while let Some(node) = self.values[value].definer.map(|it| &self.nodes[it])
            && let Some(&(_, position)) = node.ties.iter().find(|tie| tie.0 == value)
        {
            value = node.inputs[position];
        }
        value
    }

    /// The values that are in the registers which the node wants to write.
    pub fn overwritten_by(&self, node: usize) -> impl Iterator<Item = usize> {
        let node = &self.nodes[node];
        let occupant = |&first: &usize| std::iter::successors(Some(first), |&it| self.values[it].heir).last();
        node.ties.iter().map(|tie| node.inputs[tie.1]).chain(node.succeeds.iter().filter_map(occupant))
    }

    fn measure_heights(&mut self, ends_loop: bool) {
        for index in (0..self.nodes.len()).rev() {
            if ends_loop && self.nodes[index].encoded.is_some_and(|it| it.class().branches()) {
                self.nodes[index].height = self.nodes[index].height.max(PACKET);
            }
            let height = self.nodes[index].height;
            let readers = self.overwritten_by(index).flat_map(|value| &self.values[value].readers);
            let mut raised: SmallVec<[(usize, u32); 8]> =
                readers.filter(|&&it| it < index).map(|&it| (it, 1)).collect();
            raised.extend(self.nodes[index].predecessors.iter().map(|it| match it.wait {
                Wait::Packet => (it.node, PACKET + u32::from(it.stalls)),
                Wait::Guard | Wait::NewValue => (it.node, PACKET / 2),
                Wait::None => (it.node, 1),
            }));
            for (earlier, latency) in raised {
                self.nodes[earlier].height = self.nodes[earlier].height.max(height + latency);
            }
        }
    }

    /// The fewest packets that the slots allow.
    pub fn packet_bound(&self) -> u32 {
        let mut demand = Demand::default();
        self.nodes.iter().filter_map(|it| it.encoded).for_each(|it| demand.add(&it, 1));
        Demand::GROUPS.map(|group| demand.packets(group)).into_iter().max().unwrap_or(0).div_ceil(PACKET)
    }
}

/// How much work is left for each group of slots, in fractions of a packet.
#[derive(Default)]
pub struct Demand([i32; 4]);

impl Demand {
    pub const ALL: usize = 0;
    pub const UPPER: usize = 1;
    const LOWER: usize = 2;
    const MULTIPLIERS: usize = 3;
    const GROUPS: [usize; 4] = [Demand::ALL, Demand::UPPER, Demand::LOWER, Demand::MULTIPLIERS];

    /// The group that the instruction competes for, and how much of a packet's worth it takes.
    pub fn group_of(instruction: &Encoded) -> (usize, u32) {
        match (instruction.class(), instruction.class().slots()) {
            (Unit::VectorMultiplyDouble, _) => (Demand::MULTIPLIERS, PACKET),
            (Unit::VectorMultiply, _) => (Demand::MULTIPLIERS, PACKET / 2),
            (Unit::VectorLoadUnaligned | Unit::VectorStoreUnaligned, _) => (Demand::LOWER, PACKET),
            (_, 0b1111) => (Demand::ALL, 0),
            (_, 0..=0b11) => (Demand::LOWER, PACKET / 2),
            _ => (Demand::UPPER, PACKET / 2),
        }
    }

    pub fn add(&mut self, instruction: &Encoded, count: i32) {
        let (group, share) = Demand::group_of(instruction);
        self.0[group] += count * share as i32;
        self.0[Demand::ALL] += count * (instruction.words() as u32 * PACKET / 4) as i32;
    }

    pub fn packets(&self, group: usize) -> u32 {
        self.0[group] as u32
    }
}
