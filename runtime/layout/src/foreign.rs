//! The table of calls from compiled code into the runtime. Stubs are generated from it.

use crate::Kind::{self, Double, Float, Int, Long, Reference};

/// What a foreign call takes and gives. Addresses and ids are `Int`.
#[derive(Clone, Copy, Debug)]
pub struct Linkage {
    pub name: &'static str,
    pub operands: &'static [Kind],
    pub result: Option<Kind>,
    pub effect: Effect,
}

/// What a foreign call does to the Java heap and to control flow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// The result depends on the operands alone.
    Pure,
    /// Leaves every existing Java object as it is.
    Preserves,
    /// Writes array elements.
    WritesArrays,
    /// May run Java code or synchronize with other threads.
    WritesAnything,
    /// Does not come back.
    Leaves,
}

macro_rules! foreign_calls {
    ($(#[$table_doc:meta])* $table:ident {
        $($(#[$doc:meta])* $call:ident $name:literal ($($operand:ident),*) $(-> $result:ident)?, $effect:ident;)*
    }) => {
        $(#[$table_doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u8)]
        pub enum $table { $($(#[$doc])* $call,)* }

        impl $table {
            pub const ALL: &[$table] = &[$($table::$call,)*];

            pub const fn linkage(self) -> Linkage {
                match self {
                    $($table::$call => Linkage {
                        name: $name,
                        operands: &[$($operand),*],
                        result: foreign_calls!(@result $($result)?),
                        effect: Effect::$effect,
                    },)*
                }
            }
        }
    };
    (@result) => { None };
    (@result $result:ident) => { Some($result) };
}

foreign_calls! {
    /// A call that may collect, throw or deoptimize. It destroys no register but the return address, passes its
    /// operands in [`exit_operands`](crate::thread::ThreadHeader::exit_operands), and comes from a
    /// [`Site`](crate::site::Site).
    ///
    /// One that fails (no memory, no stack, a bad length, a lock not held) deoptimizes the calling frame and raises
    /// the error in the interpreter, so only `Throw` and calls of Java methods unwind through compiled code. If the
    /// caller was invalidated meanwhile, it is deoptimized with the site's state, and the result is dropped unless
    /// that state continues with [`Resume::After`](crate::site::Resume::After).
    ExitCall {
        /// Entered like a Java method: runs the cell's method in the interpreter, or as a native.
        Interpret "interpret" (), WritesAnything;
        /// Stands in for the return address into an invalidated frame.
        ReturnToInvalid "return_to_invalid" (), Leaves;
        /// A guard failed; the site says why.
        Deoptimize "deoptimize" (), Leaves;
        /// A poll fired: for a safepoint, or because the stack is full.
        Poll "poll" (), Preserves;
        /// Throws to the caller of the calling frame, which has released its locks.
        Throw "throw" (Reference), Leaves;
        /// Makes an [`ImplicitException`] from its number and two details, without throwing it.
        NewException "new_exception" (Int, Int, Int) -> Reference, Preserves;
        /// Takes a class.
        NewInstance "new_instance" (Int) -> Reference, Preserves;
        /// Takes an array class and a length.
        NewArray "new_array" (Int, Int) -> Reference, Preserves;
        /// Takes an array class and an `int[]` of lengths.
        NewMultiArray "new_multi_array" (Int, Reference) -> Reference, Preserves;
        /// Makes the allocation buffer hold at least this many bytes, at most `MAX_INLINE_ALLOCATION`.
        Refill "refill" (Int), Preserves;
        /// Its state continues `After`, and already lists the lock.
        MonitorEnter "monitor_enter" (Reference), WritesAnything;
        /// Never collects or deoptimizes, and so needs no site; the compiler has proved that the lock is held.
        MonitorExit "monitor_exit" (Reference), WritesAnything;
        /// Takes a receiver and a selector that neither owns its row nor is known to `FindInterfaceCell`.
        /// Gives the address of a cell.
        LinkInterface "link_interface" (Reference, Int) -> Int, Preserves;
    }
}

foreign_calls! {
    /// A call by the C ABI that cannot collect, throw, block or look at the stack.
    LeafCall {
        /// Whether the first class can be assigned to the second, as 0 or 1.
        IsSubtype "is_subtype" (Int, Int) -> Int, Pure;
        /// The address of the cell for a class and a selector that does not own its row, or 0 if not yet linked.
        FindInterfaceCell "find_interface_cell" (Int, Int) -> Int, Preserves;
        /// Takes the thread and a method handle; gives the address of the cell that `invokeBasic` calls.
        HandleCell "handle_cell" (Int, Reference) -> Int, Preserves;
        /// Takes the thread, a `MemberName` and the receiver or null; gives the address of the cell that a `linkTo`
        /// method calls, or 0 if only the interpreter can make the call.
        MemberCell "member_cell" (Int, Reference, Reference) -> Int, Preserves;
        /// The copies take target address, source address and byte count. Ranges may overlap; no element tears.
        CopyBytes "copy_bytes" (Int, Int, Int), WritesArrays;
        CopyShorts "copy_shorts" (Int, Int, Int), WritesArrays;
        CopyWords "copy_words" (Int, Int, Int), WritesArrays;
        /// Takes the thread, then an address and a byte count; marks the cards of those array elements.
        MarkCards "mark_cards" (Int, Int, Int), Preserves;
        /// The divisions follow Java, for any divisor but zero.
        IntDivide "int_divide" (Int, Int) -> Int, Pure;
        IntRemainder "int_remainder" (Int, Int) -> Int, Pure;
        LongDivide "long_divide" (Long, Long) -> Long, Pure;
        LongRemainder "long_remainder" (Long, Long) -> Long, Pure;
        FloatRemainder "float_remainder" (Float, Float) -> Float, Pure;
        DoubleDivide "double_divide" (Double, Double) -> Double, Pure;
        DoubleRemainder "double_remainder" (Double, Double) -> Double, Pure;
        DoubleSqrt "double_sqrt" (Double) -> Double, Pure;
    }
}

/// An exception that a bytecode raises by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum ImplicitException {
    NullPointer,
    /// The details are the index and the length.
    ArrayIndex,
    DivisionByZero,
    /// The details are the object's class and the wanted one.
    ClassCast,
    /// The first detail is the value's class.
    ArrayStore,
    /// The first detail is the length.
    NegativeArraySize,
}

impl ImplicitException {
    pub const ALL: [ImplicitException; 6] = [
        Self::NullPointer,
        Self::ArrayIndex,
        Self::DivisionByZero,
        Self::ClassCast,
        Self::ArrayStore,
        Self::NegativeArraySize,
    ];
}
