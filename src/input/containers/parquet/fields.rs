//! Finds the wanted fields in a Parquet schema.

use std::ops::Range;

use parquet::{
    basic::{ConvertedType, Repetition, Type as Physical},
    file::metadata::ParquetMetaData,
    schema::types::{Type, TypePtr},
};
use serde_json::Value;

use super::implied::{self, Implied};
use crate::{
    Error, Result,
    bitmap::Shape,
    columnar::{
        self, FieldType, Types, arrow, leaf::MAX_LEVEL, leaf_count, loosened, meaning::Meaning,
        nullable, pandas,
    },
    input::{
        records::{Tensor, path::splits},
        settings::field_map::{BOARD, Carry, FieldMap, GAME, OPTIONAL},
    },
};

/// The metadata keys that list a file's columns. They are dropped, as they are wrong once columns are added.
const SCHEMA_KEYS: [&str; 2] = ["org.apache.spark.sql.parquet.row.metadata", "parquet.avro.schema"];

/// A column, or a field of a struct, as if it were at the top level.
pub(super) struct SchemaField {
    pub kind: FieldType,
    pub leaves: Range<usize>,
    /// For each leaf, a map from its stored definition levels to those that it has at the top level.
    pub definitions: Vec<Vec<i16>>,
    /// Whether the field is carried with its Parquet type, rather than as JSON or tokens.
    pub is_typed: bool,
    /// What each leaf means, if it is not.
    pub meanings: Vec<Meaning>,
    /// Set if its values are not read from a column.
    pub implied: Option<Implied>,
}

impl SchemaField {
    fn implied(kind: FieldType, values: Implied, is_typed: bool) -> SchemaField {
        SchemaField {
            kind,
            leaves: 0..0,
            definitions: Vec::new(),
            is_typed,
            meanings: Vec::new(),
            implied: Some(values),
        }
    }
}

#[derive(Default)]
pub(super) struct Selection {
    pub fields: Vec<Option<SchemaField>>,
    /// The slots whose paths continue inside a string of JSON, each with the rest of its path.
    pub rests: Vec<(usize, String)>,
    pub tensor: Option<Tensor>,
    /// What is true of the carried fields together. It doesn't list them yet.
    pub types: Types,
}

struct Footer<'f> {
    file: &'f ParquetMetaData,
    field_map: &'f FieldMap,
    arrow: Vec<arrow::Field>,
    pandas: Option<Value>,
}

impl Footer<'_> {
    /// The field that is `stored` in these `leaves`, as it is when copied to the type `parquet`.
    fn copy(
        &self,
        (stored, leaves, parent_definition): (&Type, Range<usize>, i16),
        mut parquet: TypePtr,
        is_typed: bool,
    ) -> Result<SchemaField> {
        let is_loose =
            is_typed && self.field_map.shards.as_ref().is_some_and(|shards| shards.differ);
        if is_loose {
            parquet = loosened(&parquet).map_err(Error::input)?;
        }
        let name = parquet.name();
        let mut definitions = Vec::new();
        map_levels(stored, &parquet, vec![0; parent_definition as usize], 0, &mut definitions);
        if definitions.iter().flatten().any(|&level| level > MAX_LEVEL) {
            let message = format_args!("the column `{name}` is nested too deeply");
            return Err(Error::past_limit(message));
        }
        let arrow = arrow::find(&self.arrow, name)
            .map(|field| arrow::fitted(field.clone(), &parquet, is_loose));
        let pandas = self.pandas.as_ref().and_then(|entry| pandas::column(entry, name)).cloned();
        let kind = FieldType { arrow, pandas, ..parquet.into() };
        Ok(SchemaField {
            meanings: kind.meanings(),
            kind,
            leaves,
            definitions,
            is_typed,
            implied: None,
        })
    }

    /// Gives a field that is all null here the type that it has in other files.
    fn settle(&self, field: &mut SchemaField) {
        let shards = self.field_map.shards.as_ref().filter(|shards| shards.differ);
        let Some((shared, _)) =
            shards.and_then(|shards| shards.types.get(field.kind.parquet.name()))
        else {
            return;
        };
        match null_parts(self.file, field) {
            0 => {}
            ALL_NULL => *field = SchemaField::implied(shared.clone(), Implied::Null, true),
            _ if columnar::differs_only_in_nulls(&field.kind.parquet, &shared.parquet) => {
                field.kind = shared.clone()
            }
            _ => {}
        }
    }
}

