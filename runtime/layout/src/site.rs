//! What the runtime knows about compiled code at each place where it calls out.
//!
//! This is the form that the compiler hands over; the code cache stores it encoded.

use crate::{ClassId, Kind, MethodId, ObjectId, Storage};

/// Where a value is. A 64-bit value also takes the next register or word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Location {
    /// In the [`ExitFrame`](crate::thread::ExitFrame); only at the site of an exit call.
    Register(u8),
    /// Bytes from the frame pointer.
    Frame(i32),
}

/// A call of a Java method, or an exit call.
#[derive(Clone, Debug, PartialEq)]
pub struct Site {
    /// The return address, from the start of the method's code.
    pub offset: u32,
    /// Every location that holds a live reference, including those that only the state mentions.
    pub references: Vec<Location>,
    /// Pointers into objects, each with the location of its object.
    pub derived: Vec<Derived>,
    /// The Java frames, outermost first. Empty where the frame is only being left, as at `Throw`.
    pub frames: Vec<JavaFrame>,
    /// How the innermost frame continues. The others are waiting for their calls to return.
    pub resume: Resume,
    /// The allocations that were removed, which [`Value::Virtual`] indexes. They may refer to each other in cycles.
    pub objects: Vec<VirtualObject>,
    pub on_exception: OnException,
    /// Set at a call of `Deoptimize`.
    pub trap: Option<Trap>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Derived {
    pub pointer: Location,
    pub base: Location,
}

#[derive(Clone, Debug, PartialEq)]
pub struct JavaFrame {
    pub method: MethodId,
    pub bci: u16,
    /// One per slot; the second slot of a `long` or `double` is `Dead`.
    pub locals: Vec<Value>,
    /// Likewise. A frame that waits for a call has already popped the arguments.
    pub stack: Vec<Value>,
    /// In the order they were taken, starting with that of a synchronized method.
    pub locks: Vec<Lock>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lock {
    pub object: Value,
    /// The code never took this lock, so deoptimization has to.
    pub elided: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    /// Never read again. The collector must not be shown whatever the slot held.
    Dead,
    /// The bits of a primitive, zero-extended, or null.
    Constant(Kind, u64),
    Object(ObjectId),
    At(Kind, Location),
    /// The `int` at a location, plus a constant.
    Sum(Location, i32),
    Virtual(u16),
}

#[derive(Clone, Debug, PartialEq)]
pub struct VirtualObject {
    pub class: ClassId,
    pub shape: Shape,
    /// The fields or elements that are not zero.
    pub fields: Vec<VirtualField>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    Instance,
    Array {
        length: u32,
    },
    /// The result of `valueOf` on a wrapper class, which has to come from that method's cache where it has one.
    Boxed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct VirtualField {
    pub offset: u32,
    pub storage: Storage,
    pub value: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Resume {
    /// Execute the instruction at the bytecode index.
    At,
    /// That instruction has popped its operands and is under way: push its result, if any, and go on to the next, or
    /// handle its exception.
    After,
    /// Handle the exception that is alone on the operand stack, as if that instruction had thrown it.
    Rethrow,
}

/// What to do when a called method throws.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnException {
    /// No frame here has a handler or a lock: go on to the caller.
    Unwind,
    /// Continue at this offset, with the stack pointer as it was at the call.
    Land(u32),
    /// A handler or lock was left out because nothing had thrown here: deoptimize, and remember that something has.
    Deoptimize,
}

/// A failed speculation. The VM remembers it under the method, index and reason, and retires the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Trap {
    pub reason: Reason,
    /// The instruction that was speculated on, which need not be where execution resumes.
    pub method: MethodId,
    pub bci: u16,
}

macro_rules! reasons {
    ($($(#[$doc:meta])* $reason:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        pub enum Reason { $($(#[$doc])* $reason,)* }

        impl Reason {
            pub const ALL: &[Reason] = &[$(Reason::$reason,)*];

            pub const fn name(self) -> &'static str {
                match self { $(Reason::$reason => $name,)* }
            }
        }
    };
}

reasons! {
    Null "null",
    Range "range",
    DivisionByZero "division_by_zero",
    ClassCast "class_cast",
    ArrayStore "array_store",
    NegativeSize "negative_size",
    /// An object's class was not one that the profile had seen.
    Receiver "receiver",
    /// A field no longer held what had been stored in it.
    Unchanged "unchanged",
    /// A branch or switch went where it never had.
    Unreached "unreached",
    /// A class, member or call site was not yet linked or initialized.
    Unlinked "unlinked",
    /// An exception reached a handler that was left out.
    Exception "exception",
    /// The operands were outside what an intrinsic handles.
    Intrinsic "intrinsic",
    /// A check that was moved ahead of its loop, or merged with others.
    Hoisted "hoisted",
    /// A check that was moved ahead of a loop that might not have reached it.
    HoistedEarly "hoisted_early",
    /// A loop without a safepoint would have run for too long.
    LongLoop "long_loop",
    /// A loop counter could overflow.
    LoopLimit "loop_limit",
    /// Arrays that were assumed to be distinct overlap.
    Overlap "overlap",
    /// Forced by a stress option; neither remembered nor a cause to retire the code.
    Stress "stress",
}
