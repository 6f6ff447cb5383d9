//! Turns allocated LIR into a [`Routine`]: adds the frame, spells out moves, and gives each guard its cold block.
//!
//! A block keeps its number as its label, and a site as its name.

use crate::abi::{EXIT_CLOBBERS, JAVA_CLOBBERS, SCRATCH, SP, destroyed_by, registers_of};
use crate::frame::{Frame, op};
use crate::machine::{self, Label, Op, Routine, Target, Terminator};
use crate::operation::{Function, Instruction, Link, Operation};
use crate::select::Selection;
use basalt_isa::{Condition, Instruction as Encoded, Opcode, Registers};
use basalt_jit_interface::Symbol;
use basalt_layout::foreign::ExitCall;
use basalt_lir::{self as lir, Access, Alias, Bank, Block, Class, Flow, Operand, Part, Place, SiteId};

/// Neither a valid reference nor an aligned address.
const POISON: i32 = 0xdead_dead_u32 as i32;

/// How many of the latest exits a guard may share. The guards ahead of a loop mostly have the same state and reason.
const SHARED_EXIT_REACH: usize = 4;

/// The cold block of a guard.
struct Exit {
    site: SiteId,
    has_frame: bool,
    label: Label,
}

struct Expander<'a> {
    selection: &'a Selection,
    function: &'a Function,
    flow: &'a Flow,
    frame: &'a Frame,
    zaps_registers: bool,
    routine: Routine,
    /// The block being expanded, and the label and operations of its current part.
    block: Block,
    label: Label,
    ops: Vec<Op>,
    exits: Vec<Exit>,
    /// The label of each block's last part, which is known for the blocks that end in a table jump.
    last_labels: Vec<Label>,
}

pub fn expand(selection: &Selection, flow: &Flow, frame: &Frame, zaps_registers: bool) -> Routine {
    let function = &selection.function;
    let placeholder = machine::Block { ops: Vec::new(), terminator: Terminator::Leave, frequency: 0.0 };
    let mut expander = Expander {
        selection,
        function,
        flow,
        frame,
        zaps_registers,
        routine: Routine { blocks: vec![placeholder; function.blocks.len()] },
        block: Block::ENTRY,
        label: Label(0),
        ops: Vec::new(),
        exits: Vec::new(),
        last_labels: vec![Label(0); selection.tables.len()],
    };
    flow.order.iter().for_each(|&block| expander.expand_block(block));
    if !selection.tables.is_empty() {
        for op in expander.routine.blocks.iter_mut().flat_map(|block| &mut block.ops) {
            if let Target::TableOf(table) = &mut op.target {
                *table = expander.last_labels[table.index()];
            }
        }
    }
    expander.routine
}

