//! `ThreadMXBean` and thread dumps: what each thread is doing, what it waits for, and who holds that.

use std::fmt::Write;

use basalt_core::{Class, Local, Natives, Ref, Result, Thread, ThreadStatus, Value};
use basalt_natives_lang::stack_trace_of;
use basalt_runtime::Stopped;

use super::MANAGEMENT;
use crate::objects::{Objects, follow, get};

const THREAD: &str = "java/lang/Thread";
const THREAD_INFO: &str = "java/lang/management/ThreadInfo";

/// The beans' value for a time or count that is not kept.
const UNMEASURED: i64 = -1;

/// Whether the program has turned the measuring of processor time off.
#[derive(Default)]
struct CpuTimeOff(std::sync::atomic::AtomicBool);

pub fn register(natives: &mut Natives) {
    use std::sync::atomic::Ordering::Relaxed;
    let all = |thread: &Thread| thread.vm().threads.all(thread);
    natives
        .class(MANAGEMENT)
        .method("getTotalThreadCount", |thread: &mut Thread, _: Local| Ok(thread.vm().threads.started()))
        .method("getPeakThreadCount", |thread: &mut Thread, _: Local| Ok(thread.vm().threads.peak() as i32))
        .method("getLiveThreadCount", move |thread: &mut Thread, _: Local| Ok(all(thread).len() as i32))
        .method("getDaemonThreadCount", move |thread: &mut Thread, _: Local| {
            Ok(all(thread).into_iter().filter(|&object| is_daemon(thread.get(object))).count() as i32)
        })
        .method("isThreadCpuTimeEnabled", |thread: &mut Thread, _: Local| {
            Ok(!thread.vm().extension::<CpuTimeOff>().0.load(Relaxed))
        })
        .method("isThreadContentionMonitoringEnabled", |_: &mut Thread, _: Local| Ok(false))
        .method("isThreadAllocatedMemoryEnabled", |_: &mut Thread, _: Local| Ok(false));
    let bean = natives.class("sun/management/ThreadImpl");
    for (one, many, with_system) in [
        ("getThreadTotalCpuTime0", "getThreadTotalCpuTime1", true),
        ("getThreadUserCpuTime0", "getThreadUserCpuTime1", false),
    ] {
        bean.method(one, move |thread: &mut Thread, id| Ok(cpu_time(thread, id, with_system)));
        bean.method(many, move |thread: &mut Thread, ids: Local, times: Local| {
            let found: Vec<_> =
                thread.array(ids).to_vec().into_iter().map(|id| cpu_time(thread, id, with_system)).collect();
            thread.array(times).write(0, &found);
            Ok(())
        });
    }
    bean.method("getThreads", move |thread: &mut Thread| thread.collect(THREAD, &all(thread), |_, &object| Ok(object)))
        .method("resetPeakThreadCount0", |thread: &mut Thread| {
            thread.vm().threads.reset_peak();
            Ok(())
        })
        .method("setThreadCpuTimeEnabled0", |thread: &mut Thread, on: bool| {
            thread.vm().extension::<CpuTimeOff>().0.store(!on, Relaxed);
            Ok(())
        })
        .method("getThreadInfo1", |thread: &mut Thread, ids: Local, depth: i32, result: Local| {
            for (index, info) in (0..).zip(infos(thread, Some(ids), depth, false)?) {
                thread.set_element(result, index, info);
            }
            Ok(())
        })
        .method("dumpThreads0", |thread: &mut Thread, ids, _monitors: bool, synchronizers, depth| {
            let (infos, class) = (infos(thread, ids, depth, synchronizers)?, thread.boot_class(THREAD_INFO)?);
            thread.new_object_array(class, &infos)
        })
        .method("findMonitorDeadlockedThreads0", |thread: &mut Thread| deadlocked(thread, false))
        .method("findDeadlockedThreads0", |thread: &mut Thread| deadlocked(thread, true));
}

fn id_of(object: Ref) -> i64 {
    get(object, "tid").unwrap_or(UNMEASURED)
}

