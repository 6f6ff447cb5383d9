//! Makes the objects that describe a class's fields, methods, constructors, parameters and record components.

use basalt_classfile::attribute::{
    ANNOTATION_DEFAULT, EXCEPTIONS, METHOD_PARAMETERS, RECORD, RUNTIME_VISIBLE_ANNOTATIONS,
    RUNTIME_VISIBLE_PARAMETER_ANNOTATIONS, RUNTIME_VISIBLE_TYPE_ANNOTATIONS, RecordComponent, SIGNATURE,
};
use basalt_classfile::{Constant, FieldType};
use basalt_core::{ClassRef, FieldRef, Local, MethodRef, Natives, Result, Thread};

use super::constant_pool::{entry, wrong_type};
use super::{attribute_bytes, attribute_text, field_of, method_of};
use crate::class::is_record;
use crate::fields::{Fields, array_from, class_array};

/// The flags that JVMS 4.5 and 4.6 define; the others are to be ignored.
pub(crate) const FIELD_MODIFIERS: u16 = 0x50df;
pub(crate) const METHOD_MODIFIERS: u16 = 0x1dff;

const METHOD: &str = "java/lang/reflect/Method";

pub(super) fn register(natives: &mut Natives) {
    natives
        .class("java/lang/Class")
        .method("getDeclaredFields0", declared_fields)
        .method("getDeclaredMethods0", |thread: &mut Thread, class, public_only| {
            executables(thread, class, public_only, METHOD, |method| !method.name().starts_with(b"<"))
        })
        .method("getDeclaredConstructors0", |thread: &mut Thread, class, public_only| {
            executables(thread, class, public_only, "java/lang/reflect/Constructor", |method| method.is_constructor())
        })
        .method("getRecordComponents0", record_components);
    natives.class("java/lang/reflect/Field").method("getTypeAnnotationBytes0", |thread: &mut Thread, this| {
        attribute_bytes(thread, field_of(thread, this)?.attribute(RUNTIME_VISIBLE_TYPE_ANNOTATIONS))
    });
    natives.class("java/lang/reflect/Executable").method("getParameters0", parameters).method(
        "getTypeAnnotationBytes0",
        |thread: &mut Thread, this| {
            attribute_bytes(thread, method_of(thread, this)?.attribute(RUNTIME_VISIBLE_TYPE_ANNOTATIONS))
        },
    );
}

/// Whether not even reflection may change the field.
pub(crate) fn is_trusted_final(field: FieldRef) -> bool {
    field.access().is_final() && (field.access().is_static() || field.class().is_hidden() || is_record(field.class()))
}

/// Makes an object without running a constructor, since the JDK's only copy their arguments.
fn new_member(
    thread: &mut Thread,
    kind: ClassRef,
    holder: ClassRef,
    objects: &[(&str, Option<Local>)],
) -> Result<Local> {
    let member = thread.new_object(kind)?;
    thread.write_object(member, "clazz", thread.mirror_of(holder))?;
    objects.iter().try_for_each(|&(field, value)| thread.write_object(member, field, value))?;
    Ok(member)
}

fn type_object(thread: &mut Thread, context: ClassRef, type_: Option<FieldType>) -> Result<Option<Local>> {
    thread.resolve_type(context, type_).map(|class| Some(thread.mirror_of(class)))
}

fn declared_fields(thread: &mut Thread, class: ClassRef, public_only: bool) -> Result<Local> {
    thread.link(class)?;
    let kind = thread.boot_class("java/lang/reflect/Field")?;
    let fields = class.fields().iter().filter(|field| !public_only || field.access().is_public());
    array_from(thread, kind, fields, |thread, field| {
        let objects = [
            ("name", Some(thread.intern_mutf8(field.name())?)),
            ("type", type_object(thread, class, Some(field.field_type()))?),
            ("signature", attribute_text(thread, class, field.attribute(SIGNATURE))?),
            ("annotations", attribute_bytes(thread, field.attribute(RUNTIME_VISIBLE_ANNOTATIONS))?),
        ];
        let member = new_member(thread, kind, class, &objects)?;
        thread.write(member, "slot", field.index() as i32)?;
        thread.write(member, "modifiers", i32::from(field.access().0 & FIELD_MODIFIERS))?;
        thread.write(member, "trustedFinal", is_trusted_final(field))?;
        Ok(member)
    })
}

fn executables(
    thread: &mut Thread,
    class: ClassRef,
    public_only: bool,
    kind: &str,
    is_of_kind: fn(MethodRef) -> bool,
) -> Result<Local> {
    thread.link(class)?;
    let kind = thread.boot_class(kind)?;
    let methods =
        class.methods().iter().filter(|&method| is_of_kind(method) && (!public_only || method.access().is_public()));
    array_from(thread, kind, methods, |thread, method| new_executable(thread, kind, method))
}