impl Expander<'_> {
    fn expand_block(&mut self, block: Block) {
        (self.block, self.label) = (block, Label(block.0));
        if self.frame.is_built_by(block, self.flow) {
            self.ops.push(self.frame.build());
        }
        let (last, others) = self.function[block].instructions.split_last().expect("a block has a terminator");
        others.iter().for_each(|instruction| self.expand_instruction(instruction));
        let terminator = self.expand_terminator(last);
        self.finish_part(terminator);
    }

    fn finish_part(&mut self, terminator: Terminator) {
        let (ops, frequency) = (std::mem::take(&mut self.ops), self.function[self.block].frequency);
        self.routine.blocks[self.label.index()] = machine::Block { ops, terminator, frequency };
    }

    fn add_block(&mut self, ops: Vec<Op>) -> Label {
        self.routine.blocks.push(machine::Block { ops, terminator: Terminator::Leave, frequency: 0.0 });
        Label(self.routine.blocks.len() as u32 - 1)
    }

    fn expand_instruction(&mut self, instruction: &Instruction) {
        let (defs, uses) = (&instruction.defs, &instruction.uses);
        let mut copy = |class, to: &Operand, from: lir::Register| {
            self.frame.emit_move(class, Place::Register(to.register), Place::Register(from), &mut self.ops);
        };
        match instruction.op {
            lir::Op::Target(operation) if instruction.clobbers.is_some() => {
                self.expand_call(instruction, &operation);
                if self.zaps_registers
                    && self.frame.exists_in(self.block)
                    && instruction.clobbers == Some(&JAVA_CLOBBERS)
                {
                    self.zap_arguments();
                }
            }
            lir::Op::Target(operation) => {
                let op = self.machine_op(instruction, &operation);
                self.ops.push(Op { instruction: as_conditional_move(&op.instruction).unwrap_or(op.instruction), ..op });
            }
            lir::Op::Copy => copy(self.function.class(defs[0].variable), &defs[0], uses[0].register),
            lir::Op::Split => {
                for (half, def) in (0..).zip(defs) {
                    copy(self.function.class(def.variable), def, uses[0].register.plus(half));
                }
            }
            lir::Op::Join => {
                let [pair, low, high] = [defs[0], uses[0], uses[1]].map(|it| i32::from(it.register.number()));
                let opcode = if defs[0].register.bank() == Bank::Vector { Opcode::VCombine } else { Opcode::Combine };
                if (low, high) != (pair, pair + 1) {
                    self.ops.push(op(opcode, &[pair, high, low]));
                }
            }
            lir::Op::Move { class, to, from } => self.frame.emit_move(class, to, from, &mut self.ops),
            lir::Op::Guard { when } => self.expand_guard(condition(&uses[0], when), instruction),
            lir::Op::Receive | lir::Op::Keep => {}
            lir::Op::Jump | lir::Op::Branch { .. } | lir::Op::EndLoop { .. } | lir::Op::Unreachable => {
                unreachable!("a terminator comes last")
            }
        }
    }

    fn machine_op(&self, instruction: &Instruction, operation: &Operation) -> Op {
        let (encoded, named_uses) = operation.with_registers(&instruction.defs, &instruction.uses);
        let target = match operation.link {
            Link::None => Target::None,
            Link::Symbol(symbol) => Target::Symbol(symbol),
            Link::Table(_) if operation.opcode == Opcode::JumpReg => Target::None,
            // The table's index stands in for its block until every block has its label.
            Link::Table(index) => Target::TableOf(Label(index.into())),
            Link::LoopStart(latch) => Target::Block(Label(self.function[latch].successors[0].target.0)),
        };
        Op {
            access: instruction.access,
            target,
            reads: self.registers(&instruction.uses[named_uses..]),
            ..encoded.into()
        }
    }

    fn registers(&self, operands: &[Operand]) -> Registers {
        operands.iter().filter(|it| it.is_variable()).fold(Registers::NONE, |all, operand| {
            let class = self.function.class(operand.variable);
            all | registers_of(operand.register, if operand.part == Part::Whole { class } else { class.unit() })
        })
    }

    /// The registers that the runtime looks at.
    fn registers_at(&self, site: SiteId) -> Registers {
        let site = &self.function[site];
        let values = site.places.iter().zip(&site.values).map(|(place, &value)| (place, self.function.class(value)));
        let roots = site.references.iter().chain(site.derived.iter().map(|it| &it.0)).map(|it| (it, Class::Word));
        values.chain(roots).fold(Registers::NONE, |all, (place, class)| match *place {
            Place::Register(register) => all | registers_of(register, class),
            Place::Slot(_) => all,
        })
    }

    fn expand_call(&mut self, instruction: &Instruction, operation: &Operation) {
        let clobbers = instruction.clobbers.expect("a call has clobbers");
        let mut call = self.machine_op(instruction, operation);
        call.reads =
            self.registers(&instruction.uses) | instruction.site.map_or(Registers::NONE, |it| self.registers_at(it));
        (call.clobbers, call.site) = (destroyed_by(clobbers), instruction.site.map(|site| site.0));

        let borrows_frame = !self.frame.exists_in(self.block);
        if borrows_frame {
            self.ops.push(self.frame.build());
        }
        if self.zaps_registers {
            call.reads = call.reads | self.zap(clobbers.bank(Bank::General), call.reads);
        }
        self.ops.push(call);
        if borrows_frame && !leaves(operation) {
            self.ops.push(Frame::release(Opcode::DeallocFrame));
        }
    }

    /// Poisons the general registers in `dead`, but for those that a call reads, and gives the ones it wrote.
    fn zap(&mut self, dead: u32, read: Registers) -> Registers {
        let mut zapped = Registers::NONE;
        for number in (0..32).filter(|&it| dead >> it & 1 != 0 && !read.meets(Registers::general(it))) {
            self.ops.push(op(Opcode::MoveImm, &[number.into(), POISON]));
            zapped |= Registers::general(number);
        }
        zapped
    }

    /// Poisons the stack arguments of the call before, which its callee was free to overwrite.
    fn zap_arguments(&mut self) {
        let scratch = i32::from(SCRATCH);
        self.ops.push(op(Opcode::MoveImm, &[scratch, POISON]));
        for offset in (0..self.frame.spill_start as i32).step_by(4) {
            let store = op(Opcode::StoreWord, &[SP.register.number().into(), offset, scratch]);
            self.ops.push(Op { access: Access::Store(Alias::STACK), ..store });
        }
    }

    fn expand_guard(&mut self, condition: Condition, guard: &Instruction) {
        let site = guard.site.expect("a guard has a site");
        let has_frame = self.frame.exists_in(self.block);
        let mut recent = self.exits.iter().rev().take(SHARED_EXIT_REACH);
        let twin = recent.find(|it| it.has_frame == has_frame && self.are_alike(it.site, site)).map(|it| it.label);
        let taken = twin.unwrap_or_else(|| self.add_exit(site, has_frame));
        let not_taken = self.add_block(Vec::new());
        self.finish_part(Terminator::Branch { condition, taken, not_taken, probability: 0.0 });
        self.label = not_taken;
    }

    fn are_alike(&self, first: SiteId, second: SiteId) -> bool {
        let (first, second, origins) = (&self.function[first], &self.function[second], &self.selection.origins);
        origins[first.origin as usize] == origins[second.origin as usize]
            && first.places == second.places
            && first.references == second.references
    }

    fn add_exit(&mut self, site: SiteId, has_frame: bool) -> Label {
        let deoptimize = Op {
            access: Access::Ordered,
            target: Target::Symbol(Symbol::Exit(ExitCall::Deoptimize)),
            reads: self.registers_at(site),
            clobbers: destroyed_by(&EXIT_CLOBBERS),
            site: Some(site.0),
            ..op(Opcode::Call, &[0])
        };
        let label = self.add_block(if has_frame { vec![deoptimize] } else { vec![self.frame.build(), deoptimize] });
        self.exits.push(Exit { site, has_frame, label });
        label
    }

    fn expand_terminator(&mut self, instruction: &Instruction) -> Terminator {
        let successors = &self.function[self.block].successors;
        let label = |index: usize| Label(successors[index].target.0);
        match instruction.op {
            lir::Op::Jump => {
                let target = successors[0].target;
                let is_expected = self.frame.exists_in(target) && !self.frame.is_built_by(target, self.flow);
                if is_expected && !self.frame.exists_in(self.block) {
                    self.ops.push(self.frame.build());
                }
                Terminator::Jump(label(0))
            }
            lir::Op::Branch { when } => {
                let [taken, not_taken] = [0, 1].map(|index| self.function[successors[index].target].frequency);
                let probability = if taken + not_taken > 0.0 { taken / (taken + not_taken) } else { 0.5 };
                let condition = condition(&instruction.uses[0], when);
                Terminator::Branch { condition, taken: label(0), not_taken: label(1), probability }
            }
            lir::Op::EndLoop { depth } => Terminator::EndLoop { depth: depth.into(), start: label(0), exit: label(1) },
            lir::Op::Unreachable => Terminator::Leave,
            lir::Op::Target(operation) if instruction.clobbers.is_some() => {
                self.expand_call(instruction, &operation);
                self.ops.last_mut().expect("the call was added").landing = Some(label(1));
                Terminator::Jump(label(0))
            }
            lir::Op::Target(operation @ Operation { link: Link::Table(table), .. }) => {
                self.ops.push(self.machine_op(instruction, &operation));
                self.last_labels[usize::from(table)] = self.label;
                Terminator::Table(
                    self.selection.tables[usize::from(table)].iter().map(|&it| label(it.into())).collect(),
                )
            }
            lir::Op::Target(operation) => {
                let mut leave = self.machine_op(instruction, &operation);
                if self.frame.exists_in(self.block) {
                    leave = Op { reads: leave.reads, ..Frame::release(Opcode::DeallocReturn) };
                }
                self.ops.push(leave);
                Terminator::Leave
            }
            _ => unreachable!("the last instruction is a terminator"),
        }
    }
}

/// A selection that leaves its result alone in one case. Unlike a `mux`, it can share a packet with its compare.
fn as_conditional_move(select: &Encoded) -> Option<Encoded> {
    use Opcode::*;
    let [result, predicate, first, second] = select.operands;
    let (opcode, source, negated) = match select.opcode {
        Mux | MuxPair if result == first => (Move, second, true),
        Mux | MuxPair if result == second => (Move, first, false),
        MuxRegImm if result == first => (MoveImm, second, true),
        MuxImmReg if result == second => (MoveImm, first, false),
        _ => return None,
    };
    let moved = match select.opcode {
        MuxPair => Encoded::new(Combine, &[result, source + 1, source]),
        _ => Encoded::new(opcode, &[result, source]),
    };
    Some(moved.when(Condition { predicate: predicate as u8, negated }))
}

fn leaves(call: &Operation) -> bool {
    matches!(call.link, Link::Symbol(Symbol::Exit(ExitCall::Deoptimize | ExitCall::Throw)))
}

fn condition(predicate: &Operand, when: bool) -> Condition {
    Condition { predicate: predicate.register.number(), negated: !when }
}
