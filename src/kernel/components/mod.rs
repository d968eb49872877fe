//! Openings, islands, the fewest left clicks, and how many cells show each number.
//!
//! With `M` the mines, and `dilate` growing a set by its eight neighbours:
//!
//! ```text
//! zeros  = !dilate(M)
//! lone   = !(M | dilate(zeros))
//! clicks = groups(zeros) + popcount(lone)
//! ```
//!
//! All of it is a few shifts for each word, except counting groups. [`erosion`] does that at every
//! size, and leaves to [`contour`] only what a few passes don't remove. For the openings of most
//! small boards, the [`euler`] number is enough.
//!
//! Erosion goes down the rows, so a vector can't hold several rows of one board. Its lanes hold the
//! same row of different boards in [`boards`], and of different tiles of one board in [`large`].

pub(crate) mod boards;
mod contour;
mod erosion;
mod euler;
mod groups;
pub(crate) mod large;
mod layer;
mod rectangle;
mod sheet;
mod tally;
#[cfg(test)]
mod tests;
mod tiles;
mod window;

/// The work that a run asks for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Wanted {
    pub mines: bool,
    pub clicks: bool,
    pub islands: bool,
    pub cells: bool,
}
