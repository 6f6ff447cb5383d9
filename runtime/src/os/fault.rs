//! Fatal faults. The handler belongs to the whole process, so only the launcher installs it.

use std::ffi::{c_int, c_void};
use std::io;
use std::sync::OnceLock;

use super::call::{Zeroed, check};
use super::lost_pages;
use crate::Thread;

static REPORT: OnceLock<fn(&Fault)> = OnceLock::new();

/// What the faulting thread was doing.
#[derive(Clone, Debug)]
pub struct Fault {
    pub signal: &'static str,
    pub address: usize,
    /// Known only on Hexagon.
    pub machine: Option<MachineState>,
}

#[derive(Clone, Debug)]
pub struct MachineState {
    pub program_counter: u32,
    pub registers: [u32; 32],
}

const SIGNALS: [(c_int, &str); 3] = [(libc::SIGSEGV, "SIGSEGV"), (libc::SIGBUS, "SIGBUS"), (libc::SIGILL, "SIGILL")];

/// Calls `report` on a thread that faults, after which the signal ends the process as it would have. So does a second
/// fault in `report`, which therefore may look at anything. A thread that touches one of the [`lost_pages`] goes on.
pub fn report_with(report: fn(&Fault)) -> io::Result<()> {
    REPORT.get_or_init(|| report);
    let mut action = libc::sigaction::zeroed();
    action.sa_sigaction = handle as *const () as usize;
    action.sa_flags = libc::SA_SIGINFO;
    // SAFETY: the handler has the signature that `SA_SIGINFO` calls for.
    SIGNALS
        .iter()
        .try_for_each(|&(signal, _)| check(unsafe { libc::sigaction(signal, &action, std::ptr::null_mut()) }).map(drop))
}

unsafe extern "C" fn handle(number: c_int, information: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes a valid record, in which this code means that the page has no backing store.
    unsafe {
        let is_lost_page = number == libc::SIGBUS && (*information).si_code == libc::BUS_ADRERR;
        if is_lost_page && Thread::request_poll_of_latest() && lost_pages::cover((*information).si_addr().addr()) {
            return;
        }
        libc::signal(number, libc::SIG_DFL);
    }
    if let (Some(report), Some(&(_, signal))) = (REPORT.get(), SIGNALS.iter().find(|signal| signal.0 == number)) {
        // SAFETY: the kernel passes valid records, and these signals have an address.
        report(&unsafe { Fault { signal, address: (*information).si_addr().addr(), machine: machine_state(context) } });
    }
    // SAFETY: the signal has its default action again, and is delivered when the handler returns.
    unsafe { libc::raise(number) };
}

#[cfg(target_arch = "hexagon")]
unsafe fn machine_state(context: *mut c_void) -> Option<MachineState> {
    /// The flags, the link and the stack come first, and the registers are 8-aligned.
    const REGISTERS_OFFSET: usize = 24;
    let thread_pointer: u32;
    // SAFETY: the caller vouches for the context, and reading `ugp` changes nothing.
    let words = unsafe {
        std::arch::asm!("{0} = ugp", out(reg) thread_pointer, options(nomem, nostack));
        &*context.add(REGISTERS_OFFSET).cast::<[u32; 43]>()
    };
    // Linux has the thread pointer in word 41 and the program counter after it; qemu has the program counter there.
    let program_counter = if words[41] == thread_pointer { words[42] } else { words[41] };
    Some(MachineState { program_counter, registers: std::array::from_fn(|number| words[number]) })
}

#[cfg(not(target_arch = "hexagon"))]
unsafe fn machine_state(_: *mut c_void) -> Option<MachineState> {
    None
}
