//! The types that the JVM computes with and stores (JVMS 2.11.1).

/// The type of a local variable, operand or argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Int,
    Long,
    Float,
    Double,
    Reference,
}

impl Kind {
    /// How many 32-bit words, and so how many JVM slots, a value takes.
    #[inline]
    pub const fn words(self) -> usize {
        match self {
            Kind::Long | Kind::Double => 2,
            Kind::Int | Kind::Float | Kind::Reference => 1,
        }
    }
}

/// The type of a field or array element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(u8)]
pub enum Storage {
    Boolean,
    Byte,
    Char,
    Short,
    Int,
    Long,
    Float,
    Double,
    Reference,
}

impl Storage {
    pub const ALL: [Storage; 9] = [
        Storage::Boolean,
        Storage::Byte,
        Storage::Char,
        Storage::Short,
        Storage::Int,
        Storage::Long,
        Storage::Float,
        Storage::Double,
        Storage::Reference,
    ];

    #[inline]
    pub const fn kind(self) -> Kind {
        match self {
            Storage::Boolean | Storage::Byte | Storage::Char | Storage::Short | Storage::Int => Kind::Int,
            Storage::Long => Kind::Long,
            Storage::Float => Kind::Float,
            Storage::Double => Kind::Double,
            Storage::Reference => Kind::Reference,
        }
    }

    #[inline]
    pub const fn log2_bytes(self) -> u32 {
        match self {
            Storage::Boolean | Storage::Byte => 0,
            Storage::Char | Storage::Short => 1,
            Storage::Int | Storage::Float | Storage::Reference => 2,
            Storage::Long | Storage::Double => 3,
        }
    }

    pub const fn bytes(self) -> u32 {
        1 << self.log2_bytes()
    }
}
