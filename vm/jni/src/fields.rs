//! Reading and writing fields. The same functions serve static ones, which are in the mirror of their own class.

use basalt_core::{FieldRef, Result, Thread, Value};
use basalt_layout::Storage;

use crate::env::Env;
use crate::types::{Handle, Scalar};

fn holder(thread: &Thread, object: Handle, field: FieldRef) -> Result<u32> {
    let holder =
        if field.access().is_static() { field.class().mirror(thread) } else { thread.get(object.object(thread)?) };
    Ok(holder.address())
}

pub extern "C" fn get<T: Scalar>(env: &Env, object: Handle, field: FieldRef) -> T {
    env.run(|thread| {
        let holder = holder(thread, object, field)?;
        // SAFETY: C passes an object that has the field, and nothing collects before the value has a handle.
        Ok(T::inner(unsafe { Value::from_bits(thread, Some(field.storage().kind()), field.load(holder)) }))
    })
}

pub extern "C" fn set<T: Scalar>(env: &Env, object: Handle, field: FieldRef, value: T) {
    env.run(|thread| {
        let bits = value.into_value(thread).to_bits(thread);
        let bits = if field.storage() == Storage::Boolean { (bits != 0).into() } else { bits };
        // SAFETY: C passes an object that has the field, and a value of the field's type.
        holder(thread, object, field).map(|holder| unsafe { field.store(thread, holder, bits) })
    });
}
