//! Counts the holes of small boards, sixteen at a time.
//!
//! A flood from the edge sweeps up and down the non-zeros until it stops spreading. The patches
//! that stay dry are the holes, and they are shrunk to points and counted. That is many times the
//! work of [`lanes`](super::lanes), so the few boards that need it wait here to fill a vector.

use super::lanes::{LANES, LaneSolver, Lanes, MAX_ROWS, interior, row_mask};
use crate::{
    board::bitmap::Shape,
    simd::{Level, Simd, Vector, dispatch},
};

pub(crate) struct Flood {
    /// What each board was pushed with.
    tags: Vec<usize>,
    height: usize,
    row_masks: Lanes,
    zeros: [Lanes; MAX_ROWS],
    /// The non-zeros that the flood has not reached.
    dry: [Lanes; MAX_ROWS + 1],
}

impl Default for Flood {
    fn default() -> Flood {
        let blank = Lanes::default();
        Flood { tags: Vec::new(), height: 0, row_masks: blank, zeros: [blank; _], dry: [blank; _] }
    }
}

impl Flood {
    /// Takes one of the boards that were last solved. Tells whether it is time to flush.
    #[inline]
    pub(crate) fn push(
        &mut self,
        solver: &LaneSolver,
        board: usize,
        shape: Shape,
        tag: usize,
    ) -> bool {
        let lane = self.tags.len() % LANES;
        let cells = row_mask(shape.cols);
        for (row, zeros) in self.zeros[..shape.rows].iter_mut().zip(solver.zeros(board)) {
            row.0[lane] = zeros & cells;
        }
        self.row_masks.0[lane] = cells;
        self.height = self.height.max(shape.rows);
        self.tags.push(tag);
        self.tags.len() == LANES
    }

    /// Gives `done` the tag and the number of holes of each board that is waiting.
    pub(crate) fn flush(&mut self, level: Level, mut done: impl FnMut(usize, u32)) {
        if self.tags.is_empty() {
            return;
        }
        let holes: [u32; LANES] = dispatch!(level, simd => {
            self.flood(simd);
            self.count_dry_patches(simd).get()
        });
        self.tags.drain(..).zip(holes).for_each(|(tag, holes)| done(tag, holes));
        self.zeros[..std::mem::take(&mut self.height)].fill(Lanes::default());
    }

    #[inline(always)]
    fn flood(&mut self, simd: impl Simd) {
        let zeros = &self.zeros[..self.height];
        let dry = &mut self.dry[..self.height];
        dry.fill(Lanes(interior(simd, &self.row_masks).get()));
        sweep(simd, zeros.iter().zip(&mut *dry));
        while sweep(simd, zeros.iter().zip(&mut *dry).rev())
            && sweep(simd, zeros.iter().zip(&mut *dry))
        {}
    }

    /// Levialdi's shrinking, as in [`crate::kernel::layer`], until nothing is left.
    #[inline(always)]
    fn count_dry_patches<S: Simd>(&mut self, simd: S) -> Vector<S> {
        let (blank, mut patches) = (simd.splat(0), simd.splat(0));
        self.dry[self.height] = Lanes::default();
        loop {
            let (mut up, mut left_over) = (blank, blank);
            for row in 0..self.height {
                let cell = simd.load(&self.dry[row].0);
                let down = simd.load(&self.dry[row + 1].0);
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

/// Carries the flood through rows of zeros and of dry cells. Tells whether any cell got wet.
#[inline(always)]
fn sweep<'a, S: Simd>(simd: S, rows: impl Iterator<Item = (&'a Lanes, &'a mut Lanes)>) -> bool {
    let (mut wet, mut newly_wet) = (simd.splat(!0), simd.splat(0));
    for (zeros, dry) in rows {
        let (open, was_dry) = (!simd.load(&zeros.0), simd.load(&dry.0));
        wet = spread(wet | !was_dry, open);
        dry.0 = (open & !wet).get();
        newly_wet = newly_wet | was_dry & wet;
    }
    !newly_wet.is_zero()
}

/// Spreads `seeds` along the runs of `open`: all the way right by a carry, and left by doubling.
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
