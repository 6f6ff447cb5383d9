//! The tables at the start of a jimage file, which lead from a name to the bytes stored for it.
//!
//! After the header come a table of redirections and one of location offsets, with a word per bucket each; then the
//! locations, the zero-terminated strings that they name, and the resources.

use super::Fault;
use std::ffi::CStr;
use std::ops::Range;

const MAGIC: u32 = 0xCAFE_DADA;
const VERSION_1_0: u32 = 1 << 16;
const HEADER_BYTES: usize = 28;

/// The multiplier of the 32-bit FNV-1 hash, which is also the first seed.
const HASH_PRIME: u32 = 0x0100_0193;

/// The attributes of a location, by their numbers. The first four name strings.
const MODULE: usize = 1;
const FOLDER: usize = 2;
const STEM: usize = 3;
const EXTENSION: usize = 4;
const OFFSET: usize = 5;
const COMPRESSED_BYTES: usize = 6;
const PLAIN_BYTES: usize = 7;

/// Where each table lies. All lie within the file that was parsed.
pub(super) struct Index {
    buckets: u32,
    redirections: Range<usize>,
    offsets: Range<usize>,
    locations: Range<usize>,
    strings: Range<usize>,
}

pub(super) struct Location<'a> {
    pub stored: &'a [u8],
    pub is_compressed: bool,
}

impl Index {
    pub fn parse(file: &[u8]) -> Result<Index, Fault> {
        if !matches!((word(file, 0), word(file, 4)), (Ok(MAGIC), Ok(VERSION_1_0))) {
            return Err(Fault::NotAnImage);
        }
        let buckets = word(file, 16)?;
        let bucket_bytes = buckets.checked_mul(4).filter(|&bytes| bytes > 0).ok_or(Fault::Damaged)?;
        let mut end = HEADER_BYTES;
        let mut next_table = |bytes: u32| {
            let start = end;
            end = start.checked_add(bytes as usize).filter(|&end| end <= file.len()).ok_or(Fault::Damaged)?;
            Ok(start..end)
        };
        Ok(Index {
            buckets,
            redirections: next_table(bucket_bytes)?,
            offsets: next_table(bucket_bytes)?,
            locations: next_table(word(file, 20)?)?,
            strings: next_table(word(file, 24)?)?,
        })
    }

    pub fn find<'a>(&self, file: &'a [u8], name: &[u8]) -> Result<Option<Location<'a>>, Fault> {
        let entry = |table: &Range<usize>, bucket: u32| word(&file[table.clone()], (bucket as usize).saturating_mul(4));
        let bucket = match entry(&self.redirections, hash(name, HASH_PRIME) % self.buckets)? as i32 {
            0 => return Ok(None),
            complement @ ..0 => !complement as u32,
            seed => hash(name, seed as u32) % self.buckets,
        };
        let encoded = file[self.locations.clone()].get(entry(&self.offsets, bucket)? as usize..);
        let attributes = decode_attributes(encoded.ok_or(Fault::Damaged)?)?;
        // The hash is perfect only over the names that are present.
        if !self.is_named(file, &attributes, name)? {
            return Ok(None);
        }
        let is_compressed = attributes[COMPRESSED_BYTES] != 0;
        let length = attributes[if is_compressed { COMPRESSED_BYTES } else { PLAIN_BYTES }] as usize;
        let stored = file[self.strings.end..].get(attributes[OFFSET] as usize..).and_then(|rest| rest.get(..length));
        Ok(Some(Location { stored: stored.ok_or(Fault::Damaged)?, is_compressed }))
    }

    pub fn string<'a>(&self, file: &'a [u8], offset: u32) -> Result<&'a [u8], Fault> {
        let rest = file[self.strings.clone()].get(offset as usize..).ok_or(Fault::Damaged)?;
        CStr::from_bytes_until_nul(rest).map(CStr::to_bytes).map_err(|_| Fault::Damaged)
    }

    /// A location is named `/module/folder/stem.extension`, where an empty part drops out with its punctuation.
    fn is_named(&self, file: &[u8], attributes: &[u32; 8], name: &[u8]) -> Result<bool, Fault> {
        let mut rest = Some(name);
        for (before, part, after) in [("/", MODULE, "/"), ("", FOLDER, "/"), ("", STEM, ""), (".", EXTENSION, "")] {
            let text = self.string(file, attributes[part])?;
            if !text.is_empty() {
                rest = rest.and_then(|rest| {
                    rest.strip_prefix(before.as_bytes())?.strip_prefix(text)?.strip_prefix(after.as_bytes())
                });
            }
        }
        Ok(rest.is_some_and(<[u8]>::is_empty))
    }
}

/// Each attribute is a byte that holds its number and length, and then a big-endian value. Number zero ends the list.
fn decode_attributes(mut encoded: &[u8]) -> Result<[u32; 8], Fault> {
    let mut attributes = [0; 8];
    loop {
        let (&tag, rest) = encoded.split_first().ok_or(Fault::Damaged)?;
        let (number, length) = (usize::from(tag >> 3), usize::from(tag & 7) + 1);
        if number == 0 {
            return Ok(attributes);
        }
        let (digits, rest) = rest.split_at_checked(length).ok_or(Fault::Damaged)?;
        let value = digits.iter().fold(0u64, |value, &digit| value << 8 | u64::from(digit));
        *attributes.get_mut(number).ok_or(Fault::Damaged)? = value.try_into().map_err(|_| Fault::Damaged)?;
        encoded = rest;
    }
}

fn hash(name: &[u8], seed: u32) -> u32 {
    let step = |hash: u32, &byte: &u8| hash.wrapping_mul(HASH_PRIME) ^ u32::from(byte);
    name.iter().fold(seed, step) & i32::MAX as u32
}

pub(super) fn word(bytes: &[u8], offset: usize) -> Result<u32, Fault> {
    read(bytes, offset).map(u32::from_le_bytes)
}

pub(super) fn read<const N: usize>(bytes: &[u8], offset: usize) -> Result<[u8; N], Fault> {
    bytes.get(offset..).and_then(<[u8]>::first_chunk).copied().ok_or(Fault::Damaged)
}
