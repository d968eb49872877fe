//! The types that an array's elements may have.

use half::f16;

use crate::{Error, Result, error::quote};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Element {
    /// NumPy's letter: `b`, `i`, `u` or `f`.
    pub kind: u8,
    pub size: usize,
    big_endian: bool,
}

/// An element as it is stored, at the start of eight bytes.
pub(super) type Pattern = [u8; 8];

impl Element {
    pub(crate) const BYTE: Element = Element { kind: b'u', size: 1, big_endian: false };
    /// A character of NumPy's strings.
    pub(crate) const CODE_POINT: Element = Element { size: 4, ..Element::BYTE };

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

    /// The same element type, with its `size` as a constant so that loops over elements unroll.
    #[inline(always)]
    pub(super) fn of_size(self, size: usize) -> Element {
        debug_assert_eq!(size, self.size);
        Element { size, ..self }
    }

    /// One element's bits, widened with its sign if it has one.
    #[inline(always)]
    pub(crate) fn bits(self, bytes: &[u8], index: usize) -> u64 {
        let mut stored = [0; 8];
        stored[..self.size].copy_from_slice(&bytes[index * self.size..][..self.size]);
        self.widen(u64::from_le_bytes(self.swap(stored)))
    }

    #[inline(always)]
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

    #[inline(always)]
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
    pub(super) fn encode(self, value: f64) -> Option<Pattern> {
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
