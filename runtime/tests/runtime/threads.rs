use crate::fixture::{VALUE, World};
use basalt_runtime::{Global, NotOwner, Thread, Wakeup};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

fn on_threads(world: &World, count: i64, body: impl Fn(&mut Thread, i64, &Global) + Sync) -> i64 {
    let main = &mut world.attach();
    let shared = world.node(main, 0);
    let shared = Global::new(main, main.get(shared));
    main.blocking(|| {
        std::thread::scope(|scope| {
            for number in 0..count {
                let (body, shared) = (&body, &shared);
                scope.spawn(move || body(&mut world.attach(), number, shared));
            }
        });
    });
    shared.get(main).get(VALUE)
}

#[test]
fn a_lock_excludes_other_threads_across_collections() {
    let world = World::new(2);
    let total = on_threads(&world, 4, |thread, _, shared| {
        let counter = thread.local(shared.get(thread));
        for _ in 0..2000 {
            thread.lock(counter);
            let seen = thread.get(counter).get(VALUE);
            world.make_garbage(thread, 1);
            thread.get(counter).set(VALUE, seen + 1);
            thread.unlock(thread.get(counter)).unwrap();
            world.make_garbage(thread, 1);
        }
    });
    assert_eq!(total, 8000);
}

#[test]
fn a_wide_compare_and_set_loses_no_update() {
    const STEP: i64 = 0x1_0000_0001;
    let total = on_threads(&World::new(2), 4, |thread, _, shared| {
        let (counter, mut seen) = (shared.get(thread), 0);
        for _ in 0..20_000 {
            while let Err(found) = counter.compare_and_set(VALUE, seen, seen + STEP) {
                seen = found;
            }
        }
    });
    assert_eq!(total, 80_000 * STEP);
}

#[test]
fn threads_take_turns_by_wait_and_notify() {
    let total = on_threads(&World::new(2), 3, |thread, number, shared| {
        let turn = thread.local(shared.get(thread));
        thread.lock(turn);
        for _ in 0..100 {
            while thread.get(turn).get(VALUE) % 3 != number {
                assert_eq!(thread.wait(turn, None, &|_| false), Ok(Wakeup::Notified));
            }
            thread.get(turn).set(VALUE, thread.get(turn).get(VALUE) + 1);
            thread.notify_all(thread.get(turn)).unwrap();
        }
        thread.unlock(thread.get(turn)).unwrap();
    });
    assert_eq!(total, 300);
}

#[test]
fn deep_reentry_keeps_the_count_and_the_hash() {
    let world = World::new(2);
    let thread = &mut world.attach();
    let object = world.node(thread, 0);
    (0..300).for_each(|_| thread.lock(object));
    let hash = thread.identity_hash(thread.get(object));
    assert_eq!(thread.wait(object, Some(Duration::from_millis(1)), &|_| false), Ok(Wakeup::TimedOut));
    (0..300).for_each(|_| thread.unlock(thread.get(object)).unwrap());
    assert_eq!(thread.unlock(thread.get(object)), Err(NotOwner));
    thread.collect_garbage();
    assert_eq!(thread.identity_hash(thread.get(object)), hash);
}

#[test]
fn an_interrupt_ends_a_sleep_and_leaves_a_permit() {
    let (world, interrupted) = (World::new(2), AtomicBool::new(false));
    let thread = &mut world.attach();
    let remote = thread.remote();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            interrupted.store(true, SeqCst);
            remote.interrupt();
        });
        assert_eq!(thread.sleep(Duration::MAX, &|_| interrupted.load(SeqCst)), Wakeup::Interrupted);
        thread.park(None);
    });
}
