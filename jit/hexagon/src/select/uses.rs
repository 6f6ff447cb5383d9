//! Where each value is defined and how it is used, which decides what can be folded into what.

use basalt_graph::{Block, Cfg, Graph, Node, Op, Table, Type, Value};
use basalt_lir::Operand;

#[derive(Clone, Copy)]
pub struct Facts {
    pub block: Option<Block>,
    /// Counts the nodes in the order of selection.
    pub position: u32,
    /// Saturates. A frame state counts as several uses.
    pub use_count: u8,
    /// It adds a constant to an `int`, and needs no register: frame states hold that `int` instead.
    pub is_implied: bool,
    /// How many accesses are indexed by it plus a constant. Saturates.
    pub index_sums: u8,
    /// The sum that steps a pointer or a counter by a constant.
    pub step: Value,
    /// The last node that uses it, a pointer's step aside.
    pub last_user: Value,
    /// Set once the node is selected.
    pub operand: Option<Operand>,
}

/// The other argument of a word's sum with a constant, and the constant.
pub fn as_offset(graph: &Graph, value: Value) -> Option<(Value, i32)> {
    let node = Some(&graph[value]).filter(|it| it.op == Op::Add && it.ty != Type::Long && !it.ty.is_floating())?;
    Some((node.args[0], graph.as_constant(node.args[1])? as i32))
}

fn index_of(node: &Node) -> Option<Value> {
    match (node.op, &node.args[..]) {
        (Op::Load(_), &[_, index]) | (Op::Store(_), &[_, index, _]) => Some(index),
        _ => None,
    }
}

pub fn gather(graph: &Graph, cfg: &Cfg) -> Table<Value, Facts> {
    let (step, last_user) = (Value::DEAD, Value::DEAD);
    let blank = Facts {
        block: None,
        position: 0,
        use_count: 0,
        index_sums: 0,
        is_implied: false,
        step,
        last_user,
        operand: None,
    };
    let mut values = Table::filled(graph.nodes.len(), blank);
    let mut states = Vec::new();
    let mut position = 0;
    for &block in &cfg.order {
        for value in graph[block].values() {
            position += 1;
            (values[value].block, values[value].position) = (Some(block), position);
            let node = &graph[value];
            let is_step = node.ty == Type::Address && as_offset(graph, value).is_some();
            for &argument in &node.args {
                let facts = &mut values[argument];
                facts.use_count = facts.use_count.saturating_add(1);
                *(if is_step { &mut facts.step } else { &mut facts.last_user }) = value;
                if node.op == Op::Phi
                    && node.ty == Type::Int
                    && let Some((counter, _)) = as_offset(graph, argument)
                {
                    values[counter].step = argument;
                }
            }
            if let Some((index, _)) = index_of(node).and_then(|it| as_offset(graph, it)) {
                values[index].index_sums = values[index].index_sums.saturating_add(1);
            }
            states.extend(node.state);
        }
    }

    let mut is_counted = Table::filled(graph.states.len(), false);
    while let Some(state) = states.pop() {
        if std::mem::replace(&mut is_counted[state], true) {
            continue;
        }
        states.extend(graph[state].caller);
        for mut used in graph[state].uses() {
            while let Some(base) = implying(graph, &values, used) {
                (values[used].is_implied, used) = (true, base);
            }
            values[used].use_count = values[used].use_count.saturating_add(2);
        }
    }
    values
}

/// The base of a sum that only frame states use, but for one address that will absorb it.
fn implying(graph: &Graph, values: &Table<Value, Facts>, value: Value) -> Option<Value> {
    let facts = &values[value];
    let is_absorbed =
        || index_of(&graph[facts.last_user]) == Some(value) && values[facts.last_user].block == facts.block;
    if facts.use_count > 1 || graph[value].ty != Type::Int {
        return None;
    }
    let (base, _) = as_offset(graph, value)?;
    (!graph.floats(base) && (facts.use_count == 0 || is_absorbed())).then_some(base)
}
