//! The selected records, whole and in their own format.

use std::{io::Write, sync::Mutex};

#[cfg(feature = "parquet")]
use crate::output::parquet::{ChunkRows, ParquetSink, board_type};
use crate::{
    Error, Input, InputFormat, Result, Summary,
    batch::fields::Value,
    chunk::{Chunk, notes::Schema},
    input::settings::field_map::Carry,
    memory::Footprint,
    output::{document::Document, value::on_one_line},
    pipeline::{Job, Needs, Settings, driver::Flow, run},
    pool::Pool,
    sync::{into_inner, lock},
};

/// The first input decides what is written.
enum Sink<'a> {
    Undecided(Option<&'a mut (dyn Write + Send)>),
    Lines(Schema, Document<'a>),
    #[cfg(feature = "parquet")]
    Parquet(Schema, Box<ParquetSink<'a>>),
}

#[derive(Default)]
struct Part {
    lines: Vec<u8>,
    #[cfg(feature = "parquet")]
    rows: ChunkRows,
}

impl Part {
    fn push_line(&mut self, line: &[u8]) {
        self.lines.extend(line);
        self.lines.push(b'\n');
    }
}

impl Footprint for Part {
    fn footprint(&self) -> usize {
        #[cfg(feature = "parquet")]
        return self.lines.capacity() + self.rows.footprint();
        #[cfg(not(feature = "parquet"))]
        self.lines.capacity()
    }
}

pub(crate) fn records(
    mut settings: Settings<'_>,
    input: Input<'_>,
    format: Option<InputFormat>,
    output: &mut (dyn Write + Send),
) -> Result<Summary> {
    if !settings.options.field_map.carried.is_empty() {
        return Err(Error::usage("whole records have all their fields, so «with» has no use here"));
    }
    input.require_records()?;
    settings.carry(Carry::Record, &input);
    let sink = Mutex::new(Sink::Undecided(Some(output)));
    let pool = settings.pool.clone();
    let declare = |schema: &Schema| lock(&sink).declare(schema, format, &pool);
    let mut commit = |chunk: &Chunk, part: &mut Part, _: &mut ()| {
        lock(&sink).add(chunk, part).map(|()| Flow::More)
    };
    let job = Job::new(Needs::Either, &|chunk, part, _| fill(chunk, part), &mut commit);
    let outcome =
        run(Settings { declare: &declare, ..settings }, input, job).map(|(summary, _)| summary);
    match into_inner(sink) {
        // Readers refuse a Parquet file of no bytes, or of no columns.
        #[cfg(feature = "parquet")]
        Sink::Undecided(Some(output)) if format == Some(InputFormat::Parquet) => {
            ParquetSink::new(output, &[], vec![board_type()?], &pool).close(outcome)
        }
        Sink::Undecided(_) => outcome,
        Sink::Lines(_, document) => document.close(outcome, b""),
        #[cfg(feature = "parquet")]
        Sink::Parquet(_, sink) => pool.serially(|| sink.close(outcome)),
    }
}

fn fill(chunk: &Chunk, part: &mut Part) {
    part.lines.clear();
    #[cfg(feature = "parquet")]
    {
        part.rows = ChunkRows::default();
        part.rows.len = chunk.table.len();
    }
    for board in chunk.batch.boards() {
        for (_field, value) in Value::unpack(chunk.batch.context(board.first).fields).enumerate() {
            match value {
                Value::Json(json) => part.push_line(&on_one_line(json)),
                Value::Text(row) => part.push_line(row),
                #[cfg(feature = "parquet")]
                Value::Leaves(_) => part.rows.push(_field, value),
                Value::Missing => break,
            }
        }
    }
}

fn format_of(schema: &Schema) -> InputFormat {
    match schema {
        Schema::Json => InputFormat::Json,
        Schema::Csv(..) => InputFormat::Csv,
        #[cfg(feature = "parquet")]
        Schema::Typed(_) => InputFormat::Parquet,
    }
}

fn agree(a: &Schema, b: &Schema) -> bool {
    match (a, b) {
        (Schema::Csv(_, columns), Schema::Csv(_, others)) => columns == others,
        #[cfg(feature = "parquet")]
        (Schema::Typed(a), Schema::Typed(b)) => {
            let [a, b] =
                [a, b].map(|types| types.fields.iter().flatten().map(|field| field.parquet.name()));
            a.eq(b)
        }
        _ => format_of(a) == format_of(b),
    }
}

impl Sink<'_> {
    fn declare(
        &mut self,
        schema: &Schema,
        format: Option<InputFormat>,
        _pool: &Pool,
    ) -> Result<()> {
        const CURE: &str = "use `convert` with «with» for the fields to keep";
        let first = match self {
            Sink::Undecided(output) => {
                if let Some(asked) = format.filter(|&asked| asked != format_of(schema)) {
                    return Err(Error::usage(format_args!(
                        "these records are {}, and can't be written whole as {asked}; {CURE}",
                        format_of(schema)
                    )));
                }
                let Some(output) = output.take() else { return Ok(()) };
                *self = match schema {
                    Schema::Json => Sink::Lines(schema.clone(), Document::new(output, Vec::new())),
                    Schema::Csv(header, _) => Sink::Lines(
                        schema.clone(),
                        Document::new(output, [header, &b"\n"[..]].concat()),
                    ),
                    #[cfg(feature = "parquet")]
                    Schema::Typed(types) => Sink::Parquet(
                        schema.clone(),
                        Box::new(ParquetSink::like(output, types.clone(), _pool)),
                    ),
                };
                return Ok(());
            }
            Sink::Lines(first, _) => first,
            #[cfg(feature = "parquet")]
            Sink::Parquet(first, _) => first,
        };
        if !agree(first, schema) {
            return Err(Error::input(format_args!(
                "its format or its columns differ from the first input's; {CURE}"
            )));
        }
        #[cfg(feature = "parquet")]
        if let Sink::Parquet(_, sink) = self {
            sink.declare(schema)?;
        }
        Ok(())
    }

    fn add(&mut self, chunk: &Chunk, part: &mut Part) -> Result<()> {
        match self {
            Sink::Undecided(_) => Ok(()),
            Sink::Lines(_, document) if part.lines.is_empty() => document.flush_if(chunk.is_urgent),
            Sink::Lines(_, document) => {
                document.write(&part.lines).and_then(|()| document.flush_if(chunk.is_urgent))
            }
            #[cfg(feature = "parquet")]
            Sink::Parquet(_, sink) => sink.add(std::mem::take(&mut part.rows)),
        }
    }
}
