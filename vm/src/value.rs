//! The Rust types that stand for Java's. Each conversion checks what it is given, so a wrong type is an error.

use std::fmt;
use std::sync::{Arc, Weak};

use basalt_classfile::FieldType;
use basalt_core::{ClassRef, Global, Local, Thread, Value};
use basalt_layout::Storage;
use basalt_runtime::Element;
use smallvec::{SmallVec, smallvec};

use crate::error::{Failure, Outcome};

/// A Java object that is not null. It stays alive, wherever the collector moves it, until the last clone is dropped.
#[derive(Clone)]
pub struct Object(Arc<(Global, Weak<basalt_core::Vm>)>);

impl Object {
    pub(crate) fn new(thread: &Thread, object: Local) -> Object {
        Object(Arc::new((Global::new(thread, thread.get(object)), Arc::downgrade(thread.shared_vm()))))
    }

    pub(crate) fn of_class(thread: &Thread, class: ClassRef) -> Object {
        Object::new(thread, thread.local(class.mirror(thread)))
    }

    #[inline]
    pub(crate) fn check_owner(&self, thread: &Thread) -> Outcome<()> {
        // The weak reference keeps the address from being reused.
        if std::ptr::eq(self.0.1.as_ptr(), thread.vm()) {
            Ok(())
        } else {
            Err(Failure::mismatch("it belongs to another VM"))
        }
    }

    pub(crate) fn local(&self, thread: &Thread) -> Outcome<Local> {
        self.check_owner(thread).map(|()| thread.local(self.0.0.get(thread)))
    }
}

impl fmt::Debug for Object {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Object").finish_non_exhaustive()
    }
}

/// A Rust type that stands for a Java type.
///
/// | Rust | Java |
/// |---|---|
/// | `bool`, `i8`, `u16`, `i16` | `boolean`, `byte`, `char`, `short` |
/// | `i32`, `i64`, `f32`, `f64` | `int`, `long`, `float`, `double` |
/// | `()` | `void` |
/// | `String` | `String`, copied |
/// | `Vec` of a primitive type, `u8` or `String` | an array, copied |
/// | [`Object`] | any reference type, not copied |
/// | `Option` of the last three | the same, or `null` |
pub trait JavaValue: Convert {}

impl<T: Convert> JavaValue for T {}

pub trait Convert: Sized {
    /// `None` for `void`.
    const STORAGE: Option<Storage>;

    fn fits(declared: Option<FieldType>) -> bool {
        declared.map(FieldType::storage) == Self::STORAGE
    }

    fn into_java(self, thread: &mut Thread) -> Outcome<Value>;
    fn from_java(thread: &mut Thread, value: Value) -> Outcome<Self>;
}

/// Fails to compile for `()`, which is no parameter.
pub const fn storage_of<T: Convert>() -> Storage {
    T::STORAGE.expect("a parameter cannot be void")
}

fn unexpected<T>(expected: &str) -> Outcome<T> {
    Err(Failure::mismatch(format!("the value is not {expected}")))
}

impl Convert for () {
    const STORAGE: Option<Storage> = None;

    fn into_java(self, _: &mut Thread) -> Outcome<Value> {
        Ok(Value::Void)
    }

    fn from_java(_: &mut Thread, _: Value) -> Outcome<()> {
        Ok(())
    }
}

macro_rules! primitives {
    ($($type:ty, $variant:ident, $narrow:expr;)*) => {$(
        impl Convert for $type {
            const STORAGE: Option<Storage> = Some(<$type as Element>::STORAGE);

            #[inline]
            fn into_java(self, _: &mut Thread) -> Outcome<Value> {
                Ok(self.into())
            }

            #[inline]
            fn from_java(_: &mut Thread, value: Value) -> Outcome<Self> {
                match value {
                    Value::$variant(value) => Ok($narrow(value)),
                    _ => unexpected(stringify!($type)),
                }
            }
        }

        impl Referent for Vec<$type> {
            fn is_described_by(declared: FieldType) -> bool {
                <$type>::fits(declared.component())
            }

            fn create(self, thread: &mut Thread) -> Outcome<Local> {
                Ok(thread.new_primitive_array(&self)?)
            }

            fn read(thread: &mut Thread, object: Local) -> Outcome<Self> {
                let array = thread.get(object).array();
                array.map_or_else(|| unexpected(concat!("an array of ", stringify!($type))), |array| Ok(array.to_vec()))
            }
        }
    )*};
}

primitives! {
    bool, Int, |value| value != 0;
    i8, Int, |value| value as i8;
    u16, Int, |value| value as u16;
    i16, Int, |value| value as i16;
    i32, Int, std::convert::identity;
    i64, Long, std::convert::identity;
    f32, Float, std::convert::identity;
    f64, Double, std::convert::identity;
}

