//! The C calling conventions of Hexagon and x86-64: reading a `va_list`, receiving `...`, and calling a function whose
//! type is known only at run time. Both are little-endian, so a narrow value is the low part of its slot.

use basalt_layout::Kind;
pub(crate) use platform::{Outgoing, VaList, variadic};

/// How many 64-bit slots of arguments a native may take on the stack.
const STACK_SLOTS: usize = 32;

/// Calls `$function` with the elements of each array as separate arguments.
macro_rules! spread {
    ($function:expr, $result:ty, $($array:ident: $type:ty [$($index:literal)*]),*) => {{
        let function: extern "C" fn($($(spread!(@type $index $type),)*)*) -> $result = std::mem::transmute($function);
        function($($($array[$index],)*)*)
    }};
    (@type $index:literal $type:ty) => { $type };
}

/// Like `spread!`, with the stack's slots after the registers if there are any.
macro_rules! spread_all {
    ($function:expr, $result:ty, $stack:ident, $used:expr, $($registers:tt)*) => {
        if $used == 0 {
            spread!($function, $result, $($registers)*)
        } else {
            spread!($function, $result, $($registers)*,
                $stack: u64 [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31])
        }
    };
}

/// Arguments are one sequence of words, with 64-bit values aligned. The first six are in registers.
#[cfg(target_arch = "hexagon")]
mod platform {
    use super::*;

    const REGISTER_PAIRS: usize = 3;

    #[repr(C)]
    pub struct VaList {
        next_saved: usize,
        end_of_saved: usize,
        overflow: usize,
    }

    impl VaList {
        /// # Safety
        /// The next argument is of this kind, after C's promotions.
        pub unsafe fn next(&mut self, kind: Kind) -> u64 {
            let bytes = 4 * kind.words();
            let mut place = self.next_saved.next_multiple_of(bytes);
            if place + bytes > self.end_of_saved {
                place = self.overflow.next_multiple_of(bytes);
                (self.overflow, self.next_saved) = (place + bytes, self.end_of_saved);
            } else {
                self.next_saved = place + bytes;
            }
            let place = std::ptr::with_exposed_provenance::<u32>(place);
            // SAFETY: the argument is there, aligned to its size.
            unsafe { if bytes == 8 { place.cast::<u64>().read() } else { place.read().into() } }
        }
    }

    macro_rules! variadic {
        ($name:ident$(<$type:ident>)?($($parameter:ident: $parameter_type:ty),*) -> $result:ty = $with_list:path) => {
            pub unsafe extern "C" fn $name$(<$type: Scalar>)?(
                $($parameter: $parameter_type,)*
                mut rest: ...
            ) -> $result {
                // SAFETY: Rust's `VaList` has the layout of the platform's `va_list`.
                $with_list($($parameter,)* unsafe { &mut *(&raw mut rest).cast::<VaList>() })
            }
        };
    }
    pub(crate) use variadic;

    pub struct Outgoing {
        slots: [u64; REGISTER_PAIRS + STACK_SLOTS],
        words: usize,
    }

    impl Outgoing {
        pub fn new() -> Outgoing {
            Outgoing { slots: [0; _], words: 0 }
        }

        /// `None` if there is no room. Pointers go as references do.
        pub fn push(&mut self, kind: Kind, bits: u64) -> Option<()> {
            let word = self.words.next_multiple_of(kind.words());
            *self.slots.get_mut(word / 2)? |= bits << (32 * (word % 2));
            self.words = word + kind.words();
            Some(())
        }

        /// # Safety
        /// The function takes these arguments, and gives a result of this kind or none.
        pub unsafe fn call(&self, function: *const (), _result: Option<Kind>) -> u64 {
            let (registers, stack) = self.slots.split_at(REGISTER_PAIRS);
            let on_stack = self.words.saturating_sub(2 * REGISTER_PAIRS);
            // SAFETY: the caller removes the arguments, so extra ones do no harm; every result is in r1:0.
            unsafe { spread_all!(function, u64, stack, on_stack, registers: u64 [0 1 2]) }
        }
    }
}

/// System V: six integer and eight floating-point registers, and then a slot on the stack for each argument.
#[cfg(target_arch = "x86_64")]
mod platform {
    use super::*;

