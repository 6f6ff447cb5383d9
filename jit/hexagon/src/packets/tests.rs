//! Random routines must do the same before and after they are put into packets.

use super::layout::Program;
use super::{emit, pack};
use crate::machine::{Block, Label, Op, Routine, Target, Terminator};
use basalt_isa::{Class, Condition, Instruction, Opcode, Opcode::*, Registers};
use basalt_jit_interface::{Options, Symbol};
use basalt_lir::{Access, Alias};
use proptest::prelude::*;
use std::collections::BTreeMap;

/// Few registers make many dependences. r8 cannot be part of a compound.
const DATA: [i32; 7] = [0, 1, 2, 3, 4, 5, 8];
const BASE: i32 = 10;
const FUEL: i32 = 11;
const OBSERVED: u32 = 0b1011;

#[derive(Clone, Debug, Default, PartialEq)]
struct State {
    registers: [i32; 32],
    predicates: [bool; 4],
    loop_count: i32,
    memory: BTreeMap<i32, i32>,
    /// What each call and the return saw.
    observed: Vec<(Vec<i32>, BTreeMap<i32, i32>)>,
}

impl State {
    fn initial() -> State {
        let mut state = State { registers: std::array::from_fn(|index| index as i32 * 3 - 4), ..State::default() };
        state.registers[FUEL as usize] = 6;
        state
    }

    fn observe(&mut self) {
        let arguments = Registers::generals(OBSERVED).indices().map(|index| self.registers[index]).collect();
        self.observed.push((arguments, self.memory.clone()));
    }

    fn call(&mut self) {
        self.observe();
        self.registers[..3].copy_from_slice(&[7, 1, 2]);
    }

    /// Performs an instruction on the values of `old`, and says whether it ran, or for a branch whether it is taken.
    fn perform(&mut self, old: &State, instruction: &Instruction) -> bool {
        let [a, b, c, _] = instruction.operands;
        let get = |register: i32| old.registers[register as usize];
        let first = if instruction.class() == Class::NewValueJump {
            self.registers[(if matches!(instruction.opcode, NewValueJumpLt) { b } else { a }) as usize]
        } else {
            get(a & 31)
        };
        let fused = match instruction.opcode {
            CompoundJumpEq | NewValueJumpEq => Some(first == get(b)),
            CompoundJumpGt | NewValueJumpGt => Some(first > get(b)),
            NewValueJumpLt => Some(get(a) > first),
            CompoundJumpGtImm | NewValueJumpGtImm => Some(first > b),
            CompoundJumpGtMinusOne | NewValueJumpGtMinusOne => Some(first > -1),
            _ => None,
        };
        if let Some(Condition { predicate, negated }) = instruction.condition {
            let predicate = usize::from(predicate);
            if instruction.class() == Class::CompoundJump {
                self.predicates[predicate] = fused.unwrap();
            }
            let holds = if instruction.new_predicate { self.predicates[predicate] } else { old.predicates[predicate] };
            if fused.unwrap_or(holds) == negated {
                return false;
            }
        }
        let at = a as usize;
        match instruction.opcode {
            Move | MoveAndJump => self.registers[at] = get(b),
            MoveImm | MoveImmAndJump => self.registers[at] = b,
            Add => self.registers[at] = get(b).wrapping_add(get(c)),
            AddImm => self.registers[at] = get(b).wrapping_add(c),
            MulAccumulate => self.registers[at] = get(a).wrapping_add(get(b).wrapping_mul(get(c))) % 19,
            Mux => self.registers[at] = get(if old.predicates[b as usize] { c } else { instruction.operands[3] }),
            CmpEq => self.predicates[at] = get(b) == get(c),
            CmpGt => self.predicates[at] = get(b) > get(c),
            CmpNotGt => self.predicates[at] = get(b) <= get(c),
            CmpGtImm => self.predicates[at] = get(b) > c,
            LoadWord => self.registers[at] = self.memory.get(&(get(b) + c)).copied().unwrap_or(c),
            StoreWord => {
                let value = if instruction.new_value { self.registers[c as usize] } else { get(c) };
                self.memory.insert(get(a) + b, value);
            }
            Loop0Imm => self.loop_count = b,
            _ => assert!(instruction.opcode == Nop || instruction.class().branches(), "{instruction}"),
        }
        true
    }

