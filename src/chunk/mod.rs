//! The unit that moves through the pipeline: some boards, and what is known of them.

pub(crate) mod band;
pub(crate) mod notes;
pub(crate) mod source;

use std::sync::Arc;

use self::{
    band::{Band, BoardRows, Extent},
    notes::{Content, Notes},
};
use crate::{
    Error, Result, Table,
    batch::{Batch, Label, context::Context},
    bitmap::{Shape, check_shape},
    columnar::StoredGroup,
    kernel::strip::Strip,
    memory::Footprint,
};

#[derive(Debug, Default)]
pub(crate) struct Chunk {
    /// The rows that continue a board of an earlier chunk. They come before the batch.
    pub band: Band,
    pub batch: Batch,
    /// A row for each board of the batch.
    pub table: Table,
    pub notes: Notes,
    /// The row group of Parquet that the boards are from, if their carried fields have been left in it.
    pub stored: Option<Arc<StoredGroup>>,
    pub numbering: Numbering,
    /// The bytes of input that the chunk came from, before any decompression.
    pub bytes: u64,
    /// The good boards that end in the chunk, selected or not. [`Chunk::seal`] sets it.
    pub boards_read: u64,
    /// The shape of the chunk's first board, selected or not.
    pub first_shape: Option<Shape>,
    /// Whether the input has paused, so that the output should not wait for more.
    pub is_urgent: bool,
    /// Whether the chunk ended before its piece did, because its boards take too much memory.
    pub is_full: bool,
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Numbering {
    pub cases_before: u64,
    /// The cases of the chunk's first source that came in earlier chunks.
    pub in_source_before: u64,
    /// Whether the boards have their final numbers, rather than ones that count from the chunk's start.
    pub is_absolute: bool,
}

impl Chunk {
    pub(crate) fn reset(&mut self) {
        self.discard();
        self.numbering = Numbering::default();
        (self.bytes, self.boards_read) = (0, 0);
        self.first_shape = None;
        self.is_urgent = false;
    }

    /// Drops what was parsed, but keeps the chunk's numbering.
    pub(crate) fn discard(&mut self) {
        self.band.extent = None;
        self.band.fresh.reset(0);
        self.batch.clear();
        self.table.reset(0);
        self.notes.clear();
        self.stored = None;
        self.is_full = false;
    }

    /// The cases that end in this chunk and are yet to be numbered.
    pub(crate) fn cases(&self) -> u64 {
        if self.numbering.is_absolute {
            0
        } else {
            u64::from(self.band.is_last()) + self.batch.cases()
        }
    }

    /// Makes the numbers absolute and puts the band together, once the chunk's place is known.
    pub(crate) fn seal(&mut self, has_positions: bool) {
        if std::mem::replace(&mut self.numbering.is_absolute, true) {
            return;
        }
        let Numbering { cases_before, in_source_before, .. } = self.numbering;
        let in_band = u64::from(self.band.is_last());
        self.batch.renumber(cases_before + in_band, in_source_before + in_band);
        self.notes.renumber(cases_before);
        if let Some(extent) = &self.band.extent {
            self.band.rows.append(self.band.fresh.grid());
            if extent.own.start == 0 && extent.is_last {
                let label = self.band_label();
                self.batch.prepend(&mut self.band.rows, label);
                self.band.extent = None;
                if let Some(total) = self.band.total {
                    self.batch.play_mut(label).total = Some(total);
                }
            }
        }
        if has_positions {
            self.batch.take_as_positions();
        }
        self.table.reset(self.batch.len());
        self.boards_read = self.boards();
        self.first_shape =
            self.batch.runs().first().map(|run| run.shape).or(self.batch.declared_shape);
    }

    fn band_label(&self) -> Label {
        Label::new(self.numbering.cases_before + 1, self.numbering.in_source_before + 1)
    }

    pub(crate) fn band(&self) -> Option<BoardRows<'_>> {
        let Extent { top, own, height, .. } = self.band.extent.clone()?;
        let grid = self.band.rows.grid();
        let shape = Shape { rows: height.unwrap_or(0), ..grid.shape };
        Some(BoardRows {
            strip: Strip { grid, own },
            label: self.band_label(),
            context: Context::default(),
            top,
            shape,
        })
    }

