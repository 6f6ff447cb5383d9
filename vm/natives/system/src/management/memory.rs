//! The memory beans: the heap is one pool, with a collector for its young generation and one for the whole.

use std::sync::atomic::{AtomicU32, Ordering};

use basalt_core::{Local, Natives, Result, Thread, Value};

use super::unsupported;
use crate::objects::{Objects, follow};

const POOL: &str = "Java Heap";
const YOUNG_COLLECTOR: &str = "Basalt Young";
const FULL_COLLECTOR: &str = "Basalt Full";

/// `MemoryUsage`'s value for a size that is not defined, and the beans' for a threshold or time.
const UNDEFINED: i64 = -1;

/// The most of the heap that a bean has seen in use.
#[derive(Default)]
struct Peak(AtomicU32);

pub fn register(natives: &mut Natives) {
    natives
        .class("sun/management/MemoryImpl")
        .method("getMemoryPools0", pools)
        .method("getMemoryManagers0", collectors)
        .method("getMemoryUsage0", |thread: &mut Thread, _: Local, is_heap: bool| match is_heap {
            true => heap_usage(thread, false),
            // This is the sum over the pools outside the heap, of which there are none.
            false => usage(thread, [UNDEFINED, 0, 0, UNDEFINED]),
        })
        .method("setVerboseGC", |thread: &mut Thread, _: Local, on: bool| {
            if on == thread.runtime().config().verbose_gc {
                Ok(())
            } else {
                unsupported("changing -verbose:gc while running")
            }
        });
    natives.class("sun/management/MemoryManagerImpl").method("getMemoryPools0", |thread: &mut Thread, _: Local| {
        listed(thread, "getMemoryPools", "MemoryPoolMXBean")
    });
    natives
        .class("sun/management/MemoryPoolImpl")
        .method("getMemoryManagers0", |thread: &mut Thread, _: Local| {
            listed(thread, "getMemoryManagers", "MemoryManagerMXBean")
        })
        .method("getUsage0", |thread: &mut Thread, _: Local| heap_usage(thread, false))
        .method("getPeakUsage0", |thread: &mut Thread, _: Local| heap_usage(thread, true))
        .method("resetPeakUsage0", |thread: &mut Thread, _: Local| {
            thread.vm().extension::<Peak>().0.store(0, Ordering::Relaxed);
            Ok(())
        })
        // Null is how a pool says that it does not keep this.
        .method("getCollectionUsage0", |_: &mut Thread, _: Local| Ok(None::<Local>));
    natives
        .class("sun/management/GarbageCollectorImpl")
        .method("getCollectionCount", |thread: &mut Thread, collector: Local| {
            let heap = thread.runtime().heap_statistics();
            let is_young = thread.read_string(follow(thread.get(collector), "name")?) == YOUNG_COLLECTOR;
            Ok(if is_young { heap.young_collections } else { heap.full_collections } as i64)
        })
        .method("getCollectionTime", |thread: &mut Thread, collector: Local| {
            let heap = thread.runtime().heap_statistics();
            let is_young = thread.read_string(follow(thread.get(collector), "name")?) == YOUNG_COLLECTOR;
            Ok(if is_young { heap.gc_time - heap.full_gc_time } else { heap.full_gc_time }.as_millis() as i64)
        });
}

fn usage(thread: &mut Thread, sizes: [i64; 4]) -> Result<Local> {
    thread.create("java/lang/management/MemoryUsage", "(JJJJ)V", &sizes.map(Value::from))
}

fn heap_usage(thread: &mut Thread, at_peak: bool) -> Result<Local> {
    let heap = thread.runtime().heap_statistics();
    let peak = thread.vm().extension::<Peak>().0.fetch_max(heap.used_bytes, Ordering::Relaxed).max(heap.used_bytes);
    let used = if at_peak { peak } else { heap.used_bytes };
    let (initial, committed) = (thread.runtime().config().initial_heap_bytes, heap.committed_bytes.max(used));
    usage(thread, [initial, used, committed, heap.max_bytes.max(committed)].map(i64::from))
}

fn pools(thread: &mut Thread) -> Result<Local> {
    thread.collect("java/lang/management/MemoryPoolMXBean", &[POOL], |thread, name| {
        let arguments = [thread.new_string(name)?.into(), true.into(), UNDEFINED.into(), UNDEFINED.into()];
        thread.create("sun/management/MemoryPoolImpl", "(Ljava/lang/String;ZJJ)V", &arguments)
    })
}

fn collectors(thread: &mut Thread) -> Result<Local> {
    thread.collect("java/lang/management/MemoryManagerMXBean", &[YOUNG_COLLECTOR, FULL_COLLECTOR], |thread, name| {
        let arguments = [thread.new_string(name)?.into()];
        thread.create("sun/management/GarbageCollectorImpl", "(Ljava/lang/String;)V", &arguments)
    })
}

/// The beans that `MemoryImpl` has already made, so that each exists only once.
fn listed(thread: &mut Thread, getter: &str, bean: &str) -> Result<Option<Local>> {
    let descriptor = format!("()[Ljava/lang/management/{bean};");
    thread.call_static("sun/management/MemoryImpl", getter, &descriptor, &[]).map(Value::reference)
}
