//! The shape of a function's control flow. It describes the function as it was when computed.

use crate::{Block, Function};
use smallvec::SmallVec;

const UNREACHED: u32 = u32::MAX;

pub struct Flow {
    /// The reachable blocks in reverse postorder, likelier successors first.
    pub order: Vec<Block>,
    positions: Vec<u32>,
    predecessors: Vec<SmallVec<[Block; 2]>>,
}

impl Flow {
    pub fn new<T>(function: &Function<T>) -> Self {
        let count = function.blocks.len();
        let mut order = Vec::with_capacity(count);
        let mut visited = vec![false; count];
        let mut pending = vec![(Block::ENTRY, false)];
        while let Some((block, finished)) = pending.pop() {
            if finished {
                order.push(block);
            } else if !std::mem::replace(&mut visited[block.index()], true) {
                pending.push((block, true));
                let first = pending.len();
                let targets = function[block].successors.iter().map(|edge| edge.target);
                pending.extend(targets.filter(|target| !visited[target.index()]).map(|target| (target, false)));
                // The successor that is visited last comes first in the order.
                pending[first..].sort_by(|a, b| function[b.0].frequency.total_cmp(&function[a.0].frequency));
            }
        }
        order.reverse();

        let mut positions = vec![UNREACHED; count];
        let mut predecessors = vec![SmallVec::new(); count];
        for (position, &block) in order.iter().enumerate() {
            positions[block.index()] = position as u32;
            for edge in &function[block].successors {
                predecessors[edge.target.index()].push(block);
            }
        }
        Flow { order, positions, predecessors }
    }

    /// The index of a reachable block in `order`.
    pub fn position(&self, block: Block) -> usize {
        self.positions[block.index()] as usize
    }

    /// One entry for each edge from a reachable block, by position.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[block.index()]
    }

    /// Whether an edge goes against `order`, and so closes a loop.
    pub fn is_backward(&self, from: Block, to: Block) -> bool {
        self.position(to) <= self.position(from)
    }

    /// The last block in `order` with a backward edge to `header`.
    pub fn last_latch(&self, header: Block) -> Option<Block> {
        self.predecessors(header).last().copied().filter(|&latch| self.is_backward(latch, header))
    }
}
