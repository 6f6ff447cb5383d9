//! Linking and initialization (JVMS 5.4 and 5.5).

use std::sync::atomic::Ordering;
use std::thread::ThreadId;

use basalt_layout::ClassId;
use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashMap;

use super::{Class, ClassRef};
use crate::{Error, Local, Result, Thread, exception};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum State {
    Loaded,
    Linked,
    Initialized,
    /// Its initialization threw.
    Erroneous,
}

impl State {
    pub fn from_bits(bits: u8) -> State {
        [State::Loaded, State::Linked, State::Initialized, State::Erroneous][usize::from(bits)]
    }
}

/// Which thread is moving each class on to its next state.
#[derive(Default)]
pub(crate) struct Transitions {
    owners: Mutex<FxHashMap<ClassId, ThreadId>>,
    finished: Condvar,
}

impl Transitions {
    /// Waits until no other thread is working on the class. True if it is then in state `from` and this thread, which
    /// was not already working on it, is to move it on.
    fn begin(&self, thread: &mut Thread, class: ClassRef, from: State) -> bool {
        let current = std::thread::current().id();
        let is_busy = |owners: &mut FxHashMap<_, _>| owners.get(&class.id).is_some_and(|&owner| owner != current);
        loop {
            let mut owners = self.owners.lock();
            if class.state() != from {
                return false;
            }
            if !is_busy(&mut owners) {
                return owners.insert(class.id, current).is_none();
            }
            drop(owners);
            thread.blocking(|| {
                self.finished.wait_while(&mut self.owners.lock(), |owners| class.state() == from && is_busy(owners))
            });
        }
    }

    fn end(&self, class: ClassRef, state: State) {
        let mut owners = self.owners.lock();
        class.state.store(state as u8, Ordering::Release);
        owners.remove(&class.id);
        self.finished.notify_all();
    }
}

impl Thread {
    /// Verifies and prepares a class, after its supertypes.
    pub fn link(&mut self, class: ClassRef) -> Result<()> {
        if class.is_linked() {
            return Ok(());
        }
        if self.stack_exhausted() {
            return Err(Error::stack_overflow());
        }
        class.direct_supertypes().try_for_each(|supertype| self.link(supertype))?;
        // This may run class loaders, so no other thread is kept waiting for it.
        self.scope(|thread| thread.verify(class))?;
        class.check_overriding_constraints()?;
        let transitions = &self.vm().transitions;
        if transitions.begin(self, class, State::Loaded) {
            self.join_hierarchy(class);
            transitions.end(class, State::Linked);
        }
        Ok(())
    }

    /// Succeeds once the class is initialized, or while this thread is initializing it.
    #[inline]
    pub fn initialize(&mut self, class: ClassRef) -> Result<()> {
        if class.is_initialized() { Ok(()) } else { self.scope(|thread| thread.initialize_slowly(class)) }
    }

    fn initialize_slowly(&mut self, class: ClassRef) -> Result<()> {
        self.link(class)?;
        if self.stack_exhausted() {
            return Err(Error::stack_overflow());
        }
        let transitions = &self.vm().transitions;
        if !transitions.begin(self, class, State::Linked) {
            return if class.state() == State::Erroneous { Err(self.not_initialized(class)) } else { Ok(()) };
        }
        let Err(error) = self.run_initializers(class) else {
            transitions.end(class, State::Initialized);
            return Ok(());
        };
        if !self.can_throw() {
            return Err(error);
        }
        let thrown = self.catch(error);
        if let Err(secondary) = self.remember_failure(class, thrown) {
            // Later attempts will only lack the cause.
            self.catch(secondary);
        }
        transitions.end(class, State::Erroneous);
        let error = self.throw(thrown);
        Err(match self.catch_instance_of(error, exception::ERROR) {
            Ok(_) => self.throw(thrown),
            Err(_) => self.wrap_in_initializer_error(thrown).unwrap_or_else(|failure| failure),
        })
    }

    fn run_initializers(&mut self, class: ClassRef) -> Result<()> {
        self.set_constant_fields(class)?;
        if !class.is_interface() {
            class.parent.into_iter().try_for_each(|parent| self.initialize(parent))?;
            let inherited = class.parent.map_or(0, |parent| parent.all_interfaces.len());
            for interface in &class.all_interfaces[inherited..] {
                if !interface.is_initialized() && interface.declares_instance_code() {
                    self.initialize(interface)?;
                }
            }
        }
        if let Some(initializer) = class.declared_method(b"<clinit>", b"()V") {
            // SAFETY: the initializer takes no arguments.
            unsafe { self.call_with_slots(initializer, &[]) }?;
        }
        Ok(())
    }

    fn wrap_in_initializer_error(&mut self, thrown: Local) -> Result<Error> {
        let class = self.boot_class(exception::EXCEPTION_IN_INITIALIZER)?;
        let wrapper = self.construct(class, "(Ljava/lang/Throwable;)V", &[thrown.into()])?;
        Ok(self.throw(wrapper))
    }

    /// Keeps a summary of `thrown` as the cause of later failures, since the original may hold on to anything.
    fn remember_failure(&mut self, class: ClassRef, thrown: Local) -> Result<()> {
        let known = self.known();
        let name = self.current_thread().and_then(|thread| thread.get_ref(known.thread_name));
        let name = name.map(|name| self.read_string(name)).unwrap_or_default();
        let message = format!("Exception {} [in thread \"{name}\"]", self.headline(self.get(thrown)));
        let summary = self.catch(Error::new(exception::EXCEPTION_IN_INITIALIZER, message));
        let (summary, thrown) = (self.get(summary), self.get(thrown));
        summary.set_ref(self, known.throwable_backtrace, thrown.get_ref(known.throwable_backtrace));
        summary.set(known.throwable_depth, thrown.get(known.throwable_depth));
        let root = class.arena.new_root(self, Some(summary))?;
        class.failure.get_or_init(|| root);
        Ok(())
    }

    fn not_initialized(&mut self, class: ClassRef) -> Error {
        let error = Error::new(exception::NO_CLASS_DEF_FOUND, format!("Could not initialize class {class}"));
        match class.failure.get().and_then(|root| root.get(self)).map(|cause| self.local(cause)) {
            Some(cause) => self.throw_caused(error, cause),
            None => error,
        }
    }
}

impl Class {
    fn declares_instance_code(&self) -> bool {
        self.methods.iter().any(|method| !method.access().is_abstract() && !method.access().is_static())
    }

    /// JVMS 5.4.2. Those for inherited methods, and for the boot loader's interfaces, are imposed as each is selected.
    fn check_overriding_constraints(&self) -> Result<()> {
        let Some(parent) = self.parent.filter(|_| !self.is_boot()) else { return Ok(()) };
        for (method, overridden) in self.vtable_methods().zip(parent.vtable_methods()) {
            if method != overridden {
                self.loader.impose_constraints(overridden.class().loader, method.descriptor(), method)?;
            }
        }
        let foreign =
            self.all_interfaces.iter().filter(|interface| !interface.is_boot() && interface.loader != self.loader);
        for declared in foreign.flat_map(|interface| interface.methods()).filter(|method| method.is_overridable()) {
            let (name, descriptor) = (declared.name(), declared.descriptor());
            if let Some(method) = self.declared_method(name, descriptor).filter(|method| method.is_overridable()) {
                self.loader.impose_constraints(declared.class().loader, descriptor, method)?;
            }
        }
        Ok(())
    }
}
