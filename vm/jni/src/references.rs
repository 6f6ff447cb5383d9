//! Local, global and weak references, monitors and direct buffers.

use basalt_core::{Error, Local, Result, Thread, exception};

use crate::env::Env;
use crate::types::{FAILED, Handle, OK, Status};

pub extern "C" fn new_local(env: &Env, object: Handle) -> Handle {
    env.run(|thread| Ok(object.local(thread)))
}

pub extern "C" fn new_global(env: &Env, object: Handle) -> Handle {
    env.enter(|thread| object.get(thread).map(|object| Handle::new_global(thread, object)).unwrap_or_default())
}

pub extern "C" fn new_weak(env: &Env, object: Handle) -> Handle {
    env.enter(|thread| object.get(thread).map(|object| Handle::new_weak(thread, object)).unwrap_or_default())
}

pub extern "C" fn delete(env: &Env, object: Handle) {
    env.enter(|thread| object.as_local().map_or_else(|| object.delete(), |local| env.delete_local(thread, local)));
}

pub extern "C" fn kind(_: &Env, object: Handle) -> i32 {
    object.tag() as i32
}

pub extern "C" fn is_same(env: &Env, one: Handle, other: Handle) -> bool {
    env.enter(|thread| one.get(thread) == other.get(thread))
}

/// Room for local references is made as they are.
pub extern "C" fn ensure_capacity(_: &Env, capacity: i32) -> Status {
    Status(if capacity < 0 { FAILED } else { OK })
}

pub extern "C" fn push_frame(env: &Env, capacity: i32) -> Status {
    if capacity >= 0 {
        env.enter(|thread| env.push_frame(thread));
    }
    ensure_capacity(env, capacity)
}

pub extern "C" fn pop_frame(env: &Env, result: Handle) -> Handle {
    env.enter(|thread| env.pop_frame(thread, result))
}

pub extern "C" fn monitor_enter(env: &Env, object: Handle) -> Status {
    env.run(|thread| {
        thread.enter_monitor(object.object(thread)?);
        Ok(Status(OK))
    })
}

pub extern "C" fn monitor_exit(env: &Env, object: Handle) -> Status {
    env.run(|thread| Ok(thread.unlock(thread.get(object.object(thread)?)).map(|()| Status(OK))?))
}

pub extern "C" fn new_direct_buffer(env: &Env, address: usize, capacity: i64) -> Handle {
    env.run(|thread| {
        if i32::try_from(capacity).is_err() {
            return Err(Error::new(
                exception::ILLEGAL_ARGUMENT,
                format!("capacity {capacity} is too large for a buffer"),
            ));
        }
        let class = thread.boot_class("java/nio/DirectByteBuffer")?;
        thread.construct(class, "(JJ)V", &[(address as i64).into(), capacity.into()]).map(Some)
    })
}

fn direct(thread: &mut Thread, buffer: Handle) -> Result<Option<Local>> {
    let class = thread.boot_class("sun/nio/ch/DirectBuffer")?;
    Ok(buffer.local(thread).filter(|&buffer| thread.class_of(buffer).is_subtype_of(class)))
}

pub extern "C" fn buffer_address(env: &Env, buffer: Handle) -> usize {
    env.run(|thread| {
        let Some(buffer) = direct(thread, buffer)? else { return Ok(0) };
        Ok(thread.get(buffer).get::<i64>(thread.class_of(buffer).offset_of("address")?) as usize)
    })
}

pub extern "C" fn buffer_capacity(env: &Env, buffer: Handle) -> i64 {
    env.run(|thread| {
        let Some(buffer) = direct(thread, buffer)? else { return Ok(-1) };
        Ok(i64::from(thread.get(buffer).get::<i32>(thread.class_of(buffer).offset_of("capacity")?)))
    })
}
