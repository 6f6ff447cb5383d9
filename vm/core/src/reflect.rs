//! What reflection and method handles share: types as `Class` objects, and primitive values in their wrappers.

use basalt_classfile::FieldType;
use basalt_layout::Storage;

use crate::{Class, ClassRef, Local, Ref, Result, Thread, Value};

/// The wrapper of each primitive [`Storage`] in order, with the descriptor of its `valueOf`.
const WRAPPERS: [(&str, &str); 8] = [
    ("java/lang/Boolean", "(Z)Ljava/lang/Boolean;"),
    ("java/lang/Byte", "(B)Ljava/lang/Byte;"),
    ("java/lang/Character", "(C)Ljava/lang/Character;"),
    ("java/lang/Short", "(S)Ljava/lang/Short;"),
    ("java/lang/Integer", "(I)Ljava/lang/Integer;"),
    ("java/lang/Long", "(J)Ljava/lang/Long;"),
    ("java/lang/Float", "(F)Ljava/lang/Float;"),
    ("java/lang/Double", "(D)Ljava/lang/Double;"),
];

impl Thread {
    pub fn mirror_of(&self, class: ClassRef) -> Local {
        self.local(class.mirror(self))
    }

    /// The class that a descriptor in `context` means, where `None` is `void`. Access is not checked.
    pub fn resolve_type(&mut self, context: ClassRef, type_: Option<FieldType>) -> Result<ClassRef> {
        let Some(type_) = type_ else { return Ok(self.known().void) };
        match type_.class_name() {
            Some(name) => self.resolve_name(context.loader(), name),
            None => Ok(self.known().primitive(type_.storage())),
        }
    }

    /// Wraps a primitive value, and leaves a reference as it is.
    pub fn boxed(&mut self, storage: Storage, value: Value) -> Result<Option<Local>> {
        Ok(match WRAPPERS.get(storage as usize) {
            Some((wrapper, descriptor)) => self.call_static(wrapper, "valueOf", descriptor, &[value])?.reference(),
            None => value.reference(),
        })
    }

    /// What a wrapper holds, or `None` for any other object.
    pub fn unbox(&self, object: Ref) -> Option<(Storage, Value)> {
        let class = Class::of(object.class());
        WRAPPERS.iter().find(|(wrapper, _)| class.is_boot() && class.name() == wrapper.as_bytes())?;
        let field = class.field("value").ok()?;
        // SAFETY: the field is one of the object's own, and holds a primitive value.
        let value = unsafe { Value::from_bits(self, Some(field.storage().kind()), field.load(object.address())) };
        Some((field.storage(), value))
    }
}
