//! Deductions from one number and from two, on a window of 16 rows of 32 cells: one vector.
//!
//! A player counts. We know the layout, and so need not. A number settles its unknown neighbours
//! exactly when they are all safe or all mines, which is when it touches no unknown mine or no
//! unknown safe cell: two dilations each. Two numbers settle the cells that only one of them
//! touches exactly when one's are all mines and the other's all safe.

use crate::simd::{Simd, Vector};

pub(super) const ROWS: usize = 16;
pub(super) const COLS: usize = 32;

#[derive(Clone, Copy)]
pub(super) struct Window<S: Simd> {
    pub simd: S,
    pub mines: Vector<S>,
    pub unknown: Vector<S>,
    /// The safe cells, open or not, whose neighbours are all in the window.
    pub numbers: Vector<S>,
}

impl<S: Simd> Window<S> {
    /// Moves every cell so many rows down and columns to the right.
    #[inline(always)]
    fn moved(&self, cells: Vector<S>, down: isize, right: isize) -> Vector<S> {
        let cells = if right < 0 { cells.shr32(-right as u32) } else { cells.shl32(right as u32) };
        self.simd.move_lanes(cells, down as i32)
    }

    #[inline(always)]
    fn widened(&self, cells: Vector<S>) -> Vector<S> {
        cells | cells.shl32(1) | cells.shr32(1)
    }

    #[inline(always)]
    fn heightened(&self, cells: Vector<S>) -> Vector<S> {
        cells | self.moved(cells, 1, 0) | self.moved(cells, -1, 0)
    }

    #[inline(always)]
    pub(super) fn dilated(&self, cells: Vector<S>) -> Vector<S> {
        self.heightened(self.widened(cells))
    }

    /// Makes every deduction of a level up to 2. Level 0 only lets zeros open their neighbours.
    #[inline(always)]
    pub(super) fn settle(&mut self, level: u8) {
        loop {
            let (open, before) = (self.numbers & !self.unknown, self.unknown);
            let mut finished = open & !self.dilated(before & self.mines);
            if level > 0 {
                finished = finished | open & !self.dilated(before & !self.mines);
            }
            let mut settled = before & self.dilated(finished);
            if settled.is_zero() {
                settled = if level > 1 {
                    before & self.settled_by_pairs(open & !finished)
                } else {
                    settled
                };
                if settled.is_zero() {
                    return;
                }
            }
            self.unknown = before ^ settled;
        }
    }

    /// What a number has to itself, beside another that is `down` and `right` of it, is whole rows
    /// and whole columns of its block. So both the test and the result split by axis.
    #[inline(always)]
    fn settled_by_pairs(&self, open: Vector<S>) -> Vector<S> {
        let blank = self.simd.splat(0);
        let (safe_rows, safe_cols) = self.in_far_parts(self.unknown & !self.mines);
        let (mine_rows, mine_cols) = self.in_far_parts(self.unknown & self.mines);
        let (mut by_rows, mut by_cols) = ([blank; 5], [blank; 5]);
        // The first of a pair has only mines to itself, and the second only safe cells.
        macro_rules! for_each_offset {
            ($($r:literal)+) => {$({
                let (firsts, down) = (open & !safe_rows[$r], $r as isize - 2);
                let seconds = self.moved(open & !mine_rows[4 - $r], -down, 0);
                let mut all = blank;
                for c in 0..5 {
                    let right = c as isize - 2;
                    let second = self.moved(seconds & !self.moved(mine_cols[4 - c], -down, 0), 0, -right);
                    let pairs = firsts & !safe_cols[c] & second;
                    let partners = self.moved(pairs, down, right);
                    (all, by_cols[c]) = (all | pairs, by_cols[c] | pairs);
                    (by_rows[4 - $r], by_cols[4 - c]) = (by_rows[4 - $r] | partners, by_cols[4 - c] | partners);
                }
                by_rows[$r] = by_rows[$r] | all;
            })+};
        }
        for_each_offset!(0 1 2 3 4);
        let rows = by_rows[0]
            | by_rows[4]
            | self.moved(by_rows[0] | by_rows[1], 1, 0)
            | self.moved(by_rows[3] | by_rows[4], -1, 0);
        let cols = by_cols[0]
            | by_cols[4]
            | (by_cols[0] | by_cols[1]).shl32(1)
            | (by_cols[3] | by_cols[4]).shr32(1);
        self.widened(rows) | self.heightened(cols)
    }

    /// For each offset of a partner from -2 to 2: the numbers that have one of `cells` in a row that
    /// the partner doesn't touch, and the same for columns.
    #[inline(always)]
    fn in_far_parts(&self, cells: Vector<S>) -> ([Vector<S>; 5], [Vector<S>; 5]) {
        let wide = self.widened(cells);
        let high = self.heightened(cells);
        let blank = self.simd.splat(0);
        let below = self.moved(wide, -1, 0);
        let above = self.moved(wide, 1, 0);
        let right = high.shr32(1);
        let left = high.shl32(1);
        (
            [below | wide, below, blank, above, above | wide],
            [right | high, right, blank, left, left | high],
        )
    }

    /// Whether a mine can swap with an unknown safe cell beside it and change no other number. No
    /// deduction can then open that cell. The window must be a whole board.
    #[inline(always)]
    pub(super) fn has_forced_guess(&self) -> bool {
        let (safe, closed) = (self.numbers, self.numbers & self.unknown);
        let (wide, high) = (self.widened(safe), self.heightened(safe));
        let across = (closed & self.mines.shr32(1) | self.mines & closed.shr32(1))
            & !(high.shl32(1) | high.shr32(2));
        let down = closed & self.moved(self.mines, -1, 0) | self.mines & self.moved(closed, -1, 0);
        !(across | down & !(self.moved(wide, 1, 0) | self.moved(wide, -2, 0))).is_zero()
    }
}
