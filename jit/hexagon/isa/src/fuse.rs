//! Instructions that do the work of two: a compare or a move and a jump, or an access and an increment.

use crate::{Condition, Instruction, Opcode, Opcode::*, Registers};

/// A compare with its negation and special immediates factored out.
struct Test {
    compound: Opcode,
    new_value: Opcode,
    /// The new-value jump that takes the second operand from its packet, and whether its operands are exchanged.
    new_second: Option<(Opcode, bool)>,
    negated: bool,
}

impl Test {
    fn of(compare: &Instruction) -> Option<Test> {
        let (compound, new_value, new_second) = match (compare.opcode, compare.operands[2]) {
            (CmpEq | CmpNotEq, _) => (CompoundJumpEq, NewValueJumpEq, Some((NewValueJumpEq, true))),
            (CmpGt | CmpNotGt, _) => (CompoundJumpGt, NewValueJumpGt, Some((NewValueJumpLt, false))),
            (CmpGtu | CmpNotGtu, _) => (CompoundJumpGtu, NewValueJumpGtu, Some((NewValueJumpLtu, false))),
            (CmpEqImm | CmpNotEqImm, -1) => (CompoundJumpEqMinusOne, NewValueJumpEqMinusOne, None),
            (CmpGtImm | CmpNotGtImm, -1) => (CompoundJumpGtMinusOne, NewValueJumpGtMinusOne, None),
            (CmpEqImm | CmpNotEqImm, _) => (CompoundJumpEqImm, NewValueJumpEqImm, None),
            (CmpGtImm | CmpNotGtImm, _) => (CompoundJumpGtImm, NewValueJumpGtImm, None),
            (CmpGtuImm | CmpNotGtuImm, _) => (CompoundJumpGtuImm, NewValueJumpGtuImm, None),
            (TestBitImm, 0) => (CompoundJumpOdd, NewValueJumpOdd, None),
            _ => return None,
        };
        let negated =
            matches!(compare.opcode, CmpNotEq | CmpNotGt | CmpNotGtu | CmpNotEqImm | CmpNotGtImm | CmpNotGtuImm);
        (!compare.extended).then_some(Test { compound, new_value, new_second, negated })
    }
}

impl Instruction {
    /// One instruction for `first` and this jump. `first` is the compare that sets the jump's predicate, which the
    /// compound still writes, or a move before an unconditional jump.
    pub fn compounded_with(&self, first: &Instruction) -> Option<Instruction> {
        let [result, left, right, _] = first.operands;
        if self.opcode != Jump || first.condition.is_some() || first.extended {
            return None;
        }
        match (self.condition, first.opcode) {
            (None, Move) => self.fused(MoveAndJump, [result, left], None),
            (None, MoveImm) => self.fused(MoveImmAndJump, [result, left], None),
            (None, _) => None,
            (Some(condition), _) => {
                let test = Test::of(first).filter(|test| !test.negated && result == condition.predicate.into())?;
                self.fused(test.compound, [left, right], Some(condition))
            }
        }
    }

    /// One instruction for `compare` and this jump on its result, which takes `register` from its own packet. It does
    /// not write the predicate.
    pub fn new_value_jump_with(&self, compare: &Instruction, register: u8) -> Option<Instruction> {
        let [result, left, right, _] = compare.operands;
        let condition = self.condition.filter(|it| self.opcode == Jump && result == it.predicate.into())?;
        let test = Test::of(compare)?;
        let (opcode, exchanged) = match test.new_second {
            Some(_) if left == right => return None,
            _ if left == register.into() => (test.new_value, false),
            Some(second) if right == register.into() => second,
            _ => return None,
        };
        let condition = Condition { predicate: 0, negated: condition.negated != test.negated };
        let jump = Instruction { new_value: true, ..*self };
        jump.fused(opcode, if exchanged { [right, left] } else { [left, right] }, Some(condition))
    }

    /// This access, which is right at `base`, followed by adding `step` to that register.
    pub fn stepping(&self, base: i32, step: i32) -> Option<Instruction> {
        let opcode = match self.opcode {
            LoadByte => LoadBytePostInc,
            LoadUnsignedByte => LoadUnsignedBytePostInc,
            LoadHalf => LoadHalfPostInc,
            LoadUnsignedHalf => LoadUnsignedHalfPostInc,
            LoadWord => LoadWordPostInc,
            LoadPair => LoadPairPostInc,
            StoreByte => StoreBytePostInc,
            StoreHalf => StoreHalfPostInc,
            StoreWord => StoreWordPostInc,
            StorePair => StorePairPostInc,
            _ => return None,
        };
        let (mut operands, at) = (self.operands, usize::from(self.class().loads()));
        let is_plain = operands[at..at + 2] == [base, 0] && self.condition.is_none() && !self.extended;
        operands[at + 1] = step;
        let keeps_base = !self.writes().meets(Registers::general(base as u8));
        Some(Instruction { opcode, operands, ..*self }).filter(|it| is_plain && keeps_base && it.is_encodable())
    }

    fn fused(&self, opcode: Opcode, [first, second]: [i32; 2], condition: Option<Condition>) -> Option<Instruction> {
        let mut operands = [first, second, 0, 0];
        operands[opcode.operands().len() - 1] = self.operands[0];
        Some(Instruction { opcode, operands, condition, new_predicate: false, ..*self }).filter(Self::is_encodable)
    }
}
