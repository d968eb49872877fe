//! One board, for callers who hold their own.

pub(crate) mod batch;
pub(crate) mod bitmap;
pub(crate) mod context;
pub(crate) mod fields;
pub(crate) mod pttacg;
mod solution;

use std::{fmt, str::FromStr, sync::Arc};

pub use self::solution::Solution;
use crate::{
    Column, Error, Result, Solver,
    analysis::{
        Columns,
        method::Parameters,
        selection::{Plan, Selection},
    },
    board::bitmap::{Bitmap, Grid, RowBuilder, Shape},
    input::read_one,
    kernel::counts::{Counter, OVERRUN, Spelling},
    pipeline::chunk::Chunk,
    simd::{Level, dispatch},
};

/// A layout of mines. Rows and columns count from 0.
///
/// ```
/// let board: minebatch::Board = "..*\n..*\n**.".parse()?;
/// assert_eq!(board.clicks(), 2);
/// assert_eq!(board.counts(), [0, 2, 1, 2, 4, 2, 1, 2, 2]);
/// # Ok::<(), minebatch::Error>(())
/// ```
///
/// For many boards, a [`Solver`] is far quicker than a loop over these methods.
#[derive(Clone)]
pub struct Board(Bitmap);

impl Board {
    /// A board with a mine wherever `is_mine(row, col)` says so. A side is from 1 to 1,048,576 cells.
    pub fn from_fn(
        rows: usize,
        cols: usize,
        mut is_mine: impl FnMut(usize, usize) -> bool,
    ) -> Result<Board> {
        Shape::new(rows as u64, cols as u64)?;
        let (mut board, mut cells) = (Bitmap::default(), RowBuilder::default());
        for row in 0..rows {
            cells.clear();
            (0..cols).for_each(|col| cells.push(is_mine(row, col)));
            cells.append_to(&mut board, row + 1)?;
        }
        Ok(Board(board))
    }

    pub(crate) fn from_bitmap(mines: Bitmap) -> Board {
        Board(mines)
    }

    pub(crate) fn grid(&self) -> Grid<'_> {
        self.0.grid()
    }

    /// The height.
    pub fn rows(&self) -> usize {
        self.0.shape().rows
    }

    /// The width.
    pub fn cols(&self) -> usize {
        self.0.shape().cols
    }

    /// Whether there is a mine at this cell. There is none outside the board.
    pub fn is_mine(&self, row: usize, col: usize) -> bool {
        row < self.rows() && col < self.cols() && self.grid().get(row, col)
    }

    /// The number of mines.
    pub fn mines(&self) -> u64 {
        self.grid().count_ones()
    }

    /// The fewest left clicks that reveal every safe cell: 3BV.
    pub fn clicks(&self) -> u64 {
        self.metric(Column::Clicks).unwrap_or_default()
    }

    /// The value of a numeric column. Fails for text, and on a board past the column's limit.
    pub fn metric(&self, column: Column) -> Result<u64> {
        Ok(self.measure([column.require_numeric()?], Parameters::default())?[0])
    }

    fn measure<const N: usize>(
        &self,
        columns: [Column; N],
        parameters: Parameters,
    ) -> Result<[u64; N]> {
        let (mut chunk, asked) = (Chunk::default(), Columns::from_iter(columns));
        chunk.batch.start_source(&Arc::from("<board>"));
        chunk.batch.push(self.grid());
        chunk.table.reset(1);
        Selection::run_alone(&Plan::new(&[], asked, asked, Columns::NONE), &parameters, &mut chunk);
        match chunk.notes.failure {
            Some(error) => Err(error.without_place()),
            None => Ok(columns.map(|column| chunk.table.values(column)[0])),
        }
    }

    /// The number of mines next to each cell, row by row. A mine doesn't count itself.
    pub fn counts(&self) -> Vec<u8> {
        let (grid, cells) = (self.grid(), self.rows() * self.cols());
        let (mut counter, mut counts) = (Counter::default(), vec![0; cells + OVERRUN]);
        dispatch!(Level::default(), simd => {
            counter.count(simd, grid);
            counter.spell(simd, 0..self.rows(), Spelling { zero: 0, mine: None }, None, &mut counts);
        });
        counts.truncate(cells);
        counts
    }
}

impl PartialEq for Board {
    fn eq(&self, other: &Board) -> bool {
        self.grid() == other.grid()
    }
}

impl Eq for Board {}

impl FromStr for Board {
    type Err = Error;

    /// Reads exactly one board, in any text format.
    fn from_str(text: &str) -> Result<Board> {
        let options = Solver::new().options()?;
        Ok(Board(read_one(text.as_bytes(), &options)?))
    }
}

/// A line of `*` and `.` for each row.
impl fmt::Display for Board {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (0..self.rows()).try_for_each(|row| {
            let cells = (0..self.cols()).map(|col| if self.is_mine(row, col) { '*' } else { '.' });
            writeln!(f, "{}", String::from_iter(cells))
        })
    }
}

impl fmt::Debug for Board {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Board {}x{}\n{self}", self.cols(), self.rows())
    }
}

/// The bytes that a vector has allocated.
pub(crate) fn allocated<T>(items: &Vec<T>) -> usize {
    items.capacity() * size_of::<T>()
}
