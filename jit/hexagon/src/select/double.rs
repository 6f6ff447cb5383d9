//! Division and square roots of doubles, correctly rounded, in integer arithmetic.
//!
//! Both take a single-precision seed to about 29 bits, and the exact remainder of that gives 26 more. The estimate is
//! then within half a unit in the last place, so the result is one of two neighbours, and the sign of the remainder
//! at their midpoint says which; neither operation can end in a tie. Remainders are small, so they are computed
//! modulo 2^64. Zeros, infinities, NaNs and extreme exponents go to the library.

use super::Selector;
use super::condition::Test;
use basalt_graph::Type;
use basalt_isa::Opcode::*;
use basalt_layout::foreign::LeafCall;
use basalt_lir::{Edge, Operand};

/// Code that runs less often than this for each entry of the method calls the library, which is shorter.
const INLINE_FREQUENCY: f32 = 0.2;

/// In the high word of a double.
const EXPONENT_ONE: i32 = 1 << 20;
const SIGN_AND_EXPONENT: i32 = -EXPONENT_ONE;
const BIAS: i32 = 1023;

/// A quotient of two numbers whose exponents are within this of zero is normal.
const MODERATE_EXPONENT: i32 = 510;

/// A float's bits for a power of two, plus half the weight of the 20 fraction bits that are to be inserted.
const fn seed_template(exponent: i32) -> i32 {
    (127 + exponent) << 23 | 0b100
}

fn one_less(log2_deficit: i32) -> i32 {
    (1.0 - 2f32.powi(log2_deficit)).to_bits() as i32
}

