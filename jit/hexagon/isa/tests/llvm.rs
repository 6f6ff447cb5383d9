//! Holds the table and the packet rules against LLVM's assembler, which `tools/env` puts on the path.

use basalt_isa::{Condition, Field, Form, Instruction, Kind, Opcode, Packet, Registers, Violation, word_order};
use object::{Object, ObjectSection};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use std::path::Path;
use std::process::Command;

/// Assembles each packet at a multiple of 16 bytes.
fn assemble(name: &str, packets: &[Packet]) -> Vec<Vec<u32>> {
    let source = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name).with_extension("s");
    let text: String = packets.iter().enumerate().map(|(at, it)| format!(".org {}\n1: {it}\n", 16 * at)).collect();
    std::fs::write(&source, format!("{text}.org {}\n", 16 * packets.len())).unwrap();
    let duplexes = if packets.iter().any(|it| it.has_duplex) { '+' } else { '-' };
    let (cpu, output) = (format!("-mcpu=hexagonv68+hvxv68+hvx_length128b{duplexes}duplex"), source.with_extension("o"));
    let run = Command::new("hexagon-cc").args([&cpu, "-w", "-c", "-o"]).args([&output, &source]).output();
    let run = run.expect("hexagon-cc should be on the path; see tools/env");
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
    let bytes = std::fs::read(output).unwrap();
    let file = object::File::parse(&*bytes).unwrap();
    let (words, _) = file.section_by_name(".text").unwrap().data().unwrap().as_chunks::<4>();
    let packet = |words: &[[u8; 4]]| {
        let words = words.iter().map(|word| u32::from_le_bytes(*word));
        let length = 1 + words.clone().position(|word| matches!(word >> 14 & 3, 0 | 3)).unwrap();
        words.take(length).collect()
    };
    words.chunks(4).map(packet).collect()
}

/// Every register; or the ends of an immediate's range, each of its bits, and values that need an extender.
fn values(field: &Field) -> Vec<i32> {
    let candidates = match field.kind {
        Kind::Immediate(immediate) => {
            let (least, greatest) = immediate.range();
            let bits = (immediate.shift..immediate.shift + immediate.bits - 1).map(|bit| 1 << bit);
            // The assembler extends a branch that is within a few packets of its limit.
            let margin = if immediate.relative { 32 } else { 0 };
            let wide = [0x1234_5678, -0x0765_4324, least - (64 << immediate.shift), greatest + (64 << immediate.shift)];
            bits.chain([0, least + margin, greatest - margin]).chain(wide).collect()
        }
        Kind::Control | Kind::ControlPair => vec![0, 1, 2, 3, 4, 6, 7],
        _ => (0..32).collect::<Vec<_>>(),
    };
    candidates.into_iter().filter(|&value| field.accepts(value)).collect()
}

/// The form under each condition that it can have, with distinct registers.
fn variants(opcode: Opcode, form: &Form) -> Vec<Instruction> {
    let usual = |(index, field): (usize, &Field)| {
        if field.accepts(6) { 2 * index as i32 * i32::from(!matches!(field.kind, Kind::Immediate(_))) } else { 0 }
    };
    let operands: Vec<i32> = form.operands().iter().enumerate().map(usual).collect();
    let plain = Instruction { new_value: form.takes_new_value(), ..Instruction::new(opcode, &operands) };
    let conditional = |bits: u8| Instruction {
        new_predicate: bits & 8 != 0,
        likely: bits & 16 != 0,
        ..plain.when(Condition { predicate: bits & 3, negated: bits & 4 != 0 })
    };
    let all = if form.is_conditional() { (0..32).map(conditional).collect() } else { vec![plain] };
    all.into_iter().filter(Instruction::is_encodable).collect()
}

