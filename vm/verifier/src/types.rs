//! Verification types (JVMS 4.10.1.2), and the assignability and merging of those that name classes.

use std::borrow::Cow;
use std::iter::successors;

use basalt_classfile::{Bci, ClassFile, FieldType, MemberRef, mutf8};
use basalt_layout::Kind;
use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::{ClassHandle, Hierarchy};

/// An interned class name or array descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Name(u32);

/// What one slot holds. A `long` or `double` is usable only while `Half` follows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    Top,
    Int,
    Float,
    Long,
    Double,
    Half,
    Null,
    Object(Name),
    UninitializedThis,
    /// Made by the `new` at this offset.
    Uninitialized(Bci),
    /// Returns from the subroutine at this offset.
    ReturnAddress(Bci),
}

/// The names that are interned first, in the order of the constants below.
const WELL_KNOWN: [&[u8]; 4] =
    [b"java/lang/Object", b"java/lang/Throwable", b"java/lang/Cloneable", b"java/io/Serializable"];

impl Type {
    pub const OBJECT: Type = Type::Object(Name(0));
    pub const THROWABLE: Type = Type::Object(Name(1));
    const CLONEABLE: Type = Type::Object(Name(2));
    const SERIALIZABLE: Type = Type::Object(Name(3));

    /// The most general initialized type of a kind.
    pub fn of(kind: Kind) -> Type {
        match kind {
            Kind::Int => Type::Int,
            Kind::Long => Type::Long,
            Kind::Float => Type::Float,
            Kind::Double => Type::Double,
            Kind::Reference => Type::OBJECT,
        }
    }

    pub fn is_wide(self) -> bool {
        matches!(self, Type::Long | Type::Double)
    }

    pub fn is_uninitialized(self) -> bool {
        matches!(self, Type::UninitializedThis | Type::Uninitialized(_))
    }

    pub fn is_reference(self) -> bool {
        matches!(self, Type::Null | Type::Object(_)) || self.is_uninitialized()
    }

    /// The one or two slots that a value of this type fills.
    pub fn slots(self) -> impl Iterator<Item = Type> {
        [self, Type::Half].into_iter().take(1 + usize::from(self.is_wide()))
    }
}

struct Entry<'a> {
    text: Cow<'a, [u8]>,
    class: Option<ClassHandle>,
}

pub(crate) struct Types<'a, 'h> {
    hierarchy: &'h mut dyn Hierarchy,
    entries: Vec<Entry<'a>>,
    names: FxHashMap<Cow<'a, [u8]>, Name>,
    /// The class being verified.
    pub this: Type,
}

impl<'a, 'h> Types<'a, 'h> {
    pub fn new(class: &ClassFile<'a>, hierarchy: &'h mut dyn Hierarchy) -> basalt_classfile::Result<Self> {
        let mut types = Types { hierarchy, entries: Vec::new(), names: FxHashMap::default(), this: Type::Top };
        for name in WELL_KNOWN {
            types.named(name);
        }
        // A hidden class cannot be loaded by its name.
        types.this = types.loaded(class.name()?.into(), types.hierarchy.current());
        Ok(types)
    }

    fn intern(&mut self, text: Cow<'a, [u8]>) -> Name {
        *self.names.entry(text).or_insert_with_key(|text| {
            self.entries.push(Entry { text: text.clone(), class: None });
            Name(self.entries.len() as u32 - 1)
        })
    }

    fn loaded(&mut self, text: Cow<'a, [u8]>, class: ClassHandle) -> Type {
        let name = self.intern(text);
        self.entries[name.0 as usize].class.get_or_insert(class);
        Type::Object(name)
    }

    /// The type with the name that a `Class` entry holds.
    pub fn named(&mut self, name: &'a [u8]) -> Type {
        Type::Object(self.intern(name.into()))
    }

    pub fn of_field(&mut self, field: FieldType<'a>) -> Type {
        field.class_name().map_or(Type::of(field.kind()), |name| self.named(name))
    }

    fn text(&self, name: Name) -> &[u8] {
        &self.entries[name.0 as usize].text
    }

    /// The descriptor of an array type's components.
    pub fn component_descriptor(&self, array: Type) -> Option<&[u8]> {
        let Type::Object(name) = array else { return None };
        self.text(name).strip_prefix(b"[")
    }

    pub fn is_array(&self, value: Type) -> bool {
        self.component_descriptor(value).is_some()
    }

    /// The component type of an array of references.
    pub fn component(&mut self, array: Type) -> Option<Type> {
        let name = FieldType::parse(self.component_descriptor(array)?).ok()?.class_name()?;
        let known = self.names.get(name).copied().ok_or_else(|| name.to_vec());
        Some(Type::Object(known.unwrap_or_else(|name| self.intern(name.into()))))
    }

