//! Names for VM entities that compiled code can embed, because each is the address of something that never moves.

/// The address of a class's [`ClassHeader`](crate::class::ClassHeader), as held in the class word of its instances.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct ClassId(pub u32);

/// The address of a method's own [`Cell`](crate::call::Cell).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct MethodId(pub u32);

/// The address of a root slot that holds a non-null reference and is updated by the collector.
///
/// Within one compilation two ids are equal exactly when they name the same object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct ObjectId(pub u32);
