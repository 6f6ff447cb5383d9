//! Classes, the ids of their members, reflection and exceptions. An id is the address of the member's metadata.

use basalt_classfile::mutf8;
use basalt_core::{Class, ClassRef, Definition, Error, FieldRef, Local, MethodRef, Result, Thread, Value, exception};

use crate::env::Env;
use crate::types::{Buffer, Handle, OK, Status, Text};

pub extern "C" fn define(env: &Env, name: Text, loader: Handle, bytes: Buffer<u8>, length: i32) -> Handle {
    env.run(|thread| {
        let (loader, bytes) = (thread.loader(loader.local(thread))?, bytes.read(length.max(0) as usize).to_vec());
        let class = thread.define_class(loader, bytes, Definition { name: name.bytes(), ..Definition::default() })?;
        Ok(Some(thread.mirror_of(class)))
    })
}

/// Looks in the loader of the running native method or of the class that is loading a library, or else in the system's.
pub extern "C" fn find(env: &Env, name: Text) -> Handle {
    const LIBRARIES: &str = "jdk/internal/loader/NativeLibraries";
    env.run(|thread| {
        let loader = match thread.find_frame(|_| true).map(|frame| frame.method.class()) {
            Some(class) if class.name() == LIBRARIES.as_bytes() => {
                let asking = thread.call_static(LIBRARIES, "getFromClass", "()Ljava/lang/Class;", &[])?.reference();
                asking.map_or(class, |mirror| Class::of_mirror(thread.get(mirror))).loader()
            }
            Some(class) => class.loader(),
            None => {
                let system = thread.known().class_loader.method("getSystemClassLoader", "()Ljava/lang/ClassLoader;")?;
                let system = thread.call(system, &[])?.reference();
                thread.loader(system)?
            }
        };
        let class = thread.resolve_name(loader, name.required()?)?;
        thread.initialize(class).map(|()| Some(thread.mirror_of(class)))
    })
}

pub extern "C" fn superclass(env: &Env, class: Handle) -> Handle {
    env.run(|thread| {
        let class = class.class(thread)?;
        Ok(class.parent().filter(|_| !class.is_interface()).map(|parent| thread.mirror_of(parent)))
    })
}

pub extern "C" fn is_assignable(env: &Env, class: Handle, to: Handle) -> bool {
    env.run(|thread| Ok(class.class(thread)?.is_subtype_of(to.class(thread)?)))
}

pub extern "C" fn class_of(env: &Env, object: Handle) -> Handle {
    env.run(|thread| Ok(Some(thread.mirror_of(thread.class_of(object.object(thread)?)))))
}

pub extern "C" fn is_instance(env: &Env, object: Handle, class: Handle) -> bool {
    env.run(|thread| {
        let class = class.class(thread)?;
        Ok(object.local(thread).is_none_or(|object| thread.class_of(object).is_subtype_of(class)))
    })
}

pub extern "C" fn module(env: &Env, class: Handle) -> Handle {
    env.run(|thread| {
        Ok(thread.call_virtual(class.object(thread)?, "getModule", "()Ljava/lang/Module;", &[])?.reference())
    })
}

pub extern "C" fn is_virtual_thread(env: &Env, object: Handle) -> bool {
    env.run(|thread| {
        let class = thread.boot_class("java/lang/BaseVirtualThread")?;
        Ok(object.local(thread).is_some_and(|object| thread.class_of(object).is_subtype_of(class)))
    })
}

pub fn allocate(thread: &mut Thread, class: Handle) -> Result<Local> {
    let class = class.class(thread)?;
    if class.access().is_abstract() || class == thread.known().class {
        return Err(Error::new("java/lang/InstantiationException", class.to_string()));
    }
    thread.new_object(class)
}

pub extern "C" fn allocate_object(env: &Env, class: Handle) -> Handle {
    env.run(|thread| allocate(thread, class).map(Some))
}

fn initialized(thread: &mut Thread, class: Handle) -> Result<ClassRef> {
    let class = class.class(thread)?;
    thread.initialize(class).map(|()| class)
}

pub extern "C" fn method_id<const STATIC: bool>(
    env: &Env,
    class: Handle,
    name: Text,
    descriptor: Text,
) -> Option<MethodRef> {
    env.run(|thread| {
        let (class, name, descriptor) = (initialized(thread, class)?, name.required()?, descriptor.required()?);
        let found = match name {
            b"<init>" => class.declared_method(name, descriptor),
            _ => class.method(&mutf8::to_str(name), &mutf8::to_str(descriptor)).ok(),
        };
        let missing = || Error::new(exception::NO_SUCH_METHOD, mutf8::to_str(name));
        found.filter(|method| method.access().is_static() == STATIC).ok_or_else(missing).map(Some)
    })
}

