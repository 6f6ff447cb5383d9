//! A method of a loaded class. Until it first runs, it is little more than a view of the class file.

use std::fmt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use basalt_classfile::attribute::{CODE, RUNTIME_VISIBLE_ANNOTATIONS};
use basalt_classfile::{AccessFlags, Attribute, Attributes, Code, FieldType, MethodDescriptor, mutf8, subroutines};
use basalt_layout::call::Cell;
use basalt_layout::{ClassId, Kind, MethodId};
use basalt_runtime::os::memory::pointer;

use crate::handles::Intrinsic;
use crate::interpreter::{Execution, Linkage};
use crate::{Class, ClassRef};

pub type MethodRef = &'static Method;

/// Stands in `vtable_index` for a method that has no cell in its class's table.
const NO_INDEX: u32 = u32::MAX;

#[repr(C)]
pub struct Method {
    /// It comes first, so that its address is the method's id.
    pub(crate) cell: Cell,
    pub(crate) linkage: Linkage,
    class: ClassId,
    name: &'static [u8],
    descriptor: &'static [u8],
    attributes: Attributes<'static>,
    access: AccessFlags,
    pub(crate) intrinsic: Option<Intrinsic>,
    pub(crate) vtable_index: u32,
    execution: OnceLock<Box<Execution>>,
}

/// The JDK's own annotations, which count only in its own classes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Annotation {
    CallerSensitive,
    ChangesCurrentThread,
    CompiledLambdaForm,
    DontInline,
    ForceInline,
    Hidden,
    ReservedStackAccess,
    /// An access to memory that a shared arena can free.
    Scoped,
}

impl Annotation {
    fn descriptor(self) -> &'static [u8] {
        match self {
            Annotation::CallerSensitive => b"Ljdk/internal/reflect/CallerSensitive;",
            Annotation::ChangesCurrentThread => b"Ljdk/internal/vm/annotation/ChangesCurrentThread;",
            Annotation::CompiledLambdaForm => b"Ljava/lang/invoke/LambdaForm$Compiled;",
            Annotation::DontInline => b"Ljdk/internal/vm/annotation/DontInline;",
            Annotation::ForceInline => b"Ljdk/internal/vm/annotation/ForceInline;",
            Annotation::Hidden => b"Ljdk/internal/vm/annotation/Hidden;",
            Annotation::ReservedStackAccess => b"Ljdk/internal/vm/annotation/ReservedStackAccess;",
            Annotation::Scoped => b"Ljdk/internal/misc/ScopedMemoryAccess$Scoped;",
        }
    }
}

pub(crate) fn has_annotation(class: ClassRef, attributes: Attributes, descriptor: &[u8]) -> bool {
    class.loader().is_privileged()
        && attributes.find(class.pool(), RUNTIME_VISIBLE_ANNOTATIONS).is_some_and(|annotations| {
            annotations.annotation_types().any(|index| class.pool().utf8(index) == Ok(descriptor))
        })
}

impl Method {
    /// The method is not yet in an arena, nor in a class; [`settle`](Self::settle) completes it.
    pub(crate) fn new(
        name: &'static [u8],
        descriptor: &'static [u8],
        access: AccessFlags,
        attributes: Attributes<'static>,
    ) -> Method {
        Method {
            cell: Cell::default(),
            linkage: Linkage::default(),
            class: ClassId(0),
            name,
            descriptor,
            attributes,
            access,
            intrinsic: None,
            vtable_index: NO_INDEX,
            execution: OnceLock::new(),
        }
    }

    pub(crate) fn settle(&mut self, class: ClassId, interpreter_entry: u32) {
        self.class = class;
        self.cell = Cell { entry: AtomicU32::new(interpreter_entry), method: AtomicU32::new(self.id().0) };
    }

    /// The method with an id that came from [`id`](Self::id).
    #[inline(always)]
    pub fn of(id: MethodId) -> MethodRef {
        // SAFETY: an id is the address of a method, which lasts as long as its class.
        unsafe { &*pointer(id.0) }
    }

    #[inline(always)]
    pub fn id(&self) -> MethodId {
        MethodId(std::ptr::from_ref(self).expose_provenance() as u32)
    }

    /// What identifies an interface method in a call. Methods that lie side by side get different rows.
    #[inline(always)]
    pub fn selector(&self) -> u32 {
        self.id().0 / align_of::<Method>() as u32
    }

    #[inline(always)]
    pub fn of_selector(selector: u32) -> MethodRef {
        Method::of(MethodId(selector * align_of::<Method>() as u32))
    }

    /// The class that declares it.
    #[inline(always)]
    pub fn class(&self) -> ClassRef {
        Class::of(self.class)
    }

