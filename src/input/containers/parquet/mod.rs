//! Parquet. Row groups are read side by side, and each a few pages at a time.

mod fields;
mod guard;
mod implied;
mod lists;
mod runs;
mod shapes;

use std::{fs, ops::Range, path::Path, sync::Arc};

use parquet::{
    basic::Type as Physical,
    errors::Result as Outcome,
    file::metadata::{ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData},
};

use self::{
    fields::{SchemaField, Selection},
    guard::{Checked, Pages, guarded},
    lists::{Boards, Lists},
};
use super::{Contents, Located, failure, packed::Packing, storage::Storage};
use crate::{
    Error, Result,
    batch::fields::Value,
    chunk::{
        Chunk,
        notes::Schema,
        source::{AnySource, Claim, Source},
    },
    columnar::{
        self, Shards,
        leaf::{self, Entries, LeafReader, LeafRecords},
    },
    input::{
        fast_paths::FastPath,
        records::{Decoder, Tensor},
        settings::field_map::{BOARD, CARRIED, FieldMap},
    },
};

fn read_footer(
    storage: &Storage,
    name: &str,
    field_map: &FieldMap,
    is_only_file: bool,
) -> Result<(ParquetMetaData, Selection)> {
    guarded(|| {
        let metadata =
            ParquetMetaDataReader::new().parse_and_finish(&Checked(storage.clone(), u64::MAX))?;
        Ok(fields::select(&metadata, name, field_map, is_only_file)
            .map(|selection| (metadata, selection)))
    })?
}

/// The types of one file's carried fields. A file that is not sound Parquet has none, and is reported
/// when its turn comes.
pub(in crate::input) fn shard(path: &Path, field_map: &FieldMap) -> Option<Shards> {
    let storage = fs::File::open(path).and_then(Storage::file).ok()?;
    let (metadata, selection) =
        read_footer(&storage, &path.to_string_lossy(), field_map, false).ok()?;
    let types = selection.fields[CARRIED..].iter().flatten().map(|field| {
        let null_parts = fields::null_parts(&metadata, field);
        (field.kind.parquet.name().to_owned(), (field.kind.clone(), null_parts))
    });
    let types = guarded(|| Ok(types.collect())).ok()?;
    Some(Shards { types, has_index: !selection.types.index.is_empty() })
}

pub(super) fn open(located: Located<'_>) -> Result<Contents<'_>> {
    let (metadata, Selection { fields, rests, tensor, types, warnings }) = read_footer(
        &located.storage,
        &located.name,
        &located.options.field_map,
        located.options.is_one_file,
    )?;
    let mut first_rows = vec![0u64];
    for group in metadata.row_groups() {
        let end = u64::try_from(group.num_rows())
            .ok()
            .and_then(|rows| rows.checked_add(first_rows[first_rows.len() - 1]));
        first_rows.push(end.ok_or_else(|| {
            Error::input("the Parquet file is damaged: a row group has no valid length")
        })?);
    }
    // A row group belongs to the part in which its share of the file's rows begins.
    let count = metadata.num_row_groups();
    let total = first_rows[first_rows.len() - 1];
    let groups_before = |byte: u64| {
        first_rows[..count].partition_point(|&row| {
            u128::from(row) * u128::from(located.storage.len())
                < u128::from(byte) * u128::from(total)
        })
    };
    let groups = located
        .part
        .as_ref()
        .map_or(0..count, |part| groups_before(part.start)..groups_before(part.end));
    let columns = metadata.file_metadata().schema_descr().columns();
    let mut leaves = fields[BOARD].iter().flat_map(|board| &columns[board.leaves.clone()]);
    let has_text_cells = leaves.any(|leaf| leaf.physical_type() == Physical::BYTE_ARRAY);
    let records = Box::new(RowGroups {
        file: Arc::new(File {
            located,
            metadata,
            first_rows,
            fields,
            rests,
            tensor,
            warnings,
            schema: Schema::Typed(types),
        }),
        groups,
    });
    Ok(Contents { records, has_text_cells })
}

struct File<'a> {
    located: Located<'a>,
    metadata: ParquetMetaData,
    /// For each row group, and then for the end.
    first_rows: Vec<u64>,
    fields: Vec<Option<SchemaField>>,
    rests: Vec<(usize, String)>,
    tensor: Option<Tensor>,
    /// The warnings to give with the first record.
    warnings: Vec<Error>,
    schema: Schema,
}

struct RowGroups<'a> {
    file: Arc<File<'a>>,
    groups: Range<usize>,
}

