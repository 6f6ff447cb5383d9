//! Parameters, returns and the three kinds of call. The conventions are in [`basalt_layout::call`] and
//! [`basalt_layout::foreign`].

use super::memory::Address;
use super::{Selector, class_of};
use crate::abi::{C_CLOBBERS, EXIT_CLOBBERS, FP, JAVA_CLOBBERS, SP, THREAD};
use crate::operation::{Instruction, Link};
use basalt_graph::{Block, Graph, Op, Place, Type, Value};
use basalt_isa::Opcode;
use basalt_jit_interface::Symbol;
use basalt_layout::call::{Argument, ArgumentPlacer, CELL_REGISTERS, RETURN_ADDRESS, STACK_ARGUMENTS_OFFSET};
use basalt_layout::foreign::{ExitCall, LeafCall};
use basalt_layout::site::OnException;
use basalt_layout::thread::ThreadHeader;
use basalt_layout::{Kind, Storage};
use basalt_lir::{self as lir, Access, Alias, Operand, Register, RegisterSet, SiteId, Variable};
use smallvec::SmallVec;
use std::mem::offset_of;

const RESULT: Register = Register::general(0);

fn kind_of(ty: Type) -> Kind {
    ty.kind().unwrap_or(Kind::Int)
}

fn storage_of(ty: Type) -> Storage {
    if class_of(ty) == lir::Class::Pair { Storage::Long } else { Storage::Int }
}

