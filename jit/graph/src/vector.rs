//! Operations on vectors of integers. No vector, pair or mask is live across a node that can collect.

use crate::{Place, Range};

/// The length of a [`Type::Vector`](crate::Type::Vector).
pub const VECTOR_BYTES: i32 = 128;

/// How an operation reads the lanes of its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lane {
    /// 1, 2 or 4.
    pub bytes: u8,
    pub signed: bool,
}

impl Lane {
    pub const fn signed(bytes: u8) -> Lane {
        Lane { bytes, signed: true }
    }

    pub const fn unsigned(bytes: u8) -> Lane {
        Lane { bytes, signed: false }
    }

    pub fn range(self) -> Range {
        let size = 1 << (8 * self.bytes);
        if self.signed { Range::new(-size / 2, size / 2 - 1) } else { Range::new(0, size - 1) }
    }
}

/// A vector of memory, `offset` bytes from an `Address`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VectorAccess {
    pub place: Place,
    pub offset: i32,
    /// Whether the address is rounded down to a multiple of [`VECTOR_BYTES`].
    pub aligned: bool,
}

/// Arithmetic wraps unless it says otherwise. A *wide* result is a pair with lanes twice as wide: the results for the
/// even lanes, then those for the odd ones. An operation that *accumulates* may take a third argument, to which it adds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VectorOp {
    /// The low bits of a 32-bit scalar in every lane.
    Splat,
    /// Each byte holds its own index.
    Ramp,
    /// The first four bytes, as an `Int`.
    FirstWord,
    Add,
    Sub,
    AddSaturated,
    SubSaturated,
    /// For lanes of at least 2 bytes, as are `Shl`, and `Shr` of signed lanes.
    Mul,
    Min,
    Max,
    Abs,
    /// Not for signed bytes.
    AbsDifference,
    /// Half the exact sum, rounded down, or else up.
    Average {
        up: bool,
    },
    /// These four also apply to masks.
    And,
    Or,
    Xor,
    Not,
    /// By an `Int` that is less than the lane's width, or, for lanes of 4 bytes, by a vector of such counts.
    Shl,
    Shr,
    /// These two give masks.
    Equal,
    Greater,
    /// Takes a mask, the lanes where it holds, and the lanes elsewhere.
    Select,
    /// A mask of the first bytes: from 0 up to all but one, or else from 1 up to all.
    Prefix {
        may_be_empty: bool,
    },
    Widen,
    /// Wide, and accumulates. Not for signed bytes.
    AddWide,
    /// Wide, and accumulates. If `mixed`, the second argument's lanes are signed and the first's are not.
    MulWide {
        mixed: bool,
    },
    /// Adds each four neighbouring products of bytes into a word, and accumulates.
    Dot {
        mixed: bool,
    },
    /// The two vectors of a pair, and the pair of two vectors.
    Even,
    Odd,
    Join,
    /// Undoes `Widen`, given its two vectors. For lanes of 4 bytes, a third argument may first shift them right.
    Pack,
    /// Like `Pack` with a shift of less than half the lane's width, but saturating. See [`VectorOp::can_pack`].
    PackSaturated {
        signed: bool,
        rounds: bool,
    },
    /// Interleaves the lanes of the two halves of a vector, and `Deal` undoes that. For lanes of at most 2 bytes.
    Shuffle,
    Deal,
    /// The even, or else the odd, lanes of two vectors in a row.
    Gather {
        odd: bool,
    },
    /// A pair that holds the lanes of two vectors in turn, in order.
    Interleave,
    /// Takes bytes and controls. For each bit from the lowest, every byte whose control has it is replaced with the
    /// byte whose index differs in that bit.
    Permute,
    /// Moves the bytes down by an `Int`, and around.
    Rotate,
    /// Of two vectors in a row, the bytes that start before the second by the low bits of an `Int`.
    AlignBack,
}

impl VectorOp {
    /// Whether `PackSaturated` exists from these lanes to those half as wide.
    pub fn can_pack(from: Lane, signed: bool, rounds: bool) -> bool {
        match (from.bytes, from.signed) {
            (4, true) => signed || !rounds,
            (2, true) => !signed || !rounds,
            (2, false) => !signed,
            _ => false,
        }
    }
}
