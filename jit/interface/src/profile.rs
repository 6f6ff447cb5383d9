//! What the interpreter saw at one instruction.

use basalt_layout::ClassId;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BranchProfile {
    pub taken: u32,
    pub not_taken: u32,
}

/// The receivers of a call, or the operands of `checkcast`, `instanceof` or `aastore`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TypeProfile {
    /// Most frequent first.
    pub classes: Vec<(ClassId, u32)>,
    /// How many objects had classes for which there was no room.
    pub others: u32,
    pub saw_null: bool,
}

impl TypeProfile {
    pub fn total(&self) -> u64 {
        self.classes.iter().map(|&(_, count)| u64::from(count)).sum::<u64>() + u64::from(self.others)
    }
}
