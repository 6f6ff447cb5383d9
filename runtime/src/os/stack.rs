//! How much native stack the calling thread has left.

use std::io;

use super::call::{Zeroed, call, check_code};
use super::signal::ThreadId;

/// What the main thread may have used before it asks: its arguments, its environment and its callers' frames.
const MAIN_THREAD_SHARE: u64 = 2;
const MAIN_THREAD_MOST: u64 = 8 << 20;

pub fn remaining_bytes() -> io::Result<usize> {
    // Under qemu `pthread_getattr_np` never returns for the main thread, so that one gets a part of its limit.
    if ThreadId::current().0.cast_unsigned() == std::process::id() {
        let mut limit = libc::rlimit::zeroed();
        call!(getrlimit(libc::RLIMIT_STACK, &mut limit))?;
        return Ok((limit.rlim_cur.min(MAIN_THREAD_MOST) / MAIN_THREAD_SHARE) as usize);
    }
    let (mut lowest, mut size) = (std::ptr::null_mut(), 0);
    // SAFETY: the attributes are used only after `pthread_getattr_np` has initialized them, and are destroyed once.
    unsafe {
        let mut attributes = std::mem::zeroed();
        check_code(libc::pthread_getattr_np(libc::pthread_self(), &mut attributes))?;
        libc::pthread_attr_getstack(&attributes, &mut lowest, &mut size);
        libc::pthread_attr_destroy(&mut attributes);
    }
    Ok((&raw const size).addr().saturating_sub(lowest.addr()))
}
