//! HVX instructions for the graph's vector operations.

use super::Selector;
use super::memory::Address;
use crate::operation::{Input, Instruction};
use basalt_graph::{Lane, Node, Op, Type, VECTOR_BYTES, Value, VectorAccess, VectorOp};
use basalt_isa::Opcode::{self, *};
use basalt_lir::{self as lir, Operand};
use smallvec::SmallVec;

/// The offsets and steps, in vectors, that an access can encode.
const OFFSETS: std::ops::Range<i32> = -8..8;
const STEPS: std::ops::Range<i32> = -4..4;

/// Picks from the opcodes for bytes, halves and words, or for as many of them as the operation has.
fn by_width(lane: Lane, opcodes: &[Opcode]) -> Opcode {
    opcodes[lane.bytes.ilog2() as usize]
}

fn by_lane(lane: Lane, signed: &[Opcode], unsigned: &[Opcode]) -> Opcode {
    by_width(lane, if lane.signed { signed } else { unsigned })
}

/// The opcode of an operation that takes its arguments as they are.
fn plain_opcode(op: VectorOp, lane: Lane, on_masks: bool) -> Opcode {
    let for_masks = |mask, vector| if on_masks { mask } else { vector };
    match op {
        VectorOp::Splat => by_width(lane, &[VSplatByte, VSplatHalf, VSplatWord]),
        VectorOp::Add => by_width(lane, &[VAddByte, VAddHalf, VAddWord]),
        VectorOp::Sub => by_width(lane, &[VSubByte, VSubHalf, VSubWord]),
        VectorOp::AddSaturated => {
            by_lane(lane, &[VAddSaturateByte, VAddSaturateHalf], &[VAddSaturateUnsignedByte, VAddSaturateUnsignedHalf])
        }
        VectorOp::SubSaturated => {
            by_lane(lane, &[VSubSaturateByte, VSubSaturateHalf], &[VSubSaturateUnsignedByte, VSubSaturateUnsignedHalf])
        }
        VectorOp::Mul => VMulHalf,
        VectorOp::Min => by_lane(lane, &[VMinByte, VMinHalf, VMinWord], &[VMinUnsignedByte, VMinUnsignedHalf]),
        VectorOp::Max => by_lane(lane, &[VMaxByte, VMaxHalf, VMaxWord], &[VMaxUnsignedByte, VMaxUnsignedHalf]),
        VectorOp::Abs => by_width(lane, &[VAbsByte, VAbsHalf, VAbsWord]),
        VectorOp::AbsDifference if lane.signed => VAbsDiffHalf,
        VectorOp::AbsDifference => by_width(lane, &[VAbsDiffUnsignedByte, VAbsDiffUnsignedHalf]),
        VectorOp::Average { up: false } => {
            by_lane(lane, &[VAverageByte, VAverageHalf], &[VAverageUnsignedByte, VAverageUnsignedHalf])
        }
        VectorOp::Average { up: true } => by_lane(
            lane,
            &[VAverageRoundByte, VAverageRoundHalf],
            &[VAverageRoundUnsignedByte, VAverageRoundUnsignedHalf],
        ),
        VectorOp::And => for_masks(MaskAnd, VAnd),
        VectorOp::Or => for_masks(MaskOr, VOr),
        VectorOp::Xor => for_masks(MaskXor, VXor),
        VectorOp::Not => for_masks(MaskNot, VNot),
        VectorOp::Shl if lane.bytes == 2 => VAslHalf,
        VectorOp::Shl => VAslWord,
        VectorOp::Shr if lane == Lane::signed(2) => VAsrHalf,
        VectorOp::Shr if lane.signed => VAsrWord,
        VectorOp::Shr => by_width(lane, &[VLsrByte, VLsrHalf, VLsrWord]),
        VectorOp::Equal => by_width(lane, &[VCmpEqByte, VCmpEqHalf, VCmpEqWord]),
        VectorOp::Greater => by_lane(
            lane,
            &[VCmpGtByte, VCmpGtHalf, VCmpGtWord],
            &[VCmpGtUnsignedByte, VCmpGtUnsignedHalf, VCmpGtUnsignedWord],
        ),
        VectorOp::Select => VMux,
        VectorOp::Prefix { may_be_empty: true } => MaskFirst,
        VectorOp::Prefix { may_be_empty: false } => MaskFirstOrAll,
        VectorOp::Widen => by_lane(lane, &[VSignExtendByte, VSignExtendHalf], &[VZeroExtendByte, VZeroExtendHalf]),
        VectorOp::Shuffle => by_width(lane, &[VShuffleByte, VShuffleHalf]),
        VectorOp::Deal => by_width(lane, &[VDealByte, VDealHalf]),
        VectorOp::Permute => VReverseDelta,
        VectorOp::Rotate => VRotate,
        _ => panic!("{op:?} needs its arguments rearranged"),
    }
}

