//! A line of values for each board. Every format is some fixed text before each value.

use super::{
    buffer::{Buffer, NUMBER_ROOM, Prefix, write_number},
    value,
};
use crate::{Column, Error, Result, Table, board::fields::Value, input::number, names::named_enum};

named_enum! {
    /// A way to write a row of values for each board.
    pub enum TableFormat as "format" {
        /// A header, and values separated by commas.
        Csv = "csv",
        /// A header, and values separated by tabs.
        Tsv = "tsv",
        /// `#1 2`
        Judge = "judge",
        /// `Case #1: 2`
        Codejam = "codejam",
        /// `{"case":1,"clicks":2}`
        Jsonl = "jsonl" | "ndjson",
        /// Columns of `int64` and of strings. It needs the feature of that name.
        Parquet = "parquet",
    }
}

/// The fixed text before a value, in pieces that are one store each.
#[derive(Debug, Clone)]
struct Literal {
    pieces: Vec<[u8; 16]>,
    len: usize,
    /// The same, if it is short enough to need no store of its own.
    prefix: Option<Prefix>,
}

impl Literal {
    fn new(text: &str) -> Literal {
        let padded = |piece: &[u8]| std::array::from_fn(|i| piece.get(i).copied().unwrap_or(0));
        Literal {
            pieces: text.as_bytes().chunks(16).map(padded).collect(),
            len: text.len(),
            prefix: Prefix::new(text.as_bytes()),
        }
    }

    fn bytes(&self) -> &[u8] {
        &self.pieces.as_flattened()[..self.len]
    }
}

#[derive(Debug, Clone, Copy)]
enum Content {
    Column(Column),
    /// The next of the carried fields.
    Carried,
}

pub(crate) struct RowWriter {
    format: TableFormat,
    names: Vec<String>,
    fields: Vec<(Literal, Content)>,
    /// One byte or two.
    end: Literal,
}

impl RowWriter {
    pub(crate) fn new(
        format: TableFormat,
        carried: &[String],
        columns: &[Column],
    ) -> Result<RowWriter> {
        use TableFormat::*;
        let (case, first, others, end) = match format {
            _ if columns.is_empty() => return Err(Error::usage("a table needs a column")),
            Csv => (None, "", ",", "\n"),
            Tsv => (None, "", "\t", "\n"),
            Judge => (Some("#"), " ", " ", "\n"),
            Codejam => (Some("Case #"), ": ", " ", "\n"),
            Jsonl => (None, "{", ",", "}\n"),
            Parquet => return Err(Error::usage("Parquet is not text")),
        };
        let names: Vec<_> =
            carried.iter().cloned().chain(columns.iter().map(Column::to_string)).collect();
        let contents = carried
            .iter()
            .map(|_| Content::Carried)
            .chain(columns.iter().copied().map(Content::Column));
        let mut fields =
            Vec::from_iter(case.map(|case| (Literal::new(case), Content::Column(Column::Case))));
        for (n, (name, content)) in names.iter().zip(contents).enumerate() {
            let key = if format == Jsonl {
                format!("{}:", serde_json::Value::from(&**name))
            } else {
                String::new()
            };
            fields.push((
                Literal::new(&format!("{}{key}", if n == 0 { first } else { others })),
                content,
            ));
        }
        Ok(RowWriter { format, names, fields, end: Literal::new(end) })
    }

    pub(crate) fn columns(&self) -> Vec<Column> {
        self.fields
            .iter()
            .filter_map(
                |&(_, content)| {
                    if let Content::Column(column) = content { Some(column) } else { None }
                },
            )
            .collect()
    }

    pub(crate) fn header(&self) -> Vec<u8> {
        let (Some(delimiter), mut out) = (self.delimiter(), Buffer::default()) else {
            return Vec::new();
        };
        for (name, after) in
            self.names.iter().zip((1..self.names.len()).map(|_| delimiter).chain([b'\n']))
        {
            write_csv_field(&[name.as_bytes()], delimiter, &mut out);
            out.put(&[after]);
        }
        out.take().to_vec()
    }

    fn delimiter(&self) -> Option<u8> {
        match self.format {
            TableFormat::Csv => Some(b','),
            TableFormat::Tsv => Some(b'\t'),
            _ => None,
        }
    }

