//! A runtime with a few classes.

use basalt_layout::{ClassId, Storage};
use basalt_runtime::class::{InstanceKind, Layout, MIRROR_FIELDS_OFFSET};
use basalt_runtime::{Config, Field, Local, Metadata, Reference, ReferenceFields, Runtime, Thread};
use std::sync::Arc;

// SAFETY: every instance class below has these fields.
pub const NEXT: Field<Reference> = unsafe { Field::at(8) };
// SAFETY: as above.
pub const VALUE: Field<i64> = unsafe { Field::at(24) };
/// The referent of a reference.
pub const REFERENT: Field<Reference> = NEXT;
// SAFETY: as above.
pub const DISCOVERED: Field<Reference> = unsafe { Field::at(16) };

pub struct World {
    pub runtime: Arc<Runtime>,
    pub node: ClassId,
    pub mirror: ClassId,
    pub objects: ClassId,
    pub bytes: ClassId,
}

pub fn instance_class(arena: &Metadata, kind: InstanceKind) -> ClassId {
    arena.new_class(Layout::Instance { kind, bytes: 32, references: &[8, 12, 16] }, 0, |_, _| ()).unwrap()
}

impl World {
    pub fn new(megabytes: u32) -> World {
        let config = Config { initial_heap_bytes: 1 << 20, max_heap_bytes: megabytes << 20, ..Config::default() };
        let runtime = Runtime::new(config).unwrap();
        runtime.set_reference_fields(ReferenceFields { referent: 8, next: 12, discovered: 16 });
        let class = |layout| runtime.metadata().new_class(layout, 0, |_, _| ()).unwrap();
        World {
            node: instance_class(runtime.metadata(), InstanceKind::Plain),
            mirror: class(Layout::Instance {
                kind: InstanceKind::Mirror,
                bytes: MIRROR_FIELDS_OFFSET,
                references: &[],
            }),
            objects: class(Layout::Array(Storage::Reference)),
            bytes: class(Layout::Array(Storage::Byte)),
            runtime,
        }
    }

    pub fn attach(&self) -> Thread {
        Thread::attach(&self.runtime, 256 << 10)
    }

    pub fn node(&self, thread: &mut Thread, value: i64) -> Local {
        let node = thread.new_instance(self.node).unwrap();
        thread.get(node).set(VALUE, value);
        node
    }

    pub fn make_garbage(&self, thread: &mut Thread, kilobytes: u32) {
        for _ in 0..kilobytes {
            thread.allocate_array(self.bytes, 1000).unwrap();
        }
    }
}
