//! Checks that the Rust toolchain, as `tools/` sets it up, compiles correctly what Basalt relies on.
#![cfg(test)]

use std::hint::black_box;

/// LLVM 22's software pipeliner for Hexagon reorders such loads and stores, so the build turns it off.
#[test]
fn loop_carried_memory_dependences_are_kept() {
    fn next(word: impl Fn(usize) -> u32, index: usize) -> u32 {
        (word(index - 11) ^ word(index - 2)).wrapping_add(word(index - 3) >> 1)
    }

    #[inline(never)]
    fn expand(words: &mut [u32; 64]) {
        for index in 16..64 {
            words[index] = next(|earlier| words[earlier], index);
        }
    }

    let mut expected: [u32; 64] = std::array::from_fn(|index| (index as u32).wrapping_mul(0x9E37_79B1));
    let mut actual = black_box(expected);
    expand(&mut actual);
    for index in 16..64 {
        expected[index] = next(|earlier| black_box(&expected)[earlier], index);
    }
    assert_eq!(actual, expected);
}
