//! The fast path for boards of differing shapes, each a tidy header and then its rows.
//!
//! Like the other fast paths, it reports no error, and leaves all that it doesn't know to the general parser.

use crate::{
    bitmap::{Bitmap, Shape},
    kernel::pack::{Alphabet, Cells},
    simd::Simd,
};

/// A line of `ROWS COLS` or of one side, perhaps after one blank line.
pub(super) struct Header<'t> {
    pub shape: Shape,
    /// The lines that it spans.
    pub lines: u64,
    /// Its line ending, which the rows must have too.
    ending: &'static [u8],
    /// All the text that follows it.
    rest: &'t [u8],
}

impl<'t> Header<'t> {
    #[inline(always)]
    pub(super) fn read(text: &'t [u8], is_square: bool) -> Option<Header<'t>> {
        let blank_line = line_ending(text);
        let (rows, rest) = side(&text[blank_line.map_or(0, <[u8]>::len)..])?;
        let (cols, rest) = if is_square { (rows, rest) } else { side(rest.strip_prefix(b" ")?)? };
        let ending = line_ending(rest)?;
        let lines = 1 + u64::from(blank_line.is_some());
        Some(Header { shape: Shape { rows, cols }, lines, ending, rest: &rest[ending.len()..] })
    }

    /// Packs the rows below the header into `board`, and returns the text after them.
    #[inline(always)]
    pub(super) fn pack_rows(
        &self,
        simd: impl Simd,
        alphabet: Alphabet,
        board: &mut Bitmap,
    ) -> Option<&'t [u8]> {
        let Shape { rows, cols } = self.shape;
        // A header may promise more than there is, so the length is checked before any room is made.
        let after = self.rest.get(rows * (cols + self.ending.len())..)?;
        board.reset(cols);
        if alphabet.pack_even_rows(simd, self.rest, cols, self.ending, board.spare(rows)) < rows {
            return None;
        }
        board.keep(rows);
        Some(after)
    }
}

#[inline(always)]
fn line_ending(text: &[u8]) -> Option<&'static [u8]> {
    match text {
        [b'\n', ..] => Some(b"\n"),
        [b'\r', b'\n', ..] => Some(b"\r\n"),
        _ => None,
    }
}

/// A positive number of up to four digits, which is within the limit for a side, and the text after it.
#[inline(always)]
fn side(text: &[u8]) -> Option<(usize, &[u8])> {
    let (mut number, mut len) = (0, 0);
    for digit in text.iter().take(4).take_while(|byte| byte.is_ascii_digit()) {
        (number, len) = (10 * number + usize::from(digit - b'0'), len + 1);
    }
    (number > 0).then(|| (number, &text[len..]))
}
