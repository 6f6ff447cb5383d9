//! The facts about a node that follow from those about its arguments.

use crate::Simplifier;
use basalt_graph::{Effect, Fact, Graph, Node, Op, Range, Referent, Type, Value};
use basalt_layout::Storage;

impl Simplifier<'_, '_> {
    /// Records in the graph what holds wherever the node is computed, and learns what holds only here.
    pub(crate) fn derive_facts(&mut self, value: Value) {
        let (graph, node) = (&*self.graph, &self.graph[value]);
        match node.op {
            Op::New(class) | Op::NewArray(class) | Op::Box(class, ..) => {
                self.graph.set_fact(value, Fact::Referent(Referent::exactly(class)));
            }
            Op::Select if node.ty == Type::Reference => {
                let fact = self.fact(node.args[1]).union(self.fact(node.args[2]), self.vm());
                self.learn(value, fact);
            }
            _ if node.ty.is_integer() => {
                let anywhere = range_of(graph, node, &|arg| graph.fact(arg).range(graph[arg].ty));
                let here = range_of(graph, node, &|arg| self.range(arg));
                if anywhere.is_some() || node.op.effect() == Effect::Pure {
                    self.graph.set_fact(value, anywhere.map_or(Fact::Unknown, Fact::Range));
                }
                if let Some(range) = here.filter(|_| here != anywhere) {
                    self.learn(value, Fact::Range(range));
                }
            }
            _ => {}
        }
    }
}

/// `None` if the node can have any value.
fn range_of(graph: &Graph, node: &Node, range: &dyn Fn(Value) -> Range) -> Option<Range> {
    let whole = Range::of(node.ty);
    let arg = |index: usize| range(node.args[index]);
    let count = || graph.as_constant(node.args[1]).map(|count| count as u32 % node.ty.bits());
    let result = match node.op {
        Op::Load(access) => Range::stored_as(access.storage),
        Op::Narrow(storage) => Range::stored_as(storage),
        Op::Length => Range::LENGTH,
        Op::IsSubtype => Range::stored_as(Storage::Boolean),
        Op::Order(_) => Range::new(-1, 1),
        Op::LeadingZeros | Op::TrailingZeros | Op::BitCount => Range::new(0, graph[node.args[0]].ty.bits().into()),
        Op::Convert if graph[node.args[0]].ty.is_integer() => arg(0),
        Op::Select => arg(1).union(arg(2)),
        Op::Neg => Range::new(arg(0).max.checked_neg()?, arg(0).min.checked_neg()?),
        Op::Abs => Range::new(0, magnitude(arg(0))?),
        Op::Shl => {
            product(arg(0), Range::new(1i64.checked_shl(count()?).filter(|&factor| factor > 0)?, 1 << count()?))?
        }
        Op::Shr | Op::Ushr => match (arg(0), count()) {
            (a, Some(count)) if a.min >= 0 || node.op == Op::Shr => Range::new(a.min >> count, a.max >> count),
            (a, None) if a.min >= 0 || node.op == Op::Shr => Range::new(a.min.min(0), a.max.max(0)),
            (_, count) => Range::new(0, whole.max >> count?.checked_sub(1)?),
        },
        Op::Add
        | Op::Sub
        | Op::Mul
        | Op::MulHigh
        | Op::Div
        | Op::Rem
        | Op::Min
        | Op::Max
        | Op::And
        | Op::Or
        | Op::Xor => binary_range(node.op, node.ty, arg(0), arg(1))?,
        _ => return None,
    };
    (whole.contains(result) && result != whole).then_some(result)
}

/// The range before wrapping.
fn binary_range(op: Op, ty: Type, a: Range, b: Range) -> Option<Range> {
    Some(match op {
        Op::Add => Range::new(a.min.checked_add(b.min)?, a.max.checked_add(b.max)?),
        Op::Sub => Range::new(a.min.checked_sub(b.max)?, a.max.checked_sub(b.min)?),
        Op::Mul => product(a, b)?,
        Op::MulHigh if ty == Type::Int => product(a, b).map(|wide| Range::new(wide.min >> 32, wide.max >> 32))?,
        Op::Div if b.min > 0 => Range::new(a.min.min(0) / b.min, a.max.max(0) / b.min),
        Op::Rem if b.min > 0 => Range::new(a.min.clamp(1 - b.max, 0), a.max.clamp(0, b.max - 1)),
        Op::Min => Range::new(a.min.min(b.min), a.max.min(b.max)),
        Op::Max => Range::new(a.min.max(b.min), a.max.max(b.max)),
        Op::And => Range::new(0, [a, b].iter().filter(|side| side.min >= 0).map(|side| side.max).min()?),
        Op::Or | Op::Xor => {
            let ones = low_mask(a.max.max(b.max).max(!a.min).max(!b.min));
            Range::new(if a.min >= 0 && b.min >= 0 { 0 } else { !ones }, ones)
        }
        _ => return None,
    })
}

fn product(a: Range, b: Range) -> Option<Range> {
    let corners =
        [a.min.checked_mul(b.min)?, a.min.checked_mul(b.max)?, a.max.checked_mul(b.min)?, a.max.checked_mul(b.max)?];
    Some(Range::new(*corners.iter().min()?, *corners.iter().max()?))
}

fn magnitude(range: Range) -> Option<i64> {
    Some(range.min.checked_abs()?.max(range.max.checked_abs()?))
}

/// The least `2ⁿ - 1` that is at least `value`, which is not negative.
pub(crate) fn low_mask(value: i64) -> i64 {
    u64::MAX.checked_shr(value.leading_zeros()).unwrap_or(0) as i64
}
