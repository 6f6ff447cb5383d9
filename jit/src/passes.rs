//! The one list of passes over the graph. Dumps and off switches go by these names.

use basalt_graph::{Context, Graph};
use basalt_loops as loops;
use basalt_optimizer::{canonicalize, checks, control, escape, lower, stress};

pub struct Pass {
    pub name: &'static str,
    pub run: fn(&mut Graph, &mut Context<'_>),
    /// A quick test of whether it could do anything.
    pub applies: fn(&Graph) -> bool,
    is_required: bool,
}

impl Pass {
    const fn optional(name: &'static str, run: fn(&mut Graph, &mut Context<'_>)) -> Pass {
        Pass { name, run, applies: |_| true, is_required: false }
    }

    const fn on_loops(name: &'static str, run: fn(&mut Graph, &mut Context<'_>)) -> Pass {
        Pass { applies: |graph| graph.has_loops, ..Pass::optional(name, run) }
    }

    const fn on_counted_loops(name: &'static str, run: fn(&mut Graph, &mut Context<'_>)) -> Pass {
        Pass { applies: loops::has_counted_loops, ..Pass::optional(name, run) }
    }

    const fn required(name: &'static str, run: fn(&mut Graph, &mut Context<'_>)) -> Pass {
        Pass { is_required: true, ..Pass::optional(name, run) }
    }
}

pub const PASSES: &[Pass] = &[
    Pass::optional("escape", escape::run), // First: it needs the builder's checkpoints.
    Pass::optional("canonicalize", canonicalize::run),
    Pass::optional("control", control::run),
    Pass::on_loops("canonicalize", canonicalize::run), // Uses the bounds of counters that the first run found.
    Pass::on_loops("rotate", loops::rotate),
    Pass::on_loops("hoist", loops::hoist),
    Pass::on_loops("specialize", loops::specialize),
    Pass::on_loops("unroll-fully", loops::unroll_fully),
    Pass::on_loops("canonicalize", canonicalize::run),
    Pass::on_loops("escape", escape::run_on_arrays),
    Pass::on_loops("hoist", loops::hoist), // Hoisted values have been numbered, and outer loops may now be innermost.
    Pass::on_loops("vectorize", loops::vectorize),
    Pass::on_loops("polls", loops::remove_polls),
    Pass::on_counted_loops("promote", loops::promote_stores),
    Pass::on_counted_loops("reuse", loops::reuse_elements),
    Pass::on_counted_loops("unroll", loops::unroll),
    Pass::on_loops("pointers", loops::reduce_strength),
    Pass::optional("merge-checks", checks::run), // After the passes that recognize range checks.
    Pass::on_loops("reassociate", loops::reassociate),
    Pass::on_loops("hoist", loops::hoist), // Takes what the passes above put ahead of inner loops out of outer ones.
    Pass::on_counted_loops("outer-polls", loops::remove_outer_polls),
    Pass::optional("canonicalize", canonicalize::run),
    Pass::required("stress", stress::run),
    Pass::required("lower", lower::run), // After escape: removed stores need no barrier.
];

/// What can be switched off inside a pass, the graph builder or the back end.
const PARTS: &[&str] = &[
    "inline",
    "intrinsics",
    "reads",
    "predicate",
    "duplicate",
    "pack",
    "hardware-loops",
    "pipeline",
    "regroup",
    "schedule",
];

pub fn optional_names() -> Vec<&'static str> {
    let passes = PASSES.iter().filter(|pass| !pass.is_required).map(|pass| pass.name);
    let mut names: Vec<_> = passes.chain(PARTS.iter().copied()).collect();
    names.sort_unstable();
    names.dedup();
    names
}
