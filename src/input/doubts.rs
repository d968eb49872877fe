//! Under a mine symbol nearly anything reads as a board. These tell what is probably none.

use super::Mine;
use crate::Error;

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

pub(super) fn coordinates() -> Error {
    Error::input(
        "this board is two wide and looks like a list of coordinates; \
         records of those are read with --pairs and --shape",
    )
}

/// The end of the message for a cell that is neither 0 nor 1, in a row of so many.
pub(super) fn ask_for_mine(cols: usize) -> &'static str {
    match cols {
        2 => {
            "if these are coordinates, records of them are read with --pairs and --shape; \
             if it is a grid, say which value is a mine with --mine"
        }
        _ => "say which value is a mine with --mine",
    }
}
