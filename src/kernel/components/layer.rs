//! A set of cells on one board of any size, eight words at a time.
//!
//! A layer is a bitmap with blank margins. Every word then has eight neighbours at fixed offsets,
//! so each operation is one flat loop that knows nothing of rows or edges.

use std::ops::Range;

use super::{tally::Tally, window::Window};
use crate::{
    bitmap::Shape,
    simd::{Simd, Vector},
};

type Words = [u64; 8];

#[derive(Debug, Default)]
pub(super) struct Layer {
    shape: Shape,
    words: Vec<u64>,
    /// Where the bitmap starts: past the top margin, and on a cache line.
    start: usize,
}

impl Layer {
    /// Takes a new shape, and returns its words, which are stale.
    pub(super) fn reset(&mut self, shape: Shape) -> &mut [u64] {
        // There is room for a row, a word beside it, and a vector that begins at its end.
        let (margin, len) = (shape.stride() + 9, shape.words());
        self.shape = shape;
        self.words.resize(self.words.len().max(2 * margin + len + 8), 0);
        self.start = margin + self.words[margin..].as_ptr().addr().wrapping_neg() % 64 / 8;
        self.words[self.start - margin..self.start].fill(0);
        self.words[self.start + len..][..margin].fill(0);
        &mut self.words[self.start..][..len]
    }

    #[inline(always)]
    pub(super) fn shape(&self) -> Shape {
        self.shape
    }

    /// The words from the blank row above the bitmap to the blank row below it.
    #[inline(always)]
    pub(super) fn with_margins(&mut self) -> &mut [u64] {
        let stride = self.shape.stride();
        &mut self.words[self.start - stride..][..self.shape.words() + 2 * stride]
    }

    /// Takes a new shape, and the `i`th of its vectors from `vector(i)`, less all outside the board.
    #[inline(always)]
    pub(super) fn fill<S: Simd>(&mut self, shape: Shape, vector: impl Fn(usize) -> Vector<S>) {
        let (len, stride) = (self.reset(shape).len(), shape.stride());
        let words = &mut self.words[self.start..][..len.next_multiple_of(8)];
        for (i, out) in words.as_chunks_mut::<8>().0.iter_mut().enumerate() {
            *out = vector(i).get();
        }
        words[len..].fill(0);
        words.chunks_exact_mut(stride).for_each(|row| row[stride - 1] &= shape.last_mask());
    }

    /// The vectors of some rows, as seen from so many rows `below`. The last runs on past them.
    #[inline(always)]
    pub(super) fn view<S: Simd>(&self, simd: S, rows: Range<usize>, below: isize) -> View<'_, S> {
        let stride = self.shape.stride();
        let start = (self.start + rows.start * stride).wrapping_add_signed(below * stride as isize);
        let len = rows.len() * stride;
        let vectors = |start: usize| &self.words[start..].as_chunks().0[..len.div_ceil(8)];
        View { simd, len, vectors: [vectors(start - 1), vectors(start), vectors(start + 1)] }
    }

    /// The views of some rows from above, from their own place and from below.
    #[inline(always)]
    pub(super) fn surroundings<S: Simd>(&self, simd: S, rows: Range<usize>) -> [View<'_, S>; 3] {
        [
            self.view(simd, rows.clone(), -1),
            self.view(simd, rows.clone(), 0),
            self.view(simd, rows, 1),
        ]
    }

    /// Becomes the cells that are not `excluded`, and neither in nor next to `source`.
    #[inline(always)]
    pub(super) fn clear_of(&mut self, simd: impl Simd, source: &Layer, excluded: &Layer) {
        let rows = 0..source.shape.rows;
        let [above, here, below] = source.surroundings(simd, rows.clone());
        let excluded = excluded.view(simd, rows, 0);
        self.fill(
            source.shape,
            #[inline(always)]
            |i| {
                !((above.window(i) | here.window(i) | below.window(i)).widened() | excluded.load(i))
            },
        );
    }

    /// The cells in some rows.
    #[inline(always)]
    pub(super) fn count(&self, simd: impl Simd, rows: Range<usize>) -> u64 {
        let (view, mut tally) = (self.view(simd, rows, 0), Tally::new(simd));
        for i in 0..view.vectors() {
            tally.add(view.load(i) & view.inside(i));
        }
        tally.total()
    }
}

/// Some words of a layer, three times over and a word apart.
#[derive(Clone, Copy)]
pub(super) struct View<'a, S> {
    simd: S,
    /// In words.
    pub len: usize,
    vectors: [&'a [Words]; 3],
}

impl<S: Simd> View<'_, S> {
    #[inline(always)]
    pub(super) fn vectors(&self) -> usize {
        self.vectors[1].len()
    }

    #[inline(always)]
    pub(super) fn words(&self) -> &[u64] {
        self.vectors[1].as_flattened()
    }

    #[inline(always)]
    pub(super) fn load(&self, i: usize) -> Vector<S> {
        self.simd.load(&self.vectors[1][i])
    }

    /// All ones in the words of a vector that belong to the view.
    #[inline(always)]
    pub(super) fn inside(&self, i: usize) -> Vector<S> {
        self.simd.first_lanes(2 * (self.len - 8 * i))
    }

    #[inline(always)]
    pub(super) fn window(&self, i: usize) -> Window<S, 64> {
        let [before, _, after] = self.vectors;
        Window {
            before: self.simd.load(&before[i]),
            centre: self.load(i),
            after: self.simd.load(&after[i]),
        }
    }
}
