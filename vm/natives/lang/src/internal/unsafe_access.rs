//! The loads, stores and atomic updates of `Unsafe`.
//!
//! A place is an offset in an object, or with a null object an address. Whoever calls `Unsafe` vouches for it, as for
//! a pointer in C. A load or store may be misaligned, and is then not atomic; a misaligned update is refused.

use std::sync::atomic::{Ordering, compiler_fence, fence};

use basalt_core::{Argument, ClassNatives, Error, Local, Natives, Result, Returned, Thread, exception};
use basalt_runtime::{Element, Field, Primitive, Reference, atomic};

use super::UNSAFE;

pub(super) fn register(natives: &mut Natives) {
    let class = natives.class(UNSAFE);
    register_accesses::<bool>(class);
    register_accesses::<i8>(class);
    register_accesses::<u16>(class);
    register_accesses::<i16>(class);
    register_accesses::<i32>(class);
    register_accesses::<i64>(class);
    register_accesses::<f32>(class);
    register_accesses::<f64>(class);
    register_updates::<i32>(class);
    register_updates::<i64>(class);
    register_references(class);
    class.method("fullFence", |_: &mut Thread, _: Local| {
        fence(Ordering::SeqCst);
        Ok(())
    });
}

/// Good until the thread next collects or blocks.
#[inline]
pub(super) fn place<T>(thread: &Thread, base: Option<Local>, offset: i64) -> *mut T {
    let base = base.map_or(0, |base| thread.get(base).address() as usize);
    std::ptr::with_exposed_provenance_mut(base.wrapping_add(offset as usize))
}

fn register_accesses<T: Primitive + Argument + Returned + 'static>(class: &mut ClassNatives) {
    let name = format!("{:?}", <T as Element>::STORAGE);
    class
        .method(format!("get{name}"), load::<T>)
        .method(format!("get{name}Volatile"), load::<T>)
        .method(format!("put{name}"), store::<T, false>)
        .method(format!("put{name}Volatile"), store::<T, true>);
}

fn load<T: Primitive>(thread: &mut Thread, _: Local, base: Option<Local>, offset: i64) -> Result<T> {
    let place = place::<T>(thread, base, offset);
    // SAFETY: the caller vouches for the place. Only a type of several bytes can be misaligned, and any bits are a
    // valid value of those.
    let value = unsafe { if place.is_aligned() { atomic::load(place) } else { place.read_unaligned() } };
    finish_access(thread).map(|()| value)
}

fn store<T: Primitive, const IS_VOLATILE: bool>(
    thread: &mut Thread,
    _: Local,
    base: Option<Local>,
    offset: i64,
    value: T,
) -> Result<()> {
    let place = place::<T>(thread, base, offset);
    // SAFETY: the caller vouches for the place.
    unsafe {
        match place.is_aligned() {
            true if IS_VOLATILE => atomic::store(place, value),
            true => place.write_volatile(value),
            false => place.write_unaligned(value),
        }
    }
    finish_access(thread)
}

/// Throws at once if the access fell on a part of a mapped file that is gone.
#[inline]
pub(super) fn finish_access(thread: &mut Thread) -> Result<()> {
    compiler_fence(Ordering::SeqCst);
    if thread.poll_requested() { thread.safepoint() } else { Ok(()) }
}

fn register_updates<T: Primitive + PartialEq + Argument + Returned + 'static>(class: &mut ClassNatives) {
    let name = format!("{:?}", <T as Element>::STORAGE);
    class.method(format!("compareAndExchange{name}"), exchange::<T>).method(
        format!("compareAndSet{name}"),
        |thread: &mut Thread, this, base, offset, expected: T, new| {
            Ok(exchange(thread, this, base, offset, expected, new)? == expected)
        },
    );
}

fn exchange<T: Primitive>(
    thread: &mut Thread,
    _: Local,
    base: Option<Local>,
    offset: i64,
    expected: T,
    new: T,
) -> Result<T> {
    let place = place::<T>(thread, base, offset);
    if !place.is_aligned() {
        return Err(Error::new(exception::INTERNAL, "an atomic update of misaligned memory"));
    }
    // SAFETY: the caller vouches for the place, which is aligned.
    Ok(unsafe { atomic::compare_and_set(place, expected, new) }.err().unwrap_or(expected))
}

/// References lie only in objects, where the collector can find them.
fn register_references(class: &mut ClassNatives) {
    fn field(offset: i64) -> Field<Reference> {
        // SAFETY: the caller of `Unsafe` vouches that its object has a reference there.
        unsafe { Field::at(offset as u32) }
    }
    let load = |thread: &mut Thread, _: Local, base: Local, offset| {
        Ok(thread.get(base).get_ref_volatile(field(offset)).map(|object| thread.local(object)))
    };
    let update = |thread: &Thread, base: Local, offset, expected: Option<Local>, new: Option<Local>| {
        let [expected, new] = [expected, new].map(|handle| handle.map(|handle| thread.get(handle)));
        let outcome = thread.get(base).compare_and_set_ref(thread, field(offset), expected, new);
        outcome.map_err(|found| found.map(|found| thread.local(found)))
    };
    class
        .method("getReference", load)
        .method("getReferenceVolatile", load)
        .method("putReference", |thread: &mut Thread, _: Local, base: Local, offset, value: Option<Local>| {
            thread.get(base).set_ref(thread, field(offset), value.map(|value| thread.get(value)));
            Ok(())
        })
        .method("putReferenceVolatile", |thread: &mut Thread, _: Local, base: Local, offset, value: Option<Local>| {
            thread.get(base).set_ref_volatile(thread, field(offset), value.map(|value| thread.get(value)));
            Ok(())
        })
        .method("compareAndSetReference", move |thread: &mut Thread, _: Local, base, offset, expected, new| {
            Ok(update(thread, base, offset, expected, new).is_ok())
        })
        .method("compareAndExchangeReference", move |thread: &mut Thread, _: Local, base, offset, expected, new| {
            Ok(update(thread, base, offset, expected, new).err().unwrap_or(expected))
        });
}
