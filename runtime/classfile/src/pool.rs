//! The constant pool (JVMS 4.4). Parsing finds where each entry starts; an entry is decoded each time it is read.

use basalt_layout::Kind;

use crate::{FieldType, FormatError, Reader, Result};

const UTF8: u8 = 1;
const INTEGER: u8 = 3;
const FLOAT: u8 = 4;
const LONG: u8 = 5;
const DOUBLE: u8 = 6;
const CLASS: u8 = 7;
const STRING: u8 = 8;
const FIELD: u8 = 9;
const METHOD: u8 = 10;
const INTERFACE_METHOD: u8 = 11;
const NAME_AND_TYPE: u8 = 12;
const METHOD_HANDLE: u8 = 15;
const METHOD_TYPE: u8 = 16;
const DYNAMIC: u8 = 17;
const INVOKE_DYNAMIC: u8 = 18;
const MODULE: u8 = 19;
const PACKAGE: u8 = 20;

/// The offset of index 0 and of the index after a `long` or `double`, which name no entry.
const UNUSABLE: u32 = u32::MAX;

/// One entry. The `u16` fields are the indices of other entries, except `bootstrap`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant<'a> {
    Utf8(&'a [u8]),
    Int(i32),
    Float(f32),
    Long(i64),
    Double(f64),
    Class { name: u16 },
    String { text: u16 },
    Member { kind: MemberKind, class: u16, name_and_type: u16 },
    NameAndType { name: u16, descriptor: u16 },
    MethodHandle { kind: ReferenceKind, member: u16 },
    MethodType { descriptor: u16 },
    Dynamic { bootstrap: u16, name_and_type: u16 },
    InvokeDynamic { bootstrap: u16, name_and_type: u16 },
    Module { name: u16 },
    Package { name: u16 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemberKind {
    Field,
    Method,
    InterfaceMethod,
}

/// What a method handle does (JVMS 5.4.3.5).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum ReferenceKind {
    GetField = 1,
    GetStatic,
    PutField,
    PutStatic,
    InvokeVirtual,
    InvokeStatic,
    InvokeSpecial,
    NewInvokeSpecial,
    InvokeInterface,
}

impl TryFrom<u8> for ReferenceKind {
    type Error = FormatError;

    fn try_from(code: u8) -> Result<Self> {
        Ok(match code {
            1 => Self::GetField,
            2 => Self::GetStatic,
            3 => Self::PutField,
            4 => Self::PutStatic,
            5 => Self::InvokeVirtual,
            6 => Self::InvokeStatic,
            7 => Self::InvokeSpecial,
            8 => Self::NewInvokeSpecial,
            9 => Self::InvokeInterface,
            _ => return Err(FormatError::ReferenceKind(code)),
        })
    }
}

/// A symbolic reference to a field or method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemberRef<'a> {
    pub kind: MemberKind,
    /// The index of the `Class` entry.
    pub class: u16,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
}

/// A dynamically computed constant or call site.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DynamicRef<'a> {
    /// An index into the `BootstrapMethods` attribute.
    pub bootstrap: u16,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
}

#[derive(Clone, Debug, Default)]
pub struct ConstantPool<'a> {
    bytes: &'a [u8],
    offsets: Box<[u32]>,
}

impl<'a> ConstantPool<'a> {
    /// Reads `constant_pool_count` and the entries after it.
    pub fn parse(reader: &mut Reader<'a>) -> Result<Self> {
        let count = usize::from(reader.u16()?);
        let bytes = reader.rest();
        let mut offsets = vec![UNUSABLE; count].into_boxed_slice();
        let (mut index, mut offset) = (1, 0);
        while index < count {
            // No entry is shorter than three bytes.
            let Some(&[tag, high, low]) = bytes.get(offset..offset + 3) else { return Err(FormatError::Truncated) };
            offsets[index] = offset as u32;
            index += 1;
            offset += match tag {
                UTF8 => 3 + usize::from(u16::from_be_bytes([high, low])),
                CLASS | STRING | METHOD_TYPE | MODULE | PACKAGE => 3,
                METHOD_HANDLE => 4,
                INTEGER | FLOAT | FIELD | METHOD | INTERFACE_METHOD | NAME_AND_TYPE | DYNAMIC | INVOKE_DYNAMIC => 5,
                LONG | DOUBLE if index == count => return Err(mismatch(index as u16, "room for a two-slot entry")),
                LONG | DOUBLE => {
                    index += 1;
                    9
                }
                _ => return Err(FormatError::ConstantTag(tag)),
            };
        }
        Ok(ConstantPool { bytes: reader.bytes(offset)?, offsets })
    }

    /// One more than the highest index.
    pub fn count(&self) -> u16 {
        self.offsets.len() as u16
    }

    /// The indices that name an entry.
    pub fn indices(&self) -> impl Iterator<Item = u16> {
        (1..self.count()).filter(|&index| self.offsets[usize::from(index)] != UNUSABLE)
    }

    #[inline]
    fn entry(&self, index: u16) -> Option<(u8, Reader<'a>)> {
        let offset = *self.offsets.get(usize::from(index))?;
        let (&tag, contents) = self.bytes.get(offset as usize..)?.split_first()?;
        Some((tag, Reader::new(contents)))
    }

