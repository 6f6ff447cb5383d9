//! Builds the blocks of the vector version in place of a loop that counts down.
//!
//! ```text
//! head ─► more? ─► whole vectors? ─► loop ─► tail ─► done
//!           │            └────────────────────┘       ▲
//!           └─────────────────────────────────────────┘
//! ```

use super::lanes::Emitter;
use super::memory::Position;
use super::plan::Plan;
use super::reduction::Partial;
use crate::induction::Induction;
use crate::linear::Linear;
use crate::nest::{BACK, ENTRY, Nest, Shape};
use basalt_graph::{Block, Condition, Lane, Op, Type, VECTOR_BYTES, Value, VectorOp};

/// What passes from one vector iteration to the next.
#[derive(Clone)]
struct Carried {
    pointers: Vec<Value>,
    partials: Vec<Partial>,
}

impl Carried {
    fn values(&mut self) -> impl Iterator<Item = &mut Value> {
        self.pointers.iter_mut().chain(self.partials.iter_mut().flatten().flatten())
    }
}

/// Accesses a whole number of vectors apart share a pointer, which is at the last vector of the last of them.
struct Pointer {
    leader: usize,
    /// From the leader's first element, in bytes.
    offset: i32,
    step: i32,
    aligned: bool,
}

struct Builder<'a, 'g> {
    emitter: Emitter<'a, 'g>,
    pointers: Vec<Pointer>,
    /// For each access, its pointer and its offset from that pointer's leader.
    places: Vec<(usize, i32)>,
}

