//! A position as sets of cells, and what single numbers decide.
//!
//! The plain way visits each number and counts its neighbours. This takes 32 cells at a time, and
//! keeps a count as four words, one for each binary digit.

use crate::{
    bitmap::{
        Bitmap, Grid, RowBuilder, Shape,
        codes::{CLOSED, CODE_BITS, Codes, MINE},
    },
    bits::{set_bits, spread},
    kernel::frontier::{
        plane::{Geometry, Place, Plane},
        sweep::Knowledge,
    },
};

/// What a player sees.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Seen<'a> {
    Codes(Codes<'a>),
    /// A layout, and those of its safe cells that are open.
    Open {
        mines: Grid<'a>,
        open: Grid<'a>,
    },
}

impl Seen<'_> {
    pub(crate) fn shape(self) -> Shape {
        match self {
            Seen::Codes(codes) => codes.shape(),
            Seen::Open { mines, .. } => mines.shape,
        }
    }

    /// Whether a cell is on the board and closed. A known mine is not closed.
    pub(crate) fn is_closed(self, (row, col): (usize, usize)) -> bool {
        let Shape { rows, cols } = self.shape();
        match self {
            _ if row >= rows || col >= cols => false,
            Seen::Codes(codes) => codes.get(row, col) == CLOSED,
            Seen::Open { open, .. } => !open.get(row, col),
        }
    }

    pub(crate) fn to_codes(self) -> Bitmap {
        let (mut codes, mut cells, mut row) =
            (Bitmap::default(), Vec::new(), RowBuilder::default());
        codes.reset(self.shape().widened(CODE_BITS).cols);
        for number in 0..self.shape().rows {
            cells.clear();
            row.clear();
            self.push_row(number, &mut cells);
            row.push_cells::<CODE_BITS>(&cells, |code| code);
            codes.append_rows(row.words(), 0, 1);
        }
        codes
    }

    pub(crate) fn push_cells(self, out: &mut Vec<u8>) {
        (0..self.shape().rows).for_each(|row| self.push_row(row, out));
    }

    pub(crate) fn push_row(self, row: usize, out: &mut Vec<u8>) {
        let Shape { rows, cols } = self.shape();
        match self {
            Seen::Codes(codes) => codes.push_row(row, out),
            Seen::Open { mines, open } => {
                let (near, end) = (row.saturating_sub(1)..rows.min(row + 2), out.len() + cols);
                for k in 0..cols.div_ceil(64) {
                    // An open cell is no mine, so its number is the sum over the whole 3 by 3 square.
                    let mut digits = [0; 4];
                    for words in near.clone().map(|row| mines.row(row)) {
                        let word = |k: usize| words.get(k).copied().unwrap_or(0);
                        let left = word(k) << 1 | word(k.wrapping_sub(1)) >> 63;
                        for mut carry in [left, word(k), word(k) >> 1 | word(k + 1) << 63] {
                            for digit in &mut digits {
                                (*digit, carry) = (*digit ^ carry, *digit & carry);
                            }
                        }
                    }
                    let open = open.row(row)[k];
                    let digits =
                        [digits[0] | !open, digits[1] & open, digits[2] & open, digits[3] | !open];
                    for byte in 0..(cols - 64 * k).min(64).div_ceil(8) {
                        let digit = |n: usize| spread((digits[n] >> (8 * byte)) as u8) << n;
                        out.extend((digit(0) | digit(1) | digit(2) | digit(3)).to_le_bytes());
                    }
                }
                out.truncate(end);
            }
        }
    }
}

#[derive(Default)]
pub(super) struct View {
    pub geometry: Geometry,
    pub shown: Plane,
    /// The binary digits of the shown numbers.
    digits: [Plane; 4],
    pub closed: Plane,
    /// The closed cells that are not yet decided.
    pub unknown: Plane,
    /// The mines that were given, or that have been deduced.
    pub mines: Plane,
    /// The words whose numbers are to be looked at again, as a list and as a set.
    due: Vec<usize>,
    is_due: Vec<bool>,
}

