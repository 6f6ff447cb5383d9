//! Division by a constant, as shifts and a multiplication by the reciprocal (Granlund and Montgomery, 1994).

use crate::Simplifier;
use basalt_graph::{Fact, Op, Range, Type, Value};

impl Simplifier<'_, '_> {
    /// `None` leaves the division to the back end.
    pub(crate) fn divide_by_constant(&mut self, op: Op, ty: Type, dividend: Value, divisor: i64) -> Option<Value> {
        if divisor == 0 || divisor == Range::of(ty).min {
            return None;
        }
        let (size, range) = (divisor.abs(), self.range(dividend));
        if op == Op::Rem && size.count_ones() == 1 && range.min >= 0 {
            return Some(self.with_constant(Op::And, dividend, size - 1));
        }
        let quotient = self.divide_by_positive(ty, dividend, size)?;
        self.learn(quotient, Fact::Range(Range::new(range.min / size, range.max / size)));
        if op == Op::Div {
            return Some(if divisor < 0 { self.op(Op::Neg, ty, &[quotient]) } else { quotient });
        }
        let multiple = self.with_constant(Op::Mul, quotient, size);
        let remainder = self.binary(Op::Sub, dividend, multiple);
        self.learn(remainder, Fact::Range(Range::new(range.min.clamp(1 - size, 0), range.max.clamp(0, size - 1))));
        Some(remainder)
    }

    fn divide_by_positive(&mut self, ty: Type, dividend: Value, divisor: i64) -> Option<Value> {
        let bits = i64::from(ty.bits());
        let may_be_negative = self.range(dividend).min < 0;
        if divisor.count_ones() == 1 {
            let shift = divisor.trailing_zeros().into();
            let mut biased = dividend;
            if may_be_negative && shift > 0 {
                let sign = if shift == 1 { dividend } else { self.with_constant(Op::Shr, dividend, bits - 1) };
                let bias = self.with_constant(Op::Ushr, sign, bits - shift);
                biased = self.binary(Op::Add, dividend, bias);
            }
            return Some(self.with_constant(Op::Shr, biased, shift));
        }
        if ty != Type::Int {
            return None;
        }
        let (multiplier, shift) = reciprocal(divisor as u32);
        let mut high = self.with_constant(Op::MulHigh, dividend, (multiplier as i32).into());
        if (multiplier as i32) < 0 {
            high = self.binary(Op::Add, high, dividend);
        }
        let floor = self.with_constant(Op::Shr, high, shift.into());
        if !may_be_negative {
            return Some(floor);
        }
        let sign = self.with_constant(Op::Shr, dividend, 31);
        Some(self.binary(Op::Sub, floor, sign))
    }
}

/// The `m` and least `s` for which `n * m >> (32 + s)` is `n / divisor`, less one for a negative `n`.
fn reciprocal(divisor: u32) -> (u32, u32) {
    let divisor = u64::from(divisor);
    let candidates = (0..31).map(|shift| ((1u64 << (32 + shift)) / divisor + 1, shift));
    let mut exact = candidates.filter(|&(multiplier, shift)| multiplier * divisor - (1 << (32 + shift)) <= 2 << shift);
    exact.next().map(|(multiplier, shift)| (multiplier as u32, shift)).expect("the divisor's own width is enough")
}

#[cfg(test)]
mod tests {
    use super::reciprocal;

    #[test]
    fn reciprocals_are_exact_at_the_edges() {
        for divisor in
            (3..2000).chain([1_000_000_007, 0x4000_0001, i32::MAX]).filter(|divisor: &i32| divisor.count_ones() > 1)
        {
            let (multiplier, shift) = reciprocal(divisor as u32);
            let last = i32::MAX / divisor * divisor;
            for n in [0, 1, -1, divisor, -divisor, last, last - 1, -last, 1 - last, i32::MAX, i32::MIN] {
                let floor = (i64::from(n) * i64::from(multiplier)) >> (32 + shift);
                assert_eq!(floor + i64::from(n < 0), (n / divisor).into(), "{n} / {divisor}");
            }
        }
    }
}
