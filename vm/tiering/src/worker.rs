//! The compiler thread and its queue. The thread is started by the first request.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread::JoinHandle;

use basalt_core::{Global, Method, Thread};
use basalt_jit_interface::{Bailout, Request};
use basalt_layout::site::Reason;

use crate::install::Outcome;
use crate::policy::Progress;
use crate::queries::Queries;
use crate::{Driver, Mode, print_error};

const STACK_BYTES: usize = 8 << 20;

#[derive(Default)]
pub(crate) struct Queue {
    /// Each with the mirror that keeps the method loaded.
    requests: VecDeque<(Request, Global)>,
    worker: Option<JoinHandle<()>>,
    is_closed: bool,
}

/// A request as `-XX:+PrintCompilation` shows it.
pub(crate) fn describe(request: Request) -> impl std::fmt::Display {
    std::fmt::from_fn(move |formatter| {
        let (method, text) = (Method::of(request.method), basalt_classfile::mutf8::to_str);
        write!(formatter, "{}.{}{}", method.class(), text(method.name()), text(method.descriptor()))?;
        request.osr_bci.map_or(Ok(()), |bci| write!(formatter, " at loop {bci}"))
    })
}

impl Driver {
    /// Queues a compilation unless it is queued or done, and waits for it if the mode says so.
    pub(crate) fn request(&self, thread: &mut Thread, request: Request) {
        let method = Method::of(request.method);
        // One more trap for each instruction that has yet to run would be one more compilation.
        if self.state.lock().record(method).trap_count(Reason::Unlinked) > 0 {
            thread.resolve_ahead(method);
        }
        let mut state = self.state.lock();
        if state.record(method).progress(request.osr_bci).is_none() {
            if state.queue.worker.is_none() && !state.queue.is_closed {
                let vm = thread.shared_vm().clone();
                let work = move || Driver::of(&vm).work(&mut Thread::attach(&vm, STACK_BYTES));
                state.queue.worker =
                    std::thread::Builder::new().name("compiler".into()).stack_size(STACK_BYTES).spawn(work).ok();
            }
            if state.queue.worker.is_none() {
                return state.record(method).start_again(method, false);
            }
            state.record(method).set_progress(request.osr_bci, Some(Progress::Queued));
            state.queue.requests.push_back((request, Global::new(thread, method.class().mirror(thread))));
            self.queue_changed.notify_all();
        }
        drop(state);
        if self.options.mode != Mode::Background {
            self.wait_for(thread, request);
        }
    }

    fn wait_for(&self, thread: &mut Thread, request: Request) {
        thread.blocking(|| {
            self.queue_changed.wait_while(&mut self.state.lock(), |state| {
                !state.queue.is_closed
                    && state.records[&request.method].progress(request.osr_bci) == Some(Progress::Queued)
            });
        });
    }

    /// Compiles a method now, however cold it is, and tells whether it has code afterwards.
    pub fn compile_now(&self, thread: &mut Thread, method: basalt_core::MethodRef) -> bool {
        let request = Request { method: method.id(), osr_bci: None };
        if method.code().is_some() {
            self.request(thread, request);
            self.wait_for(thread, request);
        }
        matches!(self.state.lock().record(method).progress(None), Some(Progress::Installed(_)))
    }

    /// Ends the compiler thread, which keeps the VM alive, once it has finished the method that it is working on. The
    /// caller is blocked, or not attached.
    pub fn stop(&self) {
        let mut state = self.state.lock();
        state.queue.is_closed = true;
        state.queue.requests.clear();
        let worker = state.queue.worker.take();
        drop(state);
        self.queue_changed.notify_all();
        if let Some(Err(panic)) = worker.map(JoinHandle::join) {
            std::panic::resume_unwind(panic);
        }
    }

    fn work(&self, thread: &mut Thread) {
        let next = || {
            let mut state = self.state.lock();
            self.queue_changed
                .wait_while(&mut state, |state| state.queue.requests.is_empty() && !state.queue.is_closed);
            state.queue.requests.pop_front()
        };
        while let Some((request, _keeps_loaded)) = thread.blocking(next) {
            self.compile(thread, request);
            self.state.lock().statistics.compiler_packets = thread.packets();
            self.queue_changed.notify_all();
        }
    }

    fn compile(&self, thread: &mut Thread, request: Request) {
        let method = Method::of(request.method);
        let queries = Queries::new(self, thread, method);
        let compiled = catch_unwind(AssertUnwindSafe(|| self.compiler.compile(&queries, request)));
        let roots = queries.finish();
        let compiled = compiled.unwrap_or_else(|_| {
            print_error(&format!("basalt: the compiler failed on {}\n", describe(request)));
            if self.options.compiler_bugs_are_fatal {
                std::process::abort();
            }
            self.state.lock().statistics.compiler_panics += 1;
            Err(Bailout("a bug in the compiler"))
        });
        let outcome = compiled.map_or_else(Outcome::Refused, |compiled| self.install(thread, request, compiled, roots));

        let mut state = self.state.lock();
        match outcome {
            Outcome::Installed => {}
            Outcome::Refused(why) => {
                self.log(format_args!("bailout     {}: {why}", describe(request)));
                state.statistics.bailouts += 1;
                state.record(method).set_progress(request.osr_bci, Some(Progress::Refused));
            }
            Outcome::Postponed(why) => {
                self.log(format_args!("postponed   {}: {why}", describe(request)));
                state.record(method).set_progress(request.osr_bci, None);
                state.record(method).start_again(method, false);
            }
        }
    }
}
