//! A table with a record on each row.

mod fields;
mod header;
mod swallowed;

use std::{ops::Range, sync::Arc};

use self::{
    fields::{Splitter, blanks, with_delimiter},
    header::Header,
    swallowed::Table,
};
use crate::{
    Error, Reason, Result,
    batch::fields::Value,
    chunk::notes::Schema,
    input::{
        Collector, Options,
        bytes::cut::Cut,
        parse::parser::{Format, Guesser, Parser, Speculate, Split, Started},
        records::Decoder,
        settings::field_map::{BOARD, Carry},
        text,
    },
    text::count_lines,
};

pub(in crate::input) const FORMAT: Format =
    Format { sniff: |head, options| header::find(head, options).is_some(), open };

/// The longest record, which only a quote that is never closed comes near.
const MAX_RECORD: usize = 16 << 20;

/// Whether the first line names columns, rather than being a title or a row of cells.
pub(in crate::input) fn has_header(head: &[u8], options: &Options) -> bool {
    (options.mine.is_none() || options.field_map.field.is_some())
        && text::significant_lines(head).next().is_some_and(text::is_wordy)
}

fn open(head: &[u8], options: &Options) -> Started {
    let header = header::find(head, options).ok_or_else(|| header::missing(head, options))?;
    let field_map = &options.field_map;
    if !options.rules.as_is {
        header.check(head, field_map)?;
    }
    let Header { delimiter, names, range, has_title } = header;
    let line = count_lines(&head[..range.start]) + 1;
    let (mut columns, mut rests) = (Vec::new(), Vec::new());
    for (slot, path) in field_map.paths().into_iter().enumerate() {
        let (column, rest) = path.and_then(|path| header::column(&names, path)).unzip();
        columns.push(column);
        rests.extend(rest.flatten().map(|rest| (slot, rest.to_owned())));
    }
    let warning = has_title.then(|| {
        Error::input("ignoring the lines above the header").because(Reason::IgnoredText).on_line(1)
    });
    if let Some(slot) = field_map.first_missing(options.is_one_file, |slot| columns[slot].is_some())
    {
        return Err(field_map.missing(slot, "column", &names).on_line(line));
    }
    // A header without its line ending has no records, or is the part of one that a pipe has given so far.
    if without_ending(&head[range.clone()]).len() < range.len() {
        field_map.admit(&names).map_err(|error| error.on_line(line))?;
    }
    let written = match options.settings.tab_separated {
        Some(true) => b'\t',
        Some(false) if delimiter == b'\t' => b',',
        _ => delimiter,
    };
    let text =
        with_delimiter(without_ending(&head[range.clone()]), delimiter, written).into_owned();
    let dialect = Arc::new(Dialect {
        delimiter,
        written,
        width: names.len(),
        columns,
        rests,
        schema: Schema::Csv(text, (written, names)),
    });
    let parser = Csv::new(dialect, Decoder::new(options), count_lines(&head[..range.end]));
    Ok((Box::new(Csv { warning, ..parser }), range.end))
}

fn without_ending(record: &[u8]) -> &[u8] {
    &record[..record.len() - record.iter().rev().take_while(|byte| b"\r\n".contains(byte)).count()]
}

#[cold]
fn extra_fields(filled: usize, width: usize) -> Error {
    let message = format_args!(
        "the row has {filled} fields and the header {width}, so its values may be shifted; \
         quote a field that holds the delimiter"
    );
    Error::doubtful(Reason::ExtraFields, message)
}

struct Dialect {
    delimiter: u8,
    /// The delimiter with which whole records are written.
    written: u8,
    width: usize,
    columns: Vec<Option<usize>>,
    /// The slots whose paths continue inside a column of JSON, each with the rest of its path.
    rests: Vec<(usize, String)>,
    schema: Schema,
}

struct Csv {
    dialect: Arc<Dialect>,
    decoder: Decoder,
    /// The warning about the lines above the header, until it has been given.
    warning: Option<Error>,
    /// The lines before `pending`.
    lines: u64,
    /// The start of a record that goes on, inside quotes, in the next piece.
    pending: Vec<u8>,
}

impl Csv {
    fn new(dialect: Arc<Dialect>, decoder: Decoder, lines: u64) -> Csv {
        Csv { dialect, decoder, warning: None, lines, pending: Vec::new() }
    }

