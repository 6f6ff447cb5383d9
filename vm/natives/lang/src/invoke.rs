//! `MethodHandleNatives`: ties a `MemberName` to the field or method that it names.
//!
//! `MethodHandles.Lookup` checks access to each member afterwards, and that its class sees the same types.

mod resolve;

use basalt_classfile::ReferenceKind;
use basalt_core::handles::member_method;
use basalt_core::{
    Annotation, Class, ClassRef, Error, FieldRef, Local, MethodRef, Natives, Result, Thread, Value, exception,
};
use basalt_layout::Storage;

use crate::reflect::{FIELD_MODIFIERS, METHOD_MODIFIERS, field_of, is_trusted_final, method_of};

/// The bits of `MemberName.flags` above the modifiers.
const IS_METHOD: i32 = 0x1_0000;
const IS_CONSTRUCTOR: i32 = 0x2_0000;
const IS_FIELD: i32 = 0x4_0000;
const CALLER_SENSITIVE: i32 = 0x10_0000;
const TRUSTED_FINAL: i32 = 0x20_0000;
const HIDDEN: i32 = 0x40_0000;
const KIND_SHIFT: i32 = 24;
const KIND_MASK: i32 = 0xf;

pub(crate) fn register(natives: &mut Natives) {
    let offset = |thread: &mut Thread, member: Local| {
        let field = thread.handle_fields()?.member_offset;
        Ok(i64::from(thread.get(member).get(field)))
    };
    natives
        .class("java/lang/invoke/MethodHandleNatives")
        .no_op("registerNatives")
        .method("init", init)
        .method("resolve", resolve::resolve)
        .method("objectFieldOffset", offset)
        .method("staticFieldOffset", offset)
        .method("staticFieldBase", holder_of)
        .method("getMemberVMInfo", describe)
        .method("setCallSiteTargetNormal", set_call_site_target)
        .method("setCallSiteTargetVolatile", set_call_site_target)
        // With assertions on, the class library compares its constants with any that the VM lists here.
        .method("getNamedCon", |_: &mut Thread, _index: i32, _name: Local| Ok(0));

    let class = natives.class("java/lang/invoke/MethodHandle");
    for name in ["invoke", "invokeExact"] {
        class.method(name, move |_: &mut Thread, _: Local, _: Option<Local>| {
            let message = format!("cannot reflectively invoke MethodHandle.{name}");
            Err::<Local, _>(Error::new(exception::UNSUPPORTED_OPERATION, message))
        });
    }
}

/// The modifiers of a method, and what the VM knows besides.
pub(crate) fn method_flags(method: MethodRef) -> i32 {
    let flag = |bit, holds| if holds { bit } else { 0 };
    i32::from(method.access().0 & METHOD_MODIFIERS)
        | if method.is_constructor() { IS_CONSTRUCTOR } else { IS_METHOD }
        | flag(CALLER_SENSITIVE, method.has_annotation(Annotation::CallerSensitive))
        | flag(HIDDEN, method.is_hidden())
}

fn kind_of(flags: i32) -> Result<ReferenceKind> {
    let kind = ReferenceKind::try_from((flags >> KIND_SHIFT & KIND_MASK) as u8);
    kind.map_err(|_| Error::new(exception::INTERNAL, "obsolete MemberName format"))
}

fn holder_of(thread: &mut Thread, member: Local) -> Result<ClassRef> {
    let field = thread.handle_fields()?.member_class;
    thread.get(member).get_ref(field).map(Class::of_mirror).ok_or_else(Error::null_pointer)
}

/// Fills in a `MemberName` from a `Field`, `Method` or `Constructor`.
fn init(thread: &mut Thread, member: Local, reflected: Local) -> Result<()> {
    if thread.class_of(reflected).name() == b"java/lang/reflect/Field" {
        let field = field_of(thread, reflected)?;
        return set_field(thread, member, field, false);
    }
    let method = method_of(thread, reflected)?;
    // It has no one body, and the class library makes an invoker instead when it finds the name left empty.
    if method.is_signature_polymorphic() {
        return Ok(());
    }
    set_method(thread, member, method, method.class(), true)
}

fn set_field(thread: &mut Thread, member: Local, field: FieldRef, is_setter: bool) -> Result<()> {
    let kind = match (field.access().is_static(), is_setter) {
        (false, false) => ReferenceKind::GetField,
        (false, true) => ReferenceKind::PutField,
        (true, false) => ReferenceKind::GetStatic,
        (true, true) => ReferenceKind::PutStatic,
    };
    let trust = if is_trusted_final(field) { TRUSTED_FINAL } else { 0 };
    let fields = thread.handle_fields()?;
    let member = thread.get(member);
    member.set(
        fields.member_flags,
        i32::from(field.access().0 & FIELD_MODIFIERS) | IS_FIELD | trust | (kind as i32) << KIND_SHIFT,
    );
    member.set(fields.member_offset, field.offset().cast_signed());
    member.set_ref(thread, fields.member_class, Some(field.class().mirror(thread)));
    Ok(())
}

/// `named` is the class in which the method was looked up. A call that can select only one method is made direct.
fn set_method(
    thread: &mut Thread,
    member: Local,
    method: MethodRef,
    named: ClassRef,
    may_dispatch: bool,
) -> Result<()> {
    let holder = method.class();
    let (kind, holder) = match () {
        () if method.access().is_static() => (ReferenceKind::InvokeStatic, holder),
        () if !may_dispatch || method.is_constructor() || method.is_statically_bound() => {
            (ReferenceKind::InvokeSpecial, holder)
        }
        () if !holder.is_interface() => (ReferenceKind::InvokeVirtual, holder),
        () if named.is_interface() => (ReferenceKind::InvokeInterface, holder),
        // The class library expects the holder of a virtual method to be a class.
        () => (ReferenceKind::InvokeVirtual, named),
    };
    let (fields, resolved) = (thread.handle_fields()?, thread.new_resolved_method(method)?);
    let member = thread.get(member);
    member.set(fields.member_flags, method_flags(method) & !HIDDEN | (kind as i32) << KIND_SHIFT);
    member.set_ref(thread, fields.member_method, Some(thread.get(resolved)));
    member.set_ref(thread, fields.member_class, Some(holder.mirror(thread)));
    Ok(())
}

/// For the class library's assertions: a field's offset and class, or a method's index, which is negative unless the
/// call dispatches, and its name.
fn describe(thread: &mut Thread, member: Local) -> Result<Local> {
    let fields = thread.handle_fields()?;
    let (index, target) = match member_method(thread.vm(), thread.get(member)) {
        None => (
            thread.get(member).get(fields.member_offset).into(),
            holder_of(thread, member).map(|class| thread.mirror_of(class))?,
        ),
        Some(method) => match kind_of(thread.get(member).get(fields.member_flags))? {
            ReferenceKind::InvokeVirtual | ReferenceKind::InvokeInterface => (method.index() as i64, member),
            _ => (-1, member),
        },
    };
    let index = thread.boxed(Storage::Long, Value::Long(index))?;
    thread.new_object_array(thread.known().object, &[index, Some(target)])
}

fn set_call_site_target(thread: &mut Thread, site: Local, target: Local) -> Result<()> {
    let field = thread.handle_fields()?.call_site_target;
    thread.get(site).set_ref_volatile(thread, field, Some(thread.get(target)));
    if let Some(tiering) = thread.vm().tiering() {
        tiering.call_site_changed(thread, site);
    }
    Ok(())
}
