//! An input whose format is yet to be told.

use std::sync::Arc;

use super::reader::{self, Reader};
use crate::{
    Error, Result,
    board::bitmap::Bitmap,
    input::{
        Collector, Options,
        bytes::open::{Memory, Opened},
        containers::{self, Container, Spooling},
        formats::{self, Format, parser::Cut},
        records::layout::Carry,
    },
    pipeline::{
        chunk::Chunk,
        notes::Doubt,
        source::{AnySource, Claim, Source},
    },
};

pub(crate) struct Opening<'a> {
    name: Arc<str>,
    opened: Result<Opened<'a>>,
    /// Whether it is passed over if it is of no known format.
    is_optional: bool,
    options: &'a Options,
    /// How much of a pipe's head has been found too little.
    seen: usize,
}

impl<'a> Opening<'a> {
    pub(crate) fn new(
        name: Arc<str>,
        opened: Result<Opened<'a>>,
        is_optional: bool,
        options: &'a Options,
    ) -> Opening<'a> {
        Opening { name, opened, is_optional, options, seen: 0 }
    }

    /// The length of a file that is small, even once decoded. It is then all in memory.
    pub(super) fn len_if_within(&mut self, most: usize) -> Option<usize> {
        let Ok(opened) = &mut self.opened else { return Some(0) };
        let is_whole =
            opened.stored_so_far() <= most as u64 && opened.read_head() && opened.rest.is_none();
        Some(opened.bytes.len())
            .filter(|&len| is_whole && len <= most && container(opened, self.options).is_none())
    }

    /// Reads a small file on this thread, unless the chunk has failed already.
    pub(super) fn read_whole(self, chunk: &mut Chunk) {
        if chunk.notes.failure.is_some() {
            return;
        }
        chunk.bytes += self.opened.as_ref().map_or(0, Opened::stored_so_far);
        let out = &mut Collector::new(chunk, &self.name, self.options.rules);
        let read =
            self.opened.and_then(|opened| match detect(&opened, self.is_optional, self.options)? {
                Some(format) => read_whole(&opened, format, self.options, out),
                None => pass_over(out),
            });
        read.unwrap_or_else(|error| out.fail(error));
    }

    /// Returns `None` for a file that is passed over.
    fn into_reader(self) -> Result<Option<AnySource<'a>>> {
        let mut opened = self.opened?;
        if let Some(container) = container(&opened, self.options) {
            return Ok(Some(Spooling::source(container, self.name, opened, None, self.options)));
        }
        let open = |format: Format| Ok((format, format.open(opened.head(), self.options)?));
        let parser = detect(&opened, self.is_optional, self.options)
            .and_then(|format| format.map(open).transpose());
        let Ok(Some((format, (parser, start)))) = parser else {
            // A head that was cut short says little about the format.
            return opened.early_error().map_or(parser.map(|_| None), Err);
        };
        let size = reader::piece_size(opened.head(), format, self.options);
        let start = opened.bom() + start;
        Ok(Some(Box::new(Reader::new(
            self.name,
            opened,
            (start, None),
            parser,
            size,
            self.options,
        )?)))
    }
}

impl<'a> Source<'a> for Opening<'a> {
    fn weight(&self) -> usize {
        2 * self.options.rules.weight
    }

    fn claim(mut self: Box<Self>) -> Claim<'a> {
        if let Ok(opened) = &mut self.opened
            && !opened.read_head()
            && (std::mem::replace(&mut self.seen, opened.bytes.len()) == opened.bytes.len()
                || !is_settled(opened, self.options))
        {
            return Claim::Again(self);
        }
        let (name, rules) = (self.name.clone(), self.options.rules);
        match self.into_reader() {
            Ok(Some(reader)) => Claim::Again(reader),
            unread => {
                let report = move |chunk: &mut Chunk| {
                    let out = &mut Collector::new(chunk, &name, rules);
                    unread.and_then(|_| pass_over(out)).unwrap_or_else(|error| out.fail(error));
                };
                Claim::independent(report, None)
            }
        }
    }
}

pub(super) fn container(opened: &Opened<'_>, options: &Options) -> Option<&'static Container> {
    containers::detect(opened.head(), opened.by_extension, options)
}

pub(super) fn detect(
    opened: &Opened<'_>,
    is_optional: bool,
    options: &Options,
) -> Result<Option<Format>> {
    formats::detect(opened.head(), opened.by_extension, is_optional, options)
}

fn pass_over(out: &mut Collector<'_>) -> Result<()> {
    out.doubt(Doubt::PassedOver, || Error::input("no known format"))
}

fn read_whole(
    opened: &Opened<'_>,
    format: Format,
    options: &Options,
    out: &mut Collector<'_>,
) -> Result<()> {
    let (mut parser, start) = format.open(opened.head(), options)?;
    let mut bytes = &opened.bytes[opened.bom() + start..];
    let mut gathered = Vec::new();
    if let Cut::Reordered { gather, .. } = parser.cut() {
        gather(bytes, 0..bytes.len(), &mut gathered, &mut |_| {})?;
        bytes = &gathered;
    }
    if options.layout.carry != Carry::AsText
        && let Some(schema) = parser.schema()
    {
        out.declare(schema);
    }
    parser.parse(bytes, true, out)
}

/// Whether the start of a pipe tells its format for good: it holds a whole board, or an error.
fn is_settled(opened: &Opened<'_>, options: &Options) -> bool {
    let head = opened.head();
    let format = detect(opened, false, options);
    let sample =
        format.ok().flatten().and_then(|format| reader::sample(head, head.len(), format, options));
    container(opened, options).is_none()
        && !formats::is_unsettled(head, options)
        && sample.is_some_and(|(chunk, _)| chunk.cases() > 0 || chunk.notes.failure.is_some())
}

/// Reads some bytes that must hold exactly one board, on this thread.
pub(crate) fn read_one(bytes: &[u8], options: &Options) -> Result<Bitmap> {
    let mut chunk = Chunk::default();
    let mut spare = Bitmap::default();
    let opened = Opened::whole(Memory::Borrowed(bytes), None);
    Opening::new("<input>".into(), Ok(opened), false, options).read_whole(&mut chunk);
    match (chunk.notes.failure, chunk.batch.runs()) {
        (Some(error), _) => Err(error),
        (_, [run]) if run.count == 1 => Ok(chunk.batch.grid(run, &mut spare).into()),
        _ => Err(Error::input(format_args!("expected one board, found {}", chunk.batch.len()))),
    }
}
