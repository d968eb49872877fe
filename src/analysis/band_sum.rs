//! Sums up the bands of a large board, in order.

use super::selection::Rounds;
use crate::{Column, Table, chunk::Chunk, kernel::components::large::Metrics};

#[derive(Default)]
pub(crate) struct BandSum(Metrics);

impl BandSum {
    /// Adds the metrics of a chunk's band. If that is its board's last, this makes `table` the
    /// board's row, or no row if it fails a condition, and returns true.
    pub(crate) fn add(
        &mut self,
        chunk: &Chunk,
        metrics: &mut Metrics,
        rounds: &Rounds,
        table: &mut Table,
    ) -> bool {
        let Some(band) = chunk.band() else { return false };
        if band.strip.is_first() {
            self.0.clear();
        }
        self.0.join(metrics);
        if band.strip.is_last() {
            table.reset(1);
            table.add(rounds.columns());
            table.label(0..1, band.label, band.shape);
            if rounds.columns().has(Column::Source) {
                table.push_source(chunk.batch.source(band.label), 1);
            }
            table.set_metrics(0, &self.0);
            rounds.select_row(table);
        }
        band.strip.is_last()
    }
}
