//! Puts fragments in order, with cold ones last, and adds the jumps between those that did not end up adjacent.

use super::bundle::Bundle;
use super::fragments::Fragment;
use crate::machine::{Label, Target};
use basalt_isa::{Instruction, Opcode};
use smallvec::SmallVec;

/// Code that runs less often than this for each entry of the routine goes after the rest.
pub const COLD: f32 = 0.01;

#[derive(Debug)]
pub struct Line {
    pub labels: SmallVec<[Label; 2]>,
    pub bundle: Bundle,
    /// Whether control can go on to the next line.
    pub falls_through: bool,
    /// That of its fragment.
    pub frequency: f32,
    pub starts_fragment: bool,
}

impl Line {
    pub fn jump(labels: &[Label], target: Label) -> Line {
        let bundle = Bundle::of(Instruction::new(Opcode::Jump, &[0]), Target::Block(target));
        Line {
            labels: SmallVec::from_slice(labels),
            bundle,
            falls_through: false,
            frequency: 0.0,
            starts_fragment: false,
        }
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
    let order = chain(&fragments, &owner, &reachable(&fragments, &owner, &mut tables));
    let mut lines = Vec::new();
    let mut labels = SmallVec::new();
    for (position, &index) in order.iter().enumerate() {
        let adjacent = order.get(position + 1).map(|&next| fragments[next].label);
        append(&mut lines, &mut labels, &mut fragments[index], adjacent);
    }
    Program { lines, tables, label_count }
}

/// An order for the fragments that are `reached`, in which those pairs are adjacent that would lose most by a jump.
fn chain(fragments: &[Fragment], owner: &[usize], reached: &[bool]) -> Vec<usize> {
    let mut pairs = Vec::new();
    for (from, fragment) in fragments.iter().enumerate().filter(|it| reached[it.0]) {
        let Some(next) = fragment.next else { continue };
        let has_room =
            fragment.frequency >= COLD && fragment.bundles.last().is_some_and(|it| add_jump(&mut it.clone(), next));
        let exit = fragment.last_exit().map(|it| it.1);
        // The less likely way takes the jump, if there are two.
        let share = if exit.is_some() { fragment.shares[0].min(fragment.shares[1]) } else { fragment.shares[0] };
        let loss = if has_room { 0.0 } else { share };
        for (label, share) in [Some(next), exit].into_iter().zip(fragment.shares) {
            let Some(to) = label.map(|it| owner[it.index()]).filter(|&it| Some(fragments[it].label) == label) else {
                continue;
            };
            let follower = &fragments[to];
            let weight = (fragment.frequency * (loss + 0.1 * share)).min(follower.frequency.max(COLD));
            let is_same_kind = (follower.frequency >= COLD) == (fragment.frequency >= COLD);
            if to != 0
                && (is_same_kind || fragment.frequency * loss >= COLD)
                && (label == Some(next) || follower.frequency >= COLD)
            {
                pairs.push((weight, from, to));
            }
        }
    }
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (mut following, mut is_follower) = (vec![None; fragments.len()], vec![false; fragments.len()]);
    // For the first and the last fragment of a chain, the other of the two.
    let mut far_end: Vec<usize> = (0..fragments.len()).collect();
    for (_, from, to) in pairs {
        if following[from].is_none() && !is_follower[to] && far_end[from] != to {
            (following[from], is_follower[to]) = (Some(to), true);
            let (first, last) = (far_end[from], far_end[to]);
            (far_end[first], far_end[last]) = (last, first);
        }
    }
    let firsts = (0..fragments.len()).filter(|&it| reached[it] && !is_follower[it]);
    firsts.flat_map(|first| std::iter::successors(Some(first), |&it| following[it])).collect()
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
        let (frequency, starts_fragment) = (fragment.frequency, lines.len() == start);
        lines.push(Line { labels: std::mem::take(labels), bundle, falls_through: true, frequency, starts_fragment });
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
            lines.push(Line { bundle, ..Line::jump(&std::mem::take(labels), Label(0)) });
        }
    }
}

fn add_jump(bundle: &mut Bundle, next: Label) -> bool {
    if bundle.ends_loop.contains(&true) || bundle.call.is_some() {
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
