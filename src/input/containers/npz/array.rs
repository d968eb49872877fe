//! One array of an npz file, read a few records at a time.

use std::{borrow::Cow, sync::Arc};

use super::zip::Contents;
use crate::{
    Error, Result,
    batch::token::{NANOS_PER_DAY, Token, TokenKind},
    error::quote,
    input::formats::npy::{element::Element, header},
};

/// The most bytes that are held in memory of an array in Fortran order, or of one record.
const MAX_HELD: u64 = 256 << 20;

#[derive(Debug, Clone, Copy)]
pub(in crate::input::containers) enum Scalar {
    Number(Element),
    /// A `datetime64` or a `timedelta64`, in ticks of so many nanoseconds.
    Ticks(Element, TokenKind, i64),
    /// A string of so many bytes, or below of so many four-byte code points.
    Bytes(usize),
    Unicode(usize),
}

/// The element type and the shape of each record of an array.
#[derive(Debug)]
pub(in crate::input::containers) struct Form {
    pub scalar: Scalar,
    pub dimensions: Vec<usize>,
    pub bytes: usize,
}

pub(super) struct ArrayReader {
    pub form: Arc<Form>,
    /// The number of records, or `None` for a single value that every record shares.
    pub records: Option<u64>,
    contents: Contents,
    /// All of the array, if it can't be read in order.
    whole: Option<Vec<u8>>,
    read: usize,
}

impl Scalar {
    pub(in crate::input::containers) fn new(name: &str) -> Result<Scalar> {
        let len = |kind: &str| name.strip_prefix(kind)?.parse::<u32>().ok().map(|len| len as usize);
        match (len("<U"), len("|S"), Scalar::ticks(name)) {
            (Some(len), ..) => Ok(Scalar::Unicode(len)),
            (_, Some(len), _) => Ok(Scalar::Bytes(len)),
            (.., Some(ticks)) => Ok(ticks),
            _ if name == "|O" => Element::new(name).map(Scalar::Number),
            _ => Element::new(name).map(Scalar::Number).map_err(|_| {
                Error::input(format_args!(
                    "it holds {}; save it as booleans, numbers, strings, or times in days to nanoseconds, with astype",
                    quote(name.as_bytes())
                ))
            }),
        }
    }

    fn ticks(name: &str) -> Option<Scalar> {
        const SECOND: i64 = 1_000_000_000;
        let (kind, unit) = name.get(1..)?.strip_suffix(']')?.split_once("8[")?;
        let units = [
            ("ns", 1),
            ("us", 1000),
            ("ms", 1_000_000),
            ("s", SECOND),
            ("m", 60 * SECOND),
            ("h", 3600 * SECOND),
            ("D", NANOS_PER_DAY as i64),
        ];
        let (_, nanos) = units.into_iter().find(|known| known.0 == unit)?;
        let kind = match (kind, unit) {
            ("M", "D") => TokenKind::Date,
            ("M", _) => TokenKind::Timestamp,
            ("m", _) => TokenKind::Duration,
            _ => return None,
        };
        Some(Scalar::Ticks(Element::new(&format!("{}i8", &name[..1])).ok()?, kind, nanos))
    }

    pub(in crate::input::containers) fn size(self) -> usize {
        match self {
            Scalar::Number(element) | Scalar::Ticks(element, ..) => element.size,
            Scalar::Bytes(len) => len,
            Scalar::Unicode(len) => 4 * len,
        }
    }

    /// A string, without the zeros that pad it. A code point that is no character gives a byte that is no UTF-8.
    pub(super) fn string(self, bytes: &[u8]) -> Cow<'_, [u8]> {
        let len = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        let Scalar::Unicode(_) = self else { return bytes[..len].into() };
        let characters = bytes[..len.next_multiple_of(4)]
            .as_chunks()
            .0
            .iter()
            .map(|&code| char::from_u32(u32::from_le_bytes(code)));
        characters.collect::<Option<String>>().map_or(vec![0xff], String::into_bytes).into()
    }

    fn token(self, bytes: &[u8], has_text: bool, each: &mut impl FnMut(Token<'_>)) {
        use TokenKind::*;
        match self {
            Scalar::Number(element) => each(match (element.kind, element.bits(bytes, 0)) {
                (b'b', bits) => Bool.number(bits != 0),
                (b'i', bits) => Integer.number(bits.cast_signed()),
                (b'u', bits) => Integer.number(bits),
                _ => if element.size == 8 { Double } else { Single }.float(element.value(bytes, 0)),
            }),
            Scalar::Ticks(element, kind, nanos) => {
                each(match element.bits(bytes, 0).cast_signed() {
                    NOT_A_TIME => Null.alone(),
                    ticks => kind.number(i128::from(ticks) * i128::from(nanos)),
                })
            }
            Scalar::Bytes(_) if !has_text => each(Bytes.bytes(&self.string(bytes))),
            _ => each(Text.bytes(&self.string(bytes))),
        }
    }
}

