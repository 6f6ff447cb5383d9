//! The layout of objects.
//!
//! A reference is an object's address, or 0 for null. Static fields are fields of the class's `java.lang.Class`
//! mirror. New memory is already zero, so an allocation writes only the class word and an array's length.

use crate::Storage;

pub const ALIGNMENT: u32 = 8;

/// Holds the [`ClassId`](crate::ClassId).
pub const CLASS_OFFSET: u32 = 0;

/// Zero for an object that is neither locked nor hashed. Compiled code may compare-and-set it from zero to
/// [`ThreadHeader::lock_word`](crate::thread::ThreadHeader::lock_word) and back, and may read a hash out of it.
/// Every other state is the runtime's business.
pub const LOCK_OFFSET: u32 = 4;

/// When the lock word's low [`LOCK_TAG_BITS`] equal [`HASHED_TAG`], the remaining bits are the identity hash.
pub const LOCK_TAG_BITS: u32 = 2;
pub const HASHED_TAG: u32 = 0b11;

pub const FIELDS_OFFSET: u32 = 8;
pub const LENGTH_OFFSET: u32 = 8;

/// The same for every element type, so that any array can be moved in aligned 64-bit units.
pub const ELEMENTS_OFFSET: u32 = 16;

/// Storing a reference sets the byte at `card_table + (address >> CARD_SHIFT)` to [`DIRTY_CARD`], where `address` is
/// the object's for a field and the element's for an array. No safepoint may come between the two stores. An object
/// needs no mark between its allocation and the next safepoint, whatever its size.
pub const CARD_SHIFT: u32 = 9;
pub const DIRTY_CARD: u8 = 1;

/// This many bytes before and after any object can be read without a fault, which lets vector loads overrun.
pub const READABLE_MARGIN: u32 = 1024;

/// The size of an array, or `None` if it exceeds the address space.
pub const fn array_bytes(element: Storage, length: u32) -> Option<u32> {
    let bytes = (ELEMENTS_OFFSET as u64 + ((length as u64) << element.log2_bytes())).next_multiple_of(ALIGNMENT as u64);
    if bytes > u32::MAX as u64 { None } else { Some(bytes as u32) }
}
