//! Neighbour counts, 512 cells at a time.
//!
//! The plain way adds up eight cells for each cell. Here each of the eight is a shifted copy of
//! the mines, and the sum is taken as a circuit would take it, by full adders on whole words. The
//! result is four bit planes: the ones, twos, fours and eights of every count.

use std::ops::Range;

use super::{
    layer::{Frame, Layer},
    stack::{Span, Stack},
};
use crate::{
    board::bitmap::{Grid, Shape},
    simd::{Block, Simd, Vector},
};

/// Bytes past their end that [`Counter::spell`] and [`spell_bits`] may overwrite.
pub(crate) const OVERRUN: usize = 64;

/// How counts become bytes.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Spelling {
    /// The byte for a count of zero: a multiple of 16, which the others follow.
    pub zero: u8,
    /// The byte for a mine, if not its count.
    pub mine: Option<u8>,
}

/// The ones, twos, fours and eights of every count.
#[derive(Debug, Default)]
pub(crate) struct Planes([Layer; 4]);

impl Planes {
    pub(crate) fn fit(&mut self, frame: Frame) {
        self.0.iter_mut().for_each(|plane| plane.fit(frame));
    }

    #[inline(always)]
    pub(crate) fn count(&mut self, simd: impl Simd, frame: Frame, mines: &Layer) {
        let [ones, twos, fours, eights] = &mut self.0;
        let above = mines.row(simd, frame, -1);
        let level = mines.row(simd, frame, 0);
        let below = mines.row(simd, frame, 1);
        let twos = twos.vectors_mut(frame);
        let fours = fours.vectors_mut(frame);
        let eights = eights.vectors_mut(frame);
        for (i, ones) in ones.vectors_mut(frame).iter_mut().enumerate() {
            let above = above.window(i);
            let level = level.window(i);
            let below = below.window(i);
            let above = add(above.left(), above.centre, above.right());
            let level = add(level.left(), simd.splat(0), level.right());
            let below = add(below.left(), below.centre, below.right());
            let (one, two) = add(above.0, level.0, below.0);
            let (other_two, four) = add(above.1, level.1, below.1);
            let other_four = two & other_two;
            (*ones, twos[i]) = (one.get(), (two ^ other_two).get());
            (fours[i], eights[i]) = ((four ^ other_four).get(), (four & other_four).get());
        }
    }

    /// How many safe cells show each number, in a span of the stack that was counted.
    #[inline(always)]
    pub(crate) fn tally(&self, simd: impl Simd, stack: &Stack, span: &Span) -> [u64; 9] {
        let (frame, mut tallies) = (stack.frame, [simd.splat(0); 9]);
        for i in span.vectors() {
            let mines = simd.load(&stack.mines.vectors(frame)[i]);
            let safe = span.load(simd, stack.inside.vectors(frame), i) & !mines;
            for (number, tally) in tallies.iter_mut().enumerate() {
                let mut shows = safe;
                for (bit, plane) in self.0.iter().enumerate() {
                    let plane = simd.load(&plane.vectors(frame)[i]);
                    shows = shows & if number >> bit & 1 == 1 { plane } else { !plane };
                }
                *tally = tally.add32(shows.popcount32());
            }
        }
        tallies.map(|tally| tally.sum32().into())
    }
}

/// Counts one grid at a time, and writes the counts out.
#[derive(Debug, Default)]
pub(crate) struct Counter {
    shape: Shape,
    frame: Frame,
    mines: Layer,
    planes: Planes,
}

impl Counter {
    #[inline(always)]
    pub(crate) fn count(&mut self, simd: impl Simd, grid: Grid<'_>) {
        let len = grid.words.len();
        if self.shape != grid.shape {
            self.shape = grid.shape;
            self.frame = Frame { stride: grid.shape.stride(), vectors: len.div_ceil(8) };
            self.planes.fit(self.frame);
            self.mines.fit(self.frame);
            self.mines.vectors_mut(self.frame).as_flattened_mut()[len..].fill(0);
        }
        self.mines.vectors_mut(self.frame).as_flattened_mut()[..len].copy_from_slice(grid.words);
        self.frame.specialize(
            #[inline(always)]
            |frame| self.planes.count(simd, frame, &self.mines),
        );
    }

    /// Writes some rows of the grid last counted: a byte for each cell, and then `end`.
    #[inline(always)]
    pub(crate) fn spell<S: Simd>(
        &self,
        simd: S,
        rows: Range<usize>,
        spelling: Spelling,
        end: Option<u8>,
        out: &mut [u8],
    ) {
        let shape = Shape { rows: rows.len(), ..self.shape };
        let (first, frame) = (rows.start * shape.stride(), self.frame);
        let mines = &self.mines.vectors(frame).as_flattened()[first..][..shape.words()];
        let mut planes = [mines; 4];
        for (words, plane) in planes.iter_mut().zip(&self.planes.0) {
            *words = &plane.vectors(frame).as_flattened()[first..][..mines.len()];
        }
        let zero = simd.splat_byte(spelling.zero);
        let mark = simd.splat_byte(spelling.mine.unwrap_or(0));
        write_rows(
            shape,
            end,
            out,
            #[inline(always)]
            |word| {
                let mut digits = zero;
                for (bit, plane) in planes.into_iter().enumerate() {
                    digits = digits | simd.spread(plane[word]) & simd.splat_byte(1 << bit);
                }
                if spelling.mine.is_none() {
                    return digits.get();
                }
                let mines = simd.spread(mines[word]);
                (digits & !mines | mark & mines).get()
            },
        );
    }
}

/// A full adder: the sum and the carry of three bits, in each position.
#[inline(always)]
fn add<S: Simd>(a: Vector<S>, b: Vector<S>, c: Vector<S>) -> (Vector<S>, Vector<S>) {
    (a ^ b ^ c, a & b | c & (a ^ b))
}

/// Writes each row of a grid: `symbols[bit]` for each cell, and then `end`.
#[inline(always)]
pub(crate) fn spell_bits(
    simd: impl Simd,
    grid: Grid<'_>,
    symbols: [u8; 2],
    end: Option<u8>,
    out: &mut [u8],
) {
    let clear = simd.splat_byte(symbols[0]);
    let change = simd.splat_byte(symbols[0] ^ symbols[1]);
    write_rows(
        grid.shape,
        end,
        out,
        #[inline(always)]
        |word| (clear ^ simd.spread(grid.words[word]) & change).get(),
    );
}

/// Lays out the bytes that `spell` makes of each word as rows. A store may run over into the next
/// one's place.
#[inline(always)]
fn write_rows(shape: Shape, end: Option<u8>, mut out: &mut [u8], spell: impl Fn(usize) -> Block) {
    let (Shape { rows, cols }, stride) = (shape, shape.stride());
    let pitch = cols + usize::from(end.is_some());
    let end = end.unwrap_or(0);
    if cols <= 32 {
        // Where a vector is several registers, those that are not stored are not computed.
        for row in 0..shape.words() {
            out[..32].copy_from_slice(&spell(row)[..32]);
            out[cols] = end;
            out = &mut out[pitch..];
        }
        return;
    }
    for row in 0..rows {
        let out = &mut out[row * pitch..];
        for (word, block) in (row * stride..).zip(&mut out.as_chunks_mut().0[..cols.div_ceil(64)]) {
            *block = spell(word);
        }
        out[cols] = end;
    }
}
