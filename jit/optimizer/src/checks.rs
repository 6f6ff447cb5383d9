//! Merges the range checks of a block whose indices differ by constants, as in `a[i] + a[i + 1] + a[i + 2]`.
//!
//! The merged check takes the place and the state of the first. If it fails, the interpreter finds out which access
//! is at fault, and the method is compiled again with its checks apart.

use basalt_graph::{Block, Cfg, Condition, Context, Graph, Node, Op, Type, Value};
use basalt_layout::site::{Reason, Trap};

/// Indices further apart are not merged, which keeps the arithmetic from wrapping.
const MAX_OFFSET: i64 = 1 << 16;

/// How many groups are open at once, which bounds the search.
const MAX_OPEN_GROUPS: usize = 8;

/// Checks of `base + offset` against one length.
struct Group {
    base: Value,
    length: Value,
    least: i32,
    greatest: i32,
    guards: Vec<Value>,
}

pub fn run(graph: &mut Graph, context: &mut Context<'_>) {
    let groups = |block| groups_in(graph, block).into_iter().map(move |group| (block, group));
    let mut groups: Vec<_> = graph.blocks.ids().flat_map(groups).filter(|(_, it)| it.least < it.greatest).collect();
    if groups.is_empty() {
        return;
    }
    // Shortening the length costs as much as a check, unless that is done ahead of a loop.
    let cfg = Cfg::new(graph);
    let homes = cfg.homes(graph);
    groups.retain(|(block, group)| {
        let is_outside = |id| homes[group.length].is_some_and(|home| !cfg.loop_contains(id, home));
        group.guards.len() > 2 || graph.floats(group.length) || cfg.loop_of(*block).is_some_and(is_outside)
    });
    let mut changed = false;
    for (block, group) in &groups {
        changed |= merge(graph, context, *block, group);
    }
    if changed {
        graph.tidy();
    }
}

fn groups_in(graph: &Graph, block: Block) -> Vec<Group> {
    let mut groups: Vec<Group> = Vec::new();
    for &guard in &graph[block].nodes {
        let Some((base, offset, length)) = as_range_check(graph, guard) else { continue };
        let mut open = groups.iter_mut().rev().take(MAX_OPEN_GROUPS);
        match open.find(|group| group.base == base && group.length == length) {
            Some(group) => {
                (group.least, group.greatest) = (group.least.min(offset), group.greatest.max(offset));
                group.guards.push(guard);
            }
            None => groups.push(Group { base, length, least: offset, greatest: offset, guards: vec![guard] }),
        }
    }
    groups
}

/// The base and offset of the index, and the length.
fn as_range_check(graph: &Graph, guard: Value) -> Option<(Value, i32, Value)> {
    let Op::Guard(Trap { reason: Reason::Range, .. }) = graph[guard].op else { return None };
    let compare = &graph[graph[guard].args[0]];
    let (index, length) = match (compare.op, &compare.args[..]) {
        (Op::Compare(Condition::Below), &[index, length]) | (Op::Compare(Condition::Above), &[length, index]) => {
            (index, length)
        }
        _ => return None,
    };
    if graph[length].ty != Type::Int || graph.fact(length).range(Type::Int).min < 0 || graph.floats(index) {
        return None;
    }
    let sum = &graph[index];
    let offset = (sum.op == Op::Add).then(|| graph.as_constant(sum.args[1])).flatten();
    Some(match offset.filter(|offset| offset.abs() <= MAX_OFFSET) {
        Some(offset) => (sum.args[0], offset as i32, length),
        None => (index, 0, length),
    })
}

/// Checks the least index against the length less the span, which hoisting can then take out of a loop.
fn merge(graph: &mut Graph, context: &Context<'_>, block: Block, group: &Group) -> bool {
    let first = group.guards[0];
    let Op::Guard(own) = graph[first].op else { unreachable!("a group holds guards") };
    let trap = Trap { reason: Reason::Hoisted, ..own };
    if !context.may_speculate(trap) {
        return false;
    }
    let [least, minus_span, zero] = [group.least, group.least - group.greatest, 0].map(|it| graph.int(it));
    let index = graph.create(Node::new(Op::Add, Type::Int, &[group.base, least]));
    let shortened = graph.create(Node::new(Op::Add, Type::Int, &[group.length, minus_span]));
    let limit = graph.create(Node::new(Op::Max, Type::Int, &[shortened, zero]));
    let holds = graph.create(Node::new(Op::Compare(Condition::Below), Type::Bool, &[index, limit]));
    (graph[first].op, graph[first].args[0]) = (Op::Guard(trap), holds);

    let nodes = &mut graph[block].nodes;
    nodes.retain(|node| !group.guards[1..].contains(node));
    let position = nodes.iter().position(|&node| node == first).expect("the first guard stays");
    nodes.splice(position..position, [index, shortened, limit, holds]);
    true
}
