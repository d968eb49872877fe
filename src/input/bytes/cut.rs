//! Where an input may be cut into pieces.

use std::ops::Range;

use crate::{Error, Result};

/// The longest line, unless the input is mapped. The widest row, with the longest numbers for cells, is half of it.
pub(super) const MAX_LINE: usize = 64 << 20;

pub(super) fn line_too_long() -> Error {
    Error::past_limit("a line is over 64 MiB long")
}

/// Where a format allows one piece to end and the next to begin.
pub(crate) enum Cut {
    Lines,
    /// Anywhere, but speculative parsing succeeds more often at the places that this function finds.
    Preferring(FindCut),
    /// At multiples of so many bytes.
    Every(usize),
    /// At multiples of `unit` bytes, in an order that differs from the stored one, as for Fortran arrays.
    Reordered {
        unit: usize,
        gather: Gather,
    },
}

/// Finds the first good place to cut within a range of the bytes. The range doesn't begin at 0.
type FindCut = Box<dyn Fn(&[u8], Range<usize>) -> Option<usize> + Send + Sync>;

/// Fills a buffer with a range of the bytes, as they would be in reading order. It goes through
/// the stored bytes once, and tells the last argument how far it has got.
type Gather = Box<
    dyn Fn(&[u8], Range<usize>, &mut Vec<u8>, &mut dyn FnMut(usize)) -> Result<()> + Send + Sync,
>;
