//! The subtypes of each linked class, and the copies of each method's cell in their tables.
//!
//! One lock covers both, so a copy is never made from an entry that is about to be replaced. Nobody collects or
//! blocks while holding it.

use std::sync::atomic::Ordering::{Relaxed, Release};

use basalt_layout::ClassId;
use parking_lot::{Mutex, MutexGuard};
use rustc_hash::{FxHashMap, FxHashSet};

use super::dispatch::method_of;
use super::{Class, ClassRef};
use crate::{MethodRef, Thread, Vm};

#[derive(Default)]
pub(crate) struct Hierarchy(Mutex<Subtypes>);

/// The direct subclasses, subinterfaces and implementors of each class that has any.
#[derive(Default)]
pub(crate) struct Subtypes(FxHashMap<ClassId, Vec<ClassRef>>);

impl Hierarchy {
    pub fn lock(&self) -> MutexGuard<'_, Subtypes> {
        self.0.lock()
    }
}

impl Subtypes {
    fn closure(&self, class: ClassRef) -> Vec<ClassRef> {
        let (mut all, mut seen, mut next) = (vec![class], FxHashSet::default(), 0);
        while let Some(supertype) = all.get(next) {
            let direct = self.0.get(&supertype.id).into_iter().flatten();
            // Only an interface can be reached along two paths.
            all.extend(direct.filter(|subtype| !class.is_interface() || seen.insert(subtype.id)));
            next += 1;
        }
        all
    }

    pub fn forget_unloaded(&mut self) {
        self.0.retain(|_, subtypes| {
            subtypes.retain(|subtype| !subtype.arena.is_unloaded());
            !subtypes.is_empty()
        });
    }
}

impl Class {
    pub(crate) fn direct_supertypes(&self) -> impl Iterator<Item = ClassRef> {
        self.parent.into_iter().chain(self.interfaces.iter().copied())
    }
}

impl Thread {
    pub(super) fn join_hierarchy(&mut self, class: ClassRef) {
        let mut subtypes = self.vm().hierarchy.lock();
        class.vtable().iter().for_each(|cell| cell.entry.store(method_of(cell).entry(), Relaxed));
        class.direct_supertypes().for_each(|supertype| subtypes.0.entry(supertype.id).or_default().push(class));
        drop(subtypes);
        if let Some(tiering) = self.vm().tiering() {
            tiering.class_linked(self, class);
        }
    }
}

impl Vm {
    /// The class and every linked class that extends or implements it. No other can have instances.
    /// Arrays count as subtypes only of `Object`, `Cloneable` and `Serializable`.
    pub fn subtypes(&self, class: ClassRef) -> Vec<ClassRef> {
        self.hierarchy.lock().closure(class)
    }

    /// Sends every call of a method to compiled code, or with `None` back to the interpreter.
    pub fn set_entry(&self, method: MethodRef, entry: Option<u32>) {
        let entry = entry.unwrap_or(self.interpreter_entry);
        let subtypes = self.hierarchy.lock();
        method.cell.entry.store(entry, Release);
        method.report_next_call();
        if method.access().is_static() || method.is_constructor() {
            return;
        }
        for class in subtypes.closure(method.class()) {
            let copies = class.vtable().iter().chain(&class.header().interface_cells);
            copies
                .filter(|cell| cell.method.load(Relaxed) == method.id().0)
                .for_each(|cell| cell.entry.store(entry, Release));
        }
    }
}
