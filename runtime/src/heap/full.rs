//! The full collection: mark everything, process references and arenas, then slide the live objects to the bottom.

use super::marks::MarkBits;
use super::references::ReferenceFields;
use super::scan::{descriptor, for_each_reference, move_object, word};
use super::spaces::Spaces;
use crate::class::{Descriptor, InstanceKind};
use crate::{Metadata, RootVisitor, Stopped};
use basalt_layout::ClassId;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, Release};

struct Marker {
    bits: MarkBits,
    /// Marked objects whose references have not been followed.
    unscanned: Vec<u32>,
    fields: Option<ReferenceFields>,
    clears_soft: bool,
    /// The references whose referents have not been followed.
    discovered: Vec<(InstanceKind, u32)>,
    /// The collectable arenas whose roots have not been followed.
    doubtful: Vec<Arc<Metadata>>,
    pending: u32,
}

fn visit_arena(arena: &Metadata, visitor: &mut dyn RootVisitor) {
    for root in &arena.roots.lock().all {
        // SAFETY: the slot lies in the arena, and the world is stopped.
        visitor.visit(unsafe { word(root.address()) });
    }
}

fn reach(descriptor: &Descriptor) {
    // SAFETY: an arena outlives its classes.
    if let Some(arena) = unsafe { descriptor.collectable.as_ref() } {
        arena.reached.store(true, Relaxed);
    }
}

impl RootVisitor for Marker {
    #[inline(always)]
    fn visit(&mut self, &mut object: &mut u32) {
        if object != 0 && !self.bits.is_marked(object) {
            self.bits.mark(object);
            self.unscanned.push(object);
        }
    }

    fn keep_class(&mut self, class: ClassId) {
        reach(Descriptor::of(class));
    }
}

impl Marker {
    fn drain(&mut self) {
        while let Some(object) = self.unscanned.pop() {
            // SAFETY: only objects are pushed, and the world is stopped.
            unsafe {
                let descriptor = descriptor(object);
                reach(descriptor);
                let mut strong = descriptor.reference_words;
                if descriptor.kind != InstanceKind::Plain {
                    strong &= !self.discover(object, descriptor.kind);
                }
                let bytes = for_each_reference!(slot in object, descriptor, strong => self.visit(word(slot)));
                self.bits.mark_extent(object, bytes);
            }
        }
    }

    /// Puts off the referent of a reference object, and gives its word's bit if so.
    unsafe fn discover(&mut self, object: u32, kind: InstanceKind) -> u32 {
        let Some(fields) = self.fields else { return 0 };
        let is_active = match kind {
            InstanceKind::Plain | InstanceKind::Mirror => false,
            InstanceKind::Soft => self.clears_soft,
            // SAFETY: the kind says that the object is a reference.
            InstanceKind::Final => (unsafe { *word(object + fields.next) }) == 0,
            InstanceKind::Weak | InstanceKind::Phantom => true,
        };
        if !is_active {
            return 0;
        }
        self.discovered.push((kind, object));
        1 << (fields.referent / 4)
    }

    fn is_alive(&self, arena: &Metadata) -> bool {
        let anchors = arena.anchors.lock();
        let is_marked = |object| object != 0 && self.bits.is_marked(object);
        arena.reached.load(Relaxed)
            || anchors.is_empty()
            || anchors.iter().any(|root| is_marked(root.slot().load(Relaxed)))
    }

    /// Marks all that is reachable from what is marked, through arenas too.
    fn close(&mut self) {
        loop {
            self.drain();
            let before = self.doubtful.len();
            for arena in std::mem::take(&mut self.doubtful) {
                if self.is_alive(&arena) {
                    visit_arena(&arena, self);
                    self.drain();
                } else {
                    self.doubtful.push(arena);
                }
            }
            if self.doubtful.len() == before {
                return;
            }
        }
    }

    /// Hands over the references of some kinds whose referents are unmarked, and clears them unless they are final.
    fn settle(&mut self, kinds: &[InstanceKind]) {
        let Some(fields) = self.fields else { return };
        let mut to_finalize = Vec::new();
        for (kind, reference) in self.discovered.extract_if(.., |(kind, _)| kinds.contains(kind)) {
            // SAFETY: only reference objects are discovered, and the world is stopped.
            unsafe {
                let referent = word(reference + fields.referent);
                if *referent == 0 || self.bits.is_marked(*referent) {
                    continue;
                }
                if kind == InstanceKind::Final {
                    *word(reference + fields.next) = reference;
                    to_finalize.push(*referent);
                } else {
                    *referent = 0;
                }
                *word(reference + fields.discovered) = std::mem::replace(&mut self.pending, reference);
            }
        }
        to_finalize.iter_mut().for_each(|referent| self.visit(referent));
    }

