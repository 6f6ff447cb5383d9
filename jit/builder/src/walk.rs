//! Parsing one method block by block, and opening and closing its loops.

use crate::frame::Frame;
use crate::paths::Path;
use crate::plan::{Decoded, Plan};
use crate::{Builder, Step, Stop, survivor};
use basalt_classfile::flow::Block as BytecodeBlock;
use basalt_classfile::{Bci, Instruction};
use basalt_graph::{Block, Node, Op, State, Type, Value};
use basalt_jit_interface::Bailout;
use basalt_layout::site::Resume;
use std::rc::Rc;

/// How many paths, and how many bytes of bytecode, may be parsed separately instead of joined.
const MAX_COPIES: usize = 12;
const MAX_COPIED_BYTES: Bci = 40;

/// Bounds the time and memory of every later pass.
const MAX_NODES: usize = 60_000;

/// The parsing of one method, as the root or at one call.
pub struct Activation<'a> {
    pub plan: Rc<Plan<'a>>,
    pub caller_state: Option<State>,
    /// Whether an exception that leaves this method meets a handler or a lock in the same compilation.
    pub is_guarded: bool,
    pub bci: Bci,
    pub next_bci: Bci,
    /// The paths that leave the method, each with only its result or exception on the stack.
    pub returns: Vec<Path>,
    pub throws: Vec<Path>,
    visit: usize,
    /// The paths that lead to each visit.
    arrivals: Vec<Vec<Path>>,
    loops: Vec<OpenLoop>,
}

struct OpenLoop {
    visit: usize,
    header: Block,
    /// The slot of each phi.
    slots: Vec<usize>,
    locks: usize,
    entry_frequency: f32,
}

impl<'a> Activation<'a> {
    pub fn new(plan: Rc<Plan<'a>>, caller_state: Option<State>, is_guarded: bool) -> Self {
        let arrivals = plan.route.visits.iter().map(|_| Vec::new()).collect();
        let (returns, throws, loops) = Default::default();
        Activation { plan, caller_state, is_guarded, bci: 0, next_bci: 0, returns, throws, visit: 0, arrivals, loops }
    }

    pub fn block(&self) -> BytecodeBlock {
        self.plan.route.visits[self.visit].block
    }

    /// Whether a jump from the current block to `target` leaves a loop.
    pub fn leaves_loop(&self, target: BytecodeBlock) -> bool {
        self.plan.route.shared_depth(self.block(), target) < self.plan.route.nest(self.block()).len()
    }
}

impl Builder<'_, '_> {
    /// Parses the current method, starting on the current path.
    pub(crate) fn walk(&mut self) -> Result<(), Bailout> {
        let start = self.suspend();
        self.here.arrivals[0].push(start);
        for visit in 0..self.here.arrivals.len() {
            self.here.visit = visit;
            survivor(self.parse_visit())?;
            if self.ir.graph.nodes.len() > MAX_NODES {
                return Err(Bailout("the graph is too large"));
            }
        }
        for open in &self.here.loops {
            let header = &mut self.ir.graph[open.header];
            if header.predecessors.len() == 1 {
                header.nodes.remove(0); // No back edge was reached, so the poll is not needed.
            }
        }
        Ok(())
    }

    fn parse_visit(&mut self) -> Step {
        let (plan, block) = (self.here.plan.clone(), self.here.block());
        let range = plan.blocks.range(block);
        let mut paths = std::mem::take(&mut self.here.arrivals[self.here.visit]);
        let live = plan.liveness.at_entry(block);
        for path in &mut paths {
            (0..)
                .zip(&mut path.frame.locals)
                .filter(|(slot, _)| !live.contains(*slot))
                .for_each(|(_, local)| *local = Value::DEAD);
        }
        self.here.bci = range.start;
        if plan.blocks.is_loop_header(block) {
            self.join(paths, range.start, Resume::At)?;
            self.open_loop();
        } else {
            self.continue_at(paths, range.start)?;
        }
        self.parse_rest(&plan.decode(block)?)
    }

