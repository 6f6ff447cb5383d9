//! Signals. Their handlers belong to the whole process, so this is the one place with static state.
//!
//! A forwarded signal is written to a pipe, from which an ordinary thread takes it with [`wait`].

use std::io;
use std::os::fd::RawFd;
use std::sync::OnceLock;
use std::time::Duration;

use super::call::{Zeroed, call, check, check_code, uninterrupted};
use super::descriptor;

static PIPE: OnceLock<Option<[RawFd; 2]>> = OnceLock::new();

const NAMES: [&str; 31] = [
    "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2", "PIPE", "ALRM", "TERM",
    "STKFLT", "CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG", "XCPU", "XFSZ", "VTALRM", "PROF", "WINCH", "IO",
    "PWR", "SYS",
];

/// The number of a signal such as `INT`.
pub fn number(name: &str) -> Option<i32> {
    NAMES.iter().position(|&known| known == name).map(|index| index as i32 + 1)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Disposition {
    Default,
    Ignore,
    Forward,
    /// A handler that does nothing but interrupt system calls. Unlike `Ignore`, child processes do not inherit it.
    Interrupt,
}

extern "C" fn forward(signal: i32) {
    if let Some(Some([_, sender])) = PIPE.get() {
        // SAFETY: `errno` is this thread's own, and the interrupted code must find it unchanged.
        let errno = unsafe { libc::__errno_location().read() };
        // A full pipe means that the receiver has plenty of signals to act on.
        let _ = descriptor::write(*sender, &[signal as u8], None);
        // SAFETY: as above.
        unsafe { libc::__errno_location().write(errno) };
    }
}

extern "C" fn do_nothing(_: i32) {}

fn pipe() -> io::Result<[RawFd; 2]> {
    let create = || {
        let ends = descriptor::pipe(0).ok()?;
        descriptor::set_flag(ends[1], libc::O_NONBLOCK, true).ok().map(|()| ends)
    };
    PIPE.get_or_init(create).ok_or_else(|| io::Error::other("cannot create a pipe for signals"))
}

/// A handler that other code installed counts as `Interrupt`.
pub fn disposition(signal: i32) -> io::Result<Disposition> {
    let mut current = libc::sigaction::zeroed();
    // SAFETY: without a new action the call only writes the current one.
    check(unsafe { libc::sigaction(signal, std::ptr::null(), &mut current) })?;
    Ok(match current.sa_sigaction {
        libc::SIG_DFL => Disposition::Default,
        libc::SIG_IGN => Disposition::Ignore,
        handler if handler == forward as *const () as usize => Disposition::Forward,
        _ => Disposition::Interrupt,
    })
}

pub fn set_disposition(signal: i32, disposition: Disposition) -> io::Result<()> {
    let mut action = libc::sigaction::zeroed();
    (action.sa_sigaction, action.sa_flags) = match disposition {
        Disposition::Default => (libc::SIG_DFL, 0),
        Disposition::Ignore => (libc::SIG_IGN, 0),
        Disposition::Forward => pipe().map(|_| (forward as *const () as usize, libc::SA_RESTART))?,
        Disposition::Interrupt => (do_nothing as *const () as usize, 0),
    };
    // SAFETY: both handlers are async-signal-safe.
    check(unsafe { libc::sigaction(signal, &action, std::ptr::null_mut()) }).map(drop)
}

/// Waits for the next forwarded signal.
pub fn wait() -> io::Result<i32> {
    let ([receiver, _], mut signal) = (pipe()?, [0]);
    uninterrupted(|| descriptor::read(receiver, &mut signal, None)).map(|_| signal[0].into())
}

/// A kernel thread whose blocking system calls can be interrupted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ThreadId(pub i32);

impl ThreadId {
    pub fn current() -> ThreadId {
        // SAFETY: the call takes no arguments and cannot fail.
        ThreadId(unsafe { libc::gettid() })
    }

    /// The processor time that the thread has used, with or without the time in the kernel. `None` once it has ended.
    pub fn processor_time(self, with_system: bool) -> Option<Duration> {
        // Linux's encoding of a thread's clocks, as `pthread_getcpuclockid` makes it.
        read_clock(!self.0 << 3 | if with_system { 6 } else { 5 })
    }

    /// Makes the system call in which the thread is blocked, if any, fail with `EINTR`.
    pub fn interrupt(self) -> io::Result<()> {
        // The highest real-time signals, one of which `java` takes, are not available under qemu.
        let signal = libc::SIGRTMIN() + 7;
        if disposition(signal)? == Disposition::Default {
            set_disposition(signal, Disposition::Interrupt)?;
        }
        call!(syscall(libc::SYS_tgkill, std::process::id(), self.0, signal)).map(drop)
    }
}

/// Lets the calling thread receive a signal that the process's parent left blocked.
pub fn unblock(signal: i32) -> io::Result<()> {
    // SAFETY: zero bytes are an empty `sigset_t`, and the old mask is not asked for.
    check_code(unsafe {
        let mut signals = std::mem::zeroed();
        libc::sigaddset(&mut signals, signal);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &signals, std::ptr::null_mut())
    })
}

/// The processor time that all threads have used.
pub fn process_time() -> Option<Duration> {
    read_clock(libc::CLOCK_PROCESS_CPUTIME_ID)
}

fn read_clock(clock: libc::clockid_t) -> Option<Duration> {
    let mut time = libc::timespec::zeroed();
    call!(clock_gettime(clock, &mut time)).ok().map(|_| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
}