    fn repeats_loop(&mut self) -> bool {
        self.loop_count -= 1;
        self.loop_count > 0
    }
}

fn run_routine(routine: &Routine) -> State {
    let (mut state, mut label) = (State::initial(), Label(0));
    loop {
        let block = &routine.blocks[label.index()];
        for op in &block.ops {
            state.perform(&state.clone(), &op.instruction);
            if op.site.is_some() {
                state.call();
            }
        }
        label = match block.terminator {
            Terminator::Jump(next) => next,
            Terminator::Branch { condition, taken, not_taken, .. } => {
                if state.predicates[usize::from(condition.predicate)] == condition.negated { not_taken } else { taken }
            }
            Terminator::EndLoop { start, exit, .. } => {
                if state.repeats_loop() {
                    start
                } else {
                    exit
                }
            }
            Terminator::Leave | Terminator::Table(_) => {
                state.observe();
                return state;
            }
        };
    }
}

fn run_program(program: &Program) -> State {
    let line_of =
        |target| program.lines.iter().position(|line| line.labels.iter().any(|&it| target == Target::Block(it)));
    let (mut state, mut line, mut loop_start) = (State::initial(), 0, None);
    loop {
        let (packet, targets) = program.lines[line].bundle.packet();
        let old = state.clone();
        // Predicates come first, for their `.new` readers.
        for compare in packet.instructions.iter().filter(|it| it.writes().meets(Registers::PREDICATES)) {
            state.perform(&old, compare);
        }
        let mut taken = None;
        for (instruction, &target) in packet.instructions.iter().zip(&targets) {
            if state.perform(&old, instruction) && instruction.class().branches() {
                taken = taken.or(Some((instruction.class(), target)));
            } else if instruction.opcode == Loop0Imm {
                loop_start = line_of(target);
            }
        }
        line += 1;
        match taken {
            Some((Class::Call, _)) => state.call(),
            Some((Class::JumpRegister, _)) => {
                state.observe();
                return state;
            }
            Some((_, target)) => line = line_of(target).unwrap(),
            None if packet.ends_loop[0] && state.repeats_loop() => line = loop_start.unwrap(),
            None => {}
        }
    }
}

fn op(opcode: Opcode, operands: &[i32]) -> Op {
    Instruction::new(opcode, operands).into()
}

fn condition() -> impl Strategy<Value = Condition> {
    (0..3u8, any::<bool>()).prop_map(|(predicate, negated)| Condition { predicate, negated })
}

fn operation() -> impl Strategy<Value = Op> {
    let registers = prop::array::uniform3(prop::sample::select(&DATA[..]));
    (0..16, registers, 0..3, -1..3, prop::option::weighted(0.2, condition())).prop_map(
        |(kind, [a, b, c], p, small, when)| {
            let (alias, offset) = (Alias(Alias::FIRST_FREE + (p & 1) as u32), 64 * (p & 1) + 4 * (small & 1));
            let op = match kind {
                0 => op(Move, &[a, b]),
                1 => op(MoveImm, &[a, small * small * small * 9000]),
                2 => op(Add, &[a, b, c]),
                3 => op(AddImm, &[a, b, small]),
                4 => op(MulAccumulate, &[a, b, c]),
                5 => op(Mux, &[a, p, b, c]),
                6 => op(CmpEq, &[p, a, b]),
                7 => op(CmpGt, &[p, a, b]),
                8 => op(CmpNotGt, &[p, a, b]),
                9 => op(CmpGtImm, &[p, a, small]),
                10 => Op { access: Access::Load(alias), ..op(LoadWord, &[a, BASE, offset]) },
                11 => Op { access: Access::SafeLoad(alias), ..op(LoadWord, &[a, BASE, offset]) },
                12..=14 => Op { access: Access::Store(alias), ..op(StoreWord, &[BASE, offset, a]) },
                _ => {
                    let (reads, clobbers) = (Registers::generals(OBSERVED), Registers::generals(0b111));
                    return Op {
                        target: Target::Symbol(Symbol::Enter),
                        site: Some(0),
                        reads,
                        clobbers,
                        ..op(Call, &[0])
                    };
                }
            };
            when.and_then(|condition| op.predicated(condition)).unwrap_or(op)
        },
    )
}

