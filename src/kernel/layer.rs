//! Sets of cells on a board of any size, eight words at a time.
//!
//! A layer is a bitmap with blank margins. Every word then has eight neighbours at fixed offsets,
//! so each operation is one flat loop that knows nothing of rows or edges.

use std::ops::Range;

use crate::{
    bitmap::{Grid, Shape},
    simd::{Simd, Vector},
};

type Words = [u64; 8];

#[derive(Debug, Clone, Default)]
pub(crate) struct Layer {
    words: Vec<u64>,
    /// Where the top margin starts, which puts the bitmap on a cache line.
    skew: usize,
}

/// The geometry that the layers of one board share.
#[derive(Debug, Default)]
pub(crate) struct Frame {
    shape: Shape,
    own_rows: Range<usize>,
    /// In words, on each side.
    margin: usize,
    vectors: usize,
    /// Every cell of the bitmap.
    inside: Layer,
    /// Every cell that is to be counted: those of `own_rows`.
    own: Layer,
}

impl Frame {
    /// Fits the frame and its layers to a shape.
    #[inline]
    pub(crate) fn reshape(&mut self, shape: Shape, own_rows: Range<usize>, layers: &mut [Layer]) {
        if (self.shape, &self.own_rows) == (shape, &own_rows) {
            return;
        }
        let stride = shape.stride();
        (self.margin, self.vectors) = ((stride + 1).next_multiple_of(8), shape.words().div_ceil(8));
        for layer in layers.iter_mut().chain([&mut self.inside, &mut self.own]) {
            layer.words.clear();
            layer.words.resize(2 * self.margin + 8 * self.vectors + 16, 0);
            layer.skew = layer.words.as_ptr().addr().wrapping_neg() % 64 / 8;
        }
        let inside = &mut self.inside.words[self.inside.skew + self.margin..][..shape.words()];
        inside.fill(!0);
        (1..=shape.rows).for_each(|row| inside[row * stride - 1] = shape.last_mask());
        let own = own_rows.start * stride..own_rows.end * stride;
        self.own.words[self.own.skew + self.margin..][own.clone()].copy_from_slice(&inside[own]);
        (self.shape, self.own_rows) = (shape, own_rows);
    }

    #[inline(always)]
    pub(crate) fn shape(&self) -> Shape {
        self.shape
    }

    #[inline(always)]
    pub(crate) fn vectors(&self) -> usize {
        self.vectors
    }

    #[inline(always)]
    pub(crate) fn own(&self) -> &[Words] {
        self.own.vectors(self)
    }
}

impl Layer {
    #[inline]
    pub(crate) fn load(&mut self, frame: &Frame, grid: Grid<'_>) {
        self.words[self.skew + frame.margin..][..grid.words.len()].copy_from_slice(grid.words);
    }

    #[inline(always)]
    pub(crate) fn vectors(&self, frame: &Frame) -> &[Words] {
        self.at(frame, 0, 0)
    }

    #[inline(always)]
    pub(crate) fn vectors_mut(&mut self, frame: &Frame) -> &mut [Words] {
        &mut self.words[self.skew + frame.margin..].as_chunks_mut().0[..frame.vectors]
    }

    /// The layer as seen from so many rows and words away.
    #[inline(always)]
    fn at(&self, frame: &Frame, rows: isize, words: isize) -> &[Words] {
        let start = (self.skew + frame.margin)
            .wrapping_add_signed(rows * frame.shape.stride() as isize + words);
        &self.words[start..].as_chunks().0[..frame.vectors]
    }

