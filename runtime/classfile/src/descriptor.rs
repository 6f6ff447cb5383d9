//! Field and method descriptors (JVMS 4.3). Parsing checks the grammar, but not the spelling of class names.

use basalt_layout::{Kind, Storage};

use crate::{FormatError, Result, mutf8};

const MAX_DIMENSIONS: usize = 255;

/// The type of a field, parameter or result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FieldType<'a> {
    descriptor: &'a [u8],
    storage: Storage,
}

impl<'a> FieldType<'a> {
    pub fn parse(mut descriptor: &'a [u8]) -> Result<Self> {
        Self::take(&mut descriptor).filter(|_| descriptor.is_empty()).ok_or(FormatError::Descriptor)
    }

    /// Removes one type from the front of `text`.
    fn take(text: &mut &'a [u8]) -> Option<Self> {
        let dimensions = text.iter().position(|&letter| letter != b'[').filter(|&count| count <= MAX_DIMENSIONS)?;
        let element = storage_of(text[dimensions])?;
        let element_length = match element {
            Storage::Reference => text[dimensions..].iter().position(|&byte| byte == b';').filter(|&end| end > 1)? + 1,
            _ => 1,
        };
        let storage = if dimensions == 0 { element } else { Storage::Reference };
        Some(FieldType { descriptor: text.split_off(..dimensions + element_length)?, storage })
    }

    pub fn descriptor(self) -> &'a [u8] {
        self.descriptor
    }

    pub fn storage(self) -> Storage {
        self.storage
    }

    pub fn kind(self) -> Kind {
        self.storage.kind()
    }

    /// The name as a `Class` entry would hold it, such as `java/lang/String` or `[I`. Primitive types have none.
    pub fn class_name(self) -> Option<&'a [u8]> {
        match self.descriptor {
            [b'L', name @ .., b';'] => Some(name),
            [b'[', ..] => Some(self.descriptor),
            _ => None,
        }
    }

    /// The component type of an array type.
    pub fn component(self) -> Option<Self> {
        Self::take(&mut self.descriptor.strip_prefix(b"[")?)
    }
}

/// Prints the type as Java source has it: `java.lang.String[]`.
impl std::fmt::Display for FieldType<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match (self.component(), self.class_name()) {
            (Some(component), _) => write!(formatter, "{component}[]"),
            (None, Some(name)) => formatter.write_str(&mutf8::to_str(name).replace('/', ".")),
            (None, None) => formatter.write_str(&format!("{:?}", self.storage).to_lowercase()),
        }
    }
}

/// The storage of the type whose descriptor starts with `letter`.
pub fn storage_of(letter: u8) -> Option<Storage> {
    Some(match letter {
        b'Z' => Storage::Boolean,
        b'B' => Storage::Byte,
        b'C' => Storage::Char,
        b'S' => Storage::Short,
        b'I' => Storage::Int,
        b'J' => Storage::Long,
        b'F' => Storage::Float,
        b'D' => Storage::Double,
        b'L' | b'[' => Storage::Reference,
        _ => return None,
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MethodDescriptor<'a> {
    parameters: &'a [u8],
    parameter_words: usize,
    result: Option<FieldType<'a>>,
}

impl<'a> MethodDescriptor<'a> {
    pub fn parse(descriptor: &'a [u8]) -> Result<Self> {
        let inside = descriptor.strip_prefix(b"(").ok_or(FormatError::Descriptor)?;
        let (mut rest, mut parameter_words) = (inside, 0);
        while let Some(parameter) = FieldType::take(&mut rest) {
            parameter_words += parameter.kind().words();
        }
        let result = match rest {
            b")V" => None,
            [b')', result @ ..] => Some(FieldType::parse(result)?),
            _ => return Err(FormatError::Descriptor),
        };
        Ok(MethodDescriptor { parameters: &inside[..inside.len() - rest.len()], parameter_words, result })
    }

    pub fn parameters(&self) -> impl Iterator<Item = FieldType<'a>> + Clone + use<'a> {
        let mut rest = self.parameters;
        std::iter::from_fn(move || FieldType::take(&mut rest))
    }

    /// How many slots the parameters take, without a receiver.
    pub fn parameter_words(&self) -> usize {
        self.parameter_words
    }

    /// `None` for `void`.
    pub fn result(&self) -> Option<FieldType<'a>> {
        self.result
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn method_descriptor_lists_its_types() {
        let method = MethodDescriptor::parse(b"(J[[La)b;Z)[D").unwrap();
        let names: Vec<_> = method.parameters().map(|parameter| parameter.to_string()).collect();
        assert_eq!(names, ["long", "a)b[][]", "boolean"]);
        assert_eq!(method.parameter_words(), 4);
        assert_eq!(method.result().unwrap().class_name(), Some(&b"[D"[..]));
    }

    #[test]
    fn malformed_descriptors_are_refused() {
        for text in ["", "(", "()", "(V)V", "(L;)V", "(La)V", "()[", "()II", "I"] {
            assert_eq!(MethodDescriptor::parse(text.as_bytes()), Err(FormatError::Descriptor), "{text}");
        }
        assert!(FieldType::parse(format!("{}I", "[".repeat(255)).as_bytes()).is_ok());
        assert!(FieldType::parse(format!("{}I", "[".repeat(256)).as_bytes()).is_err());
    }
}