/// A type that stands for an object.
pub trait Referent: Sized {
    fn is_described_by(declared: FieldType) -> bool;
    fn create(self, thread: &mut Thread) -> Outcome<Local>;
    fn read(thread: &mut Thread, object: Local) -> Outcome<Self>;
}

impl<T: Referent> Convert for T {
    const STORAGE: Option<Storage> = Some(Storage::Reference);

    fn fits(declared: Option<FieldType>) -> bool {
        declared.is_some_and(T::is_described_by)
    }

    fn into_java(self, thread: &mut Thread) -> Outcome<Value> {
        self.create(thread).map(Value::from)
    }

    fn from_java(thread: &mut Thread, value: Value) -> Outcome<T> {
        Option::from_java(thread, value)?.ok_or_else(|| Failure::mismatch("the value is null, which needs an Option"))
    }
}

impl<T: Referent> Convert for Option<T> {
    const STORAGE: Option<Storage> = Some(Storage::Reference);

    fn fits(declared: Option<FieldType>) -> bool {
        T::fits(declared)
    }

    fn into_java(self, thread: &mut Thread) -> Outcome<Value> {
        self.map_or(Ok(Value::NULL), |value| value.into_java(thread))
    }

    fn from_java(thread: &mut Thread, value: Value) -> Outcome<Self> {
        let Value::Reference(object) = value else { return unexpected("a reference") };
        object.map(|object| T::read(thread, object)).transpose()
    }
}

impl Referent for Object {
    fn is_described_by(declared: FieldType) -> bool {
        declared.storage() == Storage::Reference
    }

    fn create(self, thread: &mut Thread) -> Outcome<Local> {
        self.local(thread)
    }

    fn read(thread: &mut Thread, object: Local) -> Outcome<Object> {
        Ok(Object::new(thread, object))
    }
}

impl Referent for String {
    fn is_described_by(declared: FieldType) -> bool {
        declared.descriptor() == b"Ljava/lang/String;"
    }

    fn create(self, thread: &mut Thread) -> Outcome<Local> {
        Ok(thread.new_string(&self)?)
    }

    fn read(thread: &mut Thread, object: Local) -> Outcome<String> {
        if thread.class_of(object) != thread.known().string {
            return unexpected("a string");
        }
        Ok(thread.read_string(thread.get(object)))
    }
}

impl Referent for Vec<u8> {
    fn is_described_by(declared: FieldType) -> bool {
        Vec::<i8>::is_described_by(declared)
    }

    fn create(self, thread: &mut Thread) -> Outcome<Local> {
        Ok(thread.new_byte_array(&self)?)
    }

    fn read(thread: &mut Thread, object: Local) -> Outcome<Self> {
        thread.get(object).array().map_or_else(|| unexpected("an array of bytes"), |array| Ok(array.to_bytes()))
    }
}

impl Referent for Vec<String> {
    fn is_described_by(declared: FieldType) -> bool {
        String::fits(declared.component())
    }

    fn create(self, thread: &mut Thread) -> Outcome<Local> {
        let strings = self.into_iter().map(|text| text.create(thread).map(Some)).collect::<Outcome<Vec<_>>>()?;
        Ok(thread.new_object_array(thread.known().string, &strings)?)
    }

    fn read(thread: &mut Thread, object: Local) -> Outcome<Self> {
        let Some(array) = thread.get(object).array() else { return unexpected("an array of strings") };
        let elements: Vec<_> =
            (0..array.len()).map(|index| array.get_ref(index).map(|text| thread.local(text))).collect();
        elements.into_iter().map(|element| String::from_java(thread, element.into())).collect()
    }
}

/// The parameters of a method: a tuple of up to eight [`JavaValue`]s.
pub trait Parameters: ConvertAll {}

impl<T: ConvertAll> Parameters for T {}

/// A receiver, and eight parameters.
pub const MAX_ARGUMENTS: usize = 9;

pub type Values = SmallVec<[Value; MAX_ARGUMENTS]>;

pub trait ConvertAll {
    fn fit<'a>(declared: impl Iterator<Item = FieldType<'a>>) -> bool;
    fn into_java_values(self, thread: &mut Thread) -> Outcome<Values>;
}

macro_rules! tuples {
    ($($parameter:ident $value:ident)*) => {
        impl<$($parameter: Convert),*> ConvertAll for ($($parameter,)*) {
            fn fit<'a>(mut declared: impl Iterator<Item = FieldType<'a>>) -> bool {
                $(declared.next().is_some_and(|next| $parameter::fits(Some(next))) &&)* declared.next().is_none()
            }

            #[inline]
            fn into_java_values(self, _thread: &mut Thread) -> Outcome<Values> {
                let ($($value,)*) = self;
                Ok(smallvec![$($value.into_java(_thread)?),*])
            }
        }
        tuples!(@fewer $($parameter $value)*);
    };
    (@fewer) => {};
    (@fewer $first:ident $first_value:ident $($rest:tt)*) => { tuples!($($rest)*); };
}

tuples!(A a B b C c D d E e F f G g H h);
