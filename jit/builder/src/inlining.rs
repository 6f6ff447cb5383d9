//! Which calls are inlined, and how.

use crate::calls::Invocation;
use crate::frame::Frame;
use crate::paths::Path;
use crate::plan::Plan;
use crate::walk::Activation;
use crate::{Builder, Step, survivor};
use basalt_classfile::Instruction;
use basalt_graph::{Op, Value};
use basalt_jit_interface::InliningHint;
use basalt_layout::MethodId;
use basalt_layout::site::Resume;
use std::rc::Rc;

/// In bytes of bytecode: a method that is no bigger than its call, and the largest for a cold, warm and hot call.
const TRIVIAL_SIZE: usize = 10;
const COLD_SIZE: usize = 35;
const WARM_SIZE: usize = 200;
const HOT_SIZE: usize = 450;

/// In calls per call of the root method.
const RARE: f32 = 0.01;
const WARM: f32 = 0.15;
const HOT: f32 = 2.0;

/// In nodes: where only hot calls are still inlined, and where only small ones are.
const WARM_BUDGET: usize = 900;
const HOT_BUDGET: usize = 2_000;
/// In instructions parsed: where nothing more is inlined.
const HARD_BUDGET: u32 = 12_000;

/// A method whose own code is larger gains little from being copied, unless its arguments tell it something.
const LARGE_CODE_BYTES: u32 = 2_000;

/// A class with this share of a site's receivers is worth a test even if its method is only called directly.
const DOMINANT: f32 = 0.7;

const MAX_DEPTH: usize = 96;
const MAX_RECURSION: usize = 1;

impl<'a> Builder<'_, 'a> {
    /// The callee's plan, if the call should be inlined.
    pub(crate) fn inlining_plan(&mut self, id: MethodId, call: &Invocation<'a>) -> Option<Rc<Plan<'a>>> {
        if !self.should_inline(id, call, self.frequency) {
            return None;
        }
        if let Some(plan) = self.plans.get(&id) {
            return Some(plan.clone());
        }
        let plan = Rc::new(Plan::new(self.vm, id, None).ok()?);
        self.plans.insert(id, plan.clone());
        Some(plan)
    }

    pub(crate) fn is_worth_testing_for(&self, id: MethodId, call: &Invocation<'a>, share: f32) -> bool {
        // A method that makes calls of its own gains little, and a tree of such sites would multiply the code.
        let is_call = |(_, instruction)| matches!(instruction, Instruction::Invoke(..));
        let is_leaf = || self.vm.method(id).code.is_some_and(|code| !code.instructions().flatten().any(is_call));
        share > DOMINANT || is_leaf() && self.should_inline(id, call, self.frequency * share)
    }

    pub(crate) fn has_room_to_inline(&self) -> bool {
        self.ir.graph.nodes.len() < HOT_BUDGET
    }

    fn should_inline(&self, id: MethodId, call: &Invocation<'a>, frequency: f32) -> bool {
        let method = self.vm.method(id);
        let Some(size) = method.code.map(|code| code.bytes.len()) else { return false };
        if self.bytecodes > HARD_BUDGET || self.callers.len() >= MAX_DEPTH || !self.ir.cx.options.enables("inline") {
            return false;
        }
        // A chain of method handles is inlined whole, or not at all.
        let is_in_chain = self.here.plan.method.inlining == InliningHint::Always;
        if method.inlining != InliningHint::None {
            return method.inlining == InliningHint::Always && (is_in_chain || frequency >= RARE);
        }
        // A lambda or method that calls itself on another object that was made here, as a pipeline does, will end.
        let informs = call.args.iter().any(|&arg| self.is_informative(arg));
        let nested = self.callers.iter().chain([&self.here]).filter(|activation| activation.plan.id == id).count();
        if nested > if informs { 4 * MAX_RECURSION } else { MAX_RECURSION } {
            return false;
        }
        let frequency = if informs { 2.0 * frequency } else { frequency };
        let is_large = || !informs && self.vm.compiled_size(id).is_some_and(|bytes| bytes > LARGE_CODE_BYTES);
        let limit = match self.ir.graph.nodes.len() {
            _ if frequency < RARE && !is_in_chain => TRIVIAL_SIZE,
            ..HOT_BUDGET if frequency >= HOT => HOT_SIZE,
            ..WARM_BUDGET if frequency >= WARM => WARM_SIZE,
            ..HOT_BUDGET => COLD_SIZE,
            _ if frequency >= HOT => COLD_SIZE,
            _ => TRIVIAL_SIZE,
        };
        size <= limit && (size <= COLD_SIZE || !is_large())
    }

    /// Whether an argument is an allocation that inlining could remove.
    fn is_informative(&self, argument: Value) -> bool {
        matches!(self.ir.graph[argument].op, Op::New(_) | Op::NewArray(_) | Op::Box(..))
    }

    pub(crate) fn inline(&mut self, plan: Rc<Plan<'a>>, call: &Invocation<'a>) -> Step {
        if plan.method.is_synchronized {
            self.checkpoint();
        }
        self.frame.drop_slots(call.slots);
        let caller_state = self.state(self.here.bci, Resume::After);
        let (entry_frequency, is_guarded) = (self.frequency, self.is_guarded());
        let frame = std::mem::replace(&mut self.frame, Frame::new(plan.code.max_locals));
        self.callers.push(std::mem::replace(&mut self.here, Activation::new(plan, Some(caller_state), is_guarded)));
        self.bind_arguments(&call.args);
        for (slot, fact) in self.argument_facts() {
            self.ir.learn(self.frame.locals[slot], fact);
        }
        self.lock_method();
        self.walk()?;
        let callee = std::mem::replace(&mut self.here, self.callers.pop().expect("it was pushed above"));

        let into_caller = |paths: Vec<Path>, kept_slots: usize| {
            let rebase = |mut path: Path| {
                let outcome = std::mem::replace(&mut path.frame, frame.clone()).stack;
                path.frame.stack.truncate(kept_slots);
                path.frame.stack.extend(outcome);
                path
            };
            paths.into_iter().map(rebase).collect()
        };
        let thrown = self.join(into_caller(callee.throws, 0), self.here.bci, Resume::Rethrow);
        survivor(thrown.and_then(|()| self.throw(self.frame.peek(1))))?;
        let mut returns: Vec<Path> = into_caller(callee.returns, frame.stack.len());
        // The estimates for loops in the callee do not add up, so they are scaled to what went in.
        let scale = entry_frequency / returns.iter().map(|path| path.frequency).sum::<f32>().max(f32::MIN_POSITIVE);
        returns.iter_mut().for_each(|path| path.frequency = (path.frequency * scale).min(entry_frequency));
        self.continue_at(returns, self.here.next_bci)
    }
}
