//! What kind of boards to generate.

use std::{ops::RangeInclusive, str::FromStr};

use crate::{Error, Result, bitmap::Shape};

/// A generated board is laid whole, at a bit a cell.
const MAX_CELLS: u64 = 1 << 32;

/// Densities are exact, in these parts of the whole.
const WHOLE: u64 = 100 * PERCENT;
const PERCENT: u64 = 1_000_000_000;

/// Sizes and mine counts, as players write them: `expert`, `30x16/99`, `300x300/12%`.
///
/// Width comes first. Each part may be an inclusive range, which is drawn for each board, as in
/// `5-100x5-100/10-25%`. One size alone, as in `10-300/12%`, means square boards.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Spec {
    cols: RangeInclusive<u64>,
    /// The range of heights, or `None` for square boards.
    rows: Option<RangeInclusive<u64>>,
    mines: RangeInclusive<u64>,
    is_density: bool,
}

impl Spec {
    /// Boards of one size, with so many mines.
    ///
    /// ```
    /// use minebatch::Spec;
    ///
    /// assert_eq!(Spec::new(30, 16, 99)?, "expert".parse()?);
    /// # Ok::<(), minebatch::Error>(())
    /// ```
    pub fn new(width: u64, height: u64, mines: u64) -> Result<Spec> {
        let (cols, rows) = (width..=width, Some(height..=height));
        Spec { cols, rows, mines: mines..=mines, is_density: false }.checked()
    }

    /// The cells of the largest board that the spec can give.
    pub fn most_cells(&self) -> u64 {
        self.largest().cells()
    }

    fn checked(self) -> Result<Spec> {
        if self.rows.iter().chain([&self.cols, &self.mines]).any(RangeInclusive::is_empty) {
            return Err(Error::usage("a range of a spec ends before it starts"));
        }
        for shape in [self.smallest(), self.largest()] {
            Shape::new(shape.rows as u64, shape.cols as u64).map_err(Error::usage)?;
        }
        if self.largest().cells() > MAX_CELLS {
            return Err(Error::usage("a generated board has at most 4,294,967,296 cells"));
        }
        if self.is_density && *self.mines.end() > WHOLE {
            return Err(Error::usage("too many mines: a density is at most 100%"));
        }
        self.check_room(|_| 0).map(|()| self)
    }

    pub(crate) fn smallest(&self) -> Shape {
        self.shape(|sides| *sides.start())
    }

    pub(crate) fn is_fixed(&self) -> bool {
        let mines = self.mines(self.largest());
        self.smallest() == self.largest() && mines.start() == mines.end()
    }

    pub(crate) fn largest(&self) -> Shape {
        self.shape(|sides| *sides.end())
    }

    /// The shape whose width, and then height, `pick` takes from their ranges.
    #[inline(always)]
    pub(super) fn shape(&self, mut pick: impl FnMut(&RangeInclusive<u64>) -> u64) -> Shape {
        let cols = pick(&self.cols);
        Shape { rows: self.rows.as_ref().map_or(cols, pick) as usize, cols: cols as usize }
    }

    /// The numbers of mines for a shape. A density becomes the nearest count, halves up.
    pub(super) fn mines(&self, shape: Shape) -> RangeInclusive<u64> {
        let count = |&amount: &u64| match self.is_density {
            true => {
                ((u128::from(amount) * u128::from(shape.cells()) + u128::from(WHOLE / 2))
                    / u128::from(WHOLE)) as u64
            }
            false => amount,
        };
        count(self.mines.start())..=count(self.mines.end())
    }

    /// Checks that the mines fit beside `reserved` cells, on each shape where they are tightest.
    pub(super) fn check_room(&self, reserved: impl Fn(Shape) -> u64) -> Result<()> {
        // Room grows with the board, except that one more row or column may add reserved cells.
        for mut steps in [[0, 0], [0, 1], [1, 0], [1, 1]].map(<[u64; 2]>::into_iter) {
            let shape =
                self.shape(|sides| (sides.start() + steps.next().unwrap_or(0)).min(*sides.end()));
            let mines = *self.mines(shape).end();
            let room = shape.cells() - reserved(shape);
            if mines > room {
                let message = format_args!(
                    "too many mines: {mines}, on a board {shape} with room for {room}"
                );
                return Err(Error::usage(message));
            }
        }
        Ok(())
    }
}

impl FromStr for Spec {
    type Err = Error;

    fn from_str(text: &str) -> Result<Spec> {
        let spec = parse(&text.to_lowercase().replace('×', "x").replace(' ', "")).ok_or_else(|| {
            Error::usage(format_args!(
                "`{text}` is no spec; write beginner, intermediate, expert, or WIDTHxHEIGHT/MINES, \
                 as in 30x16/99, 300x300/12% or 5-100x5-100/10-25%"
            ))
        })?;
        spec.checked()
    }
}

fn parse(text: &str) -> Option<Spec> {
    let (size, mines) = match text {
        "beginner" => ("9x9", "10"),
        "intermediate" => ("16x16", "40"),
        "expert" => ("30x16", "99"),
        _ => text.split_once('/')?,
    };
    let whole = |text: &str| text.parse().ok();
    let (cols, rows) = match size.split_once('x') {
        Some((cols, rows)) => (range(cols, whole)?, Some(range(rows, whole)?)),
        None => (range(size, whole)?, None),
    };
    let is_density = mines.ends_with('%');
    Some(Spec {
        cols,
        rows,
        mines: if is_density { range(mines, density) } else { range(mines, whole) }?,
        is_density,
    })
}

fn range(text: &str, number: impl Fn(&str) -> Option<u64>) -> Option<RangeInclusive<u64>> {
    let (low, high) = text.split_once('-').unwrap_or((text, text));
    Some(number(low)?..=number(high)?).filter(|range| !range.is_empty())
}

fn density(text: &str) -> Option<u64> {
    let text = text.strip_suffix('%').unwrap_or(text);
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let is_exact = fraction.len() <= 9 && whole.len() + fraction.len() > 0;
    format!("{whole}{fraction:0<9}").parse().ok().filter(|_| is_exact)
}
