//! A board's rotations and reflections.

use super::{Bitmap, Grid, Shape};

#[derive(Clone, Copy)]
struct Turned<'a> {
    board: Grid<'a>,
    flips_rows: bool,
    flips_cols: bool,
    is_transposed: bool,
}

impl Turned<'_> {
    fn shape(self) -> Shape {
        let Shape { rows, cols } = self.board.shape;
        if self.is_transposed { Shape { rows: cols, cols: rows } } else { Shape { rows, cols } }
    }

    fn flip(self, (row, col): (usize, usize)) -> (usize, usize) {
        let Shape { rows, cols } = self.board.shape;
        (
            if self.flips_rows { rows - 1 - row } else { row },
            if self.flips_cols { cols - 1 - col } else { col },
        )
    }

    fn transpose(self, (row, col): (usize, usize)) -> (usize, usize) {
        if self.is_transposed { (col, row) } else { (row, col) }
    }

    fn cells(self) -> impl Iterator<Item = bool> {
        self.shape()
            .positions()
            .map(move |cell| self.flip(self.transpose(cell)))
            .map(move |(row, col)| self.board.get(row, col))
    }
}

/// Of the forms that are no higher than wide, the least. Two forms nearly always differ within a
/// few cells, so only the winner is built.
pub(crate) fn canonical(board: Grid<'_>) -> Bitmap {
    let form = |n: u8| Turned {
        board,
        flips_rows: n & 1 != 0,
        flips_cols: n & 2 != 0,
        is_transposed: n & 4 != 0,
    };
    let forms = (0..8).map(form).filter(|form| form.shape().rows <= form.shape().cols);
    let least = forms.min_by(|a, b| a.cells().cmp(b.cells())).unwrap_or(form(0));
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
