//! The registers: which are allocated, and which each kind of call destroys.

use basalt_isa::{Kind, Registers};
use basalt_layout::call::{FRAME_POINTER, RETURN_ADDRESS, STACK_POINTER, THREAD_REGISTER};
use basalt_lir::{Bank, Class, Machine, Operand, Register, RegisterSet};

pub const VECTOR_BYTES: u32 = 128;

pub const SP: Operand = Operand::physical(Register::general(STACK_POINTER));
pub const FP: Operand = Operand::physical(Register::general(FRAME_POINTER));
pub const THREAD: Operand = Operand::physical(Register::general(THREAD_REGISTER));

/// Moves to and from slots may use it, because a frame holds the return address.
pub const SCRATCH: u8 = RETURN_ADDRESS;
pub const VECTOR_SCRATCH: u8 = 31;

/// r0-r26 and r28.
const GENERALS: u32 = 0x17ff_ffff;
/// r0-r15 and r28.
const C_VOLATILE_GENERALS: u32 = 0x1000_ffff;

pub const MACHINE: Machine = Machine {
    allocatable: RegisterSet([GENERALS, 0xf, !(1 << VECTOR_SCRATCH), 0xf]),
    // Compounds and duplexes reach r0-r7 and r16-r23, but the first few are better left free for arguments.
    preferred: RegisterSet([0x00ff_00f0, 0b11, 0, 0]),
    vector_bytes: VECTOR_BYTES,
};

pub static JAVA_CLOBBERS: RegisterSet = RegisterSet([GENERALS, 0xf, !0, 0xf]);
pub static C_CLOBBERS: RegisterSet = RegisterSet([C_VOLATILE_GENERALS, 0xf, !0, 0xf]);
/// The stub of an exit call saves everything but the vector unit.
pub static EXIT_CLOBBERS: RegisterSet = RegisterSet([0, 0, !0, 0xf]);

/// The registers that hold a value of `class`.
pub fn registers_of(register: Register, class: Class) -> Registers {
    let kind = match class {
        Class::Word => Kind::Register,
        Class::Pair => Kind::Pair,
        Class::Predicate => Kind::Predicate,
        Class::Vector => Kind::Vector,
        Class::VectorPair => Kind::VectorPair,
        Class::Mask => Kind::Mask,
    };
    Registers::of(kind, register.number().into())
}

/// Everything that a call with these clobbers changes. One that destroys general registers destroys loops too.
pub fn destroyed_by(clobbers: &RegisterSet) -> Registers {
    let vector_unit = Registers::VECTORS | Registers::MASKS;
    match clobbers.bank(Bank::General) {
        0 => vector_unit,
        generals => Registers::generals(generals) | CONTROL_STATE | vector_unit,
    }
}

/// The predicate, loop and modifier registers.
pub const CONTROL_STATE: Registers = Registers::PREDICATES
    .union(Registers::of_loop(0))
    .union(Registers::of_loop(1))
    .union(Registers::control(basalt_isa::control::MODIFIER[0]))
    .union(Registers::control(basalt_isa::control::MODIFIER[1]));
