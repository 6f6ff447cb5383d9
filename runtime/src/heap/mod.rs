//! A precise, generational, moving heap in one reservation, collected with the world stopped.
//!
//! A young collection copies; it is started only when the old space could take everything, so it cannot fail. A full
//! collection marks and slides, in place, and leaves every object old.

mod allocation;
mod cards;
mod full;
mod marks;
mod references;
mod scan;
mod spaces;
mod young;

pub use references::ReferenceFields;

use crate::copy::{self, LINE_BYTES};
use crate::os::memory::{LowMemory, pointer};
use crate::{Config, Root, RootVisitor, Stopped};
use basalt_layout::object::READABLE_MARGIN;
use basalt_layout::thread::ThreadHeader;
use cards::Cards;
use marks::Marks;
use parking_lot::{Mutex, MutexGuard};
use references::References;
use spaces::Spaces;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// The heap, or the address space for metadata, is exhausted: an `OutOfMemoryError`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("Java heap space")]
pub struct OutOfMemory;

#[derive(Clone, Copy, Debug, Default)]
pub struct HeapStatistics {
    pub used_bytes: u32,
    /// The size that the heap has grown to.
    pub committed_bytes: u32,
    pub max_bytes: u32,
    /// Counts each thread's current buffer in full.
    pub allocated_bytes: u64,
    pub young_collections: u64,
    pub full_collections: u64,
    pub last_full_collection: Option<Instant>,
    pub gc_time: Duration,
    /// The part of `gc_time` that full collections took.
    pub full_gc_time: Duration,
    pub gc_packets: u64,
    pub max_pause_packets: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Collection {
    Young,
    Full,
    /// A full one that also clears soft references.
    LastResort,
}

impl Collection {
    fn more_thorough(self) -> Option<Collection> {
        match self {
            Collection::Young => Some(Collection::Full),
            Collection::Full => Some(Collection::LastResort),
            Collection::LastResort => None,
        }
    }
}

/// Classes are unloaded only by full collections, so one is due whenever the arenas have grown by this many or doubled.
const ARENAS_PER_FULL_COLLECTION: u32 = 2048;

pub(crate) struct Heap {
    memory: LowMemory,
    pub cards: Cards,
    marks: Marks,
    state: Mutex<State>,
    /// Objects from here up are young. It changes only while the world is stopped.
    young_start: AtomicU32,
    /// Counts collections.
    epoch: AtomicU32,
    remembered_roots: Mutex<Vec<Root>>,
    pub references: References,
}

struct State {
    spaces: Spaces,
    statistics: HeapStatistics,
    arenas_until_full: u32,
}

impl Heap {
    pub fn new(config: &Config) -> io::Result<Heap> {
        let max_bytes = config.max_heap_bytes - config.max_heap_bytes % spaces::GRAIN;
        let memory = LowMemory::reserve(max_bytes.saturating_add(2 * READABLE_MARGIN))?;
        let base = memory.start() + READABLE_MARGIN;
        let spaces = Spaces::new(base, config.initial_heap_bytes, max_bytes);
        Ok(Heap {
            cards: Cards::new(base..base + max_bytes)?,
            marks: Marks::new(base..base + max_bytes)?,
            young_start: AtomicU32::new(spaces.eden.start),
            state: Mutex::new(State {
                spaces,
                statistics: HeapStatistics { max_bytes, ..Default::default() },
                arenas_until_full: ARENAS_PER_FULL_COLLECTION,
            }),
            epoch: AtomicU32::new(0),
            remembered_roots: Mutex::default(),
            references: References::default(),
            memory,
        })
    }

    pub fn contains(&self, address: u32) -> bool {
        (self.memory.start()..self.memory.end()).contains(&address)
    }

    fn epoch(&self) -> u32 {
        self.epoch.load(Relaxed)
    }

    pub fn statistics(&self) -> HeapStatistics {
        let state = self.state.lock();
        HeapStatistics { used_bytes: state.spaces.used(), committed_bytes: state.spaces.size(), ..state.statistics }
    }

    pub fn start_stress(&self) {
        self.state.lock().spaces.start_stress();
    }

    pub fn arena_added(&self) {
        let mut state = self.state.lock();
        state.arenas_until_full = state.arenas_until_full.saturating_sub(1);
        if state.arenas_until_full == 0 {
            state.spaces.eden.end = state.spaces.eden.top;
        }
    }

    pub fn mark_cards(&self, address: u32, bytes: u32) {
        if address < self.young_start.load(Relaxed) {
            self.cards.dirty_range(address..address + bytes);
        }
    }

    pub fn root_written(&self, root: Root, old: u32, new: u32) {
        let young_start = self.young_start.load(Relaxed);
        if new >= young_start && old < young_start {
            let mut remembered = self.remembered_roots.lock();
            // A slot that is freed and taken again and again must not make the list grow without end.
            if remembered.len() == remembered.capacity() {
                remembered.sort_unstable_by_key(|root| root.address());
                remembered.dedup();
                let kept = remembered.len();
                remembered.reserve(kept.max(1024));
            }
            remembered.push(root);
        }
    }

    /// Gives a thread a buffer of at least `bytes`, and tells where it starts.
    fn refill(&self, thread: &ThreadHeader, bytes: u32) -> Option<u32> {
        Heap::refill_locked(self.state.lock(), thread, bytes)
    }