/// Every fourth bit of a word, packed together.
#[inline(always)]
fn every_fourth(bits: u64) -> u32 {
    let bits = bits & 0x1111_1111_1111_1111;
    let bits = (bits | bits >> 3) & 0x0303_0303_0303_0303;
    let bits = (bits | bits >> 6) & 0x000f_000f_000f_000f;
    (bits.wrapping_mul(0x0001_0010_0100_1000) >> 48) as u32
}

/// `a - b` for each cell, and the cells in which that is negative.
#[inline(always)]
fn subtract(a: [u32; 4], b: [u32; 4]) -> ([u32; 4], u32) {
    let mut borrow = 0;
    let difference = std::array::from_fn(|n| {
        let digit = a[n] ^ b[n] ^ borrow;
        borrow = !a[n] & (b[n] | borrow) | b[n] & borrow;
        digit
    });
    (difference, borrow)
}

#[inline(always)]
fn nonzero([a, b, c, d]: [u32; 4]) -> u32 {
    a | b | c | d
}

impl View {
    fn planes(&mut self) -> impl Iterator<Item = &mut Plane> {
        [&mut self.shown, &mut self.closed, &mut self.unknown, &mut self.mines]
            .into_iter()
            .chain(&mut self.digits)
    }

    #[inline(always)]
    pub(super) fn load(&mut self, seen: Seen<'_>) {
        let geometry = Geometry::new(seen.shape());
        self.geometry = geometry;
        self.planes().for_each(|plane| plane.blank(geometry));
        let Shape { rows, cols } = geometry.shape;
        for (row, col) in (0..rows).flat_map(|row| (0..cols).step_by(32).map(move |col| (row, col)))
        {
            let (word, cells) = (geometry.place(row, col) / 32, !0 >> (32 - (cols - col).min(32)));
            match seen {
                Seen::Codes(Codes(grid)) => {
                    let half = |n: usize| grid.row(row).get(col / 16 + n).copied().unwrap_or(0);
                    let (low, high, mut digits) = (half(0), half(1), [0; 4]);
                    for (bit, digit) in digits.iter_mut().enumerate() {
                        *digit = every_fourth(low >> bit) | every_fourth(high >> bit) << 16;
                    }
                    const { assert!(CLOSED == 0b1001 && MINE == 0b1010) };
                    let (closed, mines) = (digits[3] & digits[0], digits[3] & digits[1]);
                    (self.shown.0[word], self.mines.0[word]) = (cells & !closed & !mines, mines);
                    self.closed.0[word] = closed;
                    self.set_digits(word, digits);
                }
                Seen::Open { mines, open } => {
                    let cells_of = |grid: Grid<'_>| (grid.row(row)[col / 64] >> (col % 64)) as u32;
                    (self.shown.0[word], self.mines.0[word]) = (cells_of(open), cells_of(mines));
                    self.closed.0[word] = cells & !cells_of(open);
                }
            }
        }
        if let Seen::Open { .. } = seen {
            for word in geometry.words() {
                self.set_digits(word, self.mines.count_around(geometry, word));
            }
            // From here on, nothing of the layout is left but the shown numbers.
            self.mines.blank(geometry);
        }
        self.unknown.0.clone_from(&self.closed.0);
        self.due.clear();
        self.due.extend(geometry.words().rev());
        self.is_due.clear();
        self.is_due.resize(self.shown.0.len(), true);
    }

    #[inline(always)]
    fn set_digits(&mut self, word: usize, digits: [u32; 4]) {
        for (plane, digit) in self.digits.iter_mut().zip(digits) {
            plane.0[word] = digit & self.shown.0[word];
        }
    }

    #[inline(always)]
    pub(super) fn copy_from(&mut self, other: &View) {
        let others = [&other.shown, &other.closed, &other.unknown, &other.mines]
            .into_iter()
            .chain(&other.digits);
        self.planes().zip(others).for_each(|(plane, other)| plane.0.clone_from(&other.0));
        self.geometry = other.geometry;
        self.due.clone_from(&other.due);
        self.is_due.clone_from(&other.is_due);
    }

    /// Opens a closed cell that is no decided mine.
    #[inline(always)]
    pub(super) fn show(&mut self, place: Place, number: u32) {
        self.decide(place, false);
        self.closed.flip(place);
        self.shown.flip(place);
        set_bits(number.into()).for_each(|digit| self.digits[digit].flip(place));
    }

