//! The methods of `Unsafe` that allocate, fill and copy memory. The class library has checked that sizes fit the
//! address space, and that an object is an array of a primitive type.

use basalt_core::{Local, Natives, Result, Thread};
use basalt_runtime::copy;
use basalt_runtime::os::platform;

use super::UNSAFE;
use super::unsafe_access::{finish_access, place};

pub(super) fn register(natives: &mut Natives) {
    natives
        .class(UNSAFE)
        .method("allocateMemory0", |thread: &mut Thread, this, bytes| reallocate(thread, this, 0, bytes))
        .method("reallocateMemory0", reallocate)
        .method("freeMemory0", |thread: &mut Thread, _: Local, address| {
            // SAFETY: the caller vouches that it allocated the block.
            unsafe { platform::release(place(thread, None, address)) };
            Ok(())
        })
        .method("setMemory0", |thread: &mut Thread, _: Local, base, offset, bytes: i64, value: i8| {
            // SAFETY: the caller vouches for the range.
            unsafe { place::<u8>(thread, base, offset).write_bytes(value.cast_unsigned(), bytes as usize) };
            finish_access(thread)
        })
        .method("copyMemory0", |thread: &mut Thread, _: Local, source, from, target, to, bytes: i64| {
            // SAFETY: the caller vouches for both ranges.
            unsafe { copy::conjoint(place(thread, target, to), place(thread, source, from), bytes as usize) };
            finish_access(thread)
        })
        .method("copySwapMemory0", |thread: &mut Thread, _: Local, source, from, target, to, bytes: i64, size: i64| {
            let target = place(thread, target, to);
            // SAFETY: the caller vouches for both ranges, and that nobody else uses the target meanwhile.
            let copied = unsafe {
                copy::conjoint(target, place(thread, source, from), bytes as usize);
                std::slice::from_raw_parts_mut(target, bytes as usize)
            };
            copied.chunks_exact_mut(size as usize).for_each(<[u8]>::reverse);
            finish_access(thread)
        });
}

/// Gives zero if there is no room.
fn reallocate(thread: &mut Thread, _: Local, address: i64, bytes: i64) -> Result<i64> {
    let Ok(bytes) = usize::try_from(bytes) else { return Ok(0) };
    // SAFETY: the caller vouches that the address is zero or that of a block that it allocated.
    Ok(unsafe { platform::reallocate(place(thread, None, address), bytes) }.expose_provenance() as i64)
}
