//! Entering and leaving the method that is being compiled.

use crate::plan::Plan;
use crate::{Builder, malformed, survivor};
use basalt_classfile::FieldType;
use basalt_classfile::flow::Kinds;
use basalt_graph::{Access, Fact, Node, Op, Place, Referent, Type, Value};
use basalt_jit_interface::{Bailout, Request};
use basalt_layout::call::OSR_SLOT_BYTES;
use basalt_layout::{Kind, Storage};

pub fn parameter_types(plan: &Plan<'_>, request: Request) -> Vec<Type> {
    if request.osr_bci.is_some() { vec![Type::Int] } else { plan.argument_kinds().map(Type::from).collect() }
}

impl Builder<'_, '_> {
    pub(crate) fn build_root(&mut self, osr_bci: Option<u16>) -> Result<(), Bailout> {
        let types = self.ir.graph.parameters.clone();
        let parameters: Vec<_> =
            (0..).zip(types).map(|(index, ty)| self.ir.op(Op::Parameter(index), ty, &[])).collect();
        match osr_bci {
            None => {
                self.bind_arguments(&parameters);
                self.lock_method();
            }
            Some(bci) => self.load_interpreter_frame(parameters[0], bci)?,
        }
        for (slot, fact) in self.argument_facts() {
            let unchanged =
                |&block| osr_bci.is_none() || !self.here.plan.liveness.written_in(block).contains(slot as u16);
            if self.frame.locals[slot] != Value::DEAD && self.here.plan.blocks.reverse_postorder().iter().all(unchanged)
            {
                self.ir.graph.set_fact(self.frame.locals[slot], fact);
            }
        }
        self.poll();
        self.walk()?;
        let (returns, throws) = (std::mem::take(&mut self.here.returns), std::mem::take(&mut self.here.throws));
        for (op, paths) in [(Op::Return, returns), (Op::Unwind, throws)] {
            for path in paths {
                survivor(self.resume(Some(path)))?;
                let exit = Node::new(op, Type::Void, &self.frame.stack[..self.frame.stack.len().min(1)]);
                self.ir.graph.terminate(self.ir.block(), exit, &[]);
            }
        }
        Ok(())
    }

    pub(crate) fn bind_arguments(&mut self, arguments: &[Value]) {
        let mut slot = 0;
        for (&argument, kind) in arguments.iter().zip(self.here.plan.argument_kinds()) {
            self.frame.locals[slot] = argument;
            slot += kind.words();
        }
    }

    /// What the current method's signature says about the references in its first locals.
    pub(crate) fn argument_facts(&self) -> Vec<(usize, Fact)> {
        let (plan, mut facts) = (&self.here.plan, Vec::new());
        if !plan.method.is_static {
            facts.push((
                0,
                Fact::Referent(Referent { non_null: true, ..Referent::declared(self.vm, plan.method.holder) }),
            ));
        }
        let mut slot = facts.len();
        for parameter in plan.descriptor.parameters() {
            facts.extend(self.declared_fact(parameter).map(|fact| (slot, fact)));
            slot += parameter.kind().words();
        }
        facts
    }

    /// What holds of a value whose type is written in the current method's class.
    pub(crate) fn declared_fact(&self, declared: FieldType<'_>) -> Option<Fact> {
        let class =
            declared.class_name().and_then(|_| self.vm.declared_class(self.here.plan.method.holder, declared))?;
        Some(Fact::Referent(Referent::declared(self.vm, class)))
    }

    fn load_interpreter_frame(&mut self, buffer: Value, bci: u16) -> Result<(), Bailout> {
        let plan = self.here.plan.clone();
        let block = plan.blocks.containing(bci.into());
        let kinds = Kinds::new(&plan.code, plan.method.pool, &plan.blocks, &plan.descriptor, plan.method.is_static);
        let kinds = kinds.map_err(malformed)?;
        let frame = kinds.at_entry(block).filter(|_| plan.blocks.range(block).start == bci.into());
        let frame = frame.ok_or(Bailout("the entry is not the start of a block"))?;
        let locks = plan.locks_at(block)? + usize::from(plan.method.is_synchronized);
        let mut offset = 0;
        let mut load = |kind: Option<Kind>| {
            let storage = kind.and_then(|kind| Storage::ALL.into_iter().rfind(|storage| storage.kind() == kind));
            // Ordered, so that no load moves past a safepoint, after which the buffer is stale.
            let access =
                storage.map(|storage| Access { ordered: true, ..Access::new(Place::Runtime, storage, offset) });
            offset += OSR_SLOT_BYTES;
            access.map_or(Value::DEAD, |access| self.ir.op(Op::Load(access), access.storage.into(), &[buffer]))
        };
        let live = plan.liveness.at_entry(block);
        self.frame.locals =
            (0..).zip(&frame.locals).map(|(slot, kind)| load(kind.filter(|_| live.contains(slot)))).collect();
        self.frame.stack = frame.stack.iter().map(|&kind| load(kind)).collect();
        self.frame.locks = (0..locks).map(|_| load(Some(Kind::Reference))).collect();
        self.here.bci = bci.into();
        Ok(())
    }
}
