//! Fills the rows of the boards that sit in lanes.

use std::ops::Range;

use super::{Column, Table};
use crate::{
    board::{batch::Batch, bitmap::Shape},
    kernel::components::{
        flood::Flood,
        lanes::{Answers, LANES, LaneSolver, MAX_TWIN_COLS},
        metrics::Wanted,
    },
    simd::{Level, dispatch},
};

#[derive(Default)]
pub(super) struct SmallBoards {
    level: Level,
    wanted: Wanted,
    solver: LaneSolver,
    /// The batch's lanes that `answers` and `mines` are for: one group, or twins.
    solved: Range<usize>,
    answers: Answers,
    mines: [[u32; LANES]; 2],
    flood: Flood,
}

impl SmallBoards {
    /// Gets ready for another batch.
    pub(super) fn set_up(&mut self, level: Level, wanted: Wanted) {
        (self.level, self.wanted) = (level, wanted);
        self.solved = 0..0;
        self.answers = Answers::default();
    }

    /// Sets the rows from `row` on, for a run of lanes. Some may still lack their holes.
    #[inline]
    pub(super) fn measure(
        &mut self,
        batch: &Batch,
        mut lanes: Range<usize>,
        shape: Shape,
        mut row: usize,
        table: &mut Table,
    ) {
        while !lanes.is_empty() {
            if !self.solved.contains(&lanes.start) {
                let fills_two = lanes.start.is_multiple_of(LANES) && lanes.len() >= 2 * LANES;
                self.solve(batch, lanes.start / LANES, fills_two && shape.cols <= MAX_TWIN_COLS);
            }
            let used =
                lanes.start - self.solved.start..lanes.end.min(self.solved.end) - self.solved.start;
            let [mines, lone, euler] = [&self.mines, &self.answers.lone, &self.answers.euler]
                .map(|values| &values.as_flattened()[used.clone()]);
            let signed = |n: u32| i64::from(n.cast_signed()).cast_unsigned();
            let clicks = lone.iter().zip(euler).map(|(lone, &euler)| lone.wrapping_add(euler));
            table.set(Column::Mines, row, mines.iter().map(|&n| n.into()));
            table.set(Column::Clicks, row, clicks.map(signed));
            table.set(Column::Openings, row, euler.iter().copied().map(signed));
            for board in self.answers.suspects().filter(|board| used.contains(board)) {
                if self.flood.push(&self.solver, board, shape, row + board - used.start) {
                    self.add_holes(table);
                }
            }
            lanes.start += used.len();
            row += used.len();
        }
    }

    /// Completes the rows that were set.
    pub(super) fn add_holes(&mut self, table: &mut Table) {
        self.flood.flush(self.level, |row, holes| table.add_openings(row, holes.into()));
    }

    fn solve(&mut self, batch: &Batch, number: usize, has_twin: bool) {
        let group = batch.group(number);
        let twin = has_twin.then(|| batch.group(number + 1));
        self.solved = number * LANES..(number + 1 + usize::from(has_twin)) * LANES;
        dispatch!(self.level, simd => {
            if self.wanted.mines {
                for (mines, group) in self.mines.iter_mut().zip([group].iter().chain(&twin)) {
                    *mines = group.count_mines(simd);
                }
            }
            if self.wanted.clicks {
                self.answers = self.solver.solve(simd, group, twin.map(|twin| twin.mines));
            }
        });
    }
}
