//! Pins the shape of the code for small graphs. The Java programs under `tests/` show that such code is right.

use crate::compile::translate;
use basalt_graph::{Access, Condition, FrameState, Graph, Node, Op, Place, Type, Value};
use basalt_jit_interface::{CompiledMethod, Options, Symbol};
use basalt_layout::foreign::ExitCall;
use basalt_layout::site::{self, Location, Reason, Resume, Trap};
use basalt_layout::{Kind, MethodId, Storage};

const METHOD: MethodId = MethodId(0x1000);

/// A graph of one block.
struct Method(Graph);

impl Method {
    fn new<const N: usize>(types: [Type; N]) -> (Method, [Value; N]) {
        let mut method = Method(Graph::new(METHOD, None, types.to_vec()));
        let parameters = std::array::from_fn(|index| method.add(Op::Parameter(index as u16), types[index], &[]));
        (method, parameters)
    }

    fn add(&mut self, op: Op, ty: Type, arguments: &[Value]) -> Value {
        self.0.append(Graph::ENTRY, Node::new(op, ty, arguments))
    }

    fn with_constant(&mut self, op: Op, value: Value, constant: i32) -> Value {
        let constant = self.0.int(constant);
        self.add(op, Type::Int, &[value, constant])
    }

    fn add_with_locals(&mut self, op: Op, arguments: &[Value], locals: &[Value]) {
        let state = self.0.states.push(FrameState {
            method: METHOD,
            bci: 7,
            resume: Resume::At,
            caller: None,
            values: locals.to_vec(),
            local_count: locals.len() as u16,
            stack_count: 0,
            objects: Vec::new(),
        });
        self.0.append(Graph::ENTRY, Node::new(op, Type::Void, arguments).with_state(state));
    }

    /// The compiled method and the listing of its packets.
    fn returning(mut self, result: &[Value]) -> (CompiledMethod, String) {
        self.0.terminate(Graph::ENTRY, Node::new(Op::Return, Type::Void, result), &[]);
        let options = Options { verify: true, print_graphs: Some(String::new()), ..Options::default() };
        let mut report = String::new();
        let compiled = translate(&self.0, &options, &mut report).unwrap();
        (compiled, report.lines().filter(|line| line.contains('{')).collect::<Vec<_>>().join("\n"))
    }
}

#[track_caller]
fn assert_one_packet(listing: &str, instruction: &str) {
    assert!(listing.lines().count() == 1 && listing.contains(instruction), "{listing}");
}

#[test]
fn a_product_or_a_shift_joins_the_operation_that_uses_it() {
    let (mut method, [total, left, right]) = Method::new([Type::Int; 3]);
    let product = method.add(Op::Mul, Type::Int, &[left, right]);
    let sum = method.add(Op::Add, Type::Int, &[total, product]);
    assert_one_packet(&method.returning(&[sum]).1, "r0 += mpyi(r1,r2)");

    let (mut method, [total, word]) = Method::new([Type::Int; 2]);
    let rotated = method.with_constant(Op::RotateLeft, word, 7);
    let mixed = method.add(Op::Xor, Type::Int, &[rotated, total]);
    assert_one_packet(&method.returning(&[mixed]).1, "r0 ^= rol(r1,#7)");
}

#[test]
fn a_bit_field_and_a_clamp_take_one_instruction() {
    let (mut method, [word]) = Method::new([Type::Int]);
    let shifted = method.with_constant(Op::Shr, word, 5);
    let field = method.with_constant(Op::And, shifted, 0x3f);
    assert_one_packet(&method.returning(&[field]).1, "r0 = extractu(r0,#6,#5)");

    let (mut method, [word]) = Method::new([Type::Int]);
    let raised = method.with_constant(Op::Max, word, -32768);
    let clamped = method.with_constant(Op::Min, raised, 32767);
    assert_one_packet(&method.returning(&[clamped]).1, "r0 = sath(r0)");
}

#[test]
fn a_field_is_updated_in_memory_unless_a_store_comes_between() {
    let field = Access::new(Place::Header, Storage::Int, 12);
    for is_overwritten in [false, true] {
        let (mut method, [object, other, value]) = Method::new([Type::Reference, Type::Reference, Type::Int]);
        let old = method.add(Op::Load(field), Type::Int, &[object]);
        if is_overwritten {
            method.add(Op::Store(field), Type::Void, &[other, value]);
        }
        let new = method.with_constant(Op::Add, old, -3);
        method.add(Op::Store(field), Type::Void, &[object, new]);
        let listing = method.returning(&[]).1;
        assert_eq!(listing.contains("memw(r0+#12) -= #3"), !is_overwritten, "{listing}");
    }
}

#[test]
fn a_leaf_builds_its_frame_only_to_deoptimize() {
    let (mut method, [object, number]) = Method::new([Type::Reference, Type::Long]);
    let null = method.0.constant(Type::Reference, 0);
    let is_object = method.add(Op::Compare(Condition::Ne), Type::Bool, &[object, null]);
    let trap = Trap { reason: Reason::Null, method: METHOD, bci: 7 };
    method.add_with_locals(Op::Guard(trap), &[is_object], &[object, number, Value::DEAD]);
    let (compiled, listing) = method.returning(&[]);

    let (hot, cold) = listing.split_once("jumpr r31").unwrap();
    assert!(!hot.contains("allocframe") && cold.contains("allocframe"), "{listing}");
    let [site] = &compiled.sites[..] else { panic!("{:?}", compiled.sites) };
    let at = |kind, number| site::Value::At(kind, Location::Register(number));
    assert_eq!(site.frames[0].locals, [at(Kind::Reference, 0), at(Kind::Long, 2), site::Value::Dead]);
    assert_eq!((site.trap, &site.references[..]), (Some(trap), &[Location::Register(0)][..]));
}

#[test]
fn a_reference_that_outlives_a_call_is_in_the_frame_and_its_map() {
    let (mut method, [object]) = Method::new([Type::Reference]);
    let own_cell = method.0.int(METHOD.0 as i32);
    method.add_with_locals(Op::Call(false), &[own_cell, object], &[]);
    let (compiled, listing) = method.returning(&[object]);
    assert!(!listing.contains("callr"), "{listing}");
    assert_eq!((compiled.frame_bytes, &compiled.sites[0].references[..]), (8, &[Location::Frame(-8)][..]));
}

#[test]
fn every_exit_call_has_a_legal_stub() {
    let stubs = crate::stubs(&Options { verify: true, ..Options::default() });
    let symbols: Vec<Symbol> = stubs.entries.iter().map(|entry| entry.0).collect();
    assert!(symbols.contains(&Symbol::Enter));
    assert!(ExitCall::ALL.iter().all(|&call| symbols.contains(&Symbol::Exit(call))));
}