    const INTEGER_AREA_BYTES: u32 = 6 * 8;
    const SAVE_AREA_BYTES: u32 = INTEGER_AREA_BYTES + 8 * 16;

    fn is_floating(kind: Kind) -> bool {
        matches!(kind, Kind::Float | Kind::Double)
    }

    #[repr(C)]
    pub struct VaList {
        integer_offset: u32,
        floating_offset: u32,
        overflow: *const u64,
        saved: *const u64,
    }

    impl VaList {
        /// # Safety
        /// The next argument is of this kind, after C's promotions.
        pub unsafe fn next(&mut self, kind: Kind) -> u64 {
            let (offset, end, step) = match is_floating(kind) {
                true => (&mut self.floating_offset, SAVE_AREA_BYTES, 16),
                false => (&mut self.integer_offset, INTEGER_AREA_BYTES, 8),
            };
            let place = if *offset < end {
                self.saved.wrapping_byte_add(std::mem::replace(offset, *offset + step) as usize)
            } else {
                let after = self.overflow.wrapping_add(1);
                std::mem::replace(&mut self.overflow, after)
            };
            // SAFETY: the argument is there.
            unsafe { place.read() }
        }
    }

    /// Stable Rust cannot define a variadic function, so this does what `va_start` does. The `VaList` is at the bottom
    /// of the frame and the save area above it. All named parameters are integers, three or four of them.
    macro_rules! variadic {
        ($name:ident$(<$type:ident>)?($($parameter:ident: $parameter_type:ty),*) -> $result:ty = $with_list:path) => {
            #[unsafe(naked)]
            pub unsafe extern "C" fn $name$(<$type: Scalar>)?($($parameter: $parameter_type),*) -> $result {
                std::arch::naked_asm!(
                    "sub rsp, 216",
                    "mov [rsp + 56], rcx; mov [rsp + 64], r8; mov [rsp + 72], r9",
                    ".irp index, 0, 1, 2, 3, 4, 5, 6, 7; movaps [rsp + 80 + 16 * \\index], xmm\\index; .endr",
                    "mov dword ptr [rsp], 8 * {named}; mov dword ptr [rsp + 4], 48",
                    "lea rax, [rsp + 224]; mov [rsp + 8], rax",
                    "lea rax, [rsp + 32]; mov [rsp + 16], rax",
                    ".if {named} == 3; mov rcx, rsp; .else; mov r8, rsp; .endif",
                    "call {with_list}",
                    "add rsp, 216",
                    "ret",
                    named = const [$(stringify!($parameter)),*].len(),
                    with_list = sym $with_list,
                )
            }
        };
    }
    pub(crate) use variadic;

    #[derive(Default)]
    pub struct Outgoing {
        integers: [u64; 6],
        floats: [u64; 8],
        stack: [u64; STACK_SLOTS],
        counts: [usize; 3],
    }

    /// Comes back in `rax` and `xmm0`.
    #[repr(C)]
    struct EitherResult(u64, f64);

    impl Outgoing {
        pub fn new() -> Outgoing {
            Outgoing::default()
        }

        /// `None` if there is no room. Pointers go as references do.
        pub fn push(&mut self, kind: Kind, bits: u64) -> Option<()> {
            let [integers, floats, stack] = &mut self.counts;
            let (slots, count) = match is_floating(kind) {
                true if *floats < self.floats.len() => (&mut self.floats[..], floats),
                false if *integers < self.integers.len() => (&mut self.integers[..], integers),
                _ => (&mut self.stack[..], stack),
            };
            *slots.get_mut(*count)? = bits;
            *count += 1;
            Some(())
        }

        /// # Safety
        /// The function takes these arguments, and gives a result of this kind or none.
        pub unsafe fn call(&self, function: *const (), result: Option<Kind>) -> u64 {
            let (integers, floats, stack) = (&self.integers, self.floats.map(f64::from_bits), &self.stack);
            // SAFETY: the caller removes the arguments, so extra ones do no harm.
            let EitherResult(integer, floating) = unsafe {
                spread_all!(function, EitherResult, stack, self.counts[2],
                    integers: u64 [0 1 2 3 4 5], floats: f64 [0 1 2 3 4 5 6 7])
            };
            if result.is_some_and(is_floating) { floating.to_bits() } else { integer }
        }
    }
}
