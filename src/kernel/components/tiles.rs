//! Erodes one large board as eight tiles at a time, a tile to each lane.
//!
//! The cells at the edge of a tile are frozen, so tiles need nothing from each other. The groups that
//! touch those edges are worn thin but not removed.

use std::ops::Range;

use super::{erosion::erode, layer::Layer, rectangle::Rectangle, sheet::Sheet, tally::Tally};
use crate::simd::Simd;

/// The pairs of passes. More would cost more than they save the tracer.
const PAIRS: usize = 2;
/// The words in a tile's row at which a band is cut in two, until each lane has a tile across it.
const USUAL_COLUMNS: usize = 16;
/// The most words in a tile's row. Wider tiles have fewer frozen edges, but eight must fit the cache.
const MOST_COLUMNS: usize = 64;

/// Erodes some rows of a set, and returns the groups that vanished.
#[inline(always)]
pub(super) fn erode_tiles(
    simd: impl Simd,
    set: &mut Layer,
    rows: Range<usize>,
    sheet: &mut Sheet<64>,
) -> u64 {
    let (stride, words) = (set.shape().stride(), set.shape().cols.div_ceil(64));
    let across = match words.div_ceil(USUAL_COLUMNS) {
        few @ ..=8 => few.next_power_of_two(),
        _ => words.div_ceil(MOST_COLUMNS).next_multiple_of(8),
    };
    let down = 8usize.div_ceil(across);
    // A tile shares its frozen top row with the one above. A few rows may be left over at the bottom.
    let (step, columns) = ((rows.len() + 1) / down, words.div_ceil(across));
    if step < 2 {
        return 0;
    }
    let tile = |number: usize| {
        let left = number % across * columns;
        Rectangle {
            start: (rows.start + number / across * step) * stride + left,
            stride,
            rows: step + 1,
            columns: columns.min(words.saturating_sub(left)),
        }
    };

    let (set, mut groups) = (set.with_margins(), Tally::new(simd));
    for first in (0..across * down).step_by(8) {
        let tiles: [Rectangle; 8] = std::array::from_fn(|lane| tile(first + lane));
        sheet.reset(step - 1, columns);
        sheet.gather(simd, 0, [set; 8], &tiles);
        for _ in 0..PAIRS {
            erode(simd, sheet, sheet.own_rows(), across > 1, &mut groups);
        }
        sheet.scatter(simd, set, &tiles);
    }
    groups.total()
}
