//! Sends every node through the simplifier again, removes checks and branches that are decided, and eliminates reads.

use crate::memory::Memory;
use basalt_graph::{Block, Cfg, Context, Fact, Graph, Node, Op, Range, Type, Value};
use basalt_simplify::Simplifier;
use rustc_hash::FxHashMap;

pub fn run(graph: &mut Graph, cx: &mut Context<'_>) {
    let cfg = Cfg::new(graph);
    let mut memory = cx.options.enables("reads").then(|| Memory::new(graph, &cfg));
    let mut ir = Simplifier::new(graph, cx);
    for &block in &cfg.order {
        if block != Graph::ENTRY && !ir.graph[block].predecessors.iter().any(|&from| ir.has_entered(from)) {
            ir.graph.remove_exit(block);
            continue;
        }
        ir.enter(block);
        simplify_phis(&mut ir, block);
        if let Some(memory) = &mut memory {
            memory.enter(&mut ir, block);
        }
        simplify_nodes(&mut ir, block, memory.as_mut());
        simplify_exit(&mut ir, block);
        if let Some(memory) = &mut memory {
            memory.leave(ir.graph, block);
        }
    }
    for header in cfg.loops.values().map(|repeated| repeated.header) {
        bound_loop_phis(&mut ir, header);
    }
    graph.tidy();
}

fn simplify_phis(ir: &mut Simplifier<'_, '_>, block: Block) {
    let is_complete = ir.graph[block].predecessors.iter().all(|&from| from != block && ir.has_entered(from));
    let mut seen = FxHashMap::default();
    for index in 0..ir.graph[block].phis.len() {
        let phi = ir.graph[block].phis[index];
        let inputs: basalt_graph::Args = ir.graph[phi].args.iter().map(|&input| ir.graph.resolve(input)).collect();
        match ir.graph.sole_input(phi).unwrap_or_else(|| *seen.entry(inputs).or_insert(phi)) {
            same if same != phi => ir.graph.replace(phi, same),
            _ if is_complete => ir.derive_phi_fact(block, phi),
            _ => {}
        }
    }
}

fn simplify_nodes(ir: &mut Simplifier<'_, '_>, block: Block, mut memory: Option<&mut Memory>) {
    let nodes = std::mem::take(&mut ir.graph[block].nodes);
    ir.graph[block].nodes.reserve(nodes.len());
    for value in nodes {
        if let Op::Guard(trap) = ir.graph[value].op {
            match ir.truth(ir.graph.resolve(ir.graph[value].args[0])) {
                Some(true) => continue,
                Some(false) => {
                    let exit =
                        Node { state: ir.graph[value].state, ..Node::new(Op::Deoptimize(trap), Type::Void, &[]) };
                    ir.graph.remove_exit(block);
                    ir.graph.terminate(block, exit, &[]);
                    return;
                }
                None => {}
            }
        }
        if !memory.as_mut().is_some_and(|memory| memory.eliminates(ir, value)) {
            ir.revisit(value);
        }
    }
}

fn simplify_exit(ir: &mut Simplifier<'_, '_>, block: Block) {
    let exit = ir.graph[block].exit;
    let Some(operand) = ir.graph[exit].args.first().map(|&operand| ir.graph.resolve(operand)) else { return };
    let taken = match ir.graph[exit].op {
        Op::Branch => ir.truth(operand).map(|holds| usize::from(!holds)),
        Op::Switch(cases) => {
            let range = ir.range(operand);
            ir.graph[cases].iter().all(|case| !(range.min..=range.max).contains(&case.0.into())).then_some(0).or_else(
                || {
                    let case = ir.graph[cases].iter().find(|case| range == Range::new(case.0.into(), case.0.into()))?;
                    Some(case.1 as usize)
                },
            )
        }
        _ => None,
    };
    if let Some(index) = taken {
        ir.graph.keep_successor(block, ir.graph[block].successors[index].to);
    }
}

/// Now that the back edges have been seen, records facts about a header's phis for later passes. A counter that
/// moves one way without wrapping never gets back past its start.
fn bound_loop_phis(ir: &mut Simplifier<'_, '_>, header: Block) {
    let predecessors = ir.graph[header].predecessors.clone();
    if !ir.has_entered(header) || !predecessors.iter().all(|&from| ir.has_entered(from)) {
        return;
    }
    for phi in ir.graph[header].phis.clone() {
        let known = ir.graph.fact(phi);
        if ir.graph[phi].ty.is_integer() {
            let mut bounds = Range::new(i64::MAX, i64::MIN);
            for (index, &from) in predecessors.iter().enumerate() {
                ir.enter(from);
                bounds = bounds.union(new_ground(ir, phi, ir.graph.resolve(ir.graph[phi].args[index])));
            }
            ir.graph.set_fact(phi, known.intersection(Fact::Range(bounds), ir.vm()));
        } else if known == Fact::Unknown {
            ir.derive_phi_fact(header, phi);
        }
    }
}

/// How far `input` can extend the range of `phi`. A bound that it cannot extend is left inside out.
fn new_ground(ir: &Simplifier<'_, '_>, phi: Value, input: Value) -> Range {
    let (node, range, whole) = (&ir.graph[input], ir.range(input), Range::of(ir.graph[phi].ty));
    let step = (node.op == Op::Add && node.args[0] == phi).then(|| ir.graph.as_constant(node.args[1])).flatten();
    match step {
        _ if input == phi => Range::new(i64::MAX, i64::MIN),
        Some(step @ 0..) if ir.range(phi).max <= whole.max - step => Range::new(i64::MAX, ir.range(phi).max + step),
        Some(step @ ..0) if ir.range(phi).min >= whole.min - step => Range::new(ir.range(phi).min + step, i64::MIN),
        _ => range,
    }
}
