//! Whole records, in the format that they came in.

use super::{
    columns::Parquet,
    document::Document,
    encoding::{Encoding, Target},
};
use crate::{
    Error, InputFormat, Result,
    batch::{fields::Value, value::on_one_line},
    chunk::{Chunk, notes::Schema},
    memory::Footprint,
};

const CURE: &str = "use `convert` with «with» for the fields to keep";
const PARQUET: Parquet<'static> = Parquet::WHOLE_RECORDS;

pub(crate) struct WholeRecords {
    /// The format that the user has asked for, which must be the input's.
    pub format: Option<InputFormat>,
}

/// The first input decides what is written.
pub(crate) enum RecordSink<'o> {
    Undecided(Option<Target<'o>>),
    Lines(Schema, Document<'o>),
    Parquet(Schema, Box<<Parquet<'static> as Encoding>::Sink<'o>>),
}

#[derive(Default)]
pub(crate) struct Records {
    lines: Vec<u8>,
    rows: <Parquet<'static> as Encoding>::Part,
}

impl Footprint for Records {
    fn footprint(&self) -> usize {
        self.lines.capacity() + self.rows.footprint()
    }
}

impl Encoding for WholeRecords {
    type Part = Records;
    type Scratch = <Parquet<'static> as Encoding>::Scratch;
    type Sink<'o> = RecordSink<'o>;

    fn begin<'o>(&self, target: Target<'o>) -> Result<RecordSink<'o>> {
        Ok(RecordSink::Undecided(Some(target)))
    }

    fn declare(&self, sink: &mut RecordSink<'_>, schema: &Schema) -> Result<()> {
        if let RecordSink::Undecided(target) = sink {
            if let Some(asked) = self.format.filter(|&asked| asked != format_of(schema)) {
                return Err(Error::usage(format_args!(
                    "these records are {}, and can't be written whole as {asked}; {CURE}",
                    format_of(schema)
                )));
            }
            let Some(target) = target.take() else { return Ok(()) };
            let lines = |header, Target { writer, .. }| {
                RecordSink::Lines(schema.clone(), Document::new(writer, header))
            };
            *sink = match schema {
                Schema::Json => lines(Vec::new(), target),
                Schema::Csv(header, _) => lines([header, &b"\n"[..]].concat(), target),
                Schema::Typed(_) => {
                    RecordSink::Parquet(schema.clone(), PARQUET.begin(target)?.into())
                }
            };
        }
        match sink {
            RecordSink::Lines(first, _) | RecordSink::Parquet(first, _)
                if !agree(first, schema) =>
            {
                Err(Error::input(format_args!(
                    "its format or its columns differ from the first input's; {CURE}"
                )))
            }
            RecordSink::Parquet(_, sink) => PARQUET.declare(sink, schema),
            _ => Ok(()),
        }
    }

    fn encode(
        &self,
        chunk: &mut Chunk,
        Records { lines, rows }: &mut Records,
        scratch: &mut Self::Scratch,
    ) {
        lines.clear();
        for board in chunk.batch.boards() {
            match Value::unpack(chunk.batch.context(board.first).fields).next() {
                Some(Value::Json(json)) => lines.extend(&*on_one_line(json)),
                Some(Value::Text(row)) => lines.extend(row),
                _ => continue,
            }
            lines.push(b'\n');
        }
        PARQUET.encode(chunk, rows, scratch);
    }

    fn append(
        &self,
        sink: &mut RecordSink<'_>,
        chunk: &Chunk,
        part: &mut Records,
        scratch: &mut Self::Scratch,
    ) -> Result<()> {
        match sink {
            RecordSink::Undecided(_) => Ok(()),
            RecordSink::Lines(_, document) if part.lines.is_empty() => {
                document.flush_if(chunk.is_urgent)
            }
            RecordSink::Lines(_, document) => {
                document.write(&part.lines).and_then(|()| document.flush_if(chunk.is_urgent))
            }
            RecordSink::Parquet(_, sink) => PARQUET.append(sink, chunk, &mut part.rows, scratch),
        }
    }

    fn finish<T>(&self, sink: RecordSink<'_>, outcome: Result<T>) -> Result<T> {
        match sink {
            // Readers refuse a Parquet file of no bytes.
            RecordSink::Undecided(Some(target)) if self.format == Some(InputFormat::Parquet) => {
                PARQUET.finish(PARQUET.begin(target)?, outcome)
            }
            RecordSink::Undecided(_) => outcome,
            RecordSink::Lines(_, document) => document.close(outcome, b""),
            RecordSink::Parquet(_, sink) => PARQUET.finish(*sink, outcome),
        }
    }
}

fn format_of(schema: &Schema) -> InputFormat {
    match schema {
        Schema::Json => InputFormat::Json,
        Schema::Csv(..) => InputFormat::Csv,
        Schema::Typed(_) => InputFormat::Parquet,
    }
}

fn agree(a: &Schema, b: &Schema) -> bool {
    match (a, b) {
        (Schema::Csv(_, columns), Schema::Csv(_, others)) => columns == others,
        _ => format_of(a) == format_of(b),
    }
}
