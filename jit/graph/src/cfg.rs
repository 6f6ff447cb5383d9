//! Block order, dominators, loops and frequencies. An analysis describes the graph as it was when computed.

use crate::{Block, Graph, Table, Value};

crate::entity!(LoopId "loop");

/// No loop is thought to repeat more often, which keeps an endless one finite.
const MAX_TRIPS: f32 = 10_000.0;

#[derive(Clone, Debug)]
pub struct Loop {
    pub header: Block,
    pub parent: Option<LoopId>,
    /// 1 for an outermost loop.
    pub depth: u32,
    /// In reverse postorder, with those of inner loops.
    pub blocks: Vec<Block>,
    pub is_innermost: bool,
}

pub struct Cfg {
    /// The reachable blocks in reverse postorder.
    pub order: Vec<Block>,
    /// Outer loops come before the loops inside them.
    pub loops: Table<LoopId, Loop>,
    position: Table<Block, u32>,
    dominator: Table<Block, Block>,
    /// Each block's interval in a preorder walk of the dominator tree.
    span: Table<Block, (u32, u32)>,
    innermost: Table<Block, Option<LoopId>>,
}

impl Cfg {
    const UNREACHABLE: u32 = u32::MAX;

    pub fn new(graph: &Graph) -> Cfg {
        let count = graph.blocks.len();
        let mut cfg = Cfg {
            order: graph.reverse_postorder(),
            loops: Table::default(),
            position: Table::filled(count, Cfg::UNREACHABLE),
            dominator: Table::filled(count, Graph::ENTRY),
            span: Table::filled(count, (0, 1)),
            innermost: Table::filled(count, None),
        };
        for (position, &block) in cfg.order.iter().enumerate() {
            cfg.position[block] = position as u32;
        }
        cfg.find_dominators(graph);
        cfg.find_loops(graph);
        cfg
    }

    /// In a reducible graph back edges do not matter, so one pass is enough.
    fn find_dominators(&mut self, graph: &Graph) {
        for index in 1..self.order.len() {
            let block = self.order[index];
            let forward = graph[block].predecessors.iter().copied().filter(|&from| self.position[from] < index as u32);
            self.dominator[block] = forward.reduce(|a, b| self.common_dominator(a, b)).expect("it is reachable");
        }
        let mut size = Table::filled(graph.blocks.len(), 1);
        for &block in self.order[1..].iter().rev() {
            size[self.dominator[block]] += size[block];
        }
        for &block in &self.order[1..] {
            let start = self.span[self.dominator[block]].1;
            self.span[self.dominator[block]].1 += size[block];
            self.span[block] = (start, start + 1);
        }
    }

    fn find_loops(&mut self, graph: &Graph) {
        for index in 0..self.order.len() {
            let header = self.order[index];
            let mut pending: Vec<_> =
                graph[header].predecessors.iter().copied().filter(|&from| self.is_back_edge(from, header)).collect();
            if pending.is_empty() {
                continue;
            }
            let parent = self.innermost[header];
            let depth = self.depth(header) + 1;
            let id = self.loops.push(Loop { header, parent, depth, blocks: Vec::new(), is_innermost: true });
            if let Some(parent) = parent {
                self.loops[parent].is_innermost = false;
            }
            self.innermost[header] = Some(id);
            let mut blocks = vec![header];
            while let Some(block) = pending.pop() {
                if self.is_reachable(block) && self.innermost[block].replace(id) != Some(id) {
                    blocks.push(block);
                    pending.extend(&graph[block].predecessors);
                }
            }
            blocks.sort_unstable_by_key(|&block| self.position[block]);
            self.loops[id].blocks = blocks;
        }
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.position.get(block).is_some_and(|&position| position != Cfg::UNREACHABLE)
    }

    /// Its index in `order`.
    pub fn position(&self, block: Block) -> usize {
        self.position[block] as usize
    }

    pub fn is_back_edge(&self, from: Block, to: Block) -> bool {
        self.is_reachable(from) && self.position[from] >= self.position[to]
    }

    /// The entry is its own.
    pub fn immediate_dominator(&self, block: Block) -> Block {
        self.dominator[block]
    }

    /// A block dominates itself.
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        (self.span[above].0..self.span[above].1).contains(&self.span[below].0)
    }

    pub fn common_dominator(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            if self.position[a] > self.position[b] {
                a = self.dominator[a];
            } else {
                b = self.dominator[b];
            }
        }
        a
    }

    /// The innermost loop that holds a block.
    pub fn loop_of(&self, block: Block) -> Option<LoopId> {
        self.innermost.get(block).copied().flatten()
    }

    pub fn loop_headed_by(&self, block: Block) -> Option<LoopId> {
        self.loop_of(block).filter(|&id| self.loops[id].header == block)
    }

    pub fn depth(&self, block: Block) -> u32 {
        self.loop_of(block).map_or(0, |id| self.loops[id].depth)
    }

    pub fn loop_contains(&self, id: LoopId, block: Block) -> bool {
        std::iter::successors(self.loop_of(block), |&inner| self.loops[inner].parent).any(|around| around == id)
    }

    /// The block of each node; `None` for those that float or were removed.
    pub fn homes(&self, graph: &Graph) -> Table<Value, Option<Block>> {
        let mut homes = Table::filled(graph.nodes.len(), None);
        for &block in &self.order {
            graph[block].values().for_each(|value| homes[value] = Some(block));
        }
        homes
    }

    /// How often each block runs per call, going by the probabilities of the edges.
    pub fn frequencies(&self, graph: &Graph) -> Table<Block, f32> {
        let mut frequency = Table::filled(graph.blocks.len(), 0.0);
        let mut trips = Table::filled(graph.blocks.len(), 1.0);
        let regions = self.loops.values().rev().map(|inner| &inner.blocks).chain([&self.order]);
        for blocks in regions {
            let head = blocks[0];
            blocks.iter().for_each(|&block| frequency[block] = 0.0);
            frequency[head] = 1.0;
            let mut repeats = 0.0;
            for &block in blocks {
                frequency[block] = f32::min(frequency[block] * trips[block], 1e30);
                for edge in &graph[block].successors {
                    let flow = frequency[block] * edge.probability;
                    if edge.to == head {
                        repeats += flow;
                    } else if !self.is_back_edge(block, edge.to) {
                        frequency[edge.to] += flow;
                    }
                }
            }
            trips[head] = 1.0 / f32::max(1.0 - repeats, 1.0 / MAX_TRIPS);
        }
        frequency
    }
}
