//! Throwing and catching from Rust, and stack traces.
//!
//! A throwable's `backtrace` is an `Object[]`: an `int[]`, and then the mirrors that keep its methods loaded. The
//! `int[]` says whether the top frame was hidden, and then holds a method and a bytecode index for each frame.

use std::ops::ControlFlow;

use basalt_layout::{MethodId, Storage};

use crate::error::Unmade;
use crate::{ClassRef, Error, Frame, Local, Method, Ref, Reference, Result, Root, Thread, exception};

/// What boot sets aside for times when nothing can be loaded or made.
pub(crate) struct Reserves {
    pub main_group: Root,
    out_of_memory: ClassRef,
    stack_overflow: ClassRef,
    last_resort: Root,
}

impl Reserves {
    pub fn new(thread: &mut Thread, main_group: Local) -> Result<Reserves> {
        let out_of_memory = thread.boot_class(exception::OUT_OF_MEMORY)?;
        let stack_overflow = thread.boot_class(exception::STACK_OVERFLOW)?;
        let last_resort = thread.make_without_constructor(out_of_memory, Some("Java heap space"))?;
        let root = |object| thread.runtime().metadata().new_root(thread, Some(thread.get(object)));
        Ok(Reserves { main_group: root(main_group)?, out_of_memory, stack_overflow, last_resort: root(last_resort)? })
    }
}

/// The frames that a throwable recorded, innermost first.
pub struct Backtrace {
    pub frames: Vec<Frame>,
    /// The exception arose in a frame that traces leave out, and not in the first one here.
    pub top_is_hidden: bool,
}

impl Backtrace {
    /// As `java` has by default.
    pub const MAX_DEPTH: usize = 1024;
}

impl Thread {
    /// Whether boot has gone far enough to make a throwable. Until then every error is fatal.
    pub(crate) fn can_throw(&self) -> bool {
        self.vm().reserves.get().is_some()
    }

    /// Makes a throwable pending.
    pub fn throw(&self, throwable: Local) -> Error {
        self.throw_object(self.get(throwable))
    }

    pub fn throw_object(&self, throwable: Ref) -> Error {
        self.pending.set(throwable.address());
        Error::PENDING
    }

    /// The throwable behind an error, which is then no longer pending. If making it fails, it is that failure.
    pub fn catch(&mut self, mut error: Error) -> Local {
        while let Some(unmade) = error.0 {
            match self.make(&unmade) {
                Ok(throwable) => return throwable,
                Err(failure) => error = failure,
            }
        }
        // SAFETY: the pending throwable is a root.
        let pending = unsafe { self.reference(self.pending.take()) };
        self.local(pending.expect("an error without a description has a pending throwable"))
    }

    /// Catches an error if it is an instance of the boot loader's `class`, and otherwise gives it back.
    pub fn catch_instance_of(&mut self, error: Error, class: &str) -> Result<Local> {
        if !self.can_throw() {
            return Err(error);
        }
        let throwable = self.catch(error);
        let is_wanted = |ancestor: ClassRef| ancestor.is_boot() && ancestor.name() == class.as_bytes();
        if self.class_of(throwable).ancestors().any(is_wanted) { Ok(throwable) } else { Err(self.throw(throwable)) }
    }

    /// Throws `error` with a cause.
    pub fn throw_caused(&mut self, error: Error, cause: Local) -> Error {
        let throwable = self.catch(error);
        if self.vm().reserves.get().is_some_and(|reserves| self.class_of(throwable) != reserves.out_of_memory) {
            self.get(throwable).set_ref(self, self.known().throwable_cause, Some(self.get(cause)));
        }
        self.throw(throwable)
    }

    fn make(&mut self, unmade: &Unmade) -> Result<Local> {
        let message = unmade.message.as_deref();
        let Some(reserves) = self.vm().reserves.get() else {
            panic!("{}: {} before the VM can throw", unmade.class, message.unwrap_or_default());
        };
        let class = match unmade.class {
            exception::OUT_OF_MEMORY => reserves.out_of_memory,
            exception::STACK_OVERFLOW => reserves.stack_overflow,
            // No constructor can run any longer.
            _ if self.vm().threads.exit_status().is_some() => self.known().throwable,
            name => {
                let class = self.boot_class(name)?;
                let Some(message) = message else { return self.construct(class, "()V", &[]) };
                let message = self.new_string(message)?;
                return self.construct(class, "(Ljava/lang/String;)V", &[message.into()]);
            }
        };
        let throwable = self.make_without_constructor(class, message);
        let traced = throwable.and_then(|throwable| self.fill_in_stack_trace(throwable).map(|()| throwable));
        Ok(traced.unwrap_or_else(|_| self.local(reserves.last_resort.get(self).expect("boot made it"))))
    }

