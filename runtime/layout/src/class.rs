//! The part of a class that compiled code reads.

use crate::call::Cell;
use std::sync::atomic::AtomicU32;

/// How many ancestors a header lists.
pub const DISPLAY_DEPTH: usize = 8;

pub const INTERFACE_ROWS: usize = 32;

/// What a [`ClassId`](crate::ClassId) points at. The virtual-method table, one [`Cell`] per method, follows it.
/// Whatever else the collector and the VM keep about a class lies before it.
#[repr(C, align(8))]
pub struct ClassHeader {
    /// The ancestor at each depth, from `Object` to the class itself, and then zeros. An array type's parent is the
    /// array of its component's parent. Interfaces, arrays of them and deeper classes have no depth, and are tested
    /// through `last_supertype` and [`LeafCall::IsSubtype`](crate::foreign::LeafCall::IsSubtype).
    pub display: [u32; DISPLAY_DEPTH],
    /// The last supertype without a depth that a test found.
    pub last_supertype: AtomicU32,
    /// A reference to the `java.lang.Class` object, which exists before any instance does.
    pub mirror: AtomicU32,
    /// The component class of an array of references; otherwise zero.
    pub component: u32,
    /// For an array, 1 plus its element's [`Storage`](crate::Storage) as a number; otherwise zero.
    pub array_tag: u32,
    /// The selector that owns each row of `interface_cells`, or zero. Selector `s` can own row
    /// `s % INTERFACE_ROWS`; the first one to be called claims it for good, after filling in the cell.
    pub interface_selectors: [AtomicU32; INTERFACE_ROWS],
    pub interface_cells: [Cell; INTERFACE_ROWS],
}

/// Where the cell of a virtual method lies, from the start of the header.
pub const fn virtual_cell_offset(index: u32) -> u32 {
    (size_of::<ClassHeader>() + index as usize * size_of::<Cell>()) as u32
}
