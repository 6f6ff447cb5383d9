//! When a method is profiled and compiled, and what happens after a speculation fails.
//!
//! Compiling an instruction costs as much as interpreting it a few thousand times, which sets the thresholds. Loops
//! heat a method faster than calls from the interpreter do, so that a loop is compiled before the methods that it
//! inlines, which then never are. A failed speculation sends the method back to the interpreter, to bring its profile
//! up to date: briefly at first, and then for ever longer, so a method is compiled only a logarithmic number of times.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use basalt_classfile::Instruction;
use basalt_core::{Call, Method, MethodRef, Thread, Vm};
use basalt_jit_interface::Request;
use basalt_layout::MethodId;
use basalt_layout::site::{Reason, Trap};
use basalt_runtime::Metadata;
use smallvec::SmallVec;

use crate::{Driver, Mode, Options, State};

/// A call from the interpreter is the unit of heat. One from compiled code also pays for the way out and back.
pub(crate) const COMPILED_CALL_HEAT: u32 = 8;
const BACK_EDGE_HEAT: u32 = 4;
const PROFILING_HEAT: u32 = 32;
const COMPILATION_HEAT: u32 = 12_000;
/// A method that its loops make hot is entered through them at first, so that the code before them gets a profile too.
const MIN_CALLS: u32 = 4;
const PROFILED_CALL_DEPTH: u32 = 2;
/// The first wait after a failure is this many times shorter than the wait for the first compilation.
const RECOMPILATION_DIVISOR: u32 = 4;
/// A running frame is replaced only when the method is this many times hotter than it must be to be compiled, because
/// it is compiled once more for the next call.
const LOOP_ENTRY_FACTOR: u32 = 12;
/// Under `-Xcomp`, how often a method is compiled before it has to earn it like any other.
const EAGER_COMPILATIONS: u8 = 3;
/// Each forced deoptimization of a loop nests the interpreter once more, so their number has to be bounded.
const STRESS_TRAPS_PER_LOOP_ENTRY: u32 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Progress {
    Queued,
    /// The address of the code.
    Installed(u32),
    Refused,
}

/// What the driver knows about a method that has run.
pub(crate) struct Record {
    pub arena: Arc<Metadata>,
    /// The heat at which the current wait for compilation began, and its length.
    wait_start: u32,
    wait: u32,
    failures: u8,
    /// By loop header, or `None` for the method's own entry.
    entries: SmallVec<[(Option<u16>, Progress); 1]>,
    /// The speculations about this method's instructions that have failed, wherever they were inlined.
    traps: Vec<(u16, Reason)>,
}

impl Options {
    pub(crate) fn threshold(&self) -> u32 {
        self.compile_threshold.unwrap_or(COMPILATION_HEAT).max(1)
    }
}

fn heat(method: MethodRef) -> u32 {
    method.calls().saturating_add(method.back_edges().saturating_mul(BACK_EDGE_HEAT))
}

/// Profiles a method, and what it calls down to `depth`: once that is inlined, it is too late to find out about it.
fn keep_profile(method: MethodRef, depth: u32) {
    if method.is_profiling() {
        return;
    }
    method.start_profiling();
    let Some(code) = method.code().filter(|_| depth > 0) else { return };
    for (bci, _) in
        code.instructions().flatten().filter(|(_, instruction)| matches!(instruction, Instruction::Invoke(..)))
    {
        if let Some(Call::Static(callee) | Call::Direct(callee) | Call::Virtual { method: callee, .. }) =
            method.linked_call(bci as u16)
            && callee.calls() > 0
        {
            keep_profile(callee, depth - 1);
        }
    }
}

impl Record {
    fn new(method: MethodRef, wait: u32) -> Record {
        Record {
            arena: method.class().arena().clone(),
            wait_start: heat(method),
            wait,
            failures: 0,
            entries: SmallVec::new(),
            traps: Vec::new(),
        }
    }

    fn waited(&self, method: MethodRef) -> u32 {
        heat(method).saturating_sub(self.wait_start)
    }

    pub fn progress(&self, osr_bci: Option<u16>) -> Option<Progress> {
        self.entries.iter().find(|entry| entry.0 == osr_bci).map(|entry| entry.1)
    }