/// The opcodes of an operation that accumulates, without and with that.
fn accumulating_opcodes(op: VectorOp, lane: Lane) -> Option<[Opcode; 2]> {
    Some(match (op, lane.bytes, lane.signed) {
        (VectorOp::AddWide, 1, _) => [VAddWideUnsignedByte, VAddWideUnsignedByteAccumulate],
        (VectorOp::AddWide, _, true) => [VAddWideHalf, VAddWideHalfAccumulate],
        (VectorOp::AddWide, _, false) => [VAddWideUnsignedHalf, VAddWideUnsignedHalfAccumulate],
        (VectorOp::MulWide { mixed: true }, 1, _) => [VMulWideMixedByte, VMulWideMixedByteAccumulate],
        (VectorOp::MulWide { mixed: true }, ..) => [VMulWideMixedHalf, VMulWideMixedHalfAccumulate],
        (VectorOp::MulWide { .. }, 1, true) => [VMulWideByte, VMulWideByteAccumulate],
        (VectorOp::MulWide { .. }, 1, false) => [VMulWideUnsignedByte, VMulWideUnsignedByteAccumulate],
        (VectorOp::MulWide { .. }, _, true) => [VMulWideHalf, VMulWideHalfAccumulate],
        (VectorOp::MulWide { .. }, _, false) => [VMulWideUnsignedHalf, VMulWideUnsignedHalfAccumulate],
        (VectorOp::Dot { mixed: true }, ..) => [VDotMixedByte, VDotMixedByteAccumulate],
        (VectorOp::Dot { .. }, _, true) => [VDotByte, VDotByteAccumulate],
        (VectorOp::Dot { .. }, _, false) => [VDotUnsignedByte, VDotUnsignedByteAccumulate],
        _ => return None,
    })
}

fn saturating_opcode(from: Lane, signed: bool, rounds: bool) -> Opcode {
    let opcodes = match (from.bytes, from.signed, signed) {
        (4, _, true) => &[VNarrowWordSaturate, VNarrowWordRoundSaturate][..],
        (4, _, false) => &[VNarrowWordSaturateUnsigned],
        (_, true, true) => &[VNarrowHalfSaturate],
        (_, true, false) => &[VNarrowHalfSaturateUnsigned, VNarrowHalfRoundSaturateUnsigned],
        (_, false, _) => &[VNarrowUnsignedHalfSaturate, VNarrowUnsignedHalfRoundSaturate],
    };
    opcodes[usize::from(rounds)]
}

