//! From a [`Routine`] to bytes: traces, packets, layout and encoding.
//!
//! The routine's likely paths become traces, and each is scheduled as a whole, across its side exits and side
//! entrances. Every step looks a bounded distance ahead, so the cost is linear in the size of the routine.

mod bundle;
mod dependences;
mod emit;
mod fit;
mod flow;
mod fragments;
mod layout;
mod peephole;
mod predicate;
mod relax;
mod schedule;
mod simplify;
#[cfg(test)]
mod tests;
mod trace;

use crate::machine::Routine;
use basalt_jit_interface::Options;
pub(crate) use bundle::Bundle;
pub(crate) use dependences::may_publish;
pub use emit::{Assembly, CallSite, relocate};

/// A packet that does nothing, for gaps between routines. A zero word would be two loads.
pub const FILLER: [u8; 4] = 0x7f00_c000_u32.to_le_bytes();

/// Panics on an illegal packet if `options.verify` is set. The listing is filled in if `options.print_graphs` is.
pub fn assemble(routine: Routine, options: &Options) -> Assembly {
    emit::emit(&pack(routine, options), options)
}

fn pack(mut routine: Routine, options: &Options) -> layout::Program {
    let tables = routine.tables();
    simplify::thread_jumps(&mut routine);
    let mut flow = flow::Flow::of(&routine);
    let live = flow::live_on_entry(&routine, &flow);
    let emptied = simplify::empty_back_edges(&mut routine, &flow, &live);
    if emptied | (options.enables("predicate") && predicate::convert_branches(&mut routine, &mut flow, &live)) {
        simplify::thread_jumps(&mut routine);
        flow = flow::Flow::of(&routine);
    }
    let fragments = fragments::schedule_traces(&routine, &flow, &live, options);
    let mut program = layout::arrange(fragments, tables);
    fit::form_duplexes(&mut program);
    relax::reach_all_targets(&mut program);
    if fit::align_hot_targets(&mut program) {
        relax::reach_all_targets(&mut program);
    }
    program
}
