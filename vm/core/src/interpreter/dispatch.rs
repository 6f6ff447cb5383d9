//! The loop that runs words. It does only what cannot collect, block or throw, and stops for everything else.
//!
//! Each handler fetches the next word before it stores anything, so that the fetch need not wait for the store.

use std::sync::atomic::Ordering::{Acquire, Relaxed};

use basalt_layout::call::Cell;
use basalt_layout::class::ClassHeader;
use basalt_layout::foreign::ImplicitException;
use basalt_layout::object::{CLASS_OFFSET, ELEMENTS_OFFSET, LENGTH_OFFSET};
use basalt_layout::{ClassId, MethodId, Rotate, Storage};
use basalt_runtime::atomic;
use basalt_runtime::class::MIRROR_CLASS_OFFSET;
use basalt_runtime::os::memory::pointer;

use super::stack::Stack;
use super::word::{Address, Op, Word};
use crate::handles::{handle_target, member_method};
use crate::profile::{self, ClassRow};
use crate::{Class, Field, Method, MethodRef, Ref, Site, Thread};

/// Why the loop stopped. The innermost record is then stopped at the word in question.
pub(super) enum Stop {
    /// With the two details that the exception takes.
    Implicit(ImplicitException, u32, u32),
    /// The word calls this method, which the loop cannot enter by itself.
    Call(MethodRef),
    /// The caller has to run this word.
    Defer(Word),
}

/// A type that a frame slot can hold.
trait Slot: Copy {
    /// # Safety
    /// `slot` is in the running frame.
    unsafe fn store(self, slot: *mut u64);
}

macro_rules! slot_types {
    ($($type:ty: $bits:ty, $to_bits:expr;)*) => {$(
        impl Slot for $type {
            #[inline(always)]
            unsafe fn store(self, slot: *mut u64) {
                // SAFETY: the caller vouches for the slot, which is aligned and wide enough.
                unsafe { slot.cast::<$bits>().write($to_bits(self) as $bits) }
            }
        }
    )*};
}

// A 64-bit host writes the whole slot, or a later move of it would stall.
slot_types! {
    i32: usize, i32::cast_unsigned;
    u32: usize, u32::from;
    f32: usize, f32::to_bits;
    i64: u64, i64::cast_unsigned;
    u64: u64, u64::from;
    f64: f64, f64::from;
}

/// # Safety
/// `address` is that of a `T` in an object or in metadata.
#[inline(always)]
unsafe fn load<T>(address: u32) -> T {
    // SAFETY: the caller vouches for the address.
    unsafe { pointer::<T>(address).read() }
}

/// Gives -1, 0 or 1, or `unordered`.
#[inline(always)]
fn compare<T: PartialOrd>(left: T, right: T, unordered: i32) -> i32 {
    left.partial_cmp(&right).map_or(unordered, |ordering| ordering as i32)
}

