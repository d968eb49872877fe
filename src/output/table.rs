//! A line of values for each board. Every format is some fixed text before each value.

use super::buffer::{Buffer, NUMBER_ROOM, Prefix, write_number};
use crate::{Column, Error, Result, Table, names::named_enum};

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
    }
}

/// The fixed text before a value, padded so that it is one store.
#[derive(Debug, Clone, Copy)]
struct Literal {
    bytes: [u8; 16],
    len: usize,
    /// The same, if it is short enough to need no store of its own.
    prefix: Option<Prefix>,
}

impl Literal {
    fn new(text: &str) -> Literal {
        let mut bytes = [0; 16];
        bytes[..text.len()].copy_from_slice(text.as_bytes());
        Literal { bytes, len: text.len(), prefix: Prefix::new(text.as_bytes()) }
    }
}

pub(crate) struct RowWriter {
    format: TableFormat,
    fields: Vec<(Literal, Column)>,
    /// One byte or two.
    end: Literal,
}

impl RowWriter {
    pub(crate) fn new(format: TableFormat, columns: &[Column]) -> Result<RowWriter> {
        use TableFormat::*;
        if !(1..=1000).contains(&columns.len()) {
            return Err(Error::usage("a table has from 1 to 1000 columns"));
        }
        let (case, first, others, end) = match format {
            Csv => (None, "", ",", "\n"),
            Tsv => (None, "", "\t", "\n"),
            Judge => (Some("#"), " ", " ", "\n"),
            Codejam => (Some("Case #"), ": ", " ", "\n"),
            Jsonl => (None, "{", ",", "}\n"),
        };
        let mut fields = Vec::from_iter(case.map(|case| (Literal::new(case), Column::Case)));
        for (n, &column) in columns.iter().enumerate() {
            let key = if format == Jsonl { format!("\"{column}\":") } else { String::new() };
            fields.push((
                Literal::new(&format!("{}{key}", if n == 0 { first } else { others })),
                column,
            ));
        }
        Ok(RowWriter { format, fields, end: Literal::new(end) })
    }

    pub(crate) fn columns(&self) -> Vec<Column> {
        self.fields.iter().map(|&(_, column)| column).collect()
    }

    pub(crate) fn header(&self) -> Result<Vec<u8>> {
        let names = self.fields.iter().map(|(_, column)| column.name());
        self.delimiter()
            .map_or(Ok(Vec::new()), |delimiter| csv_record(delimiter, names).map_err(Error::write))
    }

    fn delimiter(&self) -> Option<u8> {
        match self.format {
            TableFormat::Csv => Some(b','),
            TableFormat::Tsv => Some(b'\t'),
            _ => None,
        }
    }

    pub(crate) fn write(&self, table: &Table, out: &mut Buffer) {
        if self.fields.iter().all(|(_, column)| column.is_numeric()) {
            self.write_numbers(table, out);
        } else {
            self.write_with_text(table, out);
        }
    }

    fn write_numbers(&self, table: &Table, out: &mut Buffer) {
        let field =
            |&(before, column): &(Literal, Column)| (before, &table.numbers(column)[..table.len()]);
        // With their number known, the loop over the fields unrolls.
        match self.fields.iter().map(field).collect::<Vec<_>>()[..] {
            [a] => write_fields(&[a], self.end, out),
            [a, b] => write_fields(&[a, b], self.end, out),
            [a, b, c] => write_fields(&[a, b, c], self.end, out),
            [a, b, c, d] => write_fields(&[a, b, c, d], self.end, out),
            [a, b, c, d, e] => write_fields(&[a, b, c, d, e], self.end, out),
            ref fields => write_fields(fields, self.end, out),
        }
    }

    fn write_with_text(&self, table: &Table, out: &mut Buffer) {
        let mut texts: Vec<_> =
            self.fields.iter().map(|&(_, column)| table.texts(column)).collect();
        let quote: &[u8] = if self.format == TableFormat::Jsonl { b"\"" } else { b"" };
        let (mut source, mut escaped) = (None, Vec::new());
        for row in 0..table.len() {
            for (&(before, column), texts) in self.fields.iter().zip(&mut texts) {
                out.put(&before.bytes[..before.len]);
                match texts.next() {
                    None => out.number(table.numbers(column)[row]),
                    Some(board) if column == Column::Board => {
                        [quote, board.as_bytes(), quote].iter().for_each(|part| out.put(part));
                    }
                    Some(name) => {
                        if source.replace(name) != Some(name) {
                            escaped = self.escape(name);
                        }
                        out.put(&escaped);
                    }
                }
            }
            out.put(&self.end.bytes[..self.end.len]);
        }
    }

    fn escape(&self, name: &str) -> Vec<u8> {
        let Some(delimiter) = self.delimiter() else {
            return match self.format {
                TableFormat::Jsonl => serde_json::Value::from(name).to_string().into(),
                _ => name.replace(char::is_control, "?").into(),
            };
        };
        // A spreadsheet would take the name for a formula.
        let prefix = if name.starts_with(['=', '+', '-', '@', '\t', '\r']) { "./" } else { "" };
        let mut field = csv_record(delimiter, [&*format!("{prefix}{name}")]).unwrap_or_default();
        field.pop();
        field
    }
}

#[inline(always)]
fn write_fields(fields: &[(Literal, &[u64])], end: Literal, out: &mut Buffer) {
    const FIELD_ROOM: usize = 16 + NUMBER_ROOM;
    // Any 16-bit offset is within this much room, so no store needs a check.
    const ROOM: usize = (1 << 16) + FIELD_ROOM;
    let (rows, step) = (fields[0].1.len(), (1 << 16) / (FIELD_ROOM * (fields.len() + 1)));
    for first in (0..rows).step_by(step) {
        let (room, mut len) = (&mut out.spare(ROOM)[..ROOM], 0u16);
        for row in first..rows.min(first + step) {
            for (before, values) in fields {
                let prefix = before.prefix.unwrap_or_else(|| {
                    room[len.into()..][..16].copy_from_slice(&before.bytes);
                    len += before.len as u16;
                    Prefix::NONE
                });
                len += write_number(&mut room[len.into()..], prefix, values[row]) as u16;
            }
            room[len.into()..][..2].copy_from_slice(&end.bytes[..2]);
            len += end.len as u16;
        }
        out.keep(len.into());
    }
}

fn csv_record<'a>(
    delimiter: u8,
    fields: impl IntoIterator<Item = &'a str>,
) -> std::io::Result<Vec<u8>> {
    let mut writer =
        csv::WriterBuilder::new().delimiter(delimiter).buffer_capacity(256).from_writer(Vec::new());
    writer.write_record(fields)?;
    writer.into_inner().map_err(csv::IntoInnerError::into_error)
}
