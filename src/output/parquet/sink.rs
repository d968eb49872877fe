//! Has each field of a row group encoded as a chore, and writes the groups in order.
//!
//! A field of JSON gets its type from all its values. If that is still open when the first group ends, the
//! file's schema is too, so every group is held back until the last, with that field as it came.

use std::{
    io::{self, Read, Write},
    sync::{Arc, LazyLock},
};

use parquet::{
    basic::{LogicalType, Repetition, Type as Physical},
    errors::{ParquetError, Result as Outcome},
    file::writer::SerializedFileWriter,
    schema::types::{Type, TypePtr},
};

use super::{
    column::{ColumnChunk, Pieces, ReadOnce, Spool},
    encode::Field,
    failed,
    footer::FileOutput,
    groups::{Due, Groups},
    rows::{ChunkRows, Part, Values, narrowed},
};
use crate::{
    Column, Result,
    batch::fields::Value,
    chunk::notes::Schema,
    columnar::{self, FieldType, Types},
    memory::Footprint,
    output::inference::{BOOL, FLOAT, INT, UINT},
    pool::{Chores, Pool},
};

/// A rough size for one value, by which a chore is judged to be worth a thread.
const BYTES_PER_ROW: usize = 64;

/// The bytes of values that may wait to be encoded for each thread, beyond those of one group.
const WAITING_PER_THREAD: usize = 1 << 20;

type Output<'a> = &'a mut (dyn Write + Send);

/// One field of some rows of a group.
enum Segment {
    Encoded(Vec<ColumnChunk>),
    /// So many packed values, whose type is still open.
    Untyped(Pieces, usize),
}

/// The segments of each field.
type Group = Vec<Vec<Segment>>;

enum Done {
    Segment { field: usize, segment: Segment, goes_on: bool },
    Decoding,
    Group,
}

pub(crate) struct ParquetSink<'a> {
    /// The fields that come from the input, by name, and then our own.
    carried: Vec<String>,
    types: Types,
    own: Vec<TypePtr>,
    /// For each carried field, the types that hold its values so far. Once none does, it keeps its declared type.
    inferred: Vec<Option<u8>>,
    /// The types that were declared last. Every chunk of a file declares the same.
    declared: Option<Arc<Types>>,
    /// The output is kept here until the types are settled, and then moves into `file`.
    output: Option<Output<'a>>,
    file: Option<SerializedFileWriter<FileOutput<'a>>>,
    groups: Groups,
    /// The stored fields of the rows that have been handed out of a group that goes on.
    begun: Vec<ChunkRows>,
    running: Chores<Outcome<Done>>,
    /// The oldest group that is not yet complete.
    open: Group,
    /// Set while the groups are held back.
    held: Option<Vec<Group>>,
    spool: Spool,
    has_rows: bool,
    threads: usize,
}

impl<'a> ParquetSink<'a> {
    pub(crate) fn new(
        output: Output<'a>,
        carried: &[String],
        own: Vec<TypePtr>,
        infers_types: bool,
        pool: &Pool,
    ) -> ParquetSink<'a> {
        ParquetSink {
            carried: carried.to_vec(),
            types: Types { fields: vec![None; carried.len()], ..Types::default() },
            own,
            inferred: vec![(!infers_types).then_some(0); carried.len()],
            declared: None,
            output: Some(output),
            file: None,
            groups: Groups::default(),
            begun: Vec::new(),
            running: Chores::new(pool),
            open: Vec::new(),
            held: None,
            spool: Spool::default(),
            has_rows: false,
            threads: pool.threads(),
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
        let types = match schema {
            Schema::Typed(types) => types.clone(),
            _ => Types { fields: strings().map_err(failed)?, ..Types::default() }.into(),
        };
        match &self.declared {
            None => self.types = Types::clone(&types),
            Some(last) if Arc::ptr_eq(last, &types) => {}
            Some(_) if self.own.is_empty() => {
                self.types.require_same_names(&types).and_then(|()| self.types.merge(&types))?
            }
            Some(_) => self.types.merge(&types)?,
        }
        self.declared = Some(types);
        Ok(())
    }

    pub(crate) fn add(&mut self, rows: ChunkRows) -> Result<()> {
        if rows.len == 0 {
            return Ok(());
        }
        self.has_rows = true;
        for (field, inferred) in self.inferred.iter_mut().enumerate() {
            *inferred = narrowed(*inferred, rows.types(field));
        }
        self.groups.add(rows);
        self.encode_due().map_err(failed)
    }

