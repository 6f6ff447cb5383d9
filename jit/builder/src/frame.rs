//! The abstract frame of the method being parsed, and the states that are taken of it.

use crate::Builder;
use basalt_classfile::Bci;
use basalt_graph::{FrameState, Node, Op, State, Type, Value};
use basalt_layout::Kind;
use basalt_layout::site::Resume;
use smallvec::SmallVec;

/// After this many instructions a new state is taken, so that the old one's values do not stay in registers.
const STATE_LIFETIME: u32 = 32;

/// Slots as in the JVM: a `long` or `double` is followed by a dead one. A local is dead from its last read on.
#[derive(Clone, Default)]
pub struct Frame {
    pub locals: SmallVec<[Value; 12]>,
    pub stack: SmallVec<[Value; 8]>,
    pub locks: SmallVec<[Value; 2]>,
}

impl Frame {
    pub fn new(max_locals: u16) -> Frame {
        Frame { locals: SmallVec::from_elem(Value::DEAD, max_locals.into()), ..Frame::default() }
    }

    pub fn slots(&self) -> impl Iterator<Item = Value> {
        self.locals.iter().chain(&self.stack).chain(&self.locks).copied()
    }

    pub fn slot_mut(&mut self, index: usize) -> &mut Value {
        self.locals.iter_mut().chain(&mut self.stack).chain(&mut self.locks).nth(index).expect("the slot exists")
    }

    pub fn pop(&mut self, kind: Kind) -> Value {
        let value = self.peek(kind.words());
        self.drop_slots(kind.words());
        value
    }

    /// The value that starts `depth` slots below the top.
    pub fn peek(&self, depth: usize) -> Value {
        self.stack[self.stack.len() - depth]
    }

    pub fn drop_slots(&mut self, count: usize) {
        self.stack.truncate(self.stack.len() - count);
    }
}

impl Builder<'_, '_> {
    /// Pushes nothing for a `Void`.
    pub(crate) fn push(&mut self, value: Value) {
        let slots = self.ir.graph[value].ty.kind().map_or(0, Kind::words);
        self.frame.stack.extend_from_slice(&[value, Value::DEAD][..slots]);
    }

    pub(crate) fn state(&mut self, bci: Bci, resume: Resume) -> State {
        self.ir.graph.states.push(FrameState {
            method: self.here.plan.id,
            bci: bci as u16,
            resume,
            caller: self.here.caller_state,
            values: self.frame.slots().collect(),
            local_count: self.frame.locals.len() as u16,
            stack_count: self.frame.stack.len() as u16,
            objects: Vec::new(),
        })
    }

    /// The state before the current instruction, whose operands are still on the stack.
    pub(crate) fn state_before(&mut self) -> State {
        let state = self.state(self.here.bci, Resume::At);
        self.resumable = Some((state, self.bytecodes));
        state
    }

    /// The state before the current instruction, or an earlier one that leads to it.
    pub(crate) fn resumable_state(&mut self) -> State {
        self.resumable.map_or_else(|| self.state_before(), |(state, _)| state)
    }

    /// Takes the state for the guards to come as early as it can be, or between statements. It then holds no
    /// temporaries, which leaves those free to be fused, moved or dropped.
    pub(crate) fn renew_state(&mut self) {
        let is_stale = |(_, made)| self.bytecodes - made >= STATE_LIFETIME && self.frame.stack.is_empty();
        if self.resumable.is_none_or(is_stale) {
            self.state_before();
        }
    }

    /// Adds a node that must not run twice.
    pub(crate) fn side_effect(&mut self, node: Node) -> Value {
        self.resumable = None;
        self.ir.add(node)
    }

    /// Lets escape analysis materialize objects just before the current instruction takes effect.
    pub(crate) fn checkpoint(&mut self) {
        self.checkpoint_at(self.here.bci, Resume::At);
    }

    pub(crate) fn checkpoint_at(&mut self, bci: Bci, resume: Resume) {
        if self.has_allocated {
            let state = self.state(bci, resume);
            self.ir.add(Node::new(Op::Checkpoint, Type::Void, &[]).with_state(state));
        }
    }
}
