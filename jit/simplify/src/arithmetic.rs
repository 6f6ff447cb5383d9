//! Algebraic rules. Floating point gets only those that keep every bit (JLS 15.4).

use crate::ranges::low_mask;
use crate::{Simplifier, evaluate};
use basalt_graph::{Condition, Op, Range, Type, Value};
use basalt_layout::Storage;

impl Simplifier<'_, '_> {
    pub(crate) fn fold_arithmetic(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        match *args {
            [a] => self.fold_unary(op, ty, a),
            [a, b] if ty.is_floating() => self.fold_floating(op, ty, a, b),
            [a, b] if ty.is_integer() && self.graph[a].ty == ty => match self.graph.as_constant(b) {
                Some(constant) => {
                    self.fold_with_constant(op, ty, a, constant).or_else(|| self.fold_binary(op, ty, a, b))
                }
                None => self.fold_binary(op, ty, a, b),
            },
            _ => None,
        }
    }

    /// The operands of `value` if it is `op` with a constant.
    pub(crate) fn split_constant(&self, op: Op, value: Value) -> Option<(Value, i64)> {
        let [a, b] = self.operands(op, value)?;
        Some((a, self.graph.as_constant(b)?))
    }

    pub(crate) fn operands<const N: usize>(&self, op: Op, value: Value) -> Option<[Value; N]> {
        let node = &self.graph[value];
        (node.op == op).then(|| node.args[..].try_into().ok())?
    }

    fn fold_unary(&mut self, op: Op, ty: Type, a: Value) -> Option<Value> {
        let inner = self.operands(op, a).map(|[inner]| inner).filter(|&inner| self.graph[inner].ty == ty);
        match op {
            Op::Neg | Op::Bitcast | Op::ReverseBytes | Op::ReverseBits => inner,
            Op::Abs if ty.is_integer() && self.range(a).min >= 0 => Some(a),
            Op::Narrow(storage) if Range::stored_as(storage).contains(self.range(a)) => Some(a),
            Op::Narrow(storage) => {
                let source = self.without_truncation(a, storage)?;
                Some(self.op(op, ty, &[source]))
            }
            Op::Convert => match (self.graph[a].ty, ty) {
                (Type::Long, Type::Int) => inner.or_else(|| self.narrow_long(a)),
                (Type::Double, Type::Float) => inner.or_else(|| self.float_square_root(a)),
                _ => None,
            },
            _ => None,
        }
    }

    /// What `value` was cut down from, if the cut kept all the bits that `storage` holds.
    pub fn without_truncation(&self, value: Value, storage: Storage) -> Option<Value> {
        let kept = (1i64 << (8 * storage.bytes().min(4))) - 1;
        match self.graph[value].op {
            Op::Narrow(earlier) if earlier.bytes() >= storage.bytes() => Some(self.graph[value].args[0]),
            _ => self.split_constant(Op::And, value).filter(|&(_, mask)| mask & kept == kept).map(|(source, _)| source),
        }
    }

    /// The low half of a sum or bitwise operation on a widened `int` and a constant needs no 64-bit arithmetic.
    fn narrow_long(&mut self, long: Value) -> Option<Value> {
        let op = self.graph[long].op;
        let (a, constant) = self.split_constant(op, long).filter(|_| matches!(op, Op::Add | Op::And | Op::Shl))?;
        if op == Op::Shl && constant >= 32 || !matches!(self.graph[a].op, Op::Convert | Op::Add | Op::Shl) {
            return None;
        }
        let low = self.op(Op::Convert, Type::Int, &[a]);
        Some(self.with_constant(op, low, (constant as i32).into()))
    }

    /// A `double` has over twice the bits of a `float`, so rounding the root twice gives the same as rounding it once.
    fn float_square_root(&mut self, root: Value) -> Option<Value> {
        let [widened] = self.operands(Op::Sqrt, root)?;
        let [float] = self.operands(Op::Convert, widened).filter(|&[float]| self.graph[float].ty == Type::Float)?;
        Some(self.op(Op::Sqrt, Type::Float, &[float]))
    }

    /// Dividing by a power of two is multiplying by its reciprocal, if that is a normal number too.
    fn fold_floating(&mut self, op: Op, ty: Type, a: Value, b: Value) -> Option<Value> {
        let bits = self.graph.as_constant(b)?;
        let (fraction_bits, bias) = if ty == Type::Float { (23, 127) } else { (52, 1023) };
        let is_power_of_two =
            bits & ((1 << fraction_bits) - 1) == 0 && (1..2 * bias).contains(&(bits >> fraction_bits));
        match (op, (bits >> fraction_bits) - bias) {
            (Op::Div, exponent) if is_power_of_two => {
                Some(self.with_constant(Op::Mul, a, (bias - exponent) << fraction_bits))
            }
            (Op::Mul, 1) if is_power_of_two => Some(self.binary(Op::Add, a, a)),
            _ => None,
        }
    }