/// The instruction last in a packet, after what its `.new` operands need.
fn in_packet(instruction: Instruction) -> Packet {
    let mut packet = Packet::default();
    if instruction.new_predicate {
        let predicate = instruction.condition.unwrap().predicate.into();
        packet.instructions.push(Instruction::new(Opcode::CmpEq, &[predicate, 9, 10]));
    }
    for (field, register) in instruction.fields() {
        match field.kind {
            Kind::NewRegister => packet.instructions.push(Instruction::new(Opcode::Xor, &[register, 9, 10])),
            Kind::NewVector => packet.instructions.push(Instruction::new(Opcode::VXor, &[register, 9, 10])),
            _ => {}
        }
    }
    packet.instructions.push(instruction);
    packet
}

fn all_instructions() -> Vec<Instruction> {
    let mut all = Vec::new();
    for (opcode, form) in Opcode::ALL.iter().flat_map(|&it| it.forms().iter().map(move |form| (it, form))) {
        let variants = variants(opcode, form);
        for (index, field) in form.operands().iter().enumerate() {
            all.extend(values(field).into_iter().map(|value| {
                let mut instruction = variants[0];
                instruction.operands[index] = value;
                instruction
            }));
        }
        all.extend(variants);
    }
    all
}

/// What LLVM assembles as a different instruction of the same meaning, or rightly refuses.
fn is_respelled(instruction: &Instruction) -> bool {
    let written = instruction.fields().filter(|(field, _)| field.role != basalt_isa::Role::Read);
    let count: usize = written.map(|(field, value)| Registers::of(field.kind, value).indices().count()).sum();
    count > instruction.writes().indices().count()
        || instruction.opcode == Opcode::CombineImmsWideLow && !instruction.needs_extender()
}

