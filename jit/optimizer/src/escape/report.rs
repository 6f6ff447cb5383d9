//! `-XX:+PrintEscapeAnalysis`: what became of each allocation, and why.

use super::{Analysis, Lesson};
use basalt_graph::{Op, State, Value, class_name, source_position};
use std::fmt::Write;

#[derive(Default)]
pub struct Fates {
    /// Each allocation, and why it could not be virtual.
    allocations: Vec<(Value, Option<&'static str>)>,
    /// Each materialization of an allocation, what needed it, and where.
    escapes: Vec<(Value, Op, Option<State>)>,
}

impl Fates {
    pub fn note_allocation(&mut self, allocation: Value, obstacle: Option<&'static str>) {
        self.allocations.push((allocation, obstacle));
    }

    pub fn note_escape(&mut self, origins: &[Value], user: Op, state: Option<State>) {
        self.escapes.extend(origins.iter().map(|&origin| (origin, user, state)));
    }
}

fn cause(user: Op) -> &'static str {
    match user {
        Op::Call(_) | Op::InterfaceCell(_) => "passed to a call",
        Op::Store(_) | Op::CompareAndSwap(_) => "stored, or indexed by a variable",
        Op::Load(_) => "indexed by a variable, or hashed",
        Op::Return => "returned",
        Op::Unwind => "thrown",
        Op::Phi | Op::Select => "merged with another object",
        Op::Compare(_) => "compared by identity",
        _ => "used by the runtime",
    }
}

impl Analysis<'_> {
    pub(super) fn report(&self, out: &mut String) {
        let position =
            |state: Option<State>| state.map_or_else(String::new, |state| source_position(self.vm, &self.graph[state]));
        for &(allocation, obstacle) in &self.fates.allocations {
            if self.reported.contains(&Lesson::Keep(allocation)) {
                continue;
            }
            let node = &self.graph[allocation];
            let (Op::New(class) | Op::NewArray(class) | Op::Box(class, ..)) = node.op else { continue };
            let escapes = self.fates.escapes.iter().filter(|escape| escape.0 == allocation);
            let places: Vec<_> =
                escapes.map(|&(_, user, state)| format!("{} ({})", position(state), cause(user))).collect();
            let fate = match obstacle {
                Some(why) => format!("kept: {why}"),
                None if places.is_empty() => "removed".to_owned(),
                None => format!("moved to {}", places.join(", ")),
            };
            let _ = writeln!(out, "{}: new {} {fate}", position(node.state), class_name(self.vm, class));
        }
    }
}
