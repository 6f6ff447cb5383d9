//! `java.lang.reflect.Array`.

use basalt_core::{ClassNatives, ClassRef, Error, Local, Natives, Reference, Result, Thread, Value, exception};
use basalt_layout::Storage;
use basalt_runtime::Primitive;

use super::{convert, type_mismatch, widen};
use crate::fields::not_an_array;

const MAX_DIMENSIONS: usize = 255;

/// Runs `$body` with `$type` standing for the Rust type of a primitive element, or else `$otherwise`.
macro_rules! with_primitive {
    ($storage:expr, $type:ident => $body:expr, $otherwise:expr) => {
        with_primitive!(@rows $storage, $type, $body, $otherwise,
            Boolean bool, Byte i8, Char u16, Short i16, Int i32, Long i64, Float f32, Double f64)
    };
    (@rows $storage:expr, $type:ident, $body:expr, $otherwise:expr, $($variant:ident $rust:ty),*) => {
        match $storage {
            $(Storage::$variant => {
                type $type = $rust;
                $body
            })*
            Storage::Reference => $otherwise,
        }
    };
}

pub(super) fn register(natives: &mut Natives) {
    let class = natives.class("java/lang/reflect/Array");
    class
        .method("getLength", |thread: &mut Thread, array: Local| {
            thread.get(array).array_length().map(u32::cast_signed).ok_or_else(not_an_array)
        })
        .method("get", |thread: &mut Thread, array, index| {
            let element = Element::at(thread, array, index)?;
            thread.boxed(element.storage, element.load(thread))
        })
        .method("set", set)
        .method("newArray", |thread: &mut Thread, component, length| new_array(thread, component, &[length]))
        .method("multiNewArray", |thread: &mut Thread, component, lengths: Local| {
            let lengths = thread.get(lengths).array::<i32>().ok_or_else(not_an_array)?.to_vec();
            new_array(thread, component, &lengths)
        });
    for storage in Storage::ALL {
        with_primitive!(storage, Type => register_typed::<Type>(class), ());
    }
}

/// `getInt`, `setInt` and the like.
fn register_typed<T>(class: &mut ClassNatives)
where
    T: Primitive + Into<Value> + basalt_core::Argument + basalt_core::Returned + 'static,
{
    let storage = <T as basalt_runtime::Element>::STORAGE;
    class
        .method(format!("get{storage:?}"), move |thread: &mut Thread, array, index| {
            let element = Element::at(thread, array, index)?;
            if element.storage == Storage::Reference {
                return Err(Error::new(exception::ILLEGAL_ARGUMENT, "Argument is not an array of primitive type"));
            }
            let value = widen(element.load(thread), element.storage, storage).ok_or_else(type_mismatch)?;
            Ok(T::from_bits(value.to_bits(thread)))
        })
        .method(format!("set{storage:?}"), move |thread: &mut Thread, array, index, value: T| {
            let element = Element::at(thread, array, index)?;
            element.store(thread, widen(value.into(), storage, element.storage).ok_or_else(type_mismatch)?);
            Ok(())
        });
}

/// A place in an array, which has been checked to exist.
struct Element {
    array: Local,
    index: u32,
    component: ClassRef,
    storage: Storage,
}

impl Element {
    fn at(thread: &Thread, array: Local, index: i32) -> Result<Element> {
        let component = thread.class_of(array).component().ok_or_else(not_an_array)?;
        let (Some(length), Some(storage)) = (thread.get(array).array_length(), component.storage()) else {
            return Err(not_an_array());
        };
        let index = u32::try_from(index).ok().filter(|&index| index < length);
        Ok(Element {
            array,
            index: index.ok_or_else(|| Error::without_message(exception::ARRAY_INDEX))?,
            component,
            storage,
        })
    }

    fn typed<'t, T: basalt_runtime::Element>(&self, thread: &'t Thread) -> basalt_core::Array<'t, T> {
        thread.get(self.array).array().expect("the type was chosen by the array's storage")
    }

    fn load(&self, thread: &Thread) -> Value {
        with_primitive!(
            self.storage,
            Type => self.typed::<Type>(thread).get(self.index).into(),
            self.typed::<Reference>(thread).get_ref(self.index).map(|element| thread.local(element)).into()
        )
    }

    /// The value has the element's type.
    fn store(&self, thread: &Thread, value: Value) {
        with_primitive!(
            self.storage,
            Type => self.typed::<Type>(thread).set(self.index, Primitive::from_bits(value.to_bits(thread))),
            thread.set_element(self.array, self.index, value.reference())
        )
    }
}

fn set(thread: &mut Thread, array: Local, index: i32, object: Option<Local>) -> Result<()> {
    let element = Element::at(thread, array, index)?;
    let value = convert(thread, object, element.component).map_err(|error| match element.storage {
        Storage::Reference => Error::new(exception::ILLEGAL_ARGUMENT, "array element type mismatch"),
        _ => error,
    })?;
    element.store(thread, value);
    Ok(())
}

fn new_array(thread: &mut Thread, component: ClassRef, lengths: &[i32]) -> Result<Local> {
    if !(1..=MAX_DIMENSIONS).contains(&lengths.len()) {
        return Err(Error::new(exception::ILLEGAL_ARGUMENT, "Wrong number of dimensions"));
    }
    if let Some(length) = lengths.iter().find(|&&length| length < 0) {
        return Err(Error::new(exception::NEGATIVE_ARRAY_SIZE, length.to_string()));
    }
    let dimensions = component.name().iter().take_while(|&&byte| byte == b'[').count() + lengths.len();
    if component.storage().is_none() || dimensions > MAX_DIMENSIONS {
        return Err(Error::without_message(exception::ILLEGAL_ARGUMENT));
    }
    let class = lengths.iter().try_fold(component, |class, _| thread.array_class(class))?;
    thread.new_multi_array(class, lengths)
}
