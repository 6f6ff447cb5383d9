//! Folding, value numbering and flow-sensitive facts, applied as nodes are added.
//!
//! The graph builder, canonicalization and lowering all add their nodes through a [`Simplifier`], so each rule is
//! written once. They visit blocks so that every block comes after its predecessors, back edges aside.
#![forbid(unsafe_code)]

mod arithmetic;
mod compare;
mod division;
mod evaluate;
mod knowledge;
mod objects;
mod ranges;
mod scope;
#[cfg(test)]
mod tests;

pub use evaluate::evaluate;

use basalt_graph::{Args, Block, Condition, Context, Effect, Fact, Graph, Node, Op, Type, Value};
use basalt_jit_interface::{Mutability, Vm};
use knowledge::Knowledge;
use rustc_hash::FxHashMap;
use scope::Scope;

/// Identifies a computation.
#[derive(PartialEq, Eq, Hash)]
struct Key(Op, Type, [Value; 3]);

impl Key {
    fn new(op: Op, ty: Type, args: &[Value]) -> Key {
        Key(op, ty, std::array::from_fn(|index| args.get(index).copied().unwrap_or(Value::DEAD)))
    }
}

pub struct Simplifier<'g, 'a> {
    pub graph: &'g mut Graph,
    pub cx: &'g mut Context<'a>,
    scope: Scope,
    knowledge: Knowledge,
    /// The latest node for each computation, and its block.
    numbers: FxHashMap<Key, (Value, Block)>,
}

impl<'g, 'a> Simplifier<'g, 'a> {
    /// Starts in the entry block.
    pub fn new(graph: &'g mut Graph, cx: &'g mut Context<'a>) -> Self {
        let numbers = FxHashMap::with_capacity_and_hasher(graph.nodes.len() / 2, Default::default());
        Simplifier { graph, cx, scope: Scope::new(), knowledge: Knowledge::default(), numbers }
    }

