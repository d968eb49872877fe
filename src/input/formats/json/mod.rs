//! JSON: records one after another, in arrays, or somewhere inside a document.
//!
//! This file finds the records in a stream that may be cut anywhere. Only one record need be in
//! memory at a time, however large the arrays and objects around it are.

mod frame;
mod outline;
mod paths;
mod record;

use self::{outline::Opener, record::RecordReader};
use crate::{
    Error, Reason, Result,
    chunk::{Chunk, notes::Schema},
    error::quote,
    input::{
        Collector, Options,
        bytes::cut::Cut,
        parse::parser::{Format, Guesser, Parser, Speculate, Split, Started},
        records::{
            Decoder,
            scanner::{Fault, Item, Items, Scanned, Scanner},
        },
        text,
    },
    text::count_lines,
};

pub(in crate::input) const FORMAT: Format = Format { sniff: |head, _| sniff(head), open };

const MAX_RECORD: usize = 128 << 20;

fn sniff(head: &[u8]) -> bool {
    // A title may be in brackets too, but a header of sizes follows it.
    let after = |rest: &[u8], next: &[u8]| {
        rest.trim_ascii_start().first().is_none_or(|byte| next.contains(byte))
    };
    match head.trim_ascii_start() {
        [b'[', rest @ ..] => {
            let is_boolean = [&b"true,"[..], b"false,"].iter().any(|cell| rest.starts_with(cell));
            after(rest, b"[]{\"")
                || is_boolean
                || !text::is_headed(head) && after(rest, b"-0123456789")
        }
        [b'{', rest @ ..] => after(rest, b"\"}"),
        _ => false,
    }
}

fn open(head: &[u8], options: &Options) -> Started {
    let mut probe = Json { is_probe: true, ..Json::new(Decoder::new(options)) };
    let mut chunk = Chunk::default();
    let _ = probe.read(head, false, &mut Collector::new(&mut chunk, &"".into(), options.rules));
    let nested = probe.nested.or(options.field_map.each.as_ref().map(|_| [b'{', 0]));
    Ok((Box::new(Json { nested, ..Json::new(probe.records.decoder) }), 0))
}

/// A place in the input, counted from 0.
#[derive(Debug, Clone, Copy, Default)]
struct Position {
    line: u64,
    column: usize,
}

impl Position {
    /// The end of some text that has so many line feeds.
    fn at_end(text: &[u8], line: u64) -> Position {
        let last_feed = if line > 0 { memchr::memrchr(b'\n', text) } else { None };
        Position { line, column: text.len() - last_feed.map_or(0, |at| at + 1) }
    }

    fn after(self, text: &[u8]) -> Position {
        self.plus(Position::at_end(text, count_lines(text)))
    }

    fn plus(self, more: Position) -> Position {
        Position {
            line: self.line + more.line,
            column: more.column + if more.line == 0 { self.column } else { 0 },
        }
    }

    fn mark(self, error: Error) -> Error {
        error.on_line(self.line + 1).at_column(self.column + 1)
    }
}

/// The role that a JSON value plays in the document.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Role {
    Record,
    Records,
    /// A container on the way to the records. The rest of their path begins at this byte of it.
    OnTheWay(usize),
    Unwanted,
}

struct Json {
    records: RecordReader,
    /// The arrays and objects that are open, outermost first.
    open: Vec<(Items, Role)>,
    /// The first bytes of a record, if the records are inside one of the open containers.
    nested: Option<Opener>,
    /// Whether the parser only looks for the first record, and stops there.
    is_probe: bool,
    /// The values at the top level, and the place of the first if it is `[]`.
    values: u64,
    empty: Option<Position>,
    /// The keys seen so far, which the error lists if the records' path is never found.
    keys: Option<Vec<String>>,
    /// The start of a record that goes on in the next piece.
    pending: Vec<u8>,
    /// The length of `pending` that is worth another try. Doubling it keeps the time linear.
    retry_at: usize,
    /// The place in the input of the current text, and how many bytes of that text the place already includes.
    position: Position,
    counted: usize,
}

impl Json {
    fn new(decoder: Decoder) -> Json {
        Json {
            records: RecordReader::new(decoder),
            open: Vec::new(),
            nested: None,
            is_probe: false,
            values: 0,
            empty: None,
            keys: None,
            pending: Vec::new(),
            retry_at: 0,
            position: Position::default(),
            counted: 0,
        }
    }

    fn each(&self) -> Option<&str> {
        self.records.decoder.field_map.each.as_deref()
    }

    fn read(&mut self, text: &[u8], last: bool, out: &mut Collector<'_>) -> Result<usize> {
        let mut scanner = Scanner::new(text);
        self.counted = 0;
        while scanner.peek().is_some() && out.takes_more() {
            let (start, innermost) = (scanner.at, self.open.last().copied());
            let Err(fault) = self.step(&mut scanner, last, out) else { continue };
            if !fault.is_cut || last {
                return Err(self.locate(text, fault.at).mark(fault.error));
            }
            scanner.at = start;
            if let (Some(now), Some(before)) = (self.open.last_mut(), innermost) {
                *now = before;
            }
            break;
        }
        self.locate(text, scanner.at);
        Ok(scanner.at)
    }

