//! Keeps the summary of a run, and tells its handler.

use std::{collections::BTreeMap, ops::ControlFlow, sync::Arc, time::Duration};

use super::{
    chunk::Chunk,
    driver::Ahead,
    notes::{Doubt, Remark},
};
use crate::{Error, Result, board::bitmap::Bitmap, error::plural, input::Options};

/// What a run has done.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The good boards that were read or generated.
    pub boards: u64,
    /// Those of them that met every condition.
    pub matched: u64,
    /// The bad boards and files that were skipped.
    pub skipped: u64,
    /// The bytes of input, as stored.
    pub bytes: u64,
    /// Time that threads spent in steps that only one can be in.
    pub serial_time: Duration,
    /// Time that threads spent in the other steps.
    pub parallel_time: Duration,
}

/// What a run tells its handler, in the order of the input.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Another chunk is done, or a tenth of a second has passed. The figures include slow boards
    /// that are measured but not yet delivered.
    Progress(&'a Summary),
    /// Something was odd, but the answers stand.
    Warning(&'a Error),
    /// A bad board or file was skipped.
    Skipped(&'a Error),
}

pub(crate) type Handler<'a> = dyn Fn(Event<'_>) -> ControlFlow<()> + Send + Sync + 'a;

/// Whether a source has had a mine.
pub(super) struct Sighting {
    source: Arc<str>,
    pub first_case: u64,
    has_mine: bool,
}

impl Sighting {
    /// For each source that has boards in a sealed chunk.
    pub(super) fn all_in(chunk: &Chunk, sightings: &mut Vec<Sighting>) {
        let (batch, mut spare) = (&chunk.batch, Bitmap::default());
        if let Some(band) = chunk.band() {
            let source = batch.source(band.label).clone();
            sightings.push(Sighting {
                source,
                first_case: band.label.case,
                has_mine: band.strip.grid.any(),
            });
        }
        for runs in batch.runs().chunk_by(|a, b| a.first.source == b.first.source) {
            let has_mine = runs
                .iter()
                .flat_map(|run| run.boards())
                .any(|board| batch.grid(&board, &mut spare).any());
            let source = batch.source(runs[0].first).clone();
            sightings.push(Sighting { source, first_case: runs[0].first.case, has_mine });
        }
    }
}

pub(super) struct Reporter<'a> {
    handler: &'a Handler<'a>,
    options: &'a Options,
    pub summary: Summary,
    /// What progress has shown, which never goes back.
    shown: Ahead,
    /// The count and the first of each kind.
    doubts: BTreeMap<Doubt, (u64, Option<Error>)>,
    /// The source that is being read, and how many have been.
    sighting: Option<Sighting>,
    sources: u64,
}

impl<'a> Reporter<'a> {
    pub(super) fn new(handler: &'a Handler<'a>, options: &'a Options) -> Reporter<'a> {
        let (summary, shown, doubts, sighting, sources) = Default::default();
        Reporter { handler, options, summary, shown, doubts, sighting, sources }
    }

    /// Takes the next chunk, and returns its failure.
    pub(super) fn record(
        &mut self,
        chunk: &mut Chunk,
        matched: u64,
        sightings: &mut Vec<Sighting>,
    ) -> Result<()> {
        self.summary.boards += chunk.boards_read;
        self.summary.matched += matched;
        self.summary.bytes += chunk.bytes;
        for note in chunk.notes.list.drain(..) {
            match note.remark {
                Remark::Warning(warning) => self.tell(Event::Warning(&warning))?,
                Remark::Skipped(error) => {
                    self.summary.skipped += 1;
                    self.tell(Event::Skipped(&error))?;
                }
                Remark::Doubt(doubt, first) => self.doubt(doubt, first),
            }
        }
        for next in sightings.drain(..) {
            match &mut self.sighting {
                Some(open) if Arc::ptr_eq(&open.source, &next.source) => {
                    open.has_mine |= next.has_mine
                }
                _ => {
                    self.close_source();
                    (self.sighting, self.sources) = (Some(next), self.sources + 1);
                }
            }
        }
        chunk.notes.failure.take().map_or(Ok(()), Err)?;
        self.progress(Ahead::default())
    }

    pub(super) fn progress(&mut self, ahead: Ahead) -> Result<()> {
        let boards = self.shown.boards.max(self.summary.boards + ahead.boards);
        let bytes = self.shown.bytes.max(self.summary.bytes + ahead.bytes);
        self.shown = Ahead { boards, bytes };
        self.tell(Event::Progress(&Summary { boards, bytes, ..self.summary }))
    }

    fn doubt(&mut self, doubt: Doubt, first: Option<Error>) {
        self.doubts.entry(doubt).or_insert((0, first)).0 += 1;
    }

    /// Notes that the source which was being read has ended.
    pub(super) fn close_source(&mut self) {
        if let Some(Sighting { source, has_mine: false, .. }) = self.sighting.take() {
            self.doubt(Doubt::NoMine, Some(Error::input("").in_file(&source)));
        }
    }

    pub(super) fn passed_over(&self) -> u64 {
        self.doubts.get(&Doubt::PassedOver).map_or(0, |(count, _)| *count)
    }

    /// Gives the warnings that count something over the whole run.
    pub(super) fn close(&mut self) -> Result<()> {
        for (doubt, (count, first)) in std::mem::take(&mut self.doubts) {
            let Some(first) = first else { continue };
            self.warn(match (doubt, count) {
                (Doubt::PassedOver, _) => Error::input(format_args!(
                    "passed over {} of no known format",
                    plural(count, "file")
                )),
                (Doubt::NoMine, _) => first.adding(&self.no_mine(count)),
                (_, 1) => first,
                _ => first.adding(&format!(" (the first of {count} like it)")),
            })?;
        }
        Ok(())
    }

    fn no_mine(&self, files: u64) -> String {
        let symbol = self.options.mine.as_ref().map(ToString::to_string).unwrap_or_default();
        let mut message = format!("the mine symbol {symbol} never occurs");
        if self.summary.skipped > 0 {
            message += " in a good board";
        }
        if self.sources > 1 {
            let others = if files > 1 {
                format!(" or in {}", plural(files - 1, "other file"))
            } else {
                String::new()
            };
            message += &format!(
                " here{others}; if some files are no layouts, pick those that are with --glob"
            );
        }
        message
    }

    /// Gives a warning, or under `strict` returns it as an error.
    pub(super) fn warn(&self, warning: Error) -> Result<()> {
        if self.options.rules.strict { Err(warning) } else { self.tell(Event::Warning(&warning)) }
    }

    fn tell(&self, event: Event<'_>) -> Result<()> {
        match (self.handler)(event) {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(()) => Err(Error::cancelled()),
        }
    }
}
