//! JSON: a matrix, an array of matrices, or any sequence of those, such as JSON Lines.
//!
//! This file finds the records, each of which holds one board, in a stream that may be cut
//! anywhere. Only one record need be in memory at a time, however long an array of them is.

mod fast;
mod matrix;

use serde::de::IgnoredAny;

use self::matrix::Matrix;
use super::{
    Format, count_lines,
    parser::{Cut, Guesser, Parser, Speculate, Split},
    text,
};
use crate::{Error, Result, error::quote, input::Collector};

pub(super) const FORMAT: Format = Format {
    sniff: |head, _| sniff(head),
    open: |_, options| Ok((Box::new(Json::new(Matrix::new(options))), 0)),
};

const MAX_RECORD: usize = 128 << 20;

fn sniff(head: &[u8]) -> bool {
    // A title may be in brackets too, but a header of sizes follows it.
    let after = |rest: &[u8], next: &[u8]| {
        rest.trim_ascii_start().first().is_none_or(|byte| next.contains(byte))
    };
    match head.trim_ascii_start() {
        [b'[', rest @ ..] => {
            after(rest, b"[]{\"") || !text::is_headed(head) && after(rest, b"-0123456789")
        }
        [b'{', rest @ ..] => after(rest, b"\"}"),
        _ => false,
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum State {
    /// Between top-level values.
    Outside,
    /// In an array of records, before one.
    BeforeRecord,
    AfterRecord,
}

/// A place in the input, counted from 0.
#[derive(Debug, Clone, Copy, Default)]
struct Position {
    line: u64,
    column: usize,
}

impl Position {
    fn after(self, text: &[u8]) -> Position {
        match memchr::memrchr(b'\n', text) {
            Some(last) => {
                Position { line: self.line + count_lines(text), column: text.len() - last - 1 }
            }
            None => Position { column: self.column + text.len(), ..self },
        }
    }

    fn mark(self, error: Error) -> Error {
        error.on_line(self.line + 1).at_column(self.column + 1)
    }
}

/// An error, and the offset of the byte at fault.
struct Fault(Error, usize);

impl Fault {
    /// Converts an error from parsing `text`.
    fn from_json(error: &serde_json::Error, text: &[u8]) -> Fault {
        let line_start: usize =
            super::lines(text).take(error.line().saturating_sub(1)).map(<[u8]>::len).sum();
        let message = error.to_string();
        let message = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        let at = (line_start + error.column()).saturating_sub(1);
        let found = text.get(at..=at).filter(|_| message.starts_with("expected"));
        let found = found.map(|byte| format!(", found {}", quote(byte))).unwrap_or_default();
        match error.is_data() {
            true => Fault(Error::input(message), at),
            false => Fault(Error::input(format_args!("broken JSON: {message}{found}")), at),
        }
    }
}

struct Json {
    matrix: Matrix,
    state: State,
    /// The start of a record that goes on in the next piece.
    pending: Vec<u8>,
    /// The length of `pending` that is worth another try. Doubling it keeps the time linear.
    retry_at: usize,
    /// Where `pending` starts.
    position: Position,
}

impl Json {
    fn new(matrix: Matrix) -> Json {
        Json {
            matrix,
            state: State::Outside,
            pending: Vec::new(),
            retry_at: 0,
            position: Position::default(),
        }
    }

    /// Reads the complete records, and returns their length.
    fn read(&mut self, text: &[u8], last: bool, out: &mut Collector<'_>) -> Result<usize> {
        let (mut at, mut counted) = (0, 0);
        let mut locate = |position: &mut Position, Fault(error, offset): Fault, start: usize| {
            *position = position.after(&text[counted..start]);
            counted = start;
            position.after(&text[start..text.len().min(start + offset)]).mark(error)
        };
        loop {
            at = text.len() - skip_space(&text[at..]).len();
            let rest = &text[at..];
            let (state, len) = match (self.state, rest.first()) {
                (_, None) => break,
                (State::AfterRecord, Some(b',')) => (State::BeforeRecord, 1),
                (State::AfterRecord, Some(b']')) => (State::Outside, 1),
                (State::AfterRecord, _) => {
                    let message =
                        format!("broken JSON: expected `,` or `]`, found {}", quote(&rest[..1]));
                    return Err(locate(&mut self.position, Fault(Error::input(message), 0), at));
                }
                (State::Outside, Some(b'[')) if skip_space(&rest[1..]).starts_with(b"]") => {
                    (State::AfterRecord, 1)
                }
                (State::Outside, Some(b'[')) if holds_records(rest) => (State::BeforeRecord, 1),
                (state, _) => {
                    let mut locate = |fault| locate(&mut self.position, fault, at);
                    let len = if let Some(len) = self.matrix.push_bare(rest, out) {
                        len
                    } else {
                        let record = next_value(rest, last).map_err(|f| out.blame(locate(f)))?;
                        let Some(record) = record else { break };
                        if let Err(fault) = self.matrix.push(record, out) {
                            out.reject(locate(fault))?;
                        }
                        record.len()
                    };
                    (if state == State::Outside { state } else { State::AfterRecord }, len)
                }
            };
            (self.state, at) = (state, at + len);
        }
        self.position = self.position.after(&text[counted..at]);
        Ok(at)
    }
}

/// Unlike `trim_ascii_start`, this agrees with `serde_json` that a form feed is not white space.
fn skip_space(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|byte| b" \t\r\n".contains(byte)).count()..]
}

