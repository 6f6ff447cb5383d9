//! Loop headers.
//!
//! The virtual objects at a header have the same structure as those before the loop, with a phi in each field that does
//! not hold one of them. Each back edge has to bring objects of that structure again, though not the same ones.

use super::objects::{Heap, Object, Presence};
use super::{Analysis, Lesson};
use basalt_graph::{Block, Op, Value};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::hash::BuildHasher;
use std::rc::Rc;

/// Names an object in a way that holds from one walk to the next: a hash of the value and slots that lead to it.
pub type Trail = u64;

pub struct Header {
    heap: Heap,
    trails: FxHashMap<Value, Trail>,
    /// The loop's own phis.
    phis: Vec<Value>,
}

impl Analysis<'_> {
    /// A loop has one entry.
    pub(super) fn open_loop(&mut self, block: Block, (entry, mut before): (usize, Heap)) -> Heap {
        let phis = self.graph[block].phis.clone();
        let mut roots: Vec<_> = self.liveness.at_merge[block].iter().map(|&value| (value, self.alias(value))).collect();
        roots.extend(phis.iter().map(|&phi| (phi, self.alias(self.graph[phi].args[entry]))));
        let trails = loop {
            let trails = trails(&before, &roots);
            let doomed: Vec<_> =
                trails.iter().filter(|(_, trail)| self.lessons.contains(&Lesson::Leave(block, *trail))).collect();
            if doomed.is_empty() {
                break trails;
            }
            for &(name, _) in doomed {
                self.materialize(&mut before, name, Op::Phi);
            }
        };

        let mut heap = Heap::new(block);
        for name in self.live_names(block).into_iter().filter(|&name| before.virtual_object(name).is_none()) {
            heap.set(name, Presence::Escaped(before.current(name)));
        }
        for &(name, _) in &trails {
            let mut object = Object::clone(before.virtual_object(name).expect("a trail ends at a virtual object"));
            for field in object.fields.iter_mut().filter(|field| before.virtual_object(**field).is_none()) {
                *field = self.emit_phi(block, before.current(*field));
            }
            heap.set(name, Presence::Virtual(Rc::new(object)));
        }
        for &(phi, input) in &roots[roots.len() - phis.len()..] {
            match before.virtual_object(input) {
                Some(_) => self.set_alias(phi, input),
                None => self.set_input(phi, entry, before.current(input)),
            }
        }
        self.headers.insert(block, Header { heap: heap.clone(), trails: trails.into_iter().collect(), phis });
        heap
    }

    pub(super) fn close_loop(&mut self, heap: &mut Heap, block: Block) {
        let header = self.headers.remove(&block).expect("a header comes before its back edges");
        let index = self.graph[block].input_index(heap.block);
        let mut roots: Vec<_> = self.live_names(block).into_iter().map(|name| (name, name)).collect();
        roots.retain(|&(name, _)| header.heap.virtual_object(name).is_some());
        roots.extend(header.phis.iter().map(|&phi| (self.alias(phi), self.alias(self.graph[phi].args[index]))));
        loop {
            let (inputs, misfits) = match_objects(&header.heap, heap, &roots);
            if inputs.iter().all(|&(_, input)| heap.virtual_object(input).is_none()) {
                self.lessons.extend(misfits.iter().map(|name| Lesson::Leave(block, header.trails[name])));
                inputs.into_iter().for_each(|(phi, input)| self.set_input(phi, index, input));
                break;
            }
            for (_, input) in inputs {
                self.materialize(heap, input, Op::Phi);
            }
        }
        self.headers.insert(block, header);
    }
}

/// The virtual objects that the roots lead to, each with the first trail found to it.
fn trails(heap: &Heap, roots: &[(Value, Value)]) -> Vec<(Value, Trail)> {
    let mut pending: Vec<_> = roots.iter().map(|&(root, value)| (value, FxBuildHasher.hash_one(root))).collect();
    let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
    while let Some((name, trail)) = pending.pop() {
        if let Some(object) = heap.virtual_object(name).filter(|_| seen.insert(name)) {
            found.push((name, trail));
            pending.extend(
                object.fields.iter().enumerate().map(|(slot, &field)| (field, FxBuildHasher.hash_one((trail, slot)))),
            );
        }
    }
    found
}

/// Pairs what a header expects with what a back edge brings. Gives the input for each phi, and the header's objects
/// that have no counterpart of their own.
fn match_objects(expected: &Heap, brought: &Heap, roots: &[(Value, Value)]) -> (Vec<(Value, Value)>, Vec<Value>) {
    let mut pending = roots.to_vec();
    let (mut inputs, mut misfits) = (Vec::new(), Vec::new());
    let (mut counterparts, mut taken) = (FxHashMap::default(), FxHashSet::default());
    while let Some((wanted, value)) = pending.pop() {
        let value = brought.current(value);
        let Some(object) = expected.virtual_object(wanted) else {
            inputs.push((wanted, value));
            continue;
        };
        match (counterparts.insert(wanted, value), brought.virtual_object(value)) {
            (Some(earlier), _) if earlier == value => {}
            (None, Some(other)) if other.resembles(object) && taken.insert(value) => {
                pending.extend(object.fields.iter().copied().zip(other.fields.iter().copied()));
            }
            _ => misfits.push(wanted),
        }
    }
    (inputs, misfits)
}
