//! The copy routines for Hexagon, at a packet for eight bytes. They also replace the C library's, which are several
//! times slower.
//!
//! `asm!` cannot declare the loop registers. Each block that sets them is in a function that is never inlined, outside
//! any loop of that function, and a call may change them anyway.

use std::arch::asm;
use std::ffi::{c_int, c_void};

/// The next bytes to copy: the lowest when going up, and one past the highest when going `DOWN`.
struct Cursor<const DOWN: bool> {
    target: *mut u8,
    source: *const u8,
}

impl<const DOWN: bool> Cursor<DOWN> {
    const SIGN: isize = if DOWN { -1 } else { 1 };

    /// The addresses of the first element of `size` bytes, after which the cursor moves over `bytes`.
    #[inline(always)]
    fn advance(&mut self, size: usize, bytes: usize) -> (*mut u8, *const u8) {
        let back = if DOWN { size } else { 0 };
        let first = (self.target.wrapping_sub(back), self.source.wrapping_sub(back));
        self.target = self.target.wrapping_offset(Self::SIGN * bytes as isize);
        self.source = self.source.wrapping_offset(Self::SIGN * bytes as isize);
        first
    }

    /// Copies in the largest unit, up to a word, that divides `alignment`.
    #[inline(always)]
    unsafe fn elements(&mut self, alignment: usize, bytes: usize) {
        macro_rules! each {
            ($size:literal, $access:literal) => {{
                let (target, source) = self.advance($size, bytes);
                asm!(
                    "loop0(2f, {count})",
                    concat!("2: {{ {value} = ", $access, "({source}++#{step})"),
                    concat!($access, "({target}++#{step}) = {value}.new }}:endloop0"),
                    count = in(reg) bytes / $size, step = const Self::SIGN * $size,
                    source = inout(reg) source => _, target = inout(reg) target => _, value = out(reg) _,
                    options(nostack),
                )
            }};
        }
        // SAFETY: the caller vouches for the ranges and their alignment, and the count is not zero.
        unsafe {
            match alignment {
                _ if bytes == 0 => {}
                _ if alignment & 1 != 0 => each!(1, "memb"),
                _ if alignment & 2 != 0 => each!(2, "memh"),
                _ => each!(4, "memw"),
            }
        }
    }

    /// Copies at least one doubleword between aligned addresses.
    #[inline(always)]
    unsafe fn doublewords(&mut self, count: usize) {
        let (target, source) = self.advance(8, 8 * count);
        // SAFETY: the caller vouches for the ranges. Loads run one ahead of stores, and stop at the end.
        unsafe {
            asm!(
                "{{ r7:6 = memd({source}++#{step}); loop0(2f, {rest})",
                "   p0 = cmp.eq({rest}, #0); if (p0.new) jump:nt 3f }}",
                "2: {{ r7:6 = memd({source}++#{step}); memd({target}++#{step}) = r7:6 }}:endloop0",
                "3: memd({target}+#0) = r7:6",
                rest = in(reg) count - 1, step = const Self::SIGN * 8,
                source = inout(reg) source => _, target = inout(reg) target => _,
                out("r6") _, out("r7") _, out("p0") _,
                options(nostack),
            );
        }
    }

    /// Copies at least three doublewords to an aligned address from one that is not, splicing aligned loads.
    #[inline(always)]
    unsafe fn spliced_doublewords(&mut self, count: usize) {
        let (first_load, shift) = (self.source.addr() & !7, self.source.addr() & 7);
        let (target, _) = self.advance(8, 8 * count);
        macro_rules! splice {
            ($splice:literal) => {
                asm!(
                    "{{ r7:6 = memd({source}++#{step}); p3:0 = {shift} }}",
                    "{{ r9:8 = memd({source}++#{step}); loop0(2f, {rest}) }}",
                    concat!("{{ ", $splice, "; r7:6 = combine(r9, r8); r9:8 = memd({source}++#{step}) }}"),
                    concat!("2: {{ ", $splice, "; r7:6 = combine(r9, r8); r9:8 = memd({source}++#{step})"),
                    "memd({target}++#{step}) = r11:10 }}:endloop0",
                    concat!("{{ ", $splice, "; memd({target}++#{step}) = r11:10 }}"),
                    "memd({target}+#0) = r11:10",
                    rest = in(reg) count - 2, shift = in(reg) shift, step = const Self::SIGN * 8,
                    source = inout(reg) first_load => _, target = inout(reg) target => _,
                    out("r6") _, out("r7") _, out("r8") _, out("r9") _, out("r10") _, out("r11") _,
                    out("p0") _, out("p1") _, out("p2") _, out("p3") _,
                    options(nostack),
                )
            };
        }
        // SAFETY: the caller vouches for the ranges, and every doubleword that is loaded holds a byte of the source.
        unsafe {
            if DOWN { splice!("r11:10 = valignb(r7:6, r9:8, p0)") } else { splice!("r11:10 = valignb(r9:8, r7:6, p0)") }
        }
    }

