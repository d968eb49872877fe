//! The metrics of a board of any size, a band of rows at a time.

use std::ops::Range;

use super::{
    contour::{Tangle, Tracer},
    counts::Counter,
    layer::{Frame, Layer},
};
use crate::{
    bitmap::Grid,
    simd::{Level, Simd, dispatch},
};

/// Rounds of shrinking before outlines are traced. Past eight, a round costs more than the turns
/// that it saves.
const ROUNDS: usize = 8;
/// The rounds that every hole in the zeros survives, as it holds a mine's 3 by 3 block.
const QUIET_ROUNDS: usize = 4;

/// Whether a cell is lone depends on the mines two rows away, and a hole on the row below it.
pub(crate) const HALO_BELOW: usize = 3;
/// Each round of shrinking looks a row further up, and outlines are traced from the row above.
pub(crate) const HALO_ABOVE: usize = 3 + ROUNDS;

/// Some rows of a board, amid as many of the rows around them as the kernels look at.
#[derive(Debug, Clone)]
pub(crate) struct Strip<'a> {
    pub grid: Grid<'a>,
    /// The rows to answer for. They start or end with `grid` only where the board does.
    pub own: Range<usize>,
}

impl<'a> Strip<'a> {
    #[inline]
    pub(crate) fn whole(grid: Grid<'a>) -> Strip<'a> {
        Strip { grid, own: 0..grid.shape.rows }
    }

    #[inline]
    pub(crate) fn is_first(&self) -> bool {
        self.own.start == 0
    }

    #[inline]
    pub(crate) fn is_last(&self) -> bool {
        self.own.end == self.grid.shape.rows
    }

    /// Narrows the strip to some of its own rows.
    #[inline]
    pub(crate) fn narrow(&self, own: Range<usize>) -> Strip<'a> {
        let top = own.start.saturating_sub(HALO_ABOVE);
        let bottom = self.grid.shape.rows.min(own.end + HALO_BELOW);
        Strip { grid: self.grid.slice(top..bottom), own: own.start - top..own.end - top }
    }
}

/// The work that a run asks for.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Wanted {
    pub clicks: bool,
    pub islands: bool,
    pub cells: bool,
}

/// A count of 8-connected groups, in a form that adds up over strips.
#[derive(Debug, Default)]
pub(crate) struct Groups {
    /// The Euler number, plus the holes that were shrunk away.
    counted: i64,
    /// The other holes.
    tangle: Tangle,
}

impl Groups {
    /// The number, once the strips of a whole board have been joined.
    pub(crate) fn total(&self) -> u64 {
        (self.counted + self.tangle.holes()) as u64
    }

    fn clear(&mut self) {
        self.counted = 0;
        self.tangle.clear();
    }

    fn join(&mut self, below: &mut Groups) {
        self.counted += below.counted;
        self.tangle.join(&mut below.tangle);
    }
}

/// The metrics of a strip, in a form that adds up from the top of a board to its bottom.
#[derive(Debug, Default)]
pub(crate) struct Survey {
    pub mines: u64,
    pub lone: u64,
    pub openings: Groups,
    pub islands: Groups,
    pub cells: [u64; 9],
}

impl Survey {
    pub(crate) fn clear(&mut self) {
        (self.mines, self.lone, self.cells) = Default::default();
        self.openings.clear();
        self.islands.clear();
    }

    /// Adds the next strip's survey.
    pub(crate) fn join(&mut self, below: &mut Survey) {
        self.mines += below.mines;
        self.lone += below.lone;
        self.openings.join(&mut below.openings);
        self.islands.join(&mut below.islands);
        for (total, cells) in self.cells.iter_mut().zip(below.cells) {
            *total += cells;
        }
    }
}

/// The working memory for surveys.
#[derive(Debug, Default)]
pub(crate) struct Surveyor {
    frame: Frame,
    /// The mines, the zeros and the lone cells. The first is reused for shrinking.
    layers: [Layer; 3],
    tracer: Tracer,
    counter: Counter,
}

impl Surveyor {
    /// Surveys a whole board, in strips that stay in the cache.
    pub(crate) fn board(&mut self, level: Level, grid: Grid<'_>, wanted: Wanted, out: &mut Survey) {
        const STRIP_WORDS: usize = 1 << 14;
        let (whole, rows) = (Strip::whole(grid), grid.shape.rows);
        if grid.words.len() <= STRIP_WORDS {
            return self.strip(level, &whole, wanted, out);
        }
        let step = (STRIP_WORDS / grid.shape.stride()).max(4 * HALO_ABOVE);
        let mut next = Survey::default();
        out.clear();
        for top in (0..rows).step_by(step) {
            self.strip(level, &whole.narrow(top..rows.min(top + step)), wanted, &mut next);
            out.join(&mut next);
        }
    }

    pub(crate) fn strip(
        &mut self,
        level: Level,
        strip: &Strip<'_>,
        wanted: Wanted,
        out: &mut Survey,
    ) {
        let Surveyor { frame, layers, tracer, counter } = self;
        frame.reshape(strip.grid.shape, strip.own.clone(), layers);
        let [mines, zeros, lone] = layers;
        mines.load(frame, strip.grid);
        dispatch!(level, simd => {
            out.mines = mines.count(simd, frame);
            if wanted.clicks || wanted.islands {
                zeros.clear_of(simd, frame, mines, mines);
                lone.clear_of(simd, frame, zeros, mines);
                out.lone = lone.count(simd, frame);
            }
            if wanted.cells {
                counter.count(simd, strip.grid);
                out.cells = counter.tally(simd, frame);
            }
        });
        let traced = strip.own.start..strip.own.end + usize::from(strip.is_last());
        let sets = [
            (wanted.clicks, zeros, QUIET_ROUNDS, &mut out.openings),
            (wanted.islands, lone, 0, &mut out.islands),
        ];
        for (_, set, quiet_rounds, groups) in sets.into_iter().filter(|(wanted, ..)| *wanted) {
            groups.counted =
                dispatch!(level, simd => shrink(simd, frame, set, mines, quiet_rounds));
            dispatch!(level, simd => tracer.trace(simd, frame, set, traced.clone(), &mut groups.tangle));
        }
    }
}

/// Shrinks a set, and returns its Euler number plus the holes that vanished.
#[inline(always)]
fn shrink<'a>(
    simd: impl Simd,
    frame: &Frame,
    mut set: &'a mut Layer,
    mut spare: &'a mut Layer,
    quiet_rounds: usize,
) -> i64 {
    const TILE: usize = 128;
    const { assert!(ROUNDS.is_multiple_of(2), "the last round writes to `set`") };
    let (euler, mut holes) = (set.euler(simd, frame), simd.splat(0));
    // All rounds visit a tile while it is in the cache, each a little over a row behind the last.
    let lag = frame.shape().stride() / 8 + 2;
    for tile in (0..frame.vectors() + ROUNDS * lag).step_by(TILE) {
        for round in 0..ROUNDS {
            let vectors =
                tile.saturating_sub(round * lag)..(tile + TILE).saturating_sub(round * lag);
            if round < quiet_rounds {
                spare.shrink(simd, frame, set, vectors, false);
            } else {
                holes = holes.add32(spare.shrink(simd, frame, set, vectors, true));
            }
            std::mem::swap(&mut set, &mut spare);
        }
    }
    euler + i64::from(holes.sum32())
}
