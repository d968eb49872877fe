//! What parsers put boards into, and the policy for bad ones.

use std::sync::Arc;

use crate::{
    Error, Reason, Result,
    batch::Batch,
    chunk::{
        Chunk,
        band::Band,
        notes::{Content, Notes, Schema},
    },
    input::settings::options::Rules,
};

pub(crate) struct Collector<'a> {
    pub band: &'a mut Band,
    pub batch: &'a mut Batch,
    notes: &'a mut Notes,
    pub rules: Rules,
    /// Whether the parse is speculative. It then gives up at a warning, and its line numbers count from its
    /// piece.
    pub is_guess: bool,
    /// Whether the input has paused, so that no complete board should be put off.
    pub is_urgent: bool,
    is_full: &'a mut bool,
}

impl<'a> Collector<'a> {
    pub(crate) fn new(chunk: &'a mut Chunk, source: &Arc<str>, rules: Rules) -> Collector<'a> {
        chunk.batch.start_source(source);
        Collector::resume(chunk, rules)
    }

    pub(crate) fn resume(
        Chunk { band, batch, notes, is_urgent, is_full, .. }: &'a mut Chunk,
        rules: Rules,
    ) -> Collector<'a> {
        Collector { band, batch, notes, rules, is_guess: false, is_urgent: *is_urgent, is_full }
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

    /// Notes that the current source begins without a mine, and is refused unless it has one further on.
    pub(crate) fn require_mine(&mut self) {
        self.notes.push(self.case(), Content::NeedsMine(self.batch.current_source().clone()));
    }

    /// Notes that the current source is of no known format. It has a `fault` if it may be meant as a board.
    pub(crate) fn pass_over(&mut self, fault: Option<Error>) {
        let source = self.batch.current_source().clone();
        self.notes.push(self.case(), Content::PassedOver(source, fault));
    }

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
        self.batch.lines_before = Some(lines);
    }

    /// Skips the board that is being read under `keep_going`, and otherwise returns its error.
    pub(crate) fn reject(&mut self, error: Error) -> Result<()> {
        self.skip(self.blame(error))
    }

    /// Reports an error that costs no other board under `keep_going`, and otherwise returns it.
    pub(crate) fn skip(&mut self, error: Error) -> Result<()> {
        if !self.rules.keep_going {
            return Err(error);
        }
        self.record(error);
        Ok(())
    }

    /// Records an error that ends the current file, and unless `keep_going` the run.
    pub(crate) fn fail(&mut self, error: Error) {
        self.fail_in("file", error);
    }

    /// As [`Collector::fail`], for an error that ends some `part` of the input.
    pub(crate) fn fail_in(&mut self, part: &str, error: Error) {
        match self.rules.keep_going {
            true => self.record(error.with_suffix(&format!("; the rest of the {part} is skipped"))),
            false => self.record(error),
        }
    }

    fn record(&mut self, error: Error) {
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
