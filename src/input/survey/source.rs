//! Passes the survey's findings down the pipeline.

use std::sync::Arc;

use super::Findings;
use crate::{
    chunk::{
        Chunk,
        source::{AnySource, Claim, Source},
    },
    input::{Collector, Rules},
};

/// A source that begins with a piece of no boards, which carries the survey's findings.
pub(in crate::input) struct Surveyed<'a> {
    findings: Findings,
    name: Arc<str>,
    rules: Rules,
    rest: AnySource<'a>,
}

impl<'a> Surveyed<'a> {
    pub(in crate::input) fn source(
        findings: Findings,
        name: Arc<str>,
        rules: Rules,
        rest: AnySource<'a>,
    ) -> AnySource<'a> {
        if findings.needs_mine { Box::new(Surveyed { findings, name, rules, rest }) } else { rest }
    }
}

impl<'a> Source<'a> for Surveyed<'a> {
    fn weight(&self) -> usize {
        0
    }

    fn bytes_left(&self) -> Option<u64> {
        self.rest.bytes_left()
    }

    fn claim(self: Box<Self>) -> Claim<'a> {
        let Surveyed { findings, name, rules, rest } = *self;
        let note = move |chunk: &mut Chunk| findings.note(&mut Collector::new(chunk, &name, rules));
        Claim::independent(note, Some(rest))
    }
}
