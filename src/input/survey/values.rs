//! Tests on the values of one board that was read as a position.

use std::ops::Range;

use crate::{
    bitmap::{
        Cell, Shape,
        codes::{CLOSED, Codes, MINE},
    },
    input::{
        Mine,
        settings::legend::{BLANK, LARGE_NUMBER},
    },
};

/// The code of the cells around the board.
const FRAME: u8 = 15;

#[derive(Debug)]
pub(super) struct Values {
    /// A code in each byte, with a frame around them so that every cell has eight neighbours.
    cells: Vec<u8>,
    /// The distance from one row to the next, which includes one cell of the frame.
    stride: usize,
    /// The rows to judge.
    own: Range<usize>,
    /// A bit for each code that occurs.
    pub codes: u16,
}

impl Values {
    pub(super) fn new(codes: Codes<'_>, own: Range<usize>) -> Values {
        let Shape { rows, cols } = codes.shape();
        let stride = cols + 1;
        let mut cells = Vec::with_capacity((rows + 2) * stride + 32);
        for row in 0..rows {
            cells.resize((row + 1) * stride + 1, FRAME);
            codes.push_row(row, &mut cells);
        }
        cells.resize((rows + 2) * stride + 1, FRAME);
        let occurs = |&code: &u8| memchr::memchr(code, &cells).is_some();
        let codes = (0..FRAME).filter(occurs).fold(0, |set, code| set | 1 << code);
        Values { cells, stride, own, codes }
    }

    /// The first number from 1 to 8 that is not the count of the mines around it.
    pub(super) fn first_wrong_number(&self) -> Option<Cell> {
        self.first_wrong(1..9)
    }

    fn first_wrong(&self, judged: Range<u8>) -> Option<Cell> {
        let (Values { cells, stride, own, .. }, mine) = (self, |&code: &u8| u8::from(code == MINE));
        let columns = cells.iter().zip(&cells[*stride..]).zip(&cells[2 * stride..]);
        let sums = Vec::from_iter(columns.map(|((a, b), c)| mine(a) + mine(b) + mine(c)));
        let near = sums.iter().zip(&sums[1..]).zip(&sums[2..]).map(|((a, b), c)| a + b + c);
        let is_wrong =
            |(shown, near): (&u8, u8)| u8::from(judged.contains(shown) & (*shown != near));
        // Testing all cells first, and only then searching the results, lets the compiler vectorise both loops.
        let wrong = Vec::from_iter(cells[stride + 1..].iter().zip(near).map(is_wrong));
        let at = memchr::memchr(1, wrong.get(own.start * stride..)?)?;
        Some((own.start + at / stride, at % stride)).filter(|(row, _)| own.contains(row))
    }

    /// Whether it has two columns and three or more different rows of whole numbers from 0 up, and
    /// is neither all 0 and 1 nor a solved grid.
    pub(super) fn are_coordinates(&self, mine: &Mine) -> bool {
        let has = |code: u8| self.codes >> code & 1 == 1;
        if self.stride != 3 || !mine.may_be_coordinate() || has(CLOSED) || has(BLANK) {
            return false;
        }
        let is_mine_a_bit = mine.matches_number(0.0) || mine.matches_number(1.0);
        let bits = 0b11 | u16::from(is_mine_a_bit) << MINE;
        let is_solved = !has(LARGE_NUMBER) && self.first_wrong(0..9).is_none();
        if self.codes & !bits == 0 || is_solved {
            return false;
        }
        let row = |row: usize| &self.cells[3 * row + 4..][..2];
        let mut rows = Vec::from_iter(self.own.clone().map(row));
        rows.sort_unstable();
        // Numbers above 8 share a code, so rows that have one are taken to differ.
        rows.dedup_by(|a, b| a == b && !a.contains(&LARGE_NUMBER));
        rows.len() >= 3
    }
}
