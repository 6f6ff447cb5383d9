//! The host stays in charge, however the guest fails or resists.

use std::time::Duration;

use basalt::{Error, ExecutionMode, Result};

use crate::{call, guest, with_guest};

#[test]
fn each_way_to_fail_is_its_own_error() -> Result<()> {
    with_guest(guest().stack_limit(256 << 10), |vm, env| {
        let Err(Error::Exception(exception)) = call::<i32>(env, "divide", (1, 0)) else { panic!("no exception") };
        assert_eq!(exception.message(), Some("/ by zero"));
        assert!(exception.to_string().contains("at Guest.divide(Guest.java:"), "{exception}");
        assert!(matches!(call::<i32>(env, "recurse", ()), Err(Error::Exhausted(_))));
        assert!(matches!(call::<()>(env, "hoard", ()), Err(Error::Exhausted(_))));
        drop(vm.interrupter().after(Duration::from_secs(3600))?);
        assert_eq!(call::<i32>(env, "divide", (6, 2))?, 3);
        assert!(matches!(call::<()>(env, "exit", (7,)), Err(Error::Exited(7))));
        assert!(matches!(call::<i32>(env, "divide", (6, 2)), Err(Error::Exited(7))));
        Ok(())
    })
}

#[test]
fn a_runaway_guest_is_stopped() -> Result<()> {
    let waits = ["loop", "sleep", "read", "wait", "deadlock"].map(|how| (how, ExecutionMode::Interpreted));
    for (how, mode) in waits.into_iter().chain([("loop", ExecutionMode::Mixed)]) {
        with_guest(guest().execution_mode(mode).option("-Xbatch"), |vm, env| {
            let resist = env.static_method::<(String,), ()>("Guest", "resist")?;
            resist.compile(env)?;
            let _deadline = vm.interrupter().after(Duration::from_millis(500))?;
            assert!(matches!(resist.call(env, (how.to_owned(),)), Err(Error::Interrupted)), "{how}");
            Ok(())
        })?;
    }
    Ok(())
}

/// Threads, descriptors, and megabytes of resident memory.
fn resources() -> Result<[usize; 3]> {
    // The kernel lists a thread for a moment after it has ended.
    std::thread::sleep(Duration::from_millis(200));
    let count = |folder| std::fs::read_dir(folder).map(Iterator::count);
    let status = std::fs::read_to_string("/proc/self/status")?;
    let kilobytes =
        status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.trim_end_matches("kB").trim().parse().ok());
    Ok([count("/proc/self/task")?, count("/proc/self/fd")?, kilobytes.map_or(usize::MAX, |size: usize| size >> 10)])
}

#[test]
fn dropped_vms_leave_nothing_behind() -> Result<()> {
    let builder = || guest().heap_limit(4 << 20);
    drop(builder());
    let _alone = crate::PROCESS.write();
    let cycle = |count| {
        (0..count).try_for_each(|_| builder().run(|_, mut env| call::<()>(&mut env, "leaveThingsBehind", ()))?)
    };
    // Each VM takes seconds to boot under qemu.
    let count = if cfg!(target_arch = "hexagon") { 4 } else { 200 };
    cycle(count / 4)?;
    let [threads, descriptors, megabytes] = resources()?;
    cycle(count)?;
    let after = resources()?;
    assert!(after[0] <= threads && after[1] <= descriptors, "{threads} and {descriptors} grew to {after:?}");
    assert!(after[2] <= megabytes + 16, "{megabytes} MB grew to {}", after[2]);
    Ok(())
}
