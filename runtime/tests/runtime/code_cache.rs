use crate::fixture::World;
use basalt_layout::MethodId;
use basalt_runtime::code::SiteTable;

#[test]
fn a_full_cache_takes_code_again_once_a_chunk_is_free() {
    let world = World::new(1);
    let (thread, cache) = (&mut world.attach(), world.runtime.create_code_cache().unwrap());
    let bytes = vec![0x7f; 100_000];
    let install = || Some(cache.reserve(bytes.len())?.publish(&bytes, 0, MethodId(8), world.node, SiteTable::new(&[])));
    let installed: Vec<_> = std::iter::from_fn(install).collect();
    let (first, last) = (&installed[0], &installed[installed.len() - 1]);
    assert_eq!(cache.find(last.start + 100_000).unwrap().start, last.start);
    assert!(installed.iter().all(|code| code.start.abs_diff(first.start) + code.bytes < 8 << 20));

    let stopped = thread.stop_the_world();
    // SAFETY: the code has never run.
    installed[..2].iter().for_each(|code| unsafe { cache.free(&stopped, code) });
    assert!(cache.find(first.start).is_none());
    assert_eq!(install().unwrap().start, first.start);
}
