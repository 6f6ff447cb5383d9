//! `Class`: its place among other classes, and its own attributes.

mod assertions;
mod nesting;

use std::sync::Arc;

use basalt_classfile::access::{ABSTRACT, FINAL, PUBLIC};
use basalt_classfile::attribute::{RECORD, RUNTIME_VISIBLE_ANNOTATIONS, RUNTIME_VISIBLE_TYPE_ANNOTATIONS, SIGNATURE};
use basalt_classfile::{FieldType, mutf8};
use basalt_core::{ClassRef, Error, Local, Natives, Result, Thread, exception};
use basalt_layout::Storage;

use crate::Settings;
use crate::fields::{Fields, class_array, internal_name};
use crate::reflect::{attribute_bytes, attribute_text};

/// What an array or a primitive type reports as its class-file version.
const CURRENT_VERSION: i32 = 69;

pub(crate) fn register(natives: &mut Natives, settings: &Arc<Settings>) {
    natives
        .class("java/lang/Class")
        .no_op("registerNatives")
        .method("forName0", for_name)
        .method("getPrimitiveClass", primitive_named)
        .method("initClassName", name_of)
        .method("isInstance", |thread: &mut Thread, this: ClassRef, object: Option<Local>| {
            Ok(object.is_some_and(|object| thread.class_of(object).is_subtype_of(this)))
        })
        .method("isAssignableFrom", |_: &mut Thread, this: ClassRef, other: ClassRef| Ok(other.is_subtype_of(this)))
        .method("getSuperclass", |_: &mut Thread, this: ClassRef| Ok(this.parent().filter(|_| !this.is_interface())))
        .method("getInterfaces0", |thread: &mut Thread, this: ClassRef| {
            class_array(thread, this.interfaces().iter().copied())
        })
        .method("isHidden", |_: &mut Thread, this: ClassRef| Ok(this.is_hidden()))
        .method("isRecord0", |_: &mut Thread, this: ClassRef| Ok(is_record(this)))
        .method("getClassAccessFlagsRaw0", |_: &mut Thread, this: ClassRef| Ok(access_flags(this)))
        .method("getClassFileVersion0", |_: &mut Thread, this: ClassRef| {
            let version = |minor, major| i32::from(minor) << 16 | i32::from(major);
            Ok(this.file().map_or(CURRENT_VERSION, |file| version(file.minor_version, file.major_version)))
        })
        .method("getGenericSignature0", |thread: &mut Thread, this: ClassRef| {
            attribute_text(thread, this, this.attribute(SIGNATURE))
        })
        .method("getRawAnnotations", |thread: &mut Thread, this: ClassRef| {
            attribute_bytes(thread, this.attribute(RUNTIME_VISIBLE_ANNOTATIONS))
        })
        .method("getRawTypeAnnotations", |thread: &mut Thread, this: ClassRef| {
            attribute_bytes(thread, this.attribute(RUNTIME_VISIBLE_TYPE_ANNOTATIONS))
        });
    natives
        .class("java/io/ObjectStreamClass")
        .no_op("initNative")
        .method("hasStaticInitializer", |_: &mut Thread, class: ClassRef| {
            Ok(class.declared_method(b"<clinit>", b"()V").is_some())
        });
    assertions::register(natives, settings);
    nesting::register(natives);
}

/// What `getName` gives, which the mirror keeps.
pub(crate) fn name_of(thread: &mut Thread, class: ClassRef) -> Result<Local> {
    let mirror = thread.mirror_of(class);
    if let Some(name) = thread.read_object(mirror, "name")? {
        return Ok(name);
    }
    let name = thread.intern_mutf8(&class.binary_name())?;
    thread.write_object(mirror, "name", name)?;
    Ok(name)
}

pub(crate) fn is_record(class: ClassRef) -> bool {
    let extends_record = class.parent().is_some_and(|parent| parent.name() == b"java/lang/Record");
    class.access().is_final() && extends_record && class.attribute(RECORD).is_some()
}

/// The flags in the class file.
pub(crate) fn access_flags(class: ClassRef) -> i32 {
    i32::from(if class.is_primitive() { ABSTRACT | FINAL | PUBLIC } else { class.access().0 })
}

fn for_name(
    thread: &mut Thread,
    binary_name: Local,
    initialize: bool,
    loader: Option<Local>,
    _caller: Option<Local>,
) -> Result<ClassRef> {
    let given = thread.read_mutf8(thread.get(binary_name));
    let not_found = |name: &[u8]| Error::new(exception::CLASS_NOT_FOUND, mutf8::to_str(name));
    if given.contains(&b'/') {
        return Err(not_found(&given));
    }
    let name = internal_name(thread, binary_name);
    let is_valid = match name.first() {
        Some(b'[') => FieldType::parse(&name).is_ok(),
        _ => name
            .split(|&byte| byte == b'/')
            .all(|part| !part.is_empty() && !part.iter().any(|byte| b";[".contains(byte))),
    };
    if !is_valid {
        return Err(not_found(&name));
    }
    let loader = thread.loader(loader)?;
    let class = thread.load_class(loader, &name)?;
    if initialize {
        thread.initialize(class)?;
    }
    Ok(class)
}

fn primitive_named(thread: &mut Thread, name: Local) -> Result<Option<ClassRef>> {
    let (name, known) = (thread.read_mutf8(thread.get(name)), thread.known());
    let mut classes = Storage::ALL.into_iter().map(|storage| known.primitive(storage)).chain([known.void]);
    Ok(classes.find(|class| class.name() == name))
}
