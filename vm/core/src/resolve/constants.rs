//! The constants that `ldc` loads and bootstrap methods take (JVMS 5.4.3.5 and 5.4.3.6).

use basalt_classfile::{Constant as Entry, FormatError};
use basalt_layout::Kind;

use crate::{Class, ClassRef, Result, Root, Thread, Value, handles};

#[derive(Clone, Copy, Debug)]
pub enum Constant {
    /// A primitive in slot form, or null.
    Bits(Kind, u64),
    /// A root that holds the object for as long as the class is loaded.
    Object(Root),
}

impl Constant {
    /// In slot form.
    pub fn to_bits(self, thread: &Thread) -> u64 {
        match self {
            Constant::Bits(_, bits) => bits,
            Constant::Object(root) => crate::Ref::address_of(root.get(thread)).into(),
        }
    }

    pub fn to_value(self, thread: &Thread) -> Value {
        let kind = if let Constant::Bits(kind, _) = self { kind } else { Kind::Reference };
        // SAFETY: a reference has just been read from its root.
        unsafe { Value::from_bits(thread, Some(kind), self.to_bits(thread)) }
    }
}

impl Class {
    /// The value of a loadable entry, if that is resolved.
    pub fn resolved_constant(&self, index: u16) -> Option<Constant> {
        Some(match self.pool().get(index).ok()? {
            Entry::Int(value) => Constant::Bits(Kind::Int, value as u64),
            Entry::Long(value) => Constant::Bits(Kind::Long, value as u64),
            Entry::Float(value) => Constant::Bits(Kind::Float, value.to_bits().into()),
            Entry::Double(value) => Constant::Bits(Kind::Double, value.to_bits()),
            Entry::Class { .. } => Constant::Object(self.resolved_class(index)?.mirror_root()),
            // SAFETY: these are the entries for which `resolve_constant` remembers a `Constant`.
            Entry::String { .. } | Entry::MethodType { .. } | Entry::MethodHandle { .. } | Entry::Dynamic { .. } => unsafe {
                *self.resolved(index)?
            },
            _ => return None,
        })
    }
}

impl Thread {
    /// Resolves a loadable entry of `holder`.
    pub fn resolve_constant(&mut self, holder: ClassRef, index: u16) -> Result<Constant> {
        if let Some(constant) = holder.resolved_constant(index) {
            return Ok(constant);
        }
        let (pool, entry) = (holder.pool(), holder.pool().get(index)?);
        if let Entry::Class { .. } = entry {
            return Ok(Constant::Object(self.resolve_class(holder, index)?.mirror_root()));
        }
        let constant = self.resolve_entry(holder, index, |thread| {
            let value: Value = match entry {
                Entry::String { text } => thread.intern_mutf8(pool.utf8(text)?)?.into(),
                Entry::MethodType { .. } => handles::method_type(thread, holder, index)?.into(),
                Entry::MethodHandle { .. } => handles::method_handle(thread, holder, index)?.into(),
                Entry::Dynamic { .. } => handles::dynamic_constant(thread, holder, index)?,
                _ => return Err(FormatError::ConstantIndex { index, expected: "a loadable constant" }.into()),
            };
            holder.place(match value {
                Value::Reference(Some(object)) => {
                    Constant::Object(holder.arena().new_root(thread, Some(thread.get(object)))?)
                }
                _ => Constant::Bits(value.kind().unwrap_or(Kind::Reference), value.to_bits(thread)),
            })
        });
        constant.copied()
    }
}
