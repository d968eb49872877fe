//! What the player knows of a board of any size, and the windows in which more may follow.
//!
//! Windows overlap by four cells, so any two numbers that share a neighbour are in one of them with
//! all their neighbours. Only those in which something has changed are looked at again, which keeps
//! the time linear.

use super::local::{COLS, ROWS, Window};
use crate::{
    bitmap::{Bitmap, Grid},
    bits::set_bits,
    kernel::{
        budget::{Budget, Exhausted},
        frontier::{
            plane::{Geometry, Place, Plane},
            sweep::Knowledge,
        },
    },
    simd::{Simd, Vector},
};

const OVERLAP: usize = 4;
/// A window costs about as much as so many states of the sweep.
const WINDOW_STEPS: usize = 32;

#[derive(Default)]
struct Windows {
    list: Vec<usize>,
    has: Vec<bool>,
}

impl Windows {
    fn blank(&mut self, count: usize) {
        self.list.clear();
        self.has.clear();
        self.has.resize(count, false);
    }

    #[inline]
    fn insert(&mut self, window: usize) {
        if !std::mem::replace(&mut self.has[window], true) {
            self.list.push(window);
        }
    }

    #[inline]
    fn pop(&mut self) -> Option<usize> {
        self.list.pop().inspect(|&window| self.has[window] = false)
    }
}

/// The place of a window on the board, and which of its cells are on the board or near its edges.
#[derive(Clone, Copy)]
struct Frame {
    corner: Place,
    rows: usize,
    /// The cells of a row that are on the board.
    cols: u32,
    /// Whether other windows go on above, below, to the left and to the right.
    goes_on: [bool; 4],
}

impl Frame {
    /// The cells that are at least `margin` from each side that is not the board's.
    #[inline(always)]
    fn inner<S: Simd>(self, simd: S, margin: usize) -> Vector<S> {
        let [top, bottom, left, right] = self.goes_on.map(|goes_on| margin * usize::from(goes_on));
        simd.first_lanes(self.rows - bottom)
            & !simd.first_lanes(top)
            & simd.splat(self.cols >> right & !0 << left)
    }
}

#[derive(Default)]
pub(super) struct PlayState {
    pub geometry: Geometry,
    pub mines: Plane,
    pub safe: Plane,
    pub unknown: Plane,
    /// The cells that were settled since the frontier was last asked for.
    recent: Plane,
    /// The unknown safe cells and the unknown mines, now and at the start.
    pub left: [u64; 2],
    pub all: [u64; 2],
    /// The windows down and across.
    grid: (usize, usize),
    /// The windows to settle, those with recent cells, and those that the game has reached.
    due: Windows,
    changed: Windows,
    reached: Windows,
}

impl PlayState {
    #[inline(always)]
    pub(super) fn set_up(&mut self, board: Grid<'_>) {
        let (geometry, shape) = (Geometry::new(board.shape), board.shape);
        for plane in [&mut self.mines, &mut self.safe, &mut self.unknown, &mut self.recent] {
            plane.blank(geometry);
        }
        for row in 0..shape.rows {
            for col in (0..shape.cols).step_by(32) {
                let place = geometry.place(row, col);
                let cells = !0 >> (32 - (shape.cols - col).min(32));
                let mines = (board.row(row)[col / 64] >> (col % 64)) as u32;
                self.mines.put::<true>(place, mines);
                self.safe.put::<true>(place, cells & !mines);
                self.unknown.put::<true>(place, cells);
            }
        }
        let mines = board.count_ones();
        let count =
            |side: usize, most: usize| side.saturating_sub(OVERLAP).div_ceil(most - OVERLAP).max(1);
        self.geometry = geometry;
        self.grid = (count(shape.rows, ROWS), count(shape.cols, COLS));
        self.all = [shape.cells() - mines, mines];
        self.left = self.all;
        for set in [&mut self.due, &mut self.changed, &mut self.reached] {
            set.blank(self.grid.0 * self.grid.1);
        }
    }

    /// Closes every cell again, in time that depends only on how many were reached.
    pub(super) fn restart(&mut self) {
        while let Some(window) = self.reached.pop() {
            let frame = self.frame(window);
            for place in self.rows(frame) {
                self.unknown.put::<true>(place, frame.cols);
                self.recent.put::<false>(place, frame.cols);
            }
        }
        while self.due.pop().or_else(|| self.changed.pop()).is_some() {}
        self.left = self.all;
    }

