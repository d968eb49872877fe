//! Bit-packed rows.
//!
//! Column `c` is bit `c % 64` of word `c / 64`. Every row ends in at least one padding bit, which
//! is always clear, so a kernel can shift the whole bitmap as one long number and nothing leaks
//! from one row into the next.

pub(crate) mod codes;
pub(crate) mod pttacg;
pub(crate) mod symmetry;

use std::{fmt, ops::Range};

use self::codes::CODE_BITS;
use crate::{Error, Result, bits::set_bits, memory::allocated};

/// A row and a column, from 0.
pub(crate) type Cell = (usize, usize);

/// The most cells that a side of a board may have.
pub(crate) const MAX_SIDE: usize = 1 << 20;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Shape {
    pub rows: usize,
    pub cols: usize,
}

impl Shape {
    /// Checks a size that came from outside.
    #[inline]
    pub(crate) fn new(rows: u64, cols: u64) -> Result<Shape> {
        if rows == 0 || cols == 0 {
            Err(Error::input("a board needs at least one row and one column"))
        } else if rows.max(cols) > MAX_SIDE as u64 {
            Err(side_too_long())
        } else {
            Ok(Shape { rows: rows as usize, cols: cols as usize })
        }
    }

    /// The shape of a bitmap that stores so many `bits` for each cell of this shape.
    #[inline]
    pub(crate) fn widened(self, cell_bits: usize) -> Shape {
        Shape { cols: self.cols * cell_bits, ..self }
    }

    pub(crate) fn cells(self) -> u64 {
        self.rows as u64 * self.cols as u64
    }

    #[inline]
    pub(crate) fn positions(self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.rows).flat_map(move |row| (0..self.cols).map(move |col| (row, col)))
    }

    /// Words per row.
    pub(crate) fn stride(self) -> usize {
        self.cols / 64 + 1
    }

    pub(crate) fn words(self) -> usize {
        self.rows * self.stride()
    }

    /// The cells in the last word of a row.
    pub(crate) fn last_mask(self) -> u64 {
        (1 << (self.cols % 64)) - 1
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} wide and {} high", self.cols, self.rows)
    }
}

pub(crate) fn check_shape(found: Shape, stated: Shape) -> Result<()> {
    if found != stated {
        return Err(Error::input(format_args!(
            "the board is {found}, but by «shape», which is ROWS,COLS, it is {stated}"
        )));
    }
    Ok(())
}

pub(crate) fn side_too_long() -> Error {
    Error::past_limit("a side of a board is at most 1,048,576 cells")
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Grid<'a> {
    pub shape: Shape,
    pub words: &'a [u64],
}

impl<'a> Grid<'a> {
    #[inline]
    pub(crate) fn row(self, row: usize) -> &'a [u64] {
        self.slice(row..row + 1).words
    }

    #[inline]
    pub(crate) fn slice(self, rows: Range<usize>) -> Grid<'a> {
        let stride = self.shape.stride();
        let shape = Shape { rows: rows.len(), ..self.shape };
        Grid { shape, words: &self.words[rows.start * stride..rows.end * stride] }
    }

    #[inline]
    pub(crate) fn get(self, row: usize, col: usize) -> bool {
        self.words[row * self.shape.stride() + col / 64] >> (col % 64) & 1 == 1
    }

    pub(crate) fn any(self) -> bool {
        self.words.iter().any(|&word| word != 0)
    }

    pub(crate) fn count_ones(self) -> u64 {
        self.words.iter().map(|word| u64::from(word.count_ones())).sum()
    }

    pub(crate) fn ones(self) -> impl Iterator<Item = (usize, usize)> + 'a {
        self.words.chunks_exact(self.shape.stride()).enumerate().flat_map(|(row, words)| {
            let cols = words.iter().enumerate();
            cols.flat_map(move |(k, &word)| set_bits(word).map(move |bit| (row, 64 * k + bit)))
        })
    }
}

/// An owned bitmap that grows by rows and keeps its memory when it is reset.
#[derive(Debug, Clone, Default)]
pub(crate) struct Bitmap {
    shape: Shape,
    /// The rows. The vector may be longer than they need, and what follows them is stale.
    words: Vec<u64>,
}

