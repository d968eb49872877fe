//! What a chunk has to tell the user.

use std::sync::Arc;

use crate::{Error, Reason};

#[derive(Debug)]
pub(crate) enum Content {
    Warning(Error),
    Skipped(Error),
    /// A warning that is given once for each run, with a count. Only the first in a chunk keeps its message.
    Doubt(Reason, Option<Error>),
    /// The first boards of a source have no mine. If the rest has none either, that is an error.
    NeedsMine(Arc<str>),
    /// A file in a folder is of no known format. Unless it is plainly no board, this has the reason why.
    PassedOver(Arc<str>, Option<Error>),
    /// A new source begins, and its records have this schema.
    Schema(Arc<str>, Box<Schema>),
}

#[derive(Debug)]
pub(crate) struct Note {
    /// The case that the note is about, or else the next case.
    pub case: u64,
    pub content: Content,
}

#[derive(Debug, Default)]
pub(crate) struct Notes {
    /// The notes. They are sorted by case once the chunk's work is done.
    pub list: Vec<Note>,
    /// The error that ends the run, once the boards before it have been answered.
    pub failure: Option<Error>,
    reasons_seen: Vec<Reason>,
}

impl Notes {
    pub(crate) fn clear(&mut self) {
        self.list.clear();
        self.reasons_seen.clear();
        self.failure = None;
    }

    pub(crate) fn push(&mut self, case: u64, content: Content) {
        self.list.push(Note { case, content });
    }

    pub(crate) fn doubt(&mut self, case: u64, doubt: Reason, message: impl FnOnce() -> Error) {
        let is_first = !self.reasons_seen.contains(&doubt);
        if is_first {
            self.reasons_seen.push(doubt);
        }
        self.push(case, Content::Doubt(doubt, is_first.then(message)));
    }

    pub(crate) fn messages(&mut self) -> impl Iterator<Item = &mut Error> {
        self.list.iter_mut().filter_map(|note| match &mut note.content {
            Content::Warning(error) | Content::Skipped(error) => Some(error),
            Content::Doubt(_, error) => error.as_mut(),
            Content::Schema(..) | Content::NeedsMine(_) | Content::PassedOver(..) => None,
        })
    }

    /// Adds the cases that came before the chunk.
    pub(crate) fn renumber(&mut self, cases_before: u64) {
        self.list.iter_mut().for_each(|note| note.case += cases_before);
        self.messages().for_each(|error| error.shift_case(cases_before));
        if let Some(failure) = &mut self.failure {
            failure.shift_case(cases_before);
        }
    }

    pub(crate) fn end_at(&mut self, case: u64) {
        // Even if no board is left, the first source's schema is needed to start the output.
        self.list.retain(|note| {
            note.case <= case || note.case == 1 && matches!(note.content, Content::Schema(..))
        });
        self.failure = None;
    }

    pub(crate) fn bad_boards(&self) -> u64 {
        let is_bad = |note: &&Note| matches!(&note.content, Content::Skipped(error) if error.case().is_some());
        self.list.iter().filter(is_bad).count() as u64
    }
}

/// The structure of an input's records. Inputs that are written to one output must agree on it.
#[derive(Debug, Clone)]
pub(crate) enum Schema {
    Json,
    /// The header's line, and its delimiter and column names.
    Csv(Vec<u8>, (u8, Vec<Vec<u8>>)),
    Typed(Arc<crate::columnar::Types>),
}
