//! Reads the sites that [`encode`](super::encode) packed, no further than each use needs.

use super::encode::{CONSTANT_TAG, KINDS, OBJECT_TAG, RESUMES, SUM_PAYLOAD, TAG_BITS, VIRTUAL_TAG};
use basalt_layout::site::{
    Derived, JavaFrame, Location, Lock, OnException, Reason, Shape, Site, Trap, Value, VirtualField, VirtualObject,
};
use basalt_layout::{ClassId, MethodId, ObjectId, Storage};
use smallvec::SmallVec;

/// The sites of one method.
pub struct SiteTable {
    /// Each site's offset in the code, and its position in `bytes`.
    pub(super) index: Box<[(u32, u32)]>,
    pub(super) bytes: Box<[u8]>,
    pub(super) ids: Box<[u32]>,
}

impl SiteTable {
    pub fn size_in_bytes(&self) -> usize {
        size_of_val(&*self.index) + self.bytes.len() + size_of_val(&*self.ids)
    }

    pub fn find(&self, offset: u32) -> Option<EncodedSite<'_>> {
        let (_, position) = self.index[self.index.binary_search_by_key(&offset, |&(offset, _)| offset).ok()?];
        Some(EncodedSite { offset, start: Reader { table: self, position: position as usize } })
    }
}

#[derive(Clone, Copy)]
struct Reader<'t> {
    table: &'t SiteTable,
    position: usize,
}

fn location(number: u32) -> Location {
    match number & 1 {
        0 => Location::Register((number >> 1) as u8),
        _ => Location::Frame(-4 * (((number >> 1) << 8) as i32 >> 8)),
    }
}

impl<'t> Reader<'t> {
    #[inline]
    fn number(&mut self) -> u32 {
        let (mut number, mut shift) = (0, 0);
        loop {
            let byte = self.table.bytes[self.position];
            self.position += 1;
            number |= u32::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return number;
            }
            shift += 7;
        }
    }

    fn id(&mut self) -> u32 {
        self.table.ids[self.number() as usize]
    }

    fn list<T, List: FromIterator<T>>(&mut self, each: impl Fn(&mut Self) -> T) -> List {
        (0..self.number()).map(|_| each(self)).collect()
    }

    fn link(&mut self) -> Option<Reader<'t>> {
        let from = self.position;
        let distance = self.number() as usize;
        (distance != 0).then_some(Reader { table: self.table, position: from - distance })
    }

    fn on_exception(&mut self) -> OnException {
        match self.number() {
            0 => OnException::Unwind,
            1 => OnException::Deoptimize,
            number => OnException::Land(number - 2),
        }
    }

    fn derived(&mut self) -> Derived {
        Derived { pointer: location(self.number()), base: location(self.number()) }
    }

    fn value(&mut self) -> Value {
        let number = self.number();
        match (number & ((1 << TAG_BITS) - 1), number >> TAG_BITS) {
            (VIRTUAL_TAG, 0) => Value::Dead,
            (VIRTUAL_TAG, payload) => Value::Virtual((payload - 1) as u16),
            (OBJECT_TAG, payload) => Value::Object(ObjectId(self.table.ids[payload as usize])),
            (CONSTANT_TAG, SUM_PAYLOAD) => {
                let (place, folded) = (location(self.number()), self.number());
                Value::Sum(place, (folded >> 1) as i32 ^ -(folded as i32 & 1))
            }
            (CONSTANT_TAG, payload) => {
                let (low, high) = (self.number(), if payload & 1 == 0 { 0 } else { self.number() });
                Value::Constant(KINDS[payload as usize >> 1], u64::from(high) << 32 | u64::from(low))
            }
            (kind, payload) => Value::At(KINDS[kind as usize], location(payload)),
        }
    }

    fn frame(mut self) -> JavaFrame {
        let (method, bci) = (MethodId(self.id()), self.number() as u16);
        let mut locals: Vec<Value> = self.list(Self::value);
        locals.resize(locals.len() + self.number() as usize, Value::Dead);
        let stack = self.list(Self::value);
        let locks = self.list(|reader| Lock { object: reader.value(), elided: reader.number() != 0 });
        JavaFrame { method, bci, locals, stack, locks }
    }

    fn object(&mut self) -> VirtualObject {
        let class = ClassId(self.id());
        let shape = match self.number() {
            0 => Shape::Instance,
            1 => Shape::Boxed,
            number => Shape::Array { length: number - 2 },
        };
        let fields = self.list(|reader| VirtualField {
            offset: reader.number(),
            storage: Storage::ALL[reader.number() as usize],
            value: reader.value(),
        });
        VirtualObject { class, shape, fields }
    }
}

