//! Trades size for speed in small, hot, innermost loops: unswitching on an invariant branch, and peeling a first
//! iteration that differs from the rest.

use crate::nest::{BACK, Nest, Shape, with_loops};
use basalt_graph::{Block, Context, Graph, Op, Type, Value};

/// The most nodes that a loop may have and still be copied.
const MAX_SIZE: usize = 80;

/// The most nodes that one run may add to a method.
const GROWTH_BUDGET: usize = 400;

/// A copy must be paid for by at least this many iterations.
const MIN_TRIPS: f32 = 4.0;

pub fn specialize(graph: &mut Graph, _: &mut Context<'_>) {
    with_loops(graph, |nest, mut shapes| {
        shapes.sort_by(|a, b| nest.frequencies[b.header].total_cmp(&nest.frequencies[a.header]));
        let mut growth = 0;
        shapes.retain(|shape| {
            let fits = shape.height == 0 && nest.size(shape) <= MAX_SIZE.min(GROWTH_BUDGET - growth);
            let gains = || invariant_branch(nest, shape).is_some() || first_iteration_differs(nest, shape);
            let chosen = fits && nest.is_hot(shape) && shape.trips >= MIN_TRIPS && nest.can_close(shape) && gains();
            growth += if chosen { nest.size(shape) } else { 0 };
            chosen
        });
        nest.close(&mut shapes);
        for shape in &mut shapes {
            match invariant_branch(nest, shape) {
                Some(block) => unswitch(nest, shape, block),
                None => _ = nest.peel(shape),
            }
        }
    });
}

fn invariant_branch(nest: &Nest<'_>, shape: &Shape) -> Option<Block> {
    shape.blocks.iter().copied().find(|&block| {
        let exit = nest.graph[block].exit;
        nest.graph[exit].op == Op::Branch
            && nest.has_invariant_arguments(shape, exit)
            && nest.frequencies[block] * 2.0 >= nest.frequencies[shape.header]
    })
}

/// Whether a phi is invariant from the second iteration on, or an invariant guard could not be hoisted.
fn first_iteration_differs(nest: &Nest<'_>, shape: &Shape) -> bool {
    let is_repeated_guard =
        |&value: &Value| matches!(nest.graph[value].op, Op::Guard(_)) && nest.has_invariant_arguments(shape, value);
    let mut always_run = shape.blocks.iter().filter(|&&block| nest.cfg.dominates(block, shape.latch));
    nest.inputs(shape, BACK).into_iter().any(|next| nest.is_invariant(shape, next))
        || always_run.any(|&block| nest.graph[block].nodes.iter().any(is_repeated_guard))
}

/// Leaves constant conditions in both versions, for canonicalization to fold.
fn unswitch(nest: &mut Nest<'_>, shape: &mut Shape, block: Block) {
    let branch = nest.graph[block].exit;
    let (condition, probability) = (nest.graph[branch].args[0], nest.graph[block].successors[0].probability);
    let other = nest.version(shape, condition, probability);
    for (branch, outcome) in [(branch, 1), (other.get(branch), 0)] {
        nest.graph[branch].args[0] = nest.graph.constant(Type::Bool, outcome);
    }
}
