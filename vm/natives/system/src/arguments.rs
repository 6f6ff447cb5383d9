//! Parameter types that turn the JDK's ways of naming things into Rust's.

use std::ffi::{CStr, OsStr};
use std::os::fd::RawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use basalt_core::{Argument, Arguments, Error, Local, Result, Thread, exception};
use basalt_layout::Storage;

use crate::objects::{Objects, follow, get};

macro_rules! converted {
    ($($type:ty, $raw:ty, $convert:expr;)*) => {$(
        impl Argument for $type {
            const STORAGE: Storage = <$raw as Argument>::STORAGE;

            fn take(thread: &Thread, arguments: &mut Arguments) -> Result<Self> {
                let convert: fn(&Thread, $raw) -> Result<Self> = $convert;
                convert(thread, <$raw>::take(thread, arguments)?)
            }
        }
    )*};
}

converted! {
    Address, i64, |_, address| Ok(Address(address as usize));
    Bytes, Local, |thread, array| Ok(Bytes(thread.array(array).to_bytes()));
    Descriptor, Local, |thread, object| get(thread.get(object), "fd").map(Descriptor);
    Text, Local, |thread, string| Ok(Text(thread.read_string(thread.get(string))));
    FilePath, Local, |thread, file| Ok(FilePath(thread.read_string(follow(thread.get(file), "path")?).into()));
    OpenStream, Local, OpenStream::of;
}

/// The contents of a `byte[]`.
pub struct Bytes(pub Vec<u8>);

/// The number in a `java.io.FileDescriptor`.
#[derive(Clone, Copy)]
pub struct Descriptor(pub RawFd);

/// The path in a `java.io.File`.
pub struct FilePath(pub PathBuf);

/// The descriptor of a file stream that has not been closed.
#[derive(Clone, Copy)]
pub struct OpenStream(pub RawFd);

impl OpenStream {
    pub fn of(thread: &Thread, stream: Local) -> Result<OpenStream> {
        match get(follow(thread.get(stream), "fd")?, "fd")? {
            -1 => Err(Error::new(exception::IO, "Stream Closed")),
            descriptor => Ok(OpenStream(descriptor)),
        }
    }
}

/// The contents of a `String`.
pub struct Text(pub String);

/// Memory outside the heap, which the JDK lends to one of its private natives for the length of the call.
///
/// One comes only from such an argument. The JDK's callers keep the memory allocated and as large as they say.
#[derive(Clone, Copy)]
pub struct Address(usize);

impl Address {
    pub fn number(self) -> usize {
        self.0
    }

    pub fn pointer<T>(self) -> *mut T {
        std::ptr::with_exposed_provenance_mut(self.0)
    }

    /// `count` values of a C type that any bytes are valid for.
    pub fn slice<'call, T: Plain>(self, count: i32) -> &'call mut [T] {
        match usize::try_from(count) {
            // SAFETY: the JDK allocated room for this many values with `malloc`, and lends it to this call.
            Ok(count @ 1..) => unsafe { std::slice::from_raw_parts_mut(self.pointer(), count) },
            _ => &mut [],
        }
    }

    pub fn bytes<'call>(self, length: i32) -> &'call mut [u8] {
        self.slice(length)
    }

    /// The buffers that an array of `iovec` describes.
    pub fn buffers<'call>(self, count: i32) -> impl Iterator<Item = &'call mut [u8]> {
        self.slice::<libc::iovec>(count).iter().map(|part| Address(part.iov_base.addr()).bytes(part.iov_len as i32))
    }

    pub fn c_string<'call>(self) -> &'call CStr {
        // SAFETY: the JDK terminates each name that it copies to native memory.
        unsafe { CStr::from_ptr(self.pointer()) }
    }

    pub fn path<'call>(self) -> &'call Path {
        Path::new(OsStr::from_bytes(self.c_string().to_bytes()))
    }

    /// Whether the `int` here, which another thread may set, is not zero. A null address stands for zero.
    pub fn is_set(self) -> bool {
        // SAFETY: the JDK keeps the `int` allocated until the call has returned.
        self.0 != 0 && unsafe { self.pointer::<i32>().read_volatile() } != 0
    }
}

/// A type without invalid values.
pub trait Plain: 'static {}

impl Plain for u8 {}
impl Plain for libc::epoll_event {}
impl Plain for libc::iovec {}
impl Plain for libc::pollfd {}
