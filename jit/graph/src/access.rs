//! What a load or store touches.

use basalt_jit_interface::{Field, Mutability};
use basalt_layout::object::ELEMENTS_OFFSET;
use basalt_layout::{ClassId, Storage};

/// The address is `base + offset`, plus `index << scale` if the node has an index. It is aligned to the storage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub place: Place,
    pub offset: i32,
    pub storage: Storage,
    pub scale: u8,
    /// Volatile, acquire or release: no other access moves across it, and a store must survive a racing
    /// compare-and-set.
    pub ordered: bool,
    pub mutability: Mutability,
}

/// A part of memory that is disjoint from all the others, `AllElements` and `Anywhere` aside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// The field that `holder` declares at `offset`.
    Field {
        holder: ClassId,
        offset: u16,
    },
    /// Elements of arrays of this type; `boolean[]` counts as `byte[]`.
    Elements(Storage),
    /// Some of the `Elements`, as one loop sees them.
    Stream(Storage, Stream),
    /// Elements of any type, for a copy.
    AllElements,
    /// An object's class word or length, written only by its allocation.
    Header,
    /// Class headers, the thread header and lock words.
    Runtime,
    Cards,
    /// Through `Unsafe`.
    Anywhere,
}

/// A set of accesses in an innermost loop. While that loop runs, it writes nothing that another of its streams touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stream {
    /// Names the loop; never zero.
    pub scope: u8,
    pub index: u8,
    /// Whether an iteration may write an element that another touches.
    pub carried: bool,
}

impl Place {
    /// Whether they may overlap anywhere in the method, so streams count for nothing.
    pub fn overlaps(self, other: Place) -> bool {
        match (self.whole(), other.whole()) {
            (Place::Anywhere, _) | (_, Place::Anywhere) => true,
            (Place::AllElements, Place::Elements(_)) | (Place::Elements(_), Place::AllElements) => true,
            (own, other) => own == other,
        }
    }

    /// The place without its division into streams.
    pub fn whole(self) -> Place {
        if let Place::Stream(storage, _) = self { Place::Elements(storage) } else { self }
    }
}

impl Access {
    pub fn new(place: Place, storage: Storage, offset: u32) -> Access {
        Access { place, offset: offset as i32, storage, scale: 0, ordered: false, mutability: Mutability::Mutable }
    }

    pub fn field(field: &Field<'_>) -> Access {
        // Fields 64 KiB apart share a place, which only makes them look as if they might overlap.
        let place = Place::Field { holder: field.holder, offset: field.offset as u16 };
        Access {
            ordered: field.is_volatile,
            mutability: field.mutability,
            ..Access::new(place, field.storage, field.offset)
        }
    }

    pub fn element(storage: Storage) -> Access {
        let storage = if storage == Storage::Boolean { Storage::Byte } else { storage };
        Access { scale: storage.log2_bytes() as u8, ..Access::new(Place::Elements(storage), storage, ELEMENTS_OFFSET) }
    }
}
