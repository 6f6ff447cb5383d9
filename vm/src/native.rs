//! Host closures as the bodies of Java's `native` methods.

use std::any::Any;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};

use basalt_core::{Arguments, IntoNative, Thread, Value, exception};
use basalt_layout::Storage;

use crate::error::{Failure, Outcome};
use crate::method::check_class;
use crate::value::{Convert, storage_of};
use crate::{Builder, Env, Error, Result};

/// A closure that can be a `native` method: it takes `&mut Env` and up to eight [`JavaValue`](crate::JavaValue)s,
/// and gives a `JavaValue` or a [`Result`] of one. An instance method gets its receiver first, as an
/// [`Object`](crate::Object).
pub trait HostFunction<Signature>: Call<Signature> {}

impl<Signature, Function: Call<Signature>> HostFunction<Signature> for Function {}

pub trait Call<Signature>: Send + Sync + 'static {
    const PARAMETERS: &'static [Storage];
    const RESULT: Option<Storage>;

    fn call(&self, thread: &mut Thread, arguments: Arguments) -> Outcome<Value>;
}

/// What a closure may return.
pub trait Reply {
    type Value: Convert;

    fn into_result(self) -> Result<Self::Value>;
}

impl<T: Convert> Reply for T {
    type Value = T;

    fn into_result(self) -> Result<T> {
        Ok(self)
    }
}

impl<T: Convert> Reply for Result<T> {
    type Value = T;

    fn into_result(self) -> Result<T> {
        self
    }
}

macro_rules! functions {
    ($($parameter:ident $value:ident)*) => {
        impl<Function, Output: Reply, $($parameter: Convert),*> Call<fn($($parameter),*) -> Output> for Function
        where
            Function: Fn(&mut Env, $($parameter),*) -> Output + Send + Sync + 'static,
        {
            const PARAMETERS: &'static [Storage] = &[$(storage_of::<$parameter>()),*];
            const RESULT: Option<Storage> = Output::Value::STORAGE;

            #[inline]
            fn call(&self, thread: &mut Thread, mut _arguments: Arguments) -> Outcome<Value> {
                $(let $value = _arguments.take_value(thread, storage_of::<$parameter>().kind());)*
                $(let $value = $parameter::from_java(thread, $value)?;)*
                Env::lend(thread, |env| self(env, $($value),*)).into_result()?.into_java(thread)
            }
        }
        functions!(@fewer $($parameter $value)*);
    };
    (@fewer) => {};
    (@fewer $first:ident $first_value:ident $($rest:tt)*) => { functions!($($rest)*); };
}

functions!(A a B b C c D d E e F f G g H h);

struct Adapter<Function, Signature>(Function, PhantomData<fn(Signature)>);

impl<Signature: 'static, Function: Call<Signature>> IntoNative<()> for Adapter<Function, Signature> {
    const PARAMETERS: &'static [Storage] = Function::PARAMETERS;
    const RESULT: Option<Storage> = Function::RESULT;

    #[inline]
    fn run(&self, thread: &mut Thread, arguments: Arguments) -> basalt_core::Result<u64> {
        // The closure's own state is the host's to worry about; the VM's is whole wherever the closure can panic.
        let outcome = catch_unwind(AssertUnwindSafe(|| self.0.call(thread, arguments))).unwrap_or_else(panicked);
        let checked =
            |value| if Self::RESULT == Some(Storage::Reference) { check_result(thread, value) } else { Ok(value) };
        outcome.and_then(checked).map(|value| value.to_bits(thread)).map_err(|failure| throw(thread, failure))
    }
}

#[cold]
fn panicked(payload: Box<dyn Any + Send>) -> Outcome<Value> {
    let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
    Err(basalt_core::Error::new(exception::ERROR, format!("the host panicked: {}", message.unwrap_or("no message")))
        .into())
}

/// Verified code trusts a method's result to be of its declared type.
fn check_result(thread: &mut Thread, value: Value) -> Outcome<Value> {
    let native = thread.find_frame(|_| true).expect("a native method is running").method;
    let declared = thread.resolve_type(native.class(), native.signature().result())?;
    check_class(thread, value, declared).map(|()| value)
}

#[cold]
fn throw(thread: &Thread, failure: Failure) -> basalt_core::Error {
    match failure {
        Failure::Java(error) => error,
        Failure::Host(Error::Exception(thrown) | Error::Exhausted(thrown)) => {
            thrown.object().local(thread).map_or_else(|foreign| throw(thread, foreign), |object| thread.throw(object))
        }
        Failure::Host(Error::Mismatch(why)) => basalt_core::Error::new(exception::ILLEGAL_ARGUMENT, why),
        Failure::Host(Error::System(why)) => basalt_core::Error::new(exception::IO, why.to_string()),
        Failure::Host(other) => basalt_core::Error::new(exception::ERROR, other.to_string()),
    }
}

impl Builder {
    /// Makes `function` the body of the `native` method of this class and name whose parameters and result it fits.
    ///
    /// The function may call back into Java. If it returns [`Error::Exception`], Java sees that exception thrown; if
    /// it panics, Java sees a `java.lang.Error`.
    pub fn native<Signature: 'static>(
        mut self,
        class: &str,
        name: &str,
        function: impl HostFunction<Signature>,
    ) -> Builder {
        self.natives().class(class.replace('.', "/")).method(name.to_owned(), Adapter(function, PhantomData));
        self
    }
}

impl Env<'_> {
    /// A new exception, for a host function to return. `class` needs a constructor that takes the message.
    pub fn exception(&mut self, class: &str, message: &str) -> Error {
        let created = self.constructor(class).and_then(|constructor| constructor.call(self, (message.to_owned(),)));
        let thrown = created.and_then(|object| {
            self.enter(|thread| -> Outcome<std::convert::Infallible> {
                let object = object.local(thread)?;
                check_class(thread, object.into(), thread.known().throwable)?;
                Err(thread.throw(object).into())
            })
        });
        let Err(error) = thrown;
        error
    }
}