    #[inline(always)]
    fn frame(&self, window: usize) -> Frame {
        let (down, across) = if self.grid.1 == 1 {
            (window, 0)
        } else {
            (window / self.grid.1, window % self.grid.1)
        };
        let top = down * (ROWS - OVERLAP);
        let left = across * (COLS - OVERLAP);
        let shape = self.geometry.shape;
        Frame {
            corner: self.geometry.place(top, left),
            rows: ROWS.min(shape.rows - top),
            cols: !0 >> (COLS - COLS.min(shape.cols - left)),
            goes_on: [down > 0, down + 1 < self.grid.0, across > 0, across + 1 < self.grid.1],
        }
    }

    #[inline(always)]
    fn rows(&self, frame: Frame) -> impl Iterator<Item = Place> + use<> {
        let pitch = self.geometry.pitch;
        (0..frame.rows).map(move |row| frame.corner + row * pitch)
    }

    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, plane: &Plane, frame: Frame) -> Vector<S> {
        let mut rows = [0; ROWS];
        for (row, place) in rows.iter_mut().zip(self.rows(frame)) {
            *row = plane.get(place);
        }
        simd.load(&rows) & simd.splat(frame.cols)
    }

    #[inline(always)]
    fn window<S: Simd>(&self, simd: S, frame: Frame) -> Window<S> {
        let mines = self.load(simd, &self.mines, frame);
        let unknown = self.load(simd, &self.unknown, frame);
        Window { simd, mines, unknown, numbers: frame.inner(simd, 1) & !mines }
    }

    /// Opens a safe cell, or flags a mine.
    pub(super) fn learn(&mut self, place: Place) {
        self.unknown.flip(place);
        self.recent.flip(place);
        self.left[usize::from(self.mines.has(place))] -= 1;
        let (row, col) = self.geometry.cell(place);
        let holding = |at: usize, most: usize, count: usize| {
            at.saturating_sub(OVERLAP) / (most - OVERLAP)..count.min(at / (most - OVERLAP) + 1)
        };
        for down in holding(row, ROWS, self.grid.0) {
            holding(col, COLS, self.grid.1)
                .for_each(|across| self.wake(down * self.grid.1 + across));
        }
    }

    #[inline]
    fn wake(&mut self, window: usize) {
        for set in [&mut self.due, &mut self.changed, &mut self.reached] {
            set.insert(window);
        }
    }

    /// Marks every window that the game has reached to be settled again, as is needed at a higher level.
    pub(super) fn wake_all(&mut self) {
        self.reached.list.iter().for_each(|&window| self.due.insert(window));
    }

    /// Makes every deduction of a level up to 2.
    #[inline(always)]
    pub(super) fn settle(
        &mut self,
        simd: impl Simd,
        level: u8,
        budget: &mut Budget<'_>,
    ) -> Result<(), Exhausted> {
        while let Some(&number) = self.due.list.last() {
            budget.spend(WINDOW_STEPS)?;
            let frame = self.frame(number);
            let mut window = self.window(simd, frame);
            let before = window.unknown;
            window.settle(level);
            let settled = before ^ window.unknown;
            self.due.pop();
            if settled.is_zero() {
                continue;
            }
            self.left[0] -= u64::from((settled & !window.mines).popcount32().sum32());
            self.left[1] -= u64::from((settled & window.mines).popcount32().sum32());
            for (cells, place) in settled.get::<[u32; ROWS]>().into_iter().zip(self.rows(frame)) {
                self.unknown.put::<false>(place, cells);
                self.recent.put::<true>(place, cells);
            }
            self.changed.insert(number);
            if !(settled & !frame.inner(simd, OVERLAP)).is_zero() {
                self.wake_around(number, frame, settled.get());
            }
        }
        Ok(())
    }

    /// Wakes the other windows that have some of the cells that were settled.
    fn wake_around(&mut self, window: usize, frame: Frame, settled: [u32; ROWS]) {
        let [above, below, left, right] = frame.goes_on;
        let rows = [
            (above, -1, &settled[..OVERLAP]),
            (true, 0, &settled),
            (below, 1, &settled[ROWS - OVERLAP..]),
        ];
        let cols = [(left, -1, !(!0 << OVERLAP)), (true, 0, !0), (right, 1, !(!0 >> OVERLAP))];
        for (_, down, rows) in rows.into_iter().filter(|(exists, ..)| *exists) {
            for (exists, across, cols) in cols {
                if exists && (down, across) != (0, 0) && rows.iter().any(|row| row & cols != 0) {
                    self.wake(window.wrapping_add_signed(down * self.grid.1 as isize + across));
                }
            }
        }
    }

    #[inline(always)]
    pub(super) fn has_forced_guess(&self, simd: impl Simd) -> bool {
        self.grid == (1, 1) && self.window(simd, self.frame(0)).has_forced_guess()
    }

    /// Lists the open numbers that have unknown neighbours, some perhaps twice: all of them, or
    /// those next to a cell that was settled since the last call.
    #[inline(always)]
    pub(super) fn frontier(&mut self, simd: impl Simd, wants_all: bool, numbers: &mut Vec<Place>) {
        numbers.clear();
        for &number in if wants_all { &self.reached.list } else { &self.changed.list } {
            let frame = self.frame(number);
            let window = self.window(simd, frame);
            let mut found = window.numbers & !window.unknown & window.dilated(window.unknown);
            if !wants_all {
                found = found & window.dilated(self.load(simd, &self.recent, frame));
            }
            for (cells, place) in found.get::<[u32; ROWS]>().into_iter().zip(self.rows(frame)) {
                numbers.extend(set_bits(cells.into()).map(|col| place + col));
            }
        }
        while let Some(window) = self.changed.pop() {
            let frame = self.frame(window);
            self.rows(frame).for_each(|place| self.recent.put::<false>(place, frame.cols));
        }
    }

    /// The unknown safe cells and the unknown mines that no open number touches.
    #[inline(always)]
    pub(super) fn interior(
        &self,
        simd: impl Simd,
        budget: &mut Budget<'_>,
    ) -> Result<[u64; 2], Exhausted> {
        budget.spend(WINDOW_STEPS * self.reached.list.len())?;
        let mut interior = self.left;
        for &number in &self.reached.list {
            let frame = self.frame(number);
            let window = self.window(simd, frame);
            // Within half of the overlap, each cell is counted by one window.
            let touched = window.unknown
                & window.dilated(window.numbers & !window.unknown)
                & frame.inner(simd, OVERLAP / 2);
            interior[0] -= u64::from((touched & !window.mines).popcount32().sum32());
            interior[1] -= u64::from((touched & window.mines).popcount32().sum32());
        }
        Ok(interior)
    }

    /// The unknown cells that no open number touches.
    pub(super) fn interior_cells(&self) -> impl Iterator<Item = Place> {
        let (geometry, shape) = (self.geometry, self.geometry.shape);
        let words = (0..shape.rows).flat_map(move |row| {
            (0..shape.cols).step_by(32).map(move |col| geometry.place(row, col))
        });
        let unknown = words
            .flat_map(|place| set_bits(self.unknown.get(place).into()).map(move |col| place + col));
        unknown.filter(move |&place| self.open_around(place) == 0)
    }

    #[inline(always)]
    pub(super) fn open_around(&self, place: Place) -> u32 {
        self.safe.around(self.geometry, place) & !self.unknown.around(self.geometry, place)
    }

    /// Adds the open cells to a set.
    pub(super) fn mark_open(&self, open: &mut Plane) {
        for frame in self.reached.list.iter().map(|&window| self.frame(window)) {
            self.rows(frame).for_each(|place| {
                open.put::<true>(
                    place,
                    self.safe.get(place) & !self.unknown.get(place) & frame.cols,
                )
            });
        }
    }

    pub(super) fn open_cells(&self) -> Bitmap {
        let (geometry, mut open) = (self.geometry, Bitmap::default());
        open.reset(geometry.shape.cols);
        for row in 0..geometry.shape.rows {
            let words = open.spare(1);
            words.fill(0);
            for (col, place) in
                (0..geometry.shape.cols).step_by(32).map(|col| (col, geometry.place(row, col)))
            {
                words[col / 64] |=
                    u64::from(self.safe.get(place) & !self.unknown.get(place)) << (col % 64);
            }
            open.keep(1);
        }
        open
    }
}

impl Knowledge for PlayState {
    #[inline(always)]
    fn geometry(&self) -> Geometry {
        self.geometry
    }

    #[inline(always)]
    fn unknown(&self) -> &Plane {
        &self.unknown
    }

    #[inline(always)]
    fn numbers_around(&self, cell: Place) -> u32 {
        self.open_around(cell)
    }

    #[inline(always)]
    fn need(&self, number: Place, unknown: u32) -> u32 {
        (unknown & self.mines.around(self.geometry, number)).count_ones()
    }
}