    /// Ends the file with the rows so far, unless the run failed before there were any.
    pub(crate) fn close<T>(mut self, outcome: Result<T>) -> Result<T> {
        if outcome.is_err() && !self.has_rows {
            return outcome;
        }
        let finished = self.finish().map_err(failed);
        outcome.and_then(|value| finished.map(|()| value))
    }

    fn finish(&mut self) -> Outcome<()> {
        self.collect(0)?;
        for (field, inferred) in std::mem::take(&mut self.inferred).into_iter().enumerate() {
            if let Some(kind) = inferred_type(&self.carried[field], inferred.unwrap_or(0))? {
                self.types.fields[field] = Some(kind.into());
            }
        }
        for group in self.held.take().unwrap_or_default() {
            self.release(group)?;
        }
        self.groups.finish();
        self.encode_due()?;
        self.collect(0)?;
        // Only now is it known what is true of all the inputs.
        self.file()?;
        for pair in self.types.file_metadata(&self.own) {
            self.file()?.append_key_value_metadata(pair);
        }
        let file = self.file()?;
        file.inner_mut().hold_footer();
        let columns = file.finish()?.file_metadata().schema_descr().num_columns();
        Ok(file.inner_mut().write_footer(columns)?)
    }

    fn width(&self) -> usize {
        self.types.fields.len() + self.own.len()
    }

    /// A field that no input has declared so far becomes a string.
    fn field(&mut self, place: usize, is_continuation: bool) -> Outcome<Field> {
        let own = place.checked_sub(self.types.fields.len()).map(|own| self.own[own].clone());
        let is_counter = own.as_ref().is_some_and(|own| {
            [Column::Case, Column::Index].map(Column::name).contains(&own.name())
        });
        let kind = match (own, self.types.fields.get_mut(place)) {
            (Some(own), _) => FieldType::from(own),
            (_, Some(Some(kind))) => kind.clone(),
            _ => self.types.fields[place]
                .insert(columnar::string(&self.carried[place])?.into())
                .clone(),
        };
        Ok(Field { place, kind, is_counter, is_continuation })
    }

