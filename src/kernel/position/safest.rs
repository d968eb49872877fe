//! The player that opens the cell with the least odds.

use super::Analyst;
use crate::{bitmap::Cell, kernel::frontier::plane::Place};

/// Odds that differ by no more than this are equal, so that no choice hangs on rounding.
pub(super) const TIE: f64 = 1e-9;

impl Analyst {
    /// The least odds of a closed cell, or 1 if there is none.
    pub(crate) fn risk(&self) -> f64 {
        if self.has_safe_cell() { 0.0 } else { self.least_odds() }
    }

    #[inline(always)]
    fn safe_cells(&self, word: usize) -> u32 {
        self.view.closed.0[word] & !self.view.unknown.0[word] & !self.view.mines.0[word]
    }

    #[inline(always)]
    pub(super) fn has_safe_cell(&self) -> bool {
        self.view.geometry.words().any(|word| self.safe_cells(word) != 0)
    }

    /// The least odds of a mine among the unknown cells.
    #[inline(always)]
    pub(super) fn least_odds(&self) -> f64 {
        let interior = if self.odds.interior_cells > 0 { self.odds.interior } else { 1.0 };
        self.odds.frontier.iter().fold(interior, |least, &(_, odds)| least.min(odds))
    }

    /// Whether a closed cell may be safe, and ties for the least odds. A certainly safe cell only ties with
    /// another.
    pub(crate) fn is_among_safest(&self, cell: Cell) -> bool {
        let odds = self.odds_at(cell);
        odds < 1.0
            && if self.has_safe_cell() { odds == 0.0 } else { odds <= self.least_odds() + TIE }
    }

    /// Of the cells with the least odds, the first with the fewest closed neighbours.
    pub(crate) fn safest(&self) -> Option<Cell> {
        let (view, geometry) = (&self.view, self.view.geometry);
        let best = if self.has_safe_cell() {
            geometry
                .words()
                .filter_map(|word| self.least_surrounded(word, self.safe_cells(word)))
                .min()
        } else {
            let most = self.least_odds() + TIE;
            let frontier = self.odds.frontier.iter().filter(|(_, odds)| *odds <= most);
            let frontier = frontier
                .map(|&(cell, _)| (view.closed.around(geometry, cell).count_ones() - 1, cell));
            let interior = geometry.words().filter(|_| self.odds.interior <= most);
            frontier
                .chain(interior.filter_map(|word| self.least_surrounded(word, view.interior(word))))
                .min()
        };
        best.map(|(_, place)| geometry.cell(place))
    }

    /// Of some cells of a word, the fewest closed neighbours and the first cell that has so few.
    #[inline(always)]
    fn least_surrounded(&self, word: usize, mut cells: u32) -> Option<(u32, Place)> {
        if cells == 0 {
            return None;
        }
        let mut fewest = 0;
        for digit in self.view.closed.count_around(self.view.geometry, word).into_iter().rev() {
            let has_clear = cells & !digit != 0;
            fewest = 2 * fewest + u32::from(!has_clear);
            cells &= if has_clear { !digit } else { !0 };
        }
        Some((fewest, 32 * word + cells.trailing_zeros() as usize))
    }
}