impl Bitmap {
    #[inline]
    pub(crate) fn shape(&self) -> Shape {
        self.shape
    }

    #[inline]
    pub(crate) fn grid(&self) -> Grid<'_> {
        Grid { shape: self.shape, words: &self.words[..self.shape.words()] }
    }

    pub(crate) fn footprint(&self) -> usize {
        allocated(&self.words)
    }

    /// Moves the rows to the end of `words`. Many rows are moved without a copy if `words` is empty.
    pub(crate) fn move_to(&mut self, words: &mut Vec<u64>) {
        if words.is_empty() && self.shape.words() > 1 << 17 {
            self.words.truncate(self.shape.words());
            std::mem::swap(words, &mut self.words);
        } else {
            words.extend_from_slice(self.grid().words);
        }
        self.shape.rows = 0;
    }

    /// Drops every row, ready for rows of `cols` cells.
    #[inline]
    pub(crate) fn reset(&mut self, cols: usize) {
        self.shape = Shape { rows: 0, cols };
    }

    pub(crate) fn blank(&mut self, shape: Shape) {
        self.reset(shape.cols);
        self.spare(shape.rows).fill(0);
        self.keep(shape.rows);
    }

    /// Returns space for more rows. Fill it, and then call [`Bitmap::keep`] to add them.
    #[inline]
    pub(crate) fn spare(&mut self, rows: usize) -> &mut [u64] {
        let start = self.shape.words();
        let end = start + rows * self.shape.stride();
        if self.words.len() < end {
            self.words.resize(end, 0);
        }
        &mut self.words[start..end]
    }

    #[inline]
    pub(crate) fn keep(&mut self, rows: usize) {
        self.shape.rows += rows;
    }

    /// Adds rows below. An empty bitmap takes their width.
    pub(crate) fn append(&mut self, rows: Grid<'_>) {
        if rows.shape.rows == 0 {
            return;
        }
        if self.shape.rows == 0 {
            self.reset(rows.shape.cols);
        }
        debug_assert_eq!(self.shape.cols, rows.shape.cols);
        self.spare(rows.shape.rows).copy_from_slice(rows.words);
        self.keep(rows.shape.rows);
    }

    /// Adds rows of the same width, cut from a string of bits from bit `start` on.
    #[inline(always)]
    pub(crate) fn append_rows(&mut self, bits: &[u64], start: usize, rows: usize) {
        let word = |n: usize| u128::from(bits.get(n).copied().unwrap_or(0));
        let cut = |at: usize| ((word(at / 64 + 1) << 64 | word(at / 64)) >> (at % 64)) as u64;
        let cols = self.shape.cols;
        let stride = self.shape.stride();
        let last_mask = self.shape.last_mask();
        if stride == 1 {
            for (n, row) in self.spare(rows).iter_mut().enumerate() {
                *row = cut(start + n * cols) & last_mask;
            }
        } else {
            for (n, row) in self.spare(rows).chunks_exact_mut(stride).enumerate() {
                row.iter_mut()
                    .enumerate()
                    .for_each(|(k, word)| *word = cut(start + n * cols + 64 * k));
                row[stride - 1] &= last_mask;
            }
        }
        self.keep(rows);
    }

    /// The caller must leave the padding bits after each row clear.
    pub(crate) fn words_mut(&mut self) -> &mut [u64] {
        &mut self.words[..self.shape.words()]
    }

    /// Sets a cell, and tells whether it was clear.
    #[inline]
    pub(crate) fn insert(&mut self, row: usize, col: usize) -> bool {
        let word = &mut self.words[row * self.shape.stride() + col / 64];
        let bit = 1 << (col % 64);
        std::mem::replace(word, *word | bit) & bit == 0
    }

    pub(crate) fn remove(&mut self, row: usize, col: usize) {
        self.words[row * self.shape.stride() + col / 64] &= !(1 << (col % 64));
    }
}

