//! Reads one input on all threads.
//!
//! A worker can't know what came before its piece, so it parses on a guess. When the piece's turn
//! comes, the one parser that has seen everything so far checks the guess, without looking at
//! the bytes, and adopts it. It also gives the messages about skipped boards their true lines. If
//! the guess was wrong, or met a warning or a fatal error, that parser reads the piece again.

use std::{
    ops::RangeInclusive,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use crate::{
    Result,
    chunk::{
        Chunk,
        source::{Claim, Piece, Source},
    },
    input::{
        Collector, Options,
        bytes::{
            cut::Cut,
            open::Opened,
            pieces::{Bytes, Cutter},
        },
        parse::parser::{Adopt, Guesser, Parser, cant_split},
        settings::options::Rules,
    },
    sync::lock,
};

pub(crate) struct Reader<'a> {
    cutter: Cutter<'a>,
    shared: Arc<Shared<'a>>,
    next: Next,
    /// The most bytes that a piece may grow to.
    largest: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Next {
    First,
    Later,
    /// Only the in-order parser can finish the input, so it gets an empty last piece for that.
    End,
}

struct Shared<'a> {
    name: Arc<str>,
    rules: Rules,
    cut: Cut,
    size: usize,
    guesser: Option<Box<dyn Guesser>>,
    /// The parser that has seen the whole input so far, and the number of cases that it has read.
    in_order: Mutex<(Box<dyn Parser>, u64)>,
    has_failed: AtomicBool,
    /// Whether the input goes on past the last piece, in a part that another reader has.
    goes_on: bool,
    declares: bool,
    /// Counts the lines before the first piece, if another reader has that part of the file.
    lines_before: Option<Box<dyn Fn() -> u64 + Send + Sync + 'a>>,
}

impl<'a> Reader<'a> {
    /// Reads from a byte, up to one or to the end, in pieces of about these `sizes`.
    pub(crate) fn new(
        name: Arc<str>,
        opened: Opened<'a>,
        range: (usize, Option<usize>),
        parser: Box<dyn Parser>,
        sizes: RangeInclusive<usize>,
        options: &'a Options,
    ) -> Result<Reader<'a>> {
        let (cut, (size, largest)) = (parser.cut(), sizes.into_inner());
        let size = match cut {
            Cut::Every(unit) | Cut::Reordered { unit, .. } => {
                size.max(size_for_rows(unit, options.rules).min(128 * unit)).next_multiple_of(unit)
            }
            _ => size,
        };
        let cutter = Cutter::new(opened, range, parser.cut(), &options.spare_buffers)?;
        let shared = Shared {
            name,
            rules: options.rules,
            cut,
            size,
            guesser: parser.guesser(),
            in_order: Mutex::new((parser, 0)),
            has_failed: AtomicBool::new(false),
            goes_on: range.1.is_some(),
            declares: options.field_map.declares(),
            lines_before: None,
        };
        Ok(Reader { cutter, shared: Arc::new(shared), next: Next::First, largest })
    }

    fn next_size(&self) -> usize {
        let Shared { rules, cut, size, .. } = &*self.shared;
        // The first piece is parsed without a guess, and so holds up all the others.
        let left = self.cutter.left().filter(|_| self.next != Next::First).unwrap_or(0);
        let grown = rules.piece_size(*size..=self.largest, left as u64);
        match cut {
            Cut::Every(unit) | Cut::Reordered { unit, .. } => grown - grown % unit,
            _ => grown,
        }
    }

    /// Takes over from a reader of the start of the file, which had so many cases.
    pub(super) fn resume(&mut self, cases: u64, has_lines_before: bool) {
        if let Some(shared) = Arc::get_mut(&mut self.shared) {
            lock(&shared.in_order).1 = cases;
            shared.lines_before =
                has_lines_before.then(|| Box::new(self.cutter.lines_before()) as _);
        }
    }
}

/// A band repeats work on a few rows of the one before, so wide rows get larger pieces. Positions have
/// no bands.
pub(super) fn size_for_rows(row: usize, rules: Rules) -> usize {
    let most = if rules.reads_positions { 1 } else { 4 };
    (128 * row).clamp(rules.chunk_size, most * rules.chunk_size)
}

