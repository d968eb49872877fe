//! The types that an array's elements may have.

use half::f16;

use crate::{
    Error, Result,
    bitmap::RowBuilder,
    error::quote,
    input::Mine,
    input::legend::{Legend, NO_CODE},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Element {
    /// NumPy's letter: `b`, `i`, `u` or `f`.
    pub kind: u8,
    pub size: usize,
    big_endian: bool,
}

/// An element as it is stored, at the start of eight bytes.
type Pattern = [u8; 8];

/// Which stored elements are mines. Comparing bit patterns leaves one loop for each size, and
/// needs no conversion.
#[derive(Debug, Clone)]
pub(crate) enum Classifier {
    /// Bytes that are their own cells.
    Bytes,
    /// The cell for a byte of 0, and for any other.
    Booleans([u8; 2]),
    /// One, and both zeros.
    Binary(usize, Pattern, [Pattern; 2]),
    /// Whatever is not one of these is safe.
    Symbols(usize, Vec<Pattern>),
}

impl Element {
    pub(crate) fn new(name: &str) -> Result<Element> {
        match *name.as_bytes() {
            [order @ (b'<' | b'>' | b'|'), kind, size]
                if matches!(
                    (kind, size),
                    (b'b', b'1')
                        | (b'i' | b'u', b'1' | b'2' | b'4' | b'8')
                        | (b'f', b'2' | b'4' | b'8')
                ) =>
            {
                Ok(Element { kind, size: usize::from(size - b'0'), big_endian: order == b'>' })
            }
            [_, b'O', ..] => Err(Error::input(
                "this is an array of Python objects, which only pickle reads; save `numpy.stack(array)`, or boards of several shapes as JSON Lines",
            )),
            _ => Err(Error::input(format_args!(
                "the array holds {}; expected booleans, integers or floats",
                quote(name.as_bytes())
            ))),
        }
    }

    pub(crate) fn classifier(self, mine: Option<&Mine>) -> Result<Classifier> {
        let pattern = |value: f64| self.encode(value).unwrap_or_default();
        let Some(mine) = mine else {
            return Ok(match (self.kind, self.size) {
                (b'b', _) => Classifier::Booleans([0, 1]),
                (_, 1) => Classifier::Bytes,
                _ => Classifier::Binary(self.size, pattern(1.0), [pattern(0.0), pattern(-0.0)]),
            });
        };
        let mut values = Vec::new();
        for symbol in mine.symbols() {
            match (symbol.number, &*symbol.text.to_ascii_lowercase()) {
                (Some(0.0), _) | (_, "false") => values.extend([0.0, -0.0]),
                (Some(number), _) => values.push(number),
                (_, "true") => values.push(1.0),
                _ => {
                    return Err(Error::input(format_args!(
                        "an array holds numbers, and `{}` is none",
                        symbol.text
                    )));
                }
            }
        }
        Ok(match self.kind {
            b'b' => Classifier::Booleans([false, true].map(|cell| mine.matches_bool(cell).into())),
            _ => Classifier::Symbols(
                self.size,
                values.into_iter().filter_map(|value| self.encode(value)).collect(),
            ),
        })
    }

    /// Adds the cells of a position that some bytes hold. Returns the first that is none, by its place.
    pub(crate) fn push_codes(
        self,
        bytes: &[u8],
        legend: &Legend,
        row: &mut RowBuilder,
    ) -> Result<(), usize> {
        let code = |n: usize| legend.code_of_number(self.value(bytes, n));
        for first in (0..bytes.len() / self.size).step_by(16) {
            let cells = first..(first + 16).min(bytes.len() / self.size);
            let pack = |(codes, all), code: u8| (codes << 4 | u64::from(code), all | code);
            let (codes, all) = match (self.kind, self.size) {
                (b'i', 1) => bytes[cells.clone()]
                    .iter()
                    .rev()
                    .map(|&byte| legend.code_of_int8(byte))
                    .fold((0, 0), pack),
                _ => cells.clone().rev().map(code).fold((0, 0), pack),
            };
            if all > 15 {
                return Err(cells.clone().find(|&n| code(n) == NO_CODE).unwrap_or(first));
            }
            row.push_codes(codes, cells.len());
        }
        Ok(())
    }

    /// One element's bits, widened with its sign if it has one.
    pub(crate) fn bits(self, bytes: &[u8], index: usize) -> u64 {
        let mut stored = [0; 8];
        stored[..self.size].copy_from_slice(&bytes[index * self.size..][..self.size]);
        self.widen(u64::from_le_bytes(self.swap(stored)))
    }

    pub(crate) fn value(self, bytes: &[u8], index: usize) -> f64 {
        self.decode(self.bits(bytes, index))
    }

    fn widen(self, bits: u64) -> u64 {
        let unused = 64 - 8 * self.size;
        if self.kind == b'i' {
            ((bits << unused) as i64 >> unused) as u64
        } else {
            bits << unused >> unused
        }
    }

    fn decode(self, bits: u64) -> f64 {
        match (self.kind, self.size) {
            (b'f', 2) => f16::from_bits(bits as u16).into(),
            (b'f', 4) => f32::from_bits(bits as u32).into(),
            (b'f', _) => f64::from_bits(bits),
            (b'i', _) => bits as i64 as f64,
            _ => bits as f64,
        }
    }

    /// The bytes of `value`, if this type has it.
    fn encode(self, value: f64) -> Option<Pattern> {
        let bits = match (self.kind, self.size) {
            (b'f', 2) => Some(f16::from_f64(value))
                .filter(|&half| f64::from(half) == value)?
                .to_bits()
                .into(),
            (b'f', 4) => (value as f32).to_bits().into(),
            (b'f', _) => value.to_bits(),
            _ => {
                let bits = if self.kind == b'i' { value as i64 as u64 } else { value as u64 };
                Some(bits).filter(|&bits| self.decode(self.widen(bits)) == value)?
            }
        };
        Some(self.swap(bits.to_le_bytes()))
    }

    fn swap(self, mut bytes: Pattern) -> Pattern {
        if self.big_endian {
            bytes[..self.size].reverse();
        }
        bytes
    }
}

impl Classifier {
    /// A byte for each element: 0 if it is safe, 1 if it is a mine, and more if it is neither.
    #[inline(always)]
    pub(crate) fn cells<'a>(&self, bytes: &'a [u8], buffer: &'a mut Vec<u8>) -> &'a [u8] {
        buffer.clear();
        match *self {
            Classifier::Bytes => return bytes,
            Classifier::Booleans([0, 1]) if bytes.iter().fold(0, |all, byte| all | byte) <= 1 => {
                return bytes;
            }
            Classifier::Booleans([no, yes]) => {
                buffer.extend(bytes.iter().map(|&byte| if byte == 0 { no } else { yes }))
            }
            Classifier::Binary(size, ..) | Classifier::Symbols(size, _) => match size {
                1 => self.classify::<1>(bytes, buffer),
                2 => self.classify::<2>(bytes, buffer),
                4 => self.classify::<4>(bytes, buffer),
                _ => self.classify::<8>(bytes, buffer),
            },
        }
        buffer
    }

    #[inline(always)]
    fn classify<const N: usize>(&self, bytes: &[u8], cells: &mut Vec<u8>) {
        let elements = bytes.as_chunks::<N>().0;
        let cut = |pattern: &Pattern| std::array::from_fn::<u8, N, _>(|i| pattern[i]);
        cells.resize(elements.len(), 0);
        match self {
            Classifier::Binary(_, one, [zero, minus_zero]) => {
                let one = cut(one);
                let zero = cut(zero);
                let minus_zero = cut(minus_zero);
                for (cell, &e) in cells.iter_mut().zip(elements) {
                    *cell = 2 * u8::from((e != zero) & (e != minus_zero)) - u8::from(e == one);
                }
            }
            Classifier::Symbols(_, mines) => {
                for mine in mines.iter().map(cut) {
                    for (cell, &e) in cells.iter_mut().zip(elements) {
                        *cell |= u8::from(e == mine);
                    }
                }
            }
            _ => {}
        }
    }
}
