//! Calls into the C library, with failures as [`io::Error`]. Nothing here retries: see [`uninterrupted`].

use std::ffi::{CStr, CString, c_char};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// A Rust value that is valid as the C argument it stands for.
pub(super) trait Argument {
    type Raw;

    fn raw(self) -> Self::Raw;
}

macro_rules! integer_arguments {
    ($($integer:ty)*) => {$(
        impl Argument for $integer {
            type Raw = Self;

            fn raw(self) -> Self {
                self
            }
        }
    )*};
}
integer_arguments!(i32 u32 i64 u64 usize);

impl Argument for &CStr {
    type Raw = *const c_char;

    fn raw(self) -> *const c_char {
        self.as_ptr()
    }
}

impl<T> Argument for &mut T {
    type Raw = *mut T;

    fn raw(self) -> *mut T {
        self
    }
}

/// Calls a function that returns -1 on failure, and that touches no memory but its strings and the one value behind
/// each reference.
macro_rules! call {
    ($function:ident($($argument:expr),*)) => {
        // SAFETY: every argument is an integer, a terminated string or an exclusive reference to a whole value.
        $crate::os::call::check(unsafe { libc::$function($($crate::os::call::Argument::raw($argument)),*) })
    };
}
pub(super) use call;

pub(super) fn check<T: PartialEq + From<i8>>(result: T) -> io::Result<T> {
    if result == T::from(-1) { Err(io::Error::last_os_error()) } else { Ok(result) }
}

pub(super) fn check_size(result: isize) -> io::Result<usize> {
    check(result).map(isize::cast_unsigned)
}

/// For functions that return the error number itself.
pub(super) fn check_code(code: i32) -> io::Result<()> {
    if code == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(code)) }
}

pub(super) fn c_path(path: &Path) -> io::Result<CString> {
    CString::new(path.as_os_str().as_bytes()).map_err(|_| io::Error::from_raw_os_error(libc::EINVAL))
}

/// A C structure of integers and raw pointers, for which all-zero bytes are a value.
pub(super) trait Zeroed: Sized {
    fn zeroed() -> Self {
        // SAFETY: the trait is private to this folder and implemented only for the plain C structures below.
        unsafe { std::mem::zeroed() }
    }
}

macro_rules! zeroed {
    ($($structure:ident)*) => { $(impl Zeroed for libc::$structure {})* };
}
zeroed!(flock group passwd rlimit sigaction statvfs statx sysinfo termios timespec tm);

/// Repeats `operation` for as long as a signal interrupts it.
pub fn uninterrupted<T>(mut operation: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    loop {
        match operation() {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            result => return result,
        }
    }
}

/// The C library's words for an error, without the number that Rust appends.
pub fn describe(error: &io::Error) -> String {
    let text = error.to_string();
    text.rsplit_once(" (os error").map_or(&*text, |(words, _)| words).to_owned()
}
