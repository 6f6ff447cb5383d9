//! Array instructions.

use crate::{Builder, Step};
use basalt_graph::{Access, Condition, Fact, Node, Op, Range, Referent, Type, Value};
use basalt_jit_interface::Form;
use basalt_layout::foreign::{ExitCall, ImplicitException};
use basalt_layout::site::{Reason, Resume};
use basalt_layout::{ClassId, Storage};

impl Builder<'_, '_> {
    pub(crate) fn primitive_array(&self, element: Storage) -> Option<ClassId> {
        self.vm.boot_class(["[Z", "[B", "[C", "[S", "[I", "[J", "[F", "[D"].get(element as usize)?)
    }

    /// The element type and component class of a value that is known to be an array.
    pub(crate) fn array_form(&self, array: Value) -> Option<(Storage, Option<ClassId>)> {
        let Form::Array { element, component } = self.vm.class(self.ir.referent(array).class?).form else {
            return None;
        };
        Some((element, component))
    }

    pub(crate) fn array_length(&mut self) -> Step<Value> {
        let array = self.frame.peek(1);
        self.check_null(array)?;
        self.frame.drop_slots(1);
        Ok(self.ir.length(array))
    }

    /// Checks the array and index under `above` slots.
    fn checked_element(&mut self, above: usize) -> Step<[Value; 2]> {
        let (array, index) = (self.frame.peek(above + 2), self.frame.peek(above + 1));
        self.check_null(array)?;
        let length = self.ir.length(array);
        let is_inside = self.ir.compare(Condition::Below, index, length);
        self.check(is_inside, ImplicitException::ArrayIndex, |_| [Some(index), Some(length)])?;
        if matches!(self.ir.graph[array].op, Op::NewArray(_) | Op::Phi | Op::Load(_)) && !self.ir.graph.floats(index) {
            self.checkpoint();
        }
        Ok([array, index])
    }

    pub(crate) fn array_load(&mut self, storage: Storage) -> Step<Value> {
        let address = self.checked_element(0)?;
        self.frame.drop_slots(2);
        let component = self.array_form(address[0]).and_then(|(_, component)| component);
        Ok(self.load(Access::element(storage), &address, component))
    }

    pub(crate) fn array_store(&mut self, storage: Storage) -> Step {
        let words = storage.kind().words();
        let [array, index] = self.checked_element(words)?;
        let mut value = self.frame.peek(words);
        match storage {
            Storage::Reference => {
                self.check_storable(array, value)?;
                self.checkpoint();
            }
            Storage::Byte => value = self.byte_or_boolean(array, value),
            _ => {}
        }
        self.frame.drop_slots(words + 2);
        self.side_effect(Node::new(Op::Store(Access::element(storage)), Type::Void, &[array, index, value]));
        Ok(())
    }

    /// `bastore` keeps only the lowest bit in a `boolean[]`.
    fn byte_or_boolean(&mut self, array: Value, value: Value) -> Value {
        let Some(booleans) = self.primitive_array(Storage::Boolean) else { return value };
        if Range::stored_as(Storage::Boolean).contains(self.ir.range(value)) {
            return value;
        }
        let is_boolean = self.ir.has_class(array, booleans);
        let (bit, all) = (self.ir.graph.int(1), self.ir.graph.int(-1));
        let mask = self.ir.select(is_boolean, bit, all);
        self.ir.binary(Op::And, value, mask)
    }

    fn check_storable(&mut self, array: Value, value: Value) -> Step {
        let value_class = |this: &mut Self| [Some(this.ir.class_of(value)), None];
        let is_null = self.ir.compare_with(Condition::Eq, value, 0);
        let source = &self.ir.graph[value];
        if self.ir.truth(is_null) == Some(true)
            || source.op == Op::Load(Access::element(Storage::Reference)) && source.args[0] == array
        {
            return Ok(());
        }
        if let Some(component) = self.exact_array_form(array)?.and_then(|(_, component)| component) {
            let fits = self.ir.op(Op::InstanceOf(component, true), Type::Bool, &[value]);
            return self.check(fits, ImplicitException::ArrayStore, value_class);
        }
        let (null, object) = self.fork(is_null, 0.1);
        let object = self.along(object, |this| {
            let (class, array_class) = (this.ir.class_of(value), this.ir.class_of(array));
            let component = this.ir.component_of(array_class);
            let is_subtype = this.ir.op(Op::IsSubtype, Type::Int, &[class, component]);
            let fits = this.ir.compare_with(Condition::Ne, is_subtype, 0);
            this.check(fits, ImplicitException::ArrayStore, value_class)
        })?;
        self.join([null, object].into_iter().flatten().collect(), self.here.bci, Resume::At)
    }

    /// Like `array_form`, but of the exact class. Most arrays have just the class that they were declared with.
    pub(crate) fn exact_array_form(&mut self, array: Value) -> Step<Option<(Storage, Option<ClassId>)>> {
        let referent = self.ir.referent(array);
        if !referent.exact {
            let class =
                referent.class.filter(|_| self.array_form(array).is_some() && self.may_speculate(Reason::Receiver));
            let Some(declared) = class else { return Ok(None) };
            let is_exact = self.ir.has_class(array, declared);
            self.guard(is_exact, Reason::Receiver)?;
        }
        Ok(self.array_form(array))
    }

    pub(crate) fn check_length(&mut self, length: Value) -> Step {
        let is_valid = self.ir.compare_with(Condition::Ge, length, 0);
        self.check(is_valid, ImplicitException::NegativeArraySize, |_| [Some(length), None])
    }

    pub(crate) fn new_array(&mut self, class: Option<ClassId>) -> Step<Value> {
        let (class, length) = (self.linked(class)?, self.frame.peek(1));
        self.check_length(length)?;
        let array = self.allocate(Op::NewArray(class), &[length]);
        self.frame.drop_slots(1);
        Ok(array)
    }

    pub(crate) fn new_multi_array(&mut self, index: u16, dimensions: usize) -> Step<Value> {
        let (class, ints) =
            self.linked(self.vm.class_at(self.here.plan.id, index).zip(self.primitive_array(Storage::Int)))?;
        for depth in (1..=dimensions).rev() {
            self.check_length(self.frame.peek(depth))?;
        }
        let count = self.ir.graph.int(dimensions as i32);
        let lengths = self.allocate(Op::NewArray(ints), &[count]);
        for position in 0..dimensions {
            let args = [lengths, self.ir.graph.int(position as i32), self.frame.peek(dimensions - position)];
            self.ir.op(Op::Store(Access::element(Storage::Int)), Type::Void, &args);
        }
        self.checkpoint();
        let class_id = self.ir.class_id(class);
        let array = self.allocate(Op::Exit(ExitCall::NewMultiArray), &[class_id, lengths]);
        self.ir.graph.set_fact(array, Fact::Referent(Referent::exactly(class)));
        self.frame.drop_slots(dimensions);
        Ok(array)
    }
}
