//! The VM as one compilation sees it.
//!
//! The compiler thread is blocked, so that collections need not wait for it, and runs only while it answers a question
//! about objects or about classes that it does not yet keep loaded.

use std::cell::RefCell;
use std::sync::Arc;

use basalt_classfile::FieldType;
use basalt_core::{
    Annotation, Call, Class, ClassRef, Constant, FieldRef, Method, MethodRef, Ref, Root, Thread, handles,
};
use basalt_jit_interface::{self as jit, BranchProfile, Callee, Form, InliningHint, Mutability, TypeProfile};
use basalt_layout::site::Reason;
use basalt_layout::{ClassId, Kind, MethodId, ObjectId, Storage};
use basalt_runtime::{Field, Metadata};

use crate::policy::Progress;
use crate::{Driver, assumptions};

/// The objects and classes that a compilation has been told of. The slots are in the arena of the compiled method's
/// class, so the code does not keep that class loaded.
pub(crate) struct Roots {
    arena: Arc<Metadata>,
    slots: Vec<Root>,
}

impl Roots {
    pub fn arena(&self) -> &Metadata {
        &self.arena
    }
}

impl Drop for Roots {
    fn drop(&mut self) {
        self.slots.iter().for_each(|&root| self.arena.free_root(root));
    }
}

pub(crate) struct Queries<'c> {
    driver: &'c Driver,
    vm: &'static basalt_core::Vm,
    thread: RefCell<&'c mut Thread>,
    roots: RefCell<Roots>,
}

/// Blocks the thread again when an answer is complete, or has panicked.
struct Running<'a, 'c>(std::cell::RefMut<'a, &'c mut Thread>);

impl Drop for Running<'_, '_> {
    fn drop(&mut self) {
        // SAFETY: the next use of the thread is in `running` or `finish`.
        unsafe { self.0.enter_blocked() }
    }
}

impl<'c> Queries<'c> {
    pub fn new(driver: &'c Driver, thread: &'c mut Thread, method: MethodRef) -> Queries<'c> {
        let (vm, roots) = (thread.vm(), Roots { arena: method.class().arena().clone(), slots: Vec::new() });
        // SAFETY: the next use of the thread is in `running` or `finish`.
        unsafe { thread.enter_blocked() };
        Queries { driver, vm, thread: RefCell::new(thread), roots: RefCell::new(roots) }
    }

    pub fn finish(self) -> Roots {
        self.thread.into_inner().leave_blocked();
        self.roots.into_inner()
    }

    fn running<R>(&self, answer: impl FnOnce(&Thread) -> R) -> R {
        let mut thread = self.thread.borrow_mut();
        thread.leave_blocked();
        answer(&Running(thread).0)
    }

    fn root(&self, thread: &Thread, object: Ref) -> Root {
        let Roots { arena, slots } = &mut *self.roots.borrow_mut();
        slots.iter().copied().find(|root| root.get(thread) == Some(object)).unwrap_or_else(|| {
            let root = arena.new_root(thread, Some(object)).expect("there is address space for one more root");
            slots.push(root);
            root
        })
    }

    /// Keeps a class loaded that was not reached through a class or object that is already kept.
    fn keep(&self, thread: &Thread, class: ClassRef) -> ClassId {
        if class.arena().is_collectable() {
            self.root(thread, class.mirror(thread));
        }
        class.id()
    }

    fn keep_method(&self, thread: &Thread, method: MethodRef) -> MethodId {
        self.keep(thread, method.class());
        method.id()
    }

    /// A mirror goes by the root in its class's header, so that it has only one id.
    fn object_id(&self, thread: &Thread, object: Ref) -> ObjectId {
        if object.class() != self.vm.known().class.id() {
            return self.root(thread, object).id();
        }
        let class = Class::of_mirror(object);
        self.keep(thread, class);
        class.mirror_root().id()
    }

    fn reference(&self, thread: &Thread, object: Option<Ref>) -> jit::Constant {
        object.map_or(jit::Constant::Bits(Kind::Reference, 0), |object| {
            jit::Constant::Object(self.object_id(thread, object))
        })
    }

    fn with_object<R>(&self, id: ObjectId, answer: impl FnOnce(&Thread, Ref) -> R) -> R {
        // SAFETY: every id is a root that this compilation keeps.
        let root = unsafe { Root::from_address(id.0) };
        self.running(|thread| answer(thread, root.get(thread).expect("an id names an object")))
    }

    /// The class that a name means to the loader of `from`, if that is already settled.
    fn find_class(&self, from: ClassRef, field_type: FieldType) -> Option<ClassRef> {
        match (field_type.component(), field_type.class_name()) {
            (Some(component), _) => self.find_class(from, component)?.array(),
            (None, Some(name)) => from.loader().find(name),
            (None, None) => Some(self.vm.known().primitive(field_type.storage())),
        }
    }

    fn describe_field(&self, field: FieldRef) -> jit::Field<'static> {
        let holder = field.class();
        let is_referent =
            holder.is_boot() && holder.name() == b"java/lang/ref/Reference" && field.name() == b"referent";
        let class = (field.storage() == Storage::Reference).then(|| self.find_class(holder, field.field_type()));
        jit::Field {
            holder: holder.id(),
            name: field.name(),
            offset: field.offset(),
            storage: field.storage(),
            class: class.flatten().map(Class::id),
            is_static: field.access().is_static(),
            is_volatile: field.access().is_volatile() || is_referent,
            is_final: field.access().is_final(),
            mutability: mutability(field),
        }
    }
}

