//! Making virtual objects real: in the code, and in the states that deoptimization reads.

use super::objects::{Heap, Object, Presence};
use super::{Analysis, Lesson};
use basalt_graph::{Access, Block, FrameState, Node, Op, Place, State, Type, Value, VirtualState};
use basalt_layout::Storage;
use basalt_layout::object::LOCK_OFFSET;
use basalt_layout::site::Shape;
use basalt_layout::thread::ThreadHeader;
use std::mem::offset_of;

impl Analysis<'_> {
    /// The real object for `value`, allocated here with all that it holds if it is still virtual. `user` needs it.
    pub(super) fn materialize(&mut self, heap: &mut Heap, value: Value, user: Op) -> Value {
        if heap.virtual_object(value).is_none() {
            return heap.current(value);
        }
        let mut objects = heap.closure([value].into_iter());
        // A box has branches in it; after those, the other objects can share an allocation and need no card marks.
        objects.sort_by_key(|(_, object)| object.layout.shape != Shape::Boxed);
        // The same state serves all the allocations, so a failure among them leaves nothing half made.
        let state = heap.checkpoint.map(|state| if self.rewrites { self.describe(heap, state) } else { state });
        for (name, object) in &objects {
            if state.is_none() || object.locks > 1 {
                self.lessons.extend(object.origins.iter().map(|&origin| Lesson::Keep(origin)));
            }
            self.fates.note_escape(&object.origins, user, heap.checkpoint);
            let boxed = object.fields.first().filter(|_| object.layout.shape == Shape::Boxed);
            let args = boxed.into_iter().chain(&object.layout.operands).copied().collect();
            let real = self.emit(heap.block, Node { op: object.layout.op, ty: Type::Reference, args, state });
            heap.set(*name, Presence::Escaped(real));
        }
        if self.rewrites {
            for (name, object) in objects.iter().filter(|(_, object)| object.layout.shape != Shape::Boxed) {
                self.initialize(heap, heap.current(*name), object);
            }
        }
        heap.current(value)
    }

    fn initialize(&mut self, heap: &Heap, real: Value, object: &Object) {
        for (&slot, &field) in object.layout.slots.iter().zip(&object.fields) {
            if self.graph.as_constant(field) != Some(0) {
                self.emit(heap.block, Node::new(Op::Store(slot), Type::Void, &[real, heap.current(field)]));
            }
        }
        if object.locks > 0 {
            self.lock_unshared(heap.block, real);
        }
    }

    /// No other thread can see the object yet, so a plain store locks it.
    fn lock_unshared(&mut self, block: Block, object: Value) {
        let word = |offset| Access::new(Place::Runtime, Storage::Int, offset);
        let thread = self.graph.floating(Op::Thread, Type::Int);
        let owner = self
            .emit(block, Node::new(Op::Load(word(offset_of!(ThreadHeader, lock_word) as u32)), Type::Int, &[thread]));
        self.emit(block, Node::new(Op::Store(word(LOCK_OFFSET)), Type::Void, &[object, owner]));
    }

    /// A state that holds the objects as they are here.
    pub(super) fn describe(&mut self, heap: &Heap, state: State) -> State {
        let aliases = &self.aliases;
        let look_up = |value| {
            aliases.get(value).copied().filter(|&alias| alias != Value::DEAD).map_or(value, |alias| heap.current(alias))
        };
        let state = self.graph.map_state(state, &mut { look_up });
        let roots =
            self.graph.frames(state).flat_map(FrameState::uses).filter(|&used| self.graph[used].op == Op::Virtual);
        let mut objects: Vec<_> =
            heap.closure(roots).iter().map(|(name, object)| self.snapshot(heap, *name, object)).collect();
        if objects.is_empty() {
            return state;
        }
        let earlier = self.graph[state].clone();
        objects.extend(earlier.objects);
        self.graph.states.push(FrameState { objects, ..earlier })
    }

    fn snapshot(&self, heap: &Heap, name: Value, object: &Object) -> VirtualState {
        let layout = &object.layout;
        let written =
            layout.slots.iter().zip(&object.fields).filter(|(_, field)| self.graph.as_constant(**field) != Some(0));
        let fields = written.map(|(slot, &field)| (slot.offset as u32, slot.storage, heap.current(field))).collect();
        VirtualState { object: name, class: layout.class, shape: layout.shape, fields }
    }
}
