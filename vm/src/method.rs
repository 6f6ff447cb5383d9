//! Typed handles to methods and constructors. Types are compared at lookup; a call checks only its objects' classes.

use std::marker::PhantomData;

use basalt_classfile::FieldType;
use basalt_core::{ClassRef, MethodRef, Thread, Value, exception};
use basalt_layout::{Kind, Storage};

use crate::error::{Failure, Outcome};
use crate::value::MAX_ARGUMENTS;
use crate::{ClassName, Env, JavaValue, Object, Parameters, Result, vm};

/// A static method that takes the tuple `P` and gives `R`.
pub struct StaticMethod<P, R>(Target, PhantomData<fn(P) -> R>);

/// An instance method that takes the tuple `P` and gives `R`. A call dispatches on its receiver.
pub struct Method<P, R>(Target, PhantomData<fn(P) -> R>);

/// A constructor that takes the tuple `P`.
pub struct Constructor<P>(Target, PhantomData<fn(P)>);

/// The references are valid only once `holder` has been found to belong to the thread's VM.
struct Target {
    /// Keeps the classes loaded.
    holder: Object,
    method: MethodRef,
    /// The position and class of each argument that is a reference, the receiver included.
    references: Vec<(usize, ClassRef)>,
}

impl Env<'_> {
    /// Finds the static method of this name that fits the types, whatever its access. If several do, follow the name
    /// with a descriptor, as in `valueOf(Ljava/lang/Object;)Ljava/lang/String;`.
    pub fn static_method<P: Parameters, R: JavaValue>(
        &mut self,
        class: impl ClassName,
        name: &str,
    ) -> Result<StaticMethod<P, R>> {
        self.look_up::<P, R>(class, name, true).map(|target| StaticMethod(target, PhantomData))
    }

    /// Finds an instance method, as [`static_method`](Self::static_method) does a static one.
    pub fn method<P: Parameters, R: JavaValue>(&mut self, class: impl ClassName, name: &str) -> Result<Method<P, R>> {
        if name.starts_with('<') {
            return Err(crate::Error::Mismatch(format!("{name} is not the name of a method")));
        }
        self.look_up::<P, R>(class, name, false).map(|target| Method(target, PhantomData))
    }

    /// Finds the constructor that fits the types.
    pub fn constructor<P: Parameters>(&mut self, class: impl ClassName) -> Result<Constructor<P>> {
        self.look_up::<P, ()>(class, "<init>", false).map(|target| Constructor(target, PhantomData))
    }

    fn look_up<P: Parameters, R: JavaValue>(
        &mut self,
        class: impl ClassName,
        name: &str,
        is_static: bool,
    ) -> Result<Target> {
        let fits = |method: MethodRef| {
            let signature = method.signature();
            method.access().is_static() == is_static && P::fit(signature.parameters()) && R::fits(signature.result())
        };
        self.enter(|thread| class.find(thread).and_then(|class| Target::new(thread, class, name, &fits)))
    }
}

impl Target {
    fn new(thread: &mut Thread, class: ClassRef, selector: &str, fits: &dyn Fn(MethodRef) -> bool) -> Outcome<Target> {
        thread.link(class)?;
        let method = find(class, selector, fits)?;
        let mut references = Vec::from_iter((!method.access().is_static()).then_some((0, class)));
        for (position, name) in (references.len()..).zip(method.signature().parameters().map(FieldType::class_name)) {
            if let Some(name) = name {
                references.push((position, thread.resolve_name(method.class().loader(), name)?));
            }
        }
        Ok(Target { holder: Object::of_class(thread, class), method, references })
    }

    #[inline]
    fn check(&self, thread: &Thread, arguments: &[Value]) -> Outcome<()> {
        self.holder.check_owner(thread)?;
        self.references.iter().try_for_each(|&(position, class)| check_class(thread, arguments[position], class))
    }
}

/// Calls a method whose lookup compared the types, so that its descriptor need not be read again.
#[inline(always)]
fn invoke<R: JavaValue>(thread: &mut Thread, method: MethodRef, arguments: &[Value]) -> Outcome<R> {
    let (mut slots, mut count) = ([std::mem::MaybeUninit::uninit(); 2 * MAX_ARGUMENTS], 0);
    for argument in arguments {
        for _ in 0..argument.kind().map_or(0, Kind::words) {
            slots[count].write(argument.to_bits(thread));
            count += 1;
        }
    }
    // SAFETY: `count` slots were just written. They match the descriptor, as `R` does, and nothing has collected since
    // they or the result were read.
    let result = unsafe {
        let bits = thread.call_with_slots(method, slots[..count].assume_init_ref())?;
        Value::from_bits(thread, R::STORAGE.map(Storage::kind), bits)
    };
    R::from_java(thread, result)
}

