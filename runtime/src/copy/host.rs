//! The copy routines in portable Rust.

pub unsafe fn conjoint(target: *mut u8, source: *const u8, bytes: usize) {
    // SAFETY: the caller vouches for the ranges, and each arm has checked the alignment that it needs.
    unsafe {
        match (target.addr() | source.addr() | bytes).trailing_zeros() {
            0 => target.copy_from(source, bytes),
            1 => elements::<u16>(target.cast(), source.cast(), bytes / 2),
            2 => elements::<u32>(target.cast(), source.cast(), bytes / 4),
            _ => elements::<u64>(target.cast(), source.cast(), bytes / 8),
        }
    }
}

unsafe fn elements<T>(target: *mut T, source: *const T, count: usize) {
    // SAFETY: the caller vouches for the ranges. Volatile accesses are not turned back into a `memmove`.
    let copy = |index| unsafe { target.add(index).write_volatile(source.add(index).read_volatile()) };
    if target.cast_const() < source { (0..count).for_each(copy) } else { (0..count).rev().for_each(copy) }
}

pub unsafe fn zero_lines(start: *mut u8, bytes: usize) {
    // SAFETY: the caller vouches for the range.
    unsafe { start.write_bytes(0, bytes) }
}
