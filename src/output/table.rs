//! A line of values for each board. Every format is some fixed text before each value.

use super::{
    buffer::Buffer,
    lines::{LineFormat, Lines},
    numbers::NumberRows,
};
use crate::{
    Column, Decimal, Error, Quantity, Result, Table, ValueType,
    batch::{fields::Value, value},
    chunk::Chunk,
    names::named_enum,
    settings::Carried,
    text::number,
};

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
        /// Columns of `int64`, `double` and strings. It needs the feature of that name.
        Parquet = "parquet",
    }
}

#[derive(Debug, Clone, Copy)]
enum Content {
    Quantity(Quantity),
    /// A carried field, by its place among them.
    Carried(usize),
    /// The JSON members that only some records have, which are packed in this place.
    Others(usize),
}

enum Datum<'t> {
    Whole(u64),
    Decimal(Option<Decimal>),
    /// Text that minebatch made, which needs no escaping and can't be a formula.
    Plain(&'t str),
    /// JSON members, each with a comma after it.
    Members(&'t [u8]),
    /// Rows of cells, each with its line ending.
    Lines(&'t str),
    Source(&'t str),
    Carried(Value<'t>),
}

impl Content {
    fn data(self, table: &Table) -> Box<dyn Iterator<Item = Datum<'_>> + '_> {
        let quantity = match self {
            Content::Quantity(quantity) => quantity,
            Content::Carried(place) => {
                return Box::new(table.carried_field(place).map(Datum::Carried));
            }
            Content::Others(place) => {
                return Box::new(
                    table.carried_field(place).map(|members| Datum::Members(members.bytes())),
                );
            }
        };
        match (quantity.value_type(), quantity.dividend()) {
            (ValueType::Whole, column) => {
                Box::new(table.values(column).iter().copied().map(Datum::Whole))
            }
            (ValueType::Decimal, _) => Box::new(table.rounded(quantity).map(Datum::Decimal)),
            (ValueType::Text, Column::Source) => {
                Box::new(table.strings(Column::Source).map(Datum::Source))
            }
            (
                ValueType::Text,
                column @ (Column::Position
                | Column::Layout
                | Column::Deduced
                | Column::CanonicalPosition),
            ) => Box::new(table.strings(column).map(Datum::Lines)),
            (ValueType::Text, column) => Box::new(table.strings(column).map(Datum::Plain)),
        }
    }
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
        carried: &Carried,
        columns: &[Quantity],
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
        let (has_others, carried) = (carried.others_beside.is_some(), &carried.names);
        let names: Vec<_> =
            carried.iter().cloned().chain(columns.iter().map(Quantity::to_string)).collect();
        let contents = (0..carried.len())
            .map(Content::Carried)
            .chain(columns.iter().copied().map(Content::Quantity));
        let mut fields = Vec::from_iter(
            case.map(|case| (case.to_owned(), Content::Quantity(Column::Case.into()))),
        );
        for (n, (name, content)) in names.iter().zip(contents).enumerate() {
            let key = if format == Jsonl {
                format!("{}:", serde_json::Value::from(&**name))
            } else {
                String::new()
            };
            let mut separator = if n == 0 { first } else { others };
            if has_others && n == carried.len() {
                fields.push((std::mem::take(&mut separator).to_owned(), Content::Others(n)));
            }
            fields.push((format!("{separator}{key}"), content));
        }
        Ok(RowWriter { format, names, fields, end })
    }

    pub(crate) fn columns(&self) -> Vec<Column> {
        let quantities = self.fields.iter().filter_map(|(_, content)| match content {
            Content::Quantity(quantity) => Some(quantity),
            Content::Carried(_) | Content::Others(_) => None,
        });
        quantities.flat_map(|quantity| quantity.columns()).collect()
    }

    /// The writer flushes when it is dropped.
    fn csv_writer<'b>(&self, out: &'b mut Buffer) -> Option<csv::Writer<&'b mut Buffer>> {
        let delimiter = match self.format {
            TableFormat::Csv => b',',
            TableFormat::Tsv => b'\t',
            _ => return None,
        };
        Some(csv::WriterBuilder::new().delimiter(delimiter).from_writer(out))
    }

    /// Returns the first row in which a field had to be kept from being a formula.
    pub(crate) fn write(&self, table: &Table, out: &mut Buffer) -> Option<usize> {
        let numbers = self.fields.iter().map(|(before, content)| match content {
            Content::Quantity(quantity) if quantity.value_type() == ValueType::Whole => {
                Some((&**before, table.values(quantity.dividend())))
            }
            _ => None,
        });
        let numbers = numbers.collect::<Option<Vec<_>>>();
        if let Some(rows) = numbers.and_then(|fields| NumberRows::new(&fields, self.end)) {
            rows.write(out);
            return None;
        }
        self.write_each(table, out, None)
    }

    /// As [`RowWriter::write`], and can note where each row `ends`.
    pub(crate) fn write_each(
        &self,
        table: &Table,
        out: &mut Buffer,
        mut ends: Option<&mut Vec<usize>>,
    ) -> Option<usize> {
        if let Some(csv) = self.csv_writer(out) {
            return self.write_csv(table, csv, ends);
        }
        let mut columns = Vec::from_iter(self.fields.iter().map(|field| field.1.data(table)));
        for _ in 0..table.len() {
            for ((before, _), datum) in
                self.fields.iter().zip(columns.iter_mut().flat_map(Iterator::next))
            {
                out.put(before.as_bytes());
                if self.format == TableFormat::Jsonl {
                    datum.write_json(out)
                } else {
                    datum.write_for_judge(out)
                }
            }
            out.put(self.end.as_bytes());
            ends.iter_mut().for_each(|ends| ends.push(out.len()));
        }
        None
    }

    fn write_csv(
        &self,
        table: &Table,
        mut csv: csv::Writer<&mut Buffer>,
        mut ends: Option<&mut Vec<usize>>,
    ) -> Option<usize> {
        let mut columns = Vec::from_iter(self.fields.iter().map(|field| field.1.data(table)));
        let (mut record, mut field) = (csv::ByteRecord::new(), Buffer::default());
        let mut first_formula = None;
        for row in 0..table.len() {
            record.clear();
            for datum in columns.iter_mut().flat_map(Iterator::next) {
                if datum.write_for_spreadsheet(&mut field) {
                    first_formula.get_or_insert(row);
                }
                record.push_field(field.take());
            }
            csv.write_byte_record(&record).expect(BUFFERS_TAKE_ALL);
            if let Some(ends) = &mut ends {
                csv.flush().expect(BUFFERS_TAKE_ALL);
                ends.push(csv.get_ref().len());
            }
        }
        first_formula
    }
}

impl LineFormat for RowWriter {
    fn header(&self) -> Vec<u8> {
        let mut out = Buffer::default();
        if let Some(mut csv) = self.csv_writer(&mut out) {
            csv.write_record(&self.names).expect(BUFFERS_TAKE_ALL);
        }
        out.take().to_vec()
    }

    fn write_lines(&self, chunk: &Chunk, lines: &mut Lines) -> Option<usize> {
        self.write(&chunk.table, &mut lines.text)
    }
}

const BUFFERS_TAKE_ALL: &str = "rows have one length, and a buffer takes any bytes";

impl Datum<'_> {
    /// Writes the value without quotes, and `missing` for a ratio that has no value.
    fn write(&self, missing: &[u8], out: &mut Buffer) {
        match *self {
            Datum::Whole(number) => out.number(number),
            Datum::Decimal(Some(number)) => out.decimal(number),
            Datum::Decimal(None) => out.put(missing),
            Datum::Plain(text) | Datum::Lines(text) | Datum::Source(text) => {
                out.put(text.as_bytes())
            }
            Datum::Members(members) => out.put(members),
            Datum::Carried(value) => out.put(&value::text(value).unwrap_or_default()),
        }
    }

    /// Text that comes from the input, and so may hold anything.
    fn foreign(&self) -> Option<Value<'_>> {
        match *self {
            Datum::Source(name) => Some(Value::Text(name.as_bytes())),
            Datum::Carried(value) => Some(value),
            _ => None,
        }
    }

    fn write_json(&self, out: &mut Buffer) {
        match (self, self.foreign()) {
            (_, Some(value)) => out.put(&value::json(value)),
            (Datum::Lines(text), _) => out.put(&value::json(Value::Text(text.as_bytes()))),
            (Datum::Plain(text), _) => {
                ["\"", text, "\""].iter().for_each(|part| out.put(part.as_bytes()))
            }
            _ => self.write(b"null", out),
        }
    }

    fn write_for_judge(&self, out: &mut Buffer) {
        if let Datum::Lines(text) = self {
            return out.put(text.trim_end().replace('\n', "/").as_bytes());
        }
        let Some(value) = self.foreign() else { return self.write(b"-", out) };
        let text = value::text(value).unwrap_or_default();
        out.put(String::from_utf8_lossy(&text).replace(char::is_control, "?").as_bytes());
    }

    /// Tells whether it put `'` before a carried field that would be taken for a formula.
    fn write_for_spreadsheet(&self, out: &mut Buffer) -> bool {
        let Some(value) = self.foreign() else {
            self.write(b"", out);
            return false;
        };
        let text = value::text(value).unwrap_or_default();
        let guard = match self {
            _ if !value::is_formula(value, &text) => "",
            // A file name is guarded with `./` rather than `'`, so that it still names the file.
            Datum::Source(_) => "./",
            _ if number(&text).is_none() => "'",
            _ => "",
        };
        out.put(guard.as_bytes());
        out.put(&text);
        guard == "'"
    }
}
