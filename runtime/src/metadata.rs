//! Arenas for class metadata: memory below 4 GiB that never moves, and the roots that belong to it.
//!
//! A collectable arena is alive while an instance or mirror of one of its classes is reachable, or its holder is, or a
//! frame names one of its classes. Its roots keep nothing alive otherwise.

use crate::class::{self, Descriptor, Form, InstanceKind, Layout};
use crate::os::memory::{LowMemory, pointer};
use crate::roots::SlotPool;
use crate::{OutOfMemory, Ref, Root, Thread};
use basalt_layout::class::{ClassHeader, virtual_cell_offset};
use basalt_layout::object::ALIGNMENT;
use basalt_layout::{ClassId, Storage};
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

const SMALLEST_CHUNK: u32 = 1 << 10;
const LARGEST_USUAL_CHUNK: u32 = 64 << 10;
const REGION_BYTES: u32 = 4 << 20;

/// Zeroed chunks whose sizes are powers of two, shared by the arenas of one runtime.
#[derive(Default)]
pub(crate) struct ChunkPool {
    regions: Vec<LowMemory>,
    next: u32,
    free: [Vec<u32>; 32],
}

impl ChunkPool {
    fn take(&mut self, bytes: u32) -> Result<u32, OutOfMemory> {
        if let Some(chunk) = self.free[bytes.ilog2() as usize].pop() {
            // SAFETY: the arena that had this chunk has been dropped.
            unsafe { pointer::<u8>(chunk).write_bytes(0, bytes as usize) };
            return Ok(chunk);
        }
        if self.regions.last().is_none_or(|region| region.end() - self.next < bytes) {
            let region = LowMemory::reserve(bytes.max(REGION_BYTES)).map_err(|_| OutOfMemory)?;
            self.next = region.start();
            self.regions.push(region);
        }
        self.next += bytes;
        Ok(self.next - bytes)
    }
}

/// An arena. Everything in it is freed together when the last `Arc` goes; no destructor runs.
pub struct Metadata {
    pool: Arc<Mutex<ChunkPool>>,
    collectable: bool,
    space: Mutex<Space>,
    pub(crate) roots: Mutex<SlotPool>,
    /// The slots whose referents keep the arena alive: the mirrors and the holders.
    pub(crate) anchors: Mutex<Vec<Root>>,
    /// Set during a full collection once the arena is known to be alive.
    pub(crate) reached: AtomicBool,
    pub(crate) unloaded: AtomicBool,
}

#[derive(Default)]
struct Space {
    chunks: Vec<(u32, u32)>,
    next: u32,
    end: u32,
}

impl Metadata {
    pub(crate) fn new(pool: Arc<Mutex<ChunkPool>>, collectable: bool) -> Metadata {
        Metadata {
            pool,
            collectable,
            space: Mutex::default(),
            roots: Mutex::default(),
            anchors: Mutex::default(),
            reached: AtomicBool::new(false),
            unloaded: AtomicBool::new(false),
        }
    }

    pub fn is_collectable(&self) -> bool {
        self.collectable
    }

    /// Whether a collection found the arena dead. Its roots are null from then on.
    pub fn is_unloaded(&self) -> bool {
        self.unloaded.load(Ordering::Acquire)
    }

    /// The address of zeroed, 8-aligned memory.
    pub fn allocate(&self, bytes: u32) -> Result<u32, OutOfMemory> {
        let bytes = bytes.max(1).checked_next_multiple_of(ALIGNMENT).ok_or(OutOfMemory)?;
        let mut space = self.space.lock();
        if space.end - space.next < bytes {
            let usual = space.chunks.last().map_or(SMALLEST_CHUNK, |&(_, size)| 2 * size.min(LARGEST_USUAL_CHUNK / 2));
            let size = bytes.checked_next_power_of_two().ok_or(OutOfMemory)?.max(usual);
            let chunk = self.pool.lock().take(size)?;
            space.chunks.push((chunk, size));
            (space.next, space.end) = (chunk, chunk + size);
        }
        space.next += bytes;
        Ok(space.next - bytes)
    }

    /// Moves a value into the arena.
    pub fn place<T>(&self, value: T) -> Result<&T, OutOfMemory> {
        const { assert!(align_of::<T>() <= ALIGNMENT as usize) };
        let place = pointer::<T>(self.allocate(size_of::<T>() as u32)?);
        // SAFETY: the memory is fresh, aligned and large enough, and lasts as long as the arena.
        unsafe {
            place.write(value);
            Ok(&*place)
        }
    }

