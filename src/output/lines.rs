//! The formats that are a header and then some lines for each board.

use super::{
    buffer::Buffer,
    document::Document,
    encoding::{Encoding, Target},
};
use crate::{Error, Reason, Result, chunk::Chunk, memory::Footprint};

pub(crate) trait LineFormat: Sync {
    fn header(&self) -> Vec<u8>;

    /// Writes the next part of a chunk's lines. Returns the first row in which a field had to be kept
    /// from being a formula.
    fn write_lines(&self, chunk: &Chunk, lines: &mut Lines) -> Option<usize>;
}

/// A chunk's lines, or the next part of them.
///
/// Odds as CSV repeat the carried fields for every closed cell, so a chunk's lines can be far larger than
/// its input.
#[derive(Default)]
pub(crate) struct Lines {
    pub text: Buffer,
    /// The board and the cell with which the next part begins, if there is one.
    pub rest: Option<(usize, usize)>,
}

impl Footprint for Lines {
    fn footprint(&self) -> usize {
        self.text.footprint()
    }
}

impl<F: LineFormat> Encoding for F {
    type Part = Lines;
    type Scratch = ();
    type Sink<'o> = Document<'o>;

    fn begin<'o>(&self, target: Target<'o>) -> Result<Document<'o>> {
        Ok(Document::new(target.writer, self.header()))
    }

    fn encode(&self, chunk: &mut Chunk, lines: &mut Lines, (): &mut ()) {
        lines.text.clear();
        lines.rest = None;
        if let Some(board) =
            self.write_lines(chunk, lines).and_then(|row| chunk.batch.boards().nth(row))
        {
            let message = "a field that a spreadsheet would take for a formula has `'` before it; jsonl and Parquet output are exact";
            chunk.notes.doubt(board.first.case, Reason::Formula, || {
                chunk.batch.blame(board.first, Error::input(message))
            });
        }
    }

    fn append(
        &self,
        document: &mut Document<'_>,
        chunk: &Chunk,
        lines: &mut Lines,
        (): &mut (),
    ) -> Result<()> {
        if !chunk.table.is_empty() {
            document.write(lines.text.take())?;
        }
        while lines.rest.is_some() {
            self.write_lines(chunk, lines);
            document.write(lines.text.take())?;
        }
        document.flush_if(chunk.is_urgent)
    }

    fn finish<T>(&self, document: Document<'_>, outcome: Result<T>) -> Result<T> {
        document.close(outcome, b"")
    }
}
