//! Builds the blocks of the vector version in place of a loop that counts down.
//!
//! ```text
//! head ─► more? ─► whole vectors? ─► loop ─► tail ─► done
//!           │            └────────────────────┘       ▲
//!           └─────────────────────────────────────────┘
//! ```

use super::addressing::Addressing;
use super::lanes::Emitter;
use super::memory::Progress;
use super::plan::Plan;
use super::reduction::Partial;
use crate::induction::Induction;
use crate::linear::Linear;
use crate::nest::{BACK, ENTRY, Nest, Shape};
use basalt_graph::{Block, Condition, Lane, Op, Value, VectorOp};

/// What passes from one vector iteration to the next.
#[derive(Clone)]
struct Carried {
    progress: Progress,
    iteration: Value,
    partials: Vec<Partial>,
}

impl Carried {
    fn values(&mut self) -> impl Iterator<Item = &mut Value> {
        let Progress { pointers, previous } = &mut self.progress;
        let memory = pointers.iter_mut().chain(previous.iter_mut().map(|kept| &mut kept.1));
        memory.chain([&mut self.iteration]).chain(self.partials.iter_mut().flatten().flatten())
    }
}

pub fn replace_loop(nest: &mut Nest<'_>, shape: &Shape, induction: &Induction, plan: &Plan, counter: Value) {
    let (head, lanes) = (shape.preheader, plan.lanes());
    let count = Linear::of(nest.graph, nest.graph[counter].args[ENTRY]);
    let [more, main, tail, done] = [(); 4].map(|()| nest.graph.new_block());
    nest.graph[head].successors.clear();
    let addressing = Addressing::new(nest, head, plan);
    let end = count.plus(&addressing.skipped);

    // The tail has from one to all of its lanes.
    let beyond = nest.sum(head, &end.offset(-lanes - 1));
    let has_more = nest.emit_with(head, Op::Compare(Condition::Ge), beyond, 0);
    let rounds = nest.emit_with(head, Op::Shr, beyond, lanes.ilog2() as i32);
    let last_lane = nest.emit_with(head, Op::And, beyond, lanes - 1);
    let has_rounds = nest.emit_with(more, Op::Compare(Condition::Ne), rounds, 0);
    let vectors = shape.trips / lanes as f32;
    nest.branch(head, has_more, vectors.clamp(0.5, 0.99), more, done);
    nest.branch(more, has_rounds, (vectors / 3.0).clamp(0.3, 0.99), main, tail);

    let mut emitter = Emitter::new(nest, plan, &addressing, head);
    let after_head = emitter.head(&end);

    emitter.enter(main);
    let in_main = emitter.merge(&after_head);
    let after_main = emitter.body(&in_main);
    emitter.feed(&in_main, &after_main);
    emitter.nest.repeat(main, rounds, (vectors - 1.0).max(2.0), tail);

    emitter.enter(tail);
    let in_tail = emitter.merge(&after_head);
    emitter.feed(&in_tail, &after_main);
    emitter.active = Some(emitter.prefix(&Linear::term(last_lane).offset(1), false));
    let after_tail = emitter.body(&in_tail);
    emitter.nest.graph.jump(tail, done);

    emitter.enter(done);
    let at_end = emitter.merge(&after_head);
    emitter.feed(&at_end, &after_tail);
    for (reduction, partial) in plan.reductions.iter().zip(at_end.partials) {
        let result = emitter.finish(reduction, partial, &count);
        emitter.nest.graph.replace(emitter.nest.graph[reduction.phi].args[BACK], result);
    }
    leave(nest, shape, induction, &count, done);
}

/// Makes `done` take the scalar loop's way out, with the last values of whatever recurs in it.
fn leave(nest: &mut Nest<'_>, shape: &Shape, induction: &Induction, count: &Linear, done: Block) {
    let values: Vec<_> = shape.blocks.iter().flat_map(|&block| nest.graph[block].values()).collect();
    for value in values {
        if let Some(recurrence) = induction.get(nest, shape, value) {
            let last = nest.last_value(done, &recurrence, count);
            nest.graph.replace(value, last);
        }
    }
    let exit = shape.exits[0].1;
    nest.graph.keep_successor(shape.latch, exit);
    nest.graph.move_exit(shape.latch, done);
}

impl Emitter<'_, '_> {
    /// The loop's iterations end at lane `end`, which is usually beyond the head.
    fn head(&mut self, end: &Linear) -> Carried {
        let (block, skipped) = (self.block, &self.addressing.skipped);
        let own_end = self.nest.combine(block, Op::Min, end, &self.plan.lanes().into());
        let (before, within) = (self.prefix(skipped, true), self.prefix(&own_end, false));
        let after = self.op(VectorOp::Not, Lane::signed(1), &[before]);
        self.active = Some(self.op(VectorOp::And, Lane::signed(1), &[within, after]));
        let progress = Progress { pointers: self.addressing.first.clone(), previous: Vec::new() };
        let iteration = self.nest.sum(block, &skipped.times(-1));
        self.body(&Carried { progress, iteration, partials: vec![[None; 2]; self.plan.reductions.len()] })
    }

    /// The mask of the first narrowest lanes.
    fn prefix(&mut self, lanes: &Linear, may_be_empty: bool) -> Value {
        let bytes = self.nest.sum(self.block, &lanes.times(self.plan.expressions.narrowest.into()));
        self.op(VectorOp::Prefix { may_be_empty }, Lane::signed(1), &[bytes])
    }

    fn body(&mut self, carried: &Carried) -> Carried {
        self.iteration = carried.iteration;
        let progress = self.access_memory(&carried.progress);
        let folds = self.plan.reductions.iter().zip(&carried.partials);
        let partials = folds.map(|(reduction, &partial)| self.fold(reduction, partial)).collect();
        Carried {
            progress,
            partials,
            iteration: self.nest.emit_with(self.block, Op::Add, carried.iteration, self.plan.lanes()),
        }
    }

    /// Phis in the present block, with their first inputs.
    fn merge(&mut self, first: &Carried) -> Carried {
        let mut phis = first.clone();
        phis.values().for_each(|value| *value = self.nest.add_phi(self.block, self.nest.graph[*value].ty, &[*value]));
        phis
    }

    fn feed(&mut self, phis: &Carried, second: &Carried) {
        let (mut phis, mut second) = (phis.clone(), second.clone());
        phis.values().zip(second.values()).for_each(|(phi, input)| self.nest.graph[*phi].args.push(*input));
    }
}
