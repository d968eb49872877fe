//! Arrow's types, which writers keep in a Parquet file's metadata.
//!
//! Parquet has no name for a duration, a time zone, a category or a tensor. It stores them as
//! plain numbers, strings and lists, and readers that know Arrow restore them from this schema.

use base64::{Engine, prelude::BASE64_STANDARD};
use parquet::{
    basic::{ConvertedType, Type as Physical},
    schema::types::Type as ParquetType,
};
pub(crate) use polars_arrow_format::ipc::Field;
use polars_arrow_format::ipc::{
    self, KeyValue, Message, MessageHeader, MessageRef, Type, planus, planus::ReadAsRoot,
};

pub(crate) const SCHEMA_KEY: &str = "ARROW:schema";
const EXTENSION: [&str; 2] = ["ARROW:extension:name", "ARROW:extension:metadata"];
/// The continuation marker that an Arrow IPC message begins with, before its length.
const MARKER: [u8; 4] = [0xff; 4];

/// Decodes the fields of an Arrow schema. A damaged field is left out, as its Parquet type still applies.
pub(crate) fn decode(schema: &str) -> Option<Vec<Field>> {
    let bytes = BASE64_STANDARD.decode(schema).ok()?;
    let message = bytes.strip_prefix(&MARKER).unwrap_or(&bytes).get(4..)?;
    let ipc::MessageHeaderRef::Schema(schema) =
        MessageRef::read_as_root(message).ok()?.header().ok()??
    else {
        return None;
    };
    let mut room = message.len();
    let fields = schema.fields().ok()??.iter();
    fields
        .map(|field| {
            let field = field.ok()?;
            check_size(field, 64, &mut room)?;
            field.try_into().ok()
        })
        .collect()
}

/// Fields may share their children, so a short damaged message could unfold without end.
fn check_size(field: ipc::FieldRef<'_>, depth: u32, room: &mut usize) -> Option<()> {
    *room = room.checked_sub(4)?;
    let mut children = field.children().ok()?.into_iter().flatten();
    children.try_for_each(|child| check_size(child.ok()?, depth.checked_sub(1)?, room))
}

pub(crate) fn encode(fields: Vec<Field>, metadata: &[(String, String)]) -> String {
    let pair = |(key, value): &(String, String)| KeyValue {
        key: Some(key.clone()),
        value: Some(value.clone()),
    };
    let mut fields = fields;
    number_dictionaries(&mut fields, &mut 0);
    let schema = ipc::Schema {
        fields: Some(fields),
        custom_metadata: Some(metadata.iter().map(pair).collect()),
        ..Default::default()
    };
    let message = Message {
        version: ipc::MetadataVersion::V5,
        header: Some(MessageHeader::Schema(schema.into())),
        ..Default::default()
    };
    let mut bytes = planus::Builder::new().finish(&message, None).to_vec();
    bytes.resize(bytes.len().next_multiple_of(8), 0);
    BASE64_STANDARD.encode([&MARKER[..], &(bytes.len() as u32).to_le_bytes(), &bytes].concat())
}

fn number_dictionaries(fields: &mut [Field], next: &mut i64) {
    for field in fields {
        if let Some(dictionary) = &mut field.dictionary {
            dictionary.id = std::mem::replace(next, *next + 1);
        }
        number_dictionaries(children(field), next);
    }
}

fn children(field: &mut Field) -> &mut [Field] {
    field.children.as_deref_mut().unwrap_or_default()
}

/// The field that a path names, through structs.
pub(crate) fn find<'f>(fields: &'f [Field], path: &str) -> Option<&'f Field> {
    fields.iter().find_map(|field| match path.strip_prefix(field.name.as_deref()?)? {
        "" => Some(field),
        rest => find(field.children.as_deref()?, rest.strip_prefix('.')?),
    })
}

/// Gives an Arrow field the name and the nullability that it has in Parquet.
pub(crate) fn fitted(mut field: Field, kind: &ParquetType, is_loose: bool) -> Field {
    fn loosen(field: &mut Field) {
        // A map's entries and keys are never null.
        let inside = match field.type_ {
            Some(Type::Map(_)) => {
                children(field).first_mut().and_then(|entry| children(entry).get_mut(1..))
            }
            _ => Some(children(field)),
        };
        for child in inside.unwrap_or_default() {
            child.nullable = true;
            loosen(child);
        }
    }
    if is_loose {
        loosen(&mut field);
    }
    Field { name: Some(kind.name().to_owned()), nullable: kind.is_optional(), ..field }
}

