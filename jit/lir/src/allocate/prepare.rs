//! Brings a function into the shape that the allocator assumes.

use crate::sets::{VariableSet, empty_set};
use crate::{Block, Content, Edge, Flow, Function, Instruction, Liveness, Op, Variable};

/// Afterwards a block with parameters or several predecessors is reached only by plain jumps, before which moves fit.
pub fn split_critical_edges<T>(function: &mut Function<T>) {
    let mut edge_counts = vec![0u32; function.blocks.len()];
    for edge in function.blocks.iter().flat_map(|body| &body.successors) {
        edge_counts[edge.target.index()] += 1;
    }
    for block in (0..edge_counts.len() as u32).map(Block) {
        if matches!(function[block].instructions.last(), Some(Instruction { op: Op::Jump, .. })) {
            continue;
        }
        let is_critical = |edge: &Edge| edge_counts[edge.target.index()] > 1 || !edge.arguments.is_empty();
        let (mut unexplained, mut critical_count) = (function[block].frequency, 0.0);
        for edge in &function[block].successors {
            if is_critical(edge) {
                critical_count += 1.0;
            } else {
                unexplained -= function[edge.target].frequency;
            }
        }
        for index in 0..function[block].successors.len() {
            let edge = &function[block].successors[index];
            if is_critical(edge) {
                let frequency = (unexplained / critical_count).min(function[edge.target].frequency);
                let between = function.add_block(frequency.max(function[block].frequency * 1e-6));
                let edge = std::mem::replace(&mut function[block].successors[index], Edge::to(between));
                function[between].successors.push(edge);
                function[between].instructions.push(Instruction::new(Op::Jump, &[], &[]));
            }
        }
    }
}

/// Computes liveness, after making each safepoint use the bases of the derived pointers that are live across it.
pub fn liveness_with_bases<T>(function: &mut Function<T>, flow: &Flow) -> Liveness {
    let liveness = Liveness::new(function, flow);
    let derived: Vec<(Variable, Variable)> = (0..function.variable_count() as u32)
        .map(Variable)
        .filter_map(|it| if let Content::Derived(base) = function.content(it) { Some((it, base)) } else { None })
        .collect();
    if derived.is_empty() {
        return liveness;
    }

    let mut live = empty_set(function.variable_count());
    let (mut added, mut extends_a_life) = (Vec::new(), false);
    for &block in &flow.order {
        if !function[block].instructions.iter().any(Instruction::is_safepoint) {
            continue;
        }
        liveness.at_exit(function, block, &mut live);
        for instruction in function[block].instructions.iter().rev() {
            instruction.defined_variables().for_each(|it| _ = live.discard(it));
            function.cold_uses(instruction).iter().for_each(|&it| _ = live.add(it));
            if let Some(site) = instruction.site.filter(|_| instruction.is_safepoint()) {
                for &(_, base) in derived.iter().filter(|(pointer, _)| live.has(*pointer)) {
                    added.push((site, base));
                    extends_a_life |= !live.has(base);
                }
            }
            instruction.used_variables().for_each(|it| _ = live.add(it));
        }
    }
    for (site, base) in added {
        if !function[site].values.contains(&base) {
            function[site].values.push(base);
        }
    }
    if extends_a_life { Liveness::new(function, flow) } else { liveness }
}
