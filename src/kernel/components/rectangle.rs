//! Moves words between bitmaps, which hold them row by row, and the lanes of a [`Sheet`].
//!
//! The plain way copies one word at a time, and takes almost as long as erosion. Here four neighbouring words
//! are loaded from each lane's bitmap, and a transposition turns those into four whole vectors. Past
//! the end of the shortest rectangle, words are copied the plain way.

use std::ops::Range;

use super::sheet::Sheet;
use crate::{kernel::lanes::Lanes, simd::Simd};

/// A rectangle of the words of a bitmap.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Rectangle {
    /// The place of its first word.
    pub start: usize,
    /// From a word to the one below it.
    pub stride: usize,
    pub rows: usize,
    pub columns: usize,
}

/// How eight rectangles are cut into runs of neighbouring words, which are the same in each.
///
/// A run is usually a row. Rectangles that span their bitmaps' whole width are one run each, which keeps
/// narrow boards fast.
#[derive(Clone, Copy)]
struct Runs {
    count: usize,
    /// The rows in a run, and the words in each of those rows.
    rows: usize,
    width: usize,
}

impl Runs {
    #[inline(always)]
    fn of(rectangles: &[Rectangle; 8], columns: usize) -> Runs {
        let stride = rectangles[0].stride;
        let rows = rectangles.iter().fold(0, |rows, rectangle| rectangle.rows.max(rows));
        // A row may end in one word of padding, which is blank.
        let is_whole = |each: &Rectangle| {
            each.rows == 0 || each.stride == stride && each.columns + 1 >= stride
        };
        match rectangles.iter().all(is_whole) {
            true => Runs { count: 1, rows, width: stride },
            false => Runs { count: rows, rows: 1, width: columns },
        }
    }

    /// The words in a run that is not cut short.
    #[inline(always)]
    fn len(self) -> usize {
        self.rows * self.width
    }

    /// The places in a rectangle's bitmap of one run, which is cut short where the rectangle ends.
    #[inline(always)]
    fn words(self, run: usize, of: &Rectangle) -> Range<usize> {
        let start = of.start + run * of.stride;
        match self.count {
            1 if self.rows > 1 => start..start + of.rows * of.stride,
            _ if run < of.rows && of.columns > 0 => start..start + of.columns,
            _ => 0..0,
        }
    }

    /// The places in a sheet of each word of the run that starts in `row`.
    #[inline(always)]
    fn places(self, mut row: usize, height: usize) -> impl FnMut() -> usize {
        let (mut place, end) = (row, self.width * height);
        #[inline(always)]
        move || {
            let here = place;
            place += height;
            if place >= end {
                row += 1;
                place = row;
            }
            here
        }
    }
}

impl Sheet<64> {
    /// Puts a rectangle of a bitmap in each lane, from row `top` on, with blanks beside and below it.
    #[inline(always)]
    pub(super) fn gather(
        &mut self,
        simd: impl Simd,
        top: usize,
        bitmaps: [&[u64]; 8],
        rectangles: &[Rectangle; 8],
    ) {
        let (runs, height) = (Runs::of(rectangles, self.columns()), self.own_rows().len() + 2);
        let vectors = &mut self.vectors[..];
        for run in 0..runs.count {
            let mut lanes = bitmaps;
            for (words, rectangle) in lanes.iter_mut().zip(rectangles) {
                *words = &words[runs.words(run, rectangle)];
            }
            let mut next_place = runs.places(top + run, height);

            let common = lanes.iter().fold(runs.len(), |len, words| len.min(words.len())) / 4;
            let mut fours: [&[[u64; 4]]; 8] = [&[]; 8];
            for (fours, words) in fours.iter_mut().zip(lanes) {
                *fours = &words.as_chunks().0[..common];
            }
            for n in 0..common {
                let square = |of: &[&[[u64; 4]]]| [of[0][n], of[1][n], of[2][n], of[3][n]];
                let low = simd.transpose(square(&fours[..4]));
                let high = simd.transpose(square(&fours[4..]));
                for i in 0..4 {
                    let ([a, b, c, d], [e, f, g, h]) = (low[i], high[i]);
                    vectors[next_place()] = Lanes(simd.load(&[a, b, c, d, e, f, g, h]).get());
                }
            }
            for n in 4 * common..runs.len() {
                let vector = &mut vectors[next_place()];
                for (lane, words) in lanes.iter().enumerate() {
                    vector.set_word(lane, words.get(n).copied().unwrap_or(0));
                }
            }
        }
    }

    /// Copies each lane to its rectangle of a bitmap, from the top margin on.
    #[inline(always)]
    pub(super) fn scatter(&self, simd: impl Simd, bitmap: &mut [u64], rectangles: &[Rectangle; 8]) {
        let (runs, height) = (Runs::of(rectangles, self.columns()), self.own_rows().len() + 2);
        let vectors = &self.vectors[..];
        for run in 0..runs.count {
            let mut lanes = [const { 0..0 }; 8];
            for (words, rectangle) in lanes.iter_mut().zip(rectangles) {
                *words = runs.words(run, rectangle);
            }
            let mut next_place = runs.places(run, height);

            let common = lanes.iter().fold(runs.len(), |len, words| len.min(words.len())) / 4;
            for n in 0..common {
                let (mut low, mut high) = ([[0; 4]; 4], [[0; 4]; 4]);
                for i in 0..4 {
                    let [a, b, c, d, e, f, g, h]: [u64; 8] =
                        simd.load(&vectors[next_place()].0).get();
                    (low[i], high[i]) = ([a, b, c, d], [e, f, g, h]);
                }
                let squares = [simd.transpose(low), simd.transpose(high)];
                for (four, words) in squares.as_flattened().iter().zip(&lanes) {
                    bitmap[words.start + 4 * n..][..4].copy_from_slice(four);
                }
            }
            for n in 4 * common..runs.len() {
                let vector = &vectors[next_place()];
                for (lane, words) in lanes.iter().enumerate() {
                    if n < words.len() {
                        bitmap[words.start + n] = vector.word(lane);
                    }
                }
            }
        }
    }
}
