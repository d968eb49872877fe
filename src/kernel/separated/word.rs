//! How cells are spelled, and where in a block a spelling occurs.

use std::ops::RangeInclusive;

use crate::simd::{Simd, Vector};

pub(super) const LONGEST_WORD: usize = 8;

/// A block, and enough of the next block to finish a word that starts in it.
pub(crate) type Window = [u8; 64 + LONGEST_WORD];

/// The ways to spell a kind of cell: a first byte from `low` to `high`, and then some fixed ones.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Word {
    low: u8,
    high: u8,
    bytes: [u8; LONGEST_WORD],
    pub(super) len: usize,
}

impl Word {
    pub(crate) fn exactly(text: &str) -> Option<Word> {
        let (&first, rest) = text.as_bytes().split_first()?;
        Word::new(first..=first, rest).filter(|_| !b"[],;".contains(&first))
    }

    /// Any of some first bytes, and then `rest`.
    pub(crate) fn new(first: RangeInclusive<u8>, rest: &[u8]) -> Option<Word> {
        Word::unchecked(first, rest).filter(|_| !rest.iter().any(|byte| b"[],;".contains(byte)))
    }

    /// The word for the text between two cells.
    pub(super) fn separator(text: &[u8]) -> Option<Word> {
        let (&first, rest) = text.split_first()?;
        Word::unchecked(first..=first, rest)
    }

    fn unchecked(first: RangeInclusive<u8>, rest: &[u8]) -> Option<Word> {
        let mut word =
            Word { low: *first.start(), high: *first.end(), bytes: [0; _], len: 1 + rest.len() };
        word.bytes.get_mut(1..word.len)?.copy_from_slice(rest);
        Some(word)
    }

    /// The same word, with its `len` as a constant so that the loops over its bytes unroll.
    #[inline(always)]
    pub(super) fn of_len(self, len: usize) -> Word {
        debug_assert_eq!(len, self.len);
        Word { len, ..self }
    }

    /// The bytes that it may have at a place.
    pub(super) fn choices(&self, place: usize) -> RangeInclusive<u8> {
        if place == 0 { self.low..=self.high } else { self.bytes[place]..=self.bytes[place] }
    }

    /// A bit for each byte of the block at which the word starts.
    #[inline(always)]
    pub(super) fn find(&self, simd: impl Simd, window: &Window) -> u64 {
        let first = within(simd, shifted(simd, window, 0), self.low..=self.high);
        self.with_rest(simd, window, 0, first)
    }

    /// For a word of one spelling: the places `offset` bytes before it starts, which is 0 or 1.
    #[inline(always)]
    pub(super) fn find_exact(&self, simd: impl Simd, window: &Window, offset: usize) -> u64 {
        debug_assert_eq!(self.low, self.high);
        let first = shifted(simd, window, offset).equal8(simd.splat_byte(self.low));
        self.with_rest(simd, window, offset, first)
    }

    #[inline(always)]
    fn with_rest<S: Simd>(&self, simd: S, window: &Window, offset: usize, first: Vector<S>) -> u64 {
        let mut found = first;
        for place in 1..self.len.min(LONGEST_WORD) {
            let byte = simd.splat_byte(self.bytes[place]);
            found = found & shifted(simd, window, offset + place).equal8(byte);
        }
        found.equal_bytes(simd.splat(!0))
    }

    /// The bytes of the words at `starts`, in this block and the next.
    #[inline(always)]
    pub(super) fn cover(&self, starts: u64) -> u128 {
        u128::from(starts) * u128::from((1u64 << self.len) - 1)
    }
}

/// A mine has one spelling. What is spelled so is a mine, even if it could be read as safe too.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Vocabulary {
    pub mine: Word,
    pub safe: Word,
}

impl Vocabulary {
    /// Runs `kernel`, which is compiled separately for the word lengths that most files have.
    #[inline(always)]
    pub(crate) fn specialize<R>(self, mut kernel: impl FnMut(Vocabulary) -> R) -> R {
        let Vocabulary { mine, safe } = self;
        match (mine.len, safe.len) {
            (1, 1) => kernel(Vocabulary { mine: mine.of_len(1), safe: safe.of_len(1) }),
            (2, 1) => kernel(Vocabulary { mine: mine.of_len(2), safe: safe.of_len(1) }),
            _ => kernel(self),
        }
    }
}

/// All ones in each byte that is in a range.
#[inline(always)]
pub(super) fn within<S: Simd>(simd: S, bytes: Vector<S>, range: RangeInclusive<u8>) -> Vector<S> {
    bytes.max8(simd.splat_byte(*range.start())).min8(simd.splat_byte(*range.end())).equal8(bytes)
}

#[inline(always)]
pub(super) fn shifted<S: Simd>(simd: S, window: &Window, shift: usize) -> Vector<S> {
    simd.load(&window[shift..shift + 64].as_chunks::<64>().0[0])
}

/// The window at `start`. Where `text` ends sooner, a copy in `padded` that ends in zeros.
#[inline(always)]
pub(super) fn window_at<'a>(text: &'a [u8], start: usize, padded: &'a mut Window) -> &'a Window {
    let rest = &text[start..];
    rest.first_chunk().unwrap_or_else(|| {
        padded[..rest.len()].copy_from_slice(rest);
        padded[rest.len()..].fill(0);
        padded
    })
}

#[inline(always)]
pub(super) fn prefetch(simd: impl Simd, window: &Window) {
    simd.prefetch(&window.as_chunks::<64>().0[0]);
}