const ALL_NULL: usize = usize::MAX;

/// How many of a field's leaves have the null type, or [`ALL_NULL`] if the field is null in every row.
/// Such a column's type is only its writer's guess: pandas takes `double`, and DuckDB `int32`.
pub(super) fn null_parts(file: &ParquetMetaData, field: &SchemaField) -> usize {
    let schema = file.file_metadata().schema_descr();
    let untyped = |&leaf: &usize| columnar::is_null_type(schema.column(leaf).self_type());
    let untyped = field.leaves.clone().filter(untyped).count();
    let has_only_nulls = || {
        file.row_groups().iter().all(|group| {
            let column = group.column(field.leaves.start);
            let nulls = column.statistics().and_then(|statistics| statistics.null_count_opt());
            nulls.unwrap_or(0) == group.num_rows().cast_unsigned()
        })
    };
    let is_one_column = field.implied.is_none() && field.kind.parquet.is_primitive();
    if is_one_column && field.kind.parquet.is_optional() && (untyped > 0 || has_only_nulls()) {
        return ALL_NULL;
    }
    untyped
}

pub(super) fn select(
    file: &ParquetMetaData,
    name: &str,
    field_map: &FieldMap,
    is_only_file: bool,
) -> Result<Selection> {
    let (about, root) = (file.file_metadata(), file.file_metadata().schema());
    let pairs = about.key_value_metadata().into_iter().flatten();
    let mut metadata = Vec::from_iter(
        pairs.map(|pair| (pair.key.clone(), pair.value.clone().unwrap_or_default())),
    );
    let mut take =
        |key: &str| metadata.extract_if(.., |pair| pair.0 == key).last().map(|pair| pair.1);
    let footer = Footer {
        file,
        field_map,
        arrow: take(arrow::SCHEMA_KEY)
            .and_then(|schema| arrow::decode(&schema))
            .unwrap_or_default(),
        pandas: take(pandas::KEY).and_then(|entry| serde_json::from_str(&entry).ok()),
    };
    let has_column = |name: &str| find(root, name, 0, 0).is_some();
    let index = footer.pandas.as_ref();
    let index = index.and_then(|entry| pandas::range_index(entry, about.num_rows(), has_column));
    let has_index = field_map.shards.as_ref().is_some_and(|shards| shards.has_index);
    let index = index.filter(|index| has_index || !index.is_default());
    let implied = implied::fields(index.as_ref(), name, &field_map.integer_keys, has_column)
        .map_err(Error::input)?;

    let mut selection = Selection::default();
    for (slot, path) in field_map.paths().into_iter().enumerate() {
        let Some(path) = path else {
            selection.fields.push(None);
            continue;
        };
        let is_typed = field_map.form_of(slot) == Carry::Typed;
        let inside_value = || {
            // A game's path may go through a list.
            let may_hold_rest = |kind: &Type| match kind.is_primitive() {
                true => kind.get_physical_type() == Physical::BYTE_ARRAY,
                false => {
                    slot == GAME && kind.get_basic_info().converted_type() == ConvertedType::LIST
                }
            };
            splits(path).find_map(|(name, rest)| {
                Some((find(root, name, 0, 0).filter(|found| may_hold_rest(found.0))?, rest))
            })
        };
        let field = if let Some(found) = find(root, path, 0, 0) {
            // A column that stays as it is can be copied without being decoded.
            let column = root
                .get_fields()
                .iter()
                .find(|column| is_typed && std::ptr::eq(&***column, found.0));
            let parquet = column.cloned().map_or_else(|| at_top_level(found.0, path), Ok)?;
            let mut field = footer.copy(found, parquet, is_typed)?;
            if slot < OPTIONAL {
                // Old writers don't mark their strings.
                field
                    .meanings
                    .iter_mut()
                    .filter(|meaning| **meaning == Meaning::Bytes)
                    .for_each(|meaning| *meaning = Meaning::Text);
            } else if !is_typed
                && field.kind.arrow.as_ref().is_some_and(arrow::has_periods)
                && !field_map.carried.left_out_unseen.iter().any(|name| name == path)
            {
                return Err(Error::input(format_args!(
                    "the column `{path}` holds pandas' periods, which only Parquet output keeps; leave it out, or save it with astype(str)"
                )));
            }
            Some(field)
        } else if let Some((found, rest)) = inside_value() {
            selection.rests.push((slot, rest.to_owned()));
            let parquet = at_top_level(found.0, path)?;
            let copy = footer.copy(found.clone(), parquet, false)?;
            let kind = columnar::string(path).map_err(Error::input)?.into();
            Some(if found.0.is_primitive() {
                SchemaField { kind, meanings: vec![Meaning::Text], ..copy }
            } else {
                copy
            })
        } else {
            let found = implied.iter().find(|(kind, _)| kind.parquet.name() == path).cloned();
            found.map(|(kind, values)| SchemaField::implied(kind, values, is_typed))
        };
        selection.fields.push(field);
    }
    if let Some(slot) =
        field_map.first_missing(is_only_file, |slot| selection.fields[slot].is_some())
    {
        return Err(field_map.missing(slot, "column", paths(root)));
    }
    let names = root.get_fields().iter().chain(implied.iter().map(|(kind, _)| &kind.parquet));
    field_map.admit(names.map(|field| field.name()))?;
    let board = selection.fields[BOARD].as_ref().and_then(|board| board.kind.arrow.as_ref());
    selection.tensor = board
        .filter(|_| !field_map.is_pairs)
        .and_then(arrow::tensor)
        .filter(|tensor| !tensor.as_ref().is_ok_and(|tensor| tensor.shape.len() == 1))
        .map(board_tensor)
        .transpose()?;

    let stored_index = footer.pandas.iter().flat_map(pandas::stored_index);
    let index = Vec::from_iter(stored_index.chain(index.map(|index| index.column)));
    let first_carried = field_map.first_carried();
    if field_map.carry == Carry::Record {
        for (stored, leaves) in children(root, 0) {
            selection.fields.push(Some(footer.copy((stored, leaves, 0), stored.clone(), true)?));
        }
        metadata.retain(|(key, _)| implied.is_empty() || !SCHEMA_KEYS.contains(&&**key));
        let added =
            implied.into_iter().map(|(kind, values)| SchemaField::implied(kind, values, true));
        selection.fields.extend(added.map(Some));
        let order = field_map.shards.as_ref().map_or(&[][..], |shards| &shards.first);
        selection.fields[first_carried..].sort_by_cached_key(|field| {
            let name = field.as_ref().map(|field| field.kind.parquet.name());
            order.iter().position(|first| Some(first.name()) == name).unwrap_or(usize::MAX)
        });
        selection.types =
            Types { metadata, pandas: footer.pandas.clone(), index, ..Types::default() };
    } else if field_map.carried.known.is_some() {
        // Other keys may describe the columns, and so be wrong once some are added.
        metadata.retain(|(key, _)| key == pandas::ATTRS_KEY);
        let is_carried = index.iter().all(|column| field_map.carried.names.contains(column));
        let index = if is_carried { index } else { Vec::new() };
        selection.types =
            Types { metadata, pandas: footer.pandas.clone(), index, ..Types::default() };
    }
    selection.fields[first_carried..]
        .iter_mut()
        .flatten()
        .filter(|field| field.is_typed)
        .for_each(|field| footer.settle(field));
    Ok(selection)
}

