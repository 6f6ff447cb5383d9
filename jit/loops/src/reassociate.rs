//! Reorders chains of one associative integer operation in innermost loops, so that the operand that is ready last
//! joins last. That shortens the path from one iteration to the next, and puts invariants together for hoisting.
//!
//! A chain stays a chain, since the machine can fold a shift or a product into each of its links.

use crate::nest::{BACK, Nest, Shape, with_loops};
use basalt_graph::{Block, Context, Fact, Graph, Op, Table, Value};

pub fn reassociate(graph: &mut Graph, _: &mut Context<'_>) {
    with_loops(graph, |nest, mut shapes| {
        shapes.retain(|shape| shape.height == 0 && nest.is_hot(shape) && !nest.calls_out(shape));
        if shapes.is_empty() {
            return;
        }
        let mut chains = Chains { users: sole_users(nest), ready: Table::filled(nest.graph.nodes.len(), 0) };
        for shape in &shapes {
            shape.blocks.iter().for_each(|&block| chains.reorder(nest, shape, block));
        }
    });
}

/// For each value that only one argument of one node uses, that node.
fn sole_users(nest: &Nest<'_>) -> Table<Value, Option<Value>> {
    let graph = &*nest.graph;
    let mut users = Table::filled(graph.nodes.len(), None);
    for value in nest.cfg.order.iter().flat_map(|&block| graph[block].values()) {
        graph[value].args.iter().for_each(|&arg| users[arg] = Some(users[arg].map_or(value, |_| Value::DEAD)));
        graph.state_uses(value).for_each(|used| users[used] = Some(Value::DEAD));
    }
    users.values_mut().for_each(|user| *user = user.filter(|&user| user != Value::DEAD));
    users
}

struct Chains {
    users: Table<Value, Option<Value>>,
    /// How many operations lie between the start of an iteration and each value.
    ready: Table<Value, i32>,
}

impl Chains {
    /// Whether a node is an inner link of a chain.
    fn is_link(&self, nest: &Nest<'_>, value: Value) -> bool {
        let node = &nest.graph[value];
        let continues = |user: Value| {
            nest.graph[user].op == node.op && nest.graph[user].ty == node.ty && nest.home(user) == nest.home(value)
        };
        is_associative(nest.graph, value) && self.users[value].is_some_and(continues)
    }

    fn reorder(&mut self, nest: &mut Nest<'_>, shape: &Shape, block: Block) {
        for value in std::mem::take(&mut nest.graph[block].nodes) {
            if self.is_link(nest, value) {
                continue;
            }
            if is_associative(nest.graph, value) {
                self.rebuild(nest, shape, block, value);
            } else {
                // A load that depends on nothing but pointers can run any number of iterations ahead.
                let latest = nest.graph[value].args.iter().map(|&arg| self.ready[arg]).max().unwrap_or(0);
                self.ready[value] = latest + i32::from(latest > 0 || !matches!(nest.graph[value].op, Op::Load(_)));
                nest.graph[block].nodes.push(value);
            }
        }
    }

    /// Uses the chain's own nodes again, with other arguments.
    fn rebuild(&mut self, nest: &mut Nest<'_>, shape: &Shape, block: Block, root: Value) {
        let (mut links, mut operands, mut pending) = (Vec::new(), Vec::new(), vec![root]);
        while let Some(value) = pending.pop() {
            if value == root || self.is_link(nest, value) {
                links.push(value);
                pending.extend(nest.graph[value].args.iter().rev());
            } else {
                operands.push(value);
            }
        }
        let graph = &*nest.graph;
        let invariants = operands.iter().filter(|&&operand| nest.is_invariant(shape, operand)).count();
        let is_accumulator =
            |operand: Value| graph[shape.header].phis.contains(&operand) && graph[operand].args[BACK] == root;
        operands.sort_by_key(|&operand| match graph.as_constant(operand) {
            _ if invariants > 1 && nest.is_invariant(shape, operand) => i32::MIN,
            // Last, a constant can be part of an address.
            Some(_) => i32::MAX,
            _ if is_accumulator(operand) && links.len() > 2 => i32::MAX - 1,
            _ => self.ready[operand],
        });
        let mut total = operands[0];
        for (link, &operand) in links.into_iter().rev().zip(&operands[1..]) {
            if link != root {
                nest.graph.set_fact(link, Fact::Unknown);
            }
            nest.graph[link].args = [total, operand][..].into();
            nest.graph[block].nodes.push(link);
            self.ready[link] = self.ready[total].max(self.ready[operand]) + 1;
            total = link;
        }
    }
}

fn is_associative(graph: &Graph, value: Value) -> bool {
    graph[value].ty.is_integer() && matches!(graph[value].op, Op::Add | Op::And | Op::Or | Op::Xor | Op::Min | Op::Max)
}
