//! The copies of array elements. They follow the C convention, and no element tears.
//!
//! A short copy moves one element per packet, a longer one eight bytes at any alignment, and a long one of bytes a
//! vector. All go forward and read a little past the source, which the heap allows. A copy that has to go backward
//! is left to the runtime.

use super::LINK;
use crate::frame::op;
use crate::machine::{Block, Label, Op, Routine, Target, Terminator};
use basalt_isa::Opcode::{self, *};
use basalt_isa::{Condition, Registers};
use basalt_jit_interface::Symbol;
use basalt_layout::foreign::LeafCall;
use basalt_lir::{Access, Alias};

/// By the logarithm of the element's size, which is also the number of the helper.
pub const COPIES: [LeafCall; 3] = [LeafCall::CopyBytes, LeafCall::CopyShorts, LeafCall::CopyWords];

/// Up to this many elements are copied one by one. Any more fill at least one aligned pair.
const FEW_ELEMENTS: i32 = 14;
/// Vectors bypass the first-level cache, so they are kept for copies that would not stay in it for long.
const MANY_BYTES: i32 = 512;

const TARGET: i32 = 0;
const SOURCE: i32 = 1;
const BYTES: i32 = 2;

const LOADS: [Opcode; 3] = [LoadUnsignedBytePostInc, LoadUnsignedHalfPostInc, LoadWordPostInc];
const STORES: [Opcode; 3] = [StoreBytePostInc, StoreHalfPostInc, StoreWordPostInc];

/// The blocks of the routine after its entry, in order.
#[derive(Clone, Copy)]
enum Part {
    CheckLength = 1,
    CheckEmpty,
    StartElements,
    Elements,
    Return,
    Backward,
    CheckMany,
    StartPairs,
    Pairs,
    FinishPairs,
    StartVectors,
    Vectors,
    FinishVectors,
}

impl Part {
    fn label(self) -> Label {
        Label(self as u32)
    }
}

/// Loads are always ahead of stores, so the two never meet.
fn load(opcode: Opcode, operands: &[i32]) -> Op {
    Op { access: Access::Load(Alias(Alias::FIRST_FREE)), ..op(opcode, operands) }
}

fn store(opcode: Opcode, operands: &[i32]) -> Op {
    Op { access: Access::Store(Alias(Alias::FIRST_FREE + 1)), ..op(opcode, operands) }
}

fn branch(predicate: u8, taken: Part, not_taken: Part) -> Terminator {
    let condition = Condition { predicate, negated: false };
    Terminator::Branch { condition, taken: taken.label(), not_taken: not_taken.label(), probability: 0.2 }
}

fn start_loop(body: Part, count: i32) -> Op {
    Op { target: Target::Block(body.label()), ..op(Loop0, &[0, count]) }
}

fn end_loop(body: Part, exit: Part) -> Terminator {
    Terminator::EndLoop { depth: 0, start: body.label(), exit: exit.label() }
}

pub fn routine(log2_size: usize, uses_vectors: bool) -> Routine {
    let size = 1 << log2_size;
    let leave = || op(JumpReg, &[LINK]);
    let backward = Op {
        target: Target::Symbol(Symbol::Leaf(COPIES[log2_size])),
        reads: Registers::generals(0b111 | 1 << LINK),
        ..op(Jump, &[0])
    };
    let check_many = match uses_vectors && log2_size == 0 {
        true => (vec![op(CmpGtuImm, &[0, BYTES, MANY_BYTES - 1])], branch(0, Part::StartVectors, Part::StartPairs)),
        false => (Vec::new(), Terminator::Jump(Part::StartPairs.label())),
    };
    let [start_pairs, pairs, finish_pairs] = by_pairs(log2_size);
    let [start_vectors, vectors, finish_vectors] = by_vectors();
    let entry =
        vec![op(Sub, &[3, TARGET, SOURCE]), op(LsrImm, &[4, BYTES, log2_size as i32]), op(CmpGtu, &[0, BYTES, 3])];
    let element = vec![load(LOADS[log2_size], &[3, SOURCE, size]), store(STORES[log2_size], &[TARGET, size, 3])];
    let blocks = [
        (1.0, (entry, branch(0, Part::Backward, Part::CheckLength))),
        (1.0, (vec![op(CmpGtuImm, &[1, BYTES, FEW_ELEMENTS * size])], branch(1, Part::CheckMany, Part::CheckEmpty))),
        (0.7, (vec![op(CmpEqImm, &[2, BYTES, 0])], branch(2, Part::Return, Part::StartElements))),
        (0.7, (vec![start_loop(Part::Elements, 4)], Terminator::Jump(Part::Elements.label()))),
        (4.0, (element, end_loop(Part::Elements, Part::Return))),
        (0.7, (vec![leave()], Terminator::Leave)),
        (0.05, (vec![backward], Terminator::Leave)),
        (0.3, check_many),
        (0.2, (start_pairs, Terminator::Jump(Part::Pairs.label()))),
        (2.0, (pairs, end_loop(Part::Pairs, Part::FinishPairs))),
        (0.2, ([finish_pairs, vec![leave()]].concat(), Terminator::Leave)),
        (0.1, (start_vectors, Terminator::Jump(Part::Vectors.label()))),
        (1.0, (vectors, end_loop(Part::Vectors, Part::FinishVectors))),
        (0.1, ([finish_vectors, vec![leave()]].concat(), Terminator::Leave)),
    ];
    Routine { blocks: blocks.map(|(frequency, (ops, terminator))| Block { ops, terminator, frequency }).into() }
}

