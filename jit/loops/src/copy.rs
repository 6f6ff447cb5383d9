//! Copies of a loop's nodes and iterations. The loop's exits must be explicit.

use crate::nest::{BACK, ENTRY, Nest, Shape};
use basalt_graph::{Block, Edge, Graph, Op, State, Value};
use rustc_hash::FxHashMap;

/// What stands for each value of a loop in one copy of it.
#[derive(Default)]
pub struct Renaming {
    values: FxHashMap<Value, Value>,
}

impl Renaming {
    /// Starts an iteration in which the header's phis have these values.
    pub fn of_phis(graph: &Graph, header: Block, inputs: &[Value]) -> Renaming {
        Renaming { values: graph[header].phis.iter().copied().zip(inputs.iter().copied()).collect() }
    }

    pub fn get(&self, value: Value) -> Value {
        self.values.get(&value).copied().unwrap_or(value)
    }

    pub fn set(&mut self, value: Value, copy: Value) {
        self.values.insert(value, copy);
    }

    pub fn all(&self, values: &[Value]) -> Vec<Value> {
        values.iter().map(|&value| self.get(value)).collect()
    }

    pub fn state(&self, graph: &mut Graph, state: State) -> State {
        graph.map_state(state, &mut |used| self.get(used))
    }

    /// A copy that is in no block yet.
    pub fn copy(&mut self, graph: &mut Graph, value: Value) -> Value {
        let mut node = graph[value].clone();
        node.args.iter_mut().for_each(|arg| *arg = self.get(*arg));
        node.state = node.state.map(|state| self.state(graph, state));
        let copy = graph.create(node);
        graph.set_fact(copy, graph.fact(value));
        self.set(value, copy);
        copy
    }

    /// Gives each phi of an exit block the input for a new edge out of this copy.
    pub fn feed_exit(&self, graph: &mut Graph, exit: Block) {
        for &phi in &graph.blocks[exit].phis {
            let input = self.get(graph.nodes[phi].args[0]);
            graph.nodes[phi].args.push(input);
        }
    }
}

/// A copy of one iteration. Its latch still leads to the original header, which does not know.
pub struct Iteration {
    pub latch: Block,
    /// The values of the header's phis in the iteration after it.
    pub next: Vec<Value>,
    pub renaming: Renaming,
}

impl Nest<'_> {
    /// Copies an iteration of an innermost loop, starting in the empty block `entry`.
    pub fn copy_iteration(&mut self, shape: &Shape, entry: Block, inputs: &[Value]) -> Iteration {
        let back = self.inputs(shape, BACK);
        let graph = &mut *self.graph;
        let mut renaming = Renaming::of_phis(graph, shape.header, inputs);
        let mut blocks: FxHashMap<_, _> = shape.blocks[1..].iter().map(|&block| (block, graph.new_block())).collect();
        blocks.insert(shape.header, entry);
        for &block in &shape.blocks {
            let (body, copy) = (graph[block].clone(), blocks[&block]);
            if block != shape.header {
                graph[copy].predecessors = body.predecessors.iter().map(|from| blocks[from]).collect();
                graph[copy].phis = body.phis.iter().map(|&phi| renaming.copy(graph, phi)).collect();
            }
            graph[copy].nodes = body.nodes.iter().map(|&value| renaming.copy(graph, value)).collect();
            graph[copy].exit = renaming.copy(graph, body.exit);
            for edge in body.successors {
                let inside = blocks.get(&edge.to).copied();
                if inside.is_none() {
                    graph[edge.to].predecessors.push(copy);
                    renaming.feed_exit(graph, edge.to);
                }
                let to = inside.filter(|_| edge.to != shape.header).unwrap_or(edge.to);
                graph[copy].successors.push(Edge { to, ..edge });
            }
        }
        Iteration { latch: blocks[&shape.latch], next: renaming.all(&back), renaming }
    }

    /// Moves the first iteration, without its poll, ahead of the loop. Gives the copy of the latch.
    pub fn peel(&mut self, shape: &mut Shape) -> Block {
        let inputs = self.inputs(shape, ENTRY);
        let (before, entry) = (self.detach_preheader(shape), self.graph.new_block());
        self.graph.jump(before, entry);
        let first = self.copy_iteration(shape, entry, &inputs);
        self.graph.blocks[entry].nodes.retain(|&value| self.graph.nodes[value].op != Op::Poll);
        self.link(shape, first.latch, shape.preheader);
        self.enter_from(shape, shape.preheader, &first.next);
        first.latch
    }

    /// Runs the loop only if `condition` holds, which has this probability, and otherwise a copy of it.
    pub fn version(&mut self, shape: &mut Shape, condition: Value, probability: f32) -> Renaming {
        let (before, header) = (self.detach_preheader(shape), self.graph.new_block());
        self.branch(before, condition, probability, shape.preheader, header);
        let phis = self.copy_phis(shape, header, &self.inputs(shape, ENTRY));
        let other = self.copy_iteration(shape, header, &phis);
        self.link(shape, other.latch, header);
        self.add_inputs(&phis, &other.next);
        other.renaming
    }

    /// Phis in `block` like those of the header, each with one input so far.
    pub fn copy_phis(&mut self, shape: &Shape, block: Block, inputs: &[Value]) -> Vec<Value> {
        let phis = self.graph[shape.header].phis.clone();
        let copy = |(phi, &input): (Value, &Value)| {
            let copy = self.add_phi(block, self.graph[phi].ty, &[input]);
            self.graph.set_fact(copy, self.graph.fact(phi));
            copy
        };
        phis.into_iter().zip(inputs).map(copy).collect()
    }

    pub fn add_inputs(&mut self, phis: &[Value], inputs: &[Value]) {
        phis.iter().zip(inputs).for_each(|(&phi, &input)| self.graph[phi].args.push(input));
    }

    /// Points the back edge of a copied iteration at `to`.
    fn link(&mut self, shape: &Shape, latch: Block, to: Block) {
        self.graph.retarget(latch, shape.header, to);
        self.graph[to].predecessors.push(latch);
    }
}
