//! A shortcut for the openings of small boards, at half the cost of erosion.
//!
//! Groups less holes is the Euler number, which is a count of corners: the runs of zeros that begin
//! a group, less those that join two. On a board with no holes, that is the number of openings.
//!
//! A hole is a 4-connected patch of non-zeros that can't reach the edge, and on a playable board it
//! is rare. So a flood from the edge runs down the rows just once, and only by the steps that are
//! cheap. A hole would keep a corner of its last row dry. The few boards with such a corner are
//! *suspects*, and have to be eroded after all.

use super::{
    erosion::settle,
    sheet::Sheet,
    tally::{Counts, Tally},
};
use crate::simd::{Simd, Vector};

/// Writes each board's Euler number, which wraps if it is negative.
#[inline(always)]
pub(super) fn count<S: Simd, const BITS: usize>(
    simd: S,
    zeros: &Sheet<BITS>,
    numbers: &mut Counts,
) {
    let (mut all_begins, mut all_joins) = (Tally::new(simd), Tally::new(simd));
    let mut up = simd.splat(0);
    // A mine blocks three rows, so a column has at most one corner of each kind in four.
    for rows in zeros.column(0).0[zeros.own_rows()].chunks(4) {
        let (mut begins, mut joins) = (simd.splat(0), simd.splat(0));
        for row in rows {
            let here = simd.load(&row.0);
            let (left, up_left) = (here.add::<BITS>(here), up.add::<BITS>(up));
            begins = begins | here & !(left | up | up_left);
            joins = joins | left & up & !up_left;
            up = here;
        }
        all_begins.add(begins);
        all_joins.add(joins);
    }
    let mut joins = Counts::default();
    all_begins.write::<BITS>(numbers);
    all_joins.write::<BITS>(&mut joins);
    for (number, joins) in numbers[..512 / BITS].iter_mut().zip(joins) {
        *number = number.wrapping_sub(joins);
    }
}

/// A bit for each board that may have a hole.
#[inline(always)]
pub(super) fn suspects<S: Simd, const BITS: usize>(
    simd: S,
    zeros: &Sheet<BITS>,
    row_masks: Vector<S>,
) -> u32 {
    let sides = !(row_masks.add::<BITS>(row_masks) & row_masks.shr::<BITS>(1));
    let (mut wet, mut dry) = (simd.splat(!0), simd.splat(0));
    for rows in zeros.column(0).0[1..].windows(2) {
        let (here, below) = (simd.load(&rows[0].0), simd.load(&rows[1].0));
        // The flood goes to the right end of each run, but only one cell to the left.
        wet = settle::<S, BITS>((wet | sides) & !here, !here);
        dry = dry | here.shr::<BITS>(1) & below & !(here | wet);
        wet = (wet | wet.shr::<BITS>(1)) & !here;
    }
    let bytes = !dry.equal_bytes(simd.splat(0));
    let (low, high) = (bytes | bytes >> 1, bytes >> 2 | bytes >> 3);
    const LANE_STARTS: u64 = 0x1111_1111_1111_1111;
    let boards = match BITS {
        16 => {
            simd.compress(low & LANE_STARTS, LANE_STARTS)
                | simd.compress(high & LANE_STARTS, LANE_STARTS) << 16
        }
        _ => simd.compress((low | high) & LANE_STARTS, LANE_STARTS),
    };
    boards as u32
}
