//! A Parquet file with its footer read: the wanted fields, and the way to their columns.

use std::{
    io::{BufReader, Read},
    ops::Range,
    sync::Arc,
};

use parquet::{
    basic::{ColumnOrder, Compression, Type as Physical},
    errors::Result as Outcome,
    file::metadata::{ColumnChunkMetaData, ParquetMetaData, ParquetMetaDataReader},
    schema::types::ColumnDescPtr,
};

use super::{
    fields::{self, SchemaField, Selection},
    guard::{Checked, Pages},
};
use crate::{
    Error, Result,
    columnar::{
        FieldType, Types, arrow,
        categories::Categories,
        leaf::LeafReader,
        pandas,
        stored::{Leaf, StoredFile, guarded},
    },
    input::{
        bytes::open::HEAD,
        containers::storage::{Place, Storage},
        settings::field_map::FieldMap,
    },
};

pub(super) struct File {
    name: Arc<str>,
    /// Only the output reads the file through this.
    storage: Storage,
    pub metadata: ParquetMetaData,
    pub selection: Selection,
    /// For each row group, and then for the end.
    pub first_rows: Vec<u64>,
    first_carried: usize,
    /// Whether the output reads the typed fields itself.
    defers_fields: bool,
}

impl File {
    pub(super) fn open(
        storage: &Storage,
        name: &Arc<str>,
        field_map: &FieldMap,
        is_only_file: bool,
    ) -> Result<File> {
        let (metadata, selection) = guarded(|| {
            let metadata = ParquetMetaDataReader::new()
                .parse_and_finish(&Checked(storage.clone(), u64::MAX))?;
            Ok(fields::select(&metadata, name, field_map, is_only_file)
                .map(|selection| (metadata, selection)))
        })??;
        let mut first_rows = vec![0u64];
        for group in metadata.row_groups() {
            let end = u64::try_from(group.num_rows())
                .ok()
                .and_then(|rows| rows.checked_add(first_rows[first_rows.len() - 1]));
            first_rows.push(end.ok_or_else(|| {
                Error::input("the Parquet file is damaged: a row group has no valid length")
            })?);
        }
        Ok(File {
            name: name.clone(),
            storage: if field_map.defers_fields { storage.closed(name) } else { storage.clone() },
            metadata,
            selection,
            first_rows,
            first_carried: field_map.first_carried(),
            defers_fields: field_map.defers_fields && storage.place != Place::Borrowed,
        })
    }

    pub(super) fn total_rows(&self) -> u64 {
        self.first_rows[self.first_rows.len() - 1]
    }

    pub(super) fn rows(&self, group: usize) -> Range<u64> {
        self.first_rows[group]..self.first_rows[group + 1]
    }

    pub(super) fn carried(&self) -> &[Option<SchemaField>] {
        &self.selection.fields[self.first_carried..]
    }

    pub(super) fn is_deferred(&self, field: &SchemaField) -> bool {
        self.defers_fields && field.is_typed && field.implied.is_none()
    }

    /// The types of the carried fields. A dictionary that can't be read is reported with its column's values.
    pub(super) fn types(&self, storage: &Storage) -> Types {
        let kind = |field: &SchemaField| {
            let mut kind = field.kind.clone();
            let are_categories = match &kind.arrow {
                Some(field) => Vec::from_iter(
                    arrow::leaves(field).iter().map(|leaf| leaf.dictionary.is_some()),
                ),
                None => vec![kind.pandas.as_ref().is_some_and(pandas::is_category)],
            };
            let leaves = field
                .leaves
                .clone()
                .enumerate()
                .zip(are_categories)
                .filter_map(|(leaf, is_category)| is_category.then_some(leaf));
            let categories = |(place, leaf)| {
                let column = self.metadata.file_metadata().schema_descr().column(leaf);
                let groups = (0..self.metadata.num_row_groups())
                    .filter(|&group| !self.rows(group).is_empty());
                let dictionary = |group| {
                    guarded(|| Ok(self.pages(storage, group, leaf)?.dictionary(&column)))
                        .ok()
                        .flatten()
                };
                Some((place, Categories::new(groups.filter_map(dictionary))?.into()))
            };
            kind.categories = leaves.filter_map(categories).collect();
            kind
        };
        let typed = |field: &SchemaField| {
            if field.is_typed { kind(field) } else { FieldType::clone(&field.kind) }
        };
        let fields = self.carried().iter().map(|field| field.as_ref().map(typed)).collect();
        Types { fields, ..self.selection.types.clone() }
    }

    pub(super) fn pages(&self, storage: &Storage, group: usize, leaf: usize) -> Outcome<Pages> {
        let group = self.metadata.row_group(group);
        Pages::new(storage, group.column(leaf), group.num_rows().cast_unsigned())
    }