    /// The row so many below each cell.
    #[inline(always)]
    pub(crate) fn row<S: Simd>(&self, simd: S, frame: &Frame, below: isize) -> Row<'_, S> {
        Row {
            simd,
            words: [self.at(frame, below, -1), self.at(frame, below, 0), self.at(frame, below, 1)],
        }
    }

    /// The rows above some rows, and those rows. They may include the blank one below the bitmap.
    #[inline(always)]
    pub(crate) fn row_pairs<S: Simd>(
        &self,
        simd: S,
        frame: &Frame,
        rows: Range<usize>,
    ) -> [Row<'_, S>; 2] {
        let stride = frame.shape.stride();
        let from =
            |start: usize| &self.words[start..].as_chunks().0[..(rows.len() * stride).div_ceil(8)];
        let row =
            |start: usize| Row { simd, words: [from(start - 1), from(start), from(start + 1)] };
        let start = self.skew + frame.margin + rows.start * stride;
        [row(start - stride), row(start)]
    }

    /// The set cells in the frame's own rows.
    #[inline(always)]
    pub(crate) fn count(&self, simd: impl Simd, frame: &Frame) -> u64 {
        let mut count = simd.splat(0);
        for (cells, own) in self.vectors(frame).iter().zip(frame.own()) {
            count = count.add32((simd.load(cells) & simd.load(own)).popcount32());
        }
        count.sum32().into()
    }

    /// Becomes the cells that are not in `excluded`, and neither in nor next to `source`.
    #[inline(always)]
    pub(crate) fn clear_of(
        &mut self,
        simd: impl Simd,
        frame: &Frame,
        source: &Layer,
        excluded: &Layer,
    ) {
        let (above, level, below) =
            (source.row(simd, frame, -1), source.row(simd, frame, 0), source.row(simd, frame, 1));
        let (inside, excluded) = (frame.inside.vectors(frame), excluded.vectors(frame));
        for (i, out) in self.vectors_mut(frame).iter_mut().enumerate() {
            let near = above.window(i) | level.window(i) | below.window(i);
            *out = (simd.load(&inside[i])
                & !(near.left() | near.centre | near.right() | simd.load(&excluded[i])))
            .get();
        }
    }

    /// The frame's own rows' share of the Euler number: groups less holes.
    ///
    /// A row adds the runs that it has once merged with the row above, less the runs of that row.
    #[inline(always)]
    pub(crate) fn euler(&self, simd: impl Simd, frame: &Frame) -> i64 {
        let (above, level) = (self.row(simd, frame, -1), self.row(simd, frame, 0));
        let (mut joint_runs, mut runs_above) = (simd.splat(0), simd.splat(0));
        for (i, own) in frame.own().iter().enumerate() {
            let (above, own) = (above.window(i), simd.load(own));
            let joint = above | level.window(i);
            joint_runs = joint_runs.add32((own & joint.centre & !joint.left()).popcount32());
            runs_above = runs_above.add32((own & above.centre & !above.left()).popcount32());
        }
        i64::from(joint_runs.sum32()) - i64::from(runs_above.sum32())
    }

    /// Makes some vectors those of `source` after one round of Levialdi's shrinking. If `counts`, it returns the holes
    /// that vanished from the frame's own rows, spread over the lanes.
    ///
    /// Every group and every hole gives up its top left corners. None is ever joined to another or
    /// cut in two, and one vanishes only when it is down to a single cell.
    #[inline(always)]
    pub(crate) fn shrink<S: Simd>(
        &mut self,
        simd: S,
        frame: &Frame,
        source: &Layer,
        vectors: Range<usize>,
        counts: bool,
    ) -> Vector<S> {
        let (above, level, below) =
            (source.row(simd, frame, -1), source.row(simd, frame, 0), source.at(frame, 1, 0));
        let (own, out, mut holes) = (frame.own(), self.vectors_mut(frame), simd.splat(0));
        for i in vectors.start..vectors.end.min(frame.vectors) {
            let (above, level) = (above.window(i), level.window(i));
            let (cell, left, up) = (level.centre, level.left(), above.centre);
            out[i] = (cell & (left | up | above.left()) | left & up).get();
            if counts {
                let enclosed = left & up & level.right() & simd.load(&below[i]);
                holes = holes.add32((enclosed & !cell & simd.load(&own[i])).popcount32());
            }
        }
        holes
    }
}

/// Three views of a layer, a word apart.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a, S> {
    simd: S,
    words: [&'a [Words]; 3],
}

impl<S: Simd> Row<'_, S> {
    #[inline(always)]
    pub(crate) fn words(&self) -> &[u64] {
        self.words[1].as_flattened()
    }

    #[inline(always)]
    pub(crate) fn window(&self, i: usize) -> Window<S> {
        let (simd, [before, centre, after]) = (self.simd, self.words);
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
