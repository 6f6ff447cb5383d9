//! `System` and `Runtime`.

use std::time::{Instant, SystemTime, UNIX_EPOCH};

use basalt_core::{Local, Natives, Result, Thread};
use basalt_runtime::os::platform;

use crate::Settings;

pub(crate) fn register(natives: &mut Natives, settings: &Settings) {
    let system = natives.class("java/lang/System");
    system
        .no_op("registerNatives")
        .method("currentTimeMillis", |_: &mut Thread| Ok(nanoseconds_since_1970().div_euclid(1_000_000) as i64))
        .method("identityHashCode", |thread: &mut Thread, object: Option<Local>| {
            Ok(object.map_or(0, |object| thread.identity_hash(thread.get(object))))
        })
        .method("mapLibraryName", |thread: &mut Thread, name: Local| {
            let file_name = [b"lib", &thread.read_mutf8(thread.get(name))[..], b".so"].concat();
            thread.new_string_from_mutf8(&file_name)
        });
    if settings.packet_clock {
        system.method("nanoTime", |thread: &mut Thread| Ok(thread.packets().cast_signed()));
    } else {
        system.method("nanoTime", |_: &mut Thread| Ok(platform::monotonic_nanoseconds()));
    }
    for (setter, field) in [("setIn0", "in"), ("setOut0", "out"), ("setErr0", "err")] {
        system.method(setter, move |thread: &mut Thread, stream: Option<Local>| set_stream(thread, field, stream));
    }

    let heap = |thread: &Thread| thread.runtime().heap_statistics();
    natives
        .class("java/lang/Runtime")
        .method("availableProcessors", |_: &mut Thread, _: Local| {
            Ok(platform::available_parallelism().map_or(1, |count| count.get() as i32))
        })
        .method("freeMemory", move |thread: &mut Thread, _: Local| {
            let heap = heap(thread);
            Ok(i64::from(heap.committed_bytes.saturating_sub(heap.used_bytes)))
        })
        .method("totalMemory", move |thread: &mut Thread, _: Local| Ok(i64::from(heap(thread).committed_bytes)))
        .method("maxMemory", move |thread: &mut Thread, _: Local| Ok(i64::from(heap(thread).max_bytes)))
        .method("gc", |thread: &mut Thread, _: Local| {
            thread.collect_garbage();
            Ok(())
        });
    // RMI asks how many milliseconds ago every object was last looked at, to decide whether to collect.
    let started = Instant::now();
    natives.class("sun/rmi/transport/GC").method("maxObjectInspectionAge", move |thread: &mut Thread| {
        Ok(heap(thread).last_full_collection.unwrap_or(started).elapsed().as_millis() as i64)
    });
}

pub(crate) fn nanoseconds_since_1970() -> i128 {
    match SystemTime::now().duration_since(UNIX_EPOCH) {
        Ok(since) => since.as_nanos().cast_signed(),
        Err(before) => -before.duration().as_nanos().cast_signed(),
    }
}

/// The three streams are `final`, yet can change (JLS 17.5.4).
fn set_stream(thread: &mut Thread, field: &str, stream: Option<Local>) -> Result<()> {
    let system = thread.boot_class("java/lang/System")?;
    system.mirror(thread).set_ref_volatile(thread, system.offset_of(field)?, stream.map(|stream| thread.get(stream)));
    Ok(())
}
