//! The classes and fields that the VM itself relies on, found once at boot.

use basalt_layout::Storage;
use basalt_runtime::{Field, Reference};

use crate::{ClassRef, Result, Thread};

pub struct Known {
    pub object: ClassRef,
    pub class: ClassRef,
    pub string: ClassRef,
    pub throwable: ClassRef,
    pub thread: ClassRef,
    pub class_loader: ClassRef,
    pub void: ClassRef,
    primitives: Vec<ClassRef>,
    arrays: Vec<ClassRef>,

    pub string_value: Field<Reference>,
    pub string_coder: Field<i8>,
    pub class_module: Field<Reference>,
    pub throwable_backtrace: Field<Reference>,
    pub throwable_message: Field<Reference>,
    pub throwable_cause: Field<Reference>,
    pub throwable_depth: Field<i32>,
    pub thread_name: Field<Reference>,
    pub thread_interrupted: Field<bool>,
    pub(crate) thread_key: Field<i64>,
    pub(crate) thread_holder: Field<Reference>,
    pub(crate) holder_status: Field<i32>,
    pub(crate) holder_daemon: Field<bool>,
    pub(crate) holder_stack_size: Field<i64>,
    pub(crate) loader_address: Field<i32>,
    pub(crate) loader_module: Field<Reference>,
}

impl Known {
    pub(crate) fn load(thread: &mut Thread) -> Result<Known> {
        let mut load = |name: &str| thread.load_class(thread.vm().boot_loader(), name.as_bytes());
        let (object, class, string) = (load("java/lang/Object")?, load("java/lang/Class")?, load("java/lang/String")?);
        let (throwable, class_loader) = (load("java/lang/Throwable")?, load("java/lang/ClassLoader")?);
        let (java_thread, holder) = (load("java/lang/Thread")?, load("java/lang/Thread$FieldHolder")?);
        let (mut primitives, mut arrays) = (Vec::new(), Vec::new());
        for storage in Storage::ALL {
            let element =
                if storage == Storage::Reference { object } else { thread.define_primitive(Some(storage))? };
            primitives.push(element);
            arrays.push(thread.array_class(element)?);
        }
        Ok(Known {
            object,
            class,
            string,
            throwable,
            thread: java_thread,
            class_loader,
            void: thread.define_primitive(None)?,
            primitives,
            arrays,
            string_value: string.offset_of("value")?,
            string_coder: string.offset_of("coder")?,
            class_module: class.offset_of("module")?,
            throwable_backtrace: throwable.offset_of("backtrace")?,
            throwable_message: throwable.offset_of("detailMessage")?,
            throwable_cause: throwable.offset_of("cause")?,
            throwable_depth: throwable.offset_of("depth")?,
            thread_name: java_thread.offset_of("name")?,
            thread_interrupted: java_thread.offset_of("interrupted")?,
            thread_key: java_thread.offset_of("eetop")?,
            thread_holder: java_thread.offset_of("holder")?,
            holder_status: holder.offset_of("threadStatus")?,
            holder_daemon: holder.offset_of("daemon")?,
            holder_stack_size: holder.offset_of("stackSize")?,
            loader_address: class_loader.offset_of("vmindex")?,
            loader_module: class_loader.offset_of("unnamedModule")?,
        })
    }

    /// `int.class` and the like; `Object` for references.
    pub fn primitive(&self, storage: Storage) -> ClassRef {
        self.primitives[storage as usize]
    }

    /// `int[].class` and the like; `Object[]` for references.
    pub fn array(&self, element: Storage) -> ClassRef {
        self.arrays[element as usize]
    }
}
