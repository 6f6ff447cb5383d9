//! The instruction set of the interpreter: one 64-bit word per instruction, with frame slots as operands.
//!
//! A word holds an [`Op`] and the 16-bit fields `a`, `b` and `c`; `b` and `c` together are the `immediate`. Unless an
//! operation says otherwise, it computes slot `a` from slots `b` and `c`. Jumps count words from the jump itself.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u16)]
#[rustfmt::skip]
pub(super) enum Op {
    Nop,
    Move,
    /// Sets `a` from `b`, and the slot after `a` from `c`.
    MoveTwo,
    /// Sets `a` to the immediate, sign-extended.
    Constant,
    /// Sets `a` to the next word.
    WideConstant,
    /// Sets `a` from the root whose address is the immediate.
    ObjectConstant,

    IntAdd, IntSubtract, IntMultiply, IntDivide, IntRemainder, IntNegate,
    IntShiftLeft, IntShiftRight, IntUnsignedShiftRight, IntAnd, IntOr, IntXor,
    LongAdd, LongSubtract, LongMultiply, LongDivide, LongRemainder, LongNegate,
    LongShiftLeft, LongShiftRight, LongUnsignedShiftRight, LongAnd, LongOr, LongXor,
    FloatAdd, FloatSubtract, FloatMultiply, FloatDivide, FloatRemainder, FloatNegate,
    DoubleAdd, DoubleSubtract, DoubleMultiply, DoubleDivide, DoubleRemainder, DoubleNegate, DoubleSqrt,

    // These take `c` as a signed number.
    IntAddSmall, IntMultiplySmall, IntAndSmall, IntOrSmall, IntXorSmall,
    IntShiftLeftSmall, IntShiftRightSmall, IntUnsignedShiftRightSmall,
    LongAddSmall, LongAndSmall, LongShiftLeftSmall, LongShiftRightSmall, LongUnsignedShiftRightSmall,

    IntToLong, IntToFloat, IntToDouble, LongToFloat, LongToDouble,
    FloatToInt, FloatToLong, FloatToDouble, DoubleToInt, DoubleToLong, DoubleToFloat,
    IntToByte, IntToChar, IntToShort,
    LongCompare, FloatCompareLess, FloatCompareGreater, DoubleCompareLess, DoubleCompareGreater,

    // These compare slot `a` with slot `b`, or with the number `b`, and jump by `c`.
    IfEqual, IfNotEqual, IfLess, IfLessOrEqual,
    IfEqualSmall, IfNotEqualSmall, IfLessSmall, IfLessOrEqualSmall, IfGreaterSmall, IfGreaterOrEqualSmall,
    IfLongEqual, IfLongNotEqual, IfLongLess, IfLongLessOrEqual,
    IfFloatEqual, IfFloatNotEqual, IfFloatLess, IfFloatLessOrEqual, IfFloatNotLess, IfFloatNotLessOrEqual,
    IfDoubleEqual, IfDoubleNotEqual, IfDoubleLess, IfDoubleLessOrEqual, IfDoubleNotLess, IfDoubleNotLessOrEqual,

    /// Jumps by the immediate.
    Jump,
    /// Likewise, and counts a back edge.
    Loop,
    /// Switches on `a`. A case word follows for the default, and then as many more as the immediate says.
    TableSwitch,
    LookupSwitch,

    // These take the array from `b` and the index from `c`; `a` is the result, or the value to store.
    LoadByte, LoadChar, LoadShort, LoadWord, LoadWide,
    StoreByte, StoreShort, StoreWord, StoreWide, StoreReference,
    ArrayLength,

    // These take the object from `b`; `c` is the field's offset.
    GetByte, GetChar, GetShort, GetWord, GetWide,
    PutBoolean, PutByte, PutShort, PutWord, PutWide, PutReference,
    PutVolatileWord, PutVolatileWide, PutVolatileReference,

    // The immediate is the address of a field.
    GetStaticByte, GetStaticWord, GetStaticWide, PutStaticWord, PutStaticWide, PutStaticReference,

    // The immediate is the id of a class, and `a` is both the operand and the result.
    New, NewArray,
    // Likewise with the address of a class.
    CheckCast, InstanceOf,

    // The arguments start at slot `a`, which also receives the result.
    /// The immediate is the method.
    InvokeStatic,
    /// Likewise, with a receiver to check.
    InvokeDirect,
    /// The immediate is the offset of a cell in the receiver's class.
    InvokeVirtual,
    /// The immediate is a selector.
    InvokeInterface,
    /// The immediate is the address of a linked call site.
    InvokeSite,
    Return,
    /// Returns slot `a`.
    ReturnValue,

    /// Adds one to the counter whose address is the immediate.
    Count,
    /// Records the class of slot `a` in the row whose address is the immediate.
    CountClass,

    // The dispatch loop leaves these to its caller.
    /// Stands for a bytecode with a constant-pool operand until that is resolved, and then becomes one of the above.
    Link,
    /// A field access too rare to have an operation of its own.
    AccessField,
    NewMultiArray, Throw, MonitorEnter, MonitorExit,
    /// Takes the lock of a synchronized method.
    LockMethod,
    /// Comes before each return of a method that can hold locks.
    UnlockFrame,
    /// Where a method that was called from Rust returns to.
    Exit,
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C, align(8))]
pub(super) struct Word(pub u64);

impl Word {
    pub const fn new(op: Op, a: u16, b: u16, c: u16) -> Word {
        Word::wide(op, a, b as u32 | (c as u32) << 16)
    }

    pub const fn wide(op: Op, a: u16, immediate: u32) -> Word {
        Word(op as u64 | (a as u64) << 16 | (immediate as u64) << 32)
    }

    /// A row of a switch. Its immediate is the jump from the switch.
    pub const fn case(key: i32) -> Word {
        Word(key as u32 as u64)
    }

    /// # Safety
    /// The word must be an instruction, and not the data that follows one.
    #[inline(always)]
    pub unsafe fn op(self) -> Op {
        // SAFETY: the constructors of an instruction put an `Op` in these bits.
        unsafe { std::mem::transmute(self.0 as u16) }
    }

    #[inline(always)]
    pub fn a(self) -> usize {
        (self.0 as u32 >> 16) as usize
    }

    #[inline(always)]
    pub fn b(self) -> usize {
        (self.immediate() & 0xffff) as usize
    }

    #[inline(always)]
    pub fn c(self) -> usize {
        (self.immediate() >> 16) as usize
    }

    #[inline(always)]
    pub fn signed_b(self) -> i32 {
        self.immediate() as i16 as i32
    }

    #[inline(always)]
    pub fn signed_c(self) -> i32 {
        self.immediate() as i32 >> 16
    }

    #[inline(always)]
    pub fn immediate(self) -> u32 {
        (self.0 >> 32) as u32
    }

    #[inline(always)]
    pub fn key(self) -> i32 {
        self.0 as i32
    }

    pub fn with_immediate(self, immediate: u32) -> Word {
        Word(self.0 & 0xffff_ffff | u64::from(immediate) << 32)
    }

    pub fn with_c(self, c: i16) -> Word {
        Word(self.0 & 0xffff_ffff_ffff | u64::from(c as u16) << 48)
    }
}