    fn file(&mut self) -> Outcome<&mut SerializedFileWriter<FileOutput<'a>>> {
        if let Some(output) = self.output.take() {
            // Readers refuse a file of no columns.
            if self.width() == 0 {
                self.own.push(columnar::string("board")?);
            }
            let fields = (0..self.width())
                .map(|place| Ok(self.field(place, false)?.kind.parquet))
                .collect::<Outcome<_>>()?;
            let schema = columnar::schema(fields)?.root_schema_ptr();
            self.file =
                Some(SerializedFileWriter::new(FileOutput::new(output), schema, Arc::default())?);
        }
        self.file
            .as_mut()
            .ok_or_else(|| ParquetError::General("the file could not be started".into()))
    }

    fn encode_due(&mut self) -> Outcome<()> {
        for Due { mut rows, goes_on } in std::mem::take(&mut self.groups.due) {
            let mut begun = std::mem::take(&mut self.begun);
            // One stored field may be nearly all of a group's work, and takes no memory while it waits.
            let waiting =
                rows.iter().map(Footprint::footprint).sum::<usize>().max(WAITING_PER_THREAD / 2);
            let spare_groups = (self.threads * WAITING_PER_THREAD / waiting).max(1);
            let (len, is_continuation) =
                (rows.iter().map(|rows| rows.len).sum::<usize>(), !begun.is_empty());
            for place in 0..self.width() {
                let is_stored = (goes_on || is_continuation)
                    && begun.iter().chain(&rows).any(|rows| rows.stored(place).is_some());
                let mut parts = match is_stored {
                    true if goes_on => continue,
                    true => Vec::from_iter(
                        begun.iter_mut().chain(&mut rows).map(|rows| rows.take(place)),
                    ),
                    false if rows.is_empty() => continue,
                    false => rows.iter_mut().map(|rows| rows.take(place)).collect(),
                };
                let done = move |segment| Done::Segment { field: place, segment, goes_on };
                if self.inferred.get(place).is_some_and(|&types| types != Some(0)) {
                    self.held.get_or_insert_default();
                    self.running.push(0, move || Ok(done(untyped(parts))));
                } else {
                    let field = self.field(place, is_continuation && !is_stored)?;
                    for (decoding, bytes) in field.share_decoding(&mut parts) {
                        self.running.push(bytes, move || {
                            LazyLock::force(&decoding);
                            Ok(Done::Decoding)
                        });
                    }
                    self.running.push(BYTES_PER_ROW * len, move || {
                        field.encode(parts).map(Segment::Encoded).map(done)
                    });
                }
            }
            if goes_on {
                self.begun = begun.into_iter().chain(rows).collect();
            } else {
                self.running.push(0, || Ok(Done::Group));
            }
            self.collect(spare_groups)?;
        }
        Ok(())
    }

    /// Has a group that was held back written, now that all its types are known.
    fn release(&mut self, group: Group) -> Outcome<()> {
        for (place, segments) in group.into_iter().enumerate() {
            for (n, segment) in segments.into_iter().enumerate() {
                let (field, done) = (self.field(place, n > 0)?, move |segment| Done::Segment {
                    field: place,
                    segment,
                    goes_on: false,
                });
                let Segment::Untyped(mut bytes, len) = segment else {
                    self.running.push(0, move || Ok(done(segment)));
                    continue;
                };
                self.running.push(BYTES_PER_ROW * len, move || {
                    let mut values = Box::<Values>::default();
                    bytes.read_to_end(&mut values.packed)?;
                    field.encode(vec![Part::Held(values, len)]).map(Segment::Encoded).map(done)
                });
            }
        }
        self.running.push(0, || Ok(Done::Group));
        self.collect(1)
    }

    /// Takes the results of the chores that are done, and waits until those of at most so many groups are left.
    fn collect(&mut self, groups: usize) -> Outcome<()> {
        let width = self.width();
        while let Some(done) = if groups == 0 {
            self.running.pop()
        } else {
            self.running.pop_if_due(groups * (width + 1))
        } {
            self.open.resize_with(width, Vec::new);
            match (done?, &mut self.held) {
                (Done::Segment { field, mut segment, goes_on }, held) => {
                    match &mut segment {
                        _ if !goes_on && held.is_none() => {}
                        Segment::Encoded(columns) => columns
                            .iter_mut()
                            .try_for_each(|column| self.spool.hold(&mut column.bytes))?,
                        Segment::Untyped(bytes, _) => self.spool.hold(bytes)?,
                    }
                    self.open[field].push(segment);
                }
                (Done::Decoding, _) => {}
                (Done::Group, Some(held)) => held.push(std::mem::take(&mut self.open)),
                (Done::Group, None) => self.write_group()?,
            }
        }
        Ok(())
    }

    fn write_group(&mut self) -> Outcome<()> {
        self.spool = Spool::default();
        let fields = std::mem::take(&mut self.open);
        let mut group = self.file()?.next_row_group()?;
        for segments in fields {
            let mut segments = segments.into_iter().filter_map(|segment| {
                if let Segment::Encoded(columns) = segment { Some(columns) } else { None }
            });
            let first = segments.next().unwrap_or_default();
            let join = |all: Vec<ColumnChunk>, later: Vec<_>| {
                all.into_iter()
                    .zip(later)
                    .map(|(all, later)| all.followed_by(later))
                    .collect::<Outcome<_>>()
            };
            for ColumnChunk { bytes, closed } in segments.try_fold(first, join)? {
                group.append_column(&ReadOnce(bytes.into()), closed)?;
            }
        }
        group.close().map(drop)
    }
}

fn untyped(parts: Vec<Part>) -> Segment {
    let (mut packed, mut rows) = (Vec::new(), 0);
    for part in parts {
        let Part::Held(values, len) = part else { continue };
        Value::unpack(&values.packed).take(len).for_each(|value| value.pack(&mut packed));
        rows += len;
    }
    Segment::Untyped(Pieces::new(io::Cursor::new(packed)), rows)
}

/// The first of some `types`, unless the set is empty.
fn inferred_type(name: &str, types: u8) -> Outcome<Option<TypePtr>> {
    let choices = [
        (BOOL, Physical::BOOLEAN, None),
        (INT, Physical::INT64, None),
        (UINT, Physical::INT64, Some(LogicalType::integer(64, false))),
        (FLOAT, Physical::DOUBLE, None),
    ];
    let build = |(_, physical, logical)| {
        Type::primitive_type_builder(name, physical)
            .with_logical_type(logical)
            .with_repetition(Repetition::OPTIONAL)
            .build()
            .map(Arc::new)
    };
    choices.into_iter().find(|choice| types & choice.0 != 0).map(build).transpose()
}
