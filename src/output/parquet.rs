//! Writes Parquet. Rows are gathered in order, and each row group is encoded on a thread of its own.

use std::{
    collections::VecDeque,
    io::{self, Write},
    sync::Arc,
    thread::{self, JoinHandle},
};

use bytes::Bytes;
use parquet::{
    basic::{Compression, Repetition, Type as Physical, ZstdLevel},
    column::writer::{ColumnCloseResult, get_column_writer},
    errors::{ParquetError, Result as Outcome},
    file::{
        properties::{WriterProperties, WriterPropertiesPtr},
        writer::{SerializedFileWriter, SerializedPageWriter, TrackedWrite},
    },
    schema::types::{SchemaDescriptor, Type, TypePtr},
};

use super::value;
use crate::{
    Column, Error, Result,
    batch::fields::Value,
    bitmap::Grid,
    chunk::notes::Schema,
    columnar::{
        self, Types,
        leaf::{self, Entries, Entry},
    },
    memory::Footprint,
};

/// A row group ends with the chunk that takes it past either.
const GROUP_ROWS: usize = 1 << 17;
const GROUP_BYTES: usize = 16 << 20;

/// The rows of one chunk.
#[derive(Default)]
pub(crate) struct ChunkRows {
    pub len: usize,
    /// For each field, its packed values. Those after the last have none.
    pub fields: Vec<Vec<u8>>,
    scratch: [Vec<u8>; 2],
}

impl Footprint for ChunkRows {
    fn footprint(&self) -> usize {
        self.fields.iter().map(Vec::capacity).sum()
    }
}

impl ChunkRows {
    pub(crate) fn push(&mut self, field: usize, value: Value<'_>) {
        self.fields.resize_with(self.fields.len().max(field + 1), Vec::new);
        value.pack(&mut self.fields[field]);
    }

    /// Adds a row's first fields.
    pub(crate) fn push_carried<'v>(&mut self, values: impl Iterator<Item = Value<'v>>) {
        values.enumerate().for_each(|(field, value)| self.push(field, value));
    }

    fn push_entries(&mut self, field: usize, write: impl FnOnce(&mut Vec<u8>)) {
        let [mut entries, mut leaves] = std::mem::take(&mut self.scratch);
        entries.clear();
        leaves.clear();
        write(&mut entries);
        leaf::push_leaf(&entries, &mut leaves);
        self.push(field, Value::Leaves(&leaves));
        self.scratch = [entries, leaves];
    }

    pub(crate) fn push_number(&mut self, field: usize, number: u64) {
        self.push_entries(field, |entries| {
            leaf::push_levels(0, 0, entries);
            Entry::Number(number.cast_signed()).push(entries);
        });
    }

    /// For the field that [`board_type`] describes.
    pub(crate) fn push_board(&mut self, field: usize, board: Grid<'_>) {
        self.push_entries(field, |entries| {
            for (row, col) in board.shape.positions() {
                leaf::push_levels(if col > 0 { 2 } else { (row > 0).into() }, 2, entries);
                Entry::Number(board.get(row, col).into()).push(entries);
            }
        });
    }
}

pub(crate) fn column_type(column: Column) -> Result<TypePtr> {
    let number = || {
        Type::primitive_type_builder(column.name(), Physical::INT64)
            .with_repetition(Repetition::REQUIRED)
            .build()
    };
    if column.is_numeric() { number().map(Arc::new) } else { columnar::string(column.name()) }
        .map_err(failed)
}

pub(crate) fn board_type() -> Result<TypePtr> {
    let cell = Type::primitive_type_builder("element", Physical::BOOLEAN)
        .with_repetition(Repetition::REQUIRED)
        .build();
    cell.and_then(|cell| columnar::lists_of("board", cell, 2, Repetition::REQUIRED)).map_err(failed)
}

fn failed(error: ParquetError) -> Error {
    Error::write(match error {
        ParquetError::External(cause) => {
            cause.downcast().map_or_else(io::Error::other, |cause| *cause)
        }
        error => io::Error::other(error),
    })
}

type Encoded = Vec<(Bytes, ColumnCloseResult)>;
type Output<'a> = &'a mut (dyn Write + Send);

pub(crate) struct ParquetSink<'a> {
    /// The fields that come from the input, by name, and then our own.
    carried: Vec<String>,
    types: Types,
    own: Vec<TypePtr>,
    /// The output until the first row group, which settles the types, and then the file.
    output: Option<Output<'a>>,
    file: Option<SerializedFileWriter<Output<'a>>>,
    group: Vec<ChunkRows>,
    /// The rows and the bytes in `group`.
    size: (usize, usize),
    threads: usize,
    running: VecDeque<JoinHandle<Outcome<Encoded>>>,
}

impl<'a> ParquetSink<'a> {
    pub(crate) fn new(
        output: Output<'a>,
        carried: &[String],
        own: Vec<TypePtr>,
        threads: usize,
    ) -> ParquetSink<'a> {
        let types = Types { fields: vec![None; carried.len()], metadata: None };