fn mutability(field: FieldRef) -> Mutability {
    let (holder, dimensions) = (field.class(), field.descriptor().iter().take_while(|&&letter| letter == b'[').count());
    let is_final = field.access().is_final()
        && match field.access().is_static() {
            true => {
                !(holder.is_boot()
                    && holder.name() == b"java/lang/System"
                    && matches!(field.name(), b"in" | b"out" | b"err"))
            }
            false => has_trusted_finals(holder),
        };
    match is_final {
        true if dimensions == 0 => Mutability::Final,
        _ if field.is_stable() => Mutability::Stable(dimensions as u8),
        true => Mutability::Final,
        false => Mutability::Mutable,
    }
}

/// Reflection refuses to write the final fields of records and hidden classes, and the JDK leaves these of its own
/// alone.
fn has_trusted_finals(class: ClassRef) -> bool {
    let is_record = class.parent().is_some_and(|parent| parent.is_boot() && parent.name() == b"java/lang/Record");
    let is_trusted_library = match class.package() {
        b"java/lang" | b"java/lang/invoke" | b"java/lang/reflect" | b"jdk/internal/misc" | b"jdk/internal/reflect" => {
            true
        }
        b"java/util" => class.name().starts_with(b"java/util/Optional"),
        b"java/util/concurrent/atomic" => {
            class.name().ends_with(b"FieldUpdaterImpl") || class.name().ends_with(b"$CASUpdater")
        }
        _ => false,
    };
    class.is_hidden() || (is_record && class.attribute(b"Record").is_some()) || (class.is_boot() && is_trusted_library)
}

fn is_final(class: ClassRef) -> bool {
    class.component().map_or(class.access().is_final(), is_final)
}

/// A call that depends on its receiver, through a method that may or may not.
fn dispatched(method: MethodRef, class: ClassRef) -> Callee {
    match method.vtable_index() {
        _ if method.class().is_interface() => {
            Callee::Interface { method: method.id(), class: class.id(), selector: method.selector() }
        }
        Some(index) if !method.is_statically_bound() => {
            Callee::Virtual { method: method.id(), class: class.id(), index }
        }
        _ => Callee::Direct(method.id()),
    }
}

