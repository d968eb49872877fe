//! The types that an array's elements may have.

use crate::{Error, Result, error::quote};

#[derive(Debug, Clone, Copy)]
pub(super) struct Element {
    /// NumPy's letter: `b`, `i`, `u` or `f`.
    kind: u8,
    size: usize,
    big_endian: bool,
}

impl Element {
    pub(super) fn new(name: &str) -> Result<Element> {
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
            _ => Err(Error::input(format_args!(
                "the array holds {}; expected booleans, integers or floats",
                quote(name.as_bytes())
            ))),
        }
    }

    pub(super) fn size(self) -> usize {
        self.size
    }

    /// A byte for each element: 0 if it is safe, 1 if it is a mine, and more if it is neither.
    pub(super) fn cells<'a>(
        self,
        bytes: &'a [u8],
        mine: Option<f64>,
        buffer: &'a mut Vec<u8>,
    ) -> &'a [u8] {
        if self.size == 1 && mine.is_none() {
            return bytes;
        }
        // Comparing bit patterns leaves one loop for each size, and needs no conversion.
        let [one, zero, minus_zero] =
            [mine.unwrap_or(1.0), 0.0, -0.0].map(|value| self.encode(value));
        let (mines, safe) = match (mine, one) {
            (Some(0.0), _) => (zero.zip(minus_zero), None),
            (Some(_), one) => (one.zip(one), None),
            (None, one) => (one.zip(one), zero.zip(minus_zero)),
        };
        buffer.clear();
        match self.size {
            1 => classify::<1>(bytes, mines, safe, buffer),
            2 => classify::<2>(bytes, mines, safe, buffer),
            4 => classify::<4>(bytes, mines, safe, buffer),
            _ => classify::<8>(bytes, mines, safe, buffer),
        }
        buffer
    }

    /// The value of one element.
    pub(super) fn value(self, bytes: &[u8], index: usize) -> f64 {
        let mut stored = [0; 8];
        stored[..self.size].copy_from_slice(&bytes[index * self.size..][..self.size]);
        self.decode(u64::from_le_bytes(self.swap(stored)))
    }

    fn decode(self, bits: u64) -> f64 {
        let unused = 64 - 8 * self.size;
        match (self.kind, self.size) {
            (b'f', 2) => half(bits as u16),
            (b'f', 4) => f32::from_bits(bits as u32).into(),
            (b'f', _) => f64::from_bits(bits),
            (b'i', _) => ((bits << unused) as i64 >> unused) as f64,
            _ => (bits << unused >> unused) as f64,
        }
    }

    /// The bytes of `value`, if this type has it.
    fn encode(self, value: f64) -> Option<Pattern> {
        let bits = match (self.kind, self.size) {
            (b'f', 2) => {
                // Halves of one sign are in the order of their bits.
                let magnitude = (0..15).rfold(0, |bits, bit| {
                    bits | u16::from(half(bits | 1 << bit) <= value.abs()) << bit
                });
                let bits = u16::from(value.is_sign_negative()) << 15 | magnitude;
                (half(bits) == value).then_some(bits.into())?
            }
            (b'f', 4) => (value as f32).to_bits().into(),
            (b'f', _) => value.to_bits(),
            _ => Some(value as i64 as u64).filter(|&bits| self.decode(bits) == value)?,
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

/// An element as it is stored, at the start of eight bytes.
type Pattern = [u8; 8];

/// Without `safe`, whatever is not a mine is safe.
fn classify<const N: usize>(
    bytes: &[u8],
    mines: Option<(Pattern, Pattern)>,
    safe: Option<(Pattern, Pattern)>,
    cells: &mut Vec<u8>,
) {
    let pair =
        |(a, b): (Pattern, Pattern)| [a, b].map(|p| std::array::from_fn::<u8, N, _>(|i| p[i]));
    let elements = bytes.as_chunks::<N>().0.iter();
    match (mines.map(pair), safe.map(pair)) {
        (None, _) => cells.resize(elements.len(), 0),
        (Some([a, b]), None) => cells.extend(elements.map(|&e| u8::from((e == a) | (e == b)))),
        (Some([one, _]), Some([a, b])) => {
            cells.extend(elements.map(|&e| 2 * u8::from((e != a) & (e != b)) - u8::from(e == one)));
        }
    }
}

/// The value of an IEEE half-precision number.
fn half(bits: u16) -> f64 {
    let (exponent, fraction) = (i32::from(bits >> 10 & 31), f64::from(bits & 1023));
    let magnitude = match exponent {
        0 => fraction * 2f64.powi(-24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => (1024.0 + fraction) * 2f64.powi(exponent - 25),
    };
    if bits >> 15 == 1 { -magnitude } else { magnitude }
}
