//! Bounds the work on one method. Frames times locals, or instructions times handlers, can reach billions in a crafted
//! file of modest size; the largest methods that compilers write use a small fraction of the budget.

use crate::error::{Result, invalid};

const STEPS: usize = 1 << 28;

/// The price of keeping one slot, which caps a method's frames at 64 MB.
const STEPS_PER_KEPT_SLOT: usize = 32;

pub(crate) struct Budget(usize);

impl Budget {
    pub fn new() -> Self {
        Budget(STEPS)
    }

    /// A step is a slot copied or compared, a handler considered, or a byte of a name read.
    pub fn spend(&mut self, steps: usize) -> Result<()> {
        self.0 = self.0.checked_sub(steps).ok_or_else(|| invalid!("Code is too complex to verify"))?;
        Ok(())
    }

    pub fn keep(&mut self, slots: usize) -> Result<()> {
        self.spend(slots.saturating_mul(STEPS_PER_KEPT_SLOT))
    }
}
