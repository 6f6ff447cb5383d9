//! `com.sun.management.OperatingSystemMXBean`, which describes the machine rather than a container on it.

use std::time::Duration;

use basalt_core::{Local, Natives, Thread};
use basalt_runtime::os::machine::{self, Memory};
use basalt_runtime::os::signal::process_time;
use basalt_runtime::os::{descriptor, process};
use parking_lot::Mutex;

use super::processors;
use crate::host::io_exception;

/// The bean's value for a figure that cannot be found.
const UNAVAILABLE: i32 = -1;

/// The counters of `/proc/stat` advance a hundred times a second.
const TICK: Duration = Duration::from_millis(10);

type Size = fn(Memory) -> u64;
type Reading<T> = fn() -> Option<T>;

pub fn register(natives: &mut Natives) {
    natives.class("jdk/internal/platform/CgroupMetrics").method("isUseContainerSupport", |_: &mut Thread| Ok(false));
    let bean = natives.class("com/sun/management/internal/OperatingSystemImpl");
    let sizes: [(_, Size); 4] = [
        ("getTotalMemorySize0", |memory| memory.total),
        ("getFreeMemorySize0", |memory| memory.free),
        ("getTotalSwapSpaceSize0", |memory| memory.total_swap),
        ("getFreeSwapSpaceSize0", |memory| memory.free_swap),
    ];
    for (name, size) in sizes {
        bean.method(name, move |_: &mut Thread, _: Local| Ok(size(machine::memory().map_err(io_exception)?) as i64));
    }
    let figures: [(_, Reading<u64>); 4] = [
        ("getCommittedVirtualMemorySize0", || Some(process::statistics(process::current_id())?.virtual_bytes)),
        ("getProcessCpuTime0", || Some(process_time()?.as_nanos() as u64)),
        ("getOpenFileDescriptorCount0", || Some(process::open_descriptor_count().ok()? as u64)),
        ("getMaxFileDescriptorCount0", || descriptor::limit().ok()),
    ];
    for (name, figure) in figures {
        bean.method(name, move |_: &mut Thread, _: Local| Ok(figure().map_or(UNAVAILABLE.into(), u64::cast_signed)));
    }
    let loads: [(_, Reading<(u64, u64)>); 2] = [
        ("getCpuLoad0", machine::processor_ticks),
        ("getProcessCpuLoad0", || Some((process_time()?.div_duration_f64(TICK) as u64, machine::processor_ticks()?.1))),
    ];
    for (name, ticks) in loads {
        let previous = Mutex::new((0, 0));
        bean.method(name, move |_: &mut Thread, _: Local| {
            Ok(ticks().map_or(UNAVAILABLE.into(), |now| load(std::mem::replace(&mut previous.lock(), now), now)))
        });
    }
    bean.no_op("initialize0")
        .method("getHostOnlineCpuCount0", |_: &mut Thread, _: Local| Ok(processors()))
        .method("getHostConfiguredCpuCount0", |_: &mut Thread, _: Local| Ok(processors()));
}

/// The busy share of the time between two readings of busy and total ticks.
fn load(before: (u64, u64), after: (u64, u64)) -> f64 {
    (after.0.saturating_sub(before.0) as f64 / after.1.saturating_sub(before.1).max(1) as f64).min(1.0)
}
