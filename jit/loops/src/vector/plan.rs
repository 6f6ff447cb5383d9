//! Decides whether a loop can be vectorized, and describes it if so. Nothing here changes the loop.

use super::Refusal;
use super::body::{Reader, lane_of};
use super::dependences;
use super::expression::{Expressions, Id, Kind};
use super::reduction::Reduction;
use crate::induction::{Induction, Recurrence};
use crate::linear::Linear;
use crate::nest::{BACK, Nest, Shape};
use basalt_graph::{Block, Lane, Op, Place, Type, VECTOR_BYTES, Value};
use basalt_layout::Storage;

/// These bound the code, the depth of recursion, and the paths through the body.
const MAX_SIZE: usize = 200;
const MAX_BLOCKS: usize = 12;

/// A load or store of an element whose index rises by `stride` in each iteration.
pub struct Element {
    pub node: Value,
    block: Block,
    pub array: Value,
    pub storage: Storage,
    pub first: Linear,
    pub stride: i32,
    pub store: Option<Store>,
}

#[derive(Clone, Copy)]
pub struct Store {
    pub value: Id,
    pub condition: Option<Id>,
}

pub struct Plan {
    pub expressions: Expressions,
    /// In the order of the body.
    pub elements: Vec<Element>,
    pub reductions: Vec<Reduction>,
    /// Whether a vector iteration may touch what another one writes.
    pub is_carried: bool,
    /// How many of the loop's nodes compute something other than indices.
    pub size: usize,
}

impl Element {
    pub fn bytes(&self) -> u8 {
        self.storage.bytes() as u8
    }
}

impl Plan {
    pub fn new(nest: &Nest<'_>, shape: &Shape, induction: &Induction) -> Result<Plan, Refusal> {
        let graph = &*nest.graph;
        if shape.blocks.len() > MAX_BLOCKS || nest.size(shape) > MAX_SIZE {
            return Err("it is too large");
        }
        let mut elements = find_elements(nest, shape, induction)?;
        let narrowest = elements.iter().map(Element::bytes).min().ok_or("it touches no array")?;
        let mut reader = Reader::new(nest, shape, narrowest);
        for (index, element) in elements.iter().enumerate().filter(|(_, element)| graph[element.node].ty != Type::Void)
        {
            reader.define(element.node, Kind::Load(index), lane_of(element.storage));
        }
        let is_carried = |&phi: &Value| induction.get(nest, shape, phi).is_none() && nest.counter(shape) != Some(phi);
        let carried: Vec<_> = graph[shape.header].phis.iter().copied().filter(is_carried).collect();
        carried.iter().for_each(|&phi| reader.define(phi, Kind::Carried(phi), Lane::signed(4)));

        for &phi in &graph[shape.header].phis {
            if let Some(Recurrence { first, step }) = induction.get(nest, shape, phi)
                && let Some(step) = step.as_constant()
            {
                reader.define_counter(phi, first, step);
            }
        }

        // Loads run in every lane. Their checks were hoisted, unless a branch on an index or invariant made one needless.
        let is_conditional_load =
            |it: &Element| graph[it.node].ty != Type::Void && !nest.cfg.dominates(it.block, shape.latch);
        let branches = shape.blocks.iter().filter(|&&block| block != shape.latch);
        for &test in branches.flat_map(|&block| &graph[graph[block].exit].args) {
            let test = reader.read(test)?;
            if reader.expressions[test].is_positional && elements.iter().any(is_conditional_load) {
                return Err("a branch may keep a load in range");
            }
        }
        for element in elements.iter_mut().filter(|element| graph[element.node].ty == Type::Void) {
            let value = reader.read(graph[element.node].args[graph[element.node].args.len() - 1])?;
            let condition = reader.predicate(element.block)?;
            if condition.into_iter().chain([value]).any(|id| reader.expressions[id].is_carried) {
                return Err("it stores a value from an earlier iteration");
            }
            element.store = Some(Store { value, condition });
        }
        let reductions =
            carried.iter().map(|&phi| Reduction::of(nest, &mut reader, phi)).collect::<Result<Vec<_>, _>>()?;

        let is_known_after = |value: Value| {
            induction.get(nest, shape, value).is_some() || carried.iter().any(|&phi| graph[phi].args[BACK] == value)
        };
        if !graph[shape.exits[0].1].phis.iter().all(|&phi| is_known_after(graph[phi].args[0])) {
            return Err("a value of its last iteration is used after it");
        }
        let size =
            shape.blocks.iter().flat_map(|&block| &graph[block].nodes).filter(|&&node| reader.has_read(node)).count();
        let mut plan = Plan { expressions: reader.expressions, elements, reductions, is_carried: false, size };
        plan.is_carried = dependences::check_dependences(&plan)?;
        Ok(plan)
    }

    /// How many iterations a vector iteration does.
    pub fn lanes(&self) -> i32 {
        VECTOR_BYTES / i32::from(self.expressions.narrowest)
    }

    /// The width of the widest element. Lanes of this width are in the order of memory.
    pub fn widest(&self) -> u8 {
        self.elements.iter().map(Element::bytes).fold(1, u8::max)
    }

    /// Whether loads and stores are likely to take more packets than arithmetic, which is mostly done at twice the
    /// width of narrow elements.
    pub fn is_memory_bound(&self) -> bool {
        let narrowest = self.expressions.narrowest;
        let vectors: usize = self.elements.iter().map(|element| usize::from(element.bytes() / narrowest)).sum();
        let loads = self.elements.iter().filter(|element| element.store.is_none()).count();
        (self.size - loads) * if narrowest == 4 { 1 } else { 2 } <= 2 * vectors
    }

    /// How many iterations may run before the lanes of a reduction have to be added up.
    pub fn most_trips(&self) -> Option<i32> {
        self.reductions.iter().filter_map(|reduction| reduction.most_trips).min()
    }
}

fn find_elements(nest: &Nest<'_>, shape: &Shape, induction: &Induction) -> Result<Vec<Element>, Refusal> {
    let mut elements = Vec::new();
    for &block in &shape.blocks {
        for node in nest.graph[block].nodes.iter().copied().chain([nest.graph[block].exit]) {
            let access = match nest.graph[node].op {
                Op::Load(access) | Op::Store(access) => access,
                Op::Poll | Op::Checkpoint | Op::Jump | Op::Branch => continue,
                op if op.effect().is_removable() => continue,
                _ => return Err("one of its operations has no vector form"),
            };
            let (array, storage) = (nest.graph[node].args[0], access.storage);
            if access.ordered || !matches!(access.place, Place::Elements(_)) || !nest.is_invariant(shape, array) {
                return Err("it touches memory other than the elements of fixed arrays");
            }
            if storage.bytes() == 8 || storage == Storage::Reference {
                return Err("its elements are longs, doubles or references");
            }
            let index = induction.element(nest, shape, node).ok_or("an index does not advance evenly")?;
            let stride = index.step.as_constant().filter(|stride| (1..=4).contains(stride));
            let stride = stride.ok_or("an index does not rise by 1, 2, 3 or 4")?;
            elements.push(Element { node, block, array, storage, first: index.first, stride, store: None });
        }
    }
    Ok(elements)
}
