//! The interface between the inputs and the pipeline.

use super::Chunk;

pub(crate) type AnySource<'a> = Box<dyn Source<'a> + 'a>;

/// Boards that are yet to be read. One thread at a time takes a piece off its front.
pub(crate) trait Source<'a>: Send {
    /// About how much memory the next piece will take, from its bytes to its results.
    fn weight(&self) -> usize;

    /// The memory that it takes from its next claim until its end, for a decoder's window.
    fn window(&self) -> usize {
        0
    }

    /// Whether its next claim is mere arithmetic, which takes less time than handing it to a thread.
    fn is_quick(&self) -> bool {
        false
    }

    /// Does only what can't be left to the piece, and never waits for more than a moment.
    fn claim(self: Box<Self>) -> Claim<'a>;
}

/// What a source turns into.
pub(crate) enum Claim<'a> {
    /// A piece, and the rest if there is any.
    Piece(Box<dyn Piece + 'a>, Option<AnySource<'a>>),
    /// No piece so far.
    Again(AnySource<'a>),
    /// A front and a back that other threads can read side by side.
    Split(AnySource<'a>, AnySource<'a>),
    End,
}

impl<'a> Claim<'a> {
    pub(crate) fn piece(piece: impl Piece + 'a, rest: Option<AnySource<'a>>) -> Claim<'a> {
        Claim::Piece(Box::new(piece), rest)
    }

    /// A piece that needs nothing from those before it.
    pub(crate) fn independent(
        parse: impl FnOnce(&mut Chunk) + Send + 'a,
        rest: Option<AnySource<'a>>,
    ) -> Claim<'a> {
        let mut parse = Some(parse);
        Claim::resumable(move |chunk| parse.take().map_or((), |parse| parse(chunk)), rest)
    }

    /// An independent piece that is called again after each chunk that it leaves full.
    pub(crate) fn resumable(
        parse: impl FnMut(&mut Chunk) + Send + 'a,
        rest: Option<AnySource<'a>>,
    ) -> Claim<'a> {
        Claim::piece(Independent(parse), rest)
    }
}

/// What becomes one chunk, or rarely several.
pub(crate) trait Piece: Send {
    /// In parallel: makes the boards, as well as can be without knowing what came before.
    fn parse(&mut self, chunk: &mut Chunk);

    /// In the order of its source: makes the chunk right.
    fn confirm(&mut self, _chunk: &mut Chunk) {}

    /// Fills another chunk, in order, after one that [`is_full`](Chunk::is_full).
    fn go_on(&mut self, _chunk: &mut Chunk) {}
}

struct Independent<F>(F);

impl<F: FnMut(&mut Chunk) + Send> Piece for Independent<F> {
    fn parse(&mut self, chunk: &mut Chunk) {
        self.0(chunk);
    }

    fn go_on(&mut self, chunk: &mut Chunk) {
        self.0(chunk);
    }
}
