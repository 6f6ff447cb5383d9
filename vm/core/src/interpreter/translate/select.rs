//! Which operation stands for which bytecode.

use basalt_classfile::{BinaryOp, Condition, Unordered};
use basalt_layout::{Kind, Storage};

use super::super::word::Op::{self, *};

pub(super) fn binary(op: BinaryOp, kind: Kind) -> Op {
    let by_kind: &[Op] = match op {
        BinaryOp::Add => &[IntAdd, LongAdd, FloatAdd, DoubleAdd],
        BinaryOp::Subtract => &[IntSubtract, LongSubtract, FloatSubtract, DoubleSubtract],
        BinaryOp::Multiply => &[IntMultiply, LongMultiply, FloatMultiply, DoubleMultiply],
        BinaryOp::Divide => &[IntDivide, LongDivide, FloatDivide, DoubleDivide],
        BinaryOp::Remainder => &[IntRemainder, LongRemainder, FloatRemainder, DoubleRemainder],
        BinaryOp::ShiftLeft => &[IntShiftLeft, LongShiftLeft],
        BinaryOp::ShiftRight => &[IntShiftRight, LongShiftRight],
        BinaryOp::UnsignedShiftRight => &[IntUnsignedShiftRight, LongUnsignedShiftRight],
        BinaryOp::And => &[IntAnd, LongAnd],
        BinaryOp::Or => &[IntOr, LongOr],
        BinaryOp::Xor => &[IntXor, LongXor],
    };
    by_kind[kind as usize]
}

/// The operation and the number that together apply `op` with a constant on the right.
pub(super) fn binary_small(op: BinaryOp, kind: Kind, right: i16) -> Option<(Op, i16)> {
    Some(match (kind, op) {
        (_, BinaryOp::Subtract) => return binary_small(BinaryOp::Add, kind, right.checked_neg()?),
        (Kind::Int, BinaryOp::Add) => (IntAddSmall, right),
        (Kind::Int, BinaryOp::Multiply) => (IntMultiplySmall, right),
        (Kind::Int, BinaryOp::And) => (IntAndSmall, right),
        (Kind::Int, BinaryOp::Or) => (IntOrSmall, right),
        (Kind::Int, BinaryOp::Xor) => (IntXorSmall, right),
        (Kind::Int, BinaryOp::ShiftLeft) => (IntShiftLeftSmall, right & 31),
        (Kind::Int, BinaryOp::ShiftRight) => (IntShiftRightSmall, right & 31),
        (Kind::Int, BinaryOp::UnsignedShiftRight) => (IntUnsignedShiftRightSmall, right & 31),
        (Kind::Long, BinaryOp::Add) => (LongAddSmall, right),
        (Kind::Long, BinaryOp::And) => (LongAndSmall, right),
        (Kind::Long, BinaryOp::ShiftLeft) => (LongShiftLeftSmall, right & 63),
        (Kind::Long, BinaryOp::ShiftRight) => (LongShiftRightSmall, right & 63),
        (Kind::Long, BinaryOp::UnsignedShiftRight) => (LongUnsignedShiftRightSmall, right & 63),
        _ => return None,
    })
}

pub(super) fn is_commutative(op: BinaryOp) -> bool {
    matches!(op, BinaryOp::Add | BinaryOp::Multiply | BinaryOp::And | BinaryOp::Or | BinaryOp::Xor)
}

pub(super) fn negate(kind: Kind) -> Op {
    [IntNegate, LongNegate, FloatNegate, DoubleNegate][kind as usize]
}

pub(super) fn convert(from: Kind, to: Kind) -> Op {
    const BY_KINDS: [[Op; 4]; 4] = [
        [Move, IntToLong, IntToFloat, IntToDouble],
        [Move, Move, LongToFloat, LongToDouble],
        [FloatToInt, FloatToLong, Move, FloatToDouble],
        [DoubleToInt, DoubleToLong, DoubleToFloat, Move],
    ];
    BY_KINDS[from as usize][to as usize]
}

