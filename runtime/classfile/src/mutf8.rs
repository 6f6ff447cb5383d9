//! Modified UTF-8 (JVMS 4.4.7): each UTF-16 unit takes one to three bytes, and NUL takes two.

use std::borrow::Cow;

const REPLACEMENT: u16 = char::REPLACEMENT_CHARACTER as u16;

/// The first unit of `bytes` and its length, if it is well formed.
#[inline]
fn first_unit(bytes: &[u8]) -> Option<(u16, usize)> {
    let payload = |byte: u8| u16::from(byte & 0x3f);
    match *bytes {
        [byte @ 0x01..=0x7f, ..] => Some((byte.into(), 1)),
        [high @ 0xc0..=0xdf, low @ 0x80..=0xbf, ..] => Some((payload(high) << 6 | payload(low), 2)),
        [high @ 0xe0..=0xef, middle @ 0x80..=0xbf, low @ 0x80..=0xbf, ..] => {
            Some((u16::from(high & 0x0f) << 12 | payload(middle) << 6 | payload(low), 3))
        }
        _ => None,
    }
}

fn encoded_length(unit: u16) -> usize {
    match unit {
        0x01..=0x7f => 1,
        0 | 0x80..=0x7ff => 2,
        _ => 3,
    }
}

/// Whether `bytes` are well formed. Class files before version 48 may encode a unit in more bytes than it needs.
pub fn is_valid(mut bytes: &[u8], allow_overlong: bool) -> bool {
    while let Some((unit, length)) = first_unit(bytes) {
        if !allow_overlong && length != encoded_length(unit) {
            return false;
        }
        bytes = &bytes[length..];
    }
    bytes.is_empty()
}

/// The UTF-16 units of `bytes`, with U+FFFD for each malformed byte.
pub fn decode(mut bytes: &[u8]) -> impl Iterator<Item = u16> + Clone {
    std::iter::from_fn(move || {
        let (unit, length) = first_unit(bytes).unwrap_or((REPLACEMENT, 1));
        bytes = bytes.get(length..)?;
        Some(unit)
    })
}

pub fn encode(units: impl IntoIterator<Item = u16>) -> Vec<u8> {
    let units = units.into_iter();
    let mut bytes = Vec::with_capacity(units.size_hint().0);
    let continuation = |bits: u16| 0x80 | (bits & 0x3f) as u8;
    for unit in units {
        match encoded_length(unit) {
            1 => bytes.push(unit as u8),
            2 => bytes.extend([0xc0 | (unit >> 6) as u8, continuation(unit)]),
            _ => bytes.extend([0xe0 | (unit >> 12) as u8, continuation(unit >> 6), continuation(unit)]),
        }
    }
    bytes
}

/// Text for Rust, with U+FFFD for unpaired surrogates.
pub fn to_str(bytes: &[u8]) -> Cow<'_, str> {
    // The encodings agree on everything but NUL and surrogates, whose modified forms are not valid UTF-8.
    str::from_utf8(bytes)
        .map_or_else(|_| String::from_utf16_lossy(&decode(bytes).collect::<Vec<_>>()).into(), Cow::from)
}

pub fn from_str(text: &str) -> Cow<'_, [u8]> {
    let is_same = text.bytes().all(|byte| (0x01..0xf0).contains(&byte));
    if is_same { text.as_bytes().into() } else { encode(text.encode_utf16()).into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nul_and_supplementary_characters_differ_from_utf8() {
        let bytes = b"a\xc0\x80\xc3\xa9\xed\xa0\xbd\xed\xb8\x80";
        assert_eq!(from_str("a\0é😀"), &bytes[..]);
        assert_eq!(to_str(bytes), "a\0é😀");
        assert!(is_valid(bytes, false));
    }

    #[test]
    fn malformed_bytes_are_invalid() {
        for bytes in [&b"\0"[..], b"\x80", b"\xc3", b"\xe2\x82", "😀".as_bytes()] {
            assert!(!is_valid(bytes, true), "{bytes:?}");
        }
        assert!(is_valid(b"\xc1\x81", true) && !is_valid(b"\xc1\x81", false));
    }
}
