//! Rewrites Java's operations as loads, stores, comparisons and foreign calls, by the layout of objects and classes.

mod allocation;
mod barriers;
mod types;

use crate::control;
use allocation::OpenAllocation;
use basalt_graph::{Access, Block, Condition, Context, Graph, Node, Op, Place, Type, Value};
use basalt_jit_interface::Mutability;
use basalt_layout::Storage;
use basalt_layout::object::{CLASS_OFFSET, LENGTH_OFFSET};
use basalt_simplify::Simplifier;
use smallvec::SmallVec;

/// The chance of taking a slow path.
const RARELY: f32 = 0.01;

pub fn run(graph: &mut Graph, cx: &mut Context<'_>) {
    control::make_guards(graph);
    let order = graph.reverse_postorder();
    let is_leaf =
        !order.iter().flat_map(|&block| graph[block].values()).any(|value| matches!(graph[value].op, Op::Call(_)));
    let parking = graph.new_block();
    let mut lowering = Lowering { ir: Simplifier::new(graph, cx), is_leaf, fresh: SmallVec::new(), open: None };
    for block in order {
        lowering.lower_block(block, parking);
    }
    // These two stay as they are until now, because the simplifier knows more about them than about loads.
    for node in graph.nodes.values_mut() {
        match node.op {
            Op::ClassOf => node.op = Op::Load(header(CLASS_OFFSET)),
            Op::Length => node.op = Op::Load(header(LENGTH_OFFSET)),
            _ => {}
        }
    }
    graph.tidy();
}

fn header(offset: u32) -> Access {
    Access { mutability: Mutability::Final, ..Access::new(Place::Header, Storage::Int, offset) }
}

struct Lowering<'g, 'a> {
    ir: Simplifier<'g, 'a>,
    /// A method that calls none needs no stack check, and ends or reaches a loop's poll soon enough.
    is_leaf: bool,
    /// The objects allocated since the last safepoint.
    fresh: SmallVec<[Value; 8]>,
    open: Option<OpenAllocation>,
}

impl Lowering<'_, '_> {
    /// The exit waits in `parking` while the block grows into several.
    fn lower_block(&mut self, block: Block, parking: Block) {
        self.ir.enter(block);
        self.ir.graph.move_exit(block, parking);
        self.fresh.clear();
        self.open = None;
        for value in std::mem::take(&mut self.ir.graph[block].nodes) {
            let mut node = self.ir.graph[value].clone();
            node.args.iter_mut().for_each(|arg| *arg = self.ir.graph.resolve(*arg));
            if node.op == Op::Checkpoint || node.op == Op::Poll && block == Graph::ENTRY && self.is_leaf {
                continue;
            }
            if node.state.is_some() && !matches!(node.op, Op::New(_) | Op::NewArray(_)) {
                self.open = None;
                if node.op.can_collect() {
                    self.fresh.clear();
                }
            }
            match self.lower(&node) {
                Some(lowered) => self.ir.graph.replace(value, lowered),
                None => self.ir.revisit(value),
            }
        }
        self.ir.graph.move_exit(parking, self.ir.block());
    }

    /// `None` for a node that stays.
    fn lower(&mut self, node: &Node) -> Option<Value> {
        Some(match (node.op, &node.args[..]) {
            (Op::Order(unordered), &[a, b]) => {
                let beyond = self.ir.compare(if unordered < 0 { Condition::Gt } else { Condition::Lt }, a, b);
                let equal = self.ir.compare(Condition::Eq, a, b);
                let [far, zero, rest] = [-unordered, 0, unordered].map(|result| self.ir.graph.int(result.into()));
                let otherwise = self.ir.select(equal, zero, rest);
                self.ir.select(beyond, far, otherwise)
            }
            (Op::InstanceOf(class, null_passes), &[object]) => self.instance_of(object, class, null_passes),
            (Op::IsSubtype, &[class, of]) => self.is_subtype(class, of),
            (Op::InterfaceCell(selector), &[receiver]) => self.interface_cell(receiver, selector, node.state),
            (Op::New(class), _) => self.new_instance(class, node.state),
            (Op::NewArray(class), &[length]) => self.new_array(class, length, node.state),
            (Op::Box(..), _) => self.boxed(node),
            (Op::Store(access) | Op::CompareAndSwap(access), _) => self.write(node, access),
            _ => return None,
        })
    }

    /// `usual` where `condition` holds, which it does with this probability, and `other` elsewhere.
    fn either(
        &mut self,
        condition: Value,
        probability: f32,
        usual: impl FnOnce(&mut Self) -> Value,
        other: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        if let Some(holds) = self.ir.truth(condition) {
            return if holds { usual(self) } else { other(self) };
        }
        let (then, otherwise) = self.ir.graph.branch(self.ir.block(), condition, probability);
        let merge = self.ir.graph.new_block();
        let inputs = [self.arm(then, merge, usual), self.arm(otherwise, merge, other)];
        self.ir.enter(merge);
        self.ir.graph.add_phi(merge, self.ir.graph[inputs[0]].ty, &inputs)
    }

    fn arm(&mut self, start: Block, merge: Block, fill: impl FnOnce(&mut Self) -> Value) -> Value {
        self.ir.enter(start);
        self.open = None;
        let value = fill(self);
        self.open = None;
        self.ir.graph.jump(self.ir.block(), merge);
        value
    }

    fn load_word(&mut self, base: Value, offset: usize) -> Value {
        self.ir.op(Op::Load(Access::new(Place::Runtime, Storage::Int, offset as u32)), Type::Int, &[base])
    }
}
