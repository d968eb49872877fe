//! An input whose format is yet to be told.

use std::{path::Path, sync::Arc};

use super::{head::Head, reader::Reader};
use crate::{
    Error, Result,
    bitmap::Bitmap,
    chunk::{
        Chunk,
        source::{Claim, Source},
    },
    input::{
        Collector, Options, Rules,
        bytes::{
            cut::Cut,
            open::{HEAD, Memory, Opened, USUAL_WINDOW},
        },
        containers::Spooling,
        detect,
        parse::parser::Parser,
        survey::Surveyed,
        text::significant_lines,
    },
};

/// The most of a stream that is read ahead, so that the survey gets to see its first boards.
const LONGEST_HEAD: usize = 16 << 20;

pub(crate) struct Unread<'a> {
    name: Arc<str>,
    opened: Result<Opened<'a>>,
    is_optional: bool,
    options: &'a Options,
    /// What is known of the bytes that have been read so far, if they have been looked at.
    head: Option<Head>,
    /// The length at which a pipe's head was last found too short to tell the format.
    seen: usize,
    /// How much of a stream to read before it is surveyed.
    head_len: usize,
}

impl<'a> Unread<'a> {
    pub(crate) fn new(
        name: Arc<str>,
        opened: Result<Opened<'a>>,
        is_optional: bool,
        options: &'a Options,
    ) -> Unread<'a> {
        Unread { name, opened, is_optional, options, head: None, seen: 0, head_len: HEAD }
    }

    /// What share of a piece a small file takes up. Such a file is then all in memory, even if it had to
    /// be decoded. `files_left` tells whether pieces may be large.
    pub(super) fn share_of_piece(&mut self, files_left: usize) -> Option<f64> {
        let Ok(opened) = &mut self.opened else { return Some(0.0) };
        let rules = self.options.rules;
        // A few bytes can stand for a board, so a piece of files that are not sampled is kept short.
        let unsampled = rules.chunk_size / 16;
        if opened.window <= USUAL_WINDOW && opened.stored_so_far() <= unsampled as u64 {
            opened.read_head(HEAD);
        }
        if opened.rest.is_some() || detect::container(opened, self.options).is_some() {
            return None;
        }
        let len = opened.bytes.len();
        let piece = if len <= unsampled {
            unsampled
        } else {
            let head = self.head.insert(Head::new(opened, self.is_optional, self.options).ok()??);
            let sizes = head.piece_sizes(opened, self.options);
            rules.piece_size(sizes, (len as u64).saturating_mul(files_left as u64))
        };
        (len <= piece).then(|| len as f64 / piece.max(1) as f64)
    }

    /// Reads a small file on this thread, unless the chunk has failed already. Returns the rest of
    /// it if the chunk is full.
    pub(super) fn read_whole(self, chunk: &mut Chunk) -> Option<Rest> {
        if chunk.notes.failure.is_some() {
            return None;
        }
        chunk.bytes += self.opened.as_ref().map_or(0, Opened::stored_so_far);
        let before = chunk.cases();
        let out = &mut Collector::new(chunk, &self.name, self.options.rules);
        let read = self.opened.and_then(|mut opened| {
            match examine(self.head, &mut opened, self.is_optional, self.options)? {
                Some(mut head) => {
                    head.judge(&opened, self.options)?.note(out);
                    read_whole(&opened.bytes[head.offset..], &mut *head.parser, self.options, out)?;
                    Ok(Some(head.parser))
                }
                None => {
                    out.pass_over(fault(&self.name, &opened, self.options));
                    Ok(None)
                }
            }
        });
        let parser = read.map_err(|error| out.fail(error)).ok()??;
        chunk.is_full.then(|| Rest {
            name: self.name,
            parser,
            rules: self.options.rules,
            cases: chunk.cases() - before,
        })
    }

    fn into_reader(self) -> Result<Claim<'a>> {
        let mut opened = self.opened?;
        if let Some(container) = detect::container(&opened, self.options) {
            return Ok(Claim::Again(Spooling::source(
                container,
                self.name,
                opened,
                None,
                self.options,
            )));
        }
        let Some(head) = examine(self.head, &mut opened, self.is_optional, self.options)? else {
            let (fault, rules) = (fault(&self.name, &opened, self.options), self.options.rules);
            let note =
                move |chunk: &mut Chunk| Collector::new(chunk, &self.name, rules).pass_over(fault);
            return Ok(Claim::independent(note, None));
        };
        let is_full = opened.rest.is_some() && opened.bytes.len() == self.head_len;
        if is_full && self.head_len < LONGEST_HEAD && head.is_too_short(&opened, self.options) {
            let head_len = 8 * self.head_len;
            return Ok(Claim::Again(Box::new(Unread {
                opened: Ok(opened),
                head: None,
                head_len,
                ..self
            })));
        }
        let (findings, sizes) =
            (head.judge(&opened, self.options)?, head.piece_sizes(&opened, self.options));
        let reader = Reader::new(
            self.name.clone(),
            opened,
            (head.offset, None),
            head.parser,
            sizes,
            self.options,
        )?;
        Ok(Claim::Again(Surveyed::source(
            findings,
            self.name,
            self.options.rules,
            Box::new(reader),
        )))
    }
}