        ParquetSink {
            carried: carried.to_vec(),
            types,
            own,
            output: Some(output),
            file: None,
            group: Vec::new(),
            size: (0, 0),
            threads,
            running: VecDeque::new(),
        }
    }

    /// For whole records of these types.
    pub(crate) fn like(output: Output<'a>, types: Types, threads: usize) -> ParquetSink<'a> {
        ParquetSink { types, ..ParquetSink::new(output, &[], Vec::new(), threads) }
    }

    /// Takes the types of another input's carried fields, which must agree with those so far.
    pub(crate) fn declare(&mut self, schema: &Schema) -> Result<()> {
        for (n, name) in self.carried.iter().enumerate() {
            let found = match schema {
                Schema::Typed(types) => types.fields[n].clone(),
                _ => Some(columnar::string(name).map_err(failed)?),
            };
            match (&mut self.types.fields[n], found) {
                (Some(known), Some(found)) if !columnar::is_same(known, &found) => {
                    let cure = "write such inputs apart, or as jsonl";
                    return Err(Error::input(format_args!(
                        "the field `{name}` has another type here than before; {cure}"
                    )));
                }
                (unknown @ None, found) => *unknown = found,
                _ => {}
            }
        }
        Ok(())
    }

    pub(crate) fn add(&mut self, rows: ChunkRows) -> Result<()> {
        self.size.0 += rows.len;
        self.size.1 += rows.fields.iter().map(Vec::len).sum::<usize>();
        if rows.len > 0 {
            self.group.push(rows);
        }
        if self.size.0 >= GROUP_ROWS || self.size.1 >= GROUP_BYTES {
            self.end_group().map_err(failed)
        } else {
            Ok(())
        }
    }

    /// Ends the file with the rows so far, unless the run failed before there were any.
    pub(crate) fn close<T>(mut self, outcome: Result<T>) -> Result<T> {
        if outcome.is_err() && self.file.is_none() && self.group.is_empty() {
            return outcome;
        }
        let mut finish = || {
            self.end_group()?;
            self.write_until(0)?;
            self.file()?.finish()
        };
        let finished = finish().map_err(failed);
        outcome.and_then(|value| finished.map(|_| value))
    }

    fn file(&mut self) -> Outcome<&mut SerializedFileWriter<Output<'a>>> {
        if let Some(output) = self.output.take() {
            for (unknown, name) in
                self.types.fields.iter_mut().zip(&self.carried).filter(|(field, _)| field.is_none())
            {
                *unknown = Some(columnar::string(name)?);
            }
            let fields = self.types.fields.iter().flatten().chain(&self.own).cloned().collect();
            let schema = Type::group_type_builder("schema").with_fields(fields).build()?;
            let properties = WriterProperties::builder()
                .set_compression(Compression::ZSTD(ZstdLevel::default()));
            let properties = properties.set_key_value_metadata(self.types.metadata.clone()).build();
            self.file = Some(SerializedFileWriter::new(output, schema.into(), properties.into())?);
        }
        self.file
            .as_mut()
            .ok_or_else(|| ParquetError::General("the file could not be started".into()))
    }

    fn end_group(&mut self) -> Outcome<()> {
        let group = std::mem::take(&mut self.group);
        let file = self.file()?;
        let schema = file.schema_descr().clone();
        let properties = file.properties().clone();
        self.size = (0, 0);
        match self.threads {
            _ if group.is_empty() => Ok(()),
            1 => self.write(encode(&group, &schema, &properties)?),
            threads => {
                self.running.push_back(
                    thread::Builder::new().spawn(move || encode(&group, &schema, &properties))?,
                );
                // A group is far larger than a chunk, so on many threads fewer are under way.
                self.write_until(threads.min(2 + threads / 8))
            }
        }
    }

    fn write_until(&mut self, running: usize) -> Outcome<()> {
        while self.running.len() > running
            && let Some(oldest) = self.running.pop_front()
        {
            self.write(oldest.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?)?;
        }
        Ok(())
    }

    fn write(&mut self, columns: Encoded) -> Outcome<()> {
        let mut group = self.file()?.next_row_group()?;
        columns.into_iter().try_for_each(|(bytes, closed)| group.append_column(&bytes, closed))?;
        group.close().map(drop)
    }
}

fn encode(
    group: &[ChunkRows],
    schema: &SchemaDescriptor,
    properties: &WriterPropertiesPtr,
) -> Outcome<Encoded> {
    let (mut columns, mut entries) = (Vec::new(), Vec::new());
    for (field, kind) in schema.root_schema().get_fields().iter().enumerate() {
        for leaf in 0..columnar::leaf_count(kind) {
            let mut bytes = TrackedWrite::new(Vec::new());
            let pages = Box::new(SerializedPageWriter::new(&mut bytes));
            let mut column =
                get_column_writer(schema.column(columns.len()), properties.clone(), pages);
            for rows in group {
                entries.clear();
                let values = Value::unpack(rows.fields.get(field).map_or(&[], |values| values));
                values.take(rows.len).for_each(|value| push_leaf(value, leaf, &mut entries));
                leaf::write(&mut column, Entries(&entries))?;
            }
            let closed = column.close()?;
            columns.push((bytes.into_inner()?.into(), closed));
        }
    }
    Ok(columns)
}

/// Adds one leaf's entries. A value with no type is an optional string.
fn push_leaf(value: Value<'_>, leaf: usize, entries: &mut Vec<u8>) {
    if let Value::Leaves(leaves) = value {
        return entries.extend(Entries::of_leaves(leaves).nth(leaf).map_or(&[][..], |leaf| leaf.0));
    }
    let text = value::text(value);
    leaf::push_levels(0, text.is_some().into(), entries);
    if let Some(text) = text {
        Entry::Bytes(&text).push(entries);
    }
}
