//! Runs a scalar graph. It panics at a store outside an array or a load far outside, and at a stream that breaks its promise.

use basalt_graph::{Block, Cfg, Graph, Op, Place, Stream, Table, Value};
use basalt_layout::object::ELEMENTS_OFFSET;
use basalt_layout::site::Trap;
use rustc_hash::FxHashMap;

/// The arrays lie this far apart, after null.
const SPACING: i32 = 1 << 28;

/// How many elements around an array can be read, and what they hold.
const MARGIN: i32 = 16;
const GARBAGE: i32 = 0x5eed_f00d;

#[derive(Clone, Debug)]
pub struct Input {
    /// Which array each reference parameter is, if any.
    pub arrays: [Option<usize>; 2],
    pub numbers: [i32; 2],
    pub lengths: [usize; 2],
}

#[derive(Debug, PartialEq)]
pub enum End {
    Returned(i32),
    Deoptimized(Trap, Vec<i32>),
    OutOfSteps,
}

pub struct Run {
    pub end: End,
    pub memory: [Vec<i32>; 2],
    /// How often each kind of node ran.
    pub counts: FxHashMap<&'static str, usize>,
    /// The most nodes that ran between two polls.
    pub longest_stretch: usize,
}

struct Machine<'a> {
    graph: &'a Graph,
    values: Table<Value, i32>,
    run: Run,
    stretch: usize,
    /// For each address that the present loop has touched: in which streams and iterations, and whether to write.
    touches: FxHashMap<i32, Vec<(Stream, usize, bool)>>,
    iteration: usize,
}

pub fn run(graph: &Graph, input: &Input, mut steps: usize) -> Run {
    let memory = [0, 1].map(|array| (0..input.lengths[array]).map(|at| (at * 7 + array * 3) as i32 % 23 - 4).collect());
    let run = Run { end: End::OutOfSteps, memory, counts: FxHashMap::default(), longest_stretch: 0 };
    let values = Table::filled(graph.nodes.len(), 0);
    let mut machine = Machine { graph, values, run, stretch: 0, touches: FxHashMap::default(), iteration: 0 };
    let [a, b] = input.arrays.map(|array| array.map_or(0, |array| SPACING * (array as i32 + 1)));
    let (cfg, parameters, mut block) = (Cfg::new(graph), [a, b, input.numbers[0], input.numbers[1]], Graph::ENTRY);
    while steps > 0 {
        steps -= 1;
        if let Err(end) =
            graph[block].nodes.iter().chain([&graph[block].exit]).try_for_each(|&it| machine.step(it, &parameters))
        {
            machine.run.end = end;
            break;
        }
        let takes_second = graph[graph[block].exit].args.first().is_some_and(|&test| machine.get(test) == 0);
        let next = graph[block].successors[usize::from(takes_second)].to;
        machine.follow(&cfg, block, next);
        block = next;
    }
    machine.run
}

impl Machine<'_> {
    fn get(&self, value: Value) -> i32 {
        self.graph.as_constant(value).map_or_else(|| self.values[value], |bits| bits as i32)
    }

    fn follow(&mut self, cfg: &Cfg, from: Block, to: Block) {
        let (graph, index) = (self.graph, self.graph[to].input_index(from));
        let inputs: Vec<_> = graph[to].phis.iter().map(|&phi| self.get(graph[phi].args[index])).collect();
        graph[to].phis.iter().zip(inputs).for_each(|(&phi, input)| self.set(phi, input));
        self.iteration += usize::from(cfg.is_back_edge(from, to));
        if cfg.loop_of(from) != cfg.loop_of(to) {
            self.touches.clear();
        }
    }

    fn set(&mut self, value: Value, bits: i32) {
        let range = self.graph.fact(value).range(self.graph[value].ty);
        assert!((range.min..=range.max).contains(&bits.into()), "{value:?} is {bits}, outside {range:?}");
        self.values[value] = bits;
    }

    fn element(&mut self, address: i32, place: Place, writes: bool) -> Option<&mut i32> {
        if let Place::Stream(_, stream) = place {
            let earlier = self.touches.entry(address).or_default();
            for &(other, iteration, _) in earlier.iter().filter(|touch| writes || touch.2) {
                assert!(
                    other == stream && (stream.carried || iteration == self.iteration),
                    "{stream:?} meets {other:?}"
                );
            }
            earlier.retain(|touch| (touch.0, touch.2) != (stream, writes));
            earlier.push((stream, self.iteration, writes));
        }
        let array = &mut self.run.memory[((address + SPACING / 2) / SPACING - 1) as usize];
        let index = ((address + SPACING / 2) % SPACING - SPACING / 2 - ELEMENTS_OFFSET as i32) / 4;
        assert!((-MARGIN..array.len() as i32 + MARGIN).contains(&index), "element {index} cannot be read");
        array.get_mut(index as usize)
    }

    fn step(&mut self, value: Value, parameters: &[i32]) -> Result<(), End> {
        let node = &self.graph[value];
        let args: Vec<_> = node.args.iter().map(|&arg| self.get(arg)).collect();
        *self.run.counts.entry(node.op.name()).or_default() += 1;
        self.stretch = if node.op == Op::Poll { 0 } else { self.stretch + 1 };
        self.run.longest_stretch = self.run.longest_stretch.max(self.stretch);
        let address = |access: basalt_graph::Access, parts: &[i32]| {
            parts[0].wrapping_add(access.offset).wrapping_add(parts.get(1).map_or(0, |index| index << access.scale))
        };
        let result = match (node.op, &args[..]) {
            (Op::Poll | Op::Jump | Op::Branch, _) | (Op::Guard(_), [1]) => 0,
            (Op::Guard(trap) | Op::Deoptimize(trap), _) => {
                return Err(End::Deoptimized(trap, self.graph.state_uses(value).map(|used| self.get(used)).collect()));
            }
            (Op::Return, &[result]) => return Err(End::Returned(result)),
            (Op::Parameter(index), _) => parameters[usize::from(index)],
            (Op::Length, &[array]) => self.run.memory[(array / SPACING - 1) as usize].len() as i32,
            (Op::Load(access), parts) => {
                self.element(address(access, parts), access.place, false).map_or(GARBAGE, |it| *it)
            }
            (Op::Store(access), &[ref parts @ .., stored]) => {
                *self.element(address(access, parts), access.place, true).expect("a store stays inside") = stored;
                0
            }
            (Op::CountDown, &[count]) => {
                assert_ne!(count, 0, "a hardware loop would run once");
                count.wrapping_sub(1)
            }
            (Op::Select, &[test, then, otherwise]) => [otherwise, then][test as usize],
            (Op::Not, &[test]) => 1 - test,
            (op, _) => {
                let [a, b] = [0, args.len() - 1].map(|index| args[index].into());
                basalt_simplify::evaluate(op, node.ty, basalt_graph::Type::Int, a, b).expect("it is arithmetic") as i32
            }
        };
        self.set(value, result);
        Ok(())
    }
}
