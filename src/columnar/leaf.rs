//! One record's value of any Parquet type, as bytes that can travel with a board.
//!
//! Parquet stores a nested value as *entries* in each of its primitive columns, or *leaves*. An
//! entry is a repetition level, a definition level and, if it is fully defined, a number or some
//! bytes. Copying entries copies a value without knowing what it means.
//!
//! Here an entry is a byte of both levels and then a varint, which is the number or the length of
//! the bytes that follow. A value is each of its leaves in turn, after the length of that.

use parquet::{
    basic::ConvertedType,
    column::{
        page::PageReader,
        reader::{ColumnReader, ColumnReaderImpl, get_column_reader},
        writer::{ColumnWriter, ColumnWriterImpl},
    },
    data_type::{ByteArray, DataType, FixedLenByteArray, Int96},
    errors::{ParquetError, Result},
    schema::types::{ColumnDescPtr, Type},
};

use crate::bits::{push_varint, take_varint};

/// The repetition and the definition level are packed into one byte, which limits both.
pub(crate) const MAX_LEVEL: i16 = 15;

/// One value of a leaf column. A float is stored as its bits.
#[derive(Clone, Copy)]
pub(crate) enum Entry<'a> {
    Number(i64),
    Bytes(&'a [u8]),
}

impl Entry<'_> {
    #[inline]
    pub(crate) fn push(self, out: &mut Vec<u8>) {
        match self {
            Entry::Number(number) => push_varint((number << 1 ^ number >> 63).cast_unsigned(), out),
            Entry::Bytes(bytes) => push_leaf(bytes, out),
        }
    }
}

#[inline]
pub(crate) fn push_levels(repetition: i16, definition: i16, out: &mut Vec<u8>) {
    out.push((repetition << 4 | definition) as u8);
}

pub(crate) fn push_leaf(entries: &[u8], out: &mut Vec<u8>) {
    push_varint(entries.len() as u64, out);
    out.extend(entries);
}

#[derive(Clone, Copy)]
pub(crate) struct Entries<'a>(pub &'a [u8]);

impl<'a> Entries<'a> {
    pub(crate) fn of_leaves(value: &'a [u8]) -> impl Iterator<Item = Entries<'a>> {
        let mut rest = Entries(value);
        std::iter::from_fn(move || (!rest.0.is_empty()).then(|| Entries(rest.bytes())))
    }

    /// The next entry's levels of repetition and definition.
    #[inline]
    pub(crate) fn peek(self) -> Option<(i16, i16)> {
        self.0.first().map(|&levels| ((levels >> 4).into(), (levels & 15).into()))
    }

    #[inline]
    pub(crate) fn levels(&mut self) -> Option<(i16, i16)> {
        self.peek().inspect(|_| self.0 = &self.0[1..])
    }

    #[inline]
    pub(crate) fn number(&mut self) -> i64 {
        let zigzag = take_varint(&mut self.0);
        (zigzag >> 1).cast_signed() ^ -(zigzag & 1).cast_signed()
    }

    pub(crate) fn bytes(&mut self) -> &'a [u8] {
        let len = take_varint(&mut self.0) as usize;
        self.0.split_off(..len).unwrap_or_default()
    }
}

/// The value of a top-level field, if it is a plain string that is not null and is valid UTF-8.
pub(crate) fn text<'a>(field: &Type, entries: &'a [u8]) -> Option<&'a [u8]> {
    let (info, mut entries) = (field.get_basic_info(), Entries(entries));
    let is_string = field.is_primitive() && info.converted_type() == ConvertedType::UTF8;
    (is_string && field.is_optional() && entries.levels() == Some((0, 1)))
        .then(|| entries.bytes())
        .filter(|text| str::from_utf8(text).is_ok())
}

