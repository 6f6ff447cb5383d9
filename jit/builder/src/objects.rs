//! Fields, instances and type tests.

use crate::{Builder, Step};
use basalt_graph::{Access, Block, Condition, Fact, Node, Op, Referent, Type, Value};
use basalt_jit_interface::{Assumption, Constant, Field, Form, Mutability};
use basalt_layout::foreign::{ExitCall, ImplicitException};
use basalt_layout::site::Reason;
use basalt_layout::{ClassId, Kind, Storage};

/// What a field probably still holds.
pub struct Stored {
    value: Value,
    block: Block,
    pub is_final: bool,
}

impl<'a> Builder<'_, 'a> {
    pub(crate) fn require_initialized(&mut self, class: ClassId) -> Step {
        self.linked(self.vm.class(class).is_initialized.then_some(()))
    }

    /// The field of the current instruction and the object that holds it, which is under `above` slots.
    fn field_and_base(&mut self, above: impl FnOnce(Kind) -> usize) -> Step<(Field<'a>, Value)> {
        let field = self.linked(self.vm.field_at(self.here.plan.id, self.here.bci as u16))?;
        if field.is_static {
            self.require_initialized(field.holder)?;
            return Ok((field, self.ir.object(self.vm.mirror(field.holder))));
        }
        let object = self.frame.peek(above(field.storage.kind()) + 1);
        self.check_null(object)?;
        Ok((field, object))
    }

    pub(crate) fn get_field(&mut self) -> Step<Value> {
        let (mut field, base) = self.field_and_base(|_| 0)?;
        if let Some(value) = self.stored_earlier(&field, base)? {
            self.frame.drop_slots(1);
            return Ok(value);
        }
        self.frame.drop_slots(usize::from(!field.is_static));
        if field.name == b"target" && self.vm.class(field.holder).name == b"java/lang/invoke/CallSite" {
            if let Some(target) = self.call_site_target(&field, base) {
                return Ok(target);
            }
            field.mutability = Mutability::Mutable;
        }
        Ok(self.load_field(&field, base))
    }

    /// Speculates that a field of a new object holds the object that was put there, so that calls on it can be inlined.
    /// Escape analysis usually proves the guard afterwards.
    fn stored_earlier(&mut self, field: &Field<'_>, base: Value) -> Step<Option<Value>> {
        let stored = self.stored.get(&(base, field.offset)).filter(|stored| self.ir.sees(stored.block));
        let Some(value) = stored.map(|stored| stored.value).filter(|_| self.may_speculate(Reason::Unchanged)) else {
            return Ok(None);
        };
        let loaded = self.load_field(field, base);
        let is_unchanged = self.ir.compare(Condition::Eq, loaded, value);
        self.guard(is_unchanged, Reason::Unchanged)?;
        Ok(Some(value))
    }

    fn note_store(&mut self, field: &Field<'_>, base: Value, value: Value) {
        if !matches!(self.ir.graph[base].op, Op::New(_)) {
            // It may be any of the new objects.
            self.stored.retain(|key, stored| key.1 != field.offset || stored.is_final);
        } else if matches!(self.ir.graph[value].op, Op::New(_) | Op::Box(..) | Op::Object(..)) && !field.is_volatile {
            self.stored
                .insert((base, field.offset), Stored { value, block: self.ir.block(), is_final: field.is_final });
        } else {
            self.stored.remove(&(base, field.offset));
        }
    }

    pub(crate) fn load_field(&mut self, field: &Field<'_>, base: Value) -> Value {
        self.load(Access::field(field), &[base], field.class)
    }

    /// Loads a value that, if it is a reference, was declared as `class`.
    pub(crate) fn load(&mut self, access: Access, address: &[Value], class: Option<ClassId>) -> Value {
        let value = self.ir.op(Op::Load(access), access.storage.into(), address);
        if let Some(class) = class
            && self.ir.graph[value].op == Op::Load(access)
        {
            let declared = Fact::Referent(Referent::declared(self.vm, class));
            self.ir.graph.set_fact(value, self.ir.graph.fact(value).intersection(declared, self.vm));
        }
        value
    }

    fn call_site_target(&mut self, field: &Field<'_>, base: Value) -> Option<Value> {
        let site = self.ir.as_object(base).filter(|&site| self.vm.is_subtype(self.vm.class_of(site), field.holder))?;
        let Constant::Object(target) = self.vm.read(site, field.offset, Storage::Reference) else { return None };
        self.ir.cx.assume(Assumption::CallSiteTarget { site, target });
        Some(self.ir.object(target))
    }

    pub(crate) fn put_field(&mut self) -> Step {
        let (field, base) = self.field_and_base(Kind::words)?;
        if field.storage == Storage::Reference || field.is_volatile {
            self.checkpoint();
        }
        let value = self.frame.pop(field.storage.kind());
        self.frame.drop_slots(usize::from(!field.is_static));
        let value = if field.storage == Storage::Boolean { self.narrowed(value, field.storage) } else { value };
        self.side_effect(Node::new(Op::Store(Access::field(&field)), Type::Void, &[base, value]));
        if field.storage == Storage::Reference {
            self.note_store(&field, base, value);
        }
        Ok(())
    }

    pub(crate) fn new_instance(&mut self, index: u16) -> Step<Value> {
        let class = self.vm.class_at(self.here.plan.id, index);
        let class = self.linked(class.filter(|&class| matches!(self.vm.class(class).form, Form::Concrete { .. })))?;
        self.require_initialized(class)?;
        Ok(self.instantiate(class))
    }

    /// An object that the collector tracks can be seen even if nothing uses it, so it is made once and never removed.
    pub(crate) fn instantiate(&mut self, class: ClassId) -> Value {
        if !matches!(self.vm.class(class).form, Form::Concrete { special: true, .. }) {
            return self.allocate(Op::New(class), &[]);
        }
        let id = self.ir.class_id(class);
        let object = self.allocate(Op::Exit(ExitCall::NewInstance), &[id]);
        self.ir.graph.set_fact(object, Fact::Referent(Referent::exactly(class)));
        self.resumable = None;
        object
    }

    /// Adds an allocation for the current instruction, whose operands are still on the stack.
    pub(crate) fn allocate(&mut self, op: Op, args: &[Value]) -> Value {
        self.has_allocated = true;
        let state = self.state_before();
        self.ir.add(Node::new(op, Type::Reference, args).with_state(state))
    }

    pub(crate) fn check_cast(&mut self, index: u16) -> Step {
        let object = self.frame.peek(1);
        let Some(class) = self.tested_class(index)? else { return Ok(()) };
        let profile = self.vm.type_profile(self.here.plan.id, self.here.bci as u16).unwrap_or_default();
        if profile.saw_null && self.here.plan.is_short_test(self.here.block(), self.here.next_bci) {
            // A test for null usually follows, and then serves the cast as well.
            let is_null = self.ir.compare_with(Condition::Eq, object, 0);
            let (null, other) = self.fork(is_null, 0.2);
            let null = self.along(null, |this| {
                this.frame.drop_slots(1);
                let null = this.ir.graph.constant(Type::Reference, 0);
                this.push(null);
                Ok(())
            })?;
            let other = self.along(other, |this| this.cast(object, class))?;
            return self.continue_at([null, other].into_iter().flatten().collect(), self.here.next_bci);
        }
        self.cast(object, class)
    }

    fn cast(&mut self, object: Value, class: ClassId) -> Step {
        let passes = self.type_test(object, class, true)?;
        self.check(passes, ImplicitException::ClassCast, |this| {
            [Some(this.ir.class_of(object)), Some(this.ir.class_id(class))]
        })
    }

    pub(crate) fn instance_of(&mut self, index: u16) -> Step<Value> {
        let passes = match self.tested_class(index)? {
            Some(class) => self.type_test(self.frame.peek(1), class, false)?,
            None => self.ir.graph.constant(Type::Bool, 0),
        };
        self.frame.drop_slots(1);
        Ok(self.ir.as_int(passes))
    }

    /// Testing null does not link the class, so `None` means that the operand is null.
    fn tested_class(&mut self, index: u16) -> Step<Option<ClassId>> {
        let class = self.vm.class_at(self.here.plan.id, index);
        if class.is_none() {
            let is_null = self.ir.compare_with(Condition::Eq, self.frame.peek(1), 0);
            self.guard(is_null, Reason::Unlinked)?;
        }
        Ok(class)
    }

    /// Whether `object` is a `class`, after speculating on what the profile saw here.
    pub(crate) fn type_test(&mut self, object: Value, class: ClassId, null_passes: bool) -> Step<Value> {
        let test = |this: &mut Self| this.ir.op(Op::InstanceOf(class, null_passes), Type::Bool, &[object]);
        let referent = self.ir.referent(object);
        let is_decided = referent.exact
            || referent.class.is_some_and(|known| self.vm.is_subtype(known, class))
            || self.ir.graph.floats(object);
        if is_decided || !self.may_speculate(Reason::Receiver) {
            return Ok(test(self));
        }
        let profile = self.vm.type_profile(self.here.plan.id, self.here.bci as u16).unwrap_or_default();
        if (!profile.saw_null || referent.non_null) && profile.total() > 0 {
            let exists = self.ir.compare_with(Condition::Ne, object, 0);
            self.guard(exists, Reason::Receiver)?;
            if let [(only, _)] = profile.classes[..]
                && self.may_be_instance(object, only)
            {
                let is_expected = self.ir.has_class(object, only);
                self.guard(is_expected, Reason::Receiver)?;
            }
        }
        Ok(test(self))
    }

    /// A profile is shared by all of a method's callers, so it can name classes that are impossible here.
    pub(crate) fn may_be_instance(&self, object: Value, exact: ClassId) -> bool {
        let referent = self.ir.referent(object);
        referent.class.is_none_or(|known| known == exact || !referent.exact && self.vm.is_subtype(exact, known))
    }
}