impl From<Grid<'_>> for Bitmap {
    fn from(grid: Grid<'_>) -> Bitmap {
        Bitmap { shape: grid.shape, words: grid.words.to_vec() }
    }
}

/// The marker for an invalid cell, where cells are stored a byte each.
pub(crate) const NO_CELL: u8 = 0xff;

/// One row of unknown width, built a cell at a time.
#[derive(Debug, Default)]
pub(crate) struct RowBuilder {
    words: Vec<u64>,
    /// The length in bits.
    len: usize,
    /// Whether each cell is one of a position's [`codes`], rather than a bit.
    has_codes: bool,
}

impl RowBuilder {
    pub(crate) fn clear(&mut self) {
        self.words.clear();
        self.len = 0;
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn cells(&self) -> usize {
        self.len / self.cell_bits()
    }

    pub(crate) fn cell_bits(&self) -> usize {
        if self.has_codes { CODE_BITS } else { 1 }
    }

    #[inline]
    pub(crate) fn push_code(&mut self, code: u8) {
        self.has_codes = true;
        self.push_bits(code.into(), CODE_BITS);
    }

    /// Adds a cell of `BITS` bits for each byte, up to the first whose `value` is [`NO_CELL`] or
    /// doesn't fit. Returns how many it has added.
    #[inline(always)]
    pub(crate) fn push_cells<const BITS: usize>(
        &mut self,
        bytes: &[u8],
        value: impl Fn(u8) -> u8,
    ) -> usize {
        let fits = |cell: u8| cell != NO_CELL && u32::from(cell) >> BITS == 0;
        let pack = |block: &[u8]| {
            let cells = block.iter().rev().map(|&byte| value(byte));
            cells
                .fold((0, 0), |(word, most), cell| (word << BITS | u64::from(cell), cell.max(most)))
        };
        self.has_codes = BITS == CODE_BITS;
        for (n, block) in bytes.chunks(64 / BITS).enumerate() {
            // A whole block has a constant length, so its loop is unrolled.
            let (word, most) = block.get(..64 / BITS).map_or_else(|| pack(block), pack);
            if !fits(most) {
                let valid = block.iter().take_while(|&&byte| fits(value(byte))).count();
                if valid > 0 {
                    self.push_bits(word, BITS * valid);
                }
                return n * (64 / BITS) + valid;
            }
            self.push_bits(word, BITS * block.len());
        }
        bytes.len()
    }

    #[inline]
    pub(crate) fn push(&mut self, mine: bool) {
        if self.len.is_multiple_of(64) {
            self.words.push(0);
        }
        self.words[self.len / 64] |= u64::from(mine) << (self.len % 64);
        self.len += 1;
    }

    /// Adds the lowest `cells` of `mines`, from 1 to 64.
    #[inline]
    pub(crate) fn push_bits(&mut self, mines: u64, cells: usize) {
        let (mines, used) = (mines & !0 >> (64 - cells), self.len % 64);
        match self.words.last_mut().filter(|_| used > 0) {
            Some(last) => {
                *last |= mines << used;
                self.words.extend((used + cells > 64).then_some(mines >> (64 - used)));
            }
            None => self.words.push(mines),
        }
        self.len += cells;
    }

    pub(crate) fn words(&self) -> &[u64] {
        &self.words
    }

    pub(crate) fn drop_words(&mut self, words: usize) {
        self.words.drain(..words);
        self.len -= 64 * words;
    }

    /// Adds the row to `board`, which takes its width if it has none yet.
    pub(crate) fn append_to(&self, board: &mut Bitmap, row_number: usize) -> Result<()> {
        if board.shape.cols == 0 {
            board.reset(Shape::new(1, self.cells() as u64)?.cols * self.cell_bits());
        }
        if self.len != board.shape.cols {
            let found = crate::error::plural(self.cells(), "cell");
            let expected = board.shape.cols / self.cell_bits();
            let message = format_args!("row {row_number} has {found}, expected {expected}");
            return Err(Error::input(message));
        }
        if row_number > MAX_SIDE {
            return Err(side_too_long());
        }
        board.append_rows(&self.words, 0, 1);
        Ok(())
    }
}
