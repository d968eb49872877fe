//! The rules of the game: what a left click does.

use crate::{
    bitmap::{Bitmap, Cell, Grid, Shape},
    bits::set_bits,
};

/// What a player sees of a closed cell, and of the mine that ends the game.
const CLOSED: i8 = -2;
const MINE: i8 = -1;

/// A layout, and the cells that clicks have opened. A number is only counted when its cell opens.
#[derive(Debug, Clone, Default)]
pub(crate) struct Minefield {
    mines: Bitmap,
    open: Bitmap,
    /// What the player sees, row by row.
    cells: Vec<i8>,
    safe_cells: u64,
    opened: u64,
    has_exploded: bool,
}

impl Minefield {
    /// Starts a game with every cell closed.
    pub(crate) fn start(&mut self, mines: Grid<'_>) {
        self.mines.reset(0);
        self.mines.append(mines);
        self.open.blank(mines.shape);
        self.cells.clear();
        self.cells.resize(mines.shape.cells() as usize, CLOSED);
        self.safe_cells = mines.shape.cells() - mines.count_ones();
        (self.opened, self.has_exploded) = (0, false);
    }

    pub(crate) fn mines(&self) -> Grid<'_> {
        self.mines.grid()
    }

    pub(crate) fn open_cells(&self) -> Grid<'_> {
        self.open.grid()
    }

    #[inline]
    pub(crate) fn cells(&self) -> &[i8] {
        &self.cells
    }

    pub(crate) fn opened(&self) -> u64 {
        self.opened
    }

    #[inline]
    pub(crate) fn is_lost(&self) -> bool {
        self.has_exploded
    }

    /// A board of nothing but mines can't be won, as its first click loses.
    #[inline]
    pub(crate) fn is_won(&self) -> bool {
        self.opened == self.safe_cells && self.opened > 0
    }

    #[inline]
    pub(crate) fn is_over(&self) -> bool {
        self.is_lost() || self.is_won()
    }

    /// Whether a cell is on the board and closed.
    #[inline]
    pub(crate) fn is_closed(&self, (row, col): Cell) -> bool {
        let Shape { rows, cols } = self.mines.shape();
        row < rows && col < cols && self.cells[row * cols + col] == CLOSED
    }

    /// Clicks a closed cell. A zero opens its neighbours too.
    pub(crate) fn click(&mut self, (row, col): Cell) {
        let Shape { rows, cols } = self.mines.shape();
        if self.mines.grid().get(row, col) {
            (self.cells[row * cols + col], self.has_exploded) = (MINE, true);
            return;
        }
        if self.open_cell(row, col) > 0 {
            return;
        }
        // The open zeros whose neighbours are still to be opened. A new allocation is quicker than a
        // buffer in each of thousands of games, which would have left the CPU's cache.
        let mut zeros = Vec::with_capacity(64);
        zeros.push((row, col));
        while let Some((row, col)) = zeros.pop() {
            let closed = !block(self.open.grid(), row, col);
            let in_cols = u64::from(col > 0) | 0b010 | u64::from(col + 1 < cols) << 2;
            let in_rows = u64::from(row > 0) | 1 << 4 | u64::from(row + 1 < rows) << 8;
            for bit in set_bits(closed & (in_cols * in_rows)) {
                let (row, col) = (row + bit / 4 - 1, col + bit % 4 - 1);
                // Only a zero stays on the stack. A branch on the number would often be mispredicted.
                let kept = zeros.len() + usize::from(self.open_cell(row, col) == 0);
                zeros.push((row, col));
                zeros.truncate(kept);
            }
        }
    }

    /// Returns the cell's number.
    #[inline(always)]
    fn open_cell(&mut self, row: usize, col: usize) -> i8 {
        let number = block(self.mines.grid(), row, col).count_ones() as i8;
        self.cells[row * self.mines.shape().cols + col] = number;
        self.open.insert(row, col);
        self.opened += 1;
        number
    }
}

/// The 3 by 3 cells around a cell, with each row in four bits. Those outside the board are clear.
#[inline(always)]
fn block(grid: Grid<'_>, row: usize, col: usize) -> u64 {
    three_cells(grid, row.wrapping_sub(1), col)
        | three_cells(grid, row, col) << 4
        | three_cells(grid, row + 1, col) << 8
}

/// The bits of a cell and of its neighbours to the left and right.
#[inline(always)]
fn three_cells(grid: Grid<'_>, row: usize, col: usize) -> u64 {
    if row >= grid.shape.rows {
        return 0;
    }
    if grid.shape.cols < 64 {
        return grid.words[row] << 1 >> col & 7;
    }
    let left = col > 0 && grid.get(row, col - 1);
    // Rows end in a clear bit, so the cell after the last can be read.
    u64::from(left) | u64::from(grid.get(row, col)) << 1 | u64::from(grid.get(row, col + 1)) << 2
}
