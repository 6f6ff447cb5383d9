//! Allocation out of the thread's buffer. Neighbouring allocations of known size share one bump of its pointer.

use super::{Lowering, RARELY, header};
use basalt_graph::{Access, Condition, Fact, Node, Op, Place, Referent, State, Type, Value};
use basalt_jit_interface::Form;
use basalt_layout::foreign::ExitCall;
use basalt_layout::object::{ALIGNMENT, CLASS_OFFSET, ELEMENTS_OFFSET, LENGTH_OFFSET};
use basalt_layout::{ClassId, Storage};

/// The runtime places anything larger, so that it wastes no buffer.
const MAX_INLINE_BYTES: i64 = 16 << 10;

/// An `Allocate` that can still grow, because no node since has a state.
#[derive(Clone, Copy)]
pub struct OpenAllocation {
    start: Value,
    bytes: i64,
}

impl Lowering<'_, '_> {
    pub(super) fn new_instance(&mut self, class: ClassId, state: Option<State>) -> Value {
        match self.ir.vm().class(class).form {
            Form::Concrete { bytes, .. } if i64::from(bytes) <= MAX_INLINE_BYTES => {
                let bytes = self.ir.graph.int(bytes as i32);
                self.bump(class, bytes, state)
            }
            _ => self.ask_runtime(ExitCall::NewInstance, class, &[], state),
        }
    }

    pub(super) fn new_array(&mut self, class: ClassId, length: Value, state: Option<State>) -> Value {
        let Form::Array { element, .. } = self.ir.vm().class(class).form else {
            unreachable!("an array has an array class")
        };
        let is_small = self.ir.compare_with(Condition::BelowEq, length, MAX_INLINE_BYTES >> element.log2_bytes());
        let inline = |this: &mut Self| {
            let data = this.ir.with_constant(Op::Shl, length, element.log2_bytes().into());
            let padded = this.ir.with_constant(Op::Add, data, (ELEMENTS_OFFSET + ALIGNMENT - 1).into());
            let bytes = this.ir.with_constant(Op::And, padded, -i64::from(ALIGNMENT));
            let array = this.bump(class, bytes, state);
            this.ir.op(Op::Store(header(LENGTH_OFFSET)), Type::Void, &[array, length]);
            array
        };
        let array = self.either(is_small, 1.0 - RARELY, inline, |this| {
            this.ask_runtime(ExitCall::NewArray, class, &[length], state)
        });
        self.note_new(array, class)
    }

    pub(super) fn boxed(&mut self, node: &Node) -> Value {
        let Op::Box(class, offset, storage) = node.op else { unreachable!("the caller has matched it") };
        let value = node.args[0];
        let allocate = |this: &mut Self| {
            let object = this.new_instance(class, node.state);
            let access = Access::new(Place::Field { holder: class, offset: offset.into() }, storage, offset.into());
            this.ir.op(Op::Store(access), Type::Void, &[object, value]);
            object
        };
        let Some(&cache) = node.args.get(1) else { return allocate(self) };
        let index = self.ir.with_constant(Op::Sub, value, crate::lowest_cached(storage));
        let length = self.ir.length(cache);
        let length = self.ir.graph.as_constant(length).expect("the cache is a constant array");
        let is_cached = self.ir.compare_with(Condition::Below, index, length);
        let look_up = |this: &mut Self| {
            let index = if storage == Storage::Long { this.ir.op(Op::Convert, Type::Int, &[index]) } else { index };
            this.ir.op(Op::Load(Access::element(Storage::Reference)), Type::Reference, &[cache, index])
        };
        let object = self.either(is_cached, 0.3, look_up, allocate);
        self.ir.graph.set_fact(object, Fact::Referent(Referent::exactly(class)));
        object
    }

    fn bump(&mut self, class: ClassId, bytes: Value, state: Option<State>) -> Value {
        let size = self.ir.graph.as_constant(bytes);
        let object = match self.open.zip(size).filter(|(open, size)| open.bytes + size <= MAX_INLINE_BYTES) {
            Some((open, size)) => {
                self.open = Some(OpenAllocation { bytes: open.bytes + size, ..open });
                self.ir.graph[open.start].args[0] = self.ir.graph.constant(Type::Int, open.bytes + size);
                let offset = self.ir.graph.constant(Type::Int, open.bytes);
                self.ir.op(Op::Add, Type::Reference, &[open.start, offset])
            }
            None => {
                self.fresh.clear();
                let start = self.ir.add(Node { state, ..Node::new(Op::Allocate, Type::Reference, &[bytes]) });
                self.open = size.map(|bytes| OpenAllocation { start, bytes });
                start
            }
        };
        let id = self.ir.class_id(class);
        self.ir.op(Op::Store(header(CLASS_OFFSET)), Type::Void, &[object, id]);
        self.note_new(object, class)
    }

    fn ask_runtime(&mut self, call: ExitCall, class: ClassId, operands: &[Value], state: Option<State>) -> Value {
        self.fresh.clear();
        self.open = None;
        let operands = [&[self.ir.class_id(class)], operands].concat();
        let object = self.ir.add(Node { state, ..Node::new(Op::Exit(call), Type::Reference, &operands) });
        self.note_new(object, class)
    }

    fn note_new(&mut self, object: Value, class: ClassId) -> Value {
        self.ir.graph.set_fact(object, Fact::Referent(Referent::exactly(class)));
        self.fresh.push(object);
        object
    }
}
