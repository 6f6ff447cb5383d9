//! Typed ids, and dense tables indexed by them.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

pub trait Entity: Copy {
    fn new(index: usize) -> Self;
    fn index(self) -> usize;
}

/// Declares `u32` ids that print with a prefix.
#[macro_export]
macro_rules! entity {
    ($($(#[$doc:meta])* $name:ident $prefix:literal),* $(,)?) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);

        impl $crate::Entity for $name {
            fn new(index: usize) -> Self {
                $name(index as u32)
            }

            fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, concat!($prefix, "{}"), self.0)
            }
        }
    )*};
}

#[derive(Clone, Debug, PartialEq)]
pub struct Table<Id, T> {
    items: Vec<T>,
    id: PhantomData<Id>,
}

impl<Id, T> Default for Table<Id, T> {
    fn default() -> Self {
        Table { items: Vec::new(), id: PhantomData }
    }
}

impl<Id: Entity, T> Table<Id, T> {
    pub fn filled(len: usize, item: T) -> Self
    where
        T: Clone,
    {
        Table { items: vec![item; len], id: PhantomData }
    }

    /// The item for an id that may be newer than the table, which grows with copies of `filler`.
    pub fn grow_to(&mut self, id: Id, filler: T) -> &mut T
    where
        T: Clone,
    {
        if id.index() >= self.items.len() {
            self.items.resize(id.index() + 1, filler);
        }
        &mut self.items[id.index()]
    }

    pub fn push(&mut self, item: T) -> Id {
        self.items.push(item);
        Id::new(self.items.len() - 1)
    }

    pub fn get(&self, id: Id) -> Option<&T> {
        self.items.get(id.index())
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = Id> + use<Id, T> {
        (0..self.items.len()).map(Id::new)
    }

    pub fn values(&self) -> std::slice::Iter<'_, T> {
        self.items.iter()
    }

    pub fn values_mut(&mut self) -> std::slice::IterMut<'_, T> {
        self.items.iter_mut()
    }
}

impl<Id: Entity, T> Index<Id> for Table<Id, T> {
    type Output = T;

    fn index(&self, id: Id) -> &T {
        &self.items[id.index()]
    }
}

impl<Id: Entity, T> IndexMut<Id> for Table<Id, T> {
    fn index_mut(&mut self, id: Id) -> &mut T {
        &mut self.items[id.index()]
    }
}
