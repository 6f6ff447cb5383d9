//! What the class library asks about the system that it runs on, and the memory that it manages by hand.

use std::ffi::CStr;
use std::io;
use std::mem::MaybeUninit;

pub use std::env::var as environment_variable;
pub use std::thread::{available_parallelism, yield_now};

/// The real and effective ids of this process.
pub struct Credentials {
    pub user: u32,
    pub effective_user: u32,
    pub group: u32,
    pub effective_group: u32,
}

pub fn credentials() -> Credentials {
    // SAFETY: these calls take nothing and cannot fail.
    unsafe {
        let (user, group) = (libc::getuid(), libc::getgid());
        Credentials { user, effective_user: libc::geteuid(), group, effective_group: libc::getegid() }
    }
}

/// The name and release of the kernel.
pub fn kernel() -> io::Result<(String, String)> {
    let mut names = MaybeUninit::<libc::utsname>::uninit();
    // SAFETY: `uname` fills the structure with terminated strings when it succeeds, and only then is it read.
    unsafe {
        if libc::uname(names.as_mut_ptr()) != 0 {
            return Err(io::Error::last_os_error());
        }
        let names = names.assume_init_ref();
        let text = |name| CStr::from_ptr(name).to_string_lossy().into_owned();
        Ok((text(names.sysname.as_ptr()), text(names.release.as_ptr())))
    }
}

/// Fills in up to three load averages, and tells how many.
pub fn load_averages(averages: &mut [f64; 3]) -> Option<usize> {
    // SAFETY: there is room for three.
    usize::try_from(unsafe { libc::getloadavg(averages.as_mut_ptr(), 3) }).ok()
}

/// The time on a clock that never goes back, and that all processes share.
pub fn monotonic_nanoseconds() -> i64 {
    let mut time = MaybeUninit::<libc::timespec>::zeroed();
    // SAFETY: the structure is writable, and valid when zeroed.
    let time = unsafe {
        libc::clock_gettime(libc::CLOCK_MONOTONIC, time.as_mut_ptr());
        time.assume_init()
    };
    std::time::Duration::new(time.tv_sec as u64, time.tv_nsec as u32).as_nanos() as i64
}

/// Moves a block to one of `bytes`, or makes a new one if `block` is null. Gives null if there is no room.
///
/// # Safety
/// `block` is null, or came from this function and has not been released or moved since.
pub unsafe fn reallocate(block: *mut u8, bytes: usize) -> *mut u8 {
    // SAFETY: the caller vouches for the block.
    unsafe { libc::realloc(block.cast(), bytes) }.cast()
}

/// # Safety
/// As for [`reallocate`].
pub unsafe fn release(block: *mut u8) {
    // SAFETY: the caller vouches for the block.
    unsafe { libc::free(block.cast()) }
}
