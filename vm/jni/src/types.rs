//! The types of JNI's parameters and results.

use std::ffi::{CStr, c_char};

use basalt_core::{Class, ClassRef, Error, Global, Local, Ref, Result, Thread, Value, Weak};
use basalt_layout::Kind;

pub const OK: i32 = 0;
pub const FAILED: i32 = -1;

/// `JNI_VERSION_24`, which is also JDK 25's.
pub const VERSION: i32 = 0x0018_0000;

/// A `jobject`. Its two low bits say what the rest is: a [`Local`]'s number, or the address of a boxed [`Global`] or
/// [`Weak`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Handle(usize);

const TAG_BITS: u32 = 2;
const TAG_MASK: usize = (1 << TAG_BITS) - 1;

/// The tags are the values of `jobjectRefType`.
const LOCAL: usize = 1;
const GLOBAL: usize = 2;
const WEAK: usize = 3;

impl Handle {
    pub fn from_local(local: Local) -> Handle {
        Handle((local.to_bits() as usize) << TAG_BITS | LOCAL)
    }

    pub fn new_global(thread: &Thread, object: Ref) -> Handle {
        Handle(Box::into_raw(Box::new(Global::new(thread, object))).expose_provenance() | GLOBAL)
    }

    pub fn new_weak(thread: &Thread, object: Ref) -> Handle {
        Handle(Box::into_raw(Box::new(Weak::new(thread, object))).expose_provenance() | WEAK)
    }

    pub fn bits(self) -> u64 {
        self.0 as u64
    }

    pub fn tag(self) -> usize {
        self.0 & TAG_MASK
    }

    fn boxed<T>(self) -> *mut T {
        std::ptr::with_exposed_provenance_mut(self.0 & !TAG_MASK)
    }

    pub fn as_local(self) -> Option<Local> {
        Local::from_bits((self.0 >> TAG_BITS) as u32).filter(|_| self.tag() == LOCAL)
    }

    /// Deletes a global or weak reference.
    pub fn delete(self) {
        // SAFETY: the tag says which box this is, and C does not use a reference after deleting it.
        unsafe {
            match self.tag() {
                GLOBAL => drop(Box::from_raw(self.boxed::<Global>())),
                WEAK => drop(Box::from_raw(self.boxed::<Weak>())),
                _ => {}
            }
        }
    }

    pub fn get(self, thread: &Thread) -> Option<Ref<'_>> {
        // SAFETY: the tag says which box this is, and C has not deleted the reference.
        unsafe {
            match self.tag() {
                GLOBAL => Some((*self.boxed::<Global>()).get(thread)),
                WEAK => (*self.boxed::<Weak>()).get(thread),
                _ => self.as_local().map(|local| thread.get(local)),
            }
        }
    }

    pub fn local(self, thread: &Thread) -> Option<Local> {
        self.as_local().or_else(|| self.get(thread).map(|object| thread.local(object)))
    }

    pub fn object(self, thread: &Thread) -> Result<Local> {
        self.local(thread).ok_or_else(Error::null_pointer)
    }

    pub fn class(self, thread: &Thread) -> Result<ClassRef> {
        self.get(thread).map(Class::of_mirror).ok_or_else(Error::null_pointer)
    }
}

/// A terminated string in modified UTF-8, or null.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    pub fn bytes<'call>(self) -> Option<&'call [u8]> {
        // SAFETY: C keeps the string until the call returns.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }

    pub fn required<'call>(self) -> Result<&'call [u8]> {
        self.bytes().ok_or_else(Error::null_pointer)
    }
}

/// A C array, whose length another argument gives.
#[repr(transparent)]
pub struct Buffer<T>(*mut T);

impl<T> Default for Buffer<T> {
    fn default() -> Self {
        Buffer(std::ptr::null_mut())
    }
}

impl<T: Copy> Buffer<T> {
    /// A copy for C to use until it gives it back to [`free`](Self::free).
    pub fn copy_of(elements: &[T], is_copy: Option<&mut u8>) -> Result<Self> {
        // SAFETY: `malloc` gives memory that is large enough and aligned for any primitive, or null.
        let buffer = unsafe { libc::malloc(size_of_val(elements).max(1)) }.cast::<T>();
        if buffer.is_null() {
            return Err(Error::without_message(basalt_core::exception::OUT_OF_MEMORY));
        }
        // SAFETY: the block is new, and has room for the elements.
        unsafe { buffer.copy_from_nonoverlapping(elements.as_ptr(), elements.len()) };
        is_copy.into_iter().for_each(|answer| *answer = 1);
        Ok(Buffer(buffer))
    }

