//! The columns of grids, as pages made straight from their cells.
//!
//! A grid is a list of rows, each a list of cells. Parquet's own writer wants a value and two levels for
//! every cell. But the levels are runs that follow from the shape alone. Plain booleans are a layout's bits
//! already, and a position's four-bit codes are indices into a fixed dictionary. So a page takes only a
//! few steps for each row.

use parquet::{
    basic::{Encoding, Type as Physical},
    column::page::CompressedPage,
    errors::Result,
    schema::types::ColumnDescPtr,
};

use super::column::{ColumnChunk, data_page, dictionary_page};
use crate::{
    bitmap::{
        Grid, RowBuilder, Shape,
        codes::{self, CODE_BITS, Codes, MINE},
    },
    bits::push_varint,
    output::odds::data::narrowed,
};

/// A page ends with the board that takes it past so many cells.
const PAGE_CELLS: usize = 1 << 21;
/// The definition level of a cell, which is also the repetition level of a cell that continues its row.
const INNERMOST: u8 = 2;

/// The cells of one grid. All grids of a column are of one kind.
#[derive(Clone, Copy)]
pub(crate) enum GridCells<'a> {
    Layout(Grid<'a>),
    Position(Codes<'a>),
    Odds(Shape, &'a [f64]),
}

#[derive(Default)]
struct OpenPage {
    boards: usize,
    cells: usize,
    repetition_levels: Vec<u8>,
    /// The values of layouts or positions, and those of odds.
    bits: RowBuilder,
    floats: Vec<[u8; 4]>,
    /// The last shape, and the repetition levels of a board that has it.
    known: (Shape, Vec<u8>),
}

fn push_run(level: u8, len: usize, out: &mut Vec<u8>) {
    if len > 0 {
        push_varint(2 * len as u64, out);
        out.push(level);
    }
}

impl OpenPage {
    /// Returns how many bytes the grid takes before compression.
    fn push(&mut self, cells: GridCells<'_>) -> usize {
        let (shape @ Shape { rows, cols }, bytes) = match cells {
            GridCells::Layout(mines) => (mines.shape, self.push_bits(mines)),
            GridCells::Position(codes) => (codes.shape(), self.push_bits(codes.0)),
            GridCells::Odds(shape, odds) => {
                self.floats.extend(odds.iter().map(|&odds| narrowed(odds).to_le_bytes()));
                (shape, 4 * odds.len())
            }
        };
        let (known, levels) = &mut self.known;
        if std::mem::replace(known, shape) != shape {
            levels.clear();
            for row in 0..rows {
                push_run((row > 0).into(), 1, levels);
                push_run(INNERMOST, cols - 1, levels);
            }
        }
        self.repetition_levels.extend(&*levels);
        (self.boards, self.cells) = (self.boards + 1, self.cells + rows * cols);
        bytes
    }

    fn push_bits(&mut self, grid: Grid<'_>) -> usize {
        let cols = grid.shape.cols;
        for row in grid.words.chunks(grid.shape.stride()) {
            for (n, &word) in row[..cols.div_ceil(64)].iter().enumerate() {
                self.bits.push_bits(word, (cols - 64 * n).min(64));
            }
        }
        size_of_val(grid.words)
    }

    /// Compresses the page, and leaves this one empty.
    fn close(&mut self) -> Result<(CompressedPage, usize)> {
        let cells = std::mem::take(&mut self.cells);
        let mut definition_levels = Vec::new();
        push_run(INNERMOST, cells, &mut definition_levels);
        let mut bytes = Vec::new();
        for levels in [&self.repetition_levels, &definition_levels] {
            bytes.extend((levels.len() as u32).to_le_bytes());
            bytes.extend(levels);
        }
        let (mut encoding, mut bit_bytes) = (Encoding::PLAIN, self.bits.len().div_ceil(8));
        if self.bits.len() == CODE_BITS * cells {
            // The width of an index, and the header of one bit-packed run, which counts groups of eight.
            bytes.push(CODE_BITS as u8);
            push_varint(2 * cells.div_ceil(8) as u64 + 1, &mut bytes);
            (encoding, bit_bytes) = (Encoding::RLE_DICTIONARY, CODE_BITS * cells.div_ceil(8));
        }
        let end = bytes.len() + bit_bytes;
        bytes.extend(self.bits.words().iter().flat_map(|word| word.to_le_bytes()));
        bytes.truncate(end);
        bytes.extend(self.floats.as_flattened());
        self.repetition_levels.clear();
        self.bits.clear();
        self.floats.clear();
        Ok((data_page(&bytes, cells, encoding)?, std::mem::take(&mut self.boards)))
    }
}

/// The page that gives each of a position's codes its number.
fn dictionary() -> Result<CompressedPage> {
    let numbers =
        Vec::from_iter((0..=MINE).flat_map(|code| i32::from(codes::number(code)).to_le_bytes()));
    dictionary_page(&numbers, usize::from(MINE) + 1)
}

/// One chunk's pages, each with its number of boards. They are made in the parallel step, so that no
/// thread has to compress a whole row group.
#[derive(Default)]
pub(super) struct Pages {
    open: OpenPage,
    closed: Vec<Result<(CompressedPage, usize)>>,
    /// The bytes of the boards, by which row groups are cut.
    pub unpacked: usize,
}

impl Pages {
    pub(super) fn push(&mut self, cells: GridCells<'_>) {
        self.unpacked += self.open.push(cells) + size_of::<Shape>();
        if self.open.cells >= PAGE_CELLS {
            self.closed.push(self.open.close());
        }
    }

    pub(super) fn finish(&mut self) {
        let mut open = std::mem::take(&mut self.open);
        self.closed.extend((open.boards > 0).then(|| open.close()));
    }
}

/// Joins one row group's pages.
pub(super) fn join(
    chunks: impl Iterator<Item = Pages>,
    column: ColumnDescPtr,
) -> Result<ColumnChunk> {
    let dictionary = (column.physical_type() == Physical::INT32).then(dictionary).transpose()?;
    ColumnChunk::of_pages(column, dictionary, chunks.flat_map(|pages| pages.closed))
}
