//! Explicit exits: every value that leaves a loop does so through a phi in a block of its own on the exit edge.
//!
//! A copy of the loop then only has to add inputs to those phis. `tidy` takes the unneeded ones away again.

use crate::nest::{Nest, Shape};
use basalt_graph::{Block, Op, State, Table, Type, Value};
use rustc_hash::FxHashMap;

impl Nest<'_> {
    /// Whether its exit edges can be split, which those of a call cannot.
    pub fn can_close(&self, shape: &Shape) -> bool {
        shape.exits.iter().all(|&(from, _)| !matches!(self.graph[self.graph[from].exit].op, Op::Call(_)))
    }

    /// Makes the exits of disjoint loops explicit.
    pub fn close(&mut self, shapes: &mut [Shape]) {
        if shapes.is_empty() {
            return;
        }
        let mut owners = Table::filled(self.graph.blocks.len(), None);
        let mut sources = FxHashMap::default();
        for (index, shape) in shapes.iter_mut().enumerate() {
            shape.blocks.iter().for_each(|&block| owners[block] = Some(index));
            for (from, to) in &mut shape.exits {
                *to = self.graph.split_edge(*from, *to);
                sources.insert(*to, *from);
            }
        }
        let order = self.cfg.order.clone();
        let mut closer = Closer { nest: self, owners, sources, known: FxHashMap::default(), unfinished: Vec::new() };
        order.into_iter().for_each(|block| closer.rewrite(block));
        closer.finish_phis();
    }
}

struct Closer<'a, 'g> {
    nest: &'a mut Nest<'g>,
    /// Which of the loops each block is in.
    owners: Table<Block, Option<usize>>,
    /// For each exit block, the block that it leaves.
    sources: FxHashMap<Block, Block>,
    /// What stands for a value of a loop in a block outside.
    known: FxHashMap<(Value, Block), Value>,
    /// Merging phis that have no inputs yet, each with its block and the value that it stands for.
    unfinished: Vec<(Value, Block, Value)>,
}

impl Closer<'_, '_> {
    fn owner(&self, block: Block) -> Option<usize> {
        self.owners.get(block).copied().flatten()
    }

    fn has_left(&self, value: Value, block: Block) -> bool {
        let owner = self.nest.home(value).and_then(|home| self.owner(home));
        owner.is_some() && owner != self.owner(block)
    }

    fn rewrite(&mut self, block: Block) {
        let mut values: Vec<_> = self.nest.graph[block].values().collect();
        values.reverse();
        while let Some(value) = values.pop() {
            for index in 0..self.nest.graph[value].args.len() {
                let (op, arg) = (self.nest.graph[value].op, self.nest.graph[value].args[index]);
                let at = if op == Op::Phi { self.nest.graph[block].predecessors[index] } else { block };
                self.nest.graph[value].args[index] = if self.nest.graph[arg].ty == Type::Bool && self.has_left(arg, at)
                {
                    // No phi holds a `Bool`, so it is computed again, from arguments that leave the loop in their turn.
                    let again = self.nest.graph.create(self.nest.graph[arg].clone());
                    let nodes = &mut self.nest.graph[block].nodes;
                    nodes.insert(nodes.iter().position(|&node| node == value).unwrap_or(nodes.len()), again);
                    values.push(again);
                    again
                } else {
                    self.outside(arg, at)
                };
            }
            if let Some(state) = self.nest.graph[value].state {
                self.nest.graph[value].state = Some(self.rewrite_state(value, state, block));
            }
        }
    }

    fn rewrite_state(&mut self, value: Value, state: State, block: Block) -> State {
        let left: Vec<_> = self.nest.graph.state_uses(value).filter(|&used| self.has_left(used, block)).collect();
        if left.is_empty() {
            return state;
        }
        let outside: FxHashMap<_, _> = left.into_iter().map(|used| (used, self.outside(used, block))).collect();
        self.nest.graph.map_state(state, &mut |used| outside.get(&used).copied().unwrap_or(used))
    }

    /// What to use for `value` in `block`. It is the same in a block as in its dominator, unless that is in the loop.
    fn outside(&mut self, value: Value, mut block: Block) -> Value {
        if !self.has_left(value, block) {
            return value;
        }
        loop {
            if let Some(&found) = self.known.get(&(value, block)) {
                return found;
            }
            let source = self.sources.get(&block).copied();
            let above = source.unwrap_or_else(|| self.nest.cfg.immediate_dominator(block));
            if !self.has_left(value, above) {
                return self.merge(value, block);
            }
            block = above;
        }
    }

    fn merge(&mut self, value: Value, block: Block) -> Value {
        let graph = &mut *self.nest.graph;
        let phi = graph.add_phi(block, graph[value].ty, &[]);
        graph.set_fact(phi, graph.fact(value));
        self.known.insert((value, block), phi);
        self.unfinished.push((phi, block, value));
        phi
    }

    fn finish_phis(&mut self) {
        while let Some((phi, block, value)) = self.unfinished.pop() {
            for from in self.nest.graph[block].predecessors.clone() {
                let input = self.outside(value, from);
                self.nest.graph[phi].args.push(input);
            }
        }
    }
}