fn new_executable(thread: &mut Thread, kind: ClassRef, method: MethodRef) -> Result<Local> {
    let (class, signature) = (method.class(), method.signature());
    let parameters = signature.parameters().map(|type_| thread.resolve_type(class, Some(type_)));
    let parameters: Vec<_> = parameters.collect::<Result<_>>()?;
    let thrown = method.attribute(EXCEPTIONS).map(|thrown| thrown.indices()).transpose()?.unwrap_or_default();
    let thrown: Vec<_> = thrown.map(|index| thread.resolve_class(class, index)).collect::<Result<_>>()?;
    let mut objects = vec![
        ("parameterTypes", Some(class_array(thread, parameters)?)),
        ("exceptionTypes", Some(class_array(thread, thrown)?)),
        ("signature", attribute_text(thread, class, method.attribute(SIGNATURE))?),
        ("annotations", attribute_bytes(thread, method.attribute(RUNTIME_VISIBLE_ANNOTATIONS))?),
        ("parameterAnnotations", attribute_bytes(thread, method.attribute(RUNTIME_VISIBLE_PARAMETER_ANNOTATIONS))?),
    ];
    if !method.is_constructor() {
        objects.extend([
            ("name", Some(thread.intern_mutf8(method.name())?)),
            ("returnType", type_object(thread, class, signature.result())?),
            ("annotationDefault", attribute_bytes(thread, method.attribute(ANNOTATION_DEFAULT))?),
        ]);
    }
    let member = new_member(thread, kind, class, &objects)?;
    thread.write(member, "slot", method.index() as i32)?;
    thread.write(member, "modifiers", i32::from(method.access().0 & METHOD_MODIFIERS))?;
    Ok(member)
}

/// Loading a class does not check this attribute's contents (JVMS 4.8), so a bad name is reported here.
fn parameters(thread: &mut Thread, executable: Local) -> Result<Option<Local>> {
    const CONSTRUCTOR: &str = "(Ljava/lang/String;ILjava/lang/reflect/Executable;I)V";
    let method = method_of(thread, executable)?;
    let Some(attribute) = method.attribute(METHOD_PARAMETERS) else { return Ok(None) };
    let kind = thread.boot_class("java/lang/reflect/Parameter")?;
    let array = array_from(thread, kind, attribute.method_parameters()?.zip(0..), |thread, (parameter, index)| {
        let name =
            match (parameter.name != 0).then(|| entry(method.class().pool(), parameter.name.into())).transpose()? {
                None => None,
                Some(Constant::Utf8(name)) => Some(thread.new_string_from_mutf8(name)?),
                Some(_) => return Err(wrong_type()),
            };
        let arguments = [name.into(), parameter.access.0.into(), executable.into(), i32::into(index)];
        thread.construct(kind, CONSTRUCTOR, &arguments)
    });
    array.map(Some)
}

fn record_components(thread: &mut Thread, class: ClassRef) -> Result<Option<Local>> {
    let Some(attribute) = class.attribute(RECORD) else { return Ok(None) };
    let kind = thread.boot_class("java/lang/reflect/RecordComponent")?;
    let components = attribute.record_components()?;
    array_from(thread, kind, components, |thread, component| new_component(thread, kind, class, component)).map(Some)
}

fn new_component(thread: &mut Thread, kind: ClassRef, class: ClassRef, component: RecordComponent) -> Result<Local> {
    let pool = class.pool();
    let (name, descriptor) = (pool.utf8(component.name)?, pool.utf8(component.descriptor)?);
    let attribute = |name| component.attributes.find(pool, name);
    let method_kind = thread.boot_class(METHOD)?;
    let accessor = class.declared_method(name, &[b"()", descriptor].concat());
    let objects = [
        ("name", Some(thread.intern_mutf8(name)?)),
        ("type", type_object(thread, class, Some(FieldType::parse(descriptor)?))?),
        ("accessor", accessor.map(|accessor| new_executable(thread, method_kind, accessor)).transpose()?),
        ("signature", attribute_text(thread, class, attribute(SIGNATURE))?),
        ("annotations", attribute_bytes(thread, attribute(RUNTIME_VISIBLE_ANNOTATIONS))?),
        ("typeAnnotations", attribute_bytes(thread, attribute(RUNTIME_VISIBLE_TYPE_ANNOTATIONS))?),
    ];
    new_member(thread, kind, class, &objects)
}
