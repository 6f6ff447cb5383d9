//! Reflective calls that cannot go through method handles: during boot, and of methods that no handle can describe.

use basalt_core::{Error, Local, MethodRef, Natives, Result, Thread, Value, exception};

use super::{convert, method_of};
use crate::fields::elements;

pub(super) fn register(natives: &mut Natives) {
    natives.class("jdk/internal/reflect/DirectMethodHandleAccessor$NativeAccessor").method("invoke0", invoke);
    natives
        .class("jdk/internal/reflect/DirectConstructorHandleAccessor$NativeAccessor")
        .method("newInstance0", construct);
}

fn invoke(
    thread: &mut Thread,
    method: Local,
    receiver: Option<Local>,
    arguments: Option<Local>,
) -> Result<Option<Local>> {
    let declared = method_of(thread, method)?;
    thread.initialize(declared.class())?;
    let result = if declared.access().is_static() {
        call(thread, declared, None, arguments)?
    } else {
        let class = thread.class_of(receiver.ok_or_else(Error::null_pointer)?);
        if !class.is_subtype_of(declared.class()) {
            let message = format!("object of type {class} is not an instance of {}", declared.class());
            return Err(Error::new(exception::ILLEGAL_ARGUMENT, message));
        }
        let selected = class.select(declared).map_err(|error| wrap(thread, error))?;
        call(thread, selected, receiver, arguments)?
    };
    declared.signature().result().map_or(Ok(None), |type_| thread.boxed(type_.storage(), result))
}

fn construct(thread: &mut Thread, constructor: Local, arguments: Option<Local>) -> Result<Local> {
    let constructor = method_of(thread, constructor)?;
    let object = thread.new_object(constructor.class())?;
    call(thread, constructor, Some(object), arguments)?;
    Ok(object)
}

fn call(thread: &mut Thread, method: MethodRef, receiver: Option<Local>, arguments: Option<Local>) -> Result<Value> {
    let objects = arguments.map_or(Ok(Vec::new()), |arguments| elements(thread, arguments))?;
    let types = method.signature().parameters();
    if objects.len() != types.clone().count() {
        let message = format!("wrong number of arguments: {} expected: {}", objects.len(), types.count());
        return Err(Error::new(exception::ILLEGAL_ARGUMENT, message));
    }
    let mut values: Vec<_> = receiver.map(Value::from).into_iter().collect();
    for (object, type_) in objects.into_iter().zip(types) {
        let class = thread.resolve_type(method.class(), Some(type_))?;
        values.push(convert(thread, object, class)?);
    }
    thread.call(method, &values).map_err(|error| wrap(thread, error))
}

/// Puts what the target threw in an `InvocationTargetException`.
fn wrap(thread: &mut Thread, error: Error) -> Error {
    let thrown = thread.catch(error);
    let class = thread.boot_class("java/lang/reflect/InvocationTargetException");
    match class.and_then(|class| thread.construct(class, "(Ljava/lang/Throwable;)V", &[thrown.into()])) {
        Ok(wrapper) => thread.throw(wrapper),
        Err(error) => error,
    }
}
