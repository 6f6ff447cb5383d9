//! `StackWalker`. A walk lists the stack once, and hands it out in batches while the walker's function runs.
//!
//! The listed frames are all below that function, so their methods stay loaded.

use std::collections::HashMap;
use std::ops::ControlFlow;

use basalt_core::{Error, Frame, Local, Natives, Result, Thread, Value, exception};
use parking_lot::Mutex;

use crate::fields::{Fields, elements};
use crate::invoke::method_flags;

const WALKER: &str = "java/lang/StackStreamFactory$AbstractStackWalker";

/// The bits of a walk's mode.
const CLASS_INFO_ONLY: i32 = 0x2;
const SHOW_HIDDEN_FRAMES: i32 = 0x20;
const FILL_LIVE_STACK_FRAMES: i32 = 0x100;

/// The frames that each walk has yet to hand out, outermost first, by its anchor.
#[derive(Default)]
struct Walks(Mutex<HashMap<i64, Vec<Frame>>>);

pub(crate) fn register(natives: &mut Natives) {
    natives.class("java/lang/StackStreamFactory").method("checkStackWalkModes", check_modes);
    natives
        .class(WALKER)
        .method(
            "callStackWalk",
            |thread: &mut Thread, walker, mode, skipped, _: Option<Local>, _: Option<Local>, end, start, buffer| {
                walk(thread, walker, skipped, Batch { mode, start, end, buffer })
            },
        )
        .method("fetchStackFrames", |thread: &mut Thread, _: Local, mode, anchor, _: i32, end, start, buffer| {
            Batch { mode, start, end, buffer }.fill(thread, anchor)
        });
    natives.class("java/lang/StackFrameInfo").method("expandStackFrameInfo", expand);
}

fn check_modes(thread: &mut Thread) -> Result<bool> {
    let factory = thread.boot_class("java/lang/StackStreamFactory")?;
    let constant = |name| factory.offset_of::<i32>(name).map(|field| factory.mirror(thread).get(field));
    Ok([constant("CLASS_INFO_ONLY")?, constant("SHOW_HIDDEN_FRAMES")?, constant("FILL_LIVE_STACK_FRAMES")?]
        == [CLASS_INFO_ONLY, SHOW_HIDDEN_FRAMES, FILL_LIVE_STACK_FRAMES])
}

fn walk(thread: &mut Thread, walker: Local, skipped: i32, batch: Batch) -> Result<Option<Local>> {
    if batch.mode & FILL_LIVE_STACK_FRAMES != 0 {
        return Err(Error::new(exception::UNSUPPORTED_OPERATION, "Basalt does not show the locals of live frames"));
    }
    let mut stack = Vec::new();
    let _ = thread.walk_frames(&mut |frame| {
        stack.push(frame);
        ControlFlow::Continue(())
    });
    let is_walker = |frame: &Frame| {
        let mut classes = frame.method.class().ancestors();
        classes.any(|class| class.name() == WALKER.as_bytes() || class.name() == b"java/lang/StackWalker")
    };
    let mut frames: Vec<_> = stack.into_iter().skip_while(is_walker).skip(skipped as usize).collect();
    frames.reverse();

    // No two walks share a buffer of frames, so its address names this one.
    frames.reserve(1);
    let anchor = frames.as_ptr().addr() as i64;
    let walks = &thread.vm().extension::<Walks>().0;
    walks.lock().insert(anchor, frames);
    let result = batch.fill(thread, anchor).and_then(|count| {
        let arguments = [Value::Long(anchor), skipped.into(), count.into(), batch.start.into(), batch.end.into()];
        thread.call_virtual(walker, "doStackWalk", "(JIIII)Ljava/lang/Object;", &arguments)
    });
    walks.lock().remove(&anchor);
    Ok(result?.reference())
}

/// A range of a buffer that holds an empty `ClassFrameInfo` or `StackFrameInfo` at each index.
struct Batch {
    mode: i32,
    start: i32,
    end: i32,
    buffer: Local,
}

impl Batch {
    /// Tells how many frames it has filled in.
    fn fill(&self, thread: &mut Thread, anchor: i64) -> Result<i32> {
        let walks = &thread.vm().extension::<Walks>().0;
        let is_shown = |frame: &Frame| self.mode & SHOW_HIDDEN_FRAMES != 0 || !frame.method.is_hidden();
        let frames = std::iter::from_fn(|| walks.lock().get_mut(&anchor)?.pop()).filter(is_shown);
        let infos = elements(thread, self.buffer)?.into_iter().take(self.end as usize).skip(self.start as usize);
        let mut count = 0;
        for (info, frame) in infos.flatten().zip(frames) {
            let member = if self.mode & CLASS_INFO_ONLY != 0 {
                thread.mirror_of(frame.method.class())
            } else {
                thread.write(info, "bci", i32::from(frame.bci))?;
                thread.new_resolved_method(frame.method)?
            };
            thread.write_object(info, "classOrMemberName", member)?;
            thread.write(info, "flags", thread.read::<i32>(info, "flags")? | method_flags(frame.method))?;
            count += 1;
        }
        Ok(count)
    }
}

/// The frame that a `StackFrameInfo` describes.
pub(crate) fn frame_of(thread: &Thread, info: Local) -> Result<Frame> {
    let member = thread.read_object(info, "classOrMemberName")?;
    let method = member.and_then(|member| thread.vm().resolved_method(thread.get(member)));
    Ok(Frame { method: method.ok_or_else(Error::null_pointer)?, bci: thread.read::<i32>(info, "bci")? as u16 })
}

fn expand(thread: &mut Thread, info: Local) -> Result<()> {
    let method = frame_of(thread, info)?.method;
    for (field, text) in [("name", method.name()), ("type", method.descriptor())] {
        if thread.read_object(info, field)?.is_none() {
            let text = thread.intern_mutf8(text)?;
            thread.write_object(info, field, text)?;
        }
    }
    Ok(())
}
