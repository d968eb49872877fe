//! Sixteen small boards at once, one to each 32-bit lane of a vector.
//!
//! A row of a small board is one `u32`, so a vector holds the same row of all sixteen.
//!
//! Openings are counted without labelling them. Groups less holes is the Euler number, which is a
//! count of corners: the runs of zeros that begin a group, less those that join two.
//!
//! A hole is a 4-connected patch of non-zeros that can't reach the edge, and on a playable board it
//! is rare. So a flood from the edge runs down the rows just once, and only by the steps that are
//! cheap. A hole would keep a corner of its last row dry. About one board in a hundred has such a
//! corner, and those *suspects* go on to a full [`flood`](super::flood).

use crate::{
    bitmap::{Bitmap, Shape},
    simd::{Simd, Vector},
};

pub(crate) const LANES: usize = 16;
pub(super) const MAX_ROWS: usize = 64;
const MAX_COLS: usize = 32;

/// One word of each board.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
pub(crate) struct Lanes(pub [u32; LANES]);

pub(crate) fn fits(shape: Shape) -> bool {
    shape.rows <= MAX_ROWS && shape.cols <= MAX_COLS
}

/// The cells of a row of `cols`, from 1 to 32.
pub(crate) fn row_mask(cols: usize) -> u32 {
    u32::MAX >> (32 - cols)
}

/// Up to sixteen boards, of any shapes that fit. All is zero in an unused lane.
#[derive(Clone, Copy)]
pub(crate) struct Group<'a> {
    pub heights: &'a Lanes,
    pub row_masks: &'a Lanes,
    pub mines: &'a [Lanes],
}

impl Group<'_> {
    /// Copies one board out.
    #[inline]
    pub(crate) fn extract(&self, lane: usize, board: &mut Bitmap) {
        let rows = self.heights.0[lane] as usize;
        board.reset(self.row_masks.0[lane].count_ones() as usize);
        for (word, row) in board.spare(rows).iter_mut().zip(self.mines) {
            *word = row.0[lane].into();
        }
        board.keep(rows);
    }

    /// The rows that every board has.
    #[inline(always)]
    fn lowest(&self) -> usize {
        self.heights.0.iter().fold(!0, |last_row, height| height.wrapping_sub(1).min(last_row))
            as usize
            + 1
    }

    /// The cells of each board in a row.
    #[inline(always)]
    fn inside<S: Simd>(&self, simd: S, row: usize, lowest: usize) -> Vector<S> {
        let cells = simd.load(&self.row_masks.0);
        if row < lowest {
            return cells;
        }
        // `height - row - 1` is negative below a board. Its sign bit, less one, is the mask.
        let is_below = simd.load(&self.heights.0).add32(simd.splat(!(row as u32))).shr32(31);
        is_below.add32(simd.splat(!0)) & cells
    }

    #[inline(always)]
    pub(crate) fn count_mines(&self, simd: impl Simd) -> Lanes {
        let mut count = simd.splat(0);
        for row in self.mines {
            count = count.add32(simd.load(&row.0).popcount32());
        }
        Lanes(count.get())
    }
}

#[derive(Debug, Default)]
pub(crate) struct Answers {
    pub lone: Lanes,
    /// The openings, less the holes in them.
    pub euler: Lanes,
    /// Bit `4 * lane` is set for a board that may have a hole.
    pub suspects: u64,
}

/// The zeros of a group, between two blank rows.
pub(crate) struct Zeros([Lanes; MAX_ROWS + 2]);

impl Default for Zeros {
    fn default() -> Zeros {
        Zeros([Lanes::default(); _])
    }
}

impl Zeros {
    /// The rows of the group last solved, and more that are stale.
    pub(crate) fn rows(&self) -> &[Lanes] {
        &self.0[1..]
    }

    #[inline(always)]
    pub(crate) fn solve(&mut self, simd: impl Simd, group: Group<'_>) -> Answers {
        let (mines, blank) = (&group.mines[..group.mines.len().min(MAX_ROWS)], simd.splat(0));
        let (zeros, lowest) = (&mut self.0[..mines.len() + 2], group.lowest());
        let (mut above, mut here) = (blank, simd.load(&mines[0].0));
        for (row, zeros) in zeros[1..=mines.len()].iter_mut().enumerate() {
            let below = if row + 1 < mines.len() { simd.load(&mines[row + 1].0) } else { blank };
            zeros.0 = (group.inside(simd, row, lowest) & !widen(above | here | below)).get();
            (above, here) = (here, below);
        }
        zeros[mines.len() + 1] = Lanes::default();

        let (mut lone, mut bytes) = (blank, blank);
        for (row, (mines, zeros)) in mines.iter().zip(zeros.windows(3)).enumerate() {
            let near = simd.load(&zeros[0].0) | simd.load(&zeros[1].0) | simd.load(&zeros[2].0);
            let taken = simd.load(&mines.0) | widen(near);
            bytes = bytes.add32((group.inside(simd, row, lowest) & !taken).popcount8());
            if row % 4 == 3 {
                (lone, bytes) = (lone.add32(bytes.sum_bytes32()), blank);
            }
        }
        Answers {
            lone: Lanes(lone.add32(bytes.sum_bytes32()).get()),
            euler: Lanes(euler(simd, &zeros[1..=mines.len()]).get()),
            suspects: suspects(simd, group.row_masks, &zeros[1..]),
        }
    }
}

#[inline(always)]
fn euler<S: Simd>(simd: S, zeros: &[Lanes]) -> Vector<S> {
    let (mut euler, mut up) = (simd.splat(0), simd.splat(0));
    // A mine blocks three rows, so a column has at most one corner of each kind in four.
    for rows in zeros.chunks(4) {
        let (mut begins, mut joins) = (simd.splat(0), simd.splat(0));
        for row in rows {
            let here = simd.load(&row.0);
            let (left, up_left) = (here.shl32(1), up.shl32(1));
            begins = begins | here & !(left | up | up_left);
            joins = joins | left & up & !up_left;
            up = here;
        }
        euler = euler.add32(begins.popcount32()).sub32(joins.popcount32());
    }
    euler
}

/// Takes the zeros with a blank row below them.
#[inline(always)]
fn suspects(simd: impl Simd, row_masks: &Lanes, zeros: &[Lanes]) -> u64 {
    let (sides, mut wet, mut dry_corners) = (sides(simd, row_masks), simd.splat(!0), simd.splat(0));
    for rows in zeros.windows(2) {
        let (here, below) = (simd.load(&rows[0].0), simd.load(&rows[1].0));
        // A borrow carries the flood to the right end of each run. It goes one cell to the left.
        let seeds = (wet | sides) & !here;
        wet = (here.sub32(seeds) | seeds) & !here;
        dry_corners = dry_corners | here.shr32(1) & below & !(here | wet);
        wet = (wet | wet.shr32(1)) & !here;
    }
    let bytes = !dry_corners.equal_bytes(simd.splat(0));
    (bytes | bytes >> 1 | bytes >> 2 | bytes >> 3) & 0x1111_1111_1111_1111
}

/// The first and last columns, and all past them.
#[inline(always)]
pub(super) fn sides<S: Simd>(simd: S, row_masks: &Lanes) -> Vector<S> {
    simd.splat(1) | !simd.load(&row_masks.0).shr32(1)
}

#[inline(always)]
fn widen<S: Simd>(row: Vector<S>) -> Vector<S> {
    row | row.shl32(1) | row.shr32(1)
}
