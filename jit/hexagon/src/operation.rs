//! Hexagon's operations in the LIR.
//!
//! An instruction's definitions are its opcode's written operands, and its uses the read ones, both in the order of
//! the syntax. A predicated one then uses its predicate and the old value of its result. Any further operands are the
//! implied ones of a call or a return.

use basalt_isa::{Condition, Instruction as Encoded, Kind, MAX_OPERANDS, Opcode, Role};
use basalt_jit_interface::Symbol;
use basalt_lir::{Block, Class, Constraint, Content, Op, Operand, Variable};
use smallvec::SmallVec;
use std::fmt;

pub type Function = basalt_lir::Function<Operation>;
pub type Instruction = basalt_lir::Instruction<Operation>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Operation {
    pub opcode: Opcode,
    /// In the order of the syntax.
    pub immediates: [i32; 2],
    /// If it is predicated, the value that its predicate must have.
    pub when: Option<bool>,
    pub link: Link,
}

/// Something whose address is not known yet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Link {
    None,
    Symbol(Symbol),
    /// The jump table with this index, for the load from it and the jump through it.
    Table(u16),
    /// The first successor of this block, which ends a hardware loop.
    LoopStart(Block),
}

/// An operand that an opcode reads.
#[derive(Clone, Copy, Debug)]
pub enum Input {
    Register(Operand),
    Immediate(i32),
}

impl From<Operand> for Input {
    fn from(operand: Operand) -> Input {
        Input::Register(operand)
    }
}

impl From<Variable> for Input {
    fn from(variable: Variable) -> Input {
        Input::Register(variable.into())
    }
}

impl From<i32> for Input {
    fn from(value: i32) -> Input {
        Input::Immediate(value)
    }
}

/// Makes an instruction from the operands that `opcode` reads, with a new variable for each that it writes.
pub fn build(function: &mut Function, opcode: Opcode, inputs: &[Input]) -> Instruction {
    let (mut defs, mut uses) = (SmallVec::new(), SmallVec::new());
    let (mut immediates, mut immediate_count) = ([0; 2], 0);
    let mut inputs = inputs.iter();
    for field in opcode.operands() {
        if field.role != Role::Read {
            let constraint =
                if field.role == Role::Write { Constraint::Any } else { Constraint::Tied(uses.len() as u8) };
            defs.push(Operand::new(function.add_variable(class_of(field.kind), Content::Bits), constraint));
        }
        if field.role == Role::Write {
            continue;
        }
        match (field.kind, inputs.next()) {
            (Kind::Immediate(_), Some(&Input::Immediate(value))) if field.accepts(value) => {
                immediates[immediate_count] = value;
                immediate_count += 1;
            }
            (Kind::Immediate(_), input) | (_, input @ (Some(Input::Immediate(_)) | None)) => {
                panic!("{opcode} cannot take {input:?}")
            }
            (kind, Some(&Input::Register(operand))) => {
                let constraint = if kind == Kind::LowRegister { Constraint::Below(8) } else { Constraint::Any };
                uses.push(Operand { constraint, ..operand });
            }
        }
    }
    assert!(inputs.next().is_none(), "{opcode} has too many operands");
    let op = Op::Target(Operation { opcode, immediates, when: None, link: Link::None });
    Instruction {
        op,
        defs,
        uses,
        access: basalt_lir::Access::None,
        clobbers: None,
        site: None,
        rematerializable: false,
    }
}

fn class_of(kind: Kind) -> Class {
    match kind {
        Kind::Pair => Class::Pair,
        Kind::Predicate => Class::Predicate,
        Kind::Vector => Class::Vector,
        Kind::VectorPair => Class::VectorPair,
        Kind::Mask => Class::Mask,
        _ => Class::Word,
    }
}

impl Operation {
    /// The machine instruction for operands that have their registers, and how many of the uses it names.
    pub fn with_registers(&self, defs: &[Operand], uses: &[Operand]) -> (Encoded, usize) {
        let fields = self.opcode.operands();
        let mut values = [0; MAX_OPERANDS];
        let (mut def_count, mut use_count, mut immediate_count) = (0, 0, 0);
        for (field, value) in fields.iter().zip(&mut values) {
            if let Kind::Immediate(_) = field.kind {
                *value = self.immediates[immediate_count];
                immediate_count += 1;
                continue;
            }
            let operand = if field.role == Role::Write { &defs[def_count] } else { &uses[use_count] };
            *value = operand.register.number().into();
            def_count += usize::from(field.role != Role::Read);
            use_count += usize::from(field.role != Role::Write);
        }
        let encoded = Encoded::new(self.opcode, &values[..fields.len()]);
        match self.when {
            None => (encoded, use_count),
            Some(when) => {
                let condition = Condition { predicate: uses[use_count].register.number(), negated: !when };
                (encoded.when(condition), uses.len())
            }
        }
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(when) = self.when {
            write!(out, "if_{when} ")?;
        }
        write!(out, "{}", self.opcode)?;
        let count = self.opcode.operands().iter().filter(|field| matches!(field.kind, Kind::Immediate(_))).count();
        self.immediates[..count].iter().try_for_each(|value| write!(out, " #{value}"))?;
        if self.link == Link::None { Ok(()) } else { write!(out, " {:?}", self.link) }
    }
}
