//! Runs hand-built and random loops before and after the passes, which must not change what they do.

mod machine;
mod program;
mod random;

use basalt_graph::Condition::{Ge, Gt, Le, Lt, Ne};
use basalt_graph::{Context, Graph, Op, VectorOp, verify};
use basalt_jit_interface::Options;
use basalt_jit_interface::testing::Traps;
use basalt_layout::site::Reason;
use basalt_optimizer::canonicalize;
use machine::{End, Input, Run};
use program::Program;

const STEPS: usize = 2_000_000;

type Pass = fn(&mut Graph, &mut Context<'_>);

fn optimize(original: &Graph, traps: &Traps, use_hvx: bool) -> Graph {
    let passes: [Pass; 14] = [
        |_, _| {},
        crate::rotate,
        crate::hoist,
        crate::specialize,
        crate::unroll_fully,
        crate::vectorize,
        crate::remove_polls,
        crate::promote_stores,
        crate::reuse_elements,
        crate::unroll,
        crate::reduce_strength,
        crate::reassociate,
        crate::hoist,
        crate::remove_outer_polls,
    ];
    let (mut graph, options) = (original.clone(), Options { use_hvx, ..Options::default() });
    let mut context = Context::new(traps, &options);
    for (index, pass) in passes.into_iter().enumerate() {
        pass(&mut graph, &mut context);
        verify(&graph).unwrap_or_else(|why| panic!("after pass {index}: {why}\n{}", graph.display(traps)));
        canonicalize::run(&mut graph, &mut context);
    }
    graph
}

/// Compiles again after each failed speculation, as the VM would. Gives the last run and the speculations that failed,
/// unless the program runs for too long.
fn check(original: &Graph, input: &Input, steps: usize) -> Option<(Run, Vec<Reason>)> {
    let expected = Some(machine::run(original, input, steps)).filter(|run| run.end != End::OutOfSteps)?;
    let mut traps = Traps::default();
    loop {
        let graph = optimize(original, &traps, false);
        let run = machine::run(&graph, input, 2 * steps);
        match run.end {
            End::Deoptimized(trap, _) if !matches!(trap.reason, Reason::Null | Reason::Range) => {
                assert!(!traps.0.contains(&trap), "{trap:?} was repeated");
                traps.0.push(trap);
            }
            _ => {
                assert_eq!((&run.end, &run.memory), (&expected.end, &expected.memory), "{input:?}");
                return Some((run, traps.0.iter().map(|trap| trap.reason).collect()));
            }
        }
    }
}

fn input(length: usize, numbers: [i32; 2]) -> Input {
    Input { arrays: [Some(0), Some(1)], numbers, lengths: [length; 2] }
}

fn outcome(graph: &Graph, input: &Input) -> (Run, Vec<Reason>) {
    check(graph, input, STEPS).expect("it ends")
}

fn count(run: &Run, op: &str) -> usize {
    run.counts.get(op).copied().unwrap_or(0)
}

/// `a[i] += b[m + i]`
fn add_arrays() -> Graph {
    Program::build(|p| {
        p.each(|p, i| {
            let shifted = p.op(Op::Add, p.numbers[0], i);
            let (old, term) = (p.load(0, i), p.load(1, shifted));
            let sum = p.op(Op::Add, old, term);
            p.store(0, i, sum);
        })
    })
}

#[test]
fn a_counted_loop_keeps_no_check_and_no_poll() {
    let (run, failed) = outcome(&add_arrays(), &input(500, [3, 400]));
    assert!(failed.is_empty() && count(&run, "guard") <= 8 && count(&run, "poll") == 0, "{:?}", run.counts);
    assert!(count(&run, "count_down") <= 400 / 2, "it is unrolled");
}

#[test]
fn a_loop_that_fails_midway_is_compiled_again_and_fails_there() {
    let (run, failed) = outcome(&add_arrays(), &input(100, [30, 100]));
    assert_eq!(failed, [Reason::Hoisted]);
    assert!(matches!(run.end, End::Deoptimized(_, variables) if variables[0] == 70));
}

#[test]
fn a_loop_that_never_runs_checks_nothing() {
    let (run, failed) = outcome(&add_arrays(), &Input { arrays: [None; 2], ..input(0, [-5, 0]) });
    assert!(failed.is_empty() && count(&run, "guard") == 0);
}

#[test]
fn arrays_that_overlap_end_their_streams() {
    let same = Input { arrays: [Some(0); 2], ..input(100, [1, 90]) };
    assert_eq!(outcome(&add_arrays(), &same).1, [Reason::Overlap]);
}

#[test]
fn a_long_loop_is_cut_into_strips() {
    let (run, failed) = outcome(&add_arrays(), &input(200_000, [0, 200_000]));
    assert_eq!(failed, [Reason::LongLoop]);
    assert!((1..20).contains(&count(&run, "poll")) && run.longest_stretch < 200_000, "{}", run.longest_stretch);
}

#[test]
fn a_small_nest_has_no_poll_until_it_has_run_long() {
    let graph = Program::build(|p| {
        let (zero, eight) = (p.int(0), p.int(8));
        p.count(1, (zero, Lt, eight, 1), |p, row| p.each(|p, i| p.store(0, i, row)))
    });
    assert_eq!(count(&outcome(&graph, &input(100, [0, 100])).0, "poll"), 0);
    assert_eq!(count(&outcome(&graph, &input(20_000, [0, 20_000])).0, "poll"), 8);
}

#[test]
fn trip_counts_are_exact_up_to_the_ends_of_int() {
    for (condition, step) in [(Lt, 1), (Le, 1), (Lt, 3), (Le, 4), (Gt, -1), (Ge, -2), (Gt, -7), (Ne, 1), (Ne, -1)] {
        let graph = Program::build(|p| {
            p.count(0, (p.numbers[0], condition, p.numbers[1], step), |p, i| {
                p.variables[1] = p.op(Op::Xor, p.variables[1], i)
            })
        });
        let mut ended = 0;
        for base in [0, i32::MAX - 9, i32::MIN + 9] {
            for (from, to) in [(-9, 9), (-9, 8), (9, -9), (9, -8), (0, 0), (0, 1), (1, 0), (-7, 5), (5, -7)] {
                ended += usize::from(check(&graph, &input(0, [base + from, base + to]), 1000).is_some());
            }
        }
        assert!(ended >= 15, "{condition:?} {step}");
    }
}

#[test]
fn a_variable_step_is_counted_by_division() {
    let graph = Program::build(|p| {
        p.repeat(|p| {
            let goes_on = p.op(Op::Compare(Lt), p.variables[0], p.numbers[1]);
            p.break_unless(goes_on, 0);
            p.store(0, p.variables[0], p.numbers[0]);
            p.variables[0] = p.op(Op::Add, p.variables[0], p.numbers[0]);
        })
    });
    for limit in [699, 700, 701] {
        assert!(count(&outcome(&graph, &input(701, [7, limit])).0, "guard") < 20);
    }
    assert_eq!(outcome(&graph, &input(10, [-1, 5])).1, [Reason::LoopLimit]);
}

#[test]
fn an_index_that_wraps_around_is_not_taken_for_one_in_range() {
    let graph = Program::build(|p| {
        p.each(|p, i| {
            let index = p.op(Op::Mul, i, p.numbers[0]);
            p.store(0, index, i);
        })
    });
    assert!(outcome(&graph, &input(50, [5, 10])).1.is_empty());
    assert_eq!(outcome(&graph, &input(50, [1 << 30, 5])).1, [Reason::Hoisted]);
}

#[test]
fn a_load_stays_behind_the_branch_that_makes_it_safe() {
    let graph = Program::build(|p| {
        p.each(|p, i| {
            let element = p.load(0, i);
            let is_rare = p.with(Op::Compare(Gt), element, 1000);
            p.when(is_rare, |p| p.variables[1] = p.load(1, p.numbers[0]));
        })
    });
    let (_, failed) = outcome(&graph, &Input { arrays: [Some(0), None], ..input(20, [0, 20]) });
    assert_eq!(failed, [Reason::HoistedEarly]);
}

#[test]
fn an_invariant_branch_is_taken_once() {
    let graph = Program::build(|p| {
        p.each(|p, i| {
            let wanted = p.with(Op::Compare(Gt), p.numbers[0], 0);
            p.when(wanted, |p| p.store(0, i, i));
        })
    });
    assert!(count(&outcome(&graph, &input(400, [1, 400])).0, "branch") < 400);
}

#[test]
fn a_store_to_one_element_moves_after_the_loop() {
    let graph = Program::build(|p| {
        p.each(|p, i| {
            let (old, term) = (p.load(0, p.numbers[0]), p.load(1, i));
            let sum = p.op(Op::Add, old, term);
            p.store(0, p.numbers[0], sum);
        })
    });
    assert_eq!(count(&outcome(&graph, &input(100, [7, 100])).0, "store"), 1);
}

#[test]
fn a_recurrence_through_memory_stays_in_registers() {
    let graph = Program::build(|p| {
        p.each(|p, i| {
            let [next, target] = [1, 2].map(|ahead| p.with(Op::Add, i, ahead));
            let (older, newer) = (p.load(0, i), p.load(0, next));
            let sum = p.op(Op::Add, older, newer);
            p.store(0, target, sum);
        })
    });
    assert_eq!(count(&outcome(&graph, &input(100, [0, 97])).0, "load"), 2);
}

#[test]
fn a_short_constant_loop_disappears() {
    let graph = Program::build(|p| {
        let (zero, four) = (p.int(0), p.int(4));
        p.count(0, (zero, Lt, four, 1), |p, i| p.store(0, i, i))
    });
    assert_eq!(count(&outcome(&graph, &input(4, [0, 0])).0, "branch"), 0);
}

#[test]
fn a_search_without_a_counter_is_bounded_by_its_array() {
    let graph = Program::build(|p| {
        p.repeat(|p| {
            let element = p.load(0, p.variables[0]);
            let differs = p.op(Op::Compare(Ne), element, p.numbers[0]);
            p.break_unless(differs, 0);
            p.variables[0] = p.with(Op::Add, p.variables[0], 1);
        })
    });
    assert_eq!(count(&outcome(&graph, &input(100, [18, 0])).0, "poll"), 0);
    assert!(count(&outcome(&graph, &input(100_000, [18, 0])).0, "poll") > 0);
}

fn vector_ops(graph: &Graph) -> Vec<Op> {
    let graph = optimize(graph, &Traps::default(), true);
    let values = graph.reverse_postorder().into_iter().flat_map(|block| graph[block].values());
    values.map(|value| graph[value].op).filter(|op| op.name().starts_with("vector")).collect()
}

#[test]
fn only_loops_without_a_near_dependence_are_vectorized() {
    let copy_from = |distance| {
        Program::build(|p| {
            p.each(|p, i| {
                let (source, target) = (p.with(Op::Add, i, 40 + distance), p.with(Op::Add, i, 40));
                let element = p.load(0, source);
                p.store(0, target, element);
            })
        })
    };
    assert_eq!(
        [1, -1, -31, -32].map(|distance| vector_ops(&copy_from(distance)).is_empty()),
        [false, true, true, false]
    );
}

#[test]
fn a_conditional_maximum_is_a_reduction() {
    let graph = Program::build(|p| {
        p.each(|p, i| {
            let element = p.load(0, i);
            let is_greater = p.op(Op::Compare(Gt), element, p.variables[1]);
            p.when(is_greater, |p| p.variables[1] = element);
        })
    });
    assert!(vector_ops(&graph).iter().any(|op| matches!(op, Op::Vector(VectorOp::Max, _))));
}
