//! What reading and writing Parquet share: types, and values that keep them.

pub(crate) mod arrow;
pub(crate) mod categories;
pub(crate) mod leaf;
pub(crate) mod meaning;
pub(crate) mod pandas;
pub(crate) mod stored;
pub(crate) mod tokens;
mod types;

use std::sync::Arc;

use parquet::{
    basic::{ConvertedType, LogicalType, Repetition, Type as Physical},
    errors::Result,
    schema::types::{SchemaDescriptor, Type, TypePtr},
};

pub(crate) use self::{
    stored::StoredGroup,
    types::{FieldType, Shards, Types},
};

pub(crate) fn primitive(name: &str, physical: Physical, repetition: Repetition) -> Result<TypePtr> {
    Type::primitive_type_builder(name, physical).with_repetition(repetition).build().map(Arc::new)
}

pub(crate) fn string(name: &str) -> Result<TypePtr> {
    let string = Type::primitive_type_builder(name, Physical::BYTE_ARRAY)
        .with_logical_type(Some(LogicalType::String));
    string.with_repetition(Repetition::OPTIONAL).build().map(Arc::new)
}

/// An `element` inside `depth` lists.
pub(crate) fn lists_of(
    name: &str,
    mut element: Type,
    depth: usize,
    repetition: Repetition,
) -> Result<TypePtr> {
    for _ in 0..depth {
        let items = Type::group_type_builder("list")
            .with_repetition(Repetition::REPEATED)
            .with_fields(vec![element.into()]);
        let list = Type::group_type_builder("element").with_logical_type(Some(LogicalType::List));
        element = list
            .with_repetition(Repetition::REQUIRED)
            .with_fields(vec![items.build()?.into()])
            .build()?;
    }
    renamed(&element, name, repetition)
}

pub(crate) fn renamed(field: &Type, name: &str, repetition: Repetition) -> Result<TypePtr> {
    let info = field.get_basic_info();
    let converted = info.converted_type();
    let logical = info.logical_type_ref().cloned();
    match *field {
        Type::PrimitiveType { physical_type, type_length, scale, precision, .. } => {
            let field = Type::primitive_type_builder(name, physical_type)
                .with_length(type_length)
                .with_scale(scale)
                .with_precision(precision);
            field
                .with_converted_type(converted)
                .with_logical_type(logical)
                .with_repetition(repetition)
                .build()
        }
        Type::GroupType { ref fields, .. } => {
            let field = Type::group_type_builder(name).with_fields(fields.clone());
            field
                .with_converted_type(converted)
                .with_logical_type(logical)
                .with_repetition(repetition)
                .build()
        }
    }
    .map(Arc::new)
}

/// Makes a field nullable, unless it is a repeated one.
pub(crate) fn nullable(field: &Type, name: &str) -> Result<TypePtr> {
    let repetition = match field.get_basic_info().repetition() {
        Repetition::REQUIRED => Repetition::OPTIONAL,
        repetition => repetition,
    };
    renamed(field, name, repetition)
}

/// A field in which everything that can be null may be, so that it holds the values of any input
/// that differs only in that.
pub(crate) fn loosened(field: &Type) -> Result<TypePtr> {
    loosen(field, false)
}

fn loosen(field: &Type, is_map_entry: bool) -> Result<TypePtr> {
    let info = field.get_basic_info();
    let Type::GroupType { fields, .. } = field else { return nullable(field, field.name()) };
    let is_map = info.converted_type() == ConvertedType::MAP;
    let fields = fields.iter().enumerate().map(|(n, inner)| match n {
        // A map's keys are never null.
        0 if is_map_entry => Ok(inner.clone()),
        _ => loosen(inner, is_map),
    });
    let group =
        Type::GroupType { basic_info: info.clone(), fields: fields.collect::<Result<_>>()? };
    nullable(&group, field.name())
}

/// Whether the values of one type can be written as the other's. Writers differ in how they name
/// the inside of a list, and in whether they spell out that a plain integer is one.
fn is_same(a: &Type, b: &Type) -> bool {
    is_like(a, b, false)
}

/// Whether two types are the same but where `sparse` has the null type, as it does for the items of
/// lists that are all empty.
pub(crate) fn differs_only_in_nulls(sparse: &Type, full: &Type) -> bool {
    is_like(sparse, full, true)
}

/// Whether a leaf has the type that writers give to a column of nothing but nulls.
pub(crate) fn is_null_type(field: &Type) -> bool {
    field.get_basic_info().logical_type_ref() == Some(&LogicalType::Unknown)
}

fn is_like(a: &Type, b: &Type, null_matches_any: bool) -> bool {
    if null_matches_any && is_null_type(a) {
        return b.is_primitive() && a.is_optional() == b.is_optional();
    }
    let meaning = |field: &Type| {
        let info = field.get_basic_info();
        let converted = Some(info.converted_type()).filter(|converted| {
            !matches!(
                converted,
                ConvertedType::NONE | ConvertedType::INT_32 | ConvertedType::INT_64
            )
        });
        let logical = info.logical_type_ref().filter(|logical| match logical {
            LogicalType::Integer(_) => false,
            LogicalType::Timestamp(_) => true,
            _ => converted.is_none(),
        });
        (info.repetition(), converted, logical.cloned())
    };
    let storage = |field: &Type| match *field {
        Type::PrimitiveType { physical_type, type_length, scale, precision, .. } => {
            let len = (physical_type == Physical::FIXED_LEN_BYTE_ARRAY).then_some(type_length);
            let is_decimal = field.get_basic_info().converted_type() == ConvertedType::DECIMAL;
            Some((physical_type, len, is_decimal.then_some((precision, scale.max(0)))))
        }
        Type::GroupType { .. } => None,
    };
    let is_list = |field: &Type| meaning(field).0 == Repetition::REPEATED;
    meaning(a) == meaning(b)
        && match (a, b) {
            (Type::GroupType { fields, .. }, Type::GroupType { fields: others, .. }) => {
                let are_alike = |(x, y): (&TypePtr, &TypePtr)| {
                    is_like(x, y, null_matches_any)
                        && (x.name() == y.name() || fields.len() == 1 && (is_list(a) || is_list(x)))
                };
                fields.len() == others.len() && fields.iter().zip(others).all(are_alike)
            }
            (Type::PrimitiveType { .. }, Type::PrimitiveType { .. }) => storage(a) == storage(b),
            _ => false,
        }
}

pub(crate) fn leaf_count(field: &Type) -> usize {
    if field.is_primitive() {
        1
    } else {
        field.get_fields().iter().map(|field| leaf_count(field)).sum()
    }
}

fn leaves(field: &Type) -> Vec<&Type> {
    if field.is_primitive() {
        vec![field]
    } else {
        field.get_fields().iter().flat_map(|field| leaves(field)).collect()
    }
}

/// The schema of a file of these fields.
pub(crate) fn schema(fields: Vec<TypePtr>) -> Result<SchemaDescriptor> {
    Ok(SchemaDescriptor::new(
        Type::group_type_builder("schema").with_fields(fields).build()?.into(),
    ))
}
