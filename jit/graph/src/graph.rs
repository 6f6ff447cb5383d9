//! Nodes, blocks and the graph that holds them.

use crate::{Effect, Fact, FrameState, Op, Range, State, Table, Type};
use basalt_layout::MethodId;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::ops::{Index, IndexMut};

crate::entity! {
    /// A node, and the value that it gives.
    Value "v",
    Block "b",
    /// The cases of an [`Op::Switch`].
    Switch "t",
}

impl Value {
    /// An unused slot of a frame state, or the exit of an unfinished block.
    pub const DEAD: Value = Value(u32::MAX);
}

pub type Args = SmallVec<[Value; 3]>;

/// Keys in ascending order, each with the index of its successor. Any other key goes to successor 0.
pub type Cases = Vec<(i32, u32)>;

#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    pub ty: Type,
    pub args: Args,
    pub state: Option<State>,
}

impl Node {
    pub fn new(op: Op, ty: Type, args: &[Value]) -> Node {
        Node { op, ty, args: args.iter().copied().collect(), state: None }
    }

    pub fn with_state(self, state: State) -> Node {
        Node { state: Some(state), ..self }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub to: Block,
    /// The edges out of a block add up to 1.
    pub probability: f32,
}

#[derive(Clone, Debug)]
pub struct Body {
    pub phis: Vec<Value>,
    pub nodes: Vec<Value>,
    /// A control op, or a `Call` whose exception is handled.
    pub exit: Value,
    pub predecessors: SmallVec<[Block; 2]>,
    pub successors: SmallVec<[Edge; 2]>,
}

impl Body {
    /// The phis, the nodes and the exit.
    pub fn values(&self) -> impl DoubleEndedIterator<Item = Value> {
        self.phis.iter().chain(&self.nodes).copied().chain([self.exit])
    }

    pub fn targets(&self) -> impl DoubleEndedIterator<Item = Block> {
        self.successors.iter().map(|edge| edge.to)
    }

    /// Which argument of each phi comes from `predecessor`.
    pub fn input_index(&self, predecessor: Block) -> usize {
        self.predecessors.iter().position(|&block| block == predecessor).expect("the edge exists")
    }
}

#[derive(Clone)]
pub struct Graph {
    pub method: MethodId,
    /// Set if the graph is entered in the middle of the method, by on-stack replacement.
    pub osr_bci: Option<u16>,
    pub parameters: Vec<Type>,
    /// Clear if the graph has never had a loop.
    pub has_loops: bool,
    /// Holds removed nodes too; the live ones are those in reachable blocks, and those that float.
    pub nodes: Table<Value, Node>,
    pub blocks: Table<Block, Body>,
    pub states: Table<State, FrameState>,
    pub switches: Table<Switch, Cases>,
    /// What holds of each value wherever it is computed. Beyond the table's end, nothing is known.
    facts: Table<Value, Fact>,
    pub(crate) replacements: Table<Value, Value>,
    floating: FxHashMap<(Op, Type), Value>,
}

impl Graph {
    /// It has no predecessors.
    pub const ENTRY: Block = Block(0);

    pub fn new(method: MethodId, osr_bci: Option<u16>, parameters: Vec<Type>) -> Graph {
        let mut graph = Graph {
            method,
            osr_bci,
            parameters,
            has_loops: false,
            nodes: Table::default(),
            blocks: Table::default(),
            states: Table::default(),
            switches: Table::default(),
            facts: Table::default(),
            replacements: Table::default(),
            floating: FxHashMap::default(),
        };
        graph.new_block();
        graph
    }

    pub fn new_block(&mut self) -> Block {
        let (predecessors, successors) = Default::default();
        self.blocks.push(Body { phis: Vec::new(), nodes: Vec::new(), exit: Value::DEAD, predecessors, successors })
    }

    /// Makes a node that is not yet in any block.
    pub fn create(&mut self, node: Node) -> Value {
        self.nodes.push(node)
    }

    pub fn append(&mut self, block: Block, node: Node) -> Value {
        let value = self.create(node);
        self[block].nodes.push(value);
        value
    }

    pub fn add_phi(&mut self, block: Block, ty: Type, inputs: &[Value]) -> Value {
        let phi = self.create(Node::new(Op::Phi, ty, inputs));
        self[block].phis.push(phi);
        phi
    }

    /// The one node for a constant, an object or the thread.
    pub fn floating(&mut self, op: Op, ty: Type) -> Value {
        *self.floating.entry((op, ty)).or_insert_with(|| self.nodes.push(Node::new(op, ty, &[])))
    }

    /// A constant, from as many of the low bits as its type holds.
    pub fn constant(&mut self, ty: Type, bits: i64) -> Value {
        let bits = match ty {
            Type::Int => (bits as i32).into(),
            Type::Float => (bits as u32).into(),
            _ => bits,
        };
        self.floating(Op::Const(bits), ty)
    }

    pub fn int(&mut self, value: i32) -> Value {
        self.constant(Type::Int, value.into())
    }

    pub fn as_constant(&self, value: Value) -> Option<i64> {
        if let Op::Const(bits) = self[value].op { Some(bits) } else { None }
    }

    pub fn floats(&self, value: Value) -> bool {
        self[value].op.effect() == Effect::Floats
    }

    pub fn fact(&self, value: Value) -> Fact {
        match self[value].op {
            Op::Const(bits) if self[value].ty.is_integer() => Fact::Range(Range::new(bits, bits)),
            _ => self.facts.get(value).copied().unwrap_or_default(),
        }
    }

    pub fn set_fact(&mut self, value: Value, fact: Fact) {
        *self.facts.grow_to(value, Fact::Unknown) = fact;
    }

    /// Makes every use of `old` a use of `new`, by the next [`Graph::tidy`], which also takes `old` out of its block.
    pub fn replace(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        if old != new {
            *self.replacements.grow_to(old, Value::DEAD) = new;
        }
    }

    /// What `value` has been replaced with, or itself.
    #[inline]
    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(&new) = self.replacements.get(value).filter(|&&new| new != Value::DEAD) {
            value = new;
        }
        value
    }

    /// A state and those of its callers, innermost first.
    pub fn frames(&self, state: State) -> impl Iterator<Item = &FrameState> {
        std::iter::successors(Some(&self[state]), |frame| frame.caller.map(|caller| &self[caller]))
    }

    /// Every value that a node's state needs, perhaps more than once.
    pub fn state_uses(&self, value: Value) -> impl Iterator<Item = Value> {
        self[value].state.into_iter().flat_map(|state| self.frames(state)).flat_map(FrameState::uses)
    }
}

macro_rules! index_by {
    ($($id:ty => $table:ident: $item:ty),*) => {$(
        impl Index<$id> for Graph {
            type Output = $item;

            #[inline]
            fn index(&self, id: $id) -> &$item {
                &self.$table[id]
            }
        }

        impl IndexMut<$id> for Graph {
            #[inline]
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$table[id]
            }
        }
    )*};
}

index_by!(Value => nodes: Node, Block => blocks: Body, State => states: FrameState, Switch => switches: Cases);