    fn refill_locked(mut state: MutexGuard<State>, thread: &ThreadHeader, bytes: u32) -> Option<u32> {
        let (top, limit) = (thread.allocation_top.load(Relaxed), thread.allocation_limit.load(Relaxed));
        let kept = if limit == state.spaces.eden.top { limit - top } else { 0 };
        let fresh = state.spaces.take_buffer(bytes.saturating_sub(kept))?;
        state.statistics.allocated_bytes += u64::from(fresh.end - fresh.start + kept);
        state.statistics.allocated_bytes -= u64::from(limit - top);
        drop(state);
        zero(fresh.clone());
        thread.allocation_top.store(fresh.start - kept, Relaxed);
        thread.allocation_limit.store(fresh.end, Relaxed);
        Some(fresh.start - kept)
    }

    /// Zeroed memory for an object that does not fit the thread's buffer.
    fn allocate(&self, thread: &ThreadHeader, bytes: u32, holds_references: bool) -> Option<u32> {
        let mut state = self.state.lock();
        let Some(object) = state.spaces.take_large(bytes) else {
            let object = Heap::refill_locked(state, thread, bytes)?;
            thread.allocation_top.store(object + bytes, Relaxed);
            return Some(object);
        };
        state.statistics.allocated_bytes += u64::from(bytes);
        self.cards.record_object(object, object + bytes);
        drop(state);
        zero(object..object + bytes);
        if holds_references {
            // Its first stores come without a barrier.
            self.cards.dirty_range(object..object + bytes);
        }
        Some(object)
    }

    pub fn retire_buffer(&self, thread: &ThreadHeader) {
        let unused = thread.allocation_limit.swap(0, Relaxed) - thread.allocation_top.swap(0, Relaxed);
        self.state.lock().statistics.allocated_bytes -= u64::from(unused);
    }
}

/// Clears memory that belongs to the caller.
fn zero(range: Range<u32>) {
    let lines = range.start.next_multiple_of(LINE_BYTES)..range.end - range.end % LINE_BYTES;
    // SAFETY: the range was just taken from a space, and its three parts cover it exactly.
    unsafe {
        if lines.is_empty() {
            return pointer::<u8>(range.start).write_bytes(0, range.len());
        }
        copy::zero_lines(pointer(lines.start), lines.len());
        if lines != range {
            pointer::<u8>(range.start).write_bytes(0, (lines.start - range.start) as usize);
            pointer::<u8>(lines.end).write_bytes(0, (range.end - lines.end) as usize);
        }
    }
}

/// Shows the roots that every collection scans in full.
fn visit_transient_roots(stopped: &Stopped, visitor: &mut dyn RootVisitor) {
    let runtime = stopped.thread().runtime();
    for thread in &stopped.threads {
        // SAFETY: the world is stopped.
        unsafe { thread.visit_roots(runtime, visitor) };
    }
    runtime.monitors.visit_roots(visitor);
    runtime.heap.references.visit_pending(visitor);
}

/// Collects at least as thoroughly as `wanted`, tries to leave room for `need` bytes, and tells what it did.
fn collect(stopped: &Stopped, wanted: Collection, need: u32) -> Collection {
    let (thread, runtime) = (stopped.thread(), stopped.thread().runtime());
    let heap = &runtime.heap;
    let (started, packets_before) = (Instant::now(), thread.packets());
    stopped.threads.iter().for_each(|thread| heap.retire_buffer(&thread.header));
    runtime.monitors.deflate_idle(stopped);

    let mut state = heap.state.lock();
    let used_before = state.spaces.used();
    let young_will_do = state.spaces.can_collect_young(heap.epoch()) && state.arenas_until_full > 0;
    let collection = if wanted == Collection::Young && !young_will_do { Collection::Full } else { wanted };
    let mut unloaded = Vec::new();
    if collection == Collection::Young {
        young::collect(stopped, &mut state.spaces, need);
        state.statistics.young_collections += 1;
    } else {
        unloaded = full::collect(stopped, &mut state.spaces, collection == Collection::LastResort, need);
        state.statistics.full_collections += 1;
        state.statistics.last_full_collection = Some(Instant::now());
        state.arenas_until_full = ARENAS_PER_FULL_COLLECTION.max(runtime.collectable.lock().len() as u32);
    }
    heap.young_start.store(state.spaces.eden.start, Relaxed);
    let number = heap.epoch.fetch_add(1, Relaxed);

    let (time, packets) = (started.elapsed(), thread.packets() - packets_before);
    state.statistics.gc_time += time;
    if collection != Collection::Young {
        state.statistics.full_gc_time += time;
    }
    state.statistics.gc_packets += packets;
    state.statistics.max_pause_packets = state.statistics.max_pause_packets.max(packets);
    if runtime.config.verbose_gc {
        let kind = if collection == Collection::Young { "Young" } else { "Full" };
        let [before, after, size] = [used_before, state.spaces.used(), state.spaces.size()].map(|bytes| bytes >> 10);
        let cost = if runtime.config.count_packets { format!("{packets} packets") } else { format!("{time:.3?}") };
        // A closed standard output is no reason to stop the program.
        writeln!(io::stdout(), "[gc] GC({number}) Pause {kind} {before}K->{after}K({size}K) {cost}").ok();
    }
    drop(state);
    if !unloaded.is_empty() {
        runtime.unload_listeners.lock().iter().for_each(|listener| listener(stopped));
    }
    collection
}
