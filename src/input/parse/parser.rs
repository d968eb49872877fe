//! What a format can do. Each is a [`Parser`]; most can also [`Speculate`] and [`Split`].

use std::{any::Any, ops::Range};

use crate::{
    Error, Reason, Result,
    chunk::notes::Schema,
    input::{Collector, Options, bytes::cut::Cut},
    text::line_starts,
};

/// A parser, and the offset in the head at which it is to start.
pub(crate) type Started = Result<(Box<dyn Parser>, usize)>;

/// A format that is read in order.
#[derive(Clone, Copy)]
pub(crate) struct Format {
    /// Whether a head begins as this format does.
    pub sniff: fn(&[u8], &Options) -> bool,
    pub open: fn(&[u8], &Options) -> Started,
}

impl Format {
    pub(crate) fn open(self, head: &[u8], options: &Options) -> Started {
        let (parser, start) = (self.open)(head, options)?;
        if parser.schema().is_none() && !head.trim_ascii().is_empty() {
            options.field_map.refuse_bare()?;
            if options.is_one_file && !options.field_map.carried.names.is_empty() {
                return Err(Error::input(
                    "«with» names fields of records, and this format has none",
                ));
            }
        }
        Ok((parser, start))
    }
}

/// Reads one input in order, a piece at a time.
pub(crate) trait Parser: Any + Send {
    fn cut(&self) -> Cut;

    fn parse(&mut self, piece: &[u8], last: bool, out: &mut Collector<'_>) -> Result<()>;

    /// The schema of the input's records, if it has records.
    fn schema(&self) -> Option<Schema> {
        None
    }

    /// Whether the format itself says which cells are mines, so that the user's symbols don't apply.
    fn has_only_layouts(&self) -> bool {
        false
    }

    /// A guesser made from this parser before it has read anything, if it implements [`Speculate`].
    fn guesser(&self) -> Option<Box<dyn Guesser>> {
        None
    }

    /// This parser as a [`Split`], if it implements that.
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

    /// Moves on as if it had read the piece, if that would have given the same chunk. It doesn't
    /// look at boards or bytes.
    fn adopt(&mut self, guess: &mut Self::Guess, out: &mut Collector<'_>) -> Result<bool>;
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

/// The object-safe form of [`Speculate`].
pub(crate) trait Guesser: Send + Sync {
    fn guess(&self, piece: &[u8], offset: usize, out: &mut Collector<'_>) -> Option<Adopt>;
}

/// Checks a guess and adopts it. The closure owns the guess, which is then freed outside the ordered step.
pub(crate) type Adopt = Box<dyn FnMut(&mut dyn Parser, &mut Collector<'_>) -> Result<bool> + Send>;

impl<P: Speculate> Guesser for P {
    fn guess(&self, piece: &[u8], offset: usize, out: &mut Collector<'_>) -> Option<Adopt> {
        let mut guess = Speculate::guess(self, piece, offset, out)?;
        Some(Box::new(move |parser, out| {
            (parser as &mut dyn Any)
                .downcast_mut::<P>()
                .map_or(Ok(false), |parser| parser.adopt(&mut guess, out))
        }))
    }
}

/// The error of a [`Split`] at a bad place, or of a format that has none.
pub(crate) fn cant_split() -> Error {
    Error::input("the file can't be split here; read on to its end as one part")
        .because(Reason::CantSplit)
}
