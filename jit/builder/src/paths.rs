//! Splitting and joining control flow together with the abstract frame.

use crate::frame::Frame;
use crate::{Builder, Step, Stop};
use basalt_classfile::Bci;
use basalt_graph::{Args, Block, State, Value};
use basalt_jit_interface::Bailout;
use basalt_layout::site::Resume;

/// A block that has no exit yet, and everything needed to go on parsing in it.
pub struct Path {
    pub block: Block,
    pub frame: Frame,
    pub frequency: f32,
    pub resumable: Option<(State, u32)>,
}

impl Builder<'_, '_> {
    /// Sets the current path aside.
    pub(crate) fn suspend(&mut self) -> Path {
        let frame = std::mem::take(&mut self.frame);
        Path { block: self.ir.block(), frame, frequency: self.frequency, resumable: self.resumable }
    }

    pub(crate) fn resume(&mut self, path: Option<Path>) -> Step {
        let path = path.ok_or(Stop::Ended)?;
        self.ir.enter(path.block);
        (self.frame, self.frequency, self.resumable) = (path.frame, path.frequency, path.resumable);
        Ok(())
    }

    /// A copy of the current path that goes on in a successor of its block.
    pub(crate) fn path_into(&self, block: Block, probability: f32) -> Path {
        Path { block, frame: self.frame.clone(), frequency: self.frequency * probability, resumable: self.resumable }
    }

    /// Ends the current path, giving the one on which `condition` holds and the other, if they can be reached.
    pub(crate) fn fork(&mut self, condition: Value, probability: f32) -> (Option<Path>, Option<Path>) {
        match self.ir.truth(condition) {
            Some(true) => (Some(self.suspend()), None),
            Some(false) => (None, Some(self.suspend())),
            None => {
                let (then, otherwise) = self.ir.graph.branch(self.ir.block(), condition, probability);
                (Some(self.path_into(then, probability)), Some(self.path_into(otherwise, 1.0 - probability)))
            }
        }
    }

    /// Runs `step` on a path, and gives the path back if it goes on.
    pub(crate) fn along(
        &mut self,
        path: Option<Path>,
        step: impl FnOnce(&mut Self) -> Step,
    ) -> Result<Option<Path>, Bailout> {
        let outcome = self.resume(path).and_then(|()| step(self));
        Ok(crate::survivor(outcome)?.map(|()| self.suspend()))
    }

    /// Continues where the paths meet. The interpreter would go on from there by `resume` at `bci`.
    pub(crate) fn join(&mut self, mut paths: Vec<Path>, bci: Bci, resume: Resume) -> Step {
        if paths.len() < 2 {
            return self.resume(paths.pop());
        }
        let block = self.ir.graph.new_block();
        let shared_state = paths[0].resumable.filter(|_| paths.iter().all(|path| path.resumable == paths[0].resumable));
        let frequency = paths.iter().map(|path| path.frequency).sum();
        let mut frames = Vec::with_capacity(paths.len());
        for path in paths {
            self.resume(Some(path))?;
            self.checkpoint_at(bci, resume);
            self.ir.graph.jump(self.ir.block(), block);
            frames.push(std::mem::take(&mut self.frame));
        }
        let frame = self.merge_frames(block, &frames)?;
        self.resume(Some(Path { block, frame, frequency, resumable: shared_state }))
    }

    fn merge_frames(&mut self, block: Block, frames: &[Frame]) -> Result<Frame, Bailout> {
        let mut merged = frames[0].clone();
        if frames.iter().any(|frame| frame.locks.len() != merged.locks.len()) {
            return Err(crate::locks::UNBALANCED);
        }
        let mut columns: Vec<_> = frames.iter().map(Frame::slots).collect();
        for index in 0..frames[0].slots().count() {
            let inputs: Args = columns.iter_mut().filter_map(Iterator::next).collect();
            if inputs.contains(&Value::DEAD) {
                *merged.slot_mut(index) = Value::DEAD;
            } else if inputs.iter().any(|&input| input != inputs[0]) {
                *merged.slot_mut(index) = self.phi(block, &inputs);
            }
        }
        Ok(merged)
    }

    /// Slots that hold the same values share a phi, so that a lock stays the same value as its local.
    fn phi(&mut self, block: Block, inputs: &[Value]) -> Value {
        let graph = &mut *self.ir.graph;
        graph[block].phis.iter().copied().find(|&phi| graph[phi].args[..] == *inputs).unwrap_or_else(|| {
            let phi = self.ir.graph.add_phi(block, self.ir.graph[inputs[0]].ty, inputs);
            self.ir.derive_phi_fact(block, phi);
            phi
        })
    }
}
