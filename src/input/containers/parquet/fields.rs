//! Finds the wanted fields in a Parquet schema.

use std::ops::Range;

use parquet::{
    basic::{ConvertedType, Repetition},
    schema::types::{SchemaDescriptor, Type, TypePtr},
};

use crate::{
    Error, Result,
    columnar::{leaf::MAX_LEVEL, leaf_count, renamed},
    input::layout::{CARRIED, Carry, Layout},
};

/// A column, or a field of a struct, as if it were at the top level.
pub(super) struct SchemaField {
    pub kind: TypePtr,
    pub leaves: Range<usize>,
    /// What that takes off the definition levels.
    pub shift: i16,
    /// Whether it travels with its type, rather than as JSON.
    pub is_typed: bool,
}

/// The field of each slot.
pub(super) fn select(
    schema: &SchemaDescriptor,
    layout: &Layout,
) -> Result<Vec<Option<SchemaField>>> {
    let (root, mut fields) = (schema.root_schema(), Vec::new());
    for (slot, path) in layout.paths().into_iter().enumerate() {
        let found = path.and_then(|path| Some((path, find(root, path, 0, 0)?)));
        let Some((path, (kind, leaves, definition))) = found else {
            if path.is_some() && slot < CARRIED {
                return Err(layout.missing(slot, "column", paths(root)));
            }
            fields.push(None);
            continue;
        };
        // It becomes optional, since a struct around it may be null.
        let (repetition, shift) = match kind.get_basic_info().repetition() {
            Repetition::REQUIRED => (Repetition::OPTIONAL, definition - 1),
            repetition => (repetition, definition),
        };
        let kind = renamed(kind, path, repetition).map_err(Error::input)?;
        let is_typed = slot >= CARRIED && layout.carry == Carry::Typed;
        fields.push(Some(SchemaField { kind, leaves, shift, is_typed }));
    }
    if layout.carry == Carry::Record {
        fields.extend(children(root, 0).map(|(kind, leaves)| {
            Some(SchemaField { kind: kind.clone(), leaves, shift: 0, is_typed: true })
        }));
    }
    let is_too_deep = |field: &&SchemaField| {
        field
            .leaves
            .clone()
            .any(|leaf| schema.column(leaf).max_def_level() - field.shift > MAX_LEVEL)
    };
    match fields.iter().flatten().find(is_too_deep) {
        Some(field) => Err(Error::past_limit(format_args!(
            "the column `{}` is nested too deeply",
            field.kind.name()
        ))),
        None => Ok(fields),
    }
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
