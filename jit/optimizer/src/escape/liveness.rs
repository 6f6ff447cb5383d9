//! Which of the values that might name a virtual object are still needed at each merge.

use super::is_allocation;
use basalt_graph::{Block, Cfg, Graph, Op, Table, Type, Value};
use rustc_hash::FxHashSet;

pub struct Liveness {
    /// Without the block's own phis, and filled only for blocks with several predecessors.
    pub at_merge: Table<Block, Vec<Value>>,
    /// Whether the node's state holds such a value.
    pub in_state: Table<Value, bool>,
}

impl Liveness {
    pub fn new(graph: &Graph, cfg: &Cfg) -> Liveness {
        let (homes, suspects) = (cfg.homes(graph), suspects(graph, cfg));
        let mut liveness = Liveness {
            at_merge: Table::filled(graph.blocks.len(), Vec::new()),
            in_state: Table::filled(graph.nodes.len(), false),
        };
        let (mut live_in, mut pending) = (FxHashSet::default(), Vec::new());
        for &block in &cfg.order {
            for value in graph[block].values() {
                for (index, &arg) in graph[value].args.iter().enumerate().filter(|(_, arg)| suspects[**arg]) {
                    pending
                        .push((if graph[value].op == Op::Phi { graph[block].predecessors[index] } else { block }, arg));
                }
                let before = pending.len();
                pending.extend(graph.state_uses(value).filter(|&used| suspects[used]).map(|used| (block, used)));
                liveness.in_state[value] = pending.len() > before;
                while let Some((user, used)) = pending.pop() {
                    if homes[used] != Some(user) && live_in.insert((user, used)) {
                        if graph[user].predecessors.len() > 1 {
                            liveness.at_merge[user].push(used);
                        }
                        pending.extend(graph[user].predecessors.iter().map(|&from| (from, used)));
                    }
                }
            }
        }
        liveness
    }
}

/// Allocations, and the phis and loads that can give one. A loop's phi does only if its first input does.
fn suspects(graph: &Graph, cfg: &Cfg) -> Table<Value, bool> {
    let mut suspects = Table::filled(graph.nodes.len(), false);
    for value in cfg.order.iter().flat_map(|&block| graph[block].values()) {
        let node = &graph[value];
        let passes_on = node.ty == Type::Reference && matches!(node.op, Op::Phi | Op::Load(_));
        suspects[value] = is_allocation(node.op) || passes_on && node.args.iter().any(|&arg| suspects[arg]);
    }
    suspects
}
