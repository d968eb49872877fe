//! Fills a table from a batch, with no more kernels than its columns need.

use std::mem::swap;

use super::{Column, Columns, Table, small::SmallBoards};
use crate::{
    board::{
        batch::{Batch, Place, Run},
        bitmap::Bitmap,
    },
    kernel::{
        chords::zini::Zini,
        components::metrics::{Metrics, StackSolver},
    },
    pipeline::chunk::{BoardRows, Chunk},
    simd::Level,
};

/// A table, and the working memory to fill it.
#[derive(Default)]
pub(crate) struct Measurer {
    pub table: Table,
    small: SmallBoards,
    stack_solver: StackSolver,
    /// The runs for the stack_solver, each with its first row in the table.
    waiting: Vec<(usize, Run)>,
    zini: Zini,
    spare: Bitmap,
}

impl Measurer {
    /// Fills the table from a chunk's batch. The run ends at a board that is too large for a column.
    pub(crate) fn measure(&mut self, chunk: &mut Chunk, columns: Columns) {
        if columns.need_whole_boards() {
            chunk.require(|shape| columns.check_size(shape));
        }
        self.fill(chunk.rules.level, &chunk.batch, columns);
    }

    pub(crate) fn fill(&mut self, level: Level, batch: &Batch, columns: Columns) {
        let wanted = columns.wanted();
        let basics = wanted.clicks || wanted.mines;
        let details = wanted.islands || wanted.cells;
        let (whole, mut row) = (columns.need_whole_boards(), 0);
        self.table.reset(columns, batch.len());
        self.small.set_up(level, wanted);
        for run in batch.runs() {
            self.table.label(row..row + run.count, run.first, batch.source(run.first), run.shape);
            match run.place {
                Place::Lane(lane) if basics && !details => {
                    self.small.measure(
                        batch,
                        lane..lane + run.count,
                        run.shape,
                        row,
                        &mut self.table,
                    );
                }
                _ if basics || details => self.waiting.push((row, *run)),
                _ => {}
            }
            if whole {
                self.measure_whole(level, batch, run, row, columns);
            }
            row += run.count;
        }
        self.small.add_holes(&mut self.table);
        self.stack_solver.set_up(level, wanted);
        self.solve_waiting(batch);
    }

    fn solve_waiting(&mut self, batch: &Batch) {
        let Measurer { table, stack_solver, waiting, spare, .. } = self;
        let mut done = |row: usize, metrics: &Metrics| table.set_metrics(row, metrics);
        waiting.sort_by_key(|(_, run)| run.shape.stride());
        for (first_row, run) in waiting.drain(..) {
            for (row, board) in (first_row..).zip(run.boards()) {
                stack_solver.push(batch.grid(&board, spare), row, &mut done);
            }
        }
        stack_solver.flush(done);
    }

    fn measure_whole(
        &mut self,
        level: Level,
        batch: &Batch,
        run: &Run,
        first_row: usize,
        columns: Columns,
    ) {
        for (row, board) in (first_row..).zip(run.boards()) {
            let grid = batch.grid(&board, &mut self.spare);
            for (column, play) in
                Columns::ZINI.into_iter().zip([Zini::greedy, Zini::human, Zini::eight_way])
            {
                if columns.has(column) {
                    self.table.set(column, row, [play(&mut self.zini, level, grid)]);
                }
            }
            if columns.has(Column::Board) {
                self.table.add_board(grid);
            }
        }
    }

    pub(crate) fn solve_band(
        &mut self,
        level: Level,
        band: &BoardRows<'_>,
        columns: Columns,
        out: &mut Metrics,
    ) {
        self.stack_solver.set_up(level, columns.wanted());
        swap(out, self.stack_solver.strip(&band.strip));
    }
}

/// Sums up the bands of a large board, in order.
#[derive(Default)]
pub(crate) struct BandSum {
    total: Metrics,
    table: Table,
}

impl BandSum {
    /// Adds the metrics of a chunk's band. Returns the board's row if that band is its last.
    pub(crate) fn add(
        &mut self,
        chunk: &Chunk,
        metrics: &mut Metrics,
        columns: Columns,
    ) -> Option<&Table> {
        let band = chunk.band()?;
        if band.strip.is_first() {
            self.total.clear();
        }
        self.total.join(metrics);
        if !band.strip.is_last() {
            return None;
        }
        self.table.reset(columns, 1);
        self.table.label(0..1, band.label, chunk.batch.source(band.label), band.shape);
        self.table.set_metrics(0, &self.total);
        Some(&self.table)
    }
}
