//! The fast path for a board that is one string of lines, or a list of row strings.
//!
//! Either is copied to a buffer with room after it, from which the packer takes whole blocks. It only takes
//! rows of one length that have nothing but cells, and leaves all else to the general parsers.

use crate::{
    batch::token::TokenKind,
    bitmap::{Bitmap, MAX_SIDE, Shape},
    input::{Mine, fast_paths::FastPath, settings::legend::Legend},
    kernel::pack::{Alphabet, Cells},
    simd::{Backend, dispatch},
};

/// The packer reads a block of 64 bytes and a line ending from the start of the last row's last block.
const PADDING: [u8; 66] = [0; 66];

#[derive(Default)]
pub(super) struct TextBoard {
    text: Vec<u8>,
    /// Where each of a list's rows ends in `text`.
    ends: Vec<usize>,
}

/// What tells the cells.
#[derive(Clone, Copy)]
pub(super) struct Symbols<'a> {
    pub mine: Option<&'a Mine>,
    pub legend: Option<&'a Legend>,
}

impl TextBoard {
    #[inline]
    pub(super) fn set_rows<'r>(&mut self, rows: impl Iterator<Item = &'r [u8]>) {
        self.text.clear();
        self.ends.clear();
        for row in rows {
            self.text.extend_from_slice(row);
            self.ends.push(self.text.len());
        }
    }

    /// The rows as JSON, for the general parser.
    pub(super) fn rows_as_json(&self) -> Vec<u8> {
        let (mut json, mut start) = (b"[".to_vec(), 0);
        for &end in &self.ends {
            TokenKind::Text
                .bytes(&self.text[std::mem::replace(&mut start, end)..end])
                .write_json(&mut json);
        }
        json.push(b']');
        json
    }

    #[inline]
    pub(super) fn read_rows(
        &mut self,
        backend: Backend,
        symbols: Symbols<'_>,
        stated: Option<Shape>,
        board: &mut Bitmap,
    ) -> Option<()> {
        let shape = Shape { rows: self.ends.len(), cols: *self.ends.first()? };
        let is_even = (1..).zip(&self.ends).all(|(rows, &end)| end == rows * shape.cols);
        // Under another shape, the strings may be cells.
        (is_even && stated.is_none_or(|stated| stated == shape)).then_some(())?;
        self.pack(backend, symbols, shape, b"", board)
    }

    #[inline]
    pub(super) fn read_lines(
        &mut self,
        backend: Backend,
        symbols: Symbols<'_>,
        text: &[u8],
        board: &mut Bitmap,
    ) -> Option<()> {
        let line = &text[..=memchr::memchr(b'\n', text)?];
        let ending: &[u8] = if line.ends_with(b"\r\n") { b"\r\n" } else { b"\n" };
        let first = &line[..line.len() - ending.len()];
        // Where digits are named as cells, a line that begins with them may still be a header.
        let has_names = symbols.legend.is_some() || symbols.mine.is_some_and(Mine::names_all_cells);
        let may_be_header =
            has_names && first.iter().all(|byte| byte.is_ascii_digit() || b"xX/".contains(byte));
        let has_blanks = symbols.legend.is_some_and(Legend::has_blanks)
            || symbols.mine.is_some_and(Mine::has_space);
        (!may_be_header && !has_blanks).then_some(())?;
        self.text.clear();
        self.text.extend_from_slice(text);
        self.text.extend(if text.ends_with(b"\n") { &[] } else { ending });
        self.text.len().is_multiple_of(line.len()).then_some(())?;
        self.pack(
            backend,
            symbols,
            Shape { rows: self.text.len() / line.len(), cols: first.len() },
            ending,
            board,
        )
    }

    #[inline]
    fn pack(
        &mut self,
        backend: Backend,
        symbols: Symbols<'_>,
        shape: Shape,
        ending: &[u8],
        board: &mut Bitmap,
    ) -> Option<()> {
        // The general parsers have doubts about boards that are one cell wide.
        (shape.cols > 1 && shape.rows.max(shape.cols) <= MAX_SIDE).then_some(())?;
        self.text.extend(PADDING);
        let text = &self.text;
        let packed = match symbols {
            Symbols { legend: Some(legend), .. } => {
                pack(backend, legend.characters.cells(), text, shape, ending, board)
            }
            Symbols { mine: None, .. } if text[0].is_ascii_digit() => {
                pack(backend, Alphabet::DIGITS, text, shape, ending, board)
            }
            Symbols { mine, .. } => {
                pack(backend, Mine::alphabet(mine)?, text, shape, ending, board)
            }
        };
        (packed == shape.rows).then(|| FastPath::TextBoard.took(1))
    }
}

#[inline(always)]
fn pack<C: Cells>(
    backend: Backend,
    cells: C,
    text: &[u8],
    shape: Shape,
    ending: &[u8],
    board: &mut Bitmap,
) -> usize {
    board.blank(shape.widened(C::BITS));
    dispatch!(backend, simd => cells.pack_even_rows(simd, text, shape.cols, ending, board.words_mut()))
}
