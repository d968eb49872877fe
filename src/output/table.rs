//! A line of values for each board. Every format is some fixed text before each value.

use super::{buffer::Buffer, numbers::NumberRows, value};
use crate::{Column, Error, Result, Table, batch::fields::Value, names::named_enum, text::number};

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

#[derive(Debug, Clone, Copy)]
enum Content {
    Column(Column),
    /// The next of the carried fields.
    Carried,
}

pub(crate) struct RowWriter {
    format: TableFormat,
    names: Vec<String>,
    fields: Vec<(String, Content)>,
    end: &'static str,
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
            Vec::from_iter(case.map(|case| (case.to_owned(), Content::Column(Column::Case))));
        for (n, (name, content)) in names.iter().zip(contents).enumerate() {
            let key = if format == Jsonl {
                format!("{}:", serde_json::Value::from(&**name))
            } else {
                String::new()
            };
            fields.push((format!("{}{key}", if n == 0 { first } else { others }), content));
        }
        Ok(RowWriter { format, names, fields, end })
    }

    pub(crate) fn columns(&self) -> Vec<Column> {
        self.fields
            .iter()
            .filter_map(|(_, content)| match content {
                Content::Column(column) => Some(*column),
                Content::Carried => None,
            })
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
                Some((&**before, table.numbers(*column)))
            }
            _ => None,
        });
        match numbers
            .collect::<Option<Vec<_>>>()
            .and_then(|fields| NumberRows::new(&fields, self.end))
        {
            Some(rows) => rows.write(out),
            None => return self.write_with_text(table, out),
        }
        None
    }

    fn write_with_text(&self, table: &Table, out: &mut Buffer) -> Option<usize> {
        let mut texts =
            Vec::from_iter(self.columns().into_iter().map(|column| table.texts(column)));
        let mut first_formula = None;
        let quote: &[u8] = if self.format == TableFormat::Jsonl { b"\"" } else { b"" };
        for row in 0..table.len() {
            let mut carried = table.carried(row);
            let mut texts = texts.iter_mut();
            for (before, content) in &self.fields {
                out.put(before.as_bytes());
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
            out.put(self.end.as_bytes());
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
