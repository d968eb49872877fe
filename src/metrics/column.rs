//! The table of columns: all that can be said of a board.

use std::{
    borrow::Borrow,
    ops::{BitAnd, BitOr, Sub},
};

use super::ValueType;
use crate::{Error, Result, bits::set_bits, names::named_enum};

/// Declares [`Column`] from a line for each: its description, its names and its type.
macro_rules! columns {
    ($(#[doc = $doc:literal] $variant:ident = $($name:literal)|+, $type:ident;)+) => {
        named_enum! {
            /// A metric of a board, or a fact about where it came from. `docs/metrics.md` defines each.
            pub enum Column as "column" {
                $(#[doc = $doc] $variant = $($name)|+,)+
            }
        }

        static COLUMNS: [(ValueType, &str); COUNT] = [$((ValueType::$type, $doc)),+];
    };
}

columns! {
    /// The board's number across all inputs, from 1.
    Case = "case", Whole;
    /// The file that the board came from.
    Source = "source", Text;
    /// The board's number in that file, from 1.
    Index = "index", Whole;
    /// The board's height.
    Rows = "rows", Whole;
    /// The board's width.
    Cols = "cols", Whole;
    /// The number of mines.
    Mines = "mines", Whole;
    /// The fewest left clicks that open every safe cell; also called 3bv.
    Clicks = "clicks" | "3bv", Whole;
    /// The areas of zeros, each of which one click opens.
    Openings = "openings", Whole;
    /// The groups of touching numbers that no opening reveals.
    Islands = "islands", Whole;
    /// The safe cells that show 0.
    Cell0 = "cell0", Whole;
    /// The safe cells that show 1.
    Cell1 = "cell1", Whole;
    /// The safe cells that show 2.
    Cell2 = "cell2", Whole;
    /// The safe cells that show 3.
    Cell3 = "cell3", Whole;
    /// The safe cells that show 4.
    Cell4 = "cell4", Whole;
    /// The safe cells that show 5.
    Cell5 = "cell5", Whole;
    /// The safe cells that show 6.
    Cell6 = "cell6", Whole;
    /// The safe cells that show 7.
    Cell7 = "cell7", Whole;
    /// The safe cells that show 8.
    Cell8 = "cell8", Whole;
    /// The clicks needed with flags and chords, as a greedy method finds them.
    Zini = "zini", Whole;
    /// The same, by a method that plays more like a person.
    Hzini = "hzini", Whole;
    /// The best `zini` over the eight ways to turn and mirror the board.
    Zini8 = "zini8", Whole;
    /// The layout on one line of text, as a PTTACG string.
    Board = "board", Text;
    /// The hardest deduction needed, from 0 (none) to 4; 5 if a guess is needed.
    Logic = "logic", Whole;
    /// 1 if the board can be cleared without a guess, else 0.
    Noguess = "noguess", Whole;
    /// The safe cells that are still closed when no more can be deduced.
    Stuck = "stuck", Whole;
    /// The row of the first click, from 1.
    StartRow = "start_row", Whole;
    /// The column of the first click, from 1.
    StartCol = "start_col", Whole;
    /// Like `board`, but the same for a layout however it is turned or mirrored.
    Canonical = "canonical", Text;
    /// The true fewest clicks with flags and chords; slow.
    Optimum = "optimum", Whole;
    /// A position's closed cells.
    Closed = "closed", Whole;
    /// How many layouts fit a position: 0, 1, or 2 for two or more.
    Solutions = "solutions", Whole;
    /// A position's closed cells that are certainly safe.
    Safe = "safe", Whole;
    /// A position's closed cells that are certainly mines.
    Forced = "forced", Whole;
    /// The least odds of a mine among a position's closed cells.
    Risk = "risk", Decimal;
    /// The row that the player opens next, from 1; 0 if no cell can be safe.
    NextRow = "next_row", Whole;
    /// The column that the player opens next, from 1; 0 if no cell can be safe.
    NextCol = "next_col", Whole;
    /// The odds that a position's move is wrong: that a click hits a mine, or that a flag doesn't.
    MoveRisk = "move_risk", Decimal;
    /// The position as lines of digits, `?` and `*`.
    Position = "position", Text;
    /// 1 if the player wins the whole game from the first click, else 0.
    Won = "won", Whole;
    /// The player's guesses after the first click, including one that hits a mine.
    Guesses = "guesses", Whole;
    /// The layout as lines of `.` and `*`.
    Layout = "layout", Text;
    /// 1 if a position's move is on a closed cell, else 0.
    MoveLegal = "move_legal", Whole;
    /// 1 if the move clicks a cell of the least odds that may be safe, or flags a certain mine, else 0.
    MoveBest = "move_best", Whole;
    /// Like `position`, with `.` for each certainly safe cell and `*` for each certain mine.
    Deduced = "deduced", Text;
    /// Like `position`, but the same however the position is turned or mirrored.
    CanonicalPosition = "canonical_position", Text;
    /// A recorded game's legal moves.
    Moves = "moves", Whole;
    /// A recorded game's moves that open a certain mine, or a risky cell when one was certainly safe.
    Blunders = "blunders", Whole;
    /// A recorded game's moves that are null, outside the board or against the rules.
    Illegal = "illegal", Whole;
    /// The safe cells that are open when a recorded game ends.
    Opened = "opened", Whole;
    /// `won`, `flagged`, `unfinished`, or the move that hit a mine: `start`, `guess` or `blunder`.
    Ending = "ending", Text;
    /// The flags that a recorded game sets.
    Flags = "flags", Whole;
    /// Those of its flags that were on a safe cell.
    WrongFlags = "wrong_flags", Whole;
}

pub(crate) const COUNT: usize = Column::ALL.len();

impl Column {
    /// The columns that a table of scored games has by default.
    pub const OF_GAMES: &[Column] = {
        use Column::*;
        &[Case, Won, Guesses, Moves, Blunders, Illegal, Opened, Ending]
    };

    /// Whether the column's values are numbers, rather than text.
    pub fn is_numeric(self) -> bool {
        self.value_type() != ValueType::Text
    }

    /// Whether the column only says yes or no, as 1 or 0.
    pub fn is_binary(self) -> bool {
        matches!(self, Column::Noguess | Column::Won | Column::MoveLegal | Column::MoveBest)
    }

    /// What the column means, in one line.
    pub fn description(self) -> &'static str {
        COLUMNS[self as usize].1.trim().trim_end_matches('.')
    }

    /// The type of the column's values.
    pub fn value_type(self) -> ValueType {
        COLUMNS[self as usize].0
    }

    pub(crate) fn require_numeric(self) -> Result<Column> {
        let refusal =
            || Error::usage(format_args!("`{self}` is text; this takes a column of numbers"));
        self.is_numeric().then_some(self).ok_or_else(refusal)
    }
}

/// What a column can only be measured with.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Need {
    /// Where all the mines are.
    Layout,
    /// What a player sees.
    Position,
    /// The certain cells of a position, and not only whether any layout fits it.
    Certainty,
    /// The total of mines, from which the odds of a position's cells follow.
    Total,
    /// A position's chosen move.
    Move,
    /// A first click.
    Start,
    /// Play from the first click on, which a mine under that click spoils.
    Play,
    /// A whole game, by a built-in player or by anyone else.
    Game,
    /// A game that someone else has played.
    Recording,
    /// An analysis of each move of a game, which tells deductions from guesses and blunders.
    Verdicts,
}

