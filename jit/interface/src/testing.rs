//! For the unit tests of passes: a VM that knows no classes, and remembers failed speculations.

use crate::{BranchProfile, Call, Callee, Class, Constant, Field, FieldType, Method, TypeProfile, Vm};
use basalt_layout::site::{Reason, Trap};
use basalt_layout::{ClassId, MethodId, ObjectId, Storage};

#[derive(Default)]
pub struct Traps(pub Vec<Trap>);

macro_rules! never_asked {
    ($($name:ident($($parameter:ty),*) -> $result:ty;)*) => {$(
        fn $name(&self, $(_: $parameter),*) -> $result {
            unreachable!("a graph without objects has no need of {}", stringify!($name))
        }
    )*};
}

impl Vm for Traps {
    fn has_trapped(&self, method: MethodId, bci: u16, reason: Reason) -> bool {
        self.0.contains(&Trap { reason, method, bci })
    }

    never_asked! {
        class(ClassId) -> Class<'_>;
        method(MethodId) -> Method<'_>;
        fields(ClassId) -> Vec<Field<'_>>;
        is_subtype(ClassId, ClassId) -> bool;
        mirror(ClassId) -> ObjectId;
        boot_class(&str) -> Option<ClassId>;
        declared_class(ClassId, FieldType<'_>) -> Option<ClassId>;
        trap_count(MethodId, Reason) -> usize;
        array_of(ClassId) -> Option<ClassId>;
        class_at(MethodId, u16) -> Option<ClassId>;
        constant_at(MethodId, u16) -> Option<Constant>;
        field_at(MethodId, u16) -> Option<Field<'_>>;
        call_at(MethodId, u16) -> Option<Call<'_>>;
        select(ClassId, MethodId) -> Option<MethodId>;
        unique_target(ClassId, MethodId) -> Option<MethodId>;
        unique_subclass(ClassId) -> Option<ClassId>;
        class_of(ObjectId) -> ClassId;
        read(ObjectId, u32, Storage) -> Constant;
        mirrored_class(ObjectId) -> Option<ClassId>;
        handle_target(ObjectId) -> Option<MethodId>;
        member_target(ObjectId) -> Option<Callee>;
        branch_profile(MethodId, u16) -> Option<BranchProfile>;
        switch_profile(MethodId, u16) -> Option<Vec<u32>>;
        type_profile(MethodId, u16) -> Option<TypeProfile>;
        has_thrown(MethodId, u16) -> bool;
        compiled_size(MethodId) -> Option<u32>;
        card_table() -> u32;
    }
}