    /// The array type whose components have a type that names a class or array.
    pub fn array_of(&mut self, component: Type) -> Type {
        let Type::Object(name) = component else { unreachable!("{component:?} has no name") };
        let text = match self.text(name) {
            array @ [b'[', ..] => [b"[", array].concat(),
            class => [b"[L", class, b";"].concat(),
        };
        Type::Object(self.intern(text.into()))
    }

    fn load(&mut self, name: Name) -> Result<ClassHandle> {
        let entry = &mut self.entries[name.0 as usize];
        match entry.class {
            Some(class) => Ok(class),
            None => Ok(*entry.class.insert(self.hierarchy.load(&entry.text)?)),
        }
    }

    /// A class and then its superclasses.
    fn ancestry(&self, class: ClassHandle) -> impl Iterator<Item = ClassHandle> {
        successors(Some(class), |&class| self.hierarchy.superclass(class))
    }

    #[inline]
    pub fn is_assignable(&mut self, from: Type, to: Type) -> Result<bool> {
        Ok(match (from, to) {
            _ if from == to => true,
            (_, Type::Top) | (Type::Null, Type::Object(_)) | (Type::Object(_), Type::OBJECT) => true,
            (Type::Object(from), Type::Object(to)) => self.is_subtype(from, to)?,
            _ => false,
        })
    }

    /// Every class is assignable to every interface: calls and stores check that at run time.
    fn is_subtype(&mut self, from_name: Name, to_name: Name) -> Result<bool> {
        let (from, to) = (Type::Object(from_name), Type::Object(to_name));
        match (self.is_array(from), self.is_array(to)) {
            (true, true) => match (self.component(from), self.component(to)) {
                (Some(from), Some(to)) => self.is_assignable(from, to),
                _ => Ok(false),
            },
            (true, false) => Ok(matches!(to, Type::CLONEABLE | Type::SERIALIZABLE)),
            (false, true) => Ok(false),
            (false, false) => {
                let target = self.load(to_name)?;
                if self.hierarchy.is_interface(target) {
                    return Ok(true);
                }
                let source = self.load(from_name)?;
                Ok(self.ancestry(source).any(|class| class == target))
            }
        }
    }

    /// The most specific type to which both are assignable (JVMS 4.10.2.2).
    pub fn merge(&mut self, left: Type, right: Type) -> Result<Type> {
        Ok(match (left, right) {
            _ if left == right => left,
            (Type::Null, object @ Type::Object(_)) | (object @ Type::Object(_), Type::Null) => object,
            (Type::OBJECT, Type::Object(_)) | (Type::Object(_), Type::OBJECT) => Type::OBJECT,
            (Type::Object(left_name), Type::Object(right_name)) => match (self.is_array(left), self.is_array(right)) {
                (true, true) => match (self.component(left), self.component(right)) {
                    (Some(left), Some(right)) => self.merge(left, right).map(|component| self.array_of(component))?,
                    _ => Type::OBJECT,
                },
                // The class has to exist, as it has to on HotSpot.
                (true, false) => self.load(right_name).map(|_| Type::OBJECT)?,
                (false, true) => self.load(left_name).map(|_| Type::OBJECT)?,
                (false, false) => self.common_superclass(left_name, right_name)?,
            },
            _ => Type::Top,
        })
    }

    fn common_superclass(&mut self, left: Name, right: Name) -> Result<Type> {
        let left = self.load(left)?;
        if self.hierarchy.is_interface(left) {
            return Ok(Type::OBJECT);
        }
        let right = self.load(right)?;
        let (left, right): (Vec<_>, Vec<_>) = (self.ancestry(left).collect(), self.ancestry(right).collect());
        let shared = left.iter().rev().zip(right.iter().rev()).take_while(|(left, right)| left == right).last();
        Ok(shared.map_or(Type::OBJECT, |(&class, _)| self.loaded(self.hierarchy.name(class).to_vec().into(), class)))
    }

    /// Whether `member` of the class named `owner` is inherited from another package, where it is protected.
    pub fn is_inherited_protected(&self, owner: &[u8], member: &MemberRef) -> bool {
        let mut superclasses = self.ancestry(self.hierarchy.current()).skip(1);
        let superclass = superclasses.find(|&class| self.hierarchy.name(class) == owner);
        superclass.is_some_and(|class| self.hierarchy.is_protected_in_other_package(class, member))
    }

    pub fn describe(&self, value: Type) -> String {
        match value {
            Type::Object(name) => format!("'{}'", mutf8::to_str(self.text(name))),
            Type::Half => "the second half of a long or double".into(),
            Type::UninitializedThis => "uninitialized this".into(),
            Type::Uninitialized(bci) => format!("the uninitialized object from offset {bci}"),
            Type::ReturnAddress(_) => "a return address".into(),
            _ => format!("{value:?}").to_lowercase(),
        }
    }
}