#[test]
fn every_form_encodes_as_llvm_does() {
    let packets: Vec<Packet> = all_instructions()
        .into_iter()
        .filter(|it| !is_respelled(it))
        .map(in_packet)
        .filter(|it| it.check() != Err(Violation::WrittenTwice))
        .collect();
    let mut wrong = Vec::new();
    for (packet, theirs) in packets.iter().zip(assemble("forms", &packets)) {
        assert_eq!(packet.check(), Ok(()), "{packet}");
        let ours = packet.encode();
        if ours[..] != theirs[..] {
            wrong.push(format!("{packet}: {ours:08x?}, not {theirs:08x?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn llvm_accepts_the_packets_that_the_rules_accept() {
    let mut by_class: Vec<Vec<Instruction>> = Vec::new();
    for instruction in all_instructions().into_iter().filter(|it| !is_respelled(it)) {
        match by_class.iter_mut().find(|group| group[0].class() == instruction.class()) {
            Some(group) => group.push(instruction),
            None => by_class.push(vec![instruction]),
        }
    }
    let legal = |mut members: Vec<Instruction>, ends_loop| {
        members.truncate(4);
        let order = word_order(&members, &[0; 4])?;
        let instructions = order[..members.len()].iter().map(|&index| members[usize::from(index)]).collect();
        Some(Packet { instructions, ends_loop, has_duplex: false }).filter(|it| it.check().is_ok())
    };
    let picks = (prop::collection::vec(any::<[prop::sample::Index; 2]>(), 2..5), any::<[bool; 4]>());
    let mut runner = TestRunner::deterministic();
    let mut packets = Vec::new();
    while packets.len() < 30_000 {
        let (picks, flags) = picks.new_tree(&mut runner).unwrap().current();
        let pick = |[class, member]: [prop::sample::Index; 2]| in_packet(*member.get(class.get(&by_class)));
        let members = picks.into_iter().flat_map(|it| pick(it).instructions).collect();
        packets.extend(legal(members, [flags[0] && flags[1], flags[2] && flags[3]]));
    }
    // A row in the wrong class shows beside as many of some class as would fit with the right one.
    for (opcode, group) in Opcode::ALL.iter().flat_map(|&it| by_class.iter().map(move |group| (it, group))) {
        let mut members = in_packet(variants(opcode, &opcode.forms()[0])[0]).instructions.to_vec();
        for &companion in group.iter().step_by(7).take(40).filter(|it| !it.needs_extender()) {
            let more = [&members[..], &[companion]].concat();
            if let Some(packet) = legal(more.clone(), [false; 2]).filter(|_| more.len() <= 4) {
                packets.push(packet);
                members = more;
            }
        }
    }
    assert_eq!(assemble("packets", &packets).len(), packets.len());
}

#[test]
fn duplexes_encode_as_llvm_does() {
    let mut short = all_instructions();
    let in_place =
        |it: &Instruction| Instruction { operands: [it.operands[1], it.operands[1], it.operands[2], 0], ..*it };
    short.extend(short.clone().iter().filter(|it| matches!(it.opcode, Opcode::Add | Opcode::AddImm)).map(in_place));
    let on_stack = |it: &Instruction| {
        let mut instruction = *it;
        instruction.operands[usize::from(!it.class().stores())] = 29;
        instruction
    };
    short.extend(short.clone().iter().map(on_stack).filter(|it| it.opcode.operands().len() == 3));
    short.retain(|it| it.is_encodable() && it.has_short_form());
    let duplex =
        |high: Instruction, low| Packet { instructions: [high, low][..].into(), has_duplex: true, ..Packet::default() };
    let pairs = (1..12).flat_map(|step| (0..short.len()).map(move |at| (at, (at + step * step * 97))));
    let packets: Vec<_> =
        pairs.map(|(a, b)| duplex(short[a], short[b % short.len()])).filter(|it| it.check().is_ok()).collect();
    assert!(packets.len() > 1000);
    for (packet, theirs) in packets.iter().zip(assemble("duplexes", &packets)) {
        let [high, low] = [0, 1].map(|index| packet.instructions[index]);
        let either = [high.duplex_with(&low), low.duplex_with(&high)];
        assert!(theirs.len() == 1 && either.contains(&Some(theirs[0])), "{packet}: {either:08x?}, not {theirs:08x?}");
    }
}

#[test]
fn the_rules_that_llvm_misses_are_enforced() {
    use Opcode::*;
    let new = Instruction::new;
    let check =
        |instructions: &[Instruction]| Packet { instructions: instructions.into(), ..Packet::default() }.check();
    let when = |predicate| Condition { predicate, negated: false };
    let (load, add) = (new(LoadWord, &[0, 1, 0]), new(Add, &[2, 3, 4]));
    assert_eq!(check(&[add, load]), Ok(()));
    assert_eq!(check(&[load, add]), Err(Violation::Slots));
    assert_eq!(check(&[new(Call, &[0]).when(when(0)), new(Jump, &[0])]), Err(Violation::Branches));
    assert_eq!(check(&[add.when(when(0)), add.when(when(1))]), Err(Violation::WrittenTwice));
    assert_eq!(check(&[new(FloatCmpEq, &[0, 1, 2]), new(CmpEq, &[0, 1, 2])]), Err(Violation::WrittenTwice));
    assert_eq!(check(&[add, new(Barrier, &[])]), Err(Violation::Solo));
    assert_eq!(check(&[new(RegToControl, &[8, 0]), new(FloatAdd, &[0, 1, 2])]), Err(Violation::Solo));
    assert_eq!(check(&[new(Loop0Imm, &[0, 1]), new(DeallocReturn, &[])]), Err(Violation::Branches));
    assert!(!new(StoreWordImm, &[9, -4, 0]).is_encodable());
}

#[test]
fn a_placeholder_takes_any_value_later() {
    for instruction in all_instructions().into_iter().filter(|it| !it.new_value && !it.new_predicate) {
        let Some(operand) = instruction.extendable_operand() else { continue };
        let words = |value| {
            let mut instruction = Instruction { extended: true, ..instruction };
            instruction.operands[operand] = value;
            <[u32; 2]>::try_from(&in_packet(instruction).encode()[..]).unwrap()
        };
        let patched = basalt_isa::with_extended_value(words(instruction.placeholder(operand)), 0x9abc_def5);
        assert_eq!(patched, words(0x9abc_def5_u32 as i32), "{instruction}");
    }
}
