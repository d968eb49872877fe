//! Finds the wanted fields in a Parquet schema.

use std::ops::Range;

use parquet::{
    basic::{ConvertedType, Repetition},
    file::metadata::FileMetaData,
    schema::types::{Type, TypePtr},
};

use super::folders;
use crate::{
    Error, Reason, Result,
    bitmap::Shape,
    columnar::{self, FieldType, Types, arrow, leaf::MAX_LEVEL, leaf_count, loosened, nullable},
    input::{
        layout::{BOARD, CARRIED, Carry, Layout},
        records::{Tensor, path::splits},
    },
};

/// A column, or a field of a struct, as if it were at the top level.
pub(super) struct SchemaField {
    pub kind: FieldType,
    pub leaves: Range<usize>,
    /// For each leaf, what each of its definition levels becomes.
    pub definitions: Vec<Vec<i16>>,
    /// Whether it travels with its type, rather than as JSON.
    pub is_typed: bool,
    /// The value of a field that a folder's name gives.
    pub constant: Option<String>,
}

/// What is read of one file.
#[derive(Default)]
pub(super) struct Selection {
    /// For each slot.
    pub fields: Vec<Option<SchemaField>>,
    /// The slots whose paths go on inside their strings.
    pub rests: Vec<(usize, String)>,
    pub tensor: Option<Tensor>,
    /// Of the carried fields.
    pub types: Types,
    /// What whole records lose.
    pub warnings: Vec<Error>,
}

pub(super) fn select(about: &FileMetaData, file_name: &str, layout: &Layout) -> Result<Selection> {
    let root = about.schema();
    let pairs = about.key_value_metadata().into_iter().flatten();
    let (schema, metadata): (Vec<_>, Vec<_>) = pairs
        .map(|pair| (pair.key.clone(), pair.value.clone().unwrap_or_default()))
        .partition(|(key, _)| key == arrow::SCHEMA_KEY);
    let arrow_fields =
        schema.first().and_then(|(_, schema)| arrow::decode(schema)).unwrap_or_default();
    let copy = |stored: &Type, mut parquet: TypePtr, leaves, parent_definition: i16, is_typed| {
        let is_loose = is_typed && layout.has_many_inputs;
        if is_loose {
            parquet = loosened(&parquet).map_err(Error::input)?;
        }
        let mut definitions = Vec::new();
        map_levels(stored, &parquet, vec![0; parent_definition as usize], 0, &mut definitions);
        if definitions.iter().flatten().any(|&level| level > MAX_LEVEL) {
            return Err(Error::past_limit(format_args!(
                "the column `{}` is nested too deeply",
                parquet.name()
            )));
        }
        let arrow = arrow::find(&arrow_fields, parquet.name())
            .map(|field| arrow::fitted(field.clone(), &parquet, is_loose));
        Ok(SchemaField {
            kind: FieldType { parquet, arrow },
            leaves,
            definitions,
            is_typed,
            constant: None,
        })
    };

    let mut selection = Selection::default();
    let in_folders = folders::fields(file_name);
    for (slot, path) in layout.paths().into_iter().enumerate() {
        let Some(path) = path else {
            selection.fields.push(None);
            continue;
        };
        let is_typed = slot >= CARRIED && layout.carry == Carry::Typed;
        let string = || FieldType::from(columnar::string(path).expect("a string is a valid type"));
        let in_string = || {
            let is_string = |kind: &Type| {
                kind.is_primitive() && kind.get_physical_type() == parquet::basic::Type::BYTE_ARRAY
            };
            splits(path).find_map(|(name, rest)| {
                Some((find(root, name, 0, 0).filter(|found| is_string(found.0))?, rest))
            })
        };
        let field = if let Some((stored, leaves, definition)) = find(root, path, 0, 0) {
            Some(copy(stored, at_top_level(stored, path)?, leaves, definition, is_typed)?)
        } else if let Some(((stored, leaves, definition), rest)) = in_string() {
            selection.rests.push((slot, rest.to_owned()));
            Some(SchemaField {
                kind: string(),
                ..copy(stored, at_top_level(stored, path)?, leaves, definition, false)?
            })
        } else {
            in_folders.iter().rfind(|(key, _)| key == path).map(|(_, value)| SchemaField {
                kind: string(),
                leaves: 0..0,
                definitions: Vec::new(),
                is_typed: false,
                constant: Some(serde_json::json!(value).to_string()),
            })
        };
        selection.fields.push(field);
    }
    if let Some(slot) = layout.first_missing(|slot| selection.fields[slot].is_some()) {
        return Err(layout.missing(slot, "column", paths(root)));
    }
    let board = selection.fields[BOARD].as_ref().and_then(|board| board.kind.arrow.as_ref());
    selection.tensor = board
        .filter(|_| !layout.is_pairs)
        .and_then(arrow::tensor)
        .filter(|tensor| !tensor.as_ref().is_ok_and(|tensor| tensor.shape.len() == 1))
        .map(board_tensor)
        .transpose()?;

    if layout.carry == Carry::Record {
        for (stored, leaves) in children(root, 0) {
            selection.fields.push(Some(copy(stored, stored.clone(), leaves, 0, true)?));
        }
        selection.types.metadata = metadata;
        let index = selection.types.drop_range_index().map(|name| {
            format!("pandas stored `{name}` as a range and not as a column, so it is left out; to keep it, save with index=True")
        });
        let folders = in_folders.iter().filter(|(key, _)| find(root, key, 0, 0).is_none());
        let folders = folders.map(|(key, _)| {
            format!("`{key}` is in a folder's name and not in a column, so it is left out; `convert --with {key}` keeps it")
        });
        selection.warnings = index
            .into_iter()
            .chain(folders)
            .map(|message| Error::input(message).because(Reason::LeftOut))
            .collect();
    }
    selection.types.fields = selection.fields[CARRIED..]
        .iter()
        .map(|field| Some(field.as_ref()?.kind.clone()))
        .collect();
    Ok(selection)
}

/// A field becomes optional there, since a struct around it may be null.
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
    Ok(Tensor {
        stored: Shape::new(shape[axes[0]], cols)?,
        is_transposed: place(axes[0]) > place(axes[1]),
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
