//! One heap and the threads, monitors and metadata around it. A process may have several.

use crate::code::CodeCache;
use crate::heap::Heap;
use crate::metadata::ChunkPool;
use crate::monitor::Monitors;
use crate::thread::Threads;
use crate::{HeapStatistics, Metadata, ReferenceFields, Stopped};
use parking_lot::Mutex;
use std::io;
use std::sync::{Arc, OnceLock};

#[derive(Clone, Debug)]
pub struct Config {
    /// `-Xms`: the heap does not collect in order to stay below this.
    pub initial_heap_bytes: u32,
    /// `-Xmx`.
    pub max_heap_bytes: u32,
    /// `-verbose:gc`: a line on standard output for each collection.
    pub verbose_gc: bool,
    /// Whether threads count their packets, which works only under qemu.
    pub count_packets: bool,
}

impl Default for Config {
    fn default() -> Config {
        let max_heap_bytes = if cfg!(target_arch = "hexagon") { 256 << 20 } else { 1 << 30 };
        Config { initial_heap_bytes: 16 << 20, max_heap_bytes, verbose_gc: false, count_packets: false }
    }
}

type UnloadListener = Box<dyn Fn(&Stopped) + Send + Sync>;

pub struct Runtime {
    pub(crate) config: Config,
    pub(crate) heap: Heap,
    pub(crate) threads: Threads,
    pub(crate) monitors: Monitors,
    pub(crate) metadata: Arc<Metadata>,
    pub(crate) weak_roots: Arc<Metadata>,
    pub(crate) collectable: Mutex<Vec<Arc<Metadata>>>,
    pub(crate) unload_listeners: Mutex<Vec<UnloadListener>>,
    code_cache: OnceLock<CodeCache>,
    chunks: Arc<Mutex<ChunkPool>>,
}

impl Runtime {
    /// Fails if the heap's address space cannot be reserved.
    pub fn new(config: Config) -> io::Result<Arc<Runtime>> {
        let chunks = Arc::<Mutex<ChunkPool>>::default();
        let runtime = Arc::new(Runtime {
            heap: Heap::new(&config)?,
            threads: Threads::default(),
            monitors: Monitors::default(),
            metadata: Arc::new(Metadata::new(chunks.clone(), false)),
            weak_roots: Arc::new(Metadata::new(chunks.clone(), false)),
            collectable: Mutex::default(),
            unload_listeners: Mutex::default(),
            code_cache: OnceLock::new(),
            chunks,
            config,
        });
        if runtime.config.count_packets {
            crate::thread::start_packet_ticker(&runtime)?;
        }
        Ok(runtime)
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    /// The arena that lasts as long as the runtime.
    pub fn metadata(&self) -> &Arc<Metadata> {
        &self.metadata
    }

    /// An arena that can be unloaded. It counts as alive until it has a mirror or a holder.
    pub fn new_collectable_metadata(&self) -> Arc<Metadata> {
        let arena = Arc::new(Metadata::new(self.chunks.clone(), true));
        self.collectable.lock().push(arena.clone());
        self.heap.arena_added();
        arena
    }

    /// Calls `listener` at the end of each collection that unloads something, before any dead arena is freed, so that
    /// it can forget whatever [`Metadata::is_unloaded`]. It must not take a lock that a stopped thread may hold.
    pub fn on_unload(&self, listener: impl Fn(&Stopped) + Send + Sync + 'static) {
        self.unload_listeners.lock().push(Box::new(listener));
    }

    /// Until this is called, every referent is strong.
    pub fn set_reference_fields(&self, fields: ReferenceFields) {
        self.heap.references.set_fields(fields);
    }

    /// `-XX:+StressGC`: from now on, collect at least once in 1,000 allocations.
    pub fn start_stress_gc(&self) {
        self.heap.start_stress();
    }

    pub fn heap_statistics(&self) -> HeapStatistics {
        self.heap.statistics()
    }

    /// Fails where the system forbids generated code.
    pub fn create_code_cache(&self) -> io::Result<&CodeCache> {
        let cache = CodeCache::new()?;
        Ok(self.code_cache.get_or_init(|| cache))
    }

    #[inline]
    pub fn code_cache(&self) -> Option<&CodeCache> {
        self.code_cache.get()
    }

    /// The address of the card for heap address zero, as compiled code uses it.
    pub fn card_table(&self) -> usize {
        self.heap.cards.biased_base()
    }
}
