//! Type tests and interface dispatch.

use super::{Lowering, RARELY};
use basalt_graph::{Condition, Node, Op, State, Type, Value};
use basalt_layout::ClassId;
use basalt_layout::call::Cell;
use basalt_layout::class::{ClassHeader, INTERFACE_ROWS};
use basalt_layout::foreign::{ExitCall, LeafCall};
use std::mem::offset_of;

impl Lowering<'_, '_> {
    fn root_class(&mut self) -> Value {
        let object = self.ir.vm().boot_class("java/lang/Object").expect("every class has it as an ancestor");
        self.ir.class_id(object)
    }

    pub(super) fn instance_of(&mut self, object: Value, class: ClassId, null_passes: bool) -> Value {
        let wanted = self.ir.class_id(class);
        let exists = self.ir.compare_with(Condition::Ne, object, 0);
        let description = self.ir.vm().class(class);
        let found = match description.depth {
            _ if description.is_final => self.unless_null(exists, null_passes, wanted, |this| this.ir.class_of(object)),
            Some(depth) => self.unless_null(exists, null_passes, wanted, |this| {
                let actual = this.ir.class_of(object);
                this.ir.ancestor_of(actual, depth)
            }),
            None => {
                let yes = self.ir.graph.int(1);
                let answer = self.unless_null(exists, null_passes, yes, |this| {
                    let actual = this.ir.class_of(object);
                    this.search_supertypes(actual, wanted)
                });
                return self.ir.compare_with(Condition::Ne, answer, 0);
            }
        };
        self.ir.compare(Condition::Eq, found, wanted)
    }

    /// What `look` gives for an object; for null, `passing` or zero.
    fn unless_null(
        &mut self,
        exists: Value,
        null_passes: bool,
        passing: Value,
        look: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        self.either(exists, 0.9, look, |this| if null_passes { passing } else { this.ir.graph.int(0) })
    }

    pub(super) fn is_subtype(&mut self, class: Value, of: Value) -> Value {
        let root = self.root_class();
        let (is_same, is_root) = (self.ir.compare(Condition::Eq, class, of), self.ir.compare(Condition::Eq, of, root));
        let is_obvious = self.ir.binary(Op::Or, is_same, is_root);
        self.either(is_obvious, 0.8, |this| this.ir.graph.int(1), |this| this.search_supertypes(class, of))
    }

    fn search_supertypes(&mut self, class: Value, of: Value) -> Value {
        let last = self.load_word(class, offset_of!(ClassHeader, last_supertype));
        let is_last = self.ir.compare(Condition::Eq, last, of);
        self.either(
            is_last,
            0.9,
            |this| this.ir.graph.int(1),
            |this| this.ir.op(Op::Leaf(LeafCall::IsSubtype), Type::Int, &[class, of]),
        )
    }

    pub(super) fn interface_cell(&mut self, receiver: Value, selector: u32, state: Option<State>) -> Value {
        let row = selector as usize % INTERFACE_ROWS;
        let (class, selector) = (self.ir.class_of(receiver), self.ir.graph.int(selector as i32));
        let owner = self.load_word(class, offset_of!(ClassHeader, interface_selectors) + 4 * row);
        let owns_row = self.ir.compare(Condition::Eq, owner, selector);
        let offset = offset_of!(ClassHeader, interface_cells) + row * size_of::<Cell>();
        let in_row = self.ir.with_constant(Op::Add, class, offset as i64);
        let search = |this: &mut Self| {
            let found = this.ir.op(Op::Leaf(LeafCall::FindInterfaceCell), Type::Int, &[class, selector]);
            let is_linked = this.ir.compare_with(Condition::Ne, found, 0);
            let link = Node { state, ..Node::new(Op::Exit(ExitCall::LinkInterface), Type::Int, &[receiver, selector]) };
            this.either(is_linked, 1.0 - RARELY, |_| found, |this| this.ir.add(link))
        };
        self.either(owns_row, 1.0 - RARELY, |_| in_row, search)
    }
}
