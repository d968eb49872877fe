//! Positions and their odds as data.

use crate::{
    bitmap::{Bitmap, Shape, codes},
    chunk::Chunk,
    memory::{Footprint, allocated},
    metrics::position::seen,
};

/// The grids of a stretch of positions. Each has a value for every cell, row by row and one
/// position after another.
#[derive(Debug, Default)]
pub struct OddsGrids {
    pub(crate) shapes: Vec<Shape>,
    positions: Vec<i8>,
    odds: Vec<f32>,
    layouts: Vec<bool>,
}

/// Odds as a float that is 0 or 1 only if the cell is certain.
#[inline]
pub(crate) fn narrowed(odds: f64) -> f32 {
    let least = if odds > 0.0 { f32::MIN_POSITIVE } else { 0.0 };
    let most = if odds < 1.0 { 1f32.next_down() } else { 1.0 };
    (odds as f32).max(least).min(most)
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
                self.layouts.extend(board.shape.positions().map(|(row, col)| mines.get(row, col)));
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
