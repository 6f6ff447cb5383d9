//! Walking the references of an object and moving it: the inner loops of both collections.
//!
//! Every function here requires that the world is stopped and that `object` is the address of a well-formed object.

use crate::class::{Descriptor, Form, InstanceKind, MIRROR_REFERENCES_OFFSET};
use crate::copy;
use crate::os::memory::pointer;
use basalt_layout::ClassId;
use basalt_layout::object::{CLASS_OFFSET, ELEMENTS_OFFSET, LENGTH_OFFSET};
use std::ops::Range;

#[inline(always)]
pub unsafe fn word<'a>(address: u32) -> &'a mut u32 {
    // SAFETY: with the world stopped, the collector has the heap to itself.
    unsafe { &mut *pointer(address) }
}

#[inline(always)]
pub unsafe fn descriptor<'a>(object: u32) -> &'a Descriptor {
    // SAFETY: every object has a class word.
    Descriptor::of(ClassId(unsafe { *word(object + CLASS_OFFSET) }))
}

/// The elements of an array of references, or the static references of a mirror.
#[inline(always)]
pub unsafe fn reference_run(object: u32, descriptor: &Descriptor) -> Range<u32> {
    let (offset, count_offset) = match descriptor.form {
        Form::ReferenceArray => (ELEMENTS_OFFSET, LENGTH_OFFSET),
        _ if descriptor.kind == InstanceKind::Mirror => (descriptor.bytes, MIRROR_REFERENCES_OFFSET),
        _ => return 0..0,
    };
    // SAFETY: both kinds of object have that count.
    object + offset..object + offset + 4 * unsafe { *word(object + count_offset) }
}

/// Runs `$body` with `$slot` as the address of each word in a range.
macro_rules! for_each_word {
    ($slot:ident in $range:expr => $body:expr) => {{
        let std::ops::Range { start: mut $slot, end } = $range;
        while $slot < end {
            $body;
            $slot += 4;
        }
    }};
}

/// Runs `$body` with `$slot` as the address of each reference in an object, and gives the object's size. Of the first
/// 32 words, only those in `$words` are shown. It is a macro so that the body is inlined without fail.
macro_rules! for_each_reference {
    ($slot:ident in $object:expr, $descriptor:expr, $words:expr => $body:expr) => {{
        let mut words: u32 = $words;
        while words != 0 {
            let $slot = $object + 4 * words.trailing_zeros();
            words &= words - 1;
            $body;
        }
        if $descriptor.form == $crate::class::Form::Small {
            $descriptor.bytes
        } else {
            for offset in &*$descriptor.far_references {
                let $slot = $object + offset;
                $body;
            }
            let run = $crate::heap::scan::reference_run($object, $descriptor);
            $crate::heap::scan::for_each_word!($slot in run => $body);
            $descriptor.object_bytes($object)
        }
    }};
}

pub(super) use {for_each_reference, for_each_word};

/// Moves an object to a place that is below it or does not overlap it.
#[inline(always)]
pub unsafe fn move_object(target: u32, object: u32, bytes: u32) {
    const WORTH_A_CALL: u32 = 128;
    // SAFETY: the caller owns both ranges, which are aligned. Volatile accesses keep the loop from becoming a call.
    unsafe {
        if bytes >= WORTH_A_CALL {
            return copy::conjoint(pointer(target), pointer(object), bytes as usize);
        }
        let mut offset = 0;
        loop {
            pointer::<u64>(target + offset).write_volatile(*pointer(object + offset));
            offset += 8;
            if offset == bytes {
                break;
            }
        }
    }
}
