//! The values of a record's fields, and how they are packed to travel with its board.

use crate::bits::{push_varint, take_varint};

/// The value of a carried field.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Field<'a> {
    /// The record doesn't have it.
    Missing,
    /// A string.
    Text(&'a str),
    /// Any value, as JSON text.
    Json(&'a str),
    /// A typed value, for [`Token::unpack`](crate::Token::unpack).
    #[doc(hidden)]
    Tokens(&'a [u8]),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Value<'a> {
    Missing,
    Text(&'a [u8]),
    /// Well-formed JSON, without surrounding whitespace.
    Json(&'a [u8]),
    /// A value with its Parquet type, encoded as `columnar/leaf.rs` describes.
    Leaves(&'a [u8]),
    /// A typed value as packed tokens.
    Tokens(&'a [u8]),
}

impl<'a> Value<'a> {
    /// Appends a tag, a length and the bytes.
    pub(crate) fn pack(self, out: &mut Vec<u8>) {
        let (tag, bytes) = match self {
            Value::Missing => (0, &[][..]),
            Value::Text(bytes) => (1, bytes),
            Value::Json(bytes) => (2, bytes),
            Value::Leaves(bytes) => (3, bytes),
            Value::Tokens(bytes) => (4, bytes),
        };
        push_varint(8 * bytes.len() as u64 + tag, out);
        out.extend(bytes);
    }

    /// The packed values in turn, and then `Missing` for ever.
    pub(crate) fn unpack(packed: &'a [u8]) -> impl Iterator<Item = Value<'a>> {
        Value::unpack_all(packed).chain(std::iter::repeat(Value::Missing))
    }

    pub(crate) fn unpack_all(mut packed: &'a [u8]) -> impl Iterator<Item = Value<'a>> {
        std::iter::from_fn(move || {
            let header = (!packed.is_empty()).then(|| take_varint(&mut packed))?;
            let bytes = packed.split_off(..(header / 8) as usize).unwrap_or_default();
            Some(match header % 8 {
                1 => Value::Text(bytes),
                2 => Value::Json(bytes),
                3 => Value::Leaves(bytes),
                4 => Value::Tokens(bytes),
                _ => Value::Missing,
            })
        })
    }

    /// The content of a string, or the text of JSON. Other values give no bytes.
    pub(crate) fn bytes(self) -> &'a [u8] {
        if let Value::Text(bytes) | Value::Json(bytes) = self { bytes } else { &[] }
    }

    /// Converts to the public type. The value must have been packed, which validated it as UTF-8.
    pub(crate) fn field(self) -> Field<'a> {
        match self {
            Value::Text(bytes) => Field::Text(str::from_utf8(bytes).unwrap_or_default()),
            Value::Json(bytes) => Field::Json(str::from_utf8(bytes).unwrap_or_default()),
            Value::Tokens(packed) => Field::Tokens(packed),
            _ => Field::Missing,
        }
    }
}
