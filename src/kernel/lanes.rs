//! Sixteen small boards at once, one to each 32-bit lane of a vector.
//!
//! A row of a small board is one `u32`, so a vector holds the same row of all sixteen.
//!
//! Openings are counted without labelling them. Groups less holes is the Euler number, and that is
//! two popcounts a row: over all pairs of adjacent rows, the runs in their union less the runs in
//! one of them. A hole is a 4-connected patch of non-zeros that can't reach the edge, which on a
//! playable board is rare. One flood from the edge, down and back up, nearly always covers every
//! non-zero and so proves that there is none. Otherwise the flood runs its course, and the patches
//! that stay dry are shrunk to points and counted.

use crate::{
    bitmap::{Bitmap, Shape},
    simd::{Simd, Vector},
};

pub(crate) const LANES: usize = 16;
const MAX_ROWS: usize = 64;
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

    /// The cells of each board in a row.
    #[inline(always)]
    fn inside<S: Simd>(&self, simd: S, row: usize) -> Vector<S> {
        // `height - row - 1` is negative below a board. Its sign bit, less one, is the mask.
        let is_below = simd.load(&self.heights.0).add32(simd.splat(!(row as u32))).shr32(31);
        is_below.add32(simd.splat(!0)) & simd.load(&self.row_masks.0)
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
    pub openings: Lanes,
}

pub(crate) struct LaneSolver {
    zeros: [Lanes; MAX_ROWS + 1],
    /// The non-zeros that the flood has not reached.
    dry: [Lanes; MAX_ROWS + 1],
}

impl Default for LaneSolver {
    fn default() -> LaneSolver {
        LaneSolver { zeros: [Lanes::default(); _], dry: [Lanes::default(); _] }
    }
}

impl LaneSolver {
    #[inline(always)]
    pub(crate) fn solve(&mut self, simd: impl Simd, group: Group<'_>) -> Answers {
        let (mines, blank) = (&group.mines[..group.mines.len().min(MAX_ROWS)], simd.splat(0));
        let (mut above, mut here) = (blank, simd.load(&mines[0].0));
        for (row, zeros) in self.zeros[..mines.len()].iter_mut().enumerate() {
            let below = if row + 1 < mines.len() { simd.load(&mines[row + 1].0) } else { blank };
            zeros.0 = (group.inside(simd, row) & !widen(above | here | below)).get();
            (above, here) = (here, below);
        }
        self.zeros[mines.len()] = Lanes::default();

        let (mut lone, mut joint_runs, mut own_runs) = (blank, blank, blank);
        (above, here) = (blank, simd.load(&self.zeros[0].0));
        for (row, (mines, below)) in mines.iter().zip(&self.zeros[1..]).enumerate() {
            let below = simd.load(&below.0);
            let taken = simd.load(&mines.0) | widen(above | here | below);
            lone = lone.add32((group.inside(simd, row) & !taken).popcount32());
            joint_runs = joint_runs.add32(runs(above | here));
            own_runs = own_runs.add32(runs(above));
            (above, here) = (here, below);
        }
        let euler = joint_runs.sub32(own_runs);
        let has_holes = self.flood(simd, group.row_masks, mines.len());
        let openings =
            if has_holes { euler.add32(self.count_dry_patches(simd, mines.len())) } else { euler };
        Answers { lone: Lanes(lone.get()), openings: Lanes(openings.get()) }
    }

    /// Floods the non-zeros from the edge, and tells whether any stay dry.
    #[inline(always)]
    fn flood(&mut self, simd: impl Simd, row_masks: &Lanes, height: usize) -> bool {
        let (zeros, dry) = (&self.zeros[..height], &mut self.dry[..height]);
        let sides = simd.splat(1) | !simd.load(&row_masks.0).shr32(1);
        let mut wet = simd.splat(!0);
        for (zeros, dry) in zeros.iter().zip(&mut *dry) {
            let open = !simd.load(&zeros.0);
            wet = spread(wet | sides, open);
            dry.0 = (open & !wet).get();
        }
        loop {
            let (any_dry, _) = sweep(simd, zeros.iter().zip(&mut *dry).rev());
            if any_dry.is_zero() {
                return false;
            }
            let (_, newly_wet) = sweep(simd, zeros.iter().zip(&mut *dry));
            if newly_wet.is_zero() {
                return true;
            }
        }
    }

