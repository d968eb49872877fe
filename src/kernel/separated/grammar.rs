//! Reads separated cells of any shape and spacing, by checking their grammar on masks.
//!
//! The plain way reads a token, branches on what it is, and skips to the next. Here a block becomes
//! one mask for each kind of byte, and what is no separator is part of a token. Then:
//!
//! - **Spelling.** Compares of the block at shifts of 0, 1, 2… bytes find where a mine or a safe cell
//!   is spelled. A product smears those starts over their lengths, and must cover every token.
//! - **Grammar.** Adding a mask, shifted by one, to the mask of spaces carries each of its bits to
//!   the next byte that is no space. A rule such as "a comma or `]` follows a cell" is then an AND.
//! - **Packing.** The mines' starts, compressed by all cells' starts, are the board's next bits.

use std::ops::RangeInclusive;

use super::word::{Vocabulary, Window, prefetch, shifted, window_at, within};
use crate::{
    bitmap::{MAX_SIDE, Shape},
    bits::set_bits,
    simd::{Block, Simd},
};

/// Takes the tokens of one block after another.
pub(crate) trait Tokens {
    /// Returns the bytes that are part of a valid token.
    fn read(&mut self, simd: impl Simd, window: &Window, starts: u64) -> u64;
}

/// Packs cells into a string of bits.
pub(crate) struct Cells<'a> {
    vocabulary: Vocabulary,
    bits: &'a mut Vec<u64>,
    len: usize,
    /// The bits of the last output word, which is not full yet.
    open: u64,
    /// The bytes of this block that belong to words which began in the block before.
    covered: u64,
}

impl<'a> Cells<'a> {
    #[inline(always)]
    pub(crate) fn new(vocabulary: Vocabulary, bits: &'a mut Vec<u64>) -> Cells<'a> {
        Cells { vocabulary, bits, len: 0, open: 0, covered: 0 }
    }
}

impl Tokens for Cells<'_> {
    #[inline(always)]
    fn read(&mut self, simd: impl Simd, window: &Window, starts: u64) -> u64 {
        let Vocabulary { mine, safe } = &self.vocabulary;
        let mines = starts & mine.find_exact(simd, window, 0);
        let covered = mine.cover(mines) | safe.cover(starts & !mines & safe.find(simd, window));

        // Both words are stored each time, as a branch on whether the first is full would be mispredicted.
        let word = self.len / 64;
        let packed = simd.compress(mines, starts);
        let used = self.len % 64;
        let pair = [self.open | packed << used, packed >> 1 >> (63 - used)];
        if self.bits.len() < word + 2 {
            self.bits.resize(2 * word + 64, 0);
        }
        self.bits[word..word + 2].copy_from_slice(&pair);
        self.len += starts.count_ones() as usize;
        self.open = std::hint::select_unpredictable(self.len / 64 > word, pair[1], pair[0]);
        covered as u64 | std::mem::replace(&mut self.covered, (covered >> 64) as u64)
    }
}

/// Reads whole numbers under 1000.
pub(crate) struct Numbers<'a> {
    values: &'a mut Vec<u16>,
    len: usize,
}

impl<'a> Numbers<'a> {
    pub(crate) fn new(values: &'a mut Vec<u16>) -> Numbers<'a> {
        Numbers { values, len: 0 }
    }
}

impl Tokens for Numbers<'_> {
    #[inline(always)]
    fn read(&mut self, simd: impl Simd, window: &Window, starts: u64) -> u64 {
        let zero = simd.splat_byte(b'0');
        let a = shifted(simd, window, 0);
        let b = shifted(simd, window, 1);
        let c = shifted(simd, window, 2);
        let d = shifted(simd, window, 3);
        let is_first = within(simd, a, b'0'..=b'9');
        let is_second = within(simd, b, b'0'..=b'9');
        let is_third = is_second & within(simd, c, b'0'..=b'9');
        let is_odd = is_third & within(simd, d, b'0'..=b'9') | is_second & a.equal8(zero);

        // Every byte is taken for the start of a number, which is cheaper than finding each first.
        let first = a & simd.splat_byte(15) & is_first;
        let second = b & simd.splat_byte(15) & is_second;
        let third = c & simd.splat_byte(15) & is_third;
        let tens = first.add32(first.shl32(3).add32(first) & is_second).add32(second);
        let tens = tens.get::<Block>();
        let third = third.get::<Block>();
        let is_third = is_third.equal_bytes(simd.splat(!0));
        if self.values.len() < self.len + 32 {
            self.values.resize(2 * self.len + 64, 0);
        }
        for (value, at) in self.values[self.len..].iter_mut().zip(set_bits(starts)) {
            let scale = if is_third >> at & 1 == 1 { 10 } else { 1 };
            *value = scale * u16::from(tens[at % 64]) + u16::from(third[at % 64]);
        }
        self.len += starts.count_ones() as usize;
        is_first.equal_bytes(simd.splat(!0)) & !(starts & is_odd.equal_bytes(simd.splat(!0)))
    }
}

