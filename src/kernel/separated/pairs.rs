//! Lists of coordinates under 100, as JSON writers spell them: `[[0, 12], [3, 4]]` or `[[0,12],[3,4]]`.
//!
//! Each block starts at a pair's `[` and is read up to its last one, so nothing is carried from block
//! to block. Shifts and additions go from every `[` at once to the bytes that must follow it. Each
//! pair then marks a byte in a map of the board, and a repeated pair shows as a missing mark.

use super::word::{Window, prefetch, shifted, window_at};
use crate::{
    bitmap::{Bitmap, Shape},
    simd::{Backend, Simd, Vector, dispatch},
};

/// The side of the map. Its last row takes the marks that are made for no pair.
const SIDE: usize = 128;
/// The greatest coordinate.
const MOST: usize = 99;

#[derive(Debug, Default)]
pub(crate) struct PairReader {
    /// All ones for each cell that a pair names.
    map: Vec<u8>,
    pairs: usize,
    /// Whether the map may have marks.
    is_marked: bool,
}

impl PairReader {
    /// Reads the list that `text` begins with, and returns its length. If it `is_swapped`, the
    /// column comes first.
    pub(crate) fn read(
        &mut self,
        backend: Backend,
        text: &[u8],
        is_swapped: bool,
    ) -> Option<usize> {
        let pairs = text.strip_prefix(b"[").filter(|pairs| pairs.starts_with(b"["))?;
        let comma = pairs.iter().take(4).position(|&byte| byte == b',')?;
        if std::mem::replace(&mut self.is_marked, true) {
            self.map.clear();
        }
        self.map.resize(SIDE * SIDE, 0);
        let len = dispatch!(backend, simd => match pairs.get(comma + 1) {
            Some(b' ') => self.mark::<_, 2>(simd, pairs, is_swapped),
            _ => self.mark::<_, 1>(simd, pairs, is_swapped),
        })?;
        Some(1 + len)
    }

    /// `COMMA` is the length of a comma, with its space if it has one.
    #[inline(always)]
    fn mark<S: Simd, const COMMA: usize>(
        &mut self,
        simd: S,
        text: &[u8],
        is_swapped: bool,
    ) -> Option<usize> {
        let map: &mut [u8; SIDE * SIDE] = self.map.first_chunk_mut()?;
        let (mut at, mut padded): (_, Window) = (0, [0; _]);
        // The last of these is looked up when a block has run out of pairs.
        let mut values = [SIDE as u8 - 1; 65];
        self.pairs = 0;
        loop {
            let window = window_at(text, at, &mut padded);
            prefetch(simd, window);
            let (bytes, next) = (shifted(simd, window, 0), shifted(simd, window, 1));
            let digits = is_digit(simd, bytes).equal_bytes(simd.splat(!0));
            let zeros = bytes.equal_bytes(simd.splat_byte(b'0'));
            let opens = bytes.equal_bytes(simd.splat_byte(b'['));
            let closes = bytes.equal_bytes(simd.splat_byte(b']'));
            let mut commas = bytes.equal8(simd.splat_byte(b','));
            if COMMA == 2 {
                commas = commas & next.equal8(simd.splat_byte(b' '));
            }
            let commas = commas.equal_bytes(simd.splat(!0));

            // Adding a number's first digit to the digits carries it to the byte after its last.
            let firsts = opens << 1;
            let after_firsts = firsts.wrapping_add(digits) & !digits;
            let seconds = after_firsts << COMMA;
            let after_seconds = seconds.wrapping_add(digits) & !digits;
            let (ends, goes_on) = (after_seconds << 1 & closes, after_seconds << 1 & !closes);
            let is_too_long = digits >> 1 & (digits >> 2 | zeros);
            let wrong = (firsts | seconds) & (!digits | is_too_long)
                | (after_firsts | goes_on) & !commas
                | after_seconds & !closes
                | goes_on << COMMA & !opens;
            let stop = if ends != 0 { ends.trailing_zeros() } else { opens.checked_ilog2()? };
            let before_stop = (1 << stop) - 1;
            if stop == 0 || wrong & (before_stop | 1 << stop) != 0 {
                return None;
            }

            // Every byte is taken for the start of a number, which is cheaper than finding each.
            let (digit, next_digit) = (bytes & simd.splat_byte(15), next & simd.splat_byte(15));
            let more = digit.shl32(3).add8(digit).add8(next_digit) & is_digit(simd, next);
            *values.first_chunk_mut::<64>()? = digit.add8(more).get();
            let (rows, cols) = if is_swapped { (seconds, firsts) } else { (firsts, seconds) };
            let (mut rows, mut cols) = (rows & before_stop, cols & before_stop);
            self.pairs += rows.count_ones() as usize;
            // This always runs as often as the shortest pairs need, so its end is never mispredicted.
            for _ in 0..64 / (4 + 2 * COMMA) {
                let [row, col] =
                    [rows, cols].map(|starts| values[starts.trailing_zeros() as usize]);
                map[(usize::from(row) * SIDE + usize::from(col)) % (SIDE * SIDE)] = !0;
                (rows, cols) = (rows & rows.wrapping_sub(1), cols & cols.wrapping_sub(1));
            }
            at += stop as usize;
            if ends != 0 {
                return Some(at + 1);
            }
        }
    }

    /// Lays the list last read on a blank board, whose first row and column it calls `origin`.
    /// Tells whether all its pairs were inside the board and different.
    pub(crate) fn lay(&mut self, backend: Backend, origin: usize, board: &mut Bitmap) -> bool {
        let shape = board.shape();
        let Shape { rows, cols } = shape;
        let (rows, cols) = (rows.min(MOST + 1), cols.min(MOST + 1));
        let (words, mut mines) = (board.words_mut(), 0);
        dispatch!(backend, simd => for k in 0..cols.div_ceil(64) {
            let inside = !0 >> (64 * (k + 1)).saturating_sub(cols);
            for row in 0..rows {
                let marks = &mut self.map[(row + origin) * SIDE + origin + 64 * k..];
                let marks = &mut marks.as_chunks_mut::<64>().0[0];
                let word = simd.load(marks).equal_bytes(simd.splat(!0)) & inside;
                (words[row * shape.stride() + k], *marks) = (word, [0; 64]);
                mines += word.count_ones() as usize;
            }
        });
        self.is_marked = mines != self.pairs;
        mines == self.pairs
    }
}

#[inline(always)]
fn is_digit<S: Simd>(simd: S, bytes: Vector<S>) -> Vector<S> {
    bytes.max8(simd.splat_byte(b'0')).min8(simd.splat_byte(b'9')).equal8(bytes)
}
