//! The methods of `Unsafe` that concern classes, layouts and threads.

use std::time::Duration;

use basalt_core::{ClassRef, Error, Local, Natives, Result, Thread, ThreadStatus, exception};
use basalt_layout::Storage;
use basalt_layout::object::ELEMENTS_OFFSET;
use basalt_runtime::os::platform;

use super::UNSAFE;
use crate::fields::not_an_array;
use crate::reflect::field_of;
use crate::system::nanoseconds_since_1970;
use crate::thread::interrupt_test;

pub(super) fn register(natives: &mut Natives) {
    natives
        .class(UNSAFE)
        .no_op("registerNatives")
        .method("objectFieldOffset0", |thread: &mut Thread, _: Local, field| offset_of(thread, field, false))
        .method("staticFieldOffset0", |thread: &mut Thread, _: Local, field| offset_of(thread, field, true))
        .method("staticFieldBase0", |thread: &mut Thread, _: Local, field| {
            offset_of(thread, field, true)?;
            Ok(field_of(thread, field)?.class())
        })
        .method("objectFieldOffset1", |thread: &mut Thread, _: Local, class: ClassRef, name: Local| {
            let name = thread.read_mutf8(thread.get(name));
            let field = class.fields().iter().find(|field| field.name() == name);
            field.map(|field| i64::from(field.offset())).ok_or_else(|| Error::without_message(exception::INTERNAL))
        })
        .method("arrayBaseOffset0", |_: &mut Thread, _: Local, class| element_of(class).map(|_| ELEMENTS_OFFSET as i32))
        .method("arrayIndexScale0", |_: &mut Thread, _: Local, class| Ok(element_of(class)?.bytes() as i32))
        .method("shouldBeInitialized0", |_: &mut Thread, _: Local, class: ClassRef| {
            Ok(class.file().is_some() && !class.is_initialized())
        })
        .method("ensureClassInitialized0", |thread: &mut Thread, _: Local, class| thread.initialize(class))
        .method("allocateInstance", allocate_instance)
        .method("throwException", |thread: &mut Thread, _: Local, throwable| Err::<(), _>(thread.throw(throwable)))
        .method("park", park)
        .method("unpark", |thread: &mut Thread, _: Local, object: Option<Local>| {
            let remote = object.and_then(|object| thread.vm().threads.remote(thread, thread.get(object)));
            remote.inspect(|remote| remote.unpark());
            Ok(())
        })
        .method("getLoadAverage0", load_average);
}

fn offset_of(thread: &Thread, field: Local, is_static: bool) -> Result<i64> {
    let field = Some(field_of(thread, field)?).filter(|field| field.access().is_static() == is_static);
    field.map(|field| field.offset().into()).ok_or_else(|| Error::without_message(exception::ILLEGAL_ARGUMENT))
}

fn element_of(class: ClassRef) -> Result<Storage> {
    class.component().and_then(|component| component.storage()).ok_or_else(not_an_array)
}

fn allocate_instance(thread: &mut Thread, _: Local, class: ClassRef) -> Result<Local> {
    if class.file().is_none() || class.access().is_abstract() || class.is_interface() {
        return Err(Error::new("java/lang/InstantiationException", class.to_string()));
    }
    if class == thread.known().class {
        return Err(Error::new("java/lang/IllegalAccessException", class.to_string()));
    }
    thread.new_object(class)
}

/// An absolute time is in milliseconds since 1970, and a relative one in nanoseconds, where zero means no limit.
fn park(thread: &mut Thread, _: Local, is_absolute: bool, time: i64) -> Result<()> {
    let nanoseconds = if is_absolute { i128::from(time) * 1_000_000 - nanoseconds_since_1970() } else { time.into() };
    let (status, timeout) = match (is_absolute, time) {
        // Even a park that returns at once uses up the permit.
        _ if interrupt_test(thread)(thread) => (ThreadStatus::Runnable, Some(Duration::ZERO)),
        (false, 0) => (ThreadStatus::Parked, None),
        _ => (ThreadStatus::TimedParked, Some(Duration::from_nanos(nanoseconds.clamp(0, u64::MAX.into()) as u64))),
    };
    thread.with_status(status, |thread| thread.park(timeout));
    Ok(())
}

/// Gives -1 if the system cannot tell.
fn load_average(thread: &mut Thread, _: Local, array: Local, wanted: i32) -> Result<i32> {
    let mut averages = [0.0; 3];
    let Some(known) = platform::load_averages(&mut averages) else { return Ok(-1) };
    let count = known.min(wanted as usize);
    thread.get(array).array().ok_or_else(not_an_array)?.write(0, &averages[..count]);
    Ok(count as i32)
}