    fn fold_with_constant(&mut self, op: Op, ty: Type, a: Value, constant: i64) -> Option<Value> {
        if matches!(op, Op::Add | Op::Mul | Op::And | Op::Or | Op::Xor)
            && let Some((inner, earlier)) = self.split_constant(op, a)
        {
            return Some(self.with_constant(op, inner, evaluate(op, ty, ty, earlier, constant)?));
        }
        Some(match (op, constant) {
            (Op::Add | Op::Or | Op::Xor | Op::Shl | Op::Shr | Op::Ushr | Op::RotateLeft, 0)
            | (Op::Mul, 1)
            | (Op::And, -1) => a,
            (Op::Mul | Op::And, 0) | (Op::Or, -1) => self.graph.constant(ty, constant),
            (Op::Sub, _) => self.with_constant(Op::Add, a, constant.wrapping_neg()),
            (Op::Mul, -1) => self.op(Op::Neg, ty, &[a]),
            (Op::Mul, 2..) if constant.count_ones() == 1 => {
                self.with_constant(Op::Shl, a, constant.trailing_zeros().into())
            }
            (Op::Div | Op::Rem, _) => return self.divide_by_constant(op, ty, a, constant),
            (Op::And, _) => return self.fold_mask(a, constant),
            (Op::Shl | Op::Shr | Op::Ushr, _) => {
                let (inner, earlier) =
                    self.split_constant(op, a).filter(|(_, earlier)| earlier + constant < ty.bits().into())?;
                self.with_constant(op, inner, earlier + constant)
            }
            _ => return None,
        })
    }

    fn fold_mask(&mut self, a: Value, mask: i64) -> Option<Value> {
        let range = self.range(a);
        if range.min >= 0 && low_mask(range.max) & !mask == 0 {
            return Some(a);
        }
        let low_zeros = match self.graph[a].op {
            Op::Shl => self.split_constant(Op::Shl, a)?.1,
            Op::Narrow(storage) if (0..1 << (8 * storage.bytes())).contains(&mask) => {
                return Some(self.with_constant(Op::And, self.graph[a].args[0], mask));
            }
            Op::Add if mask == low_mask(mask.max(0)) => {
                let (inner, _) = self.split_constant(Op::Add, a).filter(|(_, addend)| addend & mask == 0)?;
                return Some(self.with_constant(Op::And, inner, mask));
            }
            _ => return None,
        };
        (mask >> low_zeros == 0).then(|| self.graph.constant(self.graph[a].ty, 0))
    }

    fn fold_binary(&mut self, op: Op, ty: Type, a: Value, b: Value) -> Option<Value> {
        match op {
            Op::Sub | Op::Xor if a == b => Some(self.graph.constant(ty, 0)),
            Op::And | Op::Or if a == b => Some(a),
            Op::Min | Op::Max => {
                let (low, high) =
                    [(a, b), (b, a)].into_iter().find(|&(x, y)| self.decide(Condition::Le, x, y) == Some(true))?;
                Some(if op == Op::Min { low } else { high })
            }
            Op::Sub if self.graph.as_constant(a) == Some(0) => Some(self.op(Op::Neg, ty, &[b])),
            Op::Sub => {
                let [x, y] = self.operands(Op::Add, a)?;
                [(x, y), (y, x)].into_iter().find(|&(same, _)| same == b).map(|(_, other)| other)
            }
            Op::Add => [(a, b), (b, a)].into_iter().find_map(|(x, y)| {
                if let Some([negated]) = self.operands(Op::Neg, y) {
                    return Some(self.binary(Op::Sub, x, negated));
                }
                self.operands(Op::Sub, y).filter(|&[_, subtracted]| subtracted == x).map(|[kept, _]| kept)
            }),
            Op::Or | Op::Xor => [(a, b), (b, a)].into_iter().find_map(|(left, right)| {
                let ((x, up), (y, down)) = (self.split_constant(Op::Shl, left)?, self.split_constant(Op::Ushr, right)?);
                (x == y && up + down == ty.bits().into()).then(|| self.with_constant(Op::RotateLeft, x, up))
            }),
            _ => None,
        }
    }
}