    /// Returns the first row in which a field had to be kept from being a formula.
    pub(crate) fn write(&self, table: &Table, out: &mut Buffer) -> Option<usize> {
        let numbers = self.fields.iter().map(|(before, content)| match content {
            Content::Column(column) if column.is_numeric() => {
                Some((before, &table.numbers(*column)[..table.len()]))
            }
            _ => None,
        });
        // With their number known, the loop over the fields unrolls.
        match numbers
            .collect::<Option<Vec<_>>>()
            .filter(|fields| row_room(fields) <= BATCH)
            .as_deref()
        {
            Some(&[a]) => write_numbers(&[a], &self.end, out),
            Some(&[a, b]) => write_numbers(&[a, b], &self.end, out),
            Some(&[a, b, c]) => write_numbers(&[a, b, c], &self.end, out),
            Some(&[a, b, c, d]) => write_numbers(&[a, b, c, d], &self.end, out),
            Some(&[a, b, c, d, e]) => write_numbers(&[a, b, c, d, e], &self.end, out),
            Some(fields) => write_numbers(fields, &self.end, out),
            None => return self.write_with_text(table, out),
        }
        None
    }

    fn write_with_text(&self, table: &Table, out: &mut Buffer) -> Option<usize> {
        let (mut texts, mut first_formula) =
            (Vec::from_iter(self.columns().into_iter().map(|column| table.texts(column))), None);
        let quote: &[u8] = if self.format == TableFormat::Jsonl { b"\"" } else { b"" };
        for row in 0..table.len() {
            let (mut carried, mut texts) = (table.carried(row), texts.iter_mut());
            for (before, content) in &self.fields {
                out.put(before.bytes());
                let Content::Column(column) = *content else {
                    if self.write_value(carried.next().unwrap_or(Value::Missing), b"'", out) {
                        first_formula.get_or_insert(row);
                    }
                    continue;
                };
                match texts.next().and_then(Iterator::next).map(str::as_bytes) {
                    None => out.number(table.numbers(column)[row]),
                    Some(name) if column == Column::Source => {
                        _ = self.write_value(Value::Text(name), b"./", out)
                    }
                    Some(board) => [quote, board, quote].iter().for_each(|part| out.put(part)),
                }
            }
            out.put(self.end.bytes());
        }
        first_formula
    }

    /// Tells whether it put `guard` before what a spreadsheet would take for a formula.
    fn write_value(&self, value: Value<'_>, guard: &[u8], out: &mut Buffer) -> bool {
        if self.format == TableFormat::Jsonl {
            out.put(&value::json(value));
            return false;
        }
        let text = value::text(value).unwrap_or_default();
        let Some(delimiter) = self.delimiter() else {
            out.put(String::from_utf8_lossy(&text).replace(char::is_control, "?").as_bytes());
            return false;
        };
        // A file's name must stay one, even if it is a number.
        let is_formula =
            value::is_formula(value, &text) && (guard == b"./" || number(&text).is_none());
        write_csv_field(&[if is_formula { guard } else { b"" }, &text], delimiter, out);
        is_formula
    }
}

/// The bytes that [`write_numbers`] writes at a time.
const BATCH: usize = (1 << 16) - 1;

fn row_room(fields: &[(&Literal, &[u64])]) -> usize {
    fields.iter().map(|(before, _)| before.len + NUMBER_ROOM).sum::<usize>() + 2
}

#[inline(always)]
fn write_numbers(fields: &[(&Literal, &[u64])], end: &Literal, out: &mut Buffer) {
    // Any 16-bit offset is within this much room, so no store needs a check.
    const ROOM: usize = BATCH + 16 + NUMBER_ROOM;
    let (rows, step, (ending, ending_len)) =
        (fields[0].1.len(), BATCH / row_room(fields), (end.pieces[0], end.len as u16));
    for first in (0..rows).step_by(step) {
        let (room, mut len) = (&mut out.spare(ROOM)[..ROOM], 0u16);
        for row in first..rows.min(first + step) {
            for (before, values) in fields {
                let prefix = before.prefix.unwrap_or_else(|| {
                    room[len.into()..]
                        .as_chunks_mut()
                        .0
                        .iter_mut()
                        .zip(&before.pieces)
                        .for_each(|(room, piece)| *room = *piece);
                    len += before.len as u16;
                    Prefix::NONE
                });
                len += write_number(&mut room[len.into()..], prefix, values[row]) as u16;
            }
            room[len.into()..][..2].copy_from_slice(&ending[..2]);
            len += ending_len;
        }
        out.keep(len.into());
    }
}

/// Writes the parts as one field, in quotes if it needs them.
fn write_csv_field(parts: &[&[u8]], delimiter: u8, out: &mut Buffer) {
    let is_special = |byte: &u8| [delimiter, b'"', b'\n', b'\r'].contains(byte);
    if !parts.iter().any(|part| part.iter().any(is_special)) {
        return parts.iter().for_each(|part| out.put(part));
    }
    out.put(b"\"");
    for part in parts {
        let (_, _, written) = csv_core::quote(part, out.spare(2 * part.len()), b'"', b'\\', true);
        out.keep(written);
    }
    out.put(b"\"");
}
