//! One array of an npz file, read a few records at a time.

use std::{io::Write, sync::Arc};

use super::zip::Contents;
use crate::{
    Error, Result,
    error::{owned_text, quote},
    input::formats::npy::{element::Element, header},
};

/// The most bytes that are held in memory of an array in Fortran order, or of one record.
const MAX_HELD: u64 = 256 << 20;

#[derive(Debug, Clone, Copy)]
pub(super) enum Scalar {
    Number(Element),
    /// A string of so many bytes, or below of so many four-byte code points.
    Bytes(usize),
    Unicode(usize),
}

/// The element type and the shape of each record of an array.
#[derive(Debug)]
pub(super) struct Form {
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
    fn new(name: &str) -> Result<Scalar> {
        let len = |kind: &str| name.strip_prefix(kind)?.parse::<u32>().ok().map(|len| len as usize);
        match (len("<U"), len("|S")) {
            (Some(len), _) => Ok(Scalar::Unicode(len)),
            (_, Some(len)) => Ok(Scalar::Bytes(len)),
            _ if name == "|O" => Element::new(name).map(Scalar::Number),
            _ => Element::new(name).map(Scalar::Number).map_err(|_| {
                Error::input(format_args!(
                    "it holds {}; save it as booleans, numbers or strings, with astype",
                    quote(name.as_bytes())
                ))
            }),
        }
    }

    pub(super) fn size(self) -> usize {
        match self {
            Scalar::Number(element) => element.size,
            Scalar::Bytes(len) => len,
            Scalar::Unicode(len) => 4 * len,
        }
    }

    /// A string, without the zeros that pad it.
    pub(super) fn text(self, bytes: &[u8]) -> String {
        let character = |code: &[u8; 4]| {
            char::from_u32(u32::from_le_bytes(*code)).unwrap_or(char::REPLACEMENT_CHARACTER)
        };
        let mut text = if let Scalar::Unicode(_) = self {
            bytes.as_chunks().0.iter().map(character).collect()
        } else {
            owned_text(bytes)
        };
        text.truncate(text.trim_end_matches('\0').len());
        text
    }

    fn write_json(self, bytes: &[u8], out: &mut Vec<u8>) {
        // Writing to a vector can't fail.
        let Scalar::Number(element) = self else {
            return drop(serde_json::to_writer(out, &self.text(bytes)));
        };
        let bits = element.bits(bytes, 0);
        let _ = match (element.kind, element.size) {
            (b'b', _) => write!(out, "{}", bits != 0),
            (b'i', _) => write!(out, "{}", bits.cast_signed()),
            (b'u', _) => write!(out, "{bits}"),
            (_, size) => {
                return crate::text::write_float(element.value(bytes, 0), size == 8, out);
            }
        };
    }
}

impl Form {
    pub(super) fn write_json(&self, record: &[u8], out: &mut Vec<u8>) {
        write_nested(self.scalar, &self.dimensions, record, out);
    }
}

fn write_nested(scalar: Scalar, dimensions: &[usize], bytes: &[u8], out: &mut Vec<u8>) {
    let Some((&len, inner)) = dimensions.split_first() else {
        return scalar.write_json(bytes, out);
    };
    out.push(b'[');
    for n in 0..len {
        out.extend((n > 0).then_some(b','));
        write_nested(scalar, inner, &bytes[n * (bytes.len() / len)..][..bytes.len() / len], out);
    }
    out.push(b']');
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