    pub fn vm(&self) -> &'a dyn Vm {
        self.cx.vm
    }

    /// The block that nodes are added to.
    pub fn block(&self) -> Block {
        self.scope.current()
    }

    /// Whether a block that was entered dominates the current one.
    pub fn sees(&self, block: Block) -> bool {
        self.scope.sees(block)
    }

    pub fn has_entered(&self, block: Block) -> bool {
        self.scope.has_entered(block)
    }

    /// Continues at the end of `block`. The first time, its forward edges must all exist.
    pub fn enter(&mut self, block: Block) {
        let is_new = !self.scope.has_entered(block);
        self.scope.enter(block, &self.graph[block].predecessors);
        if is_new && let [from] = self.graph[block].predecessors[..] {
            self.learn_from_edge(from, block);
        }
    }

    /// Adds a node, unless an existing value will do. Gives the value either way.
    pub fn add(&mut self, mut node: Node) -> Value {
        self.find(node.op, node.ty, &mut node.args).unwrap_or_else(|| {
            let value = self.graph.create(node);
            self.place(value);
            value
        })
    }

    pub fn op(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.add(Node::new(op, ty, args))
    }

    /// An operation whose type is that of its first argument.
    pub fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.op(op, self.graph[a].ty, &[a, b])
    }

    /// Like `binary`, with a constant of the type that the operation takes second.
    pub fn with_constant(&mut self, op: Op, a: Value, bits: i64) -> Value {
        let is_shift = matches!(op, Op::Shl | Op::Shr | Op::Ushr | Op::RotateLeft);
        let b = self.graph.constant(if is_shift { Type::Int } else { self.graph[a].ty }, bits);
        self.binary(op, a, b)
    }

    pub fn compare(&mut self, condition: Condition, a: Value, b: Value) -> Value {
        self.op(Op::Compare(condition), Type::Bool, &[a, b])
    }

    pub fn compare_with(&mut self, condition: Condition, a: Value, bits: i64) -> Value {
        let b = self.graph.constant(self.graph[a].ty, bits);
        self.compare(condition, a, b)
    }

    pub fn not(&mut self, condition: Value) -> Value {
        self.op(Op::Not, Type::Bool, &[condition])
    }

    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.op(Op::Select, self.graph[then].ty, &[condition, then, otherwise])
    }

    /// A `Bool` as Java's 1 or 0.
    pub fn as_int(&mut self, condition: Value) -> Value {
        let (one, zero) = (self.graph.int(1), self.graph.int(0));
        self.select(condition, one, zero)
    }

    /// Puts an existing node, which is in no block, back into the graph, or replaces it.
    pub fn revisit(&mut self, value: Value) {
        let Node { op, ty, .. } = self.graph[value];
        let mut args: Args = self.graph[value].args.iter().map(|&arg| self.graph.resolve(arg)).collect();
        match self.find(op, ty, &mut args) {
            Some(better) => self.graph.replace(value, better),
            None => {
                self.graph[value].args = args;
                self.place(value);
            }
        }
    }

    /// A simpler or earlier value for a computation. Puts the arguments in canonical order.
    fn find(&mut self, op: Op, ty: Type, args: &mut [Value]) -> Option<Value> {
        if matches!(op, Op::Shl | Op::Shr | Op::Ushr | Op::Mul | Op::Div | Op::Rem) {
            args[1] = self.pinned_down(args[1]);
        }
        if op.is_commutative() && self.graph[args[0]].ty == self.graph[args[1]].ty {
            let rank = |value| (self.graph.as_constant(value).is_some(), value);
            if rank(args[0]) > rank(args[1]) {
                args.swap(0, 1);
            }
        }
        self.fold(op, ty, args).or_else(|| {
            let &(value, block) = is_numbered(op, ty).then(|| self.numbers.get(&Key::new(op, ty, args)))??;
            self.scope.sees(block).then_some(value)
        })
    }

    /// The constant that an integer is known to equal here, or the value itself.
    fn pinned_down(&mut self, value: Value) -> Value {
        match (self.graph[value].ty, self.fact(value)) {
            (ty @ (Type::Int | Type::Long), Fact::Range(range))
                if range.min == range.max && !self.graph.floats(value) =>
            {
                self.graph.constant(ty, range.min)
            }
            _ => value,
        }
    }

    fn fold(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        if op.effect() == Effect::Pure
            && let Some(bits) = self.evaluate_constants(op, ty, args)
        {
            return Some(self.graph.constant(ty, bits));
        }
        match (op, args) {
            (Op::Compare(condition), &[a, b]) => self.fold_compare(condition, a, b),
            (Op::Not, &[condition]) => self.fold_not(condition),
            (Op::Select, &[condition, then, otherwise]) => self.fold_select(condition, then, otherwise),
            (Op::And | Op::Or, &[a, b]) if ty == Type::Bool => self.fold_logic(op, a, b),
            (Op::Load(_) | Op::InstanceOf(..) | Op::IsSubtype | Op::ClassOf | Op::Length, _) => {
                self.fold_object(op, args)
            }
            _ if op.effect() == Effect::Pure => self.fold_arithmetic(op, ty, args),
            _ => None,
        }
    }

    fn evaluate_constants(&self, op: Op, ty: Type, args: &[Value]) -> Option<i64> {
        let first = self.graph.as_constant(*args.first()?)?;
        let second = args.get(1).map_or(Some(0), |&arg| self.graph.as_constant(arg))?;
        evaluate(op, ty, self.graph[args[0]].ty, first, second)
    }

    /// Appends a node that has to be computed, and notes what follows from it.
    fn place(&mut self, value: Value) {
        let block = self.block();
        self.graph[block].nodes.push(value);
        let node = &self.graph[value];
        match node.op {
            op if is_numbered(op, node.ty) => {
                self.numbers.insert(Key::new(op, node.ty, &node.args), (value, block));
            }
            Op::Store(access) if access.mutability == Mutability::Final => {
                let (&stored, address) = node.args.split_last().expect("a store has a value");
                let load = Key::new(Op::Load(access), access.storage.into(), address);
                if access.storage.bytes() >= 4 {
                    self.numbers.insert(load, (stored, block));
                } else {
                    self.numbers.remove(&load);
                }
            }
            Op::Guard(_) => return self.assume(node.args[0], true),
            _ => {}
        }
        self.derive_facts(value);
    }

    /// Makes a phi's fact the union of its inputs', each as known at the end of its predecessor.
    pub fn derive_phi_fact(&mut self, block: Block, phi: Value) {
        let resume = self.block();
        let (mut union, mut saw_null) = (None, false);
        for index in 0..self.graph[phi].args.len() {
            let input = self.graph.resolve(self.graph[phi].args[index]);
            if self.graph[input].ty == Type::Reference && self.graph.as_constant(input).is_some() {
                saw_null = true;
                continue;
            }
            self.enter(self.graph[block].predecessors[index]);
            let fact = self.fact(input);
            union = Some(union.map_or(fact, |so_far: Fact| so_far.union(fact, self.cx.vm)));
        }
        self.enter(resume);
        let mut fact = union.unwrap_or_default();
        if let Fact::Referent(referent) = &mut fact {
            referent.non_null &= !saw_null;
        }
        self.graph.set_fact(phi, fact);
    }
}

fn is_numbered(op: Op, ty: Type) -> bool {
    match op {
        // An earlier address would be stale after a safepoint, and an earlier vector lost.
        _ if ty.is_transient() => false,
        Op::Load(access) => access.mutability == Mutability::Final && !access.ordered,

        _ => matches!(op.effect(), Effect::Pure | Effect::Pinned),
    }
}
