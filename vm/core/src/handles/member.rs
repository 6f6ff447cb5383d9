//! From a handle or a `MemberName` to the method that it runs. Nothing on that path collects or blocks.

use basalt_classfile::ReferenceKind;
use basalt_layout::MethodId;

use crate::{Class, Error, Local, Method, MethodRef, Ref, Result, Thread, Vm, exception};

/// A native method of `MethodHandle` that passes its arguments on to another method. Only the class library's own
/// generated code calls one, and that has already checked their types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    /// Calls the compiled form of the receiver, with every argument.
    InvokeBasic,
    /// These call the `MemberName` that is their last argument, with the others.
    LinkToStatic,
    LinkToSpecial,
    LinkToVirtual,
    LinkToInterface,
}

impl Intrinsic {
    pub fn named(name: &[u8]) -> Option<Intrinsic> {
        Some(match name {
            b"invokeBasic" => Intrinsic::InvokeBasic,
            b"linkToStatic" => Intrinsic::LinkToStatic,
            b"linkToSpecial" => Intrinsic::LinkToSpecial,
            b"linkToVirtual" => Intrinsic::LinkToVirtual,
            b"linkToInterface" => Intrinsic::LinkToInterface,
            _ => return None,
        })
    }

    /// Whether the first argument of a call is a reference that [`target`](Self::target) needs.
    pub fn has_receiver(self) -> bool {
        self != Intrinsic::LinkToStatic
    }

    /// Whether the last argument of a call is a `MemberName`, which the target does not get.
    pub fn has_member(self) -> bool {
        self != Intrinsic::InvokeBasic
    }

    /// The method to call. An argument that the intrinsic does not have is ignored.
    #[inline]
    pub fn target(self, vm: &Vm, receiver: Option<Ref>, member: Option<Ref>) -> Result<MethodRef> {
        let receiver = || receiver.ok_or_else(Error::null_pointer);
        let method = || member.and_then(|member| member_method(vm, member)).ok_or_else(unresolved);
        match self {
            Intrinsic::InvokeBasic => handle_target(vm, receiver()?).ok_or_else(unresolved),
            Intrinsic::LinkToStatic => method(),
            Intrinsic::LinkToSpecial => receiver().and_then(|_| method()),
            Intrinsic::LinkToVirtual | Intrinsic::LinkToInterface => Class::of(receiver()?.class()).select(method()?),
        }
    }
}

fn unresolved() -> Error {
    Error::new(exception::INTERNAL, "a method handle was called before it was resolved")
}

/// The method that a resolved `MemberName` names, before any selection.
#[inline]
pub fn member_method(vm: &Vm, member: Ref) -> Option<MethodRef> {
    member.get_ref(vm.handle_fields.get()?.member_method).and_then(|resolved| vm.resolved_method(resolved))
}

/// Whether a call through a resolved `MemberName` selects its method by the receiver.
#[inline]
pub fn is_dispatched(vm: &Vm, member: Ref) -> bool {
    const KIND_SHIFT: u32 = 24;
    let kind = vm.handle_fields.get().map(|fields| member.get(fields.member_flags) >> KIND_SHIFT & 0xf);
    kind == Some(ReferenceKind::InvokeVirtual as i32) || kind == Some(ReferenceKind::InvokeInterface as i32)
}

/// The method that `invokeBasic` runs for a `MethodHandle`.
#[inline]
pub fn handle_target(vm: &Vm, handle: Ref) -> Option<MethodRef> {
    let fields = vm.handle_fields.get()?;
    member_method(vm, handle.get_ref(fields.handle_form)?.get_ref(fields.form_entry)?)
}

impl Vm {
    /// The method in a `ResolvedMethodName`.
    #[inline]
    pub fn resolved_method(&self, resolved: Ref) -> Option<MethodRef> {
        let fields = self.handle_fields.get().filter(|fields| fields.resolved_class.id() == resolved.class())?;
        Some(Method::of(MethodId(resolved.get(fields.resolved_target) as u32)))
    }
}

impl Thread {
    /// A `ResolvedMethodName`, which holds a method for Java code and keeps its class loaded.
    pub fn new_resolved_method(&mut self, method: MethodRef) -> Result<Local> {
        let fields = self.handle_fields()?;
        let resolved = self.new_object(fields.resolved_class)?;
        self.get(resolved).set(fields.resolved_target, method.id().0 as i32);
        self.get(resolved).set_ref(self, fields.resolved_holder, Some(method.class().mirror(self)));
        Ok(resolved)
    }
}
