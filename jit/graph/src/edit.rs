//! Changes to control flow that keep predecessors, successors and phis in step.

use crate::{Block, Edge, Graph, Node, Op, State, Type, Value};

impl Graph {
    /// Ends a block that has no successors yet. The caller adds an input to each phi of the targets.
    pub fn terminate(&mut self, block: Block, exit: Node, successors: &[(Block, f32)]) -> Value {
        let exit = self.create(exit);
        self[block].exit = exit;
        for &(to, probability) in successors {
            self[block].successors.push(Edge { to, probability });
            self[to].predecessors.push(block);
        }
        exit
    }

    pub fn jump(&mut self, from: Block, to: Block) {
        self.terminate(from, Node::new(Op::Jump, Type::Void, &[]), &[(to, 1.0)]);
    }

    /// Ends `from` with a branch to two new blocks: the one where `condition` holds, with this probability, and the other.
    pub fn branch(&mut self, from: Block, condition: Value, probability: f32) -> (Block, Block) {
        let (then, otherwise) = (self.new_block(), self.new_block());
        let exit = Node::new(Op::Branch, Type::Void, &[condition]);
        self.terminate(from, exit, &[(then, probability), (otherwise, 1.0 - probability)]);
        (then, otherwise)
    }

    /// Makes `to` forget the edge from `from`, and its phis their inputs. `from` still lists it.
    pub fn remove_input(&mut self, from: Block, to: Block) {
        let index = self[to].input_index(from);
        self[to].predecessors.remove(index);
        for &phi in &self.blocks[to].phis {
            self.nodes[phi].args.remove(index);
        }
    }

    /// Removes every edge out of a block, which then needs a new exit.
    pub fn remove_exit(&mut self, block: Block) {
        for edge in std::mem::take(&mut self[block].successors) {
            self.remove_input(block, edge.to);
        }
        self[block].exit = Value::DEAD;
    }

    /// Replaces a block's exit with a jump to one of its successors.
    pub fn keep_successor(&mut self, block: Block, kept: Block) {
        for edge in std::mem::take(&mut self[block].successors) {
            if edge.to != kept {
                self.remove_input(block, edge.to);
            }
        }
        self[block].successors.push(Edge { to: kept, probability: 1.0 });
        self[block].exit = self.create(Node::new(Op::Jump, Type::Void, &[]));
    }

    /// Gives the exit and successors of `from` to `to`, which has none.
    pub fn move_exit(&mut self, from: Block, to: Block) {
        self[to].exit = std::mem::replace(&mut self[from].exit, Value::DEAD);
        let successors = std::mem::take(&mut self[from].successors);
        for edge in &successors {
            let index = self[edge.to].input_index(from);
            self[edge.to].predecessors[index] = to;
        }
        self[to].successors = successors;
    }

    /// Points the edge from `from` to `old` at `new`, without telling either target.
    pub fn retarget(&mut self, from: Block, old: Block, new: Block) {
        self[from].successors.iter_mut().find(|edge| edge.to == old).expect("the edge exists").to = new;
    }

    /// Puts an empty block on an edge.
    pub fn split_edge(&mut self, from: Block, to: Block) -> Block {
        let middle = self.new_block();
        self[middle].exit = self.create(Node::new(Op::Jump, Type::Void, &[]));
        self[middle].predecessors.push(from);
        self[middle].successors.push(Edge { to, probability: 1.0 });
        self.retarget(from, to, middle);
        let index = self[to].input_index(from);
        self[to].predecessors[index] = middle;
        middle
    }

    /// Undoes [`Graph::split_edge`], if the block is still empty and its two neighbours are not joined otherwise.
    pub fn bypass_if_empty(&mut self, middle: Block) {
        let body = &self[middle];
        if let (&[from], &[edge], []) = (&body.predecessors[..], &body.successors[..], &body.nodes[..])
            && self[from].targets().all(|to| to != edge.to)
        {
            self.retarget(from, middle, edge.to);
            let index = self[edge.to].input_index(middle);
            self[edge.to].predecessors[index] = from;
            self[middle].predecessors.clear();
            self[middle].successors.clear();
            self[middle].exit = Value::DEAD;
        }
    }

    /// Leaves no edge from a block with several successors to one with several predecessors.
    pub fn split_critical_edges(&mut self) {
        for from in self.blocks.ids() {
            for index in 0..self[from].successors.len() {
                let to = self[from].successors[index].to;
                if self[from].successors.len() > 1 && self[to].predecessors.len() > 1 {
                    self.split_edge(from, to);
                }
            }
        }
    }

    /// A state whose values have gone through `map`. Frames that it does not change are shared.
    pub fn map_state(&mut self, state: State, map: &mut dyn FnMut(Value) -> Value) -> State {
        let caller = self[state].caller.map(|caller| self.map_state(caller, map));
        if caller == self[state].caller && self[state].uses().all(|value| map(value) == value) {
            return state;
        }
        let mut copy = self[state].clone();
        copy.caller = caller;
        copy.uses_mut().for_each(|value| *value = map(*value));
        self.states.push(copy)
    }
}