    /// Reads the leaf in this `place` of a field.
    pub(super) fn reader(
        &self,
        storage: &Storage,
        group: usize,
        field: &SchemaField,
        place: usize,
    ) -> Outcome<LeafReader> {
        let leaf = field.leaves.start + place;
        let column = self.metadata.row_group(group).column(leaf).column_descr_ptr();
        Ok(LeafReader::new(
            column,
            Box::new(self.pages(storage, group, leaf)?),
            field.definitions[place].clone(),
        ))
    }

    /// About how many bytes a row takes once it is decoded, in the fields that are deferred or in the others.
    pub(super) fn row_bytes(&self, storage: &Storage, group: usize, are_deferred: bool) -> usize {
        let metadata = self.metadata.row_group(group);
        let fields = self
            .selection
            .fields
            .iter()
            .flatten()
            .filter(|field| self.is_deferred(field) == are_deferred);
        let bytes = fields.flat_map(|field| field.leaves.clone()).filter_map(|number| {
            let leaf = metadata.columns().get(number)?;
            let unpacked = leaf.unencoded_byte_array_data_bytes().unwrap_or(0);
            let each = match leaf.column_type() {
                Physical::BYTE_ARRAY => {
                    guarded(|| Ok(self.pages(storage, group, number)?.dictionary_entry_len()))
                        .unwrap_or(0)
                }
                Physical::FIXED_LEN_BYTE_ARRAY => leaf.column_descr().type_length().into(),
                _ => return Some(leaf.num_values()),
            };
            Some(
                leaf.uncompressed_size()
                    .max(unpacked)
                    .max(leaf.num_values().saturating_mul(each.max(1))),
            )
        });
        64 + (bytes.fold(0, i64::saturating_add) / metadata.num_rows().max(1)).clamp(0, 1 << 30)
            as usize
    }

    fn deferred(&self, field: usize) -> Option<&SchemaField> {
        self.carried().get(field)?.as_ref().filter(|field| self.is_deferred(field))
    }
}

impl StoredFile for File {
    fn name(&self) -> &Arc<str> {
        &self.name
    }

    fn has(&self, field: usize) -> bool {
        self.deferred(field).is_some()
    }

    fn weight(&self) -> usize {
        // A small file has been read into memory.
        const FOOTER_OF_A_COLUMN: usize = 512;
        let footer = FOOTER_OF_A_COLUMN
            * self.metadata.row_groups().iter().map(|group| group.num_columns()).sum::<usize>();
        footer + if self.storage.len() < HEAD as u64 { self.storage.len() as usize } else { 0 }
    }

    fn decode(&self, group: usize, (field, place): Leaf) -> Outcome<LeafReader> {
        self.reader(
            &self.storage,
            group,
            self.deferred(field).expect("only deferred fields are asked for"),
            place,
        )
    }

    fn copy(
        &self,
        group: usize,
        (field, place): Leaf,
        column: ColumnDescPtr,
    ) -> Option<(Box<dyn Read + Send>, ColumnChunkMetaData)> {
        let field = self.deferred(field)?;
        let leaf = field.leaves.start + place;
        let stored = self.metadata.row_group(group).columns().get(leaf)?;
        let has_same_levels =
            field.definitions[place].iter().copied().eq(0..=column.max_def_level());
        // Not every reader knows the first framing of LZ4, or LZO.
        let is_readable = !matches!(stored.compression(), Compression::LZ4 | Compression::LZO);
        // Some writers give a column without a dictionary the offset 0 for it.
        let dictionary = stored
            .dictionary_page_offset()
            .filter(|&offset| (1..stored.data_page_offset()).contains(&offset));
        let start = u64::try_from(dictionary.unwrap_or(stored.data_page_offset())).ok()?;
        let end = start
            .checked_add(stored.compressed_size().try_into().ok()?)
            .filter(|&end| end <= self.storage.len())?;
        if !has_same_levels
            || !is_readable
            || stored.column_type() != column.physical_type()
            || start == 0
        {
            return None;
        }
        let mut copy = ColumnChunkMetaData::builder(column)
            .set_compression(stored.compression())
            .set_encodings(stored.encodings().collect())
            .set_num_values(stored.num_values())
            .set_total_compressed_size(stored.compressed_size())
            .set_total_uncompressed_size(stored.uncompressed_size())
            .set_unencoded_byte_array_data_bytes(stored.unencoded_byte_array_data_bytes())
            .set_dictionary_page_offset(dictionary.map(|_| 0))
            .set_data_page_offset(stored.data_page_offset() - start.cast_signed());
        let order =
            self.metadata.file_metadata().column_orders().and_then(|orders| orders.get(leaf));
        if let (Some(ColumnOrder::TYPE_DEFINED_ORDER(_)), Some(statistics)) =
            (order, stored.statistics())
        {
            copy = copy.set_statistics(statistics.clone());
        }
        Some((
            Box::new(BufReader::with_capacity(256 << 10, self.storage.section(start..end))),
            copy.build().ok()?,
        ))
    }
}
