//! Java strings, which hold Latin-1 bytes if they can and little-endian UTF-16 otherwise, and the interned ones.

use std::hash::BuildHasher;

use basalt_classfile::mutf8;
use hashbrown::HashTable;
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;

use crate::{Local, Ref, Result, Thread, Weak};

const LATIN1: i8 = 0;
const UTF16: i8 = 1;

/// Each string with its hash. An entry whose string has been collected goes when the table would have to grow.
#[derive(Default)]
pub(crate) struct Interned(Mutex<HashTable<(u32, Weak)>>);

/// The table picks buckets by the low bits of a hash and tells entries apart by the high ones.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

fn hash(bytes: &[u8]) -> u32 {
    FxBuildHasher.hash_one(bytes) as u32
}

impl Thread {
    fn new_coded_string(&mut self, coder: i8, bytes: &[u8]) -> Result<Local> {
        let known = self.known();
        let value = self.new_byte_array(bytes)?;
        let string = self.new_instance(known.string.id())?;
        self.get(string).set_ref(self, known.string_value, Some(self.get(value)));
        self.get(string).set(known.string_coder, coder);
        Ok(string)
    }

    pub fn new_string(&mut self, text: &str) -> Result<Local> {
        if text.is_ascii() {
            return self.new_coded_string(LATIN1, text.as_bytes());
        }
        self.new_string_from_utf16(&text.encode_utf16().collect::<Vec<_>>())
    }

    pub fn new_string_from_utf16(&mut self, units: &[u16]) -> Result<Local> {
        match units.iter().map(|&unit| u8::try_from(unit).ok()).collect::<Option<Vec<u8>>>() {
            Some(latin1) => self.new_coded_string(LATIN1, &latin1),
            None => self.new_coded_string(UTF16, &units.iter().flat_map(|unit| unit.to_le_bytes()).collect::<Vec<_>>()),
        }
    }

    /// From text as a class file holds it.
    pub fn new_string_from_mutf8(&mut self, text: &[u8]) -> Result<Local> {
        if text.is_ascii() {
            return self.new_coded_string(LATIN1, text);
        }
        self.new_string_from_utf16(&mutf8::decode(text).collect::<Vec<_>>())
    }

    fn contents<'t>(&self, string: Ref<'t>) -> (i8, &'t [u8]) {
        let known = self.known();
        assert_eq!(string.class(), known.string.id());
        let value = string.get_ref(known.string_value).and_then(Ref::array);
        // SAFETY: nothing writes the contents of a string.
        (string.get(known.string_coder), value.map_or(&[], |value| unsafe { value.as_bytes() }))
    }

    pub fn read_utf16(&self, string: Ref) -> Vec<u16> {
        match self.contents(string) {
            (LATIN1, bytes) => bytes.iter().map(|&byte| byte.into()).collect(),
            (_, bytes) => bytes.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair)).collect(),
        }
    }

    /// Unpaired surrogates become U+FFFD.
    pub fn read_string(&self, string: Ref) -> String {
        String::from_utf16_lossy(&self.read_utf16(string))
    }

    /// As a class file would hold it.
    pub fn read_mutf8(&self, string: Ref) -> Vec<u8> {
        match self.contents(string) {
            (LATIN1, bytes) if bytes.iter().all(|byte| (0x01..0x80).contains(byte)) => bytes.to_vec(),
            _ => mutf8::encode(self.read_utf16(string)),
        }
    }

    fn find_interned(&self, table: &HashTable<(u32, Weak)>, wanted: (i8, &[u8]), hash: u32) -> Option<Ref<'_>> {
        let is_wanted = |weak: &Weak| weak.get(self).is_some_and(|string| self.contents(string) == wanted);
        table.find(spread(hash), |(other, weak)| *other == hash && is_wanted(weak))?.1.get(self)
    }

    /// `String.intern`.
    pub fn intern(&self, string: Local) -> Local {
        let contents = self.contents(self.get(string));
        let hash = hash(contents.1);
        let mut table = self.vm().interned.0.lock();
        if let Some(found) = self.find_interned(&table, contents, hash) {
            return self.local(found);
        }
        if table.len() == table.capacity() {
            table.retain(|(_, weak)| !weak.is_cleared());
            let live = table.len();
            table.reserve(live, |&(hash, _)| spread(hash));
        }
        table.insert_unique(spread(hash), (hash, Weak::new(self, self.get(string))), |&(hash, _)| spread(hash));
        string
    }

    /// The interned string for text as a class file holds it.
    pub fn intern_mutf8(&mut self, text: &[u8]) -> Result<Local> {
        if text.is_ascii()
            && let Some(found) = self.find_interned(&self.vm().interned.0.lock(), (LATIN1, text), hash(text))
        {
            return Ok(self.local(found));
        }
        let string = self.new_string_from_mutf8(text)?;
        Ok(self.intern(string))
    }
}
