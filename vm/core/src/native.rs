//! Native methods written in Rust, which are bound when they are first called.
//!
//! A native is a function from `&mut Thread` and typed arguments to a [`Result`]. An instance method takes its
//! receiver first; a static one takes no class. The handles that it is given or makes last until it returns.

use std::borrow::Cow;

use basalt_classfile::{FieldType, mutf8};
use basalt_layout::Storage;
use rustc_hash::FxHashMap;

use crate::{Class, ClassRef, Error, Local, Method, Ref, Result, Thread};

/// The slots of a call, which are read in order.
pub struct Arguments(pub(crate) *const u64);

impl Arguments {
    /// The next argument, which the caller knows to be of this kind.
    #[inline(always)]
    pub fn take_value(&mut self, thread: &Thread, kind: basalt_layout::Kind) -> crate::Value {
        // SAFETY: as in `take`, and the collector keeps a reference in a slot current.
        unsafe {
            let bits = self.0.read();
            self.0 = self.0.add(kind.words());
            crate::Value::from_bits(thread, Some(kind), bits)
        }
    }

    #[inline(always)]
    fn take(&mut self, storage: Storage) -> u64 {
        // SAFETY: binding checked that the native reads exactly the slots that the descriptor gives it.
        unsafe {
            let bits = self.0.read();
            self.0 = self.0.add(storage.kind().words());
            bits
        }
    }
}

/// The type of a parameter. `Local` and `ClassRef` throw `NullPointerException` for null; their `Option`s do not.
pub trait Argument: Sized {
    const STORAGE: Storage;
    fn take(thread: &Thread, arguments: &mut Arguments) -> Result<Self>;
}

/// The type of a result.
pub trait Returned {
    const STORAGE: Option<Storage>;
    fn into_slot(self, thread: &Thread) -> u64;
}

macro_rules! primitives {
    ($($type:ty, $storage:ident, $from:expr, $to:expr;)*) => {$(
        impl Argument for $type {
            const STORAGE: Storage = Storage::$storage;

            #[inline(always)]
            fn take(_: &Thread, arguments: &mut Arguments) -> Result<Self> {
                Ok($from(arguments.take(Storage::$storage)))
            }
        }

        impl Returned for $type {
            const STORAGE: Option<Storage> = Some(Storage::$storage);

            #[inline(always)]
            fn into_slot(self, _: &Thread) -> u64 {
                $to(self) as u64
            }
        }
    )*};
}

primitives! {
    bool, Boolean, |bits| bits as u8 != 0, i32::from;
    i8, Byte, |bits| bits as i8, i32::from;
    u16, Char, |bits| bits as u16, i32::from;
    i16, Short, |bits| bits as i16, i32::from;
    i32, Int, |bits| bits as i32, i32::cast_unsigned;
    i64, Long, u64::cast_signed, i64::cast_unsigned;
    f32, Float, |bits| f32::from_bits(bits as u32), f32::to_bits;
    f64, Double, f64::from_bits, f64::to_bits;
}

#[inline(always)]
fn take_reference<'t>(thread: &'t Thread, arguments: &mut Arguments) -> Option<Ref<'t>> {
    // SAFETY: binding checked that this slot holds a reference, and the collector keeps it current.
    unsafe { thread.reference(arguments.take(Storage::Reference) as u32) }
}

macro_rules! references {
    ($($type:ty, $from:expr, $to:expr;)*) => {$(
        impl Argument for Option<$type> {
            const STORAGE: Storage = Storage::Reference;

            #[inline]
            fn take(thread: &Thread, arguments: &mut Arguments) -> Result<Self> {
                Ok(take_reference(thread, arguments).map(|object| $from(thread, object)))
            }
        }

        impl Argument for $type {
            const STORAGE: Storage = Storage::Reference;

            #[inline]
            fn take(thread: &Thread, arguments: &mut Arguments) -> Result<Self> {
                <Option<$type> as Argument>::take(thread, arguments)?.ok_or_else(Error::null_pointer)
            }
        }

        impl Returned for $type {
            const STORAGE: Option<Storage> = Some(Storage::Reference);

            #[inline]
            fn into_slot(self, thread: &Thread) -> u64 {
                $to(thread, self).into()
            }
        }

        impl Returned for Option<$type> {
            const STORAGE: Option<Storage> = Some(Storage::Reference);

            #[inline]
            fn into_slot(self, thread: &Thread) -> u64 {
                self.map_or(0, |value| value.into_slot(thread))
            }
        }
    )*};
}

references! {
    Local, |thread: &Thread, object| thread.local(object), |thread: &Thread, handle| thread.get(handle).address();
    ClassRef, |_, mirror| Class::of_mirror(mirror), |thread, class: ClassRef| class.mirror(thread).address();
}

