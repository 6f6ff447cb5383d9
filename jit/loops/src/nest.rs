//! The loops of a graph in normal form, and the means to add nodes around them.
//!
//! In normal form a header has two predecessors: first a preheader that leads nowhere else, then the one latch.

use basalt_graph::{Block, Cfg, Condition, Effect, Graph, LoopId, Node, Op, Place, Table, Type, Value};
use smallvec::SmallVec;

/// Which argument of a header's phi comes from the preheader, and which from the latch.
pub const ENTRY: usize = 0;
pub const BACK: usize = 1;

/// The analyses describe the graph as it was at the start, so a pass changes only disjoint loops, or only moves nodes.
pub struct Nest<'g> {
    pub graph: &'g mut Graph,
    pub cfg: Cfg,
    pub frequencies: Table<Block, f32>,
    homes: Table<Value, Option<Block>>,
}

#[derive(Clone)]
pub struct Shape {
    pub id: LoopId,
    pub preheader: Block,
    pub header: Block,
    pub latch: Block,
    /// In reverse postorder, with those of inner loops.
    pub blocks: Vec<Block>,
    /// The edges that leave the loop.
    pub exits: Vec<(Block, Block)>,
    /// The expected number of iterations for each entry.
    pub trips: f32,
    /// 0 for an innermost loop, and otherwise one more than that of the highest loop inside.
    pub height: u32,
}

