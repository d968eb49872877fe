//! The definitions, a cell at a time and with no tricks. Every fast path is checked against these.

use minebatch::Board;

type Cell = (usize, usize);

pub(crate) struct Naive<'a> {
    board: &'a Board,
    pub counts: Vec<u8>,
}

impl Naive<'_> {
    pub(crate) fn new(board: &Board) -> Naive<'_> {
        let mut naive = Naive { board, counts: Vec::new() };
        naive.counts = naive
            .cells()
            .map(|cell| naive.around(cell).filter(|&c| naive.is_mine(c)).count() as u8)
            .collect();
        naive
    }

    pub(crate) fn cells(&self) -> impl Iterator<Item = Cell> + use<> {
        let cols = self.board.cols();
        (0..self.board.rows()).flat_map(move |row| (0..cols).map(move |col| (row, col)))
    }

    pub(crate) fn around(&self, (row, col): Cell) -> impl Iterator<Item = Cell> + use<> {
        let (rows, cols) = (self.board.rows(), self.board.cols());
        let block = (row.saturating_sub(1)..rows.min(row + 2))
            .flat_map(move |r| (col.saturating_sub(1)..cols.min(col + 2)).map(move |c| (r, c)));
        block.filter(move |&cell| cell != (row, col))
    }

    fn at(&self, (row, col): Cell) -> usize {
        row * self.board.cols() + col
    }

    pub(crate) fn is_mine(&self, (row, col): Cell) -> bool {
        self.board.is_mine(row, col)
    }

    pub(crate) fn count(&self, cell: Cell) -> u8 {
        self.counts[self.at(cell)]
    }

    fn is_zero(&self, cell: Cell) -> bool {
        !self.is_mine(cell) && self.count(cell) == 0
    }

    fn is_lone(&self, cell: Cell) -> bool {
        !self.is_mine(cell) && !self.is_zero(cell) && !self.around(cell).any(|c| self.is_zero(c))
    }

    /// Each cell's group from 1, or 0, and the number of groups.
    fn label(&self, member: impl Fn(Cell) -> bool) -> (Vec<u64>, u64) {
        let (mut labels, mut groups) = (vec![0; self.counts.len()], 0);
        let members: Vec<_> = self.cells().map(member).collect();
        for seed in self.cells() {
            groups += u64::from(members[self.at(seed)] && labels[self.at(seed)] == 0);
            let mut stack = vec![seed];
            while let Some(cell) = stack.pop() {
                if members[self.at(cell)] && labels[self.at(cell)] == 0 {
                    labels[self.at(cell)] = groups;
                    stack.extend(self.around(cell));
                }
            }
        }
        (labels, groups)
    }

    /// Mines, clicks, openings, islands, and cell0 to cell8.
    pub(crate) fn metrics(&self) -> Vec<u64> {
        let tally =
            |test: &dyn Fn(Cell) -> bool| self.cells().filter(|&cell| test(cell)).count() as u64;
        let openings = self.label(|c| self.is_zero(c)).1;
        let islands = self.label(|c| self.is_lone(c)).1;
        let mut metrics = vec![
            tally(&|c| self.is_mine(c)),
            openings + tally(&|c| self.is_lone(c)),
            openings,
            islands,
        ];
        metrics.extend((0..9).map(|n| tally(&|c| !self.is_mine(c) && self.count(c) == n)));
        metrics
    }

    /// Opens a cell as the game does.
    pub(crate) fn click(&self, cell: Cell, open: &mut [bool]) {
        assert!(!self.is_mine(cell), "clicked a mine");
        let mut stack = vec![cell];
        while let Some(cell) = stack.pop() {
            if !std::mem::replace(&mut open[self.at(cell)], true) && self.is_zero(cell) {
                stack.extend(self.around(cell));
            }
        }
    }

    pub(crate) fn is_cleared(&self, open: &[bool]) -> bool {
        self.cells().all(|cell| self.is_mine(cell) || open[self.at(cell)])
    }

    /// Zini, hzini and zini8.
    pub(crate) fn zinis(&self) -> Vec<u64> {
        let order = |n: usize| {
            let mut cells: Vec<_> = self.cells().collect();
            cells.sort_by_key(|&(row, col)| {
                let row = if n & 1 == 0 { row } else { !row };
                let col = if n & 2 == 0 { col } else { !col };
                if n & 4 == 0 { (col, row) } else { (row, col) }
            });
            cells
        };
        let eight_way = (0..8).map(|n| self.play(&order(n), false)).min().unwrap();
        vec![self.play(&order(0), false), self.play(&order(0), true), eight_way]
    }

    fn play(&self, order: &[Cell], is_human: bool) -> u64 {
        // A flagged mine counts as open.
        let (labels, openings) = self.label(|cell| self.is_zero(cell));
        let (mut open, mut clicks) = (vec![false; labels.len()], 0);
        if is_human {
            self.cells()
                .filter(|&cell| self.is_zero(cell))
                .for_each(|cell| self.click(cell, &mut open));
            clicks = openings;
        }
        while !self.is_cleared(&open) {
            let premium = |cell: Cell| {
                let closed = || self.around(cell).filter(|&c| !open[self.at(c)]);
                let zeros = closed().filter(|&c| self.is_zero(c));
                let openings =
                    zeros.map(|c| labels[self.at(c)]).collect::<std::collections::BTreeSet<_>>();
                let gain = closed().filter(|&c| self.is_lone(c)).count() + openings.len();
                let is_closed_border = !open[self.at(cell)] && !self.is_lone(cell);
                gain as i64
                    - closed().filter(|&c| self.is_mine(c)).count() as i64
                    - 1
                    - i64::from(is_closed_border)
            };
            let numbers = order.iter().filter(|&&c| !self.is_mine(c) && !self.is_zero(c));
            let best =
                numbers.filter(|&&c| !is_human || open[self.at(c)]).min_by_key(|&&c| -premium(c));
            if let Some(&cell) = best.filter(|&&cell| premium(cell) >= 0) {
                clicks += 1 + u64::from(!open[self.at(cell)]);
                self.click(cell, &mut open);
                for near in self.around(cell) {
                    if self.is_mine(near) {
                        clicks += u64::from(!std::mem::replace(&mut open[self.at(near)], true));
                    } else {
                        self.click(near, &mut open);
                    }
                }
            } else {
                let next = order
                    .iter()
                    .find(|&&c| !open[self.at(c)] && (self.is_zero(c) || self.is_lone(c)));
                self.click(*next.unwrap(), &mut open);
                clicks += 1;
            }
        }
        clicks
    }
}
