//! Copying and clearing memory that Java threads may be reading.
//!
//! The C library's routines may move an aligned word in pieces, which would show a torn reference or `int`.

#[cfg(target_arch = "hexagon")]
mod hexagon;
#[cfg(not(target_arch = "hexagon"))]
mod host;

#[cfg(target_arch = "hexagon")]
use hexagon as machine;
#[cfg(not(target_arch = "hexagon"))]
use host as machine;

/// The unit of [`zero_lines`]: a line of Hexagon's data cache.
pub(crate) const LINE_BYTES: u32 = 32;

/// Copies between ranges that may overlap. If both addresses and the count are multiples of 2, 4 or 8, no element of
/// that size is torn.
///
/// # Safety
/// The source is readable and the target writable.
#[inline(always)]
pub unsafe extern "C" fn conjoint(target: *mut u8, source: *const u8, bytes: usize) {
    // SAFETY: as the caller promises.
    unsafe { machine::conjoint(target, source, bytes) };
}

/// # Safety
/// The range is writable, is not empty, and starts and ends at multiples of [`LINE_BYTES`].
#[inline(always)]
pub(crate) unsafe fn zero_lines(start: *mut u8, bytes: usize) {
    // SAFETY: as the caller promises.
    unsafe { machine::zero_lines(start, bytes) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[repr(align(32))]
    struct Buffer([u8; 160]);

    fn numbered() -> Buffer {
        Buffer(std::array::from_fn(|index| index as u8))
    }

    #[test]
    fn copies_every_alignment_length_and_overlap() {
        for (from, to) in (0..20).flat_map(|from| (0..20).map(move |to| (from, to))) {
            for bytes in 0..100 {
                let mut buffer = numbered();
                let start = buffer.0.as_mut_ptr();
                // SAFETY: both ranges end inside the buffer.
                unsafe { conjoint(start.add(to), start.add(from), bytes) };
                for (index, &byte) in buffer.0.iter().enumerate() {
                    let wanted = if (to..to + bytes).contains(&index) { index - to + from } else { index };
                    assert_eq!(usize::from(byte), wanted, "{bytes} bytes from {from} to {to}");
                }
            }
        }
    }

    #[test]
    fn fills_and_compares_every_alignment_and_length() {
        for (start, bytes) in (0..16).flat_map(|start| (1..100).map(move |bytes| (start, bytes))) {
            let (mut buffer, range) = (numbered(), std::hint::black_box(start..start + bytes));
            assert!(buffer.0[range.clone()] == numbered().0[range.clone()]);
            buffer.0[range.end - 1] = 255;
            assert!(buffer.0[range.clone()] > numbered().0[range.clone()]);
            buffer.0[range.clone()].fill(200);
            assert!((0..160).all(|index| (buffer.0[index] == 200) == range.contains(&index)));
        }
    }

    #[test]
    fn zeroes_only_the_given_lines() {
        let mut buffer = numbered();
        // SAFETY: these are lines of the buffer.
        unsafe { zero_lines(buffer.0.as_mut_ptr().add(32), 96) };
        assert!((1..160).all(|index| (buffer.0[index] == 0) == (32..128).contains(&index)));
    }
}