/// Takes the order from each category in a field, and tells whether any had one. Readers take the order
/// from a row group's dictionary, which we write in the order of the rows.
pub(crate) fn drop_order(field: &mut Field) -> bool {
    let is_polars_enum =
        |pair: &mut KeyValue| pair.key.as_ref().is_some_and(|key| key.starts_with("_PL_ENUM"));
    let mut pairs = field.custom_metadata.iter_mut();
    let had_order = pairs.any(|pairs| pairs.extract_if(.., is_polars_enum).count() > 0)
        | field.dictionary.take_if(|dictionary| dictionary.is_ordered).is_some();
    children(field).iter_mut().fold(had_order, |any, child| drop_order(child) | any)
}

/// How many units make a second, if the field is a duration.
pub(crate) fn duration_ticks(field: &Field) -> Option<i64> {
    let Some(Type::Duration(duration)) = &field.type_ else { return None };
    Some(1000i64.pow(duration.unit as u32))
}

/// The Arrow field that a plain Parquet type implies, where a file has no Arrow schema.
pub(crate) fn implied(kind: &ParquetType) -> Option<Field> {
    let int = |bit_width| Type::Int(ipc::Int { bit_width, is_signed: true }.into());
    let converted = kind.get_basic_info().converted_type();
    let (type_, children) = match kind {
        ParquetType::GroupType { fields, .. } if converted == ConvertedType::LIST => {
            let items = fields.first().filter(|items| items.is_group())?;
            (Type::List(Box::default()), vec![implied(items.get_fields().first()?)?])
        }
        ParquetType::GroupType { .. } => return None,
        ParquetType::PrimitiveType { physical_type, .. } => {
            let float = |precision| Type::FloatingPoint(ipc::FloatingPoint { precision }.into());
            let type_ = match (physical_type, converted) {
                (Physical::BOOLEAN, _) => Type::Bool(Box::default()),
                (Physical::INT32, ConvertedType::NONE | ConvertedType::INT_32) => int(32),
                (Physical::INT64, ConvertedType::NONE | ConvertedType::INT_64) => int(64),
                (Physical::DOUBLE, _) => float(ipc::Precision::Double),
                (Physical::FLOAT, _) => float(ipc::Precision::Single),
                (Physical::INT32, ConvertedType::INT_8) => int(8),
                (Physical::BYTE_ARRAY, ConvertedType::UTF8) => Type::Utf8(Box::default()),
                _ => return None,
            };
            (type_, Vec::new())
        }
    };
    let field = Field { type_: Some(type_), children: Some(children), ..Default::default() };
    Some(fitted(field, kind, false))
}

fn metadata<'f>(field: &'f Field, key: &str) -> Option<&'f str> {
    field
        .custom_metadata
        .iter()
        .flatten()
        .find(|pair| pair.key.as_deref() == Some(key))?
        .value
        .as_deref()
}

/// Widens `field` to hold the values of another input too, and tells whether it can. The two have
/// the same Parquet type. `other` is `None` if that input has no Arrow schema.
pub(crate) fn merge(field: &mut Field, other: Option<&Field>) -> bool {
    let meaning = |field: Option<&Field>| {
        let type_ = field.and_then(|field| field.type_.clone()).filter(|type_| match type_ {
            Type::Duration(_) => true,
            Type::Timestamp(_) | Type::FixedSizeList(_) => other.is_some(),
            _ => false,
        });
        (type_, EXTENSION.map(|key| Some(metadata(field?, key)?.to_owned())))
    };
    if meaning(Some(field)) != meaning(other) {
        return false;
    }
    if let (Some(Type::FixedSizeList(_)), None) = (&field.type_, other) {
        field.type_ = Some(Type::List(Box::default()));
    }
    let others = other.and_then(|other| other.custom_metadata.as_deref()).unwrap_or_default();
    field.custom_metadata.iter_mut().for_each(|pairs| pairs.retain(|pair| others.contains(pair)));
    match (&mut field.dictionary, other.and_then(|other| other.dictionary.as_ref())) {
        (Some(dictionary), Some(_)) => {
            // Several inputs together may have more categories than one input's index type can hold.
            let is_signed = dictionary.index_type.as_ref().is_none_or(|index| index.is_signed);
            dictionary.index_type = Some(ipc::Int { bit_width: 32, is_signed }.into());
        }
        (dictionary, _) => *dictionary = None,
    }
    let others = other.and_then(|other| other.children.as_deref()).unwrap_or_default();
    children(field).iter_mut().enumerate().all(|(n, child)| merge(child, others.get(n)))
}

/// The lengths of a `fixed_shape_tensor`'s axes as they are stored, and their order as it is meant.
#[derive(serde::Deserialize)]
pub(crate) struct Tensor {
    pub shape: Vec<u64>,
    pub permutation: Option<Vec<usize>>,
}

pub(crate) fn tensor(field: &Field) -> Option<serde_json::Result<Tensor>> {
    let [name, about] = EXTENSION.map(|key| metadata(field, key));
    (name? == "arrow.fixed_shape_tensor").then(|| serde_json::from_str(about.unwrap_or_default()))
}