/// Runs the innermost frame, with `word` standing in for the instruction at `pc`.
///
/// # Safety
/// `pc` is in a translation of that frame's method, and the slots hold what its bytecode has there.
pub(super) unsafe fn dispatch(thread: &mut Thread, pc: Address, mut word: Word) -> Stop {
    let mut fuel = thread.stack.fuel;
    // SAFETY: the code is verified or trusted, so each slot that a word names is in the frame and holds the kind that
    // the word expects, each jump leads to a word, and a reference that is not null is an object with the field,
    // element type or method that the word uses. Linking gave the immediates, and nothing here can collect.
    unsafe {
        let mut next = pc.add(1);
        let mut slots = (*thread.stack.top).slots;
        let object = |address| Ref::from_address(address);
        let stop = 'run: loop {
            macro_rules! slot {
                (a) => {
                    slots.cast::<u32>().add(word.raw_a()).cast::<u64>()
                };
                (b) => {
                    slots.cast::<u32>().add(word.raw_b()).cast::<u64>()
                };
                (c) => {
                    slots.cast::<u32>().add(word.raw_c()).cast::<u64>()
                };
            }
            macro_rules! get {
                ($type:ty, $field:ident) => {
                    slot!($field).cast::<$type>().read()
                };
            }
            macro_rules! jump {
                ($distance:expr) => {{
                    next = next.offset($distance as isize);
                    word = Word::at(next.sub(1));
                }};
            }
            macro_rules! advance {
                () => {{
                    word = Word::at(next);
                    next = next.add(1);
                }};
            }
            macro_rules! set {
                ($value:expr) => {{
                    let (value, slot) = ($value, slot!(a));
                    advance!();
                    Slot::store(value, slot);
                }};
            }
            macro_rules! raise {
                ($exception:ident) => {
                    raise!($exception, 0, 0)
                };
                ($exception:ident, $first:expr, $second:expr) => {{
                    std::hint::cold_path();
                    break 'run Stop::Implicit(ImplicitException::$exception, $first, $second);
                }};
            }
            macro_rules! defer {
                () => {{
                    std::hint::cold_path();
                    break 'run Stop::Defer(word);
                }};
            }
            macro_rules! attempt {
                ($succeeds:expr) => {
                    if $succeeds { advance!() } else { defer!() }
                };
            }
            macro_rules! divide {
                ($type:ty, $operation:ident) => {
                    match get!($type, c) {
                        0 => raise!(DivisionByZero),
                        divisor => set!(get!($type, b).$operation(divisor)),
                    }
                };
            }
            macro_rules! branch {
                ($is_taken:expr) => {
                    if $is_taken { jump!(word.signed_c()) } else { advance!() }
                };
            }
            macro_rules! step {
                ($step:expr, $goes_on:expr) => {{
                    let (counter, slot) = (get!(i32, a).wrapping_add($step), slot!(a));
                    fuel -= 1;
                    branch!($goes_on(counter) & (fuel >= 0));
                    counter.store(slot);
                }};
            }
            macro_rules! object {
                ($field:ident) => {
                    match get!(u32, $field) {
                        0 => raise!(NullPointer),
                        object => object,
                    }
                };
            }
            macro_rules! class_of {
                ($object:expr) => {
                    ClassId(load($object + CLASS_OFFSET))
                };
            }
            macro_rules! element {
                ($type:ty) => {{
                    let (array, index) = (object!(b), get!(u32, c));
                    let length: u32 = load(array + LENGTH_OFFSET);
                    if index >= length {
                        raise!(ArrayIndex, index, length);
                    }
                    pointer::<$type>(array + ELEMENTS_OFFSET).add(index as usize)
                }};
            }
            macro_rules! field {
                ($type:ty) => {
                    pointer::<$type>(object!(b) + word.raw_c() as u32)
                };
            }
            macro_rules! static_field {
                ($type:ty) => {{
                    let field = &*pointer::<Field>(word.immediate());
                    pointer::<$type>((*pointer::<ClassHeader>(field.class.0)).mirror.as_ptr().read() + field.offset)
                }};
            }
            macro_rules! put {
                ($place:expr, $value:expr) => {{
                    let (place, value) = ($place, $value);
                    advance!();
                    place.write(value);
                    place.addr() as u32
                }};
            }
            macro_rules! call {
                ($method:expr) => {{
                    let (method, arguments): (MethodRef, _) = ($method, slot!(a));
                    let (linkage, record) = (&method.linkage, thread.stack.top);
                    let budget = linkage.budget.load(Acquire);
                    if budget == 0 || !Stack::has_room(record, arguments, linkage.frame_bytes.load(Relaxed) as usize) {
                        std::hint::cold_path();
                        break 'run Stop::Call(method);
                    }
                    let caller = std::mem::replace(&mut next, linkage.start.load(Relaxed)).sub(1);
                    advance!();
                    linkage.budget.store(budget - 1, Relaxed);
                    (*record).word = caller;
                    thread.stack.top = record.sub(1);
                    (*record.sub(1)).slots = arguments;
                    (*record.sub(1)).owner = method.id().0;
                    slots = arguments;
                }};
            }
            macro_rules! leave {
                () => {{
                    let record = thread.stack.top.add(1);
                    (next, slots) = ((*record).word.add(1), (*record).slots);
                    advance!();
                    thread.stack.top = record;
                }};
            }

            match word.op() {
                Op::Nop => advance!(),
                Op::Move => set!(get!(u64, b)),
                Op::MoveTwo => {
                    let (second, slot) = (get!(u64, c), slot!(a).add(1));
                    set!(get!(u64, b));
                    slot.write(second);
                }
                Op::Constant => set!(i64::from(word.immediate() as i32)),
                Op::WideConstant => {
                    let bits = next.read();
                    next = next.add(1);
                    set!(bits);
                }
                Op::ObjectConstant => set!(load::<u32>(word.immediate())),

                Op::IntAdd => set!(get!(i32, b).wrapping_add(get!(i32, c))),
                Op::IntSubtract => set!(get!(i32, b).wrapping_sub(get!(i32, c))),
                Op::IntMultiply => set!(get!(i32, b).wrapping_mul(get!(i32, c))),
                Op::IntDivide => divide!(i32, wrapping_div),
                Op::IntRemainder => divide!(i32, wrapping_rem),
                Op::IntNegate => set!(get!(i32, b).wrapping_neg()),
                Op::IntShiftLeft => set!(get!(i32, b).wrapping_shl(get!(u32, c))),
                Op::IntShiftRight => set!(get!(i32, b).wrapping_shr(get!(u32, c))),
                Op::IntUnsignedShiftRight => set!(get!(u32, b).wrapping_shr(get!(u32, c))),
                Op::IntAnd => set!(get!(i32, b) & get!(i32, c)),
                Op::IntOr => set!(get!(i32, b) | get!(i32, c)),
                Op::IntXor => set!(get!(i32, b) ^ get!(i32, c)),

                Op::LongAdd => set!(get!(i64, b).wrapping_add(get!(i64, c))),
                Op::LongSubtract => set!(get!(i64, b).wrapping_sub(get!(i64, c))),
                Op::LongMultiply => set!(get!(i64, b).wrapping_mul(get!(i64, c))),
                Op::LongDivide => divide!(i64, wrapping_div),
                Op::LongRemainder => divide!(i64, wrapping_rem),
                Op::LongNegate => set!(get!(i64, b).wrapping_neg()),
                Op::LongShiftLeft => set!(get!(i64, b).wrapping_shl(get!(u32, c))),
                Op::LongShiftRight => set!(get!(i64, b).wrapping_shr(get!(u32, c))),
                Op::LongUnsignedShiftRight => set!(get!(u64, b).wrapping_shr(get!(u32, c))),
                Op::LongAnd => set!(get!(i64, b) & get!(i64, c)),
                Op::LongOr => set!(get!(i64, b) | get!(i64, c)),
                Op::LongXor => set!(get!(i64, b) ^ get!(i64, c)),

                Op::FloatAdd => set!(get!(f32, b) + get!(f32, c)),
                Op::FloatSubtract => set!(get!(f32, b) - get!(f32, c)),
                Op::FloatMultiply => set!(get!(f32, b) * get!(f32, c)),
                Op::FloatDivide => set!(get!(f32, b) / get!(f32, c)),
                Op::FloatRemainder => set!(get!(f32, b) % get!(f32, c)),
                Op::FloatNegate => set!(-get!(f32, b)),
                Op::DoubleAdd => set!(get!(f64, b) + get!(f64, c)),
                Op::DoubleSubtract => set!(get!(f64, b) - get!(f64, c)),
                Op::DoubleMultiply => set!(get!(f64, b) * get!(f64, c)),
                Op::DoubleDivide => set!(get!(f64, b) / get!(f64, c)),
                Op::DoubleRemainder => set!(get!(f64, b) % get!(f64, c)),
                Op::DoubleNegate => set!(-get!(f64, b)),

                Op::IntAddSmall => set!(get!(i32, b).wrapping_add(word.signed_c())),
                Op::IntMultiplySmall => set!(get!(i32, b).wrapping_mul(word.signed_c())),
                Op::IntAndSmall => set!(get!(i32, b) & word.signed_c()),
                Op::IntOrSmall => set!(get!(i32, b) | word.signed_c()),
                Op::IntXorSmall => set!(get!(i32, b) ^ word.signed_c()),
                Op::IntShiftLeftSmall => set!(get!(i32, b).wrapping_shl(word.raw_c() as u32)),
                Op::IntShiftRightSmall => set!(get!(i32, b).wrapping_shr(word.raw_c() as u32)),
                Op::IntUnsignedShiftRightSmall => set!(get!(u32, b).wrapping_shr(word.raw_c() as u32)),
                Op::LongAddSmall => set!(get!(i64, b).wrapping_add(word.signed_c().into())),
                Op::LongAndSmall => set!(get!(i64, b) & i64::from(word.signed_c())),
                Op::LongShiftLeftSmall => set!(get!(i64, b).wrapping_shl(word.raw_c() as u32)),
                Op::LongShiftRightSmall => set!(get!(i64, b).wrapping_shr(word.raw_c() as u32)),
                Op::LongUnsignedShiftRightSmall => set!(get!(u64, b).wrapping_shr(word.raw_c() as u32)),

                // Rust's casts round, saturate and treat NaN as Java's do.
                Op::IntToLong => set!(i64::from(get!(i32, b))),
                Op::IntToFloat => set!(get!(i32, b) as f32),
                Op::IntToDouble => set!(f64::from(get!(i32, b))),
                Op::LongToFloat => set!(get!(i64, b) as f32),
                Op::LongToDouble => set!(get!(i64, b) as f64),
                Op::FloatToInt => set!(get!(f32, b) as i32),
                Op::FloatToLong => set!(get!(f32, b) as i64),
                Op::FloatToDouble => set!(f64::from(get!(f32, b))),
                Op::DoubleToInt => set!(get!(f64, b) as i32),
                Op::DoubleToLong => set!(get!(f64, b) as i64),
                Op::DoubleToFloat => set!(get!(f64, b) as f32),
                Op::IntToByte => set!(i32::from(get!(i8, b))),
                Op::IntToChar => set!(i32::from(get!(u16, b))),
                Op::IntToShort => set!(i32::from(get!(i16, b))),
                Op::LongCompare => set!(get!(i64, b).cmp(&get!(i64, c)) as i32),
                Op::FloatCompareLess => set!(compare(get!(f32, b), get!(f32, c), -1)),
                Op::FloatCompareGreater => set!(compare(get!(f32, b), get!(f32, c), 1)),
                Op::DoubleCompareLess => set!(compare(get!(f64, b), get!(f64, c), -1)),
                Op::DoubleCompareGreater => set!(compare(get!(f64, b), get!(f64, c), 1)),

                Op::IfEqual => branch!(get!(i32, a) == get!(i32, b)),
                Op::IfNotEqual => branch!(get!(i32, a) != get!(i32, b)),
                Op::IfLess => branch!(get!(i32, a) < get!(i32, b)),
                Op::IfLessOrEqual => branch!(get!(i32, a) <= get!(i32, b)),
                Op::IfEqualSmall => branch!(get!(i32, a) == word.signed_b()),
                Op::IfNotEqualSmall => branch!(get!(i32, a) != word.signed_b()),
                Op::IfLessSmall => branch!(get!(i32, a) < word.signed_b()),
                Op::IfLessOrEqualSmall => branch!(get!(i32, a) <= word.signed_b()),
                Op::IfGreaterSmall => branch!(get!(i32, a) > word.signed_b()),
                Op::IfGreaterOrEqualSmall => branch!(get!(i32, a) >= word.signed_b()),
                Op::IfLongEqual => branch!(get!(i64, a) == get!(i64, b)),
                Op::IfLongNotEqual => branch!(get!(i64, a) != get!(i64, b)),
                Op::IfLongLess => branch!(get!(i64, a) < get!(i64, b)),
                Op::IfLongLessOrEqual => branch!(get!(i64, a) <= get!(i64, b)),
                Op::IfFloatEqual => branch!(get!(f32, a) == get!(f32, b)),
                Op::IfFloatNotEqual => branch!(get!(f32, a) != get!(f32, b)),
                Op::IfFloatLess => branch!(get!(f32, a) < get!(f32, b)),
                Op::IfFloatLessOrEqual => branch!(get!(f32, a) <= get!(f32, b)),
                Op::IfFloatNotLess => branch!(!get!(f32, a).lt(&get!(f32, b))),
                Op::IfFloatNotLessOrEqual => branch!(!get!(f32, a).le(&get!(f32, b))),
                Op::IfDoubleEqual => branch!(get!(f64, a) == get!(f64, b)),
                Op::IfDoubleNotEqual => branch!(get!(f64, a) != get!(f64, b)),
                Op::IfDoubleLess => branch!(get!(f64, a) < get!(f64, b)),
                Op::IfDoubleLessOrEqual => branch!(get!(f64, a) <= get!(f64, b)),
                Op::IfDoubleNotLess => branch!(!get!(f64, a).lt(&get!(f64, b))),
                Op::IfDoubleNotLessOrEqual => branch!(!get!(f64, a).le(&get!(f64, b))),

                Op::Jump => jump!(word.immediate() as i32),
                Op::Loop => {
                    fuel -= 1;
                    if fuel < 0 {
                        defer!();
                    }
                    jump!(word.immediate() as i32);
                }
                Op::Step => step!(word.signed_b(), |_| true),
                Op::StepIfLess => step!(1, |counter| counter < get!(i32, b)),
                Op::StepIfLessSmall => step!(1, |counter| counter < word.signed_b()),
                Op::TableSwitch => {
                    let position = get!(i32, a).wrapping_sub(Word::at(next).key()) as u32;
                    let row = if position < word.immediate() { 1 + position as usize } else { 0 };
                    jump!(Word::at(next.add(row)).immediate() as i32);
                }
                Op::LookupSwitch => {
                    let cases = std::slice::from_raw_parts(next.add(1), word.immediate() as usize);
                    let row = cases
                        .binary_search_by_key(&get!(i32, a), |&case| Word::from_bits(case).key())
                        .map_or(0, |case| 1 + case);
                    jump!(Word::at(next.add(row)).immediate() as i32);
                }

                Op::LoadByte => set!(i32::from(element!(i8).read())),
                Op::LoadChar => set!(i32::from(element!(u16).read())),
                Op::LoadShort => set!(i32::from(element!(i16).read())),
                Op::LoadWord => set!(element!(u32).read()),
                Op::LoadWide => set!(element!(u64).read()),
                Op::StoreByte => {
                    let place = element!(u8);
                    let tag = (*pointer::<ClassHeader>(class_of!(get!(u32, b)).0)).array_tag;
                    put!(place, get!(u8, a) & if tag == 1 + Storage::Boolean as u32 { 1 } else { u8::MAX });
                }
                Op::StoreShort => _ = put!(element!(u16), get!(u16, a)),
                Op::StoreWord => _ = put!(element!(u32), get!(u32, a)),
                Op::StoreWide => _ = put!(element!(u64), get!(u64, a)),
                Op::StoreReference => {
                    let (place, value) = (element!(u32), get!(u32, a));
                    let component = ClassId((*pointer::<ClassHeader>(class_of!(get!(u32, b)).0)).component);
                    if value != 0 && !Class::is_subtype(class_of!(value), Class::of(component)) {
                        raise!(ArrayStore, class_of!(value).0, 0);
                    }
                    thread.mark_card(put!(place, value));
                }
                Op::ArrayLength => set!(load::<u32>(object!(b) + LENGTH_OFFSET)),

                Op::GetByte => set!(i32::from(field!(i8).read())),
                Op::GetChar => set!(i32::from(field!(u16).read())),
                Op::GetShort => set!(i32::from(field!(i16).read())),
                Op::GetWord => set!(field!(u32).read()),
                Op::GetWide => set!(field!(u64).read()),
                Op::PutBoolean => _ = put!(field!(u8), get!(u8, a) & 1),
                Op::PutByte => _ = put!(field!(u8), get!(u8, a)),
                Op::PutShort => _ = put!(field!(u16), get!(u16, a)),
                Op::PutWord => _ = put!(field!(u32), get!(u32, a)),
                Op::PutWide => _ = put!(field!(u64), get!(u64, a)),
                Op::PutReference => thread.mark_card(put!(field!(u32), get!(u32, a))),
                Op::PutVolatileWord => {
                    atomic::store(field!(i32), get!(i32, a));
                    advance!();
                }
                Op::PutVolatileWide => {
                    atomic::store(field!(i64), get!(i64, a));
                    advance!();
                }
                Op::PutVolatileReference => {
                    let place = field!(i32);
                    atomic::store(place, get!(i32, a));
                    thread.mark_card(place.addr() as u32);
                    advance!();
                }

                Op::GetStaticByte => set!(i32::from(static_field!(i8).read())),
                Op::GetStaticWord => set!(static_field!(u32).read()),
                Op::GetStaticWide => set!(static_field!(u64).read()),
                Op::PutStaticWord => _ = put!(static_field!(u32), get!(u32, a)),
                Op::PutStaticWide => _ = put!(static_field!(u64), get!(u64, a)),
                Op::PutStaticReference => thread.mark_card(put!(static_field!(u32), get!(u32, a))),

                Op::New => match thread.try_allocate_instance(ClassId(word.immediate())) {
                    Some(object) => set!(object.address()),
                    None => defer!(),
                },
                Op::NewArray => match thread.try_allocate_array(ClassId(word.immediate()), get!(u32, a)) {
                    Some(array) => set!(array.address()),
                    None => defer!(),
                },
                Op::CheckCast => {
                    let (object, wanted) = (get!(u32, a), &*pointer::<Class>(word.immediate()));
                    if object != 0 && !Class::is_subtype(class_of!(object), wanted) {
                        raise!(ClassCast, class_of!(object).0, wanted.id().0);
                    }
                    advance!();
                }
                Op::InstanceOf => {
                    let (object, wanted) = (get!(u32, a), &*pointer::<Class>(word.immediate()));
                    set!(i32::from(object != 0 && Class::is_subtype(class_of!(object), wanted)));
                }

                Op::InvokeStatic => call!(Method::of(MethodId(word.immediate()))),
                Op::InvokeDirect => {
                    object!(a);
                    call!(Method::of(MethodId(word.immediate())));
                }
                Op::InvokeVirtual => {
                    let cell = &*pointer::<Cell>(class_of!(object!(a)).0 + word.immediate());
                    call!(Method::of(MethodId(cell.method.as_ptr().read())));
                }
                Op::InvokeInterface => match Class::find_interface_cell(class_of!(object!(a)), word.immediate()) {
                    Some(cell) => call!(Method::of(MethodId(cell.method.as_ptr().read()))),
                    None => defer!(),
                },
                Op::InvokeSite => {
                    let site = &*pointer::<Site>(word.immediate());
                    if let Some(appendix) = site.appendix {
                        let last = word.a() + site.adapter.execution().argument_slots - 1;
                        Ref::address_of(appendix.get(thread)).store(slots.add(last));
                    }
                    call!(site.adapter);
                }
                Op::InvokeBasic => match object(get!(u32, a)).and_then(|handle| handle_target(thread.vm(), handle)) {
                    Some(method) => call!(method),
                    None => defer!(),
                },
                Op::InvokeMember => match object(get!(u32, b)).and_then(|member| member_method(thread.vm(), member)) {
                    Some(method) if get!(u32, c) != 0 => call!(method),
                    _ => defer!(),
                },
                Op::DoubleSqrt => set!(get!(f64, a).sqrt()),
                Op::IntRotateLeft => set!(get!(u32, a).rotated(get!(u32, b))),
                Op::IntRotateRight => set!(get!(u32, a).rotated(get!(u32, b).wrapping_neg())),
                Op::LongRotateLeft => set!(get!(u64, a).rotated(get!(u32, b))),
                Op::LongRotateRight => set!(get!(u64, a).rotated(get!(u32, b).wrapping_neg())),
                Op::GetClass => set!((*pointer::<ClassHeader>(class_of!(object!(a)).0)).mirror.as_ptr().read()),
                Op::IsInstance => {
                    let (wanted, object) = (Class::of(ClassId(load(object!(a) + MIRROR_CLASS_OFFSET))), get!(u32, b));
                    set!(i32::from(object != 0 && Class::is_subtype(class_of!(object), wanted)));
                }
                Op::Return => leave!(),
                Op::ReturnValue => {
                    let (value, slot) = (get!(u64, a), slots);
                    leave!();
                    slot.write(value);
                }

                Op::Count => {
                    let counter = &*pointer(word.immediate());
                    advance!();
                    profile::count(counter);
                }
                Op::CountClass => {
                    let (row, object) = (&*pointer::<ClassRow>(word.immediate()), get!(u32, a));
                    advance!();
                    if object == 0 { row.record_null() } else { row.record(class_of!(object)) }
                }

                Op::MonitorEnter => attempt!(object(get!(u32, a)).is_some_and(|lock| thread.try_lock_for_frame(lock))),
                Op::MonitorExit => attempt!(thread.unlock_for_frame(get!(u32, a)).is_ok()),
                Op::LockMethod => {
                    let lock = thread.method_lock();
                    attempt!(thread.try_lock_for_frame(lock));
                }
                Op::UnlockFrame => attempt!(thread.try_unlock_frame()),

                Op::Link | Op::AccessField | Op::NewMultiArray | Op::Throw | Op::Exit => defer!(),
            }
        };
        (*thread.stack.top).stop_at(next.sub(1));
        thread.stack.fuel = fuel;
        stop
    }
}
