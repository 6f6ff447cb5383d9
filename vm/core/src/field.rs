//! A field of a loaded class.

use std::fmt;

use basalt_classfile::{AccessFlags, Attribute, Attributes, FieldType, mutf8};
use basalt_layout::{ClassId, Storage};
use basalt_runtime::{Element, atomic};

use crate::method::has_annotation;
use crate::{Class, ClassRef};

pub type FieldRef = &'static Field;

pub struct Field {
    pub(crate) class: ClassId,
    pub(crate) offset: u32,
    pub(crate) name: &'static [u8],
    pub(crate) descriptor: &'static [u8],
    pub(crate) attributes: Attributes<'static>,
    pub(crate) access: AccessFlags,
    pub(crate) storage: Storage,
}

impl Field {
    /// The class that declares it.
    #[inline]
    pub fn class(&self) -> ClassRef {
        Class::of(self.class)
    }

    pub fn name(&self) -> &'static [u8] {
        self.name
    }

    pub fn descriptor(&self) -> &'static [u8] {
        self.descriptor
    }

    pub fn field_type(&self) -> FieldType<'static> {
        FieldType::parse(self.descriptor).expect("defining the class checked the descriptor")
    }

    pub fn access(&self) -> AccessFlags {
        self.access
    }

    pub fn storage(&self) -> Storage {
        self.storage
    }

    /// In an instance, or for a static field in the mirror of its class.
    #[inline]
    pub fn offset(&self) -> u32 {
        self.offset
    }

    /// The offset, if the field holds a `T`.
    pub fn typed<T: Element>(&self) -> Option<basalt_runtime::Field<T>> {
        // SAFETY: the storage matches, and whoever asked for this field knows which objects have it.
        (self.storage == T::STORAGE).then(|| unsafe { basalt_runtime::Field::at(self.offset) })
    }

    /// Its position in [`Class::fields`].
    pub fn index(&self) -> usize {
        (std::ptr::from_ref(self).addr() - self.class().fields().as_ptr().addr()) / size_of::<Field>()
    }

    pub fn attribute(&self, name: &[u8]) -> Option<Attribute<'static>> {
        self.attributes.find(self.class().pool(), name)
    }

    /// Whether the JDK has marked it `@Stable`.
    pub fn is_stable(&self) -> bool {
        has_annotation(self.class(), self.attributes, b"Ljdk/internal/vm/annotation/Stable;")
    }

    /// Reads the field into slot form.
    ///
    /// # Safety
    /// `holder` is the address of an object that has the field.
    pub unsafe fn load(&self, holder: u32) -> u64 {
        let place = basalt_runtime::os::memory::pointer::<u8>(holder + self.offset);
        // SAFETY: the caller vouches for the object, in which the field is aligned.
        unsafe {
            match self.storage {
                Storage::Boolean | Storage::Byte => atomic::load::<i8>(place.cast()) as u64,
                Storage::Char => atomic::load::<u16>(place.cast()).into(),
                Storage::Short => atomic::load::<i16>(place.cast()) as u64,
                Storage::Int | Storage::Float | Storage::Reference => atomic::load::<i32>(place.cast()) as u64,
                Storage::Long | Storage::Double => atomic::load::<i64>(place.cast()) as u64,
            }
        }
    }

    /// Writes the field from slot form, as if it were volatile.
    ///
    /// # Safety
    /// `holder` is the address of an object that has the field, and a reference is current and of the field's type.
    pub unsafe fn store(&self, thread: &basalt_runtime::Thread, holder: u32, bits: u64) {
        let place = basalt_runtime::os::memory::pointer::<u8>(holder + self.offset);
        // SAFETY: the caller vouches for the object, in which the field is aligned.
        unsafe {
            match self.storage {
                Storage::Boolean => atomic::store(place.cast(), bits as i8 & 1),
                Storage::Byte => atomic::store(place.cast(), bits as i8),
                Storage::Char | Storage::Short => atomic::store(place.cast(), bits as i16),
                Storage::Int | Storage::Float | Storage::Reference => atomic::store(place.cast(), bits as i32),
                Storage::Long | Storage::Double => atomic::store(place.cast(), bits as i64),
            }
        }
        if self.storage == Storage::Reference {
            thread.mark_card(holder + self.offset);
        }
    }
}

impl fmt::Display for Field {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}.{}", self.class(), mutf8::to_str(self.name))
    }
}
