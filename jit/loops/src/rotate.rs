//! Turns top-tested loops into bottom-tested ones behind a test for zero iterations.
//!
//! The poll keeps its state, in which the interpreter makes the header's test again. So the header must have no effects.

use crate::copy::Renaming;
use crate::nest::{BACK, ENTRY, Nest, Shape, with_loops};
use basalt_graph::{Block, Context, Edge, Effect, Graph, Op, Type, Value};

/// The most nodes of a header that are worth having twice.
const MAX_HEADER: usize = 24;

/// A profile does not say how often a loop is skipped, but one that repeats is seldom skipped more often than this.
const LIKELY_ENTERED: f32 = 0.9;

pub fn rotate(graph: &mut Graph, _: &mut Context<'_>) {
    // Loops of the same height are disjoint.
    let mut next_height = Some(0);
    while let Some(height) = next_height.take() {
        with_loops(graph, |nest, mut shapes| {
            shapes.retain(|shape| shape.height >= height && is_top_tested(nest, shape));
            let lowest = shapes.iter().map(|shape| shape.height).min();
            next_height = shapes.iter().map(|shape| shape.height).filter(|&other| Some(other) > lowest).min();
            shapes.retain(|shape| Some(shape.height) == lowest);
            nest.close(&mut shapes);
            shapes.iter_mut().for_each(|shape| rotate_loop(nest, shape));
        });
    }
}

fn is_top_tested(nest: &Nest<'_>, shape: &Shape) -> bool {
    let (graph, header) = (&*nest.graph, &nest.graph[shape.header]);
    let can_repeat = |&value: &Value| match graph[value].op.effect() {
        Effect::Pure => true,
        Effect::Pinned | Effect::Reads(_) => graph[value].ty != Type::Bool,
        _ => matches!(graph[value].op, Op::Poll | Op::Guard(_) | Op::Checkpoint),
    };
    graph[header.exit].op == Op::Branch
        && shape.exits.first().is_some_and(|exit| exit.0 == shape.header)
        && shape.latch_exit().is_none()
        && header.nodes.len() <= MAX_HEADER
        && header.nodes.iter().all(can_repeat)
        && nest.can_close(shape)
}

fn rotate_loop(nest: &mut Nest<'_>, shape: &mut Shape) {
    let (header, exit) = (shape.header, shape.exits[0].1);
    let writes = nest.writes(shape);
    let [mut first, mut next] =
        [ENTRY, BACK].map(|side| Renaming::of_phis(nest.graph, header, &nest.inputs(shape, side)));
    let before = nest.detach_preheader(shape);
    let bottom = nest.graph.split_edge(shape.latch, header);

    // The latch's copy may read what the header computed in this iteration, so values keep their names there: a pure
    // node stays, and any other becomes a phi of its two copies.
    let mut invariant = Vec::new();
    let mut kept = Vec::new();
    for value in std::mem::take(&mut nest.graph[header].nodes) {
        let op = nest.graph[value].op;
        if matches!(op, Op::Poll | Op::Checkpoint) {
            kept.push(value);
            continue;
        }
        let is_fixed = |arg: &Value| nest.is_invariant(shape, *arg) || invariant.contains(arg);
        let is_invariant =
            nest.graph[value].args.iter().all(is_fixed) && (writes.preserve(op) || matches!(op, Op::Guard(_)));
        let on_entry = first.copy(nest.graph, value);
        nest.graph[before].nodes.push(on_entry);
        if is_invariant {
            invariant.push(value);
            next.set(value, on_entry);
            nest.graph.replace(value, on_entry);
            continue;
        }
        let repeated = next.copy(nest.graph, value);
        nest.graph[bottom].nodes.push(repeated);
        match op.effect() {
            Effect::Pure => kept.push(value),
            Effect::Stays => {}
            _ => {
                let phi = nest.graph.add_phi(header, nest.graph[value].ty, &[on_entry, repeated]);
                nest.graph.set_fact(phi, nest.graph.fact(value));
                nest.graph.replace(value, phi);
            }
        }
    }
    nest.graph[header].nodes = kept;

    let edges = nest.graph[header].successors.clone();
    let stay = *edges.iter().find(|edge| edge.to != exit).expect("the loop goes on");
    let entered = if stay.probability > 0.5 { stay.probability.max(LIKELY_ENTERED) } else { stay.probability };
    nest.graph[shape.preheader].predecessors.push(before);
    for (from, renaming, into, probability) in
        [(before, &mut first, shape.preheader, entered), (bottom, &mut next, header, stay.probability)]
    {
        copy_test(nest.graph, renaming, header, from, Edge { to: into, probability }, exit);
    }
    nest.graph.keep_successor(header, stay.to);
}

/// Ends `from` with the header's branch, which now takes `stay`, whose target already lists `from`, or leaves.
fn copy_test(graph: &mut Graph, renaming: &mut Renaming, header: Block, from: Block, stay: Edge, exit: Block) {
    let leave = Edge { to: exit, probability: 1.0 - stay.probability };
    graph[from].exit = renaming.copy(graph, graph[header].exit);
    graph[from].successors = graph[header].targets().map(|to| if to == exit { leave } else { stay }).collect();
    graph[exit].predecessors.push(from);
    renaming.feed_exit(graph, exit);
}
