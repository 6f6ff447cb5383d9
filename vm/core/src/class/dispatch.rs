//! Overriding and method selection (JVMS 5.4.5 and 5.4.6).
//!
//! Only the methods of classes have cells in a vtable. An interface method is selected when it is first called on a
//! class, and then owns a row of that class's header or, if the row is taken, joins an overflow list.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use basalt_layout::call::Cell;
use basalt_layout::class::{INTERFACE_ROWS, virtual_cell_offset};
use basalt_layout::{ClassId, MethodId};
use basalt_runtime::os::memory::pointer;
use rustc_hash::FxHashMap;

use super::{Class, ClassRef, Parsed};
use crate::method::describe;
use crate::{Error, Method, MethodRef, Result, exception};

struct Overflow {
    selector: u32,
    target: MethodRef,
    next: u32,
}

/// Gives the method for each cell, and sets the index of each of `methods` that has one.
pub(super) fn build_vtable(class: &Parsed, methods: &mut [Method]) -> Result<Vec<MethodId>> {
    /// With more pairs than this to compare, an index is cheaper.
    const MAX_PAIRS: usize = 4096;
    let inherited: Vec<MethodRef> = class.parent.map_or(Vec::new(), |parent| parent.vtable_methods().collect());
    let mut vtable: Vec<MethodId> = inherited.iter().map(|method| method.id()).collect();
    if class.file.access.is_interface() {
        return Ok(Vec::new());
    }
    let index = (inherited.len() * methods.len() > MAX_PAIRS).then(|| {
        let cells = inherited.iter().enumerate().rev();
        cells.map(|(cell, method)| ((method.name(), method.descriptor()), cell)).collect::<FxHashMap<_, _>>()
    });
    for method in methods {
        let (name, descriptor, access) = (method.name(), method.descriptor(), method.access());
        if access.is_static() || access.is_private() || name.starts_with(b"<") {
            continue;
        }
        let first = index.as_ref().map_or(Some(0), |index| index.get(&(name, descriptor)).copied());
        for cell in first.unwrap_or(inherited.len())..inherited.len() {
            if inherited[cell].matches(name, descriptor) && can_override(class, cell) {
                vtable[cell] = method.id();
                method.vtable_index = method.vtable_index.min(cell as u32);
            }
        }
        if !class.is_from_image {
            check_not_final(class, method)?;
        }
        if method.vtable_index().is_none() && !access.is_final() && !class.file.access.is_final() {
            method.vtable_index = vtable.len() as u32;
            vtable.push(method.id());
        }
    }
    Ok(vtable)
}

fn is_visible(method: MethodRef, from: &Parsed) -> bool {
    let (access, holder) = (method.access(), method.class());
    access.is_public() || access.is_protected() || holder.loader == from.loader && holder.package == from.package
}

/// Overriding is transitive, so it is enough to see any of the methods that a cell has held.
fn can_override(class: &Parsed, cell: usize) -> bool {
    let ancestors = class.parent.into_iter().flat_map(Class::ancestors);
    ancestors.map_while(|ancestor| ancestor.vtable().get(cell)).any(|cell| is_visible(method_of(cell), class))
}

fn check_not_final(class: &Parsed, method: &Method) -> Result<()> {
    let inherited = class.parent.into_iter().flat_map(Class::ancestors).flat_map(Class::methods);
    let mut finals = inherited.filter(|other| other.access().is_final() && other.is_overridable());
    match finals.find(|other| other.matches(method.name(), method.descriptor()) && is_visible(other, class)) {
        None => Ok(()),
        Some(other) => {
            let text = |bytes| basalt_classfile::mutf8::to_str(bytes);
            let (name, holder) = (text(class.name).replace('/', "."), other.class());
            let method = format!("{holder}.{}{}", text(other.name()), text(other.descriptor()));
            Err(Error::new(
                exception::INCOMPATIBLE_CLASS_CHANGE,
                format!("class {name} overrides final method {method}"),
            ))
        }
    }
}

#[inline(always)]
pub(super) fn method_of(cell: &Cell) -> MethodRef {
    Method::of(MethodId(cell.method.load(Relaxed)))
}

impl Method {
    pub(crate) fn is_overridable(&self) -> bool {
        !self.access().is_static() && !self.access().is_private()
    }
}

