//! Adds the quick columns to a table, with no more kernels than they need.

use std::mem::swap;

use super::{
    Column, Columns, Table,
    method::{Kernel, Scratch},
    selection::Plan,
    small::SmallBoards,
};
use crate::{
    board::{
        batch::{Batch, Place, Run},
        bitmap::Bitmap,
    },
    kernel::components::metrics::{Metrics, StackSolver, Wanted},
    pipeline::{band::BoardRows, chunk::Chunk},
    simd::Level,
};

/// A thread's working memory for filling tables.
#[derive(Default)]
pub(crate) struct Measurer {
    small: SmallBoards,
    stacks: StackSolver,
    /// The runs for the stacks, each with its first row in the table.
    waiting: Vec<(usize, Run)>,
    pub(super) spare: Bitmap,
    pub(super) scratch: Scratch,
}

fn wanted(columns: Columns) -> Wanted {
    Wanted {
        mines: columns.has(Column::Mines),
        clicks: columns.has_any(&[Column::Clicks, Column::Openings]),
        islands: columns.has(Column::Islands),
        cells: columns.has_any(Columns::CELLS),
    }
}

impl Measurer {
    pub(crate) fn fill(
        &mut self,
        level: Level,
        batch: &Batch,
        columns: Columns,
        table: &mut Table,
    ) {
        if columns == Columns::NONE {
            return;
        }
        let wanted = wanted(columns);
        let basics = wanted.clicks || wanted.mines;
        let details = wanted.islands || wanted.cells;
        table.add(columns);
        self.small.set_up(level, wanted);
        for (row, run) in batch.rows() {
            table.label(row..row + run.count, run.first, batch.source(run.first), run.shape);
            match run.place {
                Place::Lane(lane) if basics && !details => {
                    self.small.measure(batch, lane..lane + run.count, run.shape, row, table);
                }
                _ if basics || details => self.waiting.push((row, *run)),
                _ => {}
            }
        }
        self.small.add_holes(table);
        self.stacks.set_up(level, wanted);
        self.solve_waiting(batch, table);
        for column in columns.iter() {
            let Kernel::Text(write) = column.method().kernel else { continue };
            for board in batch.boards() {
                table.push_text(column, |out| write(batch.grid(&board, &mut self.spare), out));
            }
        }
    }

    fn solve_waiting(&mut self, batch: &Batch, table: &mut Table) {
        let Measurer { stacks, waiting, spare, .. } = self;
        let mut done = |row: usize, metrics: &Metrics| table.set_metrics(row, metrics);
        waiting.sort_by_key(|(_, run)| run.shape.stride());
        for (first_row, run) in waiting.drain(..) {
            for (row, board) in (first_row..).zip(run.boards()) {
                stacks.push(batch.grid(&board, spare), row, &mut done);
            }
        }
        stacks.flush(done);
    }

    pub(crate) fn solve_band(
        &mut self,
        level: Level,
        band: &BoardRows<'_>,
        columns: Columns,
        out: &mut Metrics,
    ) {
        self.stacks.set_up(level, wanted(columns));
        swap(out, self.stacks.strip(&band.strip));
    }
}

/// Sums up the bands of a large board, in order.
#[derive(Default)]
pub(crate) struct BandSum(Metrics);

impl BandSum {
    /// Adds the metrics of a chunk's band. If that is its board's last, this makes `table` the
    /// board's row, or no row if it fails a condition, and returns true.
    pub(crate) fn add(
        &mut self,
        chunk: &Chunk,
        metrics: &mut Metrics,
        plan: &Plan,
        table: &mut Table,
    ) -> bool {
        let Some(band) = chunk.band() else { return false };
        if band.strip.is_first() {
            self.0.clear();
        }
        self.0.join(metrics);
        if band.strip.is_last() {
            table.reset(1);
            table.add(plan.columns());
            table.label(0..1, band.label, chunk.batch.source(band.label), band.shape);
            table.set_metrics(0, &self.0);
            plan.select_row(table);
        }
        band.strip.is_last()
    }
}
