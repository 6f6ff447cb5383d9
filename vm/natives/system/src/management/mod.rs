//! The natives behind `ManagementFactory`'s beans for the runtime, classes, memory, threads and the system.
//!
//! What Basalt does not measure is reported as unsupported, through the flags that the beans have for that.

mod memory;
mod system;
mod threads;

use std::time::{Instant, SystemTime};

use basalt_core::{Error, Local, Natives, Result, Thread, exception};
use basalt_runtime::os::{platform, process};
pub use threads::thread_dump;

const MANAGEMENT: &str = "sun/management/VMManagementImpl";

pub fn register(natives: &mut Natives) {
    memory::register(natives);
    system::register(natives);
    threads::register(natives);
    let (started, start_time) = (Instant::now(), SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default());
    natives
        .class(MANAGEMENT)
        .method("getVersion0", |thread: &mut Thread| thread.new_string("4.0"))
        .method("initOptionalSupportFields", |thread: &mut Thread| {
            let class = thread.boot_class(MANAGEMENT)?;
            for feature in ["currentThreadCpuTimeSupport", "otherThreadCpuTimeSupport", "synchronizerUsageSupport"] {
                class.mirror(thread).set(class.offset_of(feature)?, true);
            }
            Ok(())
        })
        .method("getProcessId", |_: &mut Thread, _: Local| Ok(process::current_id() as i32))
        .method("getVmArguments0", |thread: &mut Thread, _: Local| {
            Ok(thread
                .call_static("jdk/internal/misc/VM", "getRuntimeArguments", "()[Ljava/lang/String;", &[])?
                .reference())
        })
        .method("getStartupTime", move |_: &mut Thread, _: Local| Ok(start_time.as_millis() as i64))
        .method("getUptime0", move |_: &mut Thread, _: Local| Ok(started.elapsed().as_millis() as i64))
        .method("getAvailableProcessors", |_: &mut Thread, _: Local| Ok(processors()))
        .method("getTotalClassCount", |thread: &mut Thread, _: Local| Ok(thread.vm().classes_defined() as i64))
        .method("getUnloadedClassCount", |thread: &mut Thread, _: Local| {
            let defined = thread.vm().classes_defined();
            Ok(defined.saturating_sub(thread.vm().classes().iter().filter(|class| class.file().is_some()).count())
                as i64)
        })
        .method("getVerboseClass", |thread: &mut Thread, _: Local| Ok(thread.vm().options.verbose_class))
        .method("getVerboseGC", |thread: &mut Thread, _: Local| Ok(thread.runtime().config().verbose_gc));
    natives.class("sun/management/ClassLoadingImpl").method("setVerboseClass", |thread: &mut Thread, on: bool| {
        if on == thread.vm().options.verbose_class {
            Ok(())
        } else {
            unsupported("changing -verbose:class while running")
        }
    });
    // Basalt has none of HotSpot's flags.
    natives
        .class("com/sun/management/internal/Flag")
        .no_op("initialize")
        .method("getInternalFlagCount", |_: &mut Thread| Ok(0))
        .method("getAllFlagNames", |thread: &mut Thread| thread.new_object_array(thread.known().string, &[]))
        .method("getFlags", |_: &mut Thread, _names: Option<Local>, _flags: Local, _count: i32| Ok(0));
    natives
        .class("com/sun/management/internal/HotSpotDiagnostic")
        .method("dumpHeap0", |_: &mut Thread, _: Local, _: Local, _live: bool| unsupported::<()>("dumping the heap"));
}

fn processors() -> i32 {
    platform::available_parallelism().map_or(1, |count| count.get() as i32)
}

fn unsupported<T>(what: &str) -> Result<T> {
    Err(Error::new(exception::UNSUPPORTED_OPERATION, format!("Basalt does not support {what}")))
}