    /// Levialdi's shrinking, as in [`super::layer`], until nothing is left.
    #[inline(always)]
    fn count_dry_patches<S: Simd>(&mut self, simd: S, height: usize) -> Vector<S> {
        let (blank, mut patches) = (simd.splat(0), simd.splat(0));
        self.dry[height] = Lanes::default();
        loop {
            let (mut up, mut left_over) = (blank, blank);
            for row in 0..height {
                let (cell, down) = (simd.load(&self.dry[row].0), simd.load(&self.dry[row + 1].0));
                let left = cell.shl32(1);
                patches = patches.add32((cell & !(left | up | cell.shr32(1) | down)).popcount32());
                let shrunk = cell & (left | up) | left & up & up.shl32(1);
                (self.dry[row].0, left_over, up) = (shrunk.get(), left_over | shrunk, cell);
            }
            if left_over.is_zero() {
                return patches;
            }
        }
    }
}

/// Carries the flood through rows of zeros and of dry cells. Returns traces of the cells that are
/// still dry, and of those that got wet.
#[inline(always)]
fn sweep<'a, S: Simd>(
    simd: S,
    rows: impl Iterator<Item = (&'a Lanes, &'a mut Lanes)>,
) -> (Vector<S>, Vector<S>) {
    let (mut wet, mut still_dry, mut newly_wet) = (simd.splat(!0), simd.splat(0), simd.splat(0));
    for (zeros, dry) in rows {
        let (open, was_dry) = (!simd.load(&zeros.0), simd.load(&dry.0));
        wet = spread(wet | !was_dry, open);
        dry.0 = (open & !wet).get();
        (still_dry, newly_wet) = (still_dry | open & !wet, newly_wet | was_dry & wet);
    }
    (still_dry, newly_wet)
}

#[inline(always)]
fn widen<S: Simd>(row: Vector<S>) -> Vector<S> {
    row | row.shl32(1) | row.shr32(1)
}

#[inline(always)]
fn runs<S: Simd>(row: Vector<S>) -> Vector<S> {
    (row & !row.shl32(1)).popcount32()
}

/// Spreads `seeds` along the runs of `open`: all the way up by a carry, and down by doubling.
#[inline(always)]
fn spread<S: Simd>(seeds: Vector<S>, mut open: Vector<S>) -> Vector<S> {
    let seeds = seeds & open;
    let mut wet = seeds | open & !open.add32(seeds);
    for distance in [1, 2, 4, 8] {
        wet = wet | wet.shr32(distance) & open;
        open = open & open.shr32(distance);
    }
    wet
}

/// Where the rows of a small board lie in a string of bits.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Layout {
    pub shape: Shape,
    pub first_row: usize,
    /// From one row to the next.
    pub pitch: usize,
}

/// Sixteen strings of bits, side by side, on their way to becoming a [`Group`].
#[derive(Debug, Default)]
pub(crate) struct Strings(Vec<[Lanes; 2]>);

impl Strings {
    /// Makes room for strings of so many words.
    pub(crate) fn reserve(&mut self, words: usize) {
        self.0.resize(words + 1, Default::default());
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, lane: usize, word: usize, bits: u64) {
        let [low, high] = &mut self.0[word];
        (low.0[lane % LANES], high.0[lane % LANES]) = (bits as u32, (bits >> 32) as u32);
    }

    #[inline(always)]
    pub(crate) fn set_all(&mut self, lane: usize, blocks: &[[u64; 8]]) {
        for (out, block) in self.0.as_chunks_mut::<8>().0.iter_mut().zip(blocks) {
            for ([low, high], &bits) in out.iter_mut().zip(block) {
                (low.0[lane % LANES], high.0[lane % LANES]) = (bits as u32, (bits >> 32) as u32);
            }
        }
    }

    /// Cuts out the rows, in the lanes that `keep` masks, and adds them to `rows`.
    #[inline(always)]
    pub(crate) fn cut(&self, simd: impl Simd, layout: Layout, keep: &Lanes, rows: &mut [Lanes]) {
        let (halves, keep) = (self.0.as_flattened(), simd.load(&keep.0));
        for (row, out) in rows[..layout.shape.rows].iter_mut().enumerate() {
            let start = layout.first_row + row * layout.pitch;
            let (high, low) =
                (simd.load(&halves[start / 32 + 1].0), simd.load(&halves[start / 32].0));
            let shift = start as u32 % 32;
            out.0 = (simd.load(&out.0)
                | (low.shr32(shift) | high.shl32(1).shl32(31 - shift)) & keep)
                .get();
        }
    }
}
