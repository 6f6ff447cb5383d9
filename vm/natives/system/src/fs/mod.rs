//! The natives of `sun.nio.fs`, the default provider of `java.nio.file`. A failure is a `UnixException`.

mod attributes;
mod dispatcher;
mod linux;

use std::io;

use basalt_core::{Natives, Result, Thread};

use crate::Host;
use crate::host::{blocking, error_number};
use crate::objects::Objects;
use crate::permissions::LastLink;

const DISPATCHER: &str = "sun/nio/fs/UnixNativeDispatcher";

pub fn register(natives: &mut Natives) {
    attributes::register(natives);
    dispatcher::register(natives);
    linux::register(natives);
}

/// Makes system calls that may wait, and throws their failure.
fn unix<T>(thread: &mut Thread, calls: impl FnMut(&Host) -> io::Result<T>) -> Result<T> {
    blocking(thread, calls).map_err(|error| throw(thread, &error))
}

fn throw(thread: &mut Thread, error: &io::Error) -> basalt_core::Error {
    let created = thread.create("sun/nio/fs/UnixException", "(I)V", &[error_number(error).into()]);
    created.map_or_else(|failure| failure, |exception| thread.throw(exception))
}

/// What the `flags` of a call that ends in `at` ask for.
fn last_link(flags: i32) -> LastLink {
    if flags & libc::AT_SYMLINK_NOFOLLOW == 0 { LastLink::Follow } else { LastLink::Keep }
}
