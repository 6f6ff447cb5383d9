//! Checks the invariants that every pass may assume of a tidy graph.

use crate::{Block, Cfg, Effect, Graph, Node, Op, State, Table, Type, Value};

macro_rules! require {
    ($condition:expr, $($why:tt)*) => {
        if !$condition {
            return Err(format!($($why)*));
        }
    };
}

pub fn verify(graph: &Graph) -> Result<(), String> {
    let cfg = Cfg::new(graph);
    let mut verifier = Verifier { graph, cfg: &cfg, positions: Table::filled(graph.nodes.len(), None) };
    for &block in &cfg.order {
        verifier.check_edges(block).map_err(|why| format!("{block:?}: {why}"))?;
        for (index, value) in graph[block].values().enumerate() {
            require!(verifier.positions[value].replace((block, index)).is_none(), "{value:?} is placed twice");
        }
    }
    for &block in &cfg.order {
        for (index, value) in graph[block].values().enumerate() {
            verifier.check_node(block, index, value).map_err(|why| format!("{value:?} in {block:?}: {why}"))?;
        }
    }
    Ok(())
}

struct Verifier<'a> {
    graph: &'a Graph,
    cfg: &'a Cfg,
    positions: Table<Value, Option<(Block, usize)>>,
}

impl Verifier<'_> {
    fn check_edges(&self, block: Block) -> Result<(), String> {
        let (graph, body) = (self.graph, &self.graph[block]);
        require!(body.exit != Value::DEAD, "it has no exit");
        let count = body.successors.len();
        let fits = match graph[body.exit].op {
            Op::Jump => count == 1,
            Op::Branch => count == 2,
            Op::Call(_) => count == 2 && body.targets().all(|to| graph[to].predecessors.len() == 1),
            Op::Switch(cases) => graph[cases].iter().all(|case| (case.1 as usize) < count) && count > 0,
            op => count == 0 && op.effect() == Effect::Control,
        };
        require!(fits, "its exit does not fit its successors");
        for to in body.targets() {
            let listed = graph[to].predecessors.iter().filter(|&&from| from == block).count();
            require!(listed == 1, "{to:?} lists it {listed} times");
            require!(
                !self.cfg.is_back_edge(block, to) || self.cfg.dominates(to, block),
                "the loop at {to:?} is irreducible"
            );
        }
        for &from in &body.predecessors {
            require!(self.cfg.is_reachable(from), "its predecessor {from:?} is unreachable");
            require!(graph[from].targets().filter(|&to| to == block).count() == 1, "{from:?} does not lead to it once");
        }
        Ok(())
    }

    fn check_node(&self, block: Block, index: usize, value: Value) -> Result<(), String> {
        let (body, node) = (&self.graph[block], &self.graph[value]);
        require!(node.op.accepts_arguments(node.args.len()), "it has {} arguments", node.args.len());
        require!((node.op == Op::Phi) == (index < body.phis.len()), "phis and other nodes are mixed");
        require!(node.op.effect() != Effect::Floats, "it should float");
        require!(node.op.effect() != Effect::Control || value == body.exit, "it should end its block");
        let needs_state = node.op.can_collect() || matches!(node.op, Op::Guard(_) | Op::Deoptimize(_) | Op::Checkpoint);
        require!(needs_state == node.state.is_some(), "its state is missing or not needed");
        if node.op == Op::Phi {
            require!(node.args.len() == body.predecessors.len(), "it does not have an input for each predecessor");
        }
        for (position, &arg) in node.args.iter().enumerate() {
            require!(arg != Value::DEAD && self.graph[arg].op != Op::Virtual, "argument {position} does not exist");
            match node.op {
                Op::Phi => self.check_available(arg, body.predecessors[position], usize::MAX)?,
                _ => self.check_available(arg, block, index)?,
            }
        }
        for used in self.graph.state_uses(value) {
            self.check_available(used, block, index)?;
            require!(self.graph[used].ty.kind().is_some(), "its state holds {used:?}, which is no Java value");
            let described = |state: State| self.graph[state].objects.iter().any(|object| object.object == used);
            require!(
                self.graph[used].op != Op::Virtual || node.state.is_some_and(described),
                "its state does not describe {used:?}"
            );
        }
        require!(self.is_well_typed(node), "its types do not fit {}", node.op.name());
        Ok(())
    }

    fn check_available(&self, used: Value, block: Block, index: usize) -> Result<(), String> {
        let available = match self.positions[used] {
            None => self.graph.floats(used),
            Some((home, position)) if home == block => position < index,
            Some((home, _)) if used == self.graph[home].exit => {
                self.cfg.dominates(self.graph[home].successors[0].to, block)
            }
            Some((home, _)) => self.cfg.dominates(home, block),
        };
        require!(available, "{used:?} does not dominate it");
        Ok(())
    }

    fn is_well_typed(&self, node: &Node) -> bool {
        use Type::*;
        let types: Vec<Type> = node.args.iter().map(|&arg| self.graph[arg].ty).collect();
        let is_address =
            |parts: &[Type]| matches!(parts, [Reference | Address | Int] | [Reference | Address | Int, Int]);
        let matches_linkage = |linkage: basalt_layout::foreign::Linkage| {
            let operands = linkage.operands.iter().map(|&kind| Type::from(kind));
            node.ty == linkage.result.into()
                && operands.eq(types.iter().map(|&ty| if ty == Address { Int } else { ty }))
        };
        match (node.op, &types[..]) {
            (Op::Add, [Reference | Address, Int]) => matches!(node.ty, Reference | Address),
            (Op::Phi, _) => node.ty != Bool && types.iter().all(|&ty| ty == node.ty),
            (
                Op::Add | Op::Sub | Op::Mul | Op::MulHigh | Op::Div | Op::Rem | Op::Neg | Op::Abs | Op::Min | Op::Max,
                _,
            )
            | (
                Op::Sqrt | Op::And | Op::Or | Op::Xor | Op::ReverseBytes | Op::ReverseBits | Op::Not | Op::Narrow(_),
                _,
            ) => types.iter().all(|&ty| ty == node.ty),
            (Op::Shl | Op::Shr | Op::Ushr | Op::RotateLeft, &[shifted, count]) => shifted == node.ty && count == Int,
            (Op::Compare(_), [a, b]) => a == b && node.ty == Bool,
            (Op::Bitcast, [from]) => from.bits() == node.ty.bits(),
            (Op::Select, &[condition, a, b]) => condition == Bool && a == node.ty && b == node.ty,
            (Op::Guard(_) | Op::Branch, [condition]) => *condition == Bool,
            (Op::Load(access), address) => is_address(address) && node.ty == access.storage.into(),
            (Op::Store(access), [address @ .., stored]) => is_address(address) && *stored == access.storage.into(),
            (Op::Leaf(call), _) => matches_linkage(call.linkage()),
            (Op::Exit(call), _) => matches_linkage(call.linkage()),
            (Op::InstanceOf(..) | Op::ClassOf | Op::Length | Op::Unwind, [object]) => *object == Reference,
            (Op::Switch(_) | Op::NewArray(_) | Op::Allocate | Op::Call(_), [first, ..]) => *first == Int,
            _ => true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Condition;
    use basalt_layout::MethodId;

    /// Returns the lesser of a parameter and zero. Gives the graph, its arms, and the phi.
    fn diamond() -> (Graph, [Block; 2], Value) {
        let mut graph = Graph::new(MethodId(0), None, vec![Type::Int]);
        let (parameter, zero) = (graph.append(Graph::ENTRY, Node::new(Op::Parameter(0), Type::Int, &[])), graph.int(0));
        let test = graph.append(Graph::ENTRY, Node::new(Op::Compare(Condition::Lt), Type::Bool, &[parameter, zero]));
        let (arms, merge) = (<[Block; 2]>::from(graph.branch(Graph::ENTRY, test, 0.5)), graph.new_block());
        arms.iter().for_each(|&arm| graph.jump(arm, merge));
        let phi = graph.add_phi(merge, Type::Int, &[parameter, zero]);
        graph.terminate(merge, Node::new(Op::Return, Type::Void, &[phi]), &[]);
        (graph, arms, phi)
    }

    fn complaint(damage: impl FnOnce(&mut Graph, [Block; 2], Value)) -> String {
        let (mut graph, arms, phi) = diamond();
        assert_eq!(verify(&graph), Ok(()));
        damage(&mut graph, arms, phi);
        verify(&graph).unwrap_err()
    }

    #[test]
    fn a_phi_needs_an_input_of_its_type_for_each_predecessor() {
        assert!(complaint(|graph, _, phi| graph[phi].args.truncate(1)).contains("each predecessor"));
        assert!(complaint(|graph, _, phi| graph[phi].args[1] = graph.constant(Type::Long, 0)).contains("types"));
    }

    #[test]
    fn a_value_must_dominate_its_uses() {
        let from_the_other_arm = |graph: &mut Graph, arms: [Block; 2], phi: Value| {
            graph[phi].args[1] = graph.append(arms[0], Node::new(Op::Neg, Type::Int, &graph[phi].args[..1]));
        };
        assert!(complaint(from_the_other_arm).contains("dominate"));
    }

    #[test]
    fn a_safepoint_needs_a_state() {
        assert!(
            complaint(|graph, arms, _| _ = graph.append(arms[0], Node::new(Op::Poll, Type::Void, &[])))
                .contains("state")
        );
    }

    #[test]
    fn a_loop_has_one_header() {
        let tangle = |graph: &mut Graph, [left, right]: [Block; 2], _| {
            for (from, to) in [(left, right), (right, left)] {
                graph.remove_exit(from);
                graph.jump(from, to);
            }
        };
        assert!(complaint(tangle).contains("irreducible"));
    }
}
