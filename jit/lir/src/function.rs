//! Functions, blocks, variables and sites.

use crate::{Class, Instruction, Place};
use smallvec::SmallVec;
use std::ops::{Index, IndexMut};

macro_rules! ids {
    ($($(#[$doc:meta])* $id:ident $prefix:literal,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $id(pub u32);

        impl $id {
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl std::fmt::Display for $id {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(out, concat!($prefix, "{}"), self.0)
            }
        }
    )*};
}

ids! {
    /// Defined once, by an instruction or as a block's parameter.
    Variable "v",
    Block "b",
    SiteId "s",
}

impl Variable {
    pub const NONE: Variable = Variable(u32::MAX);
}

impl Block {
    /// Has no predecessor.
    pub const ENTRY: Block = Block(0);
}

/// What the collector has to know about a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Bits,
    Reference,
    /// An address computed from this reference. The allocator keeps the reference alive wherever both could move.
    Derived(Variable),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Edge {
    pub target: Block,
    /// Assigned to the target's parameters, all at once.
    pub arguments: Vec<Variable>,
}

impl Edge {
    pub fn to(target: Block) -> Self {
        Edge { target, arguments: Vec::new() }
    }
}

#[derive(Clone, Debug)]
pub struct Body<T> {
    pub parameters: Vec<Variable>,
    /// The last one is the terminator: it defines nothing, and picks a successor or leaves the function.
    /// A call that ends a block returns to the first successor and throws to the second.
    pub instructions: Vec<Instruction<T>>,
    pub successors: SmallVec<[Edge; 2]>,
    /// Expected executions for each entry of the function.
    pub frequency: f32,
}

/// A place where the runtime looks at the frame.
#[derive(Clone, Debug, Default)]
pub struct Site {
    /// The selector's description of the frame state, in terms of `values`. Copies of a site share it.
    pub origin: u32,
    /// The cold uses: needed after the instruction's clobbers, in a register or a slot.
    pub values: Vec<Variable>,
    /// Set by the allocator: where each of `values` is.
    pub places: Vec<Place>,
    /// Set by the allocator: every place of a live reference.
    pub references: Vec<Place>,
    /// Set by the allocator: every place of a live derived pointer, with a place of its base.
    pub derived: Vec<(Place, Place)>,
}

#[derive(Clone, Debug)]
pub struct Function<T> {
    /// In no particular order. Those that the entry does not reach are ignored.
    pub blocks: Vec<Body<T>>,
    pub sites: Vec<Site>,
    variables: Vec<(Class, Content)>,
}

impl<T> Default for Function<T> {
    fn default() -> Self {
        Function { blocks: Vec::new(), sites: Vec::new(), variables: Vec::new() }
    }
}

impl<T> Function<T> {
    pub fn add_block(&mut self, frequency: f32) -> Block {
        let body = Body { parameters: Vec::new(), instructions: Vec::new(), successors: SmallVec::new(), frequency };
        self.blocks.push(body);
        Block(self.blocks.len() as u32 - 1)
    }

    pub fn add_variable(&mut self, class: Class, content: Content) -> Variable {
        self.variables.push((class, content));
        Variable(self.variables.len() as u32 - 1)
    }

    /// A new variable of the same class and content.
    pub fn add_variable_like(&mut self, model: Variable) -> Variable {
        self.add_variable(self.class(model), self.content(model))
    }

    pub fn add_site(&mut self, origin: u32, values: Vec<Variable>) -> SiteId {
        self.sites.push(Site { origin, values, ..Site::default() });
        SiteId(self.sites.len() as u32 - 1)
    }

    pub fn variable_count(&self) -> usize {
        self.variables.len()
    }

    pub fn class(&self, variable: Variable) -> Class {
        self.variables[variable.index()].0
    }

    pub fn content(&self, variable: Variable) -> Content {
        self.variables[variable.index()].1
    }

    pub fn set_content(&mut self, variable: Variable, content: Content) {
        self.variables[variable.index()].1 = content;
    }

    /// The variables that an instruction needs only for its site.
    pub fn cold_uses(&self, instruction: &Instruction<T>) -> &[Variable] {
        instruction.site.map_or(&[], |site| &self[site].values)
    }
}

/// The size of a function, to return to after adding to it on trial.
#[derive(Clone, Copy)]
pub struct Mark([usize; 3]);

impl<T: Clone> Function<T> {
    pub fn mark(&self) -> Mark {
        Mark([self.blocks.len(), self.sites.len(), self.variables.len()])
    }

    pub fn roll_back(&mut self, Mark([blocks, sites, variables]): Mark) {
        self.blocks.truncate(blocks);
        self.sites.truncate(sites);
        self.variables.truncate(variables);
    }

    /// A copy of an instruction with a site of its own. It defines the same variables.
    pub fn duplicate(&mut self, instruction: &Instruction<T>) -> Instruction<T> {
        let site = instruction.site.map(|site| self.add_site(self[site].origin, self[site].values.clone()));
        Instruction { site, ..instruction.clone() }
    }

    /// Changes what an instruction and its site use.
    pub fn rename_uses(&mut self, instruction: &mut Instruction<T>, new_name: impl Fn(Variable) -> Variable) {
        instruction.uses.iter_mut().filter(|it| it.is_variable()).for_each(|it| it.variable = new_name(it.variable));
        if let Some(site) = instruction.site {
            self[site].values.iter_mut().for_each(|it| *it = new_name(*it));
        }
    }

    /// Every use in a block: by its instructions, their sites and its edges.
    pub fn uses_in(&self, block: Block) -> impl Iterator<Item = Variable> {
        let instructions = self[block].instructions.iter();
        let arguments = self[block].successors.iter().flat_map(|edge| edge.arguments.iter().copied());
        instructions.flat_map(|it| it.used_variables().chain(self.cold_uses(it).iter().copied())).chain(arguments)
    }
}

impl<T> Index<Block> for Function<T> {
    type Output = Body<T>;

    fn index(&self, block: Block) -> &Body<T> {
        &self.blocks[block.index()]
    }
}

impl<T> IndexMut<Block> for Function<T> {
    fn index_mut(&mut self, block: Block) -> &mut Body<T> {
        &mut self.blocks[block.index()]
    }
}

impl<T> Index<SiteId> for Function<T> {
    type Output = Site;

    fn index(&self, site: SiteId) -> &Site {
        &self.sites[site.index()]
    }
}

impl<T> IndexMut<SiteId> for Function<T> {
    fn index_mut(&mut self, site: SiteId) -> &mut Site {
        &mut self.sites[site.index()]
    }
}
