//! Java's rotations, for the interpreter and for constant folding.
//!
//! LLVM 22 miscompiles rotations by a variable count on Hexagon: for 32 bits it drops the count's mask, and for 64 it
//! shifts the sign in. Hiding one copy of the value keeps it from seeing two shifts as a rotation.

use std::hint::black_box;

pub trait Rotate {
    /// To the left, by the count modulo the width.
    fn rotated(self, count: u32) -> Self;
}

macro_rules! rotate {
    ($($unsigned:ty),*) => {$(
        impl Rotate for $unsigned {
            #[inline]
            fn rotated(self, count: u32) -> Self {
                self.wrapping_shl(count) | black_box(self).wrapping_shr(count.wrapping_neg())
            }
        }
    )*};
}

rotate!(u32, u64);
