//! A set of cells in which any 3 by 3 block, or any 32 cells of a row, is a few loads away.

use std::ops::Range;

use crate::{
    bitmap::{Cell, Shape},
    bits::set_bits,
};

/// A cell's bit in a plane. Blank rows and columns surround the board, so every cell has eight
/// neighbours at fixed offsets.
pub(in crate::kernel) type Place = usize;

#[derive(Debug, Clone, Copy, Default)]
pub(in crate::kernel) struct Geometry {
    pub shape: Shape,
    /// The distance in bits from a cell to the one below it.
    pub pitch: usize,
}

impl Geometry {
    pub(in crate::kernel) fn new(shape: Shape) -> Geometry {
        Geometry { shape, pitch: (shape.cols + 1).next_multiple_of(32) }
    }

    #[inline(always)]
    pub(in crate::kernel) fn place(self, row: usize, col: usize) -> Place {
        32 + (row + 1) * self.pitch + col
    }

    #[inline(always)]
    pub(in crate::kernel) fn cell(self, place: Place) -> Cell {
        let offset = place - self.place(0, 0);
        (offset / self.pitch, offset % self.pitch)
    }

    /// The words of a plane that hold the board.
    #[inline(always)]
    pub(in crate::kernel) fn words(self) -> Range<usize> {
        self.place(0, 0) / 32..self.place(self.shape.rows, 0) / 32
    }

    /// The cells of a set that [`Plane::around`] gave.
    #[inline(always)]
    pub(in crate::kernel) fn neighbours(
        self,
        centre: Place,
        set: u32,
    ) -> impl Iterator<Item = Place> {
        set_bits(set.into()).map(move |bit| self.neighbour(centre, bit))
    }

    /// The cell that a bit of [`Plane::around`] stands for.
    #[inline(always)]
    pub(in crate::kernel) fn neighbour(self, centre: Place, bit: usize) -> Place {
        centre - self.pitch - 1 + bit / 4 * self.pitch + bit % 4
    }

    #[inline(always)]
    pub(in crate::kernel) fn touch(self, a: Place, b: Place) -> bool {
        let offset = (a + self.pitch + 1).wrapping_sub(b);
        (offset < 3)
            | (offset.wrapping_sub(self.pitch) < 3)
            | (offset.wrapping_sub(2 * self.pitch) < 3)
    }
}

#[derive(Debug, Clone, Default)]
pub(in crate::kernel) struct Plane(pub Vec<u32>);

impl Plane {
    pub(in crate::kernel) fn blank(&mut self, geometry: Geometry) {
        self.0.clear();
        self.0.resize(geometry.place(geometry.shape.rows + 1, 0) / 32 + 2, 0);
    }

    /// The 32 cells from `place` on.
    #[inline(always)]
    pub(in crate::kernel) fn get(&self, place: Place) -> u32 {
        let words = &self.0[place / 32..place / 32 + 2];
        ((u64::from(words[1]) << 32 | u64::from(words[0])) >> (place % 32)) as u32
    }

    #[inline(always)]
    pub(in crate::kernel) fn has(&self, place: Place) -> bool {
        self.0[place / 32] >> (place % 32) & 1 == 1
    }

    /// A cell and its neighbours, with four bits for each row.
    #[inline(always)]
    pub(in crate::kernel) fn around(&self, geometry: Geometry, centre: Place) -> u32 {
        let corner = centre - geometry.pitch - 1;
        let pitch = geometry.pitch;
        self.get(corner) & 7
            | (self.get(corner + pitch) & 7) << 4
            | (self.get(corner + 2 * pitch) & 7) << 8
    }

    /// For each of the eight directions, which cells of a word have a member there.
    #[inline(always)]
    fn shifted(&self, geometry: Geometry, word: usize) -> [u32; 8] {
        let row = |word: usize| {
            let words = &self.0[word - 1..word + 2];
            [words[1] << 1 | words[0] >> 31, words[1], words[1] >> 1 | words[2] << 31]
        };
        let stride = geometry.pitch / 32;
        let ([a, b, c], [d, _, e], [f, g, h]) = (row(word - stride), row(word), row(word + stride));
        [a, b, c, d, e, f, g, h]
    }

    /// The cells of a word that have a member as a neighbour.
    #[inline(always)]
    pub(in crate::kernel) fn touching(&self, geometry: Geometry, word: usize) -> u32 {
        self.shifted(geometry, word).into_iter().fold(0, |all, cells| all | cells)
    }

    /// How many members each cell of a word has as neighbours: a word for each binary digit.
    #[inline(always)]
    pub(in crate::kernel) fn count_around(&self, geometry: Geometry, word: usize) -> [u32; 4] {
        let add = |a: u32, b: u32, c: u32| (a ^ b ^ c, a & b | c & (a ^ b));
        let [a, b, c, d, e, f, g, h] = self.shifted(geometry, word);
        let (top, middle, bottom) = (add(a, b, c), add(d, e, 0), add(f, g, h));
        let (ones, carry) = add(top.0, middle.0, bottom.0);
        let (twos, fours) = add(top.1, middle.1, bottom.1);
        [ones, twos ^ carry, fours ^ (twos & carry), fours & twos & carry]
    }

    pub(in crate::kernel) fn count(&self) -> u64 {
        self.0.iter().map(|word| u64::from(word.count_ones())).sum()
    }

    pub(in crate::kernel) fn places(&self) -> impl Iterator<Item = Place> {
        (0..)
            .step_by(32)
            .zip(&self.0)
            .flat_map(|(first, &word)| set_bits(word.into()).map(move |bit| first + bit))
    }

    /// Sets or clears some of the 32 cells from `place` on.
    #[inline(always)]
    pub(in crate::kernel) fn put<const VALUE: bool>(&mut self, place: Place, cells: u32) {
        let cells = u64::from(cells) << (place % 32);
        for (word, cells) in
            self.0[place / 32..place / 32 + 2].iter_mut().zip([cells as u32, (cells >> 32) as u32])
        {
            *word = if VALUE { *word | cells } else { *word & !cells };
        }
    }

    #[inline(always)]
    pub(in crate::kernel) fn flip(&mut self, place: Place) {
        self.0[place / 32] ^= 1 << (place % 32);
    }
}
