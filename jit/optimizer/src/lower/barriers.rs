//! Stores, and the card marks that tell the collector about them.

use super::Lowering;
use basalt_graph::{Access, Node, Op, Place, Type, Value};
use basalt_layout::Storage;
use basalt_layout::object::{CARD_SHIFT, DIRTY_CARD};

impl Lowering<'_, '_> {
    /// A store or a compare-and-swap.
    pub(super) fn write(&mut self, node: &Node, access: Access) -> Value {
        let mut node = node.clone();
        let (base, last) = (node.args[0], node.args.len() - 1);
        let stored = node.args[last];
        if self.ir.graph[stored].ty == Type::Int && access.storage.bytes() < 4 {
            node.args[last] = self.ir.without_truncation(stored, access.storage).unwrap_or(stored);
        }
        let operands = if matches!(node.op, Op::Store(_)) { 1 } else { 2 };
        let index = node.args[..node.args.len() - operands].get(1).copied();
        let result = self.ir.add(node);
        if access.storage == Storage::Reference
            && self.ir.graph.as_constant(stored).is_none()
            && !self.fresh.contains(&base)
        {
            // `Unsafe` can reach a field or an element, so it marks for both.
            if matches!(access.place, Place::Field { .. } | Place::Anywhere) {
                self.mark_card(base);
            }
            if !matches!(access.place, Place::Field { .. }) {
                let index = index.unwrap_or_else(|| self.ir.graph.int(0));
                let scaled = self.ir.with_constant(Op::Shl, index, access.scale.into());
                let offset = self.ir.with_constant(Op::Add, scaled, access.offset.into());
                let element = self.ir.op(Op::Add, Type::Address, &[base, offset]);
                self.mark_card(element);
            }
        }
        result
    }

    /// The card's number counts as an address, since it too is stale after a safepoint.
    fn mark_card(&mut self, pointer: Value) {
        let is_address = self.ir.graph[pointer].ty == Type::Address;
        let address = if is_address { pointer } else { self.ir.op(Op::Bitcast, Type::Address, &[pointer]) };
        let card = self.ir.with_constant(Op::Ushr, address, CARD_SHIFT.into());
        let (table, dirty) =
            (Access::new(Place::Cards, Storage::Byte, self.ir.vm().card_table()), self.ir.graph.int(DIRTY_CARD.into()));
        self.ir.op(Op::Store(table), Type::Void, &[card, dirty]);
    }
}
