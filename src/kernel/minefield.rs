//! The rules of the game: what each move does, and which are legal.

use crate::{
    bitmap::{Bitmap, Cell, Grid, Shape},
    bits::set_bits,
    names::named_enum,
};

named_enum! {
    /// What a player can do to a cell.
    #[derive(Default)]
    pub enum Action as "action" {
        /// Opens a closed cell that has no flag.
        #[default]
        Click = "click" | "open" | "reveal" | "uncover",
        /// Sets a flag on a closed cell, or removes the one that is there.
        Flag = "flag" | "mark",
        /// Opens the other neighbours of a number that has just so many flags around it.
        Chord = "chord",
        /// Removes a flag.
        Unflag = "unflag" | "unmark",
    }
}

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
    /// Most games have no flags, and thousands of them may be played in step, so this is kept out of line.
    flags: Option<Box<Flags>>,
}

#[derive(Debug, Clone, Default)]
struct Flags {
    /// A flag stays here when its cell is opened, but no longer counts.
    cells: Bitmap,
    /// How often a flag has been set, and how often on a safe cell.
    set: u64,
    wrong: u64,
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
        (self.opened, self.has_exploded, self.flags) = (0, false, None);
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
    fn is_closed(&self, (row, col): Cell) -> bool {
        let Shape { rows, cols } = self.mines.shape();
        row < rows && col < cols && self.cells[row * cols + col] == CLOSED
    }

    #[inline]
    pub(crate) fn has_flag(&self, cell: Cell) -> bool {
        self.flags
            .as_ref()
            .is_some_and(|flags| self.is_closed(cell) && flags.cells.grid().get(cell.0, cell.1))
    }

    /// The flags that have been set, and those of them that were on a safe cell.
    pub(crate) fn flags_set(&self) -> (u64, u64) {
        self.flags.as_ref().map_or((0, 0), |flags| (flags.set, flags.wrong))
    }

    /// Whether the game has begun, and has flags on exactly its mines.
    pub(crate) fn is_flagged(&self) -> bool {
        let Some(flags) = self.flags.as_ref().filter(|_| self.opened > 0 && !self.is_over()) else {
            return false;
        };
        let standing = flags
            .cells
            .grid()
            .words
            .iter()
            .zip(self.open.grid().words)
            .map(|(flags, open)| flags & !open);
        standing.eq(self.mines.grid().words.iter().copied())
    }

    #[inline]
    pub(crate) fn is_legal(&self, action: Action, cell: Cell) -> bool {
        match action {
            Action::Click => self.is_closed(cell) && !self.has_flag(cell),
            Action::Flag => self.is_closed(cell),
            Action::Unflag => self.has_flag(cell),
            Action::Chord => self.can_chord(cell),
        }
    }

    fn can_chord(&self, (row, col): Cell) -> bool {
        let Shape { rows, cols } = self.mines.shape();
        let flags = || around((row, col)).filter(|&near| self.has_flag(near)).count() as i8;
        row < rows
            && col < cols
            && self.cells[row * cols + col] == flags()
            && self.chorded((row, col)).next().is_some()
    }

    /// The cells that a chord would open.
    pub(crate) fn chorded(&self, cell: Cell) -> impl Iterator<Item = Cell> {
        around(cell).filter(|&near| self.is_legal(Action::Click, near))
    }

    /// Makes a legal move.
    #[inline]
    pub(crate) fn play(&mut self, action: Action, cell: Cell) {
        match action {
            Action::Click => self.click(cell),
            Action::Flag | Action::Unflag => self.toggle_flag(cell),
            Action::Chord => self.chord(cell),
        }
    }

    fn toggle_flag(&mut self, (row, col): Cell) {
        let flags = self.flags.get_or_insert_with(|| {
            let mut flags = Box::<Flags>::default();
            flags.cells.blank(self.mines.shape());
            flags
        });
        if flags.cells.insert(row, col) {
            flags.set += 1;
            flags.wrong += u64::from(!self.mines.grid().get(row, col));
        } else {
            flags.cells.remove(row, col);
        }
    }

    /// If one of its cells is a mine, a chord opens none of the others.
    fn chord(&mut self, cell: Cell) {
        let mine = self.chorded(cell).find(|&(row, col)| self.mines.grid().get(row, col));
        if let Some(mine) = mine {
            return self.click(mine);
        }
        for near in around(cell) {
            if self.is_legal(Action::Click, near) {
                self.click(near);
            }
        }
    }

    /// Opens a closed cell. A zero opens its neighbours too.
    fn click(&mut self, (row, col): Cell) {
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

/// A cell and its neighbours, of which some may be past the last row or column.
fn around((row, col): Cell) -> impl Iterator<Item = Cell> {
    (row.saturating_sub(1)..=row + 1)
        .flat_map(move |row| (col.saturating_sub(1)..=col + 1).map(move |col| (row, col)))
}
