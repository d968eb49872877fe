//! The cells of a position, at four bits each.
//!
//! They are kept in a bitmap that is four times as wide, so that whatever gathers, cuts or joins
//! the rows of layouts does the same for positions.

use super::{Grid, Shape};

pub(crate) const CODE_BITS: usize = 4;
/// The codes from 0 to 8 are shown numbers.
pub(crate) const CLOSED: u8 = 9;
pub(crate) const MINE: u8 = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Codes<'a>(pub Grid<'a>);

impl Codes<'_> {
    pub(crate) fn shape(self) -> Shape {
        Shape { cols: self.0.shape.cols / CODE_BITS, ..self.0.shape }
    }

    #[inline]
    pub(crate) fn get(self, row: usize, col: usize) -> u8 {
        (self.0.row(row)[col / 16] >> (CODE_BITS * (col % 16))) as u8 & 15
    }

    pub(crate) fn count_closed(self) -> u64 {
        // Of all codes, only `CLOSED` has both its lowest and its highest bit set.
        let closed =
            |word: &u64| u64::from((word & word >> 3 & 0x1111_1111_1111_1111).count_ones());
        self.0.words.iter().map(closed).sum()
    }

    /// Appends the codes of a row, a byte each.
    #[inline]
    pub(crate) fn push_row(self, row: usize, out: &mut Vec<u8>) {
        let end = out.len() + self.shape().cols;
        for word in self.0.row(row) {
            out.extend(word.to_le_bytes().map(|pair| [pair & 15, pair >> 4]).as_flattened());
        }
        out.truncate(end);
    }
}

/// The character for a code in text.
pub(crate) fn symbol(code: u8) -> u8 {
    b"012345678?*"[usize::from(code)]
}

/// The integer for a code in arrays and JSON.
pub(crate) fn number(code: u8) -> i8 {
    if code < CLOSED { code as i8 } else { code as i8 - MINE as i8 - 1 }
}
