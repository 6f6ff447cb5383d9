//! The ends of blocks, and guards.

use super::Selector;
use super::condition::Test;
use super::uses::as_offset;
use crate::operation::Instruction;
use crate::sites::{Holding, Origin};
use basalt_graph::{self as graph, Op, Type, Value};
use basalt_layout::foreign::ExitCall;
use basalt_layout::site::{OnException, Trap};
use basalt_lir::{self as lir, Block, Edge, SiteId, Variable};

impl Selector<'_> {
    pub fn select_exit(&mut self, exit: Value) {
        let (node, successors) = (&self.graph[exit], &self.graph[self.block].successors);
        match node.op {
            Op::Jump => {
                let edge = self.edge_with_arguments(successors[0].to);
                self.jump(edge);
            }
            Op::Branch => {
                let [taken, not_taken] = [successors[0], successors[1]].map(|it| self.edge_along(it));
                let test = self.test(node.args[0]);
                self.branch(test, taken, not_taken);
            }
            Op::Switch(cases) => self.switch(node.args[0], &self.graph[cases]),
            Op::Call(_) => {
                self.call_method(exit);
                // The successors receive the result.
                self.last_instruction().defs.clear();
                let edges = successors.iter().map(|it| Edge::to(self.spans[it.to].first)).collect();
                self.output.function[self.current].successors = edges;
            }
            Op::Return => self.return_value(node.args.first().copied()),
            Op::Unwind => self.leave_by(ExitCall::Throw, exit, None),
            Op::Deoptimize(trap) => self.leave_by(ExitCall::Deoptimize, exit, Some(trap)),
            op => panic!("{} cannot end a block", op.name()),
        }
    }

    fn leave_by(&mut self, call: ExitCall, exit: Value, trap: Option<Trap>) {
        let operands: Vec<_> = self.graph[exit].args.iter().map(|&it| self.operand(it)).collect();
        let site = self.site(exit, trap, OnException::Unwind);
        self.call_exit(call, &operands, Some(site));
        self.push(Instruction::new(lir::Op::Unreachable, &[], &[]));
    }

    fn edge_with_arguments(&mut self, target: graph::Block) -> Edge {
        let body = &self.graph[target];
        let index = if body.phis.is_empty() { 0 } else { body.input_index(self.block) };
        let argument = |&phi: &Value| {
            let (input, ty) = (self.graph[phi].args[index], self.graph[phi].ty);
            let variable = self.variable(input);
            // An address or an integer may come from a reference, which the collector should not follow further.
            let is_reference = self.output.function.content(variable) != lir::Content::Bits;
            if is_reference && ty != Type::Reference { self.copy(variable.into()) } else { variable }
        };
        let arguments = body.phis.iter().map(argument).collect();
        Edge { target: self.spans[target].first, arguments }
    }

    /// One of several ways out of the current block. A forward edge to a merge gets a block, to carry its frequency.
    pub fn edge_along(&mut self, edge: graph::Edge) -> Edge {
        let is_likely_back_edge = self.cfg.is_back_edge(self.block, edge.to) && edge.probability >= 0.5;
        if self.graph[edge.to].predecessors.len() == 1 || is_likely_back_edge {
            return self.edge_with_arguments(edge.to);
        }
        let between = self.new_block(self.frequencies[self.block] * edge.probability);
        self.aside(between, |this| {
            let onward = this.edge_with_arguments(edge.to);
            this.jump(onward);
        });
        Edge::to(between)
    }

    /// Fills a block that is off the current path, so nothing in it is offered for reuse.
    pub fn aside(&mut self, block: Block, fill: impl FnOnce(&mut Self)) {
        let (current, epoch) = (self.current, self.epoch);
        self.current = block;
        self.begin_epoch();
        fill(self);
        self.predicates.clear();
        (self.current, self.epoch) = (current, epoch);
    }

    pub fn new_block(&mut self, frequency: f32) -> Block {
        self.output.function.add_block(frequency)
    }

    pub fn add_parameter(&mut self, block: Block, ty: Type) -> Variable {
        let parameter = self.new_variable(ty);
        self.output.function[block].parameters.push(parameter);
        parameter
    }

    pub fn jump(&mut self, edge: Edge) {
        self.push(Instruction::new(lir::Op::Jump, &[], &[]));
        self.output.function[self.current].successors.push(edge);
    }

    pub fn branch(&mut self, test: Test, taken: Edge, not_taken: Edge) {
        self.push(Instruction::new(lir::Op::Branch { when: test.when }, &[], &[test.predicate]));
        self.output.function[self.current].successors.extend([taken, not_taken]);
    }

    pub fn guard(&mut self, trap: Trap, guard: Value) {
        let test = self.test(self.graph[guard].args[0]);
        let site = Some(self.site(guard, Some(trap), OnException::Unwind));
        self.push(Instruction {
            site,
            ..Instruction::new(lir::Op::Guard { when: !test.when }, &[], &[test.predicate])
        });
    }

    /// What to keep for the state of `node`, and the constant to add to that to get `value`.
    fn cheapest_source(&self, mut value: Value, node: Value) -> (Value, i32) {
        let mut addend = 0i32;
        while let Some((base, offset)) = as_offset(self.graph, value).filter(|_| self.values[value].is_implied) {
            (value, addend) = (base, addend.wrapping_add(offset));
        }
        // Once a counter has been stepped, keeping its old value would cost a register and a move.
        let (facts, position) = (&self.values[value], self.values[node].position);
        if self.graph[value].ty == Type::Int
            && let Some(step) = self.values.get(facts.step)
            && self.values[facts.last_user].position < position
            && step.block.is_some_and(|block| self.cfg.dominates(block, self.block))
            && let Some((_, offset)) = as_offset(self.graph, facts.step)
        {
            return (facts.step, addend.wrapping_sub(offset));
        }
        (value, addend)
    }

    /// A site for the state of a node, if it has one.
    pub fn site(&mut self, node: Value, trap: Option<Trap>, on_exception: OnException) -> SiteId {
        let origin = self.output.origins.len() as u32;
        let (mut values, mut variables) = (Vec::new(), Vec::new());
        for value in self.graph.state_uses(node) {
            if self.values[value].operand.is_some() && std::mem::replace(&mut self.listed_in[value], origin) != origin {
                let (source, addend) = self.cheapest_source(value, node);
                let operand = self.operand(source);
                let operand = if operand.is_variable() { operand } else { self.copy(operand).into() };
                values.push(Holding { value, part: operand.part, addend });
                variables.push(operand.variable);
            }
        }
        self.output.origins.push(Origin { state: self.graph[node].state, values, trap, on_exception });
        self.output.function.add_site(origin, variables)
    }
}
