//! Sets of cells on boards of any size, eight words at a time.
//!
//! A layer is a bitmap with blank margins. Every word then has eight neighbours at fixed offsets,
//! so each operation is one flat loop that knows nothing of rows, edges or even boards.

use std::ops::Range;

use crate::simd::{Simd, Vector};

pub(crate) type Words = [u64; 8];

/// The geometry that layers share.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Frame {
    /// Words per row.
    pub stride: usize,
    pub vectors: usize,
}

impl Frame {
    /// Runs `kernel`, which is compiled apart for rows of one word, as no bit leaves such a word.
    #[inline(always)]
    pub(crate) fn specialize(self, mut kernel: impl FnMut(Frame)) {
        match self.stride {
            0 | 1 => kernel(Frame { stride: 1, ..self }),
            _ => kernel(self),
        }
    }

    /// In words, on each side.
    #[inline(always)]
    fn margin(self) -> usize {
        (self.stride + 1).next_multiple_of(8)
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Layer {
    words: Vec<u64>,
    /// Where the bitmap starts: past the top margin, and on a cache line.
    start: usize,
}

impl Layer {
    /// Makes room for a frame and clears the margins. What lies between them is stale.
    pub(crate) fn fit(&mut self, frame: Frame) {
        let (margin, len) = (frame.margin(), 8 * frame.vectors);
        self.words.resize(self.words.len().max(2 * margin + len + 8), 0);
        self.start = margin + self.words.as_ptr().addr().wrapping_neg() % 64 / 8;
        self.words[self.start - margin..self.start].fill(0);
        self.words[self.start + len..][..margin].fill(0);
    }

    #[inline(always)]
    pub(crate) fn vectors(&self, frame: Frame) -> &[Words] {
        self.at(frame, 0, 0)
    }

    #[inline(always)]
    pub(crate) fn vectors_mut(&mut self, frame: Frame) -> &mut [Words] {
        &mut self.words[self.start..].as_chunks_mut().0[..frame.vectors]
    }

    /// The layer as seen from so many rows and words away.
    #[inline(always)]
    fn at(&self, frame: Frame, rows: isize, words: isize) -> &[Words] {
        let start = self.start.wrapping_add_signed(rows * frame.stride as isize + words);
        &self.words[start..].as_chunks().0[..frame.vectors]
    }

    /// The row so many below each cell.
    #[inline(always)]
    pub(crate) fn row<S: Simd>(&self, simd: S, frame: Frame, below: isize) -> Row<'_, S> {
        Row {
            simd,
            is_one_word: frame.stride == 1,
            words: [self.at(frame, below, -1), self.at(frame, below, 0), self.at(frame, below, 1)],
        }
    }

    /// Becomes the cells of `inside` that are not `excluded`, and neither in nor next to `source`.
    #[inline(always)]
    pub(crate) fn clear_of(
        &mut self,
        simd: impl Simd,
        frame: Frame,
        source: &Layer,
        [inside, excluded]: [&Layer; 2],
    ) {
        let above = source.row(simd, frame, -1);
        let level = source.row(simd, frame, 0);
        let below = source.row(simd, frame, 1);
        let inside = inside.vectors(frame);
        let excluded = excluded.vectors(frame);
        for (i, out) in self.vectors_mut(frame).iter_mut().enumerate() {
            let near = above.window(i) | level.window(i) | below.window(i);
            let taken = near.left() | near.centre | near.right() | simd.load(&excluded[i]);
            *out = (simd.load(&inside[i]) & !taken).get();
        }
    }

    /// Makes some vectors those of `source` after one round of Levialdi's shrinking.
    ///
    /// Every group and every hole gives up its top left corners. None is ever joined to another or
    /// cut in two, and one vanishes only when it is down to a single cell.
    ///
    /// With `EULER`, each byte of `tally` becomes 8 plus its cells' share of the Euler number: the
    /// runs that begin a group, less those that join two. With `HOLES`, it gains those that vanish.
    #[inline(always)]
    pub(crate) fn shrink<const EULER: bool, const HOLES: bool>(
        &mut self,
        simd: impl Simd,
        frame: Frame,
        source: &Layer,
        vectors: Range<usize>,
        tally: &mut Layer,
    ) {
        let above = source.row(simd, frame, -1);
        let level = source.row(simd, frame, 0);
        let below = source.at(frame, 1, 0);
        let out = self.vectors_mut(frame);
        let tally = tally.vectors_mut(frame);
        for i in vectors.start..vectors.end.min(frame.vectors) {
            let (above, level) = (above.window(i), level.window(i));
            let cell = level.centre;
            let left = level.left();
            let up = above.centre;
            let up_left = above.left();
            let (held, corner) = (left | up | up_left, left & up);
            if EULER {
                let (begins, joins) = (cell & !held, corner & !up_left);
                tally[i] = begins.popcount8().add32((!joins).popcount8()).get();
            }
            if HOLES {
                let holes = corner & !cell & level.right() & simd.load(&below[i]);
                tally[i] = simd.load(&tally[i]).add32(holes.popcount8()).get();
            }
            out[i] = (cell & held | corner).get();
        }
    }
}

/// Three views of a layer, a word apart.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a, S> {
    simd: S,
    pub is_one_word: bool,
    words: [&'a [Words]; 3],
}

impl<S: Simd> Row<'_, S> {
    /// The same row in some of the vectors.
    #[inline(always)]
    pub(crate) fn slice(self, vectors: Range<usize>) -> Self {
        let [before, centre, after] = self.words;
        let words = [&before[vectors.clone()], &centre[vectors.clone()], &after[vectors]];
        Row { words, ..self }
    }

    #[inline(always)]
    pub(crate) fn words(&self) -> &[u64] {
        self.words[1].as_flattened()
    }

    #[inline(always)]
    pub(crate) fn window(&self, i: usize) -> Window<S> {
        let (simd, [before, centre, after]) = (self.simd, self.words);
        if self.is_one_word {
            let blank = simd.splat(0);
            return Window { before: blank, centre: simd.load(&centre[i]), after: blank };
        }
        Window {
            before: simd.load(&before[i]),
            centre: simd.load(&centre[i]),
            after: simd.load(&after[i]),
        }
    }
}

/// Eight words, with the word before and after each.
#[derive(Clone, Copy)]
pub(crate) struct Window<S: Simd> {
    before: Vector<S>,
    pub centre: Vector<S>,
    after: Vector<S>,
}

impl<S: Simd> Window<S> {
    /// Each cell's left neighbour.
    #[inline(always)]
    pub(crate) fn left(self) -> Vector<S> {
        self.centre.shl64(1) | self.before.shr64(63)
    }

    /// Each cell's right neighbour.
    #[inline(always)]
    pub(crate) fn right(self) -> Vector<S> {
        self.centre.shr64(1) | self.after.shl64(63)
    }
}

impl<S: Simd> std::ops::BitOr for Window<S> {
    type Output = Window<S>;

    #[inline(always)]
    fn bitor(self, other: Window<S>) -> Window<S> {
        Window {
            before: self.before | other.before,
            centre: self.centre | other.centre,
            after: self.after | other.after,
        }
    }
}
