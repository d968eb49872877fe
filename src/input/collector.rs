//! What parsers put boards into, and the policy for bad ones.

use std::sync::Arc;

use super::{doubts::JUDGED_BOARDS, options::Rules};
use crate::{
    Error, Reason, Result,
    batch::Batch,
    chunk::{
        Chunk,
        band::Band,
        notes::{Content, Note, Notes, Schema},
    },
};

pub(crate) struct Collector<'a> {
    pub band: &'a mut Band,
    pub batch: &'a mut Batch,
    notes: &'a mut Notes,
    pub rules: Rules,
    /// A guess gives up at a warning. It may skip bad boards, with lines that count from its start.
    pub is_guess: bool,
    /// Whether the input has paused, so that no complete board should be put off.
    pub is_urgent: bool,
    is_full: &'a mut bool,
    /// The cases that the source had before this chunk.
    in_source_before: u64,
}

impl<'a> Collector<'a> {
    /// Starts to add the boards of a source to a chunk.
    pub(crate) fn new(chunk: &'a mut Chunk, source: &Arc<str>, rules: Rules) -> Collector<'a> {
        chunk.batch.start_source(source);
        Collector::resume(chunk, rules)
    }

    /// Goes on with the chunk's last source.
    pub(crate) fn resume(
        Chunk { band, batch, notes, is_urgent, is_full, numbering, .. }: &'a mut Chunk,
        rules: Rules,
    ) -> Collector<'a> {
        let (is_urgent, in_source_before) = (*is_urgent, numbering.in_source_before);
        Collector {
            band,
            batch,
            notes,
            rules,
            is_guess: false,
            is_urgent,
            is_full,
            in_source_before,
        }
    }

    pub(crate) fn guessing(self) -> Collector<'a> {
        Collector { is_guess: true, ..self }
    }

    /// Tells whether another record may be added, as a few bytes can stand for a large board. If not,
    /// the chunk ends before its piece does. The parser then keeps the rest, and is called again.
    #[inline]
    pub(crate) fn takes_more(&mut self) -> bool {
        const FULL_WORDS: usize = 1 << 20;
        *self.is_full = self.batch.word_count() > FULL_WORDS;
        !*self.is_full
    }

    pub(crate) fn is_full(&self) -> bool {
        *self.is_full
    }

    /// The case that is being read, counting from the start of the chunk.
    fn case(&self) -> u64 {
        u64::from(self.band.is_last()) + self.batch.cases() + 1
    }

    /// Whether the board that is being read gets a warning if it looks like coordinates. Telling that
    /// takes the values of its cells, which the fast paths don't keep.
    #[inline]
    pub(crate) fn judges_pairs(&self) -> bool {
        let in_chunk = || u64::from(self.band.is_last()) + self.batch.cases_in_source();
        self.rules.doubts_pairs
            && !self.is_guess
            && self.in_source_before + in_chunk() < JUDGED_BOARDS
    }

    /// Whether a guess has read boards that it had to judge, as it could not know.
    pub(crate) fn has_unjudged_pairs(&self) -> bool {
        let mut shapes =
            self.batch.runs().iter().map(|run| run.shape).chain([self.band.fresh.shape()]);
        self.rules.doubts_pairs
            && self.in_source_before < JUDGED_BOARDS
            && shapes.any(|shape| shape.cols == 2)
    }

    /// Pins an error on the board that is being read.
    pub(crate) fn blame(&self, error: Error) -> Error {
        error.in_case(self.case())
    }

    /// Records a warning, or under `strict` returns it as an error.
    pub(crate) fn warn(&mut self, warning: Error) -> Result<()> {
        if self.rules.strict || self.is_guess {
            return Err(warning);
        }
        self.notes
            .push(self.case(), Content::Warning(warning.in_file(self.batch.current_source())));
        Ok(())
    }

    /// Counts something that is warned of once a run.
    pub(crate) fn doubt(&mut self, doubt: Reason, message: impl FnOnce() -> Error) -> Result<()> {
        if self.is_guess {
            return Err(message());
        }
        self.notes.doubt(self.case(), doubt, || message().in_file(self.batch.current_source()));
        Ok(())
    }

    /// Says what the records that follow are made of.
    pub(crate) fn declare(&mut self, schema: Schema) {
        self.notes.push(
            self.case(),
            Content::Schema(self.batch.current_source().clone(), Box::new(schema)),
        );
    }

    pub(crate) fn note_count(&self) -> usize {
        self.notes.list.len()
    }

    /// Gives the messages of a guess their true places: its piece began after so many lines, and
    /// after so many bytes of the next.
    pub(crate) fn place_guess(&mut self, lines: u64, columns: usize) {
        self.notes.messages().for_each(|message| message.shift_place(lines, columns as u64));
    }

    /// Gives the last doubt a place, which takes too long to work out for every record.
    pub(crate) fn amend_last_note(&mut self, place: impl FnOnce(Error) -> Error) {
        if let Some(Note { content: Content::Doubt(_, message), .. }) = self.notes.list.last_mut() {
            *message = message.take().map(place);
        }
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
        let case = self.case();
        let error = error.in_file(self.batch.current_source());
        if !self.rules.keep_going {
            self.notes.failure = Some(error);
            return;
        }
        if error.case().is_some() {
            self.batch.skip();
        }
        self.notes.push(case, Content::Skipped(error));
    }
}
