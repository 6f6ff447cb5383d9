//! Instruction selection: turns a lowered graph into LIR.
//!
//! Nodes are selected in order. A pattern folds an argument into its user by looking at the argument's node; what
//! was emitted for that node is then unused, and a last sweep removes it. Comparisons and constants are emitted
//! where they are used.

/// Emits an instruction from an opcode and the operands that it reads, and gives its first result.
macro_rules! emit {
    ($selector:expr, $opcode:expr $(, $input:expr)*) => {{
        let inputs = [$($crate::operation::Input::from($input)),*];
        $selector.emit($opcode, &inputs)
    }};
}

mod calls;
mod condition;
mod control;
mod division;
mod double;
mod float;
mod integer;
mod long;
mod memory;
mod runtime;
mod sharing;
mod sweep;
mod switch;
mod uses;
mod vector;

pub use sweep::remove_unused;

use crate::operation::{self, Function, Input, Instruction, Operation};
use crate::sites::Origin;
use basalt_graph::{Block, Cfg, Graph, Node, Op, Place, Table, Type, Value};
use basalt_isa::Opcode;
use basalt_jit_interface::{Bailout, Options};
use basalt_lir::{self as lir, Class, Content, Operand, Part, Variable};
use rustc_hash::FxHashMap;

/// An alias class has 15 bits, and the first few classes are taken.
const MAX_ALIASES: usize = 32_000;

/// The LIR of a method, with the tables that it refers to.
#[derive(Default)]
pub struct Selection {
    pub function: Function,
    /// What each site's `origin` indexes.
    pub origins: Vec<Origin>,
    /// The entries of each jump table, as indices of its block's successors.
    pub tables: Vec<Vec<u16>>,
    /// The room that the calls need for their stack arguments.
    pub argument_bytes: u32,
}

/// The part of the LIR that a block of the graph became.
#[derive(Clone, Copy)]
struct Span {
    first: lir::Block,
    last: lir::Block,
    /// The [`Selector::epoch`] at its end.
    epoch: u32,
}

struct Selector<'a> {
    graph: &'a Graph,
    cfg: &'a Cfg,
    options: &'a Options,
    frequencies: Table<Block, f32>,
    values: Table<Value, uses::Facts>,
    spans: Table<Block, Span>,
    output: Selection,
    /// The block being selected, and the LIR block being filled.
    block: Block,
    current: lir::Block,
    /// Changes wherever values should not be kept in registers for reuse: at calls and merges.
    epoch: u32,
    sharing: sharing::Sharing,
    predicates: Vec<condition::Recent>,
    aliases: FxHashMap<Place, lir::Alias>,
    /// For each value, the last origin that listed it.
    listed_in: Table<Value, u32>,
}

pub fn select(graph: &Graph, options: &Options) -> Result<Selection, Bailout> {
    let cfg = Cfg::new(graph);
    let frequencies = cfg.frequencies(graph);
    let entry = lir::Block::ENTRY;
    let mut selector = Selector {
        graph,
        cfg: &cfg,
        options,
        sharing: sharing::Sharing::new(graph, &cfg, &frequencies),
        frequencies,
        values: uses::gather(graph, &cfg),
        spans: Table::filled(graph.blocks.len(), Span { first: entry, last: entry, epoch: 0 }),
        output: Selection::default(),
        block: Graph::ENTRY,
        current: entry,
        epoch: 0,
        predicates: Vec::new(),
        aliases: FxHashMap::default(),
        listed_in: Table::filled(graph.nodes.len(), u32::MAX),
    };
    cfg.order.iter().for_each(|&block| selector.declare_block(block));
    cfg.order.iter().for_each(|&block| selector.select_block(block));
    if selector.aliases.len() > MAX_ALIASES {
        return Err(Bailout("too many fields"));
    }
    sweep::remove_unused(&mut selector.output.function);
    Ok(selector.output)
}

fn class_of(ty: Type) -> Class {
    match ty {
        Type::Long | Type::Double => Class::Pair,
        Type::Vector => Class::Vector,
        Type::VectorPair => Class::VectorPair,
        Type::Mask => Class::Mask,
        _ => Class::Word,
    }
}

impl<'a> Selector<'a> {
    fn declare_block(&mut self, block: Block) {
        let first = self.output.function.add_block(self.frequencies[block]);
        self.spans[block].first = first;
        for &phi in &self.graph[block].phis {
            let variable = self.new_variable(self.graph[phi].ty);
            self.output.function[first].parameters.push(variable);
            self.values[phi].operand = Some(variable.into());
        }
    }

    fn select_block(&mut self, block: Block) {
        let body = &self.graph[block];
        (self.block, self.current) = (block, self.spans[block].first);
        self.output.function[self.current].instructions.reserve(body.nodes.len() + body.nodes.len() / 2 + 2);
        self.predicates.clear();
        match body.predecessors[..] {
            [] => self.receive_parameters(),
            [only] => {
                self.epoch = self.spans[only].epoch;
                self.receive_outcome(only);
            }
            _ => self.begin_epoch(),
        }
        for &value in &body.nodes {
            if let Some(operand) = self.select_node(value) {
                self.values[value].operand = Some(operand);
            }
        }
        self.select_exit(body.exit);
        (self.spans[block].last, self.spans[block].epoch) = (self.current, self.epoch);
    }

