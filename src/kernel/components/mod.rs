//! Openings, islands and the fewest left clicks.
//!
//! With `M` the mines, and `dilate` growing a set by its eight neighbours:
//!
//! ```text
//! zeros  = !dilate(M)
//! lone   = !(M | dilate(zeros))
//! clicks = groups(zeros) + popcount(lone)
//! ```
//!
//! All of it is a few shifts per word, except counting groups. Groups less holes is the Euler
//! number, which is a matter of popcounts, so the hard part is the holes. [`lanes`] rules them
//! out on sixteen small boards at once, and [`flood`] counts them where it can't. Other boards go
//! on a stack, where [`metrics`] shrinks the small holes away and has [`contour`] count the rest.

mod contour;
pub(crate) mod flood;
pub(crate) mod lanes;
pub(crate) mod metrics;
