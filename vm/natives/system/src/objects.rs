//! Reading and building instances of the JDK's classes by the names of their fields.

use basalt_core::{Array, ClassRef, Error, Local, Ref, Result, Thread, Value};
use basalt_runtime::{Element, Field, Primitive};

/// The field as the JDK declares it, even if an application's subclass has one of the same name.
fn field<T: Element>(object: Ref, name: &str) -> Result<Field<T>> {
    let class = basalt_core::Class::of(object.class());
    class.ancestors().find(|ancestor| ancestor.is_boot()).unwrap_or(class).offset_of(name)
}

pub fn get<T: Primitive>(object: Ref, name: &str) -> Result<T> {
    field(object, name).map(|field| object.get(field))
}

/// A field that must not be null.
pub fn follow<'t>(object: Ref<'t>, name: &str) -> Result<Ref<'t>> {
    object.get_ref(field(object, name)?).ok_or_else(Error::null_pointer)
}

pub trait Objects {
    fn set_field<T: Primitive>(&self, object: Local, name: &str, value: T) -> Result<()>;
    fn set_object_field(&self, object: Local, name: &str, value: Option<Local>) -> Result<()>;
    fn array<T: Element>(&self, array: Local) -> Array<'_, T>;
    fn create(&mut self, class: &str, descriptor: &str, arguments: &[Value]) -> Result<Local>;

    /// An array of the boot loader's `class`, with an element made from each item.
    fn collect<T>(
        &mut self,
        class: &str,
        items: &[T],
        element: impl FnMut(&mut Thread, &T) -> Result<Local>,
    ) -> Result<Local>;

    fn strings(&mut self, texts: &[impl AsRef<str>]) -> Result<Local> {
        self.collect("java/lang/String", texts, |thread, text| thread.new_string(text.as_ref()))
    }
}

impl Objects for Thread {
    fn set_field<T: Primitive>(&self, object: Local, name: &str, value: T) -> Result<()> {
        let object = self.get(object);
        field(object, name).map(|field| object.set(field, value))
    }

    fn set_object_field(&self, object: Local, name: &str, value: Option<Local>) -> Result<()> {
        let object = self.get(object);
        field(object, name).map(|field| object.set_ref(self, field, value.map(|value| self.get(value))))
    }

    fn array<T: Element>(&self, array: Local) -> Array<'_, T> {
        self.get(array).array().expect("the native's descriptor gives the type of the array")
    }

    fn create(&mut self, class: &str, descriptor: &str, arguments: &[Value]) -> Result<Local> {
        let class = self.boot_class(class)?;
        self.construct(class, descriptor, arguments)
    }

    fn collect<T>(
        &mut self,
        class: &str,
        items: &[T],
        mut element: impl FnMut(&mut Thread, &T) -> Result<Local>,
    ) -> Result<Local> {
        let component: ClassRef = self.boot_class(class)?;
        let class = self.array_class(component)?;
        let array = self.new_array_of_class(class, items.len() as i32)?;
        for (index, item) in (0..).zip(items) {
            self.scope(|thread| element(thread, item).map(|made| thread.set_element(array, index, Some(made))))?;
        }
        Ok(array)
    }
}
