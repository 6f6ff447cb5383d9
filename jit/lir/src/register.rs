//! Registers and stack slots. A register is one unit of a bank; a pair is an even unit and the next.

/// A register file of at most 32 units.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Bank {
    General,
    Predicate,
    Vector,
    /// Predicates over the lanes of a vector.
    Mask,
}

impl Bank {
    pub const ALL: [Bank; 4] = [Bank::General, Bank::Predicate, Bank::Vector, Bank::Mask];
}

/// What a variable needs to hold it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Word,
    Pair,
    Predicate,
    Vector,
    VectorPair,
    Mask,
}

impl Class {
    pub const fn bank(self) -> Bank {
        match self {
            Class::Word | Class::Pair => Bank::General,
            Class::Predicate => Bank::Predicate,
            Class::Vector | Class::VectorPair => Bank::Vector,
            Class::Mask => Bank::Mask,
        }
    }

    pub const fn units(self) -> u8 {
        match self {
            Class::Pair | Class::VectorPair => 2,
            _ => 1,
        }
    }

    /// The class of one unit of this class.
    pub const fn unit(self) -> Class {
        match self {
            Class::Pair => Class::Word,
            Class::VectorPair => Class::Vector,
            single => single,
        }
    }
}

/// A unit of a bank. A pair is named by its low unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Register(u8);

impl Register {
    /// One more than the largest [`index`](Self::index).
    pub const COUNT: usize = 32 * Bank::ALL.len();

    pub const fn new(bank: Bank, number: u8) -> Self {
        Register(32 * bank as u8 + number)
    }

    pub const fn general(number: u8) -> Self {
        Register(number)
    }

    pub const fn bank(self) -> Bank {
        Bank::ALL[self.0 as usize / 32 % 4]
    }

    /// The number within the bank.
    pub const fn number(self) -> u8 {
        self.0 % 32
    }

    /// A dense index over all banks.
    pub const fn index(self) -> usize {
        self.0 as usize % Self::COUNT
    }

    pub const fn plus(self, units: u8) -> Self {
        Register(self.0 + units)
    }

    /// The units that a value of `class` takes here, as a mask of the bank.
    pub const fn mask(self, class: Class) -> u32 {
        (2 * class.units() as u32 - 1) << self.number()
    }
}

/// A mask of units for each [`Bank`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterSet(pub [u32; 4]);

impl RegisterSet {
    pub const fn bank(&self, bank: Bank) -> u32 {
        self.0[bank as usize]
    }

    pub fn overlaps(&self, register: Register, class: Class) -> bool {
        self.bank(register.bank()) & register.mask(class) != 0
    }

    pub fn insert(&mut self, register: Register, class: Class) {
        self.0[register.bank() as usize] |= register.mask(class);
    }

    pub fn remove(&mut self, register: Register, class: Class) {
        self.0[register.bank() as usize] &= !register.mask(class);
    }

    pub fn union(self, other: &RegisterSet) -> RegisterSet {
        RegisterSet(std::array::from_fn(|bank| self.0[bank] | other.0[bank]))
    }

    pub fn intersection(self, other: &RegisterSet) -> RegisterSet {
        RegisterSet(std::array::from_fn(|bank| self.0[bank] & other.0[bank]))
    }

    pub fn iter(self) -> impl Iterator<Item = Register> {
        let (mut bank, mut rest) = (0, self.0[0]);
        std::iter::from_fn(move || {
            while rest == 0 {
                bank += 1;
                rest = *self.0.get(bank)?;
            }
            let number = rest.trailing_zeros();
            rest &= rest - 1;
            Some(Register((32 * bank as u32 + number) as u8))
        })
    }
}

/// Where a value is after allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    Register(Register),
    /// Bytes from the start of the spill area.
    Slot(u32),
}

/// What the allocator knows about the target.
#[derive(Clone, Debug)]
pub struct Machine {
    pub allocatable: RegisterSet,
    /// Registers with shorter encodings, which are taken first.
    pub preferred: RegisterSet,
    /// The size of a vector, and of a spilled mask.
    pub vector_bytes: u32,
}

impl Machine {
    pub fn slot_bytes(&self, class: Class) -> u32 {
        let unit = match class.bank() {
            Bank::General | Bank::Predicate => 4,
            Bank::Vector | Bank::Mask => self.vector_bytes,
        };
        unit * u32::from(class.units())
    }
}