/// The operation, and its `c` field, that cuts an `int` down to `storage`, if that is narrower.
pub(super) fn narrow(storage: Storage) -> Option<(Op, i16)> {
    match storage {
        Storage::Boolean => Some((IntAndSmall, 1)),
        Storage::Byte => Some((IntToByte, 0)),
        Storage::Char => Some((IntToChar, 0)),
        Storage::Short => Some((IntToShort, 0)),
        _ => None,
    }
}

pub(super) fn compare(kind: Kind, unordered: Unordered) -> Op {
    match (kind, unordered) {
        (Kind::Float, Unordered::Less) => FloatCompareLess,
        (Kind::Float, Unordered::Greater) => FloatCompareGreater,
        (Kind::Double, Unordered::Less) => DoubleCompareLess,
        (Kind::Double, Unordered::Greater) => DoubleCompareGreater,
        _ => LongCompare,
    }
}

pub(super) fn array_load(element: Storage) -> Op {
    match element {
        Storage::Boolean | Storage::Byte => LoadByte,
        Storage::Char => LoadChar,
        Storage::Short => LoadShort,
        Storage::Int | Storage::Float | Storage::Reference => LoadWord,
        Storage::Long | Storage::Double => LoadWide,
    }
}

pub(super) fn array_store(element: Storage) -> Op {
    match element {
        Storage::Boolean | Storage::Byte => StoreByte,
        Storage::Char | Storage::Short => StoreShort,
        Storage::Int | Storage::Float => StoreWord,
        Storage::Long | Storage::Double => StoreWide,
        Storage::Reference => StoreReference,
    }
}

pub(super) fn negated(condition: Condition) -> Condition {
    match condition {
        Condition::Equal => Condition::NotEqual,
        Condition::NotEqual => Condition::Equal,
        Condition::Less => Condition::GreaterOrEqual,
        Condition::GreaterOrEqual => Condition::Less,
        Condition::Greater => Condition::LessOrEqual,
        Condition::LessOrEqual => Condition::Greater,
    }
}

pub(super) fn branch_small(condition: Condition) -> Op {
    match condition {
        Condition::Equal => IfEqualSmall,
        Condition::NotEqual => IfNotEqualSmall,
        Condition::Less => IfLessSmall,
        Condition::GreaterOrEqual => IfGreaterOrEqualSmall,
        Condition::Greater => IfGreaterSmall,
        Condition::LessOrEqual => IfLessOrEqualSmall,
    }
}

/// The operation that jumps if a three-way comparison would meet `condition`, and whether its operands are swapped.
pub(super) fn branch(condition: Condition, kind: Kind, unordered: Unordered) -> (Op, bool) {
    let [equal, not_equal, less, less_or_equal, not_less, not_less_or_equal] = match kind {
        Kind::Float => {
            [IfFloatEqual, IfFloatNotEqual, IfFloatLess, IfFloatLessOrEqual, IfFloatNotLess, IfFloatNotLessOrEqual]
        }
        Kind::Double => [
            IfDoubleEqual,
            IfDoubleNotEqual,
            IfDoubleLess,
            IfDoubleLessOrEqual,
            IfDoubleNotLess,
            IfDoubleNotLessOrEqual,
        ],
        Kind::Long => [IfLongEqual, IfLongNotEqual, IfLongLess, IfLongLessOrEqual, Nop, Nop],
        Kind::Int | Kind::Reference => [IfEqual, IfNotEqual, IfLess, IfLessOrEqual, Nop, Nop],
    };
    let nan = matches!(kind, Kind::Float | Kind::Double).then_some(unordered);
    match (condition, nan) {
        (Condition::Equal, _) => (equal, false),
        (Condition::NotEqual, _) => (not_equal, false),
        (Condition::Less, Some(Unordered::Less)) => (not_less_or_equal, true),
        (Condition::LessOrEqual, Some(Unordered::Less)) => (not_less, true),
        (Condition::Greater, Some(Unordered::Greater)) => (not_less_or_equal, false),
        (Condition::GreaterOrEqual, Some(Unordered::Greater)) => (not_less, false),
        (Condition::Less, _) => (less, false),
        (Condition::LessOrEqual, _) => (less_or_equal, false),
        (Condition::Greater, _) => (less, true),
        (Condition::GreaterOrEqual, _) => (less_or_equal, true),
    }
}
