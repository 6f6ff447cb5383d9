//! Floating point and conversions, with Java's results bit for bit, NaN payloads aside.

use super::Selector;
use super::condition::Test;
use basalt_graph::{Node, Op, Type};
use basalt_isa::Opcode::*;
use basalt_layout::foreign::LeafCall;
use basalt_lir::Operand;

/// The bit of a class test that selects zeros.
const CLASS_ZERO: i32 = 1;

impl Selector<'_> {
    pub fn float_arithmetic(&mut self, node: &Node) -> Operand {
        let is_double = node.ty == Type::Double;
        let pick = |float, double| if is_double { double } else { float };
        let left = self.operand(node.args[0]);
        let right = node.args.get(1).map_or(left, |&it| self.operand(it));
        match node.op {
            Op::Neg | Op::Abs => {
                let opcode = if node.op == Op::Neg { ToggleBitImm } else { ClearBitImm };
                if !is_double {
                    return emit!(self, opcode, left, 31);
                }
                let [low, high] = self.split(left);
                let high = emit!(self, opcode, high, 31);
                self.join(low, high)
            }
            Op::Add => emit!(self, pick(FloatAdd, DoubleAdd), left, right),
            Op::Sub => emit!(self, pick(FloatSub, DoubleSub), left, right),
            Op::Mul if is_double => self.multiply_doubles(node, left, right),
            Op::Mul => emit!(self, FloatMul, left, right),
            Op::Min | Op::Max => {
                let opcode = if node.op == Op::Min { pick(FloatMin, DoubleMin) } else { pick(FloatMax, DoubleMax) };
                // The processor prefers a number to NaN.
                let number = emit!(self, opcode, left, right);
                let is_nan = emit!(self, pick(FloatCmpUnordered, DoubleCmpUnordered), left, right);
                if is_double {
                    emit!(self, MuxPair, is_nan, self.pair(f64::NAN.to_bits() as i64), number)
                } else {
                    emit!(self, MuxImmReg, is_nan, f32::NAN.to_bits() as i32, number)
                }
            }
            Op::Div if is_double => self.divide_doubles(left, right),
            Op::Div => self.divide_floats(left, right),
            Op::Rem if is_double => self.call_arithmetic(LeafCall::DoubleRemainder, &[left, right]),
            Op::Rem => self.call_arithmetic(LeafCall::FloatRemainder, &[left, right]),
            Op::Sqrt if is_double => self.double_root(left),
            Op::Sqrt => self.float_root(left),
            op => panic!("{} survived lowering", op.name()),
        }
    }

    pub fn call_arithmetic(&mut self, call: LeafCall, operands: &[Operand]) -> Operand {
        let variables: smallvec::SmallVec<[_; 2]> = operands.iter().map(|&it| self.whole(it)).collect();
        self.call_leaf(call, &variables).expect("arithmetic has a result")
    }

    fn multiply_doubles(&mut self, node: &Node, left: Operand, right: Operand) -> Operand {
        // Fixing scales a subnormal operand up and its partner down. A subnormal's square is zero either way.
        let is_square = node.args[0] == node.args[1];
        let (a, b) = match is_square {
            true => (left, left),
            false => (emit!(self, DoubleMulFix, left, right), emit!(self, DoubleMulFix, right, left)),
        };
        let sum = emit!(self, DoubleMulLowLow, a, b);
        let sum = emit!(self, DoubleMulLowHigh, sum, a, b);
        let sum = emit!(self, DoubleMulLowHigh, sum, b, a);
        emit!(self, DoubleMulHighHigh, sum, a, b)
    }

    /// Two Newton steps for the reciprocal and two for the quotient, on operands scaled into a safe range.
    fn divide_floats(&mut self, left: Operand, right: Operand) -> Operand {
        let seed = emit!(self, FloatReciprocalSeed, left, right);
        let scale = self.last_result(1);
        let numerator = emit!(self, FloatFixNumerator, left, right);
        let denominator = emit!(self, FloatFixDenominator, left, right);
        let refine = |this: &mut Self, reciprocal: Operand| {
            let error = emit!(this, FloatFusedSubLib, this.make_word(1f32.to_bits() as i32), denominator, reciprocal);
            emit!(this, FloatFusedAddLib, reciprocal, error, reciprocal)
        };
        let rough = refine(self, seed);
        let quotient = emit!(self, FloatFusedAddLib, emit!(self, AndImm, numerator, i32::MIN), numerator, rough);
        let reciprocal = refine(self, rough);
        let rest = emit!(self, FloatFusedSubLib, numerator, quotient, denominator);
        let quotient = emit!(self, FloatFusedAddLib, quotient, rest, reciprocal);
        let rest = emit!(self, FloatFusedSubLib, numerator, quotient, denominator);
        emit!(self, FloatFusedAddScale, quotient, rest, reciprocal, scale)
    }

    /// Refines the root and half its reciprocal together, on a radicand scaled into a safe range.
    fn float_root(&mut self, value: Operand) -> Operand {
        let half = 0.5f32.to_bits() as i32;
        let seed = emit!(self, FloatInverseSqrtSeed, value);
        let scale = self.last_result(1);
        let radicand = emit!(self, FloatFixRadicand, value);
        let root = emit!(self, FloatFusedAddLib, self.make_word(0), radicand, seed);
        let slope = emit!(self, FloatFusedAddLib, self.make_word(0), seed, self.word(half));
        let error = emit!(self, FloatFusedSubLib, self.make_word(half), root, slope);
        let root = emit!(self, FloatFusedAddLib, root, root, error);
        let slope = emit!(self, FloatFusedAddLib, slope, slope, error);
        let rest = emit!(self, FloatFusedSubLib, radicand, root, root);
        let error = emit!(self, FloatFusedSubLib, self.make_word(half), root, slope);
        let root = emit!(self, FloatFusedAddLib, root, slope, rest);
        let slope = emit!(self, FloatFusedAddLib, slope, slope, error);
        let rest = emit!(self, FloatFusedSubLib, radicand, root, root);
        // A zero keeps its sign.
        let is_zero = emit!(self, FloatClass, radicand, CLASS_ZERO);
        let signed = emit!(self, Or, root, radicand);
        self.predicate_last(Test::holds(is_zero), Some(root));
        emit!(self, FloatFusedAddScale, signed, slope, rest, scale)
    }

    pub fn convert(&mut self, node: &Node) -> Operand {
        let (source, from) = (node.args[0], self.graph[node.args[0]].ty);
        let opcode = match (from, node.ty) {
            (Type::Long, Type::Int) => return self.low_word(source),
            (Type::Int, Type::Long) if self.graph.fact(source).range(from).min >= 0 => {
                return emit!(self, CombineImmReg, 0, self.operand(source));
            }
            (Type::Int, Type::Long) => SignExtendWord,
            (Type::Int, Type::Float) => IntToFloat,
            (Type::Int, Type::Double) => IntToDouble,
            (Type::Long, Type::Float) => LongToFloat,
            (Type::Long, Type::Double) => LongToDouble,
            (Type::Float, Type::Double) => FloatToDouble,
            (Type::Double, Type::Float) => DoubleToFloat,
            (Type::Float, Type::Int) => FloatToInt,
            (Type::Float, Type::Long) => FloatToLong,
            (Type::Double, Type::Int) => DoubleToInt,
            (Type::Double, Type::Long) => DoubleToLong,
            types => panic!("no conversion between {types:?}"),
        };
        let value = self.operand(source);
        let result = emit!(self, opcode, value);
        if !(from.is_floating() && node.ty.is_integer()) {
            return result;
        }
        // The processor turns NaN into -1.
        let is_nan =
            emit!(self, if from == Type::Float { FloatCmpUnordered } else { DoubleCmpUnordered }, value, value);
        match node.ty {
            Type::Int => emit!(self, MuxImmReg, is_nan, 0, result),
            _ => emit!(self, MuxPair, is_nan, self.pair(0), result),
        }
    }
}
