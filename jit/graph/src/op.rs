//! The table of operations. Passes ask [`Op::effect`] instead of listing opcodes.

use crate::{Access, Condition, Lane, Place, Switch, VectorAccess, VectorOp};
use basalt_layout::foreign::{self, ExitCall, LeafCall};
use basalt_layout::site::Trap;
use basalt_layout::{ClassId, Kind, ObjectId, Storage};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    /// Never the type of a phi or of a value in a frame state.
    Bool,
    /// Also a class id, or an address outside the heap.
    Int,
    Long,
    Float,
    Double,
    Reference,
    /// A pointer into an object. None is live across a node that can collect, or appears in a frame state.
    Address,
    /// The same holds for these three.
    Vector,
    VectorPair,
    /// Says of each byte of a vector whether it is chosen.
    Mask,
}

impl Type {
    pub fn is_floating(self) -> bool {
        matches!(self, Type::Float | Type::Double)
    }

    /// Whether no value of the type may be live across a node that can collect.
    pub fn is_transient(self) -> bool {
        matches!(self, Type::Address | Type::Vector | Type::VectorPair | Type::Mask)
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Type::Int | Type::Long)
    }

    pub fn bits(self) -> u32 {
        if matches!(self, Type::Long | Type::Double) { 64 } else { 32 }
    }

    pub fn kind(self) -> Option<Kind> {
        [Kind::Int, Kind::Long, Kind::Float, Kind::Double, Kind::Reference]
            .into_iter()
            .find(|&kind| self == kind.into())
    }
}

impl From<Kind> for Type {
    fn from(kind: Kind) -> Type {
        match kind {
            Kind::Int => Type::Int,
            Kind::Long => Type::Long,
            Kind::Float => Type::Float,
            Kind::Double => Type::Double,
            Kind::Reference => Type::Reference,
        }
    }
}

impl From<Storage> for Type {
    fn from(storage: Storage) -> Type {
        storage.kind().into()
    }
}

impl From<Option<Kind>> for Type {
    fn from(kind: Option<Kind>) -> Type {
        kind.map_or(Type::Void, Type::from)
    }
}

/// What a node does besides giving its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// In no block: available everywhere.
    Floats,
    /// Can be computed anywhere that its arguments are available, even where it would not have run.
    Pure,
    /// Always gives the same value for the same arguments, but only where the checks before it have passed.
    Pinned,
    /// Like `Pinned`, until something writes the place.
    Reads(Place),
    /// Gives a new object. It can collect.
    Allocates,
    /// Has to stay, but changes nothing that Java code can read.
    Stays,
    Writes(Place),
    /// May read and write anything that another method or thread can reach.
    Barrier,
    /// Ends a block.
    Control,
}

