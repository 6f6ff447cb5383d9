//! Reads and writes the private fields of the JDK's objects by name, and converts arrays.
//!
//! A field is searched for from the object's own class upward, so these suit only classes that programs cannot
//! extend. [`CachedField`] suits the others, and paths that run often.

use std::cell::UnsafeCell;
use std::sync::OnceLock;

use basalt_core::{ClassRef, Error, Local, Reference, Result, Thread, exception};
use basalt_runtime::{Element, Field, Primitive};

pub(crate) trait Fields {
    fn read<T: Primitive>(&self, object: Local, field: &str) -> Result<T>;
    fn write<T: Primitive>(&self, object: Local, field: &str, value: T) -> Result<()>;
    fn read_object(&self, object: Local, field: &str) -> Result<Option<Local>>;
    fn write_object(&self, object: Local, field: &str, value: impl Into<Option<Local>>) -> Result<()>;
}

impl Fields for Thread {
    fn read<T: Primitive>(&self, object: Local, field: &str) -> Result<T> {
        Ok(self.get(object).get(self.class_of(object).offset_of(field)?))
    }

    fn write<T: Primitive>(&self, object: Local, field: &str, value: T) -> Result<()> {
        self.get(object).set(self.class_of(object).offset_of(field)?, value);
        Ok(())
    }

    fn read_object(&self, object: Local, field: &str) -> Result<Option<Local>> {
        Ok(self.get(object).get_ref(self.class_of(object).offset_of(field)?).map(|value| self.local(value)))
    }

    fn write_object(&self, object: Local, field: &str, value: impl Into<Option<Local>>) -> Result<()> {
        let value = value.into().map(|value| self.get(value));
        self.get(object).set_ref(self, self.class_of(object).offset_of(field)?, value);
        Ok(())
    }
}

/// A field of a class of the boot loader, which is looked up once.
pub(crate) struct CachedField<T> {
    class: &'static str,
    name: &'static str,
    offset: OnceLock<Field<T>>,
}

impl<T: Element> CachedField<T> {
    pub fn new(class: &'static str, name: &'static str) -> Self {
        CachedField { class, name, offset: OnceLock::new() }
    }

    #[inline]
    pub fn offset(&self, thread: &mut Thread) -> Result<Field<T>> {
        if let Some(&offset) = self.offset.get() {
            return Ok(offset);
        }
        let offset = thread.resolve_name(thread.vm().boot_loader(), self.class.as_bytes())?.offset_of(self.name)?;
        Ok(*self.offset.get_or_init(|| offset))
    }
}

/// The elements of an array of references.
pub(crate) fn elements(thread: &Thread, array: Local) -> Result<Vec<Option<Local>>> {
    let array = thread.get(array).array::<Reference>().ok_or_else(not_an_array)?;
    Ok((0..array.len()).map(|index| array.get_ref(index).map(|element| thread.local(element))).collect())
}

pub(crate) fn not_an_array() -> Error {
    Error::new(exception::ILLEGAL_ARGUMENT, "Argument is not an array")
}

/// An array of `component`s, with an element made from each item.
pub(crate) fn array_from<Item, Made: Into<Option<Local>>>(
    thread: &mut Thread,
    component: ClassRef,
    items: impl IntoIterator<Item = Item>,
    mut make: impl FnMut(&mut Thread, Item) -> Result<Made>,
) -> Result<Local> {
    let elements: Vec<_> = items.into_iter().map(|item| make(thread, item).map(Into::into)).collect::<Result<_>>()?;
    thread.new_object_array(component, &elements)
}

pub(crate) fn class_array(thread: &mut Thread, classes: impl IntoIterator<Item = ClassRef>) -> Result<Local> {
    array_from(thread, thread.known().class, classes, |thread, class| Ok(thread.mirror_of(class)))
}

pub(crate) fn string_array(thread: &mut Thread, texts: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Local> {
    array_from(thread, thread.known().string, texts, |thread, text| thread.new_string(text.as_ref()))
}

/// Turns a binary name such as `java.lang.Object` into an internal one.
pub(crate) fn internal_name(thread: &Thread, name: Local) -> Vec<u8> {
    let mut name = thread.read_mutf8(thread.get(name));
    name.iter_mut().filter(|byte| **byte == b'.').for_each(|byte| *byte = b'/');
    name
}

/// The address of a `long` outside the heap, which lasts as long as the VM.
pub(crate) fn new_raw_long(thread: &Thread, value: i64) -> Result<usize> {
    Ok(thread.runtime().metadata().place(UnsafeCell::new(value))?.get().expose_provenance())
}
