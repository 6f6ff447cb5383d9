//! Arrays. C always gets a copy of the elements, even of a critical array, so that collections need not wait for it.

use basalt_core::{Array, Error, Local, Reference, Result, Thread, exception};
use basalt_layout::Storage;
use basalt_runtime::{Element, Primitive};

use crate::env::Env;
use crate::types::{Buffer, Handle};

// The modes of releasing elements.
const COMMIT: i32 = 1;
const ABORT: i32 = 2;

fn array_of<T: Element>(thread: &Thread, array: Handle) -> Result<Array<'_, T>> {
    let array = thread.get(array.object(thread)?).array();
    array.ok_or_else(|| Error::new(exception::ILLEGAL_ARGUMENT, format!("not an array of {:?}", T::STORAGE)))
}

pub extern "C" fn length(env: &Env, array: Handle) -> i32 {
    env.run(|thread| Ok(thread.get(array.object(thread)?).array_length().unwrap_or(0) as i32))
}

pub extern "C" fn new<T: Element>(env: &Env, length: i32) -> Handle {
    env.run(|thread| thread.new_array_of_class(thread.known().array(T::STORAGE), length).map(Some))
}

pub extern "C" fn new_of_objects(env: &Env, length: i32, component: Handle, initial: Handle) -> Handle {
    env.run(|thread| {
        let class = thread.array_class(component.class(thread)?)?;
        let (array, initial) = (thread.new_array_of_class(class, length)?, initial.local(thread));
        (0..length as u32).try_for_each(|index| store(thread, array, index, initial)).map(|()| Some(array))
    })
}

fn store(thread: &Thread, array: Local, index: u32, element: Option<Local>) -> Result<()> {
    match element.map(|element| thread.class_of(element)).zip(thread.class_of(array).component()) {
        Some((class, component)) if !class.is_subtype_of(component) => {
            Err(Error::new(exception::ARRAY_STORE, class.to_string()))
        }
        _ => {
            thread.set_element(array, index, element);
            Ok(())
        }
    }
}

fn checked_index(thread: &Thread, array: Handle, index: i32) -> Result<u32> {
    let length = array_of::<Reference>(thread, array)?.len();
    let outside = || Error::new(exception::ARRAY_INDEX, format!("Index {index} out of bounds for length {length}"));
    Some(index as u32).filter(|&index| index < length).ok_or_else(outside)
}

pub extern "C" fn element(env: &Env, array: Handle, index: i32) -> Handle {
    env.run(|thread| {
        let element = array_of(thread, array)?.get_ref(checked_index(thread, array, index)?);
        Ok(element.map(|element| thread.local(element)))
    })
}

pub extern "C" fn set_element(env: &Env, array: Handle, index: i32, element: Handle) {
    env.run(|thread| store(thread, array.object(thread)?, checked_index(thread, array, index)?, element.local(thread)));
}

fn region<T: Element>(thread: &Thread, array: Handle, start: i32, count: i32) -> Result<Array<'_, T>> {
    let (array, end) = (array_of(thread, array)?, i64::from(start) + i64::from(count));
    if start < 0 || count < 0 || end > array.len().into() {
        let message = format!("Array region {start}..{end} out of bounds for length {}", array.len());
        return Err(Error::new(exception::ARRAY_INDEX, message));
    }
    Ok(array)
}

/// The C type of a primitive array's elements. It differs from Rust's for a `jboolean`, which may be any byte.
pub trait Stored: Primitive {
    type Raw: Copy;

    fn copy_out(array: Array<Self>, start: u32, target: &mut [Self::Raw]);
    fn copy_in(array: Array<Self>, start: u32, source: &[Self::Raw]);
}

impl Stored for bool {
    type Raw = u8;

    fn copy_out(array: Array<bool>, start: u32, target: &mut [u8]) {
        (start..).zip(target).for_each(|(index, byte)| *byte = array.get(index).into());
    }

    fn copy_in(array: Array<bool>, start: u32, source: &[u8]) {
        (start..).zip(source).for_each(|(index, &byte)| array.set(index, byte != 0));
    }
}

macro_rules! stored_as_themselves {
    ($($type:ty)*) => {$(
        impl Stored for $type {
            type Raw = Self;

            fn copy_out(array: Array<Self>, start: u32, target: &mut [Self]) {
                array.read(start, target);
            }

            fn copy_in(array: Array<Self>, start: u32, source: &[Self]) {
                array.write(start, source);
            }
        }
    )*};
}
stored_as_themselves!(i8 u16 i16 i32 i64 f32 f64);

pub extern "C" fn read_region<T: Stored>(env: &Env, array: Handle, start: i32, count: i32, target: Buffer<T::Raw>) {
    env.run(|thread| {
        region(thread, array, start, count).map(|array| T::copy_out(array, start as u32, target.write(count as usize)))
    });
}

pub extern "C" fn write_region<T: Stored>(env: &Env, array: Handle, start: i32, count: i32, source: Buffer<T::Raw>) {
    env.run(|thread| {
        region(thread, array, start, count).map(|array| T::copy_in(array, start as u32, source.read(count as usize)))
    });
}

pub extern "C" fn elements<T: Stored>(env: &Env, array: Handle, is_copy: Option<&mut u8>) -> Buffer<u8> {
    env.run(|thread| Buffer::copy_of(&array_of::<T>(thread, array)?.to_vec(), is_copy).map(Buffer::cast))
}

pub extern "C" fn release<T: Stored>(env: &Env, array: Handle, copy: Buffer<u8>, mode: i32) {
    let copy = copy.cast::<T::Raw>();
    if mode != ABORT {
        env.run(|thread| array_of(thread, array).map(|array| T::copy_in(array, 0, copy.read(array.len() as usize))));
    }
    if mode != COMMIT {
        copy.free();
    }
}

/// The instance of a generic function for the array's element type.
macro_rules! for_elements_of {
    ($env:expr, $array:expr, $function:ident) => {
        match $env.enter(|thread| basalt_core::Class::of($array.get(thread)?.class()).component()?.storage()) {
            Some(Storage::Boolean) => $function::<bool>,
            Some(Storage::Char) => $function::<u16>,
            Some(Storage::Short) => $function::<i16>,
            Some(Storage::Int) => $function::<i32>,
            Some(Storage::Long) => $function::<i64>,
            Some(Storage::Float) => $function::<f32>,
            Some(Storage::Double) => $function::<f64>,
            _ => $function::<i8>,
        }
    };
}

pub extern "C" fn critical(env: &Env, array: Handle, is_copy: Option<&mut u8>) -> Buffer<u8> {
    for_elements_of!(env, array, elements)(env, array, is_copy)
}

/// Always frees the copy: HotSpot ignores the mode here, so C code does not count on `JNI_COMMIT` keeping it.
pub extern "C" fn release_critical(env: &Env, array: Handle, copy: Buffer<u8>, mode: i32) {
    for_elements_of!(env, array, release)(env, array, copy, if mode == ABORT { ABORT } else { 0 });
}