    /// Reads the complete records, and returns their length.
    fn read(&mut self, text: &[u8], last: bool, out: &mut Collector<'_>) -> Result<usize> {
        let Dialect { delimiter, written, width, columns, rests, .. } = &*self.dialect;
        let slots = columns.len() + usize::from(self.decoder.field_map.carry == Carry::Record);
        let mut splitter = Splitter::new(*delimiter);
        let table = Table {
            delimiter: *delimiter,
            width: *width,
            board: columns[BOARD].unwrap_or_default(),
            has_flat_boards: self.decoder.field_map.shape.is_some(),
        };
        let mut values = Vec::new();
        let wanted = Vec::from_iter(
            (0..).zip(columns).filter_map(|(slot, column)| Some((slot, (*column)?))),
        );
        let mut spans = vec![None::<Range<usize>>; columns.len()];
        let (mut start, mut counted) = (blanks(text), 0);
        let mut line_at = |at: usize| {
            self.lines += count_lines(&text[std::mem::replace(&mut counted, at)..at]);
            self.lines + 1
        };
        while start < text.len() && out.takes_more() {
            // The fields so far, and those up to the last that is not blank.
            let (mut column, mut filled) = (0, 0);
            values.clear();
            wanted.iter().for_each(|&(slot, _)| spans[slot] = None);
            let keep = |field: &[u8]| {
                for &(slot, _) in wanted.iter().filter(|(_, wanted)| *wanted == column) {
                    spans[slot] = Some(values.len()..values.len() + field.len());
                    values.extend(field);
                }
                column += 1;
                filled = if field.trim_ascii().is_empty() { filled } else { column };
            };
            let Some(len) = splitter.split(&text[start..], last, keep) else { break };
            let record =
                with_delimiter(without_ending(&text[start..start + len]), *delimiter, *written);
            let value = |slot: usize| match spans.get(slot) {
                Some(span) => {
                    span.clone().map_or(Value::Missing, |span| Value::Text(&values[span]))
                }
                None => Value::Text(&record),
            };
            let doubt = if out.rules.as_is {
                None
            } else if splitter.spans_lines
                && table.has_swallowed(&mut splitter, &text[start..start + len])
            {
                let message = "a quoted field spans lines that read like records; \
                    if its quote is a stray one, remove or double it";
                Some(Error::doubtful(Reason::SpansLines, message))
            } else {
                (filled > *width).then(|| extra_fields(filled, *width))
            };
            let pushed = match doubt {
                Some(error) => Err(error),
                None if filled == 0 => Ok(()),
                None => self
                    .decoder
                    .push_following(rests, slots, value, out)
                    .map_err(|(slot, fault)| self.decoder.in_field(slot, fault.error)),
            };
            match pushed {
                Err(error) => out.reject(error.on_line(line_at(start)))?,
                Ok(()) if filled > 0 && self.decoder.field_map.chosen.is_some() => {
                    out.batch.set_line(line_at(start))
                }
                Ok(()) => {}
            }
            start += len + blanks(&text[start + len..]);
        }
        line_at(start);
        Ok(start)
    }
}

impl Parser for Csv {
    fn cut(&self) -> Cut {
        Cut::Lines
    }

    fn schema(&self) -> Option<Schema> {
        Some(self.dialect.schema.clone())
    }

    fn parse(&mut self, piece: &[u8], last: bool, out: &mut Collector<'_>) -> Result<()> {
        self.warning.take().map_or(Ok(()), |warning| out.warn(warning))?;
        let mut joined = std::mem::take(&mut self.pending);
        let text = if joined.is_empty() {
            piece
        } else {
            joined.extend(piece);
            &joined
        };
        self.pending = text[self.read(text, last, out)?..].to_vec();
        let is_too_long = self.pending.len() > MAX_RECORD && self.pending.contains(&b'\n');
        if !out.is_full() && (last && !self.pending.is_empty() || is_too_long) {
            return Err(out.blame(Error::input("a quote is never closed").on_line(self.lines + 1)));
        }
        Ok(())
    }

    fn guesser(&self) -> Option<Box<dyn Guesser>> {
        Some(Box::new(Csv::new(self.dialect.clone(), self.decoder.fresh(), 0)))
    }

    fn splitter(&mut self) -> Option<&mut dyn Split> {
        Some(self)
    }
}

impl Speculate for Csv {
    /// The number of lines read, and the start of an unfinished record after them.
    type Guess = (u64, Vec<u8>);

    fn guess(&self, piece: &[u8], _: usize, out: &mut Collector<'_>) -> Option<Self::Guess> {
        let mut parser = Csv::new(self.dialect.clone(), self.decoder.fresh(), 0);
        parser.parse(piece, false, out).ok()?;
        Some((parser.lines, parser.pending))
    }

    fn adopt(
        &mut self,
        (lines, pending): &mut Self::Guess,
        out: &mut Collector<'_>,
    ) -> Result<bool> {
        let fits = self.pending.is_empty();
        if fits {
            out.place_guess(self.lines, 0);
            (self.lines, self.pending) = (self.lines + *lines, std::mem::take(pending));
        }
        Ok(fits)
    }
}

impl Split for Csv {
    fn resume(&mut self, _: &[u8], _: u64) -> Option<usize> {
        self.warning = None;
        self.lines = 0;
        Some(0)
    }

    fn is_between_boards(&self) -> bool {
        self.pending.is_empty()
    }
}