/// Runs `pass` on the loops of a graph, inner ones first, unless there are none.
pub fn with_loops(graph: &mut Graph, pass: impl FnOnce(&mut Nest<'_>, Vec<Shape>)) {
    let mut cfg = Cfg::new(graph);
    if cfg.loops.is_empty() {
        return;
    }
    let (blocks, nodes) = (graph.blocks.len(), graph.nodes.len());
    cfg.loops.values().for_each(|found| normalize(graph, &cfg, found.header));
    if graph.blocks.len() != blocks {
        cfg = Cfg::new(graph);
    }
    let mut nest = Nest { frequencies: cfg.frequencies(graph), homes: cfg.homes(graph), cfg, graph };
    let shapes = nest.shapes();
    pass(&mut nest, shapes);
    // Every change that leaves something to clear up also makes a node.
    if graph.nodes.len() != nodes {
        graph.tidy();
    }
}

fn normalize(graph: &mut Graph, cfg: &Cfg, header: Block) {
    let (latches, entries): (Vec<Block>, Vec<Block>) =
        graph[header].predecessors.iter().partition(|&&from| cfg.is_back_edge(from, header));
    match entries[..] {
        [only] if graph[graph[only].exit].op == Op::Jump => {}
        _ => gather(graph, &entries, header),
    }
    if latches.len() > 1 {
        gather(graph, &latches, header);
    } else if graph[header].predecessors[ENTRY] == latches[0] {
        graph[header].predecessors.swap(ENTRY, BACK);
        for &phi in &graph.blocks[header].phis {
            graph.nodes[phi].args.swap(ENTRY, BACK);
        }
    }
}

/// Leads the edges from `sources` to `to` through one new block, which becomes its last predecessor.
fn gather(graph: &mut Graph, sources: &[Block], to: Block) {
    let merge = graph.new_block();
    let indices: Vec<_> = sources.iter().map(|&from| graph[to].input_index(from)).collect();
    for phi in graph[to].phis.clone() {
        let inputs: Vec<_> = indices.iter().map(|&index| graph[phi].args[index]).collect();
        let mut merged = inputs[0];
        if inputs.iter().any(|&input| input != merged) {
            merged = graph.add_phi(merge, graph[phi].ty, &inputs);
            graph.set_fact(merged, graph.fact(phi));
        }
        graph[phi].args.push(merged);
    }
    graph.jump(merge, to);
    for &from in sources {
        graph.remove_input(from, to);
        graph.retarget(from, to, merge);
        graph[merge].predecessors.push(from);
    }
}

impl Nest<'_> {
    fn shapes(&self) -> Vec<Shape> {
        let mut heights = Table::filled(self.cfg.loops.len(), 0);
        let shape = |id: LoopId| {
            let found = &self.cfg.loops[id];
            if let Some(parent) = found.parent {
                heights[parent] = u32::max(heights[parent], heights[id] + 1);
            }
            let (header, blocks) = (found.header, found.blocks.clone());
            let [preheader, latch] = [ENTRY, BACK].map(|index| self.graph[header].predecessors[index]);
            let edges = blocks.iter().flat_map(|&from| self.graph[from].targets().map(move |to| (from, to)));
            let exits = edges.filter(|&(_, to)| !self.cfg.loop_contains(id, to)).collect();
            let trips = self.frequencies[header] / self.frequencies[preheader].max(f32::MIN_POSITIVE);
            Shape { id, preheader, header, latch, blocks, exits, trips, height: heights[id] }
        };
        self.cfg.loops.ids().rev().map(shape).collect()
    }

    pub fn home(&self, value: Value) -> Option<Block> {
        self.homes.get(value).copied().flatten()
    }

    pub fn is_invariant(&self, shape: &Shape, value: Value) -> bool {
        self.home(value).is_none_or(|home| !self.cfg.loop_contains(shape.id, home))
    }

    pub fn has_invariant_arguments(&self, shape: &Shape, value: Value) -> bool {
        self.graph[value].args.iter().all(|&arg| self.is_invariant(shape, arg))
    }

    /// The blocks of a loop that are in no inner loop.
    pub fn own_blocks(&self, shape: &Shape) -> Vec<Block> {
        shape.blocks.iter().copied().filter(|&block| self.cfg.loop_of(block) == Some(shape.id)).collect()
    }

    /// The nodes and exits of a loop.
    pub fn body(&self, shape: &Shape) -> impl Iterator<Item = Value> {
        shape.blocks.iter().flat_map(|&block| self.graph[block].nodes.iter().copied().chain([self.graph[block].exit]))
    }

    pub fn size(&self, shape: &Shape) -> usize {
        self.body(shape).count()
    }

    /// The poll that opens the header.
    pub fn poll(&self, shape: &Shape) -> Option<Value> {
        self.graph[shape.header].nodes.first().copied().filter(|&first| self.graph[first].op == Op::Poll)
    }

    /// Whether the loop calls or allocates, which costs more than most of what a loop optimization saves.
    pub fn calls_out(&self, shape: &Shape) -> bool {
        self.body(shape).map(|value| self.graph[value].op).any(|op| op != Op::Poll && op.can_collect())
    }

    /// Whether the loop is one block of scalar arithmetic, loads and stores, with no poll or guard.
    pub fn is_plain_block(&self, shape: &Shape) -> bool {
        let is_plain = |node: &Node| match node.op {
            Op::Vector(..) | Op::VectorLoad(_) | Op::VectorStore(_) | Op::Leaf(_) => false,
            op => node.state.is_none() && !matches!(op.effect(), Effect::Barrier | Effect::Stays),
        };
        shape.header == shape.latch && self.body(shape).all(|value| is_plain(&self.graph[value]))
    }

    /// Whether the loop runs often enough to be worth more code.
    pub fn is_hot(&self, shape: &Shape) -> bool {
        self.frequencies[shape.header] >= 1.0 && shape.trips >= 2.0
    }

    pub fn writes(&self, shape: &Shape) -> Writes {
        let mut writes = Writes::default();
        for value in self.body(shape) {
            match self.graph[value].op.effect() {
                Effect::Writes(place) if !writes.places.contains(&place) => writes.places.push(place),
                Effect::Barrier => writes.barrier = true,
                _ => {}
            }
        }
        writes
    }

    /// Adds a node that is in no block to the end of one.
    pub fn place(&mut self, block: Block, value: Value) -> Value {
        self.graph[block].nodes.push(value);
        *self.homes.grow_to(value, None) = Some(block);
        value
    }

    pub fn append(&mut self, block: Block, node: Node) -> Value {
        let value = self.graph.create(node);
        self.place(block, value)
    }

    pub fn emit(&mut self, block: Block, op: Op, ty: Type, args: &[Value]) -> Value {
        self.append(block, Node::new(op, ty, args))
    }

    /// An `Int` operation with a constant on the right.
    pub fn emit_with(&mut self, block: Block, op: Op, left: Value, right: i32) -> Value {
        let right = self.graph.int(right);
        self.emit(block, op, if matches!(op, Op::Compare(_)) { Type::Bool } else { Type::Int }, &[left, right])
    }

    pub fn compare(&mut self, block: Block, condition: Condition, left: Value, right: Value) -> Value {
        self.emit(block, Op::Compare(condition), Type::Bool, &[left, right])
    }

    pub fn add_phi(&mut self, block: Block, ty: Type, inputs: &[Value]) -> Value {
        let phi = self.graph.add_phi(block, ty, inputs);
        *self.homes.grow_to(phi, None) = Some(block);
        phi
    }

    /// What the header's phis take from the preheader ([`ENTRY`]) or from the latch ([`BACK`]).
    pub fn inputs(&self, shape: &Shape, side: usize) -> Vec<Value> {
        self.graph[shape.header].phis.iter().map(|&phi| self.graph[phi].args[side]).collect()
    }

    /// Makes `from`, which already leads to the header, its preheader.
    pub fn enter_from(&mut self, shape: &mut Shape, from: Block, inputs: &[Value]) {
        self.graph[shape.header].predecessors[ENTRY] = from;
        for (&phi, &input) in self.graph.blocks[shape.header].phis.iter().zip(inputs) {
            self.graph.nodes[phi].args[ENTRY] = input;
        }
        shape.preheader = from;
    }

    /// Moves the preheader's jump to a new preheader, and gives the old one, which is left without an exit.
    pub fn detach_preheader(&mut self, shape: &mut Shape) -> Block {
        let (old, new) = (shape.preheader, self.graph.new_block());
        self.graph.move_exit(old, new);
        shape.preheader = new;
        old
    }

    /// Ends `from` with a branch to two blocks that exist.
    pub fn branch(&mut self, from: Block, condition: Value, probability: f32, then: Block, otherwise: Block) {
        let exit = Node::new(Op::Branch, Type::Void, &[condition]);
        self.graph.terminate(from, exit, &[(then, probability), (otherwise, 1.0 - probability)]);
    }
}

impl Shape {
    /// Where the latch goes when it does not repeat the loop.
    pub fn latch_exit(&self) -> Option<Block> {
        self.exits.iter().find(|exit| exit.0 == self.latch).map(|exit| exit.1)
    }
}

/// The probability of the back edge of a loop that is expected to run `trips` times.
pub fn repeat_probability(trips: f32) -> f32 {
    1.0 - 1.0 / trips.max(1.01)
}

/// The memory that a loop may change.
#[derive(Default)]
pub struct Writes {
    pub places: SmallVec<[Place; 4]>,
    pub barrier: bool,
}

impl Writes {
    /// Whether `op` gives the same value in every iteration, as long as its arguments do.
    pub fn preserve(&self, op: Op) -> bool {
        match (op, op.effect()) {
            (Op::Load(access), Effect::Reads(place)) => {
                let is_final = access.mutability == basalt_jit_interface::Mutability::Final;
                let stored = self.places.iter().any(|written| written.overlaps(place));
                !stored && (is_final || !self.barrier && place != Place::Runtime)
            }
            (_, effect) => matches!(effect, Effect::Pure | Effect::Pinned),
        }
    }
}
