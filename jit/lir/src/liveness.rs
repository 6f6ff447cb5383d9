//! Which variables are needed where. A block's sets describe the point just after its parameters are assigned.

use crate::sets::{BlockSets, VariableSet, empty_set};
use crate::{Block, Flow, Function, Instruction};

pub struct Liveness {
    entry: BlockSets,
}

impl Liveness {
    /// Counts every use, on every path.
    pub fn new<T>(function: &Function<T>, flow: &Flow) -> Self {
        Self::solve(function, flow, true, |_| false, |_, _| true)
    }

    /// Counts only the uses in registers that are reached along `follows` edges without passing a `barrier`.
    pub(crate) fn of_register_uses<T>(
        function: &Function<T>,
        flow: &Flow,
        barrier: impl Fn(&Instruction<T>) -> bool,
        follows: impl Fn(Block, Block) -> bool,
    ) -> Self {
        Self::solve(function, flow, false, barrier, follows)
    }

    /// The variables that are live at the start of a block, its live parameters among them.
    pub fn at_entry(&self, block: Block) -> &[u64] {
        &self.entry[block]
    }

    /// Overwrites `live` with the variables that are live after a block's terminator, edge arguments included.
    pub fn at_exit<T>(&self, function: &Function<T>, block: Block, live: &mut [u64]) {
        self.along_edges(function, block, |_| true, live);
    }

    fn along_edges<T>(&self, function: &Function<T>, block: Block, follows: impl Fn(Block) -> bool, live: &mut [u64]) {
        live.fill(0);
        let edges = || function[block].successors.iter().filter(|edge| follows(edge.target));
        for edge in edges() {
            let (parameters, needed) = (&function[edge.target].parameters, &self.entry[edge.target]);
            if parameters.is_empty() {
                live.add_all(needed);
                continue;
            }
            // Another edge may need the old value of a parameter.
            let was_live: smallvec::SmallVec<[bool; 16]> = parameters.iter().map(|&it| live.has(it)).collect();
            live.add_all(needed);
            for (&parameter, _) in parameters.iter().zip(was_live).filter(|(_, was_live)| !was_live) {
                live.discard(parameter);
            }
            for (&parameter, &argument) in parameters.iter().zip(&edge.arguments) {
                if needed.has(parameter) {
                    live.add(argument);
                }
            }
        }
    }

    fn solve<T>(
        function: &Function<T>,
        flow: &Flow,
        with_cold_uses: bool,
        barrier: impl Fn(&Instruction<T>) -> bool,
        follows: impl Fn(Block, Block) -> bool,
    ) -> Self {
        let (block_count, variable_count) = (function.blocks.len(), function.variable_count());
        let mut result = Liveness { entry: BlockSets::new(block_count, variable_count) };
        let mut defined = BlockSets::new(block_count, variable_count);
        let mut is_open = vec![true; block_count];
        for &block in &flow.order {
            let (exposed, defined) = (&mut result.entry[block], &mut defined[block]);
            for instruction in &function[block].instructions {
                let cold = if with_cold_uses { function.cold_uses(instruction) } else { &[] };
                instruction.used_variables().chain(cold.iter().copied()).for_each(|it| _ = exposed.add(it));
                instruction.defined_variables().for_each(|it| _ = defined.add(it));
                if barrier(instruction) {
                    is_open[block.index()] = false;
                    break;
                }
            }
            // In SSA form a use in the defining block follows the definition.
            exposed.iter_mut().zip(&*defined).for_each(|(exposed, defined)| *exposed &= !defined);
        }

        let mut live = empty_set(variable_count);
        let mut is_stale = is_open.clone();
        let mut again = true;
        while std::mem::take(&mut again) {
            for &block in flow.order.iter().rev() {
                if !std::mem::take(&mut is_stale[block.index()]) {
                    continue;
                }
                result.along_edges(function, block, |target| follows(block, target), &mut live);
                let mut grown = 0;
                for ((entry, live), defined) in result.entry[block].iter_mut().zip(&live).zip(&defined[block]) {
                    grown |= live & !defined & !*entry;
                    *entry |= live & !defined;
                }
                for &predecessor in flow.predecessors(block).iter().filter(|it| grown != 0 && is_open[it.index()]) {
                    is_stale[predecessor.index()] = true;
                    again |= flow.is_backward(predecessor, block);
                }
            }
        }
        result
    }
}
