//! Attributes (JVMS 4.7): their names, and a decoder for each shape of contents. A decoder checks the length.

use crate::{AccessFlags, ConstantPool, Reader, Result, Row, Table};

pub const ANNOTATION_DEFAULT: &[u8] = b"AnnotationDefault";
pub const BOOTSTRAP_METHODS: &[u8] = b"BootstrapMethods";
pub const CODE: &[u8] = b"Code";
pub const CONSTANT_VALUE: &[u8] = b"ConstantValue";
pub const ENCLOSING_METHOD: &[u8] = b"EnclosingMethod";
pub const EXCEPTIONS: &[u8] = b"Exceptions";
pub const INNER_CLASSES: &[u8] = b"InnerClasses";
pub const LINE_NUMBER_TABLE: &[u8] = b"LineNumberTable";
pub const LOCAL_VARIABLE_TABLE: &[u8] = b"LocalVariableTable";
pub const LOCAL_VARIABLE_TYPE_TABLE: &[u8] = b"LocalVariableTypeTable";
pub const METHOD_PARAMETERS: &[u8] = b"MethodParameters";
pub const NEST_HOST: &[u8] = b"NestHost";
pub const NEST_MEMBERS: &[u8] = b"NestMembers";
pub const PERMITTED_SUBCLASSES: &[u8] = b"PermittedSubclasses";
pub const RECORD: &[u8] = b"Record";
pub const RUNTIME_VISIBLE_ANNOTATIONS: &[u8] = b"RuntimeVisibleAnnotations";
pub const RUNTIME_VISIBLE_PARAMETER_ANNOTATIONS: &[u8] = b"RuntimeVisibleParameterAnnotations";
pub const RUNTIME_VISIBLE_TYPE_ANNOTATIONS: &[u8] = b"RuntimeVisibleTypeAnnotations";
pub const SIGNATURE: &[u8] = b"Signature";
pub const SOURCE_FILE: &[u8] = b"SourceFile";
pub const STACK_MAP_TABLE: &[u8] = b"StackMapTable";

/// The attributes of a class, member, `Code` attribute or record component.
#[derive(Clone, Copy, Debug, Default)]
pub struct Attributes<'a> {
    bytes: &'a [u8],
}

impl<'a> Attributes<'a> {
    #[inline]
    pub(crate) fn parse(reader: &mut Reader<'a>) -> Result<Self> {
        let count = reader.u16()?;
        let start = reader.rest();
        for _ in 0..count {
            Attribute::parse(reader)?;
        }
        Ok(Attributes { bytes: &start[..start.len() - reader.rest().len()] })
    }

    pub fn iter(&self) -> impl Iterator<Item = Attribute<'a>> + use<'a> {
        let mut reader = Reader::new(self.bytes);
        std::iter::from_fn(move || Attribute::parse(&mut reader).ok())
    }

    pub fn named(&self, pool: &ConstantPool, name: &[u8]) -> impl Iterator<Item = Attribute<'a>> {
        self.iter().filter(move |attribute| pool.utf8(attribute.name) == Ok(name))
    }

    pub fn find(&self, pool: &ConstantPool, name: &[u8]) -> Option<Attribute<'a>> {
        self.named(pool, name).next()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Attribute<'a> {
    /// The index of a `Utf8` entry.
    pub name: u16,
    pub data: &'a [u8],
}

impl<'a> Attribute<'a> {
    #[inline]
    fn parse(reader: &mut Reader<'a>) -> Result<Self> {
        let name = reader.u16()?;
        let length = reader.u32()?;
        Ok(Attribute { name, data: reader.bytes(length as usize)? })
    }

    fn whole<T>(self, read: impl FnOnce(&mut Reader<'a>) -> Result<T>) -> Result<T> {
        let mut reader = Reader::new(self.data);
        let contents = read(&mut reader)?;
        reader.finish_attribute().map(|()| contents)
    }

    fn list<T>(self, read: impl Fn(&mut Reader<'a>) -> Result<T>) -> Result<Vec<T>> {
        self.whole(|reader| (0..reader.u16()?).map(|_| read(reader)).collect())
    }

    /// The pool index in `ConstantValue`, `NestHost`, `Signature` or `SourceFile`.
    pub fn index(self) -> Result<u16> {
        self.whole(Reader::u16)
    }

    /// The `Class` entries in `Exceptions`, `NestMembers` or `PermittedSubclasses`.
    pub fn indices(self) -> Result<Table<'a, u16>> {
        self.table()
    }

    /// The rows of an attribute that is one table, such as `InnerClasses` or `LineNumberTable`.
    pub fn table<R: Row>(self) -> Result<Table<'a, R>> {
        self.whole(Reader::table)
    }

