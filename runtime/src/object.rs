//! Typed access to objects. Plain accesses may race, as Java allows; each is one aligned load or store.

use crate::class::{self, Descriptor};
use crate::os::memory::pointer;
use crate::{Thread, atomic, copy};
use basalt_layout::object::{CLASS_OFFSET, ELEMENTS_OFFSET, LENGTH_OFFSET};
use basalt_layout::{ClassId, Storage};
use std::marker::PhantomData;
use std::num::NonZeroU32;

/// A Java primitive type; `u16` is `char`. Bits are zero-extended.
pub trait Primitive: Copy + Default + Element {
    fn from_bits(bits: u64) -> Self;
    fn to_bits(self) -> u64;
    /// # Safety
    /// `address` is valid and aligned.
    unsafe fn read(address: *mut Self) -> Self;
}

/// What a field or array can hold: a [`Primitive`] or [`Reference`].
pub trait Element {
    const STORAGE: Storage;
}

/// Marks a [`Field`] or [`Array`] of references.
pub enum Reference {}

impl Element for Reference {
    const STORAGE: Storage = Storage::Reference;
}

macro_rules! primitives {
    ($($type:ty, $storage:ident, $bits:ty, $from:expr, $to:expr;)*) => {$(
        impl Element for $type {
            const STORAGE: Storage = Storage::$storage;
        }

        impl Primitive for $type {
            #[inline(always)]
            fn from_bits(bits: u64) -> Self {
                $from(bits as $bits)
            }

            #[inline(always)]
            fn to_bits(self) -> u64 {
                $to(self).into()
            }

            #[inline(always)]
            unsafe fn read(address: *mut Self) -> Self {
                // SAFETY: the caller vouches for the address, and any bits are a valid integer.
                $from(unsafe { address.cast::<$bits>().read_volatile() })
            }
        }
    )*};
}

primitives! {
    bool, Boolean, u8, |bits| bits != 0, u8::from;
    i8, Byte, u8, u8::cast_signed, i8::cast_unsigned;
    u16, Char, u16, u16::from, u16::from;
    i16, Short, u16, u16::cast_signed, i16::cast_unsigned;
    i32, Int, u32, u32::cast_signed, i32::cast_unsigned;
    i64, Long, u64, u64::cast_signed, i64::cast_unsigned;
    f32, Float, u32, f32::from_bits, f32::to_bits;
    f64, Double, u64, f64::from_bits, f64::to_bits;
}

/// The offset of a field or element of type `T`.
pub struct Field<T>(u32, PhantomData<fn() -> T>);

impl<T> Clone for Field<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Field<T> {}

impl<T> Field<T> {
    /// # Safety
    /// The result is used only on objects that hold a `T` at this offset.
    #[inline(always)]
    pub const unsafe fn at(offset: u32) -> Field<T> {
        Field(offset, PhantomData)
    }

    #[inline(always)]
    pub const fn offset(self) -> u32 {
        self.0
    }
}

/// A non-null reference, valid while the thread it borrows cannot collect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Ref<'t>(NonZeroU32, PhantomData<&'t *const Thread>);

