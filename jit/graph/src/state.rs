//! Frame states: how the interpreter would continue from a point in the graph.

use crate::Value;
use basalt_layout::site::{Resume, Shape};
use basalt_layout::{ClassId, MethodId, Storage};

crate::entity!(State "s");

/// One Java frame. Nodes share states, so a pass that changes one for a single node copies it first.
#[derive(Clone, Debug, PartialEq)]
pub struct FrameState {
    pub method: MethodId,
    pub bci: u16,
    pub resume: Resume,
    /// The frame that this method was inlined into.
    pub caller: Option<State>,
    /// The local slots, the operand-stack slots and the locked objects; [`Value::DEAD`] where nothing is needed.
    /// A lock on an [`Op::Virtual`](crate::Op::Virtual) was elided.
    pub values: Vec<Value>,
    pub local_count: u16,
    pub stack_count: u16,
    /// In a node's own state, every virtual object that it or its callers can reach.
    pub objects: Vec<VirtualState>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct VirtualState {
    /// The [`Op::Virtual`](crate::Op::Virtual) that stands for it.
    pub object: Value,
    pub class: ClassId,
    pub shape: Shape,
    /// The offset, storage and value of each field that was written.
    pub fields: Vec<(u32, Storage, Value)>,
}

impl FrameState {
    pub fn locals(&self) -> &[Value] {
        &self.values[..self.local_count.into()]
    }

    pub fn stack(&self) -> &[Value] {
        &self.values[self.local_count.into()..][..self.stack_count.into()]
    }

    pub fn locks(&self) -> &[Value] {
        &self.values[usize::from(self.local_count) + usize::from(self.stack_count)..]
    }

    /// The values that this frame needs, without its callers'.
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        let fields = self.objects.iter().flat_map(|object| object.fields.iter().map(|field| field.2));
        self.values.iter().copied().filter(|&value| value != Value::DEAD).chain(fields)
    }

    pub fn uses_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let fields = self.objects.iter_mut().flat_map(|object| object.fields.iter_mut().map(|field| &mut field.2));
        self.values.iter_mut().filter(|value| **value != Value::DEAD).chain(fields)
    }
}
