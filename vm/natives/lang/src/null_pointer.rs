//! `NullPointerException`, whose message is worked out from its stack trace when it is first asked for.

mod message;

use basalt_core::{Frame, Local, Natives, Thread};

use self::message::FailedMethod;

pub(crate) fn register(natives: &mut Natives) {
    natives.class("java/lang/NullPointerException").method("getExtendedNPEMessage", |thread: &mut Thread, this| {
        extended_message(thread, this).map(|message| thread.new_string(&message)).transpose()
    });
}

fn extended_message(thread: &Thread, exception: Local) -> Option<String> {
    let backtrace = thread.read_backtrace(thread.get(exception).get_ref(thread.known().throwable_backtrace)?)?;
    let &Frame { method, bci } = backtrace.frames.first().filter(|_| !backtrace.top_is_hidden)?;
    let (code, pool) = (&method.code()?, method.class().pool());
    let failed = FailedMethod { code, pool, descriptor: method.descriptor(), is_static: method.access().is_static() };
    message::describe(failed, bci.into())
}