impl<'t> Ref<'t> {
    /// # Safety
    /// `address` is null or an object's, and no collection happens during `'t`.
    #[inline(always)]
    pub unsafe fn from_address(address: u32) -> Option<Ref<'t>> {
        NonZeroU32::new(address).map(|address| Ref(address, PhantomData))
    }

    #[inline(always)]
    pub fn address(self) -> u32 {
        self.0.get()
    }

    /// The address, or 0 for null.
    #[inline(always)]
    pub fn address_of(reference: Option<Ref>) -> u32 {
        reference.map_or(0, Ref::address)
    }

    #[inline(always)]
    pub fn class(self) -> ClassId {
        // SAFETY: every object has a class word.
        ClassId(unsafe { *pointer(self.address() + CLASS_OFFSET) })
    }

    /// The size of the whole object.
    pub fn bytes(self) -> u32 {
        // SAFETY: this is an object of that class.
        unsafe { Descriptor::of(self.class()).object_bytes(self.address()) }
    }

    #[inline(always)]
    fn place<T, U>(self, field: Field<T>) -> *mut U {
        debug_assert!(field.0 < self.bytes());
        pointer(self.address() + field.0)
    }

    #[inline(always)]
    pub fn get<T: Primitive>(self, field: Field<T>) -> T {
        // SAFETY: the maker of the field vouches that this object has it.
        unsafe { T::read(self.place(field)) }
    }

    #[inline(always)]
    pub fn set<T: Primitive>(self, field: Field<T>, value: T) {
        // SAFETY: the maker of the field vouches that this object has it.
        unsafe { self.place::<T, T>(field).write_volatile(value) }
    }

    #[inline]
    pub fn get_volatile<T: Primitive>(self, field: Field<T>) -> T {
        // SAFETY: the maker of the field vouches that this object has it.
        unsafe { atomic::load(self.place(field)) }
    }

    #[inline]
    pub fn set_volatile<T: Primitive>(self, field: Field<T>, value: T) {
        // SAFETY: the maker of the field vouches that this object has it.
        unsafe { atomic::store(self.place(field), value) }
    }

    /// Fails with the value that was found.
    #[inline]
    pub fn compare_and_set<T: Primitive>(self, field: Field<T>, expected: T, new: T) -> Result<(), T> {
        // SAFETY: the maker of the field vouches that this object has it.
        unsafe { atomic::compare_and_set(self.place(field), expected, new) }
    }

    #[inline(always)]
    fn sibling(self, bits: i32) -> Option<Ref<'t>> {
        // SAFETY: the bits were read from a reference field of this object, during `'t`.
        unsafe { Ref::from_address(bits as u32) }
    }

    #[inline(always)]
    pub fn get_ref(self, field: Field<Reference>) -> Option<Ref<'t>> {
        self.sibling(self.get(as_int(field)))
    }

    #[inline(always)]
    pub fn set_ref(self, thread: &Thread, field: Field<Reference>, value: Option<Ref>) {
        self.set(as_int(field), Ref::address_of(value) as i32);
        thread.mark_card(self.address() + field.0);
    }

    #[inline]
    pub fn get_ref_volatile(self, field: Field<Reference>) -> Option<Ref<'t>> {
        self.sibling(self.get_volatile(as_int(field)))
    }

    #[inline]
    pub fn set_ref_volatile(self, thread: &Thread, field: Field<Reference>, value: Option<Ref>) {
        self.set_volatile(as_int(field), Ref::address_of(value) as i32);
        thread.mark_card(self.address() + field.0);
    }

    /// Fails with the value that was found.
    #[inline]
    pub fn compare_and_set_ref(
        self,
        thread: &Thread,
        field: Field<Reference>,
        expected: Option<Ref>,
        new: Option<Ref>,
    ) -> Result<(), Option<Ref<'t>>> {
        thread.mark_card(self.address() + field.0);
        self.compare_and_set(as_int(field), Ref::address_of(expected) as i32, Ref::address_of(new) as i32)
            .map_err(|found| self.sibling(found))
    }

    /// The length, if this is an array.
    #[inline]
    pub fn array_length(self) -> Option<u32> {
        (class::header(self.class()).array_tag != 0).then(|| Array::<i8>(self, PhantomData).len())
    }

    /// This object, if it is an array of `T`.
    #[inline]
    pub fn array<T: Element>(self) -> Option<Array<'t, T>> {
        (class::header(self.class()).array_tag == 1 + T::STORAGE as u32).then_some(Array(self, PhantomData))
    }

    /// Copies elements between two arrays with the same element storage, which may be one array. The caller has
    /// checked that references fit the target's type.
    ///
    /// # Panics
    /// If the storages differ or a range is out of bounds.
    pub fn copy_elements(self, thread: &Thread, from: u32, target: Ref, to: u32, count: u32) {
        let storage = class::element_storage(self.class()).expect("the source is an array");
        assert_eq!(class::header(self.class()).array_tag, class::header(target.class()).array_tag);
        let start = |array: Ref, index: u32| {
            let length = Array::<i8>(array, PhantomData).len();
            assert!(index <= length && count <= length - index);
            array.address() + ELEMENTS_OFFSET + (index << storage.log2_bytes())
        };
        let (source, target, bytes) = (start(self, from), start(target, to), count << storage.log2_bytes());
        // SAFETY: both ranges are inside their arrays.
        unsafe { copy::conjoint(pointer(target), pointer(source), bytes as usize) };
        if storage == Storage::Reference {
            thread.mark_cards(target, bytes);
        }
    }
}

