//! Instructions in normal form: short, wide and typed variants of an opcode are one case (JVMS chapter 6).

use basalt_layout::{Kind, Storage};

use crate::Bci;

/// A `u16` is a local slot in `Load`, `Store`, `Increment` and `Ret`, and a constant pool index elsewhere.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Instruction<'a> {
    Nop,
    Null,
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    /// `ldc` and `ldc_w`.
    Constant(u16),
    /// `ldc2_w`.
    WideConstant(u16),
    Load(Kind, u16),
    Store(Kind, u16),
    Increment(u16, i16),
    /// `Storage::Byte` stands for arrays of `boolean` too, here and in `ArrayStore`.
    ArrayLoad(Storage),
    ArrayStore(Storage),
    Stack(StackOp),
    /// The count of a shift is an `int`, whatever the kind.
    Binary(BinaryOp, Kind),
    Negate(Kind),
    /// From the first kind to the second.
    Convert(Kind, Kind),
    /// `i2b`, `i2c` and `i2s`.
    Narrow(Storage),
    /// Pushes -1, 0 or 1. Comparing `long` values is never unordered.
    Compare(Kind, Unordered),
    /// Compares an `int` with zero.
    If(Condition, Bci),
    /// Compares two `int` values or two references.
    IfCompare(Condition, Kind, Bci),
    /// Compares a reference with `null`: `Equal` is `ifnull`.
    IfNull(Condition, Bci),
    Goto(Bci),
    Jsr(Bci),
    Ret(u16),
    Switch(Switch<'a>),
    Return(Option<Kind>),
    GetStatic(u16),
    PutStatic(u16),
    GetField(u16),
    PutField(u16),
    Invoke(InvokeKind, u16),
    New(u16),
    NewArray(Storage),
    /// The index names the element class.
    NewReferenceArray(u16),
    /// The array class, and how many of its dimensions to create.
    NewMultiArray(u16, u8),
    ArrayLength,
    Throw,
    CheckCast(u16),
    InstanceOf(u16),
    MonitorEnter,
    MonitorExit,
}

impl Instruction<'_> {
    /// Whether control can go straight on to the next instruction. After `jsr` it gets there only through `ret`.
    #[inline]
    pub fn falls_through(&self) -> bool {
        !matches!(self, Self::Goto(_) | Self::Jsr(_) | Self::Ret(_) | Self::Switch(_) | Self::Return(_) | Self::Throw)
    }

    /// Calls `visit` with each explicit target. A switch may give one target several times.
    #[inline]
    pub fn for_each_target(&self, mut visit: impl FnMut(Bci)) {
        match *self {
            Self::If(_, target)
            | Self::IfCompare(_, _, target)
            | Self::IfNull(_, target)
            | Self::Goto(target)
            | Self::Jsr(target) => visit(target),
            Self::Switch(switch) => {
                switch.cases().for_each(|(_, target)| visit(target));
                visit(switch.default);
            }
            _ => {}
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    UnsignedShiftRight,
    And,
    Or,
    Xor,
}

impl BinaryOp {
    pub fn is_shift(self) -> bool {
        matches!(self, Self::ShiftLeft | Self::ShiftRight | Self::UnsignedShiftRight)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Equal,
    NotEqual,
    Less,
    GreaterOrEqual,
    Greater,
    LessOrEqual,
}

/// What comparing with NaN gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unordered {
    Less,
    Greater,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InvokeKind {
    Virtual,
    Special,
    Static,
    Interface,
    Dynamic,
}

impl InvokeKind {
    pub fn has_receiver(self) -> bool {
        !matches!(self, Self::Static | Self::Dynamic)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StackOp {
    Pop,
    Pop2,
    Dup,
    DupX1,
    DupX2,
    Dup2,
    Dup2X1,
    Dup2X2,
    Swap,
}

impl StackOp {
    /// How many one-word slots are popped, and which of them are then pushed. Slot 0 is the deepest one popped.
    pub fn shuffle(self) -> (usize, &'static [usize]) {
        match self {
            Self::Pop => (1, &[]),
            Self::Pop2 => (2, &[]),
            Self::Dup => (1, &[0, 0]),
            Self::DupX1 => (2, &[1, 0, 1]),
            Self::DupX2 => (3, &[2, 0, 1, 2]),
            Self::Dup2 => (2, &[0, 1, 0, 1]),
            Self::Dup2X1 => (3, &[1, 2, 0, 1, 2]),
            Self::Dup2X2 => (4, &[2, 3, 0, 1, 2, 3]),
            Self::Swap => (2, &[1, 0]),
        }
    }
}

/// A `tableswitch` or `lookupswitch`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Switch<'a> {
    pub default: Bci,
    /// The first key of a `tableswitch`, whose keys are consecutive.
    pub low: Option<i32>,
    pub(crate) bci: Bci,
    /// Offsets from `bci`; in a `lookupswitch` each follows its key.
    pub(crate) words: &'a [[u8; 4]],
}

impl<'a> Switch<'a> {
    /// Keys and their targets. In verified code the keys ascend.
    pub fn cases(&self) -> impl ExactSizeIterator<Item = (i32, Bci)> + use<'a> {
        let Switch { low, bci, words, .. } = *self;
        let width = if low.is_some() { 1 } else { 2 };
        words.chunks_exact(width).enumerate().map(move |(position, case)| {
            let key = low.map_or_else(|| i32::from_be_bytes(case[0]), |low| low + position as i32);
            (key, bci.wrapping_add_signed(i32::from_be_bytes(case[width - 1])))
        })
    }
}
