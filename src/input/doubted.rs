//! A source that begins with a warning about the whole of it.

use std::sync::Arc;

use super::{Collector, Rules};
use crate::{
    Error, Reason,
    chunk::{
        Chunk,
        source::{AnySource, Claim, Source},
    },
};

pub(super) struct Doubted<'a> {
    doubt: Error,
    name: Arc<str>,
    rules: Rules,
    rest: AnySource<'a>,
}

impl<'a> Doubted<'a> {
    pub(super) fn source(
        doubt: Option<Error>,
        name: Arc<str>,
        rules: Rules,
        rest: AnySource<'a>,
    ) -> AnySource<'a> {
        match doubt {
            Some(doubt) => Box::new(Doubted { doubt, name, rules, rest }),
            None => rest,
        }
    }
}

impl<'a> Source<'a> for Doubted<'a> {
    fn weight(&self) -> usize {
        0
    }

    fn claim(self: Box<Self>) -> Claim<'a> {
        let Doubted { doubt, name, rules, rest } = *self;
        // Only a guess fails at a doubt.
        let warn = move |chunk: &mut Chunk| {
            _ = Collector::new(chunk, &name, rules).doubt(Reason::Positions, || doubt)
        };
        Claim::independent(warn, Some(rest))
    }
}
