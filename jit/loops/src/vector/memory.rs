//! The vector loads and stores of one body.

use super::addressing::{Alignment, Window};
use super::lanes::{Emitter, Parts};
use super::plan::{Element, Store};
use basalt_graph::{Lane, Op, Place, Stream, Type, VECTOR_BYTES, Value, VectorAccess, VectorOp};
use rustc_hash::FxHashMap;

/// Scalar loops number their scopes from 1, and stop short of this.
pub const VECTOR_SCOPE: u8 = u8::MAX;

/// How far the loop has got, at the start of a vector iteration.
#[derive(Clone, Default)]
pub struct Progress {
    pub pointers: Vec<Value>,
    /// The last vector that was loaded for each window that looks back. The head starts without any.
    pub previous: Vec<(Window, Value)>,
}

impl Emitter<'_, '_> {
    /// Runs the loads and stores in the order of the body, and gives the progress after them.
    pub fn access_memory(&mut self, progress: &Progress) -> Progress {
        let (plan, addressing) = (self.plan, self.addressing);
        let (mut next, mut loaded) = (Progress::default(), FxHashMap::default());
        for (index, element) in plan.elements.iter().enumerate() {
            let (window, lag) = addressing.windows[index];
            if element.store.is_some() {
                let channels = if element.stride == 1 { vec![index] } else { plan.channels(element) };
                if channels.iter().all(|&channel| channel <= index) {
                    self.store(&channels, progress);
                    loaded.clear();
                }
                continue;
            }
            let count = (self.part_count(element.bytes()) as i32) * element.stride;
            let vectors = loaded.entry(window).or_insert_with(|| {
                (0..count).map(|part| self.load(element, window, part, progress)).collect::<Parts>()
            });
            let back = match addressing.pointers[window.pointer].alignment {
                Alignment::Realigned(count) => Some(count),
                _ => (lag > 0).then(|| self.nest.graph.int(lag)),
            };
            let mut parts = vectors.clone();
            if let Some(back) = back {
                let kept = progress.previous.iter().find(|kept| kept.0 == window).map(|kept| kept.1);
                let earlier: Parts = [kept.unwrap_or_else(|| self.load(element, window, -1, progress))]
                    .into_iter()
                    .chain(parts.clone())
                    .collect();
                if next.previous.iter().all(|kept| kept.0 != window) {
                    next.previous.push((window, earlier[parts.len()]));
                }
                parts = earlier
                    .windows(2)
                    .map(|two| self.op(VectorOp::AlignBack, Lane::signed(1), &[two[0], two[1], back]))
                    .collect();
            }
            let parts = self.separate(parts, element.stride, plan.channel_of(element), element.bytes());
            let parts = self.out_of_memory_order(parts, element.bytes());
            self.loads.insert(index, parts);
        }
        for (&value, pointer) in progress.pointers.iter().zip(&addressing.pointers) {
            let step = self.nest.graph.int(pointer.step);
            next.pointers.push(self.nest.emit(self.block, Op::Add, Type::Address, &[value, step]));
        }
        next
    }

    fn vector_access(&self, element: &Element, window: Window, part: i32) -> VectorAccess {
        // Accesses that meet at all do so in the same lanes.
        let stream = Place::Stream(element.storage, Stream { scope: VECTOR_SCOPE, index: part as u8, carried: false });
        let place = if self.plan.is_carried || self.active.is_some() { stream.whole() } else { stream };
        let aligned = self.addressing.pointers[window.pointer].alignment != Alignment::Unaligned;
        VectorAccess { place, offset: window.offset + part * VECTOR_BYTES, aligned }
    }

    fn load(&mut self, element: &Element, window: Window, part: i32, progress: &Progress) -> Value {
        let (op, pointer) =
            (Op::VectorLoad(self.vector_access(element, window, part)), progress.pointers[window.pointer]);
        // Nothing is stored to a stencil's array, so one load before its first window serves every tap.
        if part < 0 {
            self.emit_once(op, Type::Vector, &[pointer])
        } else {
            self.nest.emit(self.block, op, Type::Vector, &[pointer])
        }
    }

    fn store(&mut self, channels: &[usize], progress: &Progress) {
        let elements = &self.plan.elements;
        let (element, bytes) = (&elements[channels[0]], elements[channels[0]].bytes());
        let stores = channels.iter().filter_map(|&channel| elements[channel].store);
        let stored = |store: Store| {
            let parts = self.lanes(store.value, bytes);
            self.in_memory_order(parts, bytes)
        };
        let values: Vec<_> = stores.map(stored).collect();
        let values = self.interleave(&values, bytes);
        let (masks, window) = (self.store_masks(element), self.addressing.windows[channels[0]].0);
        for (part, value) in values.into_iter().enumerate() {
            let args: Vec<_> = [progress.pointers[window.pointer], value]
                .into_iter()
                .chain(masks.as_ref().map(|masks| masks[part]))
                .collect();
            let op = Op::VectorStore(self.vector_access(element, window, part as i32));
            self.nest.emit(self.block, op, Type::Void, &args);
        }
    }

    fn store_masks(&mut self, element: &Element) -> Option<Parts> {
        let (bytes, condition) = (element.bytes(), element.store?.condition);
        let is_dense = element.stride == 1;
        if condition.is_none() && is_dense && bytes == self.plan.expressions.narrowest {
            return self.active.map(|active| Parts::from_slice(&[active]));
        }
        let width = condition.map_or(bytes, |condition| self.plan.expressions[condition].floor.max(bytes));
        let masks = match (condition.map(|condition| self.lanes(condition, width)), self.active_masks(width)) {
            (Some(chosen), Some(active)) => self.each(VectorOp::And, Lane::signed(width), &[&chosen, &active]),
            (chosen, active) => chosen.or(active)?,
        };
        if is_dense && width == bytes && bytes == self.plan.widest() {
            return Some(masks);
        }
        let mut flags = self.flags(&masks, width);
        for from in [4, 2].into_iter().filter(|&from| bytes < from && from <= width) {
            flags = self.pack(VectorOp::Pack, Lane::signed(from), &flags, None);
        }
        let flags = self.in_memory_order(flags, bytes);
        let flags = self.interleave(&vec![flags; element.stride as usize], bytes);
        Some(self.masks(&flags, bytes))
    }

    /// Rearranges lanes that are narrower than the widest element, so that widening them gives the order of memory.
    pub fn out_of_memory_order(&mut self, parts: Parts, bytes: u8) -> Parts {
        let widths = [1, 2].into_iter().filter(|width| (bytes..self.plan.widest()).contains(width));
        widths.fold(parts, |parts, width| self.each(VectorOp::Shuffle, Lane::signed(width), &[&parts]))
    }

    fn in_memory_order(&mut self, parts: Parts, bytes: u8) -> Parts {
        let widths = [2, 1].into_iter().filter(|width| (bytes..self.plan.widest()).contains(width));
        widths.fold(parts, |parts, width| self.each(VectorOp::Deal, Lane::signed(width), &[&parts]))
    }
}
