//! Access control (JVMS 5.4.4). The classes of the image are trusted to have been compiled against each other.

use basalt_classfile::AccessFlags;

use crate::{Class, ClassRef, Error, Result, Thread, exception};

impl Class {
    pub fn check_class_access(&self, target: ClassRef) -> Result<()> {
        let target = target.element();
        if self.is_from_image() || target.is_primitive() || self.is_in_same_package(target) {
            return Ok(());
        }
        if !target.access().is_public() {
            let places = target.describe_places(self);
            let message = format!("failed to access class {target} from class {self} ({places})");
            return Err(Error::new(exception::ILLEGAL_ACCESS, message));
        }
        let exported = self.loader().vm().check_exported(self.module(), target);
        exported.map_err(|why| Error::new(exception::ILLEGAL_ACCESS, format!("class {self} {why}")))
    }
}

impl Thread {
    /// Whether `from` may use a member of `holder` that it reaches through the class `named`.
    pub fn can_access_member(
        &mut self,
        from: ClassRef,
        named: ClassRef,
        holder: ClassRef,
        access: AccessFlags,
    ) -> Result<bool> {
        if access.is_public() || from == holder {
            return Ok(true);
        }
        if access.is_private() {
            return self.are_nestmates(from, holder);
        }
        let is_related = || access.is_static() || named.is_subtype_of(from) || from.is_subtype_of(named);
        let is_inherited =
            || access.is_protected() && !from.is_interface() && from.is_subtype_of(holder) && is_related();
        Ok(from.is_in_same_package(holder) || is_inherited())
    }

    /// `member` says what it is and names it, as in `field a.B.c`.
    pub(super) fn check_member_access(
        &mut self,
        from: ClassRef,
        (named, holder): (ClassRef, ClassRef),
        access: AccessFlags,
        member: impl FnOnce() -> String,
    ) -> Result<()> {
        if from.is_from_image() || self.can_access_member(from, named, holder, access)? {
            return Ok(());
        }
        let modifiers = [
            (access.is_abstract(), "abstract "),
            (access.is_protected(), "protected "),
            (access.is_private(), "private "),
        ];
        let modifiers: String = modifiers.into_iter().filter_map(|(is_set, word)| is_set.then_some(word)).collect();
        let message =
            format!("class {from} tried to access {modifiers}{} ({})", member(), from.describe_places(holder));
        Err(Error::new(exception::ILLEGAL_ACCESS, message))
    }
}
