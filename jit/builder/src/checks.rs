//! Speculation, and the checks that bytecodes make. The current instruction's operands are still on the stack.

use crate::{Builder, Step, Stop};
use basalt_graph::{Condition, Node, Op, State, Type, Value};
use basalt_layout::foreign::{ExitCall, ImplicitException};
use basalt_layout::site::{Reason, Trap};

/// The chance that a check passes, once it has been seen to fail.
const PASSES: f32 = 0.99;

impl Builder<'_, '_> {
    pub(crate) fn trap(&self, reason: Reason) -> Trap {
        Trap { reason, method: self.here.plan.id, bci: self.here.bci as u16 }
    }

    pub(crate) fn may_speculate(&self, reason: Reason) -> bool {
        self.ir.cx.may_speculate(self.trap(reason))
    }

    pub(crate) fn deoptimize(&mut self, reason: Reason) -> Stop {
        let state = self.resumable_state();
        self.deoptimize_to(state, reason)
    }

    pub(crate) fn deoptimize_to(&mut self, state: State, reason: Reason) -> Stop {
        let exit = Node::new(Op::Deoptimize(self.trap(reason)), Type::Void, &[]).with_state(state);
        self.ir.graph.terminate(self.ir.block(), exit, &[]);
        Stop::Ended
    }

    /// Leaves it to the interpreter to link what the VM does not know yet.
    pub(crate) fn linked<T>(&mut self, answer: Option<T>) -> Step<T> {
        answer.ok_or_else(|| self.deoptimize(Reason::Unlinked))
    }

    pub(crate) fn guard(&mut self, condition: Value, reason: Reason) -> Step {
        match self.ir.truth(condition) {
            Some(true) => {}
            Some(false) => return Err(self.deoptimize(reason)),
            None => {
                let state = self.resumable_state();
                self.ir.add(Node::new(Op::Guard(self.trap(reason)), Type::Void, &[condition]).with_state(state));
            }
        }
        Ok(())
    }

    /// Goes on where `condition` holds. The exception is left to the interpreter until it has happened once.
    pub(crate) fn check(
        &mut self,
        condition: Value,
        exception: ImplicitException,
        details: impl FnOnce(&mut Self) -> [Option<Value>; 2],
    ) -> Step {
        let reason = match exception {
            ImplicitException::NullPointer => Reason::Null,
            ImplicitException::ArrayIndex => Reason::Range,
            ImplicitException::DivisionByZero => Reason::DivisionByZero,
            ImplicitException::ClassCast => Reason::ClassCast,
            ImplicitException::ArrayStore => Reason::ArrayStore,
            ImplicitException::NegativeArraySize => Reason::NegativeSize,
        };
        if self.ir.truth(condition) == Some(true) || self.may_speculate(reason) {
            return self.guard(condition, reason);
        }
        let (passed, failed) = self.fork(condition, PASSES);
        self.along(failed, |this| {
            let [first, second] = details(this).map(|detail| detail.unwrap_or_else(|| this.ir.graph.int(0)));
            let operands = [this.ir.graph.int(exception as i32), first, second];
            let state = this.state_before();
            let thrown =
                this.ir.add(Node::new(Op::Exit(ExitCall::NewException), Type::Reference, &operands).with_state(state));
            this.throw(thrown)
        })?;
        self.resume(passed)
    }

    pub(crate) fn check_null(&mut self, object: Value) -> Step {
        if self.ir.referent(object).non_null {
            return Ok(());
        }
        let exists = self.ir.compare_with(Condition::Ne, object, 0);
        self.check(exists, ImplicitException::NullPointer, |_| [None, None])
    }
}
