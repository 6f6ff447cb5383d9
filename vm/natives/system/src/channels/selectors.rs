//! What selectors and the pollers of virtual threads wait with.

use std::io;
use std::mem::offset_of;

use basalt_core::{Natives, Result, Thread};
use basalt_runtime::os::descriptor;
use basalt_runtime::os::events::{self, EpollEvent};

use super::status;
use crate::arguments::Address;
use crate::host::{blocking_io, error_number, interruptible, io_exception};

pub fn register(natives: &mut Natives) {
    natives
        .class("sun/nio/ch/EPoll")
        .method("eventSize", |_: &mut Thread| Ok(size_of::<EpollEvent>() as i32))
        .method("eventsOffset", |_: &mut Thread| Ok(offset_of!(EpollEvent, events) as i32))
        .method("dataOffset", |_: &mut Thread| Ok(offset_of!(EpollEvent, u64) as i32))
        .method("create", |thread: &mut Thread| blocking_io(thread, |host| Ok(host.adopt(events::create_epoll()?))))
        .method("ctl", |_: &mut Thread, epoll: i32, operation: i32, open: i32, events: i32| {
            let outcome = events::control_epoll(epoll, operation, open, events as u32);
            Ok(outcome.map_or_else(|error| error_number(&error), |()| 0))
        })
        .method("wait", |thread: &mut Thread, epoll: i32, ready: Address, count: i32, timeout: i32| {
            wait(thread, || events::wait_epoll(epoll, ready.slice(count), timeout))
        });
    natives.class("sun/nio/ch/PollSelectorImpl").method(
        "poll",
        |thread: &mut Thread, entries: Address, count: i32, timeout: i32| {
            wait(thread, || events::poll(entries.slice(count), timeout))
        },
    );
    natives
        .class("sun/nio/ch/EventFD")
        .method("eventfd0", |thread: &mut Thread| blocking_io(thread, |host| Ok(host.adopt(events::create_counter()?))))
        .method("set0", |thread: &mut Thread, counter: i32| {
            status(interruptible(thread, |_| descriptor::write(counter, &1u64.to_ne_bytes(), None)), io_exception)
        });
}

fn wait(thread: &mut Thread, call: impl FnOnce() -> io::Result<i32>) -> Result<i32> {
    status(interruptible(thread, |_| call().map(|ready| ready as usize)), io_exception)
}
