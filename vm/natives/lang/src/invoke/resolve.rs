//! Resolves a `MemberName` as the instruction that its reference kind stands for would (JVMS 5.4.3.5).

use basalt_classfile::ReferenceKind;
use basalt_core::handles::Intrinsic;
use basalt_core::{Class, ClassRef, Error, Local, MethodRef, Ref, Reference, Result, Thread, exception};
use basalt_layout::Storage;

use super::{IS_FIELD, holder_of, kind_of, set_field, set_method};
use crate::fields::Fields;

/// With `is_speculative`, gives null instead of throwing.
pub(super) fn resolve(
    thread: &mut Thread,
    member: Local,
    _caller: Option<Local>,
    _lookup_mode: i32,
    is_speculative: bool,
) -> Result<Option<Local>> {
    let named = holder_of(thread, member)?;
    let named = if named.is_array() { thread.known().object } else { named };
    thread.link(named)?;
    match resolve_member(thread, member, named) {
        Ok(()) => Ok(Some(member)),
        Err(error) if is_speculative && error.is_unmade() => Ok(None),
        Err(error) => Err(error),
    }
}

fn resolve_member(thread: &mut Thread, member: Local, named: ClassRef) -> Result<()> {
    let fields = thread.handle_fields()?;
    if thread.get(member).get_ref(fields.member_method).is_some() {
        return Ok(());
    }
    let object = thread.get(member);
    let (Some(name), Some(type_)) = (object.get_ref(fields.member_name), object.get_ref(fields.member_type)) else {
        return Err(Error::new(exception::ILLEGAL_ARGUMENT, "nothing to resolve"));
    };
    let (flags, name) = (object.get(fields.member_flags), thread.read_mutf8(name));
    let kind = kind_of(flags)?;
    if flags & IS_FIELD != 0 {
        let field = named.resolve_field(&name, &Class::of_mirror(type_).descriptor())?;
        return set_field(thread, member, field, matches!(kind, ReferenceKind::PutField | ReferenceKind::PutStatic));
    }
    let (parameters, result) = method_type(thread, thread.local(type_))?;
    let method = match Intrinsic::named(&name) {
        Some(intrinsic) if named.name() == b"java/lang/invoke/MethodHandle" => {
            let descriptor = basic_descriptor(intrinsic, &parameters, result);
            let declared = named.resolve_method(&name, &descriptor)?;
            thread.intrinsic_instance(declared, &descriptor)?.unwrap_or(declared)
        }
        _ => find_method(
            named,
            kind,
            &name,
            &descriptor(parameters.iter().map(|class| class.descriptor()), result.descriptor()),
        )?,
    };
    set_method(thread, member, method, named, kind != ReferenceKind::InvokeSpecial)
}

fn find_method(named: ClassRef, kind: ReferenceKind, name: &[u8], descriptor: &[u8]) -> Result<MethodRef> {
    let wants_interface = kind == ReferenceKind::InvokeInterface;
    if (wants_interface || kind == ReferenceKind::InvokeVirtual) && named.is_interface() != wants_interface {
        let (found, expected) = if wants_interface { ("class", "interface") } else { ("interface", "class") };
        let message = format!("Found {found} {named}, but {expected} was expected");
        return Err(Error::new(exception::INCOMPATIBLE_CLASS_CHANGE, message));
    }
    let method = named.resolve_method(name, descriptor)?;
    // Constructors are not inherited, and the class library links the polymorphic methods without the VM's help.
    let is_misfit = method.name() == b"<clinit>" || method.is_constructor() && method.class() != named;
    if is_misfit || method.is_signature_polymorphic() {
        return Err(Error::new(exception::NO_SUCH_METHOD, method.to_string()));
    }
    if method.access().is_static() != (kind == ReferenceKind::InvokeStatic) {
        let expected = if method.access().is_static() { "Expecting non-static" } else { "Expected static" };
        return Err(Error::new(exception::INCOMPATIBLE_CLASS_CHANGE, format!("{expected} method '{method}'")));
    }
    if kind == ReferenceKind::InvokeSpecial && method.access().is_abstract() {
        return Err(Error::new(exception::ABSTRACT_METHOD, format!("'{method}'")));
    }
    Ok(method)
}

/// The parameters and result of a `MethodType`.
fn method_type(thread: &Thread, type_: Local) -> Result<(Vec<ClassRef>, ClassRef)> {
    let part = |name| thread.read_object(type_, name)?.map(|part| thread.get(part)).ok_or_else(Error::null_pointer);
    let parameters = Ref::array::<Reference>(part("ptypes")?).ok_or_else(Error::null_pointer)?;
    let parameters = (0..parameters.len()).filter_map(|index| parameters.get_ref(index)).map(Class::of_mirror);
    Ok((parameters.collect(), Class::of_mirror(part("rtype")?)))
}

fn descriptor(parameters: impl Iterator<Item = Vec<u8>>, result: Vec<u8>) -> Vec<u8> {
    [b'('].into_iter().chain(parameters.flatten()).chain([b')']).chain(result).collect()
}

/// An intrinsic cares only how its arguments are passed, so one instance serves all types of the same kinds.
fn basic_descriptor(intrinsic: Intrinsic, parameters: &[ClassRef], result: ClassRef) -> Vec<u8> {
    let erase = |class: ClassRef| match class.storage() {
        Some(Storage::Reference) => b"Ljava/lang/Object;".to_vec(),
        Some(Storage::Boolean | Storage::Byte | Storage::Char | Storage::Short) => b"I".to_vec(),
        _ => class.descriptor(),
    };
    let (erased, member) = parameters.split_at(parameters.len().saturating_sub(intrinsic.has_member().into()));
    let member = member.iter().map(|class| class.descriptor());
    descriptor(erased.iter().copied().map(erase).chain(member), erase(result))
}
