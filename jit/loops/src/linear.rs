//! Sums of multiples of `Int` values. All arithmetic wraps, as Java's does, so equal sums have equal values.

use crate::nest::Nest;
use basalt_graph::{Block, Graph, Op, Type, Value};
use smallvec::{SmallVec, smallvec};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Linear {
    /// In order of value, and none with a factor of zero.
    pub terms: SmallVec<[(Value, i32); 2]>,
    pub constant: i32,
}

impl From<i32> for Linear {
    fn from(constant: i32) -> Linear {
        Linear { terms: SmallVec::new(), constant }
    }
}

impl Linear {
    /// Looks only through added constants, since any other operation would have to be emitted again.
    pub fn of(graph: &Graph, value: Value) -> Linear {
        let node = &graph[value];
        let addend = node.args.get(1).and_then(|&right| graph.as_constant(right));
        match (node.op, addend) {
            (Op::Const(bits), _) => Linear::from(bits as i32),
            (Op::Add, Some(addend)) => Linear::of(graph, node.args[0]).offset(addend as i32),
            (Op::Sub, Some(addend)) => Linear::of(graph, node.args[0]).offset((addend as i32).wrapping_neg()),
            _ => Linear::term(value),
        }
    }

    /// Also looks through one more addition or subtraction in each term, to recognize a sum that was emitted.
    pub fn expanded(&self, graph: &Graph) -> Linear {
        self.terms.iter().fold(self.constant.into(), |sum: Linear, &(value, factor)| {
            let term = match (graph[value].op, &graph[value].args[..]) {
                (Op::Add, &[a, b]) => Linear::of(graph, a).plus(&Linear::of(graph, b)),
                (Op::Sub, &[a, b]) => Linear::of(graph, a).minus(&Linear::of(graph, b)),
                _ => Linear::term(value),
            };
            sum.plus_times(&term, factor)
        })
    }

    pub fn term(value: Value) -> Linear {
        Linear { terms: smallvec![(value, 1)], constant: 0 }
    }

    pub fn as_constant(&self) -> Option<i32> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn offset(&self, by: i32) -> Linear {
        Linear { terms: self.terms.clone(), constant: self.constant.wrapping_add(by) }
    }

    pub fn times(&self, factor: i32) -> Linear {
        Linear::default().plus_times(self, factor)
    }

    pub fn plus(&self, other: &Linear) -> Linear {
        self.plus_times(other, 1)
    }

    pub fn minus(&self, other: &Linear) -> Linear {
        self.plus_times(other, -1)
    }

    pub fn plus_times(&self, other: &Linear, factor: i32) -> Linear {
        let mut sum = self.offset(other.constant.wrapping_mul(factor));
        for &(value, times) in &other.terms {
            let times = times.wrapping_mul(factor);
            match sum.terms.binary_search_by_key(&value, |term| term.0) {
                Ok(index) => sum.terms[index].1 = sum.terms[index].1.wrapping_add(times),
                Err(index) => sum.terms.insert(index, (value, times)),
            }
        }
        sum.terms.retain(|term| term.1 != 0);
        sum
    }
}

impl Nest<'_> {
    /// Computes a sum at the end of `block`, with the terms from outer loops first so that their part can be hoisted.
    pub fn sum(&mut self, block: Block, linear: &Linear) -> Value {
        let mut terms = linear.terms.clone();
        terms.sort_by_key(|&(value, factor)| (factor == -1, self.home(value).map(|home| self.cfg.depth(home))));
        let mut total = None;
        for (value, factor) in terms {
            total = Some(match (total, factor) {
                (None, -1) => self.emit(block, Op::Neg, Type::Int, &[value]),
                (Some(total), -1) => self.emit(block, Op::Sub, Type::Int, &[total, value]),
                _ => {
                    let term = if factor == 1 { value } else { self.emit_with(block, Op::Mul, value, factor) };
                    total.map_or(term, |total| self.emit(block, Op::Add, Type::Int, &[total, term]))
                }
            });
        }
        match total {
            None => self.graph.int(linear.constant),
            Some(total) if linear.constant == 0 => total,
            Some(total) => self.emit_with(block, Op::Add, total, linear.constant),
        }
    }

    /// Emits a multiplication only if neither side is constant.
    pub fn product(&mut self, block: Block, left: &Linear, right: &Linear) -> Linear {
        match (left.as_constant(), right.as_constant()) {
            (Some(factor), _) => right.times(factor),
            (_, Some(factor)) => left.times(factor),
            _ => self.combine(block, Op::Mul, left, right),
        }
    }

    /// Emits an `Int` operation on two sums.
    pub fn combine(&mut self, block: Block, op: Op, left: &Linear, right: &Linear) -> Linear {
        let args = [self.sum(block, left), self.sum(block, right)];
        let result = self.emit(block, op, Type::Int, &args);
        Linear::of(self.graph, result)
    }
}