impl Selector<'_> {
    pub fn vector_operation(&mut self, op: VectorOp, lane: Lane, node: &Node) -> Operand {
        if let Some(fused) = self.shift_and_add(op, lane, node) {
            return fused;
        }
        let Some(&last) = node.args.last() else { return self.ramp() };
        let (count, by_vector) = (self.int_constant(last), self.graph[last].ty == Type::Vector);
        let args: SmallVec<[Operand; 3]> = node.args.iter().map(|&it| self.operand(it)).collect();
        if let Some([fresh, accumulate]) = accumulating_opcodes(op, lane) {
            // Of mixed halves, the signed one comes first.
            let is_swapped = op == VectorOp::MulWide { mixed: true } && lane.bytes == 2;
            let (left, right) = if is_swapped { (args[1], args[0]) } else { (args[0], args[1]) };
            return match args.get(2) {
                None => emit!(self, fresh, left, right),
                Some(&total) => emit!(self, accumulate, total, left, right),
            };
        }
        // The instructions that join two vectors take the upper or odd one first.
        match (op, &args[..]) {
            (VectorOp::Even, [pair]) => pair.low(),
            (VectorOp::Odd, [pair]) => pair.high(),
            (VectorOp::Join, halves) => {
                let pair = self.new_variable(Type::VectorPair).into();
                self.push(Instruction::new(lir::Op::Join, &[pair], halves));
                pair
            }
            (VectorOp::FirstWord, &[vector]) => emit!(self, VExtractWord, vector, self.word(0)),
            (VectorOp::Mul, &[left, right]) if lane.bytes == 4 => {
                emit!(self, VMulWordByEvenHalfAccumulate, emit!(self, VMulWordEvenOdd, left, right), left, right)
            }
            (VectorOp::Shl, &[value, counts]) if by_vector => emit!(self, VAslWordByVector, value, counts),
            (VectorOp::Shr, &[value, counts]) if by_vector => {
                emit!(self, if lane.signed { VAsrWordByVector } else { VLsrWordByVector }, value, counts)
            }
            (VectorOp::Pack, &[even, odd]) if lane.bytes == 2 => emit!(self, VShuffleEvenByte, odd, even),
            (VectorOp::Pack, &[even, odd]) => emit!(self, VShuffleEvenHalf, odd, even),
            (VectorOp::Pack, &[even, odd, _]) if count == Some(16) => emit!(self, VShuffleOddHalf, odd, even),
            (VectorOp::Pack, &[even, odd, shift]) => emit!(self, VNarrowWord, odd, even, shift),
            (VectorOp::PackSaturated { signed, rounds }, &[even, odd, shift]) => {
                match (saturating_opcode(lane, signed, rounds), count) {
                    (VNarrowWordSaturate, Some(0)) => emit!(self, VSaturateWordToHalf, odd, even),
                    (VNarrowHalfSaturateUnsigned, Some(0)) => emit!(self, VSaturateHalfToUnsignedByte, odd, even),
                    (opcode, _) => emit!(self, opcode, odd, even, shift),
                }
            }
            (VectorOp::Gather { odd }, &[low, high]) if lane.bytes == 4 => {
                let dealt = emit!(self, VDeal, high, low, self.word(-4));
                if odd { dealt.high() } else { dealt.low() }
            }
            (VectorOp::Gather { odd }, &[low, high]) => {
                let opcodes = if odd { [VPackOddByte, VPackOddHalf] } else { [VPackEvenByte, VPackEvenHalf] };
                emit!(self, by_width(lane, &opcodes), high, low)
            }
            (VectorOp::Interleave, &[even, odd]) => emit!(self, VShuffle, odd, even, self.word(-i32::from(lane.bytes))),
            (VectorOp::AlignBack, &[low, high, back]) => match count {
                Some(back @ 0..8) => emit!(self, VAlignLeftImm, high, low, back),
                _ => emit!(self, VAlignLeft, high, low, back),
            },
            _ => {
                let inputs: SmallVec<[Input; 3]> = args.into_iter().map(Input::from).collect();
                self.emit(plain_opcode(op, lane, node.ty == Type::Mask), &inputs)
            }
        }
    }

    fn ramp(&mut self) -> Operand {
        let all_but_first = emit!(self, MaskNot, emit!(self, MaskFirst, self.word(1)));
        emit!(self, VPrefixSumByte, all_but_first)
    }

    fn shift_and_add(&mut self, op: VectorOp, lane: Lane, node: &Node) -> Option<Operand> {
        if op != VectorOp::Add {
            return None;
        }
        [(node.args[0], node.args[1]), (node.args[1], node.args[0])].into_iter().find_map(|(total, term)| {
            let shift =
                self.foldable(term).filter(|it| it.args.len() == 2 && self.graph[it.args[1]].ty == Type::Int)?;
            let opcode = match shift.op {
                Op::Vector(VectorOp::Shl, it) if it.bytes == lane.bytes && lane.bytes == 2 => VAddWithAslHalf,
                Op::Vector(VectorOp::Shl, it) if it.bytes == lane.bytes => VAddWithAslWord,
                Op::Vector(VectorOp::Shr, it) if it == Lane::signed(4) && lane.bytes == 4 => VAddWithAsrWord,
                _ => return None,
            };
            // A total that lives on, or is half of a pair, would have to be copied first.
            self.foldable(total)?;
            let total = Some(self.operand(total)).filter(|it| it.part == lir::Part::Whole)?;
            Some(emit!(self, opcode, total, self.operand(shift.args[0]), self.operand(shift.args[1])))
        })
    }

    pub fn vector_load(&mut self, access: VectorAccess, load: Value) -> Operand {
        let opcodes = if access.aligned { [VLoad, VLoadPostInc] } else { [VLoadUnaligned, VLoadUnalignedPostInc] };
        let (address, effect) = (self.vector_address(access, load), lir::Access::Load(self.alias(access.place)));
        self.vector_access(opcodes, address, None, None, effect);
        self.last_result(0)
    }

    pub fn vector_store(&mut self, access: VectorAccess, store: Value) {
        let args = &self.graph[store].args;
        let (value, mask) = (self.operand(args[1]), args.get(2).map(|&it| self.operand(it)));
        let (address, effect) = (self.vector_address(access, store), lir::Access::Store(self.alias(access.place)));
        let opcodes = match (mask, access.aligned) {
            (None, true) => [VStore, VStorePostInc],
            (None, false) => [VStoreUnaligned, VStoreUnalignedPostInc],
            (Some(_), true) => [VStoreMasked, VStoreMaskedPostInc],
            (Some(mask), false) => return self.store_masked_unaligned(args[0], access.offset, value, mask, effect),
        };
        self.vector_access(opcodes, address, mask, Some(value), effect);
    }

    /// Rotates the value and the mask, and stores into the two aligned vectors that the address straddles.
    fn store_masked_unaligned(&mut self, base: Value, offset: i32, value: Operand, mask: Operand, effect: lir::Access) {
        let (pointer, ones) = (emit!(self, AddImm, self.operand(base), offset), self.word(-1));
        let (chosen, none) = (emit!(self, MaskToVector, mask, ones), emit!(self, VSplatWord, self.word(0)));
        let rotated = emit!(self, VAlignLeft, value, value, pointer);
        for (index, (high, low)) in (0..).zip([(chosen, none), (none, chosen)]) {
            let part = emit!(self, VectorToMask, emit!(self, VAlignLeft, high, low, pointer), ones);
            self.emit_access(
                VStoreMasked,
                &[part.into(), pointer.into(), Input::Immediate(index), rotated.into()],
                effect,
            );
        }
    }

    /// Offsets and steps count vectors.
    fn vector_address(&mut self, access: VectorAccess, node: Value) -> Address {
        let pointer = self.graph[node].args[0];
        let (base, facts) = (self.operand(pointer), self.values[pointer]);
        let in_vectors = |bytes: i32, range: std::ops::Range<i32>| {
            Some(bytes / VECTOR_BYTES).filter(|count| bytes % VECTOR_BYTES == 0 && range.contains(count))
        };
        if access.offset == 0
            && facts.last_user == node
            && self.values.get(facts.step).is_some_and(|it| it.block == Some(self.block))
            && let Some(step) = self.int_constant(self.graph[facts.step].args[1]).and_then(|it| in_vectors(it, STEPS))
        {
            return Address::Stepping(base, step, facts.step);
        }
        match in_vectors(access.offset, OFFSETS) {
            Some(offset) => Address::Offset(base, offset),
            None => Address::Offset(emit!(self, AddImm, base, access.offset), 0),
        }
    }

    fn vector_access(
        &mut self,
        [with_offset, stepping]: [Opcode; 2],
        address: Address,
        mask: Option<Operand>,
        stored: Option<Operand>,
        effect: lir::Access,
    ) {
        let (opcode, base, amount) = match address {
            Address::Offset(base, offset) => (with_offset, base, offset),
            Address::Stepping(base, step, _) => (stepping, base, step),
            _ => panic!("vectors have no other modes"),
        };
        let inputs =
            mask.map(Input::from).into_iter().chain([base.into(), amount.into()]).chain(stored.map(Input::from));
        let instruction = self.build(opcode, &inputs.collect::<SmallVec<[_; 4]>>());
        self.push(instruction.with_access(effect));
        if let Address::Stepping(.., next) = address {
            self.values[next].operand = Some(self.last_result(stored.is_none().into()));
        }
    }
}