/// A nested field becomes nullable at the top level, since a struct around it may be null.
fn at_top_level(field: &Type, path: &str) -> Result<TypePtr> {
    nullable(field, path).map_err(Error::input)
}

/// Lists, for each leaf, what its definition levels become when `stored` is written as `copy`.
///
/// A definition level counts the fields on the way to a leaf that could be absent and are not.
/// `levels` has the new level for each such field so far being absent, and `level` is that if none is.
fn map_levels(
    stored: &Type,
    copy: &Type,
    mut levels: Vec<i16>,
    level: i16,
    leaves: &mut Vec<Vec<i16>>,
) {
    let may_be_absent = |field: &Type| field.get_basic_info().repetition() != Repetition::REQUIRED;
    levels.extend(may_be_absent(stored).then_some(level));
    let level = level + i16::from(may_be_absent(copy));
    if stored.is_primitive() {
        levels.push(level);
        return leaves.push(levels);
    }
    for (stored, copy) in stored.get_fields().iter().zip(copy.get_fields()) {
        map_levels(stored, copy, levels.clone(), level, leaves);
    }
}

fn board_tensor(tensor: serde_json::Result<arrow::Tensor>) -> Result<Tensor> {
    let arrow::Tensor { shape, permutation } = tensor
        .map_err(|error| Error::input(format_args!("the tensor's type is damaged: {error}")))?;
    let (axes, cols) = match shape[..] {
        [_, cols] => ([0, 1], cols),
        [1, _, cols] => ([1, 2], cols),
        [_, cols, 1] => ([0, 1], cols),
        _ => {
            return Err(Error::input(format_args!(
                "the tensors have shape {shape:?}, but a board has rows and columns; save the one channel with the mines"
            )));
        }
    };
    let place = |axis| {
        permutation
            .as_ref()
            .map_or(Some(axis), |order| order.iter().position(|&known| known == axis))
    };
    // pyarrow writes the inverse of the permutation that Arrow's format asks for. The two only differ if it
    // moves all three axes, and then one of them moves the channel between the rows and the columns, which can't be meant.
    let moves_all = shape.len() == 3 && (0..3).all(|axis| place(axis) != Some(axis));
    Ok(Tensor {
        stored: Shape::new(shape[axes[0]], cols)?,
        is_transposed: !moves_all && place(axes[0]) > place(axes[1]),
    })
}

