//! Grids as data, for callers of the library.

use crate::{
    batch::context::Play,
    bitmap::{Grid, Shape, codes},
    bits::append_bits,
    kernel::counts::append_counts,
    memory::{Footprint, allocated},
    metrics::position::seen,
    simd::Backend,
};

/// What [`Solver::count_grids`](crate::Solver::count_grids) gives for each cell. A negative number is
/// the byte that it is as an `i8`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cells {
    /// 1 for a mine, and 0 for a safe cell.
    Mines,
    /// The number of mines around each cell, even for a cell that is a mine.
    Counts,
    /// The mines around a safe cell, and this number for a mine.
    CountsOr(i8),
    /// What a player sees: the mines around an open cell, -2 for a closed one and -1 for a known mine.
    Position,
}

/// The grids of a stretch of boards, a byte for each cell: neighbour counts, or other [`Cells`].
#[derive(Debug, Default)]
pub struct CountGrids {
    cells: Vec<u8>,
    boards: Vec<(u64, Shape)>,
}

/// The neighbour counts of one board.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct CountGrid<'a> {
    /// The board's number, from 1.
    pub case: u64,
    /// The number of rows.
    pub rows: usize,
    /// The number of columns.
    pub cols: usize,
    /// A byte for each cell, row by row.
    pub counts: &'a [u8],
}

impl CountGrids {
    /// The counts of all the boards, one board after another.
    pub fn cells(&self) -> &[u8] {
        &self.cells
    }

    /// Each board in turn.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = CountGrid<'_>> {
        let mut end = 0;
        self.boards.iter().map(move |&(case, Shape { rows, cols })| {
            end += rows * cols;
            CountGrid { case, rows, cols, counts: &self.cells[end - rows * cols..end] }
        })
    }

    pub(crate) fn clear(&mut self) {
        self.cells.clear();
        self.boards.clear();
    }

    pub(crate) fn push(
        &mut self,
        backend: Backend,
        cells: Cells,
        case: u64,
        board: Grid<'_>,
        play: Play<'_>,
    ) {
        let (start, Shape { rows, cols }) = (self.cells.len(), board.shape);
        self.boards.push((case, board.shape));
        match cells {
            Cells::Mines => {
                (0..rows).for_each(|row| append_bits(board.row(row), cols, [0, 1], &mut self.cells))
            }
            Cells::Counts => append_counts(backend, board, &mut self.cells),
            Cells::CountsOr(mine) => {
                append_counts(backend, board, &mut self.cells);
                board.ones().for_each(|(row, col)| {
                    self.cells[start + row * cols + col] = mine.cast_unsigned()
                });
            }
            Cells::Position => {
                seen(board, play).push_cells(&mut self.cells);
                self.cells[start..]
                    .iter_mut()
                    .for_each(|cell| *cell = codes::number(*cell).cast_unsigned());
            }
        }
    }
}

impl Footprint for CountGrids {
    fn footprint(&self) -> usize {
        self.cells.capacity() + allocated(&self.boards)
    }
}
