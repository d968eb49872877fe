//! What a format can do. Each is a [`Parser`]; most can also [`Speculate`] and [`Split`].

use std::{any::Any, ops::Range};

use super::line_starts;
use crate::{
    Result,
    input::{Collector, records::layout::Schema},
};

/// Reads one input in order, a piece at a time.
pub(crate) trait Parser: Any + Send {
    fn cut(&self) -> Cut;

    /// Reads the next piece.
    fn parse(&mut self, piece: &[u8], last: bool, out: &mut Collector<'_>) -> Result<()>;

    /// What its records are made of, if it has any.
    fn schema(&self) -> Option<Schema> {
        None
    }

    /// A copy of a new parser, if it can [`Speculate`].
    fn guesser(&self) -> Option<Box<dyn Guesser>> {
        None
    }

    /// Itself, if it can [`Split`].
    fn splitter(&mut self) -> Option<&mut dyn Split> {
        None
    }
}

/// Lets threads read pieces out of order.
pub(crate) trait Speculate: Parser + Sync {
    /// What [`Speculate::adopt`] needs to check a guess.
    type Guess: Send;

    /// Reads the piece at `offset` on a guess at what came before.
    fn guess(&self, piece: &[u8], offset: usize, out: &mut Collector<'_>) -> Option<Self::Guess>;

    /// Moves on as if it had read the piece, if that would have given the same chunk. It takes
    /// constant time.
    fn adopt(&mut self, guess: Self::Guess, out: &mut Collector<'_>) -> Result<bool>;
}

/// Lets processes share a file by ranges of its bytes.
pub(crate) trait Split {
    /// Moves on as if it had read `boards` boards. Returns how many bytes at the start of the input
    /// can't be parted from each other, or `None` if the input can't be split at all.
    fn resume(&mut self, head: &[u8], boards: u64) -> Option<usize>;

    /// The first offset in `range`, which doesn't begin at 0, where a board seems to start.
    fn next_start(&self, bytes: &[u8], range: Range<usize>) -> Option<usize> {
        line_starts(bytes, range).next()
    }

    /// Whether a parser that was resumed here would go on as this one would.
    fn is_between_boards(&self) -> bool {
        true
    }
}

/// [`Speculate`], without its types.
pub(crate) trait Guesser: Send + Sync {
    fn guess(&self, piece: &[u8], offset: usize, out: &mut Collector<'_>) -> Option<Adopt>;
}

pub(crate) type Adopt = Box<dyn FnOnce(&mut dyn Parser, &mut Collector<'_>) -> Result<bool> + Send>;

impl<P: Speculate> Guesser for P {
    fn guess(&self, piece: &[u8], offset: usize, out: &mut Collector<'_>) -> Option<Adopt> {
        let guess = Speculate::guess(self, piece, offset, out)?;
        Some(Box::new(|parser, out| {
            (parser as &mut dyn Any)
                .downcast_mut::<P>()
                .map_or(Ok(false), |parser| parser.adopt(guess, out))
        }))
    }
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
