//! The part of a board that a kernel answers for.

use std::ops::Range;

use crate::bitmap::Grid;

/// Whether a cell is lone depends on the mines two rows away.
pub(crate) const HALO_BELOW: usize = 2;
/// Outlines are traced from the row above a strip, so that row's cells must be known too.
pub(crate) const HALO_ABOVE: usize = HALO_BELOW + 1;
/// With fewer rows than this, most of a strip's time would go to its edges.
pub(crate) const MIN_ROWS: usize = 24;

/// Some rows of a board, amid as many of the rows around them as the kernels look at.
#[derive(Debug, Clone)]
pub(crate) struct Strip<'a> {
    pub grid: Grid<'a>,
    /// The rows to compute results for. They reach an edge of `grid` only where the board ends there.
    pub own: Range<usize>,
}

impl<'a> Strip<'a> {
    #[inline]
    pub(crate) fn whole(grid: Grid<'a>) -> Strip<'a> {
        Strip { grid, own: 0..grid.shape.rows }
    }

    #[inline]
    pub(crate) fn is_first(&self) -> bool {
        self.own.start == 0
    }

    #[inline]
    pub(crate) fn is_last(&self) -> bool {
        self.own.end == self.grid.shape.rows
    }

    #[inline]
    pub(crate) fn narrow(&self, own: Range<usize>) -> Strip<'a> {
        let top = own.start.saturating_sub(HALO_ABOVE);
        let bottom = self.grid.shape.rows.min(own.end + HALO_BELOW);
        Strip { grid: self.grid.slice(top..bottom), own: own.start - top..own.end - top }
    }
}
