//! Where fields lie. Each is aligned to its size, and a subclass may use what its parent left free.
//!
//! A volatile field takes at least a word, because Hexagon has no locked access that is narrower, and a plain store to
//! a neighbour in the same word could be lost.

use basalt_layout::Storage;
use basalt_layout::object::FIELDS_OFFSET;
use basalt_runtime::class::{InstanceKind, MIRROR_FIELDS_OFFSET};

use super::Class;
use crate::Field;

/// Gives out offsets.
#[derive(Clone, Copy, Debug)]
pub(super) struct Packer {
    pub end: u32,
    /// For sizes of one, two and four bytes, a free place before the end, or zero.
    gaps: [u32; 3],
}

impl Packer {
    const fn starting_at(end: u32) -> Packer {
        Packer { end, gaps: [0; 3] }
    }

    fn place(&mut self, log2_bytes: usize) -> u32 {
        if let Some(size) = (log2_bytes..self.gaps.len()).find(|&size| self.gaps[size] != 0) {
            let offset = std::mem::take(&mut self.gaps[size]);
            (log2_bytes..size).for_each(|smaller| self.gaps[smaller] = offset + (1 << smaller));
            return offset;
        }
        for size in 0..log2_bytes {
            if self.end & (1 << size) != 0 {
                self.gaps[size] = self.end;
                self.end += 1 << size;
            }
        }
        self.end += 1 << log2_bytes;
        self.end - (1 << log2_bytes)
    }

    /// References go first, so that they lie together and within the collector's bitmap.
    fn place_all(&mut self, fields: &mut [Field], is_static: bool) {
        let log2_bytes = |field: &Field| field.storage.log2_bytes().max(2 * u32::from(field.access.is_volatile()));
        let rank = |field: &Field| if field.storage == Storage::Reference { 4 } else { log2_bytes(field) };
        let mut chosen: Vec<_> = fields.iter_mut().filter(|field| field.access.is_static() == is_static).collect();
        chosen.sort_by_key(|field| std::cmp::Reverse(rank(field)));
        for field in chosen {
            field.offset = self.place(log2_bytes(field) as usize);
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Shape {
    pub kind: InstanceKind,
    pub instance: Packer,
    /// The offsets of the references in an instance.
    pub references: Vec<u32>,
    pub static_references: u32,
    pub static_bytes: u32,
}

impl Shape {
    pub const EMPTY: Shape = Shape {
        kind: InstanceKind::Plain,
        instance: Packer::starting_at(FIELDS_OFFSET),
        references: Vec::new(),
        static_references: 0,
        static_bytes: 0,
    };

    /// Sets the offsets of `fields`. `boot_name` is the class's name if the boot loader defines it, and `mirror_bytes`
    /// the size of a `java.lang.Class` once that is loaded; no class that is loaded before it has static fields.
    pub fn new(boot_name: &[u8], parent: Option<&Class>, fields: &mut [Field], mirror_bytes: Option<u32>) -> Shape {
        let mut shape = parent.map_or(Shape::EMPTY, |parent| parent.shape.clone());
        shape.kind = match boot_name {
            b"java/lang/Class" => {
                shape.instance = Packer::starting_at(MIRROR_FIELDS_OFFSET);
                InstanceKind::Mirror
            }
            b"java/lang/ref/SoftReference" => InstanceKind::Soft,
            b"java/lang/ref/WeakReference" => InstanceKind::Weak,
            b"java/lang/ref/FinalReference" => InstanceKind::Final,
            b"java/lang/ref/PhantomReference" => InstanceKind::Phantom,
            _ => shape.kind,
        };
        shape.instance.place_all(fields, false);

        assert!(mirror_bytes.is_some() || shape.kind == InstanceKind::Mirror || fields.is_empty());
        let start = mirror_bytes.unwrap_or(shape.instance.end.next_multiple_of(8));
        let mut statics = Packer::starting_at(start);
        statics.place_all(fields, true);
        (shape.static_bytes, shape.static_references) = (statics.end - start, 0);
        for field in fields.iter().filter(|field| field.storage == Storage::Reference) {
            if field.access.is_static() {
                shape.static_references += 1;
            } else {
                shape.references.push(field.offset);
            }
        }
        shape
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn smaller_fields_fill_the_gaps_that_alignment_leaves() {
        let mut packer = Packer::starting_at(8);
        let offsets = [0, 3, 0, 1, 1, 1, 2].map(|log2_bytes| packer.place(log2_bytes));
        assert_eq!(offsets, [8, 16, 9, 10, 12, 14, 24]);
        assert_eq!(packer.end, 28);
    }
}
