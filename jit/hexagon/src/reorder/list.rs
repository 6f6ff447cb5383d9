//! List scheduling of a run of instructions, within the registers that there are.
//!
//! An instruction that overwrites a value, by a tie or as the next value of a loop parameter, waits for that value's
//! readers, so that the allocator needs no move. Where waiting would cost a packet, the value is copied instead.

use super::edges::Wait;
use super::values::{Demand, PACKET, Run, Surroundings, Value, stand_in};
use crate::abi::MACHINE;
use crate::machine::Target;
use crate::operation::{Function, Instruction};
use crate::packets::Bundle;
use basalt_isa::{Condition, Instruction as Encoded};
use basalt_lir::{Bank, Op};

const UNPLACED: i32 = -1;

/// For each bank, the registers that only an urgent instruction may take. Pairs need room to be aligned in.
const RESERVE: [i32; 4] = [5, 1, 4, 1];
/// Likewise those that none should.
const MARGIN: [i32; 4] = [1, 0, 1, 0];

pub struct Scheduled {
    pub instructions: Vec<Instruction>,
    /// The packet of each instruction that came in.
    pub packets_of: Vec<i32>,
    pub packets: u32,
    /// The fewest packets that the slots allow.
    pub bound: u32,
    pub stalls: u32,
    /// How many more registers it needs than there are.
    pub shortage: u32,
}

pub fn schedule(function: &mut Function, instructions: Vec<Instruction>, surroundings: &Surroundings) -> Scheduled {
    let run = Run::new(function, &instructions, surroundings);
    let (count, bound) = (instructions.len(), run.packet_bound());
    let mut scheduler = Scheduler {
        function,
        waiting: run.nodes.iter().map(|it| it.predecessors.len()).collect(),
        ready: (0..count).filter(|&index| run.nodes[index].predecessors.is_empty()).collect(),
        earliest: vec![0; count],
        packets_of: vec![UNPLACED; count],
        first_unplaced: 0,
        packet: 0,
        bundle: Bundle::default(),
        members: Vec::new(),
        demand: Demand::default(),
        free: Bank::ALL
            .map(|it| MACHINE.allocatable.bank(it).count_ones() as i32 - surroundings.bystanders[it as usize]),
        shortage: 0,
        stalled: false,
        output: Vec::with_capacity(count),
        instructions: instructions.into_iter().map(Some).collect(),
        run,
    };
    for value in scheduler.run.values.iter().filter(|it| it.definer.is_none() && it.is_held) {
        scheduler.free[value.class.bank() as usize] -= i32::from(value.class.units());
    }
    scheduler.run.nodes.iter().filter_map(|it| it.encoded).for_each(|it| scheduler.demand.add(&it, 1));
    let (mut stalls, mut ends_in_branch) = (0, false);
    while scheduler.first_unplaced < count {
        scheduler.fill_packet();
        stalls += u32::from(std::mem::take(&mut scheduler.stalled));
        ends_in_branch = std::mem::take(&mut scheduler.bundle).instructions.iter().any(|it| it.class().branches());
        scheduler.members.clear();
        scheduler.packet += 1;
    }
    let packets = scheduler.packet as u32 + u32::from(ends_in_branch && surroundings.ends_loop);
    let Scheduler { output, packets_of, shortage, .. } = scheduler;
    Scheduled { instructions: output, packets_of, packets, bound, stalls, shortage: shortage as u32 }
}

struct Scheduler<'a> {
    function: &'a mut Function,
    instructions: Vec<Option<Instruction>>,
    run: Run,
    /// For each node, how many of its dependences are on nodes that are not placed.
    waiting: Vec<usize>,
    /// The nodes that are not placed and wait for none.
    ready: Vec<usize>,
    earliest: Vec<i32>,
    packets_of: Vec<i32>,
    first_unplaced: usize,
    packet: i32,
    bundle: Bundle,
    /// The node of each member of the bundle, but for copies.
    members: Vec<Option<usize>>,
    demand: Demand,
    /// For each bank, how many registers hold nothing.
    free: [i32; 4],
    shortage: i32,
    stalled: bool,
    output: Vec<Instruction>,
}

