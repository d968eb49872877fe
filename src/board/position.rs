//! One position, and what follows from it.

use std::{fmt, str::FromStr, sync::atomic::AtomicBool};

use crate::{
    Error, Result,
    bitmap::{
        Bitmap, RowBuilder, Shape,
        codes::{self, Codes},
    },
    chunk::Chunk,
    input::{Rules, read_one_position, settings::legend::Legend},
    kernel::position::{Goal, Seen},
    metrics::{
        method::ANALYSIS,
        parameters::Parameters,
        position::{Adviser, impossible, write_text},
    },
    settings::Settings,
};

/// What a player sees of a board: shown numbers, closed cells, and perhaps some known mines.
///
/// It parses from rows of digits, `?` for a closed cell and `*` for a known mine.
///
/// ```
/// let position: minebatch::Position = "1??\n???".parse()?;
/// let analysis = position.with_total(1).analyse()?;
/// assert_eq!(analysis.safe, [(0, 2), (1, 2)]);
/// assert_eq!(analysis.odds[1], 1.0 / 3.0);
/// # Ok::<(), minebatch::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Position {
    pub(crate) codes: Bitmap,
    pub(crate) total: Option<u64>,
}

/// One cell of a [`Position`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Square {
    /// An open cell, with the number of mines around it.
    Shown(u8),
    /// A cell that is not open.
    Closed,
    /// A cell that is known to be a mine.
    Mine,
}

/// What follows from a [`Position`]. Cells are a row and a column, from 0, and are listed by rows.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Analysis {
    /// The closed cells that are certainly safe.
    pub safe: Vec<(usize, usize)>,
    /// The closed cells that are certainly mines.
    pub forced: Vec<(usize, usize)>,
    /// Each cell's odds of a mine, row by row. Empty if the position has no total.
    pub odds: Vec<f64>,
    /// The cell that the player opens next, if there is a total and some cell can be safe.
    pub next: Option<(usize, usize)>,
}

impl Position {
    /// A position with `square(row, col)` in each cell, and no total. Fails on a number above 8.
    pub fn from_fn(
        rows: usize,
        cols: usize,
        mut square: impl FnMut(usize, usize) -> Square,
    ) -> Result<Position> {
        (ANALYSIS.check)(Shape::new(rows as u64, cols as u64)?)?;
        let (mut codes, mut cells) = (Bitmap::default(), RowBuilder::default());
        for row in 0..rows {
            cells.clear();
            for col in 0..cols {
                cells.push_code(match square(row, col) {
                    Square::Shown(number @ ..=8) => number,
                    Square::Shown(_) => return Err(Error::input("a cell shows at most 8")),
                    Square::Closed => codes::CLOSED,
                    Square::Mine => codes::MINE,
                });
            }
            cells.append_to(&mut codes, row + 1)?;
        }
        Ok(Position { codes, total: None })
    }

    /// Sets the board's total number of mines, which includes the known ones.
    #[must_use]
    pub fn with_total(self, total: u64) -> Position {
        Position { total: Some(total), ..self }
    }

    /// The mines in all, if they are known.
    pub fn total(&self) -> Option<u64> {
        self.total
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.seen().shape().rows
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.seen().shape().cols
    }

    /// The cell at a row and a column, from 0, if that is on the board.
    pub fn get(&self, row: usize, col: usize) -> Option<Square> {
        (row < self.rows() && col < self.cols()).then(|| {
            match Codes(self.codes.grid()).get(row, col) {
                codes::CLOSED => Square::Closed,
                codes::MINE => Square::Mine,
                number => Square::Shown(number),
            }
        })
    }

    /// How many layouts fit: 0, 1, or 2 for two or more.
    pub fn solutions(&self) -> Result<u8> {
        self.solve(&mut Adviser::default(), Goal::Solutions, &Parameters::default())
    }

    /// Fails if no layout fits. [`Solver::analyse`](crate::Solver::analyse) takes another player or
    /// more effort.
    pub fn analyse(&self) -> Result<Analysis> {
        self.analyse_with(&Parameters::default())
    }

    pub(crate) fn analyse_with(&self, parameters: &Parameters) -> Result<Analysis> {
        let mut adviser = Adviser::default();
        if self.solve(
            &mut adviser,
            if self.total.is_some() { Goal::Odds } else { Goal::Certain },
            parameters,
        )? == 0
        {
            return Err(impossible(self.seen().shape()));
        }
        let next =
            self.total.map(|total| adviser.next_cell(total, parameters, &AtomicBool::new(false)));
        let [safe, forced] =
            [false, true].map(|are_mines| adviser.analyst.certain_cells(are_mines).collect());
        let odds = self.total.map_or_else(Vec::new, |_| adviser.analyst.grid_of_odds());
        Ok(Analysis { safe, forced, odds, next: next.transpose()?.flatten() })
    }

    fn solve(&self, adviser: &mut Adviser, goal: Goal, parameters: &Parameters) -> Result<u8> {
        (ANALYSIS.check)(self.seen().shape())?;
        adviser.analyse(self.seen(), self.total, goal, parameters, &AtomicBool::new(false))
    }

    fn seen(&self) -> Seen<'_> {
        Seen::Codes(Codes(self.codes.grid()))
    }
}

impl PartialEq for Position {
    fn eq(&self, other: &Position) -> bool {
        (self.codes.grid(), self.total) == (other.codes.grid(), other.total)
    }
}

impl Eq for Position {}

impl FromStr for Position {
    type Err = Error;

    fn from_str(text: &str) -> Result<Position> {
        let (legend, mut codes) = (Legend::new(&Settings::default())?.into(), Bitmap::default());
        let rules = Rules { reads_positions: true, ..Rules::plain() };
        let total =
            read_one_position(text.as_bytes(), &legend, rules, &mut Chunk::default(), &mut codes)?;
        Ok(Position { codes, total })
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Vec::new();
        write_text(self.seen(), &mut text);
        f.write_str(&String::from_utf8_lossy(&text))
    }
}
