//! The order in which a method's blocks are parsed.
//!
//! Where control enters a loop other than through its header, as on-stack replacement and irreducible bytecode do,
//! the loop's blocks are visited once more until the header is reached. The graph that results is reducible.

use basalt_classfile::flow::{Block, Blocks};
use basalt_jit_interface::Bailout;
use smallvec::SmallVec;

/// One visit of a block. Bit `d` of `sideways` is set if the enclosing loop at depth `d` was not entered by its header.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Visit {
    pub block: Block,
    sideways: u32,
}

pub struct Route {
    /// In reverse postorder.
    pub visits: Vec<Visit>,
    /// For each block, the headers of the loops around it, outermost first.
    nests: Vec<SmallVec<[Block; 4]>>,
    /// For each block, the indices of its visits.
    indices: Vec<SmallVec<[u32; 1]>>,
}

impl Route {
    pub fn new(blocks: &Blocks, entry: Block) -> Result<Route, Bailout> {
        let mut route =
            Route { visits: Vec::new(), nests: nests(blocks), indices: vec![SmallVec::new(); blocks.count()] };
        if route.nests.iter().any(|nest| nest.len() > u32::BITS as usize) {
            return Err(Bailout("loops are nested too deeply"));
        }
        route.visits = route.search(blocks, entry)?;
        for (index, visit) in route.visits.iter().enumerate() {
            route.indices[visit.block.index()].push(index as u32);
        }
        Ok(route)
    }

    fn search(&self, blocks: &Blocks, entry: Block) -> Result<Vec<Visit>, Bailout> {
        let start = self.step(None, entry);
        let mut seen = vec![SmallVec::<[u32; 1]>::new(); blocks.count()];
        seen[entry.index()].push(start.sideways);
        let (mut path, mut order) = (vec![(start, blocks.edges(entry).rev())], Vec::with_capacity(blocks.count()));
        while let Some((visit, edges)) = path.last_mut() {
            let Some(next) = edges.next().map(|target| self.step(Some(*visit), target)) else {
                order.push(*visit);
                path.pop();
                continue;
            };
            if !seen[next.block.index()].contains(&next.sideways) {
                seen[next.block.index()].push(next.sideways);
                path.push((next, blocks.edges(next.block).rev()));
            }
            if path.len() + order.len() > 8 * blocks.count() + 256 {
                return Err(Bailout("control flow is too tangled"));
            }
        }
        order.reverse();
        Ok(order)
    }

    fn step(&self, from: Option<Visit>, to: Block) -> Visit {
        let nest = self.nest(to);
        let shared = from.map_or(0, |from| self.shared_depth(from.block, to));
        let mut sideways = 0;
        for (depth, _) in nest.iter().enumerate().filter(|(_, header)| **header != to) {
            sideways |= from.filter(|_| depth < shared).map_or(u32::MAX, |from| from.sideways) & (1 << depth);
        }
        Visit { block: to, sideways }
    }

    /// The index of the visit that an edge leads to.
    pub fn follow(&self, from: usize, to: Block) -> usize {
        let visit = self.step(Some(self.visits[from]), to);
        let mut indices = self.indices[to.index()].iter().map(|&index| index as usize);
        indices.find(|&index| self.visits[index] == visit).expect("the search took every edge")
    }

    pub fn nest(&self, block: Block) -> &[Block] {
        &self.nests[block.index()]
    }

    /// How many loops hold both blocks.
    pub fn shared_depth(&self, a: Block, b: Block) -> usize {
        self.nest(a).iter().zip(self.nest(b)).take_while(|(a, b)| a == b).count()
    }
}

/// A loop is its header and every later block that reaches one of its retreating edges through later blocks.
fn nests(blocks: &Blocks) -> Vec<SmallVec<[Block; 4]>> {
    let mut nests = vec![SmallVec::new(); blocks.count()];
    if !blocks.has_loops() {
        return nests;
    }
    let order = blocks.reverse_postorder();
    let mut position = vec![0; blocks.count()];
    let mut predecessors = vec![SmallVec::<[Block; 4]>::new(); blocks.count()];
    for (index, &block) in order.iter().enumerate() {
        position[block.index()] = index;
        blocks.edges(block).for_each(|target| predecessors[target.index()].push(block));
    }
    for &header in order.iter().filter(|&&block| blocks.is_loop_header(block)) {
        let mut pending = vec![header];
        while let Some(block) = pending.pop() {
            if position[block.index()] >= position[header.index()] && nests[block.index()].last() != Some(&header) {
                nests[block.index()].push(header);
                pending.extend(&predecessors[block.index()]);
            }
        }
    }
    nests
}

#[cfg(test)]
mod tests {
    use super::*;
    use basalt_classfile::Code;

    #[test]
    fn a_loop_with_two_entries_has_its_second_block_visited_twice() {
        // 0: iload_0, ifeq 8; 4: iload_0, ifeq 12; 8: iload_0, ifne 4; 12: return
        let bytes = [0x1a, 0x99, 0, 7, 0x1a, 0x99, 0, 7, 0x1a, 0x9a, 0xff, 0xfb, 0xb1];
        let blocks = Blocks::new(&Code::new(1, 1, &bytes)).unwrap();
        let route = Route::new(&blocks, Block::ENTRY).unwrap();
        assert_eq!(route.visits.len(), blocks.count() + 1);
        for (index, visit) in route.visits.iter().enumerate() {
            for target in blocks.edges(visit.block) {
                assert!(route.follow(index, target) > index || blocks.is_loop_header(target));
            }
        }
    }
}