    #[inline]
    fn expect(&self, index: u16, tag: u8, expected: &'static str) -> Result<Reader<'a>> {
        match self.entry(index) {
            Some((found, contents)) if found == tag => Ok(contents),
            _ => Err(mismatch(index, expected)),
        }
    }

    pub fn get(&self, index: u16) -> Result<Constant<'a>> {
        let (tag, mut entry) = self.entry(index).ok_or(mismatch(index, "an entry"))?;
        let mut member = |kind| Ok(Constant::Member { kind, class: entry.u16()?, name_and_type: entry.u16()? });
        Ok(match tag {
            FIELD => member(MemberKind::Field)?,
            METHOD => member(MemberKind::Method)?,
            INTERFACE_METHOD => member(MemberKind::InterfaceMethod)?,
            UTF8 => Constant::Utf8(self.utf8(index)?),
            INTEGER => Constant::Int(entry.u32()? as i32),
            FLOAT => Constant::Float(f32::from_bits(entry.u32()?)),
            LONG => Constant::Long(entry.u64()? as i64),
            DOUBLE => Constant::Double(f64::from_bits(entry.u64()?)),
            CLASS => Constant::Class { name: entry.u16()? },
            STRING => Constant::String { text: entry.u16()? },
            NAME_AND_TYPE => Constant::NameAndType { name: entry.u16()?, descriptor: entry.u16()? },
            METHOD_HANDLE => Constant::MethodHandle { kind: entry.u8()?.try_into()?, member: entry.u16()? },
            METHOD_TYPE => Constant::MethodType { descriptor: entry.u16()? },
            DYNAMIC => Constant::Dynamic { bootstrap: entry.u16()?, name_and_type: entry.u16()? },
            INVOKE_DYNAMIC => Constant::InvokeDynamic { bootstrap: entry.u16()?, name_and_type: entry.u16()? },
            MODULE => Constant::Module { name: entry.u16()? },
            PACKAGE => Constant::Package { name: entry.u16()? },
            _ => return Err(FormatError::ConstantTag(tag)),
        })
    }

    /// The bytes of a `Utf8` entry, in [modified UTF-8](crate::mutf8) and not yet validated.
    #[inline]
    pub fn utf8(&self, index: u16) -> Result<&'a [u8]> {
        let mut entry = self.expect(index, UTF8, "Utf8")?;
        let length = entry.u16()?;
        entry.bytes(length.into())
    }

    pub fn class_name(&self, index: u16) -> Result<&'a [u8]> {
        self.utf8(self.expect(index, CLASS, "Class")?.u16()?)
    }

    pub fn string(&self, index: u16) -> Result<&'a [u8]> {
        self.utf8(self.expect(index, STRING, "String")?.u16()?)
    }

    pub fn name_and_type(&self, index: u16) -> Result<(&'a [u8], &'a [u8])> {
        let mut entry = self.expect(index, NAME_AND_TYPE, "NameAndType")?;
        Ok((self.utf8(entry.u16()?)?, self.utf8(entry.u16()?)?))
    }

    pub fn member(&self, index: u16) -> Result<MemberRef<'a>> {
        let Constant::Member { kind, class, name_and_type } = self.get(index)? else {
            return Err(mismatch(index, "a field or method reference"));
        };
        let (name, descriptor) = self.name_and_type(name_and_type)?;
        Ok(MemberRef { kind, class, name, descriptor })
    }

    /// A `Dynamic` or `InvokeDynamic` entry.
    pub fn dynamic(&self, index: u16) -> Result<DynamicRef<'a>> {
        let Some((DYNAMIC | INVOKE_DYNAMIC, mut entry)) = self.entry(index) else {
            return Err(mismatch(index, "a dynamic constant or call site"));
        };
        let bootstrap = entry.u16()?;
        let (name, descriptor) = self.name_and_type(entry.u16()?)?;
        Ok(DynamicRef { bootstrap, name, descriptor })
    }

    /// The descriptor of a field, method, dynamic constant or call site.
    pub fn descriptor(&self, index: u16) -> Result<&'a [u8]> {
        let Some((FIELD | METHOD | INTERFACE_METHOD | DYNAMIC | INVOKE_DYNAMIC, mut entry)) = self.entry(index) else {
            return Err(mismatch(index, "an entry with a descriptor"));
        };
        let name_and_type = entry.u32()? as u16;
        self.utf8(self.expect(name_and_type, NAME_AND_TYPE, "NameAndType")?.u32()? as u16)
    }

    /// The kind of the value that `ldc` pushes for an entry.
    pub fn loadable_kind(&self, index: u16) -> Result<Kind> {
        match self.entry(index).map(|(tag, _)| tag) {
            Some(INTEGER) => Ok(Kind::Int),
            Some(FLOAT) => Ok(Kind::Float),
            Some(LONG) => Ok(Kind::Long),
            Some(DOUBLE) => Ok(Kind::Double),
            Some(CLASS | STRING | METHOD_HANDLE | METHOD_TYPE) => Ok(Kind::Reference),
            Some(DYNAMIC) => Ok(FieldType::parse(self.descriptor(index)?)?.kind()),
            _ => Err(mismatch(index, "a loadable constant")),
        }
    }
}

fn mismatch(index: u16, expected: &'static str) -> FormatError {
    FormatError::ConstantIndex { index, expected }
}