impl<'a> Source<'a> for Reader<'a> {
    fn weight(&self) -> usize {
        // The bytes, and then the boards, the working memory and the results.
        let (size, usual) = (self.next_size(), self.shared.rules.weight);
        if self.cutter.copies() { 2 * size.max(usual) } else { size.max(2 * usual) }
    }

    fn bytes_left(&self) -> Option<u64> {
        self.cutter.left().map(|left| left as u64)
    }

    fn is_quick(&self) -> bool {
        self.cutter.left().is_some()
    }

    fn claim(mut self: Box<Self>) -> Claim<'a> {
        let mut bytes = match self.next {
            _ if self.shared.has_failed.load(Relaxed) => return Claim::End,
            Next::End => self.cutter.end(),
            _ => match self.cutter.next(self.next_size()) {
                Some(bytes) => bytes,
                None => return Claim::Again(self),
            },
        };
        let is_first = std::mem::replace(&mut self.next, Next::Later) == Next::First;
        if bytes.is_last && !is_first && bytes.error.is_none() && !bytes.range.is_empty() {
            (bytes.is_last, self.next) = (false, Next::End);
        }
        let has_more = !bytes.is_last;
        let piece = ReaderPiece { shared: self.shared.clone(), bytes, is_first, guess: None };
        Claim::piece(piece, has_more.then_some(self))
    }
}

struct ReaderPiece<'a> {
    shared: Arc<Shared<'a>>,
    bytes: Bytes<'a>,
    is_first: bool,
    guess: Option<Adopt>,
}

impl ReaderPiece<'_> {
    fn is_end(&self) -> bool {
        self.bytes.is_last && self.bytes.error.is_none() && !self.shared.goes_on
    }

    fn parse_in_order(&self, parser: &mut dyn Parser, chunk: &mut Chunk) -> Result<()> {
        let Shared { name, rules, .. } = &*self.shared;
        chunk.discard();
        let out = &mut Collector::new(chunk, name, *rules);
        if self.is_first
            && self.shared.declares
            && let Some(schema) = parser.schema()
        {
            out.declare(schema);
        }
        parser.parse(self.bytes.get(), self.is_end(), out)
    }

    fn settle(&mut self, parser: &mut dyn Parser, chunk: &mut Chunk) -> Result<()> {
        let is_read = match &mut self.guess {
            Some(adopt) => adopt(parser, &mut Collector::resume(chunk, self.shared.rules))?,
            None => self.is_first,
        };
        if !is_read {
            self.parse_in_order(parser, chunk)?;
        } else if !self.is_first && chunk.band.is_last() {
            // The speculative parse could not know that its first rows end a board, so its cases are one too
            // low.
            chunk.notes.renumber(1);
        }
        Ok(())
    }

    fn finish(&mut self, parser: &mut dyn Parser) -> Result<()> {
        self.bytes.error.take().map_or(Ok(()), Err)?;
        if self.bytes.is_last
            && self.shared.goes_on
            && !parser.splitter().is_some_and(|parser| parser.is_between_boards())
        {
            return Err(cant_split());
        }
        Ok(())
    }

    fn in_order(
        &mut self,
        chunk: &mut Chunk,
        read: fn(&mut Self, &mut dyn Parser, &mut Chunk) -> Result<()>,
    ) {
        let shared = self.shared.clone();
        if shared.has_failed.load(Relaxed) {
            return chunk.discard();
        }
        let (parser, cases) = &mut *lock(&shared.in_order);
        chunk.numbering.in_source_before = *cases;
        let read = read(self, &mut **parser, chunk);
        if let Err(error) =
            read.and_then(|()| if chunk.is_full { Ok(()) } else { self.finish(&mut **parser) })
        {
            Collector::resume(chunk, shared.rules).fail(error);
            shared.has_failed.store(true, Relaxed);
        }
        if let Some(lines_before) = &shared.lines_before {
            // Only a failure is worth reading the rest of the file for its line number.
            if let Some(failure) = &mut chunk.notes.failure {
                failure.map_line(|line| Some(line + lines_before()));
            }
            chunk.notes.messages().for_each(|note| note.map_line(|_| None));
            chunk.batch.lines_before = None;
        }
        *cases += chunk.cases();
    }
}

