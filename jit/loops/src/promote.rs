//! Keeps a field or element that a loop keeps writing in a register, and stores it once after the loop.
//!
//! The loop must be one block without any state, so that nothing can see memory while it is stale.

use crate::nest::{Nest, Shape, with_loops};
use basalt_graph::{Access, Context, Graph, Op, Place, Value};

pub fn promote_stores(graph: &mut Graph, _: &mut Context<'_>) {
    with_loops(graph, |nest, shapes| {
        for shape in &shapes {
            while let Some((store, access)) = find_promotable(nest, shape) {
                promote(nest, shape, store, access);
            }
        }
    });
}

/// The arguments that give the address of a load or store.
fn address(graph: &Graph, value: Value) -> &[Value] {
    let node = &graph[value];
    &node.args[..node.args.len() - usize::from(matches!(node.op, Op::Store(_)))]
}

pub fn may_touch(op: Op, place: Place) -> bool {
    let (Op::Load(access) | Op::Store(access)) = op else { return false };
    match (access.place, place) {
        (Place::Stream(_, a), Place::Stream(_, b)) => a == b,
        _ => access.place.overlaps(place),
    }
}

fn find_promotable(nest: &Nest<'_>, shape: &Shape) -> Option<(Value, Access)> {
    let is_plain = nest.is_plain_block(shape) && shape.exits.len() == 1;
    is_plain.then(|| nest.body(shape).find_map(|value| promotable(nest, shape, value)))?
}

fn promotable(nest: &Nest<'_>, shape: &Shape, store: Value) -> Option<(Value, Access)> {
    let graph = &*nest.graph;
    let Op::Store(access) = graph[store].op else { return None };
    let is_same = |other: Value| {
        matches!(graph[other].op, Op::Load(same) | Op::Store(same) if same == access)
            && address(graph, other) == address(graph, store)
    };
    let promotable = access.storage.bytes() >= 4
        && matches!(access.place, Place::Field { .. } | Place::Elements(_) | Place::Stream(..))
        && address(graph, store).iter().all(|&part| nest.is_invariant(shape, part))
        && nest.body(shape).filter(|&other| may_touch(graph[other].op, access.place)).all(is_same);
    promotable.then_some((store, access))
}

fn promote(nest: &mut Nest<'_>, shape: &Shape, store: Value, access: Access) {
    let (whole, ty) = (Access { place: access.place.whole(), ..access }, access.storage.into());
    let mut args = address(nest.graph, store).to_vec();
    let initial = nest.emit(shape.preheader, Op::Load(whole), ty, &args);
    let phi = nest.add_phi(shape.header, ty, &[initial]);
    let mut current = phi;
    let mut nodes = std::mem::take(&mut nest.graph[shape.header].nodes);
    nodes.retain(|&value| {
        let node = &nest.graph[value];
        let touches = may_touch(node.op, access.place);
        match node.op {
            Op::Store(_) if touches => current = node.args[node.args.len() - 1],
            _ if touches => nest.graph.replace(value, current),
            _ => {}
        }
        !touches
    });
    nest.graph[shape.header].nodes = nodes;
    nest.graph[phi].args.push(current);
    let exit = nest.graph[shape.latch].targets().find(|&to| to != shape.header).expect("it has an exit");
    let after = nest.graph.split_edge(shape.latch, exit);
    args.push(current);
    nest.emit(after, Op::Store(whole), basalt_graph::Type::Void, &args);
}