impl Selector<'_> {
    pub fn divide_doubles(&mut self, a: Operand, b: Operand) -> Operand {
        if self.frequency() < INLINE_FREQUENCY {
            return self.call_arithmetic(LeafCall::DoubleDivide, &[a, b]);
        }
        // Below, `a` and `b` stand for the significands, in [1, 2). First 2^32 / b, a little low, to 17 bits.
        let scaled = emit!(self, Insert, self.make_word(seed_template(-32)), b.high(), 20, 3);
        let seed = emit!(self, FloatReciprocalSeed, self.float(1.0), scaled);
        let error = emit!(self, FloatFusedSub, self.make_word(one_less(-18)), scaled, seed);
        let series = emit!(self, FloatFusedAdd, error, error, error);
        let rough = emit!(self, FloatToLong, emit!(self, FloatFusedAdd, seed, seed, series)).low();

        // One step refines both it and the quotient times 2^31. Both stay low, so remainders are not negative.
        let [top_a, top_b] = [a, b].map(|it| self.leading_word(it));
        let product = emit!(self, MulHighUnsigned, top_b, rough);
        let error = emit!(self, SubWithAslImm, self.make_word(-5), product, 1);
        let estimate = emit!(self, MulHighUnsigned, top_a, rough);
        let [leading, reciprocal] = [estimate, rough].map(|it| self.grow_by(it, error));

        let divisor = [b.low(), emit!(self, Insert, self.make_word(EXPONENT_ONE), b.high(), 20, 0)];
        let shifted = emit!(self, AslPairImm, a, 31);
        let [low, high] = self.deduct_product(shifted, leading, divisor);
        let rest = self.join(low, high);
        // The quotient times 2^58 is `leading * 2^27 + trailing`.
        let trailing = emit!(self, MulHighUnsigned, emit!(self, LsrPairImm, rest, 25).low(), reciprocal);

        let is_below_one = emit!(self, CmpGtuPair, emit!(self, AslPairImm, b, 12), emit!(self, AslPairImm, a, 12));
        let midpoint = self.midpoint(trailing, is_below_one, 5);
        let shifted = emit!(self, AslPairImm, rest, 27);
        let [_, excess] = self.deduct_product(shifted, midpoint, divisor);

        let [exponent_a, exponent_b] = [a, b].map(|it| emit!(self, And, it.high(), self.word(SIGN_AND_EXPONENT)));
        let exponent = emit!(self, AddImm, emit!(self, Sub, exponent_a, exponent_b), (BIAS - 1) * EXPONENT_ONE);
        let lowered = emit!(self, AddImm, exponent, -EXPONENT_ONE);
        self.predicate_last(Test::holds(is_below_one), Some(exponent));
        let result = self.assemble_double(lowered, is_below_one, (leading, 27), trailing, 5, excess);

        // Doubling a high word drops the sign.
        let least = ((BIAS - MODERATE_EXPONENT) * EXPONENT_ONE).wrapping_mul(2);
        let [height_a, height_b] = [a, b].map(|it| emit!(self, AddImm, emit!(self, Add, it.high(), it.high()), -least));
        let span = (2 * MODERATE_EXPONENT * EXPONENT_ONE).wrapping_mul(2);
        let is_extreme = emit!(self, CmpGtuImm, emit!(self, MaxUnsigned, height_a, height_b), span);
        self.unless_extreme(result, is_extreme, LeafCall::DoubleDivide, &[a, b])
    }

    pub fn double_root(&mut self, x: Operand) -> Operand {
        if self.frequency() < INLINE_FREQUENCY {
            return self.call_arithmetic(LeafCall::DoubleSqrt, &[x]);
        }
        // Below, `x` stands for the radicand scaled by a power of four into [1/2, 2), which takes the exponent's last
        // bit. First 2^31 / sqrt(x), a little low, to 16 bits.
        let scaled = emit!(self, Insert, self.make_word(seed_template(-63)), x.high(), 21, 3);
        let seed = emit!(self, FloatInverseSqrtSeed, scaled);
        let error =
            emit!(self, FloatFusedSub, self.make_word(one_less(-16)), emit!(self, FloatMul, scaled, seed), seed);
        let series = emit!(self, FloatFusedAdd, self.make_word(0.5f32.to_bits() as i32), error, self.float(0.375));
        let refined = emit!(self, FloatFusedAdd, seed, emit!(self, FloatMul, seed, error), series);
        let rough = emit!(self, FloatToLong, refined).low();

        // One step refines both it and the root times 2^30.
        let is_below_one = emit!(self, CmpEqImm, emit!(self, AndImm, x.high(), EXPONENT_ONE), 0);
        let significand = emit!(self, Insert, self.make_word(EXPONENT_ONE), x.high(), 20, 0);
        let significand = emit!(self, Combine, significand, x.low());
        let radicand = emit!(self, AslPair, significand, emit!(self, MuxImms, is_below_one, 7, 8));
        let estimate = emit!(self, MulHighUnsigned, emit!(self, LsrPairImm, radicand, 29).low(), rough);
        let product = emit!(self, MulHighUnsigned, estimate, rough);
        let error = emit!(self, SubWithAslImm, self.make_word(i32::MAX - 2), product, 2);
        let [leading, reciprocal] = [estimate, rough].map(|it| self.grow_by(it, error));

        // The root times 2^56 is `leading * 2^26 + trailing`, where `trailing` has a sign.
        let rest = emit!(self, MulWideDeduct, radicand, leading, leading);
        let trailing = emit!(self, MulHigh, emit!(self, AsrPairImm, rest, 3).low(), emit!(self, LsrImm, reciprocal, 1));

        let midpoint = self.midpoint(trailing, is_below_one, 3);
        let excess = emit!(self, MulWideDeduct, emit!(self, AslPairImm, rest, 52), midpoint, midpoint);
        let excess = emit!(self, SubWithAslPairImm, excess, emit!(self, MulWide, leading, midpoint), 27).high();

        let halved = emit!(self, AddWithLsrImm, self.make_word((BIAS - 2) * EXPONENT_ONE / 2), x.high(), 1);
        let exponent = emit!(self, And, halved, self.word(SIGN_AND_EXPONENT));
        let result = self.assemble_double(exponent, is_below_one, (leading, 26), trailing, 3, excess);

        let is_extreme =
            emit!(self, CmpGtuImm, emit!(self, AddImm, x.high(), -EXPONENT_ONE), 2 * BIAS * EXPONENT_ONE - 1);
        self.unless_extreme(result, is_extreme, LeafCall::DoubleSqrt, &[x])
    }

    /// The first 32 bits of a double's significand.
    fn leading_word(&mut self, double: Operand) -> Operand {
        emit!(self, OrImm, emit!(self, LsrPairImm, double, 21).low(), i32::MIN)
    }

    /// `value * (1 + fraction / 2^32)`.
    fn grow_by(&mut self, value: Operand, fraction: Operand) -> Operand {
        emit!(self, Add, value, emit!(self, MulHighUnsigned, value, fraction))
    }

    /// The halves of `total - factor * wide`.
    fn deduct_product(&mut self, total: Operand, factor: Operand, wide: [Operand; 2]) -> [Operand; 2] {
        let partly = emit!(self, MulWideUnsignedDeduct, total, factor, wide[0]);
        let [low, high] = self.split(partly);
        [low, emit!(self, MulDeduct, high, factor, wide[1])]
    }

    /// Replaces the bits of `trailing` that lie beyond the last place with one half. A result below one has
    /// `guard_bits` of them, and any other has one more.
    fn midpoint(&mut self, trailing: Operand, is_below_one: Operand, guard_bits: i32) -> Operand {
        let half = emit!(self, MuxImms, is_below_one, 1 << (guard_bits - 1), 1 << guard_bits);
        let kept = emit!(self, MuxImms, is_below_one, -1 << guard_bits, -2 << guard_bits);
        emit!(self, OrWithAnd, half, trailing, kept)
    }

    /// Adds a significand to the sign and exponent in `high`, rounding up unless `excess` is negative. The significand
    /// is `(leading << shift) + trailing`, with its guard bits.
    fn assemble_double(
        &mut self,
        high: Operand,
        is_below_one: Operand,
        (leading, shift): (Operand, i32),
        trailing: Operand,
        guard_bits: i32,
        excess: Operand,
    ) -> Operand {
        let dropped = emit!(self, MuxImms, is_below_one, guard_bits, guard_bits + 1);
        let weight = emit!(self, ShiftImmLeft, 1, emit!(self, SubFromImm, shift, dropped));
        let base = emit!(self, MulWideUnsignedAccumulate, emit!(self, CombineRegImm, high, 1), leading, weight);
        let kept = emit!(self, Asr, trailing, dropped);
        let rounded = emit!(self, AddWithAsrImm, kept, excess, 31);
        emit!(self, MulWideAccumulate, base, rounded, self.word(1))
    }

    fn unless_extreme(
        &mut self,
        result: Operand,
        is_extreme: Operand,
        call: LeafCall,
        operands: &[Operand],
    ) -> Operand {
        let (slow, onward) = self.slow_path();
        self.branch(Test::holds(is_extreme), Edge::to(slow), Edge { target: onward, arguments: vec![result.variable] });
        self.aside(slow, |this| {
            let result = this.call_arithmetic(call, operands);
            this.jump(Edge { target: onward, arguments: vec![result.variable] });
        });
        self.current = onward;
        self.add_parameter(onward, Type::Double).into()
    }
}
