//! When to compile, installing the result, and every crossing between compiled code and the rest of the VM.
//!
//! The [`Driver`] knows the compiler only as a [`Compiler`], and the interpreter knows the driver only as a
//! [`Tiering`]. All of its bookkeeping is under one lock, and nobody blocks, collects or runs Java code holding that.

mod assumptions;
mod deoptimize;
mod dump;
mod enter;
mod exits;
mod fault;
mod install;
mod leaf;
mod policy;
mod queries;
mod worker;

use std::any::Any;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use basalt_core::{ClassRef, LoopFrame, MethodRef, Result, Thread, Tiering, Vm};
use basalt_jit_interface::{Compiler, Symbol};
use basalt_layout::MethodId;
use basalt_layout::foreign::ExitCall;
use basalt_runtime::{Local, Runtime};
use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashMap;

use crate::assumptions::Dependents;
use crate::dump::CodeDump;
pub use crate::fault::report_fault;
use crate::install::{Installed, Stubs};
use crate::policy::Record;
use crate::worker::Queue;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// Hot methods are compiled while the program goes on.
    #[default]
    Background,
    /// `-Xbatch`: a thread waits for the compilation that it asked for.
    Batch,
    /// `-Xcomp`: likewise, and a method is compiled when it is first called.
    Eager,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub mode: Mode,
    /// `-XX:CompileThreshold`: the calls after which a method is compiled. The other thresholds follow it.
    pub compile_threshold: Option<u32>,
    /// `-XX:+PrintCompilation`.
    pub print_compilation: bool,
    /// `-XX:+VerifyJit`: a panic in the compiler ends the process, instead of just that compilation.
    pub compiler_bugs_are_fatal: bool,
    /// `-XX:DumpCode`: keep a copy of all code for [`Driver::code_as_elf`].
    pub keeps_code: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Statistics {
    pub methods_compiled: u64,
    pub bytecodes_compiled: u64,
    /// Includes the `compiler_panics`.
    pub bailouts: u64,
    pub compiler_panics: u64,
    pub deoptimizations: u64,
    /// Machine code and site tables, of all methods ever installed.
    pub code_bytes: u64,
    pub compiler_packets: u64,
}

pub struct Driver {
    compiler: Box<dyn Compiler>,
    options: Options,
    stubs: Stubs,
    dump: Option<Mutex<CodeDump>>,
    is_started: AtomicBool,
    state: Mutex<State>,
    /// Signals each change of the queue.
    queue_changed: Condvar,
}

#[derive(Default)]
struct State {
    /// The heat at which a method is first compiled.
    threshold: u32,
    records: FxHashMap<MethodId, Record>,
    /// All code that has not been freed, by address.
    installed: FxHashMap<u32, Installed>,
    /// How much has been retired since dead code was last looked for.
    newly_retired: usize,
    dependents: Dependents,
    queue: Queue,
    statistics: Statistics,
}

impl Driver {
    /// Installs the compiler's stubs. Fails where the system forbids generated code. Call it before [`Vm::new`], so
    /// that the driver hears of unloaded classes before they are freed.
    pub fn new(runtime: &Runtime, compiler: Box<dyn Compiler>, options: Options) -> io::Result<Arc<Driver>> {
        let driver = Arc::new(Driver {
            stubs: Stubs::install(runtime.create_code_cache()?, &*compiler),
            dump: options.keeps_code.then(|| Mutex::new(CodeDump::new(&*compiler))),
            compiler,
            options,
            is_started: AtomicBool::new(false),
            state: Mutex::new(State { threshold: options.threshold(), ..State::default() }),
            queue_changed: Condvar::new(),
        });
        let listener = Arc::downgrade(&driver);
        runtime.on_unload(move |stopped| {
            listener.upgrade().into_iter().for_each(|driver| driver.forget_unloaded(stopped))
        });
        Ok(driver)
    }

    /// Allows compilation. The VM boots first, since hardly any of that code runs again.
    pub fn start(&self) {
        self.is_started.store(true, Ordering::Relaxed);
    }

    pub fn statistics(&self) -> Statistics {
        self.state.lock().statistics
    }

    /// All the code so far, if the options ask to keep it.
    pub fn code_as_elf(&self) -> Option<Vec<u8>> {
        self.dump.as_ref().map(|dump| dump.lock().to_elf())
    }

    /// The driver of a VM that has compiled code.
    fn of(vm: &Vm) -> &Driver {
        let tiering: &dyn Any = vm.tiering().expect("the VM has a driver");
        tiering.downcast_ref().expect("compiled code comes from this crate")
    }

    fn log(&self, line: std::fmt::Arguments) {
        if self.options.print_compilation {
            print_error(&format!("{line}\n"));
        }
    }
}

/// Writes in one piece, so that lines of different threads do not mix.
fn print_error(text: &str) {
    // A closed standard error is no reason to stop the program.
    io::Write::write_all(&mut io::stderr(), text.as_bytes()).ok();
}

impl Tiering for Driver {
    fn interpreter_entry(&self) -> u32 {
        self.stubs.address(Symbol::Exit(ExitCall::Interpret))
    }

    fn method_called(&self, thread: &mut Thread, method: MethodRef) -> u32 {
        self.count_calls(thread, method)
    }

    fn loop_ran(&self, thread: &mut Thread, method: MethodRef, bci: u16) -> Option<usize> {
        self.count_back_edges(thread, method, bci).map(|entry| entry as usize)
    }

    fn enter_loop(&self, thread: &mut Thread, token: usize, frame: &LoopFrame) -> Result<u64> {
        self.enter_at_loop(thread, token as u32, frame)
    }

    fn call_compiled(&self, thread: &mut Thread, method: MethodRef, entry: u32, arguments: &[u64]) -> Result<u64> {
        self.enter_method(thread, method, entry, arguments)
    }

    fn class_linked(&self, thread: &mut Thread, class: ClassRef) {
        let broken = self.state.lock().dependents.broken_by_class(class);
        self.invalidate(thread, &broken, format_args!("{class} was linked"));
    }

    fn call_site_changed(&self, thread: &mut Thread, site: Local) {
        let broken = self.state.lock().dependents.broken_by_call_site(thread, thread.get(site));
        self.invalidate(thread, &broken, format_args!("a call site changed"));
    }
}