fn is_daemon(object: Ref) -> bool {
    follow(object, "holder").and_then(|holder| get(holder, "daemon")).unwrap_or(true)
}

/// Zero names the current thread.
fn cpu_time(thread: &mut Thread, id: i64, with_system: bool) -> i64 {
    let threads = &thread.vm().threads;
    let remote = match id {
        0 => Some(thread.remote()),
        _ => {
            let mut objects = threads.all(thread).into_iter().map(|object| thread.get(object));
            objects.find(|&object| id_of(object) == id).and_then(|object| threads.remote(thread, object))
        }
    };
    remote
        .and_then(|remote| remote.kernel_id().processor_time(with_system))
        .map_or(UNMEASURED, |time| time.as_nanos() as i64)
}

/// One thread at the moment when all were stopped.
struct Snapshot {
    object: Local,
    status: i32,
    /// The monitor or synchronizer that it waits for.
    awaited: Option<Local>,
    /// The index of the thread that holds that.
    owner: Option<usize>,
}

impl Snapshot {
    fn is_parked(&self) -> bool {
        self.status == ThreadStatus::Parked as i32
    }

    fn is_blocked(&self) -> bool {
        self.status == ThreadStatus::Blocked as i32
    }
}

fn snapshots(thread: &mut Thread) -> Vec<Snapshot> {
    let objects = thread.vm().threads.all(thread);
    let remotes: Vec<_> =
        objects.iter().map(|&object| thread.vm().threads.remote(thread, thread.get(object))).collect();
    let stopped: Stopped = thread.stop_the_world();
    let thread = stopped.thread();
    let snapshot = |(index, &object): (usize, &Local)| {
        let monitor = remotes[index].as_ref().and_then(|remote| remote.awaited_monitor(&stopped));
        let blocker = follow(thread.get(object), "parkBlocker").ok();
        let owner = match monitor {
            Some(monitor) => {
                remotes.iter().position(|other| other.as_ref().is_some_and(|other| other.holds_lock(monitor)))
            }
            None => blocker
                .and_then(exclusive_owner)
                .and_then(|owner| objects.iter().position(|&other| thread.get(other) == owner)),
        };
        let status = follow(thread.get(object), "holder").and_then(|holder| get(holder, "threadStatus")).unwrap_or(0);
        Snapshot { object, status, awaited: monitor.or(blocker).map(|awaited| thread.local(awaited)), owner }
    };
    objects.iter().enumerate().map(snapshot).collect()
}