pub fn replace_loop(nest: &mut Nest<'_>, shape: &Shape, induction: &Induction, plan: &Plan, counter: Value) {
    let (head, lanes) = (shape.preheader, plan.lanes());
    let count = Linear::of(nest.graph, nest.graph[counter].args[ENTRY]);
    let [more, main, tail, done] = [(); 4].map(|()| nest.graph.new_block());
    nest.graph[head].successors.clear();

    // The head starts `skipped` iterations before the first, where the anchor is aligned.
    let is_dense = |index: &usize| plan.elements[*index].stride == 1;
    let by_preference = |&index: &usize| (plan.elements[index].store.is_none(), std::cmp::Reverse(plan.elements[index].bytes()));
    let anchor = (0..plan.elements.len()).filter(is_dense).min_by_key(by_preference);
    let skipped = anchor.map_or(Linear::default(), |anchor| misalignment(nest, head, plan, anchor));
    let mut builder = Builder::new(Emitter::new(nest, plan, head), anchor);
    let pointers = builder.first_pointers(&skipped);
    let end = count.plus(&skipped);
    let head_end = builder.emitter.nest.combine(head, Op::Min, &end, &lanes.into());
    let (before, within) = (builder.prefix(&skipped, true), builder.prefix(&head_end, false));
    let after = builder.emitter.op(VectorOp::Not, Lane::signed(1), &[before]);
    builder.emitter.active = Some(builder.emitter.op(VectorOp::And, Lane::signed(1), &[within, after]));
    let mut after_head = builder.body(Carried { pointers, partials: vec![[None; 2]; plan.reductions.len()] });

    // The tail has from one to all of its lanes.
    let nest = &mut *builder.emitter.nest;
    let beyond = nest.sum(head, &end.offset(-lanes - 1));
    let has_more = nest.emit_with(head, Op::Compare(Condition::Ge), beyond, 0);
    let rounds = nest.emit_with(head, Op::Shr, beyond, lanes.ilog2() as i32);
    let has_rounds = nest.emit_with(more, Op::Compare(Condition::Ne), rounds, 0);
    let vectors = shape.trips / lanes as f32;
    nest.branch(head, has_more, vectors.clamp(0.5, 0.99), more, done);
    nest.branch(more, has_rounds, (vectors / 3.0).clamp(0.3, 0.99), main, tail);

    builder.emitter.enter(main);
    let mut in_main = builder.merge(main, &after_head);
    let mut after_main = builder.body(in_main.clone());
    builder.feed(&mut in_main, &mut after_main);
    builder.emitter.nest.repeat(main, rounds, (vectors - 1.0).max(2.0), tail);

    builder.emitter.enter(tail);
    let mut in_tail = builder.merge(tail, &after_head);
    builder.feed(&mut in_tail, &mut after_main);
    let last_lane = builder.emitter.nest.emit_with(tail, Op::And, beyond, lanes - 1);
    builder.emitter.active = Some(builder.prefix(&Linear::term(last_lane).offset(1), false));
    let mut after_tail = builder.body(in_tail);
    builder.emitter.nest.graph.jump(tail, done);

    builder.emitter.enter(done);
    after_head.pointers.clear();
    after_tail.pointers.clear();
    let mut at_end = builder.merge(done, &after_head);
    builder.feed(&mut at_end, &mut after_tail);
    for (reduction, partial) in plan.reductions.iter().zip(at_end.partials) {
        let result = builder.emitter.finish(reduction, partial, &count);
        let graph = &mut *builder.emitter.nest.graph;
        graph.replace(graph[reduction.phi].args[BACK], result);
    }
    leave(builder.emitter.nest, shape, induction, &count, done);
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

/// How many elements an access starts after the last aligned address.
fn misalignment(nest: &mut Nest<'_>, block: Block, plan: &Plan, access: usize) -> Linear {
    let element = &plan.elements[access];
    let address = nest.element_address(block, element.array, element.storage, &element.first);
    let bits = nest.emit(block, Op::Bitcast, Type::Int, &[address]);
    let bytes = nest.emit_with(block, Op::And, bits, VECTOR_BYTES - 1);
    Linear::term(nest.emit_with(block, Op::Ushr, bytes, element.storage.log2_bytes() as i32))
}

impl<'a, 'g> Builder<'a, 'g> {
    fn new(emitter: Emitter<'a, 'g>, anchor: Option<usize>) -> Self {
        let plan = emitter.plan;
        let (mut pointers, mut places) = (Vec::<Pointer>::new(), Vec::new());
        // The offset in bytes from the vectors of one access to those of another, if they can share a pointer.
        let apart = |from: usize, to: usize| {
            let (from, to) = (&plan.elements[from], &plan.elements[to]);
            let bytes = i32::from(to.bytes());
            let distance = from.distance_to(to)? - plan.channel_of(to) + plan.channel_of(from);
            Some(distance * bytes).filter(|offset| offset % VECTOR_BYTES == 0 && offset.abs() <= 2 * VECTOR_BYTES)
        };
        for (index, element) in plan.elements.iter().enumerate() {
            let shared = pointers.iter().enumerate().find_map(|(at, pointer)| Some((at, apart(pointer.leader, index)?)));
            let step = plan.lanes() * element.stride * i32::from(element.bytes());
            let (at, offset) = shared.unwrap_or((pointers.len(), 0));
            if shared.is_none() {
                let aligned = anchor.is_some_and(|anchor| apart(anchor, index).is_some());
                pointers.push(Pointer { leader: index, offset: 0, step, aligned });
            }
            pointers[at].offset = offset + step - VECTOR_BYTES;
            places.push((at, offset));
        }
        Builder { emitter, pointers, places }
    }

    fn first_pointers(&mut self, skipped: &Linear) -> Vec<Value> {
        let (plan, block) = (self.emitter.plan, self.emitter.block);
        let address = |pointer: &Pointer| {
            let element = &plan.elements[pointer.leader];
            let shift = pointer.offset / i32::from(element.bytes()) - plan.channel_of(element);
            let index = element.first.plus_times(skipped, -element.stride).offset(shift);
            self.emitter.nest.element_address(block, element.array, element.storage, &index)
        };
        self.pointers.iter().map(address).collect()
    }

    /// The mask of the first narrowest lanes.
    fn prefix(&mut self, lanes: &Linear, may_be_empty: bool) -> Value {
        let bytes = lanes.times(self.emitter.plan.expressions.narrowest.into());
        let bytes = self.emitter.nest.sum(self.emitter.block, &bytes);
        self.emitter.op(VectorOp::Prefix { may_be_empty }, Lane::signed(1), &[bytes])
    }

    fn body(&mut self, mut carried: Carried) -> Carried {
        let position = |&(at, offset): &(usize, i32)| {
            let Pointer { offset: own, aligned, .. } = self.pointers[at];
            Position { pointer: carried.pointers[at], offset: offset - own, aligned }
        };
        let positions: Vec<_> = self.places.iter().map(position).collect();
        self.emitter.access_memory(&positions);
        for (reduction, partial) in self.emitter.plan.reductions.iter().zip(&mut carried.partials) {
            *partial = self.emitter.fold(reduction, *partial);
        }
        for (value, pointer) in carried.pointers.iter_mut().zip(&self.pointers) {
            let step = self.emitter.nest.graph.int(pointer.step);
            *value = self.emitter.nest.emit(self.emitter.block, Op::Add, Type::Address, &[*value, step]);
        }
        carried
    }

    /// Phis in `block` with their first inputs.
    fn merge(&mut self, block: Block, first: &Carried) -> Carried {
        let (mut phis, nest) = (first.clone(), &mut *self.emitter.nest);
        phis.values().for_each(|value| *value = nest.add_phi(block, nest.graph[*value].ty, &[*value]));
        phis
    }

    fn feed(&mut self, phis: &mut Carried, second: &mut Carried) {
        phis.values().zip(second.values()).for_each(|(phi, input)| self.emitter.nest.graph[*phi].args.push(*input));
    }
}
