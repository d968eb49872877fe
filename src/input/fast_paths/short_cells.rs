//! The fast path for positions whose cells are separated, in JSON and in text.

use crate::{
    bitmap::{Bitmap, Shape, codes::CODE_BITS},
    input::{fast_paths::FastPath, settings::legend::Legend},
    kernel::{
        pack::Cells,
        separated::grammar::{self, ShortCells},
    },
    simd::{Backend, dispatch},
    text::lines,
};

/// Reads cells that are one character, or a minus sign and a digit.
#[derive(Debug, Default)]
pub(in crate::input) struct ShortCellReader {
    cells: Vec<u8>,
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
        (self.append(backend, legend, shape, board) == shape.rows).then_some(len)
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
        match self.append(backend, legend, shape, board) {
            rows if rows == shape.rows => len,
            rows => lines(text).take(rows).map(<[u8]>::len).sum(),
        }
    }

    /// Adds the rows that were read, up to the first with an unknown cell. Returns how many.
    fn append(&self, backend: Backend, legend: &Legend, shape: Shape, board: &mut Bitmap) -> usize {
        if shape.cells() == 0 {
            return 0;
        }
        let known_cols = board.shape().cols;
        if known_cols == 0 {
            board.reset(shape.widened(CODE_BITS).cols);
        }
        let (table, room) = (legend.short_cells.cells(), board.spare(shape.rows));
        let rows =
            dispatch!(backend, simd => table.pack_array(simd, &self.cells, shape.cols, room));
        board.keep(rows);
        if board.shape().rows == 0 {
            board.reset(known_cols);
        }
        FastPath::ShortCells.took((rows > 0).into());
        rows
    }
}
