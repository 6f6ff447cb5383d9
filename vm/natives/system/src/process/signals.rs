//! `jdk.internal.misc.Signal`. Only a VM that has the process to itself handles signals; the launcher dispatches them.

use basalt_core::{Error, Natives, Result, Thread, exception};
use basalt_runtime::os::signal::{self, Disposition};
use basalt_runtime::os::{self, process};

use crate::Host;
use crate::arguments::Text;
use crate::permissions::require;

/// By the numbers that `Signal.handle0` uses.
const DISPOSITIONS: [Disposition; 3] = [Disposition::Default, Disposition::Ignore, Disposition::Forward];
const REFUSED: i64 = -1;

pub fn register(natives: &mut Natives) {
    natives
        .class("jdk/internal/misc/Signal")
        .method("findSignal0", |_: &mut Thread, Text(name)| Ok(signal::number(&name).unwrap_or(-1)))
        .method(
            "handle0",
            |thread: &mut Thread, number, handler| Ok(handle(thread, number, handler).unwrap_or(REFUSED)),
        )
        .method("raise0", raise);
}

/// Gives the previous handler.
fn handle(thread: &Thread, number: i32, handler: i64) -> Option<i64> {
    let is_reserved = matches!(number, libc::SIGSEGV | libc::SIGBUS | libc::SIGILL | libc::SIGFPE | libc::SIGQUIT);
    if is_reserved || !Host::of(thread).permissions().signals {
        return None;
    }
    let previous = signal::disposition(number).ok()?;
    // A program that was started to outlast these signals, as by `nohup`, goes on ignoring them.
    if previous != Disposition::Ignore || !matches!(number, libc::SIGHUP | libc::SIGINT | libc::SIGTERM) {
        signal::set_disposition(number, *DISPOSITIONS.get(usize::try_from(handler).ok()?)?).ok()?;
    }
    Some(DISPOSITIONS.iter().position(|&known| known == previous).unwrap_or(0) as i64)
}

fn raise(thread: &mut Thread, number: i32) -> Result<()> {
    require(Host::of(thread).permissions().signals)
        .and_then(|()| process::send_signal(process::current_id(), number))
        .map_err(|error| Error::new(exception::ILLEGAL_ARGUMENT, os::describe(&error)))
}
