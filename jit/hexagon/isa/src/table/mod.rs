//! The instruction table.
//!
//! A row is an opcode, its [`Class`], and its forms: plain, predicated, and for stores the new-value ones. All forms
//! of a row have the same operands in the same order. A form is a bit pattern and the assembly syntax.
//!
//! | In the syntax | Means | Its bits in the pattern |
//! |---|---|---|
//! | `Rs`, `Ps`, `Vs`, `Qs`, `Cs` | General, predicate, vector, mask, control register; `Rss` is a pair | `s` |
//! | `Ls`, `Ks` | One of r0-r7 and r16-r23; one of r0-r7 | `s` |
//! | `Ns`, `Os` | A general or vector register that the same packet writes | `s` |
//! | `Rd`, `Pe`, `Rx` | Written; written; read and written. Any other letter is only read | `d`, `e`, `x` |
//! | `#s11:2x` | Signed (`u` unsigned, `r` from the packet's address), 11 bits, shifted by 2, extendable | `i` |
//! | `#a6` | An address, always extended | `i` |
//! | `#S8`, `#U5`, `#A6` | Likewise, in the second immediate field | `j` |
//! | `?` | The condition: predicate, negation, `.new` | `p`, `!`, `n` |
//! | `$`, `%`, `@` | The condition's predicate alone; its negation alone; the branch hint | `p`, `!`, `h` |

#[macro_use]
mod bits;
#[macro_use]
mod control;
#[macro_use]
mod float;
#[macro_use]
mod integer;
#[macro_use]
mod memory;
#[macro_use]
mod vector;

use crate::{Class, Field, Form};

struct Row {
    class: Class,
    forms: &'static [Form],
}

macro_rules! define {
    (; $($opcode:ident: $class:ident $(($bytes:literal))? $($pattern:literal $syntax:literal),+;)*) => {
        /// An operation, whichever form it takes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u16)]
        pub enum Opcode { $($(#[doc = concat!("`", $syntax, "`\n")])+ $opcode,)* }

        impl Opcode {
            pub const ALL: &[Opcode] = &[$(Opcode::$opcode,)*];
        }

        static ROWS: [Row; Opcode::ALL.len()] =
            [$(Row { class: Class::$class $(($bytes))?, forms: &[$(Form::parse($pattern, $syntax)),+] },)*];
    };
}

// Each macro appends its rows and passes them to the next.
integer_rows! { bits_rows float_rows memory_rows control_rows vector_rows define; }

impl Opcode {
    #[inline]
    pub fn class(self) -> Class {
        ROWS[self as usize].class
    }

    #[inline]
    pub fn forms(self) -> &'static [Form] {
        ROWS[self as usize].forms
    }

    /// In the order of the syntax, with the immediate ranges of the plain form.
    #[inline]
    pub fn operands(self) -> &'static [Field] {
        self.forms()[0].operands()
    }

    #[inline]
    pub fn form(self, conditional: bool, new_value: bool) -> Option<&'static Form> {
        self.forms().iter().find(|form| form.is_conditional() == conditional && form.takes_new_value() == new_value)
    }
}

impl std::fmt::Display for Opcode {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Debug::fmt(self, out)
    }
}
