//! Packs a method's sites into bytes, which [`decode`](super::decode) reads.
//!
//! Everything is an unsigned LEB128 number. Ids are indices into a table. A Java frame is a record of its own that
//! names its caller's, and a site shares with the one before it all the outer frames that are the same. Within a
//! site, what unwinding, stack traces and the collector need comes first.

use super::SiteTable;
use basalt_layout::Kind;
use basalt_layout::site::{JavaFrame, Location, OnException, Resume, Shape, Site, Value, VirtualObject};
use rustc_hash::FxHashMap;

pub(super) const KINDS: [Kind; 5] = [Kind::Int, Kind::Long, Kind::Float, Kind::Double, Kind::Reference];
pub(super) const RESUMES: [Resume; 3] = [Resume::At, Resume::After, Resume::Rethrow];

/// The low bits of a value are one of these, or the kind of a value in a location.
pub(super) const TAG_BITS: u32 = 3;
pub(super) const CONSTANT_TAG: u32 = 5;
/// Under `CONSTANT_TAG`, the first payload that no constant uses.
pub(super) const SUM_PAYLOAD: u32 = 2 * KINDS.len() as u32;
pub(super) const OBJECT_TAG: u32 = 6;
/// With zero above it this is `Dead`.
pub(super) const VIRTUAL_TAG: u32 = 7;

#[derive(Default)]
struct Encoder {
    bytes: Vec<u8>,
    ids: Vec<u32>,
    id_indices: FxHashMap<u32, u32>,
}

fn location_number(location: Location) -> u32 {
    match location {
        Location::Register(register) => u32::from(register) << 1,
        // Frame slots are words below the frame pointer. One above it wraps, and is merely longer.
        Location::Frame(offset) => ((-offset / 4) as u32 & 0xff_ffff) << 1 | 1,
    }
}

impl Encoder {
    #[inline]
    fn number(&mut self, mut number: u32) {
        while number >= 0x80 {
            self.bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.bytes.push(number as u8);
    }

    fn id_index(&mut self, id: u32) -> u32 {
        *self.id_indices.entry(id).or_insert_with(|| {
            self.ids.push(id);
            self.ids.len() as u32 - 1
        })
    }

    fn id(&mut self, id: u32) {
        let index = self.id_index(id);
        self.number(index);
    }

    fn list<T>(&mut self, items: &[T], each: impl Fn(&mut Self, &T)) {
        self.number(items.len() as u32);
        items.iter().for_each(|item| each(self, item));
    }

    /// A record that came earlier, as a distance back from here; zero for none.
    fn link(&mut self, record: Option<u32>) {
        self.number(record.map_or(0, |position| self.bytes.len() as u32 - position));
    }

    fn value(&mut self, value: &Value) {
        let (tag, payload) = match *value {
            Value::Dead => (VIRTUAL_TAG, 0),
            Value::Virtual(index) => (VIRTUAL_TAG, u32::from(index) + 1),
            Value::At(kind, location) => (kind as u32, location_number(location)),
            Value::Sum(..) => (CONSTANT_TAG, SUM_PAYLOAD),
            Value::Object(object) => (OBJECT_TAG, self.id_index(object.0)),
            Value::Constant(kind, bits) => (CONSTANT_TAG, (kind as u32) << 1 | u32::from(bits >> 32 != 0)),
        };
        self.number(payload << TAG_BITS | tag);
        if let Value::Sum(location, addend) = *value {
            self.number(location_number(location));
            // Small addends of either sign take one byte.
            self.number((addend << 1 ^ addend >> 31) as u32);
        } else if let Value::Constant(_, bits) = *value {
            self.number(bits as u32);
            if bits >> 32 != 0 {
                self.number((bits >> 32) as u32);
            }
        }
    }

    fn frame(&mut self, frame: &JavaFrame, caller: Option<u32>) -> u32 {
        let position = self.bytes.len() as u32;
        self.link(caller);
        self.id(frame.method.0);
        self.number(frame.bci.into());
        let live = frame.locals.iter().rposition(|&value| value != Value::Dead).map_or(0, |last| last + 1);
        self.list(&frame.locals[..live], Self::value);
        self.number((frame.locals.len() - live) as u32);
        self.list(&frame.stack, Self::value);
        self.list(&frame.locks, |encoder, lock| {
            encoder.value(&lock.object);
            encoder.number(lock.elided.into());
        });
        position
    }

    fn object(&mut self, object: &VirtualObject) {
        self.id(object.class.0);
        self.number(match object.shape {
            Shape::Instance => 0,
            Shape::Boxed => 1,
            Shape::Array { length } => 2 + length,
        });
        self.list(&object.fields, |encoder, field| {
            encoder.number(field.offset);
            encoder.number(field.storage as u32);
            encoder.value(&field.value);
        });
    }

    fn site(&mut self, site: &Site, innermost_frame: Option<u32>) {
        self.number(match site.on_exception {
            OnException::Unwind => 0,
            OnException::Deoptimize => 1,
            OnException::Land(offset) => 2 + offset,
        });
        self.link(innermost_frame);
        self.list(&site.derived, |encoder, derived| {
            encoder.number(location_number(derived.pointer));
            encoder.number(location_number(derived.base));
        });
        self.list(&site.references, |encoder, &location| encoder.number(location_number(location)));
        self.number(site.trap.map_or(0, |trap| trap.reason as u32 + 1) << 2 | site.resume as u32);
        if let Some(trap) = site.trap {
            self.id(trap.method.0);
            self.number(trap.bci.into());
        }
        self.list(&site.objects, Self::object);
    }
}

impl SiteTable {
    /// The sites are in order of offset.
    pub fn new(sites: &[Site]) -> SiteTable {
        let mut encoder = Encoder::default();
        let mut index = Vec::with_capacity(sites.len());
        let (mut previous, mut positions): (&[JavaFrame], Vec<u32>) = (&[], Vec::new());
        for site in sites {
            positions.truncate(site.frames.iter().zip(previous).take_while(|(frame, other)| frame == other).count());
            for frame in &site.frames[positions.len()..] {
                positions.push(encoder.frame(frame, positions.last().copied()));
            }
            previous = &site.frames;
            index.push((site.offset, encoder.bytes.len() as u32));
            encoder.site(site, positions.last().copied());
        }
        SiteTable { index: index.into(), bytes: encoder.bytes.into(), ids: encoder.ids.into() }
    }
}
