use crate::fixture::{DISCOVERED, NEXT, REFERENT, VALUE, World, instance_class};
use basalt_runtime::class::{self, InstanceKind};
use basalt_runtime::{Field, Global, Local, OutOfMemory, Reference, Thread, Weak};

/// Replaces random slots of a table with short lists, and checks the whole table against a model.
fn churn(world: &World, slots: u32, steps: u32) {
    let thread = &mut world.attach();
    let table = thread.new_array(world.objects, slots).unwrap();
    let mut model = vec![Vec::new(); slots as usize];
    let mut random = 1u32;
    for step in 0..steps {
        random = random.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let (slot, mark) = ((random >> 8) % slots, thread.handle_mark());
        let node = world.node(thread, step.into());
        thread.allocate_array(world.bytes, random >> 24).unwrap();
        let (array, node) = (thread.get(table).array::<Reference>().unwrap(), thread.get(node));
        let list = &mut model[slot as usize];
        match array.get_ref(slot).filter(|_| step % 3 == 0) {
            Some(head) => head.set_ref(thread, NEXT, Some(node)),
            None => {
                array.set_ref(thread, slot, Some(node));
                list.clear();
            }
        }
        list.truncate(1);
        list.push(i64::from(step));
        thread.release_handles(mark);
    }
    let array = thread.get(table).array::<Reference>().unwrap();
    for (slot, list) in (0..).zip(model) {
        let nodes = std::iter::successors(array.get_ref(slot), |node| node.get_ref(NEXT));
        assert_eq!(nodes.map(|node| node.get(VALUE)).collect::<Vec<_>>(), list);
    }
}

#[test]
fn a_mutated_graph_survives_both_collections() {
    let world = World::new(3);
    churn(&world, 30_000, 300_000);
    let statistics = world.runtime.heap_statistics();
    assert!(statistics.young_collections > 10 && statistics.full_collections > 2, "{statistics:?}");
}

#[test]
fn stress_collects_within_a_thousand_allocations() {
    let world = World::new(2);
    world.runtime.start_stress_gc();
    churn(&world, 500, 10_000);
    let statistics = world.runtime.heap_statistics();
    assert!(statistics.young_collections + statistics.full_collections >= 20);
}

#[test]
fn nearly_the_whole_heap_can_be_used_and_exhaustion_passes() {
    let world = World::new(8);
    let thread = &mut world.attach();
    let mark = thread.handle_mark();
    let kept = std::iter::from_fn(|| thread.new_array(world.bytes, 1008).ok()).count();
    assert!(kept > 8000, "{kept}");
    assert_eq!(thread.new_array(world.bytes, i32::MAX as u32).err(), Some(OutOfMemory));
    thread.release_handles(mark);
    let large = thread.new_array(world.bytes, 7 << 20).unwrap();
    assert!(thread.get(large).array::<i8>().unwrap().to_bytes().iter().all(|&byte| byte == 0));
}

#[test]
fn statics_globals_and_hashes_follow_their_objects() {
    let world = World::new(2);
    let thread = &mut world.attach();
    let mirror = thread.new_mirror(world.mirror, None, 40, 168).unwrap();
    // SAFETY: this is the mirror's last static reference.
    let field = unsafe { Field::<Reference>::at(class::instance_bytes(world.mirror) + 4 * 39) };
    thread.collect_garbage();
    let mark = thread.handle_mark();
    let [first, second] = [1, 2].map(|value| world.node(thread, value));
    thread.get(mirror).set_ref(thread, field, Some(thread.get(first)));
    let (global, hash) = (Global::new(thread, thread.get(second)), thread.identity_hash(thread.get(second)));
    thread.release_handles(mark);
    world.make_garbage(thread, 3000);
    thread.collect_garbage();
    assert_eq!(thread.get(mirror).get_ref(field).unwrap().get(VALUE), 1);
    assert_eq!((global.get(thread).get(VALUE), thread.identity_hash(global.get(thread))), (2, hash));
}

fn references_to_one_object<const N: usize>(
    world: &World,
    thread: &mut Thread,
    kinds: [InstanceKind; N],
) -> [Local; N] {
    let references = kinds.map(|kind| thread.new_instance(instance_class(world.runtime.metadata(), kind)).unwrap());
    let mark = thread.handle_mark();
    let referent = world.node(thread, 7);
    references
        .iter()
        .for_each(|&reference| thread.get(reference).set_ref(thread, REFERENT, Some(thread.get(referent))));
    thread.release_handles(mark);
    references
}

#[test]
fn references_are_cleared_in_order_of_strength() {
    use InstanceKind::{Final, Phantom, Soft, Weak};
    let world = World::new(2);
    let thread = &mut world.attach();
    let references = references_to_one_object(&world, thread, [Soft, Weak, Final, Phantom]);
    let cleared = |thread: &Thread| references.map(|reference| thread.get(reference).get_ref(REFERENT).is_none());
    let pending = |thread: &Thread| {
        std::iter::successors(thread.take_pending_references(), |next| next.get_ref(DISCOVERED)).count()
    };

    thread.collect_garbage();
    assert_eq!((cleared(thread), pending(thread)), ([false; 4], 0));
    assert!(thread.new_array(world.bytes, (2 << 20) - 64).is_err());
    assert_eq!((cleared(thread), pending(thread)), ([true, true, false, false], 3));
    assert_eq!(thread.get(references[2]).get_ref(REFERENT).unwrap().get(VALUE), 7);
    thread.get(references[2]).set_ref(thread, REFERENT, None);
    thread.collect_garbage();
    assert_eq!((cleared(thread), pending(thread)), ([true; 4], 1));
}

#[test]
fn an_arena_lives_exactly_as_long_as_its_instances() {
    let world = World::new(2);
    let thread = &mut world.attach();
    let (arena, mark) = (world.runtime.new_collectable_metadata(), thread.handle_mark());
    let class = instance_class(&arena, InstanceKind::Plain);
    let mirror = thread.new_mirror(world.mirror, Some(class), 0, 0).unwrap();
    arena.set_mirror(thread, class, thread.get(mirror));
    let weak_mirror = Weak::new(thread, thread.get(mirror));
    let instance = thread.new_instance(class).unwrap();
    let instance = Global::new(thread, thread.get(instance));
    thread.release_handles(mark);

    thread.collect_garbage();
    assert!(!arena.is_unloaded() && weak_mirror.get(thread).unwrap().class() == world.mirror);
    drop(instance);
    thread.collect_garbage();
    assert!(arena.is_unloaded() && weak_mirror.is_cleared());
}
