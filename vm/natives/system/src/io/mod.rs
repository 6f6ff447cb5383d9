//! The natives of `java.io`, and those of `java.util.prefs`.

pub mod file_system;
mod preferences;
pub mod streams;

use basalt_core::{Natives, Thread};
use basalt_runtime::os::descriptor;

use crate::Host;
use crate::host::io_exception;

pub fn register(natives: &mut Natives) {
    file_system::register(natives);
    preferences::register(natives);
    streams::register(natives);
    natives.class("java/io/Console").method("istty", |thread: &mut Thread| {
        let is_terminal = |stream| !Host::of(thread).is_redirected(stream) && descriptor::is_terminal(stream);
        Ok(is_terminal(libc::STDIN_FILENO) && is_terminal(libc::STDOUT_FILENO))
    });
    natives
        .class("jdk/internal/io/JdkConsoleImpl")
        .method("echo", |_: &mut Thread, on: bool| descriptor::set_echo(libc::STDIN_FILENO, on).map_err(io_exception));
}
