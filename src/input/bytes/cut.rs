//! Where an input may be cut into pieces.

use std::ops::Range;

use crate::Result;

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
