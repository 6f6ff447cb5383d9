//! A Java value held by Rust, and its form in a frame slot.

use basalt_layout::Kind;
use basalt_runtime::{Local, Ref};

use crate::Thread;

/// The accessors panic on a value of another kind, which would contradict a descriptor that the caller wrote.
#[derive(Clone, Copy, Debug)]
pub enum Value {
    Void,
    /// Also a `boolean`, `byte`, `char` or `short`.
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Reference(Option<Local>),
}

macro_rules! conversions {
    ($($accessor:ident $variant:ident $type:ty, from $($source:ty),*;)*) => {$(
        impl Value {
            #[track_caller]
            pub fn $accessor(self) -> $type {
                match self {
                    Value::$variant(value) => value,
                    other => panic!("{other:?} is not of kind {}", stringify!($variant)),
                }
            }
        }

        $(impl From<$source> for Value {
            fn from(value: $source) -> Value {
                Value::$variant(value.into())
            }
        })*
    )*};
}

conversions! {
    int Int i32, from bool, i8, u16, i16, i32;
    long Long i64, from i64;
    float Float f32, from f32;
    double Double f64, from f64;
    reference Reference Option<Local>, from Local, Option<Local>;
}

impl Value {
    pub const NULL: Value = Value::Reference(None);

    pub fn kind(self) -> Option<Kind> {
        match self {
            Value::Void => None,
            Value::Int(_) => Some(Kind::Int),
            Value::Long(_) => Some(Kind::Long),
            Value::Float(_) => Some(Kind::Float),
            Value::Double(_) => Some(Kind::Double),
            Value::Reference(_) => Some(Kind::Reference),
        }
    }

    /// The value as a slot holds it. That of a reference is stale after the next collection.
    pub fn to_bits(self, thread: &Thread) -> u64 {
        match self {
            Value::Void => 0,
            Value::Int(value) => value.cast_unsigned().into(),
            Value::Long(value) => value.cast_unsigned(),
            Value::Float(value) => value.to_bits().into(),
            Value::Double(value) => value.to_bits(),
            Value::Reference(handle) => Ref::address_of(handle.map(|handle| thread.get(handle))).into(),
        }
    }

    /// # Safety
    /// If `kind` is `Reference`, the low half of `bits` is null or the current address of an object.
    pub unsafe fn from_bits(thread: &Thread, kind: Option<Kind>, bits: u64) -> Value {
        match kind {
            None => Value::Void,
            Some(Kind::Int) => Value::Int(bits as i32),
            Some(Kind::Long) => Value::Long(bits as i64),
            Some(Kind::Float) => Value::Float(f32::from_bits(bits as u32)),
            Some(Kind::Double) => Value::Double(f64::from_bits(bits)),
            // SAFETY: the caller vouches for the address.
            Some(Kind::Reference) => unsafe { thread.reference(bits as u32) }.map(|object| thread.local(object)).into(),
        }
    }
}
