//! What each node does to the objects.

use super::objects::{Heap, Presence};
use super::{Analysis, Lesson, is_allocation};
use crate::lowest_cached;
use basalt_graph::{Access, Args, Condition, Effect, Node, Op, Place, Type, Value};
use basalt_layout::Storage;
use basalt_layout::foreign::ExitCall;
use basalt_layout::site::{Resume, Shape};
use basalt_simplify::evaluate;
use std::rc::Rc;

impl Analysis<'_> {
    /// Carries a node out on the virtual objects if it can, in which case the node goes.
    pub(super) fn virtualize(&mut self, heap: &mut Heap, value: Value) -> bool {
        let Node { op, ty, state, .. } = self.graph[value];
        if is_allocation(op) {
            heap.checkpoint = state;
            return self.virtualize_allocation(heap, value);
        }
        if op == Op::Checkpoint {
            heap.checkpoint = state;
            return true;
        }
        if self.graph[value].args.iter().all(|&arg| self.alias(arg) == arg) {
            return false;
        }
        let args: Args = self.graph[value].args.iter().map(|&arg| heap.current(self.alias(arg))).collect();
        let is_lockable = heap.virtual_object(args[0]).is_some_and(|object| object.layout.shape != Shape::Boxed);
        match op {
            Op::Store(access) => {
                let (&stored, address) = args.split_last().expect("a store has a value");
                let Some(slot) = self.slot(heap, access, address) else { return false };
                heap.object_mut(args[0]).fields[slot] = stored;
                heap.checkpoint = None;
            }
            Op::Exit(ExitCall::MonitorEnter) if is_lockable => {
                heap.object_mut(args[0]).locks += 1;
                heap.checkpoint = state;
            }
            Op::Exit(ExitCall::MonitorExit) if is_lockable => {
                heap.object_mut(args[0]).locks -= 1;
                heap.checkpoint = None;
            }
            Op::KeepAlive => return heap.virtual_object(args[0]).is_some(),
            Op::Guard(_) if self.graph.as_constant(args[0]) == Some(1) => heap.checkpoint = state,
            _ => {
                let Some(result) = self.result(heap, op, ty, &args) else { return false };
                self.set_alias(value, result);
            }
        }
        true
    }

    fn virtualize_allocation(&mut self, heap: &mut Heap, allocation: Value) -> bool {
        let is_kept = self.lessons.contains(&Lesson::Keep(allocation));
        let object =
            if is_kept { Err("it is needed where it cannot be allocated") } else { self.new_object(allocation) };
        self.fates.note_allocation(allocation, object.as_ref().err().copied());
        let Ok(object) = object else { return false };
        let name = self.new_name();
        heap.set(name, Presence::Virtual(Rc::new(object)));
        self.set_alias(allocation, name);
        true
    }

    /// The slot of a virtual object that an access covers exactly.
    fn slot(&self, heap: &Heap, access: Access, address: &[Value]) -> Option<usize> {
        let object = heap.virtual_object(address[0]).filter(|_| access.place != Place::Runtime)?;
        let index = address.get(1).map_or(Some(0), |&index| self.graph.as_constant(index))?;
        let offset = i64::from(access.offset) + (index << access.scale);
        object.layout.slots.iter().position(|slot| offset == slot.offset.into() && slot.storage == access.storage)
    }

    /// The value of a node without effects, if the analysis knows it.
    fn result(&mut self, heap: &Heap, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        let layout = heap.virtual_object(args[0]).map(|object| &object.layout);
        let bits = match op {
            Op::Load(access) => {
                let field = heap.virtual_object(args[0])?.fields[self.slot(heap, access, args)?];
                let is_narrow = matches!(access.storage, Storage::Byte | Storage::Char | Storage::Short);
                return Some(if is_narrow {
                    self.emit(heap.block, Node::new(Op::Narrow(access.storage), ty, &[field]))
                } else {
                    field
                });
            }
            Op::ClassOf => layout?.class.0.into(),
            Op::Length => layout?.slots.len() as i64,
            Op::InstanceOf(class, _) => self.vm.is_subtype(layout?.class, class).into(),
            Op::Compare(condition @ (Condition::Eq | Condition::Ne))
                if args.iter().any(|&arg| heap.virtual_object(arg).is_some()) =>
            {
                // A box may turn out to be one from the cache, which other references can hold too.
                let is_box = |arg| heap.virtual_object(arg).is_some_and(|object| object.layout.shape == Shape::Boxed);
                let is_solid =
                    |arg| heap.virtual_object(arg).is_some() && !is_box(arg) || self.graph.as_constant(arg).is_some();
                let is_decided = args[0] == args[1] || args.iter().copied().any(is_solid);
                if !is_decided {
                    return self.compare_box(heap, condition, [args[0], args[1]]);
                }
                ((args[0] == args[1]) == (condition == Condition::Eq)).into()
            }
            _ if op.effect() == Effect::Pure && args.len() <= 2 => {
                let second = args.get(1).map_or(Some(0), |&arg| self.graph.as_constant(arg))?;
                evaluate(op, ty, self.graph[args[0]].ty, self.graph.as_constant(args[0])?, second)?
            }
            _ => return None,
        };
        Some(self.graph.constant(ty, bits))
    }

    /// A virtual box is the same as a real object only if that is the cache's entry for its value.
    fn compare_box(&mut self, heap: &Heap, condition: Condition, [a, b]: [Value; 2]) -> Option<Value> {
        let (boxed, real) = [(a, b), (b, a)].into_iter().find(|&(_, real)| heap.virtual_object(real).is_none())?;
        let boxed = heap.virtual_object(boxed)?;
        let (value, storage) = (boxed.fields[0], boxed.layout.slots[0].storage);
        let Some(&cache) = boxed.layout.operands.first() else {
            return Some(self.graph.constant(Type::Bool, (condition == Condition::Ne).into()));
        };
        let ty = storage.into();
        let (lowest, zero) = (self.graph.constant(ty, lowest_cached(storage)), self.graph.constant(ty, 0));
        let mut add = |op, ty, args: &[Value]| self.emit(heap.block, Node::new(op, ty, args));
        let index = add(Op::Sub, ty, &[value, lowest]);
        let mut length = add(Op::Length, Type::Int, &[cache]);
        if ty == Type::Long {
            length = add(Op::Convert, ty, &[length]);
        }
        let is_cached = add(Op::Compare(Condition::Below), Type::Bool, &[index, length]);
        let mut index = add(Op::Select, ty, &[is_cached, index, zero]);
        if ty == Type::Long {
            index = add(Op::Convert, Type::Int, &[index]);
        }
        let entry = add(Op::Load(Access::element(Storage::Reference)), Type::Reference, &[cache, index]);
        let is_entry = add(Op::Compare(Condition::Eq), Type::Bool, &[entry, real]);
        let is_same = add(Op::And, Type::Bool, &[is_cached, is_entry]);
        Some(if condition == Condition::Eq { is_same } else { add(Op::Not, Type::Bool, &[is_same]) })
    }

    /// Gives a node that stays real objects as arguments, and a state that describes the virtual ones.
    pub(super) fn keep(&mut self, heap: &mut Heap, value: Value) {
        let Node { op, state, .. } = self.graph[value];
        for index in 0..self.graph[value].args.len() {
            let arg = self.alias(self.graph[value].args[index]);
            if self.graph[arg].op == Op::Virtual {
                let real = self.materialize(heap, arg, op);
                self.set_input(value, index, real);
            }
        }
        if let Some(state) = state.filter(|_| self.rewrites && self.liveness.in_state[value]) {
            self.graph[value].state = Some(self.describe(heap, state));
        }

        if matches!(op.effect(), Effect::Writes(_) | Effect::Barrier) {
            heap.checkpoint = None;
        }
        heap.checkpoint = state.filter(|&state| self.graph[state].resume != Resume::After).or(heap.checkpoint);
    }
}