pub(super) const NOT_A_TIME: i64 = i64::MIN;

impl Form {
    /// Gives `each` the tokens of a record. If it `has_text`, bytes are taken for that.
    pub(in crate::input::containers) fn tokens(
        &self,
        record: &[u8],
        has_text: bool,
        each: &mut impl FnMut(Token<'_>),
    ) {
        self.walk(&self.dimensions, record, has_text, each);
    }

    fn walk(
        &self,
        dimensions: &[usize],
        bytes: &[u8],
        has_text: bool,
        each: &mut impl FnMut(Token<'_>),
    ) {
        let Some((&len, inner)) = dimensions.split_first() else {
            return self.scalar.token(bytes, has_text, each);
        };
        each(TokenKind::List.alone());
        for n in 0..len {
            self.walk(
                inner,
                &bytes[n * (bytes.len() / len)..][..bytes.len() / len],
                has_text,
                each,
            );
        }
        each(TokenKind::EndOfList.alone());
    }
}

impl ArrayReader {
    /// `is_one_record` decides, from the array's type and shape, that its first axis doesn't count records.
    pub(super) fn new(
        mut contents: Contents,
        is_one_record: impl Fn(Scalar, &[u64]) -> bool,
    ) -> Result<ArrayReader> {
        let mut head = Vec::new();
        contents.read(12, &mut head)?;
        contents.read(header::len(&head)?.saturating_sub(12), &mut head)?;
        let (header, _) = header::read(&head)?;
        let scalar = Scalar::new(&header.descr)?;
        let (records, dimensions) = match &header.shape[..] {
            [] => (None, &[][..]),
            all if is_one_record(scalar, all) => (Some(1), all),
            [records, rest @ ..] => (Some(*records), rest),
        };
        let product = |start: u64, dimensions: &[u64]| {
            dimensions.iter().fold(start, |all, &len| all.saturating_mul(len))
        };
        let is_whole = header.fortran_order || records.is_none();
        let held =
            header.shape[if is_whole { 0 } else { header.shape.len() - dimensions.len() }..].iter();
        if held.fold(scalar.size().max(1) as u64, |all, &len| all.saturating_mul(len.max(1)))
            > MAX_HELD
            || dimensions.len() > 8
        {
            return Err(Error::past_limit(
                "a record, or an array in Fortran order, is limited to 256 MiB in an npz file; use .npy",
            ));
        }
        let mut whole = is_whole.then(Vec::new);
        if let Some(whole) = &mut whole {
            contents.read(product(scalar.size() as u64, &header.shape) as usize, whole)?;
            *whole = into_c_order(whole, &header.shape, scalar.size());
        }
        let bytes = product(scalar.size() as u64, dimensions) as usize;
        let dimensions = dimensions.iter().map(|&len| len as usize).collect();
        Ok(ArrayReader {
            form: Arc::new(Form { scalar, dimensions, bytes }),
            records,
            contents,
            whole,
            read: 0,
        })
    }

    /// Takes `(1, rows, cols)` and `(rows, cols, 1)` for `(rows, cols)`.
    pub(super) fn without_channel_axis(self) -> ArrayReader {
        let ([1, rows, cols] | [rows, cols, 1]) = self.form.dimensions[..] else { return self };
        ArrayReader { form: Arc::new(Form { dimensions: vec![rows, cols], ..*self.form }), ..self }
    }

    pub(super) fn read(&mut self, records: usize, is_last: bool) -> Result<Vec<u8>> {
        let (mut bytes, len) = (Vec::new(), records * self.form.bytes);
        match (&self.whole, self.records) {
            (Some(value), None) => bytes = value.repeat(records),
            (Some(whole), _) => bytes.extend(&whole[self.read..][..len]),
            (None, _) => self.contents.read(len, &mut bytes)?,
        }
        self.read = self.read.saturating_add(len);
        if is_last { self.contents.finish().map(|()| bytes) } else { Ok(bytes) }
    }
}

fn into_c_order(bytes: &[u8], shape: &[u64], size: usize) -> Vec<u8> {
    let element = |mut place: u64| {
        // The index along the last axis varies fastest in one order, and slowest in the other.
        let mut stored = 0;
        for &len in shape.iter().rev() {
            (stored, place) = (stored * len + place % len, place / len);
        }
        &bytes[stored as usize * size..][..size]
    };
    (0..(bytes.len() / size.max(1)) as u64).flat_map(element).copied().collect()
}
