//! Under a mine symbol nearly anything reads as a board. These tell what is probably none.

use super::Mine;
use crate::{
    Error,
    batch::Batch,
    bitmap::{
        Bitmap, Shape,
        codes::{Codes, MINE},
    },
    text::lines,
};

/// Only so many boards of each source are judged, so that the fast paths can take all the rest.
pub(super) const JUDGED_BOARDS: u64 = 16;

/// The rows of a board that may be a list of coordinates, for as long as it may.
#[derive(Debug, Default)]
pub(super) struct TwoColumns {
    rows: Vec<[u32; 2]>,
    is_ruled_out: bool,
}

impl TwoColumns {
    /// Takes the next row's cells, as numbers.
    pub(super) fn push(&mut self, cells: impl IntoIterator<Item = Option<f64>>) {
        let whole =
            |cell: Option<f64>| cell.filter(|&n| f64::from(n as u32) == n).map(|n| n as u32);
        let mut cells = cells.into_iter().map(whole);
        match (cells.next(), cells.next(), cells.next()) {
            (Some(Some(a)), Some(Some(b)), None) if !self.is_ruled_out => self.rows.push([a, b]),
            _ => self.is_ruled_out = true,
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Ends the board, and tells whether it is probably coordinates.
    pub(super) fn finish(&mut self, mine: Option<&Mine>) -> bool {
        let TwoColumns { mut rows, is_ruled_out } = std::mem::take(self);
        let is_mine = |cell: u32| mine.is_some_and(|mine| mine.matches_number(cell.into()));
        if is_ruled_out || rows.as_flattened().iter().all(|&cell| cell <= 1) {
            return false;
        }
        let is_solved = |(n, row): (usize, &[u32; 2])| {
            let near = rows[n.saturating_sub(1)..rows.len().min(n + 2)].as_flattened();
            let mines = near.iter().filter(|&&cell| is_mine(cell)).count() as u32;
            row.iter().all(|&cell| is_mine(cell) || cell == mines)
        };
        if rows.iter().enumerate().all(is_solved) {
            return false;
        }
        rows.sort_unstable();
        rows.dedup();
        rows.len() >= 3
    }
}

pub(super) const CLOSED_CELL: &str =
    "that is a closed cell, so this is a position: ask for `odds`, or for a column such as `safe`";

pub(super) fn is_closed(cell: &[u8]) -> bool {
    cell == b"?" || crate::text::number(cell) == Some(-2.0)
}

pub(super) fn coordinates() -> Error {
    Error::input(
        "this board is two wide and looks like a list of coordinates; \
         records of those are read with --pairs and --shape",
    )
}

/// Judges the first boards of a source that is said to hold layouts, read as if they were positions.
pub(super) fn positions(batch: &Batch, mine: Option<&Mine>) -> Option<Error> {
    const CURE: &str = "so these may be positions; those are read with --closed";
    let (mut spare, mut all_closed) = (Bitmap::default(), 0);
    for board in batch.boards().take(JUDGED_BOARDS as usize) {
        let codes = Codes(batch.grid(&board, &mut spare));
        let cells = Framed::new(codes);
        let values = cells.values();
        if mine.is_some()
            && values.count_ones() >= 3
            && let Some((row, col)) = cells.first_wrong_number()
        {
            let (index, row, col) = (board.first.index, row + 1, col + 1);
            return Some(Error::input(format_args!(
                "on board {index} the number at row {row}, column {col} contradicts the mines around it, {CURE}"
            )));
        }
        all_closed += usize::from(values == 1 << MINE);
    }
    let is_hash = mine.is_none_or(|mine| matches!(mine.symbols(), [only] if only.text == "#"));
    (is_hash && all_closed > 1)
        .then(|| Error::input(format_args!("{all_closed} boards are nothing but `#`, {CURE}")))
}

/// Whether [`positions`] could find anything in a source that begins so. It spares most files of
/// layouts a second reading.
pub(super) fn may_be_positions(start: &[u8], mine: Option<&Mine>) -> bool {
    let is_all_hashes = |line: &&[u8]| memchr::memchr(b'.', line).is_none() && line.contains(&b'#');
    let has_hashes = memchr::memchr(b'#', start).is_some()
        && lines(start).filter(is_all_hashes).nth(1).is_some();
    let has_number = |mine: &Mine| {
        let is_shown =
            |&digit: &u8| !mine.matches(&[digit]) && memchr::memchr(digit, start).is_some();
        // An array's numbers are not spelled in digits.
        !start.is_ascii() || b"12345678".iter().any(is_shown)
    };
    has_hashes || mine.is_some_and(has_number)
}

/// A position's codes, a byte each, with a frame around them so that every cell has eight neighbours.
struct Framed {
    cells: Vec<u8>,
    /// One cell of the frame parts each row from the next.
    stride: usize,
}

impl Framed {
    const FRAME: u8 = 15;

    fn new(codes: Codes<'_>) -> Framed {
        let (Shape { rows, cols }, mut cells) = (codes.shape(), Vec::new());
        let stride = cols + 1;
        cells.reserve((rows + 2) * stride + 32);
        for row in 0..rows {
            cells.resize((row + 1) * stride + 1, Framed::FRAME);
            codes.push_row(row, &mut cells);
        }
        cells.resize((rows + 2) * stride + 1, Framed::FRAME);
        Framed { cells, stride }
    }

    /// A bit for each code that occurs.
    fn values(&self) -> u16 {
        let occurs = |&code: &u8| memchr::memchr(code, &self.cells).is_some();
        (0..=MINE).filter(occurs).fold(0, |set, code| set | 1 << code)
    }

    fn first_wrong_number(&self) -> Option<(usize, usize)> {
        let (Framed { cells, stride }, mine) = (self, |&code: &u8| u8::from(code == MINE));
        let columns = cells.iter().zip(&cells[*stride..]).zip(&cells[2 * stride..]);
        let sums = Vec::from_iter(columns.map(|((a, b), c)| mine(a) + mine(b) + mine(c)));
        let near = sums.iter().zip(&sums[1..]).zip(&sums[2..]).map(|((a, b), c)| a + b + c);
        let is_wrong =
            |(&shown, near): (&u8, u8)| u8::from((1..=8).contains(&shown) & (shown != near));
        // All cells are judged before any is looked for, so that each loop is one over vectors.
        let wrong = Vec::from_iter(cells[stride + 1..].iter().zip(near).map(is_wrong));
        memchr::memchr(1, &wrong).map(|at| (at / stride, at % stride))
    }
}

/// The end of the message for a cell that no layout has, in a row of so many.
pub(super) fn ask_for_mine(cell: &[u8], cols: usize) -> &'static str {
    match cols {
        _ if is_closed(cell) => CLOSED_CELL,
        2 => {
            "if these are coordinates, records of them are read with --pairs and --shape; \
             if it is a grid, say which value is a mine with --mine"
        }
        _ => "say which value is a mine with --mine",
    }
}
