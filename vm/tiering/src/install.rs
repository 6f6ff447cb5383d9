//! The life of compiled code: installed, retired so that no new call reaches it, and freed once it has no frame.
//!
//! Code is invalidated, frames and all, when an assumption of it breaks. It is freed only with the world stopped, and
//! nobody passes a safepoint between reading an entry and calling it.

use std::sync::Arc;

use basalt_core::{Method, Thread, Vm};
use basalt_jit_interface::{Assumption, Bailout, CompiledMethod, Compiler, Request, Symbol};
use basalt_layout::foreign::ExitCall;
use basalt_layout::thread::ExitHandler;
use basalt_runtime::Stopped;
use basalt_runtime::code::{Code, CodeCache, SiteTable};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::policy::Progress;
use crate::queries::Roots;
use crate::worker::describe;
use crate::{Driver, State, assumptions, exits, leaf, print_error};

/// How much code is retired before the world is stopped just to free it.
const RETIREMENTS_PER_SWEEP: usize = 64;

pub(crate) struct Stubs {
    addresses: FxHashMap<Symbol, u32>,
    pub enter: u32,
}

impl Stubs {
    pub fn install(cache: &CodeCache, compiler: &dyn Compiler) -> Stubs {
        let mut generated = compiler.stubs();
        let room = cache.reserve(generated.code.bytes.len()).expect("the cache is empty");
        let start = room.address();
        let addresses: FxHashMap<_, _> =
            generated.entries.iter().map(|&(symbol, offset)| (symbol, start + offset)).collect();
        let stubs = Stubs { enter: addresses[&Symbol::Enter], addresses };
        compiler.relocate(&mut generated.code, start, &|symbol| stubs.resolve(symbol, start));
        room.publish_stubs(&generated.code.bytes);
        cache.set_return_to_invalid(stubs.address(Symbol::Exit(ExitCall::ReturnToInvalid)));
        stubs
    }

    pub fn address(&self, stub: Symbol) -> u32 {
        self.addresses[&stub]
    }

    fn resolve(&self, symbol: Symbol, start: u32) -> u32 {
        match symbol {
            Symbol::Start => start,
            Symbol::ExitHandler => exits::handle as ExitHandler as usize as u32,
            Symbol::Leaf(call) => leaf::function(call).expose_provenance() as u32,
            Symbol::Enter | Symbol::Exit(_) | Symbol::Helper(_) => self.address(symbol),
        }
    }
}

pub(crate) struct Installed {
    pub code: Arc<Code>,
    pub request: Request,
    pub stress_traps: u32,
    assumptions: Vec<Assumption>,
    is_retired: bool,
    roots: Roots,
}

pub(crate) enum Outcome {
    Installed,
    /// The method stays interpreted.
    Refused(Bailout),
    /// Another try may succeed.
    Postponed(&'static str),
}

impl State {
    /// Sends new calls back to the interpreter. `learned` says that the next compilation will do better.
    pub(crate) fn retire(&mut self, vm: &Vm, address: u32, learned: bool) {
        let Some(installed) = self.installed.get_mut(&address).filter(|installed| !installed.is_retired) else {
            return;
        };
        installed.is_retired = true;
        self.newly_retired += 1;
        let (method, osr_bci) = (Method::of(installed.request.method), installed.request.osr_bci);
        let record = self.record(method);
        record.set_progress(osr_bci, None);
        record.start_again(method, learned);
        if osr_bci.is_none() {
            vm.set_entry(method, None);
        }
    }