    /// Turns an offset into a line and a column. Offsets must be given in rising order.
    fn locate(&mut self, text: &[u8], at: usize) -> Position {
        let at = at.clamp(self.counted, text.len());
        self.position = self.position.after(&text[std::mem::replace(&mut self.counted, at)..at]);
        self.position
    }

    #[inline]
    fn step(
        &mut self,
        scanner: &mut Scanner<'_>,
        last: bool,
        out: &mut Collector<'_>,
    ) -> Scanned<()> {
        let role = match self.open.last_mut() {
            None => self.top_level_role(scanner, out)?,
            Some((items, role)) => match (*role, scanner.next(items)?) {
                (_, None) => return self.close(scanner),
                (Role::Records, _) => Role::Record,
                (Role::OnTheWay(from), Some(item)) => self.follow(from, &item),
                _ => Role::Unwanted,
            },
        };
        let is_top_level = self.open.is_empty();
        match (role, scanner.items()) {
            (Role::Record, _) => self.read_record(scanner, last, out)?,
            (Role::Records | Role::OnTheWay(_), Some(items)) => {
                self.open.push((items, role));
                self.keys = self.keys.take().filter(|_| role != Role::Records).map(|_| Vec::new());
            }
            (_, items) => match (scanner.clone().skip(), items) {
                (Err(fault), Some(items)) if fault.is_cut => {
                    self.open.push((items, Role::Unwanted))
                }
                (Ok(value), None) if value.end == scanner.text.len() && !last => return Err(cut()),
                (Ok(_), None) if is_top_level => self.close(scanner)?,
                (value, _) => scanner.at = value?.end,
            },
        }
        self.values += u64::from(is_top_level);
        Ok(())
    }

    fn top_level_role(&mut self, scanner: &Scanner<'_>, out: &mut Collector<'_>) -> Scanned<Role> {
        if let Some(each) = self.each() {
            let role = if matches!(each, "" | ".") { Role::Records } else { Role::OnTheWay(0) };
            self.keys = Some(Vec::new());
            return Ok(role);
        }
        let is_empty = outline::opener(scanner.rest()) == *b"[]";
        let here = is_empty.then(|| self.locate(scanner.text, scanner.at));
        let empty_records = [self.empty.take(), here.filter(|_| self.values > 0)];
        for place in empty_records.into_iter().flatten() {
            let message =
                "`[]` holds no board, so the `index` of each later one is less than its line";
            out.doubt(Reason::EmptyRecord, || place.mark(Error::input(message)))?;
        }
        self.empty = here.filter(|_| self.values == 0);
        let is_list =
            is_empty || scanner.rest()[0] == b'[' && outline::holds_records(scanner.rest());
        Ok(if is_list { Role::Records } else { Role::Record })
    }

    fn follow(&mut self, from: usize, item: &Item<'_>) -> Role {
        if let (Some(keys), Item::Key(key)) = (&mut self.keys, item) {
            keys.extend(Some(quote(key)).filter(|key| keys.len() < 24 && !keys.contains(key)));
        }
        let rest = &self.each().unwrap_or_default()[from..];
        match rest.split_once('.') {
            _ if item.is(rest) => Role::Records,
            Some((name, _)) if item.is(name) => Role::OnTheWay(from + name.len() + 1),
            _ => Role::Unwanted,
        }
    }

    fn close(&mut self, scanner: &Scanner<'_>) -> Scanned<()> {
        self.open.pop();
        match (&self.keys, self.each()) {
            (Some(keys), Some(each)) if self.open.is_empty() => {
                let found = if keys.is_empty() {
                    String::new()
                } else {
                    format!(" (the keys there are {})", keys.join(", "))
                };
                let message = format_args!(
                    "the document has no array or object `{each}`{found}; name the right one with «each»"
                );
                Err(Fault::new(Error::input(message), scanner.at.saturating_sub(1)))
            }
            _ => Ok(()),
        }
    }

    #[inline]
    fn read_record(
        &mut self,
        scanner: &mut Scanner<'_>,
        last: bool,
        out: &mut Collector<'_>,
    ) -> Scanned<()> {
        if self.is_probe {
            self.nested = Some(outline::opener(scanner.rest())).filter(|_| !self.open.is_empty());
            return Err(cut());
        }
        let start = scanner.at;
        match self.records.read(scanner, last, out) {
            Ok(Ok(())) => {
                if self.records.decoder.field_map.chosen.is_some() {
                    out.batch.set_line(self.locate(scanner.text, start).line + 1);
                }
                self.read_like(scanner, start, out);
                Ok(())
            }
            Ok(Err(Fault { error, at, .. })) => {
                let error = self.locate(scanner.text, at).mark(error);
                out.reject(error).map_err(|error| Fault::new(error, at))
            }
            Err(fault) => Err(Fault { error: out.blame(fault.error), ..fault }),
        }
    }

