//! Class loaders, and the classes that each has defined or been asked for (JVMS 5.3).

mod constraints;
mod define;
mod load;
mod verification;

use std::collections::HashSet;
use std::fmt;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use basalt_runtime::os::memory::pointer;
use basalt_runtime::{Metadata, Runtime};
use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;

use self::constraints::Constraints;
pub use self::define::{Definition, Hidden};
use crate::class::MirrorFields;
use crate::{ClassRef, Local, Ref, Result, Root, Thread, Vm};

pub type LoaderRef = &'static Loader;

pub struct Loader {
    /// Zero for the boot loader. No index is used twice.
    index: u32,
    object: Option<Root>,
    /// How messages name it.
    label: String,
    is_privileged: bool,
    /// Whether it guards its own loading, so that the VM need not lock it.
    is_parallel: bool,
    dictionary: RwLock<FxHashMap<&'static [u8], ClassRef>>,
    /// Every class that was built for it, even one that lost a race to be defined.
    owned: Mutex<Vec<ClassRef>>,
    vm: std::sync::Weak<Vm>,
    arena: Arc<Metadata>,
}

pub(crate) struct Loaders {
    boot: Box<Loader>,
    others: Mutex<Vec<LoaderRef>>,
    last_index: AtomicU32,
    defined: AtomicU32,
    constraints: Mutex<Constraints>,
    pub mirror_fields: OnceLock<MirrorFields>,
}

impl Loader {
    fn new(vm: std::sync::Weak<Vm>, arena: Arc<Metadata>) -> Loader {
        Loader {
            index: 0,
            object: None,
            label: "'bootstrap'".into(),
            is_privileged: true,
            is_parallel: true,
            dictionary: RwLock::default(),
            owned: Mutex::default(),
            vm,
            arena,
        }
    }

    pub fn index(&self) -> u32 {
        self.index
    }

    #[inline]
    pub fn is_boot(&self) -> bool {
        self.index == 0
    }

    /// Whether it is the boot or the platform loader.
    pub fn is_privileged(&self) -> bool {
        self.is_privileged
    }

    /// The `java.lang.ClassLoader`, which the boot loader lacks.
    pub fn object<'t>(&self, thread: &'t Thread) -> Option<Ref<'t>> {
        self.object?.get(thread)
    }

    pub fn arena(&self) -> &Arc<Metadata> {
        &self.arena
    }

    /// A class, other than an array, for which this is already recorded as an initiating loader.
    pub fn find(&self, name: &[u8]) -> Option<ClassRef> {
        self.dictionary.read().get(name).copied()
    }

    pub fn vm(&self) -> &'static Vm {
        // SAFETY: the VM owns its loaders.
        unsafe { &*self.vm.as_ptr() }
    }

    pub(crate) fn adopt(&self, class: ClassRef) {
        self.owned.lock().push(class);
    }

    /// # Safety
    /// Nothing uses the chosen classes afterwards.
    unsafe fn destroy_classes(&self, is_chosen: impl Fn(ClassRef) -> bool) {
        // SAFETY: each class is in this list once, and leaves it here.
        self.owned.lock().extract_if(.., |class| is_chosen(class)).for_each(|class| unsafe { class.destroy() });
    }

    /// # Safety
    /// The loader is in its arena, and nothing uses it or its classes afterwards.
    unsafe fn destroy(&self) {
        // SAFETY: the arena runs no destructors, so this is the only time. The arena outlasts the clone.
        unsafe {
            let _arena = self.arena.clone();
            self.destroy_classes(|_| true);
            std::ptr::from_ref(self).cast_mut().drop_in_place();
        }
    }
}

impl PartialEq for Loader {
    fn eq(&self, other: &Loader) -> bool {
        self.index == other.index
    }
}

impl fmt::Display for Loader {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.label)
    }
}

impl Loaders {
    pub fn new(vm: std::sync::Weak<Vm>, runtime: &Runtime) -> Loaders {
        Loaders {
            boot: Box::new(Loader::new(vm, runtime.metadata().clone())),
            others: Mutex::default(),
            last_index: AtomicU32::new(0),
            defined: AtomicU32::new(0),
            constraints: Mutex::default(),
            mirror_fields: OnceLock::new(),
        }
    }
}

impl Drop for Loaders {
    fn drop(&mut self) {
        // SAFETY: the VM is being dropped, so no thread is attached.
        unsafe {
            self.others.get_mut().drain(..).for_each(|loader| loader.destroy());
            self.boot.destroy_classes(|_| true);
        }
    }
}

