//! Counts the groups of a set on several whole boards at once: by erosion, and then by tracing.

use std::ops::Range;

use super::{
    contour::{OpenOutlines, Tracer},
    erosion::erode,
    layer::Layer,
    sheet::Sheet,
    tally::{Counts, Tally},
};
use crate::{
    bitmap::Shape,
    kernel::lanes::{LANES, Lanes},
    simd::{Backend, Simd, dispatch},
};

/// The pairs of passes before the tracer takes over. It takes one board at a time, so the more boards
/// a pass serves, the longer passes pay.
const fn max_pairs(lane_bits: usize) -> usize {
    if lane_bits == 64 { 3 } else { 8 }
}

#[derive(Debug, Default)]
pub(super) struct LaneCounter {
    /// What erosion has left of one board.
    remainder: Layer,
    tracer: Tracer,
    outlines: OpenOutlines,
    #[cfg(test)]
    pub traced: usize,
}

impl LaneCounter {
    /// Counts the groups in each lane of a set, and uses the set up.
    #[inline(never)]
    pub(super) fn count<const BITS: usize>(
        &mut self,
        backend: Backend,
        set: &mut Sheet<BITS>,
        groups: &mut Counts,
    ) {
        let (mut rows, mut left) = (set.own_rows(), Lanes::default());
        dispatch!(backend, simd => {
            let mut tally = Tally::new(simd);
            for _ in 0..max_pairs(BITS) {
                erode(simd, set, rows.clone(), false, &mut tally);
                set.trim(simd, &mut rows);
                if rows.is_empty() {
                    break;
                }
            }
            tally.write::<BITS>(groups);
            for row in rows.clone() {
                left.0 = (simd.load(&left.0) | set.merged_row(simd, row)).get();
            }
        });
        if !rows.is_empty() {
            for (board, groups) in groups[..512 / BITS].iter_mut().enumerate() {
                if word::<BITS>(&left, board) != 0 {
                    *groups += self.trace(backend, set, rows.clone(), board);
                }
            }
        }
    }

    /// Counts the groups that are left of one board, all of which lie in `rows`.
    fn trace<const BITS: usize>(
        &mut self,
        backend: Backend,
        set: &Sheet<BITS>,
        rows: Range<usize>,
        board: usize,
    ) -> u32 {
        let shape = Shape { rows: rows.len(), cols: set.columns() * BITS };
        let words = self.remainder.reset(shape);
        words.fill(0);
        for column in 0..set.columns() {
            for (row, lanes) in set.column(column).0[rows.clone()].iter().enumerate() {
                words[row * shape.stride() + column] = word::<BITS>(lanes, board);
            }
        }
        #[cfg(test)]
        {
            self.traced += 1;
        }
        self.tracer.trace(backend, &self.remainder, 0..shape.rows, &mut self.outlines);
        self.outlines.groups() as u32
    }
}

/// One board's part of a row, in the order of [`Counts`].
#[inline(always)]
fn word<const BITS: usize>(lanes: &Lanes, board: usize) -> u64 {
    match BITS {
        16 => (lanes.0[board % LANES] >> (board / LANES * 16) & 0xffff).into(),
        32 => lanes.0[board].into(),
        _ => lanes.word(board),
    }
}
