//! An instruction with its operands, and the registers that it reads and writes.

use crate::{Class, Field, Form, Kind, MAX_OPERANDS, Opcode, Registers, Role};

const STACK_POINTER: Registers = Registers::general(29);
const FRAME_POINTER: Registers = Registers::general(30);
const LINK: Registers = Registers::general(31);

/// When a predicated instruction runs. A new-value jump makes its own compare, and ignores `predicate`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition {
    pub predicate: u8,
    pub negated: bool,
}

impl std::ops::Not for Condition {
    type Output = Condition;

    fn not(self) -> Condition {
        Condition { negated: !self.negated, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub opcode: Opcode,
    /// In the order of [`Opcode::operands`].
    pub operands: [i32; MAX_OPERANDS],
    pub condition: Option<Condition>,
    /// The condition's predicate is the one that this packet writes.
    pub new_predicate: bool,
    /// The value stored or compared is the one that this packet writes.
    pub new_value: bool,
    /// Hints that a conditional branch is taken.
    pub likely: bool,
    /// Has an extender whatever its immediate is, because the value is not known yet.
    pub extended: bool,
}

impl Instruction {
    pub fn new(opcode: Opcode, values: &[i32]) -> Instruction {
        debug_assert_eq!(values.len(), opcode.operands().len(), "operands of {opcode}");
        let mut operands = [0; MAX_OPERANDS];
        operands[..values.len()].copy_from_slice(values);
        let (new_predicate, new_value, likely, extended) = (false, false, false, false);
        Instruction { opcode, operands, condition: None, new_predicate, new_value, likely, extended }
    }

    pub fn when(self, condition: Condition) -> Instruction {
        Instruction { condition: Some(condition), ..self }
    }

    #[inline]
    pub fn class(&self) -> Class {
        self.opcode.class()
    }

    #[inline]
    fn find_form(&self) -> Option<&'static Form> {
        self.opcode.form(self.condition.is_some(), self.new_value)
    }

    /// Panics unless the opcode has such a form.
    #[inline]
    pub fn form(&self) -> &'static Form {
        self.find_form().unwrap_or_else(|| panic!("no form for {self:?}"))
    }

    /// Each operand's description and value.
    #[inline]
    pub fn fields(&self) -> impl Iterator<Item = (&'static Field, i32)> + use<> {
        self.form().operands().iter().zip(self.operands)
    }

    /// Whether the opcode has such a form, and the form takes these operands.
    pub fn is_encodable(&self) -> bool {
        self.find_form().is_some_and(|form| {
            let predicates = 1 << form.predicate_mask.count_ones();
            self.fields().all(|(field, value)| field.accepts(value))
                && self.condition.is_none_or(|condition| condition.predicate < predicates)
                && (!self.new_predicate || form.allows_new_predicate())
                && (!self.extended || self.extendable_operand().is_some())
        })
    }

    /// The index of the operand that an extender would widen.
    pub fn extendable_operand(&self) -> Option<usize> {
        self.fields().position(|(field, _)| matches!(field.kind, Kind::Immediate(immediate) if immediate.extendable))
    }

    #[inline]
    pub fn needs_extender(&self) -> bool {
        let too_wide = |(field, value): (&Field, i32)| matches!(field.kind, Kind::Immediate(it) if !it.fits(value));
        self.extended || self.fields().any(too_wide)
    }

    #[inline]
    pub fn words(&self) -> usize {
        1 + usize::from(self.needs_extender())
    }

    /// The register that it takes from its own packet, or that a new-value form of it would.
    pub fn forwardable_operand(&self) -> Registers {
        let Some(form) = self.opcode.form(self.condition.is_some(), true) else { return Registers::NONE };
        let mut fields = form.operands().iter().zip(self.operands);
        let found = fields.find(|(field, _)| matches!(field.kind, Kind::NewRegister | Kind::NewVector));
        found.map_or(Registers::NONE, |(field, value)| Registers::of(field.kind, value))
    }

    /// The register that a new-value form in the same packet may take from it.
    pub fn forwarded_result(&self) -> Registers {
        let class = self.class();
        let Some((field, value)) = self.fields().next() else { return Registers::NONE };
        let single = matches!(field.kind, Kind::Register | Kind::Vector) && field.role != Role::Read;
        let plain = !class.stores() && !class.branches() && !matches!(class, Class::LoadLocked(_) | Class::Solo);
        if single && plain { Registers::of(field.kind, value) } else { Registers::NONE }
    }

    /// The predicate that a `.new` condition in the same packet may take from it.
    pub fn forwarded_predicate(&self) -> Registers {
        if self.class().forwards_predicate() { self.writes() & Registers::PREDICATES } else { Registers::NONE }
    }

    /// The predicate that decides whether it runs.
    #[inline]
    pub fn condition_register(&self) -> Registers {
        match self.condition {
            Some(condition) if self.class() != Class::NewValueJump => Registers::predicate(condition.predicate),
            _ => Registers::NONE,
        }
    }

    /// The registers that form the address of its access.
    pub fn address_registers(&self) -> Registers {
        let class = self.class();
        if class.access_bytes().is_none() {
            return Registers::NONE;
        }
        let count = self.opcode.operands().len() - usize::from(class.stores());
        self.named(count, Role::Write) & Registers::GENERAL
    }

    /// Everything it reads, which for a predicated instruction does not include the results it may leave unchanged.
    pub fn reads(&self) -> Registers {
        let implied = match self.class() {
            Class::AllocFrame => STACK_POINTER | FRAME_POINTER | LINK,
            Class::DeallocFrame => FRAME_POINTER,
            Class::Return => FRAME_POINTER | self.condition_register(),
            Class::CompoundJump => Registers::NONE,
            _ => self.condition_register(),
        };
        self.named(MAX_OPERANDS, Role::Write) | implied
    }

    /// Everything it may write, but for the program counter and the sticky flags of the status register.
    pub fn writes(&self) -> Registers {
        let implied = match (self.class(), self.opcode) {
            (Class::AllocFrame, _) => STACK_POINTER | FRAME_POINTER,
            (Class::DeallocFrame | Class::Return, _) => STACK_POINTER | FRAME_POINTER | LINK,
            (Class::Call | Class::CallRegister, _) => LINK,
            (Class::CompoundJump, _) => self.condition_register(),
            (_, Opcode::Loop0 | Opcode::Loop0Imm) => Registers::of_loop(0),
            (_, Opcode::Loop1 | Opcode::Loop1Imm) => Registers::of_loop(1),
            _ => Registers::NONE,
        };
        self.named(MAX_OPERANDS, Role::Read) | implied
    }

    /// The registers among the first `count` operands whose role is not `except`.
    #[inline]
    fn named(&self, count: usize, except: Role) -> Registers {
        let fields = self.opcode.operands().iter().zip(self.operands).take(count);
        fields
            .filter(|(field, _)| field.role != except)
            .fold(Registers::NONE, |all, (field, value)| all | Registers::of(field.kind, value))
    }
}
