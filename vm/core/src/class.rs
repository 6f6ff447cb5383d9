//! A loaded class, interface, array type or primitive type. Names are internal ones, in modified UTF-8.

mod build;
mod describe;
mod dispatch;
mod hierarchy;
mod initialize;
mod layout;
mod mirror;
mod nest;

use std::sync::atomic::{AtomicU8, AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use basalt_classfile::{AccessFlags, Attribute, ClassFile, ConstantPool};
use basalt_layout::class::ClassHeader;
use basalt_layout::{ClassId, Storage};
use basalt_runtime::class::{InstanceKind, MIRROR_CLASS_OFFSET};
use basalt_runtime::os::memory::pointer;
use basalt_runtime::{Element, Metadata, Root};
use parking_lot::Mutex;

pub(crate) use self::build::{Parsed, place_all};
pub(crate) use self::hierarchy::Hierarchy;
use self::initialize::State;
pub(crate) use self::initialize::Transitions;
use self::layout::Shape;
pub(crate) use self::mirror::MirrorFields;
use crate::modules::ModuleId;
use crate::resolve::Resolutions;
use crate::{Error, Field, FieldRef, LoaderRef, Method, MethodRef, Ref, Result, exception};

pub type ClassRef = &'static Class;

pub struct Class {
    id: ClassId,
    state: AtomicU8,
    /// Where it stands in the display of each subtype.
    depth: Option<u8>,
    /// Where the header of a subtype names it: in the display, or else perhaps as the last supertype found.
    witness_offset: u8,
    access: AccessFlags,
    is_hidden: bool,
    is_from_image: bool,
    has_finalizer: bool,
    name: &'static [u8],
    /// For an array, that of its element.
    package: &'static [u8],
    form: Form,
    parent: Option<ClassRef>,
    interfaces: Box<[ClassRef]>,
    /// Every superinterface, each after those that it extends.
    all_interfaces: Box<[ClassRef]>,
    fields: &'static [Field],
    /// How many of the fields are from the class file. The VM's own follow them.
    declared_fields: usize,
    methods: &'static [Method],
    vtable_length: u32,
    shape: Shape,
    loader: LoaderRef,
    module: ModuleId,
    array: OnceLock<ClassRef>,
    nest_host: OnceLock<ClassRef>,
    /// The address of the first of the interface methods that found their rows taken.
    overflow: AtomicU32,
    pub(crate) resolutions: Resolutions,
    /// What went wrong in linking or initialization.
    failure: OnceLock<Root>,
    /// What the slices of this class point into, where that is not the image.
    buffers: Mutex<Vec<Box<[u8]>>>,
    arena: Arc<Metadata>,
}

enum Form {
    Declared(ClassFile<'static>),
    Array(ClassRef),
    /// `None` is `void`.
    Primitive(Option<Storage>),
}

impl Class {
    /// The class with an id that came from an object or from [`id`](Self::id).
    #[inline(always)]
    pub fn of(id: ClassId) -> ClassRef {
        // SAFETY: the owner of every header is its class, and they last equally long.
        unsafe { &*basalt_runtime::class::owner(id).cast() }
    }

    /// The class that a `java.lang.Class` stands for.
    #[inline]
    pub fn of_mirror(mirror: Ref) -> ClassRef {
        assert_eq!(Class::of(mirror.class()).shape.kind, InstanceKind::Mirror);
        // SAFETY: every mirror has this field.
        Class::of(ClassId(mirror.get(unsafe { basalt_runtime::Field::<i32>::at(MIRROR_CLASS_OFFSET) }) as u32))
    }

    #[inline(always)]
    pub fn id(&self) -> ClassId {
        self.id
    }

    #[inline(always)]
    pub fn header(&self) -> &'static ClassHeader {
        basalt_runtime::class::header(self.id)
    }

    #[inline]
    pub fn mirror<'t>(&self, thread: &'t basalt_runtime::Thread) -> Ref<'t> {
        self.mirror_root().get(thread).expect("a class has a mirror before any code runs")
    }

    #[inline]
    pub fn mirror_root(&self) -> Root {
        // SAFETY: the slot in the header is a root of the class's arena.
        unsafe { Root::from_address(self.header().mirror.as_ptr().expose_provenance() as u32) }
    }

    /// As in `java/lang/String`, `[I` or `int`. A hidden class has a suffix, as in `a/B+0x1000`.
    #[inline]
    pub fn name(&self) -> &'static [u8] {
        self.name
    }

    pub fn package(&self) -> &'static [u8] {
        self.package
    }

    /// The flags in the class file, which are not a nested class's [`modifiers`](Self::modifiers).
    #[inline]
    pub fn access(&self) -> AccessFlags {
        self.access
    }

    #[inline]
    pub fn loader(&self) -> LoaderRef {
        self.loader
    }

    pub fn is_boot(&self) -> bool {
        self.loader.is_boot()
    }

    pub fn module(&self) -> ModuleId {
        self.module
    }

    /// Where its metadata and roots live.
    pub fn arena(&self) -> &Arc<Metadata> {
        &self.arena
    }

    /// Absent for arrays and primitive types.
    #[inline]
    pub fn file(&self) -> Option<&ClassFile<'static>> {
        if let Form::Declared(file) = &self.form { Some(file) } else { None }
    }

    /// # Panics
    /// For an array or a primitive type.
    #[inline]
    pub fn pool(&self) -> &ConstantPool<'static> {
        &self.file().expect("only a declared class has members or code").pool
    }

    pub fn attribute(&self, name: &[u8]) -> Option<Attribute<'static>> {
        self.file()?.attribute(name)
    }

    pub(crate) fn major_version(&self) -> u16 {
        self.file().map_or(0, |file| file.major_version)
    }

    #[inline]
    pub fn is_interface(&self) -> bool {
        self.access.is_interface()
    }

    pub fn is_array(&self) -> bool {
        matches!(self.form, Form::Array(_))
    }

    /// Also true of `void`.
    pub fn is_primitive(&self) -> bool {
        matches!(self.form, Form::Primitive(_))
    }

    pub fn is_hidden(&self) -> bool {
        self.is_hidden
    }

    pub fn is_from_image(&self) -> bool {
        self.is_from_image
    }

    pub fn has_finalizer(&self) -> bool {
        self.has_finalizer
    }

    /// Whether it is a subclass of `java.lang.ref.Reference` that the collector treats specially.
    pub fn is_reference(&self) -> bool {
        !matches!(self.shape.kind, InstanceKind::Plain | InstanceKind::Mirror)
    }

    /// How a variable of this type is stored; `None` for `void`.
    pub fn storage(&self) -> Option<Storage> {
        if let Form::Primitive(storage) = self.form { storage } else { Some(Storage::Reference) }
    }

    pub fn component(&self) -> Option<ClassRef> {
        if let Form::Array(component) = self.form { Some(component) } else { None }
    }

    /// The type without any of its dimensions.
    pub fn element(&'static self) -> ClassRef {
        self.component().map_or(self, Class::element)
    }

    /// The array of this type, if that has been made.
    pub fn array(&self) -> Option<ClassRef> {
        self.array.get().copied()
    }

    /// The direct superclass, which for an interface or an array is `Object`.
    #[inline]
    pub fn parent(&self) -> Option<ClassRef> {
        self.parent
    }

    /// The class itself, and then its superclasses.
    pub fn ancestors(&'static self) -> impl Iterator<Item = ClassRef> {
        std::iter::successors(Some(self), |class| class.parent)
    }

    /// The direct superinterfaces.
    pub fn interfaces(&self) -> &[ClassRef] {
        &self.interfaces
    }

    pub fn all_interfaces(&self) -> &[ClassRef] {
        &self.all_interfaces
    }

    /// Its index in the display of every subtype, if it has one.
    pub fn depth(&self) -> Option<u8> {
        self.depth
    }

    /// Whether a value of this type can be assigned to a variable of type `other`.
    #[inline]
    pub fn is_subtype_of(&self, other: &Class) -> bool {
        Class::is_subtype(self.id, other)
    }

    #[inline(always)]
    pub(crate) fn is_subtype(class: ClassId, of: &Class) -> bool {
        // SAFETY: the offset is that of a word in every header.
        let seen = unsafe { pointer::<u32>(class.0 + u32::from(of.witness_offset)).read() };
        seen == of.id.0 || of.depth.is_none() && Class::of(class).search_supertypes(of)
    }

    #[inline(never)]
    fn search_supertypes(&'static self, wanted: &Class) -> bool {
        let is_found = match (self.component(), wanted.component()) {
            _ if self == wanted => true,
            (Some(ours), Some(theirs)) => ours.is_subtype_of(theirs),
            _ if wanted.is_interface() => self.all_interfaces.contains(&wanted),
            _ => self.ancestors().any(|ancestor| ancestor == wanted),
        };
        if is_found {
            self.header().last_supertype.store(wanted.id.0, Ordering::Relaxed);
        }
        is_found
    }

    pub fn is_in_same_package(&self, other: &Class) -> bool {
        self.loader == other.loader && self.package == other.package
    }

    /// In the order of the class file.
    pub fn fields(&self) -> &'static [Field] {
        &self.fields[..self.declared_fields]
    }

    /// Those of the class file, and then those that the VM has added.
    pub fn all_fields(&self) -> &'static [Field] {
        self.fields
    }

    /// In the order of the class file, constructors and the initializer included.
    pub fn methods(&self) -> &'static [Method] {
        self.methods
    }

    pub fn declared_method(&self, name: &[u8], descriptor: &[u8]) -> Option<MethodRef> {
        self.methods.iter().find(|method| method.matches(name, descriptor))
    }

    /// A method that the class declares or inherits.
    pub fn method(&'static self, name: &str, descriptor: &str) -> Result<MethodRef> {
        self.resolve_method(name.as_bytes(), descriptor.as_bytes())
    }

    /// A field that the class or a superclass declares.
    pub fn field(&'static self, name: &str) -> Result<FieldRef> {
        let mut fields = self.ancestors().flat_map(|class| class.fields);
        let field = fields.find(|field| field.name == name.as_bytes());
        field.ok_or_else(|| Error::new(exception::NO_SUCH_FIELD, format!("{self}.{name}")))
    }

    /// Where such a field is in an instance or, if it is static, in the mirror.
    pub fn offset_of<T: Element>(&'static self, name: &str) -> Result<basalt_runtime::Field<T>> {
        let typed = self.field(name)?.typed();
        typed.ok_or_else(|| Error::new(exception::NO_SUCH_FIELD, format!("{self}.{name} of type {:?}", T::STORAGE)))
    }

    /// With the header and padding.
    pub fn instance_bytes(&self) -> u32 {
        basalt_runtime::class::instance_bytes(self.id)
    }

    pub(crate) fn check_instantiable(&self) -> Result<()> {
        match self.shape.kind {
            _ if self.access.is_abstract() || self.is_interface() => {
                Err(Error::new(exception::INSTANTIATION, self.to_string()))
            }
            InstanceKind::Mirror => Err(Error::new(exception::ILLEGAL_ACCESS, self.to_string())),
            _ => Ok(()),
        }
    }

    fn state(&self) -> State {
        State::from_bits(self.state.load(Ordering::Acquire))
    }

    pub fn is_linked(&self) -> bool {
        self.state() >= State::Linked
    }

    #[inline]
    pub fn is_initialized(&self) -> bool {
        self.state.load(Ordering::Acquire) == State::Initialized as u8
    }

    /// Keeps bytes for as long as the class is loaded.
    pub fn keep_bytes(&self, bytes: Box<[u8]>) -> &'static [u8] {
        let mut buffers = self.buffers.lock();
        buffers.push(bytes);
        // SAFETY: the bytes are boxed, and stay in the list until the class is unloaded.
        unsafe { &*std::ptr::from_ref(&*buffers[buffers.len() - 1]) }
    }

    /// Frees what the class and its methods hold outside their arena.
    ///
    /// # Safety
    /// Nothing uses the class afterwards.
    pub(crate) unsafe fn destroy(&self) {
        // SAFETY: the arena runs no destructors, so this is the only time. The arena outlasts the clone.
        unsafe {
            let _arena = self.arena.clone();
            self.resolutions
                .intrinsics
                .lock()
                .drain(..)
                .for_each(|method| std::ptr::from_ref(method).cast_mut().drop_in_place());
            std::ptr::from_ref(self.methods).cast_mut().drop_in_place();
            std::ptr::from_ref(self).cast_mut().drop_in_place();
        }
    }
}

impl PartialEq for Class {
    #[inline(always)]
    fn eq(&self, other: &Class) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Class {}
