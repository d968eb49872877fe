//! Boards of one stride, laid one below another with a blank row between them.
//!
//! A pass over a board of 40 by 40 is five vectors long, and costs more to start and to finish
//! than to run. To the [`Layer`]s a stack is one tall board, so they make each pass just once, and
//! only the sums are taken board by board.

use std::ops::Range;

use super::{
    layer::{Frame, Layer, Words},
    strip::Strip,
};
use crate::{
    board::bitmap::Shape,
    simd::{Simd, Vector},
};

/// The vectors of a layer, unless one strip needs more. All layers then fit the first-level cache.
const VECTORS: usize = 64;

#[derive(Debug, Default)]
pub(crate) struct Stack {
    /// As far as it is filled.
    pub frame: Frame,
    pub mines: Layer,
    /// Every cell of every strip.
    pub inside: Layer,
    pub spans: Vec<Span>,
}

/// Where a strip's own rows are. They start with a vector.
#[derive(Debug)]
pub(crate) struct Span {
    pub words: Range<usize>,
    pub is_first: bool,
    pub is_last: bool,
    /// What the strip was pushed with.
    pub tag: usize,
}

impl Stack {
    pub(crate) fn clear(&mut self) {
        self.spans.clear();
    }

    /// Whether there is room for a whole board. An empty stack has room for anything.
    #[inline]
    pub(crate) fn has_room_for(&self, shape: Shape) -> bool {
        let end = 8 * self.frame.vectors + shape.words() + shape.stride();
        self.spans.is_empty() || shape.stride() == self.frame.stride && end <= 8 * VECTORS
    }

    #[inline]
    pub(crate) fn push(&mut self, strip: &Strip<'_>, tag: usize) {
        let shape = strip.grid.shape;
        let stride = strip.grid.shape.stride();
        let used = if self.spans.is_empty() { 0 } else { 8 * self.frame.vectors };
        let own_start = used + (strip.own.start * stride).next_multiple_of(8);
        let start = own_start - strip.own.start * stride;
        let end = start + shape.words();
        self.frame = Frame { stride, vectors: (end + stride).div_ceil(8) };

        if self.spans.is_empty() {
            let frame = Frame { stride, vectors: self.frame.vectors.max(VECTORS) };
            for layer in [&mut self.mines, &mut self.inside] {
                layer.fit(frame);
                let words = layer.vectors_mut(frame).as_flattened_mut();
                words[..start].fill(0);
                words[end..].fill(0);
            }
        }
        self.mines.vectors_mut(self.frame).as_flattened_mut()[start..end]
            .copy_from_slice(strip.grid.words);
        let inside = &mut self.inside.vectors_mut(self.frame).as_flattened_mut()[start..end];
        if stride == 1 {
            inside.fill(shape.last_mask());
        } else {
            inside.fill(!0);
            inside.chunks_exact_mut(stride).for_each(|row| row[stride - 1] = shape.last_mask());
        }

        let words = own_start..own_start + strip.own.len() * stride;
        self.spans.push(Span { words, is_first: strip.is_first(), is_last: strip.is_last(), tag });
    }
}

impl Span {
    #[inline(always)]
    pub(crate) fn vectors(&self) -> Range<usize> {
        self.words.start / 8..self.words.end.div_ceil(8)
    }

    /// The cells of a layer that are in the span.
    #[inline(always)]
    pub(crate) fn count(&self, simd: impl Simd, vectors: &[Words]) -> u64 {
        let mut count = simd.splat(0);
        for i in self.vectors() {
            count = count.add32(self.load(simd, vectors, i).popcount32());
        }
        count.sum32().into()
    }

    /// The words of a layer's vector that are in the span.
    #[inline(always)]
    pub(crate) fn load<S: Simd>(&self, simd: S, vectors: &[Words], i: usize) -> Vector<S> {
        simd.load(&vectors[i]) & simd.first_lanes(2 * (self.words.end - 8 * i))
    }
}
