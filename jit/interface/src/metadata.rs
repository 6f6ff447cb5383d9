//! Descriptions of classes, members and constants. Names are in the class file's modified UTF-8.

use basalt_classfile::{Code, ConstantPool};
use basalt_layout::{ClassId, Kind, MethodId, ObjectId, Storage};

#[derive(Clone, Copy, Debug)]
pub struct Class<'vm> {
    /// As in `java/lang/String` or `[I`.
    pub name: &'vm [u8],
    pub form: Form,
    /// Its index in the display of every subtype, if it has one.
    pub depth: Option<u8>,
    /// No other class can be a subtype. For an array of references, that depends on the component.
    pub is_final: bool,
    pub is_initialized: bool,
    /// Defined by the boot loader, so that its name says what it is.
    pub is_boot: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// `bytes` includes the header and padding. The collector tracks instances of a `special` class (references, and
    /// classes with finalizers), so their allocations are neither removed nor cloned inline.
    Concrete {
        bytes: u32,
        special: bool,
    },
    Abstract,
    Interface,
    Array {
        element: Storage,
        component: Option<ClassId>,
    },
    /// `int.class` and the like.
    Primitive,
}

#[derive(Clone, Copy, Debug)]
pub struct Method<'vm> {
    pub holder: ClassId,
    pub name: &'vm [u8],
    pub descriptor: &'vm [u8],
    /// Absent from abstract and native methods.
    pub code: Option<Code<'vm>>,
    pub pool: &'vm ConstantPool<'vm>,
    pub is_static: bool,
    pub is_synchronized: bool,
    pub inlining: InliningHint,
}

/// The JDK's own annotations, which count only in its own classes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InliningHint {
    None,
    /// `@ForceInline`, or a compiled lambda form.
    Always,
    /// `@DontInline` or `@ChangesCurrentThread`.
    Never,
}

#[derive(Clone, Copy, Debug)]
pub struct Field<'vm> {
    /// The class that declares it. A static field lies in that class's mirror.
    pub holder: ClassId,
    pub name: &'vm [u8],
    pub offset: u32,
    pub storage: Storage,
    /// The declared type of a reference, if it is loaded.
    pub class: Option<ClassId>,
    pub is_static: bool,
    /// Also set for `Reference.referent`, which the collector changes.
    pub is_volatile: bool,
    /// Declared `final`, which reflection can get round unless `mutability` says so too.
    pub is_final: bool,
    pub mutability: Mutability,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mutability {
    Mutable,
    /// Not even reflection changes it after initialization: a static final other than `System`'s streams, or a final
    /// field of a record, a hidden class, a wrapper, `String` or `java.lang.invoke`.
    Final,
    /// `@Stable`: constant once it is not zero, and so are the elements of this many array dimensions under it.
    Stable(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constant {
    /// The bits of a primitive, or null. An `int` is sign-extended and a `float` is not.
    Bits(Kind, i64),
    Object(ObjectId),
}

/// A linked call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callee {
    /// A static, special, private or final method.
    Direct(MethodId),
    /// `class` is the one that the call names, which can be more specific than the method's holder.
    Virtual { method: MethodId, class: ClassId, index: u32 },
    /// A selector is never zero.
    Interface { method: MethodId, class: ClassId, selector: u32 },
    /// `invokedynamic`, `invokeExact` and the like: a static method that takes the arguments and then the appendix.
    Adapter { method: MethodId, appendix: Option<ObjectId> },
    /// `MethodHandle.invokeBasic`.
    InvokeBasic,
    /// One of `MethodHandle`'s `linkTo` methods, whose last argument is a `MemberName`.
    LinkTo { has_receiver: bool },
}

/// The call that an instruction makes.
#[derive(Clone, Copy, Debug)]
pub struct Call<'vm> {
    pub callee: Callee,
    /// As written at the call, without receiver or appendix.
    pub descriptor: &'vm [u8],
}
