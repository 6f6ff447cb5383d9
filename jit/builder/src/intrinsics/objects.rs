//! `Object`, `Class`, `Thread` and `Reference`.

use super::Outcome;
use crate::calls::Invocation;
use crate::{Builder, Step};
use basalt_graph::{Access, Condition, Fact, Op, Place, Referent, Type, Value};
use basalt_jit_interface::Method;
use basalt_layout::object::{HASHED_TAG, LOCK_OFFSET, LOCK_TAG_BITS};
use basalt_layout::site::Resume;
use basalt_layout::thread::ThreadHeader;
use basalt_layout::{ClassId, MethodId, Storage};
use std::mem::offset_of;

impl<'a> Builder<'_, 'a> {
    /// The class that a value is known to be the mirror of.
    pub(super) fn mirrored(&self, mirror: Value) -> Option<ClassId> {
        self.vm.mirrored_class(self.ir.as_object(mirror)?)
    }

    pub(super) fn class_query(&mut self, name: &[u8], args: &[Value]) -> Option<Value> {
        match name {
            b"isInstance" => {
                let passes = self.ir.op(Op::InstanceOf(self.mirrored(args[0])?, false), Type::Bool, &args[1..]);
                Some(self.ir.as_int(passes))
            }
            b"isAssignableFrom" => {
                let holds = self.vm.is_subtype(self.mirrored(args[1])?, self.mirrored(args[0])?);
                Some(self.ir.graph.int(holds.into()))
            }
            _ => None,
        }
    }

    /// Reads a hash that is in the lock word, and calls the native method for any other.
    pub(super) fn identity_hash(&mut self, native: MethodId, call: &Invocation<'a>) -> Step<Outcome> {
        if !self.ir.referent(call.args[0]).non_null {
            return Ok(Outcome::Declined);
        }
        self.checkpoint();
        let word = self.load(Access::new(Place::Runtime, Storage::Int, LOCK_OFFSET), &call.args[..1], None);
        let tag = self.ir.with_constant(Op::And, word, (1 << LOCK_TAG_BITS) - 1);
        let is_hashed = self.ir.compare_with(Condition::Eq, tag, HASHED_TAG.into());
        let (hashed, other) = self.fork(is_hashed, 0.95);
        let hashed = self.along(hashed, |this| {
            let hash = this.ir.with_constant(Op::Ushr, word, LOCK_TAG_BITS.into());
            this.frame.drop_slots(call.slots);
            this.push(hash);
            Ok(())
        })?;
        let other = self.along(other, |this| this.call_method(native, call))?;
        self.join([hashed, other].into_iter().flatten().collect(), self.here.next_bci, Resume::At)?;
        Ok(Outcome::Finished)
    }

    pub(super) fn current_thread(&mut self, method: &Method<'_>) -> Value {
        let header = self.ir.graph.floating(Op::Thread, Type::Int);
        let access = Access::new(Place::Runtime, Storage::Reference, offset_of!(ThreadHeader, current_thread) as u32);
        let thread = self.load(access, &[header], Some(method.holder));
        self.ir.learn(thread, Fact::Referent(Referent::NON_NULL));
        thread
    }

    pub(super) fn keep_alive(&mut self, object: Value) -> Value {
        self.ir.op(Op::KeepAlive, Type::Void, &[object])
    }
}
