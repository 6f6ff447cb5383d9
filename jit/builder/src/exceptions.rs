//! Exceptions within a compilation, which are jumps to their handlers.

use crate::{Builder, Step, Stop};
use basalt_graph::{Fact, Op, Referent, Type, Value};
use basalt_layout::site::{Reason, Resume};

impl Builder<'_, '_> {
    /// Whether an exception at the current instruction has anything to do before it leaves the compiled frame.
    pub(crate) fn is_guarded(&self) -> bool {
        self.here.is_guarded
            || !self.frame.locks.is_empty()
            || !self.here.plan.blocks.handlers(self.here.block()).is_empty()
    }

    /// Ends the current path by throwing from the current instruction.
    pub(crate) fn throw(&mut self, exception: Value) -> Step {
        self.ir.learn(exception, Fact::Referent(Referent::NON_NULL));
        self.frame.stack.clear();
        self.push(exception);
        let plan = self.here.plan.clone();
        for catch in plan.blocks.handlers(self.here.block()) {
            let handler = plan.blocks.range(catch.target).start;
            if catch.catch_type == 0 {
                return self.go_to(handler);
            }
            let Some(class) = self.vm.class_at(plan.id, catch.catch_type) else {
                let state = self.state(self.here.bci, Resume::Rethrow);
                return Err(self.deoptimize_to(state, Reason::Unlinked));
            };
            let matches = self.ir.op(Op::InstanceOf(class, false), Type::Bool, &[exception]);
            let (caught, missed) = self.fork(matches, 0.5);
            self.along(caught, |this| this.go_to(handler))?;
            self.resume(missed)?;
        }
        if self.frame.locks.len() > usize::from(plan.method.is_synchronized) {
            let state = self.state(self.here.bci, Resume::Rethrow);
            return Err(self.deoptimize_to(state, Reason::Exception));
        }
        self.leave_method(Resume::Rethrow)?;
        let path = self.suspend();
        self.here.throws.push(path);
        Err(Stop::Ended)
    }
}
