//! Native methods for files, sockets, processes and compression.
//!
//! They follow the JDK's classes for Linux on x86-64, whose flags and error numbers are Hexagon's too. File names
//! are UTF-8. A call that may wait runs outside the VM, on memory that the collector does not move.

mod arguments;
mod channels;
mod fs;
mod host;
mod io;
mod management;
mod net;
mod objects;
mod permissions;
mod process;
mod time_zone;
mod zip;

use basalt_core::Natives;
pub use host::{Host, Streams};
pub use management::thread_dump;
pub use permissions::{Access, Permissions};

pub fn register(natives: &mut Natives) {
    channels::register(natives);
    fs::register(natives);
    io::register(natives);
    management::register(natives);
    net::register(natives);
    process::register(natives);
    time_zone::register(natives);
    zip::register(natives);
}