    pub fn set_progress(&mut self, osr_bci: Option<u16>, progress: Option<Progress>) {
        self.entries.retain(|entry| entry.0 != osr_bci);
        self.entries.extend(progress.map(|progress| (osr_bci, progress)));
    }

    pub fn has_trapped(&self, bci: u16, reason: Reason) -> bool {
        self.traps.contains(&(bci, reason))
    }

    pub fn trap_count(&self, reason: Reason) -> usize {
        self.traps.iter().filter(|trap| trap.1 == reason).count()
    }

    /// Starts the wait for another compilation, after one that came to nothing or whose code had to go.
    pub fn start_again(&mut self, method: MethodRef, learned: bool) {
        self.wait = match self.failures {
            0 => self.wait.div_ceil(RECOMPILATION_DIVISOR),
            1 | 2 => self.wait.saturating_mul(RECOMPILATION_DIVISOR),
            _ => self.wait.saturating_mul(if learned { 2 } else { 4 }),
        };
        self.failures = self.failures.saturating_add(1);
        self.wait_start = heat(method);
    }
}

impl State {
    pub(crate) fn record(&mut self, method: MethodRef) -> &mut Record {
        self.records.entry(method.id()).or_insert_with(|| Record::new(method, self.threshold))
    }

    /// Remembers a failed speculation, and tells whether it is news.
    fn remember(&mut self, method: MethodId, bci: u16, reason: Reason) -> bool {
        let record = self.record(Method::of(method));
        let is_new = !record.has_trapped(bci, reason);
        if is_new {
            record.traps.push((bci, reason));
        }
        is_new
    }

    /// Learns from a speculation that failed in the code at `address`, and stops new calls from reaching that.
    pub(crate) fn speculation_failed(&mut self, vm: &Vm, address: u32, trap: Trap) {
        if trap.reason == Reason::Stress {
            let installed = self.installed.get_mut(&address).expect("code with a frame is installed");
            installed.stress_traps += 1;
            if installed.request.osr_bci.is_some() && installed.stress_traps >= STRESS_TRAPS_PER_LOOP_ENTRY {
                self.retire(vm, address, false);
            }
        } else {
            let learned = self.remember(trap.method, trap.bci, trap.reason);
            self.retire(vm, address, learned);
        }
    }
}

impl Driver {
    fn is_started(&self) -> bool {
        self.is_started.load(Ordering::Relaxed)
    }

    /// Gives how many calls may pass before the next report.
    pub(crate) fn count_calls(&self, thread: &mut Thread, method: MethodRef) -> u32 {
        let (is_eager, profiling_heat) =
            (self.options.mode == Mode::Eager, PROFILING_HEAT.min(self.options.threshold() / 4));
        let is_warm = heat(method) >= profiling_heat;
        if !self.is_started() || !(is_warm || is_eager) {
            return if is_eager { 0 } else { profiling_heat };
        }
        if is_warm {
            keep_profile(method, 0);
        }
        let mut state = self.state.lock();
        let record = state.record(method);
        let is_due = is_eager && record.failures < EAGER_COMPILATIONS;
        let unprofiled_calls = MIN_CALLS.saturating_sub(method.calls());
        let remaining =
            if is_due { 0 } else { record.wait.saturating_sub(record.waited(method)).max(unprofiled_calls) };
        if record.progress(None).is_some() {
            return u32::MAX;
        }
        drop(state);
        if remaining == 0 {
            self.request(thread, Request { method: method.id(), osr_bci: None });
        }
        remaining
    }

    /// Gives the code that takes over at this loop header, if there is any.
    pub(crate) fn count_back_edges(&self, thread: &mut Thread, method: MethodRef, bci: u16) -> Option<u32> {
        if !self.is_started() {
            return None;
        }
        keep_profile(method, PROFILED_CALL_DEPTH);
        let mut state = self.state.lock();
        let record = state.record(method);
        let waited = record.waited(method);
        if waited >= record.wait && record.progress(None).is_none() {
            method.report_next_call();
        }
        if waited / LOOP_ENTRY_FACTOR >= record.wait && record.progress(Some(bci)).is_none() {
            drop(state);
            self.request(thread, Request { method: method.id(), osr_bci: Some(bci) });
            state = self.state.lock();
        }
        if let Some(Progress::Installed(entry)) = state.record(method).progress(Some(bci)) { Some(entry) } else { None }
    }
}
