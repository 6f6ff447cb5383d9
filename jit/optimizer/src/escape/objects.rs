//! The state of the tracked objects at one point.

use super::Analysis;
use basalt_graph::{Access, Block, Node, Op, State, Type, Value};
use basalt_jit_interface::Form;
use basalt_layout::ClassId;
use basalt_layout::site::Shape;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use std::rc::Rc;

const MAX_ARRAY_LENGTH: i64 = 32;
const MAX_FIELDS: usize = 64;

/// What all objects of one class, and length, have in common.
pub struct Layout {
    pub class: ClassId,
    pub shape: Shape,
    /// An unindexed access to each field or element.
    pub slots: Vec<Access>,
    /// The op that allocates one, and its arguments apart from a box's value.
    pub op: Op,
    pub operands: SmallVec<[Value; 1]>,
}

#[derive(Clone)]
pub struct Object {
    pub layout: Rc<Layout>,
    /// The value in each slot.
    pub fields: SmallVec<[Value; 6]>,
    pub locks: u32,
    /// The allocations that may have made it.
    pub origins: SmallVec<[Value; 2]>,
}

impl Object {
    /// Whether one virtual object can stand for both.
    pub fn resembles(&self, other: &Object) -> bool {
        Rc::ptr_eq(&self.layout, &other.layout) && self.locks == other.locks
    }
}

#[derive(Clone)]
pub enum Presence {
    Virtual(Rc<Object>),
    Escaped(Value),
}

/// Blocks share their objects until one of them writes.
#[derive(Clone)]
pub struct Heap {
    /// Where materializations go.
    pub block: Block,
    /// By the `Virtual` that names each.
    objects: Rc<FxHashMap<Value, Presence>>,
    /// A state that is still good here, since nothing has happened after it.
    pub checkpoint: Option<State>,
}

impl Heap {
    pub fn new(block: Block) -> Heap {
        Heap { block, objects: Rc::default(), checkpoint: None }
    }

    pub fn set(&mut self, name: Value, presence: Presence) {
        Rc::make_mut(&mut self.objects).insert(name, presence);
    }

    pub fn get(&self, name: Value) -> Option<&Presence> {
        self.objects.get(&name)
    }

    pub fn virtual_object(&self, name: Value) -> Option<&Rc<Object>> {
        if let Presence::Virtual(object) = self.get(name)? { Some(object) } else { None }
    }

    pub fn object_mut(&mut self, name: Value) -> &mut Object {
        match Rc::make_mut(&mut self.objects).get_mut(&name) {
            Some(Presence::Virtual(object)) => Rc::make_mut(object),
            _ => unreachable!("{name:?} is not virtual"),
        }
    }

    /// The real object if it has escaped, and otherwise `value` itself.
    pub fn current(&self, value: Value) -> Value {
        if let Some(&Presence::Escaped(real)) = self.get(value) { real } else { value }
    }

    /// The virtual objects that `roots` lead to.
    pub fn closure(&self, roots: impl Iterator<Item = Value>) -> Vec<(Value, Rc<Object>)> {
        let mut found: Vec<(Value, Rc<Object>)> = Vec::new();
        let mut pending: Vec<_> = roots.collect();
        while let Some(name) = pending.pop() {
            if let Some(object) = self.virtual_object(name).filter(|_| found.iter().all(|(seen, _)| *seen != name)) {
                pending.extend(&object.fields);
                found.push((name, object.clone()));
            }
        }
        found
    }
}

impl Analysis<'_> {
    pub(super) fn new_name(&mut self) -> Value {
        self.graph.create(Node::new(Op::Virtual, Type::Reference, &[]))
    }

    /// The object that an allocation makes, or why it cannot be virtual.
    pub(super) fn new_object(&mut self, allocation: Value) -> Result<Object, &'static str> {
        let Node { op, ref args, .. } = self.graph[allocation];
        let first = args.first().map(|&arg| self.alias(arg));
        let key = match (op, first) {
            (Op::NewArray(class), Some(length)) => match self.graph.as_constant(length) {
                Some(length @ 0..=MAX_ARRAY_LENGTH) => (class, length as u32),
                Some(_) => return Err("the array is too long"),
                None => return Err("the array's length is not constant"),
            },
            (Op::Box(class, ..), _) => (class, 1),
            (Op::New(class), _) => (class, 0),
            _ => unreachable!("{op:?} is no allocation"),
        };
        if !self.layouts.contains_key(&key) {
            let layout = self.layout(allocation, key)?;
            self.layouts.insert(key, Rc::new(layout));
        }
        let layout = self.layouts[&key].clone();
        let fields = match layout.shape {
            Shape::Boxed => first.into_iter().collect(),
            _ => layout.slots.iter().map(|slot| self.graph.constant(slot.storage.into(), 0)).collect(),
        };
        Ok(Object { layout, fields, locks: 0, origins: smallvec![allocation] })
    }

    fn layout(&mut self, allocation: Value, (class, length): (ClassId, u32)) -> Result<Layout, &'static str> {
        let op = self.graph[allocation].op;
        let fields = || {
            self.vm
                .fields(class)
                .into_iter()
                .filter(|field| !field.is_static)
                .map(|field| Access { ordered: false, ..Access::field(&field) })
        };
        let (shape, slots, operands): (_, Vec<_>, _) = match (op, self.vm.class(class).form) {
            (Op::Box(..), _) => (Shape::Boxed, fields().collect(), self.graph[allocation].args[1..].into()),

            (_, Form::Array { element, .. }) => {
                let first = Access::element(element);
                let slots = (0..length as i32).map(|index| Access {
                    offset: first.offset + (index << first.scale),
                    scale: 0,
                    ..first
                });
                (Shape::Array { length }, slots.collect(), smallvec![self.graph.int(length as i32)])
            }
            _ => (Shape::Instance, fields().collect(), SmallVec::new()),
        };
        if slots.len() > MAX_FIELDS {
            Err("it has too many fields")
        } else {
            Ok(Layout { class, shape, slots, op, operands })
        }
    }
}
