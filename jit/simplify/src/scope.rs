//! The dominators of the current block, worked out while the graph may still be growing.

use basalt_graph::{Block, Graph, Table};

#[derive(Clone, Copy)]
struct Link {
    dominator: Block,
    depth: u32,
}

pub struct Scope {
    links: Table<Block, Option<Link>>,
    /// From the entry down to the current block.
    path: Vec<Block>,
}

impl Scope {
    pub fn new() -> Scope {
        Scope { links: Table::filled(1, Some(Link { dominator: Graph::ENTRY, depth: 0 })), path: vec![Graph::ENTRY] }
    }

    pub fn current(&self) -> Block {
        self.path[self.path.len() - 1]
    }

    pub fn has_entered(&self, block: Block) -> bool {
        self.links.get(block).is_some_and(Option::is_some)
    }

    /// Whether an entered block dominates the current one.
    pub fn sees(&self, block: Block) -> bool {
        self.path.get(self.link(block).depth as usize) == Some(&block)
    }

    /// Predecessors that were never entered are back edges or dead, and cannot change a dominator.
    pub fn enter(&mut self, block: Block, predecessors: &[Block]) {
        if !self.has_entered(block) {
            let entered = predecessors.iter().copied().filter(|&from| self.has_entered(from));
            let dominator = entered.reduce(|a, b| self.common_dominator(a, b)).expect("a predecessor comes first");
            *self.links.grow_to(block, None) = Some(Link { dominator, depth: self.link(dominator).depth + 1 });
        }
        let mut depth = self.link(block).depth as usize;
        let shared = self.path.len();
        self.path.resize(depth + 1, block);
        let mut above = block;
        while depth >= shared || self.path[depth] != above {
            self.path[depth] = above;
            (above, depth) = (self.link(above).dominator, depth - 1);
        }
    }

    fn link(&self, block: Block) -> Link {
        self.links[block].expect("the block was entered")
    }

    fn common_dominator(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            if self.link(a).depth >= self.link(b).depth {
                a = self.link(a).dominator;
            } else {
                b = self.link(b).dominator;
            }
        }
        a
    }
}
