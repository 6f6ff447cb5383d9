//! What a method gains by running: translations, counters and a profile.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32};

use basalt_classfile::{Code, FieldType};
use basalt_layout::Kind;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::roots::Analysis;
use super::translate::{SPARE_SLOTS, Source, translate};
use super::translation::{Form, Origin, Translation};
use super::word::{Address, Word};
use crate::native::Native;
use crate::profile::Profile;
use crate::resolve::Sites;
use crate::{Error, Method, Result, exception};

/// What the dispatch loop reads of a callee.
#[derive(Default)]
pub(crate) struct Linkage {
    /// How many more calls the loop may make by itself. While it is not zero, the other two are valid.
    pub(super) budget: AtomicU32,
    pub(super) frame_bytes: AtomicU32,
    pub(super) start: AtomicPtr<u64>,
}

#[derive(Default)]
pub(crate) struct Execution {
    pub(super) argument_slots: usize,
    pub(crate) is_hidden: OnceLock<bool>,
    pub(crate) code: OnceLock<Option<Code<'static>>>,
    pub(crate) sites: Sites,
    pub(super) native: OnceLock<&'static Native>,
    translations: [OnceLock<Translation>; 3],
    pub(super) analysis: Mutex<Option<Box<Analysis>>>,
    /// The slots that hold references, by the address of a word at which a frame has been seen.
    pub(super) reference_maps: Mutex<FxHashMap<usize, SmallVec<[u16; 8]>>>,
    argument_kinds: OnceLock<Box<[Kind]>>,
    profile: OnceLock<Profile>,
    is_warm: AtomicBool,
    /// Counts the calls in the budget as already made.
    calls: AtomicU32,
    back_edges: AtomicU32,
    /// The bytecode indices that exceptions have come from or through.
    thrown: Mutex<Vec<u16>>,
}

impl Execution {
    pub fn new(method: &Method) -> Execution {
        let argument_slots = usize::from(!method.access().is_static()) + method.signature().parameter_words();
        Execution { argument_slots, ..Execution::default() }
    }
}

impl Method {
    /// How many times the interpreter has run it, roughly.
    pub fn calls(&self) -> u32 {
        let granted = self.execution_if_any().map_or(0, |execution| execution.calls.load(Relaxed));
        granted.saturating_sub(self.linkage.budget.load(Relaxed))
    }

    /// How many back edges the interpreter has taken in it, by sampling.
    pub fn back_edges(&self) -> u32 {
        self.execution_if_any().map_or(0, |execution| execution.back_edges.load(Relaxed))
    }

    /// From its next call, or its next report of back edges, the method records a profile.
    pub fn start_profiling(&self) {
        self.execution().is_warm.store(true, Relaxed);
        self.report_next_call();
    }

    /// As [`argument_kinds`](Self::argument_kinds), without parsing the descriptor at each call.
    #[inline]
    pub fn cached_argument_kinds(&self) -> &[Kind] {
        self.execution().argument_kinds.get_or_init(|| self.argument_kinds().collect())
    }

    pub fn is_profiling(&self) -> bool {
        self.execution_if_any().is_some_and(|execution| execution.is_warm.load(Relaxed))
    }

    pub fn profile(&self) -> Option<&Profile> {
        self.execution_if_any()?.profile.get()
    }

    /// Whether the instruction has thrown, or a method that it called has.
    pub fn has_thrown(&self, bci: u16) -> bool {
        self.execution_if_any().is_some_and(|execution| execution.thrown.lock().binary_search(&bci).is_ok())
    }

    pub fn record_throw(&self, bci: u16) {
        let mut thrown = self.execution().thrown.lock();
        if let Err(position) = thrown.binary_search(&bci) {
            thrown.insert(position, bci);
        }
    }

    /// Ends the budget of calls that pass unreported. A thread that is calling meanwhile may put the rest back.
    pub fn report_next_call(&self) {
        if let Some(execution) = self.execution_if_any() {
            execution.calls.store(self.calls(), Relaxed);
            self.linkage.budget.store(0, Relaxed);
        }
    }

    /// Counts calls that the dispatch loop did not make.
    pub fn count_calls(&self, count: u32) {
        let budget = self.linkage.budget.load(Acquire);
        self.linkage.budget.store(budget.saturating_sub(count), Relaxed);
        if budget < count {
            let calls = &self.execution().calls;
            calls.store(calls.load(Relaxed).saturating_add(count - budget), Relaxed);
        }
    }

    /// Counts a call that is being made, and lets the dispatch loop make `budget` more.
    pub(super) fn grant_calls(&self, translation: &Translation, budget: u32) {
        self.execution().calls.store(self.calls().saturating_add(1 + budget), Relaxed);
        self.linkage.start.store(translation.start(), Release);
        self.linkage.budget.store(budget, Release);
    }

    pub(super) fn count_back_edges(&self, count: u32) {
        self.execution().back_edges.store(self.back_edges().saturating_add(count), Relaxed);
    }

    /// Valid once the method has been translated.
    #[inline]
    pub(super) fn frame_bytes(&self) -> usize {
        self.linkage.frame_bytes.load(Acquire) as usize
    }

    pub(super) fn current_translation(&'static self) -> Result<&'static Translation> {
        self.translation(if self.is_profiling() { Form::Warm } else { Form::Cold })
    }

    pub(super) fn translation(&'static self, form: Form) -> Result<&'static Translation> {
        let execution = self.execution();
        let slot = &execution.translations[form as usize];
        if let Some(translation) = slot.get() {
            return Ok(translation);
        }
        let code = self.code().ok_or_else(|| match self.access().is_abstract() {
            true => Error::new(exception::ABSTRACT_METHOD, format!("'{self}'")),
            false => Error::new(exception::VERIFY, format!("The subroutines of '{self}' cannot be inlined")),
        })?;
        let slots = u32::from(code.max_locals) + u32::from(code.max_stack) + SPARE_SLOTS;
        if slots > Word::MAX_SLOTS {
            return Err(Error::new(exception::VERIFY, format!("'{self}' needs a frame of more than 32,768 slots")));
        }
        if form != Form::Cold && execution.profile.get().is_none() {
            let profile = Profile::new(self.class(), &code)?;
            execution.profile.get_or_init(|| profile);
        }
        let source = Source {
            code,
            pool: self.class().pool(),
            is_synchronized: self.access().is_synchronized(),
            // What javac compiled into the class library is already in range.
            result: (!self.class().is_from_image())
                .then(|| self.signature().result())
                .flatten()
                .map(FieldType::storage),
            profile: execution.profile.get().filter(|_| form != Form::Cold),
        };
        let translation = translate(source, form)?;
        self.linkage.frame_bytes.store(slots * size_of::<u64>() as u32, Release);
        Ok(slot.get_or_init(|| translation))
    }

    /// The translation that holds a word, and where the word came from.
    pub(super) fn locate(&self, word: Address) -> (&Translation, Origin) {
        let mut translations = self.execution().translations.iter().filter_map(OnceLock::get);
        translations
            .find_map(|translation| Some((translation, translation.origin(word)?)))
            .expect("the word is this method's")
    }

    /// The slots of the arguments that are references.
    pub(super) fn reference_arguments(&self) -> impl Iterator<Item = usize> {
        let first = usize::from(!self.access().is_static());
        let kinds = self.signature().parameters().map(FieldType::kind);
        let slots = kinds.scan(first, |slot, kind| Some((std::mem::replace(slot, *slot + kind.words()), kind)));
        (0..first).chain(slots.filter_map(|(slot, kind)| (kind == Kind::Reference).then_some(slot)))
    }
}
