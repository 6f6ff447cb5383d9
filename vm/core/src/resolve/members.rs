//! Field and method lookup and resolution (JVMS 5.4.3.2 to 5.4.3.4).

use basalt_classfile::{AccessFlags, Constant, FieldType, Instruction, MemberKind, MemberRef, mutf8};

use crate::method::describe;
use crate::{Class, ClassRef, Error, FieldRef, Method, MethodRef, Result, Thread, exception};

/// From this version on, only an initializer may assign a final field.
const FIRST_VERSION_WITH_STRICT_FINALS: u16 = 53;

impl Class {
    pub fn resolve_field(&'static self, name: &[u8], descriptor: &[u8]) -> Result<FieldRef> {
        self.find_field(name, descriptor).ok_or_else(|| {
            let field_type = FieldType::parse(descriptor).map(|field_type| field_type.to_string()).unwrap_or_default();
            let message = format!("Class {self} does not have member field '{field_type} {}'", mutf8::to_str(name));
            Error::new(exception::NO_SUCH_FIELD, message)
        })
    }

    pub fn find_field(&self, name: &[u8], descriptor: &[u8]) -> Option<FieldRef> {
        let declared = self.fields().iter().find(|field| field.name == name && field.descriptor == descriptor);
        declared.or_else(|| {
            let mut supertypes = self.interfaces().iter().copied().chain(self.parent());
            supertypes.find_map(|supertype| supertype.find_field(name, descriptor))
        })
    }

    /// The flags and the declaring class of the field or method that a reference through this class finds.
    pub(crate) fn declaration_of(&'static self, member: &MemberRef) -> Option<(AccessFlags, ClassRef)> {
        let (name, descriptor) = (member.name, member.descriptor);
        match member.kind {
            MemberKind::Field => self.resolve_field(name, descriptor).ok().map(|field| (field.access, field.class())),
            _ => self.resolve_method(name, descriptor).ok().map(|method| (method.access(), method.class())),
        }
    }

    /// Looks a method up as a `Methodref` would in a class, or an `InterfaceMethodref` in an interface. A
    /// signature-polymorphic method is found under any descriptor.
    pub fn resolve_method(&'static self, name: &[u8], descriptor: &[u8]) -> Result<MethodRef> {
        let found = if name == b"<init>" {
            self.declared_method(name, descriptor)
        } else {
            self.find_in_classes(name, descriptor).or_else(|| self.find_in_interfaces(name, descriptor))
        };
        found.ok_or_else(|| {
            Error::new(exception::NO_SUCH_METHOD, format!("'{}'", describe(Some(self), name, descriptor)))
        })
    }

    pub(super) fn find_in_classes(&'static self, name: &[u8], descriptor: &[u8]) -> Option<MethodRef> {
        let is_inherited = |method: &MethodRef| {
            !self.is_interface()
                || method.class() == self
                || method.access().is_public() && !method.access().is_static()
        };
        self.ancestors().find_map(|class| class.declared_method(name, descriptor)).filter(is_inherited).or_else(|| {
            let handles = self.ancestors().filter(|class| class.is_boot() && class.package() == b"java/lang/invoke");
            handles.flat_map(Class::methods).find(|method| method.name() == name && method.is_signature_polymorphic())
        })
    }

    fn find_in_interfaces(&self, name: &[u8], descriptor: &[u8]) -> Option<MethodRef> {
        let candidates = self.most_specific_methods(name, descriptor);
        candidates.iter().find(|method| !method.access().is_abstract()).or(candidates.first()).copied()
    }
}

impl Method {
    /// The field that the instruction at `bci` accesses, if that is resolved and the access is legal.
    pub fn linked_field(&self, bci: u16) -> Option<FieldRef> {
        let (instruction, _) = self.code()?.decode(bci.into()).ok()?;
        let field = self.class().resolved_field(field_index(instruction)?)?;
        self.check_field_use(instruction, field).ok().map(|()| field)
    }

