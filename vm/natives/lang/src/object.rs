//! `Object`, and the single natives of `String`, `Float` and `Double`.

use std::time::Duration;

use basalt_core::{Error, Local, Natives, Result, Thread, ThreadStatus, exception};

use crate::thread::{finish_wait, interrupt_test};

pub(crate) fn register(natives: &mut Natives) {
    natives
        .class("java/lang/Object")
        .method("getClass", |thread: &mut Thread, this: Local| Ok(thread.class_of(this)))
        .method("hashCode", |thread: &mut Thread, this: Local| Ok(thread.identity_hash(thread.get(this))))
        .method("clone", clone)
        .method("notify", |thread: &mut Thread, this: Local| Ok(thread.notify(thread.get(this))?))
        .method("notifyAll", |thread: &mut Thread, this: Local| Ok(thread.notify_all(thread.get(this))?))
        .method("wait0", wait);
    natives.class("java/lang/String").method("intern", |thread: &mut Thread, this: Local| Ok(thread.intern(this)));
    natives
        .class("java/lang/Float")
        .method("floatToRawIntBits", |_: &mut Thread, value: f32| Ok(value.to_bits().cast_signed()))
        .method("intBitsToFloat", |_: &mut Thread, bits: i32| Ok(f32::from_bits(bits.cast_unsigned())));
    natives
        .class("java/lang/Double")
        .method("doubleToRawLongBits", |_: &mut Thread, value: f64| Ok(value.to_bits().cast_signed()))
        .method("longBitsToDouble", |_: &mut Thread, bits: i64| Ok(f64::from_bits(bits.cast_unsigned())));
}

fn clone(thread: &mut Thread, this: Local) -> Result<Local> {
    let class = thread.class_of(this);
    let is_cloneable =
        class.is_array() || class.all_interfaces().iter().any(|interface| interface.name() == b"java/lang/Cloneable");
    if !is_cloneable || class.is_reference() {
        return Err(Error::new("java/lang/CloneNotSupportedException", class.to_string()));
    }
    let copy = thread.clone_object(this)?;
    thread.register_finalizer(copy)?;
    Ok(copy)
}

fn wait(thread: &mut Thread, this: Local, milliseconds: i64) -> Result<()> {
    let (status, timeout) = match milliseconds {
        ..0 => return Err(Error::new(exception::ILLEGAL_ARGUMENT, "timeout value is negative")),
        0 => (ThreadStatus::Waiting, None),
        1.. => (ThreadStatus::TimedWaiting, Some(Duration::from_millis(milliseconds.cast_unsigned()))),
    };
    let is_interrupted = interrupt_test(thread);
    let wakeup = thread.with_status(status, |thread| thread.wait(this, timeout, &is_interrupted))?;
    finish_wait(thread, wakeup, || Error::without_message(exception::INTERRUPTED))
}
