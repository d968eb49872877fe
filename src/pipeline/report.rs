//! Keeps the summary of a run, and tells its handler.

use std::{collections::BTreeMap, ops::ControlFlow, sync::Arc, time::Duration};

use super::{
    driver::Ahead,
    occurrences::{Occurrences, SourceMines},
    passed_over::PassedOver,
};
use crate::{
    Error, Reason, Result,
    chunk::{Chunk, notes::Content},
    error::plural,
    input::{Options, no_mine, settings::field_map::OPTIONAL},
    pool::Pool,
};

/// What a run has done.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The good boards that were read or generated.
    pub boards: u64,
    /// The good boards that met every condition.
    pub matched: u64,
    /// The bad boards and files that were skipped.
    pub skipped: u64,
    /// The bytes of input, as stored.
    pub bytes: u64,
    /// Time that threads spent in steps that only one thread can be in at a time.
    pub serial_time: Duration,
    /// Time that threads spent in the other steps.
    pub parallel_time: Duration,
}

impl Summary {
    pub(super) fn timed(self, pool: &Pool) -> Summary {
        let (serial_time, parallel_time) = pool.times();
        Summary { serial_time, parallel_time, ..self }
    }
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

pub(super) struct Reporter<'a> {
    handler: &'a Handler<'a>,
    options: &'a Options,
    pub summary: Summary,
    /// The progress that has been shown, which must never go backwards.
    shown: Ahead,
    /// For each kind of counted warning, its count and its first message.
    doubts: BTreeMap<Reason, (u64, Option<Error>)>,
    /// The source that is being read.
    source_mines: Option<SourceMines>,
    /// The sources that began without a mine.
    mineless: Vec<Arc<str>>,
    passed_over: PassedOver,
    /// Whether each field that a record may lack has occurred.
    fields: Vec<bool>,
}

impl<'a> Reporter<'a> {
    pub(super) fn new(handler: &'a Handler<'a>, options: &'a Options) -> Reporter<'a> {
        Reporter {
            handler,
            options,
            summary: Summary::default(),
            shown: Ahead::default(),
            doubts: BTreeMap::new(),
            source_mines: None,
            passed_over: PassedOver::default(),
            mineless: Vec::new(),
            fields: vec![false; options.field_map.paths().len() - OPTIONAL],
        }
    }

    /// Takes the next chunk, and returns its failure.
    pub(super) fn record(
        &mut self,
        chunk: &mut Chunk,
        matched: u64,
        occurrences: &mut Occurrences,
    ) -> Result<()> {
        self.summary.boards += chunk.boards_read;
        self.summary.matched += matched;
        self.summary.bytes += chunk.bytes;
        for note in chunk.notes.list.drain(..) {
            match note.content {
                Content::Warning(warning) => self.warn(warning)?,
                Content::Skipped(error) => self.skip(&error)?,
                Content::Doubt(doubt, first) => self.doubt(doubt, first),
                Content::NeedsMine(source) => self.mineless.push(source),
                Content::PassedOver(file, fault) => self.passed_over.add(file, fault),
                Content::Schema(..) => {}
            }
        }
        self.fields
            .iter_mut()
            .zip(&occurrences.fields)
            .for_each(|(known, occurs)| *known |= occurs);
        for next in occurrences.mines.drain(..) {
            match &mut self.source_mines {
                Some(open) if Arc::ptr_eq(&open.source, &next.source) => {
                    open.has_mine |= next.has_mine
                }
                _ => {
                    self.close_source()?;
                    self.passed_over.note_read(&next.source);
                    self.source_mines = Some(next);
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

    fn doubt(&mut self, doubt: Reason, first: Option<Error>) {
        self.doubts.entry(doubt).or_insert((0, first)).0 += 1;
    }

    fn skip(&mut self, error: &Error) -> Result<()> {
        self.summary.skipped += 1;
        self.tell(Event::Skipped(error))
    }

    /// Notes that the run is done with the source that was being read, at its end or before.
    pub(super) fn close_source(&mut self) -> Result<()> {
        let Some(SourceMines { source, has_mine, .. }) = self.source_mines.take() else {
            return Ok(());
        };
        let needs_mine =
            self.mineless.extract_if(.., |known| Arc::ptr_eq(known, &source)).count() > 0;
        match &self.options.mine {
            // Answers for this file have already been written, so even a run that keeps going must end.
            Some(mine) if needs_mine && !has_mine => Err(no_mine(mine).in_file(&source)),
            _ => Ok(()),
        }
    }

    /// Gives the errors and the warnings that depend on the whole run, which was to read `listed` files.
    pub(super) fn close(&mut self, listed: u64) -> Result<()> {
        if listed > 0 && self.passed_over.len() == listed {
            return Err(Error::input(format_args!(
                "found {}, of no known format; if they hold boards, name their format with «input-format», \
                 or their mine with «mine»",
                plural(listed, "file")
            ))
            .because(Reason::UnknownFormat));
        }
        let (faults, warning) = std::mem::take(&mut self.passed_over).judge();
        for fault in faults {
            if self.options.rules.keep_going { self.skip(&fault)? } else { return Err(fault) }
        }
        let fields = std::mem::take(&mut self.fields).into_iter().enumerate();
        for (place, _) in fields.filter(|&(_, occurs)| !occurs && self.summary.boards > 0) {
            let error = self.options.field_map.in_no_record(OPTIONAL + place);
            // Another share of the input may have the field, which only the caller can know.
            if self.options.is_share {
                self.tell(Event::Warning(&error))?
            } else {
                return Err(error);
            }
        }
        warning.into_iter().try_for_each(|warning| self.warn(warning))?;
        for (doubt, (count, first)) in std::mem::take(&mut self.doubts) {
            let Some(first) = first else { continue };
            let warning = match (doubt, count) {
                (Reason::Formula, _) | (_, 1) => first,
                _ => first.with_suffix(&format!(" (the first of {count} like it)")),
            };
            self.warn(warning.because(doubt))?;
        }
        Ok(())
    }

    /// Warns of winners that failed late, when the runners-up that could replace them were already dropped.
    pub(super) fn warn_of_lost_winners(&self, skipped_before: u64) -> Result<()> {
        let lost = self.summary.skipped - skipped_before;
        let message = format!(
            "the ranking is {} short, since others don't move up for those that are skipped after it",
            plural(lost, "board")
        );
        if lost > 0 { self.warn(Error::input(message).because(Reason::FewMatches)) } else { Ok(()) }
    }

    pub(super) fn warn(&self, warning: Error) -> Result<()> {
        debug_assert!(Reason::OF_WARNINGS.contains(&warning.reason()), "{warning}");
        if self.options.rules.strict { Err(warning) } else { self.tell(Event::Warning(&warning)) }
    }

    fn tell(&self, event: Event<'_>) -> Result<()> {
        match (self.handler)(event) {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(()) => Err(Error::cancelled()),
        }
    }
}
