//! Where paths meet.
//!
//! A tuple holds what one variable or field refers to on each path. A tuple of virtual objects that resemble each other
//! becomes one virtual object, provided that none of them is in another tuple: that would split its identity.

use super::Analysis;
use super::objects::{Heap, Object, Presence};
use basalt_graph::{Args, Block, Op, Value};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// The index of each reachable edge among the block's predecessors, and the objects at its start.
type Arrivals = [(usize, Heap)];

fn current(arrivals: &Arrivals, tuple: &[Value]) -> Args {
    arrivals.iter().zip(tuple).map(|((_, heap), &value)| heap.current(value)).collect()
}

/// The objects of a tuple, if all are virtual and alike.
fn alike(arrivals: &Arrivals, tuple: &[Value]) -> Option<Vec<Rc<Object>>> {
    let objects: Vec<_> = arrivals
        .iter()
        .zip(tuple)
        .map(|((_, heap), &name)| heap.virtual_object(name).cloned())
        .collect::<Option<_>>()?;
    objects.iter().all(|object| object.resembles(&objects[0])).then_some(objects)
}

fn field_tuple(arrivals: &Arrivals, objects: &[Rc<Object>], slot: usize) -> Args {
    current(arrivals, &objects.iter().map(|object| object.fields[slot]).collect::<Args>())
}

struct Merged<'a> {
    block: Block,
    arrivals: &'a Arrivals,
    heap: Heap,
    values: FxHashMap<Args, Value>,
}

impl Analysis<'_> {
    pub(super) fn merge(&mut self, block: Block, mut arrivals: Vec<(usize, Heap)>) -> Heap {
        let survivors = self.live_names(block);
        let phis = self.graph[block].phis.clone();
        let inputs =
            |&phi: &Value| arrivals.iter().map(|&(index, _)| self.alias(self.graph[phi].args[index])).collect::<Args>();
        let mut tuples: Vec<Args> = survivors.iter().map(|&name| Args::from_elem(name, arrivals.len())).collect();
        tuples.extend(phis.iter().map(inputs));
        while self.materialize_misfits(&mut arrivals, &tuples) {}

        let mut merged = Merged { block, arrivals: &arrivals, heap: Heap::new(block), values: FxHashMap::default() };
        for (&name, tuple) in survivors.iter().zip(&tuples) {
            let value = self.merge_tuple(&mut merged, current(&arrivals, tuple));
            if value != name {
                merged.heap.set(name, Presence::Escaped(value));
            }
        }
        for (&phi, tuple) in phis.iter().zip(&tuples[survivors.len()..]) {
            let tuple = current(&arrivals, tuple);
            if self.graph[tuple[0]].op == Op::Virtual || arrivals.len() == 1 {
                let value = self.merge_tuple(&mut merged, tuple);
                self.set_alias(phi, value);
            } else {
                arrivals.iter().zip(tuple).for_each(|(&(index, _), input)| self.set_input(phi, index, input));
            }
        }
        merged.heap
    }

    /// The names of the objects that values from before a merge still refer to after it.
    pub(super) fn live_names(&self, block: Block) -> Vec<Value> {
        let aliases = self.liveness.at_merge[block].iter().map(|&value| self.alias(value));
        aliases.filter(|&name| self.graph[name].op == Op::Virtual).collect()
    }

    /// Materializes the objects that cannot stay virtual, and says whether there were any, since others may then follow.
    fn materialize_misfits(&mut self, arrivals: &mut Arrivals, roots: &[Args]) -> bool {
        let mut pending: Vec<Args> = roots.iter().rev().cloned().collect();
        let mut claims: FxHashMap<(usize, Value), Args> = FxHashMap::default();
        let mut changed = false;
        while let Some(tuple) = pending.pop() {
            let tuple = current(arrivals, &tuple);
            if tuple.iter().all(|&value| self.graph[value].op != Op::Virtual)
                || claims.get(&(0, tuple[0])) == Some(&tuple)
            {
                continue;
            }
            let is_free = tuple.iter().enumerate().all(|(path, &name)| !claims.contains_key(&(path, name)));
            match alike(arrivals, &tuple).filter(|_| is_free) {
                Some(objects) => {
                    pending.extend((0..objects[0].fields.len()).map(|slot| field_tuple(arrivals, &objects, slot)));
                    claims.extend(tuple.iter().enumerate().map(|(path, &name)| ((path, name), tuple.clone())));
                }
                None => {
                    for ((_, heap), name) in arrivals.iter_mut().zip(tuple) {
                        self.materialize(heap, name, Op::Phi);
                    }
                    changed = true;
                }
            }
        }
        changed
    }

    fn merge_tuple(&mut self, merged: &mut Merged<'_>, tuple: Args) -> Value {
        if let Some(&value) = merged.values.get(&tuple) {
            return value;
        }
        let is_uniform = tuple.iter().all(|&value| value == tuple[0]);
        let Some(objects) = alike(merged.arrivals, &tuple) else {
            if is_uniform {
                return tuple[0];
            }
            let phi = self.emit_phi(merged.block, tuple[0]);
            merged.arrivals.iter().zip(&tuple).for_each(|(&(index, _), &input)| self.set_input(phi, index, input));
            merged.values.insert(tuple, phi);
            return phi;
        };
        let name = if is_uniform { tuple[0] } else { self.new_name() };
        merged.values.insert(tuple, name);
        let mut object = Object::clone(&objects[0]);
        for slot in 0..object.fields.len() {
            object.fields[slot] = self.merge_tuple(merged, field_tuple(merged.arrivals, &objects, slot));
        }
        object.origins.extend(objects[1..].iter().flat_map(|other| other.origins.iter().copied()));
        object.origins.sort_unstable();
        object.origins.dedup();
        merged.heap.set(name, Presence::Virtual(Rc::new(object)));
        name
    }
}
