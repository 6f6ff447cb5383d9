//! `java.lang.reflect` and `jdk.internal.reflect`.
//!
//! A `Field`, `Method` or `Constructor` names its member by the declaring class and a slot, which is the member's
//! position in the class file.

mod array;
mod constant_pool;
mod members;
mod native_call;

use std::ops::ControlFlow;

use basalt_classfile::Attribute;
use basalt_core::{
    Annotation, Class, ClassRef, Error, FieldRef, Local, MethodRef, Natives, Result, Thread, Value, exception,
};
use basalt_layout::Storage;

pub(crate) use self::members::{FIELD_MODIFIERS, METHOD_MODIFIERS, is_trusted_final};
use crate::class::access_flags;
use crate::fields::Fields;

pub(crate) fn register(natives: &mut Natives) {
    natives
        .class("jdk/internal/reflect/Reflection")
        .method("getCallerClass", |thread: &mut Thread| caller_class(thread))
        .method("getClassAccessFlags", |_: &mut Thread, class: ClassRef| Ok(access_flags(class.element())))
        .method("areNestMates", |thread: &mut Thread, one, other| thread.are_nestmates(one, other));
    array::register(natives);
    constant_pool::register(natives);
    members::register(natives);
    native_call::register(natives);
}

/// The class that called the caller-sensitive method that is asking, not counting reflection and method handles.
fn caller_class(thread: &Thread) -> Result<Option<ClassRef>> {
    let (mut depth, mut outcome) = (0, Ok(None));
    let _ = thread.walk_frames(&mut |frame| {
        depth += 1;
        outcome = match depth {
            2 if !frame.method.has_annotation(Annotation::CallerSensitive) => {
                Err(Error::new(exception::INTERNAL, "CallerSensitive annotation expected at frame 1"))
            }
            3.. if !is_reflection(frame.method) => Ok(Some(frame.method.class())),
            _ => return ControlFlow::Continue(()),
        };
        ControlFlow::Break(())
    });
    outcome
}

/// Whether a method only passes on a call that was made by reflection or through a handle.
fn is_reflection(method: MethodRef) -> bool {
    let class = method.class();
    class.is_boot()
        && (class.name() == b"java/lang/reflect/Method" && method.name() == b"invoke"
            || class.name().starts_with(b"jdk/internal/reflect/DirectMethodHandleAccessor")
            || method.has_annotation(Annotation::CompiledLambdaForm))
}

fn declaration(thread: &Thread, member: Local) -> Result<(ClassRef, usize)> {
    let class = thread.read_object(member, "clazz")?.ok_or_else(Error::null_pointer)?;
    Ok((Class::of_mirror(thread.get(class)), thread.read::<i32>(member, "slot")? as usize))
}

fn no_such_slot() -> Error {
    Error::new(exception::INTERNAL, "a reflective object names no member")
}

/// What a `Field` stands for.
pub(crate) fn field_of(thread: &Thread, field: Local) -> Result<FieldRef> {
    let (class, slot) = declaration(thread, field)?;
    class.fields().get(slot).ok_or_else(no_such_slot)
}

/// What a `Method` or `Constructor` stands for.
pub(crate) fn method_of(thread: &Thread, executable: Local) -> Result<MethodRef> {
    let (class, slot) = declaration(thread, executable)?;
    class.methods().get(slot).ok_or_else(no_such_slot)
}

/// The contents of an attribute, for the class library to parse.
pub(crate) fn attribute_bytes(thread: &mut Thread, attribute: Option<Attribute>) -> Result<Option<Local>> {
    attribute.map(|attribute| thread.new_byte_array(attribute.data)).transpose()
}

/// The text that an attribute of `class` or of one of its members refers to.
pub(crate) fn attribute_text(
    thread: &mut Thread,
    class: ClassRef,
    attribute: Option<Attribute>,
) -> Result<Option<Local>> {
    attribute.map(|attribute| thread.intern_mutf8(class.pool().utf8(attribute.index()?)?)).transpose()
}

/// The identity or a widening primitive conversion (JLS 5.1.2), if one leads from `from` to `to`.
fn widen(value: Value, from: Storage, to: Storage) -> Option<Value> {
    use Storage::{Boolean, Byte, Double, Float, Int, Long, Short};
    Some(match (value, from, to) {
        _ if from == to => value,
        (_, Boolean, _) => return None,
        (Value::Int(_), Byte, Short) | (Value::Int(_), _, Int) => value,
        (Value::Int(value), _, Long) => Value::Long(value.into()),
        (Value::Int(value), _, Float) => Value::Float(value as f32),
        (Value::Int(value), _, Double) => Value::Double(value.into()),
        (Value::Long(value), _, Float) => Value::Float(value as f32),
        (Value::Long(value), _, Double) => Value::Double(value as f64),
        (Value::Float(value), _, Double) => Value::Double(value.into()),
        _ => return None,
    })
}

fn type_mismatch() -> Error {
    Error::new(exception::ILLEGAL_ARGUMENT, "argument type mismatch")
}

/// Converts an object for a variable of type `class`, by unboxing and widening if that is primitive.
fn convert(thread: &Thread, object: Option<Local>, class: ClassRef) -> Result<Value> {
    match (class.storage(), object) {
        (Some(Storage::Reference), _) if object.is_none_or(|object| thread.class_of(object).is_subtype_of(class)) => {
            Ok(object.into())
        }
        (_, None) => Err(Error::without_message(exception::ILLEGAL_ARGUMENT)),
        (to, Some(object)) => {
            let unboxed = thread.unbox(thread.get(object));
            unboxed.and_then(|(from, value)| widen(value, from, to?)).ok_or_else(type_mismatch)
        }
    }
}