/// The fields of a struct, each with its leaves. Nothing else has any.
fn children(group: &Type, mut first_leaf: usize) -> impl Iterator<Item = (&TypePtr, Range<usize>)> {
    let info = group.get_basic_info();
    let is_struct = group.is_schema()
        || group.is_group()
            && info.repetition() != Repetition::REPEATED
            && info.converted_type() == ConvertedType::NONE;
    (if is_struct { group.get_fields() } else { &[] }).iter().map(move |field| {
        let start = first_leaf;
        first_leaf += leaf_count(field);
        (field, start..first_leaf)
    })
}

/// A field, its leaves, and the definition level of its parent. A name may have dots of its own.
fn find<'t>(
    group: &'t Type,
    path: &str,
    first_leaf: usize,
    definition: i16,
) -> Option<(&'t Type, Range<usize>, i16)> {
    children(group, first_leaf).find_map(|(field, leaves)| {
        match path.strip_prefix(field.name())? {
            "" => Some((&**field, leaves, definition)).filter(|(_, leaves, _)| !leaves.is_empty()),
            rest => find(
                field,
                rest.strip_prefix('.')?,
                leaves.start,
                definition + i16::from(field.is_optional()),
            ),
        }
    })
}

fn paths(group: &Type) -> Vec<String> {
    let below = |(field, _): (&TypePtr, _)| match &paths(field)[..] {
        [] => vec![field.name().to_owned()],
        inner => inner.iter().map(|inner| format!("{}.{inner}", field.name())).collect(),
    };
    children(group, 0).flat_map(below).collect()
}