impl Vm {
    #[inline]
    pub fn boot_loader(&self) -> LoaderRef {
        // SAFETY: the loader is boxed, and lasts as long as the VM.
        unsafe { &*std::ptr::from_ref(&*self.loaders.boot) }
    }

    /// How many classes have been defined from class files, unloaded ones included.
    pub fn classes_defined(&self) -> usize {
        self.loaders.defined.load(std::sync::atomic::Ordering::Relaxed) as usize
    }

    /// Every loaded class, arrays and primitive types included.
    pub fn classes(&self) -> Vec<ClassRef> {
        let others = self.loaders.others.lock().clone();
        [self.boot_loader()].into_iter().chain(others).flat_map(|loader| loader.owned.lock().clone()).collect()
    }

    /// Frees the classes and loaders that the last collection found dead.
    ///
    /// # Safety
    /// The world is stopped, and nothing else refers to them any longer.
    pub(crate) unsafe fn free_unloaded(&self) {
        self.hierarchy.lock().forget_unloaded();
        self.loaders.constraints.lock().forget_unloaded();
        let methods = self.classes().into_iter().flat_map(|class| class.methods());
        methods.filter_map(|method| method.profile()).for_each(|profile| profile.forget_unloaded());
        let mut others = self.loaders.others.lock();
        let dead = others.iter().filter(|loader| loader.arena.is_unloaded()).map(|loader| loader.index);
        let dead: HashSet<_> = dead.collect();
        if !dead.is_empty() {
            self.modules.forget_loaders(&dead);
        }
        // SAFETY: the caller vouches for the classes, and each loader leaves the list here.
        unsafe {
            others.extract_if(.., |loader| loader.arena.is_unloaded()).for_each(|loader| loader.destroy());
            for loader in others.iter().copied().chain([self.boot_loader()]) {
                loader.destroy_classes(|class| class.arena().is_unloaded());
            }
        }
    }
}

impl Thread {
    /// The VM's side of a `java.lang.ClassLoader`, or of null. It lasts as long as the object is reachable.
    pub fn loader(&self, object: Option<Local>) -> Result<LoaderRef> {
        let Some(object) = object.map(|object| self.get(object)) else { return Ok(self.vm().boot_loader()) };
        let field = self.known().loader_address;
        if object.get_volatile(field) == 0 {
            let mut others = self.vm().loaders.others.lock();
            if object.get(field) == 0 {
                let loader = self.new_loader(object)?;
                others.push(loader);
                object.set_volatile(field, std::ptr::from_ref(loader).expose_provenance() as i32);
            }
        }
        // SAFETY: the field holds the address of the loader, whose arena the object keeps alive.
        Ok(unsafe { &*pointer(object.get(field) as u32) })
    }

    fn new_loader(&self, object: Ref) -> Result<LoaderRef> {
        let (vm, class, base) = (self.vm(), crate::Class::of(object.class()), self.known().class_loader);
        let built_in = class.name().strip_prefix(b"jdk/internal/loader/ClassLoaders$").filter(|_| class.is_boot());
        let arena =
            if built_in.is_some() { vm.runtime.metadata().clone() } else { vm.runtime.new_collectable_metadata() };
        arena.add_holder(self, object)?;
        let label = object.get_ref(base.offset_of("nameAndId")?);
        let loader = Loader {
            index: vm.loaders.last_index.fetch_add(1, Ordering::Relaxed) + 1,
            object: Some(arena.new_root(self, Some(object))?),
            label: label.map_or_else(|| class.to_string(), |label| self.read_string(label)),
            is_privileged: built_in == Some(b"PlatformClassLoader"),
            is_parallel: object.get_ref(base.offset_of("parallelLockMap")?).is_some(),
            ..Loader::new(Arc::downgrade(self.shared_vm()), arena.clone())
        };
        // SAFETY: the loader keeps its own arena until it is destroyed.
        Ok(unsafe { &*std::ptr::from_ref(arena.place(loader)?) })
    }

    /// Keeps `class` loaded for as long as `arena` is alive.
    pub fn keep_loaded(&self, arena: &Arc<Metadata>, class: ClassRef) -> Result<()> {
        if class.arena().is_collectable() && !Arc::ptr_eq(arena, class.arena()) {
            arena.new_root(self, Some(class.mirror(self)))?;
        }
        Ok(())
    }
}
