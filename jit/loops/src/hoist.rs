//! Moves invariant values and guards out of loops, inner loops first.
//!
//! Nothing in the graph says which checks a load relies on. So a load moves only if no check is left before it, or if
//! what is known on entry shows that it is safe.

use crate::entry::Entry;
use crate::nest::{Nest, Shape, Writes, with_loops};
use crate::predicate::predicate;
use basalt_graph::{Block, Condition, Context, Effect, Graph, Op, Place, Type, Value};
use basalt_layout::site::{Reason, Trap};
use rustc_hash::FxHashSet;

pub fn hoist(graph: &mut Graph, context: &mut Context<'_>) {
    with_loops(graph, |nest, shapes| {
        for shape in &shapes {
            let mut entry = Entry::new(nest, shape, context);
            let writes = nest.writes(shape);
            let mut hoister =
                Hoister { nest, shape, entry: &mut entry, writes, unconditional: true, tested: FxHashSet::default() };
            hoister.nest.own_blocks(shape).into_iter().for_each(|block| hoister.visit(block));
            predicate(nest, shape, &mut entry);
        }
    });
}

/// The trap for a guard that moves from `block` to the entry, if it may. `certain` says that the loop would have made
/// the very same check, and so failed anyway.
pub fn hoisted_trap(nest: &Nest<'_>, shape: &Shape, entry: &Entry, block: Block, certain: bool) -> Option<Trap> {
    /// A check that is made less often than this is probably guarded by a condition that it depends on.
    const MIN_SHARE: f32 = 0.2;
    if certain {
        return entry.trap(Reason::Hoisted);
    }
    entry.trap(Reason::HoistedEarly).filter(|_| nest.frequencies[block] >= MIN_SHARE * nest.frequencies[shape.header])
}

struct Hoister<'a, 'g> {
    nest: &'a mut Nest<'g>,
    shape: &'a Shape,
    entry: &'a mut Entry,
    writes: Writes,
    /// Whether the first iteration gets this far without any check that stays in the loop.
    unconditional: bool,
    /// The references whose class or nullness the checks that stay may have tested so far.
    tested: FxHashSet<Value>,
}

impl Hoister<'_, '_> {
    fn visit(&mut self, block: Block) {
        let (shape, cfg) = (self.shape, &self.nest.cfg);
        let certain = cfg.dominates(block, shape.latch) && shape.exits.iter().all(|exit| cfg.dominates(block, exit.0));
        let pays = certain || self.nest.frequencies[block] > self.nest.frequencies[shape.preheader];
        if let [from] = self.nest.graph[block].predecessors[..] {
            self.note_check(self.nest.graph[from].exit);
        }
        let mut nodes = std::mem::take(&mut self.nest.graph[block].nodes);
        nodes.retain(|&value| {
            let moved = pays && self.nest.has_invariant_arguments(shape, value) && self.try_move(value, block, certain);
            if !moved {
                self.note_check(value);
            }
            !moved
        });
        self.nest.graph[block].nodes = nodes;
        self.note_check(self.nest.graph[block].exit);
    }

    fn try_move(&mut self, value: Value, block: Block, certain: bool) -> bool {
        let node = &self.nest.graph[value];
        if let Op::Guard(own) = node.op {
            // A reference that a loop has used is rarely null on entry, however seldom the loop uses it.
            let block = if own.reason == Reason::Null { self.shape.header } else { block };
            let Some(trap) = hoisted_trap(self.nest, self.shape, self.entry, block, certain) else { return false };
            // These may well fail, and should then cost only the speculation that made them.
            let trap = if matches!(own.reason, Reason::LongLoop | Reason::Overlap) { own } else { trap };
            self.entry.guard(self.nest, node.args[0], trap);
            return true;
        }
        let is_pointer = node.ty.is_transient() || node.op == Op::Add && node.ty == Type::Reference;
        let movable = !is_pointer
            && self.writes.preserve(node.op)
            && (node.op.effect() == Effect::Pure || self.unconditional || self.is_safe_on_entry(value));
        if movable {
            self.nest.place(self.shape.preheader, value);
        }
        movable
    }

    fn is_safe_on_entry(&self, value: Value) -> bool {
        let graph = &*self.nest.graph;
        let node = &graph[value];
        let Some(&object) = node.args.first().filter(|&&object| graph[object].ty == Type::Reference) else {
            return false;
        };
        let known = |test: &dyn Fn(Condition, Value, Value) -> bool| {
            self.entry.relations.iter().any(|known| test(known.condition, known.left, known.right))
        };
        let is_length = |length: Value| graph[length].op == Op::Length && graph[length].args[0] == object;
        let exists = matches!(graph[object].op, Op::Object(..))
            || graph.fact(object).referent().non_null
            || known(&|condition, left, right| {
                condition == Condition::Ne && left == object && graph.as_constant(right) == Some(0)
            });
        match (node.op, &node.args[1..]) {
            (Op::ClassOf, _) => exists,
            (Op::Length, _) => exists && !self.tested.contains(&object),
            (Op::Load(access), []) if matches!(access.place, Place::Field { .. }) => {
                exists && !self.tested.contains(&object)
            }
            (Op::Load(access), &[index]) if matches!(access.place, Place::Elements(_)) => {
                access.offset == basalt_layout::object::ELEMENTS_OFFSET as i32
                    && !self.tested.contains(&object)
                    && known(&|condition, left, right| {
                        condition == Condition::Below && left == index && is_length(right)
                    })
            }
            _ => false,
        }
    }

    /// Takes note of a node that stays in the loop, in case later ones rely on it.
    fn note_check(&mut self, value: Value) {
        let node = &self.nest.graph[value];
        if matches!(node.op, Op::Poll | Op::Checkpoint | Op::Store(_)) || node.op.effect().is_removable() {
            return;
        }
        self.unconditional = false;
        if matches!(node.op, Op::Guard(_) | Op::Branch | Op::Switch(_)) {
            self.note_tested(node.args[0]);
        }
    }

    fn note_tested(&mut self, test: Value) {
        let mut pending = vec![test];
        while let Some(value) = pending.pop() {
            let node = &self.nest.graph[value];
            let reveals_class = match node.op {
                Op::Load(access) => matches!(access.place, Place::Runtime | Place::Header),
                Op::ClassOf | Op::Select => true,
                _ => node.ty == Type::Bool,
            };
            if self.tested.insert(value) && reveals_class {
                pending.extend(&node.args);
            }
        }
    }
}
