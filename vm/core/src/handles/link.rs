//! The calls up into `MethodHandleNatives` that resolve constants and link call sites.

use basalt_classfile::attribute::BOOTSTRAP_METHODS;
use basalt_classfile::{Constant, DynamicRef, FieldType, MemberKind, MethodDescriptor, ReferenceKind};
use basalt_layout::Storage;

use super::member_method;
use crate::{ClassRef, Error, Local, Reference, Result, Site, Thread, Value, exception};

const LINKER: &str = "java/lang/invoke/MethodHandleNatives";

/// Links an `invokedynamic` instruction of `caller` whose pool entry is `index`.
pub fn link_call_site(thread: &mut Thread, caller: ClassRef, index: u16) -> Result<Site> {
    const DESCRIPTOR: &str = "(Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;\
        Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/invoke/MemberName;";
    let specifier = resolve_specifier(thread, caller, caller.pool().dynamic(index)?)?;
    link(thread, caller, "linkCallSite", DESCRIPTOR, specifier)
}

/// Links a call of a public signature-polymorphic method of `holder`, which is `MethodHandle` or `VarHandle`.
pub fn link_invoker(
    thread: &mut Thread,
    caller: ClassRef,
    holder: ClassRef,
    name: &[u8],
    descriptor: &[u8],
) -> Result<Site> {
    const DESCRIPTOR: &str = "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;\
        [Ljava/lang/Object;)Ljava/lang/invoke/MemberName;";
    let arguments = describe_member(thread, caller, ReferenceKind::InvokeVirtual, holder, name, descriptor)?;
    link(thread, caller, "linkMethod", DESCRIPTOR, arguments)
}

fn link(thread: &mut Thread, caller: ClassRef, linker: &str, descriptor: &str, arguments: [Value; 5]) -> Result<Site> {
    let appendix_box = thread.new_object_array(thread.known().object, &[None])?;
    let arguments = [&arguments[..], &[appendix_box.into()]].concat();
    let member = thread.call_static(LINKER, linker, descriptor, &arguments)?.reference();
    let adapter = member.and_then(|member| member_method(thread.vm(), thread.get(member)));
    let adapter = adapter.ok_or_else(|| Error::new(exception::LINKAGE, format!("{linker} gave no method")))?;
    thread.initialize(adapter.class())?;
    // The adapter may be in a hidden class, which nothing else needs to keep loaded.
    thread.keep_loaded(caller.arena(), adapter.class())?;
    let appendix = thread.get(appendix_box).array::<Reference>().and_then(|array| array.get_ref(0));
    let appendix = appendix.map(|appendix| caller.arena().new_root(thread, Some(appendix))).transpose()?;
    Ok(Site { adapter, appendix })
}

/// Resolves a `MethodType` entry.
pub fn method_type(thread: &mut Thread, caller: ClassRef, index: u16) -> Result<Local> {
    let Constant::MethodType { descriptor } = caller.pool().get(index)? else { return Err(wrong_entry(caller, index)) };
    new_method_type(thread, caller, caller.pool().utf8(descriptor)?)
}

/// Resolves a `MethodHandle` entry.
pub fn method_handle(thread: &mut Thread, caller: ClassRef, index: u16) -> Result<Local> {
    const DESCRIPTOR: &str =
        "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;)Ljava/lang/invoke/MethodHandle;";
    let Constant::MethodHandle { kind, member } = caller.pool().get(index)? else {
        return Err(wrong_entry(caller, index));
    };
    let member = caller.pool().member(member)?;
    let holder = thread.resolve_class(caller, member.class)?;
    if member.kind != MemberKind::Field && (member.kind == MemberKind::InterfaceMethod) != holder.is_interface() {
        let message = format!("Inconsistent constant pool data in classfile for class {caller}: entry {index}");
        return Err(Error::new(exception::INCOMPATIBLE_CLASS_CHANGE, message));
    }
    let arguments = describe_member(thread, caller, kind, holder, member.name, member.descriptor)?;
    let handle = thread.call_static(LINKER, "linkMethodHandleConstant", DESCRIPTOR, &arguments)?;
    handle.reference().ok_or_else(Error::null_pointer)
}

/// Resolves a `Dynamic` entry, to a value of the kind that its descriptor says.
pub fn dynamic_constant(thread: &mut Thread, caller: ClassRef, index: u16) -> Result<Value> {
    const DESCRIPTOR: &str = "(Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;";
    // A constant that is among its own arguments recurses here without running any Java code.
    if thread.stack_exhausted() {
        return Err(Error::stack_overflow());
    }
    let entry = caller.pool().dynamic(index)?;
    let specifier = resolve_specifier(thread, caller, entry)?;
    let value = thread.call_static(LINKER, "linkDynamicConstant", DESCRIPTOR, &specifier)?;
    if FieldType::parse(entry.descriptor)?.storage() == Storage::Reference {
        return Ok(value);
    }
    let unboxed = value.reference().and_then(|boxed| thread.unbox(thread.get(boxed)));
    unboxed.map(|(_, value)| value).ok_or_else(Error::null_pointer)
}