    /// Parses the last instructions of the current block.
    fn parse_rest(&mut self, steps: &[Decoded<'_>]) -> Step {
        let end = self.here.plan.blocks.range(self.here.block()).end;
        for (index, step) in steps.iter().enumerate() {
            self.here.bci = step.bci;
            self.here.next_bci = steps.get(index + 1).map_or(end, |next| next.bci);
            self.bytecodes += 1;
            if !matches!(
                step.instruction,
                Instruction::Return(_) | Instruction::Goto(_) | Instruction::Stack(_) | Instruction::Store(..)
            ) {
                self.renew_state();
            }
            self.parse_instruction(step)?;
        }
        self.go_to(end)
    }

    /// Joins paths at `bci` in the current block. If that is about to test or return a value in which they differ, a path
    /// that brings a constant or a new object gets its own copy of the test, which then folds.
    pub(crate) fn continue_at(&mut self, mut paths: Vec<Path>, bci: Bci) -> Step {
        let is_worth_copying =
            || self.here.plan.is_short_test(self.here.block(), bci) || self.mixes_new_and_constant(&paths, bci);
        if (2..=MAX_COPIES).contains(&paths.len()) && is_worth_copying() {
            let mut steps = self.here.plan.decode(self.here.block())?;
            steps.retain(|step| step.bci >= bci);
            let tested = |frame: &Frame| match steps[0].instruction {
                Instruction::Load(_, slot) if frame.stack.is_empty() => Some(frame.locals[usize::from(slot)]),
                _ => frame.stack.last().copied(),
            };
            let differs = paths.iter().any(|path| tested(&path.frame) != tested(&paths[0].frame));
            let is_telling = |path: &mut Path| {
                let node = tested(&path.frame).and_then(|value| self.ir.graph.nodes.get(value));
                differs
                    && node
                        .is_some_and(|node| matches!(node.op, Op::Const(_) | Op::Object(..) | Op::New(_) | Op::Select))
            };
            let telling: Vec<_> = paths.extract_if(.., is_telling).collect();
            let position = (self.here.bci, self.here.next_bci);
            for path in telling {
                self.along(Some(path), |this| this.parse_rest(&steps))?;
            }
            (self.here.bci, self.here.next_bci) = position;
        }
        self.join(paths, bci, Resume::At)
    }

    /// Whether joining would force out an object that only a few more instructions use, as with an `Optional`.
    fn mixes_new_and_constant(&self, paths: &[Path], bci: Bci) -> bool {
        let top =
            |path: &Path| path.frame.stack.last().and_then(|&top| self.ir.graph.nodes.get(top)).map(|node| node.op);
        let count = |wanted: fn(Op) -> bool| paths.iter().filter(|path| top(path).is_some_and(wanted)).count();
        let (new, constant) =
            (count(|op| matches!(op, Op::New(_))), count(|op| matches!(op, Op::Object(..) | Op::Const(_))));
        let remaining = self.here.plan.blocks.range(self.here.block()).end - bci;
        new == 1
            && constant == paths.len() - 1
            && (1..=MAX_COPIED_BYTES).contains(&remaining)
            && self.has_room_to_inline()
    }

    fn open_loop(&mut self) {
        self.stored.retain(|_, stored| stored.is_final);
        self.checkpoint();
        let header = self.ir.graph.new_block();
        self.ir.graph.jump(self.ir.block(), header);
        self.ir.enter(header);
        let plan = self.here.plan.clone();
        let mut varies = vec![false; self.frame.locals.len()];
        for block in plan.loop_blocks(self.here.block()) {
            plan.liveness.written_in(block).iter().for_each(|slot| varies[usize::from(slot)] = true);
        }
        varies.resize(varies.len() + self.frame.stack.len(), true);
        let mut slots = Vec::new();
        for slot in (0..varies.len()).filter(|&slot| varies[slot]) {
            let value = self.frame.slot_mut(slot);
            if *value != Value::DEAD {
                *value = self.ir.graph.add_phi(header, self.ir.graph[*value].ty, &[*value]);
                slots.push(slot);
            }
        }
        let (visit, locks) = (self.here.visit, self.frame.locks.len());
        self.here.loops.push(OpenLoop { visit, header, slots, locks, entry_frequency: self.frequency });
        self.frequency *= self.expected_trips();
        self.poll();
    }

    pub(crate) fn poll(&mut self) {
        let state = self.state_before();
        self.ir.add(Node::new(Op::Poll, Type::Void, &[]).with_state(state));
    }

    /// Ends the current path with a jump to the block at `bci`.
    pub(crate) fn go_to(&mut self, bci: Bci) -> Step {
        let route = &self.here.plan.route;
        let target = self.here.plan.blocks.containing(bci);
        let visit = route.follow(self.here.visit, target);
        if let Some(&left) = route.nest(self.here.block()).get(route.shared_depth(self.here.block(), target))
            && let Some(open) = self.here.loops.iter().rfind(|open| route.visits[open.visit].block == left)
        {
            self.frequency = open.entry_frequency;
        }
        if visit > self.here.visit {
            let path = self.suspend();
            self.here.arrivals[visit].push(path);
        } else {
            self.close_loop(visit, bci)?;
        }
        Err(Stop::Ended)
    }

    fn close_loop(&mut self, visit: usize, bci: Bci) -> Result<(), Bailout> {
        self.checkpoint_at(bci, Resume::At);
        let open = self.here.loops.iter().rfind(|open| open.visit == visit).expect("a header dominates its loop");
        if open.locks != self.frame.locks.len() {
            return Err(crate::locks::UNBALANCED);
        }
        self.ir.graph.jump(self.ir.block(), open.header);
        self.ir.graph.has_loops = true;
        for (index, &slot) in open.slots.iter().enumerate() {
            let phi = self.ir.graph[open.header].phis[index];
            self.ir.graph[phi].args.push(*self.frame.slot_mut(slot));
        }
        Ok(())
    }
}
