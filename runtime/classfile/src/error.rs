//! Why bytes are not a class file. The messages suit a `ClassFormatError` or a `VerifyError`.

use crate::Bci;

pub type Result<T> = std::result::Result<T, FormatError>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FormatError {
    #[error("Truncated class file")]
    Truncated,
    #[error("Extra bytes at the end of class file")]
    ExtraBytes,
    #[error("Incompatible magic value {0}")]
    Magic(u32),
    #[error("Unknown constant tag {0}")]
    ConstantTag(u8),
    #[error("Invalid constant pool index {index}: expected {expected}")]
    ConstantIndex { index: u16, expected: &'static str },
    #[error("Bad method handle kind {0}")]
    ReferenceKind(u8),
    #[error("Illegal descriptor")]
    Descriptor,
    #[error("Wrong attribute length")]
    AttributeLength,
    #[error("Invalid method Code length {0}")]
    CodeLength(u32),
    #[error("{why} at offset {bci}")]
    Bytecode { bci: Bci, why: &'static str },
}
