//! Monitors. Only methods that release their locks in the reverse order of taking them are compiled.

use crate::{Builder, Step};
use basalt_classfile::Bci;
use basalt_graph::{Condition, Node, Op, Type, Value};
use basalt_jit_interface::Bailout;
use basalt_layout::Kind;
use basalt_layout::foreign::ExitCall;
use basalt_layout::site::{Reason, Resume};

pub const UNBALANCED: Bailout = Bailout("locks are unbalanced");

impl Builder<'_, '_> {
    pub(crate) fn monitor_enter(&mut self) -> Step {
        self.check_null(self.frame.peek(1))?;
        self.checkpoint();
        let object = self.frame.pop(Kind::Reference);
        self.lock(object, self.here.next_bci);
        Ok(())
    }

    pub(crate) fn monitor_exit(&mut self) -> Step {
        if self.frame.locks.len() <= usize::from(self.here.plan.method.is_synchronized) {
            return Err(UNBALANCED.into());
        }
        // After on-stack replacement the lock and its local are different values.
        let is_last_lock =
            self.ir.compare(Condition::Eq, self.frame.peek(1), self.frame.locks[self.frame.locks.len() - 1]);
        self.guard(is_last_lock, Reason::Unreached)?;
        self.frame.drop_slots(1);
        self.unlock();
        Ok(())
    }

    /// Takes the lock of the current method, if it is synchronized.
    pub(crate) fn lock_method(&mut self) {
        let method = self.here.plan.method;
        if method.is_synchronized {
            let object =
                if method.is_static { self.ir.object(self.vm.mirror(method.holder)) } else { self.frame.locals[0] };
            self.lock(object, 0);
        }
    }

    /// Releases the lock of the current method, which is about to return or throw what is on its stack.
    pub(crate) fn leave_method(&mut self, resume: Resume) -> Result<(), Bailout> {
        if self.frame.locks.len() != usize::from(self.here.plan.method.is_synchronized) {
            return Err(UNBALANCED);
        }
        if self.callers.is_empty() {
            self.checkpoint_at(self.here.bci, resume);
        }
        if !self.frame.locks.is_empty() {
            self.unlock();
        }
        Ok(())
    }

    fn lock(&mut self, object: Value, next: Bci) {
        self.frame.locks.push(object);
        let state = self.state(next, Resume::At);
        self.side_effect(Node::new(Op::Exit(ExitCall::MonitorEnter), Type::Void, &[object]).with_state(state));
    }

    fn unlock(&mut self) {
        let object = self.frame.locks.pop().expect("the caller has counted the locks");
        self.side_effect(Node::new(Op::Exit(ExitCall::MonitorExit), Type::Void, &[object]));
    }
}
