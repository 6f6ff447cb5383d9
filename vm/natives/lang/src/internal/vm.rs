//! What the class library asks about the VM itself, and the optional services that this VM reports it does not have.

use std::ops::ControlFlow;
use std::sync::Arc;

use basalt_core::{Local, Natives, Result, Thread};
use basalt_runtime::os::platform::{self, Credentials};

use super::new_direct_buffer;
use crate::Settings;
use crate::fields::{new_raw_long, string_array};
use crate::system::nanoseconds_since_1970;

const NANOSECONDS_PER_SECOND: i64 = 1_000_000_000;

pub(super) fn register(natives: &mut Natives, settings: &Arc<Settings>) {
    let settings = settings.clone();
    let vm = natives.class("jdk/internal/misc/VM");
    vm.no_op("initialize")
        .method("latestUserDefinedLoader0", |thread: &mut Thread| Ok(latest_user_loader(thread)))
        .method("getNanoTimeAdjustment", |_: &mut Thread, seconds| Ok(nanoseconds_after(seconds)))
        .method("getRuntimeArguments", move |thread: &mut Thread| string_array(thread, &settings.arguments));
    let mut id = |name, select: fn(Credentials) -> u32| {
        vm.method(name, move |_: &mut Thread| Ok(i64::from(select(platform::credentials()))));
    };
    id("getuid", |ids| ids.user);
    id("geteuid", |ids| ids.effective_user);
    id("getgid", |ids| ids.group);
    id("getegid", |ids| ids.effective_group);

    natives
        .class("jdk/internal/misc/PreviewFeatures")
        .method("isPreviewEnabled", |thread: &mut Thread| Ok(thread.vm().options.enable_preview));
    natives
        .class("jdk/internal/perf/Perf")
        .no_op("registerNatives")
        .method("createLong", |thread: &mut Thread, _: Local, _name: Local, _: i32, _: i32, value| {
            new_counter(thread, value)
        })
        .method("highResCounter", |_: &mut Thread, _: Local| Ok(platform::monotonic_nanoseconds()))
        .method("highResFrequency", |_: &mut Thread, _: Local| Ok(NANOSECONDS_PER_SECOND));
    natives
        .class("jdk/internal/vm/VMSupport")
        .method("getVMTemporaryDirectory", |thread: &mut Thread| thread.new_string("/tmp"));
    register_absent_services(natives);
}

fn register_absent_services(natives: &mut Natives) {
    // Class data sharing: no archive is read or written, so nothing is restored from one and there is no seed.
    natives
        .class("jdk/internal/misc/CDS")
        .method("getCDSConfigStatus", |_: &mut Thread| Ok(0))
        .method("initializeFromArchive", |_: &mut Thread, _: Local| Ok(()))
        .method("getRandomSeedForDumping", |_: &mut Thread| Ok(0i64))
        .method("needsClassInitBarrier0", |_: &mut Thread, _: Local| Ok(false));
    natives.class("jdk/internal/vm/ForeignLinkerSupport").method("isSupported0", |_: &mut Thread| Ok(false));
    // The Vector API then runs its own Java code.
    natives
        .class("jdk/internal/vm/vector/VectorSupport")
        .method("registerNatives", |_: &mut Thread| Ok(0))
        .method("getMaxLaneCount", |_: &mut Thread, _: Local| Ok(-1))
        .method("getCPUFeatures", |thread: &mut Thread| thread.new_string(""));
}

/// The loader of the innermost frame that is not the JDK's own, which serialization resolves classes in.
fn latest_user_loader(thread: &Thread) -> Option<Local> {
    let mut loader = None;
    let _ = thread.walk_frames(&mut |frame| {
        let candidate = frame.method.class().loader();
        if candidate.is_privileged() {
            return ControlFlow::Continue(());
        }
        loader = candidate.object(thread);
        ControlFlow::Break(())
    });
    loader.map(|loader| thread.local(loader))
}

/// The time since a moment that is given in seconds since 1970, or -1 if that is 2^32 seconds away or more.
fn nanoseconds_after(seconds: i64) -> i64 {
    let difference = nanoseconds_since_1970() - i128::from(seconds) * i128::from(NANOSECONDS_PER_SECOND);
    if difference.abs() < i128::from(NANOSECONDS_PER_SECOND) << 32 { difference as i64 } else { -1 }
}

/// The class library keeps its statistics in such buffers, although no tool outside can see them.
fn new_counter(thread: &mut Thread, value: i64) -> Result<Local> {
    let address = new_raw_long(thread, value)?;
    new_direct_buffer(thread, address, size_of::<i64>())
}