/// One site of a table.
#[derive(Clone, Copy)]
pub struct EncodedSite<'t> {
    offset: u32,
    start: Reader<'t>,
}

impl<'t> EncodedSite<'t> {
    pub fn on_exception(mut self) -> OnException {
        self.start.on_exception()
    }

    /// The frames, innermost first, each read as far as its method.
    fn frames(mut self) -> impl Iterator<Item = Reader<'t>> {
        self.start.on_exception();
        let mut next = self.start.link();
        std::iter::from_fn(move || {
            let mut frame = next?;
            next = frame.link();
            Some(frame)
        })
    }

    /// The method and bytecode index of each Java frame, innermost first.
    pub fn positions(self) -> impl Iterator<Item = (MethodId, u16)> {
        self.frames().map(|mut frame| (MethodId(frame.id()), frame.number() as u16))
    }

    fn after_frames(mut self) -> Reader<'t> {
        self.start.on_exception();
        self.start.link();
        self.start
    }

    /// The derived pointers and the references.
    pub(super) fn pointers(self) -> (SmallVec<[Derived; 4]>, impl Iterator<Item = Location>) {
        let mut reader = self.after_frames();
        let derived = reader.list(Reader::derived);
        (derived, (0..reader.number()).map(move |_| location(reader.number())))
    }

    pub fn decode(self) -> Site {
        let mut frames: Vec<JavaFrame> = self.frames().map(Reader::frame).collect();
        frames.reverse();
        let mut reader = self.after_frames();
        let derived = reader.list(Reader::derived);
        let references = reader.list(|reader| location(reader.number()));
        let ending = reader.number() as usize;
        let trap = (ending >> 2).checked_sub(1).map(|reason| Trap {
            reason: Reason::ALL[reason],
            method: MethodId(reader.id()),
            bci: reader.number() as u16,
        });
        let (resume, objects) = (RESUMES[ending & 3], reader.list(Reader::object));
        Site {
            offset: self.offset,
            references,
            derived,
            frames,
            resume,
            objects,
            on_exception: self.on_exception(),
            trap,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use basalt_layout::Kind;
    use basalt_layout::site::Resume;

    fn site(offset: u32, inner_bci: u16) -> Site {
        let locals = vec![
            Value::At(Kind::Double, Location::Frame(-15_000)),
            Value::Dead,
            Value::At(Kind::Int, Location::Frame(16)),
            Value::Sum(Location::Register(3), -2),
            Value::Sum(Location::Frame(-8), i32::MIN),
            Value::Constant(Kind::Long, 0xdead_beef_0000_0001),
            Value::Object(ObjectId(0x8000_0010)),
            Value::Dead,
        ];
        let locks = vec![Lock { object: Value::Virtual(0), elided: true }];
        let outer = JavaFrame { method: MethodId(0xf000_0008), bci: 65_535, locals, stack: vec![], locks };
        let stack = vec![Value::Constant(Kind::Reference, 0), Value::At(Kind::Reference, Location::Register(26))];
        let inner = JavaFrame { method: MethodId(64), bci: inner_bci, locals: vec![], stack, locks: vec![] };
        let fields = vec![VirtualField { offset: 20, storage: Storage::Reference, value: Value::Virtual(0) }];
        Site {
            offset,
            references: vec![Location::Register(26), Location::Frame(-4)],
            derived: vec![Derived { pointer: Location::Register(3), base: Location::Frame(-4) }],
            frames: vec![outer, inner],
            resume: Resume::Rethrow,
            objects: vec![VirtualObject { class: ClassId(4096), shape: Shape::Array { length: 2 }, fields }],
            on_exception: OnException::Land(400),
            trap: Some(Trap { reason: Reason::Stress, method: MethodId(64), bci: 9 }),
        }
    }

    #[test]
    fn sites_come_back_as_they_went_in() {
        let leaving = Site { frames: vec![], trap: None, on_exception: OnException::Unwind, ..site(24, 0) };
        let sites = [site(8, 1), site(16, 2), site(20, 2), leaving, site(1 << 17, 3)];
        let table = SiteTable::new(&sites);
        for site in &sites {
            assert_eq!(&table.find(site.offset).unwrap().decode(), site);
        }
        assert!(table.find(12).is_none());
        let positions: Vec<_> = table.find(16).unwrap().positions().collect();
        assert_eq!(positions, [(MethodId(64), 2), (MethodId(0xf000_0008), 65_535)]);
    }

    #[test]
    fn neighbouring_sites_share_their_outer_frames() {
        let (one, two) = (SiteTable::new(&[site(8, 1)]), SiteTable::new(&[site(8, 1), site(16, 2)]));
        assert!(two.bytes.len() < 2 * one.bytes.len() - 20);
    }
}
