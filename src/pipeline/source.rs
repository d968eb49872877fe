//! The interface between the inputs and the pipeline.

use std::{any::Any, ops::Range};

use super::{chunk::Chunk, driver::Flow};
use crate::{Error, Result};

/// A numbered share of a source, with the source's notes on it from one stage to the next.
#[derive(Default)]
pub(crate) struct Ticket {
    pub number: u64,
    pub last: bool,
    /// Where the share lies in the source's bytes.
    pub range: Range<usize>,
    /// The bytes, if they had to be read.
    pub buffer: Vec<u8>,
    /// How many bytes of the input, as stored, the share stands for.
    pub stored: u64,
    /// What went wrong after the bytes were read.
    pub error: Option<Error>,
    pub guess: Option<Box<dyn Any + Send>>,
}

/// Yields chunks in three steps, of which only the middle one should take time.
pub(crate) trait Source: Sync {
    /// In order: takes the next share.
    fn claim(&self, ticket: &mut Ticket) -> Flow;

    /// In parallel: turns a share into boards, as well as can be without knowing what came before.
    fn parse(&self, ticket: &mut Ticket, chunk: &mut Chunk);

    /// In order: makes the chunk right.
    fn confirm(&self, _ticket: &mut Ticket, _chunk: &mut Chunk) -> Flow {
        Flow::More
    }
}

/// What an input needs from the pipeline.
pub(crate) trait Consumer {
    /// Takes a source to its end. Returns `Flow::Last` if nothing more is wanted.
    fn consume(&mut self, source: &dyn Source) -> Result<Flow>;

    fn pool(&self) -> Option<&rayon::ThreadPool>;
}
