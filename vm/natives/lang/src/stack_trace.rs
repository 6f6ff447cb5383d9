//! `Throwable` and `StackTraceElement`.

use std::ops::ControlFlow;

use basalt_classfile::attribute::SOURCE_FILE;
use basalt_core::{Backtrace, ClassRef, Error, Frame, Local, Natives, Result, Thread};

use crate::class::name_of;
use crate::fields::{Fields, elements};
use crate::stack_walker::frame_of;

/// What `StackTraceElement` takes for a line number in two special cases.
const UNKNOWN_LINE: i32 = -1;
const NATIVE_LINE: i32 = -2;

pub(crate) fn register(natives: &mut Natives) {
    natives.class("java/lang/Throwable").method("fillInStackTrace", |thread: &mut Thread, this: Local, _: i32| {
        // With no room for a trace, the exception itself matters more than that failure.
        if let Err(error) = thread.fill_in_stack_trace(this) {
            thread.catch(error);
        }
        Ok(this)
    });
    natives.class("java/lang/StackTraceElement").method("initStackTraceElements", fill_elements).method(
        "initStackTraceElement",
        |thread: &mut Thread, element: Local, info: Local| {
            let frame = frame_of(thread, info)?;
            fill_element(thread, element, frame)
        },
    );
}

/// The innermost frames of a thread that stack traces show.
pub(crate) fn visible_frames(thread: &Thread) -> Vec<Frame> {
    let mut frames = Vec::new();
    let _ = thread.walk_frames(&mut |frame| {
        frames.extend((!frame.method.is_hidden()).then_some(frame));
        if frames.len() < Backtrace::MAX_DEPTH { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    frames
}

pub(crate) fn element_class(thread: &mut Thread) -> Result<ClassRef> {
    thread.boot_class("java/lang/StackTraceElement")
}

pub(crate) fn new_element(thread: &mut Thread, frame: Frame) -> Result<Local> {
    let class = element_class(thread)?;
    let element = thread.new_object(class)?;
    fill_element(thread, element, frame)?;
    Ok(element)
}

fn fill_elements(thread: &mut Thread, array: Local, backtrace: Local, _depth: i32) -> Result<()> {
    let backtrace = thread.read_backtrace(thread.get(backtrace)).ok_or_else(Error::null_pointer)?;
    let mut pairs = elements(thread, array)?.into_iter().flatten().zip(backtrace.frames);
    pairs.try_for_each(|(element, frame)| fill_element(thread, element, frame))
}

fn fill_element(thread: &mut Thread, element: Local, Frame { method, bci }: Frame) -> Result<()> {
    thread.scope(|thread| {
        let class = method.class();
        thread.write_object(element, "declaringClassObject", thread.mirror_of(class))?;
        let class_name = name_of(thread, class)?;
        thread.write_object(element, "declaringClass", class_name)?;
        let loader_name = thread.known().class_loader.offset_of("name")?;
        let loader_name = class.loader().object(thread).and_then(|loader| loader.get_ref(loader_name));
        thread.write_object(element, "classLoaderName", loader_name.map(|name| thread.local(name)))?;

        let module =
            thread.vm().modules.inspect(class.module(), |module| (module.name.clone(), module.version.clone()));
        let (module_name, version) = module.map_or((None, None), |(name, version)| (Some(name), version));
        let file = class.attribute(SOURCE_FILE).and_then(|file| class.pool().utf8(file.index().ok()?).ok());
        let texts = [
            ("methodName", Some(method.name())),
            ("fileName", file),
            ("moduleName", module_name.as_deref().map(str::as_bytes)),
            ("moduleVersion", version.as_deref().map(str::as_bytes)),
        ];
        for (field, text) in texts {
            let text = text.map(|text| thread.intern_mutf8(text)).transpose()?;
            thread.write_object(element, field, text)?;
        }
        let line =
            if method.access().is_native() { NATIVE_LINE } else { method.line_at(bci).map_or(UNKNOWN_LINE, i32::from) };
        thread.write(element, "lineNumber", line)
    })
}
