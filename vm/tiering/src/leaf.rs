//! The functions behind the leaf calls. Compiled code passes what each [`LeafCall`] describes.

use basalt_core::{Class, MethodRef, Ref, Thread, handles};
use basalt_layout::ClassId;
use basalt_layout::foreign::LeafCall;
use basalt_runtime::copy;

pub(crate) fn function(call: LeafCall) -> *const () {
    match call {
        LeafCall::IsSubtype => is_subtype as _,
        LeafCall::FindInterfaceCell => find_interface_cell as _,
        LeafCall::HandleCell => handle_cell as _,
        LeafCall::MemberCell => member_cell as _,
        LeafCall::CopyBytes | LeafCall::CopyShorts | LeafCall::CopyWords => copy::conjoint as _,
        LeafCall::MarkCards => mark_cards as _,
        LeafCall::IntDivide => int_divide as _,
        LeafCall::IntRemainder => int_remainder as _,
        LeafCall::LongDivide => long_divide as _,
        LeafCall::LongRemainder => long_remainder as _,
        LeafCall::FloatRemainder => float_remainder as _,
        LeafCall::DoubleDivide => double_divide as _,
        LeafCall::DoubleRemainder => double_remainder as _,
        LeafCall::DoubleSqrt => double_sqrt as _,
    }
}

extern "C" fn is_subtype(class: ClassId, of: ClassId) -> u32 {
    Class::of(class).is_subtype_of(Class::of(of)).into()
}

extern "C" fn find_interface_cell(class: ClassId, selector: u32) -> u32 {
    Class::find_interface_cell(class, selector).map_or(0, |cell| std::ptr::from_ref(cell).expose_provenance() as u32)
}

fn cell_of(method: Option<MethodRef>) -> u32 {
    method.map_or(0, |method| method.id().0)
}

unsafe extern "C" fn handle_cell(thread: u32, handle: Ref) -> u32 {
    // SAFETY: compiled code passes its own thread.
    cell_of(handles::handle_target(unsafe { Thread::at(thread) }.vm(), handle))
}

unsafe extern "C" fn member_cell(thread: u32, member: Ref, receiver: Option<Ref>) -> u32 {
    // SAFETY: compiled code passes its own thread.
    let vm = unsafe { Thread::at(thread) }.vm();
    cell_of(handles::member_method(vm, member).and_then(|method| match receiver {
        Some(receiver) if handles::is_dispatched(vm, member) => Class::of(receiver.class()).select(method).ok(),
        _ => Some(method),
    }))
}

unsafe extern "C" fn mark_cards(thread: u32, address: u32, bytes: u32) {
    // SAFETY: compiled code passes its own thread.
    unsafe { Thread::at(thread) }.mark_cards(address, bytes);
}

// A division may be computed ahead of its check, so a zero divisor has to give something.

extern "C" fn int_divide(dividend: i32, divisor: i32) -> i32 {
    if divisor == 0 { 0 } else { dividend.wrapping_div(divisor) }
}

extern "C" fn int_remainder(dividend: i32, divisor: i32) -> i32 {
    if divisor == 0 { 0 } else { dividend.wrapping_rem(divisor) }
}

extern "C" fn long_divide(dividend: i64, divisor: i64) -> i64 {
    if divisor == 0 { 0 } else { dividend.wrapping_div(divisor) }
}

extern "C" fn long_remainder(dividend: i64, divisor: i64) -> i64 {
    if divisor == 0 { 0 } else { dividend.wrapping_rem(divisor) }
}

extern "C" fn float_remainder(dividend: f32, divisor: f32) -> f32 {
    dividend % divisor
}

extern "C" fn double_divide(dividend: f64, divisor: f64) -> f64 {
    dividend / divisor
}

extern "C" fn double_remainder(dividend: f64, divisor: f64) -> f64 {
    dividend % divisor
}

#[cfg(not(target_arch = "hexagon"))]
extern "C" fn double_sqrt(value: f64) -> f64 {
    value.sqrt()
}

#[cfg(target_arch = "hexagon")]
unsafe extern "C" {
    /// From the compiler's support library; a third shorter than libm's `sqrt`.
    #[link_name = "__hexagon_sqrtdf2"]
    safe fn double_sqrt(value: f64) -> f64;
}
