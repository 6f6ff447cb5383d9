//! Makes every branch reach its target: by an extender where its packet has a word to spare, and otherwise by way of
//! a jump nearby. Code only grows, so the rounds come to an end.

use super::bundle::Bundle;
use super::layout::{Line, Program};
use crate::machine::Target;
use basalt_isa::{Class, Instruction, Kind, Opcode};

/// How far from a branch its relay may be. The rest of a short branch's reach is left for code that grows.
const RELAY_DISTANCE: u32 = 512;

pub fn reach_all_targets(program: &mut Program) {
    loop {
        let (offsets, labels) = program.offsets();
        let mut changed = false;
        // New lines, each with the index of the line that it goes before.
        let mut inserted: Vec<(usize, Line)> = Vec::new();
        for index in 0..program.lines.len() {
            for member in (0..program.lines[index].bundle.targets.len()).rev() {
                let bundle = &mut program.lines[index].bundle;
                let Target::Block(target) = bundle.targets[member] else { continue };
                // A label that is new in this round is looked at in the next.
                let distance = labels.get(target.index()).map_or(0, |it| it.wrapping_sub(offsets[index]) as i32);
                if reaches(&bundle.instructions[member], distance) {
                    continue;
                }
                changed = true;
                if bundle.extend(member) {
                    continue;
                }
                if bundle.instructions[member].class() == Class::Control {
                    inserted.push((index, split_off(&mut program.lines[index], member)));
                } else {
                    let gap = find_gap(program, &offsets, index, &mut inserted);
                    let relay = program.new_label();
                    program.lines[index].bundle.targets[member] = Target::Block(relay);
                    inserted.push((gap, Line::jump(&[relay], target)));
                }
            }
        }
        if !changed {
            return;
        }
        insert(program, inserted);
    }
}

fn reaches(instruction: &Instruction, distance: i32) -> bool {
    let fits = |kind| matches!(kind, Kind::Immediate(it) if it.relative && it.fits(distance));
    instruction.extended || instruction.fields().any(|(field, _)| fits(field.kind))
}

/// Moves a loop's set-up to a packet of its own before the line, where it reads the same values.
fn split_off(line: &mut Line, member: usize) -> Line {
    let (setup, target) = line.bundle.remove(member);
    let bundle = Bundle::of(Instruction { extended: true, ..setup }, target);
    Line { labels: std::mem::take(&mut line.labels), bundle, falls_through: true, ..*line }
}

/// The index of a line near `index` that is not fallen into. If there is none, control is made to jump over a new gap.
fn find_gap(program: &mut Program, offsets: &[u32], index: usize, inserted: &mut Vec<(usize, Line)>) -> usize {
    let near = |&gap: &usize| offsets[gap].abs_diff(offsets[index]) <= RELAY_DISTANCE;
    let gaps = (index + 1..offsets.len()).take_while(near).chain((1..=index).rev().take_while(near));
    if let Some(gap) = gaps.clone().find(|&gap| !program.lines[gap - 1].falls_through) {
        return gap;
    }
    // The jump goes where it costs least: into a packet with room for it, or where control seldom passes.
    let beyond = program.new_label();
    let jump = (Instruction::new(Opcode::Jump, &[0]), Target::Block(beyond));
    let has_room = |line: &Line| !line.bundle.ends_loop.contains(&true) && line.bundle.clone().add(jump.0, jump.1, 0);
    let is_undisturbed = |gap: &usize| *gap < program.lines.len() && inserted.iter().all(|it| it.0 != *gap);
    let cost = |&gap: &usize| {
        let line = &program.lines[gap - 1];
        let passes = line.frequency.min(if line.bundle.ends_loop[0] { program.lines[gap].frequency } else { f32::MAX });
        (passes * if has_room(line) { 0.05 } else { 1.0 }).to_bits()
    };
    let gap = gaps.filter(is_undisturbed).min_by_key(cost).unwrap_or(index + 1);
    program.lines[gap].labels.push(beyond);
    let line = &mut program.lines[gap - 1];
    line.falls_through = false;
    if !has_room(line) || !line.bundle.add(jump.0, jump.1, 0) {
        inserted.push((gap, Line::jump(&[], beyond)));
    }
    gap
}

fn insert(program: &mut Program, mut inserted: Vec<(usize, Line)>) {
    // A line that falls through stays next to the one that it was split from.
    inserted.sort_by_key(|(before, line)| (*before, line.falls_through));
    let mut inserted = inserted.into_iter().peekable();
    let mut lines: Vec<Line> = Vec::with_capacity(program.lines.len() + inserted.len());
    let mut old = std::mem::take(&mut program.lines).into_iter();
    for index in 0..=old.len() {
        while let Some((_, line)) = inserted.next_if(|(before, _)| *before == index) {
            if let (true, Some(previous)) = (line.labels.is_empty(), lines.last_mut()) {
                previous.falls_through = true;
            }
            lines.push(line);
        }
        lines.extend(old.next());
    }
    program.lines = lines;
}