/// Reads cells of one character, or of a minus and a digit. Each becomes a byte: the character, or
/// the negative number as an `i8`.
pub(crate) struct ShortCells<'a> {
    characters: RangeInclusive<u8>,
    values: &'a mut Vec<u8>,
    len: usize,
    /// Whether the last block ended with the minus sign of a number.
    after_minus: u64,
}

impl<'a> ShortCells<'a> {
    /// The `characters` must be ASCII.
    pub(crate) fn new(characters: RangeInclusive<u8>, values: &'a mut Vec<u8>) -> ShortCells<'a> {
        ShortCells { characters, values, len: 0, after_minus: 0 }
    }
}

impl Tokens for ShortCells<'_> {
    #[inline(always)]
    fn read(&mut self, simd: impl Simd, window: &Window, starts: u64) -> u64 {
        let (a, b) = (shifted(simd, window, 0), shifted(simd, window, 1));
        let is_character = within(simd, a, self.characters.clone());
        let is_minus = a.equal8(simd.splat_byte(b'-')) & within(simd, b, b'1'..=b'9');
        let values = (a & !is_minus | simd.splat_byte(b'0').sub8(b) & is_minus).get::<Block>();
        if self.values.len() < self.len + 32 {
            self.values.resize(2 * self.len + 64, 0);
        }
        // A block has at most 32 cells. Taking that many every time spares a mispredicted branch.
        let mut left = starts;
        for value in &mut self.values[self.len..self.len + 32] {
            (*value, left) =
                (values[left.trailing_zeros() as usize % 64], left & left.wrapping_sub(1));
        }
        self.len += starts.count_ones() as usize;
        let minuses = starts & is_minus.equal_bytes(simd.splat(!0));
        let digits = minuses << 1 | std::mem::replace(&mut self.after_minus, minuses >> 63);
        starts & is_character.equal_bytes(simd.splat(!0)) | minuses | digits
    }
}

/// Finds the first byte that isn't a space after each of some bytes, with a carry from block to block.
#[derive(Clone, Copy)]
struct Follow(u64);

impl Follow {
    #[inline(always)]
    fn after(&mut self, marks: u64, spaces: u64) -> u64 {
        let (sum, is_carried) = (marks << 1 | self.0).overflowing_add(spaces);
        self.0 = marks >> 63 | u64::from(is_carried);
        sum & !spaces
    }
}

/// The state that the grammars for JSON and for lines have in common.
struct Scan {
    after_token: u64,
    token_ends: Follow,
    cells: usize,
}

impl Scan {
    /// Returns the starts of the tokens, the bytes that follow tokens, and the bytes that are wrong.
    #[inline(always)]
    fn tokens(
        &mut self,
        simd: impl Simd,
        window: &Window,
        tokens: u64,
        spaces: u64,
        reader: &mut impl Tokens,
    ) -> [u64; 3] {
        let follows_token = tokens << 1 | std::mem::replace(&mut self.after_token, tokens >> 63);
        let starts = tokens & !follows_token;
        let past_ends = follows_token & !tokens;
        let (sum, is_carried) = (past_ends | self.token_ends.0).overflowing_add(spaces);
        self.token_ends.0 = is_carried.into();
        [starts, sum & !spaces, tokens & !reader.read(simd, window, starts)]
    }

    /// The cells before a bit of the block.
    #[inline(always)]
    fn cells_before(&self, starts: u64, bit: usize) -> usize {
        self.cells + (starts & ((1 << bit) - 1)).count_ones() as usize
    }
}

