//! 64-bit arithmetic. A pair's halves are words in their own right, and narrow operands take shorter sequences.

use super::Selector;
use super::integer::{accumulations, mask_width};
use crate::operation::Instruction;
use basalt_graph::{Node, Op, Range, Type, Value};
use basalt_isa::Opcode::*;
use basalt_lir::{self as lir, Operand};

const LOW_HALF: i64 = 0xffff_ffff;

impl Selector<'_> {
    pub fn long_arithmetic(&mut self, node: &Node) -> Operand {
        if let [left, right] = node.args[..] {
            let constant = self.graph.as_constant(right);
            let special = constant.and_then(|it| self.long_with_constant(node.op, left, it));
            return special.or_else(|| self.fused_long(node)).unwrap_or_else(|| self.long_binary(node.op, left, right));
        }
        let value = self.operand(node.args[0]);
        let opcode = match node.op {
            Op::Neg => NegPair,
            Op::Abs => AbsPair,
            Op::LeadingZeros => LeadingZerosPair,
            Op::TrailingZeros => TrailingZerosPair,
            Op::BitCount => PopCountPair,
            Op::ReverseBits => ReverseBitsPair,
            Op::ReverseBytes => {
                let (low, high) = (emit!(self, ReverseBytes, value.high()), emit!(self, ReverseBytes, value.low()));
                return self.join(low, high);
            }
            op => panic!("{} survived lowering", op.name()),
        };
        emit!(self, opcode, value)
    }

    fn long_with_constant(&mut self, op: Op, value: Value, constant: i64) -> Option<Operand> {
        let count = constant as i32;
        Some(match op {
            Op::And if constant == LOW_HALF => emit!(self, CombineImmReg, 0, self.low_word(value)),
            Op::And => {
                let width = mask_width(constant as u64).filter(|&it| it < 64)?;
                let (source, offset) = self.right_shift(value).filter(|it| it.1 + width <= 64).unwrap_or((value, 0));
                emit!(self, ExtractUnsignedPair, self.operand(source), width, offset)
            }
            Op::Xor if constant == -1 => emit!(self, NotPair, self.operand(value)),
            Op::Shl if count == 32 => emit!(self, CombineRegImm, self.low_word(value), 0),
            Op::Ushr if count == 32 => emit!(self, CombineImmReg, 0, self.high_word(value)),
            Op::Shl => emit!(self, AslPairImm, self.operand(value), count),
            Op::Shr => emit!(self, AsrPairImm, self.operand(value), count),
            Op::Ushr => emit!(self, LsrPairImm, self.operand(value), count),
            Op::RotateLeft => emit!(self, RolPairImm, self.operand(value), count),
            _ => return None,
        })
    }

    fn fused_long(&mut self, node: &Node) -> Option<Operand> {
        accumulations(node).find_map(|(total, term)| {
            let inner = self.foldable(term).filter(|it| it.args.len() == 2 && it.ty == Type::Long)?;
            let (left, right) = (inner.args[0], inner.args[1]);
            let constant = self.graph.as_constant(right);
            Some(match (node.op, inner.op) {
                (Op::Add | Op::Sub, Op::Mul) => {
                    let opcodes = match self.factors_are_signed(left, right)? {
                        true => [MulWideAccumulate, MulWideDeduct],
                        false => [MulWideUnsignedAccumulate, MulWideUnsignedDeduct],
                    };
                    let opcode = opcodes[usize::from(node.op == Op::Sub)];
                    emit!(self, opcode, self.accumulator(total), self.low_word(left), self.low_word(right))
                }
                (Op::Or | Op::Add, Op::Shl) if constant == Some(32) && self.is_unsigned_word(total) => {
                    let (low, high) = (self.low_word(total), self.low_word(left));
                    self.join(low, high)
                }
                (Op::And, Op::Xor) if constant == Some(-1) => {
                    emit!(self, AndNotPair, self.operand(total), self.operand(left))
                }
                (Op::Xor, Op::Xor) => {
                    emit!(self, XorWithXorPair, self.accumulator(total), self.operand(left), self.operand(right))
                }
                _ => return self.shift_and_operate(node.op, total, inner),
            })
        })
    }

    fn long_binary(&mut self, op: Op, left: Value, right: Value) -> Operand {
        let opcode = match op {
            Op::Mul => return self.multiply_longs(left, right),
            Op::MulHigh => return self.multiply_high(left, right),
            Op::Div | Op::Rem => return self.divide_longs(op, left, right),
            Op::RotateLeft => {
                let (value, count) = (self.operand(left), self.operand(right));
                // A shift by 64 gives zero.
                return emit!(
                    self,
                    OrWithLsrPair,
                    emit!(self, AslPair, value, count),
                    value,
                    emit!(self, SubFromImm, 64, count)
                );
            }
            Op::Add => AddPair,
            Op::Sub => SubPair,
            Op::Min => MinPair,
            Op::Max => MaxPair,
            Op::And => AndPair,
            Op::Or => OrPair,
            Op::Xor => XorPair,
            Op::Shl => AslPair,
            Op::Shr => AsrPair,
            Op::Ushr => LsrPair,
            _ => panic!("{} survived lowering", op.name()),
        };
        emit!(self, opcode, self.operand(left), self.operand(right))
    }

    /// If both factors are extended words, whether they are signed.
    fn factors_are_signed(&self, left: Value, right: Value) -> Option<bool> {
        if self.is_signed_word(left) && self.is_signed_word(right) {
            return Some(true);
        }
        (self.is_unsigned_word(left) && self.is_unsigned_word(right)).then_some(false)
    }

    fn multiply_longs(&mut self, left: Value, right: Value) -> Operand {
        let lows = [self.low_word(left), self.low_word(right)];
        if let Some(is_signed) = self.factors_are_signed(left, right) {
            return emit!(self, if is_signed { MulWide } else { MulWideUnsigned }, lows[0], lows[1]);
        }
        let highs = [left, right].map(|it| (!self.is_unsigned_word(it)).then(|| self.high_word(it)));
        let product = emit!(self, MulWideUnsigned, lows[0], lows[1]);
        let [low, mut high] = self.split(product);
        for (cross_high, cross_low) in [(highs[0], lows[1]), (highs[1], lows[0])] {
            if let Some(cross_high) = cross_high {
                high = emit!(self, MulAccumulate, high, cross_high, cross_low);
            }
        }
        self.join(low, high)
    }

    /// The unsigned product's high half, less each operand where the other is negative.
    fn multiply_high(&mut self, left: Value, right: Value) -> Operand {
        let (a, b) = (self.operand(left), self.operand(right));
        let lowest = emit!(self, MulHighUnsigned, a.low(), b.low());
        let first = emit!(self, MulWideUnsignedAccumulate, emit!(self, CombineImmReg, 0, lowest), a.high(), b.low());
        let second =
            emit!(self, MulWideUnsignedAccumulate, emit!(self, CombineImmReg, 0, first.low()), a.low(), b.high());
        let top =
            emit!(self, MulWideUnsignedAccumulate, emit!(self, CombineImmReg, 0, first.high()), a.high(), b.high());
        let mut result = emit!(self, AddWithLsrPairImm, top, second, 32);
        for (signed, operand, other) in [(left, a, b), (right, b, a)] {
            if self.graph.fact(signed).range(Type::Long).min < 0 {
                let excess = emit!(self, AndPair, emit!(self, AsrPairImm, operand, 63), other);
                result = emit!(self, SubPair, result, excess);
            }
        }
        result
    }

    pub fn is_signed_word(&self, value: Value) -> bool {
        let node = &self.graph[value];
        (node.op == Op::Convert && self.graph[node.args[0]].ty == Type::Int)
            || Range::of(Type::Int).contains(self.graph.fact(value).range(Type::Long))
    }

    fn is_unsigned_word(&self, value: Value) -> bool {
        let node = &self.graph[value];
        let constant = node.args.get(1).and_then(|&it| self.graph.as_constant(it));
        matches!((node.op, constant), (Op::And, Some(0..=LOW_HALF)) | (Op::Ushr, Some(32..)))
            || Range::new(0, LOW_HALF).contains(self.graph.fact(value).range(Type::Long))
    }

    /// The low half of a `long`, or all of a smaller value.
    pub fn low_word(&mut self, value: Value) -> Operand {
        let node = &self.graph[value];
        if node.ty != Type::Long {
            return self.operand(value);
        }
        match (node.op, node.args.get(1).and_then(|&it| self.graph.as_constant(it))) {
            (Op::Const(bits), _) => self.word(bits as i32),
            (Op::Convert, _) if self.graph[node.args[0]].ty == Type::Int => self.operand(node.args[0]),
            (Op::And, Some(LOW_HALF)) => self.low_word(node.args[0]),
            (Op::Shr | Op::Ushr, Some(32)) => self.high_word(node.args[0]),
            _ => self.operand(value).low(),
        }
    }

    pub fn high_word(&mut self, value: Value) -> Operand {
        match self.graph.as_constant(value) {
            Some(bits) => self.word((bits >> 32) as i32),
            None => self.operand(value).high(),
        }
    }

    pub fn split(&mut self, pair: Operand) -> [Operand; 2] {
        let halves = [(); 2].map(|()| self.new_variable(Type::Int).into());
        self.push(Instruction::new(lir::Op::Split, &halves, &[pair]));
        halves
    }

    pub fn join(&mut self, low: Operand, high: Operand) -> Operand {
        let pair = self.new_variable(Type::Long).into();
        self.push(Instruction::new(lir::Op::Join, &[pair], &[low, high]));
        pair
    }
}
