//! Random counted loops must do the same before and after they are reordered, also when a guard fails midway.

use super::addresses::operation;
use crate::operation::{Function, Input, Instruction, build};
use basalt_isa::Opcode::{self, *};
use basalt_jit_interface::Options;
use basalt_lir::{Access, Alias, Block, Class, Content, Edge, Op, Variable};
use proptest::prelude::*;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// The values that a guard or the end of the function saw, and the memory then.
type Outcome = (Vec<i32>, BTreeMap<i32, i32>);

/// Also gives the addresses that were loaded by instructions that could have faulted.
fn run(function: &Function) -> (Outcome, BTreeSet<i32>) {
    let (mut values, mut memory, mut loaded) = (HashMap::<Variable, i32>::new(), BTreeMap::new(), BTreeSet::new());
    let (mut block, mut count) = (Block::ENTRY, 0);
    loop {
        let mut successor = 0;
        for instruction in &function[block].instructions {
            let uses: Vec<i32> = instruction.used_variables().map(|it| values[&it]).collect();
            let (opcode, constant) = operation(instruction).map_or((Nop, 0), |it| (it.opcode, it.immediates[0]));
            let mut load = |address: i32| {
                loaded.extend(matches!(instruction.access, Access::Load(_)).then_some(address));
                memory.get(&address).copied().unwrap_or(address.wrapping_mul(77) >> 3)
            };
            let results = match (instruction.op, opcode) {
                (Op::Guard { when }, _) if (uses[0] != 0) == when => {
                    return ((function.cold_uses(instruction).iter().map(|it| values[it]).collect(), memory), loaded);
                }
                (Op::Target(it), _) if it.when.is_some_and(|when| when != (uses[condition_at(opcode)] != 0)) => {
                    vec![uses.get(condition_at(opcode) + 1).copied().unwrap_or(-99)]
                }
                (_, Mux) => vec![uses[if uses[0] != 0 { 1 } else { 2 }]],
                (_, PredicateAnd) => vec![uses[0] & uses[1]],
                (_, PredicateAndNot) => vec![uses[0] & (uses[1] ^ 1)],
                (_, PredicateOr) => vec![uses[0] | uses[1]],
                (Op::Keep, _) => return ((uses, memory), loaded),
                (Op::Copy, _) => uses,
                (_, MoveImm) => vec![constant],
                (_, Add) => vec![uses[0].wrapping_add(uses[1])],
                (_, AddAccumulate) => vec![uses[0].wrapping_add(uses[1]).wrapping_add(uses[2])],
                (_, AddImm) => vec![uses[0].wrapping_add(constant)],
                (_, MulAccumulate) => vec![uses[0].wrapping_add(uses[1].wrapping_mul(uses[2]))],
                (_, CmpEqImm) => vec![(uses[0] == constant).into()],
                (_, CmpGtuImm) => vec![(uses[0] as u32 > constant as u32).into()],
                (_, BitsClearImm) => vec![(uses[0] & constant == 0).into()],
                (_, LoadWord) => vec![load(uses[0] + constant)],
                (_, LoadWordPostInc) => vec![load(uses[0]), uses[0] + constant],
                (_, StoreWord | StoreWordPostInc) => {
                    memory.insert(uses[0] + if opcode == StoreWord { constant } else { 0 }, uses[1]);
                    vec![uses[0] + constant]
                }
                (op, _) => {
                    match op {
                        Op::Target(_) if opcode == Loop0 => count = uses[0],
                        Op::Target(_) => count = operation(instruction).unwrap().immediates[1],
                        Op::Branch { when } => successor = usize::from((uses[0] != 0) != when),
                        Op::EndLoop { .. } => (count, successor) = (count - 1, usize::from(count <= 1)),
                        _ => {}
                    }
                    Vec::new()
                }
            };
            values.extend(instruction.defined_variables().zip(results));
        }
        let edge = &function[block].successors[successor];
        let arguments: Vec<i32> = edge.arguments.iter().map(|it| values[it]).collect();
        values.extend(function[edge.target].parameters.iter().copied().zip(arguments));
        block = edge.target;
    }
}

