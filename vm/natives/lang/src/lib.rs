//! The native methods of `java.lang`, its subpackages and the JDK's internals.
//!
//! The class library checks most arguments before it calls a native. What it leaves to the VM is checked here, and
//! fails with the exception and message that `java` gives. Files, sockets, processes and signals are another crate's.

mod arraycopy;
mod class;
mod class_loader;
mod fields;
mod graphics;
mod internal;
mod invoke;
mod module;
mod null_pointer;
mod object;
mod properties;
mod reference;
mod reflect;
mod stack_trace;
mod stack_walker;
mod system;
mod thread;

use std::path::PathBuf;
use std::sync::Arc;

use basalt_core::Natives;

pub use internal::libraries::BUILT_IN as BUILT_IN_LIBRARIES;
pub use thread::stack_trace_of;

/// What the class library learns about how the VM was started.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub java_home: PathBuf,
    /// These replace the system properties that the VM would choose.
    pub properties: Vec<(String, String)>,
    /// Classes, and packages that end in `...`, with whether they check assertions. An empty name is the default.
    /// A later entry overrides an earlier one.
    pub assertions: Vec<(String, bool)>,
    /// The default for the classes of the boot loader.
    pub system_assertions: bool,
    /// Whether `System.nanoTime` counts the calling thread's packets.
    pub packet_clock: bool,
    pub compiles: bool,
    /// The VM's options as they were given.
    pub arguments: Vec<String>,
}

pub fn register(natives: &mut Natives, settings: Settings) {
    let settings = Arc::new(settings);
    arraycopy::register(natives);
    class::register(natives, &settings);
    class_loader::register(natives);
    graphics::register(natives);
    internal::register(natives, &settings);
    invoke::register(natives);
    module::register(natives);
    null_pointer::register(natives);
    object::register(natives);
    properties::register(natives, &settings);
    reference::register(natives);
    reflect::register(natives);
    stack_trace::register(natives);
    stack_walker::register(natives);
    system::register(natives, &settings);
    thread::register(natives);
}
