//! One Java virtual machine. A process may hold several, which share nothing.

use std::any::Any;
use std::sync::{Arc, OnceLock};

use basalt_runtime::Runtime;
use parking_lot::Mutex;

use crate::class::{Hierarchy, Transitions};
use crate::handles::HandleFields;
use crate::image::Image;
use crate::loader::Loaders;
use crate::modules::ModuleTable;
use crate::string::Interned;
use crate::throwable::Reserves;
use crate::{Known, Natives, Threads, Tiering};

#[derive(Clone, Debug)]
pub struct Options {
    /// `-Xss`: for a thread that asks for no particular size.
    pub stack_bytes: usize,
    /// Whether `-Xbootclasspath/a` was given. The class library reads its value from a property.
    pub has_boot_class_path: bool,
    /// Those named by `--patch-module`, which cannot include `java.base`.
    pub patched_modules: Vec<String>,
    pub enable_preview: bool,
    /// Whether to check classes from outside the image.
    pub verify: bool,
    /// `-verbose:class`: a line on standard output for each class.
    pub verbose_class: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            stack_bytes: 1 << 20,
            has_boot_class_path: false,
            patched_modules: Vec::new(),
            enable_preview: false,
            verify: true,
            verbose_class: false,
        }
    }
}

pub struct Vm {
    pub options: Options,
    pub modules: ModuleTable,
    pub threads: Threads,
    pub(crate) natives: Natives,
    pub(crate) hierarchy: Hierarchy,
    pub(crate) transitions: Transitions,
    pub(crate) interned: Interned,
    pub(crate) known: OnceLock<Known>,
    pub(crate) reserves: OnceLock<Reserves>,
    pub(crate) handle_fields: OnceLock<HandleFields>,
    pub(crate) interpreter_entry: u32,
    tiering: Option<Arc<dyn Tiering>>,
    extensions: Mutex<Vec<Box<dyn Any + Send + Sync>>>,
    // What the fields above point into comes last, and so is dropped last.
    pub(crate) loaders: Loaders,
    pub image: Image,
    pub runtime: Arc<Runtime>,
}

impl Vm {
    /// A VM without classes. [`Thread::attach`](crate::Thread::attach) and [`boot`](crate::Thread::boot) come next.
    pub fn new(
        runtime: Arc<Runtime>,
        image: Image,
        natives: Natives,
        tiering: Option<Arc<dyn Tiering>>,
        options: Options,
    ) -> Arc<Vm> {
        let vm = Arc::new_cyclic(|vm| Vm {
            options,
            modules: ModuleTable::default(),
            threads: Threads::default(),
            natives,
            hierarchy: Hierarchy::default(),
            transitions: Transitions::default(),
            interned: Interned::default(),
            known: OnceLock::new(),
            reserves: OnceLock::new(),
            handle_fields: OnceLock::new(),
            interpreter_entry: tiering.as_ref().map_or(0, |tiering| tiering.interpreter_entry()),
            tiering,
            extensions: Mutex::default(),
            loaders: Loaders::new(vm.clone(), &runtime),
            image,
            runtime,
        });
        let weak = Arc::downgrade(&vm);
        // SAFETY: the world is stopped, and the listeners that came before this one have let go of the classes.
        vm.runtime.on_unload(move |_| weak.upgrade().into_iter().for_each(|vm| unsafe { vm.free_unloaded() }));
        vm
    }

    #[inline]
    pub fn tiering(&self) -> Option<&dyn Tiering> {
        self.tiering.as_deref()
    }

    #[inline]
    pub fn known(&self) -> &Known {
        self.known.get().expect("boot finds the known classes before it runs any code")
    }

    /// This VM's one value of type `T`, for the state of natives.
    pub fn extension<T: Any + Default + Send + Sync>(&self) -> &T {
        let mut extensions = self.extensions.lock();
        let found = extensions.iter().find_map(|extension| extension.downcast_ref::<T>()).map(std::ptr::from_ref);
        let extension = found.unwrap_or_else(|| {
            extensions.push(Box::<T>::default());
            extensions.last().and_then(|extension| extension.downcast_ref::<T>()).expect("it was just added")
        });
        // SAFETY: the value is boxed, and stays in the list as long as the VM exists.
        unsafe { &*extension }
    }
}