    /// In the order of strength that `java.lang.ref` specifies.
    fn process_references(&mut self) {
        self.settle(&[InstanceKind::Soft, InstanceKind::Weak]);
        while self.discovered.iter().any(|&(kind, _)| kind == InstanceKind::Final) {
            self.settle(&[InstanceKind::Final]);
            self.close();
        }
        self.settle(&[InstanceKind::Soft, InstanceKind::Weak, InstanceKind::Phantom]);
    }
}

/// Points each slot at its object's destination, or clears it if the object is dead.
struct Forwarder(MarkBits);

impl RootVisitor for Forwarder {
    fn visit(&mut self, slot: &mut u32) {
        if *slot != 0 {
            *slot = if self.0.is_marked(*slot) { self.0.destination(*slot) } else { 0 };
        }
    }

    fn keep_class(&mut self, _: ClassId) {}
}

struct Eraser;

impl RootVisitor for Eraser {
    fn visit(&mut self, slot: &mut u32) {
        *slot = 0;
    }

    fn keep_class(&mut self, _: ClassId) {}
}

/// Updates and moves the live objects of a space, the first of them to `next`, and gives the address after the last.
fn slide(heap: &super::Heap, bits: MarkBits, mut space: Range<u32>, mut next: u32) -> u32 {
    while let Some(object) = bits.next_live(space.clone()) {
        // SAFETY: the object is intact, since everything so far has moved to lower addresses.
        unsafe {
            let descriptor = descriptor(object);
            let bytes = for_each_reference!(slot in object, descriptor, descriptor.reference_words => {
                if *word(slot) != 0 {
                    *word(slot) = bits.destination(*word(slot));
                }
            });
            if next != object {
                move_object(next, object, bytes);
            }
            heap.cards.record_object(next, next + bytes);
            (space.start, next) = (object + bytes, next + bytes);
        }
    }
    next
}

/// Gives the arenas that were unloaded.
pub fn collect(stopped: &Stopped, spaces: &mut Spaces, clears_soft: bool, need: u32) -> Vec<Arc<Metadata>> {
    let runtime = stopped.thread().runtime();
    let heap = &runtime.heap;
    // SAFETY: the world is stopped, and only references are looked up.
    let bits = unsafe { heap.marks.bits() };
    let mut arenas = runtime.collectable.lock();
    arenas.iter().for_each(|arena| arena.reached.store(false, Relaxed));
    arenas.retain(|arena| Arc::strong_count(arena) > 1 || !arena.anchors.lock().is_empty());

    let mut marker = Marker {
        bits,
        unscanned: Vec::new(),
        fields: heap.references.fields.get().copied(),
        clears_soft,
        discovered: Vec::new(),
        doubtful: arenas.clone(),
        pending: *heap.references.pending.lock(),
    };
    super::visit_transient_roots(stopped, &mut marker);
    visit_arena(&runtime.metadata, &mut marker);
    marker.close();
    marker.process_references();
    *heap.references.pending.lock() = marker.pending;
    if marker.pending != 0 {
        heap.references.wake_waiters();
    }
    for dead in &marker.doubtful {
        visit_arena(dead, &mut Eraser);
        dead.unloaded.store(true, Release);
    }
    arenas.retain(|arena| !arena.is_unloaded());

    let occupied = [spaces.old.objects(), spaces.eden.objects(), spaces.survivors.objects()];
    occupied.iter().fold(spaces.old.start, |next, space| bits.plan(space.clone(), next));
    let forwarder = &mut Forwarder(bits);
    super::visit_transient_roots(stopped, forwarder);
    arenas.iter().chain([&runtime.metadata, &runtime.weak_roots]).for_each(|arena| visit_arena(arena, forwarder));
    spaces.old.top = occupied.iter().fold(spaces.old.start, |next, space| slide(heap, bits, space.clone(), next));
    occupied.into_iter().for_each(|space| bits.clear(space));

    heap.remembered_roots.lock().clear();
    let former_limit = spaces.limit;
    heap.cards.clean_range(spaces.old.start..former_limit);
    spaces.resize(need);
    if spaces.limit != former_limit {
        // SAFETY: every object now lies below the top of the old space.
        unsafe { heap.memory.discard(spaces.old.top, former_limit) };
    }
    marker.doubtful
}
