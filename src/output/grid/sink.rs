//! Writes the buffers of grids in order, under a header that may have to count them.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Seek, Write},
};

use super::{BoardRule, GridBuffer, GridScratch, GridWriter, Preamble, first_board, same_shape};
use crate::{Error, Result, bitmap::Shape, chunk::Chunk, output::document::Document};

pub(crate) struct GridSink<'a> {
    writer: &'a GridWriter,
    document: Document<'a>,
    count: Option<u64>,
    /// Holds the buffers while the header waits for their number.
    spool: Option<File>,
    /// The first board's.
    shape: Option<Shape>,
    /// For the header, should there be no board.
    expected: Option<Shape>,
    boards: u64,
}

impl<'a> GridSink<'a> {
    /// Starts the output for `count` boards of the `expected` shape, where those are known.
    pub(crate) fn open(
        writer: &'a GridWriter,
        output: &'a mut (dyn Write + Send),
        count: Option<u64>,
        expected: Option<Shape>,
    ) -> Result<GridSink<'a>> {
        let (header, spool) = match writer.header {
            Preamble::Fixed(header) => (header.to_vec(), None),
            Preamble::Counted(_) => (Vec::new(), count.is_none().then(tempfile::tempfile)),
        };
        let spool = spool.transpose().map_err(spool_error)?;
        let document = Document::new(output, header);
        Ok(GridSink { writer, document, count, spool, shape: None, expected, boards: 0 })
    }

    pub(crate) fn add(
        &mut self,
        chunk: &Chunk,
        buffer: &mut GridBuffer,
        scratch: &mut GridScratch,
    ) -> Result<()> {
        self.expected = self.expected.or(chunk.first_shape);
        self.write_chunk(chunk, buffer, scratch)?;
        self.document.flush_if(chunk.is_urgent)
    }

    fn write_chunk(
        &mut self,
        chunk: &Chunk,
        buffer: &mut GridBuffer,
        scratch: &mut GridScratch,
    ) -> Result<()> {
        let mut bytes = buffer.out.take();
        let Some((shape, label)) = first_board(chunk) else { return Ok(()) };
        let blame = |error: Error| chunk.batch.blame(label, error);
        match (self.shape, self.writer.boards) {
            (_, BoardRule::ExactlyOne) if self.boards + chunk.boards() > 1 => {
                return Err(not_one("more"));
            }
            (Some(first), BoardRule::OneShape) => same_shape(shape, first).map_err(blame)?,
            (Some(_), _) => {}
            (None, _) => {
                self.shape = Some(shape);
                self.set_header(self.count.unwrap_or(0));
                bytes = &bytes[usize::from(self.writer.is_spaced)..];
            }
        }
        self.boards += chunk.boards();
        self.write(bytes)?;
        while let Some(mark) = buffer.rest {
            self.writer.refill(mark, chunk, buffer, scratch);
            self.write(buffer.out.take())?;
        }
        Ok(())
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        match &mut self.spool {
            Some(spool) => spool.write_all(bytes).map_err(spool_error),
            None => self.document.write(bytes),
        }
    }

    pub(crate) fn close<T>(mut self, mut outcome: Result<T>) -> Result<T> {
        if self.writer.boards == BoardRule::ExactlyOne && self.boards == 0 {
            outcome = outcome.and(Err(not_one("none")));
        }
        if self.shape.is_none() {
            self.set_header(0);
        } else if let Some(spool) = self.spool.take() {
            self.set_header(self.boards);
            let copied = self.copy(spool);
            outcome = outcome.and_then(|value| copied.map(|()| value));
        }
        self.document.close(outcome, self.writer.footer)
    }

    fn set_header(&mut self, count: u64) {
        if let Preamble::Counted(header) = self.writer.header {
            self.document.header = header(count, self.shape.or(self.expected).unwrap_or_default());
        }
    }

    fn copy(&mut self, mut spool: File) -> Result<()> {
        spool.rewind().map_err(spool_error)?;
        let mut spool = BufReader::with_capacity(1 << 18, spool);
        while let bytes @ [_, ..] = spool.fill_buf().map_err(spool_error)? {
            let len = bytes.len();
            self.document.write(bytes)?;
            spool.consume(len);
        }
        Ok(())
    }
}

fn not_one(found: &str) -> Error {
    Error::input(format_args!(
        "this format holds exactly one board, and there are {found}; pick one with --where case=N"
    ))
}

pub(in crate::output) fn spool_error(error: io::Error) -> Error {
    Error::write(io::Error::new(
        error.kind(),
        format!("{error}, in a temporary file under {}", std::env::temp_dir().display()),
    ))
}
