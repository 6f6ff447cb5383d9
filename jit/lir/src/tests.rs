//! Holds the allocator against the checker, on random functions and a machine with very few registers.

use crate::*;
use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng};

type Test = Function<&'static str>;

const MACHINE: Machine = Machine {
    allocatable: RegisterSet([0b11_1111_1111, 0b1111, 0b1111_1111, 0]),
    preferred: RegisterSet([0b1111_0000, 0b11, 0, 0]),
    vector_bytes: 16,
};
static EVERYTHING: RegisterSet = MACHINE.allocatable;
static LOW_REGISTERS: RegisterSet = RegisterSet([0b11_1111, 0b11, 0xff, 0]);

/// Grows a function out of nested branches and loops. `scope` holds the variables that dominate the current point.
struct Generator {
    random: TestRng,
    function: Test,
    block: Block,
    scope: Vec<Variable>,
}

impl Generator {
    fn below(&mut self, limit: usize) -> usize {
        self.random.next_u32() as usize % limit
    }

    fn push(&mut self, instruction: Instruction<&'static str>) {
        self.scope.extend(instruction.defined_variables());
        self.function[self.block].instructions.push(instruction);
    }

    fn fresh(&mut self) -> Variable {
        let (class, content) = match self.below(12) {
            0..3 => (Class::Word, Content::Bits),
            3..5 => (Class::Word, Content::Reference),
            5..8 => (Class::Pair, Content::Bits),
            8 => (Class::Predicate, Content::Bits),
            9 => (Class::Vector, Content::Bits),
            10 => (Class::VectorPair, Content::Bits),
            _ => (Class::Word, Content::Derived(self.existing(Class::Word, Content::Reference))),
        };
        self.function.add_variable(class, content)
    }

    fn existing(&mut self, class: Class, content: Content) -> Variable {
        let is_alike = |&it: &Variable| self.function.class(it) == class && self.function.content(it) == content;
        let alike: Vec<Variable> = self.scope.iter().copied().filter(is_alike).collect();
        if !alike.is_empty() && self.below(8) != 0 {
            return alike[self.below(alike.len())];
        }
        let variable = self.function.add_variable(class, content);
        let rematerializable = !matches!(content, Content::Derived(_));
        self.push(Instruction { rematerializable, ..Instruction::new(Op::Target("make"), &[variable.into()], &[]) });
        variable
    }

    fn like(&mut self, model: Variable) -> Variable {
        self.existing(self.function.class(model), self.function.content(model))
    }

    fn any(&mut self) -> Variable {
        let model = self.fresh();
        self.like(model)
    }

    fn site(&mut self) -> Option<SiteId> {
        let mut values: Vec<Variable> = (0..self.below(5)).map(|_| self.any()).collect();
        values.retain(|&it| !matches!(self.function.content(it), Content::Derived(_)));
        values.sort();
        values.dedup();
        Some(self.function.add_site(0, values))
    }

    fn instruction(&mut self) {
        let (word, pair) = ((Class::Word, Content::Bits), (Class::Pair, Content::Bits));
        let instruction = match self.below(14) {
            0 => {
                let uses = [(word, 0), (word, 1), (pair, 2), (pair, 4)]
                    .map(|(kind, number)| Operand::fixed(self.existing(kind.0, kind.1), Register::general(number)));
                let result = Operand::fixed(self.function.add_variable(pair.0, pair.1), Register::general(0));
                let clobbers = Some([&EVERYTHING, &LOW_REGISTERS][self.below(2)]);
                let call = Instruction::new(Op::Target("call"), &[result], &uses[..self.below(5)]);
                Instruction { clobbers, site: self.site(), ..call }
            }
            1 => Instruction { site: self.site(), ..Instruction::new(Op::Target("poll"), &[], &[]) },
            2 => {
                let predicate = self.existing(Class::Predicate, Content::Bits);
                Instruction {
                    site: self.site(),
                    ..Instruction::new(Op::Guard { when: true }, &[], &[predicate.into()])
                }
            }
            3 | 4 => {
                let old = self.any();
                let uses = [self.any().into(), old.into()];
                let defs = [Operand::tied(self.function.add_variable_like(old), 1), self.fresh().into()];
                Instruction::new(Op::Target("update"), &defs[..1 + self.below(2)], &uses)
            }
            5 => {
                let halves = [word; 2].map(|kind| self.function.add_variable(kind.0, kind.1).into());
                Instruction::new(Op::Split, &halves, &[self.existing(pair.0, pair.1).into()])
            }
            6 => {
                let halves = [self.existing(word.0, word.1).into(), Operand::any(self.existing(pair.0, pair.1)).high()];
                Instruction::new(Op::Join, &[self.function.add_variable(pair.0, pair.1).into()], &halves)
            }
            7 => {
                let source = self.any();
                Instruction::new(Op::Copy, &[self.function.add_variable_like(source).into()], &[source.into()])
            }
            8 => {
                let uses = [Operand::new(self.existing(word.0, word.1), Constraint::Below(4)), self.any().into()];
                Instruction::new(Op::Target("picky"), &[Operand::new(self.fresh(), Constraint::Early)], &uses)
            }
            _ => {
                let uses = [self.any().into(), self.any().into(), self.any().into()];
                Instruction::new(Op::Target("compute"), &[self.fresh().into()], &uses[..self.below(4)])
            }
        };
        self.push(instruction);
    }

    fn new_block(&mut self, parameter_count: usize) -> Block {
        let frequency = [0.001, 0.5, 1.0, 10.0][self.below(4)];
        let block = self.function.add_block(frequency);
        self.function[block].parameters = (0..parameter_count).map(|_| self.fresh()).collect();
        block
    }

