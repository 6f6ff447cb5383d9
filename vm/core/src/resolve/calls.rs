//! What each invoke instruction calls (JVMS 6.5).

use basalt_classfile::access::{FINAL, NATIVE, STATIC, SYNTHETIC};
use basalt_classfile::{AccessFlags, Attributes, Instruction, InvokeKind};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::handles::{self, Intrinsic};
use crate::{ClassRef, Error, Method, MethodRef, Result, Root, Thread, exception};

/// A linked `invokedynamic`, `invokeExact` or the like: a static method that takes the arguments and the appendix.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub adapter: MethodRef,
    pub appendix: Option<Root>,
}

/// `class` is the one that the instruction names.
#[derive(Clone, Copy, Debug)]
pub enum Call {
    Static(MethodRef),
    /// Has a receiver, which does not affect what runs.
    Direct(MethodRef),
    Virtual {
        method: MethodRef,
        class: ClassRef,
        index: u32,
    },
    Interface {
        method: MethodRef,
        class: ClassRef,
    },
    Site(&'static Site),
}

/// The sites of one method, by bytecode index.
#[derive(Default)]
pub(crate) struct Sites {
    linked: Mutex<FxHashMap<u16, &'static Site>>,
    failures: Mutex<FxHashMap<u16, Root>>,
}

impl Method {
    /// The call that the instruction at `bci` makes, if that is resolved and legal.
    pub fn linked_call(&self, bci: u16) -> Option<Call> {
        let (Instruction::Invoke(kind, index), _) = self.code()?.decode(bci.into()).ok()? else { return None };
        match self.class().resolved_method(index).filter(|method| !method.is_signature_polymorphic()) {
            Some(resolved) => self.bind(kind, index, resolved).ok(),
            None => self.execution().sites.linked.lock().get(&bci).copied().map(Call::Site),
        }
    }

    fn bind(&self, kind: InvokeKind, index: u16, resolved: MethodRef) -> Result<Call> {
        let holder = self.class();
        let class = holder.resolved_class(holder.pool().member(index)?.class).expect("the method was found in it");
        if resolved.access().is_static() != (kind == InvokeKind::Static) {
            let expected = if kind == InvokeKind::Static { "static" } else { "instance not static" };
            return Err(Error::new(
                exception::INCOMPATIBLE_CLASS_CHANGE,
                format!("Expected {expected} method '{resolved}'"),
            ));
        }
        if kind == InvokeKind::Virtual && class.is_interface() {
            let message = format!("Found interface {class}, but class was expected");
            return Err(Error::new(exception::INCOMPATIBLE_CLASS_CHANGE, message));
        }
        Ok(match (kind, resolved.vtable_index()) {
            (InvokeKind::Static, _) => Call::Static(resolved),
            (InvokeKind::Special, _) => Call::Direct(self.select_special(class, resolved)?),
            _ if resolved.class().is_interface() => Call::Interface { method: resolved, class },
            (_, Some(index)) if !resolved.is_statically_bound() => Call::Virtual { method: resolved, class, index },
            _ => Call::Direct(resolved),
        })
    }

    fn select_special(&self, named: ClassRef, resolved: MethodRef) -> Result<MethodRef> {
        let (holder, name, descriptor) = (self.class(), resolved.name(), resolved.descriptor());
        let is_super_call = !resolved.is_constructor() && !named.is_interface() && named != holder;
        let start = holder.parent().filter(|_| is_super_call && holder.is_subtype_of(named)).unwrap_or(named);
        if named.is_interface() && named != holder && !holder.interfaces().contains(&named) {
            let message =
                format!("Interface method reference: '{resolved}', is in an indirect superinterface of {holder}");
            return Err(Error::new(exception::INCOMPATIBLE_CLASS_CHANGE, message));
        }
        let selected = match start == resolved.class() {
            true => Some(resolved),
            false => start.find_in_classes(name, descriptor).filter(|method| !method.access().is_static()),
        };
        let selected = if selected.is_some() { selected } else { start.default_method(name, descriptor)? };
        let selected = selected.filter(|method| !method.access().is_abstract());
        selected.ok_or_else(|| Error::new(exception::ABSTRACT_METHOD, format!("'{resolved}'")))
    }
}

impl Thread {
    /// Links the invoke instruction at `bci`.
    pub(crate) fn link_call(&mut self, caller: MethodRef, bci: u16, kind: InvokeKind, index: u16) -> Result<Call> {
        let holder = caller.class();
        if kind == InvokeKind::Dynamic {
            return self.link_site(caller, bci, |thread| handles::link_call_site(thread, holder, index));
        }
        let resolved = self.resolve_method(holder, index)?;
        let call = caller.bind(kind, index, resolved)?;
        if !resolved.is_signature_polymorphic() {
            return Ok(call);
        }
        let descriptor = holder.pool().descriptor(index)?;
        self.link_site(caller, bci, |thread| {
            handles::link_invoker(thread, holder, resolved.class(), resolved.name(), descriptor)
        })
    }

    fn link_site(
        &mut self,
        caller: MethodRef,
        bci: u16,
        link: impl FnOnce(&mut Thread) -> Result<Site>,
    ) -> Result<Call> {
        let (holder, sites) = (caller.class(), &caller.execution().sites);
        if let Some(site) = sites.linked.lock().get(&bci) {
            return Ok(Call::Site(site));
        }
        let settle = |success: Option<&'static Site>| {
            let mut linked = sites.linked.lock();
            success.map(|site| *linked.entry(bci).or_insert(site)).or_else(|| linked.get(&bci).copied())
        };
        self.resolve_once(holder, &sites.failures, bci, |thread| holder.place(link(thread)?), settle).map(Call::Site)
    }

    /// The instance with this descriptor, if `declared` is `invokeBasic` or a `linkTo` method.
    pub fn intrinsic_instance(&mut self, declared: MethodRef, descriptor: &[u8]) -> Result<Option<MethodRef>> {
        let Some(intrinsic) = Intrinsic::named(declared.name()) else { return Ok(None) };
        let class = declared.class();
        let mut instances = class.resolutions.intrinsics.lock();
        if let Some(instance) = instances.iter().find(|instance| instance.matches(declared.name(), descriptor)) {
            return Ok(Some(instance));
        }
        let access = AccessFlags(declared.access().0 & STATIC | FINAL | NATIVE | SYNTHETIC);
        let mut method =
            Method::new(declared.name(), class.keep_bytes(descriptor.into()), access, Attributes::default());
        method.intrinsic = Some(intrinsic);
        let instance = &mut crate::class::place_all(class.arena(), 1, [Ok(method)].into_iter())?[0];
        instance.settle(class.id(), self.vm().interpreter_entry);
        instances.push(instance);
        Ok(Some(instance))
    }
}
