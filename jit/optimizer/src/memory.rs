//! Read elimination: what memory is known to hold, carried through merges and across loops that leave it alone.

use basalt_graph::{Access, Args, Block, Cfg, Effect, Graph, Op, Place, Table, Type, Value};
use basalt_jit_interface::Mutability;
use basalt_layout::Storage;
use basalt_simplify::Simplifier;
use smallvec::SmallVec;

/// Older knowledge is dropped, which bounds the work per node and the registers held.
const MAX_ENTRIES: usize = 48;

/// An address as `base + (index << scale) + offset`, with constants moved into the offset.
#[derive(Clone, Copy, PartialEq)]
struct Location {
    place: Place,
    storage: Storage,
    base: Value,
    index: Option<(Value, u8)>,
    offset: i32,
}

impl Location {
    fn new(graph: &Graph, access: Access, address: &[Value]) -> Location {
        let (index, constant) = match address.get(1).map(|&index| graph.resolve(index)) {
            None => (None, 0),
            Some(index) => match (graph[index].op, &graph[index].args[..]) {
                (Op::Const(bits), _) => (None, bits),
                (Op::Add, &[inner, addend]) => {
                    graph.as_constant(addend).map_or((Some(index), 0), |bits| (Some(inner), bits))
                }
                _ => (Some(index), 0),
            },
        };
        Location {
            place: access.place.whole(),
            storage: access.storage,
            base: graph.resolve(address[0]),
            index: index.map(|index| (index, access.scale)),
            offset: access.offset.wrapping_add((constant as i32) << access.scale),
        }
    }

    fn may_overlap(&self, other: &Location, graph: &Graph) -> bool {
        let is_new = |base: Value| matches!(graph[base].op, Op::New(_) | Op::NewArray(_));
        let is_object = |base: Value| {
            graph[base].ty == Type::Reference && self.place != Place::Anywhere && other.place != Place::Anywhere
        };
        // Two references either are the same object or have no byte in common.
        let is_comparable =
            self.index == other.index && (self.base == other.base || is_object(self.base) && is_object(other.base));
        let distance = other.offset.wrapping_sub(self.offset);
        let is_apart = distance >= self.storage.bytes() as i32 || distance <= -(other.storage.bytes() as i32);
        let are_distinct = self.base != other.base && is_new(self.base) && is_new(other.base);
        self.place.overlaps(other.place) && !are_distinct && !(is_comparable && is_apart)
    }
}

type Contents = Vec<(Location, Value)>;

pub struct Memory {
    current: Contents,
    at_exit: Table<Block, Contents>,
    /// For each loop header, the kinds of write in its loop.
    loop_writes: Table<Block, Option<SmallVec<[Effect; 4]>>>,
}

impl Memory {
    pub fn new(graph: &Graph, cfg: &Cfg) -> Memory {
        let mut loop_writes: Table<Block, Option<SmallVec<_>>> = Table::filled(graph.blocks.len(), None);
        for repeated in cfg.loops.values() {
            let writes = loop_writes[repeated.header].insert(SmallVec::new());
            for effect in
                repeated.blocks.iter().flat_map(|&block| graph[block].values()).map(|value| graph[value].op.effect())
            {
                if matches!(effect, Effect::Writes(_) | Effect::Barrier)
                    && !writes.contains(&effect)
                    && !writes.contains(&Effect::Barrier)
                {
                    writes.push(effect);
                }
            }
        }
        Memory { current: Vec::new(), at_exit: Table::filled(graph.blocks.len(), Vec::new()), loop_writes }
    }

    pub fn enter(&mut self, ir: &mut Simplifier<'_, '_>, block: Block) {
        let predecessors = ir.graph[block].predecessors.clone();
        let forward: SmallVec<[Block; 4]> =
            predecessors.iter().copied().filter(|&from| from != block && ir.has_entered(from)).collect();
        let Some(&first) = forward.first() else { return };
        self.current.clone_from(&self.at_exit[first]);
        if let Some(writes) = &self.loop_writes[block] {
            self.current.retain(|(location, _)| !writes.iter().any(|effect| effect.overwrites(location.place)));
        }
        if forward.len() == 1 {
            return;
        }
        self.current.retain_mut(|(location, value)| {
            let held_in =
                |from: &Block| self.at_exit[*from].iter().find(|entry| entry.0 == *location).map(|entry| entry.1);
            let Some(inputs) = forward.iter().map(held_in).collect::<Option<Args>>() else { return false };
            if inputs.iter().any(|input| input != value) {
                if forward.len() < predecessors.len() {
                    return false;
                }
                *value = ir.graph.add_phi(block, ir.graph[*value].ty, &inputs);
                ir.derive_phi_fact(block, *value);
            }
            true
        });
    }

    pub fn leave(&mut self, graph: &Graph, block: Block) {
        self.apply(graph[graph[block].exit].op.effect());
        self.at_exit[block] = std::mem::take(&mut self.current);
    }

    fn apply(&mut self, effect: Effect) {
        if matches!(effect, Effect::Writes(_) | Effect::Barrier) {
            self.current.retain(|(location, _)| !effect.overwrites(location.place));
        }
    }

    /// Takes note of a node. If it is a load of something known, replaces it and gives `true`.
    pub fn eliminates(&mut self, ir: &mut Simplifier<'_, '_>, value: Value) -> bool {
        let node = &ir.graph[value];
        match node.op {
            Op::Load(access)
                if !access.ordered && access.mutability != Mutability::Final && access.place != Place::Runtime =>
            {
                let location = Location::new(ir.graph, access, &node.args);
                let Some(&(_, known)) = self.current.iter().rfind(|entry| entry.0 == location) else {
                    self.remember(location, value);
                    return false;
                };
                let mut known = ir.graph.resolve(known);
                if matches!(access.storage, Storage::Byte | Storage::Char | Storage::Short) {
                    known = ir.op(Op::Narrow(access.storage), Type::Int, &[known]);
                }
                ir.graph.replace(value, known);
                return true;
            }
            Op::Store(access) if !access.ordered => {
                let (&stored, address) = node.args.split_last().expect("a store has a value");
                let location = Location::new(ir.graph, access, address);
                self.current.retain(|(other, _)| !location.may_overlap(other, ir.graph));
                self.remember(location, ir.graph.resolve(stored));
            }
            op => self.apply(op.effect()),
        }
        false
    }

    fn remember(&mut self, location: Location, value: Value) {
        if self.current.len() == MAX_ENTRIES {
            self.current.remove(0);
        }
        self.current.push((location, value));
    }
}