    #[inline(always)]
    pub(super) fn decide(&mut self, place: Place, is_mine: bool) {
        let (word, cell) = (place / 32, 1 << (place % 32));
        self.decide_in_word(word, cell, if is_mine { cell } else { 0 });
    }

    /// The unknown cells of a word that no number touches.
    #[inline(always)]
    pub(super) fn interior(&self, word: usize) -> u32 {
        self.unknown.0[word] & !self.shown.touching(self.geometry, word)
    }

    pub(super) fn decide_interior(&mut self, are_mines: bool) {
        for word in self.geometry.words() {
            let cells = self.interior(word);
            self.decide_in_word(word, cells, if are_mines { cells } else { 0 });
        }
    }

    #[inline(always)]
    fn decide_in_word(&mut self, word: usize, cells: u32, mines: u32) {
        self.mines.0[word] |= mines & self.unknown.0[word];
        self.unknown.0[word] &= !cells;
        // Words outside the board are marked as due from the start, so they are never added to the list.
        let stride = self.geometry.pitch / 32;
        let sides = if stride == 1 { (0, 0) } else { (cells as usize & 1, cells as usize >> 31) };
        for middle in [word - stride, word, word + stride] {
            for word in middle - sides.0..middle + sides.1 + 1 {
                if !std::mem::replace(&mut self.is_due[word], true) {
                    self.due.push(word);
                }
            }
        }
    }

    /// Decides the cells around each number that has all its mines, or needs all its cells. Tells
    /// whether every number can still be met.
    #[inline(always)]
    pub(super) fn settle(&mut self) -> bool {
        let (geometry, stride) = (self.geometry, self.geometry.pitch / 32);
        while let Some(word) = self.due.pop() {
            self.is_due[word] = false;
            let numbers = self.shown.0[word];
            if numbers == 0 {
                continue;
            }
            let unknown = self.unknown.count_around(geometry, word);
            let digit = |n: usize| self.digits[n].0[word];
            let digits = [digit(0), digit(1), digit(2), digit(3)];
            let (need, has_too_many) = subtract(digits, self.mines.count_around(geometry, word));
            let (spare, has_too_few) = subtract(unknown, need);
            if numbers & (has_too_many | has_too_few) != 0 {
                return false;
            }
            let active = numbers & nonzero(unknown);
            let (full, met) = (active & !nonzero(spare), active & !nonzero(need));
            if full | met == 0 {
                continue;
            }
            // If two numbers disagree about a cell, the contradiction shows when one of them is next looked at.
            let spread = |cells: u32| [cells << 31, cells | cells << 1 | cells >> 1, cells >> 31];
            let (mines, decided) = (spread(full), spread(full | met));
            for middle in [word - stride, word, word + stride] {
                for (side, near) in (middle - 1..middle + 2).enumerate() {
                    if let cells @ 1.. = decided[side] & self.unknown.0[near] {
                        self.decide_in_word(near, cells, mines[side]);
                    }
                }
            }
        }
        true
    }

    #[inline(always)]
    pub(super) fn list_frontier(&self, numbers: &mut Vec<Place>) {
        numbers.clear();
        for word in self.geometry.words() {
            let found = self.shown.0[word] & self.unknown.touching(self.geometry, word);
            numbers.extend(set_bits(found.into()).map(|bit| 32 * word + bit));
        }
    }
}

impl Knowledge for View {
    #[inline(always)]
    fn geometry(&self) -> Geometry {
        self.geometry
    }

    #[inline(always)]
    fn unknown(&self) -> &Plane {
        &self.unknown
    }

    #[inline(always)]
    fn numbers_around(&self, cell: Place) -> u32 {
        self.shown.around(self.geometry, cell)
    }

    #[inline(always)]
    fn need(&self, number: Place, _: u32) -> u32 {
        let shown =
            self.digits.iter().rev().fold(0, |sum, digit| 2 * sum + u32::from(digit.has(number)));
        shown - self.mines.around(self.geometry, number).count_ones()
    }
}
