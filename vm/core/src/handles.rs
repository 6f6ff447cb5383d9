//! Method handles: linking through `java.lang.invoke` (JVMS 5.4.3.5 and 5.4.3.6), and the few calls that the VM makes
//! on its behalf.
//!
//! The class library turns every handle and call site into static methods, which reach their targets through the
//! [`Intrinsic`]s. Nothing here caches: the constant pool keeps the first outcome of each resolution.

mod link;
mod member;

use basalt_runtime::{Field, Reference};

pub use self::link::{dynamic_constant, link_call_site, link_invoker, method_handle, method_type};
pub use self::member::{Intrinsic, handle_target, is_dispatched, member_method};
use crate::{ClassRef, Result, Thread};

/// The fields of `java.lang.invoke` that lead from a handle to a method.
pub struct HandleFields {
    pub handle_form: Field<Reference>,
    pub form_entry: Field<Reference>,
    pub member_class: Field<Reference>,
    pub member_name: Field<Reference>,
    pub member_type: Field<Reference>,
    pub member_flags: Field<i32>,
    /// Where a resolved field lies.
    pub member_offset: Field<i32>,
    pub member_method: Field<Reference>,
    pub call_site_target: Field<Reference>,
    resolved_class: ClassRef,
    resolved_holder: Field<Reference>,
    resolved_target: Field<i32>,
}

impl Thread {
    /// Loads the classes on first use, so that a program without handles pays nothing.
    pub fn handle_fields(&mut self) -> Result<&'static HandleFields> {
        let vm = self.vm();
        if let Some(fields) = vm.handle_fields.get() {
            return Ok(fields);
        }
        let mut load = |name: &str| self.resolve_name(vm.boot_loader(), format!("java/lang/invoke/{name}").as_bytes());
        let (member, resolved_class) = (load("MemberName")?, load("ResolvedMethodName")?);
        let fields = HandleFields {
            handle_form: load("MethodHandle")?.offset_of("form")?,
            form_entry: load("LambdaForm")?.offset_of("vmentry")?,
            member_class: member.offset_of("clazz")?,
            member_name: member.offset_of("name")?,
            member_type: member.offset_of("type")?,
            member_flags: member.offset_of("flags")?,
            member_offset: member.offset_of("vmindex")?,
            member_method: member.offset_of("method")?,
            call_site_target: load("CallSite")?.offset_of("target")?,
            resolved_class,
            resolved_holder: resolved_class.offset_of("vmholder")?,
            resolved_target: resolved_class.offset_of("vmtarget")?,
        };
        Ok(vm.handle_fields.get_or_init(|| fields))
    }
}
