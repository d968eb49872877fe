//! A table with a `board` column of PTTACG strings.

use std::io::Read;

use csv::{ByteRecord, Reader, ReaderBuilder};

use super::{
    Format, Options, Started, count_lines,
    parser::{Cut, Guesser, Parser, Speculate, Split},
    pttacg::Decoder,
    text,
};
use crate::{Error, Result, input::Collector};

pub(super) const FORMAT: Format = Format { sniff: |head, _| find_header(head).is_some(), open };

/// The longest record, which only a quote that is never closed comes near.
const MAX_RECORD: usize = 16 << 20;

#[derive(Debug, Clone, Copy)]
struct Dialect {
    delimiter: u8,
    column: usize,
}

fn reader<R: Read>(delimiter: u8, bytes: R) -> Reader<R> {
    ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(bytes)
}

fn is_empty(record: &ByteRecord) -> bool {
    record.as_slice().trim_ascii().is_empty()
}

struct Header {
    dialect: Dialect,
    end: usize,
    has_title: bool,
}

fn find_header(head: &[u8]) -> Option<Header> {
    const MOST_TITLES: usize = 15;
    let is_board = |name: &[u8]| name.trim_ascii().eq_ignore_ascii_case(b"board");
    let mentions_board =
        |line: &[u8]| line.iter().any(|byte| b"bB".contains(byte)) && line.windows(5).any(is_board);
    let has_title =
        text::significant_lines(head).take(MOST_TITLES + 1).position(mentions_board)? > 0;
    // A title or a note may have the word too, but no PTTACG string follows that.
    let has_string = memchr::memmem::find(head, b"b=").is_some();
    if !has_string && (has_title || text::is_headed(head)) {
        return None;
    }
    b",;\t".iter().find_map(|&delimiter| {
        let mut reader = reader(delimiter, head);
        let records =
            reader.byte_records().map_while(Result::ok).filter(|record| !is_empty(record));
        let find_column = |(titles, record): (usize, ByteRecord)| {
            Some((titles, record.iter().position(is_board)?))
        };
        let (titles, column) = records.take(MOST_TITLES + 1).enumerate().find_map(find_column)?;
        Some(Header {
            dialect: Dialect { delimiter, column },
            end: reader.position().byte() as usize,
            has_title: titles > 0,
        })
    })
}

/// Whether the first line names columns, rather than being a title or a row of cells.
pub(super) fn has_header(head: &[u8], options: &Options) -> bool {
    options.mine.is_none() && text::significant_lines(head).next().is_some_and(text::is_wordy)
}

fn open(head: &[u8], _: &Options) -> Started {
    let missing = || Error::input("the table has no `board` column of PTTACG strings").on_line(1);
    let Header { dialect, end, has_title } = find_header(head).ok_or_else(missing)?;
    Ok((Box::new(Csv { has_title, ..Csv::new(dialect, count_lines(&head[..end])) }), end))
}

struct Csv {
    dialect: Dialect,
    /// Whether a warning is due.
    has_title: bool,
    /// The lines before `pending`.
    lines: u64,
    /// The start of a record that goes on, inside quotes, in the next piece.
    pending: Vec<u8>,
    decoder: Decoder,
}

impl Csv {
    fn new(dialect: Dialect, lines: u64) -> Csv {
        Csv { dialect, has_title: false, lines, pending: Vec::new(), decoder: Decoder::default() }
    }

    /// Reads the complete records, and returns their length.
    fn read(&mut self, text: &[u8], out: &mut Collector<'_>) -> Result<usize> {
        // The reader takes the end for a closing quote. An open quote swallows this line instead.
        const SENTINEL: &[u8] = b"\nend";
        let mut reader = reader(self.dialect.delimiter, text.chain(SENTINEL));
        let (mut record, mut start, mut counted) = (ByteRecord::new(), 0, 0);
        while reader.read_byte_record(&mut record).map_err(Error::input)? {
            let end = reader.position().byte() as usize;
            if end == text.len() + SENTINEL.len() {
                start = if record.as_slice() == &SENTINEL[1..] { text.len() } else { start };
                break;
            }
            let board = record.get(self.dialect.column).unwrap_or_default();
            if !is_empty(&record)
                && let Err(error) = self.decoder.push(board, out)
            {
                let first = start + blanks(&text[start..]);
                self.lines += count_lines(&text[counted..first]);
                counted = first;
                out.reject(error.on_line(self.lines + 1))?;
            }
            start = end.min(text.len());
        }
        self.lines += count_lines(&text[counted..start]);
        Ok(start)
    }
}

/// The length of what the reader leaves before a record: blank lines, and the LF of a CRLF.
fn blanks(record: &[u8]) -> usize {
    record.iter().take_while(|byte| b"\r\n".contains(byte)).count()
}

impl Parser for Csv {
    fn cut(&self) -> Cut {
        Cut::Lines
    }

    fn parse(&mut self, piece: &[u8], last: bool, out: &mut Collector<'_>) -> Result<()> {
        if std::mem::take(&mut self.has_title) {
            out.warn(Error::input("ignoring the lines above the header").on_line(1))?;
        }
        let mut joined = std::mem::take(&mut self.pending);
        let text = if joined.is_empty() {
            piece
        } else {
            joined.extend(piece);
            &joined
        };
        self.pending = text[self.read(text, out)?..].to_vec();
        if last && !self.pending.is_empty() || self.pending.len() > MAX_RECORD {
            let line = self.lines + count_lines(&self.pending[..blanks(&self.pending)]) + 1;
            return Err(out.blame(Error::input("a quote is never closed").on_line(line)));
        }
        Ok(())
    }

    fn guesser(&self) -> Option<Box<dyn Guesser>> {
        Some(Box::new(Csv::new(self.dialect, 0)))
    }

    fn splitter(&mut self) -> Option<&mut dyn Split> {
        Some(self)
    }
}

impl Speculate for Csv {
    type Guess = Csv;

    fn guess(&self, piece: &[u8], _: usize, out: &mut Collector<'_>) -> Option<Csv> {
        let mut parser = Csv::new(self.dialect, 0);
        parser.parse(piece, false, out).ok()?;
        Some(parser)
    }

    fn adopt(&mut self, guess: Csv, _: &mut Collector<'_>) -> Result<bool> {
        if !self.pending.is_empty() {
            return Ok(false);
        }
        (self.lines, self.pending) = (self.lines + guess.lines, guess.pending);
        Ok(true)
    }
}

impl Split for Csv {
    fn resume(&mut self, _: &[u8], _: u64) -> Option<usize> {
        (self.lines, self.has_title) = (0, false);
        Some(0)
    }

    fn is_between_boards(&self) -> bool {
        self.pending.is_empty()
    }
}