/// A set of columns, with a bit for each.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Columns(u64);

const _: () = assert!(COUNT <= u64::BITS as usize);

impl Columns {
    pub(crate) const NONE: Columns = Columns(0);
    pub(crate) const CELLS: &[Column] =
        Column::ALL.split_at(Column::Cell0 as usize).1.split_at(9).0;

    #[inline]
    pub(crate) fn has(&self, column: Column) -> bool {
        self.0 >> column as u32 & 1 == 1
    }

    #[inline]
    pub(crate) fn has_any(&self, columns: &[Column]) -> bool {
        columns.iter().any(|&column| self.has(column))
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = Column> {
        set_bits(self.0).map(|place| Column::ALL[place])
    }
}

impl<C: Borrow<Column>> FromIterator<C> for Columns {
    fn from_iter<I: IntoIterator<Item = C>>(columns: I) -> Columns {
        Columns(columns.into_iter().fold(0, |set, column| set | 1 << *column.borrow() as u32))
    }
}

impl BitOr for Columns {
    type Output = Columns;

    fn bitor(self, other: Columns) -> Columns {
        Columns(self.0 | other.0)
    }
}

impl BitAnd for Columns {
    type Output = Columns;

    fn bitand(self, other: Columns) -> Columns {
        Columns(self.0 & other.0)
    }
}

impl Sub for Columns {
    type Output = Columns;

    fn sub(self, other: Columns) -> Columns {
        Columns(self.0 & !other.0)
    }
}