    #[inline]
    pub fn name(&self) -> &'static [u8] {
        self.name
    }

    #[inline]
    pub fn descriptor(&self) -> &'static [u8] {
        self.descriptor
    }

    #[inline]
    pub fn access(&self) -> AccessFlags {
        self.access
    }

    #[inline]
    pub fn matches(&self, name: &[u8], descriptor: &[u8]) -> bool {
        // The lengths tell most methods apart, without a call.
        self.name.len() == name.len()
            && self.descriptor.len() == descriptor.len()
            && self.name == name
            && self.descriptor == descriptor
    }

    pub fn is_constructor(&self) -> bool {
        self.name == b"<init>"
    }

    pub fn signature(&self) -> MethodDescriptor<'static> {
        MethodDescriptor::parse(self.descriptor).expect("defining the class checked the descriptor")
    }

    /// The receiver comes first.
    pub fn argument_kinds(&self) -> impl Iterator<Item = Kind> + use<> {
        let receiver = (!self.access.is_static()).then_some(Kind::Reference);
        receiver.into_iter().chain(self.signature().parameters().map(FieldType::kind))
    }

    pub fn result_kind(&self) -> Option<Kind> {
        self.signature().result().map(FieldType::kind)
    }

    /// Its position in [`Class::methods`]. An instance of a signature-polymorphic method has none.
    pub fn index(&self) -> usize {
        (std::ptr::from_ref(self).addr() - self.class().methods().as_ptr().addr()) / size_of::<Method>()
    }

    /// Its cell in the table of each subclass, unless no method overrides it and it overrides none.
    pub fn vtable_index(&self) -> Option<u32> {
        (self.vtable_index != NO_INDEX).then_some(self.vtable_index)
    }

    /// Set if this is an instance of `invokeBasic` or a `linkTo` method.
    pub fn intrinsic(&self) -> Option<Intrinsic> {
        self.intrinsic
    }

    /// Whether a call that resolves to this method can only select it.
    pub fn is_statically_bound(&self) -> bool {
        let access = self.access;
        access.is_static() || access.is_private() || access.is_final() || self.class().access().is_final()
    }

    /// JVMS 2.9.3.
    pub fn is_signature_polymorphic(&self) -> bool {
        self.access.is_native()
            && self.access.is_varargs()
            && self.descriptor.starts_with(b"([Ljava/lang/Object;)")
            && matches!(self.class().name(), b"java/lang/invoke/MethodHandle" | b"java/lang/invoke/VarHandle")
    }

    pub fn attribute(&self, name: &[u8]) -> Option<Attribute<'static>> {
        self.attributes.find(self.class().pool(), name)
    }

    pub fn has_annotation(&self, annotation: Annotation) -> bool {
        has_annotation(self.class(), self.attributes, annotation.descriptor())
    }

    /// Whether stack traces leave it out.
    pub fn is_hidden(&self) -> bool {
        let is_hidden =
            || self.class().is_hidden() || self.intrinsic.is_some() || self.has_annotation(Annotation::Hidden);
        *self.execution().is_hidden.get_or_init(is_hidden)
    }

    /// The bytecode that runs, which has no subroutines. The class must be linked.
    pub fn code(&self) -> Option<Code<'static>> {
        /// JVMS 4.9.1.
        const FIRST_VERSION_WITHOUT_SUBROUTINES: u16 = 51;
        *self.execution().code.get_or_init(|| {
            let (class, code) = (self.class(), Code::parse(self.attribute(CODE)?.data).ok()?);
            let code = code.without_excess_slots(self.signature().parameter_words() as u16 + 1);
            if class.major_version() >= FIRST_VERSION_WITHOUT_SUBROUTINES {
                return Some(code);
            }
            match subroutines::inline(&code, class.pool()).ok()? {
                Some(inlined) => Code::parse(class.keep_bytes(inlined.into())).ok(),
                None => Some(code),
            }
        })
    }

    pub fn line_at(&self, bci: u16) -> Option<u16> {
        self.code()?.line_at(self.class().pool(), bci.into())
    }

    /// Where compiled code enters it.
    #[inline]
    pub fn entry(&self) -> u32 {
        self.cell.entry.load(Ordering::Acquire)
    }

    #[inline]
    pub(crate) fn execution(&self) -> &Execution {
        self.execution.get_or_init(|| Box::new(Execution::new(self)))
    }

    pub(crate) fn execution_if_any(&self) -> Option<&Execution> {
        self.execution.get().map(Box::as_ref)
    }
}

impl PartialEq for Method {
    fn eq(&self, other: &Method) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Method {}

/// A method as Java source would declare it: `int java.lang.String.indexOf(int, int)`.
pub(crate) fn describe(holder: Option<&Class>, name: &[u8], descriptor: &[u8]) -> String {
    let name = mutf8::to_str(name);
    let holder = holder.map(|holder| format!("{holder}.")).unwrap_or_default();
    let Ok(signature) = MethodDescriptor::parse(descriptor) else { return format!("{holder}{name}") };
    let result = signature.result().map_or("void".into(), |result| result.to_string());
    let parameters: Vec<_> = signature.parameters().map(|parameter| parameter.to_string()).collect();
    format!("{result} {holder}{name}({})", parameters.join(", "))
}

impl fmt::Display for Method {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&describe(Some(self.class()), self.name, self.descriptor))
    }
}

impl fmt::Debug for Method {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
