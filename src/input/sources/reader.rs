//! Reads one input on all threads.
//!
//! A worker can't know what came before its piece, so it parses on a guess. When the piece's turn
//! comes, the one parser that has seen everything so far checks the guess, in constant time, and
//! adopts it. If the guess was wrong or met anything unusual, that parser reads the piece again.
//! Errors and warnings therefore always come from a parse in order, with true line numbers.

use std::{
    ops::Range,
    path::PathBuf,
    sync::{Arc, Mutex},
};

use crate::{
    Error, Result,
    input::{
        Options,
        bytes::{
            open::{Memory, Opened},
            pieces::Pieces,
        },
        formats::{self, Cut, Parser, npy::Array},
    },
    pipeline::{
        chunk::{Chunk, Note, Rules},
        driver::{Flow, lock},
        source::{Consumer, Source, Ticket},
    },
};

pub(crate) struct Reader<'a> {
    name: Arc<str>,
    pieces: Pieces<'a>,
    /// A parser that has seen nothing but the head.
    guesser: Box<dyn Parser>,
    parser: Mutex<Box<dyn Parser>>,
    cases: Mutex<u64>,
    /// Whether the input goes on past the last piece, in a part that another reader has.
    goes_on: bool,
    /// The bytes before the first piece, if they are another reader's.
    before: Option<usize>,
}

/// Reads an input, which is passed over if it is `optional` and of no known format.
pub(crate) fn feed(
    name: &Arc<str>,
    opened: Result<Opened<'_>>,
    optional: bool,
    options: &Options,
    consumer: &mut dyn Consumer,
) -> Result<Flow> {
    match opened.and_then(|opened| Reader::new(name, opened, optional, options)) {
        Ok(Some(reader)) => consumer.consume(&reader),
        Ok(None) => consumer.consume(&Unread { name, error: None }),
        Err(error) => consumer.consume(&Unread { name, error: Some(error) }),
    }
}

/// Reads a small input that is all in memory, on this thread.
pub(crate) fn read_whole(
    opened: &Opened<'_>,
    optional: bool,
    options: &Options,
    chunk: &mut Chunk,
) -> Result<()> {
    let Some(format) = formats::detect(opened.head(), opened.by_extension, optional, options)?
    else {
        chunk.passed_over += 1;
        return Ok(());
    };
    let (mut parser, start) = formats::open(format, opened.head(), options)?;
    let (mut bytes, mut gathered) = (&opened.bytes[opened.bom() + start..], Vec::new());
    if let Cut::Reordered { gather, .. } = parser.cut() {
        gather(bytes, 0..bytes.len(), &mut gathered)?;
        bytes = &gathered;
    }
    parser.parse(bytes, true, chunk)
}

impl<'a> Reader<'a> {
    fn new(
        name: &Arc<str>,
        opened: Opened<'a>,
        optional: bool,
        options: &Options,
    ) -> Result<Option<Reader<'a>>> {
        let open = |head: &[u8], format| {
            Ok((formats::open(format, head, options)?, formats::open(format, head, options)?.0))
        };
        let parsers = formats::detect(opened.head(), opened.by_extension, optional, options)
            .and_then(|format| format.map(|format| open(opened.head(), format)).transpose());
        let Ok(Some(((parser, start), guesser))) = parsers else {
            // A head that was cut short says little about the format.
            return opened.early_error().map_or(parsers.map(|_| None), Err);
        };
        let start = opened.bom() + start;
        let pieces = Pieces::new(opened, start, parser.cut(), options)?;
        Ok(Some(Reader::from_parts(name.clone(), pieces, [parser, guesser])))
    }

    /// Reads the boards that start in a range of a file's bytes. Returns `None` if there are none.
    pub(crate) fn part(
        name: &Arc<str>,
        opened: Opened<'a>,
        part: &Part,
        options: &Options,
    ) -> Result<Option<Reader<'a>>> {
        let len = opened.bytes.len() as u64;
        if opened.rest.is_some() || opened.stored_so_far() != len {
            return Err(cant_split());
        }
        let format = formats::detect(opened.head(), opened.by_extension, false, options)?
            .ok_or_else(cant_split)?;
        let open = || formats::open(format, opened.head(), options);
        let ((mut parser, header), (mut guesser, _)) = (open()?, open()?);
        let (head, origin) = (&opened.head()[header..], opened.bom() + header);
        let inseparable = guesser.resume(head, part.boards_before).ok_or_else(cant_split)?;

        let body = &opened.bytes[origin..];
        let offset =
            |at: u64| (at.min(len) as usize).saturating_sub(origin).max(inseparable).max(1);
        let start = match part.bytes.start {
            0 => Some(0),
            start => guesser.next_start(body, offset(start)..offset(part.bytes.end)),
        };
        let Some(start) = start.filter(|_| !part.bytes.is_empty()) else { return Ok(None) };
        let end = guesser.next_start(body, offset(part.bytes.end)..body.len().max(1));
        if start > 0 {
            parser.resume(head, part.boards_before);
        }
        let range = origin + start..origin + end.unwrap_or(body.len());
        let pieces = Pieces::in_memory(opened.bytes, range, parser.cut(), options);
        let reader = Reader::from_parts(name.clone(), pieces, [parser, guesser]);
        let before = Some(origin + start).filter(|_| start > 0);
        Ok(Some(Reader {
            cases: Mutex::new(part.boards_before),
            goes_on: end.is_some(),
            before,
            ..reader
        }))
    }

    pub(crate) fn array(array: Array, data: &'a [u8], options: &Options) -> Result<Reader<'a>> {
        let parsers = [array.parser(options)?, array.parser(options)?];
        let pieces =
            Pieces::in_memory(Memory::Borrowed(data), 0..data.len(), parsers[0].cut(), options);
        Ok(Reader::from_parts("<array>".into(), pieces, parsers))
    }

    fn from_parts(
        name: Arc<str>,
        pieces: Pieces<'a>,
        [parser, guesser]: [Box<dyn Parser>; 2],
    ) -> Reader<'a> {
        Reader {
            name,
            pieces,
            guesser,
            parser: Mutex::new(parser),
            cases: Mutex::new(0),
            goes_on: false,
            before: None,
        }
    }

    fn parse_in_order(&self, ticket: &Ticket, chunk: &mut Chunk) -> Result<()> {
        let is_end = ticket.last && ticket.error.is_none() && !self.goes_on;
        lock(&self.parser).parse(self.pieces.get(ticket), is_end, chunk)
    }

    fn settle(&self, ticket: &mut Ticket, chunk: &mut Chunk) -> Result<()> {
        if ticket.number > 0 {
            let adopted = match ticket.guess.take() {
                Some(guess) => lock(&self.parser).adopt(guess, chunk)?,
                None => false,
            };
            if !adopted {
                chunk.discard();
                chunk.batch.start_source(&self.name);
                self.parse_in_order(ticket, chunk)?;
            }
        }
        if ticket.last && self.goes_on && !lock(&self.parser).is_between_boards() {
            ticket.error.get_or_insert_with(cant_split);
        }
        ticket.error.take().map_or(Ok(()), Err)
    }
}