pub extern "C" fn field_id<const STATIC: bool>(
    env: &Env,
    class: Handle,
    name: Text,
    descriptor: Text,
) -> Option<FieldRef> {
    env.run(|thread| {
        let (class, name, descriptor) = (initialized(thread, class)?, name.required()?, descriptor.required()?);
        let found = class.find_field(name, descriptor).filter(|field| field.access().is_static() == STATIC);
        let field = found.ok_or_else(|| Error::new(exception::NO_SUCH_FIELD, mutf8::to_str(name)))?;
        thread.initialize(field.class()).map(|()| Some(field))
    })
}

/// The class of a `Method`, `Constructor` or `Field`, and the member's position in it.
fn reflected_place(thread: &Thread, member: Local) -> Result<(ClassRef, usize)> {
    let (class, member) = (thread.class_of(member), thread.get(member));
    let mirror = member.get_ref(class.offset_of("clazz")?).ok_or_else(Error::null_pointer)?;
    Ok((Class::of_mirror(mirror), member.get::<i32>(class.offset_of("slot")?) as usize))
}

pub extern "C" fn from_reflected_method(env: &Env, method: Handle) -> Option<MethodRef> {
    env.run(|thread| {
        let (class, index) = reflected_place(thread, method.object(thread)?)?;
        thread.initialize(class).map(|()| class.methods().get(index))
    })
}

pub extern "C" fn from_reflected_field(env: &Env, field: Handle) -> Option<FieldRef> {
    env.run(|thread| {
        let (class, index) = reflected_place(thread, field.object(thread)?)?;
        thread.initialize(class).map(|()| class.fields().get(index))
    })
}

/// `kind` is `Method`, `Constructor` or `Field`.
fn to_reflected(thread: &mut Thread, class: ClassRef, kind: &str, index: usize) -> Result<Option<Local>> {
    let (name, descriptor) = (format!("getDeclared{kind}s"), format!("()[Ljava/lang/reflect/{kind};"));
    let members = thread.call_virtual(thread.mirror_of(class), &name, &descriptor, &[])?.reference();
    let members = members.and_then(|members| thread.get(members).array()).ok_or_else(Error::null_pointer)?;
    let mut members = (0..members.len()).filter_map(|at| members.get_ref(at)).map(|member| thread.local(member));
    Ok(members.find(|&member| reflected_place(thread, member).is_ok_and(|(_, slot)| slot == index)))
}

pub extern "C" fn to_reflected_method(env: &Env, _class: Handle, method: MethodRef, _is_static: u8) -> Handle {
    let kind = if method.is_constructor() { "Constructor" } else { "Method" };
    env.run(|thread| to_reflected(thread, method.class(), kind, method.index()))
}

pub extern "C" fn to_reflected_field(env: &Env, _class: Handle, field: FieldRef, _is_static: u8) -> Handle {
    env.run(|thread| to_reflected(thread, field.class(), "Field", field.index()))
}

pub extern "C" fn throw(env: &Env, throwable: Handle) -> Status {
    env.run(|thread| Err::<(), _>(thread.throw(throwable.object(thread)?)));
    Status(OK)
}

pub extern "C" fn throw_new(env: &Env, class: Handle, message: Text) -> Status {
    let mut status = Status::default();
    env.run(|thread| {
        let message = message.bytes().map(|text| thread.new_string_from_mutf8(text)).transpose()?.map(Value::from);
        let descriptor = if message.is_some() { "(Ljava/lang/String;)V" } else { "()V" };
        let throwable = thread.construct(class.class(thread)?, descriptor, message.as_slice())?;
        status = Status(OK);
        Err::<(), _>(thread.throw(throwable))
    });
    status
}

pub extern "C" fn exception_check(env: &Env) -> bool {
    let pending = env.pending.take();
    let is_pending = pending.is_some();
    env.pending.set(pending);
    is_pending
}

pub extern "C" fn exception_occurred(env: &Env) -> Handle {
    env.run(|thread| {
        let pending = env.pending.take();
        let throwable = pending.as_ref().map(|pending| thread.local(pending.get(thread)));
        env.pending.set(pending);
        Ok(throwable)
    })
}

pub extern "C" fn exception_clear(env: &Env) {
    env.enter(|_| env.pending.set(None));
}

pub extern "C" fn exception_describe(env: &Env) {
    env.run(|thread| {
        let Some(pending) = env.pending.take() else { return Ok(()) };
        let name = thread.get(thread.java_thread()).get_ref(thread.known().thread_name);
        eprint!("Exception in thread \"{}\" ", name.map(|name| thread.read_string(name)).unwrap_or_default());
        thread.call_virtual(thread.local(pending.get(thread)), "printStackTrace", "()V", &[]).map(drop)
    });
    exception_clear(env);
}

pub extern "C" fn fatal_error(_: &Env, message: Text) -> ! {
    eprintln!("FATAL ERROR in native method: {}", mutf8::to_str(message.bytes().unwrap_or_default()));
    std::process::abort()
}