impl<'a> Source<'a> for RowGroups<'a> {
    fn weight(&self) -> usize {
        0
    }

    fn claim(mut self: Box<Self>) -> Claim<'a> {
        let file = self.file.clone();
        match self.groups.next() {
            Some(group) if self.groups.is_empty() => Claim::Again(RowGroup::source(file, group)),
            Some(group) => Claim::Split(RowGroup::source(file, group), self),
            // A file with no rows must still declare its schema.
            None => Claim::independent(move |chunk| file.parse(&mut Rows::default(), chunk), None),
        }
    }
}

struct RowGroup<'a> {
    file: Arc<File<'a>>,
    number: usize,
    rows: Range<u64>,
    /// The fast path for the board's column, until it meets a page that it can't read.
    lists: Option<Box<Lists>>,
    /// For each slot, the leaves that have been opened.
    leaves: Vec<Vec<LeafReader>>,
    /// About how many bytes a row takes while it is read. The first claim learns it.
    row_bytes: Option<u64>,
}

#[derive(Default)]
struct Rows {
    numbers: Range<u64>,
    /// How many of the rows have been put into chunks already.
    done: usize,
    /// The boards that the fast path has read, and whether each is a flat list.
    boards: Option<(Boards, bool)>,
    slots: Vec<Vec<LeafRecords>>,
}

