//! The packages under `jdk.internal`.

pub(crate) mod libraries;
mod raw_memory;
mod scoped_memory;
mod unsafe_access;
mod unsafe_objects;
mod vm;

use std::sync::Arc;

use basalt_core::{Local, Natives, Result, Thread, Value};

use crate::Settings;

const UNSAFE: &str = "jdk/internal/misc/Unsafe";

pub(crate) fn register(natives: &mut Natives, settings: &Arc<Settings>) {
    libraries::register(natives);
    raw_memory::register(natives);
    scoped_memory::register(natives);
    unsafe_access::register(natives);
    unsafe_objects::register(natives);
    vm::register(natives, settings);
}

/// A `ByteBuffer` over memory that lasts as long as the VM.
fn new_direct_buffer(thread: &mut Thread, address: usize, bytes: usize) -> Result<Local> {
    let class = thread.boot_class("java/nio/DirectByteBuffer")?;
    thread.construct(class, "(JJ)V", &[Value::Long(address as i64), Value::Long(bytes as i64)])
}
