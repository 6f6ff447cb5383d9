//! What the verifier asks the VM. It asks only when names alone cannot decide, so it loads no more than HotSpot does.

use basalt_classfile::MemberRef;

/// The VM's number for a loaded class. Two handles are equal exactly if they stand for one class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClassHandle(pub usize);

/// Loading failed. The [`Hierarchy`] keeps the cause, and verification ends at once.
#[derive(Clone, Copy, Debug)]
pub struct Unloadable;

/// The classes as seen from the one being verified, whose superclasses are loaded already.
pub trait Hierarchy {
    /// The class being verified.
    fn current(&self) -> ClassHandle;

    /// Loads a class or interface, never an array, through the current class's loader.
    fn load(&mut self, name: &[u8]) -> Result<ClassHandle, Unloadable>;

    fn name(&self, class: ClassHandle) -> &[u8];

    fn superclass(&self, class: ClassHandle) -> Option<ClassHandle>;

    fn is_interface(&self, class: ClassHandle) -> bool;

    /// Whether looking up `member` in `class` and its superclasses finds a protected declaration outside the current
    /// class's run-time package (JVMS 4.10.1.8).
    fn is_protected_in_other_package(&self, class: ClassHandle, member: &MemberRef) -> bool;
}