    /// Gives the node's value, unless it has none or gets it elsewhere.
    fn select_node(&mut self, value: Value) -> Option<Operand> {
        let node = &self.graph[value];
        let result = match node.op {
            // Parameters, exceptions and post-incremented pointers.
            _ if self.values[value].operand.is_some() => return None,
            Op::Load(access) => self.load(access, value),
            Op::Vector(op, lane) => self.vector_operation(op, lane, node),
            Op::VectorLoad(access) => self.vector_load(access, value),
            Op::CompareAndSwap(access) => self.compare_and_swap(access, &node.args),
            Op::Allocate => self.allocate(value),
            Op::Call(_) => self.call_method(value)?,
            Op::Leaf(call) => {
                let operands: smallvec::SmallVec<[_; 4]> = node.args.iter().map(|&it| self.variable(it)).collect();
                self.call_leaf(call, &operands)?
            }
            Op::Exit(call) => self.select_exit_call(call, value)?,
            _ if node.ty == Type::Void => {
                self.select_effect(value);
                return None;
            }
            _ if node.ty == Type::Bool => return None,
            Op::Select => self.choose(node),
            Op::Convert => self.convert(node),
            Op::Bitcast => {
                let bits = self.operand(node.args[0]);
                if node.ty == Type::Reference { self.copy(bits).into() } else { bits }
            }
            Op::CountDown => emit!(self, Opcode::AddImm, self.operand(node.args[0]), -1),
            _ if node.ty.is_floating() => self.float_arithmetic(node),
            _ if self.graph[node.args[0]].ty == Type::Long => self.long_arithmetic(node),
            _ => self.int_arithmetic(node),
        };
        // Whatever gives a reference has defined a variable for it.
        if node.ty == Type::Reference {
            self.output.function.set_content(result.variable, Content::Reference);
        }
        Some(result)
    }

    fn select_effect(&mut self, value: Value) {
        let node = &self.graph[value];
        match node.op {
            Op::Store(access) => self.store(access, value),
            Op::VectorStore(access) => self.vector_store(access, value),
            Op::Fence => self.emit_access(Opcode::Barrier, &[], lir::Access::Ordered),
            Op::KeepAlive => {
                let kept = self.operand(node.args[0]);
                self.push(Instruction::new(lir::Op::Keep, &[], &[kept]));
            }
            Op::Guard(trap) => self.guard(trap, value),
            Op::Poll => self.poll(value),
            op => panic!("{} survived lowering", op.name()),
        }
    }

    fn operand(&mut self, value: Value) -> Operand {
        self.values[value].operand.unwrap_or_else(|| self.shared_floating(value))
    }

    /// A value in a whole variable, as calls and edges need it. A constant gets its own, in the right register.
    fn variable(&mut self, value: Value) -> Variable {
        let operand = self.values[value].operand.unwrap_or_else(|| self.materialize(value));
        self.whole(operand)
    }

    fn whole(&mut self, operand: Operand) -> Variable {
        if operand.is_variable() && operand.part == Part::Whole { operand.variable } else { self.copy(operand) }
    }

    /// Copies a word or a vector.
    fn copy(&mut self, source: Operand) -> Variable {
        if !source.is_variable() {
            return emit!(self, Opcode::Move, source).variable;
        }
        let class = self.output.function.class(source.variable).unit();
        let copy = self.output.function.add_variable(class, Content::Bits);
        self.push(Instruction::new(lir::Op::Copy, &[copy.into()], &[source]));
        copy
    }

    fn new_variable(&mut self, ty: Type) -> Variable {
        let content = if ty == Type::Reference { Content::Reference } else { Content::Bits };
        self.output.function.add_variable(class_of(ty), content)
    }

    /// The constant of a node of at most 32 bits.
    fn int_constant(&self, value: Value) -> Option<i32> {
        self.graph.as_constant(value).filter(|_| self.graph[value].ty.bits() == 32).map(|bits| bits as i32)
    }

    /// The node of a value that only one node of this block uses, so that folding it in does not repeat it.
    fn foldable(&self, value: Value) -> Option<&'a Node> {
        let facts = &self.values[value];
        (facts.use_count == 1 && facts.block == Some(self.block)).then(|| &self.graph[value])
    }

    fn build(&mut self, opcode: Opcode, inputs: &[Input]) -> Instruction {
        operation::build(&mut self.output.function, opcode, inputs)
    }

    fn push(&mut self, instruction: Instruction) {
        self.output.function[self.current].instructions.push(instruction);
    }

    fn emit(&mut self, opcode: Opcode, inputs: &[Input]) -> Operand {
        let instruction = self.build(opcode, inputs);
        let result = instruction.defs[0].variable.into();
        self.push(instruction);
        result
    }

    fn emit_access(&mut self, opcode: Opcode, inputs: &[Input], access: lir::Access) {
        let instruction = self.build(opcode, inputs);
        self.push(instruction.with_access(access));
    }

    fn last_instruction(&mut self) -> &mut Instruction {
        self.output.function[self.current].instructions.last_mut().expect("an instruction was just emitted")
    }

    fn last_operation(&mut self) -> &mut Operation {
        let lir::Op::Target(operation) = &mut self.last_instruction().op else { panic!("no opcode was just emitted") };
        operation
    }

    /// A result of the last instruction.
    fn last_result(&mut self, index: usize) -> Operand {
        self.last_instruction().defs[index].variable.into()
    }

    /// Makes the last instruction conditional. If it has a result, that is `otherwise` where it does not run.
    fn predicate_last(&mut self, test: condition::Test, otherwise: Option<Operand>) {
        self.last_operation().when = Some(test.when);
        let instruction = self.last_instruction();
        instruction.uses.push(test.predicate);
        if let Some(otherwise) = otherwise {
            instruction.defs[0].constraint = lir::Constraint::Tied(instruction.uses.len() as u8);
            instruction.uses.push(otherwise);
        }
    }

    fn frequency(&self) -> f32 {
        self.output.function[self.current].frequency
    }
}
