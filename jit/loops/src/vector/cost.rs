//! Estimates what the vector version costs, from a body that is emitted for the purpose and then thrown away.

use super::addressing::Addressing;
use super::lanes::Emitter;
use super::memory::Progress;
use super::plan::Plan;
use crate::nest::Nest;
use basalt_graph::{Block, Op, VectorOp};

/// The packets that are spent outside the bodies, beyond the scalar loop's own: on masks, and on each reduction.
const SETUP_PACKETS: usize = 3;
const REDUCTION_PACKETS: usize = 7;

/// The head and the tail wait for latencies that the pipelined loop hides.
const LATENCY_PACKETS: usize = 2;

pub struct Cost {
    /// For one vector iteration.
    pub packets: usize,
    /// The number of iterations from which the vector version beats the scalar one.
    pub fewest_trips: i32,
}

impl Cost {
    pub fn of(nest: &mut Nest<'_>, plan: &Plan) -> Cost {
        let (ahead, body) = (nest.graph.new_block(), nest.graph.new_block());
        let addressing = Addressing::new(nest, ahead, plan);
        let mut emitter = Emitter::new(nest, plan, &addressing, ahead);
        emitter.enter(body);
        emitter.iteration = emitter.nest.graph.int(0);
        emitter.access_memory(&Progress { pointers: addressing.first.clone(), previous: Vec::new() });
        plan.reductions.iter().for_each(|reduction| _ = emitter.fold(reduction, [None; 2]));

        // A packet has one load, one permutation, one shift, two multipliers, and room for about three operations.
        let count = |block: Block, weight: &dyn Fn(Op) -> bool| {
            nest.graph[block].nodes.iter().filter(|&&it| weight(nest.graph[it].op)).count()
        };
        let is_one_of = |op: Op, test: fn(VectorOp) -> bool| matches!(op, Op::Vector(op, _) if test(op));
        use VectorOp::*;
        let is_work = |op: Op| op.name().starts_with("vector") && !is_one_of(op, |op| matches!(op, Even | Odd));
        let limits = [
            count(body, &|op| matches!(op, Op::VectorLoad(_))),
            count(body, &|op| {
                is_one_of(op, |op| matches!(op, Shuffle | Deal | Gather { .. } | Interleave | Permute | AlignBack))
            }),
            count(body, &|op| is_one_of(op, |op| matches!(op, Shl | Shr | PackSaturated { .. }))),
            count(body, &|op| is_one_of(op, |op| matches!(op, Mul | MulWide { .. } | AddWide | Dot { .. }))),
            (2 * count(body, &is_work)).div_ceil(5),
        ];
        let packets = limits.into_iter().fold(1, usize::max);
        let setup = SETUP_PACKETS + count(ahead, &is_work) / 2 + REDUCTION_PACKETS * plan.reductions.len();
        // The scalar loop loses its poll, its counting and its index arithmetic, and is pipelined.
        let scalar_quarters = (plan.size + plan.elements.len() / 2).max(2 * plan.elements.len());
        Cost { packets, fewest_trips: (4 * (setup + 2 * (packets + LATENCY_PACKETS))).div_ceil(scalar_quarters) as i32 }
    }
}