/// The value that `text` begins with, or `None` if it may go on past the end.
fn next_value(text: &[u8], last: bool) -> Result<Option<&str>, Fault> {
    let mut values = serde_json::Deserializer::from_slice(text).into_iter::<IgnoredAny>();
    match values.next() {
        Some(Ok(_)) if !last && values.byte_offset() == text.len() => Ok(None),
        Some(Ok(_)) => str::from_utf8(&text[..values.byte_offset()]).map(Some).map_err(|error| {
            Fault(Error::input("broken JSON: the text is not UTF-8"), error.valid_up_to())
        }),
        Some(Err(error)) => match Fault::from_json(&error, text) {
            Fault(_, at) if !last && (error.is_eof() || at + 1 >= text.len()) => Ok(None),
            fault => Err(fault),
        },
        None => Ok(None),
    }
}

/// Whether the array that `text` begins with is known to hold boards, rather than a board's rows.
/// While that is still open, the array is not complete either, so it is put off as a record.
fn holds_records(text: &[u8]) -> bool {
    let first = skip_space(&text[1..]);
    match (first.first(), skip_space(first.get(1..).unwrap_or_default()).first()) {
        (Some(b'{'), _) | (Some(b'['), Some(b'[')) => true,
        (Some(b'['), Some(b'"')) => {
            let strings =
                serde_json::Deserializer::from_slice(first).into_iter::<Vec<String>>().next();
            strings.is_some_and(|strings| {
                strings.is_ok_and(|strings| !strings.iter().all(|s| matrix::is_cell(s)))
            })
        }
        _ => false,
    }
}

impl Parser for Json {
    fn cut(&self) -> Cut {
        Cut::Preferring(Box::new(|bytes, range| super::line_starts(bytes, range).next()))
    }

    fn parse(&mut self, piece: &[u8], last: bool, out: &mut Collector<'_>) -> Result<()> {
        if self.pending.is_empty() {
            self.pending = piece[self.read(piece, last, out)?..].to_vec();
            self.retry_at = 0;
        } else {
            self.pending.extend(piece);
            if last || self.pending.len() >= self.retry_at.min(MAX_RECORD) {
                let text = std::mem::take(&mut self.pending);
                let read = self.read(&text, last, out)?;
                self.pending = text;
                self.pending.drain(..read);
                self.retry_at = 2 * self.pending.len();
            }
        }
        if self.pending.len() >= MAX_RECORD {
            let cure = "use a text format or .npy for boards this large";
            let error = Error::input(format_args!("a JSON record is limited to 128 MiB; {cure}"));
            return Err(out.blame(self.position.mark(error)));
        }
        if last && self.state != State::Outside {
            return Err(self.position.mark(Error::input("broken JSON: the array is never closed")));
        }
        Ok(())
    }

    fn guesser(&self) -> Option<Box<dyn Guesser>> {
        Some(Box::new(Json::new(self.matrix.fresh())))
    }

    fn splitter(&mut self) -> Option<&mut dyn Split> {
        Some(self)
    }
}

impl Speculate for Json {
    type Guess = Json;

    fn guess(&self, piece: &[u8], _: usize, out: &mut Collector<'_>) -> Option<Json> {
        let mut parser = Json::new(self.matrix.fresh());
        parser.parse(piece, false, out).ok()?;
        Some(parser)
    }

    fn adopt(&mut self, guess: Json, _: &mut Collector<'_>) -> Result<bool> {
        if !self.is_between_boards() {
            return Ok(false);
        }
        let Position { line, column } = guess.position;
        let column = if line == 0 { self.position.column + column } else { column };
        *self = Json { position: Position { line: self.position.line + line, column }, ..guess };
        Ok(true)
    }
}

impl Split for Json {
    fn resume(&mut self, _: &[u8], _: u64) -> Option<usize> {
        Some(0)
    }

    fn is_between_boards(&self) -> bool {
        self.state == State::Outside && self.pending.is_empty()
    }
}
