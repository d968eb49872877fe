//! The parts of fast paths that several formats share, and a tally of the paths for tests.

pub(super) mod learned;
pub(super) mod short_cells;
#[cfg(test)]
mod tests;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum FastPath {
    Stencil,
    Headed,
    Grammar,
    Styled,
    Frame,
    ShortPairs,
    LongPairs,
    ShortCells,
    Characters,
    LikePositions,
    RowStrings,
    Elements,
    Lists,
    TextBoard,
}

impl FastPath {
    /// Notes that it has read so many boards. Outside the tests this does nothing.
    #[inline(always)]
    pub(crate) fn took(self, _boards: usize) {
        #[cfg(test)]
        tests::TAKEN.with_borrow_mut(|taken| taken[self as usize] += _boards);
    }
}
