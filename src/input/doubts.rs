//! Under a mine symbol nearly anything reads as a board. These tell what is probably none.

use super::Mine;
use crate::{
    Error,
    batch::Batch,
    bitmap::{
        Bitmap,
        codes::{Codes, MINE},
    },
};

/// Only so many boards of each source are judged, so that the fast paths can take all the rest.
pub(super) const JUDGED_BOARDS: u64 = 16;

/// The rows of a board that may be a list of coordinates, for as long as it may.
#[derive(Debug, Default)]
pub(super) struct TwoColumns {
    rows: Vec<[u32; 2]>,
    is_ruled_out: bool,
}

impl TwoColumns {
    /// Takes the next row's cells, as numbers.
    pub(super) fn push(&mut self, cells: impl IntoIterator<Item = Option<f64>>) {
        let whole =
            |cell: Option<f64>| cell.filter(|&n| f64::from(n as u32) == n).map(|n| n as u32);
        let mut cells = cells.into_iter().map(whole);
        match (cells.next(), cells.next(), cells.next()) {
            (Some(Some(a)), Some(Some(b)), None) if !self.is_ruled_out => self.rows.push([a, b]),
            _ => self.is_ruled_out = true,
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Ends the board, and tells whether it is probably coordinates.
    pub(super) fn finish(&mut self, mine: Option<&Mine>) -> bool {
        let TwoColumns { mut rows, is_ruled_out } = std::mem::take(self);
        let is_mine = |cell: u32| mine.is_some_and(|mine| mine.matches_number(cell.into()));
        if is_ruled_out || rows.as_flattened().iter().all(|&cell| cell <= 1) {
            return false;
        }
        let is_solved = |(n, row): (usize, &[u32; 2])| {
            let near = rows[n.saturating_sub(1)..rows.len().min(n + 2)].as_flattened();
            let mines = near.iter().filter(|&&cell| is_mine(cell)).count() as u32;
            row.iter().all(|&cell| is_mine(cell) || cell == mines)
        };
        if rows.iter().enumerate().all(is_solved) {
            return false;
        }
        rows.sort_unstable();
        rows.dedup();
        rows.len() >= 3
    }
}

pub(super) const CLOSED_CELL: &str =
    "that is a closed cell, so this is a position: ask for `odds`, or for a column such as `safe`";

pub(super) fn is_closed(cell: &[u8]) -> bool {
    cell == b"?" || crate::text::number(cell) == Some(-2.0)
}

pub(super) fn coordinates() -> Error {
    Error::input(
        "this board is two wide and looks like a list of coordinates; \
         records of those are read with --pairs and --shape",
    )
}

/// Judges the first boards of a source that is said to hold layouts, read as if they were positions.
pub(super) fn positions(batch: &Batch, mine: Option<&Mine>) -> Option<Error> {
    const CURE: &str = "so these may be positions; those are read with --closed";
    let (mut spare, mut all_closed) = (Bitmap::default(), 0);
    for board in batch.boards().take(JUDGED_BOARDS as usize) {
        let codes = Codes(batch.grid(&board, &mut spare));
        let shape = codes.shape();
        let values = shape.positions().fold(0u16, |set, (row, col)| set | 1 << codes.get(row, col));
        let is_wrong = |&(row, col): &(usize, usize)| {
            let near = |at: usize, side: usize| at.saturating_sub(1)..side.min(at + 2);
            let cells = near(row, shape.rows)
                .flat_map(|row| near(col, shape.cols).map(move |col| codes.get(row, col)));
            let shown = codes.get(row, col);
            (1..=8).contains(&shown)
                && cells.filter(|&code| code == MINE).count() != usize::from(shown)
        };
        if mine.is_some()
            && values.count_ones() >= 3
            && let Some((row, col)) = shape.positions().find(is_wrong)
        {
            let (index, row, col) = (board.first.index, row + 1, col + 1);
            return Some(Error::input(format_args!(
                "on board {index} the number at row {row}, column {col} contradicts the mines around it, {CURE}"
            )));
        }
        all_closed += usize::from(values == 1 << MINE);
    }
    let is_hash = mine.is_none_or(|mine| matches!(mine.symbols(), [only] if only.text == "#"));
    (is_hash && all_closed > 1)
        .then(|| Error::input(format_args!("{all_closed} boards are nothing but `#`, {CURE}")))
}

/// The end of the message for a cell that no layout has, in a row of so many.
pub(super) fn ask_for_mine(cell: &[u8], cols: usize) -> &'static str {
    match cols {
        _ if is_closed(cell) => CLOSED_CELL,
        2 => {
            "if these are coordinates, records of them are read with --pairs and --shape; \
             if it is a grid, say which value is a mine with --mine"
        }
        _ => "say which value is a mine with --mine",
    }
}