    /// The checks that belong to the instruction and not to resolution.
    pub(crate) fn check_field_use(&self, instruction: Instruction, field: FieldRef) -> Result<()> {
        let is_static = matches!(instruction, Instruction::GetStatic(_) | Instruction::PutStatic(_));
        let (kind, initializer) = if is_static { ("static", "<clinit>") } else { ("non-static", "<init>") };
        if field.access.is_static() != is_static {
            return Err(Error::new(exception::INCOMPATIBLE_CLASS_CHANGE, format!("Expected {kind} field {field}")));
        }
        if !field.access.is_final() || matches!(instruction, Instruction::GetStatic(_) | Instruction::GetField(_)) {
            return Ok(());
        }
        let class = self.class();
        let culprit = if class != field.class() {
            format!("class ({class}) than the field's declaring class")
        } else if class.major_version() >= FIRST_VERSION_WITH_STRICT_FINALS && self.name() != initializer.as_bytes() {
            format!("method ({}) than the initializer method {initializer} ", mutf8::to_str(self.name()))
        } else {
            return Ok(());
        };
        let message = format!("Update to {kind} final field {field} attempted from a different {culprit}");
        Err(Error::new(exception::ILLEGAL_ACCESS, message))
    }
}

fn field_index(instruction: Instruction) -> Option<u16> {
    use Instruction::{GetField, GetStatic, PutField, PutStatic};
    if let GetField(index) | GetStatic(index) | PutField(index) | PutStatic(index) = instruction {
        Some(index)
    } else {
        None
    }
}

impl Class {
    fn member_kind(&self, index: u16) -> Option<MemberKind> {
        if let Ok(Constant::Member { kind, .. }) = self.pool().get(index) { Some(kind) } else { None }
    }

    pub fn resolved_field(&self, index: u16) -> Option<FieldRef> {
        // SAFETY: the entry has just been seen to be a field.
        self.member_kind(index).filter(|&kind| kind == MemberKind::Field).and_then(|_| unsafe { self.resolved(index) })
    }

    pub fn resolved_method(&self, index: u16) -> Option<MethodRef> {
        // SAFETY: the entry has just been seen to be a method.
        self.member_kind(index).filter(|&kind| kind != MemberKind::Field).and_then(|_| unsafe { self.resolved(index) })
    }
}

impl Thread {
    /// Resolves a `Fieldref` entry of `holder`.
    pub fn resolve_field(&mut self, holder: ClassRef, index: u16) -> Result<FieldRef> {
        if let Some(field) = holder.resolved_field(index) {
            return Ok(field);
        }
        let member = holder.pool().member(index)?;
        assert_eq!(member.kind, MemberKind::Field);
        let named = self.resolve_class(holder, member.class)?;
        let field = named.resolve_field(member.name, member.descriptor)?;
        self.check_member_access(holder, (named, field.class()), field.access, || format!("field {field}"))?;
        holder.loader().impose_constraints(field.class().loader(), member.descriptor, field)?;
        Ok(holder.remember(index, field))
    }

    /// Resolves a `Methodref` or `InterfaceMethodref` entry of `holder`.
    pub fn resolve_method(&mut self, holder: ClassRef, index: u16) -> Result<MethodRef> {
        if let Some(method) = holder.resolved_method(index) {
            return Ok(method);
        }
        let member = holder.pool().member(index)?;
        assert_ne!(member.kind, MemberKind::Field);
        let named = self.resolve_class(holder, member.class)?;
        if named.is_interface() != (member.kind == MemberKind::InterfaceMethod) {
            let (found, expected) = if named.is_interface() { ("interface", "class") } else { ("class", "interface") };
            let message = format!("Found {found} {named}, but {expected} was expected");
            return Err(Error::new(exception::INCOMPATIBLE_CLASS_CHANGE, message));
        }
        let method = named.resolve_method(member.name, member.descriptor)?;
        // An array's `clone` is public (JLS 10.7).
        if !(named.is_array() && member.name == b"clone") {
            self.check_member_access(holder, (named, method.class()), method.access(), || {
                format!("method '{method}'")
            })?;
        }
        holder.loader().impose_constraints(method.class().loader(), method.descriptor(), method)?;
        let method = match method.is_signature_polymorphic() {
            true => self.intrinsic_instance(method, member.descriptor)?.unwrap_or(method),
            false => method,
        };
        Ok(holder.remember(index, method))
    }
}
