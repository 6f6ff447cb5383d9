//! Sets of registers of every bank.

use crate::Kind;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

/// The numbers of control registers.
pub mod control {
    pub const LOOP_START: [u8; 2] = [0, 2];
    pub const LOOP_COUNT: [u8; 2] = [1, 3];
    /// p3:0, a byte each.
    pub const PREDICATES: u8 = 4;
    pub const MODIFIER: [u8; 2] = [6, 7];
    pub const USER_STATUS: u8 = 8;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Registers([u32; 3]);

const PREDICATE_BASE: u8 = 32;
const MASK_BASE: u8 = 36;
const CONTROL_BASE: u8 = 40;
const VECTOR_BASE: u8 = 64;

impl Registers {
    /// Every index that [`Registers::indices`] yields is below this.
    pub const COUNT: usize = 96;
    pub const NONE: Registers = Registers([0; 3]);
    pub const ALL: Registers = Registers([!0; 3]);
    pub const GENERAL: Registers = Registers::generals(!0);
    pub const PREDICATES: Registers = Registers::span(PREDICATE_BASE, 4);
    pub const MASKS: Registers = Registers::span(MASK_BASE, 4);
    pub const VECTORS: Registers = Registers([0, 0, !0]);

    #[inline]
    const fn span(first: u8, count: u8) -> Registers {
        let bits = ((1 << count) - 1) << (first % 32);
        match first / 32 {
            0 => Registers([bits, 0, 0]),
            1 => Registers([0, bits, 0]),
            _ => Registers([0, 0, bits]),
        }
    }

    /// The general registers whose bits are set.
    pub const fn generals(bits: u32) -> Registers {
        Registers([bits, 0, 0])
    }

    pub const fn general(number: u8) -> Registers {
        Registers::span(number, 1)
    }

    pub const fn predicate(number: u8) -> Registers {
        Registers::span(PREDICATE_BASE + number, 1)
    }

    pub const fn vector(number: u8) -> Registers {
        Registers::span(VECTOR_BASE + number, 1)
    }

    pub const fn mask(number: u8) -> Registers {
        Registers::span(MASK_BASE + number, 1)
    }

    /// Those past the status register are only ever read, and count as one.
    pub const fn control(number: u8) -> Registers {
        match number {
            control::PREDICATES => Registers::PREDICATES,
            0..=control::USER_STATUS => Registers::span(CONTROL_BASE + number, 1),
            _ => Registers::span(CONTROL_BASE + control::USER_STATUS + 1, 1),
        }
    }

    /// The start and count of a hardware loop.
    pub const fn of_loop(depth: usize) -> Registers {
        Registers::span(CONTROL_BASE + control::LOOP_START[depth], 2)
    }

    /// What an operand of this kind and value names.
    #[inline]
    pub const fn of(kind: Kind, value: i32) -> Registers {
        let number = value as u8;
        match kind {
            Kind::Register | Kind::CompactRegister | Kind::LowRegister | Kind::NewRegister => Self::general(number),
            Kind::Pair => Self::span(number, 2),
            Kind::Predicate => Self::predicate(number),
            Kind::Mask => Self::mask(number),
            Kind::Control => Self::control(number),
            Kind::ControlPair => Self::control(number).union(Self::control(number + 1)),
            Kind::Vector | Kind::NewVector => Self::vector(number),
            Kind::VectorPair => Self::span(VECTOR_BASE + number, 2),
            Kind::Immediate(_) => Self::NONE,
        }
    }

    #[inline]
    pub const fn union(self, other: Registers) -> Registers {
        Registers([self.0[0] | other.0[0], self.0[1] | other.0[1], self.0[2] | other.0[2]])
    }

    #[inline]
    pub const fn is_empty(self) -> bool {
        self.0[0] | self.0[1] | self.0[2] == 0
    }

    #[inline]
    pub fn meets(self, other: Registers) -> bool {
        !(self & other).is_empty()
    }

    #[inline]
    pub fn contains(self, other: Registers) -> bool {
        (other - self).is_empty()
    }

    /// A dense number for each member. That of a general register is its own.
    #[inline]
    pub fn indices(self) -> impl Iterator<Item = usize> {
        let [mut bits, mut next, mut last] = self.0;
        let mut base = 0;
        std::iter::from_fn(move || {
            while bits == 0 {
                if next | last == 0 {
                    return None;
                }
                (bits, next, last, base) = (next, last, 0, base + 32);
            }
            let index = base + bits.trailing_zeros() as usize;
            bits &= bits - 1;
            Some(index)
        })
    }
}

impl BitOr for Registers {
    type Output = Registers;

    #[inline]
    fn bitor(self, other: Registers) -> Registers {
        self.union(other)
    }
}

impl BitOrAssign for Registers {
    #[inline]
    fn bitor_assign(&mut self, other: Registers) {
        *self = self.union(other);
    }
}

impl BitAnd for Registers {
    type Output = Registers;

    #[inline]
    fn bitand(self, other: Registers) -> Registers {
        Registers([self.0[0] & other.0[0], self.0[1] & other.0[1], self.0[2] & other.0[2]])
    }
}

impl Sub for Registers {
    type Output = Registers;

    #[inline]
    fn sub(self, other: Registers) -> Registers {
        Registers([self.0[0] & !other.0[0], self.0[1] & !other.0[1], self.0[2] & !other.0[2]])
    }
}
