//! One board, for callers who hold their own.

pub(crate) mod batch;
pub(crate) mod bitmap;
pub(crate) mod pttacg;
mod solution;

use std::{fmt, str::FromStr, sync::Arc};

pub use self::solution::Solution;
use crate::{
    Column, Error, Input, Result, Solver,
    analysis::{Columns, measure::Measurer},
    board::{
        batch::Batch,
        bitmap::{Bitmap, Grid, RowBuilder, Shape},
    },
    kernel::counts::{Counter, OVERRUN, Spelling},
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
        self.measure(Column::Clicks)
    }

    /// The value of a numeric column. Fails for text, and for ZiNi on over 1,048,576 cells.
    pub fn metric(&self, column: Column) -> Result<u64> {
        Columns::from_iter([column.require_numeric()?]).check_size(self.0.shape())?;
        Ok(self.measure(column))
    }

    fn measure(&self, column: Column) -> u64 {
        let (mut batch, mut measurer) = (Batch::default(), Measurer::default());
        batch.start_source(&Arc::from(""));
        batch.push(self.grid());
        measurer.fill(Level::default(), &batch, Columns::from_iter([column]));
        measurer.table.numbers(column)[0]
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
        let (solver, input) = (Solver::new().threads(1), || Input::bytes(text.as_bytes()));
        match solver.measure(input(), &[], |_| {})?.boards {
            1 => Ok(solver.board(input(), 1)?.0),
            boards => Err(Error::input(format_args!("expected one board, found {boards}"))),
        }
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
