//! The compiler's one view of the VM.

use crate::{BranchProfile, Call, Callee, Class, Constant, Field, Method, TypeProfile};
use basalt_classfile::FieldType;
use basalt_layout::site::Reason;
use basalt_layout::{ClassId, MethodId, ObjectId, Storage};

/// Answers the questions of one compilation, while Java threads keep running.
///
/// No answer loads a class or runs Java code: what is not linked yet, or would fail to link, is `None`. Every id
/// given out stays valid until the compilation ends, and then for as long as its code lives.
pub trait Vm {
    fn class(&self, class: ClassId) -> Class<'_>;
    fn method(&self, method: MethodId) -> Method<'_>;
    /// The instance fields, inherited and VM-injected ones too, and the static fields that the class declares.
    fn fields(&self, class: ClassId) -> Vec<Field<'_>>;
    fn is_subtype(&self, class: ClassId, of: ClassId) -> bool;
    fn mirror(&self, class: ClassId) -> ObjectId;
    /// A class of the boot loader, such as `java/lang/Integer`, or an array of primitives, such as `[I`.
    fn boot_class(&self, name: &str) -> Option<ClassId>;
    /// The class that a type in one of `from`'s descriptors stands for.
    fn declared_class(&self, from: ClassId, declared: FieldType<'_>) -> Option<ClassId>;
    fn array_of(&self, component: ClassId) -> Option<ClassId>;

    /// The class at a constant-pool index of the method's holder.
    fn class_at(&self, method: MethodId, index: u16) -> Option<ClassId>;
    /// What `ldc` pushes for that index.
    fn constant_at(&self, method: MethodId, index: u16) -> Option<Constant>;
    /// The field that the instruction at `bci` accesses, if it may.
    fn field_at(&self, method: MethodId, bci: u16) -> Option<Field<'_>>;
    /// The call that the instruction at `bci` makes, if it may.
    fn call_at(&self, method: MethodId, bci: u16) -> Option<Call<'_>>;

    /// What a virtual or interface call runs for a receiver of exactly this class, unless it throws an error.
    fn select(&self, receiver: ClassId, method: MethodId) -> Option<MethodId>;
    /// The method that every loaded concrete subtype of `class` selects, if they agree and there is one.
    fn unique_target(&self, class: ClassId, method: MethodId) -> Option<MethodId>;
    /// The only loaded concrete subtype of a class or interface, which may be the class itself.
    fn unique_subclass(&self, class: ClassId) -> Option<ClassId>;

    fn class_of(&self, object: ObjectId) -> ClassId;
    /// The present value of a field, an element or an array's length. The offset lies inside the object.
    fn read(&self, object: ObjectId, offset: u32, storage: Storage) -> Constant;
    /// The class that a `java.lang.Class` object stands for.
    fn mirrored_class(&self, mirror: ObjectId) -> Option<ClassId>;
    /// The method that `invokeBasic` runs for a method handle.
    fn handle_target(&self, handle: ObjectId) -> Option<MethodId>;
    /// What a `linkTo` method calls for a `MemberName`: `Direct`, `Virtual` or `Interface`.
    fn member_target(&self, member: ObjectId) -> Option<Callee>;

    /// The profiles are `None` if the method has none; all zeros mean that the instruction did not run.
    fn branch_profile(&self, method: MethodId, bci: u16) -> Option<BranchProfile>;
    /// A count for each case in the instruction's order, and last for the default.
    fn switch_profile(&self, method: MethodId, bci: u16) -> Option<Vec<u32>>;
    fn type_profile(&self, method: MethodId, bci: u16) -> Option<TypeProfile>;
    /// Whether the instruction has thrown, or a method that it called has.
    fn has_thrown(&self, method: MethodId, bci: u16) -> bool;
    /// Whether a [`Trap`](basalt_layout::site::Trap) with these three has been taken.
    fn has_trapped(&self, method: MethodId, bci: u16, reason: Reason) -> bool;
    /// At how many of the method's instructions a trap has been taken for this reason.
    fn trap_count(&self, method: MethodId, reason: Reason) -> usize;
    /// The size of the method's installed code in bytes, if it has any.
    fn compiled_size(&self, method: MethodId) -> Option<u32>;

    /// See [`CARD_SHIFT`](basalt_layout::object::CARD_SHIFT). It never changes.
    fn card_table(&self) -> u32;
}
