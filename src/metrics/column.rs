//! The table of columns: all that can be said of a board.

use std::{
    borrow::Borrow,
    ops::{BitAnd, BitOr, Sub},
};

use super::{
    ValueType,
    method::{self, Method},
};
use crate::{Error, Result, names::named_enum};

/// Declares [`Column`] from a line for each: its names, its type and its method.
macro_rules! columns {
    ($($(#[$doc:meta])* $variant:ident = $($name:literal)|+, $type:ident, $method:ident;)+) => {
        named_enum! {
            /// A metric of a board, or a fact about where it came from. `docs/metrics.md` defines each.
            pub enum Column as "column" {
                $($(#[$doc])* $variant = $($name)|+,)+
            }
        }

        static COLUMNS: [(ValueType, &Method); COUNT] = [$((ValueType::$type, &method::$method)),+];
    };
}

// New columns go at the end, since `Column::ALL` is public.
columns! {
    /// The board's number across all inputs, from 1.
    Case = "case", Whole, LABEL;
    /// The file that it came from, as text.
    Source = "source", Text, SOURCE;
    /// Its number in that file, from 1.
    Index = "index", Whole, LABEL;
    /// Its height.
    Rows = "rows", Whole, LABEL;
    /// Its width.
    Cols = "cols", Whole, LABEL;
    /// Its mines.
    Mines = "mines", Whole, CLICKS;
    /// The fewest left clicks that reveal every safe cell: 3BV.
    Clicks = "clicks" | "3bv", Whole, CLICKS;
    /// The 8-connected groups of zeros.
    Openings = "openings", Whole, CLICKS;
    /// The 8-connected groups of numbers that touch no zero.
    Islands = "islands", Whole, ISLANDS;
    /// The safe cells that show 0.
    Cell0 = "cell0", Whole, CELLS;
    /// The safe cells that show 1.
    Cell1 = "cell1", Whole, CELLS;
    /// The safe cells that show 2.
    Cell2 = "cell2", Whole, CELLS;
    /// The safe cells that show 3.
    Cell3 = "cell3", Whole, CELLS;
    /// The safe cells that show 4.
    Cell4 = "cell4", Whole, CELLS;
    /// The safe cells that show 5.
    Cell5 = "cell5", Whole, CELLS;
    /// The safe cells that show 6.
    Cell6 = "cell6", Whole, CELLS;
    /// The safe cells that show 7.
    Cell7 = "cell7", Whole, CELLS;
    /// The safe cells that show 8.
    Cell8 = "cell8", Whole, CELLS;
    /// Clicks with flags and chords, by the greedy heuristic.
    Zini = "zini", Whole, ZINI;
    /// Clicks with flags and chords, by the human heuristic.
    Hzini = "hzini", Whole, HZINI;
    /// The least greedy result over eight scan orders.
    Zini8 = "zini8", Whole, ZINI8;
    /// The layout as a PTTACG string, as text.
    Board = "board", Text, BOARD;
    /// How hard the deductions are: from 0, for none, to 4. At 5 the board needs a guess.
    Logic = "logic", Whole, LOGIC;
    /// 1 if no guess is needed, and 0 if one is.
    Noguess = "noguess", Whole, LOGIC;
    /// The safe cells that are still closed when deduction ends.
    Stuck = "stuck", Whole, LOGIC;
    /// The row of the first click, from 1.
    StartRow = "start_row", Whole, LOGIC;
    /// The column of the first click, from 1.
    StartCol = "start_col", Whole, LOGIC;
    /// A PTTACG string that a board shares with its rotations and reflections, as text.
    Canonical = "canonical", Text, CANONICAL;
    /// The true fewest clicks with flags and chords.
    Optimum = "optimum", Whole, OPTIMUM;
}

pub(crate) const COUNT: usize = Column::ALL.len();

impl Column {
    /// Whether its values are numbers, rather than text.
    pub fn is_numeric(self) -> bool {
        self.value_type() != ValueType::Text
    }

    /// What its values are.
    pub fn value_type(self) -> ValueType {
        COLUMNS[self as usize].0
    }

    pub(crate) fn require_numeric(self) -> Result<Column> {
        let refusal =
            || Error::usage(format_args!("`{self}` is text; this takes a column of numbers"));
        self.is_numeric().then_some(self).ok_or_else(refusal)
    }

    pub(crate) fn method(self) -> &'static Method {
        COLUMNS[self as usize].1
    }
}

/// A set of columns.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Columns([bool; COUNT]);

impl Columns {
    pub(crate) const NONE: Columns = Columns([false; COUNT]);
    pub(crate) const CELLS: &[Column] =
        Column::ALL.split_at(Column::Cell0 as usize).1.split_at(9).0;

    #[inline]
    pub(crate) fn has(&self, column: Column) -> bool {
        self.0[column as usize]
    }

    pub(crate) fn has_any(&self, columns: &[Column]) -> bool {
        columns.iter().any(|&column| self.has(column))
    }

    /// The methods that give these columns, each once and the cheapest first.
    pub(crate) fn methods(self) -> Vec<&'static Method> {
        let mut methods = Vec::new();
        for method in self.iter().map(Column::method) {
            if !methods.contains(&method) {
                methods.push(method);
            }
        }
        methods.sort_by_key(|method| method.cost);
        methods
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = Column> {
        Column::ALL.iter().copied().filter(move |&column| self.has(column))
    }
}

impl Default for Columns {
    fn default() -> Columns {
        Columns::NONE
    }
}

impl<C: Borrow<Column>> FromIterator<C> for Columns {
    fn from_iter<I: IntoIterator<Item = C>>(columns: I) -> Columns {
        let mut set = Columns::NONE;
        columns.into_iter().for_each(|column| set.0[*column.borrow() as usize] = true);
        set
    }
}

impl BitOr for Columns {
    type Output = Columns;

    fn bitor(self, other: Columns) -> Columns {
        self.iter().chain(other.iter()).collect()
    }
}

impl BitAnd for Columns {
    type Output = Columns;

    fn bitand(self, other: Columns) -> Columns {
        self.iter().filter(|&column| other.has(column)).collect()
    }
}

impl Sub for Columns {
    type Output = Columns;

    fn sub(self, other: Columns) -> Columns {
        self.iter().filter(|&column| !other.has(column)).collect()
    }
}