impl<'a> Source<'a> for Unread<'a> {
    fn weight(&self) -> usize {
        2 * self.options.rules.weight
    }

    /// The source that it turns into will tell.
    fn bytes_left(&self) -> Option<u64> {
        Some(0)
    }

    fn window(&self) -> usize {
        self.opened.as_ref().map_or(0, |opened| opened.window)
    }

    fn claim(mut self: Box<Self>) -> Claim<'a> {
        if let Ok(opened) = &mut self.opened
            && !opened.read_head(self.head_len)
        {
            let has_grown =
                std::mem::replace(&mut self.seen, opened.bytes.len()) < opened.bytes.len();
            let is_sequential = has_grown && detect::container(opened, self.options).is_none();
            let head =
                is_sequential.then(|| Head::new(opened, false, self.options).ok()?).flatten();
            self.head = head.filter(|head| head.is_settled(opened, self.options));
            if self.head.is_none() {
                return Claim::Again(self);
            }
        }
        let (name, rules) = (self.name.clone(), self.options.rules);
        self.into_reader().unwrap_or_else(|error| {
            Claim::independent(move |chunk| Collector::new(chunk, &name, rules).fail(error), None)
        })
    }
}

/// The state of a small file whose boards did not all fit one chunk.
pub(super) struct Rest {
    name: Arc<str>,
    parser: Box<dyn Parser>,
    rules: Rules,
    cases: u64,
}

impl Rest {
    pub(super) fn read(mut self, chunk: &mut Chunk) -> Option<Rest> {
        let out = &mut Collector::new(chunk, &self.name, self.rules);
        let read = self.parser.parse(&[], true, out).map_err(|error| out.fail(error));
        // Other files may follow in this chunk, and their indices start from 1.
        chunk.batch.renumber(0, self.cases);
        read.ok()?;
        chunk.is_full.then(|| Rest { cases: self.cases + chunk.cases(), ..self })
    }
}

/// Looks at an input's head, unless that is `known` already.
fn examine(
    known: Option<Head>,
    opened: &mut Opened<'_>,
    is_optional: bool,
    options: &Options,
) -> Result<Option<Head>> {
    match known.map_or_else(|| Head::new(opened, is_optional, options), |head| Ok(Some(head))) {
        Ok(Some(head)) => Ok(Some(head)),
        // A head that was cut short says little about the format.
        unknown => opened.early_error().map_or(unknown, Err),
    }
}

/// Why a file of no known format isn't read as boards, unless it is plainly something else.
fn fault(name: &str, opened: &Opened<'_>, options: &Options) -> Option<Error> {
    let name = Path::new(name).file_name()?.to_string_lossy().to_ascii_lowercase();
    let is_about =
        ["readme", "license", "licence", "copying"].iter().any(|word| name.contains(word));
    let first = significant_lines(opened.head()).next().unwrap_or_default();
    let is_answer = |start: &str| {
        first
            .strip_prefix(start.as_bytes())
            .is_some_and(|rest| !rest.first().is_some_and(u8::is_ascii_digit))
    };
    if is_about || ["#1", "Case #1", "Field #1"].into_iter().any(is_answer) || options.rules.as_is {
        return None;
    }
    let fault = Head::new(opened, false, options).and_then(|head| {
        let Some(Head { mut parser, offset, .. }) = head else { return Ok(()) };
        let (mut chunk, rules) = (Chunk::default(), Rules { keep_going: false, ..options.rules });
        parser.parse(
            &opened.head()[offset - opened.bom()..],
            true,
            &mut Collector::new(&mut chunk, &"".into(), rules),
        )
    });
    Some(
        fault
            .err()
            .unwrap_or_else(|| Error::input("it doesn't begin as any format of boards does")),
    )
}

fn read_whole(
    bytes: &[u8],
    parser: &mut dyn Parser,
    options: &Options,
    out: &mut Collector<'_>,
) -> Result<()> {
    let (mut bytes, mut gathered) = (bytes, Vec::new());
    if let Cut::Reordered { gather, .. } = parser.cut() {
        gather(bytes, 0..bytes.len(), &mut gathered, &mut |_| {})?;
        bytes = &gathered;
    }
    if options.field_map.declares()
        && let Some(schema) = parser.schema()
    {
        out.declare(schema);
    }
    parser.parse(bytes, true, out)
}

pub(crate) fn read_one(bytes: &[u8], options: &Options) -> Result<Bitmap> {
    let mut chunk = Chunk::default();
    let mut spare = Bitmap::default();
    let opened = Opened::whole(Memory::Borrowed(bytes), None);
    Unread::new("<input>".into(), Ok(opened), false, options).read_whole(&mut chunk);
    match (chunk.notes.failure, chunk.batch.runs()) {
        (Some(error), _) => Err(error),
        (_, [run]) if run.count == 1 => Ok(chunk.batch.grid(run, &mut spare).into()),
        _ => Err(Error::input(format_args!("expected one board, found {}", chunk.batch.len()))),
    }
}
