//! Finds the loops that count down to zero, and hands the counting to the hardware.

use super::addresses::operation;
use super::overlap;
use crate::operation::{Function, Instruction, Link, build};
use basalt_isa::Opcode;
use basalt_lir::{Bank, Block, Flow, Op, Part, Variable};

/// The most that a loop's set-up can take as an immediate.
const MAX_IMMEDIATE_COUNT: i32 = 1023;

/// A loop whose counter has been taken out. Its latch ends in [`Op::EndLoop`], and nothing sets it up yet.
pub struct Counted {
    pub preheader: Block,
    pub header: Block,
    pub latch: Block,
    pub count: Count,
}

/// How often a loop runs, which is at least once.
#[derive(Clone, Copy)]
pub enum Count {
    Known(i32),
    In(Variable),
}

pub fn convert_loops(function: &mut Function, pipelines: bool) {
    let flow = Flow::new(function);
    let headers: Vec<Block> = flow.order.iter().copied().filter(|&it| flow.last_latch(it).is_some()).collect();
    if headers.is_empty() {
        return;
    }
    let uses = Uses::new(function, &flow);
    // For each block, how many hardware loops it is in so far.
    let mut depths = vec![0; function.blocks.len()];
    let mut found = Vec::new();
    for &header in headers.iter().rev() {
        let Some(blocks) = blocks_of(function, &flow, header) else { continue };
        let depth = blocks.iter().map(|it| depths[it.index()]).max().unwrap_or(0);
        if let Some(counted) = (depth < 2).then(|| take_counter(function, &flow, &uses, header, depth)).flatten() {
            blocks.iter().for_each(|it| depths[it.index()] = depth + 1);
            found.push((counted, depth));
        }
    }
    for (counted, depth) in found {
        if !(pipelines && counted.header == counted.latch && overlap::pipeline(function, &counted, &uses)) {
            let setup = set_up(function, counted.count, counted.latch, depth);
            let instructions = &mut function[counted.preheader].instructions;
            instructions.insert(instructions.len() - 1, setup);
        }
    }
    crate::select::remove_unused(function);
}

pub fn set_up(function: &mut Function, count: Count, latch: Block, depth: u8) -> Instruction {
    let depth = usize::from(depth);
    let mut setup = match count {
        Count::Known(count) => build(function, [Opcode::Loop0Imm, Opcode::Loop1Imm][depth], &[0.into(), count.into()]),
        Count::In(count) => build(function, [Opcode::Loop0, Opcode::Loop1][depth], &[0.into(), count.into()]),
    };
    if let Op::Target(operation) = &mut setup.op {
        operation.link = Link::LoopStart(latch);
    }
    setup
}

/// How each variable of the function as selected is used.
pub struct Uses {
    counts: Vec<u32>,
    /// The value of a small positive constant, or else zero.
    constants: Vec<u16>,
}

impl Uses {
    fn new(function: &Function, flow: &Flow) -> Uses {
        let mut uses =
            Uses { counts: vec![0; function.variable_count()], constants: vec![0; function.variable_count()] };
        for &block in &flow.order {
            function.uses_in(block).for_each(|variable| uses.counts[variable.index()] += 1);
            for instruction in &function[block].instructions {
                if let Some(it) = operation(instruction).filter(|it| it.opcode == Opcode::MoveImm && it.when.is_none())
                    && instruction.defs[0].is_variable()
                    && (1..=MAX_IMMEDIATE_COUNT).contains(&it.immediates[0])
                {
                    uses.constants[instruction.defs[0].variable.index()] = it.immediates[0] as u16;
                }
            }
        }
        uses
    }

    pub fn count(&self, variable: Variable) -> u32 {
        self.counts.get(variable.index()).copied().unwrap_or(0)
    }
}

/// The blocks of a loop with one way in and one latch, unless something in it destroys the loop registers.
fn blocks_of(function: &Function, flow: &Flow, header: Block) -> Option<Vec<Block>> {
    let &[preheader, latch] = flow.predecessors(header) else { return None };
    if flow.is_backward(preheader, header) || function[preheader].successors.len() != 1 {
        return None;
    }
    let mut seen = vec![false; flow.position(latch) + 1 - flow.position(header)];
    let (mut blocks, mut pending) = (Vec::new(), vec![latch]);
    while let Some(block) = pending.pop() {
        let place = seen.get_mut(flow.position(block).checked_sub(flow.position(header))?)?;
        if !std::mem::replace(place, true) {
            let destroys = |it: &Instruction| it.clobbers.is_some_and(|it| it.bank(Bank::General) != 0);
            function[block].instructions.iter().all(|it| !destroys(it)).then_some(())?;
            blocks.push(block);
            pending.extend(flow.predecessors(block).iter().filter(|_| block != header));
        }
    }
    Some(blocks)
}

/// Whether all that a latch does would fit beside the branch before it. The last packet of a hardware loop cannot
/// branch, so it would be one more, whereas a compare and a jump can share a packet with that branch.
fn ends_with_branch(before: &[Instruction], after: &[Instruction]) -> bool {
    let work = || before.iter().chain(after);
    let is_local = |variable| work().any(|it| it.defined_variables().any(|it| it == variable));
    work().count() <= 4 && work().all(|it| !it.used_variables().any(is_local))
}

fn take_counter(function: &mut Function, flow: &Flow, uses: &Uses, header: Block, depth: u8) -> Option<Counted> {
    let &[preheader, latch] = flow.predecessors(header) else { return None };
    let (branch, others) = function[latch].instructions.split_last()?;
    let Op::Branch { when } = branch.op else { return None };
    let definer = |variable: Variable| others.iter().rposition(|it| it.defined_variables().any(|it| it == variable));
    let with_immediate = |index: usize, immediate: i32| {
        let operation = operation(&others[index]).filter(|it| it.immediates[0] == immediate && it.when.is_none())?;
        others[index].uses.first().filter(|it| it.part == Part::Whole).map(|it| (operation.opcode, it.variable))
    };
    let compare = definer(branch.uses[0].variable)?;
    let (test, next) = with_immediate(compare, 0)?;
    let decrement = definer(next)?;
    let (Opcode::AddImm, counter) = with_immediate(decrement, -1)? else { return None };
    let repeats_when = match test {
        Opcode::CmpEqImm => false,
        Opcode::CmpNotEqImm | Opcode::CmpGtuImm => true,
        _ => return None,
    };
    let back = usize::from(when != repeats_when);
    let position = function[header].parameters.iter().position(|&it| it == counter)?;
    let edge = &function[latch].successors[back];
    let follows_branch = latch != header && flow.predecessors(latch).len() == 1;
    let is_private = [branch.uses[0].variable, counter, next].map(|it| uses.count(it)) == [1, 1, 2];
    if edge.target != header
        || edge.arguments[position] != next
        || !is_private
        || follows_branch && ends_with_branch(&others[..decrement], &others[decrement + 1..compare])
    {
        return None;
    }
    function[header].parameters.remove(position);
    let body = &mut function[latch];
    body.successors.swap(0, back);
    body.successors[0].arguments.remove(position);
    *body.instructions.last_mut()? = Instruction::new(Op::EndLoop { depth }, &[], &[]);
    body.instructions.remove(compare);
    body.instructions.remove(decrement);
    let count = function[preheader].successors[0].arguments.remove(position);
    let count = match uses.constants[count.index()] {
        0 => Count::In(count),
        known => Count::Known(known.into()),
    };
    Some(Counted { preheader, header, latch, count })
}
