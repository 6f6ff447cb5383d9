//! Separates interleaved channels, such as stereo or RGB, and joins them again. All parts here are in memory order.
//!
//! Two and four channels take the even and odd lanes. Three share no factor with the number of lanes, so the elements
//! of one channel all lie in different lanes of three vectors in a row: a selection and a permutation collect them.

use super::lanes::{Emitter, Parts};
use basalt_graph::{Lane, VECTOR_BYTES, Value, VectorOp};

const BYTES: Lane = Lane::unsigned(1);

/// Undoes a multiplication by three, modulo any number of lanes.
const THIRD: i32 = 43;

impl Emitter<'_, '_> {
    pub fn separate(&mut self, parts: Parts, stride: i32, channel: i32, bytes: u8) -> Parts {
        match stride {
            1 => parts,
            3 => {
                let control = self.permutation(3, channel, bytes);
                let collect = |three: &[Value]| {
                    let merged =
                        self.select_by_third([0, 1, 2].map(|third| three[holder(third, channel, bytes)]), bytes);
                    self.op(VectorOp::Permute, BYTES, &[merged, control])
                };
                parts.chunks(3).map(collect).collect()
            }
            _ => {
                let gather = VectorOp::Gather { odd: channel % 2 == 1 };
                let half = parts.chunks(2).map(|two| self.op(gather, Lane::signed(bytes), two)).collect();
                self.separate(half, stride / 2, channel / 2, bytes)
            }
        }
    }

    pub fn interleave(&mut self, channels: &[Parts], bytes: u8) -> Parts {
        match channels {
            [only] => only.clone(),
            [_, _, _] => (0..channels[0].len()).flat_map(|part| self.interleave_three(channels, part, bytes)).collect(),
            _ => {
                let [even, odd] =
                    [0, 1].map(|start| channels.iter().skip(start).step_by(2).cloned().collect::<Vec<_>>());
                let (even, odd) = (self.interleave(&even, bytes), self.interleave(&odd, bytes));
                let pairs = self.each(VectorOp::Interleave, Lane::signed(bytes), &[&even, &odd]);
                self.split(&pairs)
            }
        }
    }

    fn interleave_three(&mut self, channels: &[Parts], part: usize, bytes: u8) -> [Value; 3] {
        let mut by_vector = [[Value::DEAD; 3]; 3];
        for (channel, parts) in (0..).zip(channels) {
            let control = self.permutation(THIRD, -THIRD * channel, bytes);
            let spread = self.op(VectorOp::Permute, BYTES, &[parts[part], control]);
            (0..3).for_each(|third| by_vector[holder(third, channel, bytes)][third] = spread);
        }
        by_vector.map(|choices| self.select_by_third(choices, bytes))
    }

    /// Takes each lane from the choice whose index is that of the vector in which the lane belongs to channel 0.
    fn select_by_third(&mut self, choices: [Value; 3], bytes: u8) -> Value {
        let lanes = VECTOR_BYTES / i32::from(bytes);
        let [in_first, in_first_two] = self.ahead(|this| {
            let (elements, last) = (this.lane_numbers(THIRD, 0, bytes), this.bytes_of(lanes - 1));
            let elements = this.op(VectorOp::And, BYTES, &[elements, last]);
            [1, 2].map(|vectors| {
                let bound = this.bytes_of(vectors * lanes / 3 + 1);
                this.op(VectorOp::Greater, BYTES, &[bound, elements])
            })
        });
        let later = self.op(VectorOp::Select, BYTES, &[in_first_two, choices[1], choices[2]]);
        self.op(VectorOp::Select, BYTES, &[in_first, choices[0], later])
    }

    /// The control for a [`VectorOp::Permute`] that fills lane `n` from lane `factor * n + addend`. The factor is odd.
    fn permutation(&mut self, factor: i32, addend: i32, bytes: u8) -> Value {
        self.ahead(|this| {
            let (own, source) = (this.lane_numbers(1, 0, bytes), this.lane_numbers(factor, addend, bytes));
            let control = this.op(VectorOp::Xor, BYTES, &[own, source]);
            (0..bytes.ilog2()).fold(control, |control, _| this.op(VectorOp::Add, BYTES, &[control, control]))
        })
    }

    /// Has `factor * n + addend` in each byte of lane `n`.
    fn lane_numbers(&mut self, factor: i32, addend: i32, bytes: u8) -> Value {
        let mut numbers = self.op(VectorOp::Ramp, BYTES, &[]);
        if bytes > 1 {
            let shift = self.nest.graph.int(bytes.ilog2() as i32);
            numbers = self.op(VectorOp::Shr, BYTES, &[numbers, shift]);
        }
        if factor != 1 {
            let factor = self.bytes_of(factor);
            let products = self.op(VectorOp::MulWide { mixed: false }, BYTES, &[numbers, factor]);
            let halves = self.split(&Parts::from_slice(&[products]));
            numbers = self.op(VectorOp::Pack, Lane::signed(2), &halves);
        }
        if addend != 0 {
            let addend = self.bytes_of(addend);
            numbers = self.op(VectorOp::Add, BYTES, &[numbers, addend]);
        }
        numbers
    }

    fn bytes_of(&mut self, constant: i32) -> Value {
        let constant = self.nest.graph.int(constant);
        self.op(VectorOp::Splat, BYTES, &[constant])
    }
}

/// Which of three vectors holds `channel` in the lanes in which vector `third` holds channel 0.
fn holder(third: usize, channel: i32, bytes: u8) -> usize {
    (third + (channel * VECTOR_BYTES / i32::from(bytes)) as usize) % 3
}