impl jit::Vm for Queries<'_> {
    fn class(&self, class: ClassId) -> jit::Class<'_> {
        let class = Class::of(class);
        let form = match class.component() {
            Some(component) => Form::Array {
                element: component.storage().expect("there is no array of void"),
                component: (!component.is_primitive()).then(|| component.id()),
            },
            None if class.is_primitive() => Form::Primitive,
            None if class.is_interface() => Form::Interface,
            None if class.access().is_abstract() => Form::Abstract,
            None => {
                Form::Concrete { bytes: class.instance_bytes(), special: class.is_reference() || class.has_finalizer() }
            }
        };
        let (name, depth, is_initialized) = (class.name(), class.depth(), class.is_initialized());
        jit::Class { name, form, depth, is_final: is_final(class), is_initialized, is_boot: class.is_boot() }
    }

    fn method(&self, method: MethodId) -> jit::Method<'_> {
        let method = Method::of(method);
        let has_any = |annotations: [Annotation; 2]| annotations.into_iter().any(|it| method.has_annotation(it));
        let inlining = if has_any([Annotation::DontInline, Annotation::ChangesCurrentThread]) {
            InliningHint::Never
        } else if has_any([Annotation::ForceInline, Annotation::CompiledLambdaForm]) {
            InliningHint::Always
        } else {
            InliningHint::None
        };
        jit::Method {
            holder: method.class().id(),
            name: method.name(),
            descriptor: method.descriptor(),
            pool: method.class().pool(),
            code: method.class().is_linked().then(|| method.code()).flatten(),
            is_static: method.access().is_static(),
            is_synchronized: method.access().is_synchronized(),
            inlining,
        }
    }

    fn fields(&self, class: ClassId) -> Vec<jit::Field<'_>> {
        let fields = Class::of(class).ancestors().flat_map(Class::all_fields);
        let visible = fields.filter(|field| !field.access().is_static() || field.class().id() == class);
        visible.map(|field| self.describe_field(field)).collect()
    }

    fn is_subtype(&self, class: ClassId, of: ClassId) -> bool {
        Class::of(class).is_subtype_of(Class::of(of))
    }

    fn mirror(&self, class: ClassId) -> ObjectId {
        Class::of(class).mirror_root().id()
    }

    fn boot_class(&self, name: &str) -> Option<ClassId> {
        match name.starts_with('[') {
            true => self.find_class(self.vm.known().object, FieldType::parse(name.as_bytes()).ok()?),
            false => self.vm.boot_loader().find(name.as_bytes()),
        }
        .map(Class::id)
    }

    fn declared_class(&self, from: ClassId, declared: FieldType) -> Option<ClassId> {
        self.find_class(Class::of(from), declared).map(Class::id)
    }

    fn array_of(&self, component: ClassId) -> Option<ClassId> {
        Class::of(component).array().map(Class::id)
    }

    fn class_at(&self, method: MethodId, index: u16) -> Option<ClassId> {
        Method::of(method).class().resolved_class(index).map(Class::id)
    }

    fn constant_at(&self, method: MethodId, index: u16) -> Option<jit::Constant> {
        Some(match Method::of(method).class().resolved_constant(index)? {
            Constant::Bits(Kind::Int, bits) => jit::Constant::Bits(Kind::Int, (bits as i32).into()),
            Constant::Bits(kind, bits) => jit::Constant::Bits(kind, bits as i64),
            Constant::Object(root) => self.running(|thread| self.reference(thread, root.get(thread))),
        })
    }

    fn field_at(&self, method: MethodId, bci: u16) -> Option<jit::Field<'_>> {
        Method::of(method).linked_field(bci).map(|field| self.describe_field(field))
    }

    fn call_at(&self, method: MethodId, bci: u16) -> Option<jit::Call<'_>> {
        let caller = Method::of(method);
        let callee = match caller.linked_call(bci)? {
            Call::Static(target) | Call::Direct(target) => match target.intrinsic() {
                None => Callee::Direct(target.id()),
                Some(handles::Intrinsic::InvokeBasic) => Callee::InvokeBasic,
                Some(link) => Callee::LinkTo { has_receiver: link.has_receiver() },
            },
            Call::Virtual { method, class, .. } | Call::Interface { method, class } => dispatched(method, class),
            Call::Site(site) => {
                let appendix = site
                    .appendix
                    .and_then(|root| self.running(|thread| Some(self.object_id(thread, root.get(thread)?))));
                Callee::Adapter { method: site.adapter.id(), appendix }
            }
        };
        let (basalt_classfile::Instruction::Invoke(_, index), _) = caller.code()?.decode(bci.into()).ok()? else {
            return None;
        };
        Some(jit::Call { callee, descriptor: caller.class().pool().descriptor(index).ok()? })
    }

    fn select(&self, receiver: ClassId, method: MethodId) -> Option<MethodId> {
        let (receiver, method) = (Class::of(receiver), Method::of(method));
        let can_select = receiver.is_linked() && receiver.is_subtype_of(method.class());
        can_select.then(|| self.running(|_| receiver.select(method).ok())).flatten().map(Method::id)
    }

    fn unique_target(&self, class: ClassId, method: MethodId) -> Option<MethodId> {
        let (class, method) = (Class::of(class), Method::of(method));
        self.running(|thread| {
            assumptions::unique_target(self.vm, class, method).map(|target| self.keep_method(thread, target))
        })
    }

    fn unique_subclass(&self, class: ClassId) -> Option<ClassId> {
        self.running(|thread| {
            assumptions::unique_subclass(self.vm, Class::of(class)).map(|subclass| self.keep(thread, subclass))
        })
    }

    fn class_of(&self, object: ObjectId) -> ClassId {
        self.with_object(object, |_, object| object.class())
    }

    fn read(&self, object: ObjectId, offset: u32, storage: Storage) -> jit::Constant {
        self.with_object(object, |thread, object| {
            assert!(offset + storage.bytes() <= object.bytes() && offset.is_multiple_of(storage.bytes()));
            // SAFETY: the place is inside the object, and the compiler asks for a reference only where there is one.
            let bits = unsafe {
                match storage {
                    Storage::Reference => return self.reference(thread, object.get_ref_volatile(Field::at(offset))),
                    Storage::Boolean | Storage::Byte => object.get_volatile::<i8>(Field::at(offset)).into(),
                    Storage::Char => object.get_volatile::<u16>(Field::at(offset)).into(),
                    Storage::Short => object.get_volatile::<i16>(Field::at(offset)).into(),
                    Storage::Int => object.get_volatile::<i32>(Field::at(offset)).into(),
                    Storage::Float => object.get_volatile::<i32>(Field::at(offset)).cast_unsigned().into(),
                    Storage::Long | Storage::Double => object.get_volatile::<i64>(Field::at(offset)),
                }
            };
            jit::Constant::Bits(storage.kind(), bits)
        })
    }

    fn mirrored_class(&self, mirror: ObjectId) -> Option<ClassId> {
        self.with_object(mirror, |_, object| {
            (object.class() == self.vm.known().class.id()).then(|| Class::of_mirror(object).id())
        })
    }

    fn handle_target(&self, handle: ObjectId) -> Option<MethodId> {
        self.with_object(handle, |thread, handle| {
            handles::handle_target(self.vm, handle).map(|target| self.keep_method(thread, target))
        })
    }

    fn member_target(&self, member: ObjectId) -> Option<Callee> {
        self.with_object(member, |thread, member| {
            let method = handles::member_method(self.vm, member).filter(|method| method.intrinsic().is_none())?;
            let id = self.keep_method(thread, method);
            Some(if handles::is_dispatched(self.vm, member) {
                dispatched(method, method.class())
            } else {
                Callee::Direct(id)
            })
        })
    }

    fn branch_profile(&self, method: MethodId, bci: u16) -> Option<BranchProfile> {
        let counts = Method::of(method).profile()?.counts(bci)?;
        Some(BranchProfile { taken: counts[0], not_taken: counts[1] })
    }

    fn switch_profile(&self, method: MethodId, bci: u16) -> Option<Vec<u32>> {
        let mut counts = Method::of(method).profile()?.counts(bci)?;
        counts.rotate_left(1);
        Some(counts)
    }

    fn type_profile(&self, method: MethodId, bci: u16) -> Option<TypeProfile> {
        let row = Method::of(method).profile()?.classes(bci)?;
        let mut classes: Vec<_> = self.running(|thread| {
            row.classes().map(|(class, count)| (self.keep(thread, Class::of(class)), count)).collect()
        });
        classes.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        Some(TypeProfile { classes, others: row.others(), saw_null: row.saw_null() })
    }

    fn has_thrown(&self, method: MethodId, bci: u16) -> bool {
        Method::of(method).has_thrown(bci)
    }

    fn has_trapped(&self, method: MethodId, bci: u16, reason: Reason) -> bool {
        self.driver.state.lock().records.get(&method).is_some_and(|record| record.has_trapped(bci, reason))
    }

    fn trap_count(&self, method: MethodId, reason: Reason) -> usize {
        self.driver.state.lock().records.get(&method).map_or(0, |record| record.trap_count(reason))
    }

    fn compiled_size(&self, method: MethodId) -> Option<u32> {
        let state = self.driver.state.lock();
        let Progress::Installed(address) = state.records.get(&method)?.progress(None)? else { return None };
        Some(state.installed[&address].code.bytes)
    }

    fn card_table(&self) -> u32 {
        self.vm.runtime.card_table() as u32
    }
}