/// Which use of a predicated instruction is its predicate.
fn condition_at(opcode: Opcode) -> usize {
    if matches!(opcode, Add | StoreWord) { 2 } else { 1 }
}

struct Writer {
    function: Function,
    block: Block,
}

impl Writer {
    fn emit(&mut self, opcode: Opcode, inputs: &[Input], access: Access) -> Vec<Variable> {
        let instruction = build(&mut self.function, opcode, inputs).with_access(access);
        let results = instruction.defined_variables().collect();
        self.push(instruction);
        results
    }

    fn compute(&mut self, opcode: Opcode, inputs: &[Input]) -> Variable {
        self.emit(opcode, inputs, Access::None)[0]
    }

    fn push(&mut self, instruction: Instruction) {
        self.function[self.block].instructions.push(instruction);
    }
}

/// Each step is a kind and three numbers that pick its operands. The first two pointers overlap.
fn counted_loop(steps: &[(u8, [usize; 3])], picks: [usize; 5], count: i32, is_known: bool) -> Function {
    let mut function = Function::default();
    let [entry, body, exit] = [1.0, 100.0, 1.0].map(|frequency| function.add_block(frequency));
    let mut writer = Writer { function, block: entry };
    let mut initial = [1000, 1008, 5000, 3, 5, 7, count].map(|it| writer.compute(MoveImm, &[it.into()]));
    if !is_known {
        initial[6] = writer.compute(AddImm, &[initial[6].into(), 0.into()]);
    }
    writer.push(Instruction::new(Op::Jump, &[], &[]));
    writer.function[entry].successors.push(Edge { target: body, arguments: initial.to_vec() });
    let parameters = initial.map(|_| writer.function.add_variable(Class::Word, Content::Bits));
    (writer.function[body].parameters, writer.block) = (parameters.to_vec(), body);
    let (mut pointers, mut data) =
        (parameters[..3].to_vec(), vec![initial[3], parameters[3], parameters[4], parameters[5]]);
    for &(kind, [a, b, c]) in steps {
        let [x, y, z] = [a, b, c].map(|it| Input::from(data[data.len() - 1 - it % data.len().min(6)]));
        let (pointer, offset, alias) =
            (pointers[a % 3].into(), (4 * (b % 3) as i32).into(), Alias(2 + (a % 3 / 2) as u32));
        let is_stepped = pointers[a % 3] != parameters[a % 3];
        match kind {
            0 | 1 => data.push(writer.compute(Add, &[x, y])),
            2 | 3 => data.push(writer.compute(MulAccumulate, &[x, y, z])),
            4 if !is_stepped => {
                let results = writer.emit(LoadWordPostInc, &[pointer, 4.into()], Access::Load(alias));
                data.push(results[0]);
                pointers[a % 3] = results[1];
            }
            4..=6 => data.extend(writer.emit(LoadWord, &[pointer, offset], Access::Load(alias))),
            7 if !is_stepped => {
                pointers[a % 3] = writer.emit(StoreWordPostInc, &[pointer, 8.into(), z], Access::Store(alias))[0]
            }
            7 | 8 => _ = writer.emit(StoreWord, &[pointer, offset, z], Access::Store(alias)),
            _ => {
                let predicate = writer.compute(BitsClearImm, &[x, 7.into()]);
                let site = Some(writer.function.add_site(0, vec![parameters[3], data[c % data.len()]]));
                writer
                    .push(Instruction { site, ..Instruction::new(Op::Guard { when: true }, &[], &[predicate.into()]) });
            }
        }
    }
    for (pointer, _) in pointers.iter_mut().zip(parameters).filter(|(now, before)| *now == before) {
        *pointer = writer.compute(AddImm, &[(*pointer).into(), 4.into()]);
    }
    let picked = picks.map(|it| data[it % data.len()]);
    let next = writer.compute(AddImm, &[parameters[6].into(), (-1).into()]);
    let is_done = writer.compute(CmpEqImm, &[next.into(), 0.into()]);
    writer.push(Instruction::new(Op::Branch { when: true }, &[], &[is_done.into()]));
    let arguments = [&pointers, &picked[..3], &[next]].concat();
    writer.function[body].successors.extend([Edge::to(exit), Edge { target: body, arguments }]);
    writer.block = exit;
    writer.push(Instruction::new(Op::Keep, &[], &[picked[3].into(), picked[4].into(), pointers[0].into()]));
    writer.push(Instruction::new(Op::Unreachable, &[], &[]));
    writer.function
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 5000, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn loops_keep_their_effects(
        steps in prop::collection::vec((0..10u8, prop::array::uniform3(0..30usize)), 1..24),
        picks in prop::array::uniform5(0..30usize),
        count in 1..8,
        is_known: bool,
    ) {
        let mut function = counted_loop(&steps, picks, count, is_known);
        let (expected, may_load) = run(&function);
        super::reorder(&mut function, &Options::default());
        prop_assert_eq!(basalt_lir::verify(&function), Ok(()), "{}", function);
        let (outcome, loaded) = run(&function);
        prop_assert_eq!(&outcome, &expected, "{}", function);
        let is_near = |address: &i32| may_load.iter().chain(expected.1.keys()).any(|it| it.abs_diff(*address) < 256);
        prop_assert!(loaded.iter().all(is_near), "{}", function);
    }
}

