//! Builds classes in their arenas. A class is complete, mirror and all, before any other thread can find it.

use std::mem::offset_of;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use basalt_classfile::access::{ABSTRACT, FINAL, PRIVATE, PUBLIC, STATIC};
use basalt_classfile::{AccessFlags, Attributes, ClassFile, FieldType};
use basalt_layout::class::{ClassHeader, DISPLAY_DEPTH};
use basalt_layout::{ClassId, Storage};
use basalt_runtime::Metadata;
use basalt_runtime::class::Layout;
use basalt_runtime::os::memory::pointer;

use super::{Class, ClassRef, Form, Shape, State, dispatch};
use crate::modules::ModuleId;
use crate::{Error, Field, LoaderRef, Method, Result, Thread, exception};

/// The classes of the boot loader in which the VM keeps a field of its own, with its name and descriptor.
const INJECTED_FIELDS: [(&[u8], &[u8], &[u8]); 5] = [
    (b"java/lang/ClassLoader", b"vmindex", b"I"),
    (b"java/lang/Module", b"vmindex", b"I"),
    (b"java/lang/Thread", b"scopedValueCache", b"Ljava/lang/Object;"),
    (b"java/lang/invoke/MemberName", b"vmindex", b"I"),
    (b"java/lang/invoke/ResolvedMethodName", b"vmtarget", b"I"),
];

const MAX_DIMENSIONS: usize = 255;

/// A class file whose supertypes have been loaded and checked.
pub(crate) struct Parsed {
    pub file: ClassFile<'static>,
    pub name: &'static [u8],
    pub package: &'static [u8],
    pub parent: Option<ClassRef>,
    pub interfaces: Box<[ClassRef]>,
    pub loader: LoaderRef,
    pub module: ModuleId,
    pub arena: Arc<Metadata>,
    /// What `file` points into, unless that is the image.
    pub buffer: Option<Box<[u8]>>,
    pub is_hidden: bool,
    pub is_from_image: bool,
}

/// Moves exactly `count` values into an arena.
pub(crate) fn place_all<T>(
    arena: &Metadata,
    count: usize,
    values: impl Iterator<Item = Result<T>>,
) -> Result<&'static mut [T]> {
    let start = pointer::<T>(arena.allocate((count * size_of::<T>()) as u32)?);
    let mut placed = 0;
    for value in values.take(count) {
        // SAFETY: the arena gave room for `count` values, aligned for any metadata.
        unsafe { start.add(placed).write(value?) };
        placed += 1;
    }
    // SAFETY: that many have been written, and nobody else knows the memory.
    Ok(unsafe { std::slice::from_raw_parts_mut(start, placed) })
}

fn read_fields(parsed: &Parsed, boot_name: &[u8]) -> Result<&'static mut [Field]> {
    let field = |name, descriptor, access, attributes| {
        let storage = FieldType::parse(descriptor)?.storage();
        Ok(Field { class: ClassId(0), offset: 0, name, descriptor, attributes, access, storage })
    };
    let pool = &parsed.file.pool;
    let injected = INJECTED_FIELDS.iter().find(|(class, ..)| *class == boot_name);
    let count = parsed.file.fields().len() + usize::from(injected.is_some());
    let declared = parsed
        .file
        .fields()
        .map(|member| field(pool.utf8(member.name)?, pool.utf8(member.descriptor)?, member.access, member.attributes));
    let injected =
        injected.map(|&(_, name, descriptor)| field(name, descriptor, AccessFlags(PRIVATE), Attributes::default()));
    place_all(&parsed.arena, count, declared.chain(injected))
}

fn read_methods(parsed: &Parsed) -> Result<&'static mut [Method]> {
    let pool = &parsed.file.pool;
    let methods = parsed.file.methods().map(|member| {
        let name = pool.utf8(member.name)?;
        // The flags of an initializer are ignored (JVMS 4.6).
        let access = if name == b"<clinit>" { AccessFlags(STATIC) } else { member.access };
        Ok(Method::new(name, pool.utf8(member.descriptor)?, access, member.attributes))
    });
    place_all(&parsed.arena, methods.len(), methods)
}

fn all_interfaces(parent: Option<ClassRef>, direct: &[ClassRef]) -> Box<[ClassRef]> {
    let mut all = parent.map_or(Vec::new(), |parent| parent.all_interfaces.to_vec());
    for &interface in direct.iter().flat_map(|direct| direct.all_interfaces.iter().chain([direct])) {
        if !all.contains(&interface) {
            all.push(interface);
        }
    }
    all.into()
}

