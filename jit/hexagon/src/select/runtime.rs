//! The fast paths of polls, allocation and monitors, each with a cold exit call behind it.

use super::Selector;
use super::condition::Test;
use super::memory::Address;
use crate::abi::{SP, THREAD};
use basalt_graph::{Place, Type, Value};
use basalt_isa::Opcode::*;
use basalt_layout::Storage;
use basalt_layout::foreign::ExitCall;
use basalt_layout::object::LOCK_OFFSET;
use basalt_layout::site::OnException;
use basalt_layout::thread::ThreadHeader;
use basalt_lir::{Access, Block, Edge, Operand};
use std::mem::offset_of;

/// How often a slow path is expected to run, relative to its fast path.
pub const SLOW_PATH_ODDS: f32 = 1e-4;

const ALLOCATION_BUFFER: Address = Address::Offset(THREAD, offset_of!(ThreadHeader, allocation_top) as i32);

impl Selector<'_> {
    /// A cold block, and the block in which both paths go on.
    pub fn slow_path(&mut self) -> (Block, Block) {
        let frequency = self.frequency();
        (self.new_block(SLOW_PATH_ODDS * frequency), self.new_block(frequency))
    }

    fn load_from_thread(&mut self, offset: usize) -> Operand {
        let access = Access::SafeLoad(self.alias(Place::Runtime));
        self.load_from(Address::Offset(THREAD, offset as i32), Storage::Int, access)
    }

    fn call_exit_at(&mut self, node: Value, call: ExitCall, operands: &[Operand]) -> Option<Operand> {
        let site = self.graph[node].op.can_collect().then(|| self.site(node, None, OnException::Unwind));
        self.call_exit(call, operands, site)
    }

    pub fn poll(&mut self, poll: Value) {
        let fires = emit!(self, CmpGtu, self.load_from_thread(offset_of!(ThreadHeader, poll_limit)), SP);
        let (slow, onward) = self.slow_path();
        self.branch(Test::holds(fires), Edge::to(slow), Edge::to(onward));
        self.aside(slow, |this| {
            this.call_exit_at(poll, ExitCall::Poll, &[]);
            this.jump(Edge::to(onward));
        });
        self.current = onward;
    }

    pub fn allocate(&mut self, allocation: Value) -> Operand {
        let bytes = self.graph[allocation].args[0];
        let alias = self.alias(Place::Runtime);
        let bump = |this: &mut Self| {
            let buffer = this.load_from(ALLOCATION_BUFFER, Storage::Long, Access::SafeLoad(alias));
            let [start, limit] = this.split(buffer);
            let end = match this.int_constant(bytes) {
                Some(bytes) => emit!(this, AddImm, start, bytes),
                None => emit!(this, Add, start, this.operand(bytes)),
            };
            (vec![start.variable, end.variable], end, limit)
        };
        let (arguments, end, limit) = bump(self);
        let overflows = emit!(self, CmpGtu, end, limit);
        let (slow, onward) = self.slow_path();
        self.branch(Test::holds(overflows), Edge::to(slow), Edge { target: onward, arguments });
        self.aside(slow, |this| {
            let size = this.variable(bytes);
            this.call_exit_at(allocation, ExitCall::Refill, &[size.into()]);
            let (arguments, ..) = bump(this);
            this.jump(Edge { target: onward, arguments });
        });
        self.current = onward;
        let [start, end] = [(); 2].map(|()| self.add_parameter(onward, Type::Int));
        self.store_to(ALLOCATION_BUFFER, 2, end.into(), Access::Store(alias));
        self.copy(start.into()).into()
    }

    pub fn select_exit_call(&mut self, call: ExitCall, node: Value) -> Option<Operand> {
        let operands: smallvec::SmallVec<[_; 3]> = self.graph[node].args.iter().map(|&it| self.operand(it)).collect();
        if !matches!(call, ExitCall::MonitorEnter | ExitCall::MonitorExit) {
            return self.call_exit_at(node, call, &operands);
        }

        // Swap zero and the thread's lock word; the runtime deals with anything else, a spurious failure included.
        let (owned, free) = (self.load_from_thread(offset_of!(ThreadHeader, lock_word)), self.word(0));
        let (expected, new) = if call == ExitCall::MonitorEnter { (free, owned) } else { (owned, free) };
        let address = emit!(self, AddImm, operands[0], LOCK_OFFSET as i32);
        self.emit_access(LoadWordLocked, &[address.into()], Access::Ordered);
        let is_expected = emit!(self, CmpEq, self.last_result(0), expected);
        let (attempt, (slow, onward)) = (self.new_block(self.frequency()), self.slow_path());
        self.branch(Test::holds(is_expected), Edge::to(attempt), Edge::to(slow));
        self.current = attempt;
        self.emit_access(StoreWordConditional, &[address.into(), new.into()], Access::Ordered);
        let is_stored = Test::holds(self.last_result(0));
        self.branch(is_stored, Edge::to(onward), Edge::to(slow));
        self.aside(slow, |this| {
            this.call_exit_at(node, call, &operands);
            this.jump(Edge::to(onward));
        });
        self.current = onward;
        None
    }
}