pub(crate) fn check_class(thread: &Thread, value: Value, expected: ClassRef) -> Outcome<()> {
    match value.reference().map(|object| thread.class_of(object)) {
        Some(actual) if !actual.is_subtype_of(expected) => {
            Err(Failure::mismatch(format!("expected a {expected}, but got a {actual}")))
        }
        _ => Ok(()),
    }
}

fn find(class: ClassRef, selector: &str, fits: &dyn Fn(MethodRef) -> bool) -> Outcome<MethodRef> {
    let (name, descriptor) = selector.split_at(selector.find('(').unwrap_or(selector.len()));
    let supertypes = class.ancestors().chain(class.all_interfaces().iter().copied());
    let is_candidate = |&method: &MethodRef| {
        method.name() == name.as_bytes()
            && (method.class() == class || !method.name().starts_with(b"<"))
            && if descriptor.is_empty() {
                !method.access().is_bridge()
            } else {
                method.descriptor() == descriptor.as_bytes()
            }
            && fits(method)
    };
    let mut candidates = supertypes.flat_map(|supertype| supertype.methods()).filter(is_candidate);
    let missing = || basalt_core::Error::new(exception::NO_SUCH_METHOD, format!("{class}.{selector} with those types"));
    let first = candidates.next().ok_or_else(missing)?;
    match candidates.find(|other| !other.signature().parameters().eq(first.signature().parameters())) {
        Some(other) => Err(Failure::mismatch(format!("both {first} and {other} fit: add the descriptor to the name"))),
        None => Ok(first),
    }
}

impl<P: Parameters, R: JavaValue> StaticMethod<P, R> {
    /// Runs the method, after initializing its class if this is the first use.
    #[inline]
    pub fn call(&self, env: &mut Env, arguments: P) -> Result<R> {
        env.enter(|thread| {
            let arguments = arguments.into_java_values(thread)?;
            self.0.check(thread, &arguments)?;
            thread.initialize(self.0.method.class())?;
            invoke(thread, self.0.method, &arguments)
        })
    }

    /// Compiles the method now, with what the interpreter has learnt from the calls so far. Code with deadlines calls
    /// it after some typical calls. Where nothing is compiled it only initializes the class.
    pub fn compile(&self, env: &mut Env) -> Result<()> {
        env.enter(|thread| self.0.compile(thread))
    }
}

impl<P: Parameters, R: JavaValue> Method<P, R> {
    /// Runs the method, or the one that overrides it in the receiver's class.
    pub fn call(&self, env: &mut Env, receiver: &Object, arguments: P) -> Result<R> {
        env.enter(|thread| {
            let (receiver, mut arguments) = (receiver.local(thread)?, arguments.into_java_values(thread)?);
            arguments.insert(0, receiver.into());
            self.0.check(thread, &arguments)?;
            invoke(thread, thread.class_of(receiver).select(self.0.method)?, &arguments)
        })
    }

    /// Compiles the method now: see [`StaticMethod::compile`].
    pub fn compile(&self, env: &mut Env) -> Result<()> {
        env.enter(|thread| self.0.compile(thread))
    }
}

impl Target {
    fn compile(&self, thread: &mut Thread) -> Outcome<()> {
        self.holder.check_owner(thread)?;
        thread.initialize(self.method.class())?;
        if let Some(driver) = vm::driver(thread.vm()).filter(|_| self.method.code().is_some()) {
            driver.compile_now(thread, self.method);
        }
        Ok(())
    }
}

impl<P: Parameters> Constructor<P> {
    /// Makes an object.
    pub fn call(&self, env: &mut Env, arguments: P) -> Result<Object> {
        env.enter(|thread| {
            self.0.holder.check_owner(thread)?;
            let (object, mut arguments) =
                (thread.new_object(self.0.method.class())?, arguments.into_java_values(thread)?);
            arguments.insert(0, object.into());
            self.0.check(thread, &arguments)?;
            invoke::<()>(thread, self.0.method, &arguments)?;
            Ok(Object::new(thread, object))
        })
    }
}