/// Stores, from the low end of the pair `data`, a piece of each size whose bit is set in `count`.
fn store_pieces(data: i32, count: i32, log2_sizes: impl Iterator<Item = usize>, ops: &mut Vec<Op>) {
    let mut stored_sizes = 0;
    for (log2_size, predicate) in log2_sizes.zip(0..) {
        let (size, mut piece) = (1 << log2_size, data);
        if stored_sizes != 0 {
            piece = 10 + 2 * i32::from(predicate);
            ops.extend([
                op(AndImm, &[piece, count, stored_sizes]),
                op(AslImm, &[piece, piece, 3]),
                op(LsrPair, &[piece, data, piece]),
            ]);
        }
        let mut store = store(STORES[log2_size], &[TARGET, size, piece]);
        store.instruction = store.instruction.when(Condition { predicate, negated: false });
        ops.extend([op(TestBitImm, &[predicate.into(), count, log2_size as i32]), store]);
        stored_sizes |= size;
    }
}

/// Stores single elements until the target is aligned, then aligned pairs cut from two of the source, then the rest.
fn by_pairs(log2_size: usize) -> [Vec<Op>; 3] {
    let (head, cursor, lower, upper, data, shift) = (3, 28, 4, 6, 8, 3);
    let fetch = [
        op(AndImm, &[cursor, SOURCE, -8]),
        op(RegToPredicate, &[shift, SOURCE]),
        load(LoadPair, &[lower, cursor, 0]),
        load(LoadPair, &[upper, cursor, 8]),
        op(AlignPair, &[data, upper, lower, shift]),
    ];
    let advance = [op(Combine, &[lower, upper + 1, upper]), load(LoadPairPostInc, &[upper, cursor, 8])];

    let mut start = vec![op(SubFromImm, &[head, 0, TARGET]), op(AndImm, &[head, head, 7])];
    start.extend(fetch);
    start.extend([op(Add, &[SOURCE, SOURCE, head]), op(Sub, &[BYTES, BYTES, head])]);
    store_pieces(data, head, log2_size..3, &mut start);
    start.extend(fetch);
    start.extend([op(AddImm, &[cursor, cursor, 16]), op(LsrImm, &[head, BYTES, 3]), start_loop(Part::Pairs, head)]);
    start.extend(advance);

    let mut body = vec![store(StorePairPostInc, &[TARGET, 8, data]), op(AlignPair, &[data, upper, lower, shift])];
    body.extend(advance);

    let mut finish = Vec::new();
    store_pieces(data, BYTES, (log2_size..3).rev(), &mut finish);
    [start, body, finish]
}

/// Moves both pointers back until the target is aligned, and masks the first and the last store.
fn by_vectors() -> [Vec<Op>; 3] {
    let (skew, count, vector, mask) = (3, 4, 0, 0);
    let next = load(VLoadUnalignedPostInc, &[vector, SOURCE, 1]);
    let start = vec![
        op(AndImm, &[skew, TARGET, 127]),
        op(MaskFirst, &[mask, TARGET]),
        op(Sub, &[SOURCE, SOURCE, skew]),
        op(Add, &[BYTES, BYTES, skew]),
        next,
        store(VStoreMaskedNotPostInc, &[mask, TARGET, 1, vector]),
        op(LsrImm, &[count, BYTES, 7]),
        op(AddImm, &[count, count, -1]),
        start_loop(Part::Vectors, count),
    ];
    let body = vec![next, store(VStorePostInc, &[TARGET, 1, vector])];
    [start, body, vec![op(MaskFirst, &[mask, BYTES]), next, store(VStoreMasked, &[mask, TARGET, 0, vector])]]
}
