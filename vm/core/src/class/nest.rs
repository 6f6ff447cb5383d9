//! Nests, whose members may use each other's private members (JVMS 5.4.4).

use basalt_classfile::attribute::{NEST_HOST, NEST_MEMBERS};

use super::{Class, ClassRef};
use crate::{Result, Thread, exception};

/// Older class files have no nests, whatever attributes they carry.
const FIRST_VERSION_WITH_NESTS: u16 = 55;

impl Class {
    /// Whether an attribute that is a list of classes names this one.
    pub(crate) fn lists(&self, attribute: &[u8], name: &[u8]) -> bool {
        let indices = self.attribute(attribute).and_then(|attribute| attribute.indices().ok());
        indices.is_some_and(|mut indices| indices.any(|index| self.pool().class_name(index) == Ok(name)))
    }

    /// Whether finding its host needs no loading.
    pub(crate) fn knows_nest_host(&self) -> bool {
        self.nest_host.get().is_some() || self.attribute(NEST_HOST).is_none()
    }

    pub(crate) fn set_nest_host(&self, host: ClassRef) {
        self.nest_host.get_or_init(|| host);
    }
}

impl Thread {
    /// A class whose claim to a host does not hold is its own host.
    pub fn nest_host(&mut self, class: ClassRef) -> Result<ClassRef> {
        if let Some(host) = class.nest_host.get() {
            return Ok(host);
        }
        let claim = class.attribute(NEST_HOST).filter(|_| class.major_version() >= FIRST_VERSION_WITH_NESTS);
        let host = match claim.map(|claim| self.resolve_class(class, claim.index()?)) {
            Some(Ok(host)) if host.is_in_same_package(class) && host.lists(NEST_MEMBERS, class.name) => host,
            Some(Err(error)) => self.catch_instance_of(error, exception::LINKAGE).map(|_| class)?,
            _ => class,
        };
        Ok(class.nest_host.get_or_init(|| host))
    }

    pub fn are_nestmates(&mut self, one: ClassRef, other: ClassRef) -> Result<bool> {
        Ok(one == other || self.nest_host(one)? == self.nest_host(other)?)
    }
}
