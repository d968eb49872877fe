//! Makes the columns of one field of a row group: by copying them from the input, or else by encoding them.

use std::sync::Arc;

use parquet::{
    basic::{Compression, Encoding, Repetition, Type as Physical, ZstdLevel},
    column::writer::{ColumnWriter, get_column_writer},
    errors::{ParquetError, Result},
    file::properties::{EnabledStatistics, WriterProperties},
    schema::types::ColumnDescPtr,
};

use super::{
    category::CategoryWriter,
    column::{ColumnChunk, Pieces},
    failed,
    footer::has_new_order,
    grids,
    rows::{Decoding, Part, Values},
};
use crate::{
    batch::{fields::Value, value},
    columnar::{
        self, FieldType,
        leaf::{self, Entries, Entry},
        stored::{self, KeptRows},
    },
};

pub(super) struct Field {
    /// The field's place in the output.
    pub place: usize,
    pub kind: FieldType,
    /// Whether its values mostly rise by one from row to row, so that delta encoding suits them.
    pub is_counter: bool,
    /// Whether the rows follow others of their group, whose pages have been made already.
    pub is_continuation: bool,
}

impl Field {
    pub(super) fn encode(&self, mut parts: Vec<Part>) -> Result<Vec<ColumnChunk>> {
        let schema = columnar::schema(vec![self.kind.parquet.clone()])?;
        let columns = schema.columns().iter().cloned().enumerate();
        // Later chores wait for their turn with each stored leaf, so no failure may skip one.
        let chunks = Vec::from_iter(
            columns.map(|(leaf, column)| self.encode_leaf(&mut parts, leaf, column)),
        );
        chunks.into_iter().collect()
    }

    /// Where the parts are from several groups of the input, this lets other threads decode the larger ones.
    /// It returns each of those with about the bytes that it has to go through.
    pub(super) fn share_decoding(&self, parts: &mut Vec<Part>) -> Vec<(Arc<Decoding>, usize)> {
        const FEW_BYTES: usize = 256 << 10;
        let (mut shared, place, leaves) =
            (Vec::new(), self.place, columnar::leaf_count(&self.kind.parquet));
        let lens = Vec::from_iter(parts.chunk_by(is_same_group).map(<[Part]>::len));
        let mut rest = std::mem::take(parts).into_iter();
        for &len in &lens {
            let run = Vec::from_iter(rest.by_ref().take(len));
            let kept = kept_rows(&run);
            let bytes = kept
                .iter()
                .map(|kept| (kept.rows.end - kept.after) as usize * kept.group.row_bytes)
                .sum();
            if lens.len() == 1 || bytes < FEW_BYTES {
                parts.extend(run);
                continue;
            }
            let decode = move |leaf| {
                let mut all = Vec::new();
                stored::decode(&kept, (place, leaf), &mut |entries| {
                    all.extend(entries);
                    Ok(())
                })
                .map(|()| all)
            };
            let decoding =
                Arc::new(Decoding::new(Box::new(move || (0..leaves).map(decode).collect())));
            parts.push(Part::Decoded(decoding.clone()));
            shared.push((decoding, bytes));
        }
        shared
    }

    fn encode_leaf(
        &self,
        parts: &mut Vec<Part>,
        leaf: usize,
        column: ColumnDescPtr,
    ) -> Result<ColumnChunk> {
        if let Some(copy) = self.copy(parts, leaf, &column) {
            return copy;
        }
        if matches!(&parts[..], [Part::Held(values, _), ..] if values.pages.unpacked > 0) {
            let pages =
                |part| if let Part::Held(values, _) = part { Some(values.pages) } else { None };
            return grids::join(parts.drain(..).filter_map(pages), column);
        }
        if let Some(categories) = self.kind.categories.get(&leaf).filter(|_| !self.is_continuation)
        {
            let mut writer = CategoryWriter::new(column.clone(), categories);
            self.for_entries(parts, leaf, &column, &mut |entries| {
                writer.write(entries);
                Ok(())
            })?;
            return writer.close();
        }
        ColumnChunk::new(|pages| {
            let mut writer =
                get_column_writer(column.clone(), self.properties(&column).into(), pages);
            if !write_numbers(parts, &mut writer)? {
                self.for_entries(parts, leaf, &column, &mut |entries| {
                    leaf::write(&mut writer, entries)
                })?;
            }
            writer.close()
        })
    }

