//! What the collector knows about a class: a descriptor that lies just before its [`ClassHeader`].
//!
//! A [`ClassId`] passed to this module comes from [`Metadata::new_class`] and has not been unloaded.

use crate::Metadata;
use crate::os::memory::pointer;
use basalt_layout::class::ClassHeader;
use basalt_layout::object::{ALIGNMENT, ELEMENTS_OFFSET, FIELDS_OFFSET, LENGTH_OFFSET};
use basalt_layout::{ClassId, Storage};
use std::sync::atomic::{AtomicPtr, Ordering};

/// In a mirror: the [`ClassId`] that it stands for, or zero for a primitive type.
pub const MIRROR_CLASS_OFFSET: u32 = FIELDS_OFFSET;
pub(crate) const MIRROR_BYTES_OFFSET: u32 = FIELDS_OFFSET + 4;
pub(crate) const MIRROR_REFERENCES_OFFSET: u32 = FIELDS_OFFSET + 8;
/// Where the declared fields of `java.lang.Class` may start. Static fields follow them, at the instance size of that
/// class, references first.
pub const MIRROR_FIELDS_OFFSET: u32 = FIELDS_OFFSET + 12;

/// How the instances of a class are laid out.
#[derive(Clone, Copy, Debug)]
pub enum Layout<'a> {
    /// `bytes` includes the header; `references` are the offsets of all reference fields, inherited ones too.
    Instance {
        kind: InstanceKind,
        bytes: u32,
        references: &'a [u32],
    },
    Array(Storage),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InstanceKind {
    Plain,
    /// `java.lang.Class`.
    Mirror,
    /// The subclasses of `java.lang.ref.Reference`, whose referent is listed like any other field.
    Soft,
    Weak,
    Final,
    Phantom,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Form {
    /// An instance that `bytes` and `reference_words` describe in full.
    Small,
    /// An instance that also has `far_references`, or is a mirror.
    Large,
    ReferenceArray,
    PrimitiveArray,
}

#[repr(C, align(8))]
pub(crate) struct Descriptor {
    /// Of an instance.
    pub bytes: u32,
    /// The size of every object of the class, or zero if that varies.
    pub fixed_bytes: u32,
    /// Bit `n` is set if the `n`th word of an instance is a reference.
    pub reference_words: u32,
    pub form: Form,
    pub kind: InstanceKind,
    pub log2_element_bytes: u8,
    /// The offsets of the references past the first 32 words.
    pub far_references: *const [u32],
    /// The metadata that holds the class if that can be unloaded, or null.
    pub collectable: *const Metadata,
    pub owner: AtomicPtr<()>,
}

impl Descriptor {
    #[inline(always)]
    pub fn of<'a>(class: ClassId) -> &'a Descriptor {
        // SAFETY: `Metadata::new_class` put a descriptor there, which lasts as long as the class.
        unsafe { &*pointer(class.0 - size_of::<Descriptor>() as u32) }
    }

    /// The size of an object of this class.
    ///
    /// # Safety
    /// `object` is one.
    #[inline(always)]
    pub unsafe fn object_bytes(&self, object: u32) -> u32 {
        if self.fixed_bytes != 0 {
            return self.fixed_bytes;
        }
        // SAFETY: only mirrors and arrays vary in size, and each has its header word for that.
        unsafe {
            if self.kind == InstanceKind::Mirror {
                return *pointer(object + MIRROR_BYTES_OFFSET);
            }
            let length: u32 = *pointer(object + LENGTH_OFFSET);
            (ELEMENTS_OFFSET + (length << self.log2_element_bytes) + ALIGNMENT - 1) & !(ALIGNMENT - 1)
        }
    }
}

#[inline(always)]
pub fn header<'a>(class: ClassId) -> &'a ClassHeader {
    // SAFETY: a class id is the address of a header that lasts as long as the class.
    unsafe { &*pointer(class.0) }
}

/// The element type, if this is an array class.
#[inline]
pub fn element_storage(class: ClassId) -> Option<Storage> {
    Storage::ALL.get(header(class).array_tag.wrapping_sub(1) as usize).copied()
}

/// The size of an instance, rounded up to the alignment of objects.
#[inline(always)]
pub fn instance_bytes(class: ClassId) -> u32 {
    Descriptor::of(class).bytes
}

/// The pointer that the VM gave to [`set_owner`]: its own description of the class.
#[inline(always)]
pub fn owner(class: ClassId) -> *const () {
    Descriptor::of(class).owner.load(Ordering::Relaxed)
}

pub fn set_owner(class: ClassId, owner: *const ()) {
    Descriptor::of(class).owner.store(owner.cast_mut(), Ordering::Release);
}
