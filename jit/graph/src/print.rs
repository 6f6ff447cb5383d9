//! The graph as text.

use crate::{Access, Block, FrameState, Graph, Op, Place, State, Type, Value};
use basalt_jit_interface::Vm;
use basalt_layout::site::Resume;
use basalt_layout::{ClassId, MethodId};
use std::fmt::{self, Display, Formatter};

pub fn class_name(vm: &dyn Vm, class: ClassId) -> String {
    String::from_utf8_lossy(vm.class(class).name).replace('/', ".")
}

/// As in `java.lang.String.length`.
pub fn method_name(vm: &dyn Vm, method: MethodId) -> String {
    let method = vm.method(method);
    format!("{}.{}", class_name(vm, method.holder), String::from_utf8_lossy(method.name))
}

/// As in `java.lang.String.length:1519`, or with `@` and the bytecode index if the class has no line numbers.
pub fn source_position(vm: &dyn Vm, frame: &FrameState) -> String {
    let (method, name) = (vm.method(frame.method), method_name(vm, frame.method));
    let line = method.code.and_then(|code| code.line_at(method.pool, frame.bci.into()));
    line.map_or_else(|| format!("{name}@{}", frame.bci), |line| format!("{name}:{line}"))
}

impl Graph {
    /// Shows the reachable blocks, with names instead of addresses.
    pub fn display<'a>(&'a self, vm: &'a dyn Vm) -> impl Display + 'a {
        Printer { graph: self, vm }
    }
}

struct Printer<'a> {
    graph: &'a Graph,
    vm: &'a dyn Vm,
}

impl Display for Printer<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.graph.reverse_postorder().into_iter().try_for_each(|block| self.block(f, block))
    }
}

impl Printer<'_> {
    fn block(&self, f: &mut Formatter<'_>, block: Block) -> fmt::Result {
        let body = &self.graph[block];
        write!(f, "{block:?} {:?}:", body.predecessors)?;
        for value in body.values().filter(|&value| value != Value::DEAD) {
            f.write_str("\n    ")?;
            self.node(f, value)?;
        }
        for edge in &body.successors {
            write!(f, " -> {:?} {:.3}", edge.to, edge.probability)?;
        }
        writeln!(f)
    }

    fn node(&self, f: &mut Formatter<'_>, value: Value) -> fmt::Result {
        let node = &self.graph[value];
        if node.ty != Type::Void {
            write!(f, "{value:?}: {:?} = ", node.ty)?;
        }
        f.write_str(node.op.name())?;
        match node.op {
            Op::Parameter(index) => write!(f, " {index}")?,
            Op::Vector(op, lane) => write!(f, " {op:?} {}{}", if lane.signed { 'i' } else { 'u' }, 8 * lane.bytes)?,
            Op::VectorLoad(access) | Op::VectorStore(access) => write!(f, " {:+}", access.offset)?,
            Op::Narrow(storage) => write!(f, " {storage:?}")?,
            Op::Compare(condition) => write!(f, " {condition:?}")?,
            Op::Load(access) | Op::Store(access) | Op::CompareAndSwap(access) => self.access(f, access)?,
            Op::Guard(trap) | Op::Deoptimize(trap) => write!(f, " {}", trap.reason.name())?,
            Op::Leaf(call) => write!(f, " {}", call.linkage().name)?,
            Op::Exit(call) => write!(f, " {}", call.linkage().name)?,
            Op::InstanceOf(class, _) | Op::New(class) | Op::NewArray(class) | Op::Box(class, ..) => {
                write!(f, " {}", class_name(self.vm, class))?
            }
            Op::Switch(cases) => write!(f, " {:?}", self.graph[cases])?,
            _ => {}
        }
        self.operands(f, &node.args)?;
        node.state.map_or(Ok(()), |state| self.state(f, state))
    }

    fn access(&self, f: &mut Formatter<'_>, access: Access) -> fmt::Result {
        match access.place {
            Place::Field { holder, .. } => write!(f, " {}", class_name(self.vm, holder))?,
            Place::Elements(storage) => write!(f, " {storage:?}[]")?,
            place => write!(f, " {place:?}")?,
        }
        write!(f, "{:+}{}", access.offset, if access.ordered { " ordered" } else { "" })
    }

    fn operands(&self, f: &mut Formatter<'_>, values: &[Value]) -> fmt::Result {
        for &value in values {
            match self.graph.nodes.get(value).map(|node| (node.op, node.ty)) {
                None => f.write_str(" _"),
                Some((Op::Const(_), Type::Reference)) => f.write_str(" null"),
                Some((Op::Const(bits), Type::Float)) => write!(f, " {:?}f", f32::from_bits(bits as u32)),
                Some((Op::Const(bits), Type::Double)) => write!(f, " {:?}d", f64::from_bits(bits as u64)),
                Some((Op::Const(bits), Type::Long)) => write!(f, " {bits}L"),
                Some((Op::Const(bits), _)) => write!(f, " {bits}"),
                Some((Op::Object(object, _), _)) => write!(f, " <{}>", class_name(self.vm, self.vm.class_of(object))),
                Some((Op::Thread, _)) => f.write_str(" thread"),
                Some(_) => write!(f, " {value:?}"),
            }?;
        }
        Ok(())
    }

    /// The innermost frame in full, and how many callers it has.
    fn state(&self, f: &mut Formatter<'_>, state: State) -> fmt::Result {
        let frame = &self.graph[state];
        let name = String::from_utf8_lossy(self.vm.method(frame.method).name);
        let resume = match frame.resume {
            Resume::At => "at",
            Resume::After => "after",
            Resume::Rethrow => "rethrow",
        };
        write!(f, "  [{resume} {name}@{} depth {}:", frame.bci, self.graph.frames(state).count() - 1)?;
        self.operands(f, &frame.values)?;
        for object in &frame.objects {
            write!(f, "; {:?} = {}", object.object, class_name(self.vm, object.class))?;
            self.operands(f, &object.fields.iter().map(|field| field.2).collect::<Vec<_>>())?;
        }
        f.write_str("]")
    }
}