    /// Reads the records that are like the one just read, which began at `start`.
    #[inline]
    fn read_like(&mut self, scanner: &mut Scanner<'_>, start: usize, out: &mut Collector<'_>) {
        let (first, items) = (scanner.at, self.open.last_mut().map(|(items, _)| items));
        if items.as_ref().is_some_and(|items| items.is_object) {
            return;
        }
        let (records, lines) = self.records.read_like(scanner, start, items.is_some(), out);
        match items {
            _ if records == 0 => return,
            Some(items) => items.read += records,
            None => self.values += records as u64,
        }
        let read = Position::at_end(&scanner.text[first..scanner.at], lines);
        self.position = self.locate(scanner.text, first).plus(read);
        self.counted = scanner.at;
    }
}

fn cut() -> Fault {
    Fault { error: Error::input("the value may go on"), at: 0, is_cut: true }
}

impl Parser for Json {
    fn cut(&self) -> Cut {
        self.nested.map_or_else(outline::cut_at_lines, |first| {
            outline::cut_at_commas(first, &self.records.decoder.field_map)
        })
    }

    fn schema(&self) -> Option<Schema> {
        Some(Schema::Json)
    }

    fn parse(&mut self, piece: &[u8], last: bool, out: &mut Collector<'_>) -> Result<()> {
        if self.pending.is_empty() {
            self.pending = piece[self.read(piece, last, out)?..].to_vec();
            self.retry_at = 0;
        } else {
            self.pending.extend(piece);
            if piece.is_empty()
                || last
                || out.is_urgent
                || self.pending.len() >= self.retry_at.min(MAX_RECORD)
            {
                let text = std::mem::take(&mut self.pending);
                let read = self.read(&text, last, out)?;
                self.pending = text;
                self.pending.drain(..read);
                self.retry_at = 2 * self.pending.len();
            }
        }
        if out.is_full() {
            return Ok(());
        }
        if self.pending.len() >= MAX_RECORD {
            let cure =
                "if it holds many boards, name them with «each»; if one, use a text format or .npy";
            let error =
                Error::past_limit(format_args!("a JSON record is limited to 128 MiB; {cure}"));
            return Err(out.blame(self.position.mark(error)));
        }
        match self.open.last().filter(|_| last) {
            Some((items, _)) => {
                let noun = if items.is_object { "object" } else { "array" };
                Err(self
                    .position
                    .mark(Error::input(format_args!("broken JSON: the {noun} is never closed"))))
            }
            None => Ok(()),
        }
    }

    fn guesser(&self) -> Option<Box<dyn Guesser>> {
        Some(Box::new(Json::new(self.records.decoder.fresh())))
    }

    fn splitter(&mut self) -> Option<&mut dyn Split> {
        Some(self)
    }
}

impl Speculate for Json {
    /// Whether the piece began inside an object, an array or neither, and the parser after it.
    type Guess = (Option<bool>, Json);

    fn guess(&self, piece: &[u8], _: usize, out: &mut Collector<'_>) -> Option<Self::Guess> {
        let inside = outline::next_item(piece).map(|(items, _)| items);
        let mut parser = Json { values: 1, ..Json::new(self.records.decoder.fresh()) };
        parser.open.extend(inside.map(|items| (items, Role::Records)));
        parser.parse(piece, false, out).ok()?;
        // The containers around a document's records are unknown here, so a guess that leaves the records is
        // void.
        let has_stayed = parser.values == 1 && !parser.open.is_empty();
        (has_stayed || self.each().is_none())
            .then_some((inside.map(|items| items.is_object), parser))
    }

    fn adopt(
        &mut self,
        (is_object, guess): &mut Self::Guess,
        out: &mut Collector<'_>,
    ) -> Result<bool> {
        let fits = match self.open.last() {
            Some(&(items, role)) => {
                role == Role::Records && items.read > 0 && *is_object == Some(items.is_object)
            }
            None => is_object.is_none() && self.values > 0,
        };
        if !fits || !self.pending.is_empty() || self.empty.is_some() {
            return Ok(false);
        }
        self.open.pop();
        self.open.append(&mut guess.open);
        (self.pending, self.retry_at) = (std::mem::take(&mut guess.pending), 0);
        out.place_guess(self.position.line, self.position.column);
        self.position = self.position.plus(guess.position);
        Ok(true)
    }
}

impl Split for Json {
    fn resume(&mut self, _: &[u8], _: u64) -> Option<usize> {
        self.values = 1;
        Some(0)
    }

    fn is_between_boards(&self) -> bool {
        self.open.is_empty() && self.pending.is_empty() && self.empty.is_none()
    }
}
