//! The metrics of a board that is solved by itself, a strip of rows at a time.

use super::{
    Wanted,
    contour::{OpenOutlines, Tracer},
    layer::Layer,
    sheet::Sheet,
    tally::{Tally, add_by_number},
    tiles::erode_tiles,
};
use crate::{
    bitmap::Grid,
    kernel::strip::{MIN_ROWS, Strip},
    simd::{Backend, Simd, dispatch},
};

/// The size of strip that stays in the second-level cache.
const STRIP_WORDS: usize = 1 << 14;

/// A count of 8-connected groups, in a form that adds up over strips.
#[derive(Debug, Default)]
pub(crate) struct GroupCount {
    eroded: u64,
    /// What erosion left.
    outlines: OpenOutlines,
}

impl GroupCount {
    /// The number, once the strips of a whole board have been joined.
    pub(crate) fn total(&self) -> u64 {
        self.eroded + self.outlines.groups()
    }

    fn clear(&mut self) {
        self.eroded = 0;
        self.outlines.clear();
    }

    pub(super) fn join(&mut self, below: &mut GroupCount) {
        self.eroded += below.eroded;
        self.outlines.join(&mut below.outlines);
    }
}

/// The metrics of a strip, in a form that adds up from the top of a board to its bottom.
#[derive(Debug, Default)]
pub(crate) struct Metrics {
    pub mines: u64,
    pub lone: u64,
    pub openings: GroupCount,
    pub islands: GroupCount,
    pub cells: [u64; 9],
}

impl Metrics {
    pub(crate) fn clear(&mut self) {
        (self.mines, self.lone, self.cells) = Default::default();
        self.openings.clear();
        self.islands.clear();
    }

    pub(crate) fn footprint(&self) -> usize {
        self.openings.outlines.footprint() + self.islands.outlines.footprint()
    }

    /// Adds the next strip's metrics.
    pub(crate) fn join(&mut self, below: &mut Metrics) {
        self.mines += below.mines;
        self.lone += below.lone;
        self.openings.join(&mut below.openings);
        self.islands.join(&mut below.islands);
        for (total, cells) in self.cells.iter_mut().zip(below.cells) {
            *total += cells;
        }
    }
}

/// The working memory for strips.
#[derive(Debug, Default)]
pub(crate) struct StripSolver {
    mines: Layer,
    zeros: Layer,
    lone: Layer,
    counter: StripCounter,
}

impl StripSolver {
    /// Solves a whole board.
    pub(crate) fn solve_board(
        &mut self,
        backend: Backend,
        wanted: Wanted,
        board: Grid<'_>,
    ) -> Metrics {
        let (whole, rows) = (Strip::whole(board), board.shape.rows);
        let strips = (board.words.len() / STRIP_WORDS).min(rows / MIN_ROWS).max(1);
        let step = rows.div_ceil(strips);
        let [mut total, mut part] = <[Metrics; 2]>::default();
        for top in (0..rows).step_by(step) {
            self.solve(backend, wanted, &whole.narrow(top..rows.min(top + step)), &mut part);
            total.join(&mut part);
        }
        total
    }

    pub(crate) fn solve(
        &mut self,
        backend: Backend,
        wanted: Wanted,
        strip: &Strip<'_>,
        metrics: &mut Metrics,
    ) {
        let StripSolver { mines, zeros, lone, counter } = self;
        metrics.clear();
        mines.reset(strip.grid.shape).copy_from_slice(strip.grid.words);
        dispatch!(backend, simd => {
            if wanted.mines {
                metrics.mines = mines.count(simd, strip.own.clone());
            }
            if wanted.cells {
                metrics.cells = count_by_number(simd, mines, strip, lone);
            }
            if wanted.clicks || wanted.islands {
                zeros.clear_of(simd, mines, mines);
                lone.clear_of(simd, zeros, mines);
                metrics.lone = lone.count(simd, strip.own.clone());
            }
        });
        if wanted.clicks {
            counter.count(backend, zeros, strip, &mut metrics.openings);
        }
        if wanted.islands {
            counter.count(backend, lone, strip, &mut metrics.islands);
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct StripCounter {
    tiles: Sheet<64>,
    tracer: Tracer,
}

impl StripCounter {
    /// Counts the groups of a set in a strip's own rows, and uses the set up.
    pub(super) fn count(
        &mut self,
        backend: Backend,
        set: &mut Layer,
        strip: &Strip<'_>,
        groups: &mut GroupCount,
    ) {
        // The next strip starts from this one's last row, and must find it as it was.
        let rows = strip.own.start..strip.own.end - usize::from(!strip.is_last());
        groups.eroded = dispatch!(backend, simd => erode_tiles(simd, set, rows, &mut self.tiles));
        self.tracer.trace(backend, set, strip.own.clone(), &mut groups.outlines);
    }
}

/// How many safe cells show each number, in a strip's own rows.
#[inline(always)]
fn count_by_number(
    simd: impl Simd,
    mines: &Layer,
    strip: &Strip<'_>,
    spare: &mut Layer,
) -> [u64; 9] {
    let all_mines = mines.view(simd, 0..strip.grid.shape.rows, 0);
    spare.fill(
        strip.grid.shape,
        #[inline(always)]
        |i| !all_mines.load(i),
    );
    let safe = spare.view(simd, strip.own.clone(), 0);
    let [above, here, below] = mines.surroundings(simd, strip.own.clone());
    let mut tallies = [Tally::new(simd); 9];
    for i in 0..safe.vectors() {
        let rows = [above.window(i), here.window(i), below.window(i)];
        add_by_number(rows, safe.load(i) & safe.inside(i), &mut tallies);
    }
    let mut cells = [0; 9];
    for (cells, tally) in cells.iter_mut().zip(tallies) {
        *cells = tally.total();
    }
    cells
}
