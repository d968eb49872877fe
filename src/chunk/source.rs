//! The interface between the inputs and the pipeline.

use super::Chunk;

pub(crate) type AnySource<'a> = Box<dyn Source<'a> + 'a>;

/// Boards that are yet to be read. One thread at a time takes a piece off its front.
pub(crate) trait Source<'a>: Send {
    /// About how much memory the next piece will take, from its bytes to its results.
    fn weight(&self) -> usize;

    /// The memory of the source's decompression window, which it holds from its next claim until it ends.
    fn window(&self) -> usize {
        0
    }

    /// Whether the next claim is mere arithmetic, and so quicker to do under the lock than to hand to a thread.
    fn is_quick(&self) -> bool {
        false
    }

    /// About how many bytes of plain input are known to be left. It is `None` where bytes don't tell how much
    /// work that is, as when they are compressed.
    fn bytes_left(&self) -> Option<u64> {
        None
    }

    /// Takes the next piece. It leaves all that it can to [`Piece::parse`], and never blocks for long.
    fn claim(self: Box<Self>) -> Claim<'a>;
}

/// The most threads that repay their start in a job that does little with each of so many `bytes`.
///
/// Each thread costs some time that the others can't share, `c`. Work `W` on `n` threads then takes
/// `W / n + c * n`, which is least where `n` is the square root of `W / c`. Some layouts of text take many times
/// longer for a byte than others, so the limit stays high enough for those.
pub(crate) fn threads_worth_starting(bytes: u64) -> usize {
    const BYTES_IN_THE_TIME_OF_A_START: u64 = 1 << 20;
    const LOWEST_LIMIT: usize = 64;
    LOWEST_LIMIT.max((bytes / BYTES_IN_THE_TIME_OF_A_START).isqrt() as usize)
}

pub(crate) enum Claim<'a> {
    Piece(Box<dyn Piece + 'a>, Option<AnySource<'a>>),
    /// No piece is ready yet, so the source must be claimed again.
    Again(AnySource<'a>),
    /// The source has split into an earlier and a later part, which threads can read in parallel.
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

/// The first chunk of each piece of a source in turn, read on this thread.
pub(crate) fn pieces(source: AnySource<'_>) -> impl Iterator<Item = Chunk> {
    let mut sources = vec![source];
    std::iter::from_fn(move || {
        loop {
            match sources.pop()?.claim() {
                Claim::Piece(mut piece, rest) => {
                    sources.extend(rest);
                    let mut chunk = Chunk::default();
                    chunk.reset();
                    piece.parse(&mut chunk);
                    piece.confirm(&mut chunk);
                    return Some(chunk);
                }
                Claim::Again(source) => sources.push(source),
                Claim::Split(front, back) => sources.extend([back, front]),
                Claim::End => {}
            }
        }
    })
}

/// A part of a source that is parsed into one chunk, or rarely into several.
pub(crate) trait Piece: Send {
    /// Runs in parallel: parses the boards speculatively, without knowing what came before.
    fn parse(&mut self, chunk: &mut Chunk);

    /// Runs in the order of the source: checks the speculation, and parses again if it was wrong.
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
