//! The metrics of several whole boards at once, one to each lane of a vector.
//!
//! The lanes are as narrow as the boards allow: there are 32 of 16 bits, 16 of 32 bits, or 8 of 64.
//! The code is the same for all three.

use super::{
    Wanted, euler,
    groups::LaneCounter,
    rectangle::Rectangle,
    sheet::Sheet,
    tally::{Counts, Tally, add_by_number},
};
use crate::{
    bitmap::Grid,
    kernel::lanes::{LaneGroup, Lanes},
    simd::{Backend, Simd, Vector, dispatch},
};

/// Boards up to this wide fit two groups to a vector.
pub(crate) const MAX_TWIN_COLS: usize = 16;
/// The boards that [`BoardSolver::solve_bitmaps`] takes at once.
pub(crate) const BITMAP_LANES: usize = 8;

/// For each board last solved. Only what was wanted is filled in.
#[derive(Debug, Default)]
pub(crate) struct Answers {
    pub mines: Counts,
    pub lone: Counts,
    pub openings: Counts,
    pub islands: Counts,
    pub cells: [Counts; 9],
    /// A bit for each board whose openings are wrong, until [`BoardSolver::solve_suspects`] has it.
    pub suspects: u32,
}

#[derive(Debug, Default)]
pub(crate) struct BoardSolver<const BITS: usize> {
    answers: Answers,
    sizes: Sizes,
    /// The mines, and later the lone cells.
    cells: Sheet<BITS>,
    zeros: Sheet<BITS>,
    counter: LaneCounter,
}

/// The size of the board in each lane.
#[derive(Debug, Default)]
struct Sizes {
    /// For each 32 bits.
    heights: Lanes,
    /// Every board has at least so many rows.
    shortest: usize,
    /// The cells of a row, for each column of the sheets.
    row_masks: Vec<Lanes>,
}

impl Sizes {
    /// Those of some `cells` whose boards have a row, counted from 1.
    #[inline(always)]
    fn in_row<S: Simd>(&self, simd: S, row: usize, cells: Vector<S>) -> Vector<S> {
        if row <= self.shortest {
            return cells;
        }
        // `height - row` is negative below a board. Its sign bit, less one, is the mask.
        let minus_row = simd.splat((row as u32).wrapping_neg());
        simd.load(&self.heights.0).add32(minus_row).shr32(31).add32(simd.splat(!0)) & cells
    }
}

impl BoardSolver<16> {
    /// Solves two groups of small boards, the second of which has the shapes of the first.
    pub(crate) fn solve_twins(
        &mut self,
        backend: Backend,
        wanted: Wanted,
        [first, second]: [LaneGroup<'_>; 2],
    ) -> &Answers {
        dispatch!(backend, simd => {
            let row_masks = simd.load(&first.row_masks.0);
            let rows = self.take_sizes(simd, first, row_masks | row_masks.shl32(16));
            for ((both, low), high) in rows.iter_mut().zip(first.mines).zip(second.mines) {
                both.0 = (simd.load(&low.0) | simd.load(&high.0).shl32(16)).get();
            }
            self.solve(simd, backend, wanted, true);
        });
        &self.answers
    }
}

impl BoardSolver<32> {
    pub(crate) fn solve_group(
        &mut self,
        backend: Backend,
        wanted: Wanted,
        group: LaneGroup<'_>,
    ) -> &Answers {
        self.solve_small(backend, wanted, group, true)
    }

    /// Finds the clicks of boards that were suspects, and leaves none.
    pub(crate) fn solve_suspects(&mut self, backend: Backend, group: LaneGroup<'_>) -> &Answers {
        self.solve_small(backend, Wanted { clicks: true, ..Wanted::default() }, group, false)
    }

    fn solve_small(
        &mut self,
        backend: Backend,
        wanted: Wanted,
        group: LaneGroup<'_>,
        tries_shortcut: bool,
    ) -> &Answers {
        dispatch!(backend, simd => {
            self.take_sizes(simd, group, simd.load(&group.row_masks.0)).copy_from_slice(group.mines);
            self.solve(simd, backend, wanted, tries_shortcut);
        });
        &self.answers
    }
}

impl BoardSolver<64> {
    /// Solves up to eight boards of any shapes. Each takes as long as the largest.
    pub(crate) fn solve_bitmaps(
        &mut self,
        backend: Backend,
        wanted: Wanted,
        boards: &[Grid<'_>],
    ) -> &Answers {
        let (mut bitmaps, mut rectangles) =
            ([&[][..]; BITMAP_LANES], [Rectangle::default(); BITMAP_LANES]);
        let Sizes { heights, shortest, row_masks } = &mut self.sizes;
        let mut highest = 0;
        (*heights, *shortest) = (Lanes::default(), usize::MAX);
        row_masks.clear();
        for (lane, &Grid { shape, words }) in boards.iter().enumerate() {
            let (rows, columns) = (shape.rows, shape.cols.div_ceil(64));
            bitmaps[lane] = words;
            rectangles[lane] = Rectangle { start: 0, stride: shape.stride(), rows, columns };
            heights.0[2 * lane..][..2].fill(rows as u32);
            (*shortest, highest) = (rows.min(*shortest), rows.max(highest));
            row_masks.resize(row_masks.len().max(columns), Lanes::default());
            for (column, masks) in row_masks[..columns].iter_mut().enumerate() {
                masks.set_word(lane, !0 >> (64 * (column + 1)).saturating_sub(shape.cols));
            }
        }
        dispatch!(backend, simd => {
            self.cells.reset(highest, self.sizes.row_masks.len());
            self.cells.gather(simd, 1, bitmaps, &rectangles);
            self.solve(simd, backend, wanted, false);
        });
        &self.answers
    }
}

impl<const BITS: usize> BoardSolver<BITS> {
    /// Gets ready for small boards, and returns the rows for their mines.
    #[inline(always)]
    fn take_sizes<S: Simd>(
        &mut self,
        simd: S,
        group: LaneGroup<'_>,
        row_masks: Vector<S>,
    ) -> &mut [Lanes] {
        let rows = group.mines.len();
        let are_even = (simd.load(&group.heights.0) ^ simd.splat(rows as u32)).is_zero();
        (self.sizes.heights, self.sizes.shortest) =
            (*group.heights, if are_even { rows } else { 0 });
        self.sizes.row_masks.clear();
        self.sizes.row_masks.push(Lanes(row_masks.get()));
        self.cells.reset(rows, 1);
        &mut self.cells.column_mut(0).0[1..=rows]
    }

