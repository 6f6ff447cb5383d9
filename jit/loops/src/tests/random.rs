//! Random nests of loops, with early exits, shared arrays and indices that go out of range.

use super::machine::Input;
use super::program::{Program, VARIABLES};
use basalt_graph::{Condition, Op, Value};

/// The variables below this count loops.
const MAX_DEPTH: usize = 3;

struct Generator(u64);

impl Generator {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn operand(&mut self, p: &mut Program) -> Value {
        match self.below(4) {
            0 => p.int(self.pick(&[0, 1, 2, 3, 8])),
            1 => self.pick(&p.numbers),
            _ => self.pick(&p.variables),
        }
    }

    fn index(&mut self, p: &mut Program, depth: usize) -> Value {
        let counter = p.variables[depth.saturating_sub(1 + self.below(5) / 4)];
        match self.below(8) {
            0 => self.operand(p),
            1 => p.with(Op::Mul, counter, self.pick(&[2, 3])),
            2 => p.op(self.pick(&[Op::Add, Op::Mul]), counter, self.pick(&p.numbers)),
            3 | 4 => p.with(Op::Add, counter, self.pick(&[-1, 1, 2])),
            _ => counter,
        }
    }

    fn value(&mut self, p: &mut Program, depth: usize) -> Value {
        match self.below(4) {
            0 => self.operand(p),
            1 => {
                let (a, b) = (self.value(p, depth), self.operand(p));
                p.op(self.pick(&[Op::Add, Op::Sub, Op::Xor, Op::Mul]), a, b)
            }
            _ => {
                let index = self.index(p, depth);
                p.load(self.below(2), index)
            }
        }
    }

    fn test(&mut self, p: &mut Program, depth: usize) -> Value {
        let (a, b) = (self.value(p, depth), self.operand(p));
        p.op(Op::Compare(self.pick(&[Condition::Ne, Condition::Ne, Condition::Lt, Condition::Ge])), a, b)
    }

    fn statements(&mut self, p: &mut Program, depth: usize) {
        for _ in 0..=self.below(3) {
            match self.below(10) {
                0..=2 if depth < MAX_DEPTH => self.nest(p, depth),
                3 => {
                    let test = self.test(p, depth);
                    p.when(test, |p| self.statements(p, depth));
                }
                4 => {
                    let test = self.test(p, depth);
                    p.break_unless(test, self.below(4) / 3);
                }
                5 | 6 => p.variables[MAX_DEPTH + self.below(VARIABLES - MAX_DEPTH)] = self.value(p, depth),
                _ => {
                    let (index, value) = (self.index(p, depth), self.value(p, depth));
                    p.store(self.below(2), index, value);
                }
            }
        }
    }

    fn nest(&mut self, p: &mut Program, depth: usize) {
        let (low, stride) = (self.operand(p), self.pick(&[1, 1, 1, 2, 3]));
        let high = if self.below(4) == 0 { p.length(self.below(2)) } else { self.operand(p) };
        let range = match self.below(3) {
            0 => (high, self.pick(&[Condition::Gt, Condition::Ge]), low, -stride),
            _ => (low, self.pick(&[Condition::Lt, Condition::Lt, Condition::Le]), high, stride),
        };
        p.count(depth, range, |p, _| self.statements(p, depth + 1));
    }

    fn input(&mut self) -> Input {
        let arrays = self.pick(&[[Some(0), Some(1)], [Some(0), Some(1)], [Some(0), Some(0)], [Some(1), None]]);
        Input {
            arrays,
            numbers: [self.pick(&[-1, 1, 2, 5]), self.pick(&[3, 9, 21])],
            lengths: [self.pick(&[12, 70]), 120],
        }
    }
}

#[test]
fn random_nests_behave_the_same() {
    let mut compared = 0;
    for seed in 0..1000 {
        let mut generator = Generator(seed);
        let graph = Program::build(|p| generator.nest(p, 0));
        compared += (0..2).filter(|_| super::check(&graph, &generator.input(), 20_000).is_some()).count();
    }
    assert!(compared > 1800);
}