    fn make_without_constructor(&mut self, class: ClassRef, message: Option<&str>) -> Result<Local> {
        let message = message.map(|message| self.new_string(message)).transpose()?;
        let throwable = self.new_instance(class.id())?;
        self.get(throwable).set_ref(self, self.known().throwable_message, message.map(|message| self.get(message)));
        Ok(throwable)
    }

    /// `Throwable.fillInStackTrace`: records the stack, less the frames that are making the throwable.
    pub fn fill_in_stack_trace(&mut self, throwable: Local) -> Result<()> {
        let class = self.class_of(throwable);
        let (mut words, mut holders) = (vec![0], Vec::new());
        let mut skipping: &[&[u8]] = &[b"fillInStackTrace", b"<init>"];
        let _ = self.walk_frames(&mut |frame| {
            let holder = frame.method.class();
            while let [name, later @ ..] = skipping {
                if frame.method.name() == *name && class.is_subtype_of(holder) {
                    return ControlFlow::Continue(());
                }
                skipping = later;
            }
            if frame.method.is_hidden() {
                words[0] |= i32::from(words.len() == 1);
                return ControlFlow::Continue(());
            }
            words.extend([frame.method.id().0 as i32, frame.bci.into()]);
            if holder.arena().is_collectable() && !holders.contains(&holder) {
                holders.push(holder);
            }
            if words.len() > 2 * Backtrace::MAX_DEPTH { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        self.scope(|thread| {
            let known = thread.known();
            let frames = thread.new_primitive_array(&words)?;
            let backtrace = thread.new_array(known.array(Storage::Reference).id(), 1 + holders.len() as u32)?;
            thread.set_element(backtrace, 0, Some(frames));
            for (index, holder) in (1..).zip(holders) {
                thread.set_element(backtrace, index, Some(thread.local(holder.mirror(thread))));
            }
            thread.get(throwable).set_ref(thread, known.throwable_backtrace, Some(thread.get(backtrace)));
            thread.get(throwable).set(known.throwable_depth, (words.len() / 2) as i32);
            Ok(())
        })
    }

    /// Decodes the value of a throwable's `backtrace` field.
    pub fn read_backtrace(&self, backtrace: Ref) -> Option<Backtrace> {
        let words = backtrace.array::<Reference>()?.get_ref(0)?.array::<i32>()?.to_vec();
        let frame = |&[method, bci]: &[i32; 2]| Frame { method: Method::of(MethodId(method as u32)), bci: bci as u16 };
        Some(Backtrace { frames: words[1..].as_chunks().0.iter().map(frame).collect(), top_is_hidden: words[0] != 0 })
    }

    /// The error with its trace and causes, much as Java would print it, but without running any Java code.
    pub fn describe(&mut self, error: Error) -> String {
        /// Causes can form a cycle.
        const MAX_CAUSES: usize = 8;
        if let Some(unmade) = &error.0 {
            return headline(unmade.class.replace('/', "."), unmade.message.clone());
        }
        let (first, known) = (self.catch(error), self.known());
        let causes = std::iter::successors(Some(self.get(first)), |&throwable| {
            throwable.get_ref(known.throwable_cause).filter(|&cause| cause != throwable)
        });
        let describe = |throwable: Ref| {
            let backtrace = throwable.get_ref(known.throwable_backtrace).and_then(|trace| self.read_backtrace(trace));
            let frames = backtrace.into_iter().flat_map(|backtrace| backtrace.frames);
            frames.fold(self.headline(throwable), |text, frame| format!("{text}\n\tat {frame}"))
        };
        causes.take(MAX_CAUSES).map(describe).collect::<Vec<_>>().join("\nCaused by: ")
    }

    /// The class and the stored message.
    pub fn headline(&self, throwable: Ref) -> String {
        let message = throwable.get_ref(self.known().throwable_message).map(|message| self.read_string(message));
        headline(crate::Class::of(throwable.class()).to_string(), message)
    }
}

fn headline(class: String, message: Option<String>) -> String {
    message.map_or_else(|| class.clone(), |message| format!("{class}: {message}"))
}
