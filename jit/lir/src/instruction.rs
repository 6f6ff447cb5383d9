//! Instructions and their operands. An instruction reads all its uses before it writes any definition.

use crate::{Class, Place, Register, RegisterSet, SiteId, Variable};
use smallvec::SmallVec;

/// What an instruction does. `T` is the target's operation, with its immediates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op<T> {
    Target(T),
    /// Ends a block with one successor.
    Jump,
    /// Ends a block: goes to the first successor if the predicate it uses equals `when`, and otherwise to the second.
    Branch {
        when: bool,
    },
    /// Ends a block: goes to the first successor until the count of the hardware loop at this depth runs out.
    EndLoop {
        depth: u8,
    },
    /// A side exit: leaves for good, through its site, if the predicate it uses equals `when`.
    Guard {
        when: bool,
    },
    /// Ends a block that control never leaves, after a call that does not return.
    Unreachable,

    // The allocator removes the rest, leaving `Move`s where it must.
    /// First in its block; defines values that arrive in fixed registers: arguments, a result or an exception.
    Receive,
    /// Defines a copy of its use, which may be half of a pair.
    Copy,
    /// Defines the low and the high half of the pair it uses.
    Split,
    /// Defines a pair from the low and the high half it uses.
    Join,
    /// Needs its uses in registers, and does nothing.
    Keep,

    /// Made by the allocator, and replaced by target operations along with the frame.
    Move {
        class: Class,
        to: Place,
        from: Place,
    },
}

/// Which registers an operand may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constraint {
    Any,
    /// If one use of an instruction is fixed, all are.
    Fixed(Register),
    /// A use in a register numbered below this.
    Below(u8),
    /// A definition in the register of the use with this index: an accumulator, a post-incremented base, or the value
    /// that a predicated instruction leaves when its predicate fails.
    Tied(u8),
    /// A definition that shares no register with any use.
    Early,
}

/// How much of a variable a use reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Whole,
    Low,
    High,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    /// [`Variable::NONE`] for a register that is not allocated, such as the stack pointer.
    pub variable: Variable,
    pub constraint: Constraint,
    pub part: Part,
    /// Set by the allocator; for a half, the register of that half.
    pub register: Register,
}

impl Operand {
    pub const fn new(variable: Variable, constraint: Constraint) -> Self {
        Operand { variable, constraint, part: Part::Whole, register: Register::general(0) }
    }

    pub const fn any(variable: Variable) -> Self {
        Self::new(variable, Constraint::Any)
    }

    pub const fn fixed(variable: Variable, register: Register) -> Self {
        Operand { register, ..Self::new(variable, Constraint::Fixed(register)) }
    }

    pub const fn tied(variable: Variable, use_index: u8) -> Self {
        Self::new(variable, Constraint::Tied(use_index))
    }

    /// A register that the allocator does not manage, or any register once allocation is over.
    pub const fn physical(register: Register) -> Self {
        Operand { register, ..Self::any(Variable::NONE) }
    }

    pub const fn low(self) -> Self {
        Operand { part: Part::Low, ..self }
    }

    pub const fn high(self) -> Self {
        Operand { part: Part::High, ..self }
    }

    pub fn is_variable(&self) -> bool {
        self.variable != Variable::NONE
    }
}

impl From<Variable> for Operand {
    fn from(variable: Variable) -> Self {
        Operand::any(variable)
    }
}

/// A class of memory. Accesses of different classes never overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Alias(pub u32);

impl Alias {
    /// Overlaps every class.
    pub const ANY: Alias = Alias(0);
    /// Spill slots and stack arguments, all addressed by a constant offset from the stack pointer.
    pub const STACK: Alias = Alias(1);
    /// The first class that the selector may give its own meaning.
    pub const FIRST_FREE: u32 = 2;

    /// Classes take the bits below this one; those above describe a stream.
    const CARRIED: u32 = 1 << 15;

    /// A part of this class that is disjoint from the other parts with the same nonzero `scope`, for as long as one
    /// innermost loop runs. Unless it is `carried`, different iterations also touch different memory.
    pub fn stream(self, scope: u8, index: u8, carried: bool) -> Alias {
        Alias(self.0 | u32::from(scope) << 24 | u32::from(index) << 16 | if carried { Alias::CARRIED } else { 0 })
    }

    pub fn overlaps(self, other: Alias) -> bool {
        if self.shares_scope(other) {
            return self == other;
        }
        (self.0 ^ other.0).is_multiple_of(Alias::CARRIED) || self == Alias::ANY || other == Alias::ANY
    }

    /// Whether they can overlap in two different iterations of the innermost loop that holds both.
    pub fn overlaps_across_iterations(self, other: Alias) -> bool {
        self.overlaps(other) && (!self.shares_scope(other) || self.0 & Alias::CARRIED != 0)
    }

    /// Whether both are streams of one loop.
    pub fn shares_scope(self, other: Alias) -> bool {
        self.0 >> 24 != 0 && self.0 >> 24 == other.0 >> 24
    }
}

/// What an instruction does to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    None,
    /// May fault unless the guards and branches before it have passed.
    Load(Alias),
    /// Cannot fault, so it may run early.
    SafeLoad(Alias),
    /// Writes, and perhaps also reads.
    Store(Alias),
    /// Stays in order with every other access and guard, and shares a packet with no access.
    Ordered,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Instruction<T> {
    pub op: Op<T>,
    pub defs: SmallVec<[Operand; 2]>,
    pub uses: SmallVec<[Operand; 3]>,
    pub access: Access,
    /// The registers that a call destroys, after reading its uses and before writing its definitions.
    pub clobbers: Option<&'static RegisterSet>,
    /// Belongs to this instruction alone. The collector may run at any site but a guard's, so nothing moves across.
    pub site: Option<SiteId>,
    /// Has one definition and uses no variable, and may be repeated anywhere in place of a spill.
    pub rematerializable: bool,
}

impl<T> Instruction<T> {
    pub fn new(op: Op<T>, defs: &[Operand], uses: &[Operand]) -> Self {
        Instruction {
            op,
            defs: SmallVec::from_slice(defs),
            uses: SmallVec::from_slice(uses),
            access: Access::None,
            clobbers: None,
            site: None,
            rematerializable: false,
        }
    }

    pub fn with_access(self, access: Access) -> Self {
        Instruction { access, ..self }
    }

    /// Whether the collector can run here and the method then go on.
    pub fn is_safepoint(&self) -> bool {
        self.site.is_some() && !matches!(self.op, Op::Guard { .. })
    }

    pub fn used_variables(&self) -> impl Iterator<Item = Variable> {
        self.uses.iter().filter(|operand| operand.is_variable()).map(|operand| operand.variable)
    }

    pub fn defined_variables(&self) -> impl Iterator<Item = Variable> {
        self.defs.iter().filter(|operand| operand.is_variable()).map(|operand| operand.variable)
    }
}
