//! 32-bit arithmetic, and the shift-and-operate forms that 64-bit arithmetic shares.

use super::Selector;
use basalt_graph::{Node, Op, Type, Value};
use basalt_isa::Opcode::{self, *};
use basalt_layout::Storage;
use basalt_lir::Operand;

/// A row for each of `Shl`, `Shr`, `Ushr` and `RotateLeft`; a column for each of `Add`, `Sub`, `And`, `Or` and `Xor`.
/// `Nop` marks a gap.
type ShiftTable = [[Opcode; 5]; 4];

const WORD_BY_CONSTANT: ShiftTable = [
    [AddWithAslImm, SubWithAslImm, AndWithAslImm, OrWithAslImm, XorWithAslImm],
    [AddWithAsrImm, SubWithAsrImm, AndWithAsrImm, OrWithAsrImm, Nop],
    [AddWithLsrImm, SubWithLsrImm, AndWithLsrImm, OrWithLsrImm, XorWithLsrImm],
    [AddWithRolImm, SubWithRolImm, AndWithRolImm, OrWithRolImm, XorWithRolImm],
];
const WORD_BY_REGISTER: ShiftTable = [
    [AddWithAsl, SubWithAsl, AndWithAsl, OrWithAsl, Nop],
    [AddWithAsr, SubWithAsr, AndWithAsr, OrWithAsr, Nop],
    [AddWithLsr, SubWithLsr, AndWithLsr, OrWithLsr, Nop],
    [Nop; 5],
];
const PAIR_BY_CONSTANT: ShiftTable = [
    [AddWithAslPairImm, SubWithAslPairImm, AndWithAslPairImm, OrWithAslPairImm, XorWithAslPairImm],
    [AddWithAsrPairImm, SubWithAsrPairImm, AndWithAsrPairImm, OrWithAsrPairImm, Nop],
    [AddWithLsrPairImm, SubWithLsrPairImm, AndWithLsrPairImm, OrWithLsrPairImm, XorWithLsrPairImm],
    [AddWithRolPairImm, SubWithRolPairImm, AndWithRolPairImm, OrWithRolPairImm, XorWithRolPairImm],
];
const PAIR_BY_REGISTER: ShiftTable = [
    [AddWithAslPair, SubWithAslPair, AndWithAslPair, OrWithAslPair, XorWithAslPair],
    [AddWithAsrPair, SubWithAsrPair, AndWithAsrPair, OrWithAsrPair, XorWithAsrPair],
    [AddWithLsrPair, SubWithLsrPair, AndWithLsrPair, OrWithLsrPair, XorWithLsrPair],
    [Nop; 5],
];

/// The ways to see a binary node as an accumulator and a term; the later argument is tried as the term first.
pub fn accumulations(node: &Node) -> impl Iterator<Item = (Value, Value)> + use<> {
    let (left, right) = (node.args[0], node.args[1]);
    let orders = if node.op.is_commutative() && left > right {
        [(right, left), (left, right)]
    } else {
        [(left, right), (right, left)]
    };
    orders.into_iter().take(1 + usize::from(node.op.is_commutative()))
}

/// The width of a mask of low bits.
pub fn mask_width(mask: u64) -> Option<i32> {
    (mask != 0 && mask & mask.wrapping_add(1) == 0).then(|| mask.count_ones() as i32)
}

