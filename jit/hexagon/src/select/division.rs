//! Integer division, which the processor lacks, by a floating-point reciprocal.
//!
//! The reciprocal is made too small by between 2^-19 and 2^-17 of itself. Multiplying by it and chopping therefore
//! never overshoots, and gives 17 more bits of the quotient each time; the exact remainder then says what is left.
//! Nothing here faults or loops forever on a zero divisor.

use super::Selector;
use super::condition::Test;
use super::sharing::Key;
use basalt_graph::{Condition, Op, Type, Value};
use basalt_isa::Opcode::*;
use basalt_lir::{Edge, Operand};

const SLIGHTLY_LESS_THAN_ONE: f32 = 1.0 - 1.0 / (1 << 18) as f32;

/// An estimate below this is short by less than two.
const NEARLY_EXACT: f32 = (1 << 16) as f32;

impl Selector<'_> {
    pub fn float(&mut self, value: f32) -> Operand {
        self.word(value.to_bits() as i32)
    }

    fn reciprocal(&mut self, divisor: Value) -> Operand {
        self.shared(Key::Reciprocal(divisor), &[divisor], &|this| {
            let opcode = if this.graph[divisor].ty == Type::Long { LongToFloat } else { IntToFloat };
            let divisor = emit!(this, opcode, this.operand(divisor));
            let seed = emit!(this, FloatReciprocalSeed, this.float(1.0), divisor);
            // The seed is good to 6.6 bits, and a third-order step makes that 19.8.
            let error =
                emit!(this, FloatFusedSub, this.make_word(SLIGHTLY_LESS_THAN_ONE.to_bits() as i32), divisor, seed);
            let series = emit!(this, FloatFusedAdd, error, error, error);
            emit!(this, FloatFusedAdd, seed, seed, series)
        })
    }

    pub fn divide_ints(&mut self, op: Op, left: Value, right: Value) -> Operand {
        let (dividend, divisor, reciprocal) = (self.operand(left), self.operand(right), self.reciprocal(right));
        let step = |this: &mut Self, rest: Operand| {
            let part = emit!(this, FloatToInt, emit!(this, FloatMul, emit!(this, IntToFloat, rest), reciprocal));
            (part, emit!(this, MulDeduct, rest, part, divisor))
        };
        let (mut quotient, mut rest) = step(self, dividend);
        let range = self.graph.fact(left).range(Type::Int);
        if range.min.abs().max(range.max.abs()) >= NEARLY_EXACT as i64 {
            let part;
            (part, rest) = step(self, rest);
            quotient = emit!(self, Add, quotient, part);
        }

        let magnitude = |this: &mut Self, value: Value, operand: Operand| {
            if this.graph.fact(value).range(Type::Int).min >= 0 { operand } else { emit!(this, Abs, operand) }
        };
        let is_done = emit!(self, CmpGtu, magnitude(self, right, divisor), magnitude(self, left, rest));
        let sign = emit!(self, OrImm, emit!(self, AsrImm, emit!(self, Xor, dividend, divisor), 31), 1);
        let (result, uncorrected) = match op {
            Op::Div => (emit!(self, Add, quotient, sign), quotient),
            _ => (emit!(self, Sub, rest, emit!(self, Mul, divisor, sign)), rest),
        };
        self.predicate_last(!Test::holds(is_done), Some(uncorrected));
        result
    }

    pub fn divide_longs(&mut self, op: Op, left: Value, right: Value) -> Operand {
        let (dividend, divisor, reciprocal) = (self.variable(left), self.operand(right), self.reciprocal(right));
        let (zero, limit) = (self.pair(0), self.float(NEARLY_EXACT));
        let is_zero = emit!(self, CmpEqPair, divisor, zero);
        let reciprocal = emit!(self, MuxImmReg, is_zero, 0, reciprocal);

        let frequency = self.frequency();
        let (again, done) = (self.new_block(2.0 * frequency), self.new_block(frequency));
        let [quotient, rest] = [(); 2].map(|()| self.add_parameter(again, Type::Long));
        self.jump(Edge { target: again, arguments: vec![zero.variable, dividend] });
        self.current = again;
        let estimate = emit!(self, FloatMul, emit!(self, LongToFloat, rest), reciprocal);
        let part = emit!(self, FloatToLong, estimate);
        let quotient = emit!(self, AddPair, quotient, part);
        let crossed =
            emit!(self, MulAccumulate, emit!(self, Mul, part.low(), divisor.high()), part.high(), divisor.low());
        let partly = emit!(self, MulWideUnsignedDeduct, rest, part.low(), divisor.low());
        let [low, high] = self.split(partly);
        let high = emit!(self, Sub, high, crossed);
        let rest = self.join(low, high);
        let is_rough = emit!(self, FloatCmpGe, emit!(self, ClearBitImm, estimate, 31), limit);
        let back = Edge { target: again, arguments: vec![quotient.variable, rest.variable] };
        self.branch(Test::holds(is_rough), back, Edge::to(done));

        self.current = done;
        let is_done = emit!(self, CmpGtuPair, emit!(self, AbsPair, divisor), emit!(self, AbsPair, rest));
        let signs = emit!(self, Xor, Operand::any(dividend).high(), divisor.high());
        if op == Op::Div {
            let sign = emit!(self, SignExtendWord, emit!(self, OrImm, emit!(self, AsrImm, signs, 31), 1));
            return emit!(self, MuxPair, is_done, quotient, emit!(self, AddPair, quotient, sign));
        }
        let signs_agree = self.compare_with(Condition::Gt, signs, -1).predicate;
        let step = emit!(self, MuxPair, signs_agree, divisor, emit!(self, NegPair, divisor));
        emit!(self, MuxPair, is_done, rest, emit!(self, SubPair, rest, step))
    }
}
