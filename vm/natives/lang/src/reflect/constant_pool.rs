//! `jdk.internal.reflect.ConstantPool`, as far as the parsers of annotations use it.

use basalt_classfile::{Constant, ConstantPool};
use basalt_core::{ClassRef, Error, Local, Natives, Result, Thread, exception};

use crate::fields::Fields;

const CLASS: &str = "jdk/internal/reflect/ConstantPool";

pub(super) fn register(natives: &mut Natives) {
    natives.class("java/lang/Class").method("getConstantPool", pool_object);
    let class = natives.class(CLASS);
    macro_rules! numbers {
        ($($name:literal $variant:ident),*) => {$(
            class.method($name, |_: &mut Thread, _: Local, class: ClassRef, index: i32| match entry(class.pool(), index)? {
                Constant::$variant(value) => Ok(value),
                _ => Err(wrong_type()),
            });
        )*};
    }
    numbers!("getIntAt0" Int, "getLongAt0" Long, "getFloatAt0" Float, "getDoubleAt0" Double);
    class
        .method("getSize0", |_: &mut Thread, _: Local, class: ClassRef| Ok(i32::from(class.pool().count())))
        .method("getUTF8At0", |thread: &mut Thread, _: Local, class: ClassRef, index| {
            match entry(class.pool(), index)? {
                Constant::Utf8(text) => thread.new_string_from_mutf8(text),
                _ => Err(wrong_type()),
            }
        })
        .method("getStringAt0", |thread: &mut Thread, _: Local, class: ClassRef, index| {
            match entry(class.pool(), index)? {
                Constant::String { text } => thread.intern_mutf8(class.pool().utf8(text)?),
                _ => Err(wrong_type()),
            }
        })
        .method("getClassAt0", |thread: &mut Thread, _: Local, class: ClassRef, index| {
            match entry(class.pool(), index)? {
                Constant::Class { .. } => thread.resolve_class(class, index as u16),
                _ => Err(wrong_type()),
            }
        });
}

/// The object passes the mirror that it holds to each native.
fn pool_object(thread: &mut Thread, class: ClassRef) -> Result<Option<Local>> {
    if class.file().is_none() {
        return Ok(None);
    }
    let pool_class = thread.boot_class(CLASS)?;
    let pool = thread.new_object(pool_class)?;
    thread.write_object(pool, "constantPoolOop", thread.mirror_of(class))?;
    Ok(Some(pool))
}

pub(super) fn entry<'a>(pool: &ConstantPool<'a>, index: i32) -> Result<Constant<'a>> {
    let index = u16::try_from(index).ok().filter(|index| (1..pool.count()).contains(index));
    let index = index.ok_or_else(|| Error::new(exception::ILLEGAL_ARGUMENT, "Constant pool index out of bounds"))?;
    pool.get(index).map_err(|_| wrong_type())
}

pub(super) fn wrong_type() -> Error {
    Error::new(exception::ILLEGAL_ARGUMENT, "Wrong type at constant pool index")
}
