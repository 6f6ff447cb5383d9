//! Bounds-checked, big-endian reading, and tables of fixed-size rows.

use std::marker::PhantomData;

use crate::{FormatError, Result};

/// A cursor over bytes. Reading past the end gives [`FormatError::Truncated`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Reader<'a> {
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Reader { rest: bytes }
    }

    /// The bytes not yet read.
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    #[inline]
    pub fn bytes(&mut self, count: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..count).ok_or(FormatError::Truncated)
    }

    #[inline]
    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (first, rest) = self.rest.split_first_chunk().ok_or(FormatError::Truncated)?;
        self.rest = rest;
        Ok(*first)
    }

    #[inline]
    pub fn u8(&mut self) -> Result<u8> {
        self.array().map(u8::from_be_bytes)
    }

    #[inline]
    pub fn u16(&mut self) -> Result<u16> {
        self.array().map(u16::from_be_bytes)
    }

    #[inline]
    pub fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_be_bytes)
    }

    #[inline]
    pub fn u64(&mut self) -> Result<u64> {
        self.array().map(u64::from_be_bytes)
    }

    /// Reads a 16-bit count and that many rows.
    #[inline]
    pub fn table<R: Row>(&mut self) -> Result<Table<'a, R>> {
        let count = self.u16()?;
        self.rows(count.into())
    }

    #[inline]
    pub fn rows<R: Row>(&mut self, count: usize) -> Result<Table<'a, R>> {
        Ok(Table { bytes: self.bytes(count.saturating_mul(R::BYTES))?, row: PhantomData })
    }

    /// Succeeds if the contents of an attribute were read to their end.
    pub fn finish_attribute(self) -> Result<()> {
        if self.rest.is_empty() { Ok(()) } else { Err(FormatError::AttributeLength) }
    }
}

/// A record made of a fixed number of 16-bit columns.
pub trait Row: Copy {
    const BYTES: usize;

    fn from_columns(column: impl Fn(usize) -> u16) -> Self;
}

impl Row for u16 {
    const BYTES: usize = 2;

    fn from_columns(column: impl Fn(usize) -> u16) -> Self {
        column(0)
    }
}

/// The rows of a table, and an iterator over them.
#[derive(Clone, Debug)]
pub struct Table<'a, R> {
    bytes: &'a [u8],
    row: PhantomData<R>,
}

impl<R: Row> Table<'_, R> {
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    pub fn get(&self, index: usize) -> Option<R> {
        self.bytes.chunks_exact(R::BYTES).nth(index).map(Self::decode)
    }

    fn decode(row: &[u8]) -> R {
        R::from_columns(|column| u16::from_be_bytes([row[2 * column], row[2 * column + 1]]))
    }
}

impl<R> Default for Table<'_, R> {
    fn default() -> Self {
        Table { bytes: &[], row: PhantomData }
    }
}

impl<R: Row> Iterator for Table<'_, R> {
    type Item = R;

    fn next(&mut self) -> Option<R> {
        self.bytes.split_off(..R::BYTES).map(Self::decode)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let count = self.bytes.len() / R::BYTES;
        (count, Some(count))
    }
}

impl<R: Row> ExactSizeIterator for Table<'_, R> {}