impl Selector<'_> {
    pub fn int_arithmetic(&mut self, node: &Node) -> Operand {
        if let [left, right] = node.args[..] {
            let swaps = node.op.is_commutative() && self.int_constant(left).is_some();
            let (left, right) = if swaps { (right, left) } else { (left, right) };
            let special = match self.int_constant(right) {
                Some(constant) => self.with_constant(node.op, left, constant),
                None => self.fused(node),
            };
            return special.unwrap_or_else(|| self.plain_binary(node.op, left, right));
        }
        let value = self.operand(node.args[0]);
        match node.op {
            Op::Neg => emit!(self, SubFromImm, 0, value),
            Op::Abs => emit!(self, Abs, value),
            Op::LeadingZeros => emit!(self, LeadingZeros, value),
            Op::TrailingZeros => emit!(self, TrailingZeros, value),
            Op::BitCount => emit!(self, PopCountPair, emit!(self, CombineImmReg, 0, value)),
            Op::ReverseBytes => emit!(self, ReverseBytes, value),
            Op::ReverseBits => emit!(self, ReverseBits, value),
            Op::Narrow(storage) => self.narrow(storage, node.args[0]),
            op => panic!("{} survived lowering", op.name()),
        }
    }

    fn narrow(&mut self, storage: Storage, value: Value) -> Operand {
        let width = 8 * storage.bytes() as i32;
        if let Some((source, offset)) = self.right_shift(value).filter(|it| it.1 + width <= 32) {
            let opcode = if storage == Storage::Char { ExtractUnsigned } else { ExtractSigned };
            return emit!(self, opcode, self.operand(source), width, offset);
        }
        let opcode = match storage {
            Storage::Char => ZeroExtendHalf,
            Storage::Short => SignExtendHalf,
            _ => SignExtendByte,
        };
        emit!(self, opcode, self.operand(value))
    }

    fn plain_binary(&mut self, op: Op, left: Value, right: Value) -> Operand {
        let opcode = match (op, self.int_constant(left)) {
            (Op::Sub, Some(constant)) => return emit!(self, SubFromImm, constant, self.operand(right)),
            (Op::Shl, Some(constant @ -32..32)) => return emit!(self, ShiftImmLeft, constant, self.operand(right)),
            (Op::Div | Op::Rem, _) => return self.divide_ints(op, left, right),
            (Op::RotateLeft, _) => {
                let word = self.operand(left);
                let doubled = emit!(self, Combine, word, word);
                return emit!(self, AslPair, doubled, self.operand(right)).high();
            }
            (Op::Add, _) => Add,
            (Op::Sub, _) => Sub,
            (Op::Mul, _) => Mul,
            (Op::MulHigh, _) => MulHigh,
            (Op::Min, _) => Min,
            (Op::Max, _) => Max,
            (Op::And, _) => And,
            (Op::Or, _) => Or,
            (Op::Xor, _) => Xor,
            (Op::Shl, _) => Asl,
            (Op::Shr, _) => Asr,
            (Op::Ushr, _) => Lsr,
            _ => panic!("{} survived lowering", op.name()),
        };
        emit!(self, opcode, self.operand(left), self.operand(right))
    }

    /// The operand and the constant count of a foldable shift to the right.
    pub fn right_shift(&self, value: Value) -> Option<(Value, i32)> {
        let node = self.foldable(value).filter(|it| matches!(it.op, Op::Shr | Op::Ushr))?;
        Some((node.args[0], self.int_constant(node.args[1])?))
    }

    /// The other argument of a foldable `op` that has a constant, and the constant.
    pub fn constant_form(&self, op: Op, value: Value) -> Option<(Value, i32)> {
        let node = self.foldable(value).filter(|it| it.op == op)?;
        Some((node.args[0], self.int_constant(node.args[1])?))
    }

    fn with_constant(&mut self, op: Op, value: Value, constant: i32) -> Option<Operand> {
        if let Some(result) = self.fused_with_constant(op, value, constant) {
            return Some(result);
        }
        let word = self.operand(value);
        let (is_short, bit) = ((-512..512).contains(&constant), |bits: i32| bits.trailing_zeros() as i32);
        Some(match op {
            Op::Add => emit!(self, AddImm, word, constant),
            Op::Sub => emit!(self, AddImm, word, constant.wrapping_neg()),
            Op::Mul if (-255..0).contains(&constant) => emit!(self, MulNegatedImm, word, -constant),
            Op::Mul => emit!(self, MulImm, word, constant),
            Op::And if constant == 0xff => emit!(self, ZeroExtendByte, word),
            Op::And if constant == 0xffff => emit!(self, ZeroExtendHalf, word),
            // In a loop a wide constant is better kept in a register than given a word of every packet.
            Op::And | Op::Or if !is_short && self.is_in_hoisting_loop() => return None,
            Op::And => match mask_width(u64::from(constant as u32)).filter(|_| !is_short) {
                Some(width) => emit!(self, ExtractUnsigned, word, width, 0),
                None if !is_short && constant.count_zeros() == 1 => emit!(self, ClearBitImm, word, bit(!constant)),
                None => emit!(self, AndImm, word, constant),
            },
            Op::Or if !is_short && constant.count_ones() == 1 => emit!(self, SetBitImm, word, bit(constant)),
            Op::Or => emit!(self, OrImm, word, constant),
            Op::Xor if constant == -1 => emit!(self, SubFromImm, -1, word),
            Op::Xor if constant.count_ones() == 1 => emit!(self, ToggleBitImm, word, bit(constant)),
            Op::Shl if constant == 1 => emit!(self, Add, word, word),
            Op::Shl if constant == 16 => emit!(self, ShiftLeft16, word),
            Op::Shr if constant == 16 => emit!(self, ShiftRight16, word),
            Op::Shl => emit!(self, AslImm, word, constant),
            Op::Shr => emit!(self, AsrImm, word, constant),
            Op::Ushr => emit!(self, LsrImm, word, constant),
            Op::RotateLeft => emit!(self, RolImm, word, constant),
            _ => return None,
        })
    }

    fn fused_with_constant(&mut self, op: Op, value: Value, constant: i32) -> Option<Operand> {
        match op {
            Op::And if constant == 0xff || constant == 0xffff => {
                self.unsigned_load(value, constant).or_else(|| self.bit_field(value, constant))
            }
            Op::And => self.bit_field(value, constant),
            Op::Shr | Op::Ushr => {
                let (source, up) = self.constant_form(Op::Shl, value).filter(|it| 0 < it.1 && it.1 <= constant)?;
                let opcode = if op == Op::Shr { ExtractSigned } else { ExtractUnsigned };
                Some(emit!(self, opcode, self.operand(source), 32 - constant, constant - up))
            }
            Op::Min | Op::Max => {
                let (source, other) = self.constant_form(if op == Op::Min { Op::Max } else { Op::Min }, value)?;
                let opcode = match if op == Op::Min { (other, constant) } else { (constant, other) } {
                    (-128, 127) => SaturateByte,
                    (0, 255) => SaturateUnsignedByte,
                    (-32768, 32767) => SaturateHalf,
                    (0, 65535) => SaturateUnsignedHalf,
                    _ => return None,
                };
                Some(emit!(self, opcode, self.operand(source)))
            }
            Op::Add => {
                let node = self.foldable(value).filter(|it| it.args.len() == 2 && it.ty == Type::Int)?;
                let (left, right) = (node.args[0], node.args[1]);
                match (node.op, self.int_constant(right)) {
                    (Op::Mul, Some(factor @ 0..64)) => {
                        Some(emit!(self, AddImmMulImm, constant, self.operand(left), factor))
                    }
                    (Op::Mul, _) => Some(emit!(self, AddImmMul, constant, self.operand(left), self.operand(right))),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn bit_field(&mut self, shifted: Value, mask: i32) -> Option<Operand> {
        let (width, (source, offset)) = (mask_width(u64::from(mask as u32))?, self.right_shift(shifted)?);
        (width + offset <= 32 && width < 32).then(|| emit!(self, ExtractUnsigned, self.operand(source), width, offset))
    }

    /// An operation together with the one that gives its argument.
    fn fused(&mut self, node: &Node) -> Option<Operand> {
        accumulations(node).find_map(|(total, term)| {
            let inner = self.foldable(term).filter(|it| it.args.len() == 2)?;
            let (first, constant) = (inner.args[0], self.int_constant(inner.args[1]));
            Some(match (node.op, inner.op, constant) {
                (Op::Add, Op::Shl, Some(count @ 0..8)) => {
                    emit!(self, AddShifted, self.operand(total), self.operand(first), count)
                }
                (Op::Add, Op::Mul, Some(factor)) => {
                    emit!(self, AddMulImm, self.operand(total), self.operand(first), factor)
                }
                (Op::Sub, Op::Mul, Some(factor)) => {
                    emit!(self, MulImmDeduct, self.accumulator(total), self.operand(first), factor)
                }
                (Op::Add | Op::Sub, Op::Mul, None) => {
                    let opcode = if node.op == Op::Add { MulAccumulate } else { MulDeduct };
                    emit!(self, opcode, self.accumulator(total), self.operand(first), self.operand(inner.args[1]))
                }
                (Op::Add, Op::Add, Some(offset)) if node.ty == Type::Address && self.graph[first].ty == Type::Int => {
                    self.element_pointer(total, first, offset)?
                }
                (Op::And, Op::Xor, Some(-1)) => emit!(self, AndNot, self.operand(total), self.operand(first)),
                (Op::Or, Op::Xor, Some(-1)) => emit!(self, OrNot, self.operand(total), self.operand(first)),
                _ => return self.shift_and_operate(node.op, total, inner),
            })
        })
    }

    pub fn shift_and_operate(&mut self, op: Op, total: Value, shift: &Node) -> Option<Operand> {
        let row = [Op::Shl, Op::Shr, Op::Ushr, Op::RotateLeft].iter().position(|it| *it == shift.op)?;
        let column = [Op::Add, Op::Sub, Op::And, Op::Or, Op::Xor].iter().position(|it| *it == op)?;
        let count = self.int_constant(shift.args[1]);
        let table = match (shift.ty, count) {
            (Type::Long, Some(_)) => &PAIR_BY_CONSTANT,
            (Type::Long, None) => &PAIR_BY_REGISTER,
            (_, Some(_)) => &WORD_BY_CONSTANT,
            (_, None) => &WORD_BY_REGISTER,
        };
        let opcode = Some(table[row][column]).filter(|&it| it != Nop)?;
        let (total, shifted) = (self.accumulator(total), self.operand(shift.args[0]));
        Some(match count {
            Some(count) => emit!(self, opcode, total, shifted, count),
            None => emit!(self, opcode, total, shifted, self.operand(shift.args[1])),
        })
    }

    /// A value for an instruction to overwrite. A constant is made afresh, which is no dearer than copying it.
    pub fn accumulator(&mut self, value: Value) -> Operand {
        if self.graph.floats(value) { self.variable(value).into() } else { self.operand(value) }
    }
}
