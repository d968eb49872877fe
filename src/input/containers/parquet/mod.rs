//! Parquet. Row groups are read side by side, and each a few pages at a time.

mod fields;
mod file;
mod guard;
mod implied;
mod lists;
mod row_strings;
mod runs;
mod shapes;

use std::{fs, ops::Range, path::Path, sync::Arc};

use parquet::{basic::Type as Physical, errors::Result as Outcome};

pub(in crate::input) use self::implied::integer_keys;
use self::{
    fields::SchemaField,
    file::File,
    lists::{Boards, Lists},
};
use super::{Contents, Located, failure, packed::Packing, storage::Storage};
use crate::{
    Result,
    batch::{fields::Value, token::Token},
    chunk::{
        Chunk,
        notes::Schema,
        source::{AnySource, Claim, Source},
    },
    columnar::{
        Shards, StoredGroup,
        leaf::{self, Entries, LeafReader, LeafRecords},
        meaning::Meaning,
        stored::guarded,
        tokens,
    },
    input::{
        fast_paths::FastPath,
        records::Decoder,
        settings::field_map::{BOARD, Carry, FieldMap, OPTIONAL},
    },
};

/// The types of one file's carried fields. A file that is not sound Parquet has none, and is reported
/// when its turn comes.
pub(in crate::input) fn shard(path: &Path, field_map: &FieldMap) -> Option<Shards> {
    let storage = fs::File::open(path).and_then(Storage::file).ok()?;
    let file = File::open(&storage, &path.to_string_lossy().into(), field_map, false).ok()?;
    let types = file.carried().iter().flatten().map(|field| {
        let null_parts = fields::null_parts(&file.metadata, field);
        (field.kind.parquet.name().to_owned(), (field.kind.clone(), null_parts))
    });
    Some(Shards {
        types: guarded(|| Ok(types.collect())).ok()?,
        has_index: !file.selection.types.index.is_empty(),
        first: file.metadata.file_metadata().schema().get_fields().to_vec(),
        differ: false,
    })
}

pub(super) fn open(located: Located<'_>) -> Result<Contents<'_>> {
    let Located { storage, name, options, part } = &located;
    let file = Arc::new(File::open(storage, name, &options.field_map, options.is_one_file)?);
    // A row group belongs to the part in which its share of the file's rows begins.
    let count = file.metadata.num_row_groups();
    let groups_before = |byte: u64| {
        file.first_rows[..count].partition_point(|&row| {
            u128::from(row) * u128::from(storage.len())
                < u128::from(byte) * u128::from(file.total_rows())
        })
    };
    let groups =
        part.as_ref().map_or(0..count, |part| groups_before(part.start)..groups_before(part.end));
    let columns = file.metadata.file_metadata().schema_descr().columns();
    let mut leaves =
        file.selection.fields[BOARD].iter().flat_map(|board| &columns[board.leaves.clone()]);
    let has_text_cells = leaves.any(|leaf| leaf.physical_type() == Physical::BYTE_ARRAY);
    let shared =
        Arc::new(Shared { schema: Schema::Typed(file.types(storage).into()), file, located });
    Ok(Contents { records: Box::new(RowGroups { shared, groups }), has_text_cells })
}

struct Shared<'a> {
    located: Located<'a>,
    file: Arc<File>,
    schema: Schema,
}

struct RowGroups<'a> {
    shared: Arc<Shared<'a>>,
    groups: Range<usize>,
}

impl<'a> Source<'a> for RowGroups<'a> {
    fn weight(&self) -> usize {
        0
    }

    fn claim(mut self: Box<Self>) -> Claim<'a> {
        let shared = self.shared.clone();
        match self.groups.next() {
            Some(group) if self.groups.is_empty() => Claim::Again(RowGroup::source(shared, group)),
            Some(group) => Claim::Split(RowGroup::source(shared, group), self),
            // A file with no rows must still declare its schema.
            None => {
                Claim::independent(move |chunk| shared.parse(&mut Rows::default(), chunk), None)
            }
        }
    }
}

struct RowGroup<'a> {
    shared: Arc<Shared<'a>>,
    number: usize,
    rows: Range<u64>,
    /// The fast path for the board's column, until it meets a page that it can't read.
    lists: Option<Box<Lists>>,
    /// For each slot, the leaves that have been opened.
    leaves: Vec<Vec<LeafReader>>,
    /// About how many bytes a row takes while it is read. The first claim learns it, and makes `stored`.
    row_bytes: usize,
    stored: Option<Arc<StoredGroup>>,
}

#[derive(Default)]
struct Rows {
    numbers: Range<u64>,
    /// How many of the rows have been put into chunks already.
    done: usize,
    /// The boards that the fast path has read, and whether each is a flat list.
    boards: Option<(Boards, bool)>,
    slots: Vec<Vec<LeafRecords>>,
    stored: Option<Arc<StoredGroup>>,
}

