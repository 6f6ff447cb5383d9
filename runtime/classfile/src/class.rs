//! The `ClassFile` structure (JVMS 4.1). Parsing checks that all lengths add up, so walking members cannot fail.

use crate::attribute::{self, Attributes};
use crate::{AccessFlags, Code, ConstantPool, FormatError, Reader, Result, Table};

const MAGIC: u32 = 0xCAFE_BABE;

#[derive(Clone, Debug)]
pub struct ClassFile<'a> {
    pub minor_version: u16,
    pub major_version: u16,
    pub pool: ConstantPool<'a>,
    pub access: AccessFlags,
    pub this_class: u16,
    /// Zero in `java.lang.Object`.
    pub super_class: u16,
    interfaces: Table<'a, u16>,
    fields: Members<'a>,
    methods: Members<'a>,
    pub attributes: Attributes<'a>,
}

impl<'a> ClassFile<'a> {
    /// The major and minor version. A version that is too new explains a file better than its failure to parse.
    pub fn version(bytes: &[u8]) -> Result<(u16, u16)> {
        Self::read_version(&mut Reader::new(bytes))
    }

    fn read_version(reader: &mut Reader) -> Result<(u16, u16)> {
        let magic = reader.u32()?;
        if magic != MAGIC {
            return Err(FormatError::Magic(magic));
        }
        let minor = reader.u16()?;
        Ok((reader.u16()?, minor))
    }

    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let mut reader = Reader::new(bytes);
        let (major_version, minor_version) = Self::read_version(&mut reader)?;
        let class = ClassFile {
            minor_version,
            major_version,
            pool: ConstantPool::parse(&mut reader)?,
            access: AccessFlags(reader.u16()?),
            this_class: reader.u16()?,
            super_class: reader.u16()?,
            interfaces: reader.table()?,
            fields: Members::parse(&mut reader)?,
            methods: Members::parse(&mut reader)?,
            attributes: Attributes::parse(&mut reader)?,
        };
        if reader.rest().is_empty() { Ok(class) } else { Err(FormatError::ExtraBytes) }
    }

    pub fn name(&self) -> Result<&'a [u8]> {
        self.pool.class_name(self.this_class)
    }

    pub fn super_name(&self) -> Result<Option<&'a [u8]>> {
        (self.super_class != 0).then(|| self.pool.class_name(self.super_class)).transpose()
    }

    /// The `Class` entries of the direct superinterfaces.
    pub fn interfaces(&self) -> Table<'a, u16> {
        self.interfaces.clone()
    }

    pub fn fields(&self) -> Members<'a> {
        self.fields.clone()
    }

    pub fn methods(&self) -> Members<'a> {
        self.methods.clone()
    }

    /// The class's first attribute with one of the names in [`attribute`].
    pub fn attribute(&self, name: &[u8]) -> Option<attribute::Attribute<'a>> {
        self.attributes.find(&self.pool, name)
    }
}

/// A field or method (JVMS 4.5 and 4.6). `name` and `descriptor` index `Utf8` entries.
#[derive(Clone, Copy, Debug)]
pub struct Member<'a> {
    pub access: AccessFlags,
    pub name: u16,
    pub descriptor: u16,
    pub attributes: Attributes<'a>,
}

impl<'a> Member<'a> {
    #[inline]
    fn parse(reader: &mut Reader<'a>) -> Result<Self> {
        let access = AccessFlags(reader.u16()?);
        Ok(Member { access, name: reader.u16()?, descriptor: reader.u16()?, attributes: Attributes::parse(reader)? })
    }

    /// A method's code; abstract and native methods have none.
    pub fn code(&self, pool: &ConstantPool) -> Result<Option<Code<'a>>> {
        self.attributes.find(pool, attribute::CODE).map(|code| Code::parse(code.data)).transpose()
    }
}

#[derive(Clone, Debug)]
pub struct Members<'a> {
    remaining: u16,
    reader: Reader<'a>,
}

impl<'a> Members<'a> {
    fn parse(reader: &mut Reader<'a>) -> Result<Self> {
        let members = Members { remaining: reader.u16()?, reader: *reader };
        for _ in 0..members.remaining {
            Member::parse(reader)?;
        }
        Ok(members)
    }
}

impl<'a> Iterator for Members<'a> {
    type Item = Member<'a>;

    fn next(&mut self) -> Option<Member<'a>> {
        self.remaining = self.remaining.checked_sub(1)?;
        Member::parse(&mut self.reader).ok()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.remaining.into(), Some(self.remaining.into()))
    }
}

impl ExactSizeIterator for Members<'_> {}
