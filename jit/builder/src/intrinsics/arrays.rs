//! Making, copying and indexing arrays.

use crate::{Builder, Step};
use basalt_graph::{Access, Condition, Node, Op, Type, Value};

use basalt_layout::Storage;
use basalt_layout::foreign::LeafCall;
use basalt_layout::object::ELEMENTS_OFFSET;
use basalt_layout::site::Reason;

/// A copy of at most this many elements, known when compiling, is done by loads and stores.
const MAX_UNROLLED_COPY: i64 = 8;

impl Builder<'_, '_> {
    fn require(&mut self, condition: Condition, a: Value, b: Value) -> Step {
        let holds = self.ir.compare(condition, a, b);
        self.guard(holds, Reason::Intrinsic)
    }

    pub(super) fn checked_index(&mut self, index: Value, length: Value) -> Step<Value> {
        let zero = self.ir.graph.int(0);
        self.require(Condition::Ge, length, zero)?;
        self.require(Condition::Below, index, length)?;
        Ok(index)
    }

    /// The callers of `getChar` and `putChar` have checked the index.
    pub(super) fn utf16_access(&mut self, args: &[Value]) -> Value {
        self.checkpoint();
        let access = Access { storage: Storage::Char, scale: 1, ..Access::element(Storage::Byte) };
        match args.len() {
            2 => self.load(access, args, None),
            _ => self.side_effect(Node::new(Op::Store(access), Type::Void, args)),
        }
    }

    pub(super) fn reflected_array(&mut self, component: Value, length: Value) -> Step<Option<Value>> {
        let Some(class) = self.mirrored(component).and_then(|component| self.vm.array_of(component)) else {
            return Ok(None);
        };
        let zero = self.ir.graph.int(0);
        self.require(Condition::Ge, length, zero)?;
        Ok(Some(self.allocate(Op::NewArray(class), &[length])))
    }

    pub(super) fn clone_array(&mut self, array: Value) -> Step<Option<Value>> {
        let Some(((element, _), class)) = self.exact_array_form(array)?.zip(self.ir.referent(array).class) else {
            return Ok(None);
        };
        let (length, zero) = (self.ir.length(array), self.ir.graph.int(0));
        let copy = self.allocate(Op::NewArray(class), &[length]);
        self.copy_elements(element, [array, zero], [copy, zero], length);
        Ok(Some(copy))
    }

    pub(super) fn array_copy(&mut self, args: &[Value]) -> Step<Option<Value>> {
        let &[source, from, target, to, count] = args else { return Ok(None) };
        let Some((element, _)) = self.array_form(source).or(self.array_form(target)) else { return Ok(None) };
        let (null, zero) = (self.ir.graph.constant(Type::Reference, 0), self.ir.graph.int(0));
        self.require(Condition::Ne, source, null)?;
        self.require(Condition::Ne, target, null)?;
        self.require_copyable(source, target)?;
        self.require(Condition::Ge, count, zero)?;
        for (array, start) in [(source, from), (target, to)] {
            // Neither sum nor difference can wrap: the start is not negative, and is compared with what is left.
            self.require(Condition::Ge, start, zero)?;
            let length = self.ir.length(array);
            let last_start = self.ir.binary(Op::Sub, length, count);
            self.require(Condition::Le, start, last_start)?;
        }
        Ok(Some(self.copy_elements(element, [source, from], [target, to], count)))
    }

    /// Guards that both are arrays, and that no element needs a type check.
    fn require_copyable(&mut self, source: Value, target: Value) -> Step {
        let is_object = |class| self.vm.class(class).depth == Some(0);
        if let Some(objects) = self.ir.referent(target).class
            && self.array_form(target).and_then(|form| form.1).is_some_and(is_object)
            && self.ir.referent(target).exact
        {
            let holds_objects = self.ir.op(Op::InstanceOf(objects, false), Type::Bool, &[source]);
            return self.guard(holds_objects, Reason::Intrinsic);
        }
        let (source_class, target_class) = (self.ir.class_of(source), self.ir.class_of(target));
        let mut fits = self.ir.compare(Condition::Eq, source_class, target_class);
        if let Some((Storage::Reference, _)) = self.array_form(source)
            && let Some(objects) = self.vm.boot_class("[Ljava/lang/Object;")
        {
            let takes_anything = self.ir.has_class(target, objects);
            fits = self.ir.binary(Op::Or, fits, takes_anything);
        }
        self.guard(fits, Reason::Intrinsic)
    }

    /// Copies between two arrays, each given with its first index. Gives a `Void`.
    fn copy_elements(&mut self, element: Storage, source: [Value; 2], target: [Value; 2], count: Value) -> Value {
        let done = self.ir.graph.constant(Type::Void, 0);
        let access = Access::element(element);
        self.checkpoint();
        if let Some(count @ ..=MAX_UNROLLED_COPY) = self.ir.graph.as_constant(count) {
            let address = |this: &mut Self, [array, start]: [Value; 2], step| {
                [array, this.ir.with_constant(Op::Add, start, step)]
            };
            let addresses: Vec<_> =
                (0..count).map(|step| (address(self, source, step), address(self, target, step))).collect();
            let values: Vec<_> = addresses.iter().map(|(from, _)| self.load(access, from, None)).collect();
            for ((_, [array, index]), value) in addresses.into_iter().zip(values) {
                self.side_effect(Node::new(Op::Store(access), Type::Void, &[array, index, value]));
            }
            return done;
        }
        let bytes = self.ir.with_constant(Op::Shl, count, access.scale.into());
        let [source, target] = [source, target].map(|[array, start]| {
            let scaled = self.ir.with_constant(Op::Shl, start, access.scale.into());
            let offset = self.ir.with_constant(Op::Add, scaled, ELEMENTS_OFFSET.into());
            self.ir.op(Op::Add, Type::Address, &[array, offset])
        });
        let copy = [LeafCall::CopyBytes, LeafCall::CopyShorts, LeafCall::CopyWords][usize::from(access.scale.min(2))];
        self.side_effect(Node::new(Op::Leaf(copy), Type::Void, &[target, source, bytes]));
        if element == Storage::Reference {
            let thread = self.ir.graph.floating(Op::Thread, Type::Int);
            self.ir.op(Op::Leaf(LeafCall::MarkCards), Type::Void, &[thread, target, bytes]);
        }
        done
    }
}
