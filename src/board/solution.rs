//! A shortest way to clear one board, cell by cell. This is for pictures, so it is a plain flood.

use crate::{Board, Error, Result};

/// The largest board: its labels take 64 MiB.
const MAX_CELLS: usize = 1 << 24;

/// A shortest set of left clicks that clears a board, and the openings behind it.
///
/// ```
/// let board: minebatch::Board = "..*\n..*\n**.".parse()?;
/// let solution = minebatch::Solution::new(&board)?;
/// assert_eq!(solution.clicks(), [(0, 0), (2, 2)]);
/// assert_eq!((solution.opening(1, 1), solution.opening(2, 2)), (Some(0), None));
/// # Ok::<(), minebatch::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Solution {
    cols: usize,
    clicks: Vec<(usize, usize)>,
    /// For each cell, the click that floods it, from 1, or 0.
    labels: Vec<u32>,
}

impl Solution {
    /// Solves a board of up to 16,777,216 cells.
    pub fn new(board: &Board) -> Result<Solution> {
        let (rows, cols) = (board.rows(), board.cols());
        if rows * cols > MAX_CELLS {
            return Err(Error::past_limit(
                "listing the clicks is limited to boards of 16,777,216 cells",
            ));
        }
        let counts = board.counts();
        let is_zero = |&(row, col): &(usize, usize)| {
            counts[row * cols + col] == 0 && !board.is_mine(row, col)
        };
        let cells = || board.grid().shape.positions();
        let mut clicks = Vec::new();
        let mut labels = vec![0; rows * cols];
        let mut stack = Vec::new();
        for seed in cells().filter(is_zero) {
            if labels[seed.0 * cols + seed.1] == 0 {
                clicks.push(seed);
                stack.push(seed);
            }
            while let Some((row, col)) = stack.pop() {
                for row in row.saturating_sub(1)..rows.min(row + 2) {
                    for col in col.saturating_sub(1)..cols.min(col + 2) {
                        if labels[row * cols + col] == 0 {
                            labels[row * cols + col] = clicks.len() as u32;
                            stack.extend(Some((row, col)).filter(is_zero));
                        }
                    }
                }
            }
        }
        clicks.extend(
            cells().filter(|&(row, col)| labels[row * cols + col] == 0 && !board.is_mine(row, col)),
        );
        Ok(Solution { cols, clicks, labels })
    }

    /// The row and column of each click: one for each opening, and then each lone cell.
    pub fn clicks(&self) -> &[(usize, usize)] {
        &self.clicks
    }

    /// The first opening that reveals this cell, as an index into [`clicks`](Solution::clicks).
    pub fn opening(&self, row: usize, col: usize) -> Option<usize> {
        let label = self.labels.chunks(self.cols).nth(row)?.get(col)?;
        (*label as usize).checked_sub(1)
    }
}
