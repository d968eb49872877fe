//! Adds the quick columns to a table, with no more kernels than they need.

use super::{
    Column, Columns, Table,
    grouping::Grouper,
    method::{Kernel, Scratch},
    selection::Plan,
};
use crate::{
    board::{batch::Batch, bitmap::Bitmap},
    kernel::components::{Wanted, large::Metrics},
    pipeline::{band::BoardRows, chunk::Chunk},
    simd::Level,
};

/// A thread's working memory for filling tables.
#[derive(Default)]
pub(crate) struct Measurer {
    grouper: Grouper,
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
        table.add(columns);
        for (row, run) in batch.rows() {
            table.label(row..row + run.count, run.first, batch.source(run.first), run.shape);
        }
        if wanted(columns) != Wanted::default() {
            self.grouper.measure(level, wanted(columns), batch, table);
        }
        for column in columns.iter() {
            let Kernel::Text(write) = column.method().kernel else { continue };
            for board in batch.boards() {
                table.push_text(column, |out| write(batch.grid(&board, &mut self.spare), out));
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
        self.grouper.strips.solve(level, wanted(columns), &band.strip, out);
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
