//! Per-thread packet counts in 64 bits.
//!
//! The hardware counter has 32 and can wrap in four seconds, so a thread folds it in whenever it polls or blocks, and
//! a ticker asks every thread to poll more often than that.

use super::Thread;
use crate::{Runtime, atomic, os};
use std::cell::{Cell, UnsafeCell};
use std::io;
use std::sync::Arc;
use std::time::Duration;

const TICK: Duration = Duration::from_millis(500);

#[derive(Default)]
#[repr(C, align(8))]
pub(super) struct Counter {
    /// Written by the owner and read by anyone, always in one access.
    total: UnsafeCell<i64>,
    last_reading: Cell<u32>,
}

impl Counter {
    fn total(&self) -> u64 {
        // SAFETY: the field is aligned, and only ever accessed atomically.
        unsafe { atomic::load(self.total.get()) as u64 }
    }
}

impl Thread {
    /// A new thread's counter starts from its parent's value, which is not this thread's work.
    pub(super) fn start_counting_packets(&self) {
        if self.runtime.config.count_packets {
            self.shared.packets.last_reading.set(os::packets::executed());
        }
    }

    /// Adds the packets that were executed before this thread attached, by it and by the threads that led to it.
    /// The thread that boots the VM calls this once, so that totals run from the start of the process.
    pub fn count_packets_from_process_start(&self) {
        let counter = &self.shared.packets;
        counter.last_reading.set(counter.total() as u32);
        self.fold_packets();
    }

    #[inline]
    pub(super) fn fold_packets(&self) {
        if self.runtime.config.count_packets {
            let (counter, now) = (&self.shared.packets, os::packets::executed());
            let total = counter.total() + u64::from(now.wrapping_sub(counter.last_reading.replace(now)));
            // SAFETY: the field is aligned, and only ever accessed atomically.
            unsafe { atomic::store(counter.total.get(), total as i64) };
        }
    }

    /// The packets that this thread has executed; zero unless [`Config::count_packets`](crate::Config) is set.
    pub fn packets(&self) -> u64 {
        self.fold_packets();
        self.shared.packets.total()
    }

    /// The packets of all threads, past and present.
    pub fn packets_of_all_threads(&mut self) -> u64 {
        drop(self.stop_the_world());
        self.fold_packets();
        let registry = self.runtime.threads.registry.lock();
        registry.packets_of_detached + registry.attached.iter().map(|thread| thread.packets.total()).sum::<u64>()
    }
}

pub(crate) fn start_packet_ticker(runtime: &Arc<Runtime>) -> io::Result<()> {
    let runtime = Arc::downgrade(runtime);
    let tick = move || {
        while let Some(alive) = runtime.upgrade() {
            alive.threads.registry.lock().attached.iter().for_each(|thread| thread.request_poll());
            drop(alive);
            parking_lot::Condvar::new().wait_for(&mut parking_lot::Mutex::new(()).lock(), TICK);
        }
    };
    std::thread::Builder::new().name("packet ticker".into()).stack_size(64 << 10).spawn(tick).map(drop)
}