impl Scheduler<'_> {
    fn fill_packet(&mut self) {
        let placed_before = self.output.len();
        let mut refused: Vec<usize> = Vec::new();
        loop {
            let longest = self.ready.iter().map(|&it| self.run.nodes[it].height).max().unwrap_or(0);
            let pace = longest.max(self.demand.packets(Demand::ALL).saturating_sub(PACKET));
            let (mut free_to_go, mut blocked) = (None, None);
            for &node in self.ready.iter().filter(|&&it| self.earliest[it] <= self.packet && !refused.contains(&it)) {
                let rank = Some((self.priority(node), std::cmp::Reverse(node)));
                if rank > free_to_go && self.has_registers_for(node, longest) {
                    let best = if self.blocker(node).is_some() { &mut blocked } else { &mut free_to_go };
                    *best = rank.max(*best);
                }
            }
            let is_stuck = self.output.len() == placed_before;
            match (free_to_go, blocked) {
                (Some((_, std::cmp::Reverse(node))), _) => {
                    if !self.place(node) {
                        refused.push(node);
                    }
                }
                (None, Some((_, std::cmp::Reverse(node)))) => {
                    let is_critical = self.run.nodes[node].height >= pace;
                    if !(is_stuck || is_critical) || !self.copy_for(node) {
                        refused.push(node);
                    }
                }
                (None, None) => return,
            }
        }
    }

    /// What is left to do after the node, or else in the slots that it competes for; and then the former alone.
    fn priority(&self, node: usize) -> (u32, u32) {
        let node = &self.run.nodes[node];
        let Some(encoded) = &node.encoded else { return (u32::MAX, 0) };
        let (group, _) = Demand::group_of(encoded);
        let backlog = if group == Demand::ALL { 0 } else { self.demand.packets(group) };
        let stalls = node.predecessors.iter().any(|it| it.stalls && self.packets_of[it.node] + 1 == self.packet);
        let height = (node.height + PACKET).saturating_sub(if stalls { PACKET } else { 0 });
        (height.max(backlog), height)
    }

    /// How many more registers of each bank are taken once the node has run.
    fn growth(&self, node: usize) -> [i32; 4] {
        let mut growth = [0; 4];
        let Run { nodes, values } = &self.run;
        for value in nodes[node].outputs.iter().map(|&it| &values[it]).filter(|it| it.escapes || !it.readers.is_empty())
        {
            growth[value.class.bank() as usize] += i32::from(value.class.units());
        }
        for value in nodes[node].inputs.iter().map(|&it| &values[it]) {
            if value.is_held && !value.escapes && value.readers.len() == 1 {
                growth[value.class.bank() as usize] -= i32::from(value.class.units());
            }
        }
        growth
    }

    /// When registers run out, the order that came in is followed.
    fn has_registers_for(&self, node: usize, longest: u32) -> bool {
        let kept = if self.run.nodes[node].height + PACKET > longest { MARGIN } else { RESERVE };
        let growth = self.growth(node);
        node == self.first_unplaced
            || (0..4).all(|bank| growth[bank] <= 0 || self.free[bank] - growth[bank] >= kept[bank])
    }

    /// A value that the node would overwrite and that others have yet to read.
    fn blocker(&self, node: usize) -> Option<usize> {
        let is_wanted = |value: &Value| !value.escapes && value.readers.iter().any(|&it| it != node);
        self.run.overwritten_by(node).find(|&it| is_wanted(&self.run.values[it]))
    }

    /// The form that the node takes in the current packet, unless it cannot be there.
    fn adapted(&self, node: usize) -> Option<Option<Encoded>> {
        let mut encoded = self.run.nodes[node].encoded;
        for dependence in self.run.nodes[node].predecessors.iter().filter(|it| self.packets_of[it.node] == self.packet)
        {
            match (dependence.wait, &mut encoded) {
                (Wait::None, _) => {}
                (Wait::NewValue, Some(it)) => {
                    it.new_value = self.run.nodes[dependence.node].encoded?.forwarded_result() != Default::default();
                    it.new_value.then_some(())?;
                }
                (Wait::Guard, Some(it)) if it.condition.is_none() => {
                    let guards = self.bundle.instructions.iter().filter(|it| it.class().branches()).count();
                    (it.condition, it.new_predicate) = (Some(Condition { predicate: 0, negated: true }), true);
                    (guards == 1).then_some(())?;
                }
                _ => return None,
            }
        }
        encoded.is_none_or(|it| it.is_encodable()).then_some(encoded)
    }

    fn reserve_slot(&mut self, node: usize, encoded: Encoded) -> bool {
        if encoded.class().branches() {
            let compares = self.run.nodes[node].inputs.first().and_then(|&it| self.run.values[it].definer);
            if let Some(position) = self.members.iter().position(|&it| it.is_some() && it == compares)
                && let Some(compound) = encoded.compounded_with(&self.bundle.instructions[position])
                && self.bundle.replace(position, compound, Target::None)
            {
                self.members.remove(position);
                return true;
            }
        }
        self.bundle.add(encoded, Target::None, 0)
    }

    fn place(&mut self, node: usize) -> bool {
        let Some(adapted) = self.adapted(node) else { return false };
        if let Some((encoded, plain)) = adapted.zip(self.run.nodes[node].encoded) {
            if !self.reserve_slot(node, encoded) {
                return false;
            }
            self.members.push(Some(node));
            self.demand.add(&plain, -1);
        }
        self.take_registers(self.growth(node));
        let Run { nodes, values } = &mut self.run;
        nodes[node].inputs.iter().for_each(|&input| values[input].readers.retain(|it| *it != node));
        for &(output, position) in &nodes[node].ties {
            values[nodes[node].inputs[position]].heir = Some(output);
        }
        self.stalled |=
            nodes[node].predecessors.iter().any(|it| it.stalls && self.packets_of[it.node] + 1 == self.packet);
        self.ready.retain(|&it| it != node);
        for &successor in &nodes[node].successors {
            self.waiting[successor] -= 1;
            if self.waiting[successor] == 0 {
                self.ready.push(successor);
            }
            if nodes[successor].predecessors.iter().any(|it| it.node == node && it.wait == Wait::Packet) {
                self.earliest[successor] = self.packet + 1;
            }
        }
        self.packets_of[node] = self.packet;
        self.output.extend(self.instructions[node].take());
        self.first_unplaced += self.packets_of[self.first_unplaced..].iter().take_while(|&&it| it != UNPLACED).count();
        true
    }

    fn take_registers(&mut self, growth: [i32; 4]) {
        for (free, growth) in self.free.iter_mut().zip(growth) {
            *free -= growth;
            self.shortage = self.shortage.max(-*free);
        }
    }

    /// Copies the value that blocks the node, for its other readers.
    fn copy_for(&mut self, node: usize) -> bool {
        let source = self.blocker(node).expect("the node is blocked");
        let Value { variable, class, definer, .. } = self.run.values[source];
        if definer.is_some_and(|it| self.packets_of[it] == self.packet) {
            return false;
        }
        let mut copy = Instruction::new(Op::Copy, &[variable.into()], &[variable.into()]);
        if !stand_in(self.function, &copy).is_some_and(|it| self.bundle.add(it, Target::None, 0)) {
            return false;
        }
        let saved = self.function.add_variable_like(variable);
        copy.defs[0].variable = saved;
        self.members.push(None);
        self.output.push(copy);
        let (kept, readers) = self.run.values[source].readers.iter().copied().partition(|&it| it == node);
        let target = self.run.values.len();
        self.run.values[source].readers = kept;
        if !self.run.values[source].readers.is_empty() {
            self.take_registers(Bank::ALL.map(|bank| i32::from(class.units()) * i32::from(bank == class.bank())));
        }
        let (escapes, is_held, heir) = (false, true, None);
        self.run.values.push(Value { variable: saved, class, definer: None, readers, escapes, is_held, heir });
        for &reader in &self.run.values[target].readers {
            self.earliest[reader] = self.packet + 1;
            self.run.nodes[reader].inputs.iter_mut().filter(|it| **it == source).for_each(|it| *it = target);
            let instruction = self.instructions[reader].as_mut().expect("a reader that is left is not placed");
            self.function.rename_uses(instruction, |it| if it == variable { saved } else { it });
        }
        true
    }
}
