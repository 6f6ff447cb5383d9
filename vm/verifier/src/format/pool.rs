//! The constraints on constant pool entries (JVMS 4.4), which hold whether or not an entry is ever used.

use basalt_classfile::{Constant, MemberKind, ReferenceKind, attribute, mutf8};

use super::names::Spelling;
use super::{Checker, INITIALIZER};
use crate::body::CONSTRUCTOR;
use crate::error::{Result, malformed, require_format};
use crate::version::{JAVA_1_4, JAVA_7, JAVA_8, JAVA_11};

impl Checker<'_, '_> {
    pub(super) fn constants(&mut self) -> Result<()> {
        let pool = &self.class.pool;
        let bootstrap_count = self.bootstrap_methods()?;
        for index in pool.indices() {
            let constant = pool.get(index)?;
            let since = match constant {
                Constant::MethodHandle { .. } | Constant::MethodType { .. } | Constant::InvokeDynamic { .. } => JAVA_7,
                Constant::Dynamic { .. } => JAVA_11,
                _ => 0,
            };
            require_format!(self.version >= since, "Constant {index} needs class file version {since}");
            match constant {
                Constant::Int(_) | Constant::Float(_) | Constant::Long(_) | Constant::Double(_) => {}
                Constant::Utf8(text) => {
                    require_format!(mutf8::is_valid(text, self.version < JAVA_1_4), "Illegal UTF8 in constant {index}");
                }
                Constant::Class { name } => drop(self.spelled(name, Spelling::ClassName)?),
                Constant::String { text } => drop(pool.utf8(text)?),
                Constant::NameAndType { name, descriptor } if pool.utf8(descriptor)?.starts_with(b"(") => {
                    self.method_signature(name, descriptor)?;
                }
                Constant::NameAndType { name, descriptor } => {
                    self.spelled(name, Spelling::FieldName)?;
                    self.spelled(descriptor, Spelling::FieldDescriptor)?;
                }
                Constant::Member { kind, class, name_and_type } => {
                    pool.class_name(class)?;
                    let name = self.typed_name(name_and_type, kind != MemberKind::Field)?;
                    require_format!(kind != MemberKind::Method || name != INITIALIZER, "Reference to <clinit>");
                }
                Constant::MethodHandle { kind, member } => self.method_handle(kind, member)?,
                Constant::MethodType { descriptor } => drop(self.spelled(descriptor, Spelling::MethodDescriptor)?),
                Constant::Dynamic { bootstrap, name_and_type }
                | Constant::InvokeDynamic { bootstrap, name_and_type } => {
                    self.typed_name(name_and_type, matches!(constant, Constant::InvokeDynamic { .. }))?;
                    require_format!(usize::from(bootstrap) < bootstrap_count, "Missing bootstrap method {bootstrap}");
                }
                Constant::Module { .. } | Constant::Package { .. } => {
                    return Err(malformed!("Constant {index} is allowed only in a module descriptor"));
                }
            }
        }
        Ok(())
    }

    /// The name in a `NameAndType` entry that must describe a method, or else a field.
    fn typed_name(&self, index: u16, is_method: bool) -> Result<&[u8]> {
        let (name, descriptor) = self.class.pool.name_and_type(index)?;
        let suits = descriptor.starts_with(b"(") == is_method;
        require_format!(suits, "Illegal descriptor {} of {}", mutf8::to_str(descriptor), mutf8::to_str(name));
        Ok(name)
    }

    fn method_handle(&self, kind: ReferenceKind, index: u16) -> Result<()> {
        use ReferenceKind::*;
        let member = self.class.pool.member(index)?;
        let suits = match (kind, member.kind) {
            (GetField | GetStatic | PutField | PutStatic, target) => target == MemberKind::Field,
            (NewInvokeSpecial, target) => target == MemberKind::Method && member.name == CONSTRUCTOR,
            _ if member.name.starts_with(b"<") => false,
            (InvokeVirtual | InvokeStatic | InvokeSpecial, MemberKind::Method) => true,
            (InvokeStatic | InvokeSpecial, MemberKind::InterfaceMethod) => self.version >= JAVA_8,
            (InvokeInterface, MemberKind::InterfaceMethod) => true,
            _ => false,
        };
        require_format!(suits, "A method handle of kind {kind:?} cannot refer to constant {index}");
        Ok(())
    }

    /// Returns how many there are.
    fn bootstrap_methods(&self) -> Result<usize> {
        let pool = &self.class.pool;
        let table = self.class.attribute(attribute::BOOTSTRAP_METHODS).filter(|_| self.version >= JAVA_7);
        let methods = table.map(|table| table.bootstrap_methods()).transpose()?.unwrap_or_default();
        for method in &methods {
            let is_handle = matches!(pool.get(method.handle)?, Constant::MethodHandle { .. });
            require_format!(is_handle, "Bootstrap method {} is not a method handle", method.handle);
            method.arguments.clone().try_for_each(|argument| pool.loadable_kind(argument).map(drop))?;
        }
        Ok(methods.len())
    }
}
