//! Writes the buffers of grids in order, under a header that may have to count them.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Seek, SeekFrom, Write},
};

use super::{BoardRule, GridBuffer, GridScratch, GridWriter, Preamble, first_board, same_shape};
use crate::{
    Error, Result,
    bitmap::Shape,
    chunk::Chunk,
    output::{
        document::Document,
        encoding::{Encoding, Target},
    },
    simd::Backend,
};

/// How a header that states the number of boards comes by that number.
enum Count<'a> {
    /// The number is known from the start, or the header doesn't state it.
    Known(u64),
    /// The header is written at this offset of the file, and overwritten at the end.
    InPlace(&'a File, u64),
    /// The grids wait in a temporary file, and follow the header at the end.
    Spooled(File),
}

/// A format of grids, with what a run's threads need to write it.
pub(crate) struct Grids {
    pub writer: GridWriter,
    pub backend: Backend,
    pub chunk_size: usize,
}

pub(crate) struct GridSink<'a> {
    header: Preamble,
    document: Document<'a>,
    count: Count<'a>,
    /// The shape of the first board.
    shape: Option<Shape>,
    /// The shape that the header states if there is no board.
    expected: Option<Shape>,
    boards: u64,
}

impl Encoding for Grids {
    type Part = GridBuffer;
    type Scratch = GridScratch;
    type Sink<'o> = GridSink<'o>;

    fn begin<'o>(&self, target: Target<'o>) -> Result<GridSink<'o>> {
        let (fixed, count) = match (self.writer.header, target.count, target.file) {
            (Preamble::Fixed(header), ..) => (header, Count::Known(0)),
            (_, Some(count), _) => (&[][..], Count::Known(count)),
            (Preamble::Counted(header), None, Some(mut file)) if has_fixed_length(header) => {
                (&[][..], Count::InPlace(file, file.stream_position().map_err(Error::write)?))
            }
            _ => (&[][..], Count::Spooled(tempfile::tempfile().map_err(spool_error)?)),
        };
        let (header, document) = (self.writer.header, Document::new(target.writer, fixed.to_vec()));
        Ok(GridSink { header, document, count, shape: None, expected: target.shape, boards: 0 })
    }

    fn encode(&self, chunk: &mut Chunk, buffer: &mut GridBuffer, scratch: &mut GridScratch) {
        (scratch.backend, scratch.chunk_size) = (self.backend, self.chunk_size);
        self.writer.fill(chunk, buffer, scratch);
    }

    fn append(
        &self,
        sink: &mut GridSink<'_>,
        chunk: &Chunk,
        buffer: &mut GridBuffer,
        scratch: &mut GridScratch,
    ) -> Result<()> {
        (scratch.backend, scratch.chunk_size) = (self.backend, self.chunk_size);
        sink.expected = sink.expected.or(chunk.first_shape);
        sink.write_chunk(&self.writer, chunk, buffer, scratch)?;
        sink.document.flush_if(chunk.is_urgent)
    }

    fn finish<T>(&self, mut sink: GridSink<'_>, mut outcome: Result<T>) -> Result<T> {
        if self.writer.boards == BoardRule::ExactlyOne && sink.boards == 0 {
            outcome = outcome.and(Err(not_one("none")));
        }
        let finished = sink.settle_header();
        sink.document.close(outcome.and_then(|value| finished.map(|()| value)), self.writer.footer)
    }
}

impl GridSink<'_> {
    fn write_chunk(
        &mut self,
        writer: &GridWriter,
        chunk: &Chunk,
        buffer: &mut GridBuffer,
        scratch: &mut GridScratch,
    ) -> Result<()> {
        let mut bytes = buffer.out.take();
        let Some((shape, label)) = first_board(chunk) else { return Ok(()) };
        let blame = |error: Error| chunk.batch.blame(label, error);
        match (self.shape, writer.boards) {
            (_, BoardRule::ExactlyOne) if self.boards + chunk.boards() > 1 => {
                return Err(not_one("more"));
            }
            (Some(first), BoardRule::OneShape) => same_shape(shape, first).map_err(blame)?,
            (Some(_), _) => {}
            (None, _) => {
                self.shape = Some(shape);
                self.set_header(if let Count::Known(count) = self.count { count } else { 0 });
                bytes = &bytes[usize::from(writer.is_spaced)..];
            }
        }
        self.boards += chunk.boards();
        self.write(bytes)?;
        while let Some(mark) = buffer.rest {
            writer.refill(mark, chunk, buffer, scratch);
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

    /// Writes a header that had to wait for the number of boards.
    fn settle_header(&mut self) -> Result<()> {
        match std::mem::replace(&mut self.count, Count::Known(self.boards)) {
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
        }
    }

    fn set_header(&mut self, count: u64) {
        if let Preamble::Counted(header) = self.header {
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
