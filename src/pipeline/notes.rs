//! What a chunk has to tell the user.

use std::sync::Arc;

use crate::{Error, input::records::layout::Schema};

/// A kind of warning that is given once a run, with its count and its first place.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Doubt {
    PassedOver,
    NoMine,
    FrameHeader,
    SizeLine,
    Coordinates,
    EmptyRecord,
    SpansLines,
    Formula,
    StartOnMine,
}

#[derive(Debug)]
pub(crate) enum Remark {
    Warning(Error),
    Skipped(Error),
    /// Only the first of its kind in a chunk needs its message.
    Doubt(Doubt, Option<Error>),
    /// A source begins, whose records are made of this.
    Schema(Arc<str>, Box<Schema>),
}

#[derive(Debug)]
pub(crate) struct Note {
    /// The case that it is about, or else the one that comes next.
    pub case: u64,
    pub remark: Remark,
}

#[derive(Debug, Default)]
pub(crate) struct Notes {
    /// By case, once the chunk's work is done.
    pub list: Vec<Note>,
    /// What ends the run, once the boards before it are answered.
    pub failure: Option<Error>,
    doubted: Vec<Doubt>,
}

impl Notes {
    pub(crate) fn clear(&mut self) {
        self.list.clear();
        self.doubted.clear();
        self.failure = None;
    }

    pub(crate) fn push(&mut self, case: u64, remark: Remark) {
        self.list.push(Note { case, remark });
    }

    pub(crate) fn doubt(&mut self, case: u64, doubt: Doubt, message: impl FnOnce() -> Error) {
        let is_first = !self.doubted.contains(&doubt);
        if is_first {
            self.doubted.push(doubt);
        }
        self.push(case, Remark::Doubt(doubt, is_first.then(message)));
    }

    /// The messages short of a failure.
    pub(crate) fn messages(&mut self) -> impl Iterator<Item = &mut Error> {
        self.list.iter_mut().filter_map(|note| match &mut note.remark {
            Remark::Warning(error) | Remark::Skipped(error) => Some(error),
            Remark::Doubt(_, error) => error.as_mut(),
            Remark::Schema(..) => None,
        })
    }

    /// Adds the cases that came before the chunk.
    pub(super) fn renumber(&mut self, cases_before: u64) {
        self.list.iter_mut().for_each(|note| note.case += cases_before);
        self.messages().for_each(|error| error.shift_case(cases_before));
        if let Some(failure) = &mut self.failure {
            failure.shift_case(cases_before);
        }
    }

    /// Forgets all that comes after a case.
    pub(super) fn end_at(&mut self, case: u64) {
        // With no board before it, the first source still gives the output its form.
        self.list.retain(|note| {
            note.case <= case || note.case == 1 && matches!(note.remark, Remark::Schema(..))
        });
        self.failure = None;
    }

    /// The boards that were skipped.
    pub(super) fn bad_boards(&self) -> u64 {
        let is_bad =
            |note: &&Note| matches!(&note.remark, Remark::Skipped(error) if error.case().is_some());
        self.list.iter().filter(is_bad).count() as u64
    }
}
