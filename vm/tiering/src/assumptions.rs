//! What compiled code assumes about the class hierarchy and call sites, and which code each change breaks.
//!
//! The classes and objects in an assumption are kept alive by the code that makes it.

use basalt_core::{Class, ClassRef, Method, MethodRef, Ref, Root, Thread, Vm};
use basalt_jit_interface::Assumption;
use basalt_layout::{ClassId, ObjectId};
use rustc_hash::FxHashMap;

/// The assumptions of all code that may still run, each with the address of its code. Those about the subtypes of a
/// class are listed under it, and those about call sites under `None`.
#[derive(Default)]
pub(crate) struct Dependents(FxHashMap<Option<ClassId>, Vec<(Assumption, u32)>>);

fn subject(assumption: Assumption) -> Option<ClassId> {
    match assumption {
        Assumption::UniqueTarget { class, .. } | Assumption::UniqueSubclass { class, .. } => Some(class),
        Assumption::CallSiteTarget { .. } => None,
    }
}

fn is_concrete(class: ClassRef) -> bool {
    !class.is_interface() && !class.access().is_abstract()
}

/// The concrete subtypes of a class, unless arrays are among them, which need not have been made to count.
fn concrete_subtypes(vm: &Vm, class: ClassRef) -> Option<impl Iterator<Item = ClassRef>> {
    let has_arrays = class.is_array()
        || (class.is_interface() && vm.known().array(basalt_layout::Storage::Int).is_subtype_of(class));
    (class.is_linked() && !has_arrays).then(|| vm.subtypes(class).into_iter().filter(|&subtype| is_concrete(subtype)))
}

pub(crate) fn unique_target(vm: &Vm, class: ClassRef, method: MethodRef) -> Option<MethodRef> {
    let mut targets = concrete_subtypes(vm, class)?.map(|subtype| subtype.select(method).ok());
    let first = targets.next()?;
    first.filter(|_| targets.all(|target| target == first))
}

pub(crate) fn unique_subclass(vm: &Vm, class: ClassRef) -> Option<ClassRef> {
    let mut subtypes = concrete_subtypes(vm, class)?;
    subtypes.next().filter(|_| subtypes.next().is_none())
}

fn object(thread: &Thread, id: ObjectId) -> Option<Ref<'_>> {
    // SAFETY: the id is a root of the code, or of the compilation, that made the assumption.
    unsafe { Root::from_address(id.0) }.get(thread)
}

pub(crate) fn holds(thread: &Thread, assumption: Assumption) -> bool {
    let vm = thread.vm();
    match assumption {
        Assumption::UniqueTarget { class, method, target } => {
            unique_target(vm, Class::of(class), Method::of(method)) == Some(Method::of(target))
        }
        Assumption::UniqueSubclass { class, subclass } => {
            unique_subclass(vm, Class::of(class)) == Some(Class::of(subclass))
        }
        Assumption::CallSiteTarget { site, target } => {
            let current = |site: Ref<'_>| {
                Class::of(site.class())
                    .offset_of("target")
                    .ok()
                    .map(|field| site.get_ref_volatile(field) == object(thread, target))
            };
            object(thread, site).and_then(current) == Some(true)
        }
    }
}

impl Dependents {
    pub fn add(&mut self, code: u32, assumptions: &[Assumption]) {
        assumptions
            .iter()
            .for_each(|&assumption| self.0.entry(subject(assumption)).or_default().push((assumption, code)));
    }

    pub fn remove(&mut self, code: u32, assumptions: &[Assumption]) {
        for subject in assumptions.iter().copied().map(subject) {
            if let Some(list) = self.0.get_mut(&subject) {
                list.retain(|&(_, other)| other != code);
                if list.is_empty() {
                    self.0.remove(&subject);
                }
            }
        }
    }

    fn broken(&self, subjects: impl Iterator<Item = Option<ClassId>>, breaks: impl Fn(Assumption) -> bool) -> Vec<u32> {
        let candidates = subjects.filter_map(|subject| self.0.get(&subject)).flatten();
        let mut broken: Vec<u32> =
            candidates.filter(|&&(assumption, _)| breaks(assumption)).map(|&(_, code)| code).collect();
        broken.sort_unstable();
        broken.dedup();
        broken
    }

    /// The code that is wrong once `new` has instances.
    pub fn broken_by_class(&self, new: ClassRef) -> Vec<u32> {
        if self.0.is_empty() || !is_concrete(new) {
            return Vec::new();
        }
        let supertypes = new.ancestors().chain(new.all_interfaces().iter().copied());
        self.broken(supertypes.map(|supertype| Some(supertype.id())), |assumption| match assumption {
            Assumption::UniqueTarget { method, target, .. } => {
                new.select(Method::of(method)).ok() != Some(Method::of(target))
            }
            Assumption::UniqueSubclass { subclass, .. } => new.id() != subclass,
            Assumption::CallSiteTarget { .. } => false,
        })
    }

    /// The code that is wrong now that `changed` has been given a target.
    pub fn broken_by_call_site(&self, thread: &Thread, changed: Ref) -> Vec<u32> {
        self.broken([None].into_iter(), |assumption| {
            matches!(assumption, Assumption::CallSiteTarget { site, .. } if object(thread, site) == Some(changed))
                && !holds(thread, assumption)
        })
    }
}
