//! The `java.lang.Class` object of each class, which also holds its static fields.

use basalt_classfile::access::{ABSTRACT, FINAL, PRIVATE, PROTECTED, PUBLIC, SUPER};
use basalt_classfile::attribute::{CONSTANT_VALUE, INNER_CLASSES, InnerClass};
use basalt_runtime::{Field, Reference};

use super::{Class, ClassRef};
use crate::{Local, Result, Root, Thread};

/// The fields of `java.lang.Class` that the VM fills in.
pub(crate) struct MirrorFields {
    pub class: ClassRef,
    loader: Field<Reference>,
    module: Field<Reference>,
    component: Field<Reference>,
    protection_domain: Field<Reference>,
    class_data: Field<Reference>,
    modifiers: Field<u16>,
    is_primitive: Field<bool>,
}

impl Class {
    /// The row of `InnerClasses` that describes the class itself, if it is nested.
    pub fn inner_class_row(&self) -> Option<InnerClass> {
        let (file, mut rows) = (self.file()?, self.attribute(INNER_CLASSES)?.inner_classes().ok()?);
        rows.find(|row| row.inner == file.this_class || file.pool.class_name(row.inner) == file.name())
    }

    /// What `Class.getModifiers` gives.
    pub fn modifiers(&self) -> u16 {
        /// Every flag of a class but `ACC_MODULE`.
        const WRITTEN: u16 = 0x7fff;
        match self.component() {
            Some(component) => component.modifiers() & (PUBLIC | PRIVATE | PROTECTED) | ABSTRACT | FINAL,
            None => self.inner_class_row().map_or(self.access, |row| row.access).0 & WRITTEN & !SUPER,
        }
    }
}

impl Thread {
    /// Gives their mirrors to `java.lang.Class` and the classes that had to be loaded before it.
    pub(crate) fn start_making_mirrors(&mut self, class: ClassRef) -> Result<()> {
        let fields = MirrorFields {
            class,
            loader: class.offset_of("classLoader")?,
            module: class.offset_of("module")?,
            component: class.offset_of("componentType")?,
            protection_domain: class.offset_of("protectionDomain")?,
            class_data: class.offset_of("classData")?,
            modifiers: class.offset_of("modifiers")?,
            is_primitive: class.offset_of("primitive")?,
        };
        self.vm().loaders.mirror_fields.get_or_init(|| fields);
        self.vm().classes().into_iter().try_for_each(|class| self.create_mirror(class, None, None))
    }

    pub(crate) fn create_mirror(&mut self, class: ClassRef, domain: Option<Local>, data: Option<Local>) -> Result<()> {
        let Some(fields) = self.vm().loaders.mirror_fields.get() else { return Ok(()) };
        let shape = &class.shape;
        let mirror = self.new_mirror(fields.class.id, Some(class.id), shape.static_references, shape.static_bytes)?;
        let mirror = self.get(mirror);
        let loader = class.loader.object(self);
        let module = match self.vm().modules.object(class.module) {
            // SAFETY: the module table holds the ids of roots that last as long as the module's classes.
            Some(root) => unsafe { Root::from_address(root.0) }.get(self),
            None => loader.and_then(|loader| loader.get_ref(self.known().loader_module)),
        };
        mirror.set_ref(self, fields.loader, loader);
        mirror.set_ref(self, fields.module, module);
        mirror.set_ref(self, fields.component, class.component().map(|component| component.mirror(self)));
        mirror.set_ref(self, fields.protection_domain, domain.map(|domain| self.get(domain)));
        mirror.set_ref(self, fields.class_data, data.map(|data| self.get(data)));
        mirror.set(fields.modifiers, class.modifiers());
        mirror.set(fields.is_primitive, class.is_primitive());
        class.arena.set_mirror(self, class.id, mirror);
        Ok(())
    }

    /// Sets the static fields that have a `ConstantValue` (JVMS 4.7.2).
    pub(super) fn set_constant_fields(&mut self, class: ClassRef) -> Result<()> {
        for field in class.fields().iter().filter(|field| field.access.is_static()) {
            if let Some(attribute) = field.attribute(CONSTANT_VALUE) {
                let bits = self.resolve_constant(class, attribute.index()?)?.to_bits(self);
                // SAFETY: the mirror has the field, and the format check matched the constant to its type.
                unsafe { field.store(self, class.mirror(self).address(), bits) };
            }
        }
        Ok(())
    }
}
