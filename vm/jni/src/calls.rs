//! Calling methods and constructors. Each comes in three forms: with `...`, a `va_list`, or an array of `jvalue`.

use basalt_core::{Local, MethodRef, Result, Thread, Value};
use basalt_layout::{Kind, Storage};
use smallvec::SmallVec;

use crate::abi::{VaList, variadic};
use crate::env::Env;
use crate::types::{Buffer, Handle, Scalar, decode};

/// Where the arguments of a call come from.
pub trait Source {
    fn next(&mut self, position: usize, storage: Storage) -> u64;
}

impl Source for &mut VaList {
    fn next(&mut self, _: usize, storage: Storage) -> u64 {
        // SAFETY: C passes the arguments that the method declares, and has promoted a `float` to a `double`.
        unsafe {
            match storage.kind() {
                Kind::Float => (f64::from_bits(VaList::next(self, Kind::Double)) as f32).to_bits().into(),
                kind => VaList::next(self, kind),
            }
        }
    }
}

impl Source for Buffer<u64> {
    fn next(&mut self, position: usize, _: Storage) -> u64 {
        self.read(position + 1)[position]
    }
}

fn call(thread: &mut Thread, method: MethodRef, receiver: Option<Local>, source: &mut dyn Source) -> Result<Value> {
    let mut arguments: SmallVec<[Value; 8]> = receiver.into_iter().map(Value::from).collect();
    for (position, storage) in method.signature().parameters().map(|parameter| parameter.storage()).enumerate() {
        arguments.push(decode(thread, storage, source.next(position, storage)));
    }
    thread.call(method, &arguments)
}

fn call_virtual(thread: &mut Thread, object: Handle, method: MethodRef, source: &mut dyn Source) -> Result<Value> {
    let receiver = object.object(thread)?;
    let selected = if method.is_constructor() { method } else { thread.class_of(receiver).select(method)? };
    call(thread, selected, Some(receiver), source)
}

pub extern "C" fn virtually<T: Scalar, S: Source>(env: &Env, object: Handle, method: MethodRef, mut source: S) -> T {
    env.run(|thread| call_virtual(thread, object, method, &mut source).map(T::inner))
}

pub extern "C" fn exactly<T: Scalar, S: Source>(
    env: &Env,
    object: Handle,
    _: Handle,
    method: MethodRef,
    mut source: S,
) -> T {
    env.run(|thread| call(thread, method, Some(object.object(thread)?), &mut source).map(T::inner))
}

pub extern "C" fn statically<T: Scalar, S: Source>(env: &Env, _class: Handle, method: MethodRef, mut source: S) -> T {
    env.run(|thread| call(thread, method, None, &mut source).map(T::inner))
}

pub extern "C" fn new_object<S: Source>(env: &Env, class: Handle, constructor: MethodRef, mut source: S) -> Handle {
    env.run(|thread| {
        let object = crate::classes::allocate(thread, class)?;
        call(thread, constructor, Some(object), &mut source).map(|_| Some(object))
    })
}

variadic!(virtually_variadic<T>(env: &Env, object: Handle, method: MethodRef) -> T = virtually::<T, &mut VaList>);
variadic!(
    exactly_variadic<T>(env: &Env, object: Handle, class: Handle, method: MethodRef) -> T = exactly::<T, &mut VaList>
);
variadic!(statically_variadic<T>(env: &Env, class: Handle, method: MethodRef) -> T = statically::<T, &mut VaList>);
variadic!(new_object_variadic(env: &Env, class: Handle, constructor: MethodRef) -> Handle = new_object::<&mut VaList>);
