//! Conditions, and the selection of a value by one. A condition is computed next to its use, because there are only
//! four predicate registers.

use super::Selector;
use basalt_graph::{Condition, Node, Op, Type, Value};
use basalt_isa::Opcode::{self, *};
use basalt_lir::{Block, Operand};

/// A condition holds if `predicate` equals `when`.
#[derive(Clone, Copy)]
pub struct Test {
    pub predicate: Operand,
    pub when: bool,
}

impl Test {
    pub fn holds(predicate: Operand) -> Test {
        Test { predicate, when: true }
    }

    fn negated_if(self, negate: bool) -> Test {
        Test { when: self.when != negate, ..self }
    }
}

impl std::ops::Not for Test {
    type Output = Test;

    fn not(self) -> Test {
        self.negated_if(true)
    }
}

/// A condition that was computed in the current block, and where.
pub struct Recent {
    condition: Value,
    test: Test,
    block: Block,
    position: usize,
}

/// For how many instructions a predicate is kept for reuse.
const REUSE_DISTANCE: usize = 12;

/// The relation that the processor tests.
#[derive(Clone, Copy, PartialEq)]
enum Relation {
    Equal,
    Greater,
    Above,
}

impl Selector<'_> {
    pub fn test(&mut self, condition: Value) -> Test {
        let (block, position) = (self.current, self.output.function[self.current].instructions.len());
        self.predicates.retain(|it| it.block == block && position - it.position < REUSE_DISTANCE);
        if let Some(recent) = self.predicates.iter().find(|it| it.condition == condition) {
            return recent.test;
        }
        let node = &self.graph[condition];
        let test = match node.op {
            Op::Compare(relation) => self.compare(relation, node.args[0], node.args[1]),
            Op::And | Op::Or => {
                let (left, right) = (self.test(node.args[0]), self.test(node.args[1]));
                if node.op == Op::And { self.both(left, right) } else { !self.both(!left, !right) }
            }
            Op::Const(bits) => {
                let zero = self.word(0);
                Test { predicate: emit!(self, CmpEqImm, zero, 0), when: bits != 0 }
            }
            op => panic!("{} gives no condition", op.name()),
        };
        self.predicates.push(Recent { condition, test, block, position });
        test
    }

    pub fn both(&mut self, left: Test, right: Test) -> Test {
        match (left.when, right.when) {
            (true, true) => Test::holds(emit!(self, PredicateAnd, left.predicate, right.predicate)),
            (true, false) => Test::holds(emit!(self, PredicateAndNot, left.predicate, right.predicate)),
            (false, true) => self.both(right, left),
            (false, false) => !Test::holds(emit!(self, PredicateOr, left.predicate, right.predicate)),
        }
    }

    fn compare(&mut self, condition: Condition, left: Value, right: Value) -> Test {
        let ty = self.graph[left].ty;
        if ty.is_floating() {
            return self.compare_floats(condition, left, right);
        }
        if self.graph.as_constant(left).is_some() && self.graph.as_constant(right).is_none() {
            return self.compare(condition.swapped(), right, left);
        }
        let is_narrow = |value| self.is_signed_word(value);
        let opcodes = if ty != Type::Long || (is_narrow(left) && is_narrow(right)) {
            if let Some(constant) = self.graph.as_constant(right) {
                let bit_test = (constant == 0 && ty == Type::Int).then(|| self.test_bits(condition, left)).flatten();
                return bit_test.unwrap_or_else(|| {
                    let left = self.low_word(left);
                    self.compare_with(condition, left, constant as i32)
                });
            }
            [CmpEq, CmpGt, CmpGtu]
        } else if self.graph.as_constant(right) == Some(0) && matches!(condition, Condition::Lt | Condition::Ge) {
            let high = self.high_word(left);
            return self.compare_with(condition, high, 0);
        } else {
            [CmpEqPair, CmpGtPair, CmpGtuPair]
        };
        let [left, right] =
            [left, right].map(|it| if opcodes[0] == CmpEq { self.low_word(it) } else { self.operand(it) });
        let (relation, is_swapped, when) = decompose(condition);
        let (left, right) = if is_swapped { (right, left) } else { (left, right) };
        Test { predicate: emit!(self, opcodes[relation as usize], left, right), when }
    }

    /// Compares a word with a constant.
    pub fn compare_with(&mut self, condition: Condition, left: Operand, constant: i32) -> Test {
        let (relation, is_swapped, when) = decompose(condition);
        let least = if relation == Relation::Above { 0 } else { i32::MIN };
        let predicate = match is_swapped {
            false => emit!(self, [CmpEqImm, CmpGtImm, CmpGtuImm][relation as usize], left, constant),
            true if constant == least => emit!(self, CmpGt, left, left),
            // `c > x` is the opposite of `x > c - 1`.
            true => {
                let opcode = if relation == Relation::Above { CmpGtuImm } else { CmpGtImm };
                return Test { predicate: emit!(self, opcode, left, constant.wrapping_sub(1)), when: !when };
            }
        };
        Test { predicate, when }
    }

    /// Tests whether some bits of a word are zero, if that is what comparing `value` with zero comes to.
    fn test_bits(&mut self, condition: Condition, value: Value) -> Option<Test> {
        let node = self.foldable(value).filter(|it| it.op == Op::And)?;
        let wants_zero = matches!(condition, Condition::Eq | Condition::Ne).then_some(condition == Condition::Eq)?;
        let word = self.operand(node.args[0]);
        let is_zero = match self.int_constant(node.args[1]) {
            Some(mask) if mask.count_ones() == 1 => {
                !Test::holds(emit!(self, TestBitImm, word, mask.trailing_zeros() as i32))
            }
            Some(mask @ 0..64) => Test::holds(emit!(self, BitsClearImm, word, mask)),
            Some(0xff) => Test::holds(emit!(self, CmpEqByteImm, word, 0)),
            _ => Test::holds(emit!(self, BitsClear, word, self.operand(node.args[1]))),
        };
        Some(is_zero.negated_if(!wants_zero))
    }

    fn compare_floats(&mut self, condition: Condition, left: Value, right: Value) -> Test {
        let [equal, greater, at_least] = match self.graph[left].ty {
            Type::Float => [FloatCmpEq, FloatCmpGt, FloatCmpGe],
            _ => [DoubleCmpEq, DoubleCmpGt, DoubleCmpGe],
        };
        // Every comparison of the processor fails for NaN.
        let holds_for_nan = condition.accepts(None);
        let (left, right) = (self.operand(left), self.operand(right));
        let predicate = match if holds_for_nan { condition.negated(true) } else { condition } {
            Condition::Eq => emit!(self, equal, left, right),
            Condition::Gt => emit!(self, greater, left, right),
            Condition::Ge => emit!(self, at_least, left, right),
            Condition::Lt => emit!(self, greater, right, left),
            _ => emit!(self, at_least, right, left),
        };
        Test { predicate, when: !holds_for_nan }
    }

    pub fn choose(&mut self, node: &Node) -> Operand {
        if let Some(flag) = self.equality_flag(node) {
            return flag;
        }
        let test = self.test(node.args[0]);
        for (index, test) in [(1, test), (2, !test)] {
            let (chosen, other) = (node.args[index], node.args[3 - index]);
            if let Some(result) = self.update_if(test, chosen, other) {
                return result;
            }
        }
        let (first, second) = if test.when { (node.args[1], node.args[2]) } else { (node.args[2], node.args[1]) };
        let predicate = test.predicate;
        match (self.int_constant(first), self.int_constant(second)) {
            _ if node.ty.bits() == 64 => emit!(self, MuxPair, predicate, self.operand(first), self.operand(second)),
            (Some(first), Some(second @ -128..128)) => emit!(self, MuxImms, predicate, first, second),
            (_, Some(second)) => emit!(self, MuxRegImm, predicate, self.operand(first), second),
            (Some(first), None) => emit!(self, MuxImmReg, predicate, first, self.operand(second)),
            (None, None) => emit!(self, Mux, predicate, self.operand(first), self.operand(second)),
        }
    }

    /// `a == b ? 1 : 0` and its opposite, which need no predicate.
    fn equality_flag(&mut self, node: &Node) -> Option<Operand> {
        let compare = &self.graph[node.args[0]];
        let Op::Compare(condition @ (Condition::Eq | Condition::Ne)) = compare.op else { return None };
        let is_equality = match (self.int_constant(node.args[1])?, self.int_constant(node.args[2])?) {
            (1, 0) => condition == Condition::Eq,
            (0, 1) => condition == Condition::Ne,
            _ => return None,
        };
        if !matches!(self.graph[compare.args[0]].ty, Type::Int | Type::Reference) {
            return None;
        }
        let left = self.operand(compare.args[0]);
        Some(match self.int_constant(compare.args[1]) {
            Some(right) => emit!(self, if is_equality { SetEqImm } else { SetNeImm }, left, right),
            None => emit!(self, if is_equality { SetEq } else { SetNe }, left, self.operand(compare.args[1])),
        })
    }

    /// `test ? x op y : x` as one predicated instruction, which can share a packet with its compare.
    fn update_if(&mut self, test: Test, chosen: Value, other: Value) -> Option<Operand> {
        let node = self.foldable(chosen).filter(|it| it.ty == Type::Int && it.args.first() == Some(&other))?;
        let opcode: Opcode = match node.op {
            Op::Add => Add,
            Op::Sub => Sub,
            Op::And => And,
            Op::Or => Or,
            Op::Xor => Xor,
            _ => return None,
        };
        let old = Some(self.operand(other)).filter(Operand::is_variable)?;
        let result = match self.int_constant(node.args[1]) {
            Some(addend) if opcode == Add => emit!(self, AddImm, old, addend),
            _ => emit!(self, opcode, old, self.operand(node.args[1])),
        };
        self.predicate_last(test, Some(old));
        Some(result)
    }
}

/// The relation to test, whether to swap its operands, and the outcome that means `condition` holds.
fn decompose(condition: Condition) -> (Relation, bool, bool) {
    let order = if condition.is_unsigned() { Relation::Above } else { Relation::Greater };
    match condition {
        Condition::Eq => (Relation::Equal, false, true),
        Condition::Ne => (Relation::Equal, false, false),
        Condition::Gt | Condition::Above => (order, false, true),
        Condition::Le | Condition::BelowEq => (order, false, false),
        Condition::Lt | Condition::Below => (order, true, true),
        Condition::Ge | Condition::AboveEq => (order, true, false),
    }
}
