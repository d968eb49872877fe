//! Writes the buffers of grids in order, under a header that may have to count them.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Seek, SeekFrom, Write},
};

use super::{BoardRule, GridBuffer, GridScratch, GridWriter, Preamble, first_board, same_shape};
use crate::{Error, Result, bitmap::Shape, chunk::Chunk, output::document::Document};

/// How a header that states the number of boards comes by that number.
enum Count<'a> {
    /// The number is known from the start, or the header doesn't state it.
    Known(u64),
    /// The header is written at this offset of the file, and overwritten at the end.
    InPlace(&'a File, u64),
    /// The grids wait in a temporary file, and follow the header at the end.
    Spooled(File),
}

pub(crate) struct GridSink<'a> {
    writer: &'a GridWriter,
    document: Document<'a>,
    count: Count<'a>,
    /// The shape of the first board.
    shape: Option<Shape>,
    /// The shape that the header states if there is no board.
    expected: Option<Shape>,
    boards: u64,
}

impl<'a> GridSink<'a> {
    /// Starts the output for `count` boards of the `expected` shape, where those are known. `file` is the
    /// file behind `output`, if there is one.
    pub(crate) fn open(
        writer: &'a GridWriter,
        output: &'a mut (dyn Write + Send),
        file: Option<&'a File>,
        count: Option<u64>,
        expected: Option<Shape>,
    ) -> Result<GridSink<'a>> {
        let (header, count) = match (writer.header, count, file) {
            (Preamble::Fixed(header), ..) => (header, Count::Known(0)),
            (_, Some(count), _) => (&[][..], Count::Known(count)),
            (Preamble::Counted(header), None, Some(mut file)) if has_fixed_length(header) => {
                (&[][..], Count::InPlace(file, file.stream_position().map_err(Error::write)?))
            }
            _ => (&[][..], Count::Spooled(tempfile::tempfile().map_err(spool_error)?)),
        };
        let document = Document::new(output, header.to_vec());
        Ok(GridSink { writer, document, count, shape: None, expected, boards: 0 })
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
                self.set_header(if let Count::Known(count) = self.count { count } else { 0 });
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
        match &mut self.count {
            Count::Spooled(spool) => spool.write_all(bytes).map_err(spool_error),
            _ => self.document.write(bytes),
        }
    }

    pub(crate) fn close<T>(mut self, mut outcome: Result<T>) -> Result<T> {
        if self.writer.boards == BoardRule::ExactlyOne && self.boards == 0 {
            outcome = outcome.and(Err(not_one("none")));
        }
        let finished = match std::mem::replace(&mut self.count, Count::Known(self.boards)) {
            Count::Known(_) if self.shape.is_some() => Ok(()),
            count => {
                self.set_header(self.boards);
                match count {
                    Count::InPlace(file, offset) if self.shape.is_some() => {
                        self.overwrite(file, offset)
                    }
                    Count::Spooled(spool) => self.copy(spool),
                    _ => Ok(()),
                }
            }
        };
        let outcome = outcome.and_then(|value| finished.map(|()| value));
        self.document.close(outcome, self.writer.footer)
    }

    fn set_header(&mut self, count: u64) {
        if let Preamble::Counted(header) = self.writer.header {
            self.document.header = header(count, self.shape.or(self.expected).unwrap_or_default());
        }
    }

    fn overwrite(&mut self, mut file: &File, offset: u64) -> Result<()> {
        let header = std::mem::take(&mut self.document.header);
        let mut overwrite = || {
            let end = file.stream_position()?;
            file.seek(SeekFrom::Start(offset))?;
            file.write_all(&header)?;
            if file.stream_position()? != offset + header.len() as u64 {
                return Err(io::Error::other("the file was opened for appending"));
            }
            file.seek(SeekFrom::Start(end)).map(drop)
        };
        overwrite().map_err(Error::write)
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

/// Whether a header is as long for any number of boards of any shape, as an npy's is by its padding.
fn has_fixed_length(header: fn(u64, Shape) -> Vec<u8>) -> bool {
    let largest = Shape { rows: u32::MAX as usize, cols: u32::MAX as usize };
    header(0, Shape::default()).len() == header(u64::MAX, largest).len()
}

fn not_one(found: &str) -> Error {
    Error::input(format_args!(
        "this format holds exactly one board, and there are {found}; pick one with «where=case=N»"
    ))
}

pub(in crate::output) fn spool_error(error: io::Error) -> Error {
    Error::write(io::Error::new(
        error.kind(),
        format!("{error}, in a temporary file under {}", std::env::temp_dir().display()),
    ))
}