    #[inline(always)]
    fn solve<S: Simd>(&mut self, simd: S, backend: Backend, wanted: Wanted, tries_shortcut: bool) {
        self.answers.suspects = 0;
        if wanted.mines {
            self.count_mines(simd);
        }
        if wanted.cells {
            self.count_by_number(backend);
        }
        if !(wanted.clicks || wanted.islands) {
            return;
        }
        self.find_zeros(simd);
        self.find_lone_cells(simd);
        if wanted.clicks && !(tries_shortcut && self.take_shortcut(simd)) {
            self.counter.count(backend, &mut self.zeros, &mut self.answers.openings);
        }
        if wanted.islands {
            self.counter.count(backend, &mut self.cells, &mut self.answers.islands);
        }
    }

    /// Takes the Euler numbers for the openings, unless so many boards are suspects that it is quicker
    /// to erode them all.
    #[inline(always)]
    fn take_shortcut(&mut self, simd: impl Simd) -> bool {
        let suspects = euler::suspects(simd, &self.zeros, simd.load(&self.sizes.row_masks[0].0));
        let are_few = suspects.count_ones() as usize <= 512 / BITS / 4;
        if are_few {
            self.answers.suspects = suspects;
            euler::count(simd, &self.zeros, &mut self.answers.openings);
        }
        are_few
    }

    #[inline(always)]
    fn count_mines<S: Simd>(&mut self, simd: S) {
        let mut tally = Tally::new(simd);
        for column in 0..self.cells.columns() {
            for mines in &self.cells.column(column).0[self.cells.own_rows()] {
                tally.add(simd.load(&mines.0));
            }
        }
        tally.write::<BITS>(&mut self.answers.mines);
    }

    #[inline(never)]
    fn count_by_number(&mut self, backend: Backend) {
        dispatch!(backend, simd => {
            let mut tallies = [Tally::new(simd); 9];
            for (column, row_masks) in self.sizes.row_masks[..self.cells.columns()].iter().enumerate() {
                let (mines, beside) = self.cells.column(column);
                for row in self.cells.own_rows() {
                    let above = beside.window(simd, mines, row - 1);
                    let here = beside.window(simd, mines, row);
                    let below = beside.window(simd, mines, row + 1);
                    let safe = self.sizes.in_row(simd, row, simd.load(&row_masks.0) & !here.centre);
                    add_by_number([above, here, below], safe, &mut tallies);
                }
            }
            for (tally, cells) in tallies.into_iter().zip(&mut self.answers.cells) {
                tally.write::<BITS>(cells);
            }
        });
    }

    #[inline(always)]
    fn find_zeros<S: Simd>(&mut self, simd: S) {
        self.zeros.reset(self.cells.own_rows().len(), self.cells.columns());
        for (column, row_masks) in self.sizes.row_masks[..self.cells.columns()].iter().enumerate() {
            let (zeros, row_masks) = (self.zeros.column_mut(column).0, simd.load(&row_masks.0));
            dilate(
                simd,
                &self.cells,
                column,
                #[inline(always)]
                |row, near_mine| {
                    zeros[row].0 = self.sizes.in_row(simd, row, row_masks & !near_mine).get();
                },
            );
        }
    }

    /// Replaces the mines with the lone cells, and counts those.
    #[inline(always)]
    fn find_lone_cells<S: Simd>(&mut self, simd: S) {
        let mut tally = Tally::new(simd);
        for (column, row_masks) in self.sizes.row_masks[..self.cells.columns()].iter().enumerate() {
            let (cells, row_masks) = (self.cells.column_mut(column).0, simd.load(&row_masks.0));
            dilate(
                simd,
                &self.zeros,
                column,
                #[inline(always)]
                |row, near_zero| {
                    let others = near_zero | simd.load(&cells[row].0);
                    let lone = self.sizes.in_row(simd, row, row_masks & !others);
                    tally.add(lone);
                    cells[row].0 = lone.get();
                },
            );
        }
        tally.write::<BITS>(&mut self.answers.lone);
    }
}

/// Gives `each` every row of a column, with its cells that are in the set or next to it.
#[inline(always)]
fn dilate<S: Simd, const BITS: usize>(
    simd: S,
    set: &Sheet<BITS>,
    column: usize,
    mut each: impl FnMut(usize, Vector<S>),
) {
    let (cells, beside) = set.column(column);
    beside.specialize(
        #[inline(always)]
        |beside| {
            let mut above = simd.splat(0);
            let mut here = beside.window(simd, cells, 1).widened();
            for row in 1..cells.len() - 1 {
                let below = beside.window(simd, cells, row + 1).widened();
                each(row, above | here | below);
                (above, here) = (here, below);
            }
        },
    );
}
