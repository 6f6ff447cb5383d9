//! Instruction classes: what decides slots, pairing rules and stalls.

/// A number in brackets is the size of the access in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// 32-bit operations that any slot can do.
    Alu,
    /// Shifts, bit operations and 64-bit operations.
    Wide,
    PredicateLogic,
    /// Like `Wide`, but the predicate is ready too late for a `.new` reader.
    LatePredicate,
    Multiply,
    Float,
    FloatCompare,
    Load(u8),
    Store(u8),
    /// Changes memory in place.
    Update(u8),
    LoadLocked(u8),
    StoreConditional(u8),
    Cache,
    AllocFrame,
    DeallocFrame,
    Return,
    Jump,
    CompoundJump,
    MoveJump,
    NewValueJump,
    JumpRegister,
    Call,
    CallRegister,
    /// Loop set-up and control registers.
    Control,
    /// Alone in its packet.
    Solo,
    VectorAlu,
    VectorAluDouble,
    VectorMultiply,
    VectorMultiplyDouble,
    VectorShift,
    VectorPermute,
    VectorPermuteShift,
    VectorLoad,
    VectorLoadUnaligned,
    VectorStore,
    VectorStoreUnaligned,
}

use Class::*;

impl Class {
    /// One bit for each slot that can run it.
    #[inline]
    pub const fn slots(self) -> u8 {
        match self {
            Alu | Jump | CompoundJump | Solo => 0b1111,
            VectorAlu | VectorAluDouble | VectorShift | VectorPermute | VectorPermuteShift => 0b1111,
            Wide | PredicateLogic | LatePredicate | Multiply | Float | FloatCompare | MoveJump | Call => 0b1100,
            VectorMultiply | VectorMultiplyDouble => 0b1100,
            Load(_) | Store(_) | DeallocFrame | VectorLoad => 0b0011,
            Update(_) | LoadLocked(_) | StoreConditional(_) | Cache | AllocFrame | Return | NewValueJump => 0b0001,
            VectorLoadUnaligned | VectorStore | VectorStoreUnaligned => 0b0001,
            JumpRegister | CallRegister => 0b0100,
            Control => 0b1000,
        }
    }

    /// The sets of vector units, any one of which can run it.
    pub(crate) const fn vector_units(self) -> &'static [u8] {
        const PERMUTE: u8 = 1;
        const SHIFT: u8 = 2;
        const MULTIPLIERS: [u8; 2] = [4, 8];
        match self {
            VectorAlu | VectorLoad | VectorStore => &[PERMUTE, SHIFT, MULTIPLIERS[0], MULTIPLIERS[1]],
            VectorAluDouble => &[PERMUTE | SHIFT, MULTIPLIERS[0] | MULTIPLIERS[1]],
            VectorMultiply => &MULTIPLIERS,
            VectorMultiplyDouble => &[MULTIPLIERS[0] | MULTIPLIERS[1]],
            VectorShift => &[SHIFT],
            VectorPermute | VectorLoadUnaligned | VectorStoreUnaligned => &[PERMUTE],
            VectorPermuteShift => &[PERMUTE | SHIFT],
            _ => &[0],
        }
    }

    #[inline]
    pub const fn is_vector(self) -> bool {
        self.is_vector_access()
            || matches!(self, VectorAlu | VectorAluDouble | VectorMultiply | VectorMultiplyDouble)
            || matches!(self, VectorShift | VectorPermute | VectorPermuteShift)
    }

    const fn is_vector_access(self) -> bool {
        matches!(self, VectorLoad | VectorLoadUnaligned | VectorStore | VectorStoreUnaligned)
    }

    #[inline]
    pub const fn loads(self) -> bool {
        matches!(self, Load(_) | Update(_) | LoadLocked(_) | DeallocFrame | Return | VectorLoad | VectorLoadUnaligned)
    }

    #[inline]
    pub const fn stores(self) -> bool {
        matches!(
            self,
            Store(_) | Update(_) | StoreConditional(_) | Cache | AllocFrame | VectorStore | VectorStoreUnaligned
        )
    }

    #[inline]
    pub const fn accesses_memory(self) -> bool {
        self.loads() || self.stores()
    }

    /// Whether its predicate is ready in time for a `.new` reader.
    #[inline]
    pub const fn forwards_predicate(self) -> bool {
        matches!(self, Alu | Wide | PredicateLogic | FloatCompare | CompoundJump)
    }

    /// The size of an access that has an address operand.
    pub const fn access_bytes(self) -> Option<u8> {
        match self {
            Load(bytes) | Store(bytes) | Update(bytes) | LoadLocked(bytes) | StoreConditional(bytes) => Some(bytes),
            VectorLoad | VectorLoadUnaligned | VectorStore | VectorStoreUnaligned => Some(128),
            _ => None,
        }
    }

    #[inline]
    pub const fn is_call(self) -> bool {
        matches!(self, Call | CallRegister)
    }

    /// Whether it can change the flow of control.
    #[inline]
    pub const fn branches(self) -> bool {
        matches!(self, Jump | CompoundJump | MoveJump | NewValueJump | JumpRegister | Return | Call | CallRegister)
    }

    /// Whether the hardware loses a packet when the next one has a `reader` of this class's result. A store's data is
    /// read late, unlike its address.
    pub const fn stalls(self, reader: Class, as_address: bool) -> bool {
        match self {
            Load(_) | Multiply => as_address || matches!(reader, Multiply),
            Float => as_address || !matches!(reader, Store(_)),
            _ if self.is_vector() => {
                let early = matches!(
                    reader,
                    VectorMultiply | VectorMultiplyDouble | VectorShift | VectorPermute | VectorPermuteShift
                );
                early && !as_address
            }
            _ => false,
        }
    }
}
