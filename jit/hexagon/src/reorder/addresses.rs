//! Which accesses go through the same pointer, and how far apart they are.

use crate::operation::{Instruction, Operation};
use basalt_isa::{Class, Kind, Opcode, Role};
use basalt_layout::object::READABLE_MARGIN;
use basalt_lir::{Op, Part, Variable};
use rustc_hash::FxHashMap;

/// Loads may be made this far from an address that is known to be inside an object.
pub const SAFE_REACH: i32 = READABLE_MARGIN as i32 / 2;

/// A variable plus a number of bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    pub root: Variable,
    pub offset: i32,
}

/// How an access forms its address from its first use.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Offset(i32),
    /// The access is at the pointer, which it then steps.
    Step(i32),
}

pub fn operation(instruction: &Instruction) -> Option<&Operation> {
    if let Op::Target(operation) = &instruction.op { Some(operation) } else { None }
}

pub fn mode(instruction: &Instruction) -> Option<Mode> {
    let operation = operation(instruction)?;
    let class = operation.opcode.class();
    class.access_bytes()?;
    let mut fields = operation.opcode.operands().iter().filter(|it| it.role != Role::Write);
    let (base, offset) = (fields.next()?, fields.next()?);
    let is_table = matches!(fields.next().map(|it| it.kind), Some(Kind::Immediate(it)) if it.always_extended);
    let is_plain = base.kind == Kind::Register && matches!(offset.kind, Kind::Immediate(_)) && !is_table;
    let pointer = instruction.uses.first().filter(|_| is_plain)?;
    (pointer.is_variable() && pointer.part == Part::Whole).then_some(match base.role {
        Role::Read => Mode::Offset(operation.immediates[0]),
        _ => Mode::Step(operation.immediates[0]),
    })
}

/// The variable that an instruction defines as its first use plus a constant, and the constant.
pub fn increment(instruction: &Instruction) -> Option<(Variable, i32)> {
    let operation = operation(instruction).filter(|it| it.when.is_none())?;
    match (operation.opcode, mode(instruction)) {
        (_, Some(Mode::Step(step))) => Some((instruction.defs.last()?.variable, step)),
        (Opcode::AddImm, _) if instruction.uses[0].is_variable() && instruction.uses[0].part == Part::Whole => {
            Some((instruction.defs[0].variable, operation.immediates[0]))
        }
        _ => None,
    }
}

/// The variables of a run of instructions that are a constant away from another.
pub struct Addresses(FxHashMap<Variable, Address>);

impl Addresses {
    pub fn new(instructions: &[Instruction]) -> Addresses {
        let mut addresses = Addresses(FxHashMap::default());
        for instruction in instructions {
            if let Some((sum, addend)) = increment(instruction) {
                let address = addresses.of(instruction.uses[0].variable, addend);
                addresses.0.insert(sum, address);
            }
        }
        addresses
    }

    pub fn of(&self, variable: Variable, addend: i32) -> Address {
        let Address { root, offset } = self.0.get(&variable).copied().unwrap_or(Address { root: variable, offset: 0 });
        Address { root, offset: offset.wrapping_add(addend) }
    }

    /// The first byte that an instruction touches, and how many.
    pub fn touched_by(&self, instruction: &Instruction) -> Option<(Address, i32)> {
        let addend = if let Mode::Offset(offset) = mode(instruction)? { offset } else { 0 };
        let class = operation(instruction)?.opcode.class();
        let bytes = i32::from(class.access_bytes()?);
        // An aligned vector access ignores the low bits of its address.
        let slack = if matches!(class, Class::VectorLoad | Class::VectorStore) { bytes - 1 } else { 0 };
        Some((self.of(instruction.uses[0].variable, addend.wrapping_sub(slack)), bytes + slack))
    }
}