/// Reads the JSON matrix that `text` begins with, or if it `is_flat` the list, as one row. Returns
/// its shape and its length.
#[inline(always)]
pub(crate) fn json(
    simd: impl Simd,
    text: &[u8],
    is_flat: bool,
    mut reader: impl Tokens,
) -> Option<(Shape, usize)> {
    let text = text.strip_prefix(b"[")?;
    let mut scan = Scan { after_token: 0, token_ends: Follow(0), cells: 0 };
    let mut row_ends = Follow(0);
    let mut row_commas = Follow((!is_flat).into());
    let mut cell_leads = Follow(is_flat.into());
    let (mut shape, mut padded) = (Shape::default(), [0; _]);
    for at in (0..text.len()).step_by(64) {
        let window = window_at(text, at, &mut padded);
        prefetch(simd, window);
        let bytes = shifted(simd, window, 0);
        let line_space =
            bytes.equal8(simd.splat_byte(b'\n')) | bytes.equal8(simd.splat_byte(b'\r'));
        let spaces =
            line_space | bytes.equal8(simd.splat_byte(b' ')) | bytes.equal8(simd.splat_byte(b'\t'));
        let spaces = spaces.equal_bytes(simd.splat(!0));
        let commas = bytes.equal_bytes(simd.splat_byte(b','));
        let opens = bytes.equal_bytes(simd.splat_byte(b'['));
        let closes = bytes.equal_bytes(simd.splat_byte(b']'));
        let [starts, after_cell, misspelled] =
            scan.tokens(simd, window, !(spaces | commas | opens | closes), spaces, &mut reader);

        let after_row = row_ends.after(after_cell & closes, spaces);
        let rows_due = row_commas.after(after_row & commas, spaces);
        let cells_due = cell_leads.after(after_cell & commas | rows_due, spaces);
        let wrong = misspelled
            | (after_cell | after_row) & !(commas | closes)
            | rows_due & !opens
            | cells_due & !starts;
        let end = closes & if is_flat { after_cell } else { after_row };
        let inside = end ^ end.wrapping_sub(1);
        if wrong & inside != 0 {
            return None;
        }
        for row_end in set_bits(after_cell & closes & inside) {
            let cells = scan.cells_before(starts, row_end);
            shape = Shape {
                rows: shape.rows + 1,
                cols: if shape.rows == 0 { cells } else { shape.cols },
            };
            if cells != shape.rows * shape.cols {
                return None;
            }
        }
        if end != 0 {
            let fits = is_flat || shape.rows.max(shape.cols) <= MAX_SIDE;
            return fits.then_some((shape, at + end.trailing_zeros() as usize + 2));
        }
        scan.cells += starts.count_ones() as usize;
    }
    None
}

/// Reads up to `most.rows` lines of `most.cols` cells, or with 0 for that, of as many as the first
/// has. Returns their shape and their length.
#[inline(always)]
pub(crate) fn lines(
    simd: impl Simd,
    text: &[u8],
    most: Shape,
    mut reader: impl Tokens,
) -> (Shape, usize) {
    let mut scan = Scan { after_token: 0, token_ends: Follow(0), cells: 0 };
    let mut line_ends = Follow(1);
    let mut marks = Follow(0);
    let mut after_return = 0;
    let mut shape = Shape { rows: 0, ..most };
    let mut len = 0;
    let mut padded = [0; _];
    for at in (0..text.len()).step_by(64) {
        let window = window_at(text, at, &mut padded);
        prefetch(simd, window);
        let bytes = shifted(simd, window, 0);
        let separators = bytes.equal8(simd.splat_byte(b','))
            | bytes.equal8(simd.splat_byte(b';'))
            | bytes.equal8(simd.splat_byte(b'\t'));
        let separators = separators.equal_bytes(simd.splat(!0));
        let returns = bytes.equal_bytes(simd.splat_byte(b'\r'));
        let feeds = bytes.equal_bytes(simd.splat_byte(b'\n'));
        let spaces = bytes.equal_bytes(simd.splat_byte(b' ')) | returns;
        let [starts, after_cell, misspelled] =
            scan.tokens(simd, window, !(spaces | separators | feeds), spaces, &mut reader);

        let feeds_due = returns << 1 | std::mem::replace(&mut after_return, returns >> 63);
        let wrong = misspelled
            | feeds_due & !feeds
            | line_ends.after(feeds, spaces) & !starts
            | marks.after(after_cell & separators, spaces) & !(starts | feeds);
        for feed in set_bits(feeds & !wrong & wrong.wrapping_sub(1)) {
            let cells = scan.cells_before(starts, feed);
            let cols = if shape.cols == 0 { cells } else { shape.cols };
            // A lone token is a row of cells with nothing between them.
            if cells != (shape.rows + 1) * cols
                || !(2..=MAX_SIDE).contains(&cols)
                || shape.rows == most.rows
            {
                return (shape, len);
            }
            (shape, len) = (Shape { rows: shape.rows + 1, cols }, at + feed + 1);
        }
        if wrong != 0 || shape.rows == most.rows {
            break;
        }
        scan.cells += starts.count_ones() as usize;
    }
    (shape, len)
}
