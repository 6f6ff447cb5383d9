//! The user and group databases. `None` means that there is no such entry.

use std::ffi::{CStr, c_char};
use std::io;

use super::call::{Zeroed, check_code};

const LARGEST_ENTRY_BYTES: usize = 16 << 20;

/// Runs one of the `get*_r` functions with a buffer that is large enough, and reads the entry that it finds.
fn look_up<Entry: Zeroed, T>(
    search: impl Fn(*mut Entry, *mut c_char, usize, *mut *mut Entry) -> i32,
    read: impl FnOnce(&Entry) -> T,
) -> io::Result<Option<T>> {
    let mut strings = vec![0; 1024];
    loop {
        let (mut entry, mut found) = (Entry::zeroed(), std::ptr::null_mut());
        match search(&mut entry, strings.as_mut_ptr(), strings.len(), &mut found) {
            libc::ERANGE if strings.len() < LARGEST_ENTRY_BYTES => strings.resize(2 * strings.len(), 0),
            libc::ENOENT | libc::ESRCH => return Ok(None),
            code => return check_code(code).map(|()| (!found.is_null()).then(|| read(&entry))),
        }
    }
}

pub fn user_name(user: u32) -> io::Result<Option<Vec<u8>>> {
    user_text(user, |entry| entry.pw_name)
}

pub fn home_folder(user: u32) -> io::Result<Option<Vec<u8>>> {
    user_text(user, |entry| entry.pw_dir)
}

fn user_text(user: u32, field: fn(&libc::passwd) -> *mut c_char) -> io::Result<Option<Vec<u8>>> {
    // SAFETY: `look_up` passes valid storage, in which the terminated name lives while the entry is read.
    unsafe {
        look_up(
            |entry, strings, length, found| libc::getpwuid_r(user, entry, strings, length, found),
            |entry| CStr::from_ptr(field(entry)).to_bytes().to_vec(),
        )
    }
}

pub fn group_name(group: u32) -> io::Result<Option<Vec<u8>>> {
    // SAFETY: `look_up` passes valid storage, in which the terminated name lives while the entry is read.
    unsafe {
        look_up(
            |entry, strings, length, found| libc::getgrgid_r(group, entry, strings, length, found),
            |entry| CStr::from_ptr(entry.gr_name).to_bytes().to_vec(),
        )
    }
}

pub fn user_named(name: &CStr) -> io::Result<Option<u32>> {
    // SAFETY: the name is terminated, and `look_up` passes valid storage.
    let search =
        |entry, strings, length, found| unsafe { libc::getpwnam_r(name.as_ptr(), entry, strings, length, found) };
    look_up(search, |entry| entry.pw_uid)
}

pub fn group_named(name: &CStr) -> io::Result<Option<u32>> {
    // SAFETY: the name is terminated, and `look_up` passes valid storage.
    let search =
        |entry, strings, length, found| unsafe { libc::getgrnam_r(name.as_ptr(), entry, strings, length, found) };
    look_up(search, |entry| entry.gr_gid)
}
