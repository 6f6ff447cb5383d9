//! The instruction set of the interpreter: one 64-bit word per instruction, with frame slots as operands.
//!
//! A word holds an [`Op`] and the 16-bit fields `a`, `b` and `c`; `b` and `c` together are the `immediate`. Unless an
//! operation says otherwise, it computes slot `a` from slots `b` and `c`. Jumps count words from the jump itself.
//!
//! A field names a slot by twice its index, since LLVM selects Hexagon's scaled addressing only for scales up to four.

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
    DoubleAdd, DoubleSubtract, DoubleMultiply, DoubleDivide, DoubleRemainder, DoubleNegate,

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
    // A `Loop` follows each of these, and stands in for it whenever it does not jump.
    /// Adds the number `b` to slot `a`, and counts a back edge by `c`.
    Step,
    /// These add one to slot `a`, and count a back edge by `c` if it is then less than slot `b`, or the number `b`.
    StepIfLess, StepIfLessSmall,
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
    /// `invokeBasic`.
    InvokeBasic,
    /// `linkToStatic` or `linkToSpecial` with the member in slot `b`. Slot `c` must not be null.
    InvokeMember,
    // These stand in for calls of the methods that they are named after.
    DoubleSqrt, IntRotateLeft, IntRotateRight, LongRotateLeft, LongRotateRight, GetClass, IsInstance,
    Return,
    /// Returns slot `a`.
    ReturnValue,

    /// Adds one to the counter whose address is the immediate.
    Count,
    /// Records the class of slot `a` in the row whose address is the immediate.
    CountClass,

    MonitorEnter, MonitorExit,
    /// Takes the lock of a synchronized method.
    LockMethod,
    /// Comes before each return of a method that can hold locks.
    UnlockFrame,

    // The dispatch loop always leaves these to its caller.
    /// Stands for a bytecode with a constant-pool operand until that is resolved, and then becomes one of the above.
    Link,
    /// A field access too rare to have an operation of its own.
    AccessField,
    NewMultiArray, Throw,
    /// Where a method that was called from Rust returns to.
    Exit,
}

/// Being two halves, a word in a variable takes two registers, and each field is one instruction away.
#[derive(Clone, Copy)]
pub(super) struct Word {
    low: u32,
    high: u32,
}

/// A word in a translation, where it is aligned so that one access reads or replaces all of it.
pub(super) type Address = *mut u64;

impl Word {
    /// The most slots that a frame can have.
    pub const MAX_SLOTS: u32 = 1 << 15;

    /// Takes three slots.
    #[inline]
    pub const fn new(op: Op, a: u16, b: u16, c: u16) -> Word {
        Word::wide(op, a, (b as u32) << 1 | (c as u32) << 17)
    }

    #[inline]
    pub const fn wide(op: Op, a: u16, immediate: u32) -> Word {
        Word { low: op as u32 | (a as u32) << 17, high: immediate }
    }

    /// A row of a switch. Its immediate is the jump from the switch.
    pub const fn case(key: i32) -> Word {
        Word { low: key as u32, high: 0 }
    }

    #[inline(always)]
    pub const fn from_bits(bits: u64) -> Word {
        Word { low: bits as u32, high: (bits >> 32) as u32 }
    }

    #[inline]
    pub const fn to_bits(self) -> u64 {
        self.low as u64 | (self.high as u64) << 32
    }

    /// # Safety
    /// The address is that of a word in a live translation.
    #[inline(always)]
    pub unsafe fn at(address: Address) -> Word {
        // SAFETY: the caller vouches for the address.
        Word::from_bits(unsafe { address.read() })
    }

    /// # Safety
    /// The word must be an instruction, and not the data that follows one.
    #[inline(always)]
    pub unsafe fn op(self) -> Op {
        // SAFETY: the constructors of an instruction put an `Op` in these bits.
        unsafe { std::mem::transmute(self.low as u16) }
    }

    #[inline]
    pub fn is(self, op: Op) -> bool {
        self.low as u16 == op as u16
    }

    /// The index of the slot.
    #[inline]
    pub fn a(self) -> usize {
        self.raw_a() / 2
    }

    #[inline]
    pub fn b(self) -> usize {
        self.raw_b() / 2
    }

    #[inline(always)]
    pub fn raw_a(self) -> usize {
        (self.low >> 16) as usize
    }

    #[inline(always)]
    pub fn raw_b(self) -> usize {
        (self.high & 0xffff) as usize
    }

    #[inline(always)]
    pub fn raw_c(self) -> usize {
        (self.high >> 16) as usize
    }

    #[inline(always)]
    pub fn signed_b(self) -> i32 {
        self.high as i16 as i32
    }

    #[inline(always)]
    pub fn signed_c(self) -> i32 {
        self.high as i32 >> 16
    }

    #[inline(always)]
    pub fn immediate(self) -> u32 {
        self.high
    }

    #[inline(always)]
    pub fn key(self) -> i32 {
        self.low as i32
    }

    #[inline]
    pub fn with_immediate(self, immediate: u32) -> Word {
        Word { high: immediate, ..self }
    }

    #[inline]
    pub fn with_a(self, slot: u16) -> Word {
        Word { low: self.low & 0xffff | u32::from(slot) << 17, ..self }
    }

    /// These take numbers, not slots.
    #[inline]
    pub fn with_b(self, b: i16) -> Word {
        self.with_immediate(self.high & !0xffff | u32::from(b as u16))
    }

    #[inline]
    pub fn with_c(self, c: i16) -> Word {
        self.with_immediate(self.high & 0xffff | u32::from(c as u16) << 16)
    }
}
