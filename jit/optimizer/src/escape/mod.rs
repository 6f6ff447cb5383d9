//! Partial escape analysis (Stadler, Würthinger and Mössenböck, 2014).
//!
//! One walk over the graph keeps each allocation virtual until a node needs the real object, and allocates it there.
//! The walk assumes that what is virtual before a loop stays so. Where that proves wrong it records a [`Lesson`], and
//! is repeated; every loop learns in the same walk, so nesting does not multiply the cost. These rehearsals leave the
//! graph alone. Once one learns nothing, a last walk makes the same decisions and rewrites the graph.

mod liveness;
mod loops;
mod materialize;
mod merge;
mod nodes;
mod objects;
mod report;

use basalt_graph::{Block, Cfg, Context, Graph, Node, Op, Table, Value};
use basalt_jit_interface::Vm;
use basalt_layout::ClassId;
use liveness::Liveness;
use loops::Header;
use objects::{Heap, Layout};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// A graph that is still teaching lessons after this many rehearsals keeps its allocations.
const MAX_REHEARSALS: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Lesson {
    /// The allocation stays where it is, because its object would be needed where there is no state to allocate in.
    Keep(Value),
    /// The object at the end of this trail is materialized before the loop.
    Leave(Block, loops::Trail),
}

pub fn run(graph: &mut Graph, cx: &mut Context<'_>) {
    if graph.nodes.values().any(|node| is_allocation(node.op)) {
        analyze(graph, cx, FxHashSet::default());
    }
}

/// Looks again at the arrays of constant length alone, whose indices may be constant now that loops are unrolled.
pub fn run_on_arrays(graph: &mut Graph, cx: &mut Context<'_>) {
    let is_candidate =
        |value: Value| matches!(graph[value].op, Op::NewArray(_)) && graph.as_constant(graph[value].args[0]).is_some();
    let placed = graph.blocks.values().flat_map(|body| body.nodes.iter().copied());
    let (arrays, others): (Vec<_>, Vec<_>) =
        placed.filter(|&value| is_allocation(graph[value].op)).partition(|&value| is_candidate(value));
    if !arrays.is_empty() {
        analyze(graph, cx, others.into_iter().map(Lesson::Keep).collect());
    }
}

/// Each edge gets a block to materialize in. The unused ones go again, since loop passes expect a latch to hold its test.
fn analyze(graph: &mut Graph, cx: &mut Context<'_>, lessons: FxHashSet<Lesson>) {
    let original_blocks = graph.blocks.len();
    graph.split_critical_edges();
    rehearse_and_rewrite(graph, cx, lessons);
    graph.blocks.ids().skip(original_blocks).for_each(|block| graph.bypass_if_empty(block));
    graph.tidy();
}

fn rehearse_and_rewrite(graph: &mut Graph, cx: &mut Context<'_>, lessons: FxHashSet<Lesson>) {
    let cfg = Cfg::new(graph);
    let entries =
        |header: Block| graph[header].predecessors.iter().filter(|&&from| !cfg.is_back_edge(from, header)).count();
    if cfg.loops.values().any(|repeated| entries(repeated.header) > 1) {
        return;
    }
    let mut analysis = Analysis {
        vm: cx.vm,
        liveness: Liveness::new(graph, &cfg),
        cfg: &cfg,
        layouts: FxHashMap::default(),
        reported: lessons.clone(),
        lessons,
        rewrites: false,
        aliases: Table::default(),
        exits: Table::default(),
        headers: FxHashMap::default(),
        fates: Default::default(),
        graph,
    };
    for _ in 0..MAX_REHEARSALS {
        let known = analysis.lessons.len();
        analysis.walk();
        if analysis.lessons.len() == known {
            if cx.options.print_escape_analysis {
                analysis.report(&mut cx.report);
            }
            analysis.rewrites = true;
            analysis.walk();
            break;
        }
    }
}

fn is_allocation(op: Op) -> bool {
    matches!(op, Op::New(_) | Op::NewArray(_) | Op::Box(..))
}

