//! The one place where output is written.

use std::io::Write;

use crate::{Error, Result};

/// An output with a header, which is held back until there is a body or the run has succeeded.
pub(crate) struct Document<'a> {
    output: &'a mut (dyn Write + Send),
    pub header: Vec<u8>,
}

impl<'a> Document<'a> {
    pub(crate) fn new(output: &'a mut (dyn Write + Send), header: Vec<u8>) -> Document<'a> {
        Document { output, header }
    }

    pub(crate) fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.output.write_all(&std::mem::take(&mut self.header)).map_err(Error::write)?;
        self.output.write_all(bytes).map_err(Error::write)
    }

    pub(crate) fn flush_if(&mut self, is_urgent: bool) -> Result<()> {
        if is_urgent { self.output.flush().map_err(Error::write) } else { Ok(()) }
    }

    /// Flushes what was written, after `footer` if the run succeeded.
    pub(crate) fn close<T>(mut self, outcome: Result<T>, footer: &[u8]) -> Result<T> {
        let outcome = outcome.and_then(|value| self.write(footer).map(|()| value));
        let flushed = self.output.flush().map_err(Error::write);
        outcome.and_then(|value| flushed.map(|()| value))
    }
}
