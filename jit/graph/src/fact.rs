//! What is known about a value.

use crate::Type;
use basalt_jit_interface::{Form, Vm};
use basalt_layout::{ClassId, Storage};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Fact {
    #[default]
    Unknown,
    Range(Range),
    Referent(Referent),
}

/// Signed bounds of an integer, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub min: i64,
    pub max: i64,
}

/// What a reference points at, if anything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Referent {
    /// A supertype of the object's class. The verifier does not check interfaces, so one appears here only after a test.
    pub class: Option<ClassId>,
    pub exact: bool,
    pub non_null: bool,
}

impl Range {
    pub const LENGTH: Range = Range::new(0, i32::MAX as i64);

    pub const fn new(min: i64, max: i64) -> Range {
        Range { min, max }
    }

    pub fn of(ty: Type) -> Range {
        if ty == Type::Long { Range::new(i64::MIN, i64::MAX) } else { Range::new(i32::MIN.into(), i32::MAX.into()) }
    }

    pub fn stored_as(storage: Storage) -> Range {
        match storage {
            Storage::Boolean => Range::new(0, 1),
            Storage::Byte => Range::new(i8::MIN.into(), i8::MAX.into()),
            Storage::Char => Range::new(0, u16::MAX.into()),
            Storage::Short => Range::new(i16::MIN.into(), i16::MAX.into()),
            _ => Range::of(storage.into()),
        }
    }

    pub fn contains(self, other: Range) -> bool {
        self.min <= other.min && other.max <= self.max
    }

    pub fn union(self, other: Range) -> Range {
        Range::new(self.min.min(other.min), self.max.max(other.max))
    }

    /// Disjoint ranges meet only in code that cannot run, where either will do.
    pub fn intersection(self, other: Range) -> Range {
        let both = Range::new(self.min.max(other.min), self.max.min(other.max));
        if both.min <= both.max { both } else { self }
    }
}

impl Referent {
    pub const NON_NULL: Referent = Referent { class: None, exact: false, non_null: true };

    pub fn exactly(class: ClassId) -> Referent {
        Referent { class: Some(class), exact: true, non_null: true }
    }

    /// Null, or an object that has passed a test for `class`.
    pub fn tested(vm: &dyn Vm, class: ClassId) -> Referent {
        Referent { class: Some(class), exact: vm.class(class).is_final, non_null: false }
    }

    /// What the verifier guarantees of a value declared as `class`.
    pub fn declared(vm: &dyn Vm, class: ClassId) -> Referent {
        let mut element = class;
        loop {
            match vm.class(element).form {
                Form::Array { component: Some(component), .. } => element = component,
                Form::Interface => return Referent::default(),
                _ => return Referent::tested(vm, class),
            }
        }
    }

    /// What holds of a value that may be either.
    pub fn union(self, other: Referent, vm: &dyn Vm) -> Referent {
        let class = match (self.class, other.class) {
            (Some(a), Some(b)) if a == b || vm.is_subtype(b, a) => Some(a),
            (Some(a), Some(b)) if vm.is_subtype(a, b) => Some(b),
            _ => None,
        };
        let exact = self.exact && other.exact && self.class == other.class;
        Referent { class, exact, non_null: self.non_null && other.non_null }
    }

    /// What holds of a value that is both. Of two unrelated classes, `other` is kept.
    pub fn intersection(self, other: Referent, vm: &dyn Vm) -> Referent {
        let keep_own = match (self.class, other.class) {
            (Some(own), Some(new)) => self.exact || !other.exact && vm.is_subtype(own, new),
            (_, new) => new.is_none(),
        };
        Referent { non_null: self.non_null || other.non_null, ..if keep_own { self } else { other } }
    }
}

impl Fact {
    pub fn range(self, ty: Type) -> Range {
        if let Fact::Range(range) = self { range } else { Range::of(ty) }
    }

    pub fn referent(self) -> Referent {
        if let Fact::Referent(referent) = self { referent } else { Referent::default() }
    }

    pub fn union(self, other: Fact, vm: &dyn Vm) -> Fact {
        match (self, other) {
            (Fact::Range(a), Fact::Range(b)) => Fact::Range(a.union(b)),
            (Fact::Referent(a), Fact::Referent(b)) => Fact::Referent(a.union(b, vm)),
            _ => Fact::Unknown,
        }
    }

    pub fn intersection(self, other: Fact, vm: &dyn Vm) -> Fact {
        match (self, other) {
            (Fact::Range(a), Fact::Range(b)) => Fact::Range(a.intersection(b)),
            (Fact::Referent(a), Fact::Referent(b)) => Fact::Referent(a.intersection(b, vm)),
            (Fact::Unknown, known) | (known, _) => known,
        }
    }
}
