//! Regroups chains of integer additions, and of bitwise operations, so that the operands which are ready last pass
//! through the fewest of them. Where the shifter's slots have room, two operations become one that accumulates.

use super::addresses::{increment, operation};
use super::values::{Demand, PACKET, stand_in};
use crate::operation::{Function, Instruction, build};
use basalt_isa::Opcode;
use basalt_lir::{Content, Op, Operand, Part, Variable};
use rustc_hash::FxHashMap;

/// Each operation, with the one that applies it to three operands.
const ASSOCIATIVE: [(Opcode, Opcode); 4] = [
    (Opcode::Add, Opcode::AddAccumulate),
    (Opcode::Xor, Opcode::XorWithXor),
    (Opcode::Or, Opcode::OrWithOr),
    (Opcode::And, Opcode::AndWithAnd),
];

/// Pipelining can start the work on loaded values this much ahead of that on what the last iteration left.
const CARRIED_DELAY: u32 = 3;

#[derive(Clone, Copy)]
struct Term {
    operand: Operand,
    ready: u32,
    /// Nothing else reads it, so it can be accumulated into.
    is_spare: bool,
}

/// `carried` has the loop's parameters with their next values, if the run is a loop's body. `is_shared` says whether
/// a variable has several uses in the function.
pub fn regroup(
    function: &mut Function,
    run: Vec<Instruction>,
    carried: &[(Variable, Variable)],
    is_shared: &dyn Fn(Variable) -> bool,
) -> Vec<Instruction> {
    let kinds: Vec<_> = run.iter().map(|it| kind_of(function, it)).collect();
    if kinds.iter().flatten().count() < 2 {
        return run;
    }
    // For each variable, its reader if it has just one.
    let mut readers: FxHashMap<Variable, usize> = FxHashMap::default();
    let mut demand = Demand::default();
    for (index, instruction) in run.iter().enumerate() {
        for variable in instruction.used_variables().chain(function.cold_uses(instruction).iter().copied()) {
            readers.extend(Some((variable, index)).filter(|_| !is_shared(variable)));
        }
        stand_in(function, instruction).inspect(|it| demand.add(it, 1));
    }
    let pointers: Vec<Variable> =
        run.iter().filter(|it| increment(it).is_some()).map(|it| it.uses[0].variable).collect();
    let delayed = carried.iter().filter(|it| !pointers.contains(&it.0));
    let mut ready: FxHashMap<Variable, u32> = delayed.map(|it| (it.0, CARRIED_DELAY)).collect();
    // Fusing takes a word from the packets and puts one more instruction into the upper slots.
    let surplus = demand.packets(Demand::ALL).saturating_sub(demand.packets(Demand::UPPER));
    let mut regrouper =
        Regrouper { function, output: Vec::with_capacity(run.len()), fusions: surplus / (3 * PACKET / 4) };
    let mut pending: FxHashMap<Variable, Vec<Term>> = FxHashMap::default();
    for (instruction, &kind) in run.into_iter().zip(&kinds) {
        let term = |operand: &Operand| {
            let is_own = ready.contains_key(&operand.variable) && operand.part == Part::Whole;
            let is_spare = is_own && readers.contains_key(&operand.variable);
            Term { operand: *operand, ready: ready.get(&operand.variable).copied().unwrap_or(0), is_spare }
        };
        let Some(kind) = kind else {
            let is_free = matches!(instruction.op, Op::Split);
            let time = instruction.uses.iter().map(|it| term(it).ready).max().unwrap_or(0) + u32::from(!is_free);
            let stepped = increment(&instruction).filter(|_| instruction.defs.len() == 2).map(|it| it.0);
            ready.extend(instruction.defined_variables().filter(|&it| Some(it) != stepped).map(|it| (it, time)));
            regrouper.output.push(instruction);
            continue;
        };
        let result = instruction.defs[0].variable;
        let expand = |it: &Operand| pending.remove(&it.variable).unwrap_or_else(|| vec![term(it)]);
        let mut terms: Vec<Term> = instruction.uses.iter().flat_map(expand).collect();
        if readers.get(&result).is_some_and(|&reader| kinds[reader] == Some(kind)) {
            pending.insert(result, terms);
            continue;
        }
        // A running total is added last, which leaves one operation between its values.
        let is_total = |term: &Term| carried.contains(&(term.operand.variable, result));
        let latest = terms.iter().map(|it| it.ready).max().unwrap_or(0) + terms.len().ilog2();
        terms.iter_mut().filter(|it| is_total(it)).for_each(|it| it.ready = latest);
        ready.insert(result, regrouper.combine(ASSOCIATIVE[kind], terms, result));
    }
    regrouper.output
}

pub fn is_associative(instruction: &Instruction) -> bool {
    operation(instruction).is_some_and(|operation| ASSOCIATIVE.iter().any(|it| it.0 == operation.opcode))
}

fn kind_of(function: &Function, instruction: &Instruction) -> Option<usize> {
    let opcode = operation(instruction).filter(|it| it.when.is_none())?.opcode;
    let is_number = |it: &Operand| it.is_variable() && function.content(it.variable) == Content::Bits;
    let kind = ASSOCIATIVE.iter().position(|it| it.0 == opcode)?;
    instruction.uses.iter().chain(&instruction.defs).all(is_number).then_some(kind)
}

struct Regrouper<'a> {
    function: &'a mut Function,
    output: Vec<Instruction>,
    /// How many more operations may be fused.
    fusions: u32,
}

impl Regrouper<'_> {
    /// Defines `result`, always combining the terms that are ready first, and says when it is ready.
    fn combine(&mut self, (plain, fused): (Opcode, Opcode), mut terms: Vec<Term>, result: Variable) -> u32 {
        loop {
            terms.sort_by_key(|it| std::cmp::Reverse(it.ready));
            let three = terms.last_chunk::<3>().filter(|_| self.fusions > 0);
            // Waiting for a third term must delay nothing: it is nearly ready, or a later one is still far off.
            let is_timely = |it: &&[Term; 3]| {
                it[0].ready <= it[1].ready + 1 || terms.len() <= 4 || terms[terms.len() - 4].ready > it[0].ready
            };
            let total = three.filter(is_timely).and_then(|it| it.iter().position(|it| it.is_spare));
            let mut group = terms.split_off(terms.len() - if total.is_some() { 3 } else { 2 });
            let ready = group[0].ready + 1;
            group.swap(0, total.unwrap_or(0));
            self.fusions -= u32::from(total.is_some());
            let inputs: Vec<_> = group.iter().map(|it| it.operand.into()).collect();
            let mut instruction = build(self.function, if total.is_some() { fused } else { plain }, &inputs);
            let partial = instruction.defs[0].variable;
            if terms.is_empty() {
                instruction.defs[0].variable = result;
                self.output.push(instruction);
                return ready;
            }
            self.output.push(instruction);
            terms.push(Term { operand: partial.into(), ready, is_spare: true });
        }
    }
}
