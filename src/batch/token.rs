//! A typed value as a series of tokens: one for a scalar, and more for a list or a struct.
//!
//! Parquet, npz and tables in memory all give their values this way. So there is one place that spells
//! each type as JSON, and one that makes Python's objects of them.

use std::io::Write;

use chrono::{Datelike, NaiveDate};

use crate::{
    bits::{push_varint, take_varint},
    text::write_float,
};

pub(crate) const NANOS_PER_SECOND: i128 = 1_000_000_000;
pub(crate) const NANOS_PER_DAY: i128 = 86_400 * NANOS_PER_SECOND;

/// One part of a typed value. Its kind says which of the other fields counts.
#[doc(hidden)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub number: i128,
    pub bytes: &'a [u8],
}

macro_rules! kinds {
    ($($(#[$meta:meta])* $kind:ident,)+) => {
        #[doc(hidden)]
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum TokenKind {
            $($(#[$meta])* $kind,)+
        }

        const KINDS: &[TokenKind] = &[$(TokenKind::$kind,)+];
    };
}

kinds! {
    Null,
    Bool,
    Integer,
    /// The number has the bits of an `f64`.
    Double,
    /// Like a double, with only the digits of an `f32`.
    Single,
    /// The number counts nanoseconds: since 1970 for the first three, since midnight, and in all.
    Date,
    Timestamp,
    UtcTimestamp,
    Time,
    Duration,
    /// The bytes should be UTF-8, but have not been checked.
    Text,
    Bytes,
    /// The bytes are the usual text for the value. Digits are an integer too large for the number.
    Decimal,
    Digits,
    Uuid,
    List,
    EndOfList,
    /// Each value in a struct follows a key, whose bytes are its name.
    Struct,
    Key,
    EndOfStruct,
}

impl TokenKind {
    #[inline]
    pub fn alone(self) -> Token<'static> {
        self.number(0)
    }

    #[inline]
    pub fn number(self, number: impl Into<i128>) -> Token<'static> {
        Token { kind: self, number: number.into(), bytes: &[] }
    }

    #[inline]
    pub fn float(self, float: impl Into<f64>) -> Token<'static> {
        self.number(float.into().to_bits())
    }

    #[inline]
    pub fn bytes(self, bytes: &[u8]) -> Token<'_> {
        Token { kind: self, number: 0, bytes }
    }
}

impl<'a> Token<'a> {
    pub fn float(self) -> f64 {
        f64::from_bits(self.number as u64)
    }

    /// Appends the kind, the number as two varints in zigzag order, and the bytes after their length.
    #[inline]
    pub fn pack(self, out: &mut Vec<u8>) {
        let zigzag = (self.number << 1 ^ self.number >> 127).cast_unsigned();
        out.push(self.kind as u8);
        for varint in [zigzag as u64, (zigzag >> 64) as u64, self.bytes.len() as u64] {
            push_varint(varint, out);
        }
        out.extend(self.bytes);
    }

    pub fn unpack(mut packed: &'a [u8]) -> impl Iterator<Item = Token<'a>> + Clone {
        std::iter::from_fn(move || {
            let kind = *KINDS.get(usize::from(*packed.split_off_first()?))?;
            let [low, high, len] = [(); 3].map(|()| take_varint(&mut packed));
            let zigzag = u128::from(high) << 64 | u128::from(low);
            let number = (zigzag >> 1).cast_signed() ^ -(zigzag & 1).cast_signed();
            Some(Token { kind, number, bytes: packed.split_off(..len as usize)? })
        })
    }

    /// Adds the token to the JSON of one value. Times are spelled as in ISO 8601.
    #[inline]
    pub(crate) fn write_json(self, out: &mut Vec<u8>) {
        use TokenKind::*;
        let Token { kind, number, bytes } = self;
        if !matches!(kind, EndOfList | EndOfStruct)
            && !matches!(out.last(), None | Some(b'[' | b'{' | b':'))
        {
            out.push(b',');
        }
        match kind {
            Null => out.extend(b"null"),
            Bool => out.extend(if number == 0 { &b"false"[..] } else { b"true" }),
            // Nearly every cell of a board is one digit.
            Integer if (0..10).contains(&number) => out.push(b'0' + number as u8),
            Integer => _ = write!(out, "{number}"),
            Double | Single => write_float(self.float(), kind == Double, out),
            Date | Timestamp | UtcTimestamp | Time | Duration => write_time(kind, number, out),
            Text | Uuid | Key => write_string(bytes, out),
            Bytes => write_string(escaped(bytes).as_bytes(), out),
            Decimal | Digits => out.extend(bytes),
            List => out.push(b'['),
            EndOfList => out.push(b']'),
            Struct => out.push(b'{'),
            EndOfStruct => out.push(b'}'),
        }
        out.extend((kind == Key).then_some(b':'));
    }
}

/// Text that is not UTF-8 stays so, for the reader of the record to refuse.
fn write_string(text: &[u8], out: &mut Vec<u8>) {
    match str::from_utf8(text) {
        Ok(text) => _ = serde_json::to_writer(out, text),
        Err(_) => out.extend(b"\"\xff\""),
    }
}

/// Bytes as text, with `\xNN` for each that is not UTF-8. A backslash is doubled, so that no two are alike.
fn escaped(bytes: &[u8]) -> String {
    let spell = |chunk: std::str::Utf8Chunk<'_>| {
        format!("{}{}", chunk.valid().replace('\\', "\\\\"), chunk.invalid().escape_ascii())
    };
    bytes.utf8_chunks().map(spell).collect()
}

fn write_time(kind: TokenKind, nanos: i128, out: &mut Vec<u8>) {
    let sign = if nanos < 0 { "-" } else { "" };
    let (day, in_day) = (nanos.div_euclid(NANOS_PER_DAY), nanos.rem_euclid(NANOS_PER_DAY));
    let _ = match kind {
        TokenKind::Date => write!(out, "\"{}\"", date(day)),
        TokenKind::Timestamp => write!(out, "\"{}T{}\"", date(day), clock(in_day)),
        TokenKind::UtcTimestamp => write!(out, "\"{}T{}Z\"", date(day), clock(in_day)),
        TokenKind::Time => write!(out, "\"{sign}{}\"", clock(nanos.abs())),
        _ => {
            write!(out, "\"{sign}PT{}{}S\"", nanos.abs() / NANOS_PER_SECOND, fraction(nanos.abs()))
        }
    };
}

/// The calendar repeats every 400 years, which gives a date to days that are beyond `chrono`'s range.
fn date(day: i128) -> String {
    const DAYS_IN_400_YEARS: i128 = 146_097;
    let like =
        NaiveDate::from_epoch_days(day.rem_euclid(DAYS_IN_400_YEARS) as i32).unwrap_or_default();
    match i128::from(like.year()) + 400 * day.div_euclid(DAYS_IN_400_YEARS) {
        year @ 0..=9999 => format!("{year:04}-{:02}-{:02}", like.month(), like.day()),
        year => format!("{year:+05}-{:02}-{:02}", like.month(), like.day()),
    }
}

fn clock(nanos: i128) -> String {
    let seconds = (nanos / NANOS_PER_SECOND) as u64;
    format!("{:02}:{:02}:{:02}{}", seconds / 3600, seconds / 60 % 60, seconds % 60, fraction(nanos))
}

/// The part of a second, in as many groups of three digits as it needs.
fn fraction(nanos: i128) -> String {
    match (nanos % NANOS_PER_SECOND) as u32 {
        0 => String::new(),
        nanos => format!(".{nanos:09}").trim_end_matches("000").to_owned(),
    }
}
