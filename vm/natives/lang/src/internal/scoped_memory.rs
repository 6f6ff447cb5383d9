//! Closing a shared `Arena`, whose memory is freed as soon as this returns.
//!
//! The session is already marked as closed, but a thread may be between its test of that mark and its access. Both
//! lie in one method of `ScopedMemoryAccess`, so it is enough to have seen each thread outside those methods.

use std::ops::ControlFlow;

use basalt_core::{Annotation, Local, Natives, Result, Thread};
use basalt_runtime::os::platform;

const CLASS: &str = "jdk/internal/misc/ScopedMemoryAccess";

/// How far below the top of the stack such a method can be while it has yet to finish its access.
const MAX_ACCESS_DEPTH: usize = 10;

pub(super) fn register(natives: &mut Natives) {
    natives.class(CLASS).no_op("registerNatives").method("closeScope0", close_scope);
}

fn close_scope(thread: &mut Thread, _: Local, _session: Local, _error: Local) -> Result<()> {
    let mut accessing: Vec<_> = thread.stop_the_world().threads().collect();
    loop {
        let stopped = thread.stop_the_world();
        accessing.retain(|remote| Thread::stopped(remote, &stopped).is_some_and(is_accessing));
        drop(stopped);
        if accessing.is_empty() {
            return Ok(());
        }
        thread.blocking(platform::yield_now);
    }
}

fn is_accessing(thread: &Thread) -> bool {
    let (mut depth, mut is_found) = (0, false);
    let _ = thread.walk_frames(&mut |frame| {
        depth += 1;
        is_found = frame.method.class().name() == CLASS.as_bytes() && frame.method.has_annotation(Annotation::Scoped);
        if is_found || depth == MAX_ACCESS_DEPTH { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    is_found
}
