//! Random expressions must keep their values through every rule, and stay inside the ranges derived for them.

use crate::{Simplifier, evaluate};
use basalt_graph::{Condition, Context, Graph, Op, Range, Type, Value};
use basalt_jit_interface::Options;
use basalt_jit_interface::testing::Traps;
use basalt_layout::{MethodId, Storage};
use proptest::prelude::*;
use proptest::sample::select;

const ARITHMETIC: &[Op] = &[Op::Add, Op::Sub, Op::Mul, Op::Div, Op::Rem, Op::Min, Op::Max, Op::And, Op::Or, Op::Xor];
const SHIFTS: &[Op] = &[Op::Shl, Op::Shr, Op::Ushr, Op::RotateLeft];
const UNARY: &[Op] = &[Op::Neg, Op::Abs, Op::ReverseBytes];
const NARROW: &[Storage] = &[Storage::Byte, Storage::Char, Storage::Short];
const CONDITIONS: &[Condition] = {
    use Condition::*;
    &[Eq, Ne, Lt, Le, Gt, Ge, Below, BelowEq, Above, AboveEq]
};

/// Operands count back from the newest value, so that patterns form.
#[derive(Clone, Debug)]
enum Step {
    Binary(Op, usize, usize),
    WithConstant(Op, usize, i64),
    Unary(Op, usize),
    Narrow(Storage, usize),
    Select(Condition, [usize; 4]),
    /// Tells the simplifier how a comparison came out, as a guard would.
    Assume(Condition, usize, usize),
    Constant(i64),
}

fn number() -> impl Strategy<Value = i64> {
    let near_power = (0..64u32, -1..2i64, any::<bool>()).prop_map(|(bit, nudge, negative)| {
        let power = (1i64 << bit).wrapping_add(nudge);
        if negative { power.wrapping_neg() } else { power }
    });
    prop_oneof![-4..40i64, near_power, any::<i64>()]
}

fn step() -> impl Strategy<Value = Step> {
    let back = || 0..3usize;
    prop_oneof![
        3 => (select(ARITHMETIC), back(), back()).prop_map(|(op, a, b)| Step::Binary(op, a, b)),
        4 => (select([ARITHMETIC, SHIFTS].concat()), back(), number()).prop_map(|(op, a, b)| Step::WithConstant(op, a, b)),
        1 => (select(UNARY), back()).prop_map(|(op, a)| Step::Unary(op, a)),
        1 => (select(NARROW), back()).prop_map(|(storage, a)| Step::Narrow(storage, a)),
        2 => (select(CONDITIONS), [back(), back(), back(), back()]).prop_map(|(test, args)| Step::Select(test, args)),
        2 => (select(CONDITIONS), back(), back()).prop_map(|(test, a, b)| Step::Assume(test, a, b)),
        1 => number().prop_map(Step::Constant),
    ]
}

fn wrap(ty: Type, bits: i64) -> i64 {
    if ty == Type::Int { (bits as i32).into() } else { bits }
}

fn value_of(graph: &Graph, value: Value, inputs: &[i64; 2]) -> i64 {
    let node = &graph[value];
    let arg = |index: usize| node.args.get(index).map_or(0, |&arg| value_of(graph, arg, inputs));
    match node.op {
        Op::Const(bits) => bits,
        Op::Parameter(index) => inputs[usize::from(index)],
        Op::Select => arg(if arg(0) != 0 { 1 } else { 2 }),
        op => wrap(node.ty, evaluate(op, node.ty, graph[node.args[0]].ty, arg(0), arg(1)).expect("no divisor is zero")),
    }
}

/// A value in the graph, and what plain evaluation gives for it.
type Term = (Value, i64);

fn apply(ir: &mut Simplifier<'_, '_>, op: Op, ty: Type, terms: &[Term]) -> Option<Term> {
    let expected = evaluate(op, ty, ir.graph[terms[0].0].ty, terms[0].1, terms.get(1).map_or(0, |term| term.1))?;
    let args: Vec<_> = terms.iter().map(|term| term.0).collect();
    Some((ir.op(op, ty, &args), wrap(ty, expected)))
}

fn take(ir: &mut Simplifier<'_, '_>, ty: Type, step: &Step, terms: &[Term]) -> Option<Term> {
    let at = |back: usize| terms[terms.len() - 1 - back.min(terms.len() - 1)];
    let mut constant = |ty, bits| (ir.graph.constant(ty, bits), wrap(ty, bits));
    match *step {
        Step::Constant(bits) => Some(constant(ty, bits)),
        Step::Binary(op, a, b) => apply(ir, op, ty, &[at(a), at(b)]),
        Step::WithConstant(op, a, bits) => {
            let b = if SHIFTS.contains(&op) {
                constant(Type::Int, bits & i64::from(ty.bits() - 1))
            } else {
                constant(ty, bits)
            };
            apply(ir, op, ty, &[at(a), b])
        }
        Step::Unary(op, a) => apply(ir, op, ty, &[at(a)]),
        Step::Narrow(storage, a) if ty == Type::Int => apply(ir, Op::Narrow(storage), ty, &[at(a)]),
        Step::Narrow(_, a) => {
            apply(ir, Op::Convert, Type::Int, &[at(a)]).and_then(|low| apply(ir, Op::Convert, ty, &[low]))
        }
        Step::Select(condition, [a, b, then, otherwise]) => {
            let (test, holds) = apply(ir, Op::Compare(condition), Type::Bool, &[at(a), at(b)])?;
            Some((ir.select(test, at(then).0, at(otherwise).0), at(if holds != 0 { then } else { otherwise }).1))
        }
        Step::Assume(condition, a, b) => {
            let (test, holds) = apply(ir, Op::Compare(condition), Type::Bool, &[at(a), at(b)])?;
            assert_ne!(ir.truth(test), Some(holds == 0));
            ir.assume(test, holds != 0);
            None
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 20_000, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn expressions_keep_their_values(
        ty in select(&[Type::Int, Type::Long][..]),
        inputs in [number(), number()],
        steps in prop::collection::vec(step(), 1..9),
    ) {
        let (vm, options, inputs) = (Traps::default(), Options::default(), inputs.map(|bits| wrap(ty, bits)));
        let (mut graph, mut cx) = (Graph::new(MethodId(0), None, vec![ty; 2]), Context::new(&vm, &options));
        let mut ir = Simplifier::new(&mut graph, &mut cx);
        let mut terms: Vec<Term> = (0..2).map(|index| (ir.op(Op::Parameter(index), ty, &[]), inputs[usize::from(index)])).collect();
        for step in &steps {
            terms.extend(take(&mut ir, ty, step, &terms));
        }
        for (value, expected) in terms {
            prop_assert_eq!(value_of(ir.graph, value, &inputs), expected);
            prop_assert!(ir.range(value).contains(Range::new(expected, expected)));
        }
    }
}
