//! What the passes of one compilation share.

use basalt_jit_interface::{Assumption, Options, Vm};
use basalt_layout::site::Trap;

pub struct Context<'a> {
    pub vm: &'a dyn Vm,
    pub options: &'a Options,
    pub assumptions: Vec<Assumption>,
    /// Lines for the options that print.
    pub report: String,
}

impl<'a> Context<'a> {
    pub fn new(vm: &'a dyn Vm, options: &'a Options) -> Self {
        Context { vm, options, assumptions: Vec::new(), report: String::new() }
    }

    pub fn assume(&mut self, assumption: Assumption) {
        if !self.assumptions.contains(&assumption) {
            self.assumptions.push(assumption);
        }
    }

    /// Whether the speculation behind `trap` has never failed.
    pub fn may_speculate(&self, trap: Trap) -> bool {
        !self.vm.has_trapped(trap.method, trap.bci, trap.reason)
    }
}
