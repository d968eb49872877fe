//! A board as a PTTACG string: `b=SIZE&m=BITS`, with five cells to a digit of `m`.

use std::io::Write;

use super::{Grid, Shape};
use crate::{Error, Result};

/// The two digits of ten cells. A digit has its first cell in the highest bit, and a word in the lowest.
static DIGIT_PAIRS: [[u8; 2]; 1024] = {
    const fn digit(cells: usize) -> u8 {
        b"0123456789abcdefghijklmnopqrstuv"[(cells as u8).reverse_bits() as usize >> 3]
    }
    let (mut pairs, mut cells) = ([[0; 2]; 1024], 0);
    while cells < 1024 {
        pairs[cells] = [digit(cells % 32), digit(cells / 32)];
        cells += 1;
    }
    pairs
};

/// The sizes that `b=1`, `b=2` and `b=3` stand for.
pub(crate) const STANDARD_SHAPES: [Shape; 3] =
    [Shape { rows: 9, cols: 9 }, Shape { rows: 16, cols: 16 }, Shape { rows: 16, cols: 30 }];

pub(crate) fn check_size(shape: Shape) -> Result<()> {
    if shape.cells() > 1 << 24 {
        return Err(Error::past_limit("a PTTACG string holds at most 16,777,216 cells"));
    }
    Ok(())
}

pub(crate) fn encode(board: Grid<'_>, out: &mut Vec<u8>) {
    let Shape { rows, cols } = board.shape;
    match STANDARD_SHAPES.iter().position(|&level| level == board.shape) {
        Some(level) => out.extend([b'b', b'=', b'1' + level as u8]),
        None => {
            let digits = rows.max(cols).ilog10() as usize + 1;
            // Writing to a vector can't fail.
            let _ = write!(out, "b={cols:0digits$}{rows:0digits$}");
        }
    }
    out.extend(b"&m=");
    // `pending` holds the cells that have no digit yet, with the first in its lowest bit.
    let (mut at, mut pending, mut held) = (out.len(), 0u64, 0);
    let end = at + (rows * cols).div_ceil(5);
    out.resize(end + 8, 0);
    for row in board.words.chunks_exact(board.shape.stride()) {
        for col in (0..cols).step_by(32) {
            pending |= (row[col / 64] >> (col % 64) & 0xffff_ffff) << held;
            held += (cols - col).min(32);
            // Eight digits are always written. The next step overwrites those that were not complete.
            for (n, pair) in out[at..at + 8].as_chunks_mut().0.iter_mut().enumerate() {
                *pair = DIGIT_PAIRS[(pending >> (10 * n)) as usize % 1024];
            }
            (at, pending, held) = (at + held / 5, pending >> (held / 5 * 5), held % 5);
        }
    }
    out.truncate(end);
}