/// The caller, the bootstrap method, the name, the type and the static arguments of a dynamic entry.
fn resolve_specifier(thread: &mut Thread, caller: ClassRef, entry: DynamicRef) -> Result<[Value; 5]> {
    let table = caller.attribute(BOOTSTRAP_METHODS).map(|table| table.bootstrap_methods()).transpose()?;
    let Some(bootstrap) = table.and_then(|table| table.into_iter().nth(entry.bootstrap.into())) else {
        return Err(Error::new(
            exception::CLASS_FORMAT,
            format!("{caller} has no bootstrap method {}", entry.bootstrap),
        ));
    };
    let handle = thread.resolve_constant(caller, bootstrap.handle)?.to_value(thread);
    let (name, type_) = (thread.intern_mutf8(entry.name)?, resolve_descriptor(thread, caller, entry.descriptor)?);
    let arguments: Vec<_> =
        bootstrap.arguments.map(|index| boxed_constant(thread, caller, index)).collect::<Result<_>>()?;
    let arguments = match arguments[..] {
        [] => None,
        _ => Some(thread.new_object_array(thread.known().object, &arguments)?),
    };
    Ok([thread.mirror_of(caller).into(), handle, name.into(), type_.into(), arguments.into()])
}

fn boxed_constant(thread: &mut Thread, caller: ClassRef, index: u16) -> Result<Option<Local>> {
    let storage = match caller.pool().get(index)? {
        Constant::Int(_) => Storage::Int,
        Constant::Long(_) => Storage::Long,
        Constant::Float(_) => Storage::Float,
        Constant::Double(_) => Storage::Double,
        Constant::Dynamic { .. } => FieldType::parse(caller.pool().descriptor(index)?)?.storage(),
        _ => Storage::Reference,
    };
    let value = thread.resolve_constant(caller, index)?.to_value(thread);
    thread.boxed(storage, value)
}

/// The caller, the kind of reference, and the class, name and type of a member.
fn describe_member(
    thread: &mut Thread,
    caller: ClassRef,
    kind: ReferenceKind,
    holder: ClassRef,
    name: &[u8],
    descriptor: &[u8],
) -> Result<[Value; 5]> {
    let (name, type_) = (thread.intern_mutf8(name)?, resolve_descriptor(thread, caller, descriptor)?);
    let (caller, holder) = (thread.mirror_of(caller), thread.mirror_of(holder));
    Ok([caller.into(), Value::Int(kind as i32), holder.into(), name.into(), type_.into()])
}

/// A `MethodType` for a method's descriptor, or a `Class` for a field's.
fn resolve_descriptor(thread: &mut Thread, caller: ClassRef, descriptor: &[u8]) -> Result<Local> {
    if descriptor.starts_with(b"(") {
        return new_method_type(thread, caller, descriptor);
    }
    accessible_type(thread, caller, Some(FieldType::parse(descriptor)?))
}

fn new_method_type(thread: &mut Thread, caller: ClassRef, descriptor: &[u8]) -> Result<Local> {
    const DESCRIPTOR: &str = "(Ljava/lang/Class;[Ljava/lang/Class;)Ljava/lang/invoke/MethodType;";
    let signature = MethodDescriptor::parse(descriptor)?;
    let parameters = signature.parameters().map(|type_| accessible_type(thread, caller, Some(type_)).map(Some));
    let parameters: Vec<_> = parameters.collect::<Result<_>>()?;
    let parameters = thread.new_object_array(thread.known().class, &parameters)?;
    let result = accessible_type(thread, caller, signature.result())?;
    let type_ = thread.call_static(LINKER, "findMethodHandleType", DESCRIPTOR, &[result.into(), parameters.into()])?;
    type_.reference().ok_or_else(Error::null_pointer)
}

fn accessible_type(thread: &mut Thread, caller: ClassRef, type_: Option<FieldType>) -> Result<Local> {
    let class = thread.resolve_type(caller, type_)?;
    caller.check_class_access(class)?;
    Ok(thread.mirror_of(class))
}

fn wrong_entry(caller: ClassRef, index: u16) -> Error {
    Error::new(exception::CLASS_FORMAT, format!("constant {index} of {caller} is of the wrong kind"))
}
