//! Neighbour counts as data, for callers of the library.

use crate::{
    bitmap::{Grid, Shape},
    kernel::counts::append_counts,
    memory::{Footprint, allocated},
    simd::Backend,
};

/// The neighbour counts of a stretch of boards, a byte for each cell. A mine has its count too.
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
    /// Its height.
    pub rows: usize,
    /// Its width.
    pub cols: usize,
    /// Row by row.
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

    pub(crate) fn push(&mut self, backend: Backend, case: u64, board: Grid<'_>) {
        self.boards.push((case, board.shape));
        append_counts(backend, board, &mut self.cells);
    }
}

impl Footprint for CountGrids {
    fn footprint(&self) -> usize {
        self.cells.capacity() + allocated(&self.boards)
    }
}