impl<'a> RowGroup<'a> {
    fn source(shared: Arc<Shared<'a>>, number: usize) -> AnySource<'a> {
        let rows = shared.file.rows(number);
        let leaves = shared.file.selection.fields.iter().map(|_| Vec::new()).collect();
        let mut group =
            RowGroup { shared, number, rows, lists: None, leaves, row_bytes: 0, stored: None };
        group.lists = guarded(|| Ok(group.open_lists())).ok().flatten().map(Box::new);
        Box::new(group)
    }

    fn open_lists(&self) -> Option<Lists> {
        let (file, options) = (&self.shared.file, self.shared.located.options);
        let board = file.selection.fields[BOARD].as_ref()?;
        let is_lists = board.leaves.len() == 1 && tokens::is_only_lists(&board.kind.parquet);
        let is_text_tensor = file.selection.tensor.is_some() && board.meanings == [Meaning::Text];
        if !is_lists || is_text_tensor || options.rules.general_parsers_only {
            return None;
        }
        let column = file.metadata.row_group(self.number).column(board.leaves.start).column_descr();
        let may_be_flat = (options.field_map.shape.is_some() || file.selection.tensor.is_some())
            && !options.field_map.is_pairs;
        Lists::new(
            column,
            file.pages(&self.shared.located.storage, self.number, board.leaves.start).ok()?,
            options,
        )
        .filter(|lists| may_be_flat || !lists.is_flat())
    }

    /// The boards if the fast path has them, and the leaves of each slot.
    fn read(&mut self, count: usize) -> Outcome<(Option<Boards>, Vec<Vec<LeafRecords>>)> {
        let Shared { file, located, .. } = &*self.shared;
        let boards = self.lists.as_mut().and_then(|lists| lists.take(count));
        let is_pairs = located.options.field_map.is_pairs;
        let boards =
            boards.filter(|boards| !is_pairs || boards.shapes.iter().all(|shape| shape.cols == 2));
        self.lists = self.lists.take().filter(|_| boards.is_some());
        if boards.is_some() {
            FastPath::Lists.took(count);
        }
        let mut slots = Vec::new();
        for (slot, (field, readers)) in
            file.selection.fields.iter().zip(&mut self.leaves).enumerate()
        {
            let mut skip = 0;
            if let Some(field) = field.as_ref().filter(|field| !file.is_deferred(field))
                && readers.is_empty()
                && (slot != BOARD || boards.is_none())
            {
                skip = (self.rows.start - file.first_rows[self.number]) as usize;
                *readers = (0..field.leaves.len())
                    .map(|place| file.reader(&located.storage, self.number, field, place))
                    .collect::<Outcome<_>>()?;
            }
            slots.push(
                readers.iter_mut().map(|leaf| leaf.read(skip, count)).collect::<Outcome<_>>()?,
            );
        }
        Ok((boards, slots))
    }
}

impl<'a> Source<'a> for RowGroup<'a> {
    fn weight(&self) -> usize {
        2 * self.shared.located.options.rules.weight + self.row_bytes
    }

    fn claim(mut self: Box<Self>) -> Claim<'a> {
        let shared = self.shared.clone();
        let Shared { file, located: Located { name, options, storage, .. }, .. } = &*shared;
        if self.row_bytes == 0 {
            self.row_bytes = file.row_bytes(storage, self.number, false);
            self.stored =
                file.carried().iter().flatten().any(|field| file.is_deferred(field)).then(|| {
                    StoredGroup::new(
                        file.clone(),
                        self.number,
                        self.rows.clone(),
                        file.row_bytes(storage, self.number, true),
                    )
                    .into()
                });
        }
        let count = (options.rules.chunk_size.div_ceil(self.row_bytes) as u64)
            .min(self.rows.end - self.rows.start);
        let (boards, slots) = match guarded(|| self.read(count as usize)) {
            Ok(read) => read,
            Err(error) => return failure(name, "row group", options, error),
        };
        let numbers = self.rows.start..self.rows.start + count;
        let is_flat = self.lists.as_ref().is_some_and(|lists| lists.is_flat());
        self.rows.start = numbers.end;
        let boards = boards.map(|boards| (boards, is_flat));
        let mut rows = Rows { numbers, done: 0, boards, slots, stored: self.stored.clone() };
        Claim::resumable(
            move |chunk| shared.parse(&mut rows, chunk),
            (!self.rows.is_empty()).then_some(self),
        )
    }
}

