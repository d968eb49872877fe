//! Gathers rows in order, and has each field of a row group encoded as a chore.

use std::io::{self, Write};

use parquet::{
    basic::{Compression, Encoding, ZstdLevel},
    errors::{ParquetError, Result as Outcome},
    file::{
        properties::{EnabledStatistics, WriterProperties},
        writer::SerializedFileWriter,
    },
    schema::types::{SchemaDescriptor, Type, TypePtr},
};

use super::{
    footer::{self, FileOutput},
    rows::{ChunkRows, Encoded, encode},
};
use crate::{
    Column, Error, Result,
    chunk::notes::Schema,
    columnar::{self, Types},
    memory::Footprint,
    pool::{Chores, Pool},
};

/// A row group ends with the chunk that takes it past either of these limits.
const GROUP_ROWS: usize = 1 << 17;
const GROUP_BYTES: usize = 8 << 20;

pub(super) fn failed(error: ParquetError) -> Error {
    Error::write(match error {
        ParquetError::External(cause) => {
            cause.downcast().map_or_else(io::Error::other, |cause| *cause)
        }
        error => io::Error::other(error),
    })
}

type Output<'a> = &'a mut (dyn Write + Send);

pub(crate) struct ParquetSink<'a> {
    /// The fields that come from the input, by name, and then our own.
    carried: Vec<String>,
    types: Types,
    own: Vec<TypePtr>,
    /// The output is kept here until the first row group settles the types, and then moves into `file`.
    output: Option<Output<'a>>,
    file: Option<SerializedFileWriter<FileOutput<'a>>>,
    group: Vec<ChunkRows>,
    /// The rows and the bytes in `group`.
    size: (usize, usize),
    running: Chores<Outcome<Encoded>>,
    /// The columns so far of the oldest row group that is not yet written.
    encoded: Encoded,
}

impl<'a> ParquetSink<'a> {
    pub(crate) fn new(
        output: Output<'a>,
        carried: &[String],
        own: Vec<TypePtr>,
        pool: &Pool,
    ) -> ParquetSink<'a> {
        let types = Types { fields: vec![None; carried.len()], ..Types::default() };
        ParquetSink {
            carried: carried.to_vec(),
            types,
            own,
            output: Some(output),
            file: None,
            group: Vec::new(),
            size: (0, 0),
            running: Chores::new(pool),
            encoded: Vec::new(),
        }
    }

    /// Takes the types of another input's fields, which must agree with those so far.
    pub(crate) fn declare(&mut self, schema: &Schema) -> Result<()> {
        let strings = || {
            self.carried
                .iter()
                .map(|name| Ok(Some(columnar::string(name)?.into())))
                .collect::<Outcome<_>>()
        };
        let merged = match schema {
            // Whole records have the fields of the first input.
            Schema::Typed(types) if self.types.fields.is_empty() && self.own.is_empty() => {
                self.types = types.clone();
                Ok(())
            }
            Schema::Typed(types) => self.types.merge(types),
            _ => {
                self.types.merge(&Types { fields: strings().map_err(failed)?, ..Types::default() })
            }
        };
        merged.map_err(|name| {
            let cure = "write such inputs apart, or `convert` them to JSON";
            Error::input(format_args!(
                "the field `{name}` has another type here than before; {cure}"
            ))
        })
    }

    pub(crate) fn add(&mut self, rows: ChunkRows) -> Result<()> {
        self.size.0 += rows.len;
        self.size.1 += rows.footprint();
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
            while let Some(columns) = self.running.pop() {
                self.append(columns?)?;
            }
            // Only now is it known what is true of all the inputs.
            for pair in self.types.file_metadata(&self.own) {
                self.file()?.append_key_value_metadata(pair);
            }
            let file = self.file()?;
            file.inner_mut().hold_footer();
            let columns = file.finish()?.file_metadata().schema_descr().num_columns();
            Ok(file.inner_mut().write_footer(columns)?)
        };
        let finished = finish().map_err(failed);
        outcome.and_then(|value| finished.map(|()| value))
    }

    fn file(&mut self) -> Outcome<&mut SerializedFileWriter<FileOutput<'a>>> {
        if let Some(output) = self.output.take() {
            for (unknown, name) in
                self.types.fields.iter_mut().zip(&self.carried).filter(|(field, _)| field.is_none())
            {
                *unknown = Some(columnar::string(name)?.into());
            }
            // Readers refuse a file of no columns.
            if self.types.fields.is_empty() && self.own.is_empty() {
                self.own.push(columnar::string("board")?);
            }
            let fields = self
                .types
                .fields
                .iter()
                .flatten()
                .map(|field| &field.parquet)
                .chain(&self.own)
                .cloned()
                .collect();
            let schema =
                TypePtr::new(Type::group_type_builder("schema").with_fields(fields).build()?);
            let properties = self.properties(&SchemaDescriptor::new(schema.clone())).into();
            self.file =
                Some(SerializedFileWriter::new(FileOutput::new(output), schema, properties)?);
        }
        self.file
            .as_mut()
            .ok_or_else(|| ParquetError::General("the file could not be started".into()))
    }

    fn end_group(&mut self) -> Outcome<()> {
        let (mut group, file) = (std::mem::take(&mut self.group), self.file()?);
        let (schema, properties) = (file.schema_descr().clone(), file.properties().clone());
        let fields = schema.root_schema().get_fields();
        let mut leaves = schema.columns().iter().cloned();
        self.size = (0, 0);
        for (field, kind) in
            fields.iter().enumerate().take(if group.is_empty() { 0 } else { fields.len() })
        {
            let parts = Vec::from_iter(group.iter_mut().map(|rows| rows.take(field)));
            let columns = leaves.by_ref().take(columnar::leaf_count(kind)).collect();
            let (bytes, properties) =
                (parts.iter().map(|part| part.0.footprint()).sum(), properties.clone());
            self.running.push(bytes, move || encode(parts, columns, properties));
        }
        while let Some(columns) = self.running.pop_if_due(fields.len()) {
            self.append(columns?)?;
        }
        Ok(())
    }

    /// Takes the next field's columns, and writes their row group if that completes it.
    fn append(&mut self, columns: Encoded) -> Outcome<()> {
        self.encoded.extend(columns);
        if self.encoded.len() < self.file()?.schema_descr().num_columns() {
            return Ok(());
        }
        let columns = std::mem::take(&mut self.encoded);
        let mut group = self.file()?.next_row_group()?;
        columns.into_iter().try_for_each(|(bytes, closed)| group.append_column(&bytes, closed))?;
        group.close().map(drop)
    }

    fn properties(&self, schema: &SchemaDescriptor) -> WriterProperties {
        let mut properties =
            WriterProperties::builder().set_compression(Compression::ZSTD(ZstdLevel::default()));
        // These columns mostly rise by one from row to row, so delta encoding suits them and a dictionary
        // doesn't.
        let is_counter =
            |name: &&str| [Column::Case, Column::Index].map(Column::name).contains(name);
        for name in self.own.iter().map(|field| field.name()).filter(is_counter) {
            properties = properties
                .set_column_dictionary_enabled(name.into(), false)
                .set_column_encoding(name.into(), Encoding::DELTA_BINARY_PACKED);
        }
        for column in schema.columns().iter().filter(|column| footer::has_new_order(column)) {
            properties = properties
                .set_column_statistics_enabled(column.path().clone(), EnabledStatistics::None);
        }
        properties.build()
    }
}