impl<'a> RowGroup<'a> {
    fn source(file: Arc<File<'a>>, number: usize) -> AnySource<'a> {
        let rows = file.first_rows[number]..file.first_rows[number + 1];
        let leaves = file.fields.iter().map(|_| Vec::new()).collect();
        let mut group = RowGroup { file, number, rows, lists: None, leaves, row_bytes: None };
        group.lists = guarded(|| Ok(group.open_lists())).ok().flatten().map(Box::new);
        Box::new(group)
    }

    fn metadata(&self) -> &RowGroupMetaData {
        self.file.metadata.row_group(self.number)
    }

    fn pages(&self, leaf: usize) -> Outcome<Pages> {
        Pages::new(
            &self.file.located.storage,
            self.metadata().column(leaf),
            self.metadata().num_rows().cast_unsigned(),
        )
    }

    fn open_lists(&self) -> Option<Lists> {
        let board = self.file.fields[BOARD].as_ref()?;
        let options = self.file.located.options;
        let is_lists =
            board.leaves.len() == 1 && columnar::json::is_only_lists(&board.kind.parquet);
        if !is_lists || options.rules.general_parsers_only {
            return None;
        }
        let column = self.metadata().column(board.leaves.start).column_descr();
        let may_be_flat = (options.field_map.shape.is_some() || self.file.tensor.is_some())
            && !options.field_map.is_pairs;
        Lists::new(column, self.pages(board.leaves.start).ok()?, options)
            .filter(|lists| may_be_flat || !lists.is_flat())
    }

    fn estimate_row_bytes(&self) -> u64 {
        let leaves = self.file.fields.iter().flatten().flat_map(|field| field.leaves.clone());
        let bytes = leaves.filter_map(|number| {
            let leaf = self.metadata().columns().get(number)?;
            let unpacked = leaf.unencoded_byte_array_data_bytes().unwrap_or(0);
            let each = match leaf.column_type() {
                Physical::BYTE_ARRAY => {
                    guarded(|| Ok(self.pages(number)?.dictionary_entry_len())).unwrap_or(0)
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
        64 + (bytes.fold(0, i64::saturating_add) / self.metadata().num_rows().max(1))
            .clamp(0, 1 << 32)
            .cast_unsigned()
    }

    /// The boards if the fast path has them, and the leaves of each slot.
    fn read(&mut self, count: usize) -> Outcome<(Option<Boards>, Vec<Vec<LeafRecords>>)> {
        let boards = self.lists.as_mut().and_then(|lists| lists.take(count));
        let is_pairs = self.file.located.options.field_map.is_pairs;
        let boards =
            boards.filter(|boards| !is_pairs || boards.shapes.iter().all(|shape| shape.cols == 2));
        self.lists = self.lists.take().filter(|_| boards.is_some());
        if boards.is_some() {
            FastPath::Lists.took(count);
            self.leaves[BOARD].clear();
        }
        let mut slots = Vec::new();
        for (slot, field) in self.file.fields.iter().enumerate() {
            let mut skip = 0;
            if let (Some(field), true) =
                (field, self.leaves[slot].is_empty() && (slot != BOARD || boards.is_none()))
            {
                skip = (self.rows.start - self.file.first_rows[self.number]) as usize;
                for (leaf, definitions) in field.leaves.clone().zip(&field.definitions) {
                    let column = self.metadata().column(leaf).column_descr_ptr();
                    let pages = Box::new(self.pages(leaf)?);
                    self.leaves[slot].push(LeafReader::new(column, pages, definitions.clone()));
                }
            }
            slots.push(
                self.leaves[slot]
                    .iter_mut()
                    .map(|leaf| leaf.read(skip, count))
                    .collect::<Outcome<_>>()?,
            );
        }
        Ok((boards, slots))
    }
}

impl<'a> Source<'a> for RowGroup<'a> {
    fn weight(&self) -> usize {
        2 * self.file.located.options.rules.weight + self.row_bytes.unwrap_or(0) as usize
    }

    fn claim(mut self: Box<Self>) -> Claim<'a> {
        let file = self.file.clone();
        let row_bytes = self.row_bytes.unwrap_or_else(|| self.estimate_row_bytes());
        self.row_bytes = Some(row_bytes);
        let count = (file.located.options.rules.chunk_size as u64)
            .div_ceil(row_bytes)
            .min(self.rows.end - self.rows.start);
        let (boards, slots) = match guarded(|| self.read(count as usize)) {
            Ok(read) => read,
            Err(error) => {
                return failure(&file.located.name, "row group", file.located.options, error);
            }
        };
        let rows = self.rows.start..self.rows.start + count;
        let is_flat = self.lists.as_ref().is_some_and(|lists| lists.is_flat());
        self.rows.start = rows.end;
        let mut rows =
            Rows { numbers: rows, done: 0, boards: boards.map(|boards| (boards, is_flat)), slots };
        Claim::resumable(
            move |chunk| file.parse(&mut rows, chunk),
            (!self.rows.is_empty()).then_some(self),
        )
    }
}

impl File<'_> {
    fn parse(&self, Rows { numbers, done, boards, slots }: &mut Rows, chunk: &mut Chunk) {
        let count = (numbers.end - numbers.start) as usize;
        let total = self.first_rows[self.first_rows.len() - 1];
        let mut out = self.located.collector(chunk, numbers.clone(), *done, total, &self.schema);
        for warning in self.warnings.iter().filter(|_| numbers.start == 0 && *done == 0) {
            if let Err(error) = out.doubt(warning.reason(), || warning.clone()) {
                return out.fail(error);
            }
        }
        let mut decoder = Decoder::new(self.located.options);
        decoder.tensor = self.tensor;
        let mut values = vec![Vec::new(); slots.len()];
        let mut cursors = Vec::new();
        let is_tagged = self.located.options.field_map.tags_types;
        while *done < count && out.takes_more() {
            let row = std::mem::replace(done, *done + 1);
            let board = self.fields[BOARD].as_ref().zip(slots[BOARD].first());
            let text =
                board.and_then(|(field, leaf)| leaf::text(&field.kind.parquet, leaf.get(row)));
            for (slot, (field, value)) in self.fields.iter().zip(&mut values).enumerate() {
                let leaves = &slots[slot];
                value.clear();
                match field {
                    _ if slot == BOARD && text.is_some() => {}
                    Some(SchemaField { implied: Some(values), kind, is_typed, .. }) => {
                        let row = numbers.start + row as u64;
                        match is_typed {
                            true => values.write_leaves(row, &kind.parquet, value),
                            false => values.write_json(row, value),
                        }
                    }
                    Some(field) if field.is_typed => {
                        leaves.iter().for_each(|leaf| leaf::push_leaf(leaf.get(row), value))
                    }
                    Some(field) if !leaves.is_empty() => {
                        cursors.clear();
                        cursors.extend(leaves.iter().map(|leaf| Entries(leaf.get(row))));
                        columnar::json::write(
                            &field.kind,
                            is_tagged && slot >= CARRIED,
                            &mut cursors,
                            value,
                        );
                    }
                    _ => {}
                }
            }
            if let Some((Boards { bits, start, shapes }, is_flat)) = boards {
                let shape = shapes[row].widened(Packing::new(self.located.options).bits());
                decoder.take_bits(bits, *start, (!*is_flat).then_some(shape.rows), shape.cols);
                *start += shape.cells() as usize;
            }
            let value = |slot: usize| match &self.fields[slot] {
                _ if slot == BOARD && text.is_some() => Value::Text(text.unwrap_or_default()),
                Some(field) if field.is_typed => Value::Leaves(&values[slot]),
                Some(_) => Value::Json(&values[slot]),
                None => Value::Missing,
            };
            if let Err((slot, fault)) =
                decoder.push_following(&self.rests, values.len(), value, &mut out)
                && let Err(error) = out.reject(decoder.in_field(slot, fault.error))
            {
                return out.fail(error);
            }
        }
    }
}