struct Analysis<'a> {
    graph: &'a mut Graph,
    vm: &'a dyn Vm,
    cfg: &'a Cfg,
    liveness: Liveness,
    layouts: FxHashMap<(ClassId, u32), Rc<Layout>>,
    lessons: FxHashSet<Lesson>,
    /// What was settled, and reported, before this analysis began.
    reported: FxHashSet<Lesson>,
    /// Set for the last walk.
    rewrites: bool,
    /// What a node turned out to be: another value, or the `Virtual` that names an object.
    aliases: Table<Value, Value>,
    /// The objects at the end of each block that can be reached, and the one successor that it takes, if only one.
    exits: Table<Block, Option<(Heap, Option<Block>)>>,
    headers: FxHashMap<Block, Header>,
    fates: report::Fates,
}

impl Analysis<'_> {
    fn walk(&mut self) {
        self.aliases = Table::filled(self.graph.nodes.len(), Value::DEAD);
        self.exits = Table::filled(self.graph.blocks.len(), None);
        self.fates = Default::default();
        for &block in &self.cfg.order {
            let Some(mut heap) = self.enter(block) else { continue };
            let nodes = if self.rewrites {
                std::mem::take(&mut self.graph[block].nodes)
            } else {
                self.graph[block].nodes.clone()
            };
            for value in nodes {
                if !self.virtualize(&mut heap, value) {
                    self.keep(&mut heap, value);
                    if self.rewrites {
                        self.graph[block].nodes.push(value);
                    }
                }
            }
            self.keep(&mut heap, self.graph[block].exit);
            let taken = self.only_successor(block);
            if let [edge] = self.graph[block].successors[..]
                && self.cfg.is_back_edge(block, edge.to)
            {
                self.close_loop(&mut heap, edge.to);
            }
            self.exits[block] = Some((heap, taken));
        }
        if self.rewrites {
            for &block in &self.cfg.order {
                if let Some((_, Some(taken))) = self.exits[block] {
                    self.graph.keep_successor(block, taken);
                }
            }
        }
    }

    /// The objects at the start of a block, or `None` if it cannot be reached.
    fn enter(&mut self, block: Block) -> Option<Heap> {
        let arrivals = self.graph[block].predecessors.iter().enumerate().filter_map(|(index, &from)| {
            let (heap, taken) = self.exits[from].as_ref()?;
            taken.is_none_or(|taken| taken == block).then(|| (index, heap.clone()))
        });
        let mut arrivals: Vec<_> = arrivals.collect();
        let mut heap = match self.graph[block].predecessors.len() {
            0 => Heap::new(block),
            1 => arrivals.pop()?.1,
            _ if arrivals.is_empty() => return None,
            _ if self.cfg.loop_headed_by(block).is_some() => self.open_loop(block, arrivals.swap_remove(0)),
            _ => self.merge(block, arrivals),
        };
        heap.block = block;
        Some(heap)
    }

    fn only_successor(&self, block: Block) -> Option<Block> {
        let exit = &self.graph[self.graph[block].exit];
        let holds = self.graph.as_constant(self.alias(*exit.args.first().filter(|_| exit.op == Op::Branch)?))?;
        Some(self.graph[block].successors[usize::from(holds == 0)].to)
    }

    fn alias(&self, value: Value) -> Value {
        self.aliases.get(value).copied().filter(|&alias| alias != Value::DEAD).unwrap_or(value)
    }

    fn set_alias(&mut self, value: Value, alias: Value) {
        self.aliases[value] = alias;
        if self.rewrites && self.graph[alias].op != Op::Virtual {
            self.graph.replace(value, alias);
        }
    }

    /// Adds a node at the end of a block, if this walk is the last.
    fn emit(&mut self, block: Block, node: Node) -> Value {
        if self.rewrites { self.graph.append(block, node) } else { self.graph.create(node) }
    }

    /// Adds a phi whose inputs are still to be set.
    fn emit_phi(&mut self, block: Block, like: Value) -> Value {
        let inputs = std::iter::repeat_n(like, self.graph[block].predecessors.len()).collect();
        let phi = self.graph.create(Node { args: inputs, ..Node::new(Op::Phi, self.graph[like].ty, &[]) });
        if self.rewrites {
            self.graph[block].phis.push(phi);
        }
        phi
    }

    fn set_input(&mut self, phi: Value, index: usize, input: Value) {
        if self.rewrites {
            self.graph[phi].args[index] = input;
        }
    }
}
