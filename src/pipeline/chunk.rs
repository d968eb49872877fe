//! What a piece of the input becomes: the unit that moves through the pipeline.

use std::{ops::Range, sync::Arc};

use crate::{
    Error, Result,
    board::{
        batch::{Batch, Label},
        bitmap::{Bitmap, Shape},
    },
    kernel::strip::Strip,
    simd::Level,
};

/// What holds for every chunk of a run.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Rules {
    pub level: Level,
    pub keep_going: bool,
    pub strict: bool,
    pub banding: Banding,
    /// The size to aim for, in bytes of input or in cells.
    pub chunk_size: usize,
}

/// When a job can take a large board in bands rather than whole.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Banding {
    #[default]
    Never,
    IfHeightIsKnown,
    Always,
}

/// Rows of a board that began in an earlier chunk.
#[derive(Debug, Default)]
pub(crate) struct Band {
    /// Rows that were carried over. [`Chunk::seal`] adds `fresh` to them.
    pub rows: Bitmap,
    /// The rows that this chunk read.
    pub fresh: Bitmap,
    /// `None` while the chunk has no band.
    pub extent: Option<Extent>,
}

#[derive(Debug, Clone)]
pub(crate) struct Extent {
    /// The board's row that the band's first row is.
    pub top: usize,
    /// The band's rows that no other chunk answers for.
    pub own: Range<usize>,
    pub is_last: bool,
    /// The board's height, if it is known yet.
    pub height: Option<usize>,
}

/// A board, or a band of one.
pub(crate) struct BoardRows<'a> {
    pub strip: Strip<'a>,
    pub label: Label,
    /// The board's row that the strip's first row is.
    pub top: usize,
    /// The board's shape. It has no rows if its height is still unknown.
    pub shape: Shape,
}

impl BoardRows<'_> {
    /// Narrows the slice to some of its strip's own rows.
    pub(crate) fn narrow(&self, own: Range<usize>) -> Self {
        let strip = self.strip.narrow(own.clone());
        BoardRows { top: self.top + own.start - strip.own.start, strip, ..*self }
    }
}

/// Something to tell the user, short of stopping.
#[derive(Debug)]
pub(crate) enum Note {
    Warning(Error),
    Skipped(Error),
}

#[derive(Debug, Default)]
pub(crate) struct Chunk {
    pub rules: Rules,
    /// Comes before the batch.
    pub band: Band,
    pub batch: Batch,
    pub notes: Vec<Note>,
    /// What ends the run, once the boards before it are answered.
    pub failure: Option<Error>,
    pub bytes: u64,
    /// Files in a folder that were of no known format.
    pub passed_over: u64,
    pub cases_before: u64,
    pub in_source_before: u64,
}

impl Chunk {
    pub(crate) fn reset(&mut self, rules: Rules) {
        self.rules = rules;
        self.discard();
        (self.bytes, self.passed_over, self.cases_before, self.in_source_before) = (0, 0, 0, 0);
    }

    /// Forgets what was parsed, but not where the chunk is.
    pub(crate) fn discard(&mut self) {
        self.band.extent = None;
        self.band.fresh.reset(0);
        self.batch.clear();
        self.notes.clear();
        self.failure = None;
    }

    /// The cases that end in this chunk. Only valid before [`Chunk::seal`].
    pub(crate) fn cases(&self) -> u64 {
        u64::from(self.band.extent.as_ref().is_some_and(|band| band.is_last)) + self.batch.cases()
    }

    pub(crate) fn source(&self) -> &Arc<str> {
        self.batch.current_source()
    }

    /// Pins an error on the board that is being read.
    pub(crate) fn blame(&self, error: Error) -> Error {
        error.in_case(self.cases() + 1)
    }

    /// Records a warning, or under `strict` returns it as an error.
    pub(crate) fn warn(&mut self, warning: Error) -> Result<()> {
        if self.rules.strict {
            return Err(warning);
        }
        self.notes.push(Note::Warning(warning.in_file(self.source())));
        Ok(())
    }

    /// Skips the board that is being read under `keep_going`, and otherwise returns its error.
    pub(crate) fn reject(&mut self, error: Error) -> Result<()> {
        let error = self.blame(error);
        if !self.rules.keep_going {
            return Err(error);
        }
        self.fail(error);
        Ok(())
    }

    /// Records an error that ends the current source, and unless `keep_going` the run.
    pub(crate) fn fail(&mut self, error: Error) {
        let error = error.in_file(self.source());
        if !self.rules.keep_going {
            self.failure = Some(error);
            return;
        }
        if error.case().is_some() {
            self.batch.skip();
        }
        self.notes.push(Note::Skipped(error));
    }

    /// Makes the numbers absolute and puts the band together, once the chunk's place is known.
    pub(crate) fn seal(&mut self) {
        let in_band = self.cases() - self.batch.cases();
        self.batch.renumber(self.cases_before + in_band, self.in_source_before + in_band);
        let notes = self.notes.iter_mut().map(|(Note::Warning(e) | Note::Skipped(e))| e);
        for error in notes.chain(&mut self.failure) {
            error.shift_case(self.cases_before);
        }
        let label = self.band_label();
        let Some(extent) = &self.band.extent else { return };
        self.band.rows.append(self.band.fresh.grid());
        if extent.own.start == 0 && extent.is_last {
            self.batch.prepend(self.band.rows.grid(), label);
            self.band.extent = None;
        }
    }

    fn band_label(&self) -> Label {
        Label { case: self.cases_before + 1, index: self.in_source_before + 1, source: 0 }
    }

    /// The band of a sealed chunk.
    pub(crate) fn band(&self) -> Option<BoardRows<'_>> {
        let Extent { top, own, height, .. } = self.band.extent.clone()?;
        let grid = self.band.rows.grid();
        let shape = Shape { rows: height.unwrap_or(0), ..grid.shape };
        Some(BoardRows { strip: Strip { grid, own }, label: self.band_label(), top, shape })
    }

    /// The good boards that end in a sealed chunk.
    pub(crate) fn boards(&self) -> u64 {
        u64::from(self.band().is_some_and(|band| band.strip.is_last())) + self.batch.len() as u64
    }

    pub(crate) fn has_mines(&self) -> bool {
        let in_band = |band: BoardRows<'_>| band.strip.grid.words.iter().any(|&word| word != 0);
        self.band().is_some_and(in_band) || self.batch.has_mines()
    }

    /// Ends the run at the first board that a job can't take, with the reason that `check` gives.
    pub(crate) fn require(&mut self, check: impl Fn(Shape) -> Result<()>) {
        let band = self.band().map(|band| (band.shape, band.label, None));
        let runs = self.batch.runs().iter().enumerate();
        let mut boards =
            band.into_iter().chain(runs.map(|(n, run)| (run.shape, run.first, Some(n))));
        let refusal =
            boards.find_map(|(shape, label, run)| Some((check(shape).err()?, label, run)));
        let Some((error, label, run)) = refusal else { return };
        self.failure = Some(error.in_case(label.case).in_file(self.batch.source(label)));
        self.notes.retain(|(Note::Warning(e) | Note::Skipped(e))| e.case() < Some(label.case));
        self.batch.truncate_runs(run.unwrap_or(0));
        if run.is_none() {
            self.band.extent = None;
        }
    }
}
