//! The code between compiled methods and Rust: the way in, a way out for each exit call, and the array copies.

mod copy;

use crate::abi::{C_CLOBBERS, CONTROL_STATE, JAVA_CLOBBERS, destroyed_by};
use crate::frame::{Frame, op};
use crate::machine::{Block, Label, Op, Routine, Target, Terminator};
use basalt_isa::Opcode::{self, *};
use basalt_isa::{Condition, Registers, control};
use basalt_jit_interface::{Options, Symbol};
use basalt_layout::call::{self, ARGUMENT_REGISTERS, CELL_REGISTERS};
use basalt_layout::foreign::{ExitCall, LeafCall};
use basalt_layout::thread::ExitFrame;
use basalt_lir::{Access, Alias};
use std::mem::offset_of;

const SP: i32 = call::STACK_POINTER as i32;
const FP: i32 = call::FRAME_POINTER as i32;
const LINK: i32 = call::RETURN_ADDRESS as i32;
const THREAD: i32 = call::THREAD_REGISTER as i32;

/// Every stub, under its symbol.
pub fn routines(options: &Options) -> impl Iterator<Item = (Symbol, Routine)> {
    let exits = ExitCall::ALL.iter().map(|&call| (Symbol::Exit(call), exit(call)));
    let copies = (0..copy::COPIES.len()).map(|it| (Symbol::Helper(it as u16), copy::routine(it, options.use_hvx)));
    [(Symbol::Enter, enter())].into_iter().chain(exits).chain(copies)
}

/// What compiled code calls to make a leaf call: a stub if there is one, or else the runtime.
pub fn entry_of(call: LeafCall) -> Symbol {
    copy::COPIES.iter().position(|&it| it == call).map_or(Symbol::Leaf(call), |index| Symbol::Helper(index as u16))
}

fn load(opcode: Opcode, register: i32, base: i32, offset: i32) -> Op {
    Op { access: Access::Load(alias_of(base)), ..op(opcode, &[register, base, offset]) }
}

fn store(opcode: Opcode, base: i32, offset: i32, register: i32) -> Op {
    Op { access: Access::Store(alias_of(base)), ..op(opcode, &[base, offset, register]) }
}

fn alias_of(base: i32) -> Alias {
    if base == SP { Alias::STACK } else { Alias::ANY }
}

fn block(ops: Vec<Op>, terminator: Terminator) -> Block {
    Block { ops, terminator, frequency: 1.0 }
}

/// The [`EnterStub`](call::EnterStub). Its frame holds the registers that C expects to be preserved.
fn enter() -> Routine {
    let saved_pairs = || (16..28).step_by(2).zip((0..).step_by(8));
    let saved_bytes = 8 * saved_pairs().count() as i32;
    let (entry, words, count, word) = (i32::from(CELL_REGISTERS[0]), 16, 3, 4);
    let register_bytes = 4 * i32::from(ARGUMENT_REGISTERS);
    let is_empty = Condition { predicate: 0, negated: false };

    let mut start = vec![Op { access: Access::Store(Alias::STACK), ..op(AllocFrame, &[saved_bytes]) }];
    start.extend(saved_pairs().map(|(pair, offset)| store(StorePair, SP, offset, pair)));
    start.extend([op(Move, &[THREAD, 0]), op(Move, &[entry, 1]), op(Move, &[words, 2]), op(CmpEqImm, &[0, count, 0])]);

    let push_word = vec![
        op(Add, &[word, words, count]),
        load(LoadWord, word, word, register_bytes - 4),
        op(AddImm, &[SP, SP, -4]),
        store(StoreWord, SP, 0, word),
        op(AddImm, &[count, count, -4]),
        op(CmpEqImm, &[0, count, 0]),
    ];

    let mut finish: Vec<Op> = (0..ARGUMENT_REGISTERS.into()).map(|it| load(LoadWord, it, words, 4 * it)).collect();
    let reads = Registers::generals((1 << ARGUMENT_REGISTERS) - 1);
    finish.push(Op { reads, clobbers: destroyed_by(&JAVA_CLOBBERS), ..op(CallReg, &[entry]) });
    finish.extend(saved_pairs().map(|(pair, offset)| load(LoadPair, pair, FP, offset - saved_bytes)));
    finish.push(Op { reads: Registers::generals(0x0fff_0003), ..Frame::release(DeallocReturn) });

    let next = || Terminator::Branch { condition: is_empty, taken: Label(2), not_taken: Label(1), probability: 0.9 };
    Routine { blocks: vec![block(start, next()), block(push_word, next()), block(finish, Terminator::Leave)] }
}

/// Builds an [`ExitFrame`], calls the VM's handler, and goes on with whatever the frame then holds.
fn exit(call: ExitCall) -> Routine {
    let frame_bytes = size_of::<ExitFrame>() as i32;
    let general = |number: i32| offset_of!(ExitFrame, registers) as i32 + 4 * number;
    let plain_pairs = || (0..32).step_by(2).filter(|&pair| pair != SP - 1);
    let control_pairs = [control::LOOP_START[0], control::LOOP_START[1], control::MODIFIER[0]].map(i32::from);
    // Each control register, or pair of them, travels through the general one with the same index in the frame.
    let carriers = || (0..).step_by(2).zip(control_pairs);
    let (predicates, predicate_carrier) = (i32::from(control::PREDICATES), 2 * control_pairs.len() as i32);
    let control = |carrier: i32| offset_of!(ExitFrame, control) as i32 + 4 * carrier;

    let mut ops = vec![op(AddImm, &[SP, SP, -frame_bytes])];
    ops.extend(plain_pairs().map(|pair| store(StorePair, SP, general(pair), pair)));
    ops.extend([op(Move, &[8, SP - 1]), op(AddImm, &[9, SP, frame_bytes]), store(StorePair, SP, general(SP - 1), 8)]);
    for (carrier, pair) in carriers() {
        ops.extend([op(ControlToPair, &[carrier, pair]), store(StorePair, SP, control(carrier), carrier)]);
    }
    ops.push(op(ControlToReg, &[predicate_carrier, predicates]));
    ops.push(store(StoreWord, SP, control(predicate_carrier), predicate_carrier));

    ops.extend([op(Move, &[0, THREAD]), op(Move, &[1, SP]), op(MoveImm, &[2, call as i32])]);
    let (target, reads) = (Target::Symbol(Symbol::ExitHandler), Registers::generals(0b111));
    ops.push(Op { target, reads, clobbers: destroyed_by(&C_CLOBBERS), ..op(Call, &[0]) });

    for (carrier, pair) in carriers() {
        ops.extend([load(LoadPair, carrier, SP, control(carrier)), op(PairToControl, &[pair, carrier])]);
    }
    ops.push(load(LoadWord, predicate_carrier, SP, control(predicate_carrier)));
    ops.push(op(RegToControl, &[predicates, predicate_carrier]));
    ops.extend(plain_pairs().rev().chain([SP - 1]).map(|pair| load(LoadPair, pair, SP, general(pair))));
    ops.push(Op { reads: Registers::GENERAL | CONTROL_STATE, ..op(JumpReg, &[LINK]) });
    Routine { blocks: vec![block(ops, Terminator::Leave)] }
}