    #[inline(always)]
    unsafe fn copy(mut self, bytes: usize) {
        let (target, source) = (self.target.addr(), self.source.addr());
        let alignment = target | source | bytes;
        let head = if DOWN { target } else { target.wrapping_neg() } & 7;
        let in_step = (target ^ source) & 7 == 0;
        // SAFETY: the caller vouches for the ranges, and the parts add up to `bytes`.
        unsafe {
            if bytes < head + if in_step { 8 } else { 24 } {
                return self.elements(alignment, bytes);
            }
            let rest = bytes - head;
            self.elements(alignment, head);
            if in_step {
                self.doublewords(rest / 8)
            } else {
                self.spliced_doublewords(rest / 8)
            }
            self.elements(alignment, rest % 8);
        }
    }
}

#[inline(never)]
#[unsafe(export_name = "memmove")]
pub unsafe extern "C" fn conjoint(target: *mut u8, source: *const u8, bytes: usize) -> *mut u8 {
    // SAFETY: the caller vouches for the ranges, and the direction reads each byte before overwriting it.
    unsafe {
        if target.addr().wrapping_sub(source.addr()) >= bytes {
            Cursor::<false> { target, source }.copy(bytes);
        } else {
            Cursor::<true> { target: target.wrapping_add(bytes), source: source.wrapping_add(bytes) }.copy(bytes);
        }
    }
    target
}

#[inline(never)]
#[unsafe(no_mangle)]
unsafe extern "C" fn memcpy(target: *mut u8, source: *const u8, bytes: usize) -> *mut u8 {
    // SAFETY: the caller vouches for the ranges.
    unsafe { Cursor::<false> { target, source }.copy(bytes) };
    target
}

#[inline(never)]
pub unsafe fn zero_lines(start: *mut u8, bytes: usize) {
    // SAFETY: the caller vouches for the range. `dczeroa` clears a line without first reading it from memory.
    unsafe {
        asm!(
            "loop0(2f, {count})",
            "2: {{ dczeroa({line}); {line} = add({line}, #32) }}:endloop0",
            count = in(reg) bytes / super::LINE_BYTES as usize, line = inout(reg) start => _,
            options(nostack),
        );
    }
}

#[inline(never)]
#[unsafe(no_mangle)]
unsafe extern "C" fn memset(start: *mut u8, value: c_int, bytes: usize) -> *mut u8 {
    let head = (start.addr().wrapping_neg() & 7).min(bytes);
    let doublewords = (bytes - head) / 8;
    // SAFETY: the caller vouches for the range. Volatile stores are not turned back into a call of this function.
    unsafe {
        (0..head).for_each(|index| start.add(index).write_volatile(value as u8));
        let pattern = u64::from(value as u8) * 0x0101_0101_0101_0101;
        (0..doublewords).for_each(|index| start.add(head).cast::<u64>().add(index).write_volatile(pattern));
        (head + 8 * doublewords..bytes).for_each(|index| start.add(index).write_volatile(value as u8));
    }
    start
}

#[inline(never)]
#[unsafe(no_mangle)]
unsafe extern "C" fn memcmp(left: *const c_void, right: *const c_void, bytes: usize) -> c_int {
    let mut index = 0;
    // SAFETY: the caller vouches for the ranges, and the doubleword loads are aligned and inside them.
    unsafe {
        if (left.addr() | right.addr()) & 7 == 0 {
            while index + 8 <= bytes && *left.add(index).cast::<u64>() == *right.add(index).cast::<u64>() {
                index += 8;
            }
        }
        let difference =
            |index| c_int::from(*left.add(index).cast::<u8>()) - c_int::from(*right.add(index).cast::<u8>());
        (index..bytes).map(difference).find(|&difference| difference != 0).unwrap_or(0)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn bcmp(left: *const c_void, right: *const c_void, bytes: usize) -> c_int {
    // SAFETY: the caller vouches for the ranges.
    unsafe { memcmp(left, right, bytes) }
}
