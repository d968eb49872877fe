//! Positions and their odds as data.

use crate::{
    bitmap::{Bitmap, Shape, codes},
    bits::append_bits,
    chunk::Chunk,
    memory::{Footprint, allocated},
    metrics::position::seen,
};

/// The grids of a stretch of positions. Each has a value for every cell, row by row and one
/// position after another.
#[derive(Debug, Default)]
pub struct OddsGrids {
    shapes: Vec<Shape>,
    positions: Vec<i8>,
    odds: Vec<f32>,
    layouts: Vec<bool>,
}

/// Odds as a float that is 0 or 1 only if the cell is certain.
#[inline]
pub(crate) fn narrowed(odds: f64) -> f32 {
    let least = if odds > 0.0 { f32::MIN_POSITIVE } else { 0.0 };
    let most = if odds < 1.0 { 1f32.next_down() } else { 1.0 };
    // Unlike `clamp`, these comparisons compile to vector instructions in a loop.
    let odds = if (odds as f32) < least { least } else { odds as f32 };
    if odds > most { most } else { odds }
}

impl OddsGrids {
    /// The rows and the columns of each position.
    pub fn shapes(&self) -> impl ExactSizeIterator<Item = (usize, usize)> {
        self.shapes.iter().map(|shape| (shape.rows, shape.cols))
    }

    /// The shown numbers, with -2 for a closed cell and -1 for a known mine.
    pub fn positions(&self) -> &[i8] {
        &self.positions
    }

    /// The odds of a mine. They are 0 or 1 only where that is certain.
    pub fn odds(&self) -> &[f32] {
        &self.odds
    }

    /// Where the mines really are. Empty unless the positions were revealed from layouts.
    pub fn layouts(&self) -> &[bool] {
        &self.layouts
    }

    pub(crate) fn fill(&mut self, chunk: &Chunk, has_layouts: bool, spare: &mut Bitmap) {
        self.shapes.clear();
        self.positions.clear();
        self.odds.clear();
        self.layouts.clear();
        let mut cells = Vec::new();
        for board in chunk.batch.boards() {
            let (mines, play) =
                (chunk.batch.grid(&board, spare), chunk.batch.context(board.first).play);
            self.shapes.push(board.shape);
            cells.clear();
            seen(mines, play).push_cells(&mut cells);
            self.positions.extend(cells.iter().copied().map(codes::number));
            self.odds.extend(play.odds.iter().copied().map(narrowed));
            if has_layouts {
                cells.clear();
                (0..board.shape.rows).for_each(|row| {
                    append_bits(mines.row(row), board.shape.cols, [0, 1], &mut cells)
                });
                self.layouts.extend(cells.iter().map(|&cell| cell == 1));
            }
        }
    }
}

impl Footprint for OddsGrids {
    fn footprint(&self) -> usize {
        allocated(&self.shapes)
            + self.positions.capacity()
            + allocated(&self.odds)
            + self.layouts.capacity()
    }
}