impl Selector<'_> {
    pub fn receive_parameters(&mut self) {
        let graph = self.graph;
        let mut placer = ArgumentPlacer::default();
        let places: SmallVec<[Argument; 8]> = graph.parameters.iter().map(|&ty| placer.place(kind_of(ty))).collect();
        self.push(Instruction::new(lir::Op::Receive, &[], &[]));
        for &value in &graph[Graph::ENTRY].nodes {
            let (Op::Parameter(index), ty) = (graph[value].op, graph[value].ty) else { continue };
            let operand = match places[usize::from(index)] {
                Argument::Register(number) => {
                    let variable = self.new_variable(ty);
                    let receive = &mut self.output.function[self.current].instructions[0];
                    receive.defs.push(Operand::fixed(variable, Register::general(number)));
                    variable.into()
                }
                Argument::Stack(offset) => {
                    let address = Address::Offset(FP, (STACK_ARGUMENTS_OFFSET + offset) as i32);
                    let access = Access::Load(self.alias(Place::Runtime));
                    let loaded = self.load_from(address, storage_of(ty), access);
                    if ty == Type::Reference {
                        self.output.function.set_content(loaded.variable, lir::Content::Reference);
                    }
                    loaded
                }
            };
            self.values[value].operand = Some(operand);
        }
    }

    /// Receives the result or the exception, if `predecessor` ends in a call.
    pub fn receive_outcome(&mut self, predecessor: Block) {
        let graph = self.graph;
        let call = graph[predecessor].exit;
        let outcome = match graph[call].op {
            Op::Call(_) if graph[predecessor].successors[0].to == self.block => Some(call),
            Op::Call(_) => graph[self.block].nodes.iter().copied().find(|&it| graph[it].op == Op::Exception),
            _ => None,
        };
        if let Some(value) = outcome.filter(|&it| graph[it].ty != Type::Void) {
            let variable = self.new_variable(graph[value].ty);
            self.push(Instruction::new(lir::Op::Receive, &[Operand::fixed(variable, RESULT)], &[]));
            // Nothing that depends on the result can be computed before this block.
            (self.values[value].operand, self.values[value].block) = (Some(variable.into()), Some(self.block));
        }
    }

    pub fn return_value(&mut self, value: Option<Value>) {
        let result = value.map(|it| Operand::fixed(self.variable(it), RESULT));
        let link = Operand::physical(Register::general(RETURN_ADDRESS));
        let mut instruction = self.build(Opcode::JumpReg, &[link.into()]);
        instruction.uses.extend(result);
        self.push(instruction);
    }

    pub fn call_method(&mut self, call: Value) -> Option<Operand> {
        let (graph, node) = (self.graph, &self.graph[call]);
        let mut placer = ArgumentPlacer::default();
        let mut arguments: SmallVec<[Operand; 8]> = SmallVec::new();
        for &argument in &node.args[1..] {
            let ty = graph[argument].ty;
            match placer.place(kind_of(ty)) {
                Argument::Register(number) => {
                    arguments.push(Operand::fixed(self.variable(argument), Register::general(number)))
                }
                Argument::Stack(offset) => {
                    let (value, size) = (self.operand(argument), storage_of(ty).log2_bytes() as usize);
                    self.store_to(Address::Offset(SP, offset as i32), size, value, Access::Store(Alias::STACK));
                }
            }
        }
        self.output.argument_bytes = self.output.argument_bytes.max(placer.stack_bytes());

        let on_exception = if node.op == Op::Call(true) { OnException::Deoptimize } else { OnException::Unwind };
        let site = Some(self.site(call, None, on_exception));
        if graph.osr_bci.is_none() && self.int_constant(node.args[0]) == Some(graph.method.0 as i32) {
            self.call_symbol(Symbol::Start);
        } else {
            let (address, access) = (self.address(node.args[0], None, 0, 0), Access::Load(self.alias(Place::Runtime)));
            let cell = self.load_from(address, Storage::Long, access);
            let mut instruction = self.build(Opcode::CallReg, &[cell.into()]);
            instruction.uses[0] = Operand::fixed(cell.variable, Register::general(CELL_REGISTERS[0]));
            self.push(instruction);
        }
        self.finish_call(&arguments, &JAVA_CLOBBERS, site, node.ty)
    }

    pub fn call_leaf(&mut self, call: LeafCall, operands: &[Variable]) -> Option<Operand> {
        let linkage = call.linkage();
        // No leaf call has more than six words of operands, up to which the C convention agrees with Java's.
        let mut placer = ArgumentPlacer::default();
        let place = |(&variable, &kind)| match placer.place(kind) {
            Argument::Register(number @ 0..6) => Operand::fixed(variable, Register::general(number)),
            _ => panic!("{} has too many operands", linkage.name),
        };
        let arguments: SmallVec<[Operand; 4]> = operands.iter().zip(linkage.operands).map(place).collect();
        self.call_symbol(crate::stubs::entry_of(call));
        self.finish_call(&arguments, &C_CLOBBERS, None, linkage.result.into())
    }

    pub fn call_exit(&mut self, call: ExitCall, operands: &[Operand], site: Option<SiteId>) -> Option<Operand> {
        let alias = self.alias(Place::Runtime);
        let slot = |index: usize| Address::Offset(THREAD, (offset_of!(ThreadHeader, exit_operands) + 4 * index) as i32);
        for (index, &operand) in operands.iter().enumerate() {
            self.store_to(slot(index), 2, operand, Access::Store(alias));
        }
        self.call_symbol(Symbol::Exit(call));
        self.finish_call(&[], &EXIT_CLOBBERS, site, Type::Void);
        call.linkage().result.map(|_| self.load_from(slot(0), Storage::Int, Access::Load(alias)))
    }

    fn call_symbol(&mut self, symbol: Symbol) {
        self.emit_access(Opcode::Call, &[0.into()], Access::None);
        self.last_operation().link = Link::Symbol(symbol);
    }

    /// Completes the last instruction, which is a call.
    fn finish_call(
        &mut self,
        arguments: &[Operand],
        clobbers: &'static RegisterSet,
        site: Option<SiteId>,
        result: Type,
    ) -> Option<Operand> {
        let result = (result != Type::Void).then(|| self.new_variable(result));
        let call = self.last_instruction();
        call.uses.extend_from_slice(arguments);
        call.defs.extend(result.map(|variable| Operand::fixed(variable, RESULT)));
        (call.access, call.clobbers, call.site) = (Access::Ordered, Some(clobbers), site);
        self.begin_epoch();
        result.map(Operand::any)
    }
}