    fn leave(&mut self, targets: &[Block]) {
        for &target in targets {
            let arguments = self.function[target].parameters.clone().into_iter().map(|it| self.like(it)).collect();
            self.function[self.block].successors.push(Edge { target, arguments });
        }
        let predicate = self.existing(Class::Predicate, Content::Bits);
        self.push(match targets {
            [_] => Instruction::new(Op::Jump, &[], &[]),
            _ => Instruction::new(Op::Branch { when: true }, &[], &[predicate.into()]),
        });
    }

    fn arrive(&mut self, block: Block, scope_length: usize) {
        self.block = block;
        self.scope.truncate(scope_length);
        self.scope.extend(&self.function[block].parameters);
    }

    fn region(&mut self, depth: u32) {
        for _ in 0..self.below(7) {
            if depth == 0 || self.below(3) != 0 {
                self.instruction();
                continue;
            }
            let parameter_count = self.below(9);
            let (first, second, end) = (self.new_block(parameter_count), self.new_block(0), self.new_block(3));
            // The second block is an arm of a branch, the latch of a loop, or a second way into that loop.
            let shape = self.below(3);
            self.leave(&[first, second][..if shape == 1 { 1 } else { 2 }]);
            let outer = self.scope.len();
            self.arrive(first, outer);
            self.region(depth - 1);
            self.leave(&[end, second][..if shape == 0 { 1 } else { 2 }]);
            let inner = if shape == 1 { self.scope.len() } else { outer };
            self.arrive(second, inner);
            self.region(depth - 1);
            self.leave(&[end, first][..if shape == 0 { 1 } else { 2 }]);
            self.arrive(end, inner);
        }
    }
}

fn random_function(random: TestRng) -> Test {
    let mut generator = Generator { random, function: Test::default(), block: Block::ENTRY, scope: Vec::new() };
    generator.function.add_block(1.0);
    generator.region(3);
    generator.push(Instruction::new(Op::Unreachable, &[], &[]));
    generator.function
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, max_shrink_iters: 0, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn random_functions_are_allocated_correctly(seed: [u8; 32]) {
        let mut function = random_function(TestRng::from_seed(RngAlgorithm::ChaCha, &seed));
        verify(&function).unwrap();
        let allocation = allocate(&mut function, &MACHINE).unwrap();
        check_allocation(&function, &MACHINE, &allocation).unwrap_or_else(|why| panic!("{why}\n{function}"));
    }
}

/// A loop that counts with one variable, and passes a reference across `call`.
fn counting_loop(call: Option<&'static RegisterSet>) -> Test {
    let mut function = Test::default();
    let [entry, body, exit] = [1.0, 100.0, 1.0].map(|frequency| function.add_block(frequency));
    let [start, counter, next] = [(); 3].map(|()| function.add_variable(Class::Word, Content::Bits));
    let object = function.add_variable(Class::Word, Content::Reference);
    let again = function.add_variable(Class::Predicate, Content::Bits);
    let site = Some(function.add_site(0, Vec::new()));
    let received = [Operand::fixed(start, Register::general(0)), Operand::fixed(object, Register::general(1))];
    function[entry].instructions =
        vec![Instruction::new(Op::Receive, &received, &[]), Instruction::new(Op::Jump, &[], &[])];
    function[entry].successors.push(Edge { target: body, arguments: vec![start] });
    function[body].parameters.push(counter);
    function[body].instructions = vec![
        Instruction { clobbers: call, site, ..Instruction::new(Op::Target("call"), &[], &[]) },
        Instruction::new(Op::Target("step"), &[next.into()], &[counter.into()]),
        Instruction::new(Op::Target("compare"), &[again.into()], &[next.into()]),
        Instruction::new(Op::Branch { when: true }, &[], &[again.into()]),
    ];
    function[body].successors.extend([Edge { target: body, arguments: vec![next] }, Edge::to(exit)]);
    function[exit].instructions.push(Instruction::new(Op::Target("return"), &[], &[object.into()]));
    function
}

fn moves_in_loop(function: &Test) -> usize {
    let instructions = function.blocks.iter().filter(|body| body.frequency > 2.0).flat_map(|body| &body.instructions);
    instructions.filter(|it| matches!(it.op, Op::Move { .. })).count()
}

#[test]
fn a_loop_moves_only_what_its_calls_force_it_to() {
    for (call, moves) in [(None, 0), (Some(&LOW_REGISTERS), 0), (Some(&EVERYTHING), 2)] {
        let mut function = counting_loop(call);
        allocate(&mut function, &MACHINE).unwrap();
        assert_eq!(moves_in_loop(&function), moves, "{function}");
    }
}

#[test]
fn the_checker_notices_a_wrong_register_and_a_short_map() {
    let mut function = counting_loop(None);
    let allocation = allocate(&mut function, &MACHINE).unwrap();
    check_allocation(&function, &MACHINE, &allocation).unwrap();

    let mut wrong_register = function.clone();
    wrong_register[Block(1)].instructions[1].uses[0].register = Register::general(9);
    assert!(check_allocation(&wrong_register, &MACHINE, &allocation).unwrap_err().contains("r9 lacks v1"));

    function.sites[0].references.clear();
    assert!(check_allocation(&function, &MACHINE, &allocation).unwrap_err().contains("lacks v3"));
}

#[test]
fn the_verifier_notices_a_use_before_its_definition() {
    let mut function = counting_loop(None);
    verify(&function).unwrap();
    function[Block(1)].instructions.swap(1, 2);
    assert!(verify(&function).unwrap_err().contains("v2 is not yet defined"));
}
