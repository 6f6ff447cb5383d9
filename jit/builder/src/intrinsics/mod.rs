//! JDK methods that become nodes instead of calls.
//!
//! Each intrinsic sees its operands still on the stack, and may decline, after adding only guards.

mod arrays;
mod memory;
mod numbers;
mod objects;

use crate::calls::Invocation;
use crate::{Builder, Step};
use basalt_graph::{Type, Value};
use basalt_jit_interface::Method;
use basalt_layout::MethodId;
use basalt_layout::site::Reason;

enum Outcome {
    Declined,
    Gave(Value),
    /// It has taken the operands off the stack, and pushed any result.
    Finished,
}

impl From<Option<Value>> for Outcome {
    fn from(result: Option<Value>) -> Outcome {
        result.map_or(Outcome::Declined, Outcome::Gave)
    }
}

impl<'a> Builder<'_, 'a> {
    /// Whether the call has been dealt with.
    pub(crate) fn try_intrinsic(&mut self, id: MethodId, method: &Method<'a>, call: &Invocation<'a>) -> Step<bool> {
        let holder = self.vm.class(method.holder);
        if !holder.is_boot || !self.ir.cx.options.enables("intrinsics") || !self.may_speculate(Reason::Intrinsic) {
            return Ok(false);
        }
        let (name, args) = (method.name, &call.args[..]);
        let outcome = match (holder.name, name) {
            (b"java/lang/Math" | b"java/lang/StrictMath", _) => self.math(name, args).into(),
            (b"java/lang/Integer" | b"java/lang/Long" | b"java/lang/Short" | b"java/lang/Character", b"valueOf")
            | (b"java/lang/Float" | b"java/lang/Double", b"valueOf") => self.boxing(method, args[0]).into(),
            (b"java/lang/Integer" | b"java/lang/Long" | b"java/lang/Float" | b"java/lang/Double", _)
                if method.is_static =>
            {
                self.bit_twiddling(name, args, call.result.map(|result| result.kind()).into()).into()
            }
            (b"java/lang/Object", b"getClass") => {
                let class = self.ir.class_of(args[0]);
                Outcome::Gave(self.ir.mirror_of(class))
            }
            (b"java/lang/Object", b"hashCode") | (b"java/lang/System", b"identityHashCode") => {
                self.identity_hash(id, call)?
            }
            (b"java/lang/Object", b"clone") => self.clone_array(args[0])?.into(),
            (b"java/lang/Class", _) if !method.is_static => self.class_query(name, args).into(),
            (b"java/lang/Thread", b"currentThread") => Outcome::Gave(self.current_thread(method)),
            (b"java/lang/ref/Reference", b"reachabilityFence") => Outcome::Gave(self.keep_alive(args[0])),
            (b"java/lang/invoke/MethodHandleImpl", b"profileBoolean") => self.counted_boolean(args[0], args[1])?.into(),
            (b"java/lang/invoke/MethodHandleImpl", b"isCompileConstant") => {
                Outcome::Gave(self.ir.graph.int(self.ir.graph.floats(args[0]).into()))
            }
            (b"java/lang/System", b"arraycopy") => self.array_copy(args)?.into(),
            (b"java/lang/reflect/Array", b"newArray") => self.reflected_array(args[0], args[1])?.into(),
            (b"java/lang/StringUTF16", b"getChar" | b"putChar") => Outcome::Gave(self.utf16_access(args)),
            (b"jdk/internal/util/Preconditions", b"checkIndex") if self.ir.graph[args[0]].ty == Type::Int => {
                Outcome::Gave(self.checked_index(args[0], args[1])?)
            }
            (b"jdk/internal/misc/Unsafe", _) if !method.is_static => self.unsafe_call(method, &args[1..])?.into(),
            _ => Outcome::Declined,
        };
        if let Outcome::Gave(result) = outcome {
            self.frame.drop_slots(call.slots);
            self.push(result);
        }
        Ok(!matches!(outcome, Outcome::Declined))
    }
}
