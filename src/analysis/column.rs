//! The things that can be said of a board.

use crate::{
    Error, Result,
    board::{bitmap::Shape, pttacg},
    kernel::{chords::zini, components::metrics::Wanted},
    names::named_enum,
};

named_enum! {
    /// A metric of a board, or a fact about where it came from. `docs/metrics.md` defines each.
    pub enum Column as "column" {
        /// The board's number across all inputs, from 1.
        Case = "case",
        /// The file that it came from, as text.
        Source = "source",
        /// Its number in that file, from 1.
        Index = "index",
        /// Its height.
        Rows = "rows",
        /// Its width.
        Cols = "cols",
        /// Its mines.
        Mines = "mines",
        /// The fewest left clicks that reveal every safe cell: 3BV.
        Clicks = "clicks" | "3bv",
        /// The 8-connected groups of zeros.
        Openings = "openings",
        /// The 8-connected groups of numbers that touch no zero.
        Islands = "islands",
        /// The safe cells that show 0.
        Cell0 = "cell0",
        /// The safe cells that show 1.
        Cell1 = "cell1",
        /// The safe cells that show 2.
        Cell2 = "cell2",
        /// The safe cells that show 3.
        Cell3 = "cell3",
        /// The safe cells that show 4.
        Cell4 = "cell4",
        /// The safe cells that show 5.
        Cell5 = "cell5",
        /// The safe cells that show 6.
        Cell6 = "cell6",
        /// The safe cells that show 7.
        Cell7 = "cell7",
        /// The safe cells that show 8.
        Cell8 = "cell8",
        /// Clicks with flags and chords, by the greedy heuristic.
        Zini = "zini",
        /// Clicks with flags and chords, by the human heuristic.
        Hzini = "hzini",
        /// The least greedy result over eight scan orders.
        Zini8 = "zini8",
        /// The layout as a PTTACG string, as text.
        Board = "board",
    }
}

impl Column {
    /// Whether its values are numbers, rather than text.
    pub fn is_numeric(self) -> bool {
        !matches!(self, Column::Source | Column::Board)
    }

    pub(crate) fn require_numeric(self) -> Result<Column> {
        let refusal =
            || Error::usage(format_args!("`{self}` is text; this takes a column of numbers"));
        self.is_numeric().then_some(self).ok_or_else(refusal)
    }

    /// Orders columns by the work that they take. Those of one cost come out of the same work.
    pub(crate) fn cost(self) -> u8 {
        use Column::*;
        match self {
            Case | Source | Index | Rows | Cols => 0,
            Mines | Clicks | Openings => 1,
            Cell0 | Cell1 | Cell2 | Cell3 | Cell4 | Cell5 | Cell6 | Cell7 | Cell8 | Board => 2,
            Islands => 3,
            Zini => 4,
            Hzini => 5,
            Zini8 => 6,
        }
    }
}

/// A set of columns.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Columns(u32);

impl Columns {
    pub(crate) const ZINI: [Column; 3] = [Column::Zini, Column::Hzini, Column::Zini8];
    pub(crate) const CELLS: &[Column] =
        Column::ALL.split_at(Column::Cell0 as usize).1.split_at(9).0;

    #[inline]
    pub(crate) fn has(self, column: Column) -> bool {
        self.0 >> column as u32 & 1 == 1
    }

    pub(crate) fn has_any(self, columns: &[Column]) -> bool {
        columns.iter().any(|&column| self.has(column))
    }

    pub(crate) fn wanted(self) -> Wanted {
        let clicks = self.has_any(&[Column::Clicks, Column::Openings]);
        Wanted {
            mines: self.has(Column::Mines),
            clicks,
            islands: self.has(Column::Islands),
            cells: self.has_any(Columns::CELLS),
        }
    }

    pub(crate) fn need_whole_boards(self) -> bool {
        self.has_any(&Columns::ZINI) || self.has(Column::Board)
    }

    pub(crate) fn check_size(self, shape: Shape) -> Result<()> {
        if shape.cells() > zini::MAX_CELLS && self.has_any(&Columns::ZINI) {
            return Err(Error::input("ZiNi is limited to boards of 1,048,576 cells"));
        }
        if self.has(Column::Board) { pttacg::check_size(shape) } else { Ok(()) }
    }
}

impl FromIterator<Column> for Columns {
    fn from_iter<I: IntoIterator<Item = Column>>(columns: I) -> Columns {
        Columns(columns.into_iter().fold(0, |set, column| set | 1 << column as u32))
    }
}
