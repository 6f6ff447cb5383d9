//! Resolves the operands of instructions that have not run yet, so that they can be compiled.
//!
//! A program cannot tell: no class is loaded or initialized, no Java code runs, and a failure is left for the
//! instruction itself to meet.

use basalt_classfile::{Constant, Instruction, InvokeKind, MemberKind};

use crate::{Class, ClassRef, MethodRef, Thread};

impl Class {
    /// The class at a `Class` entry, if resolving it is sure to succeed without loading.
    fn loaded_class(&self, index: u16) -> Option<ClassRef> {
        self.resolved_class(index).or_else(|| {
            let class = self.loader().find(self.pool().class_name(index).ok()?)?;
            let has_failed = self.resolutions.failures.lock().contains_key(&index);
            (!has_failed && self.check_class_access(class).is_ok()).then_some(class)
        })
    }
}

impl Thread {
    /// It may collect.
    pub fn resolve_ahead(&mut self, method: MethodRef) {
        use Instruction::{
            CheckCast, GetField, GetStatic, InstanceOf, Invoke, New, NewReferenceArray, PutField, PutStatic,
        };
        let Some(code) = method.code() else { return };
        let operands = code.instructions().filter_map(|instruction| match instruction.ok()?.1 {
            Invoke(InvokeKind::Dynamic, _) => None,
            GetField(index) | PutField(index) | GetStatic(index) | PutStatic(index) | Invoke(_, index) => Some(index),
            New(index) | NewReferenceArray(index) | CheckCast(index) | InstanceOf(index) => Some(index),
            Instruction::Constant(index) => Some(index),
            _ => None,
        });
        for index in operands.chain(code.handlers().map(|handler| handler.catch_type)) {
            self.try_resolve(method.class(), index);
        }
    }

    fn try_resolve(&mut self, holder: ClassRef, index: u16) -> Option<()> {
        match holder.pool().get(index).ok()? {
            Constant::String { .. } => self.resolve_constant(holder, index).ok().map(drop),
            Constant::Class { .. } => {
                holder.loaded_class(index).and_then(|_| self.resolve_class(holder, index).ok().map(drop))
            }
            Constant::Member { kind, class, .. } => {
                // Access to a private member of another class depends on both nest hosts.
                let (named, member) = (holder.loaded_class(class)?, holder.pool().member(index).ok()?);
                let (access, declarer) = named.declaration_of(&member)?;
                if access.is_private()
                    && declarer != holder
                    && !(holder.knows_nest_host() && declarer.knows_nest_host())
                {
                    return None;
                }
                match kind {
                    MemberKind::Field => self.resolve_field(holder, index).ok().map(drop),
                    _ => self.resolve_method(holder, index).ok().map(drop),
                }
            }
            _ => None,
        }
    }
}
