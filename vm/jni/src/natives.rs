//! Native methods written in C: registering them, finding them in the program, and calling them.

use std::ptr::with_exposed_provenance;

use basalt_classfile::mutf8;
use basalt_core::{Arguments, Error, Global, Local, MethodRef, Natives, Result, Thread, Value, exception};
use basalt_layout::{Kind, MethodId};
use basalt_natives_lang::BUILT_IN_LIBRARIES;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::abi::Outgoing;
use crate::env::Env;
use crate::invocation::{INTERFACE, JavaVm};
use crate::symbols;
use crate::types::{Buffer, Handle, OK, Status, Text, VERSION, decode};

/// The first version in which a library can be linked statically.
const VERSION_1_8: i32 = 0x0001_0008;

/// Each method's C function, and its class, which stays loaded so that the id is not reused.
#[derive(Default)]
struct Bindings(Mutex<FxHashMap<MethodId, (usize, Global)>>);

impl Bindings {
    fn of(thread: &Thread) -> &'static Bindings {
        thread.vm().extension()
    }

    fn bind(thread: &Thread, method: MethodRef, function: usize) {
        let class = Global::new(thread, method.class().mirror(thread));
        Bindings::of(thread).0.lock().insert(method.id(), (function, class));
    }
}

/// A `JNINativeMethod`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Registration {
    name: Text,
    descriptor: Text,
    function: usize,
}

pub extern "C" fn register(env: &Env, class: Handle, methods: Buffer<Registration>, count: i32) -> Status {
    env.run(|thread| {
        let class = class.class(thread)?;
        for entry in methods.read(count.max(0) as usize) {
            let (name, descriptor) = (entry.name.required()?, entry.descriptor.required()?);
            let found = class.ancestors().find_map(|ancestor| ancestor.declared_method(name, descriptor));
            let missing =
                || format!("{class} has no native method {}{}", mutf8::to_str(name), mutf8::to_str(descriptor));
            let method = found.filter(|method| method.access().is_native());
            Bindings::bind(
                thread,
                method.ok_or_else(|| Error::new(exception::NO_SUCH_METHOD, missing()))?,
                entry.function,
            );
        }
        Ok(Status(OK))
    })
}

pub extern "C" fn unregister(env: &Env, class: Handle) -> Status {
    env.run(|thread| {
        for method in class.class(thread)?.methods() {
            Bindings::of(thread).0.lock().remove(&method.id());
        }
        Ok(Status(OK))
    })
}

pub fn install(natives: &mut Natives) {
    // SAFETY: `call` follows the method's descriptor, and C promises a result of the declared type.
    unsafe { natives.set_fallback(call) };
    // These come before the VM's own, which know only the JDK's libraries.
    natives
        .class("jdk/internal/loader/NativeLibraries")
        .method("findBuiltinLib", find_library)
        .method("load", load_library);
}

fn function_of(thread: &Thread, method: MethodRef) -> Result<usize> {
    let bound = Bindings::of(thread).0.lock().get(&method.id()).map(|&(function, _)| function);
    let linked = || symbols::find_native(method).inspect(|&function| Bindings::bind(thread, method, function));
    bound
        .filter(|&function| function != 0)
        .or_else(linked)
        .ok_or_else(|| Error::new(exception::UNSATISFIED_LINK, format!("'{method}'")))
}

fn call(thread: &mut Thread, mut arguments: Arguments) -> Result<u64> {
    let method = thread.find_frame(|_| true).expect("a native method is running").method;
    let function = with_exposed_provenance(function_of(thread, method)?);
    Env::with(|env| {
        let mut outgoing = Outgoing::new();
        outgoing.push(Kind::Reference, std::ptr::from_ref(env).expose_provenance() as u64);
        if method.access().is_static() {
            outgoing.push(Kind::Reference, Handle::from_local(thread.mirror_of(method.class())).bits());
        }
        for &kind in method.cached_argument_kinds() {
            let bits = match arguments.take_value(thread, kind) {
                Value::Reference(object) => object.map(Handle::from_local).unwrap_or_default().bits(),
                primitive => primitive.to_bits(thread),
            };
            let too_many =
                || Error::new(exception::UNSATISFIED_LINK, format!("'{method}' has too many parameters for JNI here"));
            outgoing.push(kind, bits).ok_or_else(too_many)?;
        }
        // SAFETY: C bound a function with the method's parameters and result.
        let bits = env.call_out(thread, || unsafe { outgoing.call(function, method.result_kind()) })?;
        Ok(method.signature().result().map_or(0, |result| decode(thread, result.storage(), bits).to_bits(thread)))
    })
}

/// A library `L` is part of the program if that has a `JNI_OnLoad_L`.
fn on_load(library: &str) -> Option<usize> {
    symbols::find(&format!("JNI_OnLoad_{library}"))
}

fn find_library(thread: &mut Thread, file_name: Local) -> Result<Option<Local>> {
    let file_name = thread.read_string(thread.get(file_name));
    let name = file_name.strip_prefix("lib").and_then(|name| name.strip_suffix(".so"));
    name.filter(|name| BUILT_IN_LIBRARIES.contains(name) || on_load(name).is_some())
        .map(|name| thread.new_string(name))
        .transpose()
}

fn load_library(thread: &mut Thread, library: Local, name: Local, is_built_in: bool, _throw: bool) -> Result<bool> {
    let name = thread.read_string(thread.get(name));
    if !is_built_in {
        return Err(Error::new(
            exception::UNSATISFIED_LINK,
            format!("{name}: a native library must be linked into the program"),
        ));
    }
    if let Some(function) = on_load(&name) {
        // SAFETY: JNI prescribes this type for a function of this name.
        let function: extern "C" fn(&JavaVm, usize) -> i32 =
            unsafe { std::mem::transmute(with_exposed_provenance::<()>(function)) };
        let version = Env::with(|env| env.call_out(thread, || function(&INTERFACE, 0)))?;
        if !(VERSION_1_8..=VERSION).contains(&version) {
            return Err(Error::new(
                exception::UNSATISFIED_LINK,
                format!("unsupported JNI version {version:#x} required by {name}"),
            ));
        }
    }
    // Any handle but zero marks it as loaded.
    thread.get(library).set(thread.class_of(library).offset_of("handle")?, 1i64);
    Ok(true)
}
