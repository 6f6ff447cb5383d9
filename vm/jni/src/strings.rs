//! Strings. C always gets a copy, since the collector moves them and most are not stored as UTF-16.

use basalt_classfile::mutf8;
use basalt_core::{Error, Result, Thread};

use crate::env::Env;
use crate::types::{Buffer, Handle, Text};

fn units(thread: &Thread, string: Handle) -> Result<Vec<u16>> {
    string.object(thread).map(|string| thread.read_utf16(thread.get(string)))
}

fn terminated(units: Vec<u16>) -> Vec<u8> {
    [mutf8::encode(units), vec![0]].concat()
}

fn region(thread: &mut Thread, string: Handle, start: i32, count: i32) -> Result<Vec<u16>> {
    let bounds = [start.into(), start.saturating_add(count).into()];
    let part = thread.call_virtual(string.object(thread)?, "substring", "(II)Ljava/lang/String;", &bounds)?;
    Ok(thread.read_utf16(thread.get(part.reference().ok_or_else(Error::null_pointer)?)))
}

pub extern "C" fn new(env: &Env, units: Buffer<u16>, length: i32) -> Handle {
    env.run(|thread| thread.new_string_from_utf16(units.read(length.max(0) as usize)).map(Some))
}

pub extern "C" fn new_utf(env: &Env, text: Text) -> Handle {
    env.run(|thread| text.bytes().map(|text| thread.new_string_from_mutf8(text)).transpose())
}

pub extern "C" fn length(env: &Env, string: Handle) -> i32 {
    env.run(|thread| Ok(thread.call_virtual(string.object(thread)?, "length", "()I", &[])?.int()))
}

pub extern "C" fn utf_length(env: &Env, string: Handle) -> i32 {
    long_utf_length(env, string).try_into().unwrap_or(i32::MAX)
}

pub extern "C" fn long_utf_length(env: &Env, string: Handle) -> i64 {
    env.run(|thread| Ok(mutf8::encode(units(thread, string)?).len() as i64))
}

pub extern "C" fn chars(env: &Env, string: Handle, is_copy: Option<&mut u8>) -> Buffer<u16> {
    env.run(|thread| Buffer::copy_of(&[units(thread, string)?, vec![0]].concat(), is_copy))
}

pub extern "C" fn utf_chars(env: &Env, string: Handle, is_copy: Option<&mut u8>) -> Buffer<u8> {
    env.run(|thread| Buffer::copy_of(&terminated(units(thread, string)?), is_copy))
}

pub extern "C" fn release(_: &Env, _string: Handle, copy: Buffer<u8>) {
    copy.free();
}

pub extern "C" fn read_region(env: &Env, string: Handle, start: i32, count: i32, target: Buffer<u16>) {
    env.run(|thread| {
        region(thread, string, start, count).map(|units| target.write(units.len()).copy_from_slice(&units))
    });
}

pub extern "C" fn read_utf_region(env: &Env, string: Handle, start: i32, count: i32, target: Buffer<u8>) {
    env.run(|thread| {
        let bytes = terminated(region(thread, string, start, count)?);
        target.write(bytes.len()).copy_from_slice(&bytes);
        Ok(())
    });
}
