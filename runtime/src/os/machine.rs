//! Facts about the whole machine.

use std::io;
use std::time::Duration;

use super::call::{Zeroed, call};

/// Sizes in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Memory {
    pub total: u64,
    pub free: u64,
    pub total_swap: u64,
    pub free_swap: u64,
}

pub fn memory() -> io::Result<Memory> {
    let mut facts = libc::sysinfo::zeroed();
    call!(sysinfo(&mut facts))?;
    let [total, free, total_swap, free_swap] =
        [facts.totalram, facts.freeram, facts.totalswap, facts.freeswap].map(|units| units as _);
    let bytes = |units: u64| units * u64::from(facts.mem_unit);
    Ok(Memory { total: bytes(total), free: bytes(free), total_swap: bytes(total_swap), free_swap: bytes(free_swap) })
}

/// The numbers on the line of `/proc/stat` that has this label.
fn kernel_counters(label: &str) -> Option<Vec<u64>> {
    let text = std::fs::read_to_string("/proc/stat").ok()?;
    let numbers = text.lines().find_map(|line| line.strip_prefix(label)?.strip_prefix(' '))?;
    numbers.split_whitespace().map(|number| number.parse().ok()).collect()
}

/// When the system booted, since 1970.
pub fn boot_time() -> Option<Duration> {
    kernel_counters("btime")?.first().copied().map(Duration::from_secs)
}

/// The clock ticks that all processors have spent busy, and in all.
pub fn processor_ticks() -> Option<(u64, u64)> {
    let &[user, nice, system, idle, waiting, interrupts, soft_interrupts, stolen] =
        kernel_counters("cpu")?.first_chunk()?;
    let busy = user + nice + system + interrupts + soft_interrupts;
    Some((busy, busy + idle + waiting + stolen))
}

/// The local time zone's name in the tz database, if the system is set up with one.
pub fn time_zone_name() -> Option<String> {
    let from_link = || Some(std::fs::read_link("/etc/localtime").ok()?.to_str()?.split_once("zoneinfo/")?.1.to_owned());
    let from_file = || Some(std::fs::read_to_string("/etc/timezone").ok()?.trim().to_owned());
    let name = std::env::var("TZ").ok().filter(|name| !name.is_empty()).or_else(from_link).or_else(from_file)?;
    Some(name.trim_start_matches(':').trim_start_matches("posix/").to_owned())
}

/// How many seconds local time is ahead of UTC now.
pub fn time_zone_offset() -> i64 {
    let mut local = libc::tm::zeroed();
    // SAFETY: `time` accepts null, and `localtime_r` reads one `time_t` and writes one `tm`.
    unsafe { libc::localtime_r(&libc::time(std::ptr::null_mut()), &mut local) };
    local.tm_gmtoff as _
}
