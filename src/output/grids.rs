//! What the formats with a grid for each board have in common.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Seek, Write},
};

use super::{buffer::Buffer, document::Document};
use crate::{
    Error, Result,
    bitmap::{Bitmap, Shape},
    chunk::{Banding, Chunk, Slice},
    kernel::{counts::Counter, survey::Strip},
    simd::Level,
};

pub(super) type WriteSlice = Box<dyn Fn(&Slice<'_>, &mut Pen) + Sync>;

/// A format.
pub(crate) struct GridWriter {
    pub banding: Banding,
    pub expansion: usize,
    pub(super) header: Header,
    pub(super) boards: Boards,
    /// Refuses a shape that the format can't hold.
    pub(super) check: fn(Shape) -> Result<()>,
    /// Writes a board, or a band of one.
    pub(super) write: WriteSlice,
    /// Whether each board begins with a blank line, which the first then loses.
    pub(super) is_spaced: bool,
    pub(super) footer: &'static [u8],
}

pub(super) enum Header {
    Fixed(&'static [u8]),
    /// Made from the number of boards and the shape of the first.
    Counted(fn(u64, Shape) -> Vec<u8>),
}

/// What a format asks of its boards as a whole.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Boards {
    Any,
    OneShape,
    ExactlyOne,
}

/// What a format writes with.
#[derive(Default)]
pub(super) struct Pen {
    pub level: Level,
    pub out: Buffer,
    pub counter: Counter,
    /// For bytes on their way to `out`.
    pub row: Vec<u8>,
}

/// The output for one chunk.
#[derive(Default)]
pub(crate) struct Page {
    pen: Pen,
    spare: Bitmap,
}

impl GridWriter {
    pub(super) fn new(write: impl Fn(&Slice<'_>, &mut Pen) + Sync + 'static) -> GridWriter {
        GridWriter {
            banding: Banding::Always,
            expansion: 1,
            header: Header::Fixed(b""),
            boards: Boards::Any,
            check: |_| Ok(()),
            write: Box::new(write),
            is_spaced: false,
            footer: b"",
        }
    }

    /// In parallel: writes a chunk's boards to its page.
    pub(crate) fn fill(&self, chunk: &mut Chunk, Page { pen, spare }: &mut Page) {
        chunk.require(self.check);
        if let (Boards::OneShape, Some((first, _))) = (self.boards, first_board(chunk)) {
            chunk.require(|shape| same_shape(shape, first));
        }
        pen.level = chunk.rules.level;
        if let Some(band) = chunk.band() {
            (self.write)(&band, pen);
        }
        for board in chunk.batch.boards() {
            let strip = Strip::whole(chunk.batch.grid(&board, spare));
            (self.write)(&Slice { strip, label: board.first, top: 0, shape: board.shape }, pen);
        }
    }

    /// Starts the output for `count` boards, if that is known.
    pub(crate) fn open<'a>(
        &'a self,
        output: &'a mut (dyn Write + Send),
        count: Option<u64>,
    ) -> Result<Book<'a>> {
        let (header, spool) = match self.header {
            Header::Fixed(header) => (header.to_vec(), None),
            Header::Counted(_) => (Vec::new(), count.is_none().then(tempfile::tempfile)),
        };
        let spool = spool.transpose().map_err(spool_error)?;
        Ok(Book {
            writer: self,
            document: Document::new(output, header),
            count,
            spool,
            shape: None,
            boards: 0,
        })
    }
}

fn first_board(chunk: &Chunk) -> Option<(Shape, crate::batch::Label)> {
    let in_band = chunk.band().map(|band| (band.shape, band.label));
    in_band.or(chunk.batch.runs().first().map(|run| (run.shape, run.first)))
}

fn same_shape(shape: Shape, first: Shape) -> Result<()> {
    if shape != first {
        let message = format_args!(
            "an array's boards have one shape, but this is {shape}, and the first {first}"
        );
        return Err(Error::input(message));
    }
    Ok(())
}

fn spool_error(error: io::Error) -> Error {
    Error::write(io::Error::new(
        error.kind(),
        format!("{error}, in a temporary file under {}", std::env::temp_dir().display()),
    ))
}

/// The pages, in order.
pub(crate) struct Book<'a> {
    writer: &'a GridWriter,
    document: Document<'a>,
    count: Option<u64>,
    /// Holds the pages while the header waits for their number.
    spool: Option<File>,
    /// The first board's.
    shape: Option<Shape>,
    boards: u64,
}

impl Book<'_> {
    pub(crate) fn add(&mut self, chunk: &Chunk, page: &mut Page) -> Result<()> {
        let mut bytes = page.pen.out.take();
        let Some((shape, label)) = first_board(chunk) else { return Ok(()) };
        let blame = |error: Error| error.in_case(label.case).in_file(chunk.batch.source(label));
        match (self.shape, self.writer.boards) {
            (_, Boards::ExactlyOne) if self.boards + chunk.boards() > 1 => {
                return Err(not_one("more"));
            }
            (Some(first), Boards::OneShape) => same_shape(shape, first).map_err(blame)?,
            (Some(_), _) => {}
            (None, _) => {
                self.shape = Some(shape);
                self.set_header(self.count.unwrap_or(0));
                bytes = &bytes[usize::from(self.writer.is_spaced)..];
            }
        }
        self.boards += chunk.boards();
        match &mut self.spool {
            Some(spool) => spool.write_all(bytes).map_err(spool_error),
            None => self.document.write(bytes),
        }
    }

    pub(crate) fn close<T>(mut self, mut outcome: Result<T>) -> Result<T> {
        if self.writer.boards == Boards::ExactlyOne && self.boards == 0 {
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
        if let Header::Counted(header) = self.writer.header {
            self.document.header = header(count, self.shape.unwrap_or_default());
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