/// Branches go forward, or back while the fuel lasts. `filler` lengthens some blocks until short branches fall short.
fn routine(filler: usize) -> impl Strategy<Value = Routine> {
    let body = prop_oneof![prop::collection::vec(operation(), 0..4), prop::collection::vec(operation(), 0..14)];
    prop::collection::vec((body, 0..9, condition(), 1..4u32, 0.0..1.0f32), 1..12).prop_map(move |shapes| {
        let count = shapes.len() as u32;
        let mut loops = Vec::new();
        let mut blocks = Vec::new();
        for (index, (mut ops, kind, condition, distance, probability)) in (0..count).zip(shapes) {
            let (next, far) = (Label(index + 1), Label((index + 1 + distance).min(count)));
            if distance == 3 {
                ops.extend(std::iter::repeat_n(op(AddImm, &[12, 12, 1]), filler));
            }
            let terminator = match kind {
                0 => Terminator::Jump(next),
                1 => Terminator::Jump(far),
                2 => {
                    ops.extend([op(AddImm, &[FUEL, FUEL, -1]), op(CmpGtImm, &[1, FUEL, 0])]);
                    let (condition, taken) =
                        (Condition { predicate: 1, negated: false }, Label((index + 1).saturating_sub(distance)));
                    Terminator::Branch { condition, taken, not_taken: next, probability }
                }
                3 => {
                    let start = Label(count + 1 + loops.len() as u32);
                    let terminator = Terminator::EndLoop { depth: 0, start, exit: next };
                    loops.push(Block { ops: ops.clone(), terminator, frequency: 3.0 });
                    ops.insert(0, Op { target: Target::Block(start), ..op(Loop0Imm, &[0, 3]) });
                    Terminator::Jump(start)
                }
                _ => {
                    let compare = [CmpEq, CmpGt, CmpNotGt].get(kind as usize - 4);
                    ops.extend(compare.map(|&it| op(it, &[condition.predicate.into(), distance as i32, 0])));
                    Terminator::Branch { condition, taken: far, not_taken: next, probability }
                }
            };
            blocks.push(Block { ops, terminator, frequency: if probability < 0.1 { 0.0 } else { 1.0 / probability } });
        }
        let ops = vec![Op { reads: Registers::generals(OBSERVED), ..op(JumpReg, &[31]) }];
        blocks.push(Block { ops, terminator: Terminator::Leave, frequency: 1.0 });
        blocks.extend(loops);
        Routine { blocks }
    })
}

fn assert_equivalent(routine: Routine) {
    let options = Options { verify: true, print_graphs: Some(String::new()), ..Options::default() };
    let expected = run_routine(&routine).observed;
    let program = pack(routine, &options);
    let listing = emit::emit(&program, &options).listing;
    assert_eq!(run_program(&program).observed, expected, "\n{listing}");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn packets_do_what_the_routine_did(routine in routine(0)) {
        assert_equivalent(routine);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn distant_targets_are_reached(routine in routine(300)) {
        assert_equivalent(routine);
    }
}

#[test]
fn a_checked_load_takes_one_packet() {
    let leave = |reads| Op { reads: Registers::generals(reads), ..op(JumpReg, &[31]) };
    let condition = Condition { predicate: 0, negated: true };
    let guard = Terminator::Branch { condition, taken: Label(2), not_taken: Label(1), probability: 0.0 };
    let load = Op { access: Access::Load(Alias::ANY), ..op(LoadWordIndexed, &[0, 0, 1, 2]) };
    let blocks = vec![
        Block { ops: vec![op(CmpGtu, &[0, 2, 1])], terminator: guard, frequency: 1.0 },
        Block { ops: vec![load, leave(1)], terminator: Terminator::Leave, frequency: 1.0 },
        Block { ops: vec![op(JumpReg, &[5])], terminator: Terminator::Leave, frequency: 0.0 },
    ];
    let options = Options { verify: true, print_graphs: Some(String::new()), ..Options::default() };
    let listing = super::assemble(Routine { blocks }, &options).listing;
    let first = "{ p0 = cmp.gtu(r2,r1); if (!p0.new) jump:nt 1b+12; if (p0.new) r0 = memw(r0+r1<<#2) }";
    assert!(listing.lines().next().unwrap().contains(first), "{listing}");
}
