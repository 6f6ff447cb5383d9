//! The spelling of names (JVMS 4.2) and descriptors (JVMS 4.3).

use std::fmt;

use basalt_classfile::{FieldType, MethodDescriptor};

use super::INITIALIZER;
use crate::body::CONSTRUCTOR;

#[derive(Clone, Copy, Debug)]
pub(super) enum Spelling {
    /// A binary name or an array descriptor.
    ClassName,
    FieldName,
    MethodName,
    FieldDescriptor,
    MethodDescriptor,
}

impl Spelling {
    pub fn allows(self, text: &[u8]) -> bool {
        match self {
            Spelling::ClassName if text.starts_with(b"[") => Spelling::FieldDescriptor.allows(text),
            Spelling::ClassName => is_binary_name(text),
            Spelling::FieldName => is_unqualified(text),
            Spelling::MethodName if matches!(text, CONSTRUCTOR | INITIALIZER) => true,
            Spelling::MethodName => is_unqualified(text) && !text.iter().any(|byte| matches!(byte, b'<' | b'>')),
            Spelling::FieldDescriptor => FieldType::parse(text).is_ok_and(names_legal_class),
            Spelling::MethodDescriptor => MethodDescriptor::parse(text)
                .is_ok_and(|method| method.parameters().chain(method.result()).all(names_legal_class)),
        }
    }
}

impl fmt::Display for Spelling {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Spelling::ClassName => "class name",
            Spelling::FieldName => "field name",
            Spelling::MethodName => "method name",
            Spelling::FieldDescriptor => "field descriptor",
            Spelling::MethodDescriptor => "method descriptor",
        })
    }
}

fn is_unqualified(name: &[u8]) -> bool {
    !name.is_empty() && !name.iter().any(|byte| matches!(byte, b'.' | b';' | b'[' | b'/'))
}

fn is_binary_name(name: &[u8]) -> bool {
    name.split(|&byte| byte == b'/').all(is_unqualified)
}

fn names_legal_class(field: FieldType) -> bool {
    let descriptor = field.descriptor();
    match &descriptor[crate::body::dimensions(descriptor)..] {
        [b'L', name @ .., b';'] => is_binary_name(name),
        _ => true,
    }
}
