//! The fast path for positions whose cells are separated, in JSON and in text.

use crate::{
    bitmap::{Bitmap, RowBuilder, Shape, codes::CODE_BITS},
    input::{fast_paths::FastPath, settings::legend::Legend},
    kernel::separated::grammar::{self, ShortCells},
    simd::{Backend, dispatch},
    text::lines,
};

/// Reads cells that are one character, or a minus sign and a digit.
#[derive(Debug, Default)]
pub(in crate::input) struct ShortCellReader {
    cells: Vec<u8>,
    codes: RowBuilder,
}

impl ShortCellReader {
    /// Reads the matrix that `json` begins with, or if it `is_flat` the list, as one row. Returns its
    /// length.
    pub(in crate::input) fn read_json(
        &mut self,
        backend: Backend,
        legend: &Legend,
        json: &[u8],
        is_flat: bool,
        board: &mut Bitmap,
    ) -> Option<usize> {
        let cells = ShortCells::new(b'0'..=b'9', &mut self.cells);
        let (shape, len) = dispatch!(backend, simd => grammar::json(simd, json, is_flat, cells))?;
        board.reset(0);
        (self.append(legend, shape, board) == shape.rows).then_some(len)
    }

    /// Adds up to `most` lines to `board`, and returns their length.
    pub(in crate::input) fn read_lines(
        &mut self,
        backend: Backend,
        legend: &Legend,
        text: &[u8],
        most: usize,
        board: &mut Bitmap,
    ) -> usize {
        let most = Shape { rows: most, cols: board.shape().cols / CODE_BITS };
        let cells = ShortCells::new(b'!'..=b'~', &mut self.cells);
        let (shape, len) = dispatch!(backend, simd => grammar::lines(simd, text, most, cells));
        match self.append(legend, shape, board) {
            rows if rows == shape.rows => len,
            rows => lines(text).take(rows).map(<[u8]>::len).sum(),
        }
    }

    /// Adds the rows that were read, up to the first with an unknown cell. Returns how many.
    fn append(&mut self, legend: &Legend, shape: Shape, board: &mut Bitmap) -> usize {
        let cells = &self.cells[..shape.cells() as usize];
        self.codes.clear();
        let known = self.codes.push_cells::<CODE_BITS>(cells, |cell| legend.code_of_short(cell));
        let rows = known / shape.cols.max(1);
        if rows > 0 {
            FastPath::ShortCells.took(1);
            if board.shape().cols == 0 {
                board.reset(shape.widened(CODE_BITS).cols);
            }
            board.append_rows(self.codes.words(), 0, rows);
        }
        rows
    }
}