fn exclusive_owner(synchronizer: Ref<'_>) -> Option<Ref<'_>> {
    let mut classes = Class::of(synchronizer.class()).ancestors();
    let ownable = classes.find(|class| class.name() == b"java/util/concurrent/locks/AbstractOwnableSynchronizer")?;
    synchronizer.get_ref(ownable.offset_of("exclusiveOwnerThread").ok()?)
}

/// The threads that wait, through others, for themselves.
fn deadlocked(thread: &mut Thread, with_synchronizers: bool) -> Result<Option<Local>> {
    let all = snapshots(thread);
    let waits_for = |&index: &usize| {
        all[index].owner.filter(|_| all[index].is_blocked() || (with_synchronizers && all[index].is_parked()))
    };
    let is_in_cycle =
        |&start: &usize| std::iter::successors(waits_for(&start), waits_for).take(all.len()).any(|at| at == start);
    let found: Vec<_> = (0..all.len()).filter(is_in_cycle).collect();
    (!found.is_empty()).then(|| thread.collect(THREAD, &found, |_, &index| Ok(all[index].object))).transpose()
}

/// A `ThreadInfo` for each id that names a live thread, or for all threads. A negative depth means the whole stack.
/// Of the synchronizers that a thread holds, it lists those that others wait for.
fn infos(thread: &mut Thread, ids: Option<Local>, depth: i32, with_synchronizers: bool) -> Result<Vec<Option<Local>>> {
    let all = snapshots(thread);
    let with_id = |id| all.iter().find(|snapshot| id_of(thread.get(snapshot.object)) == id);
    let wanted: Vec<_> = match ids {
        Some(ids) => thread.array(ids).to_vec().into_iter().map(with_id).collect(),
        None => all.iter().map(Some).collect(),
    };
    let mut info = |snapshot: &Snapshot| {
        let mut frames = frames_of(thread, snapshot.object)?;
        frames.truncate(usize::try_from(depth).unwrap_or(usize::MAX));
        let trace = thread.collect("java/lang/StackTraceElement", &frames, |_, &frame| Ok(frame))?;
        let (owner, unmeasured) = (snapshot.owner.map(|owner| all[owner].object), [Value::from(UNMEASURED); 4]);
        let subject = [snapshot.object.into(), snapshot.status.into(), snapshot.awaited.into(), owner.into()];
        let is_held = |other: &&Snapshot| other.owner.is_some_and(|owner| std::ptr::eq(&all[owner], snapshot));
        let mut held: Vec<_> = all
            .iter()
            .filter(|other| with_synchronizers && other.is_parked())
            .filter(is_held)
            .map(|other| other.awaited)
            .collect();
        held.sort_by_key(|lock| lock.map(|lock| thread.get(lock).address()));
        held.dedup_by_key(|lock| lock.map(|lock| thread.get(lock).address()));
        let locks =
            [trace.into(), Value::NULL, Value::NULL, thread.new_object_array(thread.known().object, &held)?.into()];
        let descriptor = "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ[Ljava/lang/StackTraceElement;\
                          [Ljava/lang/Object;[I[Ljava/lang/Object;)V";
        thread.create(THREAD_INFO, descriptor, &[&subject[..], &unmeasured, &locks].concat())
    };
    wanted.into_iter().map(|snapshot| snapshot.map(&mut info).transpose()).collect()
}

fn frames_of(thread: &mut Thread, object: Local) -> Result<Vec<Local>> {
    let Some(trace) = stack_trace_of(thread, object)? else { return Ok(Vec::new()) };
    let trace = thread.array(trace);
    Ok((0..trace.len()).filter_map(|index| trace.get_ref(index)).map(|frame| thread.local(frame)).collect())
}

fn text_of(thread: &mut Thread, object: Option<Local>) -> Result<String> {
    let Some(object) = object else { return Ok(String::new()) };
    let text = thread.call_virtual(object, "toString", "()Ljava/lang/String;", &[])?.reference();
    Ok(text.map(|text| thread.read_string(thread.get(text))).unwrap_or_default())
}

/// Every thread's name, state and stack, in the layout of `java`'s dump.
pub fn thread_dump(thread: &mut Thread) -> Result<String> {
    let name_of = |thread: &Thread, object| follow(thread.get(object), "name").map(|name| thread.read_string(name));
    let (all, mut dump) = (snapshots(thread), "Full thread dump Basalt:\n".to_owned());
    for snapshot in &all {
        let state = thread.call_static(
            "jdk/internal/misc/VM",
            "toThreadState",
            "(I)Ljava/lang/Thread$State;",
            &[snapshot.status.into()],
        )?;
        let (state, object) = (text_of(thread, state.reference())?, thread.get(snapshot.object));
        let (name, daemon) = (name_of(thread, snapshot.object)?, if is_daemon(object) { " daemon" } else { "" });
        _ = writeln!(dump, "\n\"{name}\" #{}{daemon}\n   java.lang.Thread.State: {state}", id_of(object));
        if let Some(awaited) = snapshot.awaited {
            let owner = snapshot.owner.map(|owner| name_of(thread, all[owner].object)).transpose()?;
            let held = owner.map(|owner| format!(", held by \"{owner}\"")).unwrap_or_default();
            _ = writeln!(dump, "\t- waiting for a {}{held}", thread.class_of(awaited));
        }
        for frame in frames_of(thread, snapshot.object)? {
            _ = writeln!(dump, "\tat {}", text_of(thread, Some(frame))?);
        }
    }
    Ok(dump)
}
