//! ZiNi: clicks with flags and chords, by the heuristics that `docs/metrics.md` defines.
//!
//! The plain version works out every cell's premium anew for each move. Here the premiums are a
//! byte each, in scan order, and a move adjusts the few that it changes. A cell that is no
//! candidate carries a large penalty instead of a flag, so the best move is the maximum of the
//! array, which vectors find quickly.

use crate::{
    bitmap::{Grid, Shape},
    simd::{Block, Level, Simd, dispatch},
};

/// Each move scans the board, so time is quadratic: seconds at this size.
pub(crate) const MAX_CELLS: u64 = 1 << 20;

// What a cell is. `CLOSED` is cleared when a safe cell opens and when a mine is flagged.
const WALL: u8 = 0;
const MINE: u8 = 1;
const ZERO: u8 = 2;
const BORDER: u8 = 4;
const LONE: u8 = 8;
const CLOSED: u8 = 16;

/// A premium of 0 as it is stored. Premiums stay within 16 of it, and penalties are larger.
const EVEN: u8 = 128;
const NEVER: u8 = 64;
/// The human heuristic's penalty for a closed cell.
const UNSEEN: u8 = 32;

/// One of the eight scan orders.
#[derive(Debug, Clone, Copy, Default)]
struct Order {
    by_rows: bool,
    flip_rows: bool,
    flip_cols: bool,
}

/// A game in progress. Cells lie in scan order, inside a wall one cell thick.
#[derive(Debug, Default)]
pub(crate) struct Zini {
    /// From a cell to the same place in the next line.
    line: usize,
    cells: Vec<u8>,
    premiums: Vec<u8>,
    /// For a zero, its opening, from 1.
    labels: Vec<u32>,
    /// The zeros and border cells of each opening in turn, and where each opening starts.
    members: Vec<u32>,
    starts: Vec<usize>,
    /// Closed openings and closed lone cells: the 3BV that is left.
    remaining: u64,
    unseen: u8,
    marks: Vec<u8>,
    sums: Vec<u8>,
}

impl Zini {
    pub(crate) fn greedy(&mut self, level: Level, mines: Grid<'_>) -> u64 {
        self.greedy_in(level, mines, Order::default())
    }

    pub(crate) fn eight_way(&mut self, level: Level, mines: Grid<'_>) -> u64 {
        let order =
            |n: u8| Order { by_rows: n & 1 != 0, flip_rows: n & 2 != 0, flip_cols: n & 4 != 0 };
        (0..8).map(|n| self.greedy_in(level, mines, order(n))).fold(u64::MAX, u64::min)
    }

    pub(crate) fn human(&mut self, level: Level, mines: Grid<'_>) -> u64 {
        self.set_up(level, mines, Order::default(), UNSEEN);
        let openings = self.starts.len() as u32 - 1;
        (1..=openings).for_each(|label| self.open_opening(label));
        let (mut clicks, mut next_lone) = (u64::from(openings), 0);
        loop {
            clicks += self.chord_while_it_pays(level);
            if self.remaining == 0 {
                return clicks;
            }
            while self.cells[next_lone] != LONE | CLOSED {
                next_lone += 1;
            }
            self.open(next_lone);
            clicks += 1;
        }
    }

    fn greedy_in(&mut self, level: Level, mines: Grid<'_>, order: Order) -> u64 {
        self.set_up(level, mines, order, 0);
        self.chord_while_it_pays(level) + self.remaining
    }

    fn set_up(&mut self, level: Level, mines: Grid<'_>, order: Order, unseen: u8) {
        let Shape { rows, cols } = mines.shape;
        let (lines, along) = if order.by_rows { (rows, cols) } else { (cols, rows) };
        (self.line, self.unseen) = (along + 2, unseen);
        let len = ((lines + 2) * self.line).next_multiple_of(64);
        self.cells.clear();
        self.cells.resize(len, WALL);
        for line in 1..=lines {
            self.cells[line * self.line + 1..][..along].fill(LONE | CLOSED);
        }
        mines.ones().for_each(|(row, col)| {
            let row = if order.flip_rows { rows - row } else { row + 1 };
            let col = if order.flip_cols { cols - col } else { col + 1 };
            let (line, place) = if order.by_rows { (row, col) } else { (col, row) };
            self.cells[line * self.line + place] = MINE | CLOSED;
        });
        dispatch!(level, simd => {
            self.classify();
            self.find_openings(simd);
        });
    }

    /// Tells zeros and border cells from lone ones, and sets the premiums but for the openings.
    #[inline(always)]
    fn classify(&mut self) {
        self.sum_around(|cell| cell & MINE);
        for (cell, &mines) in self.cells.iter_mut().zip(&self.sums) {
            *cell = if *cell & LONE != 0 && mines == 0 { ZERO | CLOSED } else { *cell };
        }
        self.sum_around(|cell| cell & ZERO);
        let mut lone = 0;
        for (cell, &zeros) in self.cells.iter_mut().zip(&self.sums) {
            *cell = if *cell & LONE != 0 && zeros != 0 { BORDER | CLOSED } else { *cell };
            lone += u32::from(*cell & LONE != 0);
        }
        self.remaining = lone.into();

        self.sum_around(|cell| u8::from(cell & LONE != 0).wrapping_sub(cell & MINE));
        self.premiums.resize(self.cells.len(), 0);
        let base = EVEN - 1 - self.unseen;
        for ((premium, &cell), &gain) in self.premiums.iter_mut().zip(&self.cells).zip(&self.sums) {
            let base = if cell & (LONE | BORDER) == 0 { EVEN - NEVER } else { base };
            *premium = base.wrapping_add(gain) - u8::from(cell & BORDER != 0);
        }
    }