impl Returned for () {
    const STORAGE: Option<Storage> = None;

    fn into_slot(self, _: &Thread) -> u64 {
        0
    }
}

/// A function that can be a native. `Signature` only tells the implementations apart.
pub trait IntoNative<Signature>: Send + Sync + 'static {
    const PARAMETERS: &'static [Storage];
    const RESULT: Option<Storage>;
    fn run(&self, thread: &mut Thread, arguments: Arguments) -> Result<u64>;
}

macro_rules! functions {
    ($($parameter:ident $value:ident)*) => {
        impl<Function, Output, $($parameter),*> IntoNative<fn($($parameter),*) -> Output> for Function
        where
            Function: Fn(&mut Thread, $($parameter),*) -> Result<Output> + Send + Sync + 'static,
            Output: Returned,
            $($parameter: Argument,)*
        {
            const PARAMETERS: &'static [Storage] = &[$($parameter::STORAGE),*];
            const RESULT: Option<Storage> = Output::STORAGE;

            #[inline]
            fn run(&self, thread: &mut Thread, mut _arguments: Arguments) -> Result<u64> {
                $(let $value = $parameter::take(thread, &mut _arguments)?;)*
                Ok(self(thread, $($value),*)?.into_slot(thread))
            }
        }
        functions!(@fewer $($parameter $value)*);
    };
    (@fewer) => {};
    (@fewer $first:ident $first_value:ident $($rest:tt)*) => { functions!($($rest)*); };
}

functions!(A a B b C c D d E e F f G g H h I i J j K k L l);

type Body = dyn Fn(&mut Thread, Arguments) -> Result<u64> + Send + Sync;

pub(crate) struct Native {
    /// The name, and perhaps the descriptor.
    selector: Cow<'static, str>,
    parameters: &'static [Storage],
    result: Option<Storage>,
    pub body: Box<Body>,
}

impl Native {
    fn implements(&self, method: &Method) -> bool {
        let Some(descriptor) = self.selector.as_bytes().strip_prefix(method.name()) else { return false };
        let receiver = (!method.access().is_static()).then_some(Storage::Reference);
        (descriptor.is_empty() || descriptor == method.descriptor()) && {
            let signature = method.signature();
            let parameters = receiver.into_iter().chain(signature.parameters().map(FieldType::storage));
            parameters.eq(self.parameters.iter().copied()) && signature.result().map(FieldType::storage) == self.result
        }
    }
}

/// The natives of a VM, by the internal name of their class.
#[derive(Default)]
pub struct Natives {
    classes: FxHashMap<Cow<'static, str>, ClassNatives>,
    fallback: Option<Native>,
}

#[derive(Default)]
pub struct ClassNatives(Vec<Native>);

impl Natives {
    pub fn class(&mut self, name: impl Into<Cow<'static, str>>) -> &mut ClassNatives {
        self.classes.entry(name.into()).or_default()
    }

    /// Handles every native method that has no function of its own. The method is that of the innermost frame.
    ///
    /// # Safety
    /// `body` takes exactly the arguments that the method's descriptor gives it, and returns a value of its type.
    pub unsafe fn set_fallback(&mut self, body: fn(&mut Thread, Arguments) -> Result<u64>) {
        self.fallback = Some(Native { selector: "".into(), parameters: &[], result: None, body: Box::new(body) });
    }

    pub(crate) fn find(&self, method: &Method) -> Option<&Native> {
        let natives = self.classes.get(&*mutf8::to_str(method.class().name()));
        let own = natives.and_then(|natives| natives.0.iter().find(|native| native.implements(method)));
        own.or(self.fallback.as_ref().filter(|_| !method.is_signature_polymorphic()))
    }
}

impl ClassNatives {
    /// Implements the method with this name whose parameters and result fit the function's types. If two could fit,
    /// follow the name with the descriptor, as in `read([B)I`.
    pub fn method<Signature, Function: IntoNative<Signature>>(
        &mut self,
        name: impl Into<Cow<'static, str>>,
        function: Function,
    ) -> &mut ClassNatives {
        let body = Box::new(move |thread: &mut Thread, arguments| function.run(thread, arguments));
        self.add(Native { selector: name.into(), parameters: Function::PARAMETERS, result: Function::RESULT, body })
    }

    /// Implements a static method without parameters or result, such as `registerNatives`, that has nothing to do here.
    pub fn no_op(&mut self, name: &'static str) -> &mut ClassNatives {
        self.method(name, |_: &mut Thread| Ok(()))
    }

    fn add(&mut self, native: Native) -> &mut ClassNatives {
        self.0.push(native);
        self
    }
}
