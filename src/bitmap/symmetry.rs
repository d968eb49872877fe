//! A board's rotations and reflections.

use super::{Bitmap, Cell, Grid, Shape};

/// One of the eight ways to turn and mirror a board.
#[derive(Clone, Copy)]
pub(crate) struct Turn {
    before: Shape,
    flips_rows: bool,
    flips_cols: bool,
    is_transposed: bool,
}

impl Turn {
    /// Of the turns that leave a board no higher than wide, the one whose cells, read by rows, sort first.
    /// Two turns nearly always differ within a few cells, so none is built.
    pub(crate) fn least<T: Ord>(shape: Shape, value: impl Fn(Cell) -> T + Copy) -> Turn {
        let turn = |n: u8| Turn {
            before: shape,
            flips_rows: n & 1 != 0,
            flips_cols: n & 2 != 0,
            is_transposed: n & 4 != 0,
        };
        let cells =
            |turn: Turn| turn.shape().positions().map(move |cell| value(turn.source_of(cell)));
        let turns = (0..8).map(turn).filter(|turn| turn.shape().rows <= turn.shape().cols);
        turns.min_by(|&a, &b| cells(a).cmp(cells(b))).unwrap_or(turn(0))
    }

    /// The shape of the turned board.
    pub(crate) fn shape(self) -> Shape {
        let (rows, cols) = self.transpose((self.before.rows, self.before.cols));
        Shape { rows, cols }
    }

    /// The cell of the original board that the turn brings to `cell`.
    pub(crate) fn source_of(self, cell: Cell) -> Cell {
        self.flip(self.transpose(cell))
    }

    fn flip(self, (row, col): Cell) -> Cell {
        let Shape { rows, cols } = self.before;
        (
            if self.flips_rows { rows - 1 - row } else { row },
            if self.flips_cols { cols - 1 - col } else { col },
        )
    }

    fn transpose(self, (row, col): Cell) -> Cell {
        if self.is_transposed { (col, row) } else { (row, col) }
    }
}

/// The layout under its [least](Turn::least) turn.
pub(crate) fn canonical(board: Grid<'_>) -> Bitmap {
    let least = Turn::least(board.shape, |(row, col)| board.get(row, col));
    let mut turned = Bitmap::default();
    turned.blank(least.shape());
    let Shape { rows, cols } = board.shape;
    if cols < 64 && !least.is_transposed {
        for (row, word) in turned.words_mut().iter_mut().enumerate() {
            let cells = board.words[if least.flips_rows { rows - 1 - row } else { row }];
            *word = if least.flips_cols { cells.reverse_bits() >> (64 - cols) } else { cells };
        }
        return turned;
    }
    for (row, col) in board.ones().map(|mine| least.transpose(least.flip(mine))) {
        turned.insert(row, col);
    }
    turned
}
