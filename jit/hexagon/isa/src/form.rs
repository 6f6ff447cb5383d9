//! One encoding of an instruction, parsed from its table row while the crate is compiled.

pub const MAX_OPERANDS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Read,
    Write,
    ReadWrite,
}

/// What an operand is. A register operand's value is its number; a pair's is that of its even register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Register,
    Pair,
    /// One of r0-r7 and r16-r23.
    CompactRegister,
    /// One of r0-r7.
    LowRegister,
    NewRegister,
    Predicate,
    Control,
    ControlPair,
    Vector,
    VectorPair,
    NewVector,
    Mask,
    Immediate(Immediate),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Immediate {
    pub bits: u8,
    /// The value is a multiple of two to this power, unless it is extended.
    pub shift: u8,
    pub signed: bool,
    /// Takes any 32-bit value, at the cost of an extender word.
    pub extendable: bool,
    pub always_extended: bool,
    /// A distance from the start of the packet.
    pub relative: bool,
}

impl Immediate {
    /// The least and the greatest value that needs no extender.
    pub const fn range(self) -> (i32, i32) {
        let least = if self.signed { -(1 << (self.bits - 1)) } else { 0 };
        (least << self.shift, (least + (1 << self.bits) - 1) << self.shift)
    }

    /// Whether the value needs no extender.
    #[inline]
    pub const fn fits(self, value: i32) -> bool {
        let (least, greatest) = self.range();
        !self.always_extended && least <= value && value <= greatest && value & ((1 << self.shift) - 1) == 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub kind: Kind,
    pub role: Role,
    pub(crate) letter: u8,
    /// The bits of the word that hold the operand, lowest in the lowest.
    pub(crate) mask: u32,
}

impl Field {
    /// Whether the operand can have this value, with an extender if need be.
    #[inline]
    pub fn accepts(&self, value: i32) -> bool {
        match self.kind {
            Kind::Immediate(immediate) => immediate.extendable || immediate.fits(value),
            Kind::Register | Kind::NewRegister | Kind::Control | Kind::Vector | Kind::NewVector => value & !31 == 0,
            Kind::Pair | Kind::ControlPair | Kind::VectorPair => value & !30 == 0,
            Kind::CompactRegister => value & !0b10111 == 0,
            Kind::LowRegister => value & !7 == 0,
            Kind::Predicate | Kind::Mask => value & !3 == 0,
        }
    }

    /// The operand that starts at this place in the syntax, if one does, and where it ends.
    pub(crate) const fn scan(syntax: &[u8], start: usize) -> Option<(Field, usize)> {
        let letter = byte_at(syntax, start + 1);
        if syntax[start] == b'#' && letter.is_ascii_alphabetic() {
            return Some(Self::scan_immediate(syntax, start + 1));
        }
        let pair = byte_at(syntax, start + 2) == letter;
        let kind = match (syntax[start], pair) {
            (b'R', false) => Kind::Register,
            (b'R', true) => Kind::Pair,
            (b'V', false) => Kind::Vector,
            (b'V', true) => Kind::VectorPair,
            (b'C', false) => Kind::Control,
            (b'C', true) => Kind::ControlPair,
            (b'L', _) => Kind::CompactRegister,
            (b'K', _) => Kind::LowRegister,
            (b'N', _) => Kind::NewRegister,
            (b'O', _) => Kind::NewVector,
            (b'P', _) => Kind::Predicate,
            (b'Q', _) => Kind::Mask,
            _ => return None,
        };
        let role = match letter {
            b'd' | b'e' => Role::Write,
            b'x' => Role::ReadWrite,
            _ => Role::Read,
        };
        Some((Field { kind, role, letter, mask: 0 }, start + 2 + pair as usize))
    }

    const fn scan_immediate(syntax: &[u8], start: usize) -> (Field, usize) {
        let style = syntax[start].to_ascii_lowercase();
        let (mut end, mut bits, mut shift) = (start + 1, 0, 0);
        while byte_at(syntax, end).is_ascii_digit() {
            bits = 10 * bits + syntax[end] - b'0';
            end += 1;
        }
        if byte_at(syntax, end) == b':' {
            shift = syntax[end + 1] - b'0';
            end += 2;
        }
        let marked = byte_at(syntax, end) == b'x';
        let (relative, always_extended) = (style == b'r', style == b'a');
        let (signed, extendable) = (relative || style == b's', marked || always_extended);
        let kind = Kind::Immediate(Immediate { bits, shift, signed, extendable, always_extended, relative });
        let letter = if style == syntax[start] { b'i' } else { b'j' };
        (Field { kind, role: Role::Read, letter, mask: 0 }, end + marked as usize)
    }
}

#[derive(Debug)]
pub struct Form {
    pub(crate) syntax: &'static str,
    pub(crate) fixed_bits: u32,
    pub(crate) predicate_mask: u32,
    pub(crate) negated_mask: u32,
    pub(crate) new_mask: u32,
    pub(crate) hint_mask: u32,
    fields: [Field; MAX_OPERANDS],
    count: u8,
    new_value: bool,
}

impl Form {
    pub(crate) const fn parse(pattern: &str, syntax: &'static str) -> Form {
        let mut form = Form {
            syntax,
            fixed_bits: positions(pattern, b'1'),
            predicate_mask: positions(pattern, b'p'),
            negated_mask: positions(pattern, b'!'),
            new_mask: positions(pattern, b'n'),
            hint_mask: positions(pattern, b'h'),
            fields: [Field { kind: Kind::Register, role: Role::Read, letter: 0, mask: 0 }; MAX_OPERANDS],
            count: 0,
            new_value: false,
        };
        let mut at = 0;
        while at < syntax.len() {
            let Some((field, end)) = Field::scan(syntax.as_bytes(), at) else {
                at += 1;
                continue;
            };
            at = end;
            if form.position(field.letter).is_none() {
                let mask = positions(pattern, field.letter);
                assert!(mask != 0, "an operand is missing from its pattern");
                form.fields[form.count as usize] = Field { mask, ..field };
                form.count += 1;
                form.new_value |= matches!(field.kind, Kind::NewRegister | Kind::NewVector);
            }
        }
        form
    }

    pub(crate) const fn position(&self, letter: u8) -> Option<usize> {
        let mut index = 0;
        while index < self.count as usize {
            if self.fields[index].letter == letter {
                return Some(index);
            }
            index += 1;
        }
        None
    }

    #[inline]
    pub fn operands(&self) -> &[Field] {
        &self.fields[..self.count as usize]
    }

    #[inline]
    pub fn is_conditional(&self) -> bool {
        self.negated_mask != 0
    }

    /// Whether the condition may be a predicate that the same packet writes.
    #[inline]
    pub fn allows_new_predicate(&self) -> bool {
        self.new_mask != 0
    }

    #[inline]
    pub fn takes_new_value(&self) -> bool {
        self.new_value
    }
}

const fn byte_at(text: &[u8], index: usize) -> u8 {
    if index < text.len() { text[index] } else { 0 }
}

const fn positions(pattern: &str, letter: u8) -> u32 {
    assert!(pattern.len() == 32);
    let (mut mask, mut index) = (0, 0);
    while index < 32 {
        mask = mask << 1 | (pattern.as_bytes()[index] == letter) as u32;
        index += 1;
    }
    mask
}
