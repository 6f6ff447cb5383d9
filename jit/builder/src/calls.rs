//! Invocations: finding the target, and calling it when it is not inlined.

use crate::{Builder, Step, malformed};
use basalt_classfile::{FieldType, InvokeKind, MethodDescriptor};
use basalt_graph::{Args, Condition, Fact, Node, Op, Range, Type, Value};
use basalt_jit_interface::Callee;
use basalt_layout::foreign::LeafCall;
use basalt_layout::site::{Reason, Resume};
use basalt_layout::{Kind, MethodId};

/// The chance that a call throws, once it has been seen to.
const THROWS: f32 = 0.001;

/// The current instruction's call. Its operands stay on the stack until it is made, so that guards can be added.
#[derive(Clone)]
pub struct Invocation<'a> {
    /// What the target takes, which for method handles is not quite what is on the stack.
    pub args: Args,
    pub slots: usize,
    pub result: Option<FieldType<'a>>,
}

impl<'a> Builder<'_, 'a> {
    pub(crate) fn invoke(&mut self, kind: InvokeKind) -> Step {
        let call = self.linked(self.vm.call_at(self.here.plan.id, self.here.bci as u16))?;
        let descriptor = MethodDescriptor::parse(call.descriptor).map_err(malformed)?;
        let slots = descriptor.parameter_words() + usize::from(kind.has_receiver());
        let operands = &self.frame.stack[self.frame.stack.len() - slots..];
        let args: Args = operands.iter().copied().filter(|&value| value != Value::DEAD).collect();
        if kind.has_receiver() {
            self.check_null(args[0])?;
        }
        self.dispatch(call.callee, Invocation { args, slots, result: descriptor.result() })
    }

    fn dispatch(&mut self, callee: Callee, mut call: Invocation<'a>) -> Step {
        match callee {
            Callee::Direct(method) => self.call_directly(method, &call),
            Callee::Virtual { method, class, .. } | Callee::Interface { method, class, .. } => {
                self.dispatch_on_receiver(callee, method, class, &call)
            }
            Callee::Adapter { method, appendix } => {
                call.args.extend(appendix.map(|appendix| self.ir.object(appendix)));
                self.call_directly(method, &call)
            }
            Callee::InvokeBasic => {
                match self.ir.as_object(call.args[0]).and_then(|handle| self.vm.handle_target(handle)) {
                    Some(method) => self.call_directly(method, &call),
                    None => {
                        let cell = self.find_cell(LeafCall::HandleCell, &call.args[..1]);
                        self.call_cell(cell, &call)
                    }
                }
            }
            Callee::LinkTo { has_receiver } => self.link_to(has_receiver, call),
        }
    }

    fn link_to(&mut self, has_receiver: bool, mut call: Invocation<'a>) -> Step {
        let member = call.args.pop().expect("a linker takes a member");
        if has_receiver {
            self.check_null(call.args[0])?;
        }
        if let Some(callee) = self.ir.as_object(member).and_then(|member| self.vm.member_target(member)) {
            return self.dispatch(callee, call);
        }
        let receiver = if has_receiver { call.args[0] } else { self.ir.graph.constant(Type::Reference, 0) };
        let cell = self.find_cell(LeafCall::MemberCell, &[member, receiver]);
        let is_found = self.ir.compare_with(Condition::Ne, cell, 0);
        self.guard(is_found, Reason::Unlinked)?;
        self.call_cell(cell, &call)
    }

    fn find_cell(&mut self, leaf: LeafCall, objects: &[Value]) -> Value {
        self.checkpoint();
        let thread = self.ir.graph.floating(Op::Thread, Type::Int);
        self.ir.op(Op::Leaf(leaf), Type::Int, &[&[thread], objects].concat())
    }

    pub(crate) fn call_directly(&mut self, id: MethodId, call: &Invocation<'a>) -> Step {
        let method = self.vm.method(id);
        if method.is_static {
            self.require_initialized(method.holder)?;
        }
        if self.try_intrinsic(id, &method, call)? {
            return Ok(());
        }
        match self.inlining_plan(id, call) {
            Some(plan) => self.inline(plan, call),
            None => self.call_method(id, call),
        }
    }

    pub(crate) fn call_method(&mut self, method: MethodId, call: &Invocation<'a>) -> Step {
        let cell = self.ir.graph.int(method.0 as i32);
        self.call_cell(cell, call)
    }

    pub(crate) fn call_cell(&mut self, cell: Value, call: &Invocation<'a>) -> Step {
        self.checkpoint();
        self.frame.drop_slots(call.slots);
        self.resumable = None;
        self.stored.retain(|_, stored| stored.is_final);
        let has_thrown =
            self.vm.has_thrown(self.here.plan.id, self.here.bci as u16) || !self.may_speculate(Reason::Exception);
        let result_type = call.result.map(FieldType::kind).into();
        let node =
            Node::new(Op::Call(self.is_guarded() && !has_thrown), result_type, &[&[cell], &call.args[..]].concat());
        let node = node.with_state(self.state(self.here.bci, Resume::After));
        let result = if self.is_guarded() && has_thrown { self.call_with_handler(node)? } else { self.ir.add(node) };
        let fact = call.result.and_then(|declared| match declared.kind() {
            Kind::Int => Some(Fact::Range(Range::stored_as(declared.storage()))),
            _ => self.declared_fact(declared),
        });
        self.ir.graph.set_fact(result, fact.unwrap_or_default());
        self.push(result);
        Ok(())
    }

    fn call_with_handler(&mut self, node: Node) -> Step<Value> {
        let edges = [1.0 - THROWS, THROWS].map(|probability| (self.ir.graph.new_block(), probability));
        let result = self.ir.graph.terminate(self.ir.block(), node, &edges);
        let [returned, threw] = edges.map(|(block, probability)| Some(self.path_into(block, probability)));
        self.along(threw, |this| {
            let exception = this.ir.op(Op::Exception, Type::Reference, &[]);
            this.throw(exception)
        })?;
        self.resume(returned)?;
        Ok(result)
    }
}
