//! A board a cell at a time, inside a wall, with its openings numbered.

use crate::board::{
    bitmap::{Grid, Shape},
    context::Cell,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Wall,
    Mine,
    Zero,
    Border,
    Lone,
}

/// Cells lie along the board's shorter side, line after line, inside a wall two cells thick.
#[derive(Debug, Default)]
pub(super) struct CellLayout {
    is_by_rows: bool,
    /// From a cell to the same place in the next line.
    pub line: usize,
    pub kinds: Vec<Kind>,
    /// For a zero, its opening, from 1.
    pub labels: Vec<u32>,
    pub openings: u32,
}

impl CellLayout {
    pub(super) fn set_up(&mut self, board: Grid<'_>) {
        let Shape { rows, cols } = board.shape;
        (self.is_by_rows, self.line, self.openings) = (cols < rows, rows.min(cols) + 2, 0);
        self.kinds.clear();
        self.kinds.resize((rows.max(cols) + 4) * self.line + 4, Kind::Wall);
        for (row, col) in board.shape.positions() {
            let place = self.place((row, col));
            self.kinds[place] = if board.get(row, col) { Kind::Mine } else { Kind::Zero };
        }
        for (centre, from, to) in
            [(Kind::Mine, Kind::Zero, Kind::Lone), (Kind::Zero, Kind::Lone, Kind::Border)]
        {
            for place in 0..self.kinds.len() {
                if self.kinds[place] != centre {
                    continue;
                }
                for near in self.block(place) {
                    self.kinds[near] = if self.kinds[near] == from { to } else { self.kinds[near] };
                }
            }
        }
        self.labels.clear();
        self.labels.resize(self.kinds.len(), 0);
        let mut stack = Vec::new();
        for seed in 0..self.kinds.len() {
            stack.push(seed);
            self.openings += u32::from(self.kinds[seed] == Kind::Zero && self.labels[seed] == 0);
            while let Some(place) = stack.pop() {
                if self.kinds[place] == Kind::Zero && self.labels[place] == 0 {
                    self.labels[place] = self.openings;
                    stack.extend(self.block(place));
                }
            }
        }
    }

    pub(super) fn place(&self, (row, col): Cell) -> usize {
        let (line, along) = if self.is_by_rows { (row, col) } else { (col, row) };
        (line + 2) * self.line + along + 2
    }

    pub(super) fn cell(&self, place: usize) -> Cell {
        let line = (place - 2) / self.line - 2;
        let along = (place - 2) % self.line;
        if self.is_by_rows { (line, along) } else { (along, line) }
    }

    /// A cell of the board and its neighbours, in order.
    #[inline(always)]
    pub(super) fn block(&self, centre: usize) -> [usize; 9] {
        std::array::from_fn(|n| (centre + n / 3 * self.line + n % 3).wrapping_sub(self.line + 1))
    }

    pub(super) fn is_number(&self, place: usize) -> bool {
        matches!(self.kinds[place], Kind::Border | Kind::Lone)
    }

    /// The openings that a cell touches, of which there are at most four. The rest is zeros.
    #[inline]
    pub(super) fn openings_at(&self, place: usize) -> [u32; 4] {
        let (mut openings, mut count) = ([0; 4], 0);
        for label in self.block(place).map(|near| self.labels[near]) {
            if label != 0 && !openings.contains(&label) {
                openings[count % 4] = label;
                count += 1;
            }
        }
        openings
    }
}