impl Shared<'_> {
    fn parse(&self, Rows { numbers, done, boards, slots, stored }: &mut Rows, chunk: &mut Chunk) {
        let Shared { file, located, schema } = self;
        let (fields, field_map) = (&file.selection.fields, &*located.options.field_map);
        let count = (numbers.end - numbers.start) as usize;
        chunk.stored.clone_from(stored);
        let mut out = located.collector(chunk, numbers.clone(), *done, file.total_rows(), schema);
        let mut wanted = Vec::new();
        for (slot, field) in
            fields.iter().enumerate().filter_map(|(slot, field)| Some((slot, field.as_ref()?)))
        {
            if file.is_deferred(field) {
                out.batch.see_field(slot - OPTIONAL)
            } else {
                wanted.push((slot, field))
            }
        }
        let mut decoder = Decoder::new(located.options);
        decoder.tensor = file.selection.tensor;
        let mut values =
            vec![Vec::new(); wanted.last().map_or(0, |(slot, _)| slot + 1).max(OPTIONAL)];
        let mut cursors = Vec::new();
        let is_whole_value = |slot| file.selection.rests.iter().all(|rest| rest.0 != slot);
        let forms = Vec::from_iter(fields.iter().enumerate().map(|(slot, field)| match field {
            Some(field) if !file.is_deferred(field) => {
                Some(if is_whole_value(slot) { field_map.form_of(slot) } else { Carry::AsText })
            }
            _ => None,
        }));
        let board = fields[BOARD].as_ref().filter(|_| is_whole_value(BOARD));
        let row_level = board.and_then(SchemaField::level_of_row_strings);
        while *done < count && out.takes_more() {
            let row = std::mem::replace(done, *done + 1);
            let entries = slots[BOARD].first().map(|leaf| leaf.get(row));
            let text = board
                .zip(entries)
                .and_then(|(field, entries)| leaf::text(&field.kind.parquet, entries));
            let has_rows = row_level
                .zip(entries)
                .is_some_and(|(level, entries)| give_rows(Entries(entries), level, &mut decoder));
            for &(slot, field) in
                wanted.iter().filter(|(slot, _)| *slot != BOARD || text.is_none() && !has_rows)
            {
                let (leaves, value) = (&slots[slot], &mut values[slot]);
                value.clear();
                let is_tokens = forms[slot] == Some(Carry::AsTokens);
                let mut write = |token: Token<'_>| {
                    if is_tokens { token.pack(value) } else { token.write_json(value) }
                };
                match &field.implied {
                    Some(implied) if field.is_typed => {
                        implied.write_leaves(numbers.start + row as u64, &field.kind.parquet, value)
                    }
                    Some(implied) => write(implied.token(numbers.start + row as u64)),
                    None if field.is_typed => {
                        leaves.iter().for_each(|leaf| leaf::push_leaf(leaf.get(row), value))
                    }
                    None if leaves.is_empty() => {}
                    None => {
                        cursors.clear();
                        cursors.extend(
                            leaves
                                .iter()
                                .map(|leaf| Entries(leaf.get(row)))
                                .zip(field.meanings.iter().copied()),
                        );
                        tokens::walk(&field.kind.parquet, &mut cursors, &mut write);
                    }
                }
            }
            if let Some((Boards { bits, start, shapes }, is_flat)) = boards {
                let shape = shapes[row].widened(Packing::new(located.options).bits());
                decoder.take_bits(bits, *start, (!*is_flat).then_some(shape.rows), shape.cols);
                *start += shape.cells() as usize;
            }
            let value = |slot: usize| match (text, forms[slot]) {
                (Some(text), _) if slot == BOARD => Value::Text(text),
                (_, Some(form)) => form.value(&values[slot]),
                (_, None) => Value::Missing,
            };
            if let Err((slot, fault)) =
                decoder.push_following(&file.selection.rests, values.len(), value, &mut out)
                && let Err(error) = out.reject(decoder.in_field(slot, fault.error))
            {
                return out.fail(error);
            }
        }
    }
}

impl SchemaField {
    /// If the field is a list of strings, the definition level of one that is there.
    fn level_of_row_strings(&self) -> Option<i16> {
        let column = crate::columnar::schema(vec![self.kind.parquet.clone()])
            .ok()?
            .columns()
            .first()?
            .clone();
        let is_list = tokens::is_only_lists(&self.kind.parquet) && column.max_rep_level() == 1;
        (is_list && self.meanings == [Meaning::Text]).then(|| column.max_def_level())
    }
}

/// Gives `decoder` the strings of a list, and tells whether it has some and no nulls.
fn give_rows(mut entries: Entries<'_>, level: i16, decoder: &mut Decoder) -> bool {
    let mut has_nulls = false;
    let rows = std::iter::from_fn(|| {
        has_nulls = entries.levels()?.1 != level;
        (!has_nulls).then(|| entries.bytes())
    });
    decoder.take_rows(rows);
    if has_nulls {
        decoder.forget();
    }
    !has_nulls
}
