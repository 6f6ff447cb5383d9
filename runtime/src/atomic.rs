//! Sequentially consistent accesses to raw memory, for Java's `volatile` and `Unsafe`.
//!
//! On Hexagon a plain store need not cancel another thread's reservation, so every store here is a locked loop.
//! Each function is safe to call on a valid address that is aligned to the size of the access.

use crate::Primitive;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32};

/// # Safety
/// `address` is valid and aligned.
#[inline]
pub unsafe fn load<T: Primitive>(address: *mut T) -> T {
    // SAFETY: the caller vouches for the address, and the width is that of `T`.
    T::from_bits(unsafe {
        match size_of::<T>() {
            1 => AtomicU8::from_ptr(address.cast()).load(SeqCst).into(),
            2 => AtomicU16::from_ptr(address.cast()).load(SeqCst).into(),
            4 => AtomicU32::from_ptr(address.cast()).load(SeqCst).into(),
            _ => wide::load(address.cast()),
        }
    })
}

/// # Safety
/// `address` is valid and aligned.
#[inline]
pub unsafe fn store<T: Primitive>(address: *mut T, value: T) {
    // SAFETY: the caller vouches for the address.
    unsafe { while compare_and_set(address, load(address), value).is_err() {} }
}

/// Stores `new` if the location has the bits of `expected`; otherwise gives what it has.
///
/// # Safety
/// `address` is valid and aligned.
#[inline]
pub unsafe fn compare_and_set<T: Primitive>(address: *mut T, expected: T, new: T) -> Result<(), T> {
    let (expected, new) = (expected.to_bits(), new.to_bits());
    macro_rules! narrow {
        ($atomic:ident) => {
            $atomic::from_ptr(address.cast())
                .compare_exchange(expected as _, new as _, SeqCst, SeqCst)
                .unwrap_or_else(|found| found)
                .into()
        };
    }
    // SAFETY: the caller vouches for the address, and the width is that of `T`.
    let found: u64 = unsafe {
        match size_of::<T>() {
            1 => narrow!(AtomicU8),
            2 => narrow!(AtomicU16),
            4 => narrow!(AtomicU32),
            _ => wide::compare_exchange(address.cast(), expected, new),
        }
    };
    if found == expected { Ok(()) } else { Err(T::from_bits(found)) }
}

#[cfg(target_arch = "hexagon")]
mod wide {
    use std::arch::asm;

    #[inline]
    pub unsafe fn load(address: *mut u64) -> u64 {
        let (low, high): (u32, u32);
        // SAFETY: the caller vouches for the address. One `memd` cannot tear.
        unsafe { asm!("r1:0 = memd({0}+#0)", in(reg) address, out("r0") low, out("r1") high, options(nostack)) };
        u64::from(high) << 32 | u64::from(low)
    }

    #[inline]
    pub unsafe fn compare_exchange(address: *mut u64, expected: u64, new: u64) -> u64 {
        let (low, high): (u32, u32);
        // SAFETY: the caller vouches for the address; every register that the loop changes is declared.
        unsafe {
            asm!(
                "2: r1:0 = memd_locked(r6)",
                "p0 = cmp.eq(r1:0, r3:2)",
                "if (!p0) jump 3f",
                "memd_locked(r6, p0) = r5:4",
                "if (!p0) jump 2b",
                "3:",
                out("r0") low, out("r1") high, out("p0") _,
                in("r2") expected as u32, in("r3") (expected >> 32) as u32,
                in("r4") new as u32, in("r5") (new >> 32) as u32,
                in("r6") address,
                options(nostack),
            );
        }
        u64::from(high) << 32 | u64::from(low)
    }
}

#[cfg(not(target_arch = "hexagon"))]
mod wide {
    use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

    #[inline]
    pub unsafe fn load(address: *mut u64) -> u64 {
        // SAFETY: the caller vouches for the address.
        unsafe { AtomicU64::from_ptr(address) }.load(SeqCst)
    }

    #[inline]
    pub unsafe fn compare_exchange(address: *mut u64, expected: u64, new: u64) -> u64 {
        // SAFETY: the caller vouches for the address.
        let location = unsafe { AtomicU64::from_ptr(address) };
        location.compare_exchange(expected, new, SeqCst, SeqCst).unwrap_or_else(|found| found)
    }
}
