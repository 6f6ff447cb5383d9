//! Changes the sizes of packets, but not what they do: duplexes make code smaller, and `nop`s align hot loops.

use super::layout::Program;

/// A branch to a packet that straddles a multiple of this costs a cycle.
const FETCH_BYTES: u32 = 16;
/// Code that runs this often for each entry of the routine is worth aligning.
const HOT: f32 = 4.0;
/// How many packets ahead of it may take the `nop`s.
const PADDED_LINES: usize = 6;

pub fn form_duplexes(program: &mut Program) {
    program.lines.iter_mut().for_each(|line| line.bundle.form_duplex());
}

/// Says whether anything grew.
pub fn align_hot_targets(program: &mut Program) -> bool {
    let (mut offset, mut grew) = (0, false);
    // The first line that can grow without moving one that is aligned already.
    let mut first_free = 0;
    for index in 0..program.lines.len() {
        let bytes = program.lines[index].bundle.bytes();
        if program.lines[index].starts_fragment && program.lines[index].frequency >= HOT {
            let nearest = first_free.max(index.saturating_sub(PADDED_LINES));
            for line in program.lines[nearest..index].iter_mut().rev() {
                while offset % FETCH_BYTES + bytes > FETCH_BYTES && line.bundle.grow() {
                    (offset, grew) = (offset + 4, true);
                }
            }
            first_free = index + 1;
        }
        offset += bytes;
    }
    grew
}
