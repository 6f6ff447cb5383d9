//! Puts fragments in order, with cold ones last, and adds the jumps between those that did not end up adjacent.

use super::bundle::Bundle;
use super::fragments::Fragment;
use crate::machine::{Label, Target};
use basalt_isa::{Instruction, Opcode};
use smallvec::SmallVec;

/// Code that runs less often than this for each entry of the routine goes after the rest.
const COLD: f32 = 0.01;

#[derive(Debug)]
pub struct Line {
    pub labels: SmallVec<[Label; 2]>,
    pub bundle: Bundle,
    /// Whether control can go on to the next line.
    pub falls_through: bool,
    /// That of the fragment that it starts, or else zero.
    pub frequency: f32,
}

impl Line {
    pub fn jump(labels: &[Label], target: Label) -> Line {
        let bundle = Bundle::of(Instruction::new(Opcode::Jump, &[0]), Target::Block(target));
        Line { labels: SmallVec::from_slice(labels), bundle, falls_through: false, frequency: 0.0 }
    }
}

pub struct Program {
    pub lines: Vec<Line>,
    pub tables: Vec<(Label, Vec<Label>)>,
    /// Every label is below this.
    pub label_count: usize,
}

impl Program {
    /// The offset of each line and of the end, and that of each label.
    pub fn offsets(&self) -> (Vec<u32>, Vec<u32>) {
        let (mut of_lines, mut of_labels) = (Vec::with_capacity(self.lines.len() + 1), vec![0; self.label_count]);
        let mut offset = 0;
        for line in &self.lines {
            of_lines.push(offset);
            line.labels.iter().for_each(|label| of_labels[label.index()] = offset);
            offset += line.bundle.bytes();
        }
        of_lines.push(offset);
        (of_lines, of_labels)
    }

    pub fn new_label(&mut self) -> Label {
        self.label_count += 1;
        Label(self.label_count as u32 - 1)
    }
}

pub fn arrange(mut fragments: Vec<Fragment>, mut tables: Vec<(Label, Vec<Label>)>) -> Program {
    fragments.sort_by_key(|fragment| (fragment.label != Label(0) && fragment.frequency < COLD, fragment.rank));
    let labels_of = |it: &Fragment| it.entrances.iter().map(|entrance| entrance.1).chain([it.label]).max();
    let label_count = fragments.iter().filter_map(labels_of).max().map_or(0, |last| last.index() + 1);
    let mut owner = vec![usize::MAX; label_count];
    for (index, fragment) in fragments.iter().enumerate() {
        owner[fragment.label.index()] = index;
        fragment.entrances.iter().for_each(|(_, label)| owner[label.index()] = index);
    }
    let mut unplaced = reachable(&fragments, &owner, &mut tables);
    let mut order = Vec::with_capacity(fragments.len());
    for start in 0..fragments.len() {
        let mut index = start;
        while std::mem::take(&mut unplaced[index]) {
            order.push(index);
            let Some(next) = fragments[index].next else { break };
            let follower = &fragments[owner[next.index()]];
            if follower.label == next && (follower.frequency >= COLD || fragments[index].frequency < COLD) {
                index = owner[next.index()];
            }
        }
    }
    let mut lines = Vec::new();
    let mut labels = SmallVec::new();
    for (position, &index) in order.iter().enumerate() {
        let adjacent = order.get(position + 1).map(|&next| fragments[next].label);
        append(&mut lines, &mut labels, &mut fragments[index], adjacent);
    }
    Program { lines, tables, label_count }
}

/// Which fragments can run. Drops the tables that those do not use.
fn reachable(fragments: &[Fragment], owner: &[usize], tables: &mut Vec<(Label, Vec<Label>)>) -> Vec<bool> {
    let (mut reached, mut used) = (vec![false; fragments.len()], vec![false; tables.len()]);
    let mut pending = vec![Label(0)];
    while let Some(label) = pending.pop() {
        let index = owner[label.index()];
        if std::mem::replace(&mut reached[index], true) {
            continue;
        }
        pending.extend(fragments[index].next);
        for bundle in &fragments[index].bundles {
            pending.extend(bundle.call.and_then(|call| call.1));
            for target in &bundle.targets {
                match *target {
                    Target::Block(label) => pending.push(label),
                    Target::TableOf(label) => {
                        let table = tables.binary_search_by_key(&label, |it| it.0).expect("the block ends in a table");
                        if !std::mem::replace(&mut used[table], true) {
                            pending.extend(&tables[table].1);
                        }
                    }
                    Target::None | Target::Symbol(_) => {}
                }
            }
        }
    }
    let mut used = used.into_iter();
    tables.retain(|_| used.next() == Some(true));
    reached
}

/// `labels` holds those of empty fragments, which belong to the next line.
fn append(lines: &mut Vec<Line>, labels: &mut SmallVec<[Label; 2]>, fragment: &mut Fragment, adjacent: Option<Label>) {
    if let (Some((index, exit)), Some(next), Some(last)) =
        (fragment.last_exit(), fragment.next, fragment.bundles.last())
    {
        let costs_packet = || !last.instructions[index].likely && !add_jump(&mut last.clone(), next);
        if adjacent != Some(next) && (adjacent == Some(exit) || costs_packet()) {
            fragment.invert_last_exit();
        }
    }
    let start = lines.len();
    labels.push(fragment.label);
    for bundle in fragment.bundles.drain(..) {
        let frequency = if lines.len() == start { fragment.frequency } else { 0.0 };
        lines.push(Line { labels: std::mem::take(labels), bundle, falls_through: true, frequency });
    }
    fragment.entrances.iter().for_each(|&(index, label)| lines[start + index].labels.push(label));
    match (fragment.next, lines[start..].last_mut()) {
        (Some(next), _) if Some(next) == adjacent => {}
        (Some(next), last) => match last.and_then(|last| add_jump(&mut last.bundle, next).then_some(last)) {
            Some(last) => last.falls_through = false,
            None => lines.push(Line::jump(&std::mem::take(labels), next)),
        },
        (None, Some(last)) => last.falls_through = false,
        (None, None) => {
            let bundle = Bundle::of(Instruction::new(Opcode::Breakpoint, &[]), Target::None);
            lines.push(Line { labels: std::mem::take(labels), bundle, falls_through: false, frequency: 0.0 });
        }
    }
}

fn add_jump(bundle: &mut Bundle, next: Label) -> bool {
    if bundle.ends_loop.contains(&true) {
        return false;
    }
    let (jump, target) = (Instruction::new(Opcode::Jump, &[0]), Target::Block(next));
    let feeds_store = bundle.instructions.iter().any(|it| it.new_value);
    bundle.add(jump, target, 0)
        || !feeds_store
            && (0..bundle.instructions.len()).any(|index| {
                jump.compounded_with(&bundle.instructions[index]).is_some_and(|it| bundle.replace(index, it, target))
            })
}