    /// Sets `sums` to the wrapping sum of `weight` over each cell's neighbours.
    #[inline(always)]
    fn sum_around(&mut self, weight: impl Fn(u8) -> u8) {
        let (line, len) = (self.line, self.cells.len());
        self.marks.clear();
        self.marks.resize(len + 2 * line + 2, 0);
        for (mark, &cell) in self.marks[line + 1..].iter_mut().zip(&self.cells) {
            *mark = weight(cell);
        }
        self.sums.clear();
        self.sums.resize(len, 0);
        for from in neighbours(line + 1, line) {
            for (sum, &mark) in self.sums.iter_mut().zip(&self.marks[from..]) {
                *sum = sum.wrapping_add(mark);
            }
        }
    }

    /// Lists each opening's cells, and credits each border cell with each opening that it touches.
    #[inline(always)]
    fn find_openings(&mut self, simd: impl Simd) {
        self.labels.clear();
        self.labels.resize(self.cells.len(), 0);
        // No cell touches more than four openings, and the flood writes a little past its list.
        self.members.resize(self.members.len().max(4 * self.cells.len() + 9), 0);
        self.starts.clear();
        self.starts.push(0);
        let mut end = 0;
        for block in 0..self.cells.len() / 64 {
            let zeros = simd
                .load(&self.cells.as_chunks::<64>().0[block])
                .equal_bytes(simd.splat_byte(ZERO | CLOSED));
            for seed in crate::bitmap::set_bits(zeros).map(|bit| 64 * block + bit) {
                if self.labels[seed] == 0 {
                    end = self.flood(seed, end);
                    self.starts.push(end);
                    self.remaining += 1;
                }
            }
        }
    }

    /// Lists the opening of `seed` in `members` from `start`, and returns where the list ends.
    #[inline(always)]
    fn flood(&mut self, seed: usize, start: usize) -> usize {
        let label = self.starts.len() as u32;
        (self.labels[seed], self.members[start]) = (label, seed as u32);
        let (mut next, mut end) = (start, start + 1);
        while next < end {
            let cell = self.members[next] as usize;
            next += 1;
            if self.cells[cell] & ZERO == 0 {
                self.premiums[cell] += 1;
                continue;
            }
            for near in neighbours(cell, self.line) {
                self.members[end] = near as u32;
                end += usize::from(self.labels[near] != label && self.cells[near] != WALL);
                self.labels[near] = label;
            }
        }
        end
    }

    /// Plays the best chord until none has a premium of 0 or more, and returns the clicks spent.
    fn chord_while_it_pays(&mut self, level: Level) -> u64 {
        let mut clicks = 0;
        dispatch!(level, simd => {
            while self.remaining > 0
                && let Some(cell) = best(simd, self.premiums.as_chunks().0)
            {
                clicks += self.chord(cell);
            }
        });
        clicks
    }

    #[inline(always)]
    fn chord(&mut self, cell: usize) -> u64 {
        let mut clicks = 1;
        if self.cells[cell] & CLOSED != 0 {
            self.open(cell);
            clicks += 1;
        }
        for near in neighbours(cell, self.line) {
            if self.cells[near] == MINE | CLOSED {
                self.cells[near] = MINE;
                self.credit_around(near, 1);
                clicks += 1;
            } else if self.cells[near] & CLOSED != 0 {
                self.open(near);
            }
        }
        clicks
    }

    /// Opens a closed safe cell.
    #[inline(always)]
    fn open(&mut self, cell: usize) {
        match self.cells[cell] & !CLOSED {
            ZERO => return self.open_opening(self.labels[cell]),
            BORDER => self.premiums[cell] += 1 + self.unseen,
            _ => {
                self.premiums[cell] += self.unseen;
                self.credit_around(cell, -1);
                self.remaining -= 1;
            }
        }
        self.cells[cell] &= !CLOSED;
    }

    fn open_opening(&mut self, label: u32) {
        let (start, end) = (self.starts[label as usize - 1], self.starts[label as usize]);
        for &member in &self.members[start..end] {
            let (cell, premium) =
                (&mut self.cells[member as usize], &mut self.premiums[member as usize]);
            // A border cell loses this opening, and regains the click to open it if it was closed.
            *premium = *premium - 1 + u8::from(*cell == BORDER | CLOSED) * (1 + self.unseen);
            *cell &= !CLOSED;
        }
        self.remaining -= 1;
    }

    #[inline(always)]
    fn credit_around(&mut self, cell: usize, amount: i8) {
        for near in neighbours(cell, self.line) {
            self.premiums[near] = self.premiums[near].wrapping_add_signed(amount);
        }
    }
}

#[inline(always)]
fn neighbours(cell: usize, line: usize) -> [usize; 8] {
    let (before, after) = (cell - line, cell + line);
    [before - 1, before, before + 1, cell - 1, cell + 1, after - 1, after, after + 1]
}

/// The first cell with the highest premium, if that is 0 or more.
#[inline(always)]
fn best(simd: impl Simd, premiums: &[Block]) -> Option<usize> {
    let mut highest = [0; 64];
    for block in premiums {
        for i in 0..64 {
            highest[i] = highest[i].max(block[i]);
        }
    }
    let highest = highest.into_iter().fold(0, u8::max);
    if highest < EVEN {
        return None;
    }
    for (k, block) in premiums.iter().enumerate() {
        let found = simd.load(block).equal_bytes(simd.splat_byte(highest));
        if found != 0 {
            return Some(64 * k + found.trailing_zeros() as usize);
        }
    }
    None
}
