//! Bytes as text: lines, numbers and JSON strings.

use std::{borrow::Cow, fmt, io::Write, ops::Range};

use serde::{Deserializer, de::Visitor};

use crate::{Error, Result};

pub(crate) fn lines(mut text: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    std::iter::from_fn(move || {
        let end = memchr::memchr(b'\n', text).map_or(text.len(), |at| at + 1);
        text.split_off(..end).filter(|line| !line.is_empty())
    })
}

/// The offsets in `range`, which doesn't begin at 0, where lines start.
pub(crate) fn line_starts(bytes: &[u8], range: Range<usize>) -> impl Iterator<Item = usize> {
    let before = bytes.get(range.start - 1..range.end - 1).unwrap_or_default();
    memchr::memchr_iter(b'\n', before).map(move |at| range.start + at)
}

pub(crate) fn count_lines(text: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', text).count() as u64
}

/// A decimal number, but not `inf` or `nan`.
pub(crate) fn number(text: impl AsRef<[u8]>) -> Option<f64> {
    // Mapped bytes may change at any time, so only a copy becomes a string.
    let (text, mut copy) = (text.as_ref(), [0; 64]);
    let copy = copy.get_mut(..text.len())?;
    copy.copy_from_slice(text);
    str::from_utf8(copy).ok()?.parse().ok().filter(|number: &f64| number.is_finite())
}

/// The content of a JSON string, which has its quotes. A lone surrogate comes out as three bytes
/// that are no UTF-8.
pub(crate) fn json_string(string: &[u8]) -> Result<Cow<'_, [u8]>> {
    struct Bytes;

    impl Visitor<'_> for Bytes {
        type Value = Vec<u8>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a string")
        }

        fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Vec<u8>, E> {
            Ok(bytes.to_vec())
        }
    }

    let content = string.get(1..string.len().saturating_sub(1)).unwrap_or_default();
    if !content.contains(&b'\\') {
        return Ok(content.into());
    }
    let unescaped = serde_json::Deserializer::from_slice(string).deserialize_bytes(Bytes);
    unescaped.map(Cow::Owned).map_err(|_| Error::input("broken JSON: invalid escape"))
}

/// Writes a float as valid JSON, which has no NaN or infinity. One that is not `is_double` has only an `f32`'s digits.
pub(crate) fn write_float(value: f64, is_double: bool, out: &mut Vec<u8>) {
    // Writing to a vector can't fail.
    let _ = match value {
        _ if value.is_nan() => write!(out, "null"),
        f64::INFINITY => write!(out, "1e999"),
        f64::NEG_INFINITY => write!(out, "-1e999"),
        _ if is_double => write!(out, "{value:?}"),
        _ => write!(out, "{:?}", value as f32),
    };
}

/// The bytes of each character, if the text is UTF-8.
#[inline]
pub(crate) fn characters(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let more = text.get(1..)?.iter().take(3).take_while(|&&byte| byte & 0xc0 == 0x80).count();
        text.split_off(..1 + more)
    })
}