    /// The input's own bytes, if the parts are all of one of its row groups.
    fn copy(
        &self,
        parts: &[Part],
        leaf: usize,
        column: &ColumnDescPtr,
    ) -> Option<Result<ColumnChunk>> {
        let Part::Stored(KeptRows { group, after: 0, .. }) = parts.first()? else { return None };
        let is_unbroken = |part: &Part| matches!(part, Part::Stored(kept) if Arc::ptr_eq(&kept.group, group) && kept.is_unbroken());
        let is_complete =
            matches!(parts.last()?, Part::Stored(kept) if kept.rows.end == group.len());
        (is_complete && parts.iter().all(is_unbroken)).then_some(())?;
        let (bytes, metadata) =
            group.file.copy(group.number, (self.place, leaf), column.clone())?;
        let metadata = if has_new_order(column) {
            metadata.into_builder().clear_statistics().build()
        } else {
            Ok(metadata)
        };
        Some(metadata.map(|metadata| ColumnChunk::plain(Pieces::new(bytes), metadata, group.len())))
    }

    fn properties(&self, column: &ColumnDescPtr) -> WriterProperties {
        let properties = WriterProperties::builder()
            .set_compression(Compression::ZSTD(ZstdLevel::default()))
            .set_dictionary_enabled(!self.is_counter && !self.is_continuation);
        match self.is_counter {
            true => properties.set_encoding(Encoding::DELTA_BINARY_PACKED),
            false if has_new_order(column) => {
                properties.set_statistics_enabled(EnabledStatistics::None)
            }
            false => properties,
        }
        .build()
    }

    /// Gives `write` one leaf's entries, for some whole rows at a time.
    fn for_entries(
        &self,
        parts: &[Part],
        leaf: usize,
        column: &ColumnDescPtr,
        write: &mut dyn FnMut(Entries<'_>) -> Result<()>,
    ) -> Result<()> {
        let in_input = |error: crate::Error| ParquetError::External(error.into());
        let write_run = |run: &[Part]| {
            let (values, len) = match run {
                [Part::Held(values, len)] => (values, len),
                [Part::Decoded(leaves)] => {
                    return write(Entries(
                        leaves[leaf].as_ref().map_err(|error| in_input(error.clone()))?,
                    ));
                }
                _ => {
                    return stored::decode(&kept_rows(run), (self.place, leaf), &mut |entries| {
                        write(Entries(entries)).map_err(failed)
                    })
                    .map_err(in_input);
                }
            };
            let mut entries = Vec::new();
            for value in Value::unpack(&values.packed).take(*len) {
                match value {
                    Value::Leaves(leaves) => entries.extend(
                        Entries::of_leaves(leaves).nth(leaf).map_or(&[][..], |leaf| leaf.0),
                    ),
                    _ if self.kind.parquet.get_basic_info().repetition()
                        == Repetition::REQUIRED =>
                    {
                        return Err(ParquetError::General(format!(
                            "a record lacks `{}`, which may not be null",
                            self.kind.parquet.name()
                        )));
                    }
                    _ => push_untyped(value, column.physical_type(), &mut entries),
                }
            }
            write(Entries(&entries))
        };
        Vec::from_iter(parts.chunk_by(is_same_group).map(write_run)).into_iter().collect()
    }
}

fn is_same_group(a: &Part, b: &Part) -> bool {
    matches!((a, b), (Part::Stored(a), Part::Stored(b)) if Arc::ptr_eq(&a.group, &b.group))
}

fn kept_rows(parts: &[Part]) -> Vec<KeptRows> {
    parts
        .iter()
        .filter_map(|part| if let Part::Stored(kept) = part { Some(kept.clone()) } else { None })
        .collect()
}

/// Writes a column of our own numbers, and tells whether this is one.
fn write_numbers(parts: &[Part], writer: &mut ColumnWriter<'_>) -> Result<bool> {
    for part in parts {
        let Part::Held(values, _) = part else { return Ok(false) };
        let Values { whole, decimals, .. } = &**values;
        match writer {
            ColumnWriter::Int64ColumnWriter(writer) if !whole.is_empty() => {
                writer.write_batch(whole, None, None)?
            }
            ColumnWriter::DoubleColumnWriter(writer) if !decimals.is_empty() => {
                let levels = Vec::from_iter(decimals.iter().map(|value| value.is_some().into()));
                writer.write_batch(
                    &Vec::from_iter(decimals.iter().flatten().copied()),
                    Some(&levels),
                    None,
                )?
            }
            _ => return Ok(false),
        };
    }
    Ok(true)
}

/// Adds a value of JSON or CSV to an optional column, whose type has been chosen to hold it.
fn push_untyped(value: Value<'_>, physical: Physical, entries: &mut Vec<u8>) {
    let text = value::text(value);
    leaf::push_levels(0, text.is_some().into(), entries);
    let Some(text) = text else { return };
    let number = || String::from_utf8_lossy(&text);
    match physical {
        Physical::BOOLEAN => Entry::Number((*text == *b"true").into()),
        Physical::INT64 => Entry::Number(number().parse().unwrap_or(0i128) as i64),
        Physical::DOUBLE => {
            Entry::Number(number().parse().unwrap_or(f64::NAN).to_bits().cast_signed())
        }
        _ => Entry::Bytes(&text),
    }
    .push(entries);
}
