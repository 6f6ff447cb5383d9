//! The lock files of `java.util.prefs.FileSystemPreferences`. Failures are given as `errno` values.

use std::path::Path;

use basalt_core::{Local, Natives, Result, Thread};
use basalt_runtime::os::descriptor::{self, Lock};
use basalt_runtime::os::file::{self, CURRENT_DIRECTORY};

use crate::Access;
use crate::arguments::Text;
use crate::host::{blocking, error_number};

pub fn register(natives: &mut Natives) {
    natives
        .class("java/util/prefs/FileSystemPreferences")
        .method("lockFile0", lock_file)
        .method("unlockFile0", |thread: &mut Thread, locked: i32| {
            Ok(blocking(thread, |host| host.close(locked)).map_or_else(|error| error_number(&error), |()| 0))
        })
        .method("chmod", |thread: &mut Thread, Text(name), mode: i32| {
            let outcome = blocking(thread, |host| {
                file::set_mode_at(CURRENT_DIRECTORY, host.allow(Path::new(&name), Access::Write)?, mode as u32, 0)
            });
            Ok(outcome.map_or_else(|error| error_number(&error), |()| 0))
        });
}

/// Gives the descriptor or zero, and then the error.
fn lock_file(thread: &mut Thread, Text(name): Text, mode: i32, shared: bool) -> Result<Local> {
    let (flags, lock) =
        if shared { (libc::O_RDONLY, Lock::Shared) } else { (libc::O_WRONLY | libc::O_CREAT, Lock::Exclusive) };
    let outcome = blocking(thread, |host| {
        let opened = host.open_at(CURRENT_DIRECTORY, Path::new(&name), flags, mode as u32)?;
        descriptor::lock(opened, lock, 0, 0, false).map(|()| opened).inspect_err(|_| drop(host.close(opened)))
    });
    thread.new_primitive_array(&outcome.map_or_else(|error| [0, error_number(&error)], |locked| [locked, 0]))
}
