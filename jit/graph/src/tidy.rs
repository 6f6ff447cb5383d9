//! Clearing up after a pass.

use crate::{Block, Graph, Op, State, Table, Value};

impl Graph {
    /// Drops unreachable blocks and redundant phis, carries out replacements, drops unused nodes, and joins blocks
    /// that always follow each other. A dropped block is left empty, without edges.
    pub fn tidy(&mut self) {
        let order = self.reverse_postorder();
        self.drop_unreachable(&order);
        while self.replace_redundant_phis(&order) {}
        self.drop_unused(&order);
        for &block in &order {
            self.absorb_followers(block);
        }
    }

    /// The reachable blocks, each before its successors except along back edges.
    pub fn reverse_postorder(&self) -> Vec<Block> {
        let mut seen = Table::filled(self.blocks.len(), false);
        let mut order = Vec::with_capacity(self.blocks.len());
        let mut path = vec![(Graph::ENTRY, self[Graph::ENTRY].successors.len())];
        while let Some((block, remaining)) = path.last_mut() {
            if *remaining == 0 {
                order.push(*block);
                path.pop();
                continue;
            }
            *remaining -= 1;
            let next = self[*block].successors[*remaining].to;
            if !std::mem::replace(&mut seen[next], true) {
                path.push((next, self[next].successors.len()));
            }
        }
        order.reverse();
        order
    }

    fn drop_unreachable(&mut self, order: &[Block]) {
        let mut reachable = Table::filled(self.blocks.len(), false);
        order.iter().for_each(|&block| reachable[block] = true);
        for block in self.blocks.ids().filter(|&block| !reachable[block]) {
            for edge in std::mem::take(&mut self[block].successors) {
                if reachable[edge.to] {
                    self.remove_input(block, edge.to);
                }
            }
            let body = &mut self[block];
            body.predecessors.clear();
            body.phis.clear();
            body.nodes.clear();
            body.exit = Value::DEAD;
        }
    }

    /// The one value other than itself that a phi takes, if there is only one.
    pub fn sole_input(&self, phi: Value) -> Option<Value> {
        let mut inputs = self[phi].args.iter().map(|&input| self.resolve(input)).filter(|&input| input != phi);
        inputs.next().filter(|&first| inputs.all(|input| input == first))
    }

    fn replace_redundant_phis(&mut self, order: &[Block]) -> bool {
        let mut changed = false;
        for &block in order {
            for index in 0..self[block].phis.len() {
                let phi = self[block].phis[index];
                if self.resolve(phi) == phi
                    && let Some(input) = self.sole_input(phi)
                {
                    self.replace(phi, input);
                    changed = true;
                }
            }
        }
        changed
    }

    /// Marks from the nodes that have to stay, so that dead cycles go too, and resolves what it marks.
    fn drop_unused(&mut self, order: &[Block]) {
        let mut live = Table::filled(self.nodes.len(), false);
        let mut live_states: Table<State, bool> = Table::filled(self.states.len(), false);
        let mut pending = Vec::new();
        for &block in order {
            for value in self[block].nodes.iter().copied().chain([self[block].exit]) {
                if !self[value].op.effect().is_removable() && self.resolve(value) == value {
                    live[value] = true;
                    pending.push(value);
                }
            }
        }
        let replacements = std::mem::take(&mut self.replacements);
        while let Some(value) = pending.pop() {
            let mut mark = |used: &mut Value| {
                while let Some(&new) = replacements.get(*used).filter(|&&new| new != Value::DEAD) {
                    *used = new;
                }
                if !std::mem::replace(&mut live[*used], true) {
                    pending.push(*used);
                }
            };
            self.nodes[value].args.iter_mut().for_each(&mut mark);
            let mut next = self.nodes[value].state;
            while let Some(state) = next.filter(|&state| !std::mem::replace(&mut live_states[state], true)) {
                self.states[state].uses_mut().for_each(&mut mark);
                next = self.states[state].caller;
            }
        }
        for &block in order {
            self[block].phis.retain(|&phi| live[phi]);
            self[block].nodes.retain(|&value| live[value]);
        }
    }

    fn absorb_followers(&mut self, block: Block) {
        while let [edge] = self[block].successors[..]
            && self[edge.to].predecessors.len() == 1
            && self[self[block].exit].op == Op::Jump
        {
            let nodes = std::mem::take(&mut self[edge.to].nodes);
            self[block].nodes.extend(nodes);
            self[edge.to].predecessors.clear();
            self.move_exit(edge.to, block);
        }
    }
}
