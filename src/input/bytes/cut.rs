//! Where an input may be cut into pieces.

use std::ops::Range;

use crate::{Error, Result};

/// The longest line, unless the input is mapped. The widest row, with the longest numbers for cells, is half of it.
pub(super) const MAX_LINE: usize = 64 << 20;

pub(super) fn line_too_long() -> Error {
    Error::past_limit("a line is over 64 MiB long")
}

/// Where a parser can take the end of a piece.
pub(crate) enum Cut {
    Lines,
    /// Anywhere, but it guesses better where this says.
    Preferring(FindCut),
    /// At multiples of so many bytes.
    Every(usize),
    /// The same, but the bytes are stored in another order.
    Reordered {
        unit: usize,
        gather: Gather,
    },
}

/// The first good place in a range of the bytes, which doesn't begin at 0.
type FindCut = Box<dyn Fn(&[u8], Range<usize>) -> Option<usize> + Send + Sync>;

/// Fills a buffer with a range of the bytes, as they would be in reading order. It goes through
/// the stored bytes once, and tells the last argument how far it has got.
type Gather = Box<
    dyn Fn(&[u8], Range<usize>, &mut Vec<u8>, &mut dyn FnMut(usize)) -> Result<()> + Send + Sync,
>;
