//! Child processes, process handles, the environment and signals.

mod handles;
mod signals;
mod spawn;

use std::os::unix::ffi::OsStrExt;

use basalt_core::{Local, Natives, Result, Thread};
use basalt_runtime::os::process;

use crate::Host;
use crate::objects::Objects;

pub fn register(natives: &mut Natives) {
    handles::register(natives);
    signals::register(natives);
    spawn::register(natives);
    natives.class("java/lang/ProcessEnvironment").method("environ", environment);
}

/// Names and values in turn. A guest without the permission has an empty environment.
fn environment(thread: &mut Thread) -> Result<Local> {
    let is_granted = Host::of(thread).permissions().environment;
    let words: Vec<_> = process::environment().filter(|_| is_granted).flat_map(|(name, value)| [name, value]).collect();
    thread.collect("[B", &words, |thread, word| thread.new_byte_array(word.as_bytes()))
}