#[test]
fn a_load_and_its_use_go_to_different_stages() {
    let mut function = counted_loop(&[(4, [2, 0, 0]), (2, [1, 0, 0])], [1, 2, 5, 5, 5], 100, true);
    super::reorder(&mut function, &Options::default());
    let loads = function.blocks.iter().flat_map(|it| &it.instructions).filter(|it| it.access != Access::None);
    assert_eq!(loads.count(), 2, "{function}");
}

/// Each arm has a guard, an access and a result. The bits of `input` say which arm runs and which guards fire.
fn diamond(input: i32, branches_when: bool, fires_when: bool) -> Function {
    let mut function = Function::default();
    let [entry, first, second, merge] = [10.0, 5.0, 5.0, 10.0].map(|frequency| function.add_block(frequency));
    let mut writer = Writer { function, block: entry };
    let [input, pointer] = [input, 400].map(|it| writer.compute(MoveImm, &[it.into()]));
    let test = writer.compute(BitsClearImm, &[input.into(), 1.into()]);
    writer.push(Instruction::new(Op::Branch { when: branches_when }, &[], &[test.into()]));
    writer.function[entry].successors.extend([Edge::to(first), Edge::to(second)]);
    for (block, bit) in [(first, 2), (second, 4)] {
        writer.block = block;
        let predicate = writer.compute(BitsClearImm, &[input.into(), bit.into()]);
        let site = Some(writer.function.add_site(0, vec![predicate]));
        writer.push(Instruction { site, ..Instruction::new(Op::Guard { when: fires_when }, &[], &[predicate.into()]) });
        let loaded = writer.emit(LoadWord, &[pointer.into(), (4 * bit).into()], Access::Load(Alias::ANY))[0];
        let sum = writer.compute(Add, &[loaded.into(), input.into()]);
        writer.emit(StoreWord, &[pointer.into(), (8 * bit).into(), loaded.into()], Access::Store(Alias::ANY));
        writer.push(Instruction::new(Op::Jump, &[], &[]));
        writer.function[block].successors.push(Edge { target: merge, arguments: vec![loaded, sum] });
    }
    let results = [(); 2].map(|()| writer.function.add_variable(Class::Word, Content::Bits));
    (writer.function[merge].parameters, writer.block) = (results.to_vec(), merge);
    writer.push(Instruction::new(Op::Keep, &[], &results.map(Into::into)));
    writer.push(Instruction::new(Op::Unreachable, &[], &[]));
    writer.function
}

#[test]
fn a_flattened_branch_runs_only_the_accesses_and_guards_of_one_arm() {
    for case in 0..32 {
        let mut function = diamond(case & 7, case & 8 != 0, case & 16 != 0);
        let expected = run(&function);
        super::flatten::flatten_branches(&mut function);
        assert!(function[Block::ENTRY].successors.is_empty(), "{function}");
        assert_eq!(basalt_lir::verify(&function), Ok(()));
        assert_eq!(run(&function), expected, "{function}");
    }
}
