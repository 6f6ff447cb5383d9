//! `-XX:+StressDeopt`: gives every guard a twin that fails at random.

use basalt_graph::{Access, Condition, Context, Graph, Node, Op, Place, Type};
use basalt_layout::Storage;
use basalt_layout::site::{Reason, Trap};
use basalt_layout::thread::ThreadHeader;
use std::mem::offset_of;

/// One guard in this many fails.
const PERIOD: u32 = 48;

pub fn run(graph: &mut Graph, cx: &mut Context<'_>) {
    if !cx.options.stress_deopt {
        return;
    }
    let seed = Access::new(Place::Runtime, Storage::Int, offset_of!(ThreadHeader, stress_seed) as u32);
    let thread = graph.floating(Op::Thread, Type::Int);
    let [multiplier, increment, threshold] =
        [0x2c92_77b5, 0x3779_b9f1, u32::MAX / PERIOD].map(|bits| graph.int(bits as i32));
    for block in graph.reverse_postorder() {
        for value in std::mem::take(&mut graph[block].nodes) {
            if let Node { op: Op::Guard(trap), state, .. } = graph[value] {
                let mut add = |op, ty, args: &[_]| graph.append(block, Node::new(op, ty, args));
                let last = add(Op::Load(seed), Type::Int, &[thread]);
                let scaled = add(Op::Mul, Type::Int, &[last, multiplier]);
                let next = add(Op::Add, Type::Int, &[scaled, increment]);
                add(Op::Store(seed), Type::Void, &[thread, next]);
                let passes = add(Op::Compare(Condition::Above), Type::Bool, &[next, threshold]);
                let twin = add(Op::Guard(Trap { reason: Reason::Stress, ..trap }), Type::Void, &[passes]);
                graph[twin].state = state;
            }
            graph[block].nodes.push(value);
        }
    }
}
