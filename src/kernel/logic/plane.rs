//! A set of cells in which any 3 by 3 block, or any 32 cells of a row, is a few loads away.

use crate::bitmap::Shape;

/// A cell's bit in a plane. Blank rows and columns surround the board, so every cell has eight
/// neighbours at fixed offsets.
pub(super) type Place = usize;

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Geometry {
    pub shape: Shape,
    /// From a cell to the one below.
    pub pitch: usize,
}

impl Geometry {
    pub(super) fn new(shape: Shape) -> Geometry {
        Geometry { shape, pitch: (shape.cols + 1).next_multiple_of(32) }
    }

    #[inline(always)]
    pub(super) fn place(self, row: usize, col: usize) -> Place {
        32 + (row + 1) * self.pitch + col
    }

    /// The cell that a bit of [`Plane::around`] stands for.
    #[inline(always)]
    pub(super) fn neighbour(self, centre: Place, bit: usize) -> Place {
        centre - self.pitch - 1 + bit / 4 * self.pitch + bit % 4
    }

    #[inline(always)]
    pub(super) fn touch(self, a: Place, b: Place) -> bool {
        let offset = (a + self.pitch + 1).wrapping_sub(b);
        (offset < 3)
            | (offset.wrapping_sub(self.pitch) < 3)
            | (offset.wrapping_sub(2 * self.pitch) < 3)
    }
}

#[derive(Debug, Clone, Default)]
pub(super) struct Plane(Vec<u32>);

impl Plane {
    pub(super) fn blank(&mut self, geometry: Geometry) {
        self.0.clear();
        self.0.resize(geometry.place(geometry.shape.rows + 1, 0) / 32 + 2, 0);
    }

    /// The 32 cells from `place` on.
    #[inline(always)]
    pub(super) fn get(&self, place: Place) -> u32 {
        let words = &self.0[place / 32..place / 32 + 2];
        ((u64::from(words[1]) << 32 | u64::from(words[0])) >> (place % 32)) as u32
    }

    #[inline(always)]
    pub(super) fn has(&self, place: Place) -> bool {
        self.0[place / 32] >> (place % 32) & 1 == 1
    }

    /// A cell and its neighbours, with four bits for each row.
    #[inline(always)]
    pub(super) fn around(&self, geometry: Geometry, centre: Place) -> u32 {
        let corner = centre - geometry.pitch - 1;
        let pitch = geometry.pitch;
        self.get(corner) & 7
            | (self.get(corner + pitch) & 7) << 4
            | (self.get(corner + 2 * pitch) & 7) << 8
    }

    /// Sets or clears some of the 32 cells from `place` on.
    #[inline(always)]
    pub(super) fn put<const VALUE: bool>(&mut self, place: Place, cells: u32) {
        let cells = u64::from(cells) << (place % 32);
        for (word, cells) in
            self.0[place / 32..place / 32 + 2].iter_mut().zip([cells as u32, (cells >> 32) as u32])
        {
            *word = if VALUE { *word | cells } else { *word & !cells };
        }
    }

    #[inline(always)]
    pub(super) fn flip(&mut self, place: Place) {
        self.0[place / 32] ^= 1 << (place % 32);
    }
}