    pub fn free(self) {
        // SAFETY: C gives back, once, only what `copy_of` gave it.
        unsafe { libc::free(self.0.cast()) };
    }

    pub fn read<'call>(&self, length: usize) -> &'call [T] {
        // SAFETY: C passes an array of at least this length, and leaves it alone until the call returns.
        if length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(self.0, length) } }
    }

    pub fn write<'call>(&self, length: usize) -> &'call mut [T] {
        // SAFETY: as in `read`, for an array that C has passed to be filled.
        if length == 0 { &mut [] } else { unsafe { std::slice::from_raw_parts_mut(self.0, length) } }
    }

    pub fn cast<U>(self) -> Buffer<U> {
        Buffer(self.0.cast())
    }
}

/// The C type of a Java value.
pub trait Scalar: Copy + Default {
    /// What it is while the thread is in the VM.
    type Inner: Reply<Outer = Self>;

    fn into_value(self, thread: &Thread) -> Value;
    fn inner(value: Value) -> Self::Inner;
}

/// What the body of a JNI function gives, before any reference in it has become a [`Handle`].
pub trait Reply {
    /// Its default is what C gets along with an exception.
    type Outer: Default;

    fn finish(self, make_handle: impl FnOnce(Option<Local>) -> Handle) -> Self::Outer;
}

macro_rules! plain_replies {
    ($([$($generics:tt)*] $type:ty),*) => {$(
        impl<$($generics)*> Reply for $type {
            type Outer = Self;

            fn finish(self, _: impl FnOnce(Option<Local>) -> Handle) -> Self {
                self
            }
        }
    )*};
}
plain_replies!([] (), [] bool, [] i8, [] u16, [] i16, [] i32, [] i64, [] f32, [] f64, [] usize, [] Handle, [] Status);
plain_replies!([T] Buffer<T>, [T] Option<&'static T>);

impl Reply for Option<Local> {
    type Outer = Handle;

    fn finish(self, make_handle: impl FnOnce(Option<Local>) -> Handle) -> Handle {
        make_handle(self)
    }
}

/// A `jint` that is negative after a failure.
#[repr(transparent)]
pub struct Status(pub i32);

impl Default for Status {
    fn default() -> Status {
        Status(FAILED)
    }
}

macro_rules! scalars {
    ($($type:ty, $inner:ty, $into:expr, $from:expr;)*) => {$(
        impl Scalar for $type {
            type Inner = $inner;

            fn into_value(self, thread: &Thread) -> Value {
                let convert: fn(Self, &Thread) -> Value = $into;
                convert(self, thread)
            }

            fn inner(value: Value) -> $inner {
                let convert: fn(Value) -> $inner = $from;
                convert(value)
            }
        }
    )*};
}

// A `jboolean` from C may be any byte, so it comes in as an `i8`; one that goes out is a `bool`.
scalars! {
    (), (), |(), _| Value::Void, drop;
    bool, bool, |value, _| value.into(), |value| value.int() != 0;
    i8, i8, |value, _| value.into(), |value| value.int() as i8;
    u16, u16, |value, _| value.into(), |value| value.int() as u16;
    i16, i16, |value, _| value.into(), |value| value.int() as i16;
    i32, i32, |value, _| value.into(), Value::int;
    i64, i64, |value, _| value.into(), Value::long;
    f32, f32, |value, _| value.into(), Value::float;
    f64, f64, |value, _| value.into(), Value::double;
    Handle, Option<Local>, |handle, thread| handle.local(thread).into(), Value::reference;
}

/// The value of a `jvalue` or of a register, of which only the low bytes that the type needs are defined.
pub fn decode(thread: &Thread, storage: basalt_layout::Storage, bits: u64) -> Value {
    use basalt_layout::Storage;
    match (storage, storage.kind()) {
        (Storage::Boolean, _) => (bits as u8 != 0).into(),
        (Storage::Byte, _) => (bits as i8).into(),
        (Storage::Char, _) => (bits as u16).into(),
        (Storage::Short, _) => (bits as i16).into(),
        (_, Kind::Int) => (bits as i32).into(),
        (_, Kind::Long) => (bits as i64).into(),
        (_, Kind::Float) => f32::from_bits(bits as u32).into(),
        (_, Kind::Double) => f64::from_bits(bits).into(),
        (_, Kind::Reference) => Handle(bits as usize).into_value(thread),
    }
}