#[inline(always)]
fn as_int(field: Field<Reference>) -> Field<i32> {
    Field(field.0, PhantomData)
}

/// An array of `T`. An index out of bounds panics, as with a slice.
pub struct Array<'t, T>(Ref<'t>, PhantomData<fn() -> T>);

impl<T> Clone for Array<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Array<'_, T> {}

impl<'t, T: Element> Array<'t, T> {
    pub fn object(self) -> Ref<'t> {
        self.0
    }

    #[inline(always)]
    pub fn len(self) -> u32 {
        // SAFETY: every array has a length word.
        unsafe { *pointer(self.0.address() + LENGTH_OFFSET) }
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    fn element(self, index: u32) -> Field<T> {
        assert!(index < self.len());
        Field(ELEMENTS_OFFSET + (index << T::STORAGE.log2_bytes()), PhantomData)
    }

    #[inline]
    fn range(self, start: u32, count: usize) -> *mut u8 {
        assert!(start <= self.len() && count <= (self.len() - start) as usize);
        pointer(self.0.address() + ELEMENTS_OFFSET + (start << T::STORAGE.log2_bytes()))
    }
}

impl<T: Primitive> Array<'_, T> {
    #[inline]
    pub fn get(self, index: u32) -> T {
        self.0.get(self.element(index))
    }

    #[inline]
    pub fn set(self, index: u32, value: T) {
        self.0.set(self.element(index), value);
    }

    /// Fills `target` with the elements from `start` on.
    pub fn read(self, start: u32, target: &mut [T]) {
        if T::STORAGE == Storage::Boolean {
            // `Unsafe` can leave any byte in a `boolean[]`, which Rust's `bool` must not see.
            return target.iter_mut().zip(start..).for_each(|(place, index)| *place = self.get(index));
        }
        // SAFETY: `range` checked the bounds, and any bits are a valid number.
        unsafe { copy::conjoint(target.as_mut_ptr().cast(), self.range(start, target.len()), size_of_val(target)) }
    }

    pub fn write(self, start: u32, source: &[T]) {
        // SAFETY: `range` checked the bounds.
        unsafe { copy::conjoint(self.range(start, source.len()), source.as_ptr().cast(), size_of_val(source)) }
    }

    pub fn to_vec(self) -> Vec<T> {
        let mut elements = vec![T::default(); self.len() as usize];
        self.read(0, &mut elements);
        elements
    }
}

impl<'t> Array<'t, i8> {
    pub fn read_bytes(self, start: u32, target: &mut [u8]) {
        // SAFETY: `range` checked the bounds.
        unsafe { copy::conjoint(target.as_mut_ptr(), self.range(start, target.len()), target.len()) }
    }

    pub fn write_bytes(self, start: u32, source: &[u8]) {
        // SAFETY: `range` checked the bounds.
        unsafe { copy::conjoint(self.range(start, source.len()), source.as_ptr(), source.len()) }
    }

    pub fn to_bytes(self) -> Vec<u8> {
        let mut bytes = vec![0; self.len() as usize];
        self.read_bytes(0, &mut bytes);
        bytes
    }

    /// # Safety
    /// Nobody writes the array during `'t`, as holds for the contents of a string.
    pub unsafe fn as_bytes(self) -> &'t [u8] {
        // SAFETY: the elements stay in place during `'t`, and the caller vouches that they stay the same.
        unsafe { std::slice::from_raw_parts(self.range(0, 0), self.len() as usize) }
    }
}

impl<'t> Array<'t, Reference> {
    #[inline]
    pub fn get_ref(self, index: u32) -> Option<Ref<'t>> {
        self.0.get_ref(self.element(index))
    }

    /// The caller has checked that the value fits the array's type.
    #[inline]
    pub fn set_ref(self, thread: &Thread, index: u32, value: Option<Ref>) {
        self.0.set_ref(thread, self.element(index), value);
    }
}
