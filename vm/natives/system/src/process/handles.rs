//! `java.lang.ProcessHandleImpl`. A process is named by its id and its start time, because ids are reused.
//!
//! A guest without the permission sees only the process that it runs in, and cannot end that.

use basalt_core::{Local, Natives, Result, Thread};
use basalt_runtime::os::process::{self, Statistics};
use basalt_runtime::os::{machine, users};

use crate::Host;
use crate::host::{blocking, blocking_io, error_number};
use crate::objects::Objects;

// Constants of `ProcessHandleImpl`.
const NOT_A_CHILD: i32 = -2;
const START_TIME_ANY: i64 = 0;
const NO_PROCESS: i64 = -1;

pub fn register(natives: &mut Natives) {
    natives
        .class("java/lang/ProcessHandleImpl")
        .no_op("initNative")
        .method("getCurrentPid0", |_: &mut Thread| Ok(i64::from(process::current_id())))
        .method("isAlive0", |thread: &mut Thread, id| {
            Ok(find(thread, id, START_TIME_ANY).map_or(NO_PROCESS, |found| start_time(&found)))
        })
        .method("parent0", |thread: &mut Thread, id, started| {
            Ok(find(thread, id, started).map_or(NO_PROCESS, |found| found.parent.into()))
        })
        .method("destroy0", |thread: &mut Thread, id: i64, started, forcibly: bool| {
            let signal = if forcibly { libc::SIGKILL } else { libc::SIGTERM };
            let is_allowed = Host::of(thread).permissions().processes && find(thread, id, started).is_some();
            Ok(is_allowed && process::send_signal(id as u32, signal).is_ok())
        })
        .method("waitForProcessExit0", |thread: &mut Thread, id: i64, reap: bool| {
            let outcome = blocking(thread, |_| process::wait_for(id as u32, reap));
            Ok(outcome.unwrap_or_else(|error| if error_number(&error) == libc::ECHILD { NOT_A_CHILD } else { -1 }))
        })
        .method("getProcessPids0", list);
    natives.class("java/lang/ProcessHandleImpl$Info").no_op("initIDs").method("info0", describe);
}

/// In milliseconds since 1970.
fn start_time(statistics: &Statistics) -> i64 {
    (machine::boot_time().unwrap_or_default() + statistics.started).as_millis() as i64
}

fn find(thread: &Thread, id: i64, started: i64) -> Option<Statistics> {
    let is_visible = |&id: &u32| Host::of(thread).permissions().processes || id == process::current_id();
    let found = process::statistics(u32::try_from(id).ok().filter(is_visible)?)?;
    (started == START_TIME_ANY || started == start_time(&found)).then_some(found)
}

/// Lists the children of a process, or all for zero. The count may be more than the arrays hold.
fn list(thread: &mut Thread, parent: i64, ids: Local, parents: Option<Local>, times: Option<Local>) -> Result<i32> {
    let mut count = 0;
    for id in blocking_io(thread, |_| process::all_ids())?.into_iter().map(i64::from) {
        let is_wanted = |found: &Statistics| parent == 0 || parent == found.parent.into();
        let Some(found) = find(thread, id, START_TIME_ANY).filter(is_wanted) else { continue };
        for (array, value) in [(Some(ids), id), (parents, found.parent.into()), (times, start_time(&found))] {
            if let Some(array) = array.map(|array| thread.array(array)).filter(|array| count < array.len()) {
                array.set(count, value);
            }
        }
        count += 1;
    }
    Ok(count as i32)
}

/// Fills in an `Info` with what can be found out.
fn describe(thread: &mut Thread, info: Local, id: i64) -> Result<()> {
    let Some(found) = find(thread, id, START_TIME_ANY) else { return Ok(()) };
    thread.set_field(info, "startTime", start_time(&found))?;
    thread.set_field(info, "totalTime", (found.user_time + found.system_time).as_nanos() as i64)?;
    if !Host::of(thread).permissions().processes {
        return Ok(());
    }
    let id = id as u32;
    let mut words: Vec<_> = process::command_line(id).iter().flatten().map(|word| word.display().to_string()).collect();
    if let (Some(first), Ok(path)) = (words.first_mut(), process::executable(id)) {
        *first = path.display().to_string();
    }
    let user = process::owner(id).and_then(users::user_name).ok().flatten();
    for (field, text) in [
        ("command", words.first().cloned()),
        ("commandLine", words.first().map(|_| words.join(" "))),
        ("user", user.map(|name| String::from_utf8_lossy(&name).into_owned())),
    ] {
        let string = text.map(|text| thread.new_string(&text)).transpose()?;
        thread.set_object_field(info, field, string)?;
    }
    let arguments = words.get(1..).filter(|rest| !rest.is_empty()).map(|rest| thread.strings(rest)).transpose()?;
    thread.set_object_field(info, "arguments", arguments)
}
