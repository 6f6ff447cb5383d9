//! `JNINativeInterface_`: the functions in the order of `jni.h`.

use crate::abi::VaList;
use crate::types::{Buffer, Handle, Scalar};
use crate::{arrays, calls, classes, fields, invocation, natives, references, strings};

/// The address of a function.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Entry(pub *const ());

// SAFETY: functions never change.
unsafe impl Sync for Entry {}

impl Entry {
    pub const RESERVED: Entry = Entry(std::ptr::null());
}

macro_rules! entry {
    ($function:expr) => {
        $crate::table::Entry($function as *const ())
    };
}
pub(crate) use entry;

macro_rules! entries {
    ($($function:expr),* $(,)?) => { [$(entry!($function)),*] };
}

/// An instance of a generic function for each of the given types, and then for each numeric one.
macro_rules! per_type {
    ($module:ident::$function:ident: $($first:ty),*) => {
        per_type!(@each $module $function $($first,)* i8, u16, i16, i32, i64, f32, f64)
    };
    (@each $module:ident $function:ident $($type:ty),*) => { entries![$($module::$function::<$type>),*] };
}

macro_rules! call_forms {
    ($name:ident, $variadic:ident, $function:ident) => {
        const fn $name() -> [[Entry; 3]; 10] {
            const fn forms<T: Scalar>() -> [Entry; 3] {
                entries![calls::$variadic::<T>, calls::$function::<T, &mut VaList>, calls::$function::<T, Buffer<u64>>]
            }
            [
                forms::<Handle>(),
                forms::<bool>(),
                forms::<i8>(),
                forms::<u16>(),
                forms::<i16>(),
                forms::<i32>(),
                forms::<i64>(),
                forms::<f32>(),
                forms::<f64>(),
                forms::<()>(),
            ]
        }
    };
}
call_forms!(virtual_calls, virtually_variadic, virtually);
call_forms!(nonvirtual_calls, exactly_variadic, exactly);
call_forms!(static_calls, statically_variadic, statically);

#[repr(C)]
pub struct Table {
    reserved: [Entry; 4],
    classes: [Entry; 9],
    exceptions: [Entry; 6],
    references: [Entry; 8],
    objects: [Entry; 7],
    instance_calls: [[[Entry; 3]; 10]; 2],
    field_id: Entry,
    fields: [[Entry; 9]; 2],
    static_method_id: Entry,
    static_calls: [[Entry; 3]; 10],
    static_field_id: Entry,
    static_fields: [[Entry; 9]; 2],
    strings: [Entry; 8],
    object_arrays: [Entry; 4],
    primitive_arrays: [[Entry; 8]; 5],
    later_additions: [Entry; 21],
}

const _: () = assert!(size_of::<Table>() == 236 * size_of::<Entry>());

/// A `jboolean` that C passes may be any byte, so it is taken as one.
const FIELDS: [[Entry; 9]; 2] = [per_type!(fields::get: Handle, bool), per_type!(fields::set: Handle, i8)];

pub static FUNCTIONS: Table = Table {
    reserved: [Entry::RESERVED; 4],
    classes: entries![
        invocation::version,
        classes::define,
        classes::find,
        classes::from_reflected_method,
        classes::from_reflected_field,
        classes::to_reflected_method,
        classes::superclass,
        classes::is_assignable,
        classes::to_reflected_field,
    ],
    exceptions: entries![
        classes::throw,
        classes::throw_new,
        classes::exception_occurred,
        classes::exception_describe,
        classes::exception_clear,
        classes::fatal_error,
    ],
    references: entries![
        references::push_frame,
        references::pop_frame,
        references::new_global,
        references::delete,
        references::delete,
        references::is_same,
        references::new_local,
        references::ensure_capacity,
    ],
    objects: entries![
        classes::allocate_object,
        calls::new_object_variadic,
        calls::new_object::<&mut VaList>,
        calls::new_object::<Buffer<u64>>,
        classes::class_of,
        classes::is_instance,
        classes::method_id::<false>,
    ],
    instance_calls: [virtual_calls(), nonvirtual_calls()],
    field_id: entry!(classes::field_id::<false>),
    fields: FIELDS,
    static_method_id: entry!(classes::method_id::<true>),
    static_calls: static_calls(),
    static_field_id: entry!(classes::field_id::<true>),
    static_fields: FIELDS,
    strings: entries![
        strings::new,
        strings::length,
        strings::chars,
        strings::release,
        strings::new_utf,
        strings::utf_length,
        strings::utf_chars,
        strings::release,
    ],
    object_arrays: entries![arrays::length, arrays::new_of_objects, arrays::element, arrays::set_element],
    primitive_arrays: [
        per_type!(arrays::new: bool),
        per_type!(arrays::elements: bool),
        per_type!(arrays::release: bool),
        per_type!(arrays::read_region: bool),
        per_type!(arrays::write_region: bool),
    ],
    later_additions: entries![
        natives::register,
        natives::unregister,
        references::monitor_enter,
        references::monitor_exit,
        invocation::java_vm,
        strings::read_region,
        strings::read_utf_region,
        arrays::critical,
        arrays::release_critical,
        strings::chars,
        strings::release,
        references::new_weak,
        references::delete,
        classes::exception_check,
        references::new_direct_buffer,
        references::buffer_address,
        references::buffer_capacity,
        references::kind,
        classes::module,
        classes::is_virtual_thread,
        strings::long_utf_length,
    ],
};