    pub fn place_slice<T: Copy>(&self, values: &[T]) -> Result<&[T], OutOfMemory> {
        const { assert!(align_of::<T>() <= ALIGNMENT as usize) };
        if values.is_empty() {
            return Ok(&[]);
        }
        let place = pointer::<T>(self.allocate(u32::try_from(size_of_val(values)).map_err(|_| OutOfMemory)?)?);
        // SAFETY: the memory is fresh, aligned and large enough, and lasts as long as the arena.
        unsafe {
            place.copy_from_nonoverlapping(values.as_ptr(), values.len());
            Ok(std::slice::from_raw_parts(place, values.len()))
        }
    }

    /// Makes a class header that is zero but for `array_tag`, followed by `virtual_methods` zeroed cells.
    /// `initialize` fills in the header's plain fields.
    pub fn new_class(
        &self,
        layout: Layout,
        virtual_methods: u32,
        initialize: impl FnOnce(ClassId, &mut ClassHeader),
    ) -> Result<ClassId, OutOfMemory> {
        let class = self.new_described_header(layout, virtual_methods)?;
        // SAFETY: zero is a valid header, and nobody else knows the address yet.
        let header = unsafe { &mut *pointer::<ClassHeader>(class.0) };
        if let Layout::Array(element) = layout {
            header.array_tag = 1 + element as u32;
        }
        initialize(class, header);
        Ok(class)
    }

    fn new_described_header(&self, layout: Layout, virtual_methods: u32) -> Result<ClassId, OutOfMemory> {
        let mut descriptor = Descriptor {
            bytes: 0,
            fixed_bytes: 0,
            reference_words: 0,
            form: Form::Small,
            kind: InstanceKind::Plain,
            log2_element_bytes: 0,
            far_references: &[],
            collectable: if self.collectable { self } else { std::ptr::null() },
            owner: Default::default(),
        };
        match layout {
            Layout::Array(element) => {
                let holds_references = element == Storage::Reference;
                descriptor.form = if holds_references { Form::ReferenceArray } else { Form::PrimitiveArray };
                descriptor.log2_element_bytes = element.log2_bytes() as u8;
            }
            Layout::Instance { kind, bytes, references } => {
                let mut far = Vec::new();
                for &offset in references {
                    match 1u32.checked_shl(offset / 4) {
                        Some(bit) => descriptor.reference_words |= bit,
                        None => far.push(offset),
                    }
                }
                descriptor.bytes = bytes.next_multiple_of(ALIGNMENT);
                descriptor.fixed_bytes = if kind == InstanceKind::Mirror { 0 } else { descriptor.bytes };
                descriptor.kind = kind;
                descriptor.far_references = self.place_slice(&far)?;
                if kind == InstanceKind::Mirror || !far.is_empty() {
                    descriptor.form = Form::Large;
                }
            }
        }
        let prefix = size_of::<Descriptor>() as u32;
        let start = self.allocate(prefix + virtual_cell_offset(virtual_methods))?;
        // SAFETY: the memory is fresh, aligned and large enough.
        unsafe { pointer::<Descriptor>(start).write(descriptor) };
        Ok(ClassId(start + prefix))
    }

    /// Stores the mirror of one of this arena's classes in its header, once. The header's slot becomes a root.
    pub fn set_mirror(&self, thread: &Thread, class: ClassId, mirror: Ref) {
        let root = self.adopt_root(&class::header(class).mirror);
        root.set(thread, Some(mirror));
        if self.collectable {
            self.anchors.lock().push(root);
        }
    }

    /// Keeps the arena alive while `holder`, such as its class loader, is reachable.
    pub fn add_holder(&self, thread: &Thread, holder: Ref) -> Result<(), OutOfMemory> {
        let root = self.new_root(thread, Some(holder))?;
        self.anchors.lock().push(root);
        Ok(())
    }

    /// A slot that is a root for as long as the arena is alive.
    pub fn new_root(&self, thread: &Thread, value: Option<Ref>) -> Result<Root, OutOfMemory> {
        let root = self.roots.lock().take(self)?;
        root.set(thread, value);
        Ok(root)
    }

    /// Makes a zeroed word that this arena allocated a root, to be written only through the result.
    pub fn adopt_root(&self, slot: &AtomicU32) -> Root {
        let address = u32::try_from(slot.as_ptr().expose_provenance()).expect("the slot lies in an arena");
        self.roots.lock().adopt(address)
    }

    /// Gives back a slot from [`new_root`](Self::new_root).
    pub fn free_root(&self, root: Root) {
        self.roots.lock().give_back(root);
    }
}

impl Drop for Metadata {
    fn drop(&mut self) {
        let mut pool = self.pool.lock();
        for &(chunk, size) in &self.space.get_mut().chunks {
            pool.free[size.ilog2() as usize].push(chunk);
        }
    }
}
