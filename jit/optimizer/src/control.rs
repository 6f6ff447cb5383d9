//! Simplifies control flow once escape analysis no longer needs a block on every edge.

use basalt_graph::{Block, Context, Effect, Graph, Node, Op, Type, Value};

/// The most nodes and phis that are computed for both outcomes of a branch in order to remove it.
const MAX_SPECULATED: usize = 5;
/// A branch that goes one way more often than this is better left to the layout.
const PREDICTABLE: f32 = 0.97;

/// Drops checkpoints, and turns small diamonds and triangles into selections.
pub fn run(graph: &mut Graph, _: &mut Context<'_>) {
    let order = graph.reverse_postorder();
    for &block in &order {
        let mut nodes = std::mem::take(&mut graph[block].nodes);
        nodes.retain(|&value| graph[value].op != Op::Checkpoint);
        graph[block].nodes = nodes;
    }
    graph.tidy();
    if order.iter().rev().fold(false, |changed, &block| flatten(graph, block).is_some() | changed) {
        graph.tidy();
    }
}

/// One side of a branch: the block through which it enters the merge, the merge, and the nodes on the way.
fn arm(graph: &Graph, from: Block, to: Block) -> Option<(Block, Block, &[Value])> {
    let body = &graph[to];
    if body.predecessors.len() > 1 {
        return Some((from, to, &[]));
    }
    let is_cheap = |&value: &Value| {
        let node = &graph[value];
        let is_long = matches!(node.op, Op::Div | Op::Rem | Op::Sqrt | Op::InstanceOf(..))
            || node.op == Op::Mul && node.ty.bits() == 64;
        node.op.effect() == Effect::Pure && !is_long
    };
    (graph[body.exit].op == Op::Jump && body.nodes.iter().all(is_cheap))
        .then(|| (to, body.successors[0].to, &body.nodes[..]))
}

fn flatten(graph: &mut Graph, block: Block) -> Option<()> {
    let [then, otherwise] = graph[block].successors[..] else { return None };
    let exit = &graph[graph[block].exit];
    let condition = (exit.op == Op::Branch).then(|| exit.args[0])?;
    let ((left, merge, left_nodes), (right, right_merge, right_nodes)) =
        (arm(graph, block, then.to)?, arm(graph, block, otherwise.to)?);
    if merge != right_merge {
        return None;
    }
    let (left_index, right_index) = (graph[merge].input_index(left), graph[merge].input_index(right));
    let inputs = |phi: Value| (phi, graph[phi].args[left_index], graph[phi].args[right_index]);
    let choices: Vec<_> = graph[merge].phis.iter().map(|&phi| inputs(phi)).filter(|(_, a, b)| a != b).collect();
    let nodes = [left_nodes, right_nodes].concat();
    let budget = if then.probability.max(otherwise.probability) > PREDICTABLE { 2 } else { MAX_SPECULATED };
    if nodes.len() + choices.len() > budget || choices.iter().any(|&(phi, ..)| graph[phi].ty.kind().is_none()) {
        return None;
    }
    graph[block].nodes.extend(nodes);
    for (phi, a, b) in choices {
        let chosen = graph.append(block, Node::new(Op::Select, graph[phi].ty, &[condition, a, b]));
        graph[phi].args[left_index] = chosen;
    }
    if left != block {
        graph[left].nodes.clear();
    }
    if right != block {
        graph.remove_exit(right);
        graph[right].exit = graph.create(Node::new(Op::Jump, Type::Void, &[]));
    }
    graph.keep_successor(block, then.to);
    Some(())
}

/// Turns each branch to a block that only deoptimizes into a guard, so that the code after it joins its block.
pub fn make_guards(graph: &mut Graph) {
    for block in graph.reverse_postorder() {
        let exit = graph[block].exit;
        if graph[exit].op != Op::Branch {
            continue;
        }
        for side in 0..2 {
            let (body, kept) = (&graph[graph[block].successors[side].to], graph[block].successors[1 - side].to);
            if let Node { op: Op::Deoptimize(trap), state, .. } = graph[body.exit]
                && body.nodes.is_empty()
                && body.predecessors.len() == 1
            {
                let mut condition = graph[exit].args[0];
                if side == 0 {
                    condition = graph.append(block, Node::new(Op::Not, Type::Bool, &[condition]));
                }
                graph.append(block, Node { state, ..Node::new(Op::Guard(trap), Type::Void, &[condition]) });
                graph.keep_successor(block, kept);
                break;
            }
        }
    }
    graph.tidy();
}