impl Source for Reader<'_> {
    fn claim(&self, ticket: &mut Ticket) -> Flow {
        self.pieces.claim(ticket);
        Flow::last_if(ticket.last)
    }

    fn parse(&self, ticket: &mut Ticket, chunk: &mut Chunk) {
        self.pieces.load(ticket);
        chunk.batch.start_source(&self.name);
        if ticket.number == 0 {
            ticket.error = self.parse_in_order(ticket, chunk).err().or(ticket.error.take());
        } else if !ticket.last {
            let rules = chunk.rules;
            chunk.rules = Rules { strict: true, keep_going: false, ..rules };
            ticket.guess = self.guesser.guess(self.pieces.get(ticket), ticket.range.start, chunk);
            chunk.rules = rules;
        }
    }

    fn confirm(&self, ticket: &mut Ticket, chunk: &mut Chunk) -> Flow {
        let flow = self.settle(ticket, chunk).map_err(|error| chunk.fail(error));
        if let Some(before) = self.before {
            // Only a failure is worth reading the rest of the file for its line number.
            chunk.failure.iter_mut().for_each(|error| {
                error.map_line(|line| Some(line + self.pieces.lines_before(before)))
            });
            chunk
                .notes
                .iter_mut()
                .for_each(|(Note::Warning(note) | Note::Skipped(note))| note.map_line(|_| None));
        }
        let mut cases = lock(&self.cases);
        (chunk.bytes, chunk.in_source_before) = (ticket.stored, *cases);
        *cases += chunk.cases();
        Flow::last_if(flow.is_err())
    }
}

fn cant_split() -> Error {
    Error::input("the file can't be split here; read on to its end as one part")
}

/// A share of a file.
pub(crate) struct Part {
    pub path: PathBuf,
    pub bytes: Range<u64>,
    pub boards_before: u64,
}

pub(crate) fn feed_part(
    part: &Part,
    options: &Options,
    consumer: &mut dyn Consumer,
) -> Result<Flow> {
    let name = part.path.to_string_lossy().into();
    match Opened::path(&part.path, options)
        .and_then(|opened| Reader::part(&name, opened, part, options))
    {
        Ok(Some(reader)) => consumer.consume(&reader),
        Ok(None) => Ok(Flow::More),
        Err(error) => Err(error.in_file(&name)),
    }
}

/// An input that has only an error to give, or that is passed over.
struct Unread<'a> {
    name: &'a Arc<str>,
    error: Option<Error>,
}

impl Source for Unread<'_> {
    fn claim(&self, _: &mut Ticket) -> Flow {
        Flow::Last
    }

    fn parse(&self, _: &mut Ticket, chunk: &mut Chunk) {
        chunk.batch.start_source(self.name);
        match &self.error {
            Some(error) => chunk.fail(error.clone()),
            None => chunk.passed_over += 1,
        }
    }
}