trait Primitive {
    fn push(&self, out: &mut Vec<u8>);
    fn take(entries: &mut Entries<'_>) -> Self;
}

macro_rules! primitives {
    ($($type:ty: |$value:ident| $entry:expr, |$entries:ident| $take:expr;)+) => {$(
        impl Primitive for $type {
            #[inline]
            fn push(&self, out: &mut Vec<u8>) {
                let $value = self;
                $entry.push(out);
            }

            #[inline]
            fn take($entries: &mut Entries<'_>) -> Self {
                $take
            }
        }
    )+};
}

primitives! {
    bool: |value| Entry::Number((*value).into()), |entries| entries.number() != 0;
    i32: |value| Entry::Number((*value).into()), |entries| entries.number() as i32;
    i64: |value| Entry::Number(*value), |entries| entries.number();
    f32: |value| Entry::Number(value.to_bits().into()), |entries| f32::from_bits(entries.number() as u32);
    f64: |value| Entry::Number(value.to_bits().cast_signed()), |entries| f64::from_bits(entries.number().cast_unsigned());
    ByteArray: |value| Entry::Bytes(value.data()), |entries| entries.bytes().into();
    FixedLenByteArray: |value| Entry::Bytes(value.data()), |entries| entries.bytes().to_vec().into();
    Int96: |value| Entry::Bytes(&Vec::from_iter(value.data().iter().flat_map(|word| word.to_le_bytes()))), |entries| int96(entries.bytes());
}

fn int96(bytes: &[u8]) -> Int96 {
    let word = |n: usize| bytes.as_chunks().0.get(n).copied().map_or(0, u32::from_le_bytes);
    vec![word(0), word(1), word(2)].into()
}

/// Evaluates `$body` on the typed column inside a `ColumnReader` or a `ColumnWriter`.
macro_rules! typed {
    ($column:expr, $enum:ident::{$($variant:ident),+}, $typed:ident => $body:expr) => {
        match $column {
            $($enum::$variant($typed) => $body,)+
        }
    };
}

#[derive(Default)]
pub(crate) struct LeafRecords {
    entries: Vec<u8>,
    starts: Vec<usize>,
}

impl LeafRecords {
    pub(crate) fn get(&self, record: usize) -> &[u8] {
        &self.entries[self.starts[record]
            ..self.starts.get(record + 1).copied().unwrap_or(self.entries.len())]
    }
}

/// Reads a column as if its field were at the top level.
pub(crate) struct LeafReader {
    column: ColumnReader,
    levels: Levels,
}

struct Levels {
    max_repetition: i16,
    /// Maps each definition level of the stored column to the level that the field has at the top level.
    definitions: Vec<i16>,
    /// The entries and the bytes of the last read. The next one is likely to have as many.
    last_size: (usize, usize),
}

impl LeafReader {
    pub(crate) fn new(
        column: ColumnDescPtr,
        pages: Box<dyn PageReader>,
        definitions: Vec<i16>,
    ) -> LeafReader {
        let levels =
            Levels { max_repetition: column.max_rep_level(), definitions, last_size: (0, 0) };
        LeafReader { column: get_column_reader(column, pages), levels }
    }

    /// Reads exactly so many records, after skipping some.
    pub(crate) fn read(&mut self, skip: usize, records: usize) -> Result<LeafRecords> {
        typed!(
            &mut self.column,
            ColumnReader::{
                BoolColumnReader, Int32ColumnReader, Int64ColumnReader, Int96ColumnReader, FloatColumnReader,
                DoubleColumnReader, ByteArrayColumnReader, FixedLenByteArrayColumnReader
            },
            column => read(column, &mut self.levels, skip, records)
        )
    }
}

fn read<T: DataType<T: Primitive>>(
    column: &mut ColumnReaderImpl<T>,
    Levels { max_repetition, definitions: new_definitions, last_size }: &mut Levels,
    skip: usize,
    records: usize,
) -> Result<LeafRecords> {
    let [mut definitions, mut repetitions] = [(); 2].map(|()| Vec::with_capacity(last_size.0));
    let mut values = Vec::with_capacity(last_size.0);
    let mut out = LeafRecords { entries: Vec::with_capacity(last_size.1), starts: Vec::new() };
    let max_definition = new_definitions.len() as i16 - 1;
    let skipped = column.skip_records(skip)?;
    let (_, _, levels) = column.read_records(
        records,
        Some(&mut definitions),
        Some(&mut repetitions),
        &mut values,
    )?;
    let mut values = values.iter();
    let damaged = || ParquetError::General("a column doesn't match its number of rows".into());
    for n in 0..levels {
        let repetition = repetitions.get(n).copied().unwrap_or(0);
        let definition = definitions.get(n).copied().unwrap_or(max_definition);
        if repetition == 0 {
            out.starts.push(out.entries.len());
        }
        if !(0..=max_definition).contains(&definition)
            || !(0..=*max_repetition).contains(&repetition)
        {
            return Err(damaged());
        }
        push_levels(repetition, new_definitions[definition as usize], &mut out.entries);
        if definition == max_definition {
            values.next().ok_or_else(damaged)?.push(&mut out.entries);
        }
    }
    *last_size = (levels, out.entries.len());
    if (skipped, out.starts.len()) == (skip, records) { Ok(out) } else { Err(damaged()) }
}

pub(crate) fn write(column: &mut ColumnWriter<'_>, entries: Entries<'_>) -> Result<()> {
    typed!(
        column,
        ColumnWriter::{
            BoolColumnWriter, Int32ColumnWriter, Int64ColumnWriter, Int96ColumnWriter, FloatColumnWriter,
            DoubleColumnWriter, ByteArrayColumnWriter, FixedLenByteArrayColumnWriter
        },
        column => write_typed(column, entries)
    )
}

fn write_typed<T: DataType<T: Primitive>>(
    column: &mut ColumnWriterImpl<'_, T>,
    mut entries: Entries<'_>,
) -> Result<()> {
    let max = column.get_descriptor().max_def_level();
    let mut definitions = Vec::new();
    let mut repetitions = Vec::new();
    let mut values = Vec::new();
    while let Some((repetition, definition)) = entries.levels() {
        repetitions.push(repetition);
        definitions.push(definition);
        if definition == max {
            values.push(T::T::take(&mut entries));
        }
    }
    column.write_batch(&values, Some(&definitions), Some(&repetitions)).map(drop)
}