/// The nearest supertype with a depth, and the depth of the class itself if it can have one.
struct Lineage {
    above: Option<ClassRef>,
    depth: Option<u8>,
}

impl Lineage {
    fn below(above: Option<ClassRef>, can_have_depth: bool) -> Lineage {
        let depth = above.map_or(Some(0), |above| above.depth.map(|depth| depth + 1));
        Lineage { above, depth: depth.filter(|&depth| can_have_depth && usize::from(depth) < DISPLAY_DEPTH) }
    }

    fn new_header(&self, arena: &Metadata, layout: Layout, cells: usize, component: u32) -> Result<ClassId> {
        Ok(arena.new_class(layout, cells as u32, |id, header| {
            header.display = self.above.map_or([0; DISPLAY_DEPTH], |above| above.header().display);
            header.component = component;
            match self.depth {
                Some(depth) => header.display[usize::from(depth)] = id.0,
                None => *header.last_supertype.get_mut() = id.0,
            }
        })?)
    }
}

impl Class {
    /// A class without members or supertypes, for the others to start from.
    fn bare(id: ClassId, form: Form, loader: LoaderRef, arena: Arc<Metadata>) -> Class {
        Class {
            id,
            state: Default::default(),
            depth: None,
            witness_offset: 0,
            access: AccessFlags(PUBLIC | FINAL | ABSTRACT),
            is_hidden: false,
            is_from_image: false,
            has_finalizer: false,
            name: b"",
            package: b"",
            form,
            parent: None,
            interfaces: Box::default(),
            all_interfaces: Box::default(),
            fields: &[],
            declared_fields: 0,
            methods: &[],
            vtable_length: 0,
            shape: Shape::EMPTY,
            loader,
            module: ModuleId::JAVA_BASE,
            array: Default::default(),
            nest_host: Default::default(),
            overflow: Default::default(),
            resolutions: Default::default(),
            failure: Default::default(),
            buffers: Default::default(),
            arena,
        }
    }

    /// Moves the class into its arena, and lists it among those that its loader has to destroy.
    fn settle(mut self) -> Result<ClassRef> {
        let in_display = self.depth.map(|depth| offset_of!(ClassHeader, display) + 4 * usize::from(depth));
        self.witness_offset = in_display.unwrap_or(offset_of!(ClassHeader, last_supertype)) as u8;
        let arena = self.arena.clone();
        let class = &place_all(&arena, 1, [Ok(self)].into_iter())?[0];
        basalt_runtime::class::set_owner(class.id, std::ptr::from_ref(class).cast());
        class.loader.adopt(class);
        Ok(class)
    }

    /// The class has no mirror yet.
    pub(crate) fn build(parsed: Parsed, mirror_bytes: Option<u32>) -> Result<ClassRef> {
        let (parent, access) = (parsed.parent, parsed.file.access);
        let boot_name = if parsed.loader.is_boot() && !parsed.is_hidden { parsed.name } else { b"" };
        let (fields, methods) = (read_fields(&parsed, boot_name)?, read_methods(&parsed)?);
        let shape = Shape::new(boot_name, parent, fields, mirror_bytes);
        let vtable = dispatch::build_vtable(&parsed, methods)?;

        let lineage = Lineage::below(parent, !access.is_interface());
        let layout = Layout::Instance { kind: shape.kind, bytes: shape.instance.end, references: &shape.references };
        let id = lineage.new_header(&parsed.arena, layout, vtable.len(), 0)?;
        fields.iter_mut().for_each(|field| field.class = id);
        methods.iter_mut().for_each(|method| method.settle(id, parsed.loader.vm().interpreter_entry));

        let mut class = Class {
            depth: lineage.depth,
            access,
            is_hidden: parsed.is_hidden,
            is_from_image: parsed.is_from_image,
            has_finalizer: has_finalizer(&parsed, methods),
            name: parsed.name,
            package: parsed.package,
            parent,
            all_interfaces: all_interfaces(parent, &parsed.interfaces),
            interfaces: parsed.interfaces,
            fields,
            declared_fields: parsed.file.fields().len(),
            methods,
            vtable_length: vtable.len() as u32,
            shape,
            module: parsed.module,
            buffers: Vec::from_iter(parsed.buffer).into(),
            ..Class::bare(id, Form::Declared(parsed.file), parsed.loader, parsed.arena)
        };
        if class.is_hidden {
            class.name = class.keep_bytes([class.name, format!("+{:#018x}", id.0).as_bytes()].concat().into());
        }
        for (cell, method) in class.vtable().iter().zip(vtable) {
            cell.method.store(method.0, Ordering::Relaxed);
        }
        class.settle()
    }