impl Piece for ReaderPiece<'_> {
    fn parse(&mut self, chunk: &mut Chunk) {
        let shared = &*self.shared;
        self.bytes.load(&shared.cut, shared.size);
        if self.is_first {
            let (parser, cases) = &mut *lock(&shared.in_order);
            chunk.numbering.in_source_before = *cases;
            let error = self.parse_in_order(&mut **parser, chunk).err();
            self.bytes.error = error.or(self.bytes.error.take());
        } else if let (Some(guesser), false) = (&shared.guesser, self.bytes.is_last) {
            let out = &mut Collector::new(chunk, &shared.name, shared.rules).guessing();
            self.guess = guesser.guess(self.bytes.get(), self.bytes.range.start, out);
        }
    }

    fn confirm(&mut self, chunk: &mut Chunk) {
        (chunk.bytes, chunk.is_urgent) = (self.bytes.stored, self.bytes.is_urgent);
        self.in_order(chunk, Self::settle);
        self.bytes.mark_used();
    }

    fn go_on(&mut self, chunk: &mut Chunk) {
        self.in_order(chunk, |piece, parser, chunk| {
            let Shared { name, rules, .. } = &*piece.shared;
            parser.parse(&[], piece.is_end(), &mut Collector::new(chunk, name, *rules))
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{BoardFormat, Generator, Input, Solver, input::sources::unread::Unread};

    fn pieces_parsed_in_order(file: &[u8], keep_going: bool) -> (usize, usize) {
        let options = Options::for_tests(
            Solver::new().chunk_size(40_000).keep_going(keep_going).settings(),
            false,
        );
        let opening = Unread::new(
            "".into(),
            Ok(Opened::memory(file, crate::input::detect::expect(None, &options))),
            false,
            &options,
        );
        let mut next = Some(Box::new(opening) as Box<dyn Source<'_>>);
        let mut pieces = 0;
        let mut in_order = 0;
        while let Some(source) = next.take() {
            let mut piece;
            (piece, next) = match source.claim() {
                Claim::Piece(piece, rest) => (piece, rest),
                Claim::Again(source) => {
                    next = Some(source);
                    continue;
                }
                _ => break,
            };
            let mut chunk = Chunk::default();
            piece.parse(&mut chunk);
            // Parsing again starts with an empty table.
            chunk.table.reset(1);
            piece.confirm(&mut chunk);
            assert!(chunk.notes.failure.is_none());
            (pieces, in_order) = (pieces + 1, in_order + usize::from(chunk.table.is_empty()));
        }
        (pieces, in_order)
    }

    fn written(spec: &str, boards: u64, format: BoardFormat) -> Vec<u8> {
        let mut file = Vec::new();
        let generator = Generator::new(spec.parse().unwrap(), 1);
        Solver::new().convert(Input::random(&generator, 0, boards), format, &mut file).unwrap();
        file
    }

    #[test]
    fn guesses_skip_bad_boards_with_the_messages_of_a_parse_in_order() {
        use BoardFormat::*;
        for (format, cell, fault) in [(Rect, b'.', b'Q'), (Grids, b'.', b'Q'), (Json, b'0', b'7')] {
            let text = String::from_utf8(written("20/15%", 4000, format)).unwrap();
            let mut file = text.replace("false", "0").replace("true", "1").into_bytes();
            let cells = file.iter_mut().filter(|byte| **byte == cell);
            cells.skip(5000).step_by(13_001).for_each(|byte| *byte = fault);
            let (pieces, in_order) = pieces_parsed_in_order(&file, true);
            assert!(in_order <= pieces / 8, "{format}: {in_order} of {pieces}");

            let messages = |chunk_size| {
                let told = Mutex::new(Vec::new());
                let solver =
                    Solver::new().chunk_size(chunk_size).keep_going(true).on_event(|event| {
                        if let crate::Event::Skipped(error) = event {
                            lock(&told).push(error.to_string());
                        }
                        std::ops::ControlFlow::Continue(())
                    });
                solver.measure(Input::bytes(&file), &[], |_| {}).unwrap();
                lock(&told).clone()
            };
            let expected = messages(16 << 20);
            assert!(expected.len() > 50);
            assert_eq!(messages(40_000), expected);
            assert_eq!(messages(1_500), expected);
        }
    }

    #[test]
    fn every_guess_at_a_tidy_file_is_adopted() {
        use BoardFormat::*;
        let mut files = Vec::from(
            [Rect, Square, Grids, Json, Pttacg, Npy].map(|format| written("20/15%", 4000, format)),
        );
        files.push([b"board\n", &files[4][..]].concat());
        files.push(written("2000/15%", 1, Rect));
        let matrices = String::from_utf8(files[3].clone()).unwrap();
        let records = Vec::from_iter(
            matrices.lines().map(|board| format!(r#"{{"to":[{{}},{{}}],"board":{board}}}"#)),
        );
        files.push(records.join("\n").into());
        files.push(format!("[{}]", records.join(", ")).into());
        files.push(format!("[{}]", matrices.trim().replace('\n', ",")).into());
        for file in files {
            let (pieces, in_order) = pieces_parsed_in_order(&file, false);
            // Only the empty piece that ends the input may be parsed in order.
            assert!(
                pieces > 5 && in_order == 1,
                "{in_order} of {pieces}: {}",
                file[..20].escape_ascii()
            );
        }
    }
}