    /// The selected boards that end in a sealed chunk.
    pub(crate) fn boards(&self) -> u64 {
        u64::from(self.band.is_last()) + self.table.len() as u64
    }

    pub(crate) fn retain(&mut self, keep: &[bool]) {
        if keep.contains(&false) {
            self.batch.retain(keep);
            self.table.retain(keep);
        }
    }

    /// Ends the chunk with a case, as if the input did.
    pub(crate) fn end_at(&mut self, case: u64) {
        if self.band_label().case > case {
            self.band.extent = None;
        }
        self.batch
            .truncate(self.batch.boards().take_while(|board| board.first.case <= case).count());
        self.table.truncate(self.batch.len());
        self.notes.end_at(case);
        self.boards_read =
            case.saturating_sub(self.numbering.cases_before + self.notes.bad_boards());
    }

    /// Drops boards that turned out bad, given in order by their rows. Unless the run keeps going,
    /// it ends at the first.
    pub(crate) fn reject(
        &mut self,
        bad: impl IntoIterator<Item = (usize, Error)>,
        keep_going: bool,
    ) {
        let mut bad = bad.into_iter().peekable();
        if bad.peek().is_none() {
            return;
        }
        let mut keep = Vec::new();
        let labels = Vec::from_iter(self.batch.boards().map(|board| board.first));
        for (row, label) in labels.into_iter().enumerate() {
            let error = bad.next_if(|(bad, _)| *bad == row);
            keep.push(error.is_none());
            let Some((_, error)) = error else { continue };
            if !keep_going {
                return self.fail_at(row, label, error);
            }
            self.notes.push(label.case, Content::Skipped(self.batch.blame(label, error)));
            // The winners of a ranking pass through twice, and must only be counted the first time.
            self.boards_read = self.boards_read.saturating_sub(1);
        }
        self.retain(&keep);
    }

    /// Ends the run at the first board that a job can't take, with the reason that `check` gives.
    pub(crate) fn require(&mut self, check: impl Fn(Shape) -> Result<()>) {
        if let Some(band) = self.band()
            && let Err(error) = check(band.shape)
        {
            let label = band.label;
            self.band.extent = None;
            return self.fail_at(0, label, error);
        }
        let refusal = self
            .batch
            .rows()
            .find_map(|(row, run)| Some((row, run.first, check(run.shape).err()?)));
        if let Some((row, label, error)) = refusal {
            self.fail_at(row, label, error);
        }
    }

    pub(crate) fn reject_shapes(&mut self, check: impl Fn(Shape) -> Result<()>, keep_going: bool) {
        let refusals = self
            .batch
            .rows()
            .filter_map(|(row, run)| Some((row..row + run.count, check(run.shape).err()?)));
        let bad: Vec<_> =
            refusals.flat_map(|(rows, error)| rows.map(move |row| (row, error.clone()))).collect();
        self.reject(bad, keep_going);
    }

    /// Rejects the boards that don't have the shape that the user has stated.
    pub(crate) fn require_shape(&mut self, stated: Shape, keep_going: bool) {
        self.reject_shapes(|shape| check_shape(shape, stated), keep_going);
        // The height of a board in bands may not be known yet.
        self.require(|shape| if shape.rows == 0 { Ok(()) } else { check_shape(shape, stated) });
    }

    fn fail_at(&mut self, row: usize, label: Label, error: Error) {
        self.batch.truncate(row);
        self.table.truncate(row);
        self.notes.end_at(label.case);
        self.notes.failure = Some(self.batch.blame(label, error));
    }
}

impl Footprint for Chunk {
    fn footprint(&self) -> usize {
        const NOTE: usize = 256;
        let band = self.band.rows.footprint() + self.band.fresh.footprint();
        size_of::<Chunk>()
            + band
            + self.batch.footprint()
            + self.table.footprint()
            + NOTE * self.notes.list.len()
    }
}