    pub fn inner_classes(self) -> Result<Table<'a, InnerClass>> {
        self.table()
    }

    pub fn enclosing_method(self) -> Result<EnclosingMethod> {
        self.whole(|reader| Ok(EnclosingMethod { class: reader.u16()?, name_and_type: reader.u16()? }))
    }

    pub fn method_parameters(self) -> Result<Table<'a, MethodParameter>> {
        self.whole(|reader| {
            let count = reader.u8()?;
            reader.rows(count.into())
        })
    }

    pub fn bootstrap_methods(self) -> Result<Vec<BootstrapMethod<'a>>> {
        self.list(|reader| Ok(BootstrapMethod { handle: reader.u16()?, arguments: reader.table()? }))
    }

    pub fn record_components(self) -> Result<Vec<RecordComponent<'a>>> {
        self.list(|reader| {
            let (name, descriptor) = (reader.u16()?, reader.u16()?);
            Ok(RecordComponent { name, descriptor, attributes: Attributes::parse(reader)? })
        })
    }

    /// The `Utf8` index of each annotation's type descriptor in `RuntimeVisibleAnnotations`.
    /// The list ends at the first malformed annotation, which is for reflection to report (JVMS 4.8).
    pub fn annotation_types(self) -> impl Iterator<Item = u16> {
        let mut reader = Reader::new(self.data);
        let count = reader.u16().unwrap_or(0);
        (0..count).map_while(move |_| skip_annotation(&mut reader, 0))
    }
}

/// Bounds recursion on crafted input. The annotations that matter to a VM have no nested values.
const MAX_ANNOTATION_DEPTH: u32 = 64;

fn skip_annotation(reader: &mut Reader, depth: u32) -> Option<u16> {
    let descriptor = reader.u16().ok()?;
    for _ in 0..reader.u16().ok()? {
        reader.u16().ok()?;
        skip_element_value(reader, depth)?;
    }
    Some(descriptor)
}

fn skip_element_value(reader: &mut Reader, depth: u32) -> Option<()> {
    match reader.u8().ok().filter(|_| depth < MAX_ANNOTATION_DEPTH)? {
        b'B' | b'C' | b'D' | b'F' | b'I' | b'J' | b'S' | b'Z' | b's' | b'c' => reader.u16().ok().map(drop),
        b'e' => reader.u32().ok().map(drop),
        b'@' => skip_annotation(reader, depth + 1).map(drop),
        b'[' => (0..reader.u16().ok()?).try_for_each(|_| skip_element_value(reader, depth + 1)),
        _ => None,
    }
}

/// A row of `InnerClasses`. `outer` is zero unless the class is a member, and `name` is zero if it is anonymous.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InnerClass {
    pub inner: u16,
    pub outer: u16,
    pub name: u16,
    pub access: AccessFlags,
}

impl Row for InnerClass {
    const BYTES: usize = 8;

    fn from_columns(column: impl Fn(usize) -> u16) -> Self {
        InnerClass { inner: column(0), outer: column(1), name: column(2), access: AccessFlags(column(3)) }
    }
}

/// `name_and_type` is zero for a class in an initializer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EnclosingMethod {
    pub class: u16,
    pub name_and_type: u16,
}

/// `name` is zero for a parameter without one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MethodParameter {
    pub name: u16,
    pub access: AccessFlags,
}

impl Row for MethodParameter {
    const BYTES: usize = 4;

    fn from_columns(column: impl Fn(usize) -> u16) -> Self {
        MethodParameter { name: column(0), access: AccessFlags(column(1)) }
    }
}

#[derive(Clone, Debug)]
pub struct BootstrapMethod<'a> {
    /// The index of a `MethodHandle` entry.
    pub handle: u16,
    pub arguments: Table<'a, u16>,
}

#[derive(Clone, Copy, Debug)]
pub struct RecordComponent<'a> {
    pub name: u16,
    pub descriptor: u16,
    pub attributes: Attributes<'a>,
}
