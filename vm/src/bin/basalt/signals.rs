//! The process's signals: Java's own handlers (Ctrl-C runs the shutdown hooks), and a thread dump on SIGQUIT.

use std::io;
use std::thread::Scope;

use basalt::Vm;
use basalt_runtime::os::signal::{self, Disposition};
use basalt_runtime::os::{descriptor, fault};

pub fn prepare_process() -> io::Result<()> {
    fault::report_with(basalt_tiering::report_fault)?;
    // These two would end the process, where Java expects the write to fail.
    signal::set_disposition(libc::SIGPIPE, Disposition::Interrupt)?;
    signal::set_disposition(libc::SIGXFSZ, Disposition::Interrupt)?;
    signal::set_disposition(libc::SIGQUIT, Disposition::Forward)?;
    [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM].into_iter().try_for_each(signal::unblock)?;
    // Programs can run with the lower limit too.
    descriptor::raise_limit().ok();
    Ok(())
}

/// Starts the thread that passes signals to the VM. It runs until the process ends.
pub fn start_dispatcher<'scope>(scope: &'scope Scope<'scope, '_>, vm: &'scope Vm) -> io::Result<()> {
    let dispatch = |number| {
        let mut env = vm.attach_as("Signal Dispatcher", true)?;
        if number == libc::SIGQUIT {
            return env.thread_dump().map(|dump| crate::print(crate::Stream::Output, &dump));
        }
        env.static_method::<(i32,), ()>("jdk/internal/misc/Signal", "dispatch")?.call(&mut env, (number,))
    };
    let dispatcher = std::thread::Builder::new().spawn_scoped(scope, move || {
        while let Ok(number) = signal::wait() {
            if let Err(why) = dispatch(number) {
                crate::print(crate::Stream::Error, &format!("Could not handle signal {number}: {why}\n"));
            }
        }
    });
    dispatcher.map(drop)
}