macro_rules! ops {
    ($($(#[$doc:meta])* $op:ident $(($($part:ident: $part_type:ty),*))? $name:literal $args:pat => $effect:expr;)*) => {
        /// Arithmetic has Java's meaning for the node's type, which is also that of its arguments unless noted.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op { $($(#[$doc])* $op $(($($part_type),*))?,)* }

        impl Op {
            pub fn name(&self) -> &'static str {
                match self { $(Op::$op { .. } => $name,)* }
            }

            pub fn accepts_arguments(&self, count: usize) -> bool {
                match self { $(Op::$op { .. } => matches!(count, $args),)* }
            }

            #[inline]
            pub fn effect(&self) -> Effect {
                use Effect::*;
                match *self { $(Op::$op $(($($part),*))? => { $($(let _ = $part;)*)? $effect })* }
            }
        }
    };
}

ops! {
    /// A `Bool` is 0 or 1, an `Int` is sign-extended, a `Float` is zero-extended, and a `Reference` is null.
    Const(bits: i64) "const" 0 => Floats;
    /// An object, and how many array dimensions under it are `@Stable`. Code loads it from its root slot.
    Object(object: ObjectId, stable: u8) "object" 0 => Floats;
    /// The thread header's address.
    Thread "thread" 0 => Floats;
    /// An allocation that was removed. Only frame states mention it, and they say what it holds.
    Virtual "virtual" 0 => Floats;
    /// One of [`Graph::parameters`](crate::Graph::parameters); they open the entry block.
    Parameter(index: u16) "parameter" 0 => Pinned;
    /// Has an argument for each predecessor. The phis of a block read their arguments in parallel.
    Phi "phi" 1.. => Pinned;

    /// An `Address`, or a `Reference` to a neighbour in the same `Allocate`, is a pointer plus an `Int`.
    Add "add" 2 => Pure;
    Sub "sub" 2 => Pure;
    Mul "mul" 2 => Pure;
    /// The high half of a signed product.
    MulHigh "mul_high" 2 => Pure;
    /// An integer divided by zero gives any value, and does not fault.
    Div "div" 2 => Pure;
    Rem "rem" 2 => Pure;
    Neg "neg" 1 => Pure;
    Abs "abs" 1 => Pure;
    Min "min" 2 => Pure;
    Max "max" 2 => Pure;
    Sqrt "sqrt" 1 => Pure;
    /// `And` and `Or` also apply to `Bool`.
    And "and" 2 => Pure;
    Or "or" 2 => Pure;
    Xor "xor" 2 => Pure;
    /// The count of a shift or rotation is an `Int`, already masked to less than the width.
    Shl "shl" 2 => Pure;
    Shr "shr" 2 => Pure;
    Ushr "ushr" 2 => Pure;
    RotateLeft "rotate_left" 2 => Pure;
    /// The three counts give an `Int`, for an `Int` or a `Long`.
    LeadingZeros "leading_zeros" 1 => Pure;
    TrailingZeros "trailing_zeros" 1 => Pure;
    BitCount "bit_count" 1 => Pure;
    ReverseBytes "reverse_bytes" 1 => Pure;
    ReverseBits "reverse_bits" 1 => Pure;
    /// Java's cast from the argument's type to the node's.
    Convert "convert" 1 => Pure;
    /// Java's cast of an `Int` to `byte`, `char` or `short`.
    Narrow(to: Storage) "narrow" 1 => Pure;
    /// The same bits as another type of the same width.
    Bitcast "bitcast" 1 => Pure;
    Compare(condition: Condition) "compare" 2 => Pure;
    /// Takes a `Bool`, the value if it holds, and the value if not.
    Select "select" 3 => Pure;
    /// Its argument less one. The argument is a phi that holds a loop's remaining iterations, unsigned and never zero,
    /// and the loop's only back edge is taken while the result is not zero. Nothing else reads either of them.
    CountDown "count_down" 1 => Pure;

    /// Takes a base (`Reference`, `Address` or `Int`) and perhaps an `Int` index. Small integers are extended.
    Load(access: Access) "load" 1..=2 => if access.ordered { Barrier } else { Reads(access.place) };
    /// Takes a base, perhaps an index, and last the value. Lowering adds the card mark as a store of its own.
    Store(access: Access) "store" 2..=3 => if access.ordered { Barrier } else { Writes(access.place) };
    /// Takes a base, perhaps an index, the expected value and the new one, of 32 or 64 bits. Gives what it found.
    CompareAndSwap(access: Access) "compare_and_swap" 3..=4 => Barrier;
    Vector(op: VectorOp, lane: Lane) "vector" 0..=3 => Pure;
    VectorLoad(access: VectorAccess) "vector_load" 1 => Reads(access.place);
    /// Takes an address, a vector, and perhaps a mask of the bytes to store.
    VectorStore(access: VectorAccess) "vector_store" 2..=3 => Writes(access.place);
    Fence "fence" 0 => Barrier;
    /// Keeps its argument alive until here.
    KeepAlive "keep_alive" 1 => Stays;

    /// Deoptimizes with its state unless its `Bool` holds.
    Guard(trap: Trap) "guard" 1 => Stays;
    /// Checks the stack and stops at a safepoint, with its state. One opens each loop header.
    Poll "poll" 0 => Stays;
    /// Takes the address of a cell, then a Java method's arguments. As a block's exit it has a normal and an
    /// exceptional successor, each without other predecessors. Inside a block, an exception deoptimizes if the flag
    /// is set, and otherwise unwinds. A constant cell equal to the graph's own method may be called directly, unless
    /// the graph is for on-stack replacement.
    Call(deoptimizes: bool) "call" 1.. => Barrier;
    /// What a `Call` threw; it opens the exceptional successor.
    Exception "exception" 0 => Stays;
    Leaf(call: LeafCall) "leaf" 0.. => foreign_effect(call.linkage().effect);
    /// Has a state, unless it is `MonitorExit`.
    Exit(call: ExitCall) "exit" 0.. => foreign_effect(call.linkage().effect);
    /// Takes a number of bytes, a multiple of 8 and at most `MAX_INLINE_ALLOCATION`, out of the allocation buffer,
    /// first calling `Refill` with its state if they do not fit. The header is stored before the next node with a state.
    Allocate "allocate" 1 => Allocates;

    /// `lcmp`, `fcmpl` and their kin, with the result for NaN. Removed by lowering, as are the ops down to `Checkpoint`.
    Order(unordered: i8) "order" 2 => Pure;
    Not "not" 1 => Pure;
    /// The flag is the answer for null.
    InstanceOf(class: ClassId, null_passes: bool) "instance_of" 1 => Pure;
    /// Whether one class id is a subtype of another.
    IsSubtype "is_subtype" 2 => Pinned;
    /// The class id of an object that is not null.
    ClassOf "class_of" 1 => Pinned;
    Length "length" 1 => Pinned;
    New(class: ClassId) "new" 0 => Allocates;
    /// Takes a length that is not negative.
    NewArray(class: ClassId) "new_array" 1 => Allocates;
    /// `valueOf` of a wrapper class. Takes the value and, if the class has one, its cache.
    Box(class: ClassId, value_offset: u8, storage: Storage) "box" 1..=2 => Allocates;
    /// The address of the cell that a receiver has for a selector.
    InterfaceCell(selector: u32) "interface_cell" 1 => Stays;
    /// Offers escape analysis a state in which it can allocate.
    Checkpoint "checkpoint" 0 => Stays;

    Jump "jump" 0 => Control;
    /// Goes to the first successor if its `Bool` holds.
    Branch "branch" 1 => Control;
    Switch(cases: Switch) "switch" 1 => Control;
    Return "return" 0..=1 => Control;
    /// Throws its argument to the caller.
    Unwind "unwind" 1 => Control;
    Deoptimize(trap: Trap) "deoptimize" 0 => Control;
}

fn foreign_effect(effect: foreign::Effect) -> Effect {
    match effect {
        foreign::Effect::Pure => Effect::Pinned,
        foreign::Effect::Preserves => Effect::Stays,
        foreign::Effect::WritesArrays => Effect::Writes(Place::AllElements),
        foreign::Effect::WritesAnything | foreign::Effect::Leaves => Effect::Barrier,
    }
}

impl Effect {
    /// Whether a node can go once nothing uses its value.
    pub fn is_removable(self) -> bool {
        matches!(self, Effect::Floats | Effect::Pure | Effect::Pinned | Effect::Reads(_) | Effect::Allocates)
    }

    /// Whether a load of `place` before the node can differ from one after it.
    pub fn overwrites(self, place: Place) -> bool {
        match self {
            Effect::Writes(written) => written.overlaps(place),
            Effect::Barrier => true,
            _ => false,
        }
    }
}

impl Op {
    pub fn is_commutative(&self) -> bool {
        matches!(self, Op::Add | Op::Mul | Op::MulHigh | Op::And | Op::Or | Op::Xor | Op::Min | Op::Max)
    }

    /// Whether the collector can run, and move objects, before execution goes on past the node.
    pub fn can_collect(&self) -> bool {
        match self {
            Op::Exit(call) => *call != ExitCall::MonitorExit,
            Op::Poll | Op::Call(_) | Op::InterfaceCell(_) => true,
            _ => self.effect() == Effect::Allocates,
        }
    }
}
