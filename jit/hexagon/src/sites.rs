//! Describes a frame state to the runtime, once the allocator has placed its values.

use basalt_graph::{FrameState, Graph, Op, State, Table, Value, VirtualState};
use basalt_layout::site::{self, Derived, JavaFrame, Location, Lock, OnException, Resume, Site, Trap};
use basalt_layout::site::{VirtualField, VirtualObject};
use basalt_lir::{self as lir, Part, Place};

/// What selection knows about a site.
#[derive(PartialEq)]
pub struct Origin {
    pub state: Option<State>,
    /// What each of the site's first variables is for.
    pub values: Vec<Holding>,
    pub trap: Option<Trap>,
    pub on_exception: OnException,
}

/// A value of the graph is this part of a variable, plus a constant.
#[derive(Clone, Copy, PartialEq)]
pub struct Holding {
    pub value: Value,
    pub part: Part,
    pub addend: i32,
}

pub struct Describer<'a> {
    graph: &'a Graph,
    /// Where the spill area starts, from the frame pointer.
    spill_offset: i32,
    /// Holds the values of the site being described.
    locations: Table<Value, (Location, i32)>,
}

impl<'a> Describer<'a> {
    pub fn new(graph: &'a Graph, spill_offset: i32) -> Self {
        Describer { graph, spill_offset, locations: Table::filled(graph.nodes.len(), (Location::Register(0), 0)) }
    }

    pub fn describe(&mut self, allocated: &lir::Site, origin: &Origin, offset: u32, landing: Option<u32>) -> Site {
        for (&Holding { value, part, addend }, &place) in origin.values.iter().zip(&allocated.places) {
            self.locations[value] = (self.location(place, (part == Part::High).into()), addend);
        }
        let innermost = origin.state.map(|state| &self.graph[state]);
        let objects = innermost.map_or(&[][..], |frame| &frame.objects);
        let frames = origin.state.into_iter().flat_map(|state| self.graph.frames(state));
        let mut frames: Vec<JavaFrame> = frames.map(|frame| self.frame(frame, objects)).collect();
        frames.reverse();
        let derived = |&(pointer, base)| Derived { pointer: self.location(pointer, 0), base: self.location(base, 0) };
        Site {
            offset,
            references: allocated.references.iter().map(|&place| self.location(place, 0)).collect(),
            derived: allocated.derived.iter().map(derived).collect(),
            frames,
            resume: innermost.map_or(Resume::At, |frame| frame.resume),
            objects: objects.iter().map(|object| self.object(object, objects)).collect(),
            on_exception: landing.map_or(origin.on_exception, OnException::Land),
            trap: origin.trap,
        }
    }

    fn location(&self, place: Place, word: u8) -> Location {
        match place {
            Place::Register(register) => Location::Register(register.number() + word),
            Place::Slot(offset) => Location::Frame(self.spill_offset + offset as i32 + 4 * i32::from(word)),
        }
    }

    fn frame(&self, frame: &FrameState, objects: &[VirtualState]) -> JavaFrame {
        let values = |values: &[Value]| values.iter().map(|&value| self.value(value, objects)).collect();
        let lock = |&object: &Value| Lock {
            object: self.value(object, objects),
            elided: self.graph[object].op == Op::Virtual,
        };
        JavaFrame {
            method: frame.method,
            bci: frame.bci,
            locals: values(frame.locals()),
            stack: values(frame.stack()),
            locks: frame.locks().iter().map(lock).collect(),
        }
    }

    fn object(&self, object: &VirtualState, objects: &[VirtualState]) -> VirtualObject {
        let written = object.fields.iter().filter(|field| self.graph.as_constant(field.2) != Some(0));
        let fields = written.map(|&(offset, storage, value)| VirtualField {
            offset,
            storage,
            value: self.value(value, objects),
        });
        VirtualObject { class: object.class, shape: object.shape, fields: fields.collect() }
    }

    fn value(&self, value: Value, objects: &[VirtualState]) -> site::Value {
        if value == Value::DEAD {
            return site::Value::Dead;
        }
        let node = &self.graph[value];
        let kind = || node.ty.kind().expect("a frame state holds only Java values");
        match node.op {
            Op::Const(bits) => site::Value::Constant(kind(), bits as u64 & u64::MAX >> (64 - node.ty.bits())),
            Op::Object(object, _) => site::Value::Object(object),
            Op::Virtual => {
                let index = objects.iter().position(|it| it.object == value);
                site::Value::Virtual(index.expect("a state lists the virtual objects that it reaches") as u16)
            }
            _ => match self.locations[value] {
                (location, 0) => site::Value::At(kind(), location),
                (location, addend) => site::Value::Sum(location, addend),
            },
        }
    }
}