impl Class {
    pub(super) fn vtable(&self) -> &'static [Cell] {
        // SAFETY: the header was made with this many cells after it.
        unsafe { std::slice::from_raw_parts(pointer(self.id.0 + virtual_cell_offset(0)), self.vtable_length as usize) }
    }

    pub(super) fn vtable_methods(&self) -> impl Iterator<Item = MethodRef> + use<> {
        self.vtable().iter().map(method_of)
    }

    /// What a virtual or interface call of `resolved` runs for a receiver of exactly this class.
    pub fn select(&'static self, resolved: MethodRef) -> Result<MethodRef> {
        let selected = match resolved.vtable_index() {
            _ if resolved.class().is_interface() => return self.link_interface(resolved).map(method_of),
            Some(index) => method_of(&self.vtable()[index as usize]),
            None => resolved,
        };
        if selected.access().is_abstract() { Err(self.no_implementation(resolved)) } else { Ok(selected) }
    }

    /// The cell for an interface method that has been called on this class before.
    #[inline(always)]
    pub fn find_interface_cell(class: ClassId, selector: u32) -> Option<&'static Cell> {
        let (header, row) = (basalt_runtime::class::header(class), selector as usize % INTERFACE_ROWS);
        if header.interface_selectors[row].load(Acquire) == selector {
            return Some(&header.interface_cells[row]);
        }
        let mut next = Class::of(class).overflow.load(Acquire);
        // SAFETY: the list holds addresses of entries in the class's arena, and ends with zero.
        while let Some(entry) = unsafe { pointer::<Overflow>(next).as_ref() } {
            if entry.selector == selector {
                return Some(&entry.target.cell);
            }
            next = entry.next;
        }
        None
    }

    /// The cell for an interface method, which is selected now if need be.
    pub fn link_interface(&'static self, resolved: MethodRef) -> Result<&'static Cell> {
        let selector = resolved.selector();
        if let Some(cell) = Class::find_interface_cell(self.id, selector) {
            return Ok(cell);
        }
        let target = self.select_for_interface(resolved)?;
        let (header, row) = (self.header(), selector as usize % INTERFACE_ROWS);
        let _cells_are_current = self.loader.vm().hierarchy.lock();
        if header.interface_selectors[row].load(Relaxed) == 0 {
            header.interface_cells[row].method.store(target.id().0, Relaxed);
            header.interface_cells[row].entry.store(target.entry(), Relaxed);
            header.interface_selectors[row].store(selector, Release);
        } else {
            let entry = self.arena.place(Overflow { selector, target, next: self.overflow.load(Relaxed) })?;
            self.overflow.store(std::ptr::from_ref(entry).expose_provenance() as u32, Release);
        }
        Ok(&target.cell)
    }

    fn select_for_interface(&'static self, resolved: MethodRef) -> Result<MethodRef> {
        let interface = resolved.class();
        if !self.is_subtype_of(interface) {
            let message = format!("Class {self} does not implement the requested interface {interface}");
            return Err(Error::new(exception::INCOMPATIBLE_CLASS_CHANGE, message));
        }
        if resolved.access().is_private() {
            return Ok(resolved);
        }
        let (name, descriptor) = (resolved.name(), resolved.descriptor());
        let declared =
            |class: ClassRef| class.declared_method(name, descriptor).filter(|method| method.is_overridable());
        let selected = match self.ancestors().find_map(declared) {
            Some(method) if !method.access().is_public() => {
                return Err(Error::new(
                    exception::ILLEGAL_ACCESS,
                    format!("'{}'", describe(Some(self), name, descriptor)),
                ));
            }
            Some(method) => Some(method).filter(|method| !method.access().is_abstract()),
            None => self.default_method(name, descriptor)?,
        };
        let selected = selected.ok_or_else(|| self.no_implementation(resolved))?;
        selected.class().loader.impose_constraints(interface.loader, descriptor, selected)?;
        Ok(selected)
    }

    /// The maximally specific superinterface methods (JVMS 5.4.3.3).
    pub(crate) fn most_specific_methods(&self, name: &[u8], descriptor: &[u8]) -> Vec<MethodRef> {
        let declared = self.all_interfaces.iter().filter_map(|interface| interface.declared_method(name, descriptor));
        let all: Vec<_> = declared.filter(|method| method.is_overridable()).collect();
        let hides = |one: MethodRef, other: MethodRef| one != other && one.class().is_subtype_of(other.class());
        all.iter().copied().filter(|method| !all.iter().any(|other| hides(other, method))).collect()
    }

    /// The one among them that has a body. It is an error if several have.
    pub(crate) fn default_method(&self, name: &[u8], descriptor: &[u8]) -> Result<Option<MethodRef>> {
        let mut defaults = self.most_specific_methods(name, descriptor);
        defaults.retain(|method| !method.access().is_abstract());
        if defaults.len() <= 1 {
            return Ok(defaults.pop());
        }
        let text = basalt_classfile::mutf8::to_str;
        let names: Vec<_> =
            defaults.iter().map(|method| format!("{}.{}", text(method.class().name), text(name))).collect();
        Err(Error::new(
            exception::INCOMPATIBLE_CLASS_CHANGE,
            format!("Conflicting default methods: {}", names.join(" ")),
        ))
    }

    pub(crate) fn no_implementation(&self, resolved: MethodRef) -> Error {
        let (holder, method) = (resolved.class(), describe(None, resolved.name(), resolved.descriptor()));
        let modifier = if resolved.access().is_abstract() { "abstract " } else { "" };
        let message = format!(
            "Receiver class {self} does not define or inherit an implementation of the resolved method \
             '{modifier}{method}' of {} {holder}.",
            holder.kind_word()
        );
        Error::new(exception::ABSTRACT_METHOD, message)
    }
}
