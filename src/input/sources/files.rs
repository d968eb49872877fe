//! Many files as one source. Small ones go several to a chunk, and any other is a source itself.

use std::{ops::Range, sync::Arc};

use super::{
    listing::Listing,
    unread::{Rest, Unread},
};
use crate::{
    chunk::{
        Chunk,
        source::{AnySource, Claim, Source},
    },
    input::Options,
};

/// The files that one thread opens at a time.
const FILES_PER_TURN: usize = 32;

/// A piece takes no more files once it is this full.
const FULL_ENOUGH: f64 = 0.75;

pub(crate) struct Files<'a> {
    listing: Arc<Listing>,
    range: Range<usize>,
    /// The file before the range, if it was opened and turned out not to be small.
    large: Option<Unread<'a>>,
    options: &'a Options,
}

impl<'a> Files<'a> {
    pub(crate) fn new(listing: Listing, options: &'a Options) -> Files<'a> {
        Files { range: 0..listing.entries.len(), listing: Arc::new(listing), large: None, options }
    }
}

impl<'a> Source<'a> for Files<'a> {
    fn weight(&self) -> usize {
        4 * self.options.rules.weight
    }

    /// The size of a file isn't known until it is opened, so each counts as one piece.
    fn bytes_left(&self) -> Option<u64> {
        Some(self.range.len() as u64 * self.options.rules.chunk_size as u64)
    }

    fn claim(mut self: Box<Self>) -> Claim<'a> {
        if self.range.len() > FILES_PER_TURN {
            let range = self.range.start..self.range.start + FILES_PER_TURN;
            self.range.start = range.end;
            let front =
                Files { listing: self.listing.clone(), range, large: None, options: self.options };
            return Claim::Split(Box::new(front), self);
        }
        let (mut small, mut filled) = (Vec::new(), 0.0);
        while self.large.is_none()
            && filled < FULL_ENOUGH
            && let Some(next) = self.range.next()
        {
            let entry = &self.listing.entries[next];
            let mut file = Unread::new(
                entry.name(),
                self.listing.open(entry, self.options),
                entry.is_optional,
                self.options,
            );
            match file.share_of_piece(self.listing.entries.len() - next - 1) {
                Some(share) => {
                    filled += share;
                    small.push(file);
                }
                None => self.large = Some(file),
            }
        }
        if !small.is_empty() {
            let has_more = self.large.is_some() || !self.range.is_empty();
            let (mut small, mut rest) = (small.into_iter(), None::<Rest>);
            let parse = move |chunk: &mut Chunk| {
                rest = rest.take().and_then(|rest| rest.read(chunk));
                while rest.is_none()
                    && let Some(file) = small.next()
                {
                    rest = file.read_whole(chunk);
                }
            };
            return Claim::resumable(parse, has_more.then_some(self));
        }
        match self.large.take().map(|file| -> AnySource<'a> { Box::new(file) }) {
            Some(file) if self.range.is_empty() => Claim::Again(file),
            Some(file) => Claim::Split(file, self),
            None => Claim::End,
        }
    }
}
