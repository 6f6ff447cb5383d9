//! Resolves the entries of a class's constant pool, and remembers the outcomes (JVMS 5.4.3).

mod access;
mod ahead;
mod calls;
mod constants;
mod members;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use basalt_runtime::os::memory::pointer;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

pub(crate) use self::calls::Sites;
pub use self::calls::{Call, Site};
pub use self::constants::Constant;
use crate::{Class, ClassRef, Error, MethodRef, Result, Root, Thread, exception};

#[derive(Default)]
pub(crate) struct Resolutions {
    /// For each index, zero or the address of what the entry stands for, in an arena that outlives the class.
    entries: OnceLock<Box<[AtomicU32]>>,
    /// The linkage errors that later attempts have to repeat.
    failures: Mutex<FxHashMap<u16, Root>>,
    /// In `MethodHandle`: the instances of `invokeBasic` and the `linkTo` methods.
    pub intrinsics: Mutex<Vec<MethodRef>>,
}

pub(crate) fn address_of<T>(metadata: &T) -> u32 {
    u32::try_from(std::ptr::from_ref(metadata).expose_provenance()).expect("metadata lies in an arena")
}

impl Class {
    /// # Safety
    /// The entry at this index is of a kind that resolves to a `T`.
    #[inline]
    unsafe fn resolved<T>(&self, index: u16) -> Option<&'static T> {
        let address = self.resolutions.entries.get()?.get(usize::from(index))?.load(Ordering::Acquire);
        // SAFETY: `remember` stored the address of a `T` that lasts as long as this class.
        unsafe { pointer::<T>(address).as_ref() }
    }

    /// Stores an outcome unless another thread was first, and gives the one that holds.
    fn remember<T>(&self, index: u16, outcome: &'static T) -> &'static T {
        let entries =
            self.resolutions.entries.get_or_init(|| (0..self.pool().count()).map(|_| AtomicU32::new(0)).collect());
        match entries[usize::from(index)].compare_exchange(0, address_of(outcome), Ordering::AcqRel, Ordering::Acquire)
        {
            Ok(_) => outcome,
            // SAFETY: the other thread resolved the same entry, and so stored a `T`.
            Err(earlier) => unsafe { &*pointer(earlier) },
        }
    }

    /// Moves a value into the class's arena.
    pub(crate) fn place<T>(&self, value: T) -> Result<&'static T> {
        // SAFETY: the arena lasts as long as the class.
        Ok(unsafe { &*std::ptr::from_ref(self.arena().place(value)?) })
    }

    /// The class at a `Class` entry, if that is resolved.
    pub fn resolved_class(&self, index: u16) -> Option<ClassRef> {
        // SAFETY: the entry has just been seen to be a class.
        self.pool().class_name(index).ok().and_then(|_| unsafe { self.resolved(index) })
    }
}

impl Thread {
    /// Runs `resolve`, unless it has failed under this key before. Of threads that race, the first to succeed or to meet
    /// a linkage error decides for all. `settle` stores a success if given one, and gives the one that is stored.
    fn resolve_once<T>(
        &mut self,
        holder: ClassRef,
        failures: &Mutex<FxHashMap<u16, Root>>,
        key: u16,
        resolve: impl FnOnce(&mut Thread) -> Result<T>,
        settle: impl FnOnce(Option<T>) -> Option<T>,
    ) -> Result<T> {
        let repeat =
            |thread: &Thread, root: Root| root.get(thread).map_or(Error::PENDING, |error| thread.throw_object(error));
        if let Some(&failure) = failures.lock().get(&key) {
            return Err(repeat(self, failure));
        }
        self.scope(|thread| {
            let (success, thrown) = match resolve(thread) {
                Ok(success) => (Some(success), None),
                Err(error) => (None, Some(thread.catch_instance_of(error, exception::LINKAGE)?)),
            };
            let mut failures = failures.lock();
            if let Some(&failure) = failures.get(&key) {
                return Err(repeat(thread, failure));
            }
            if let Some(success) = settle(success) {
                return Ok(success);
            }
            let failure = holder.arena().new_root(thread, thrown.map(|thrown| thread.get(thrown)))?;
            failures.insert(key, failure);
            Err(repeat(thread, failure))
        })
    }

    /// [`resolve_once`](Self::resolve_once) for an entry of the constant pool, which resolves to a `T`.
    fn resolve_entry<T>(
        &mut self,
        holder: ClassRef,
        index: u16,
        resolve: impl FnOnce(&mut Thread) -> Result<&'static T>,
    ) -> Result<&'static T> {
        self.resolve_once(holder, &holder.resolutions.failures, index, resolve, |success| match success {
            Some(success) => Some(holder.remember(index, success)),
            // SAFETY: whoever resolved this entry stored a `T`.
            None => unsafe { holder.resolved(index) },
        })
    }

    /// Resolves a `Class` entry of `holder`.
    pub fn resolve_class(&mut self, holder: ClassRef, index: u16) -> Result<ClassRef> {
        if let Some(class) = holder.resolved_class(index) {
            return Ok(class);
        }
        let name = holder.pool().class_name(index)?;
        self.resolve_entry(holder, index, |thread| {
            if holder.file().is_some_and(|file| file.this_class == index || file.name() == Ok(name)) {
                return Ok(holder);
            }
            let class = thread.resolve_name(holder.loader(), name)?;
            holder.check_class_access(class).map(|()| class)
        })
    }
}
