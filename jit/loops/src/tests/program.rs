//! Builds graphs from structured code, shaped as the graph builder leaves them.
//!
//! A program takes two `int` arrays and two `int`s, and has a few `int` variables, which every frame state holds.

use basalt_graph::{Access, Block, Condition, FrameState, Graph, Node, Op, State, Type, Value};
use basalt_layout::site::{Reason, Resume, Trap};
use basalt_layout::{MethodId, Storage};

pub const VARIABLES: usize = 5;
const METHOD: MethodId = MethodId(8);

/// The end of a path that is to be merged with others.
type Path = (Block, [Value; VARIABLES]);

pub struct Program {
    graph: Graph,
    block: Block,
    pub arrays: [Value; 2],
    pub numbers: [Value; 2],
    pub variables: [Value; VARIABLES],
    /// The paths that leave each loop around this point.
    breaks: Vec<Vec<Path>>,
    next_bci: u16,
}

impl Program {
    /// The graph returns a hash of the variables.
    pub fn build(code: impl FnOnce(&mut Program)) -> Graph {
        let types = [Type::Reference, Type::Reference, Type::Int, Type::Int];
        let mut graph = Graph::new(METHOD, None, types.to_vec());
        let [a, b, m, n] = [0, 1, 2, 3]
            .map(|at| graph.append(Graph::ENTRY, Node::new(Op::Parameter(at), types[usize::from(at)], &[])));
        let variables = [graph.int(0); VARIABLES];
        let mut program = Program {
            graph,
            block: Graph::ENTRY,
            arrays: [a, b],
            numbers: [m, n],
            variables,
            breaks: Vec::new(),
            next_bci: 0,
        };
        code(&mut program);
        let hash = program.variables.into_iter().reduce(|hash, variable| {
            let scaled = program.with(Op::Mul, hash, 31);
            program.op(Op::Add, scaled, variable)
        });
        program.graph.terminate(program.block, Node::new(Op::Return, Type::Void, hash.as_slice()), &[]);
        program.graph.tidy();
        program.graph
    }

    pub fn int(&mut self, value: i32) -> Value {
        self.graph.int(value)
    }

    pub fn op(&mut self, op: Op, a: Value, b: Value) -> Value {
        let ty = if matches!(op, Op::Compare(_)) { Type::Bool } else { Type::Int };
        self.graph.append(self.block, Node::new(op, ty, &[a, b]))
    }

    pub fn with(&mut self, op: Op, a: Value, b: i32) -> Value {
        let b = self.int(b);
        self.op(op, a, b)
    }

    fn state(&mut self) -> State {
        self.next_bci += 1;
        self.graph.states.push(FrameState {
            method: METHOD,
            bci: self.next_bci,
            resume: Resume::At,
            caller: None,
            values: self.variables.to_vec(),
            local_count: VARIABLES as u16,
            stack_count: 0,
            objects: Vec::new(),
        })
    }

    fn guard(&mut self, test: Value, reason: Reason) {
        let state = self.state();
        let trap = Trap { reason, method: METHOD, bci: self.next_bci };
        self.graph.append(self.block, Node::new(Op::Guard(trap), Type::Void, &[test]).with_state(state));
    }

    pub fn length(&mut self, array: usize) -> Value {
        let null = self.graph.constant(Type::Reference, 0);
        let exists = self.op(Op::Compare(Condition::Ne), self.arrays[array], null);
        self.guard(exists, Reason::Null);
        self.graph.append(self.block, Node::new(Op::Length, Type::Int, &[self.arrays[array]]))
    }

    fn check(&mut self, array: usize, index: Value) {
        let length = self.length(array);
        let is_inside = self.op(Op::Compare(Condition::Below), index, length);
        self.guard(is_inside, Reason::Range);
    }

    pub fn load(&mut self, array: usize, index: Value) -> Value {
        self.check(array, index);
        let load = Op::Load(Access::element(Storage::Int));
        self.graph.append(self.block, Node::new(load, Type::Int, &[self.arrays[array], index]))
    }

    pub fn store(&mut self, array: usize, index: Value, value: Value) {
        self.check(array, index);
        let store = Op::Store(Access::element(Storage::Int));
        self.graph.append(self.block, Node::new(store, Type::Void, &[self.arrays[array], index, value]));
    }

    fn merge(&mut self, paths: &[Path]) {
        self.block = self.graph.new_block();
        paths.iter().for_each(|path| self.graph.jump(path.0, self.block));
        self.variables = std::array::from_fn(|index| {
            let inputs: Vec<_> = paths.iter().map(|path| path.1[index]).collect();
            self.graph.add_phi(self.block, Type::Int, &inputs)
        });
    }

    pub fn when(&mut self, test: Value, code: impl FnOnce(&mut Program)) {
        let (then, otherwise) = self.graph.branch(self.block, test, 0.5);
        let skipped = (otherwise, self.variables);
        self.block = then;
        code(self);
        self.merge(&[skipped, (self.block, self.variables)]);
    }

    /// Leaves the loop that is `outward` loops around the innermost, unless `test` holds.
    pub fn break_unless(&mut self, test: Value, outward: usize) {
        let (stay, leave) = self.graph.branch(self.block, test, 0.99);
        let level = (self.breaks.len() - 1).saturating_sub(outward);
        self.breaks[level].push((leave, self.variables));
        self.block = stay;
    }

    pub fn repeat(&mut self, body: impl FnOnce(&mut Program)) {
        self.merge(&[(self.block, self.variables)]);
        let (header, phis, state) = (self.block, self.variables, self.state());
        self.graph.append(header, Node::new(Op::Poll, Type::Void, &[]).with_state(state));
        self.breaks.push(Vec::new());
        body(self);
        self.graph.jump(self.block, header);
        phis.into_iter().zip(self.variables).for_each(|(phi, next)| self.graph[phi].args.push(next));
        let breaks = self.breaks.pop().expect("it was pushed");
        self.merge(&breaks);
    }

    /// `for (variable = from; variable condition limit; variable += step)`
    pub fn count(
        &mut self,
        variable: usize,
        (from, condition, limit, step): (Value, Condition, Value, i32),
        body: impl FnOnce(&mut Program, Value),
    ) {
        self.variables[variable] = from;
        self.repeat(|program| {
            let index = program.variables[variable];
            let goes_on = program.op(Op::Compare(condition), index, limit);
            program.break_unless(goes_on, 0);
            body(program, index);
            program.variables[variable] = program.with(Op::Add, index, step);
        });
    }

    /// Counts variable 0 from zero up to the second number.
    pub fn each(&mut self, body: impl FnOnce(&mut Program, Value)) {
        let zero = self.int(0);
        self.count(0, (zero, Condition::Lt, self.numbers[1], 1), body);
    }
}
