//! Turns bytecode and profiles into a graph.
//!
//! Calls are inlined while they are parsed, and every node is simplified as it is added. A callee therefore sees its
//! caller's constants and exact types, which is what folds method handles and lambdas, and dead code is never built.
//! The bytecode has been verified, or comes from the JDK.
#![forbid(unsafe_code)]

mod arrays;
mod branches;
mod calls;
mod checks;
mod entry;
mod exceptions;
mod frame;
mod inlining;
mod instructions;
mod intrinsics;
mod locks;
mod objects;
mod paths;
mod plan;
mod receivers;
mod route;
mod walk;

use basalt_classfile::FormatError;
use basalt_graph::{Context, Graph, State, Value};
use basalt_jit_interface::{Bailout, BranchProfile, Request, Vm};
use basalt_layout::MethodId;
use basalt_simplify::Simplifier;
use frame::Frame;
use plan::Plan;
use rustc_hash::FxHashMap;
use std::rc::Rc;
use walk::Activation;

/// The graph of a method, and how many instructions were parsed for it.
pub fn build(cx: &mut Context<'_>, request: Request) -> Result<(Graph, u32), Bailout> {
    let plan = Rc::new(Plan::new(cx.vm, request.method, request.osr_bci)?);
    let mut graph = Graph::new(request.method, request.osr_bci, entry::parameter_types(&plan, request));
    let mut builder = Builder {
        vm: cx.vm,
        ir: Simplifier::new(&mut graph, cx),
        plans: FxHashMap::default(),
        frame: Frame::new(plan.code.max_locals),
        here: Activation::new(plan, None, false),
        callers: Vec::new(),
        frequency: 1.0,
        resumable: None,
        stored: FxHashMap::default(),
        counted_test: None,
        has_allocated: false,
        bytecodes: 0,
    };
    builder.build_root(request.osr_bci)?;
    let bytecodes = builder.bytecodes;
    graph.tidy();
    Ok((graph, bytecodes))
}

struct Builder<'g, 'a> {
    vm: &'a dyn Vm,
    ir: Simplifier<'g, 'a>,
    plans: FxHashMap<MethodId, Rc<Plan<'a>>>,
    /// The method being parsed, and those that it is being inlined into, outermost first.
    here: Activation<'a>,
    callers: Vec<Activation<'a>>,
    frame: Frame,
    /// Roughly how often the current block runs per call of the root method.
    frequency: f32,
    /// A state from which the interpreter would get here again without repeating a side effect, and the value of
    /// `bytecodes` when it was made.
    resumable: Option<(State, u32)>,
    /// The last reference stored in each field, by object and offset, of the objects allocated here.
    stored: FxHashMap<(Value, u32), objects::Stored>,
    /// A test that a method handle has counted by itself, for the next branch.
    counted_test: Option<(Value, BranchProfile)>,
    has_allocated: bool,
    bytecodes: u32,
}

/// Why parsing does not go on to the next instruction.
enum Stop {
    /// The current block has its exit, or cannot be reached.
    Ended,
    Bailout(Bailout),
}

type Step<T = ()> = Result<T, Stop>;

impl From<Bailout> for Stop {
    fn from(bailout: Bailout) -> Stop {
        Stop::Bailout(bailout)
    }
}

fn malformed(_: FormatError) -> Bailout {
    Bailout("malformed bytecode")
}

/// What a step gave if it did not end its path.
fn survivor<T>(step: Step<T>) -> Result<Option<T>, Bailout> {
    match step {
        Ok(value) => Ok(Some(value)),
        Err(Stop::Ended) => Ok(None),
        Err(Stop::Bailout(bailout)) => Err(bailout),
    }
}
