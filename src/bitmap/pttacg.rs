//! A board as a PTTACG string: `b=SIZE&m=BITS`, with five cells to a digit of `m`.

use std::io::Write;

use super::{Grid, Shape};
use crate::{Error, Result};

const DIGITS: &[u8; 32] = b"0123456789abcdefghijklmnopqrstuv";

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
    // `pending` is a bit buffer that is filled from its top, in the order in which cells are written.
    let (mut pending, mut held) = (0u64, 0);
    for row in (0..rows).map(|row| board.row(row)) {
        for col in (0..cols).step_by(32) {
            pending |= (row[col / 64] >> (col % 64) & 0xffff_ffff).reverse_bits() >> held;
            held += (cols - col).min(32);
            let digits = held / 5;
            out.extend((0..digits).map(|n| DIGITS[(pending << (5 * n) >> 59) as usize]));
            (pending, held) = (pending << (5 * digits), held % 5);
        }
    }
    if held > 0 {
        out.push(DIGITS[(pending >> 59) as usize]);
    }
}