    /// Frees the code that is `dead`.
    ///
    /// # Safety
    /// None of it has a frame or can be called.
    unsafe fn free(&mut self, stopped: &Stopped, dead: impl Fn(&Installed) -> bool) {
        let cache = stopped.thread().runtime().code_cache().expect("the driver made the cache");
        for (address, installed) in self.installed.extract_if(|_, installed| dead(installed)) {
            self.dependents.remove(address, &installed.assumptions);
            // SAFETY: the caller vouches for the code.
            unsafe { cache.free(stopped, &installed.code) };
        }
    }
}

impl Driver {
    pub(crate) fn install(
        &self,
        thread: &mut Thread,
        request: Request,
        mut compiled: CompiledMethod,
        roots: Roots,
    ) -> Outcome {
        print_error(&compiled.report);
        let (vm, method, bytes) = (thread.vm(), Method::of(request.method), compiled.code.bytes.len());
        let cache = vm.runtime.code_cache().expect("the driver made the cache");
        if bytes >= CodeCache::MAX_CODE_BYTES {
            return Outcome::Refused(Bailout("the code is too large"));
        }
        let sites = thread.blocking(|| SiteTable::new(&compiled.sites));
        let newly_retired = self.state.lock().newly_retired;
        let mut room = cache.reserve(bytes);
        if newly_retired >= if room.is_some() { RETIREMENTS_PER_SWEEP } else { 1 } {
            self.sweep(thread, &[]);
            room = room.or_else(|| cache.reserve(bytes));
        }
        let Some(room) = room else { return Outcome::Postponed("the code cache is full") };
        let address = room.address();
        if let Some(dump) = &self.dump {
            dump.lock().add(&*self.compiler, describe(request).to_string(), &compiled.code);
        }
        self.compiler.relocate(&mut compiled.code, address, &|symbol| self.stubs.resolve(symbol, address));

        // Whoever breaks an assumption does so before taking the lock, and so is either seen here or sees this code.
        let mut state = self.state.lock();
        if !compiled.assumptions.iter().all(|&assumption| assumptions::holds(thread, assumption)) {
            return Outcome::Postponed("an assumption broke meanwhile");
        }
        let site_bytes = sites.size_in_bytes();
        state.statistics.methods_compiled += 1;
        state.statistics.bytecodes_compiled += u64::from(compiled.bytecodes);
        state.statistics.code_bytes += (bytes + site_bytes) as u64;
        let code = room.publish(&compiled.code.bytes, compiled.frame_bytes, method.id(), method.class().id(), sites);
        state.dependents.add(address, &compiled.assumptions);
        let assumptions = compiled.assumptions;
        state
            .installed
            .insert(address, Installed { code, request, stress_traps: 0, assumptions, is_retired: false, roots });
        state.record(method).set_progress(request.osr_bci, Some(Progress::Installed(address)));
        let (name, bytecodes) = (describe(request), compiled.bytecodes);
        self.log(format_args!("compiled    {name}: {bytecodes} bytecodes, {bytes}+{site_bytes} bytes at {address:#x}"));
        if request.osr_bci.is_none() {
            vm.set_entry(method, Some(address));
        }
        Outcome::Installed
    }

    /// When this returns, no thread will execute another instruction of the code at these addresses.
    pub(crate) fn invalidate(&self, thread: &mut Thread, addresses: &[u32], why: std::fmt::Arguments) {
        if addresses.is_empty() {
            return;
        }
        let mut state = self.state.lock();
        for &address in addresses {
            if let Some(installed) = state.installed.get(&address) {
                self.log(format_args!("invalidated {}: {why}", describe(installed.request)));
            }
            state.retire(thread.vm(), address, true);
        }
        drop(state);
        self.sweep(thread, addresses);
    }

    /// Stops the world, to invalidate the frames of some retired code and free all that has none.
    fn sweep(&self, thread: &mut Thread, invalid: &[u32]) {
        let stopped = thread.stop_the_world();
        let state = &mut *self.state.lock();
        // Another thread may have swept first, and an address may have been reused since.
        let is_invalid =
            |address| invalid.contains(&address) && state.installed.get(&address).is_some_and(|it| it.is_retired);
        let mut has_frames = FxHashSet::default();
        stopped.review_frames(&mut |code| {
            has_frames.insert(code.start);
            is_invalid(code.start)
        });
        for (&address, installed) in invalid.iter().filter_map(|address| state.installed.get_key_value(address)) {
            if installed.is_retired {
                state.dependents.remove(address, &installed.assumptions);
            }
        }
        state.newly_retired = 0;
        // SAFETY: retired code cannot be called, and the world has been stopped since its frames were looked for.
        unsafe {
            state.free(&stopped, |installed| installed.is_retired && !has_frames.contains(&installed.code.start))
        };
    }

    pub(crate) fn forget_unloaded(&self, stopped: &Stopped) {
        let mut state = self.state.lock();
        // SAFETY: a frame keeps its method's class loaded, as does anything that can call the method.
        unsafe { state.free(stopped, |installed| installed.roots.arena().is_unloaded()) };
        state.records.retain(|_, record| !record.arena.is_unloaded());
    }
}
