//! Java's arithmetic on constants.

use basalt_graph::{Op, Type};
use basalt_layout::{Rotate, Storage};

macro_rules! integer {
    ($name:ident, $signed:ty, $unsigned:ty) => {
        fn $name(op: Op, ty: Type, a: $signed, b: $signed) -> Option<i64> {
            let result = match op {
                Op::Add => a.wrapping_add(b),
                Op::Sub => a.wrapping_sub(b),
                Op::Mul => a.wrapping_mul(b),
                Op::MulHigh => ((i128::from(a) * i128::from(b)) >> <$signed>::BITS) as $signed,
                Op::Div if b != 0 => a.wrapping_div(b),
                Op::Rem if b != 0 => a.wrapping_rem(b),
                Op::Neg => a.wrapping_neg(),
                Op::Abs => a.wrapping_abs(),
                Op::Min => a.min(b),
                Op::Max => a.max(b),
                Op::And => a & b,
                Op::Or => a | b,
                Op::Xor => a ^ b,
                Op::Not => a ^ 1,
                Op::Shl => a.wrapping_shl(b as u32),
                Op::Shr => a.wrapping_shr(b as u32),
                Op::Ushr => (a as $unsigned).wrapping_shr(b as u32) as $signed,
                Op::RotateLeft => (a as $unsigned).rotated(b as u32) as $signed,
                Op::LeadingZeros => a.leading_zeros() as $signed,
                Op::TrailingZeros => a.trailing_zeros() as $signed,
                Op::BitCount => a.count_ones() as $signed,
                Op::ReverseBytes => a.swap_bytes(),
                Op::ReverseBits => a.reverse_bits(),
                Op::Narrow(Storage::Byte) => (a as i8).into(),
                Op::Narrow(Storage::Char) => (a as u16).into(),
                Op::Narrow(Storage::Short) => (a as i16).into(),
                Op::Convert if ty == Type::Float => return Some((a as f32).to_bits().into()),
                Op::Convert if ty == Type::Double => return Some((a as f64).to_bits() as i64),
                Op::Convert | Op::Bitcast => a,
                Op::Order(_) => a.cmp(&b) as $signed,
                Op::Compare(condition) if condition.is_unsigned() => {
                    condition.accepts(Some((a as $unsigned).cmp(&(b as $unsigned)))).into()
                }
                Op::Compare(condition) => condition.accepts(Some(a.cmp(&b))).into(),
                _ => return None,
            };
            Some(result.into())
        }
    };
}

macro_rules! floating {
    ($name:ident, $float:ty) => {
        fn $name(op: Op, ty: Type, a: $float, b: $float) -> Option<i64> {
            let result = match (op, ty) {
                (Op::Add, _) => a + b,
                (Op::Sub, _) => a - b,
                (Op::Mul, _) => a * b,
                (Op::Div, _) => a / b,
                (Op::Rem, _) => a % b,
                (Op::Neg, _) => -a,
                (Op::Abs, _) => a.abs(),
                (Op::Sqrt, _) => a.sqrt(),
                (Op::Bitcast, _) => a,
                (Op::Convert, Type::Int) => return Some((a as i32).into()),
                (Op::Convert, Type::Long) => return Some(a as i64),
                (Op::Convert, Type::Float) => return Some((a as f32).to_bits().into()),
                (Op::Convert, _) => return Some(f64::from(a).to_bits() as i64),
                (Op::Order(unordered), _) => {
                    return Some(a.partial_cmp(&b).map_or(unordered.into(), |order| order as i64))
                }
                (Op::Compare(condition), _) => return Some(condition.accepts(a.partial_cmp(&b)).into()),
                _ => return None,
            };
            Some(result.to_bits() as i64)
        }
    };
}

integer!(on_ints, i32, u32);
integer!(on_longs, i64, u64);
floating!(on_floats, f32);
floating!(on_doubles, f64);

/// The bits that a pure op of type `ty` gives for one or two constants, the first of type `operand`. Only as many
/// low bits count as the type holds.
pub fn evaluate(op: Op, ty: Type, operand: Type, a: i64, b: i64) -> Option<i64> {
    match operand {
        Type::Long => on_longs(op, ty, a, b),
        Type::Float => on_floats(op, ty, f32::from_bits(a as u32), f32::from_bits(b as u32)),
        Type::Double => on_doubles(op, ty, f64::from_bits(a as u64), f64::from_bits(b as u64)),
        _ => on_ints(op, ty, a as i32, b as i32),
    }
}