    /// As a field descriptor.
    pub fn descriptor(&self) -> Vec<u8> {
        match self.form {
            Form::Declared(_) => [b"L", self.name, b";"].concat(),
            Form::Array(_) => self.name.to_vec(),
            Form::Primitive(storage) => vec![storage.map_or(b'V', |storage| b"ZBCSIJFD"[storage as usize])],
        }
    }
}

/// A `finalize` that only returns is as good as none.
fn has_finalizer(parsed: &Parsed, methods: &[Method]) -> bool {
    match methods.iter().position(|method| method.matches(b"finalize", b"()V") && !method.access().is_static()) {
        Some(index) => {
            let code = parsed.file.methods().nth(index).and_then(|method| method.code(&parsed.file.pool).ok()?);
            code.is_none_or(|code| code.bytes.len() > 1)
        }
        None => parsed.parent.is_some_and(Class::has_finalizer),
    }
}

impl Thread {
    pub(crate) fn define_primitive(&mut self, storage: Option<Storage>) -> Result<ClassRef> {
        const NAMES: [&str; 8] = ["boolean", "byte", "char", "short", "int", "long", "float", "double"];
        let (loader, shape) = (self.vm().boot_loader(), Shape::EMPTY);
        let layout = Layout::Instance { kind: shape.kind, bytes: shape.instance.end, references: &[] };
        let id = Lineage::below(None, false).new_header(loader.arena(), layout, 0, 0)?;
        let class = Class {
            name: storage.map_or("void", |storage| NAMES[storage as usize]).as_bytes(),
            state: (State::Initialized as u8).into(),
            ..Class::bare(id, Form::Primitive(storage), loader, loader.arena().clone())
        };
        let class = class.settle()?;
        self.create_mirror(class, None, None)?;
        Ok(class)
    }

    /// The type of arrays of `component`, which is not `void`.
    pub fn array_class(&mut self, component: ClassRef) -> Result<ClassRef> {
        if let Some(array) = component.array() {
            return Ok(array);
        }
        let name: Box<[u8]> = [b"[", &*component.descriptor()].concat().into();
        let storage = component.storage().filter(|_| name.get(MAX_DIMENSIONS).is_none_or(|&letter| letter != b'['));
        let storage =
            storage.ok_or_else(|| Error::new(exception::ILLEGAL_ARGUMENT, format!("array of {component}")))?;
        let mut load = |name: &str| self.load_class(self.vm().boot_loader(), name.as_bytes());
        let (object, interfaces) =
            (load("java/lang/Object")?, [load("java/lang/Cloneable")?, load("java/io/Serializable")?]);
        self.link(object)?;

        let above = match self.supertype_in_display(component)? {
            Some(supertype) => self.array_class(supertype)?,
            None => object,
        };
        let lineage = Lineage::below(Some(above), component.depth.is_some() || component.is_primitive());
        let component_id = if component.is_primitive() { 0 } else { component.id.0 };
        let id = lineage.new_header(&component.arena, Layout::Array(storage), object.vtable().len(), component_id)?;
        let mut array = Class {
            depth: lineage.depth,
            state: (State::Initialized as u8).into(),
            access: AccessFlags(component.access.0 & PUBLIC | FINAL | ABSTRACT),
            package: component.package,
            parent: Some(object),
            interfaces: interfaces.into(),
            all_interfaces: interfaces.into(),
            vtable_length: object.vtable_length,
            module: component.module,
            ..Class::bare(id, Form::Array(component), component.loader, component.arena.clone())
        };
        array.name = array.keep_bytes(name);
        for (cell, inherited) in array.vtable().iter().zip(object.vtable()) {
            cell.method.store(inherited.method.load(Ordering::Relaxed), Ordering::Relaxed);
        }
        let array = array.settle()?;
        self.create_mirror(array, None, None)?;
        self.join_hierarchy(array);
        Ok(component.array.get_or_init(|| array))
    }

    /// The direct supertype along the chain that displays record: for an array, the array of its component's.
    fn supertype_in_display(&mut self, class: ClassRef) -> Result<Option<ClassRef>> {
        match class.component().map(|component| self.supertype_in_display(component)).transpose()?.flatten() {
            Some(supertype) => self.array_class(supertype).map(Some),
            None => Ok(class.parent),
        }
    }
}
